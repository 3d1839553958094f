"""Parts of about equal numbers of edges with few edges between them, from METIS."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from gpm.graph.graph import Graph
from gpm.graph.order import order_by, ranked_csr
from gpm.runtime.context import Context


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


def partition(graph: Graph, parts: int, context: Context) -> Partition:
    """Cut a graph into parts. The same graph always gets the same parts."""

    def build() -> Partition:
        whole = graph.on_host()
        plain = whole.underlying(context.budget)
        by_rank = _metis(plain, parts, context)
        ranks = order_by(plain, "degree", context).ranks
        by_vertex = by_rank[ranks]
        vertices, sizes = by_vertex.argsort(stable=True), by_vertex.bincount(minlength=parts)
        renumbered = torch.empty_like(by_vertex)
        renumbered[vertices] = (torch.arange(len(vertices)) - (sizes.cumsum(0) - sizes)[by_vertex[vertices]]).int()
        u, v = by_vertex[whole._edges].unbind(1)
        inside = (u == v).nonzero()[:, 0]
        edges = inside[u[inside].argsort(stable=True)].split(u[inside].bincount(minlength=parts).tolist())
        pieces = [
            Graph(
                renumbered[whole._edges[own]],
                members,
                whole.directed,
                _labels=whole._labels and whole._labels._replace(codes=whole._labels.codes[members]),
                _edge_labels=whole._edge_labels and whole._edge_labels._replace(codes=whole._edge_labels.codes[own]),
            )
            for members, own in zip(vertices.split(sizes.tolist()), edges, strict=True)
            if len(own)
        ]
        on_border = torch.zeros_like(by_rank, dtype=torch.bool)
        on_border[ranks[whole._edges[u != v]]] = True
        return Partition(by_rank, on_border, whole.num_edges - len(inside), pieces)

    parts = max(min(parts, graph.num_vertices), 1)
    with context.phase("partition"):
        return graph.index(("partition", parts), build)


def _metis(graph: Graph, parts: int, context: Context) -> Tensor:
    import pymetis

    ptr, items = ranked_csr(graph, "degree", False, context).csr[:2]
    if parts < 2 or not len(items):
        return torch.zeros(graph.num_vertices, dtype=torch.int32)
    starts, neighbours = (array.numpy().astype(pymetis.zero_copy_dtype()) for array in (ptr, items))
    found = pymetis.part_graph(
        parts, pymetis.CSRAdjacency(starts, neighbours), vweights=np.diff(starts) + 1, options=pymetis.Options(seed=0)
    )
    return torch.from_numpy(np.array(found.vertex_part, dtype=np.int32))
