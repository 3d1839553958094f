"""The operations on tables of vertices and arcs, which the order by degree makes cheap: triangles, ears and wedges."""

from collections.abc import Hashable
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
from gpm.mining.subgraphs import data_graph
from gpm.mining.subgraphs.cycles import Wedges
from gpm.mining.subgraphs.data_graph import CODE_BITS
from gpm.patterns.labels import accepted
from gpm.runtime.context import Context
from gpm.runtime.exact import Ring, Values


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

    def by_item(self, weight: Tensor) -> Tensor:
        """A weight on arcs, in line with the items of the symmetric CSR."""
        arcs, items = self.wedges.arcs, weight.new_empty(2 * len(weight))
        items[arcs.upward], items[arcs.downward] = weight[:, 0], weight[:, -1]
        return items

    def by_edge(self, items: Tensor) -> Tensor:
        """The reverse of `by_item`."""
        return torch.stack((items[self.wedges.arcs.upward], items[self.wedges.arcs.downward]), dim=1)
