"""Automorphisms and canonical forms, from igraph's BLISS."""

from collections.abc import Hashable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from gpm.patterns.pattern import Pattern

if TYPE_CHECKING:
    import igraph  # It is imported where it is used, since it brings Matplotlib and takes over half a second.


class Breaking(NamedTuple):
    """Demands that let one of every `factor` embeddings through."""

    less: frozenset[tuple[int, int]]
    """(u, v): the match of u must rank below that of v. Closed under transitivity."""
    factor: int


@lru_cache(maxsize=1024)
def automorphisms(pattern: Pattern) -> int:
    """How many embeddings each subgraph has."""
    graph, colours = _coloured(pattern)
    return graph.count_automorphisms(color=colours)


def break_symmetry(pattern: Pattern, vertices: Sequence[int], fixed: Sequence[int] = ()) -> Breaking:
    """Make each of the vertices in turn the lowest of its orbit, and go on with the automorphisms that fix it.

    Only the automorphisms that leave the `fixed` vertices in place count.
    """
    less: set[tuple[int, int]] = set()
    factor = 1
    graph, colours = _coloured(pattern)
    for vertex in fixed:
        colours[vertex] = max(colours) + 1
    for vertex in vertices:
        generators = graph.automorphism_group(color=colours)
        if not generators:
            break
        orbit = {vertex}
        while images := {generator[member] for generator in generators for member in orbit} - orbit:
            orbit |= images
        lower = [vertex, *(u for u, v in less if v == vertex)]
        less |= {(u, v) for u in lower for v in orbit - {vertex}}
        factor *= len(orbit)
        colours[vertex] = max(colours) + 1
    return Breaking(frozenset(less), factor)


def arc_orbits(pattern: Pattern) -> list[list[tuple[int, int]]]:
    """The ordered pairs of adjacent vertices, in groups that automorphisms map onto each other."""
    graph, colours = _coloured(pattern)
    generators = graph.automorphism_group(color=colours)
    left, orbits = {(u, v) for u, others in enumerate(pattern.neighbours) for v in others}, []
    while left:
        orbit = {min(left)}
        while images := {(generator[u], generator[v]) for generator in generators for u, v in orbit} - orbit:
            orbit |= images
        orbits.append(sorted(orbit))
        left -= orbit
    return orbits


@lru_cache(maxsize=4096)
def canonical(pattern: Pattern) -> Pattern:
    """One pattern for all plain ones of the same shape."""
    import igraph

    graph = igraph.Graph(pattern.edges)
    return Pattern.plain_of(graph.permute_vertices(graph.canonical_permutation()).get_edgelist())


def _coloured(pattern: Pattern) -> tuple["igraph.Graph", list[int]]:
    """BLISS colours only vertices, so each arc becomes a vertex between its ends."""
    import igraph

    kinds: list[Hashable] = [("vertex", pattern.label(vertex)) for vertex in range(pattern.size)]
    arcs = []
    for (u, v), label in pattern.arcs.items():
        arcs += [(u, len(kinds)), (len(kinds), v)]
        kinds.append(("arc", label))
    numbers: dict[Hashable, int] = {}
    return igraph.Graph(arcs, directed=True), [numbers.setdefault(kind, len(numbers)) for kind in kinds]
