"""The operations on tables of vertices and arcs, which the order by degree makes cheap: triangles, ears and wedges."""

from collections.abc import Hashable
from functools import cached_property
from itertools import chain, permutations

import torch
from torch import Tensor

from gpm.kernels.graph.csr import CSR, MAX_INT32_ITEMS, new_items
from gpm.kernels.mining import wedges
from gpm.kernels.mining.entries import Entries
from gpm.mining import triangles
from gpm.mining.engine import frontier
from gpm.mining.engine.frontier import Batch, Intersector
from gpm.mining.engine.prepared import PreparedGraph
from gpm.mining.subgraphs import data_graph
from gpm.mining.subgraphs.cycles import Wedges
from gpm.mining.subgraphs.data_graph import CODE_BITS
from gpm.patterns.labels import accepted
from gpm.runtime.context import Context
from gpm.runtime.exact import Ring, Values
from gpm.runtime.memory import require

TRIANGLE_BYTES = 96  # For each of a triangle's six places in the lists, while they are sorted or weighted.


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

    def with_arc(self, demand: Hashable) -> Tensor:
        """Whether the graph has each arc, with a label that meets a demand."""
        graph = self.prepared.source
        labelled = accepted(demand) is not None
        both = data_graph.arc_labels(self.prepared, labelled)[self.wedges.arcs.upward]
        codes = torch.stack((both & (2**CODE_BITS - 1), both >> CODE_BITS)[: 1 + graph.directed], dim=1)
        return data_graph.meets(graph, codes, demand) if labelled else codes

    def leaf(self, weight: Values | None, ring: Ring) -> Values:
        """The sum of a weight, or of ones, over the arcs that leave each vertex."""
        if weight is None:
            return ring.values(self.degrees, self.most)
        bound = ring.bound(self.most, weight)
        sums = torch.zeros_like(self.degrees).index_add_(0, self.ends.view(-1), weight.tensor.expand(-1, 2).flatten())
        return ring.values(sums, bound)

    def ear(self, left: Values, right: Values, ring: Ring) -> Values:
        """For each arc (u, v), the sum of left(u, x) * right(v, x) over its triangles."""
        bound = ring.bound(self.most, left, right)
        sums = self.degrees.new_zeros((self.graph.num_edges, 2))
        weights = [each.tensor.expand_as(sums).contiguous() for each in (left, right)]
        sink = wedges.ear_sink(weights[0], weights[1], sums, self.whole.frontier.sets)
        self.intersector.run(self.whole, self.entries, sink, heavy=True)
        return ring.values(sums, bound)

    def triangle_lists(self, room: int) -> tuple[CSR, Tensor]:
        """For each vertex, its triangles in both directions: lists of the second vertices, and beside them the last."""
        size = 2 * int(self.triangles.sum())
        require(size * TRIANGLE_BYTES, min(room, MAX_INT32_ITEMS * TRIANGLE_BYTES), "the list of all triangles")
        parts = [self.ends.new_empty((0, 3))]
        for edges, _ in self.intersector.expand(Batch(self.whole.frontier, self.context.part(budget=room)), 1):
            parts.append(torch.column_stack((edges.roots()[edges.sets.with_owner().owner], edges.sets.items)))
        corners = torch.cat(parts)[:, list(chain(*permutations(range(3))))].view(-1, 3)
        firsts, order = corners[:, 0].sort()
        vertices = torch.arange(len(self.degrees) + 1, dtype=firsts.dtype, device=firsts.device)
        seconds = new_items(size, firsts.device).copy_(corners[order, 1])
        return CSR(torch.searchsorted(firsts, vertices, out_int32=True), seconds, firsts), corners[order, 2]

    def by_item(self, weight: Tensor) -> Tensor:
        """A weight on arcs, in line with the items of the symmetric CSR."""
        arcs, items = self.wedges.arcs, weight.new_empty(2 * len(weight))
        items[arcs.upward], items[arcs.downward] = weight[:, 0], weight[:, -1]
        return items

    def by_edge(self, items: Tensor) -> Tensor:
        """The reverse of `by_item`."""
        return torch.stack((items[self.wedges.arcs.upward], items[self.wedges.arcs.downward]), dim=1)
