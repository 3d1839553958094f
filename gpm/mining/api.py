"""The public functions for triangles and k-cliques. Each checks its arguments and hands a job to the pipeline."""

from collections.abc import Iterator
from functools import partial
from itertools import combinations
from math import comb, factorial, isqrt
from typing import Literal, overload

import torch
from torch import Tensor

from gpm.errors import InputError, PlanError, whole_number
from gpm.graph.frames import Listing
from gpm.graph.graph import Graph, lined_up, without_direction
from gpm.mining import triangles
from gpm.mining.cliques import counting, listing_size, local_counts, orientation, pivoting, planning
from gpm.mining.engine import listing, pipeline
from gpm.mining.engine.listing import Request
from gpm.mining.engine.placement import Needs
from gpm.mining.engine.prepared import PreparedGraph
from gpm.mining.subgraphs import counting as patterns
from gpm.patterns.pattern import MAX_PLAIN, Pattern
from gpm.runtime.context import Context
from gpm.runtime.plan import Plan, PlanLike

# The groups of a program cannot share a vertex while its edges visit different pages of a graph on the host.
ORIENTATION = Needs(unpageable={"parallel": "vertex"})
PER_EDGE_BYTES = 40  # A count for each edge, the keys that place it, and the sum of the earlier shards.


@overload
def count_triangles(graph: Graph, per: None = None, *, plan: PlanLike = None) -> int: ...
@overload
def count_triangles(graph: Graph, per: Literal["vertex", "edge"], *, plan: PlanLike = None) -> Tensor: ...
def count_triangles(graph: Graph, per: str | None = None, *, plan: PlanLike = None) -> int | Tensor:
    """The number of triangles; with `per`, an int64 tensor that lines up with `graph.ids` or `graph.edges`.

    >>> import gpm
    >>> diamond = gpm.load([(0, 1), (0, 2), (1, 2), (1, 3), (2, 3)])
    >>> gpm.count_triangles(diamond)
    2
    >>> gpm.count_triangles(diamond, per="vertex").tolist()
    [1, 2, 2, 1]
    """
    asked = Plan.of(plan)
    plain = without_direction(graph, "triangles", asked.memory)
    if per not in (None, "vertex", "edge"):
        raise InputError(f"per must be 'vertex', 'edge' or None, not {per!r}")
    if asked.partitions and not per:
        return count_cliques(plain, 3, plan=asked)

    def job(prepared: PreparedGraph, context: Context) -> int | Tensor:
        prepared = prepared.plan_for("triangles", asked, context, parallel="edge", order="degree")
        if per is None:
            return orientation.count(prepared, 3, context)
        counts = (triangles.per_vertex if per == "vertex" else triangles.per_edge)(prepared, context)
        return lined_up(counts, per, graph, plain)

    query = f"triangles per {per}" if per else "3-cliques"
    needs = Needs(True, PER_EDGE_BYTES, ORIENTATION.unpageable) if per == "edge" else ORIENTATION
    return pipeline.run(plain, query, asked, job, needs)


@overload
def count_cliques(graph: Graph, k: int, per: None = None, *, plan: PlanLike = None) -> int: ...
@overload
def count_cliques(graph: Graph, k: int, per: Literal["vertex", "edge"], *, plan: PlanLike = None) -> Tensor: ...
def count_cliques(graph: Graph, k: int, per: str | None = None, *, plan: PlanLike = None) -> int | Tensor:
    """The number of cliques of k vertices; with `per`, an int64 tensor that lines up with `graph.ids` or `.edges`.

    >>> import gpm
    >>> five = gpm.load([(u, v) for u in range(5) for v in range(u)])
    >>> gpm.count_cliques(five, 4)
    5
    >>> gpm.count_cliques(five, 4, per="vertex").tolist()
    [4, 4, 4, 4, 4]
    """
    k, asked, given = whole_number("k", k, 1), Plan.of(plan), graph
    graph = without_direction(graph, "cliques", asked.memory)
    if per not in (None, "vertex", "edge"):
        raise InputError(f"per must be 'vertex', 'edge' or None, not {per!r}")
    if k < 3:
        asked.complete(f"{k}-cliques, which need no search", Context.begin(graph.device))
        if per == "edge":
            return torch.full((given.num_edges,), k - 1, device=given.device)
        if per:
            return (
                graph._degrees.to(given.device).long() if k == 2 else torch.ones_like(given._degrees, dtype=torch.int64)
            )
        return graph.num_edges if k == 2 else graph.num_vertices
    if k == 3 and per == "edge":
        return count_triangles(given, "edge", plan=asked)

    def local(prepared: PreparedGraph, context: Context) -> Tensor:
        assert per
        counts = local_counts.count(planning.for_local_counts(prepared, k, per, asked, context), k, per, context)
        return lined_up(counts, per, given, graph)

    def total(prepared: PreparedGraph, context: Context) -> int:
        return counting.count(k, asked, prepared, context)

    if per:
        needs = Needs(True, PER_EDGE_BYTES) if per == "edge" else Needs()
        return pipeline.run(graph, f"{k}-cliques per {per}", asked, local, needs)
    if asked.partitions:
        as_pattern = partial(patterns.embeddings, _as_pattern(k), False, asked)
        return pipeline.run(graph, f"{k}-cliques", asked, as_pattern, Needs(symmetric=True)) // factorial(k)
    return pipeline.run(
        graph, f"{k}-cliques", asked, total, Needs() if planning.surely_pivots(k, asked) else ORIENTATION
    )


def clique_profile(graph: Graph, *, plan: PlanLike = None) -> dict[int, int]:
    """The number of cliques of each size that occurs, from one search.

    >>> import gpm
    >>> gpm.clique_profile(gpm.load([(0, 1), (1, 2), (0, 2), (2, 3)]))
    {1: 4, 2: 4, 3: 1}
    """
    asked = Plan.of(plan)
    graph = without_direction(graph, "cliques", asked.memory)

    def job(prepared: PreparedGraph, context: Context) -> dict[int, int]:
        return pivoting.profile(planning.for_pivoting(prepared, "clique profiles", asked, context), context)

    return pipeline.run(graph, "the profile of cliques", asked, job, Needs())


def list_cliques(
    graph: Graph,
    k: int,
    limit: int | None = None,
    batch_size: int = listing.BATCH_SIZE,
    *,
    on_device: bool = False,
    plan: PlanLike = None,
) -> Listing:
    """Yield the k-cliques as [n, k] arrays of ids, each row ascending. The search runs only as batches are asked for.

    With `on_device`, a batch is an int32 tensor of places in `graph.ids`, on the device.

    >>> import gpm
    >>> [batch.tolist() for batch in gpm.list_cliques(gpm.load([(7, 8), (8, 9), (7, 9), (9, 10)]), 3)]
    [[[7, 8, 9]]]
    """
    k, asked = whole_number("k", k, 1), Plan.of(plan)
    graph = without_direction(graph, "cliques", asked.memory)
    request, query = Request.checked(limit, batch_size, on_device), f"a list of {k}-cliques"
    if k == 1:
        asked.complete("1-cliques, which need no search", context := Context.begin(graph.device))
        everything = request._replace(limit=graph.num_vertices) if request.limit is None else request
        places = torch.arange(graph.num_vertices, dtype=torch.int32, device=graph.device)
        return Listing(everything.batches(graph, iter([places[:, None]]), context), k)

    def in_parts(prepared: PreparedGraph, context: Context) -> Iterator[Tensor]:
        matches = patterns.occurrences(_as_pattern(k), False, request.at_once, asked, prepared, context)
        return (places.sort().values for places in matches)

    def whole(prepared: PreparedGraph, context: Context) -> Iterator[Tensor]:
        prepared = planning.for_listing(prepared, k, asked, context)
        find = partial(orientation.find, prepared, k, request.at_once)
        return listing.k_cliques(prepared, k, ("clique list", k, prepared.order_name), find, context)

    def profile(plan: Plan, prepared: PreparedGraph, context: Context) -> dict[int, int]:
        return {k: counting.count(k, plan, prepared, context)}

    job, needs = (in_parts, Needs(symmetric=True)) if asked.partitions else (whole, ORIENTATION)
    batches, largest = request.run(graph, query, asked, job, needs), isqrt(2 * graph.num_edges) + 2
    if limit is None and k * comb(largest, k) >= listing_size.TOO_MANY:  # That is Kruskal and Katona's bound.
        batches = listing_size.with_warning(batches, graph, asked, profile, Needs())
    return Listing(batches, k)


def _as_pattern(k: int) -> Pattern:
    """The k-clique, for a partitioned search."""
    if k > MAX_PLAIN:
        raise PlanError(f"plan.partitions takes cliques of up to {MAX_PLAIN} vertices; plan.blocks takes any")
    return Pattern.plain_of(combinations(range(k), 2))
