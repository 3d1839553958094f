"""Which vertices of a graph could play each vertex of a labelled pattern."""

from collections.abc import Hashable
from itertools import accumulate
from operator import or_
from typing import NamedTuple

import torch
from torch import Tensor

from gpm.graph.graph import Graph
from gpm.graph.order import order_by, ranked_lists
from gpm.kernels.lanes import as_int32
from gpm.kernels.mining import candidates as kernel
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
    table: Tensor
    """The pattern, as `kernels/roles.py` reads it."""

    def of(self, vertex: int) -> Tensor:
        """The ranks of a pattern vertex's candidates, ascending."""
        return (self.roles & as_int32(1 << vertex)).nonzero()[:, 0].int()


def filter_candidates(graph: Graph, pattern: Pattern, on_host: bool = False) -> Candidates:
    """Keep the vertices with the right label and enough neighbours, among which are candidates for all it needs.

    A graph `on_host` has no lists for that last test.
    """
    lists = None if on_host else ranked_lists(undirected(graph), ORDER, oriented=False)
    roles, code_of = ranked_codes(graph, pattern)
    with phase("candidates"):
        adjacent, by_degree, by_label = [0] * MAX_LABELLED, [0] * MAX_LABELLED, [0] * len(code_of)
        for vertex, others in enumerate(pattern.neighbours):
            adjacent[vertex] = as_int32(sum(1 << other for other in others))
            by_degree[len(others)] |= as_int32(1 << vertex)
            if pattern.label(vertex) in code_of:
                by_label[code_of[pattern.label(vertex)]] |= as_int32(1 << vertex)
        words = [*adjacent, *[0] * MAX_LABELLED, *accumulate(by_degree, or_), *by_label]
        table = to_device(words, torch.int32, graph.device)
        if lists is None:
            degrees = undirected(graph).degrees.sort().values.clamp(max=MAX_LABELLED - 1)
            roles = table[kernel.BY_LABEL.value + roles] & table[kernel.BY_DEGREE.value + degrees]
            return Candidates(roles, [int((roles >> vertex & 1).sum()) for vertex in range(pattern.size)], table)
        for number in range(PASSES * bool(graph.num_vertices)):
            roles = kernel.refine(lists, table, roles, first=number == 0, last=number == PASSES - 1)
        return Candidates(roles, table[kernel.SIZES.value :][: pattern.size].tolist(), table)


def ranked_codes(graph: Graph, pattern: Pattern) -> tuple[Tensor, dict[Hashable, int]]:
    """The code of each rank's label, and of each label. To a pattern without labels, all are the same."""
    labels, base = graph.labels if pattern.labels else None, undirected(graph)

    def build() -> Tensor:
        return labels.codes[order_by(base, ORDER).vertices] if labels else torch.zeros_like(base.degrees)

    return graph.index(("codes", bool(labels)), build), labels.code_of if labels else {None: 0}
