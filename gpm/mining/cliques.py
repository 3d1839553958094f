"""k-cliques: counting them, counting every size at once, and listing them."""

from collections.abc import Iterator
from functools import partial
from itertools import combinations
from math import factorial
from typing import Literal, overload

import numpy as np
import torch
from torch import Tensor

from gpm.errors import InputError, PlanError, whole_number
from gpm.graph.graph import Graph
from gpm.graph.order import check_undirected
from gpm.mining import clique_plans, listing, orientation, pivoting, residence
from gpm.patterns.pattern import MAX_PLAIN, Pattern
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
    with residence.call(graph, f"{k}-cliques" + " per vertex" * bool(per)):
        if asked.partitions and not per:
            from gpm.mining.subgraphs.counting import embeddings  # It imports igraph, and this module.

            return embeddings(graph, _as_pattern(k), False, asked) // factorial(k)
        if not per:
            return count(graph, k, asked)
        target, asked = residence.settle(graph, asked, oriented=True)
        return pivoting.count_per_vertex(target, k, clique_plans.for_pivoting(asked, "cliques per vertex")).to(
            graph.device
        )


def count(graph: Graph, k: int, asked: Plan) -> int:
    """The number of k-cliques, for k of at least 3, as a call or as a part of one."""
    graph, asked = _settled(graph, asked, clique_plans.surely_pivots(k, asked))
    plan = clique_plans.for_count(graph, k, asked)
    return (pivoting if plan.method == "pivot" else orientation).count(graph, k, plan)


def clique_profile(graph: Graph, *, plan: PlanLike = None) -> dict[int, int]:
    """The number of cliques of each size that occurs, from one search.

    >>> import gpm
    >>> gpm.clique_profile(gpm.load([(0, 1), (1, 2), (0, 2), (2, 3)]))
    {1: 4, 2: 4, 3: 1}
    """
    check_undirected(graph, "cliques")
    with residence.call(graph, "the profile of cliques"):
        graph, asked = residence.settle(graph, Plan.of(plan), oriented=True)
        return pivoting.profile(graph, clique_plans.for_pivoting(asked, "clique profiles"))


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
    asked = Plan.of(plan)
    if k == 1:
        asked.complete("1-cliques, which need no search")
        return listing.stream(
            graph, map(np.copy, [graph.ids[:, None]]), graph.num_vertices if limit is None else limit, batch_size
        )
    with residence.call(graph, f"a list of {k}-cliques", stored=limit is None):
        if asked.partitions:
            from gpm.mining.subgraphs.counting import occurrences

            matches = occurrences(graph, _as_pattern(k), False, listing.room_for(limit, batch_size), asked)
            return listing.stream(
                graph, (listing.ids_of(graph, rows.sort().values) for rows in matches), limit, batch_size
            )
        graph, asked = _settled(graph, asked, pivots=False)
        plan = clique_plans.for_listing(k, asked)
        find = partial(orientation.find, graph, k, plan, listing.room_for(limit, batch_size))
        found = listing.cliques(graph, str(plan.order), ("clique list", k, plan.order), find)
        return listing.stream(graph, (batch.vertices.reshape(-1, k) for batch in found), limit, batch_size)


def _as_pattern(k: int) -> Pattern:
    """The k-clique, for a partitioned search."""
    if k > MAX_PLAIN:
        raise PlanError(f"plan.partitions takes cliques of up to {MAX_PLAIN} vertices; plan.blocks takes any")
    return Pattern.plain_of(combinations(range(k), 2))


def _settled(graph: Graph, asked: Plan, pivots: bool) -> tuple[Graph, Plan]:
    """Orientation cannot share a root among a program's groups while the root's rows visit different pages."""
    return residence.settle(graph, asked, True, **({} if pivots else {"parallel": "vertex"}))
