"""Many small graphs as one, so that a single pass mines them all."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from gpm.errors import InputError
from gpm.graph.graph import Graph
from gpm.graph.labels import Labels, pair_keys
from gpm.inputs import objects
from gpm.runtime.device import launching_on, pick_device
from gpm.runtime.limits import check_size


class Union(NamedTuple):
    """The disjoint union of some graphs, its *members*."""

    graph: Graph
    members: Tensor
    """The member that each vertex is from."""
    size: int

    @classmethod
    def checked(cls, graph: Graph, members: Tensor, size: int) -> "Union":
        for u, v in graph._edges[members[graph._edges[:, 0]] != members[graph._edges[:, 1]]][:1].tolist():
            raise InputError(f"the edge {tuple(graph.ids[[u, v]].tolist())} joins two of the graphs")
        return cls(graph, members, size)

    def sums(self, counts: Tensor) -> Tensor:
        """The sum over each member of some counts, or rows of counts, for each vertex."""

        def summed(values: Tensor) -> Tensor:
            return values.new_zeros((self.size, *values.shape[1:])).index_add_(0, self.members, values)

        if (summed(counts >> 31) + (summed(counts & (2**31 - 1)) >> 31) >= 2**32).any():
            raise InputError("a graph's counts add up past 2**63 - 1 over its vertices; count that graph alone")
        return summed(counts)


def union_of(source: Any) -> Union | None:
    """The union of a list of graphs or of a PyG `Batch`. It is None for anything else, such as one graph's edges."""
    if isinstance(source, Union):
        return source
    if getattr(source, "edge_index", None) is not None and getattr(source, "batch", None) is not None:
        device = pick_device()
        with launching_on(device):
            return _of_batch(source.edge_index.to(device), source.batch.to(device), int(source.num_graphs))
    if not isinstance(source, list | tuple) or not all(map(_could_be_graph, source[:1])):
        return None
    if source and all(isinstance(each, Graph) for each in source):
        return _of_graphs(source)
    if any(isinstance(each, Graph) for each in source):
        raise InputError("this list mixes gpm graphs with other sources; load them all, or none")
    with launching_on(pick_device()):
        return _of_sources(source)


def _could_be_graph(member: Any) -> bool:
    """Whether a list's member is more than a pair of ids."""
    if isinstance(member, list | tuple):
        return not member or all(isinstance(pair, list | tuple) for pair in member[:2])
    return getattr(member, "ndim", 2) == 2 and not isinstance(member, int | float | str)


def _of_batch(edge_index: Tensor, members: Tensor, size: int) -> Union:
    if edge_index.numel() and not 0 <= int(edge_index.min()) <= int(edge_index.max()) < len(members):
        raise InputError(f"the batch's edge_index names a vertex that is not among its {len(members):,}")
    graph = Graph.from_pairs(edge_index.T, torch.arange(len(members), device=members.device))
    return Union.checked(graph, members, size)


def _of_graphs(graphs: Sequence[Graph]) -> Union:
    """Their edges are clean and sorted, and stay so end to end."""
    directed, device = _direction({graph.directed for graph in graphs}), graphs[0].device
    if any(graph.device != device for graph in graphs):
        raise InputError("the graphs lie on different devices")
    sizes = np.array([(graph.num_vertices, graph.num_edges) for graph in graphs])
    check_size("vertices", vertices := int(sizes[:, 0].sum()))
    check_size("edges", int(sizes[:, 1].sum()))
    starts = _repeated(sizes[:, 0].cumsum() - sizes[:, 0], sizes[:, 1], device)
    union = Graph(
        torch.cat([graph._edges for graph in graphs]) + starts.int()[:, None],
        torch.arange(vertices, device=device),
        directed,
        _labels=_joined([graph._labels for graph in graphs], sizes[:, 0]),
        _edge_labels=_joined([graph._edge_labels for graph in graphs], sizes[:, 1]),
    )
    return Union(union, _repeated(np.arange(len(graphs)), sizes[:, 0], device), len(graphs))


def _joined(parts: Sequence[Labels | None], sizes: np.ndarray) -> Labels | None:
    """Labels end to end, in one numbering, if every graph has them."""
    if len(own := [part for part in parts if part]) < len(parts):
        return None
    code_of: dict[Any, int] = {}
    codes = [code_of.setdefault(label, len(code_of)) for part in own for label in part.code_of]
    device, kinds = own[0].codes.device, np.array([len(part.code_of) for part in own])
    places = torch.cat([part.codes for part in own]) + _repeated(kinds.cumsum() - kinds, sizes, device)
    return Labels(torch.tensor(codes, dtype=torch.int32, device=device)[places], code_of, own[0].attribute)


def _of_sources(sources: Sequence[Any]) -> Union:
    """A vertex of the union is a member's number and an id in it. All the pairs are cleaned at once."""
    raws, device = [objects.read_whole(source) for source in sources], pick_device()
    directed = _direction({raw.directed for raw in raws})
    parts = [torch.as_tensor(raw.pairs) for raw in raws] or [torch.zeros((0, 2))]
    ids = torch.cat([part.to(parts[0].device, torch.int64) for part in parts]).to(device)
    members = _repeated(np.arange(len(raws)), np.array([len(raw.pairs) for raw in raws], dtype=np.int64), device)
    graph = Graph.from_pairs(pair_keys(members[:, None], ids.unique(return_inverse=True)[1]), directed=directed)
    return Union(graph, torch.as_tensor(graph._names) >> 32, len(raws))


def _direction(kinds: set[bool]) -> bool:
    if len(kinds) > 1:
        raise InputError("some of the graphs are directed and some are not")
    return True in kinds


def _repeated(values: np.ndarray, times: np.ndarray, device: torch.device) -> Tensor:
    repeats = torch.from_numpy(np.ascontiguousarray(times)).to(device)
    return torch.from_numpy(values).to(device).repeat_interleave(repeats, output_size=int(times.sum()))
