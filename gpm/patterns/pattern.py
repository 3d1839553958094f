"""A small connected graph to look for."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from gpm.errors import InputError
from gpm.patterns.labels import overlap_classes

MAX_PLAIN = 10  # Past this, a search without labels to narrow it never ends.
MAX_LABELLED = 32  # Each vertex has a bit in a word of candidates.


@dataclass(frozen=True)
class Pattern:
    """A pattern, with its vertices numbered from zero. Make one with `gpm.pattern`."""

    names: tuple[Hashable, ...]
    """The user's own names of the vertices, in the order of a listing's columns."""
    edges: tuple[tuple[int, int], ...]
    """Sorted. An undirected edge stands once, with its smaller end first."""
    directed: bool = False
    labels: tuple[Hashable, ...] | None = None
    edge_labels: tuple[Hashable, ...] | None = None

    def __post_init__(self) -> None:
        check_size(self.size, labelled=self.labels is not None)
        if not self.edges:
            raise InputError("a pattern needs at least one edge")
        reached = {0}
        while frontier := set().union(*(self.neighbours[vertex] for vertex in reached)) - reached:
            reached |= frontier
        if apart := set(range(self.size)) - reached:
            raise InputError(
                f"a pattern must be connected, but no path joins {self.names[0]!r} to {self.names[min(apart)]!r}"
            )

    @classmethod
    def plain_of(cls, edges: Iterable[tuple[int, int]]) -> "Pattern":
        """The undirected pattern without labels on the vertices 0, 1, … that these edges join."""
        simple = sorted({(min(edge), max(edge)) for edge in edges})
        return cls(tuple(range(1 + max(end for _, end in simple))), tuple(simple))

    def like(self, arcs: Mapping[tuple[int, int], Hashable], labels: Sequence[Hashable]) -> "Pattern":
        """A pattern of the same kind on the vertices 0, 1, …, from its `arcs` and a label for each vertex."""
        edges = tuple(sorted((u, v) for u, v in arcs if self.directed or u < v))
        edge_labels = self.edge_labels and tuple(arcs[edge] for edge in edges)
        return Pattern(tuple(range(len(labels))), edges, self.directed, self.labels and tuple(labels), edge_labels)

    def among(self, vertices: Sequence[int]) -> "Pattern":
        """The part of the pattern on some of its vertices, which are numbered in this order."""
        number = {vertex: place for place, vertex in enumerate(vertices)}
        arcs = {(number[u], number[v]): label for (u, v), label in self.arcs.items() if u in number and v in number}
        return self.like(arcs, [self.label(vertex) for vertex in vertices])

    @property
    def size(self) -> int:
        return len(self.names)

    @property
    def plain(self) -> bool:
        """Whether it is undirected and has no labels."""
        return not self.directed and self.labels is None and self.edge_labels is None

    @cached_property
    def neighbours(self) -> tuple[frozenset[int], ...]:
        """Of each vertex, in either direction."""
        return tuple(frozenset(u + v - x for u, v in self.edges if x in (u, v)) for x in range(self.size))

    @cached_property
    def arcs(self) -> dict[tuple[int, int], Hashable]:
        """The label of each arc, or None. An undirected edge is two arcs."""
        arcs = dict(zip(self.edges, self.edge_labels or [None] * len(self.edges), strict=True))
        return arcs if self.directed else arcs | {(v, u): label for (u, v), label in arcs.items()}

    @property
    def centres(self) -> list[int]:
        """The vertices that are adjacent to all others."""
        return [vertex for vertex, others in enumerate(self.neighbours) if len(others) == self.size - 1]

    @property
    def is_tree(self) -> bool:
        return sum(map(len, self.neighbours)) == 2 * (self.size - 1)

    def label(self, vertex: int) -> Hashable:
        return self.labels and self.labels[vertex]

    @cached_property
    def label_classes(self) -> tuple[int, ...]:
        """A number for each vertex. Two with different numbers can never match the same vertex of a graph."""
        return overlap_classes([self.label(vertex) for vertex in range(self.size)])

    @cached_property
    def first_twins(self) -> tuple[int, ...]:
        """For each vertex, the first that has the same label and the same arcs to the same neighbours."""
        ends: list[set[tuple]] = [set() for _ in self.names]
        for (u, v), label in self.arcs.items():
            ends[u].add((v, True, label))
            ends[v].add((u, False, label))
        first: dict[tuple, int] = {}
        return tuple(first.setdefault((self.label(v), frozenset(own)), v) for v, own in enumerate(ends))


def check_size(size: int, labelled: bool) -> None:
    """Refuse a pattern that has too many vertices."""
    if size > (MAX_LABELLED if labelled else MAX_PLAIN):
        raise InputError(
            f"a pattern of {size:,} vertices is past the limit of {MAX_PLAIN}, or {MAX_LABELLED} with vertex labels"
        )
