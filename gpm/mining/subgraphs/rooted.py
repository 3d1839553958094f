"""The occurrences of patterns at each vertex or edge, from their embeddings with a root there."""

from collections.abc import Sequence
from functools import lru_cache, partial

import torch
from torch import Tensor

from gpm.mining.engine.prepared import PreparedGraph
from gpm.mining.subgraphs import counting
from gpm.mining.subgraphs.data_graph import ArcNumbers
from gpm.mining.subgraphs.selection import Selection
from gpm.patterns.pattern import Pattern
from gpm.patterns.symmetry import automorphisms, orbits
from gpm.patterns.tables import Count
from gpm.runtime.context import Context
from gpm.runtime.plan import Plan


def per_vertex(
    pattern: Pattern, induced: bool, asked: Plan, prepared: PreparedGraph, context: Context, selection: Selection | None
) -> Tensor:
    """The occurrences that hold each vertex, in line with `graph.ids`."""
    count = _at_every(pattern, induced, tuple((vertex,) for vertex in range(pattern.size)))
    return counting.rooted(count, automorphisms(pattern), asked, prepared, context, selection)[prepared.order.ranks]


def per_edge(
    pattern: Pattern, induced: bool, asked: Plan, prepared: PreparedGraph, context: Context, selection: Selection | None
) -> Tensor:
    """The occurrences that hold each edge or arc, in line with `graph.edges`."""
    count = _at_every(pattern, induced, tuple(pattern.arcs))
    by_arc = counting.rooted(count, automorphisms(pattern), asked, prepared, context, selection).expand(-1, 2)
    ends = prepared.order.ranks[prepared.source._edges.to(by_arc.device)].T
    return by_arc.flatten()[ArcNumbers(prepared).of(*ends)]


def at_orbits(wanted: Sequence[tuple[Pattern, int]], asked: Plan, prepared: PreparedGraph, context: Context) -> Tensor:
    """For each vertex, the induced occurrences of each pattern in which it could stand for the given vertex."""
    counts = [_at_every(pattern, True, ((vertex,),)) for pattern, vertex in wanted]
    divisors = [automorphisms(pattern) for pattern, _ in wanted]
    if prepared.source.directed:  # Only a search finds a directed pattern as an induced one.
        prepared.plan_for("directed motifs", asked, context)
        each = partial(counting.rooted, asked=asked, prepared=prepared, context=context.subtask(1 / len(counts)))
        by_rank = torch.stack(list(map(each, counts, divisors)), dim=1)
    else:
        by_rank = counting.together(counts, lambda evaluation: evaluation.counts(divisors), asked, prepared, context)
    return by_rank[prepared.order.ranks]


def at_one_vertex(
    pattern: Pattern, induced: bool, asked: Plan, prepared: PreparedGraph, context: Context,
    selection: Selection | None, once: bool,
) -> Tensor:  # fmt: skip
    """For each vertex, the embeddings that map the first of `central_orbit` to it; with `once`, their occurrences."""
    vertex, images = central_orbit(pattern)
    count, divisor = Count.at(pattern, [vertex], induced), automorphisms(pattern) // images if once else 1
    return counting.rooted(count, divisor, asked, prepared, context, selection)[prepared.order.ranks]


@lru_cache(maxsize=1024)
def central_orbit(pattern: Pattern) -> tuple[int, int]:
    """A vertex of the largest degree, where counts tend to be cheapest, and the size of its orbit."""
    vertex = max(range(pattern.size), key=lambda vertex: len(pattern.neighbours[vertex]))
    return vertex, len(orbits(pattern, [(vertex,)])[0])


@lru_cache(maxsize=1024)
def _at_every(pattern: Pattern, induced: bool, roots: tuple[tuple[int, ...], ...]) -> Count:
    """The sum over some roots and all their images under the automorphisms, which have the same counts."""
    return Count(pattern, induced, tuple((orbit[0], len(orbit)) for orbit in orbits(pattern, roots)))
