"""Triangles: each is an edge inside the neighbourhood of its lowest vertex."""

from collections.abc import Iterator
from functools import partial
from typing import Literal, overload

import torch
from torch import Tensor

from gpm.errors import InputError
from gpm.graph.graph import Graph
from gpm.graph.labels import pair_keys
from gpm.graph.order import check_undirected, order_by, ranked_edges
from gpm.kernels.mining import sinks
from gpm.mining import residence
from gpm.mining.cliques import count_cliques
from gpm.mining.listing import places_of
from gpm.mining.neighbourhoods import Batch, Prober, tops
from gpm.runtime import shards
from gpm.runtime.memory import budget_of
from gpm.runtime.plan import Plan, PlanLike
from gpm.runtime.shards import Shard
from gpm.runtime.trace import advance, phase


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
    check_undirected(graph, "triangles")
    if per not in (None, "vertex", "edge"):
        raise InputError(f"per must be 'vertex', 'edge' or None, not {per!r}")
    asked = Plan.of(plan)
    if asked.partitions and not per:
        return count_cliques(graph, 3, plan=asked)
    with residence.call(graph, f"triangles per {per}" if per else "3-cliques"):
        target, asked = residence.settle(graph, asked, per != "edge", parallel="vertex")
        plan = asked.complete("triangles", parallel="edge", order="degree", **residence.common(asked))
        if per is None:
            return shards.total(target, ("cliques", 3, plan.order), partial(_total, target, plan))
        count = partial(_per_vertex if per == "vertex" else _per_edge, target, plan)
        return shards.total(target, ("triangles", per, plan.order), count).to(graph.device)


def _batches(graph: Graph, plan: Plan, shard: Shard, oriented: bool = True) -> tuple[Prober, Iterator[Batch]]:
    """The whole graph's own rows are an index, so they need no budget."""
    budget = 0 if shard.whole and not plan.blocks else budget_of(plan.memory)
    return Prober.of(graph, plan, oriented, plan.parallel == "vertex"), tops(graph, plan, shard, budget, oriented)


def _total(graph: Graph, plan: Plan, shard: Shard) -> int:
    prober, batches = _batches(graph, plan, shard)
    return sum(map(prober.count_edges, batches))


def _per_vertex(graph: Graph, plan: Plan, shard: Shard) -> Tensor:
    home, (prober, batches) = graph.device, _batches(graph, plan, shard)
    ranks = torch.zeros(graph.num_vertices, dtype=torch.int64, device=home)
    for hoods, _, share in batches:
        lists, rows = hoods.lists, prober.rows(hoods)
        with phase("intersect"):
            counts = torch.zeros_like(lists.items)
            prober.run(hoods, rows, sinks.corner_sink(counts))
            counts = counts.long()
            # A triangle stands at two edges of its lowest vertex, and so once at each of the others.
            at_roots = counts.new_zeros(lists.num_lists).index_add_(0, lists.owner, counts) // 2
            ranks.index_add_(0, hoods.roots()[:, 0].to(home), at_roots.to(home))
            ranks.index_add_(0, lists.items.to(home), counts.to(home))
        advance(share)
    return ranks[order_by(graph, str(plan.order)).ranks]


def _per_edge(graph: Graph, plan: Plan, shard: Shard) -> Tensor:
    """Crediting a triangle's third edge needs all lists at hand. Without them, each edge intersects two whole lists."""
    order, at_hand = str(plan.order), shard.whole and not plan.blocks
    prober, batches = _batches(graph, plan, shard, oriented=at_hand)
    if at_hand:
        hoods = next(batches).hoods
        lists, counts = hoods.lists, prober.triangles_on_edges(hoods)
        advance(1.0)
        with phase("intersect"):
            places = torch.searchsorted(pair_keys(lists.owner, lists.items), pair_keys(*ranked_edges(graph, order)))
            return counts[places].long()
    keys = pair_keys(*graph.edges.T)
    counts = torch.zeros_like(keys)
    for hoods, _, share in batches:
        rows = hoods.candidate_rows
        with phase("intersect"):
            u, v = (
                places_of(graph, order, ranks.to(graph.device)) for ranks in (hoods.roots()[rows.owner, 0], rows.head)
            )
            found = prober.hits(hoods, rows, "whole").to(counts)
            counts[torch.searchsorted(keys, pair_keys(u.minimum(v), u.maximum(v)))] = found
        advance(share)
    return counts
