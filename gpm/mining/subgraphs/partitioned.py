"""Partitioned enumeration: the matches inside each part, and those across parts.

A part is an ordinary graph. A match across parts has a cut edge, and is found from its lowest, the *prime* edge:
each arc of the pattern in turn is laid on every cut edge, and no lower cut edge may follow. Arcs that a symmetry
of the pattern exchanges have the same search, which shared execution runs once.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from functools import partial

from torch import Tensor

from gpm.graph.footprint import fits, footprint
from gpm.graph.graph import Graph
from gpm.graph.partition import Partition, partition
from gpm.kernels.lanes import power_of_two
from gpm.mining import residence
from gpm.mining.subgraphs import planning, view
from gpm.mining.subgraphs.enumeration import Enumerator
from gpm.patterns.describe import of_program
from gpm.patterns.pattern import Pattern
from gpm.patterns.symmetry import arc_orbits
from gpm.runtime.host import RAM
from gpm.runtime.memory import budget_of
from gpm.runtime.plan import Plan
from gpm.runtime.trace import add_counts, advance, as_part, portion

INSIDE = 0.25  # Of the work, for the progress bar.
# By default, a graph that does not fit is partitioned only where that is several times faster than streaming it:
# if it is like a map, and the search is deep enough to repay METIS.
MOST_DEGREE, MOST_CUT, LEAST_VERTICES = 16, 0.02, 5
METIS_BYTES = 256  # On the host, for an edge.


def chosen(graph: Graph, pattern: Pattern, asked: Plan) -> Plan:
    """The plan, with `partitions` if it leaves the choice open and they pay."""
    deep = pattern.size >= LEAST_VERTICES and not pattern.hubs
    if not deep or fits(graph, False, asked.memory, hub_matrix=False) or asked.but(memory=None) != Plan():
        return asked
    whole, budget = graph.on_host(), budget_of(asked.memory)
    if METIS_BYTES * graph.num_edges > RAM // 2 or view.typical_degree(whole) > MOST_DEGREE:
        return asked
    parts = power_of_two(3 * footprint(graph, False, hub_matrix=False) // budget + 1)  # So that each fits.
    separable = partition(graph, view.undirected(whole), parts, budget).cut <= MOST_CUT * graph.num_edges
    return asked.but(partitions=parts) if separable else asked


def count(graph: Graph, pattern: Pattern, induced: bool, asked: Plan, inside: Callable[[Graph, Plan], int]) -> int:
    """The embeddings of a pattern, given how to count them in an ordinary graph."""
    target, plan, parts = _prepare(graph, asked, shared_execution=True)
    found = 0
    for piece in _pieces(parts):
        with as_part():
            found += inside(piece, _for_pieces(asked, plan))
    groups = _groups(pattern, plan)
    add_counts(searches=len(groups), searches_saved=sum(map(len, groups)) - len(groups))
    for arcs in groups:
        with portion((1 - INSIDE) / len(groups)):
            found += len(arcs) * _across(target, pattern, induced, plan, parts, arcs[0], listing=False).embeddings()
    return found


def find(
    graph: Graph,
    pattern: Pattern,
    induced: bool,
    asked: Plan,
    room: int,
    inside: Callable[[Graph, Plan], Iterator[Tensor]],
) -> Iterator[Tensor]:
    """Each occurrence once, as places in `graph.ids`, given how to find them in an ordinary graph."""
    target, plan, parts = _prepare(graph, asked)

    def matches() -> Iterator[Tensor]:
        for piece in _pieces(parts):
            assert isinstance(piece.names, Tensor)
            with as_part():
                found = inside(piece, _for_pieces(asked, plan))
            for places in _each_within(as_part, found):
                yield piece.names[places.cpu()]
        for arcs in (orbits := arc_orbits(pattern)):
            found = _across(target, pattern, induced, plan, parts, arcs[0], listing=True).occurrences(room)
            yield from _each_within(partial(portion, (1 - INSIDE) / len(orbits)), found)

    return matches()


def describe(graph: Graph, pattern: Pattern, induced: bool, asked: Plan) -> list[str]:
    """The searches across parts."""
    target, plan, _ = _prepare(graph, asked, shared_execution=True)
    lines = [f"count in each of {plan.partitions} parts, as in any graph"]
    for arcs in _groups(pattern, plan):
        program = planning.across_parts(target, pattern, induced, plan, arcs[0], listing=False)[0]
        lines += [f"add {len(arcs)} times, with the first edge as the lowest cut edge:"]
        lines += [f"  {line}" for line in of_program(program)]
    return lines


def _groups(pattern: Pattern, plan: Plan) -> list[list[tuple[int, int]]]:
    """The arcs that each search serves."""
    orbits = arc_orbits(pattern)
    return orbits if plan.shared_execution else [[arc] for orbit in orbits for arc in orbit]


def _prepare(graph: Graph, asked: Plan, **fields: bool) -> tuple[Graph, Plan, Partition]:
    target, settled = residence.settle(graph, asked, oriented=False)
    plan = settled.complete("a partitioned search", partitions=None, **fields, **residence.common(settled))
    assert plan.partitions
    return target, plan, partition(graph, view.undirected(graph.on_host()), plan.partitions, budget_of(asked.memory))


def _for_pieces(asked: Plan, plan: Plan) -> Plan:
    """`blocks=true` is for the searches across parts. A piece is streamed only if it does not fit."""
    return asked.but(
        memory=plan.memory, partitions=None, shared_execution=None, blocks=None if asked.blocks else asked.blocks
    )


def _each_within(block: Callable[[], AbstractContextManager], batches: Iterator[Tensor]) -> Iterator[Tensor]:
    """Find each batch inside a block, and yield it outside."""
    while True:
        with block():
            batch = next(batches, None)
        if batch is None:
            return
        yield batch


def _pieces(parts: Partition) -> Iterator[Graph]:
    for piece in parts.pieces:
        try:
            yield piece
        finally:
            piece.drop_indexes()
        advance(INSIDE / len(parts.pieces))


def _across(
    graph: Graph, pattern: Pattern, induced: bool, plan: Plan, parts: Partition, arc: tuple[int, int], listing: bool
) -> Enumerator:
    program, candidates = planning.across_parts(graph, pattern, induced, plan, arc, listing)
    return Enumerator(graph, program, plan, candidates, budget_of(plan.memory), parts)
