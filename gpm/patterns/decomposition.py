"""Counting a pattern without enumerating it: the cheapest formula of tables for its embeddings.

The embeddings are the homomorphisms less the embeddings of the quotients. The homomorphisms are summed over a tree
decomposition. Taking one or two vertices out of a pattern cuts the rest into *pieces*, whose matches are independent.
So each piece becomes a table on the vertices that it hangs on, and the tables are multiplied. A piece that no two
vertices cut any further is a bag that needs a search, unless it is a triangle with a root joined to its corners.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import permutations

from gpm.patterns import costs, quotients, tables
from gpm.patterns.costs import LARGE_GRAPH, Scale
from gpm.patterns.labels import accepted
from gpm.patterns.pattern import Pattern
from gpm.patterns.symmetry import canonical
from gpm.patterns.tables import ARC, ONE, TOTAL, VERTEX, Count, Roots, Table

MAX_DECOMPOSED = 8  # With more vertices, the quotients are too many, and as hard as the pattern itself.
MAX_INDUCED = 6  # With more, so are the patterns that have more edges.

Piece = frozenset[int]


def is_clique(pattern: Pattern) -> bool:
    return pattern.plain and len(pattern.centres) == pattern.size


def is_short_cycle(pattern: Pattern) -> bool:
    return pattern.plain and pattern.size in (4, 5) and all(len(others) == 2 for others in pattern.neighbours)


def is_local(formula: Table) -> bool:
    """Whether a formula needs only the triangles, short cycles and cliques that the order by degree makes cheap."""
    return not formula.passes and all(is_clique(count.pattern) and count.kind == TOTAL for count in formula.searches)


@lru_cache(maxsize=1024)
def comes_apart(count: Count) -> bool:
    """Whether a count has a formula that does not just search for its pattern. That is the same on every graph."""
    pattern = count.pattern
    if is_clique(pattern):
        return True
    if count.induced:
        return pattern.plain and pattern.size <= MAX_INDUCED
    return pattern.size <= MAX_DECOMPOSED and any(homomorphisms(*key, LARGE_GRAPH) for key in _not_induced(count))


@lru_cache(maxsize=1024)
def decompose(count: Count, scale: Scale) -> Table:
    """The formula of a count that `comes_apart`."""
    pattern = count.pattern
    has_own_count = is_clique(pattern) or (is_short_cycle(pattern) and count.kind == TOTAL)
    if count.induced or has_own_count:
        return formulas((count,), scale)[0]
    planner, rooted = _Planner(scale, folding=True), _not_induced(count).items()
    return tables.combination([(planner.by_homomorphisms(*key) or planner.embeddings(*key), n) for key, n in rooted])


@lru_cache(maxsize=256)
def formulas(counts: tuple[Count, ...], scale: Scale, folding: bool = True) -> list[Table]:
    """The cheapest formulas for some counts, which share their tables. Without `folding`, they only add up searches."""
    planner, expanded = _Planner(scale, folding), [_not_induced(count) for count in counts]
    for key in sorted((key for terms in expanded for key in terms), key=lambda key: key[0].size):
        planner.embeddings(*key)
    return [tables.combination([(planner.embeddings(*key), times) for key, times in each.items()]) for each in expanded]


def _not_induced(count: Count) -> dict[tuple[Pattern, int], int]:
    """A count as a sum over canonical patterns that need not be induced, each with its number of roots."""
    terms: dict[tuple[Pattern, int], int] = {}
    for roots, times in count.roots:
        pattern = canonical(count.pattern, roots)
        for each, more in (quotients.induced_terms(pattern, len(roots)) if count.induced else {pattern: 1}).items():
            terms[each, len(roots)] = terms.get((each, len(roots)), 0) + times * more
    return terms


class _Planner:
    """Chooses for one canonical pattern after another between a search and its homomorphisms."""

    def __init__(self, scale: Scale, folding: bool) -> None:
        self.scale, self.folding = scale, folding
        self.chosen: dict[tuple[Pattern, int], Table] = {}
        self.paid: dict[Table, None] = {}
        """The tables of the choices so far, which cost a later one nothing."""

    def embeddings(self, pattern: Pattern, roots: int) -> Table:
        if (pattern, roots) not in self.chosen:
            self.chosen[pattern, roots] = formula = self._cheapest(pattern, roots)
            self.paid |= formula.steps
        return self.chosen[pattern, roots]

    def by_homomorphisms(self, pattern: Pattern, roots: int) -> Table | None:
        if not (summed := homomorphisms(pattern, roots, self.scale)):
            return None
        return tables.combination([(summed, 1), (self.of_quotients(pattern, roots), -1)])

    def of_quotients(self, pattern: Pattern, roots: int) -> Table:
        """The homomorphisms that are not embeddings."""
        terms = [(self.embeddings(each, roots), ways) for each, ways in quotients.merged(pattern, roots).items()]
        return tables.combination(terms) if terms else Table("sum", roots, detail=())

    def _cheapest(self, pattern: Pattern, roots: int) -> Table:
        searched = tables.search(Count.at(pattern, range(roots)))
        if not self.folding or (is_clique(pattern) and pattern.size > 2 and not roots):
            return searched
        if is_short_cycle(pattern) and not roots:
            return Table(f"cycle{pattern.size}", TOTAL)
        if not (summed := homomorphisms(pattern, roots, self.scale)):
            return searched
        if not is_local(summed) and self._cost(searched) < self._cost(summed):
            return searched
        return self.by_homomorphisms(pattern, roots) or searched

    def _cost(self, table: Table) -> float:
        return costs.of_tables([table], self.scale, self.paid)


@lru_cache(maxsize=4096)
def homomorphisms(pattern: Pattern, roots: int, scale: Scale) -> Table | None:
    """The cheapest table of the homomorphisms of a pattern whose first vertices are roots, unless it is one bag."""
    pieces, everything = _Pieces(pattern, scale), frozenset(range(pattern.size))
    if roots == 2:
        table = pieces.on_arc(everything - {0, 1}, 0, 1)
        ends = tables.tail(pieces.label(0)), tables.flip(tables.tail(pieces.label(1)))
        return table and tables.product(table, *ends)
    if roots == 1:
        return pieces.on_vertex(everything - {0}, 0)
    summed = (pieces.on_vertex(everything - {vertex}, vertex) for vertex in range(pattern.size))
    return pieces.cheapest(tables.total(table) for table in summed if table)


class _Pieces:
    """The cheapest tables for the pieces of one pattern. None stands for one that would search for the whole pattern.

    A method takes some *inner* vertices and those that they hang on. Its table sums over the matches of the former.
    """

    def __init__(self, pattern: Pattern, scale: Scale) -> None:
        self.pattern, self.scale, self.neighbours = pattern, scale, pattern.neighbours
        self.hanging: Callable[[Piece, int], Table | None] = cache(self._hanging)
        self.bridge: Callable[[Piece, int, int], Table | None] = cache(self._bridge)
        self.last_step: Callable[[Piece, int, int], Table | None] = cache(self._last_step)
        self.pieces: Callable[[Piece], list[tuple[Piece, Piece]]] = cache(self._pieces)

    def cheapest(self, options: Iterator[Table]) -> Table | None:
        return min(options, key=lambda table: costs.of_tables([table], self.scale), default=None)

    def label(self, vertex: int) -> Table:
        demand = self.pattern.label(vertex)
        return ONE if accepted(demand) is None else Table("label", VERTEX, detail=demand)

    def on_vertex(self, inner: Piece, u: int) -> Table | None:
        """A table of vertices, with the label of u."""
        return _product([self.label(u), *(self.hanging(piece, u) for piece, _ in self.pieces(inner))])

    def on_arc(self, inner: Piece, u: int, v: int) -> Table | None:
        """A table of arcs for two adjacent vertices, with the arcs between them but without their own labels."""
        factors: list[Table | None] = [self._arc(u, v), tables.flip(self._arc(v, u))]
        if not self.pattern.directed:
            factors.pop()
        for piece, ends in self.pieces(inner):
            if len(ends) == 2:
                factors.append(self.bridge(piece, u, v))
            elif table := self.hanging(piece, min(ends)):
                factors.append(tables.tail(table) if u in ends else tables.flip(tables.tail(table)))
            else:
                return None
        return _product(factors)

    def _arc(self, u: int, v: int) -> Table:
        pattern = self.pattern
        if (u, v) not in pattern.arcs or (not pattern.directed and accepted(pattern.arcs[u, v]) is None):
            return ONE
        return Table("arc", ARC, detail=pattern.arcs[u, v], symmetric=not pattern.directed)

    def _towards(self, inner: Piece, u: int, v: int) -> Table | None:
        """`on_arc` with the label of v, which is summed over next."""
        return _product([self.on_arc(inner, u, v), tables.flip(tables.tail(self.label(v)))])

    def _on_pair(self, inner: Piece, root: int, x: int) -> Table | None:
        """A table of pairs, with the label of x."""
        if x in self.neighbours[root]:
            return (on_arc := self._towards(inner, root, x)) and tables.start(on_arc)
        own = frozenset().union(*(piece for piece, ends in self.pieces(inner) if root not in ends))
        found = [self.last_step(piece, root, x) for piece, ends in self.pieces(inner) if root in ends]
        if not all(found) or not (weight := self.on_vertex(own, x)):
            return None
        # The shortest walks decide which pairs there are. The others are only looked up for those pairs.
        steps, depth = list(filter(None, found)), min(step.depth for step in found if step)
        table: Table | None = tables.product(*(step for step in steps if step.depth == depth))
        for step in steps:
            table = table and (table if step.depth == depth else _pulled(table, step))
        return table and tables.scale(table, weight)

    def _hanging(self, piece: Piece, u: int) -> Table | None:
        """A table of vertices for a piece that hangs on one vertex."""

        def options() -> Iterator[Table]:
            for x in sorted(piece):
                if x in self.neighbours[u]:
                    if table := self._towards(piece - {x}, u, x):
                        yield tables.leaf(table)
                elif table := self._on_pair(piece - {x}, u, x):
                    yield tables.rows(table)

        return self._or_search(self.cheapest(options()), piece, (u,))

    def _bridge(self, piece: Piece, u: int, v: int) -> Table | None:
        """A table of arcs for a piece that hangs on both ends of an edge."""

        def options() -> Iterator[Table]:
            for x in sorted(piece & self.neighbours[u] & self.neighbours[v]):
                if sides := self._sides(piece, u, x, v):
                    left, right = self._towards(sides[0], u, x), self.on_arc(sides[1], v, x)
                    if left and right:
                        yield tables.ear(left, right)
            for root, x, turn in (u, v, lambda table: table), (v, u, tables.flip):
                step = self.last_step(piece, root, x)
                if step == tables.push(tables.push(tables.start(ONE), ONE), ONE):
                    yield tables.HANDLE
                elif step and step.depth > 2 and (pulled := _pulled(tables.start(ONE), step)):
                    yield turn(tables.arcs(pulled))

        return self._or_search(self.cheapest(options()), piece, (u, v))

    def _last_step(self, piece: Piece, root: int, x: int) -> Table | None:
        """A table of pairs for a piece between the root and x. It reaches x along an edge, or across a triangle."""

        def options() -> Iterator[Table]:
            near = sorted(piece & self.neighbours[x])
            for y in near:
                if sides := self._sides(piece, root, y, x):
                    pairs, arcs = self._on_pair(sides[0], root, y), self.on_arc(sides[1], y, x)
                    if pairs and arcs:
                        yield tables.push(pairs, arcs)
            for y, z in permutations(near if self.scale.lists_triangles else (), 2):
                if z in self.neighbours[y] and (table := self._across(piece, root, y, z, x)):
                    yield table

        return self.cheapest(options())

    def _across(self, piece: Piece, root: int, y: int, z: int, x: int) -> Table | None:
        """The table of a piece if each of its other parts hangs on two of these four, but not on the root and x."""
        sides = dict.fromkeys([(root, y), (root, z), (y, z), (y, x), (z, x)], frozenset[int]())
        for part, ends in self.pieces(piece - {y, z}):
            if not (side := next((side for side in sides if ends <= set(side)), None)):
                return None
            sides[side] |= part
        if any(root not in self.neighbours[end] and not self.neighbours[root] & sides[root, end] for end in (y, z)):
            return None
        found = [(self._on_pair if u == root else self.on_arc)(inner, u, v) for (u, v), inner in sides.items()]
        return tables.cross(*filter(None, found)) if all(found) else None

    def _sides(self, piece: Piece, u: int, middle: int, v: int) -> tuple[Piece, Piece] | None:
        """If no part of a piece less its middle hangs on both u and v: the parts not hanging on v, and the rest."""
        parts = self.pieces(piece - {middle})
        if any(u in ends and v in ends for _, ends in parts):
            return None
        beyond = frozenset().union(*(part for part, ends in parts if v in ends))
        return piece - {middle} - beyond, beyond

    def _or_search(self, best: Table | None, piece: Piece, roots: Roots) -> Table | None:
        """The homomorphisms of a piece are also the embeddings of it and of its quotients, which searches find."""
        if len(piece) + len(roots) == self.pattern.size or (best and is_local(best)):
            return best
        bag = canonical(self.pattern.among([*roots, *sorted(piece)]), tuple(range(len(roots))))
        searched = tables.search(Count.at(bag, range(len(roots))))
        merged = _Planner(self.scale, folding=True).of_quotients(bag, len(roots))
        return self.cheapest(filter(None, (best, tables.combination([(searched, 1), (merged, 1)]))))

    def _pieces(self, inner: Piece) -> list[tuple[Piece, Piece]]:
        """The connected pieces of some vertices, each with the other vertices that it hangs on."""
        left, found = set(inner), []
        while left:
            piece, around = {min(left)}, self.neighbours[min(left)]
            while more := (around & left) - piece:
                piece |= more
                around = around.union(*(self.neighbours[vertex] for vertex in more))
            found.append((frozenset(piece), around - piece))
            left -= piece
        return found


def _pulled(mask: Table, step: Table) -> Table | None:
    """The product of a table of pairs and a deeper one, if that can be looked up without being stored."""
    return tables.pull(mask, step.operands[0], tables.flip(step.operands[1])) if step.operation == "push" else None


def _product(factors: Sequence[Table | None]) -> Table | None:
    return tables.product(*filter(None, factors)) if all(factors) else None
