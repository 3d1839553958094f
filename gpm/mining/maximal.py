"""Maximal cliques: each is found once, from its lowest vertex or its two lowest."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain

import numpy as np
from torch import Tensor

from gpm.errors import whole_number
from gpm.graph.graph import Graph
from gpm.graph.order import check_undirected
from gpm.graph.pages import PAGE_SHARE
from gpm.kernels.mining.steps import maximal
from gpm.mining import clique_plans, listing, residence
from gpm.mining.engine import dfs as rounds
from gpm.mining.listing import Cliques, Found
from gpm.mining.matrices import EXCLUDED_COLUMNS, Builder, Matrices
from gpm.mining.neighbourhoods import Batch, Prober, tops
from gpm.runtime import shards
from gpm.runtime.memory import budget_of
from gpm.runtime.plan import Plan, PlanLike
from gpm.runtime.shards import Shard, Sharing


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
    min_size = _checked(graph, min_size)

    def sizes(matrices: Matrices) -> Counter[int]:
        jobs, table = _searches(matrices, min_size, listing=False)
        rounds.count(jobs, bool(matrices.plan.rebalance), matrices.batch.budget - table.nbytes)
        tally = enumerate(table.sum(0).tolist(), start=matrices.batch.hoods.level)
        return Counter({size: cliques for size, cliques in tally if cliques})

    with residence.call(graph, f"maximal cliques of at least {min_size}"):
        graph, chosen = _planned(graph, plan)

        def of_shard(shard: Shard) -> Counter[int]:
            return sum(map(sizes, _matrices(graph, min_size, chosen, shard)), Counter[int]())

        return dict(sorted(shards.total(graph, ("maximal", min_size, chosen.order), of_shard).items()))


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
    min_size, (limit, batch_size) = _checked(graph, min_size), listing.checked(limit, batch_size)
    with residence.call(graph, f"a list of maximal cliques of at least {min_size}", stored=limit is None):
        graph, plan = _planned(graph, plan)
        find = partial(_find, graph, min_size, plan, listing.room_for(limit, batch_size))
        found = listing.cliques(graph, str(plan.order), ("maximal list", min_size, plan.order), find)
        return listing.stream(graph, found, limit, batch_size)


def maximum_clique(graph: Graph, *, plan: PlanLike = None) -> np.ndarray:
    """The ids of a largest clique. Where there are several, which one may differ from call to call.

    >>> import gpm
    >>> gpm.maximum_clique(gpm.load([(0, 1), (1, 2), (0, 2), (2, 3)])).tolist()
    [0, 1, 2]
    """
    check_undirected(graph, "maximal cliques")
    best = graph.ids[:0]
    # Each search prunes whatever cannot beat the best so far, and stops at its first batch.
    with Sharing().again():
        while batch := next(list_maximal_cliques(graph, len(best) + 1, batch_size=1 << 18, plan=plan), None):
            best = batch[int(np.diff(batch.offsets).argmax())].copy()
    return best


def _checked(graph: Graph, min_size: int) -> int:
    check_undirected(graph, "maximal cliques")
    return min(whole_number("min_size", min_size, 1), graph.num_vertices + 1)


def _planned(graph: Graph, plan: PlanLike) -> tuple[Graph, Plan]:
    graph, asked = residence.settle(graph, Plan.of(plan), oriented=False)
    return graph, clique_plans.for_maximal(asked)


def _matrices(graph: Graph, min_size: int, plan: Plan, shard: Shard) -> Iterator[Matrices]:
    builder = Builder(Prober.of(graph, plan), plan, symmetric=True)
    budget = budget_of(plan.memory)
    budget -= budget // PAGE_SHARE * bool(plan.blocks)  # The last page of the other prober.
    prober = Prober.of(graph, plan, oriented=False) if plan.parallel == "edge" else None
    for top in tops(graph, plan, shard, budget, oriented=False):
        batches: Iterable[Batch] = [top]
        if prober:
            batches = prober.deepen(top, max(min_size - 2, 0))
            if min_size == 1 and (isolated := int((top.hoods.lists.ptr == 0).sum()) - 1):  # First in every order.
                batches = chain([top.with_part(top.hoods.part(0, isolated))], batches)
        for batch in batches:
            yield from map(builder.build, builder.parts(batch))


def _searches(matrices: Matrices, min_size: int, listing: bool) -> tuple[list[rounds.Search], Tensor]:
    hoods, layout = matrices.batch.hoods, matrices.layout
    assert hoods.split is not None
    candidates = (hoods.lists.ptr[1:] - hoods.split)[layout.roots]
    table = maximal.new_table(layout.most_columns, candidates.device)
    low = min(min_size - hoods.level, layout.most_columns + 1)
    jobs = []
    for bucket, bits in matrices.buckets:
        hidden_rows = matrices.plan.matrix == "p" or 32 * bucket.words >= EXCLUDED_COLUMNS
        step = maximal.searching(layout.starts, layout.columns, candidates, table, tracking=listing or hidden_rows)
        jobs.append(matrices.search(step, bucket, bits, low, layout.most_columns, len(table)))
    return jobs, table


def _find(graph: Graph, min_size: int, plan: Plan, room: int, shard: Shard) -> Iterator[Found]:
    def in_matrices(matrices: Matrices) -> Iterator[Found]:
        batch, jobs = matrices.batch, _searches(matrices, min_size, listing=True)[0]
        roots = batch.hoods.roots()
        for sets, tags in rounds.leaves(jobs, bool(plan.rebalance), batch.budget // 2, room):
            most = int(tags[:, 1].max()) + batch.hoods.level
            yield from listing.members(matrices, roots, tags[:, 2], tags[:, 0], sets[:, 2], most)

    return chain.from_iterable(map(in_matrices, _matrices(graph, min_size, plan, shard)))
