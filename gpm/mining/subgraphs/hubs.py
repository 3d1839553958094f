"""Runs the program of a pattern with a hub on local bit matrices, for the roots whose neighbours are few enough."""

from itertools import chain

import torch

from gpm.graph.graph import Graph
from gpm.kernels.mining.steps import pattern as step
from gpm.mining.engine import dfs as rounds
from gpm.mining.matrices import Builder, Matrices
from gpm.mining.neighbourhoods import Prober, tops
from gpm.mining.subgraphs.view import ORDER
from gpm.patterns.program import Program
from gpm.runtime.plan import Plan
from gpm.runtime.shards import Shard

# A visit costs the whole width of a matrix, and a hub's neighbourhood is sparse: past this size, lists are faster.
MAX_NEIGHBOURS = 4096


def roots_in_reach(graph: Graph, budget: int) -> int:
    """How many of the first ranks have matrices that suit the search and the budget."""
    most = MAX_NEIGHBOURS
    while most and most * (most // 8 + 256) > budget // 16:
        most //= 2
    return graph.index(("small degrees", most), lambda: int((graph.degrees <= most).sum()))


def count(graph: Graph, program: Program, plan: Plan, shard: Shard, end: int, budget: int) -> int:
    """The matches whose hub is a root of the shard, and ranks before `end`."""
    kinds = (step.LINKED.value, step.UNLINKED.value, step.ABOVE.value)
    relations = [
        [
            sum(
                kind
                for kind, among in zip(kinds, (each.linked, each.unlinked, each.above), strict=True)
                if earlier in among
            )
            for earlier in range(position)
        ]
        for position, each in enumerate(program.demands)
    ]

    def search(matrices: Matrices) -> int:
        layout, depth = matrices.layout, len(program.order.core)
        numbers = matrices.repeat(torch.arange(len(layout.roots), dtype=torch.int32, device=layout.roots.device))
        hoods = matrices.batch.hoods
        assert hoods.split is not None
        own = (hoods.split - hoods.lists.ptr[:-1])[layout.roots]
        counting = step.counting(relations, len(program.order.tail), numbers, layout.starts, own)
        jobs = [
            matrices.search(counting, *bucket, depth, depth, by_row=True)
            for bucket in matrices.buckets
            if len(bucket[1])
        ]
        return rounds.count(jobs, bool(plan.rebalance), matrices.batch.budget)

    plan = plan.but(order=ORDER)
    builder = Builder(Prober.of(graph, plan), plan, symmetric=True)
    parts = chain.from_iterable(map(builder.parts, tops(graph, plan, shard, budget, oriented=False, end=end)))
    return sum(map(search, map(builder.build, parts)))
