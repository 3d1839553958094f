"""PageRank of a graph that does not change, by power iteration. See docs/ppr.md.

Every score changes in every iteration, so there is no frontier to keep, and an iteration is one sparse product.
"""

import warnings
from collections.abc import Iterator
from itertools import islice
from math import ceil, log
from numbers import Real
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gpm.analytics.weights import as_reals, edge_weights
from gpm.errors import InputError
from gpm.graph.graph import Graph, check_graph
from gpm.graph.labels import pair_keys
from gpm.graph.vertices import dropping_indexes
from gpm.inputs.containers import by_id
from gpm.inputs.ids import Finder
from gpm.runtime.context import Context
from gpm.runtime.device import launching_on
from gpm.runtime.limits import check_size

TOLERANCE = 1e-10  # The most that the errors of all scores add up to.
MAX_DAMPING = 0.999  # Iterations and rounding errors both grow as 1 / (1 - damping).
CHECK_EVERY = 8  # Iterations. A check waits for the device, which takes as long as an iteration on a small graph.


@dropping_indexes
def pagerank(
    graph: Graph,
    personalization: Any = None,
    weights: Any = None,
    damping: float = 0.85,
    *,
    weight_order: str | None = None,
) -> Tensor:
    """Each vertex's share of the time of a random walk, as float64 in line with `graph.ids`.

    With probability `damping` the walk follows an edge, chosen by the `weights`. Otherwise, and at a dead end, it jumps
    to any vertex, or to one of `personalization`, which maps ids to their weights. `weights` and `weight_order` are as
    in `propagate_labels`. The errors of all scores add up to at most 1e-10.

    >>> import gpm
    >>> chain = gpm.load([("a", "b"), ("b", "c")], directed=True)
    >>> (7 * gpm.pagerank(chain, {"a": 1}, damping=0.5)).round(decimals=6).tolist()
    [4.0, 2.0, 1.0]
    """
    check_graph(graph, "PageRank scores")
    if isinstance(damping, bool) or not isinstance(damping, Real) or not 0 <= float(damping) <= MAX_DAMPING:
        raise InputError(f"damping must be a number from 0 to {MAX_DAMPING}, not {damping!r}")
    if weights is None and weight_order is not None:
        raise InputError("weight_order= applies to weights=, and there are none")
    context, damping = Context.begin(graph.device), float(damping)
    with launching_on(graph.device):
        jump = torch.ones(graph.num_vertices, dtype=torch.float64, device=graph.device) / graph.num_vertices
        if personalization is not None:
            jump.zero_().index_add_(0, *seeds_of(graph, personalization))
        with context.phase("index"):
            walk = Walk(graph, weights, weight_order)
        # An iteration shrinks the error, which is at most 2, by the damping or more.
        most = ceil(log(TOLERANCE / 2) / log(max(damping, TOLERANCE)) / CHECK_EVERY)
        steps = islice(walk.iterate(jump, jump, jump, damping), CHECK_EVERY - 1, most * CHECK_EVERY, CHECK_EVERY)
        with context.phase("search"):
            for before, scores in steps:
                context.advance(1 / most)
                if damping * float(torch.dist(before, scores, 1)) <= (1 - damping) * TOLERANCE:
                    break
        context.advance()
    return scores


def seeds_of(graph: Graph, personalization: Any) -> tuple[Tensor, Tensor]:
    """The places of the vertices that `personalization` names, and their weights, which add up to one."""
    if (named := by_id(personalization, "personalization")) is None:
        raise InputError("personalization= maps ids to weights, as a mapping or a Series; for equal ones, give each 1")
    places, weights = Finder(graph.ids).vertices(named[0], "personalization"), as_reals(np.asarray(named[1]))
    if not weights.any():
        raise InputError("personalization= needs a vertex with a weight above zero")
    weights = weights / weights.max()  # Their sum might overflow.
    return torch.as_tensor(places, device=graph.device), (weights / weights.sum()).to(graph.device)


class Walk:
    """The chance of each step of a random walk, as a sparse matrix with a row for each vertex that it may reach."""

    def __init__(self, graph: Graph, weights: Any = None, weight_order: str | None = None) -> None:
        size, (arcs, values) = graph.num_vertices, _weighted_arcs(graph, weights, weight_order)
        check_size("arcs", len(arcs))
        keys, order = pair_keys(arcs[:, 1], arcs[:, 0]).sort()
        tails, values = keys.int(), values[order]
        # Dividing by each vertex's heaviest arc first keeps the sums from overflowing.
        heaviest = values.new_zeros(size).scatter_reduce_(0, tails.long(), values, "amax")
        self.dead_ends = (heaviest == 0).double()
        values /= (heaviest + self.dead_ends)[tails]
        values /= self.dead_ends.index_add(0, tails, values)[tails]
        rows = torch.searchsorted(keys, torch.arange(size + 1, device=keys.device) << 32, out_int32=True)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sparse (CSR tensor|invariant)")
            self.matrix = torch.sparse_csr_tensor(rows, tails, values, (size, size), check_invariants=False)

    def iterate(self, scores: Tensor, jump: Tensor, way_out: Tensor, damping: float) -> Iterator[tuple[Tensor, Tensor]]:
        """The scores before and after each iteration. `way_out` is where the walk goes from a dead end."""
        while True:
            before, scores = scores, torch.addmv(jump, self.matrix, scores, beta=1 - damping, alpha=damping)
            yield before, scores.addcmul_(way_out, self.dead_ends @ before, value=damping)


def _weighted_arcs(graph: Graph, weights: Any, order: str | None) -> tuple[Tensor, Tensor]:
    """The arcs and their weights. An undirected edge is two arcs, but a loop is one."""
    edges, ways = graph._edges, 2 - graph.directed
    looped = edges[:0, 0] if graph._loops is None else graph._loops.to(graph.device)
    arcs = torch.cat([edges, *[edges.flip(1) for _ in range(ways - 1)], looped[:, None].expand(-1, 2)])
    if weights is None:
        return arcs, torch.ones(len(arcs), dtype=torch.float64, device=graph.device)
    given = edge_weights(graph, weights, order, lambda values, _: as_reals(values))
    at_loops = given.edges.new_zeros(len(looped))
    if given.loops is not None:
        vertices, values = given.loops
        for vertex in vertices[~torch.isin(vertices, looped)][:1].tolist():
            raise InputError(f"weights name {tuple(graph.ids[[vertex] * 2].tolist())}, which is not an edge")
        at_loops.index_add_(0, torch.searchsorted(looped.long(), vertices.contiguous()), as_reals(values))
    return arcs, as_reals(torch.cat([*[given.edges] * ways, at_loops]))
