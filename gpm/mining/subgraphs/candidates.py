"""Which vertices of a graph could play each vertex of a labelled pattern."""

from typing import NamedTuple

import torch
from torch import Tensor

from gpm.graph.graph import Graph
from gpm.graph.order import order_by, ranked_lists
from gpm.kernels import roles as kernel
from gpm.kernels.probe import Lanes, Rows, no_adjacency, probe
from gpm.mining.subgraphs.view import ORDER, undirected
from gpm.patterns.pattern import MAX_LABELLED, Pattern
from gpm.runtime.device import to_device
from gpm.runtime.trace import phase

PASSES = 4  # Each carries a failure one edge further. Later ones remove little, and each costs a launch.


class Candidates(NamedTuple):
    """With the graph's lists, this is the pattern's candidate graph. It holds every match, and may hold more."""

    roles: Tensor
    """For each rank, an int32 with a bit for each pattern vertex that it could play."""
    sizes: list[int]
    """How many candidates each pattern vertex has."""

    def of(self, vertex: int) -> Tensor:
        """The ranks of a pattern vertex's candidates, ascending."""
        return ((self.roles >> vertex) & 1).nonzero()[:, 0].int()


def filter_candidates(graph: Graph, pattern: Pattern) -> Candidates:
    """Keep the vertices with the right label and enough neighbours, among which are candidates for all it needs."""
    assert graph.labels is not None
    base, code_of = undirected(graph), graph.labels.code_of
    lists, vertices = ranked_lists(base, ORDER, oriented=False), order_by(base, ORDER).vertices
    codes = graph.index("ranked labels", lambda labels=graph.labels: labels.codes[vertices])  # type: ignore[misc]
    with phase("candidates"):
        by_degree, adjacent, by_label = [0] * MAX_LABELLED, [0] * MAX_LABELLED, [0] * len(code_of)
        for vertex, others in enumerate(pattern.neighbours):
            adjacent[vertex] = sum(1 << other for other in others)
            by_degree[len(others) :] = [word | 1 << vertex for word in by_degree[len(others) :]]
            if pattern.label(vertex) in code_of:
                by_label[code_of[pattern.label(vertex)]] |= 1 << vertex
        words = to_device(adjacent + by_degree + by_label, torch.int64, graph.device).int()
        roles = words[2 * MAX_LABELLED :][codes] & words[MAX_LABELLED:][lists.ptr.diff().clamp(max=MAX_LABELLED - 1)]
        owners = roles.nonzero()[:, 0].int()
        kept, lanes = torch.zeros_like(roles), Lanes(kernel.SUBWARP, 1)
        for _ in range(PASSES):
            sink = kernel.refining_sink(roles, kept, words)
            probe(lists, Rows(owners, owners), "whole", no_adjacency(lists), sink, lanes, counting=False)
            roles, kept = kept, roles
        bits = torch.arange(pattern.size, dtype=torch.int32, device=graph.device)
        return Candidates(roles, ((roles[owners, None] >> bits) & 1).sum(0).tolist())
