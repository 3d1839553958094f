"""Homomorphisms of a pattern, by folding its pieces into weights on the graph's vertices and edges."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

import torch
from torch import Tensor

from gpm.kernels.graph.csr import CSR
from gpm.kernels.mining import wedges
from gpm.kernels.mining.entries import Entries
from gpm.mining import triangles
from gpm.mining.engine import frontier
from gpm.mining.engine.frontier import Intersector
from gpm.mining.engine.prepared import PreparedGraph
from gpm.mining.subgraphs.cycles import Wedges
from gpm.patterns.decomposition import Fold
from gpm.patterns.pattern import Pattern
from gpm.runtime.context import Context
from gpm.runtime.exact import Ring, Values, exactly


class LocalCounts:
    """The counts at each edge that one call's patterns share, each computed when it is first needed.

    A weight on arcs is [edges, 2], from an oriented edge's lower and higher end, or [edges, 1] if the two are equal.
    """

    def __init__(self, prepared: PreparedGraph, context: Context) -> None:
        self.prepared, self.graph, self.context = prepared, prepared.graph, context
        self.intersector, self.whole = Intersector(prepared), next(frontier.roots(prepared, context))
        self.most = int(self.degrees[-1])
        """The largest degree."""

    @cached_property
    def oriented(self) -> CSR:
        return self.whole.frontier.sets.with_owner()

    @cached_property
    def entries(self) -> Entries:
        return self.intersector.entries(self.whole)

    @cached_property
    def wedges(self) -> Wedges:
        return Wedges(self.prepared, self.oriented, self.context)

    @cached_property
    def triangles(self) -> Tensor:
        """On each oriented edge."""
        return triangles.at_oriented_edges(self.intersector, self.whole, self.entries).long()

    @cached_property
    def ends(self) -> Tensor:
        """[edges, 2]"""
        assert self.oriented.owner is not None
        return torch.stack((self.oriented.owner, self.oriented.items), dim=1)

    @cached_property
    def degrees(self) -> Tensor:
        """By rank, and so ascending."""
        return self.graph._degrees[self.prepared.order.vertices].long()

    @cached_property
    def three_walks(self) -> Tensor:
        """The walks of three steps beside each oriented edge: its 4-cycles, and those that turn back."""
        return self.wedges.squares_per_edge + self.degrees[self.ends].sum(1) - 1

    def pentagons(self) -> int:
        """The number of 5-cycles."""
        with self.context.phase("intersect"):
            below_head = self.triangles.clone()
            below_head[self.entries.places()] -= self.intersector.hits(self.whole, self.entries)
        return self.wedges.pentagons(below_head)

    def homomorphisms(self, pattern: Pattern, folds: Sequence[Fold]) -> int:
        bound = 2 * self.graph.num_edges * self.most ** (pattern.size - 2)
        with self.context.phase("fold"):
            found = exactly(lambda ring: _Folding(self, ring).total(pattern, folds), bound)
        self.context.advance(0.0)
        return found


class _Folding:
    """The weights that the folds so far have left on a pattern's vertices and arcs."""

    def __init__(self, local: LocalCounts, ring: Ring) -> None:
        self.local, self.ring = local, ring
        self.on_vertex: dict[int, list[Values]] = defaultdict(list)
        self.on_arc: dict[tuple[int, ...], list[Values]] = defaultdict(list)

    def total(self, pattern: Pattern, folds: Sequence[Fold]) -> int:
        local, ring = self.local, self.ring
        for kind, piece, onto in folds:
            if kind == "leaf":
                self.on_vertex[onto[0]].append(self._leaf(onto[0], piece[0]))
            elif kind == "ear":
                self.on_arc[onto].append(self._ear(onto[0], onto[1], piece[0]))
            else:
                self.on_arc[onto].append(ring.values(local.three_walks[:, None], local.most**2))
        u, v = set(range(pattern.size)).difference(*(fold.piece for fold in folds))
        if self.on_vertex[u] or self.on_vertex[v]:
            return ring.total(ring.product(self._leaf(u, v), *self.on_vertex[u]))
        weight = self._weight(u, v)
        return ring.total(weight) * (2 // weight.tensor.shape[1]) if weight else 2 * local.graph.num_edges

    def _weight(self, u: int, x: int, with_end: bool = True) -> Values | None:
        """The product of the weights on the arc from u to x, and on x itself. None stands for all ones."""
        factors = self.on_arc[u, x] + [Values(each.tensor.flip(1), each.bound) for each in self.on_arc[x, u]]
        if with_end and self.on_vertex[x]:
            end = self.ring.product(*self.on_vertex[x])
            factors.append(Values(end.tensor[self.local.ends.flip(1)], end.bound))
        return self.ring.product(*factors) if factors else None

    def _leaf(self, u: int, x: int) -> Values:
        local, weight = self.local, self._weight(u, x)
        if weight is None:
            return self.ring.values(local.degrees, local.most)
        bound = self.ring.bound(local.most, weight)
        sums = torch.zeros_like(local.degrees).index_add_(0, local.ends.view(-1), weight.tensor.expand(-1, 2).flatten())
        return self.ring.values(sums, bound)

    def _ear(self, u: int, v: int, x: int) -> Values:
        local, left, right = self.local, self._weight(u, x), self._weight(v, x, with_end=False)
        if left is None and right is None:
            return self.ring.values(local.triangles[:, None], local.most)
        ones = Values(local.degrees.new_ones((1, 1)), 1)
        left, right = left or ones, right or ones
        bound = self.ring.bound(local.most, left, right)
        sums = local.degrees.new_zeros((local.graph.num_edges, 2))
        weights = [each.tensor.expand_as(sums).contiguous() for each in (left, right)]
        sink = wedges.ear_sink(weights[0], weights[1], sums, local.whole.frontier.sets)
        local.intersector.run(local.whole, local.entries, sink, heavy=True)
        return self.ring.values(sums, bound)
