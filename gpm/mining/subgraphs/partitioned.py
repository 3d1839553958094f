"""Partitioned enumeration: the matches inside each part, and those across parts.

A part is an ordinary graph. A match across parts has a cut edge, and is found from its lowest one: each arc of the
pattern in turn is laid on every cut edge, and no lower cut edge may follow. Arcs that a symmetry of the pattern
exchanges have the same search, which *shared execution* runs once.
"""

from collections.abc import Callable, Iterator
from typing import TypeVar

from torch import Tensor

from gpm.graph.footprint import footprint
from gpm.graph.graph import Graph
from gpm.graph.partition import partition
from gpm.kernels.lanes import power_of_two
from gpm.mining.engine.placement import prepare
from gpm.mining.engine.prepared import PreparedGraph
from gpm.mining.subgraphs import data_graph, planning
from gpm.mining.subgraphs.enumeration import Enumerator
from gpm.patterns.describe import of_program
from gpm.patterns.pattern import Pattern
from gpm.patterns.symmetry import arc_orbits
from gpm.runtime.context import Context
from gpm.runtime.host import RAM
from gpm.runtime.plan import Plan

T = TypeVar("T")

INSIDE = 0.25  # The share of the work inside the parts, for the progress bar.
# By default, a graph that does not fit is partitioned only where that is several times faster than streaming it:
# if it is like a map, and the search is deep enough to repay METIS.
MOST_DEGREE, MOST_CUT, LEAST_VERTICES = 16, 0.02, 5
METIS_BYTES = 256  # On the host, for an edge.


def chosen(pattern: Pattern, asked: Plan, prepared: PreparedGraph, context: Context) -> int | None:
    """The number of parts, if the plan asks for any, or if it leaves the choice open and they pay."""
    deep, graph = pattern.size >= LEAST_VERTICES and not pattern.centres, prepared.graph
    if prepared.resident or context.nested or not deep or asked.replace(memory=None) != Plan():
        return asked.partitions
    if METIS_BYTES * graph.num_edges > RAM // 2 or data_graph.typical_degree(prepared) > MOST_DEGREE:
        return None
    parts = power_of_two(3 * footprint(graph, symmetric=True) // (2 * context.budget) + 1)  # So that each fits.
    return parts if partition(prepared.source, parts, context).cut <= MOST_CUT * graph.num_edges else None


class Search:
    """A partitioned search for one pattern."""

    def __init__(
        self, pattern: Pattern, induced: bool, asked: Plan, prepared: PreparedGraph, context: Context, parts: int,
        listing: bool = False,
    ) -> None:  # fmt: skip
        self.pattern, self.induced, self.context, self.listing = pattern, induced, context, listing
        fields = {} if listing else {"shared_execution": True}
        planning.refuse_shared_tables("a partitioned search", asked, context)
        self.prepared = prepared.plan_for("a partitioned search", asked, context, partitions=parts, **fields)
        self.partition = partition(prepared.source, parts, context)
        # `blocks=true` is for the searches across parts. A part is streamed only if it does not fit.
        self.for_parts = asked.replace(
            partitions=None, shared_execution=None, blocks=None if asked.blocks else asked.blocks
        )
        self.groups = arc_orbits(pattern)
        """The arcs that each search across parts serves."""
        if self.prepared.plan.shared_execution is False:
            self.groups = [[arc] for orbit in self.groups for arc in orbit]

    def count(self, inside: Callable[[Plan, PreparedGraph, Context], int]) -> int:
        """The embeddings, given how to count them in an ordinary graph."""
        found = sum(self._inside(part, inside) for part in self._parts())
        self.context.add_counts(searches=len(self.groups), searches_saved=sum(map(len, self.groups)) - len(self.groups))
        return found + sum(len(arcs) * self._across(arcs[0]).embeddings() for arcs in self.groups)

    def find(
        self, at_once: int, inside: Callable[[Plan, PreparedGraph, Context], Iterator[Tensor]]
    ) -> Iterator[Tensor]:
        """Each occurrence once, as places in `graph.ids`, given how to find them in an ordinary graph."""
        for part in self._parts():
            assert isinstance(part._names, Tensor)
            for places in self._inside(part, inside):
                yield part._names[places.cpu()]
        for arcs in self.groups:
            yield from self._across(arcs[0]).occurrences(at_once)

    def describe(self) -> list[str]:
        lines = [f"count in each of {self.prepared.plan.partitions} parts, as in any graph"]
        for arcs in self.groups:
            lines += [f"add {len(arcs)} times, with the first edge as the lowest cut edge:"]
            lines += [f"  {line}" for line in of_program(self._planned(arcs[0]).program)]
        return lines

    def _parts(self) -> Iterator[Graph]:
        for part in self.partition.pieces:
            try:
                yield part
            finally:
                part.drop_indexes()
            self.context.advance(INSIDE / len(self.partition.pieces))

    def _inside(self, part: Graph, job: Callable[[Plan, PreparedGraph, Context], T]) -> T:
        """A graph on the host has no pages on the device meanwhile, so a part may use their half of the budget."""
        context = self.context.subtask().part(budget=self.context.budget * (1 if self.prepared.resident else 2))
        needs = planning.needs(self.pattern, self.for_parts, self.listing)
        return job(self.for_parts, *prepare(part, self.for_parts, context, needs))

    def _planned(self, arc: tuple[int, ...]) -> planning.Planned:
        return planning.across_parts(self.pattern, self.induced, self.prepared, arc, self.listing)

    def _across(self, arc: tuple[int, ...]) -> Enumerator:
        return Enumerator(self._planned(arc), self.context.part((1 - INSIDE) / len(self.groups)), self.partition)
