"""Automorphisms and canonical forms, from igraph's BLISS."""

from collections.abc import Hashable, Iterable, Sequence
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


def break_symmetry(
    pattern: Pattern, vertices: Sequence[int], fixed: Sequence[int] = (), apart: Sequence[int] = ()
) -> Breaking:
    """Make each of the vertices in turn the lowest of its orbit, and go on with the automorphisms that fix it.

    Only the automorphisms that leave the `fixed` vertices in place count, and that keep those `apart` among themselves.
    """
    less: set[tuple[int, int]] = set()
    factor = 1
    graph, colours = _coloured(pattern, fixed)
    for vertex in apart:
        colours[vertex] += len(colours)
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


def generators(pattern: Pattern, fixed: Sequence[int] = ()) -> list[list[int]]:
    """Generators of the automorphisms that leave the `fixed` vertices in place. Each lists the vertices' images."""
    graph, colours = _coloured(pattern, fixed)
    return [generator[: pattern.size] for generator in graph.automorphism_group(color=colours)]


def orbits(pattern: Pattern, tuples: Iterable[tuple[int, ...]]) -> list[list[tuple[int, ...]]]:
    """Some tuples of vertices, in groups that automorphisms map onto each other."""
    moves, left, found = generators(pattern), set(tuples), []
    while left:
        orbit = {min(left)}
        while images := {tuple(image[v] for v in each) for image in moves for each in orbit} - orbit:
            orbit |= images
        found.append(sorted(orbit))
        left -= orbit
    return found


def arc_orbits(pattern: Pattern) -> list[list[tuple[int, ...]]]:
    """The orbits of the ordered pairs of adjacent vertices."""
    return orbits(pattern, ((u, v) for u, others in enumerate(pattern.neighbours) for v in others))


@lru_cache(maxsize=1 << 14)
def canonical(pattern: Pattern, roots: tuple[int, ...] = ()) -> Pattern:
    """One pattern for all those of the same shape, with the `roots` as its first vertices."""
    import igraph

    graph, colours = (igraph.Graph(pattern.edges), None) if pattern.plain and not roots else _coloured(pattern, roots)
    graph.vs["vertex"] = range(graph.vcount())
    vertices = graph.permute_vertices(graph.canonical_permutation(color=colours)).vs["vertex"]
    return pattern.among([*roots, *(vertex for vertex in vertices if vertex < pattern.size and vertex not in roots)])


def _coloured(pattern: Pattern, fixed: Sequence[int] = ()) -> tuple["igraph.Graph", list[int]]:
    """BLISS colours only vertices, so each arc becomes a vertex between its ends. A `fixed` one has its own colour."""
    import igraph

    kinds: list[Hashable] = [("vertex", pattern.label(vertex)) for vertex in range(pattern.size)]
    for place, vertex in enumerate(fixed):
        kinds[vertex] = "fixed", place
    arcs = []
    for (u, v), label in pattern.arcs.items():
        arcs += [(u, len(kinds)), (len(kinds), v)]
        kinds.append(("arc", label))
    numbers = {kind: number for number, kind in enumerate(sorted(set(kinds), key=repr))}
    return igraph.Graph(arcs, directed=True), [numbers[kind] for kind in kinds]
