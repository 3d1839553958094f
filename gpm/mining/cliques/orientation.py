"""k-cliques by orientation: each clique is found once, from its lowest vertex upwards.

The first `plan.levels` vertices are added breadth first. The rest of a clique lies in its root's local graph, where
a depth-first search finds it, or for the last three vertices, a product on tensor cores.
"""

from collections.abc import Callable, Iterator

import torch
from torch import Tensor

from gpm.kernels.mining import products, sinks
from gpm.kernels.mining.steps import orient
from gpm.kernels.mining.steps.step import Step
from gpm.mining import triangles
from gpm.mining.engine import dfs, frontier
from gpm.mining.engine.frontier import ENTRY_BYTES, Batch, Intersector
from gpm.mining.engine.listing import MEMBER_BYTES, Found, members
from gpm.mining.engine.local_graphs import Builder, Credits, LocalGraphs
from gpm.mining.engine.prepared import PreparedGraph
from gpm.runtime import sharing
from gpm.runtime.context import Context

MOST_LEVELS = 64  # A budget is divided among at most this many levels at once. Few searches go that far down.


def count(prepared: PreparedGraph, k: int, context: Context) -> int:
    """The number of k-cliques, for k of at least 3."""
    intersector = Intersector.by_plan(prepared)

    def cliques_of(work: Batch | LocalGraphs) -> int:
        if isinstance(work, Batch):  # Two vertices are missing, so each edge in a candidate set completes a clique.
            return triangles.count_edges(intersector, work)
        if prepared.plan.tensor_cores:
            return _triangles_by_products(work)
        return dfs.count(_searches(work, orient.counting, k), work.context)

    def of_shard(own: Context) -> int:
        return sum(map(cliques_of, _expand(intersector, frontier.roots(prepared, own), k)))

    return sharing.total(prepared.graph, ("cliques", k, prepared.order_name), of_shard, context)


def find(prepared: PreparedGraph, k: int, at_once: int, context: Context) -> Iterator[Found]:
    """The shard's k-cliques, for k of at least 2, about `at_once` at a time."""

    def cliques_of(work: Batch | LocalGraphs) -> Iterator[Found]:
        roots, budget = work.frontier.roots(), work.context.budget
        if isinstance(work, Batch):  # One vertex is missing, so each candidate completes a clique.
            (ptr, items, _), step = work.frontier.sets, min(at_once, max(budget // (MEMBER_BYTES * k), 1))
            for first in range(0, len(items), step):
                places = torch.arange(first, min(first + step, len(items)), device=context.device)
                yield Found(roots[torch.bucketize(places, ptr[1:], right=True)], places - first, items[places])
            work.context.advance()
            return
        for sets, tags in dfs.leaves(
            _searches(work, orient.listing, k), work.context.part(budget=budget // 2), at_once
        ):
            clique, origin = sets[:, 1], tags[:, 0].contiguous()
            matrix = torch.searchsorted(work.layout.starts, origin, right=True) - 1
            yield from members(work, roots, matrix, origin, clique, k)

    for found in map(
        cliques_of, _expand(Intersector.by_plan(prepared), frontier.roots(prepared, context), k, listing=True)
    ):
        yield from found


def credits(prepared: PreparedGraph, batches: Iterator[Batch], k: int) -> Iterator[Credits]:
    """The k-cliques of some roots, at each member of the last candidate sets: its triangles there, or its edges."""
    intersector = Intersector(prepared)

    def of(work: Batch | LocalGraphs) -> Credits:
        (ptr, items, _), context = work.frontier.sets, work.context
        counts = torch.zeros_like(items)
        if isinstance(work, Batch):
            with context.phase("intersect"):
                intersector.run(work, intersector.entries(work), sinks.corner_sink(counts))
                found = Credits(work.frontier.roots(), ptr, items, counts, int(counts.sum()) // 2)
        else:
            with context.phase("products"):
                for bucket, bits in work.buckets:
                    products.add_triangles(bits, work.layout.starts, bucket.matrices, counts, by_row=True)
                found = work.credits(counts, int(counts.sum()) // 3)
        context.advance()
        return found

    parts = (part for batch in batches for part in batch.within(ENTRY_BYTES, batch.context.budget))
    return map(of, _expand(intersector, parts, k, symmetric=True))


def _expand(
    intersector: Intersector, batches: Iterator[Batch], k: int, listing: bool = False, symmetric: bool = False
) -> Iterator[Batch | LocalGraphs]:
    """Expand the roots to the plan's level and build their local graphs, or else go on to the last level.

    A root whose matrix would not fit is expanded further, so no candidate set is too large.
    """
    builder, plan = Builder(intersector, symmetric), intersector.prepared.plan
    last = k - 1 if listing else k - 2  # At that level, the candidate sets themselves give the answer.
    levels = plan.levels or last

    def children(work: Batch | LocalGraphs) -> Iterator[Batch | LocalGraphs] | None:
        if isinstance(work, LocalGraphs) or (level := work.frontier.level) == last:
            return None
        if level >= levels:
            layout = builder.lay_out(work)
            searchable = plan.tensor_cores or builder.search_fits(work, layout, k - level, listing)
            if searchable and builder.fits(work, layout):
                return iter([builder.build(work, layout)])
            if work.frontier.sets.num_lists > 1:
                return builder.parts(work, layout)
        return intersector.expand(work, min_candidates=k - level - 1, levels=min(max(levels - level, 1), MOST_LEVELS))

    return frontier.descend(batches, children)


def _searches(local: LocalGraphs, make_step: Callable[[Tensor], Step], k: int) -> list[dfs.Search]:
    """A search for each bucket, in which each row is a task."""
    need = k - local.frontier.level
    if need > local.layout.most_columns:
        local.context.advance()
        return []
    step = make_step(local.repeat(local.layout.starts[:-1]))
    return [local.search(step, bucket, bits, need, need, by_row=True) for bucket, bits in local.buckets if len(bits)]


def _triangles_by_products(local: LocalGraphs) -> int:
    with local.context.phase("products"):
        sums = sinks.new_sums(local.layout.starts)
        for bucket, bits in local.buckets:
            products.add_triangles(bits, local.layout.starts, bucket.matrices, sums)
        found = sinks.total_of(sums)
    local.context.advance()
    return found
