"""Counting a plain pattern without enumerating it.

A homomorphism may map several pattern vertices to one. Those of many patterns can be summed from local counts, by
folding one piece of the pattern after another into a weight on a vertex or an edge. The embeddings are what is left
when those of every pattern with merged vertices are taken away.
"""

from collections import Counter
from functools import cache
from itertools import combinations
from typing import Literal, NamedTuple

from gpm.patterns.pattern import Pattern
from gpm.patterns.program import partitions
from gpm.patterns.symmetry import canonical

MAX_FOLDED = 7  # With more vertices, the merged patterns are too many, and as hard as the pattern itself.
MAX_INDUCED = 5  # With more, so are the patterns that have more edges.


class Fold(NamedTuple):
    """A piece of a pattern, and the vertex or the edge that it hangs on.

    A "leaf" has one neighbour, an "ear" two adjacent ones, and a "handle" is a path of two vertices beside an edge.
    """

    kind: Literal["leaf", "ear", "handle"]
    piece: tuple[int, ...]
    onto: tuple[int, ...]


@cache
def folds(pattern: Pattern) -> tuple[Fold, ...] | None:
    """Folds that leave one edge of the pattern, if there are such."""
    if pattern.size > MAX_FOLDED:
        return None
    left = {vertex: set(others) for vertex, others in enumerate(pattern.neighbours)}
    weighted: set[frozenset[int]] = set()
    chosen = []

    def bare(piece: tuple[int, ...]) -> bool:
        return not any(weight & set(piece) for weight in weighted)

    while len(left) > 2:
        thin = {x: others for x, others in left.items() if len(others) == 2}
        ears = [Fold("ear", (x,), (u, v)) for x, (u, v) in thin.items() if v in left[u]]
        options = [
            *(ear for ear in ears if bare(ear.piece)),  # These need only the triangles on each edge.
            *(Fold("leaf", (x,), tuple(others)) for x, others in left.items() if len(others) == 1),
            *(
                Fold("handle", (x, y), (u, v))
                for x, y in combinations(thin, 2)
                for u in thin[x] - {y}
                for v in thin[y] - {x}
                if y in thin[x] and v in left[u] and bare((x, y))
            ),
            *ears,
        ]
        if not options:
            return None
        chosen.append(fold := options[0])
        left = {x: others - set(fold.piece) for x, others in left.items() if x not in fold.piece}
        weighted = {weight for weight in weighted if not weight & set(fold.piece)} | {frozenset(fold.onto)}
    return tuple(chosen)


@cache
def merged(pattern: Pattern) -> Counter[Pattern]:
    """The patterns that merging some non-adjacent vertices gives, and in how many ways."""
    found = Counter[Pattern]()
    for blocks in partitions(range(pattern.size)):
        block_of = {vertex: place for place, block in enumerate(blocks) for vertex in block}
        if len(blocks) < pattern.size and all(block_of[u] != block_of[v] for u, v in pattern.edges):
            found[canonical(Pattern.plain_of((block_of[u], block_of[v]) for u, v in pattern.edges))] += 1
    return found


@cache
def induced_terms(pattern: Pattern) -> dict[Pattern, int]:
    """The induced embeddings as a sum over those of patterns with more edges: inclusion–exclusion on the gaps."""
    gaps = [pair for pair in combinations(range(pattern.size), 2) if pair not in pattern.edges]
    terms = Counter[Pattern]()
    for size in range(len(gaps) + 1):
        for added in combinations(gaps, size):
            terms[canonical(Pattern.plain_of((*pattern.edges, *added)))] += (-1) ** size
    return dict(terms)
