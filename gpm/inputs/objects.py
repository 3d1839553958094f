"""Graphs that are already in memory."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import chain, islice
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gpm.errors import InputError, warn
from gpm.inputs import ids
from gpm.inputs.columns import Columns, by_name, choose, find, recognise, without_digits
from gpm.inputs.containers import copied_rows, familiar, is_a, unmasked
from gpm.inputs.raw import Raw, declare, named

VIEWS = "networkx.classes.reportviews"
BY_ROWS = (0, 1)
"""As `columns`, it says that an array of two columns has an edge in each row."""


def read(source: Any, columns: Columns | None = None) -> Raw:
    """The pairs of any source but a file, a name or chunks. They may share memory with the source."""
    source = familiar(source)
    if is_a(source, "pandas", "DataFrame"):
        return from_frame(_with_index(source, columns), columns)
    if isinstance(source, np.ndarray) and source.dtype == object and source.ndim == 1 and columns is None:
        return _from_pairs(source.tolist())
    if hasattr(source, "__dlpack__"):
        array = source if isinstance(source, np.ndarray | Tensor) else torch.from_dlpack(source)
        if columns is None:
            _check_two_edges(array)
        return from_array(array, columns)
    if columns is not None:
        raise InputError(f"columns= applies to tables and arrays, not to a {type(source).__name__}")
    if is_a(source, "networkx", "Graph"):
        place = dict(zip(source, range(len(source)), strict=True))
        places = np.fromiter(map(place.__getitem__, chain.from_iterable(source.edges())), dtype=np.int32)
        return _declared(places, list(place), source.is_directed())
    if is_a(source, VIEWS, "OutEdgeView"):  # NetworkX derives the views of undirected edges from this class too.
        directed = not is_a(source, VIEWS, "EdgeView") and not is_a(source, VIEWS, "MultiEdgeView")
        return _from_pairs([edge[:2] for edge in source])._replace(symmetric=not directed, directed=directed)
    if is_a(source, "igraph", "Graph"):
        return from_igraph(source, source.vs["name"] if "name" in source.vs.attributes() else None)
    if is_a(source, "scipy.sparse", "sparray") or is_a(source, "scipy.sparse", "spmatrix"):
        return from_sparse(source)
    if getattr(source, "edge_index", None) is not None:
        return with_vertices(from_array(source.edge_index.T), int(source.num_nodes))
    if isinstance(source, Iterable) and not isinstance(source, Mapping | bytes):
        return _from_pairs(copied_rows(source))
    raise InputError(f"cannot load a graph from a {type(source).__name__}; give a path, a name, pairs or a graph")


def read_whole(source: Any, columns: Columns | None = None) -> Raw:
    """As `read`, but a source that comes in chunks is joined."""
    source, chunks = chunks_of(source, columns, None)
    if chunks is None:
        return read(source, columns)
    copies = [chunk.to(torch.int64, copy=True) for chunk in chunks]
    return Raw(torch.cat([copy.to(copies[0].device) for copy in copies]))


def chunks_of(source: Any, columns: Columns | None, count: int | None) -> tuple[Any, Iterator[Tensor] | None]:
    """Tell a source in chunks, which is an iterator or a list of tables, from any other.

    Returns None and the chunks' pairs, whose ids must be below any `count`; or else the source, still whole, and None.
    A chunk may share memory with the source, so it is valid only until the next is asked for.
    """
    if not isinstance(source, Iterator | list | tuple):
        return source, None
    first = list(islice(source, 1))
    source = chain(first, source) if isinstance(source, Iterator) else source
    if not first or len(getattr(first[0], "shape", ())) != 2:
        return source, None

    def pairs(chunk: Any) -> Tensor:
        is_frame = is_a(chunk := familiar(chunk), "pandas", "DataFrame")
        if getattr(chunk, "ndim", 0) != 2 or (chunk.shape[1] != 2 and not columns and not is_frame):
            raise InputError("each chunk must be an array, a tensor or a DataFrame of the shape [m, 2]")
        if (raw := read(chunk, columns or (None if is_frame else BY_ROWS))).names is not None and len(raw.pairs):
            raise InputError("the ids in chunks must be integers that fit 64 bits")
        return torch.as_tensor((raw if count is None or not len(raw.pairs) else with_vertices(raw, count)).pairs)

    return None, map(pairs, source)


def from_array(array: np.ndarray | Tensor, columns: Columns | None = None) -> Raw:
    """An [m, 2] array, or a [2, m] one such as an `edge_index`. Integer tensors are not copied."""
    if isinstance(array, np.ndarray):
        array = unmasked(array)
    elif array.layout != torch.strided:
        entries = array.to_sparse_coo().coalesce()
        return Raw(entries.indices().T[entries.values() != 0], square(array.shape))
    if array.ndim == 2 and columns is not None:
        if (chosen := choose([""] * array.shape[1], columns)) != tuple(range(array.shape[1])):
            array = array[:, list(chosen)]
    elif array.ndim == 2 and array.shape[0] == 2 and array.shape[1] != 2:
        array = array.T
    elif tuple(array.shape) == (0,):
        array = array.reshape(0, 2)
    if array.ndim != 2 or array.shape[1] != 2:
        raise InputError(
            f"edges need the shape [m, 2] or [2, m], not {list(array.shape)}; "
            "choose two columns with columns=(0, 1), or give an adjacency matrix as a SciPy sparse array"
        )
    if isinstance(array, np.ndarray):
        if array.dtype.kind not in "biuf" or (array.dtype == np.uint64 and array.max(initial=0) >= 2**63):
            return _from_objects(array.astype(object).ravel())
        array = torch.from_numpy(np.require(array, array.dtype.newbyteorder("="), ["C", "W", "E"]))
    return Raw(_integer_tensor(array))


def from_frame(frame: Any, columns: Columns | None = None) -> Raw:
    """Two columns of a pandas DataFrame: those in `columns`, or those whose names say that they are the ends."""
    if columns is None:
        check_no_matrix(frame)
    unnamed = list(frame.columns) == list(range(frame.shape[1]))
    places = (0, 1) if unnamed and columns is None and frame.shape[1] > 1 else choose(list(map(str, frame)), columns)
    ends = [frame.iloc[:, place] for place in places]
    for end in ends:
        if end.hasnans:
            raise InputError(f"an id is missing in column {end.name!r}, row {end.index[end.isna().argmax()]!r}")
    if all(end.dtype != object and end.dtype.type is str for end in ends):
        return _from_text(ends)
    u, v = (end.to_numpy() for end in ends)
    u, v = (_integer_tensor(torch.tensor(end.copy())).numpy() if end.dtype.kind == "f" else end for end in (u, v))
    alike = u.dtype == v.dtype or u.dtype.kind == v.dtype.kind == "i"
    return from_array(np.stack((u, v), axis=1, dtype=None if alike else object))


def _with_index(frame: Any, columns: Columns | None) -> Any:
    """The frame, with its index as columns if an end of the edges stands there, as it does after `groupby`."""
    levels, names = [str(name) for name in frame.index.names if name is not None], list(map(str, frame))

    def has_ends(header: list[str]) -> bool:
        return bool(recognise(header) if columns is None else by_name(columns) and find(header, columns))

    return (
        frame.reset_index(allow_duplicates=True)
        if levels and not has_ends(names) and has_ends(levels + names)
        else frame
    )


def check_no_matrix(frame: Any) -> None:
    """Refuse a DataFrame that holds an adjacency matrix, since no two of its columns are the ends of edges."""
    size = len(frame)
    if frame.shape[1] == size + 1 > 2 and list(map(str, frame.iloc[:, 0])) == list(map(str, frame))[1:]:
        frame = frame.set_index(frame.columns[0])
    if frame.shape[1] != size or size < 2 or any(kind.kind not in "biuf" for kind in frame.dtypes):
        return
    cells = frame.to_numpy(dtype=float, na_value=0)
    hollow, symmetric, binary = not cells.diagonal().any(), (cells == cells.T).all(), np.isin(cells, (0, 1)).all()
    # The first few rows of an edge list may be square by chance, and pandas numbers both their rows and columns.
    typical = (hollow or symmetric or binary) if size > 3 else size == 3 and hollow and (symmetric or binary)
    names = list(map(str, frame))
    names_ends = recognise(names) and len(set(map(without_digits, names))) > 1  # node1 to node9 are no such names.
    if (typical and not names_ends) or set(frame.index) == set(frame.columns) != set(range(size)):
        raise InputError(
            "this table looks like an adjacency matrix; if it is one, load networkx.from_pandas_adjacency(frame), "
            "and if each row is an edge, give its ends, as in columns=(0, 1)"
        )


def from_igraph(graph: Any, names: list[Any] | None) -> Raw:
    """Its ids are `names`, if those tell the vertices apart, and else their places."""
    places, directed = np.array(graph.get_edgelist(), dtype=np.int32).reshape(-1, 2), graph.is_directed()
    if names is not None and len(set(names) - {None, ""}) == len(names):
        return _declared(places, names, directed)
    return Raw(places, declare(graph.vcount()), symmetric=not directed, directed=directed)


def from_sparse(matrix: Any) -> Raw:
    vertices = square(matrix.shape)
    return Raw(np.stack(matrix.nonzero(), axis=1), vertices)


def square(shape: tuple[int, ...], first: int = 0) -> range:
    """The vertices of an adjacency matrix."""
    if len(shape) != 2 or shape[0] != shape[1]:
        raise InputError(f"an adjacency matrix must be square, not {' × '.join(map(str, shape))}")
    return declare(shape[0], first)


def with_vertices(raw: Raw, count: int) -> Raw:
    """Declare that the vertices are 0 to `count` - 1."""
    vertices = declare(count)
    if raw.names is not None:
        if len(raw.names) != count:
            raise InputError(f"the source has {len(raw.names):,} vertices of its own, not {count:,}")
        return raw
    if len(raw.pairs):
        for end in torch.stack(torch.aminmax(torch.as_tensor(raw.pairs))).tolist():
            if end not in vertices:
                raise InputError(f"{count:,} vertices have the ids 0 to {count - 1}, but an edge has the id {end}")
    return raw._replace(names=vertices)


def _check_two_edges(array: np.ndarray | Tensor) -> None:
    """A [2, 2] array could have an edge in each row, as NumPy's mostly do, or in each column like an `edge_index`."""
    if tuple(array.shape) != (2, 2) or getattr(array, "layout", torch.strided) != torch.strided:
        return
    if (cells := array.tolist())[0][1] != cells[1][0]:
        remedy = "say columns=(0, 1) if each row is an edge, and give its .T with that if each column is"
        remedy += "; or give the pairs as a list"
        if isinstance(array, Tensor):
            raise InputError(f"a [2, 2] tensor could be two pairs or an edge_index; {remedy}")
        warn(f"a [2, 2] NumPy array is read by rows; {remedy}")


def _declared(places: np.ndarray, names: list[Any], directed: bool) -> Raw:
    """The pairs of a source that lists its vertices. Their names stay as they are, so no two may be one id."""
    first: dict[Any, Any] = {}
    for name, normal in zip(names, ids.normalise(names), strict=True):
        if first.setdefault(normal, name) is not name:
            raise InputError(
                f"the source has the two vertices {first[normal]!r} and {name!r}, which are one id; "
                "rename one of them, or load the list of its edges to join them"
            )
    return named(places, names, symmetric=not directed)._replace(directed=directed, listed=names)


def _integer_tensor(values: Tensor) -> Tensor:
    if values.dtype in (torch.int32, torch.int64):
        return values
    if values.dtype == torch.bool or values.is_complex():
        raise InputError(f"ids cannot be of the type {values.dtype}")
    if values.is_floating_point():
        exact = int(2 / torch.finfo(values.dtype).eps)
        if not ((values == values.floor()) & (values.abs() < exact)).all():
            raise InputError(f"ids of the type {values.dtype} must be whole numbers below {exact:,}; use integers")
    whole = values.long()
    if values.dtype == torch.uint64 and (whole < 0).any():
        raise InputError("ids in a tensor must be below 2**63; a NumPy array may hold larger ones")
    return whole


def _from_text(ends: list[Any]) -> Raw:
    """Arrow numbers two columns of text without making a Python object of each cell."""
    import pyarrow as pa

    columns = [pa.chunked_array(pa.array(end, pa.large_string())).combine_chunks() for end in ends]
    coded = pa.concat_arrays(columns).dictionary_encode()
    return named(*ids.merge(coded.indices.to_numpy().reshape(2, -1).T, coded.dictionary.to_pylist()))


def _from_pairs(pairs: list[Any]) -> Raw:
    kinds = set(map(type, pairs))
    if not all(hasattr(kind, "__len__") and not issubclass(kind, str | bytes | Mapping) for kind in kinds):
        raise InputError("each edge must be a pair of ids, such as (0, 1)")
    if any(issubclass(kind, Tensor) for kind in kinds):
        return _from_pairs(copied_rows(iter(pairs)))
    if lengths := set(map(len, pairs)) - {2}:
        raise InputError(f"each edge must be a pair of ids, but one has {min(lengths)} values")
    ends = list(chain.from_iterable(pairs))
    if (kinds := set(map(type, ends))) == {int}:
        with suppress(OverflowError):
            return Raw(np.fromiter(ends, np.int64, len(ends)).reshape(-1, 2))
    if Tensor in kinds or type(np.ma.masked) in kinds:  # Neither can be looked up by its value.
        ends = [end.tolist() if isinstance(end, Tensor | np.ndarray) else end for end in ends]
    return _from_objects(np.fromiter(ends, dtype=object))


def _from_objects(ends: np.ndarray) -> Raw:
    """Ids of any hashable type, two for each edge."""
    place: dict[Any, int] = defaultdict(itertools.count().__next__)
    try:
        places = np.fromiter(map(place.__getitem__, ends), np.int32, len(ends))
    except TypeError as error:
        raise InputError(f"an id must be hashable: {error}") from error
    raw = named(*ids.merge(places, list(place)))
    names = np.asarray(raw.names)
    return Raw(names[raw.pairs]) if names.dtype == np.int64 else raw  # Integers stay open to num_vertices=.
