"""The order in which to match a pattern's vertices, from a rough model of how many partial matches each order makes."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

from gpm.errors import InputError
from gpm.patterns.pattern import Pattern

ROW_COST = 30  # Storing a partial match and starting on it, in look-ups.
# The chance that a neighbour of one matched vertex is a neighbour of another, if those two are adjacent or not.
NEAR, FAR = 0.2, 0.05
USUAL_DEGREE = 256  # Past this, a vertex's neighbours grow, but not those that it shares with another.
MAX_TAIL_KINDS = 4  # Inclusion–exclusion over n different sets needs 2^n intersections.


class Shape(NamedTuple):
    """What the model knows of the graph."""

    degree: float
    """Of the vertex at the end of a random edge."""
    selectivity: tuple[float, ...] | None = None
    """For each pattern vertex, the share of the graph's vertices that are its candidates."""
    lesser_degree: float | None = None
    """If it was measured: `degree`, but with zero for the two largest neighbours of every vertex."""
    near: float = NEAR


class Order(NamedTuple):
    core: tuple[int, ...]
    """The vertices to enumerate. Each but the first has an earlier neighbour."""
    tail: tuple[int, ...]
    """The rest, no two of them adjacent. Their matches are counted from the sizes of their candidate sets."""


class _Prefix(NamedTuple):
    cost: float
    matches: float
    vertices: tuple[int, ...]


def best_order(
    pattern: Pattern, shape: Shape, most_tail: int, starts: Sequence[tuple[int, ...]] = (), core: Iterable[int] = ()
) -> Order:
    """The cheapest order that a beam search finds, with at most `most_tail` vertices in its tail.

    It begins with one of the `starts`, or else with any vertex. It enumerates at least the vertices of `core`.
    """
    return cheapest_order(pattern, shape, most_tail, tuple(starts), frozenset(core))[1]


@lru_cache(maxsize=4096)
def cheapest_order(
    pattern: Pattern, shape: Shape, most_tail: int, starts: Sequence[tuple[int, ...]], core: frozenset[int]
) -> tuple[float, Order]:
    """`best_order`, after its look-ups for each vertex of a graph in which all have the typical degree."""
    share = shape.selectivity or (1.0,) * pattern.size
    width = 64 if shape.selectivity is None else 3  # Labelled queries come by the hundred, and are quick to run.
    anywhere, starts = not starts, starts or [(vertex,) for vertex in range(pattern.size)]
    beam = [_Prefix(ROW_COST * share[start[0]], share[start[0]], start) for start in starts]
    finished: list[tuple[float, Order]] = []
    while beam := sorted(beam)[:width]:
        longer: dict[Hashable, _Prefix] = {}
        for cost, matches, vertices in beam:
            placed = frozenset(vertices)
            rest = tuple(vertex for vertex in range(pattern.size) if vertex not in placed)
            links = {vertex: back for vertex in rest if (back := pattern.neighbours[vertex] & placed)}
            if len(rest) <= most_tail and core <= placed and _can_be_tail(pattern, rest, placed):
                sets = {*links.values(), *(a | b for a, b in combinations(links.values(), 2))}
                finished.append((cost + matches * sum(_scan(shape, len(back)) for back in sets), Order(vertices, rest)))
            for vertex, back in links.items():
                # The first vertex is any vertex. Later ones are reached along edges, and so are often hubs.
                reach = _reach(shape, len(back) + (anywhere and back == {vertices[0]}))
                if shape.lesser_degree and not core and _spares_hubs(pattern, vertices, back):
                    reach = shape.lesser_degree
                grown = matches * max(reach * share[vertex], 1.0) * _closure(pattern, shape, back)
                longer_cost = cost + matches * max(_scan(shape, len(back)), 1.0) + ROW_COST * grown
                prefix = _Prefix(longer_cost, grown, (*vertices, vertex))
                # Only the cheapest order of a set goes on, but either end of the first edge may yet spare hubs.
                key = prefix.vertices if shape.lesser_degree and len(vertices) == 1 else placed | {vertex}
                longer[key] = min(prefix, longer.get(key, prefix))
        beam = list(longer.values())
    return min(finished)


def given_order(pattern: Pattern, vertices: Sequence[int], most_tail: int, core: Iterable[int] = ()) -> Order:
    """A user's order, with as many of its last vertices in the tail as may be, but for those of `core`."""
    listed = list(vertices) if isinstance(vertices, Iterable) else []
    if len(listed) != pattern.size or set(listed) != set(range(pattern.size)):
        raise InputError(f"a matching order must list each of 0 to {pattern.size - 1} once, not {vertices!r}")
    order = tuple(map(int, listed))
    for place, vertex in enumerate(order[1:], start=1):
        if pattern.neighbours[vertex].isdisjoint(order[:place]):
            raise InputError(f"in the matching order {order}, the vertex {vertex} comes before all its neighbours")
    cuts = range(max(pattern.size - most_tail, 1, *(order.index(vertex) + 1 for vertex in core)), pattern.size + 1)
    cut = next(cut for cut in cuts if _can_be_tail(pattern, order[cut:], frozenset(order[:cut])))
    return Order(order[:cut], order[cut:])


def _can_be_tail(pattern: Pattern, rest: tuple[int, ...], placed: frozenset[int]) -> bool:
    if not all(pattern.neighbours[vertex] <= placed for vertex in rest):
        return False
    classes = pattern.label_classes
    kinds = {(classes[vertex], pattern.label(vertex), _arcs_at(pattern, vertex)) for vertex in rest}
    sizes = Counter(classes[vertex] for vertex in rest)
    return max(Counter(kind[0] for kind in kinds).values(), default=0) <= MAX_TAIL_KINDS and (
        max(sizes.values(), default=0) < 10
    )


def _arcs_at(pattern: Pattern, vertex: int) -> frozenset:
    """The other end, the direction and the label of each arc at a vertex."""
    if not (pattern.directed or pattern.edge_labels):
        return pattern.neighbours[vertex]
    pairs = ((other, arc) for other in pattern.neighbours[vertex] for arc in ((vertex, other), (other, vertex)))
    return frozenset((other, arc[0] == vertex, pattern.arcs[arc]) for other, arc in pairs if arc in pattern.arcs)


def _spares_hubs(pattern: Pattern, vertices: tuple[int, ...], back: frozenset[int]) -> bool:
    """Whether a third vertex comes from the list of the second, which must rank below two twins of its own."""
    twins = pattern.first_twins
    return len(vertices) == 2 and back == {vertices[1]} and twins.count(twins[vertices[1]]) > 2


def _reach(shape: Shape, links: int) -> float:
    """The length of the shortest of so many lists."""
    return shape.degree if links == 1 else min(shape.degree, USUAL_DEGREE)


def _scan(shape: Shape, links: int) -> float:
    """The look-ups of the last intersection of so many lists. One list needs none."""
    return _reach(shape, links) * shape.near ** (links - 2) if links > 1 else 0.0


def _closure(pattern: Pattern, shape: Shape, back: frozenset[int]) -> float:
    """The share of one vertex's neighbours that the others in `back` have too."""
    chance, seen = 1.0, set[int]()
    for vertex in sorted(back):
        if seen:
            chance *= shape.near if pattern.neighbours[vertex] & seen else FAR
        seen.add(vertex)
    return chance
