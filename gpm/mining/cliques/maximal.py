"""Maximal cliques (Bron and Kerbosch's search). Each is found once, from its lowest vertex or its two lowest.

A root's local graph holds its common neighbours: the higher ones as candidates, and the lower ones as excluded.
"""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import chain
from math import isqrt

import torch
from torch import Tensor

from gpm.errors import whole_number
from gpm.graph.graph import Graph, without_direction
from gpm.kernels.mining.steps import maximal
from gpm.mining.cliques import listing_size, planning, splitting
from gpm.mining.engine import dfs, frontier, listing, pipeline
from gpm.mining.engine.frontier import Batch, Intersector
from gpm.mining.engine.listing import Cliques, Found, Request
from gpm.mining.engine.local_graphs import EXCLUDED_COLUMNS, Builder, LocalGraphs
from gpm.mining.engine.placement import Needs
from gpm.mining.engine.prepared import PreparedGraph
from gpm.runtime import sharing
from gpm.runtime.context import Context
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
    graph, min_size, asked = _checked(graph, min_size, plan)

    job = partial(_profile, min_size, asked)
    return pipeline.run(graph, f"maximal cliques of at least {min_size}", asked, job, Needs(symmetric=True))


def list_maximal_cliques(
    graph: Graph,
    min_size: int = 1,
    limit: int | None = None,
    batch_size: int = listing.BATCH_SIZE,
    *,
    on_device: bool = False,
    plan: PlanLike = None,
) -> Iterator[Cliques]:
    """Yield the maximal cliques in batches. The search runs only as batches are asked for.

    With `on_device`, a batch holds tensors on the device, and its vertices are places in `graph.ids`.

    >>> import gpm
    >>> batches = gpm.list_maximal_cliques(gpm.load([(0, 1), (1, 2), (0, 2), (2, 3)]))
    >>> sorted(clique.tolist() for batch in batches for clique in batch)
    [[0, 1, 2], [2, 3]]
    """
    (graph, min_size, asked), request = _checked(graph, min_size, plan), Request.checked(limit, batch_size, on_device)
    job = partial(_list, min_size, request.at_once, asked)
    needs, largest = Needs(symmetric=True), isqrt(2 * graph.num_edges) + 1
    batches = request.run(graph, f"a list of maximal cliques of at least {min_size}", asked, job, needs)
    if limit is not None or graph.num_vertices * largest * 3 ** min(largest // 3 + 1, 99) < listing_size.TOO_MANY:
        return batches  # That is Moon and Moser's bound, for the later neighbours of each vertex.
    return listing_size.with_warning(batches, graph, asked, partial(_profile, min_size), needs)


def _checked(graph: Graph, min_size: int, plan: PlanLike) -> tuple[Graph, int, Plan]:
    asked = Plan.of(plan)
    graph = without_direction(graph, "maximal cliques", asked.memory)
    return graph, min(whole_number("min_size", min_size, 1), graph.num_vertices + 1), asked


def _local_graphs(prepared: PreparedGraph, min_size: int, context: Context) -> Iterator[LocalGraphs]:
    def edge_roots(batch: Batch) -> Iterator[Batch]:
        # An isolated vertex is a maximal clique that no edge finds. Such vertices come first in every order.
        if min_size == 1 and (isolated := int((batch.frontier.sets.ptr == 0).sum()) - 1):
            yield batch.part(0, isolated)
        yield from Intersector(prepared, oriented=False).expand(batch, max(min_size - 2, 0))

    batches = frontier.roots(prepared, context, oriented=False)
    if prepared.plan.parallel == "edge":
        batches = chain.from_iterable(map(edge_roots, batches))
    return Builder(Intersector(prepared), symmetric=True).of(batches)


def _searches(local: LocalGraphs, min_size: int, histogram: Tensor, query: str | None) -> list[dfs.Search]:
    """A search for each bucket. With a query they clear and fill the histogram of sizes, and otherwise list."""
    layout, split = local.layout, local.frontier.split
    assert split is not None
    candidates = (local.frontier.sets.ptr[1:] - split)[layout.roots]
    data = maximal.Data(layout.starts, layout.columns, candidates, histogram.zero_())
    low, jobs = min(min_size - local.frontier.level, layout.most_columns + 1), []
    for bucket, bits in local.buckets:
        rows_without_column = local.plan.matrix == "p" or 32 * bucket.words >= EXCLUDED_COLUMNS
        step = maximal.listing(data) if query is None else maximal.counting(data, rows_without_column, query)
        jobs.append(local.search(step, bucket, bits, low, layout.most_columns, len(histogram)))
    return jobs


def _profile(min_size: int, asked: Plan, prepared: PreparedGraph, context: Context) -> dict[int, int]:
    prepared = planning.for_maximal(prepared, asked, context, listing=False)

    def sizes(local: LocalGraphs) -> Counter[int]:
        histogram, found = maximal.new_table(local.layout.most_columns, context.device), Counter[int]()
        start = partial(_searches, local, min_size, histogram)
        for splitter, (sets, tags) in splitting.run(local, start, splitting.DENSE_FOR_MAXIMAL, local.context):
            nodes = splitting.Nodes(sets[:, 0], sets[:, 1], tags[:, 0], tags[:, 1], torch.zeros_like(tags[:, 0]))
            found.update(dict(splitter.total(nodes, maximal=True)))
        found.update(dict(enumerate(histogram.sum(0).tolist())))
        return Counter({size + local.frontier.level: cliques for size, cliques in found.items() if cliques})

    def of_shard(own: Context) -> Counter[int]:
        return sum(map(sizes, _local_graphs(prepared, min_size, own)), Counter[int]())

    profile = sharing.total(prepared.graph, ("maximal", min_size, prepared.order_name), of_shard, context)
    return dict(sorted(profile.items()))


def _list(min_size: int, at_once: int, asked: Plan, prepared: PreparedGraph, context: Context) -> Iterator[Cliques]:
    prepared = planning.for_maximal(prepared, asked, context, listing=True)

    def search(local: LocalGraphs) -> Iterator[Found]:
        jobs, roots = _searches(local, min_size, maximal.new_table(0, context.device), None), local.frontier.roots()
        for sets, tags in dfs.leaves(jobs, local.context.part(budget=local.context.budget // 2), at_once):
            (_, _, clique), (origin, size, matrix) = sets.unbind(1), tags.unbind(1)[:3]
            yield from listing.members(local, roots, matrix, origin, clique, int(size.max()) + local.frontier.level)

    def find(own: Context) -> Iterator[Found]:
        return chain.from_iterable(map(search, _local_graphs(prepared, min_size, own)))

    return listing.cliques(prepared, ("maximal list", min_size, prepared.order_name), find, context)
