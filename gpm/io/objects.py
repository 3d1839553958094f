"""Graphs that are already in memory. Another library is never imported just to recognise its objects."""

import itertools
import operator
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import chain, islice
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gpm.errors import InputError
from gpm.io.raw import Raw, declare, named
from gpm.io.readers.columns import Columns, choose


def read(source: Any, columns: Columns | None = None) -> Raw:
    if _is(source, "pandas", "DataFrame"):
        return from_frame(source, columns)
    if isinstance(source, np.ndarray | Tensor):
        return from_array(source, columns)
    if hasattr(source, "__dlpack__"):
        return from_array(torch.from_dlpack(source), columns)
    if columns is not None:
        raise InputError(f"columns= applies to tables and arrays, not to a {type(source).__name__}")
    if _is(source, "networkx", "Graph"):
        place = dict(zip(source, range(len(source)), strict=True))
        places = np.fromiter(map(place.__getitem__, chain.from_iterable(source.edges())), dtype=np.int32)
        return named(places, list(place), not source.is_directed())._replace(directed=source.is_directed())
    if _is(source, "igraph", "Graph"):
        return from_igraph(source, source.vs["name"] if "name" in source.vs.attributes() else None)
    if _is(source, "scipy.sparse", "sparray") or _is(source, "scipy.sparse", "spmatrix"):
        return from_sparse(source)
    if getattr(source, "edge_index", None) is not None:
        return with_vertices(from_array(source.edge_index.T), int(source.num_nodes))
    if isinstance(source, Iterable) and not isinstance(source, Mapping | bytes):
        return _from_pairs(list(source))
    raise InputError(f"cannot load a graph from a {type(source).__name__}; give a path, a name, pairs or a graph")


def chunks_of(source: Any, columns: Columns | None, count: int | None) -> tuple[Any, Iterator[Tensor] | None]:
    """The source, still whole; or if it is an iterator or a list of tables, their pairs, below any `count`."""
    if not isinstance(source, Iterator | list | tuple):
        return source, None
    first = list(islice(source, 1))
    source = chain(first, source) if isinstance(source, Iterator) else source
    if not first or getattr(first[0], "ndim", 0) != 2:
        return source, None

    def pairs(chunk: Any) -> Tensor:
        if getattr(chunk, "ndim", 0) != 2 or (chunk.shape[1] != 2 and not columns and not hasattr(chunk, "columns")):
            raise InputError("each chunk must be an array, a tensor or a DataFrame of the shape [m, 2]")
        if (raw := read(chunk, columns)).names is not None and len(raw.pairs):
            raise InputError("the ids in chunks must be integers that fit 64 bits")
        return torch.as_tensor((raw if count is None or not len(raw.pairs) else with_vertices(raw, count)).pairs)

    return None, map(pairs, source)


def from_array(array: np.ndarray | Tensor, columns: Columns | None = None) -> Raw:
    """An [m, 2] array, or a [2, m] one such as an `edge_index`. Integer tensors are not copied."""
    if isinstance(array, Tensor) and array.layout != torch.strided:
        entries = array.to_sparse_coo().coalesce()
        return Raw(entries.indices().T[entries.values() != 0], square(array.shape))
    if array.ndim == 2 and columns is not None:
        array = array[:, list(choose([""] * array.shape[1], columns))]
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
        if array.dtype.kind not in "iuf" or (array.dtype == np.uint64 and array.max(initial=0) >= 2**63):
            return _from_objects(array.astype(object).ravel())
        array = torch.from_numpy(np.require(array, array.dtype.newbyteorder("="), ["C", "W", "E"]))
    return Raw(_integer_tensor(array))


def from_frame(frame: Any, columns: Columns | None = None) -> Raw:
    unnamed = list(frame.columns) == list(range(frame.shape[1]))
    places = (0, 1) if unnamed and columns is None and frame.shape[1] > 1 else choose(list(map(str, frame)), columns)
    ends = [frame.iloc[:, place] for place in places]
    for end in ends:
        if end.hasnans:
            raise InputError(f"an id is missing in column {end.name!r}, row {end.index[end.isna().argmax()]!r}")
    if all(end.dtype != object and end.dtype.type is str for end in ends):
        return _from_text(ends)
    u, v = (end.to_numpy() for end in ends)
    return from_array(np.stack((u, v), axis=1, dtype=u.dtype if u.dtype == v.dtype else object))


def from_igraph(graph: Any, names: list[Any] | None) -> Raw:
    """Its ids are `names`, if those tell the vertices apart, and else their places."""
    places = np.array(graph.get_edgelist(), dtype=np.int32).reshape(-1, 2)
    if names is not None and len(set(names) - {None, ""}) == len(names):
        return named(places, names, not graph.is_directed())._replace(directed=graph.is_directed())
    return Raw(places, declare(graph.vcount()), symmetric=not graph.is_directed(), directed=graph.is_directed())


def from_sparse(matrix: Any) -> Raw:
    ids = square(matrix.shape)
    return Raw(np.stack(matrix.nonzero(), axis=1), ids)


def square(shape: tuple[int, ...], first: int = 0) -> range:
    """The vertices of an adjacency matrix."""
    if len(shape) != 2 or shape[0] != shape[1]:
        raise InputError(f"an adjacency matrix must be square, not {' × '.join(map(str, shape))}")
    return declare(shape[0], first)


def with_vertices(raw: Raw, count: int) -> Raw:
    """Declare that the vertices are 0 to `count` - 1."""
    ids = declare(count)
    if raw.names is not None:
        if len(raw.names) != count:
            raise InputError(f"the source has {len(raw.names):,} vertices of its own, not {count:,}")
        return raw
    if len(raw.pairs):
        for end in torch.stack(torch.aminmax(torch.as_tensor(raw.pairs))).tolist():
            if end not in ids:
                raise InputError(f"{count:,} vertices have the ids 0 to {count - 1}, but an edge has the id {end}")
    return raw._replace(names=ids)


def _is(source: Any, module: str, name: str) -> bool:
    return isinstance(source, getattr(sys.modules.get(module), name, ()))


def _integer_tensor(ids: Tensor) -> Tensor:
    if ids.dtype in (torch.int32, torch.int64):
        return ids
    if ids.dtype == torch.bool or ids.is_complex():
        raise InputError(f"ids cannot be of the type {ids.dtype}")
    if ids.is_floating_point():
        exact = int(2 / torch.finfo(ids.dtype).eps)
        if not ((ids == ids.floor()) & (ids.abs() < exact)).all():
            raise InputError(f"ids of the type {ids.dtype} must be whole numbers below {exact:,}; use integers")
    whole = ids.long()
    if ids.dtype == torch.uint64 and (whole < 0).any():
        raise InputError("ids in a tensor must be below 2**63; a NumPy array may hold larger ones")
    return whole


def _from_text(ends: list[Any]) -> Raw:
    """Arrow numbers two columns of text without making a Python object of each cell."""
    import pyarrow as pa

    columns = [pa.chunked_array(pa.array(end, pa.large_string())).combine_chunks() for end in ends]
    coded = pa.concat_arrays(columns).dictionary_encode()
    return named(coded.indices.to_numpy().reshape(2, -1).T, coded.dictionary.to_pylist())


def _from_pairs(pairs: list[Any]) -> Raw:
    kinds = set(map(type, pairs))
    if not all(hasattr(kind, "__len__") and not issubclass(kind, str | bytes | Mapping) for kind in kinds):
        raise InputError("each edge must be a pair of ids, such as (0, 1)")
    if lengths := set(map(len, pairs)) - {2}:
        raise InputError(f"each edge must be a pair of ids, but one has {min(lengths)} values")
    ends = list(chain.from_iterable(pairs))
    if Tensor in (kinds := set(map(type, ends))):  # tensors hash by identity, so equal ones would be different ids
        return from_array(torch.tensor(ends).view(-1, 2))
    if kinds == {int}:
        with suppress(OverflowError):
            return Raw(np.fromiter(ends, np.int64, len(ends)).reshape(-1, 2))
    return _from_objects(np.fromiter(ends, dtype=object))


def _from_objects(ends: np.ndarray) -> Raw:
    """Ids of any hashable type, two for each edge."""
    place: dict[Any, int] = defaultdict(itertools.count().__next__)
    try:
        places = np.fromiter(map(place.__getitem__, ends), np.int32, len(ends))
    except TypeError as error:
        raise InputError(f"an id must be hashable: {error}") from error
    if None in (names := list(place)) or any(map(operator.ne, names, names)):
        raise InputError("an id is missing: there is a None or a NaN among the pairs")
    raw = named(places, names)
    ids = np.asarray(raw.names)
    return Raw(ids[raw.pairs]) if ids.dtype == np.int64 else raw  # integers stay open to num_vertices=
