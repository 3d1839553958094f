"""Candidate filtering: which vertices of a graph could match each vertex of a labelled pattern."""

from collections.abc import Hashable
from itertools import accumulate
from operator import or_
from typing import NamedTuple

import torch
from torch import Tensor

from gpm.kernels.lanes import as_int32
from gpm.kernels.mining import candidates as kernel
from gpm.mining.engine.prepared import PreparedGraph
from gpm.patterns.pattern import MAX_LABELLED, Pattern
from gpm.runtime.device import to_device

PASSES = 4  # Each carries a failure one edge further. Later ones remove little, and each costs a launch.


class Candidates(NamedTuple):
    """With the graph's lists, this is the pattern's candidate graph. It holds every match, and may hold more."""

    candidate_of: Tensor
    """For each rank, an int32 with a bit for each pattern vertex that it could match."""
    sizes: list[int]
    """How many candidates each pattern vertex has."""
    table: Tensor
    """The pattern, as `kernels/mining/candidates.py` reads it."""

    def of(self, vertex: int) -> Tensor:
        """The ranks of a pattern vertex's candidates, ascending."""
        return (self.candidate_of & as_int32(1 << vertex)).nonzero()[:, 0].int()


def filter_candidates(prepared: PreparedGraph, pattern: Pattern) -> Candidates:
    """Keep the vertices with the right label and enough neighbours, among which are candidates for all it needs.

    That last test is skipped for a graph on the host.
    """
    graph, csr = prepared.graph, prepared.ranked(oriented=False).csr
    candidate_of, code_of = ranked_codes(prepared, pattern)
    with prepared.context.phase("candidates"):
        adjacent, by_degree, by_label = [0] * MAX_LABELLED, [0] * MAX_LABELLED, [0] * len(code_of)
        for vertex, others in enumerate(pattern.neighbours):
            adjacent[vertex] = as_int32(sum(1 << other for other in others))
            by_degree[len(others)] |= as_int32(1 << vertex)
            if pattern.label(vertex) in code_of:
                by_label[code_of[pattern.label(vertex)]] |= as_int32(1 << vertex)
        words = [*adjacent, *[0] * MAX_LABELLED, *accumulate(by_degree, or_), *by_label]
        table = to_device(words, torch.int32, graph.device)
        if not prepared.resident:
            degrees = csr.ptr.diff().clamp(max=MAX_LABELLED - 1)
            candidate_of = table[kernel.BY_LABEL.value + candidate_of] & table[kernel.BY_DEGREE.value + degrees]
            return Candidates(
                candidate_of, [int((candidate_of >> vertex & 1).sum()) for vertex in range(pattern.size)], table
            )
        for number in range(PASSES * bool(graph.num_vertices)):
            candidate_of = kernel.refine(csr, table, candidate_of, first=number == 0, last=number == PASSES - 1)
        return Candidates(candidate_of, table[kernel.SIZES.value :][: pattern.size].tolist(), table)


def ranked_codes(prepared: PreparedGraph, pattern: Pattern) -> tuple[Tensor, dict[Hashable, int]]:
    """The code of each rank's label, and of each label. To a pattern without labels, all are the same."""
    graph = prepared.source
    labels = graph._labels if pattern.labels else None

    def build() -> Tensor:
        return labels.codes[prepared.order.vertices] if labels else torch.zeros_like(prepared.order.ranks)

    return graph.index(("codes", bool(labels)), build), labels.code_of if labels else {None: 0}
