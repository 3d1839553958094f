"""Maximal cliques: each is found once, from its lowest vertex or its two lowest."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
from torch import Tensor

from gpm.errors import whole_number
from gpm.graph.graph import Graph
from gpm.graph.order import check_undirected
from gpm.kernels.steps import maximal
from gpm.mining import clique_plans, listing
from gpm.mining.listing import Cliques, Found
from gpm.mining.matrices import Bucket, Builder
from gpm.mining.neighbourhoods import Batch, Prober, of_graph
from gpm.runtime import rounds
from gpm.runtime.device import launching_on
from gpm.runtime.memory import free_memory
from gpm.runtime.plan import Plan, PlanLike


def count_maximal_cliques(graph: Graph, min_size: int = 1, *, plan: PlanLike = None) -> int:
    """The number of cliques of at least `min_size` vertices that no vertex extends. An isolated vertex is one.

    >>> import gpm
    >>> gpm.count_maximal_cliques(gpm.load([(0, 1), (1, 2), (0, 2), (2, 3)]))
    2
    """
    return sum(maximal_clique_profile(graph, min_size, plan=plan).values())


def maximal_clique_profile(graph: Graph, min_size: int = 1, *, plan: PlanLike = None) -> dict[int, int]:
    """The number of maximal cliques of each size that occurs.

    >>> import gpm
    >>> gpm.maximal_clique_profile(gpm.load([(0, 1), (1, 2), (0, 2), (2, 3)]))
    {2: 1, 3: 1}
    """
    min_size, plan = _checked(graph, min_size, plan)
    sizes: Counter[int] = Counter()
    with launching_on(graph.device):
        for bucket in _buckets(graph, min_size, plan):
            job, table = _search(bucket, min_size, listing=False)
            rounds.run(job, bucket.lanes(plan), bool(plan.rebalance), bucket.budget, bucket.share)
            sizes += Counter(dict(enumerate(table.sum(0).tolist(), start=bucket.hoods.level)))
    return dict(sorted(sizes.items()))


def list_maximal_cliques(
    graph: Graph,
    min_size: int = 1,
    limit: int | None = None,
    batch_size: int = listing.BATCH_SIZE,
    *,
    plan: PlanLike = None,
) -> Iterator[Cliques]:
    """Yield the maximal cliques in batches. The search runs only as batches are asked for.

    >>> import gpm
    >>> batches = gpm.list_maximal_cliques(gpm.load([(0, 1), (1, 2), (0, 2), (2, 3)]))
    >>> sorted(clique.tolist() for batch in batches for clique in batch)
    [[0, 1, 2], [2, 3]]
    """
    min_size, plan = _checked(graph, min_size, plan)
    limit = None if limit is None else whole_number("limit", limit, 0)
    batch_size = whole_number("batch_size", batch_size, 1)
    found = _find(graph, min_size, plan, listing.room_for(limit, batch_size))
    return listing.batches(graph, str(plan.order), found, limit, batch_size)


def maximum_clique(graph: Graph, *, plan: PlanLike = None) -> np.ndarray:
    """The ids of a largest clique. Where there are several, which one may differ from call to call.

    >>> import gpm
    >>> gpm.maximum_clique(gpm.load([(0, 1), (1, 2), (0, 2), (2, 3)])).tolist()
    [0, 1, 2]
    """
    check_undirected(graph, "maximal cliques")
    best = graph.ids[:0]
    # Each search prunes whatever cannot beat the best so far, and stops at its first batch.
    while batch := next(list_maximal_cliques(graph, len(best) + 1, batch_size=1 << 18, plan=plan), None):
        largest = np.diff(batch.offsets).argmax()
        best = batch.vertices[batch.offsets[largest] : batch.offsets[largest + 1]].copy()
    return best


def _checked(graph: Graph, min_size: int, plan: PlanLike) -> tuple[int, Plan]:
    check_undirected(graph, "maximal cliques")
    return whole_number("min_size", min_size, 1), clique_plans.for_maximal(graph, Plan.of(plan))


def _buckets(graph: Graph, min_size: int, plan: Plan) -> Iterator[Bucket]:
    builder = Builder(Prober.of(graph, plan, oriented=False), plan, symmetric=True)
    top = Batch(of_graph(graph, str(plan.order), oriented=False), plan.memory or free_memory(graph.device), 1.0)
    if plan.parallel == "vertex":
        yield from builder.buckets(top)
        return
    if min_size == 1 and (isolated := int((graph.degrees == 0).sum())):  # They come first in every order.
        yield from builder.buckets(top.with_part(top.hoods.part(0, isolated)))
    for batch in builder.prober.deepen(top, max(min_size - 2, 0)):
        yield from builder.buckets(batch)


def _search(bucket: Bucket, min_size: int, listing: bool) -> tuple[rounds.Search, Tensor]:
    hoods = bucket.hoods
    assert hoods.split is not None
    columns, candidates = bucket.columns[bucket.roots], (hoods.lists.ptr[1:] - hoods.split)[bucket.roots]
    tracking = listing or int(columns.sum()) < len(bucket.bits)
    table = maximal.new_table(bucket.bits)
    step = maximal.searching(bucket.starts, columns, candidates, table, tracking)
    low = min(min_size - hoods.level, bucket.most_columns + 1)
    return rounds.Search(step, bucket.bits, len(columns), bucket.most_columns, low, bucket.most_columns), table


def _find(graph: Graph, min_size: int, plan: Plan, room: int) -> Iterator[Found]:
    for bucket in _buckets(graph, min_size, plan):
        job, roots = _search(bucket, min_size, listing=True)[0], bucket.hoods.roots()
        for step in rounds.rounds(
            job, bucket.lanes(plan), bool(plan.rebalance), bucket.budget // 2, bucket.share, room
        ):
            if step.leaves is not None:
                sets, tags = step.leaves
                most = int(tags[:, 1].max()) + bucket.hoods.level
                yield from listing.members(bucket, roots, tags[:, 2], tags[:, 0], sets[:, 2], most)
