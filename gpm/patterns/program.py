"""A matching plan: the sets to compute for each partial match, where each comes from, and what the tail counts.

Pattern vertices are known here by their *position* in the order. A partial match at level n has the first n.
"""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import combinations
from math import factorial, prod
from typing import NamedTuple, TypeVar

from gpm.patterns.ordering import Order
from gpm.patterns.pattern import Pattern
from gpm.patterns.symmetry import break_symmetry

T = TypeVar("T")
Positions = frozenset[int]


class Arc(NamedTuple):
    """A demand on the arc from an earlier position's match to the candidate, or if `inward` the other way."""

    position: int
    inward: bool
    present: bool
    label: Hashable


@dataclass(frozen=True)
class Demands:
    """What a set of candidates must satisfy, given a partial match."""

    linked: Positions
    unlinked: Positions = frozenset()
    above: Positions = frozenset()
    distinct: Positions = frozenset()
    """Earlier matches that nothing else keeps out of the set."""
    arcs: frozenset[Arc] = frozenset()
    query_vertices: frozenset[int] = frozenset()
    """The pattern vertices of which it must be a candidate, if there are labels."""
    spared: int = 0
    """How many later matches must be higher members of the same lists. So many of a list's last items cannot be it."""

    def __and__(self, other: "Demands") -> "Demands":
        """The demands on the intersection of two sets."""
        both = Demands(*(ours | theirs for ours, theirs in zip(vars(self).values(), vars(other).values(), strict=True)))
        return replace(both, distinct=self.distinct & other.distinct)


class Rule(NamedTuple):
    """How a set is computed: a list at hand is read, and held against the neighbours of the other linked positions."""

    demands: Demands
    source: Positions
    """The list is the common neighbours of these: the graph's own for one, and else stored."""
    shared: bool = False
    """Whether it comes from the table of each edge's common neighbours, and not from this partial match's path."""

    @property
    def intersections(self) -> int:
        return len(self.demands.linked - self.source)


class Operation(NamedTuple):
    """Extend each partial match by the vertices of a set, or store the set beside it."""

    rule: Rule
    store: bool


Polynomial = dict[tuple[int, ...], int]
"""The coefficient of each product of sizes, which are places in `Program.tail`."""


class Program(NamedTuple):
    pattern: Pattern
    order: Order
    demands: tuple[Demands, ...]
    """Of each position."""
    operations: tuple[Operation, ...]
    tail: tuple[Rule, ...]
    polynomials: tuple[Polynomial, ...]
    """Their product is the number of ways to match the tail."""
    factor: int
    """The embeddings that each match stands for."""
    induced: bool

    @property
    def identity(self) -> tuple:
        """All that decides which root finds which match, spelt the same way in every process."""
        return self.pattern, self.order, self.induced

    @property
    def shares(self) -> bool:
        return any(rule.shared for rule in (*self.tail, *(operation.rule for operation in self.operations)))


def write_program(
    pattern: Pattern, order: Order, induced: bool, reuse: str, ascending: bool = False, rooted: bool = False
) -> Program:
    """`reuse` is "none", "path" or "prefixes". If `ascending`, it finds only the embeddings whose first edge ascends.

    If `rooted`, it breaks no symmetry between core and tail. So a match stands only for embeddings with its own core.
    """
    vertices, level = (*order.core, *order.tail), len(order.core)
    less, factor = break_symmetry(pattern, order.core, order.core[: 2 * ascending], order.tail * rooted)
    if ascending:
        less |= {(order.core[0], order.core[1])}
    demands = tuple(
        _demands(pattern, vertices, place, min(place, level), induced, less) for place in range(pattern.size)
    )
    sets, polynomials = _tail(demands[level:], [pattern.label_classes[vertex] for vertex in order.tail])

    wanted = [*enumerate(demands[1:level], start=1), *((level, each) for each in sets)]
    edges = {frozenset((i, j)) for j, each in enumerate(demands) for i in each.linked}
    # The first edge's own set comes once along the path, so a table pays only if later edges use it.
    later = any(
        frozenset(pair) in edges - {frozenset((0, 1))} for _, each in wanted for pair in combinations(each.linked, 2)
    )
    sources = _Sources(reuse != "none", edges if reuse == "prefixes" and later else set())
    uses = Counter(frozenset(sorted(each.linked)[:n]) for _, each in wanted for n in range(2, len(each.linked) + 1))
    rules = [sources.rule(each, hoist=max(each.linked) < at - 1 or uses[each.linked] > 1) for at, each in wanted]

    operations = []
    for newest in range(level):
        operations += [Operation(rule, True) for linked, rule in sources.stored().items() if max(linked) == newest]
        operations += [Operation(rule, False) for rule in rules[newest : min(newest + 1, level - 1)]]
    return Program(pattern, order, demands, tuple(operations), tuple(rules[level - 1 :]), polynomials, factor, induced)


def _demands(
    pattern: Pattern, vertices: Sequence[int], place: int, level: int, induced: bool, less: frozenset[tuple[int, int]]
) -> Demands:
    """On position `place`, from the first `level` positions."""
    vertex, earlier = vertices[place], dict(enumerate(vertices[:level]))
    linked = frozenset(i for i, other in earlier.items() if other in pattern.neighbours[vertex])
    above = frozenset(i for i, other in earlier.items() if (other, vertex) in less)
    alike = frozenset(
        i for i, other in earlier.items() if pattern.label_classes[other] == pattern.label_classes[vertex]
    )
    arcs = set()
    if pattern.directed or pattern.edge_labels:
        for i in linked:
            for inward, arc in enumerate(((earlier[i], vertex), (vertex, earlier[i]))):
                if induced or arc in pattern.arcs:
                    arcs.add(Arc(i, bool(inward), arc in pattern.arcs, pattern.arcs.get(arc)))
    unlinked = frozenset(earlier) - linked if induced else frozenset()
    # Twins have the same candidates. Under the name of the first, their sets are one set.
    query_vertices = frozenset([pattern.first_twins[vertex]] if pattern.labels else [])
    spared = _spared(pattern, vertices, place, less)
    return Demands(linked, unlinked, above, alike - linked - above, frozenset(arcs), query_vertices, spared)


def _spared(pattern: Pattern, vertices: Sequence[int], place: int, less: frozenset[tuple[int, int]]) -> int:
    """Lists end in their hubs, so sparing their last items keeps a search from walking through those."""
    vertex = vertices[place]
    earlier = pattern.neighbours[vertex].intersection(vertices[:place])
    return sum((vertex, later) in less and earlier <= pattern.neighbours[later] for later in vertices[place + 1 :])


class _Sources:
    """Chooses the list that each set is computed from, and collects the intersections to store along the path."""

    def __init__(self, along_path: bool, shared: set[Positions]) -> None:
        self.along_path, self.shared = along_path, shared
        self.bounds: dict[Positions, Demands] = {}

    def rule(self, demands: Demands, hoist: bool) -> Rule:
        """With `hoist`, the whole intersection is stored as soon as its positions are matched."""
        linked = demands.linked
        if len(linked) == 1 or not self.along_path:
            return Rule(demands, frozenset([min(linked)]))
        if linked in self.shared:
            return Rule(demands, linked, shared=True)
        if not hoist and len(linked) == 3:
            for pair in map(frozenset, combinations(sorted(linked), 2)):
                if pair in self.shared:
                    return Rule(demands, pair, shared=True)
        source = linked if hoist else linked - {max(linked)}
        if len(source) == 1 or source in self.shared:
            return Rule(demands, source, shared=len(source) > 1)
        # A stored set obeys only the bounds that are known by then, and that bind every set made from it.
        known = frozenset(range(max(source) + 1))
        bounds = self.bounds.get(source, Demands(source, above=known))
        self.bounds[source] = Demands(source, above=bounds.above & demands.above)
        self.rule(self.bounds[source], hoist=False)
        return Rule(demands, source)

    def stored(self) -> dict[Positions, Rule]:
        return {linked: self.rule(self.bounds[linked], hoist=False) for linked in sorted(self.bounds, key=sorted)}


def _tail(demands: Sequence[Demands], labels: Sequence[Hashable]) -> tuple[list[Demands], tuple[Polynomial, ...]]:
    """Count the ways to pick distinct vertices from some sets, by inclusion–exclusion over which picks coincide.

    Picks whose labels are of different classes never do, so each class has a polynomial of its own.
    """
    sets: dict[Demands, int] = {}
    polynomials = []
    for label in dict.fromkeys(labels):
        own = [each for each, other in zip(demands, labels, strict=True) if other == label]
        places: dict[frozenset[Demands], int] = {}
        polynomial = Counter[tuple[int, ...]]()
        for blocks in partitions(own):
            for block in set(map(frozenset, blocks)) - places.keys():
                places[block] = sets.setdefault(reduce(Demands.__and__, block), len(sets))
            product = tuple(sorted(places[frozenset(block)] for block in blocks))
            polynomial[product] += prod((-1) ** (len(block) - 1) * factorial(len(block) - 1) for block in blocks)
        polynomials.append(dict(polynomial))
    return list(sets), tuple(polynomials)


def partitions(items: Sequence[T]) -> Iterator[list[list[T]]]:
    """Every way to divide the items into blocks."""
    if not items:
        yield []
        return
    for blocks in partitions(items[1:]):
        yield [[items[0]], *blocks]
        for place, block in enumerate(blocks):
            yield [*blocks[:place], [items[0], *block], *blocks[place + 1 :]]
