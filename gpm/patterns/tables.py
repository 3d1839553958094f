"""Formulas for counts of homomorphisms. Each is a *table*: an operation on other tables, which patterns share.

A table holds one number, or one for each vertex u, for each arc (u, v), or for each pair (r, x) of vertices that a
short walk joins. Tables of pairs are large, so they exist only for a block of their first vertices r at a time.

| Operation | Value                                                                         |
| --------- | ----------------------------------------------------------------------------- |
| one       | 1                                                                             |
| label     | 1 if u has a label that meets a demand, and else 0                            |
| arc       | 1 if the graph has the arc from u to v, with a label that meets a demand      |
| product   | The product of its operands                                                   |
| sum       | The sum of its operands, each times a coefficient                             |
| total     | The sum of all the values of its operand                                      |
| tail      | f(u) at each arc (u, v)                                                       |
| flip      | f(v, u)                                                                       |
| leaf      | The sum of f(u, v) over v                                                     |
| ear       | The sum of f(u, x) g(v, x) over the triangles u, v, x                         |
| handle    | The walks of three steps from u to v                                          |
| start     | f(r, x) for an arc, as a table of pairs                                       |
| push      | The sum of f(r, y) g(y, x) over the arcs (y, x)                               |
| pull      | f(r, x) times the sum of g(r, y) h(x, y) over the arcs (x, y)                 |
| cross     | The sum of f(r, y) g(r, z) h(y, z) i(y, x) j(z, x) over the triangles x, y, z |
| hashed    | f(r, x) for an arc, kept as a table of depth 2, in which it can be looked up  |
| scale     | f(r, x) g(x)                                                                  |
| rows      | The sum of f(r, x) over x                                                     |
| arcs      | f(r, x) where that is an arc                                                  |
| search    | What a search finds for a `Count`                                             |
"""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from gpm.patterns.pattern import Pattern

TOTAL, VERTEX, ARC, PAIR = range(4)
"""What a table has a value for. But for PAIR, this is the number of its vertices."""

Roots = tuple[int, ...]
"""No vertex of a pattern, one, or two that are adjacent."""


class Count(NamedTuple):
    """The embeddings of a pattern: in all, or for each vertex or arc those that map some roots to it."""

    pattern: Pattern
    induced: bool = False
    roots: tuple[tuple[Roots, int], ...] = (((), 1),)
    """The count is a sum over these roots, each with a coefficient."""

    @classmethod
    def at(cls, pattern: Pattern, roots: Iterable[int], induced: bool = False) -> "Count":
        return cls(pattern, induced, ((tuple(roots), 1),))

    @property
    def kind(self) -> int:
        return len(self.roots[0][0])


@dataclass(frozen=True, eq=False)
class Table:
    """Make one with the functions below, which give equal formulas the same spelling."""

    operation: str
    kind: int
    operands: tuple["Table", ...] = ()
    detail: Any = None
    symmetric: bool = False
    """Whether it is a table of arcs that is known to have the same value for (u, v) and (v, u)."""
    depth: int = 0
    """For a table of pairs, the length of a walk that joins each pair whose value is not zero."""

    @cached_property
    def name(self) -> str:
        """The same for equal formulas, in every process."""
        spelling = repr((self.operation, self.kind, [each.name for each in self.operands], self.detail))
        return hashlib.sha256(spelling.encode()).hexdigest()[:24]

    def __hash__(self) -> int:
        return hash(self.name)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Table) and self.name == other.name

    @cached_property
    def steps(self) -> dict["Table", None]:
        """The tables that this one needs, each after its operands, and itself last."""
        return steps_of(self.operands) | {self: None}

    @property
    def searches(self) -> list[Count]:
        return [step.detail for step in self.steps if step.operation == "search"]

    @property
    def from_pairs(self) -> bool:
        """Whether it is the result of a pass over the tables of pairs."""
        return self.operation in ("rows", "arcs")

    @cached_property
    def passes(self) -> int:
        """How many passes over tables of pairs it needs, one after another."""
        return max((each.passes for each in self.operands), default=0) + self.from_pairs


ONE = Table("one", ARC, symmetric=True)
HANDLE = Table("handle", ARC, symmetric=True)


def steps_of(tables: Iterable[Table]) -> dict[Table, None]:
    """All that some tables need, each after its operands."""
    steps: dict[Table, None] = {}
    for table in tables:
        steps |= table.steps
    return steps


def product(*factors: Table) -> Table:
    flat = [each for factor in factors for each in (factor.operands if factor.operation == "product" else [factor])]
    flat = sorted((each for each in flat if each != ONE), key=lambda each: (not each.symmetric, each.name))
    if len(flat) < 2:
        return flat[0] if flat else ONE
    return Table("product", flat[0].kind, tuple(flat), None, flat[-1].symmetric, flat[0].depth)


def combination(terms: Sequence[tuple[Table, int]]) -> Table:
    """The sum of some tables, each times its coefficient."""
    flat: dict[Table, int] = {}
    for table, times in terms:
        for each, more in terms_of(table):
            flat[each] = flat.get(each, 0) + times * more
    flat = {table: times for table, times in flat.items() if times}
    if list(flat.values()) == [1]:
        return next(iter(flat))
    return Table("sum", terms[0][0].kind, tuple(flat), tuple(flat.values()), all(each.symmetric for each in flat))


def terms_of(table: Table) -> Iterable[tuple[Table, int]]:
    """A table as a sum of others, each with its coefficient."""
    return zip(table.operands, table.detail, strict=True) if table.operation == "sum" else [(table, 1)]


def total(table: Table) -> Table:
    while table.operation in ("leaf", "flip"):
        (table,) = table.operands
    return Table("total", TOTAL, (table,))


def tail(table: Table) -> Table:
    return table if table == ONE else Table("tail", ARC, (table,))


def flip(table: Table) -> Table:
    if table.symmetric:
        return table
    if table.operation == "product":
        return product(*map(flip, table.operands))
    return table.operands[0] if table.operation == "flip" else Table("flip", ARC, (table,))


def leaf(table: Table) -> Table:
    return Table("leaf", VERTEX, (table,))


def ear(left: Table, right: Table) -> Table:
    if left.name > right.name:
        return flip(ear(right, left))
    return Table("ear", ARC, (left, right), symmetric=left == right)


TRIANGLES = ear(ONE, ONE)


def start(table: Table) -> Table:
    return Table("start", PAIR, (table,), depth=1)


def push(pairs: Table, arcs: Table) -> Table:
    return Table("push", PAIR, (pairs, arcs), depth=pairs.depth + 1)


def pull(mask: Table, pairs: Table, arcs: Table) -> Table:
    return Table("pull", PAIR, (mask, pairs, arcs), depth=mask.depth)


def cross(first: Table, second: Table, between: Table, from_first: Table, from_second: Table) -> Table:
    second = Table("hashed", PAIR, (second,), depth=2) if second.depth == 1 else second
    return Table("cross", PAIR, (first, second, between, from_first, from_second), depth=first.depth + 1)


def scale(pairs: Table, vertices: Table) -> Table:
    return pairs if vertices == ONE else Table("scale", PAIR, (pairs, vertices), depth=pairs.depth)


def rows(pairs: Table) -> Table:
    return Table("rows", VERTEX, (pairs,))


def arcs(pairs: Table) -> Table:
    return Table("arcs", ARC, (pairs,))


def search(count: Count) -> Table:
    pattern = count.pattern
    return Table("search", count.kind, detail=count, symmetric=pattern.plain and len(pattern.centres) == pattern.size)
