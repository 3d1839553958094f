"""k-cliques: counting them, counting every size at once, and listing them."""

from collections.abc import Iterator
from typing import Literal, overload

import numpy as np
import torch
from torch import Tensor

from gpm.errors import InputError, whole_number
from gpm.graph.graph import Graph
from gpm.graph.order import check_undirected
from gpm.mining import clique_plans, listing, orientation, pivoting
from gpm.runtime.device import launching_on
from gpm.runtime.plan import Plan, PlanLike


@overload
def count_cliques(graph: Graph, k: int, per: None = None, *, plan: PlanLike = None) -> int: ...
@overload
def count_cliques(graph: Graph, k: int, per: Literal["vertex"], *, plan: PlanLike = None) -> Tensor: ...
def count_cliques(graph: Graph, k: int, per: str | None = None, *, plan: PlanLike = None) -> int | Tensor:
    """The number of cliques of k vertices; with per="vertex", an int64 tensor that lines up with `graph.ids`.

    >>> import gpm
    >>> five = gpm.load([(u, v) for u in range(5) for v in range(u)])
    >>> gpm.count_cliques(five, 4)
    5
    >>> gpm.count_cliques(five, 4, per="vertex").tolist()
    [4, 4, 4, 4, 4]
    """
    check_undirected(graph, "cliques")
    k, asked = whole_number("k", k, 1), Plan.of(plan)
    if per not in (None, "vertex"):
        raise InputError(f"per must be 'vertex' or None, not {per!r}")
    if k < 3:
        asked.complete(f"{k}-cliques, which need no search")
        if per:
            return graph.degrees.long() if k == 2 else torch.ones_like(graph.degrees, dtype=torch.int64)
        return graph.num_edges if k == 2 else graph.num_vertices
    with launching_on(graph.device):
        if per:
            return pivoting.count_per_vertex(graph, k, clique_plans.for_pivoting(asked, "cliques per vertex"))
        plan = clique_plans.for_count(graph, k, asked)
        return (pivoting if plan.method == "pivot" else orientation).count(graph, k, plan)


def clique_profile(graph: Graph, *, plan: PlanLike = None) -> dict[int, int]:
    """The number of cliques of each size that occurs, from one search.

    >>> import gpm
    >>> gpm.clique_profile(gpm.load([(0, 1), (1, 2), (0, 2), (2, 3)]))
    {1: 4, 2: 4, 3: 1}
    """
    check_undirected(graph, "cliques")
    with launching_on(graph.device):
        return pivoting.profile(graph, clique_plans.for_pivoting(Plan.of(plan), "clique profiles"))


def list_cliques(
    graph: Graph, k: int, limit: int | None = None, batch_size: int = listing.BATCH_SIZE, *, plan: PlanLike = None
) -> Iterator[np.ndarray]:
    """Yield the k-cliques as [n, k] arrays of ids, each row ascending. The search runs only as batches are asked for.

    >>> import gpm
    >>> [batch.tolist() for batch in gpm.list_cliques(gpm.load([(7, 8), (8, 9), (7, 9), (9, 10)]), 3)]
    [[[7, 8, 9]]]
    """
    check_undirected(graph, "cliques")
    k, (limit, batch_size) = whole_number("k", k, 1), listing.checked(limit, batch_size)
    if k == 1:
        Plan.of(plan).complete("1-cliques, which need no search")
        ids = graph.ids[:limit, None]
        return (ids[first : first + batch_size].copy() for first in range(0, len(ids), batch_size))
    plan = clique_plans.for_listing(k, Plan.of(plan))
    found = orientation.find(graph, k, plan, listing.room_for(limit, batch_size))
    return (
        batch.vertices.reshape(-1, k) for batch in listing.batches(graph, str(plan.order), found, limit, batch_size)
    )
