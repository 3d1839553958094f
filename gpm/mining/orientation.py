"""k-cliques by orientation: breadth first for the top levels, then depth first or on tensor cores."""

from collections.abc import Callable, Iterator

import torch
from torch import Tensor

from gpm.graph.graph import Graph
from gpm.kernels.mining import products, sinks
from gpm.kernels.mining.steps import orient
from gpm.kernels.mining.steps.step import Step
from gpm.mining.engine import dfs as rounds
from gpm.mining.listing import MEMBER_BYTES, Found, members
from gpm.mining.matrices import Builder, Matrices
from gpm.mining.neighbourhoods import Batch, Prober, tops
from gpm.runtime import shards
from gpm.runtime.memory import budget_of
from gpm.runtime.plan import Plan
from gpm.runtime.shards import Shard
from gpm.runtime.trace import advance, phase

MOST_SHARES = 64  # Levels that a budget is divided among at once. Few searches have roots left that far down.


def count(graph: Graph, k: int, plan: Plan) -> int:
    """The number of k-cliques, for k of at least 3."""
    builder = _builder(graph, plan)

    def of_batch(batch: Batch) -> int:
        if batch.hoods.level == k - 2:
            return builder.prober.count_edges(batch)
        matrices = builder.build(batch)
        if plan.tensor_cores:
            return _triangles(matrices)
        return rounds.count(_searches(matrices, orient.counting, k), bool(plan.rebalance), matrices.batch.budget)

    about = ("cliques", k, plan.order)
    return shards.total(graph, about, lambda shard: sum(map(of_batch, _descend(graph, k, builder, shard, last=k - 2))))


def find(graph: Graph, k: int, plan: Plan, room: int, shard: Shard) -> Iterator[Found]:
    """The k-cliques, for k of at least 2, about `room` at a time."""
    builder = _builder(graph, plan if k > 2 else plan.but(intersect="binary"))  # Edges need no index.

    def in_batch(batch: Batch) -> Iterator[Found]:
        lists, roots = batch.hoods.lists, batch.hoods.roots()
        if batch.hoods.level == k - 1:
            at_once = min(room, max(batch.budget // (MEMBER_BYTES * k), 1))
            for owner, items in zip(lists.owner.split(at_once), lists.items.split(at_once), strict=True):
                yield Found(roots[owner], torch.arange(len(owner), device=owner.device), items)
            advance(batch.share)
            return
        matrices = builder.build(batch)
        jobs = _searches(matrices, orient.listing, k)
        for sets, tags in rounds.leaves(jobs, bool(plan.rebalance), matrices.batch.budget // 2, room):
            matrix = torch.searchsorted(matrices.layout.starts, tags[:, 0].contiguous(), right=True) - 1
            yield from members(matrices, roots, matrix, tags[:, 0], sets[:, 1], k)

    for found in map(in_batch, _descend(graph, k, builder, shard, last=k - 1)):
        yield from found


def _builder(graph: Graph, plan: Plan) -> Builder:
    return Builder(Prober.of(graph, plan, share_root=plan.parallel == "vertex"), plan, symmetric=False)


def _descend(graph: Graph, k: int, builder: Builder, shard: Shard, last: int) -> Iterator[Batch]:
    """Batches at the plan's level whose matrices fit, or else at the `last` level, which needs none.

    A root whose matrix is too large goes a level further down by lists, so no neighbourhood is too large.
    """
    plan = builder.plan
    levels = plan.levels or last
    path = [tops(graph, plan, shard, budget_of(plan.memory))]
    while path:
        batch = next(path[-1], None)
        if batch is None:
            path.pop()
        elif (level := batch.hoods.level) == last or (level >= levels and builder.fits(batch)):
            yield batch
        elif level >= levels and batch.hoods.lists.num_lists > 1:
            path.append(builder.parts(batch))
        else:
            path.append(builder.prober.deepen(batch, k - level - 1, min(max(levels - level, 1), MOST_SHARES)))


def _searches(matrices: Matrices, make_step: Callable[[Tensor], Step], k: int) -> list[rounds.Search]:
    need = k - matrices.batch.hoods.level
    if need > matrices.layout.most_columns:
        advance(matrices.batch.share)
        return []
    step = make_step(matrices.repeat(matrices.layout.starts[:-1]))
    return [matrices.search(step, *bucket, need, need, by_row=True) for bucket in matrices.buckets if len(bucket[1])]


def _triangles(matrices: Matrices) -> int:
    with phase("products"):
        sums = sinks.new_sums(matrices.layout.starts)
        for bucket, bits in matrices.buckets:
            products.add_triangles(bits, matrices.layout.starts, bucket.matrices, sums)
        triangles = sinks.total_of(sums)
    advance(matrices.batch.share)
    return triangles
