"""Parts of about equal numbers of edges with few edges between them, from METIS."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from gpm.graph.graph import Graph
from gpm.graph.order import order_by
from gpm.graph.pages import host_lists
from gpm.runtime.trace import phase


class Partition(NamedTuple):
    """All on the host."""

    by_rank: Tensor
    """The part of each rank in the degree order, as int32."""
    on_border: Tensor
    """Whether each rank has a cut edge."""
    cut: int
    """How many edges are cut."""
    pieces: list[Graph]
    """The subgraph of each part that has an edge. Its ids are places in the whole graph's."""


def partition(graph: Graph, undirected: Graph, parts: int, budget: int) -> Partition:
    """Cut a graph, given also without its directions. The same graph always gets the same parts."""

    def build() -> Partition:
        whole, plain = graph.on_host(), undirected.on_host()
        by_rank = _metis(plain, parts, budget)
        by_vertex = by_rank[order_by(plain, "degree").ranks]
        vertices, sizes = by_vertex.argsort(stable=True), by_vertex.bincount(minlength=parts)
        renumbered = torch.empty_like(by_vertex)
        renumbered[vertices] = (torch.arange(len(vertices)) - (sizes.cumsum(0) - sizes)[by_vertex[vertices]]).int()
        u, v = by_vertex[whole.edges].unbind(1)
        inside = (u == v).nonzero()[:, 0]
        edges = inside[u[inside].argsort(stable=True)].split(u[inside].bincount(minlength=parts).tolist())
        pieces = [
            Graph(
                renumbered[whole.edges[own]],
                members,
                whole.directed,
                _labels=whole.labels and whole.labels._replace(codes=whole.labels.codes[members]),
                _edge_labels=whole.edge_labels and whole.edge_labels._replace(codes=whole.edge_labels.codes[own]),
            )
            for members, own in zip(vertices.split(sizes.tolist()), edges, strict=True)
            if len(own)
        ]
        on_border = torch.zeros_like(by_rank, dtype=torch.bool)
        on_border[order_by(plain, "degree").ranks[whole.edges[u != v]]] = True
        return Partition(by_rank, on_border, whole.num_edges - len(inside), pieces)

    parts = max(min(parts, graph.num_vertices), 1)
    with phase("partition"):
        return graph.index(("partition", parts), build)


def _metis(graph: Graph, parts: int, budget: int) -> Tensor:
    import pymetis

    ptr, items = host_lists(graph, False, budget)[:2]
    if parts < 2 or not len(items):
        return torch.zeros(graph.num_vertices, dtype=torch.int32)
    starts, neighbours = (array.numpy().astype(pymetis.zero_copy_dtype()) for array in (ptr, items))
    found = pymetis.part_graph(
        parts, pymetis.CSRAdjacency(starts, neighbours), vweights=np.diff(starts) + 1, options=pymetis.Options(seed=0)
    )
    return torch.from_numpy(np.array(found.vertex_part, dtype=np.int32))
