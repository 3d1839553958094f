"""k-cliques by orientation: breadth first for the top levels, then depth first or on tensor cores."""

from collections.abc import Iterator

import torch

from gpm.graph.graph import Graph
from gpm.kernels import products, sinks
from gpm.kernels.search import Step
from gpm.kernels.steps import orient
from gpm.mining.listing import Found, members
from gpm.mining.matrices import Bucket, Builder
from gpm.mining.neighbourhoods import Batch, Prober, of_graph
from gpm.runtime import rounds
from gpm.runtime.memory import free_memory
from gpm.runtime.plan import Plan
from gpm.runtime.trace import advance, phase


def count(graph: Graph, k: int, plan: Plan) -> int:
    """The number of k-cliques, for k of at least 3."""
    builder = _builder(graph, plan)
    cliques = 0
    for batch in _descend(graph, k, builder, last=k - 2):
        if batch.hoods.level == k - 2:
            cliques += builder.prober.count_edges(batch)
        elif plan.tensor_cores:
            cliques += _triangles(builder.build(batch))
        else:
            for bucket in builder.build(batch):
                job = _search(bucket, orient.counting(bucket.origins()), k, plan)
                cliques += rounds.run(job, bucket.lanes(plan), bool(plan.rebalance), bucket.budget, bucket.share)
    return cliques


def find(graph: Graph, k: int, plan: Plan, room: int) -> Iterator[Found]:
    """The k-cliques, for k of at least 2, about `room` at a time."""
    builder = _builder(graph, plan)
    for batch in _descend(graph, k, builder, last=k - 1):
        if batch.hoods.level == k - 1:
            lists, roots = batch.hoods.lists, batch.hoods.roots()
            for owner, items in zip(lists.owner.split(room), lists.items.split(room), strict=True):
                yield Found(roots[owner], torch.arange(len(owner), device=owner.device), items)
            advance(batch.share)
            continue
        roots = batch.hoods.roots()
        for bucket in builder.build(batch):
            job = _search(bucket, orient.listing(bucket.origins()), k, plan)
            for step in rounds.rounds(
                job, bucket.lanes(plan), bool(plan.rebalance), bucket.budget // 2, bucket.share, room
            ):
                if step.leaves is not None:
                    sets, tags = step.leaves
                    matrix = torch.searchsorted(bucket.starts, tags[:, 0].contiguous(), right=True) - 1
                    yield from members(bucket, roots, matrix, tags[:, 0], sets[:, 1], k)


def _builder(graph: Graph, plan: Plan) -> Builder:
    return Builder(Prober.of(graph, plan, share_root=plan.parallel == "vertex"), plan, symmetric=False)


def _descend(graph: Graph, k: int, builder: Builder, last: int) -> Iterator[Batch]:
    """Batches at the plan's level whose matrices fit, or else at the `last` level, which needs none.

    A root whose matrix is too large goes a level further down by lists, so no neighbourhood is too large.
    """
    plan = builder.plan
    levels = plan.levels or last
    path = [iter([Batch(of_graph(graph, str(plan.order)), plan.memory or free_memory(graph.device), 1.0)])]
    while path:
        batch = next(path[-1], None)
        if batch is None:
            path.pop()
        elif (level := batch.hoods.level) == last or (level >= levels and builder.fits(batch)):
            yield batch
        elif level >= levels and batch.hoods.lists.num_lists > 1:
            path.append(builder.parts(batch))
        else:
            path.append(builder.prober.deepen(batch, k - level - 1, max(levels - level, 1)))


def _search(bucket: Bucket, step: Step, k: int, plan: Plan) -> rounds.Search:
    need = k - bucket.hoods.level
    teams = bucket.starts if plan.parallel == "vertex" else None
    return rounds.Search(step, bucket.bits, len(bucket.bits), min(need, bucket.most_columns), need, need, teams)


def _triangles(buckets: list[Bucket]) -> int:
    with phase("products"):
        sums = [bucket.bits.new_zeros(sinks.PARTIAL_SUMS, dtype=torch.int64) for bucket in buckets]
        for bucket, partial in zip(buckets, sums, strict=True):
            products.add_triangles(bucket.bits, bucket.starts, partial)
        triangles = sum(sum(partial.tolist()) for partial in sums)
    advance(sum(bucket.share for bucket in buckets))
    return triangles
