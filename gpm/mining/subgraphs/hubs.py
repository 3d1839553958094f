"""Runs the program of a pattern with a hub on local bit matrices, for the roots whose neighbours are few enough."""

from dataclasses import replace

import torch

from gpm.graph.graph import Graph
from gpm.kernels.steps import pattern as step
from gpm.mining.matrices import Builder, Matrices
from gpm.mining.neighbourhoods import Batch, Neighbourhoods, Prober, of_graph
from gpm.mining.subgraphs.view import ORDER
from gpm.patterns.program import Program
from gpm.runtime import rounds
from gpm.runtime.plan import Plan

# A visit costs the whole width of a matrix, and a hub's neighbourhood is sparse: past this size, lists are faster.
MAX_NEIGHBOURS = 4096


def roots_in_reach(graph: Graph, budget: int) -> Neighbourhoods:
    """The first ranks, as far as their matrices suit the search and the budget."""
    most = MAX_NEIGHBOURS
    while most and most * (most // 8 + 256) > budget // 16:
        most //= 2

    def build() -> Neighbourhoods:
        whole = of_graph(graph, ORDER, oriented=False)
        return replace(whole.part(0, int((graph.degrees <= most).sum())), split=None)

    return graph.index(("small neighbourhoods", most), build)


def count(graph: Graph, program: Program, plan: Plan, batch: Batch) -> int:
    """The matches whose hub is a root of the batch."""
    whole = of_graph(graph, ORDER, oriented=False)
    assert whole.split is not None
    splits = whole.split - whole.lists.ptr[:-1]
    kinds = (step.LINKED.value, step.UNLINKED.value, step.ABOVE.value, step.BELOW.value)
    relations = [
        [
            sum(
                kind
                for kind, among in zip(kinds, (each.linked, each.unlinked, each.above, each.below), strict=True)
                if earlier in among
            )
            for earlier in range(position)
        ]
        for position, each in enumerate(program.demands)
    ]

    def search(matrices: Matrices) -> int:
        layout, depth = matrices.layout, len(program.order.core)
        numbers = matrices.repeat(torch.arange(len(layout.roots), dtype=torch.int32, device=graph.device))
        own = splits[matrices.batch.hoods.roots()[layout.roots, 0]]
        counting = step.counting(relations, len(program.order.tail), numbers, layout.starts, own)
        jobs = [
            matrices.search(counting, *bucket, depth, depth, by_row=True)
            for bucket in matrices.buckets
            if len(bucket[1])
        ]
        return rounds.count(jobs, bool(plan.rebalance), matrices.batch.budget)

    builder = Builder(Prober.of(graph, replace(plan, order=ORDER)), plan, symmetric=True)
    return sum(map(search, map(builder.build, builder.parts(batch))))
