"""Counts for each vertex or arc from a search, which enumerates the core of the pattern and not its tail.

Each match of the core credits the ways to complete it to the vertices or arcs that it gives to the roots. Symmetry is
broken as usual, so it does so for every image of the roots, under the pattern's automorphisms, that lies in the core.
"""

from collections import Counter
from math import lcm

import torch
from torch import Tensor

from gpm.kernels.graph.csr import starts_of
from gpm.mining.engine.prepared import PreparedGraph
from gpm.mining.subgraphs import searching
from gpm.mining.subgraphs.data_graph import ArcNumbers
from gpm.mining.subgraphs.enumeration import Enumerator, MatchBatch
from gpm.mining.subgraphs.selection import Selection
from gpm.patterns.symmetry import orbits
from gpm.patterns.tables import ARC, Count, Roots
from gpm.runtime import sharing
from gpm.runtime.context import Context
from gpm.runtime.exact import Overflow, Ring, Values
from gpm.runtime.plan import Plan

BOUND_SHIFT = 24  # Shards add up a bound on their credits in units of 2**24, so that this sum cannot wrap.


def rooted(
    count: Count, ring: Ring, asked: Plan, prepared: PreparedGraph, context: Context, selection: Selection | None = None
) -> Values:
    """A table by rank, or [edges, 2] for the oriented edges. One search serves all the roots that its core holds."""
    left = [(orbits(count.pattern, [roots])[0], times) for roots, times in count.roots]
    found = []
    while left:
        enumerator = searching.enumerator(
            count.pattern, count.induced, asked, prepared, context, core=left[0][0][0], selection=selection
        )
        core = set(enumerator.program.order.core)
        inside = [([roots for roots in images if core.issuperset(roots)], times) for images, times in left]
        served = [(images, times) for images, times in inside if images]
        left = [each for each, (images, _) in zip(left, inside, strict=True) if not images]
        scale, weights = lcm(*(len(images) for images, _ in served)), Counter[Roots]()
        for images, times in served:
            weights.update(dict.fromkeys(images, times * scale // len(images)))
        credits = _Credits(enumerator, weights, ring).total(context.part(len(served) / len(count.roots)))
        found.append((1, ring.quotient(ring.combination([(enumerator.program.factor, credits)]), [scale])))
    return ring.combination(found)


class _Credits:
    """The ways to complete each match, times a weight for each of some roots, summed where it maps those."""

    def __init__(self, enumerator: Enumerator, weights: Counter[Roots], ring: Ring) -> None:
        self.enumerator, self.weights, self.ring = enumerator, weights, ring
        self.graph = enumerator.prepared.graph
        self.arcs = ArcNumbers(enumerator.prepared) if len(next(iter(weights))) == ARC else None

    def total(self, context: Context) -> Values:
        graph, ring = self.graph, self.ring
        size = graph.num_vertices if self.arcs is None else 2 * graph.num_edges

        def of_shard(own: Context) -> Tensor:
            """The credits, and then a bound on their sum. So an overflow in one shard is known to every worker."""
            sums, bound = torch.zeros(size + 1, dtype=torch.int64, device=graph.device), 0
            try:
                for batch in self.enumerator.cores(own):
                    with own.phase("count"):
                        ways = self.enumerator.ways(batch, ring)
                        bound += ring.total(ways) * self.weights.total()
                        self._add(sums, batch, ways.tensor)
                        sums = ring.values(sums, 0).tensor
                    batch.context.advance()
            except Overflow:
                bound = 2**63
            sums[-1] = (min(bound, 2**63) >> BOUND_SHIFT) + 1
            return sums

        about = "credits", *self.enumerator.identity, sorted(self.weights.items()), ring.modulus
        sums = sharing.total(self.enumerator.prepared.source, about, of_shard, context)
        bound = ring.modulus or ring.bound(int(sums[-1]) << BOUND_SHIFT)
        return ring.values(sums[:-1] if self.arcs is None else sums[:-1].view(-1, 2), bound)

    def _add(self, sums: Tensor, batch: MatchBatch, ways: Tensor) -> None:
        """Matches that differ only in their newest vertex are consecutive. Their other vertices are credited once."""
        (earlier, owner, _), rows = batch.matches, slice(batch.rows.start, batch.rows.stop)
        slot_of, width = self.enumerator.slot_of, earlier.shape[1]
        parents, sizes = owner[rows].unique_consecutive(return_counts=True)
        of_parents = starts_of(ways, torch.int64)[starts_of(sizes)].diff()

        def matched(vertex: int, each_row: bool) -> Tensor:
            ranks = self.enumerator.matched(batch, vertex) if each_row else earlier[parents, slot_of[vertex]]
            return ranks.to(sums.device)

        for roots in sorted({tuple(sorted(roots)) for roots in self.weights}):
            each_row = any(slot_of[vertex] == width for vertex in roots)
            amounts = (ways if each_row else of_parents).to(sums.device)
            if self.arcs is None:
                places = {roots: matched(roots[0], each_row)}
            else:
                arcs = self.arcs.of(*(matched(vertex, each_row) for vertex in roots))
                places = {roots: arcs, roots[::-1]: arcs ^ 1}
            for each in filter(self.weights.get, places):
                sums.index_add_(0, places[each], amounts, alpha=self.weights[each])
