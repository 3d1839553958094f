"""From the vertices or edges that a user names, by ids or by a mask, to a mask on the graph's device."""

from collections.abc import Iterable, Set
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor

from gpm.errors import InputError
from gpm.graph.labels import pair_keys
from gpm.inputs import objects
from gpm.inputs.columns import Columns
from gpm.inputs.containers import column, familiar, is_a, listed_ids
from gpm.inputs.ids import ABSENT, Finder

if TYPE_CHECKING:
    from gpm.graph.graph import Graph

INTEGERS = (torch.int32, torch.int64)


def vertex_mask(graph: "Graph", vertices: Any, argument: str = "vertices") -> Tensor:
    """Which of the graph's vertices are named."""
    vertices, size = familiar(vertices), graph.num_vertices
    if isinstance(vertices, Tensor) and vertices.dtype == torch.bool:
        return _fitting(vertices, size, "vertices").to(graph.device)
    if is_a(vertices, "pandas", "Series") and vertices.dtype.kind == "b":
        vertices = vertices.fillna(False)  # As in pandas' own masks, NA picks nothing.
        if vertices.index.name is None:  # It may number the rows of a frame, and then it has some that are no ids.
            _places(graph, column(vertices.index, argument), f"the index of the mask in {argument}")
    # Zeros and ones for every vertex could be meant as a mask, which `listed_ids` refuses.
    if not (isinstance(vertices, Tensor) and vertices.ndim == 1 and (len(vertices) != size or (vertices > 1).any())):
        vertices = listed_ids(list(vertices) if isinstance(vertices, Set) else vertices, graph.ids, argument)
    return mask_of(_places(graph, vertices, argument), size)


def is_one_id(graph: "Graph", value: Any) -> bool:
    """Whether a value is one id and not a container of them. A tuple is one only if the graph has that vertex."""
    if isinstance(value, tuple | frozenset):
        return graph.ids.dtype == object and _finder(graph).places([value])[0] != ABSENT
    return isinstance(value, str | bytes) or not isinstance(value, Iterable) or getattr(value, "ndim", 1) == 0


def edge_mask(graph: "Graph", edges: Any, columns: Columns | None) -> tuple[Tensor, Tensor | None]:
    """Which of the graph's edges are named, and the ascending places of the vertices whose loops are, if any."""
    edges = familiar(edges)
    if is_a(edges, "pandas", "Series") and edges.dtype.kind == "b":
        if edges.index.nlevels != 2:
            raise InputError(
                "the index of this mask does not name edges, and graph.edges has an order of its own; "
                "give the rows that it picks, as in frame[mask]"
            )
        edges, columns = edges.index[edges].to_frame(index=False), columns or (0, 1)
    elif (mask := _as_mask(edges)) is not None:
        if columns is not None:
            raise InputError("columns= applies to pairs of ids, and this is a mask")
        mask = _fitting(mask, graph.num_edges, "edges")
        if not isinstance(edges, Tensor) and _loaded_in_another_order(graph):
            raise InputError(
                "this mask could follow the pairs that you loaded or graph.edges, which has an order of its own; "
                "give the pairs that it picks, or torch.as_tensor(mask) if it follows graph.edges"
            )
        return mask.to(graph.device), None
    raw = objects.read_whole(edges, columns)
    if raw.names is None:
        pairs = _places(graph, raw.pairs.reshape(-1), "edges").view(-1, 2)
    else:
        pairs = _places(graph, raw.names, "edges")[torch.as_tensor(raw.pairs, device=graph.device).long()]
    if raw.symmetric and graph.directed:
        pairs = torch.cat((pairs, pairs.flip(1)))
    looped = pairs[:, 0] == pairs[:, 1]
    loops = graph._edges[:0, 0] if graph._loops is None else graph._loops.to(graph.device)
    wanted = pair_keys(*(pairs if graph.directed else pairs.sort(1).values).T)
    places, found = _search(pair_keys(*graph._edges.T), wanted)
    for pair in pairs[~found & ~(looped & torch.isin(pairs[:, 0], loops))][:1].tolist():
        raise InputError(f"edges= names {tuple(graph.ids[pair].tolist())}, which is not an edge")
    return mask_of(places[found], graph.num_edges), pairs[looped, 0].int().unique() if looped.any() else None


def mask_of(places: Tensor, size: int) -> Tensor:
    return torch.zeros(size, dtype=torch.bool, device=places.device).index_fill_(0, places.long(), True)


def _as_mask(values: Any) -> Tensor | None:
    """Booleans as a tensor. It is None for anything else."""
    if isinstance(values, list) and values and all(isinstance(each, bool | np.bool_) for each in values):
        values = np.array(values)
    if isinstance(values, np.ndarray) and values.dtype == bool:
        return torch.from_numpy(values.copy())
    return values if isinstance(values, Tensor) and values.dtype == torch.bool else None


def _fitting(mask: Tensor, size: int, what: str) -> Tensor:
    if mask.shape != (size,):
        raise InputError(f"a mask needs an entry for each of {size:,} {what}, not the shape {list(mask.shape)}")
    return mask


def _loaded_in_another_order(graph: "Graph") -> bool:
    """Whether the source had as many pairs as the graph has edges, and they may have stood in another order."""
    rows = graph._rows
    if rows.sorted or any(graph.dropped) or (rows.pairs is not None and len(rows.pairs) != graph.num_edges):
        return False
    if rows.pairs is None:
        return True
    pairs = rows.pairs.to(graph.device)
    places = pairs if rows.numbered else _places(graph, pairs.reshape(-1), "edges").view(-1, 2)
    return bool(((places if graph.directed else places.sort(1).values) != graph._edges).any())


def _places(graph: "Graph", ids: Any, argument: str) -> Tensor:
    """The places of some ids, on the graph's device. A tensor of integers is looked up there."""
    if isinstance(ids, Tensor) and ids.dtype in INTEGERS and isinstance(graph._names, Tensor):
        places, found = _search(graph._names, ids.to(graph.device, torch.int64))
        if found.all():
            return places
    return torch.as_tensor(_finder(graph).vertices(column(ids, argument), argument), device=graph.device)


def _finder(graph: "Graph") -> Finder:
    return graph.index("finder", lambda: Finder(graph.ids))


def _search(ascending: Tensor, wanted: Tensor) -> tuple[Tensor, Tensor]:
    """The place of each wanted value, and whether it is there."""
    places = torch.searchsorted(ascending[:-1], wanted.contiguous())
    return places, ascending[places] == wanted if len(ascending) else places < 0
