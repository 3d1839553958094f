"""Triangles: each is an edge among the later neighbours of its lowest vertex."""

from collections.abc import Iterator

import torch
from torch import Tensor

from gpm.graph.labels import pair_keys
from gpm.kernels.graph.csr import starts_of
from gpm.kernels.graph.edges import values_by_edge
from gpm.kernels.mining import dense_columns, shared_tables, sinks
from gpm.kernels.mining.entries import GROUPING_BYTES, Entries
from gpm.kernels.mining.probe import Until
from gpm.kernels.mining.scan import Lanes
from gpm.kernels.mining.triangles import add_triangles
from gpm.mining.engine import frontier
from gpm.mining.engine.frontier import ENTRY_BYTES, Batch, Intersector, note_launch
from gpm.mining.engine.prepared import PreparedGraph
from gpm.runtime import sharing
from gpm.runtime.context import Context

# If no list is longer than this, reading the heads' whole lists beats sorting the edges. An estimate for an H100.
SHORT_LISTS = 256


def count_edges(intersector: Intersector, batch: Batch) -> int:
    """The edges inside the candidate sets of a batch. At level 1 they are the triangles of its roots."""
    (roots, context), prepared = batch, intersector.prepared
    graph, longest = prepared.ranked(oriented=True)
    plan, sums = prepared.plan, sinks.new_sums(roots.sets.items)
    straight = roots.level == 1 and prepared.resident and prepared.may_share and not intersector.share_root
    with context.phase("intersect"):
        if straight and longest <= SHORT_LISTS:
            lanes = Lanes(
                plan.subwarp or 4, plan.warps or shared_tables.warps_for(longest), registers=shared_tables.REGISTERS
            )
            note_launch(
                add_triangles(graph, roots.sets, sinks.total_sink(sums), lanes, context.counting), lanes, context
            )
        elif dense := _dense_columns(prepared, batch):
            dense_columns.add_triangles(graph, dense, sums)
            entries = intersector.entries(batch, skip=(dense.first_item, dense.first_column))
            intersector.run(batch, entries, sinks.total_sink(sums), Until(dense.ends))
        else:
            for part in _parts(batch, GROUPING_BYTES):
                intersector.run(part, intersector.entries(part), sinks.total_sink(sums))
        found = sinks.total_of(sums)
    context.advance()
    return found


def _dense_columns(prepared: PreparedGraph, batch: Batch) -> dense_columns.DenseColumns | None:
    """Bitmaps of the last ranks count as a hub matrix, so a plan that rules out one rules out the other."""
    (roots, context), plan = batch, prepared.plan
    allowed = plan.hub_matrix or (plan.hub_matrix is None and plan.intersect is None)
    if not (allowed and roots.is_graph and prepared.ranked(oriented=True).longest > SHORT_LISTS):
        return None
    with context.phase("index"):
        return dense_columns.dense_columns(roots.sets, max(context.budget - GROUPING_BYTES * roots.size, 0))


def _parts(batch: Batch, entry_bytes: int) -> Iterator[Batch]:
    """Only the whole graph needs cutting, since every other batch was made to fit."""
    return batch.within(entry_bytes, batch.context.budget) if batch.frontier.is_graph else iter([batch])


def per_vertex(prepared: PreparedGraph, context: Context) -> Tensor:
    """The number of triangles at each vertex."""
    graph, intersector = prepared.graph, Intersector.by_plan(prepared)

    def of_shard(own: Context) -> Tensor:
        by_rank = torch.zeros(graph.num_vertices, dtype=torch.int64, device=graph.device)
        for batch in (part for whole in frontier.roots(prepared, own) for part in _parts(whole, ENTRY_BYTES)):
            ptr, items, _ = batch.frontier.sets
            with context.phase("intersect"):
                counts = torch.zeros_like(items)
                intersector.run(batch, intersector.entries(batch), sinks.corner_sink(counts))
                # A triangle is counted at two edges of its lowest vertex, and so once at each of the others.
                at_roots = starts_of(counts, torch.int64)[ptr].diff() // 2
                by_rank.index_add_(0, batch.frontier.roots()[:, 0].to(graph.device), at_roots.to(graph.device))
                by_rank.index_add_(0, items.to(graph.device), counts.to(by_rank))
            batch.context.advance()
        return by_rank[prepared.order.ranks]

    return sharing.total(graph, ("triangles", "vertex", prepared.order_name), of_shard, context)


def per_edge(prepared: PreparedGraph, context: Context) -> Tensor:
    """The number of triangles at each of the graph's edges."""

    def of_shard(own: Context) -> Tensor:
        whole = prepared.is_one_page(oriented=True) and own.shard.whole
        if not whole or (GROUPING_BYTES + 4) * prepared.graph.num_edges > own.budget:
            return _by_common_neighbours(prepared, own)
        intersector, batch = Intersector.by_plan(prepared), next(frontier.roots(prepared, own))
        counts = at_oriented_edges(intersector, batch, intersector.entries(batch))
        own.advance()
        with context.phase("intersect"):
            return values_by_edge(prepared.graph._edges, prepared.order.ranks, batch.frontier.sets, counts)

    return sharing.total(prepared.graph, ("triangles", "edge", prepared.order_name), of_shard, context)


def at_oriented_edges(intersector: Intersector, whole: Batch, entries: Entries) -> Tensor:
    """The int32 triangles at each item of the whole oriented CSR. Each is found once, and added to its three edges."""
    graph = whole.frontier.sets
    with whole.context.phase("intersect"):
        counts = torch.zeros_like(graph.items)
        intersector.run(whole, entries, sinks.edge_sink(counts, graph))
        return counts


def _by_common_neighbours(prepared: PreparedGraph, context: Context) -> Tensor:
    """Without all lists at hand, each edge intersects the whole lists of its two ends."""
    graph = prepared.graph
    intersector, keys = Intersector.by_plan(prepared)._replace(oriented=False), pair_keys(*graph._edges.T)
    counts = torch.zeros_like(keys)
    for batch in (part for whole in frontier.roots(prepared, context, False) for part in _parts(whole, ENTRY_BYTES)):
        sets, entries = batch.frontier.sets, intersector.entries(batch, candidates=True)
        with context.phase("intersect"):
            ends = batch.frontier.roots()[entries.owners(sets), 0], entries.heads_in(sets)
            u, v = (prepared.places_of(ranks.to(graph.device)) for ranks in ends)
            found = intersector.hits(batch, entries, "whole").to(counts)
            counts[torch.searchsorted(keys, pair_keys(u.minimum(v), u.maximum(v)))] = found
        batch.context.advance()
    return counts
