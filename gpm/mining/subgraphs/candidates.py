"""Candidate filtering: which vertices of a graph could match each vertex of a labelled pattern."""

from collections.abc import Hashable, Iterable
from functools import partial
from itertools import accumulate, chain
from operator import or_
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from gpm.kernels.lanes import as_int32
from gpm.kernels.mining import candidates as kernel
from gpm.kernels.mining import support
from gpm.kernels.mining.support import ArcTests, Support
from gpm.mining.engine.prepared import PreparedGraph
from gpm.mining.subgraphs import data_graph
from gpm.patterns.labels import accepted_codes
from gpm.patterns.pattern import MAX_LABELLED, Pattern
from gpm.runtime.device import to_device

PASSES = 4  # Each carries a failure one edge further. Later ones remove little, and each costs a launch.
# The stronger filter costs a dozen launches and a wait, so a search uses it only for a pattern of so many vertices that
# has so many candidates in all. Both are estimates.
HARD_SIZE, HARD_CANDIDATES = 10, 20_000
MOST_ARCS = 1 << 26  # On a larger graph it would take longer than most searches. This too is an estimate.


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
    """The candidates for a search: by the neighbour test, and by the stronger filter if the search looks long."""
    candidates = by_neighbours(prepared, pattern)
    if pattern.size >= HARD_SIZE and sum(candidates.sizes) >= HARD_CANDIDATES:
        return by_support(prepared, pattern, candidates)
    return candidates


def by_neighbours(prepared: PreparedGraph, pattern: Pattern) -> Candidates:
    """Keep the vertices with the right label and enough neighbours, among which are candidates for all it needs.

    That last test is skipped for a graph on the host.
    """
    graph, csr = prepared.graph, prepared.ranked(oriented=False).csr
    candidate_of, code_of = ranked_codes(prepared, pattern)
    with prepared.context.phase("candidates"):
        adjacent, by_degree, by_label = [0] * MAX_LABELLED, [0] * MAX_LABELLED, [0] * len(code_of)
        for vertex, others in enumerate(pattern.neighbours):
            adjacent[vertex] = bit_set(others)
            by_degree[len(others)] |= as_int32(1 << vertex)
            for code in accepted_codes(pattern.label(vertex), code_of):
                by_label[code] |= as_int32(1 << vertex)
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


def by_support(prepared: PreparedGraph, pattern: Pattern, candidates: Candidates, induced: bool = False) -> Candidates:
    """Keep those of some candidates whose arcs support all that they need; see `kernels/mining/support.py`.

    It keeps them all if the graph is on the host or very large, or if its counters would not fit the budget.
    """
    graph, groups = prepared.graph, [_groups(pattern, others) for others in pattern.neighbours]
    starts = list(accumulate(map(len, groups), initial=0))
    rows = pattern.size + max(starts[-1], 1)
    arcs = 2 * graph.num_edges
    fits = 4 * rows * graph.num_vertices + 8 * arcs <= prepared.context.budget // 4
    if not (prepared.resident and fits and arcs <= MOST_ARCS and all(candidates.sizes)):
        return candidates
    tests = arc_tests(prepared, pattern, induced)
    with prepared.context.phase("candidates"):
        words = [*starts, *[0] * (support.MEMBERS.value - len(starts)), *chain.from_iterable(groups)]
        counters = candidates.candidate_of.new_zeros((rows, -(-graph.num_vertices // 4) * 4))  # Rows stay aligned.
        state = Support(
            candidates.table,
            to_device(words, torch.int32, graph.device),
            candidates.candidate_of.clone(),
            counters[: pattern.size],
            counters[pattern.size :],
        )
        csr = prepared.ranked(oriented=False).csr.with_owner()
        triangles = graph.index(("triangle marks", prepared.plan.order), partial(support.mark_triangles, csr))
        sizes = counters.new_zeros(pattern.size)
        for number in range(PASSES):
            support.refine(csr, triangles, state, tests, sizes, last=number == PASSES - 1)
        return Candidates(state.candidate_of, sizes.tolist(), candidates.table)


def _groups(pattern: Pattern, vertices: frozenset[int]) -> list[int]:
    """For each label that several of some vertices have, the bit set of those."""
    by_label: dict[Hashable, list[int]] = {}
    for vertex in vertices:
        by_label.setdefault(pattern.label(vertex), []).append(vertex)
    return [bit_set(members) for members in by_label.values() if len(members) > 1]


def bit_set(members: Iterable[int]) -> int:
    """The int32 that has a bit for each of some different numbers below 32."""
    return as_int32(sum(1 << member for member in members))


def arc_tests(prepared: PreparedGraph, pattern: Pattern, induced: bool) -> ArcTests | None:
    """What a kernel needs to test directions and edge labels, or None if the pattern has neither."""
    if not (pattern.directed or pattern.edge_labels):
        return None
    graph, labels = prepared.source, data_graph.arc_labels(prepared, bool(pattern.edge_labels))
    codes = 2 + (len(graph._edge_labels.code_of) if graph._edge_labels else 0)
    # The first row is for a pair of query vertices without an arc, and each label of the pattern has one after it.
    row_of = {label: row for row, label in enumerate(dict.fromkeys(pattern.arcs.values()), start=1)}
    accepted, rows = np.zeros((1 + len(row_of), codes), np.int8), np.zeros((MAX_LABELLED, MAX_LABELLED), np.int32)
    accepted[0, : 1 if induced else codes] = 1
    for label, row in row_of.items():
        accepted[row, data_graph.arc_codes(graph, label)] = 1
    for arc, label in pattern.arcs.items():
        rows[arc] = row_of[label] * codes
    return ArcTests(labels, *(torch.from_numpy(each).to(labels.device, non_blocking=True) for each in (accepted, rows)))


def ranked_codes(prepared: PreparedGraph, pattern: Pattern) -> tuple[Tensor, dict[Hashable, int]]:
    """The code of each rank's label, and of each label. To a pattern without labels, all are the same."""
    graph = prepared.source
    labels = graph._labels if pattern.labels else None

    def build() -> Tensor:
        return labels.codes[prepared.order.vertices] if labels else torch.zeros_like(prepared.order.ranks)

    return graph.index(("codes", bool(labels)), build), labels.code_of if labels else {None: 0}
