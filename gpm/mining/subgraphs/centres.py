"""Patterns with a *centre*, a vertex that is adjacent to all the others, searched in the centre's local graph."""

import torch

from gpm.kernels.mining.steps import pattern as step
from gpm.mining.engine import dfs, frontier
from gpm.mining.engine.frontier import Intersector
from gpm.mining.engine.local_graphs import Builder, LocalGraphs
from gpm.mining.engine.prepared import PreparedGraph
from gpm.patterns.program import Program
from gpm.runtime.context import Context

# A visit costs the whole width of a matrix, and a large local graph is sparse: past this size, lists are faster.
MAX_NEIGHBOURS = 4096


def roots_in_reach(prepared: PreparedGraph, budget: int) -> int:
    """How many of the first ranks have matrices that suit the search and the budget."""
    most = MAX_NEIGHBOURS
    while most and most * (most // 8 + 256) > budget // 16:
        most //= 2
    csr, longest = prepared.ranked(oriented=False)
    return csr.num_lists if longest <= most else int((csr.ptr.diff() <= most).sum())


def count(prepared: PreparedGraph, program: Program, end: int, context: Context) -> int:
    """The matches whose centre is a root of the shard, and ranks before `end`."""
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

    def search(local: LocalGraphs) -> int:
        layout, depth, split = local.layout, len(program.order.core), local.frontier.split
        assert split is not None
        numbers = local.repeat(torch.arange(len(layout.roots), dtype=torch.int32, device=context.device))
        below_centre = (split - local.frontier.sets.ptr[:-1])[layout.roots]
        counting = step.counting(relations, len(program.order.tail), numbers, layout.starts, below_centre)
        buckets = (each for each in local.buckets if len(each[1]))
        return dfs.count([local.search(counting, *each, depth, depth, by_row=True) for each in buckets], local.context)

    batches = frontier.roots(prepared, context, oriented=False, end=end)
    return sum(map(search, Builder(Intersector(prepared), symmetric=True).of(batches)))
