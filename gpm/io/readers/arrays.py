"""Formats of arrays, matrices and columns, which NumPy, SciPy or Arrow read. Nothing here unpickles."""

import math
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import IO

import numpy as np

from gpm.errors import InputError
from gpm.graph.compressed import is_compressed_graph
from gpm.inputs.columns import Columns, choose
from gpm.inputs.objects import check_no_matrix, from_array, from_frame, from_sparse, square, with_vertices
from gpm.inputs.raw import Raw
from gpm.io.readers.networks import Network, pick
from gpm.io.readers.text import File, blocks, head
from gpm.runtime.files import Arrays
from gpm.runtime.limits import check_size

MATLAB_NUMBERS = ("double", "single", *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)))


def read_npy(file: File, columns: Columns | None = None) -> Raw:
    with file.unpacked() as plain, plain.open("rb") as stream:
        _check_whole(stream, plain.stat().st_size)
        stream.seek(0)
        return from_array(np.lib.format.read_array(stream, allow_pickle=False), columns)


def _check_whole(stream: IO[bytes], size: int) -> None:
    """Refuse an array whose header declares more than `size` bytes hold, before NumPy takes the memory for it."""
    oldest = np.lib.format.read_magic(stream) == (1, 0)
    shape, _, dtype = (np.lib.format.read_array_header_1_0 if oldest else np.lib.format.read_array_header_2_0)(stream)
    if not dtype.hasobject and math.prod(shape) * dtype.itemsize > size - stream.tell():
        raise InputError(
            f"the header declares the shape {list(shape)}, which is more than follows; the file is cut off"
        )


def read_npz(file: File) -> Raw:
    """`edges` or `edge_index`, with `n` vertices if that is there; or a matrix that SciPy saved."""
    with file.unpacked() as plain, Arrays(plain) as arrays:
        for member in arrays.infolist():
            if member.filename.endswith(".npy"):
                with arrays.open(member) as stream:
                    _check_whole(stream, member.file_size)
        if "edges" in arrays or "edge_index" in arrays:
            raw = from_array(arrays["edges"] if "edges" in arrays else arrays["edge_index"].T)
            return with_vertices(raw, int(arrays["n"].item())) if "n" in arrays else raw
        if is_compressed_graph(plain):
            raise InputError("this is a compressed graph, which serves only label propagation; see docs/labels.md")
        if "format" not in arrays:
            raise InputError(f"expected an array 'edges' or 'edge_index', or a sparse matrix, but found {list(arrays)}")
        import scipy.sparse

        matrix = scipy.sparse.load_npz(plain)
    if hasattr(matrix, "check_format"):
        matrix.check_format(full_check=True)  # SciPy's C loops trust the offsets.
    return from_sparse(matrix)


def read_mat(file: File, network: Network = None) -> Raw:
    """The sparse matrix `A`, as in Facebook100, or the only square one, or SuiteSparse's `Problem.A`.

    A dense matrix counts if no sparse one is square, or if the user names it.
    """
    import scipy.io

    with file.unpacked() as plain:
        variables = scipy.io.whosmat(plain)
        kinds = {name: kind for name, shape, kind in variables if len(shape) == 2 and shape[0] == shape[1]}
        sparse = [name for name, kind in kinds.items() if kind in ("sparse", "logical")]
        dense = [name for name, shape, kind in variables if name in kinds and shape[0] > 1 and kind in MATLAB_NUMBERS]
        if kinds.get("Problem") == "struct" and network is None and not sparse:
            return _load_matlab(plain, "Problem")
        if not (names := dense if network in dense or not sparse else sparse):
            found = ", ".join(f"{name} ({' × '.join(map(str, shape))})" for name, shape, _ in variables)
            raise InputError(f"expected a square matrix, but found {found or 'no variable'}")
        name = "A" if "A" in names and network is None else names[pick(names, network)]
        return _load_matlab(plain, name)


def _load_matlab(path: Path, name: str) -> Raw:
    with tempfile.NamedTemporaryFile(suffix=".npz") as output:
        command = [
            sys.executable,
            "-P",
            str(Path(__file__).with_name("matlab_worker.py")),
            str(path),
            name,
            output.name,
        ]
        if (done := subprocess.run(command, capture_output=True, check=False)).returncode:
            cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2] or "SciPy crashed"
            raise InputError(f"the matrix {name!r} cannot be read, and may be damaged: {cause}")
        with np.load(output.name) as arrays:
            return Raw(arrays["pairs"], square(tuple(arrays["shape"].tolist())))


def read_mtx(file: File) -> Raw:
    """Every stored entry of a coordinate file is an edge, whatever its value. Vertices count from 1."""
    import scipy.io

    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as plain:  # SciPy needs UTF-8 and a last line feed.
        added = _missing_banner(file)
        plain.write(added)
        plain.writelines(block.text for block in blocks(file))
        plain.flush()
        *shape, entries, storage, _, symmetry = scipy.io.mminfo(plain.name)
        ids = square(tuple(shape), first=1)
        check_size("edges", entries)
        if entries > 2 * plain.tell():  # SciPy would take the memory for them first.
            raise InputError(f"the header declares {entries:,} entries, more than the file can hold; it is cut off")
        try:
            matrix = scipy.io.mmread(plain.name, spmatrix=False)
        except ValueError as error:  # SciPy also counts the line that was added.
            raise InputError(re.sub(r"(?<=^Line )\d+", lambda n: str(int(n[0]) - bool(added)), str(error))) from error
    pairs = np.stack(matrix.coords if storage == "coordinate" else matrix.nonzero(), axis=1)
    if symmetry == "general":
        return Raw(pairs, ids)
    return Raw(pairs[pairs[:, 0] >= pairs[:, 1]], ids, symmetric=True)  # SciPy has added the mirror images.


def _missing_banner(file: File) -> str:
    """The banner for a file that begins with its sizes, as many in the Network Repository do."""
    lines = [line.strip() for line in head(file) if line.strip()]
    if lines and re.match(r"(?i)%+MatrixMarket", lines[0]):
        return ""
    sizes = next((line.split() for line in lines if not line.startswith("%")), [])
    if len(sizes) != 3 or sizes[0] != sizes[1] or not all(map(str.isdigit, sizes)):
        raise InputError(
            "there is neither a Matrix Market banner nor a line with the sizes of a square matrix; "
            'if each line is an edge, give format="edgelist"'
        )
    return "%%MatrixMarket matrix coordinate pattern general\n"


def read_parquet(file: File, columns: Columns | None = None) -> Raw:
    import pandas as pd
    import pyarrow.parquet

    with file.unpacked() as plain, pyarrow.parquet.ParquetFile(plain) as table:
        check_size("edges", table.metadata.num_rows)
        names = [name for name in table.schema_arrow.names if not name.startswith("__index_level_")]
        if columns is None and len(names) - table.metadata.num_rows in (0, 1):
            check_no_matrix(table.read().to_pandas())
        ends = [names[place] for place in choose(names, columns)]
        text = {kind: pd.ArrowDtype(kind) for kind in (pyarrow.string(), pyarrow.large_string())}
        return from_frame(table.read(ends).to_pandas(ignore_metadata=True, types_mapper=text.get)[ends], (0, 1))
