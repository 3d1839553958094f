"""The occurrences of patterns at each vertex or edge, from their embeddings with a root there."""

from collections.abc import Sequence
from functools import lru_cache

from torch import Tensor

from gpm.mining.engine.prepared import PreparedGraph
from gpm.mining.subgraphs import counting
from gpm.mining.subgraphs.data_graph import ArcNumbers
from gpm.patterns.pattern import Pattern
from gpm.patterns.symmetry import automorphisms, orbits
from gpm.patterns.tables import Count
from gpm.runtime.context import Context
from gpm.runtime.plan import Plan


def per_vertex(pattern: Pattern, induced: bool, asked: Plan, prepared: PreparedGraph, context: Context) -> Tensor:
    """The occurrences that hold each vertex, in line with `graph.ids`."""
    count = _at_every(pattern, induced, tuple((vertex,) for vertex in range(pattern.size)))
    return counting.rooted(count, automorphisms(pattern), asked, prepared, context)[prepared.order.ranks]


def per_edge(pattern: Pattern, induced: bool, asked: Plan, prepared: PreparedGraph, context: Context) -> Tensor:
    """The occurrences that hold each edge or arc, in line with `graph.edges`."""
    count = _at_every(pattern, induced, tuple(pattern.arcs))
    by_arc = counting.rooted(count, automorphisms(pattern), asked, prepared, context).expand(-1, 2)
    ends = prepared.order.ranks[prepared.source._edges.to(by_arc.device)].T
    return by_arc.flatten()[ArcNumbers(prepared).of(*ends)]


def at_orbits(wanted: Sequence[tuple[Pattern, int]], asked: Plan, prepared: PreparedGraph, context: Context) -> Tensor:
    """For each vertex, the induced occurrences of each pattern in which it could stand for the given vertex."""
    counts = [_at_every(pattern, True, ((vertex,),)) for pattern, vertex in wanted]
    divisors = [automorphisms(pattern) for pattern, _ in wanted]
    by_rank = counting.together(counts, lambda evaluation: evaluation.counts(divisors), asked, prepared, context)
    return by_rank[prepared.order.ranks]


@lru_cache(maxsize=1024)
def _at_every(pattern: Pattern, induced: bool, roots: tuple[tuple[int, ...], ...]) -> Count:
    """The sum over some roots and all their images under the automorphisms, which have the same counts."""
    return Count(pattern, induced, tuple((orbit[0], len(orbit)) for orbit in orbits(pattern, roots)))
