"""Maximal cliques: each is found once, from its lowest vertex or its two lowest."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np
from torch import Tensor

from gpm.errors import whole_number
from gpm.graph.graph import Graph
from gpm.graph.order import check_undirected
from gpm.kernels.steps import maximal
from gpm.mining import clique_plans, listing
from gpm.mining.listing import Cliques, Found
from gpm.mining.matrices import EXCLUDED_COLUMNS, Builder, Matrices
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

    def sizes(matrices: Matrices) -> Counter[int]:
        jobs, table = _searches(matrices, min_size, listing=False)
        rounds.count(jobs, bool(matrices.plan.rebalance), matrices.batch.budget - table.nbytes)
        tally = enumerate(table.sum(0).tolist(), start=matrices.batch.hoods.level)
        return Counter({size: cliques for size, cliques in tally if cliques})

    with launching_on(graph.device):
        return dict(sorted(sum(map(sizes, _matrices(graph, min_size, plan)), Counter[int]()).items()))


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
    limit, batch_size = listing.checked(limit, batch_size)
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
        best = batch[int(np.diff(batch.offsets).argmax())].copy()
    return best


def _checked(graph: Graph, min_size: int, plan: PlanLike) -> tuple[int, Plan]:
    check_undirected(graph, "maximal cliques")
    return min(whole_number("min_size", min_size, 1), graph.num_vertices + 1), clique_plans.for_maximal(Plan.of(plan))


def _matrices(graph: Graph, min_size: int, plan: Plan) -> Iterator[Matrices]:
    builder = Builder(Prober.of(graph, plan), plan, symmetric=True)
    top = Batch(of_graph(graph, str(plan.order), oriented=False), plan.memory or free_memory(graph.device), 1.0)
    batches: Iterable[Batch] = [top]
    if plan.parallel == "edge":
        batches = Prober.of(graph, plan, oriented=False).deepen(top, max(min_size - 2, 0))
        if min_size == 1 and (isolated := int((graph.degrees == 0).sum())):  # They come first in every order.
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


def _find(graph: Graph, min_size: int, plan: Plan, room: int) -> Iterator[Found]:
    def in_matrices(matrices: Matrices) -> Iterator[Found]:
        batch, jobs = matrices.batch, _searches(matrices, min_size, listing=True)[0]
        roots = batch.hoods.roots()
        for sets, tags in rounds.leaves(jobs, bool(plan.rebalance), batch.budget // 2, room):
            most = int(tags[:, 1].max()) + batch.hoods.level
            yield from listing.members(matrices, roots, tags[:, 2], tags[:, 0], sets[:, 2], most)

    return chain.from_iterable(map(in_matrices, _matrices(graph, min_size, plan)))
