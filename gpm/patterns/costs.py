"""What tables and searches cost, in look-ups of a vertex among another's neighbours. The constants are estimates."""

from collections.abc import Container, Iterable
from functools import lru_cache
from math import log2
from typing import NamedTuple

from gpm.patterns import tables
from gpm.patterns.ordering import NEAR, USUAL_DEGREE, Order, Shape, cheapest_order
from gpm.patterns.pattern import MAX_LABELLED, Pattern
from gpm.patterns.symmetry import break_symmetry
from gpm.patterns.tables import Count, Table

LAUNCH = 1e6  # An H100 makes about so many look-ups while the host launches a kernel.
LEVEL_LAUNCHES, PASS_LAUNCHES = 25, 15  # For each level of a search, and for each operation that reads lists.
ATOMIC = 2  # Adding to a table of pairs.
SLOT = 3  # Clearing a slot of such a table, and reading it again.
MATRIX_GAIN = 8  # A search in local graphs is so much faster than one on lists.
CROWDING = 3  # The edge of a random triangle has so many times the triangles of a random edge.
FEW_TRIANGLES = NEAR / 4  # The usual closure serves all but the graphs that are this far below it.
# For each arc, as a multiple of the typical degree. The order by degree spares these operations most of the wedges.
ORIENTED = {"triangles": 1 / 8, "ear": 1 / 2, "handle": 1.0, "cycle4": 1 / 2, "cycle5": 8.0}


class Scale(NamedTuple):
    """What the model knows of a graph. The numbers are rounded to powers of two, so that graphs share their plans."""

    vertices: float
    arcs: float
    shape: Shape
    lists_triangles: bool = True
    """Whether there may be room for a list of all the triangles."""

    @classmethod
    def of(
        cls, vertices: int, edges: int, degree: float, lesser_degree: float | None = None, triangles: int | None = None
    ) -> "Scale":
        shape = Shape(rounded(max(degree, 2.0)), None, lesser_degree and rounded(lesser_degree))
        if triangles is not None:
            near = CROWDING * 3 * (triangles + 1) / edges / min(shape.degree, USUAL_DEGREE)
            shape = shape._replace(near=rounded(near) if near < FEW_TRIANGLES else NEAR)
        return cls(rounded(max(vertices, 2)), rounded(max(2 * edges, 2)), shape)

    @property
    def degree(self) -> float:
        return self.shape.degree

    def pairs(self, depth: int) -> float:
        """How many pairs of vertices a walk of this length joins."""
        return min(self.arcs * self.degree ** (depth - 1), self.vertices**2)

    def steps(self, depth: int) -> float:
        """The ways to go one step further from those pairs."""
        return min(self.pairs(depth) * self.degree, self.vertices * self.arcs)


LARGE_GRAPH = Scale(2.0**20, 2.0**25, Shape(128.0))  # For choices that the graph hardly moves.


def rounded(number: float) -> float:
    return 2.0 ** round(log2(number))


def of_tables(wanted: Iterable[Table], scale: Scale, paid: Container[Table] = ()) -> float:
    """The cost of some tables and of all that they need, without what is `paid` for already."""
    return sum(of_step(step, scale) for step in tables.steps_of(wanted) if step not in paid)


@lru_cache(maxsize=1 << 16)
def of_step(table: Table, scale: Scale) -> float:
    """The cost of a table, given its operands."""
    operation, wedges = table.operation, scale.arcs * min(scale.degree, USUAL_DEGREE)
    if operation == "one":
        return 0.0
    if operation == "search":
        return of_search(table.detail, scale)
    if operation in ORIENTED:
        return PASS_LAUNCHES * LAUNCH + wedges * ORIENTED["triangles" if table == tables.TRIANGLES else operation]
    if table.kind == tables.PAIR:
        each_step = {"push": ATOMIC, "pull": 1, "cross": scale.shape.near * min(scale.degree, USUAL_DEGREE)}.get(
            operation, 0
        )
        reads = scale.steps(table.operands[0].depth) * each_step
        return PASS_LAUNCHES * LAUNCH * (1 + 2 * (operation == "cross")) + reads + SLOT * scale.pairs(table.depth)
    on_arcs = any(each.kind == tables.ARC and each != tables.ONE for each in (table, *table.operands))
    return max(len(table.operands) - 1, 1) * (LAUNCH + (scale.arcs if on_arcs else scale.vertices))


def of_search(count: Count, scale: Scale, selectivity: tuple[float, ...] | None = None) -> float:
    """The cost of finding a count by a search for each of its roots."""
    pattern, shape, cost = count.pattern, scale.shape._replace(selectivity=selectivity), 0.0
    in_matrices = pattern.plain and pattern.size > 3 and bool(pattern.centres) and count.kind == tables.TOTAL
    for roots, _ in count.roots:
        per_vertex, order = cheapest_order(pattern, shape, 1 if count.induced else MAX_LABELLED, (), frozenset(roots))
        work = per_vertex * scale.arcs / min(scale.degree, USUAL_DEGREE)
        factor = _symmetry(pattern, order, bool(roots))
        cost += LEVEL_LAUNCHES * LAUNCH * len(order.core) + work / factor / (MATRIX_GAIN if in_matrices else 1)
    return cost


@lru_cache(maxsize=4096)
def _symmetry(pattern: Pattern, order: Order, rooted: bool) -> int:
    return break_symmetry(pattern, order.core, apart=order.tail * rooted).factor
