"""Formats that NumPy, SciPy, Arrow or igraph read. Nothing here unpickles."""

import html
import re
import tempfile
import warnings
from typing import Any

import numpy as np

from gpm.errors import InputError
from gpm.graph.cleaning import check_size
from gpm.graph.compressed import is_compressed_graph
from gpm.io.objects import from_array, from_frame, from_igraph, from_sparse, square, with_vertices
from gpm.io.raw import Raw, declare, integers_if_all
from gpm.io.readers.columns import Columns, choose
from gpm.io.readers.text import File, blocks, unpacked
from gpm.runtime.files import Arrays


def read_npy(file: File, columns: Columns | None = None) -> Raw:
    with unpacked(file.path) as plain, plain.open("rb") as stream:
        return from_array(np.lib.format.read_array(stream, allow_pickle=False), columns)


def read_npz(file: File) -> Raw:
    """`edges` or `edge_index`, with `n` vertices if that is there; or a matrix that SciPy saved."""
    with unpacked(file.path) as plain, Arrays(plain) as arrays:
        if "edges" in arrays or "edge_index" in arrays:
            raw = from_array(arrays["edges"] if "edges" in arrays else arrays["edge_index"].T)
            return with_vertices(raw, int(arrays["n"].item())) if "n" in arrays else raw
        if is_compressed_graph(plain):
            raise InputError("this is a compressed graph, which serves only label propagation; see docs/labels.md")
        if "format" not in arrays:
            raise InputError(f"expected an array 'edges' or 'edge_index', or a sparse matrix, but found {list(arrays)}")
        import scipy.sparse

        return _from_stored(scipy.sparse.load_npz(plain))


def read_mat(file: File) -> Raw:
    """The sparse matrix `A`, as in Facebook100, or else the only one."""
    import scipy.io

    with unpacked(file.path) as plain:
        sparse = [name for name, _, kind in scipy.io.whosmat(plain) if kind in ("sparse", "logical")]
        if "A" not in sparse and len(sparse) != 1:
            raise InputError(f"expected a sparse matrix 'A', or just one sparse matrix, but found {sparse}")
        name = "A" if "A" in sparse else sparse[0]
        return _from_stored(scipy.io.loadmat(plain, variable_names=[name], spmatrix=False)[name])


def _from_stored(matrix: Any) -> Raw:
    if hasattr(matrix, "check_format"):
        matrix.check_format(full_check=True)  # SciPy's C loops trust the offsets
    return from_sparse(matrix)


def read_mtx(file: File) -> Raw:
    """Every stored entry of a coordinate file is an edge, whatever its value. Vertices count from 1."""
    import scipy.io

    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as plain:  # SciPy takes no byte-order mark or open line
        plain.writelines(block.text for block in blocks(file))
        plain.flush()
        *shape, entries, storage, _, symmetry = scipy.io.mminfo(plain.name)
        ids = square(tuple(shape), first=1)
        check_size("edges", entries)
        matrix = scipy.io.mmread(plain.name, spmatrix=False)
    pairs = np.stack(matrix.coords if storage == "coordinate" else matrix.nonzero(), axis=1)
    if symmetry == "general":
        return Raw(pairs, ids)
    return Raw(pairs[pairs[:, 0] >= pairs[:, 1]], ids, symmetric=True)  # SciPy has added the mirror images


def read_parquet(file: File, columns: Columns | None = None) -> Raw:
    import pandas as pd
    import pyarrow.parquet

    with unpacked(file.path) as plain, pyarrow.parquet.ParquetFile(plain) as table:
        check_size("edges", table.metadata.num_rows)
        names = [name for name in table.schema_arrow.names if not name.startswith("__index_level_")]
        ends = [names[place] for place in choose(names, columns)]
        text = {kind: pd.ArrowDtype(kind) for kind in (pyarrow.string(), pyarrow.large_string())}
        return from_frame(table.read(ends).to_pandas(ignore_metadata=True, types_mapper=text.get)[ends], (0, 1))


def read_graphml(file: File) -> Raw:
    graph = _igraph("graphml", _contents(file))
    return from_igraph(graph, _attribute(graph, "id"))


def read_gml(file: File) -> Raw:
    graph = _igraph("gml", _contents(file))
    return from_igraph(graph, _attribute(graph, "label") or _attribute(graph, "id"))


def read_pajek(file: File) -> Raw:
    """igraph takes a whole file as directed or not, so it is shown the arcs and the edges apart."""
    text = b"\n".join([*_contents(file).splitlines(), b""])
    text = re.sub(rb"(?m)^[ \t]*\n", b"%\n", text)  # igraph would stop at a blank line, and say nothing
    sections = re.split(rb"(?im)^(?=[ \t]*\*(?:arcs|edges|matrix))", text)
    if size := re.search(rb"(?i)\*vertices\s+(\d+)", sections[0]):
        declare(int(size[1]))

    def read(undirected: bool) -> Raw:
        chosen = [  # the other kind becomes remarks, so that lines keep their numbers
            part if part.lstrip().lower().startswith(b"*edges") == undirected else b"%\n" * part.count(b"\n")
            for part in sections[1:]
        ]
        graph = _igraph("pajek", b"".join([sections[0], *chosen]))
        return from_igraph(graph, _attribute(graph, "name") or list(declare(graph.vcount(), 1)))

    arcs, edges = read(undirected=False), read(undirected=True)
    if not len(arcs.pairs):
        return edges
    both = np.asarray(edges.pairs)
    return arcs._replace(pairs=np.concatenate((arcs.pairs, both, both[:, ::-1])))


def _contents(file: File) -> bytes:
    with file.open_text() as stream:
        return stream.read().encode()


def _igraph(format: str, contents: bytes) -> Any:
    import igraph

    with tempfile.NamedTemporaryFile() as plain, warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        plain.write(contents)  # the warnings are about attributes, which are not kept
        plain.flush()
        try:
            return igraph.Graph.Read(plain.name, format=format)
        except igraph.InternalError as error:
            raise InputError(re.sub(r"^Error at \S+ | -- .*$", "", " ".join(str(error).split()))) from error


def _attribute(graph: Any, name: str) -> list[Any] | None:
    """An attribute's values, if they tell the vertices apart. igraph gives numbers as floats."""
    if name not in graph.vs.attributes():
        return None
    values = graph.vs[name]
    spell = "{:.17g}".format if set(map(type, values)) == {float} else html.unescape
    names = list(map(spell, values))
    return integers_if_all(names) if len(set(names) - {"", "nan"}) == len(names) else None
