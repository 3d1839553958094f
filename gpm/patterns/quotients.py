"""The patterns whose counts give another's: those with merged vertices, and those with more edges.

A homomorphism may map several pattern vertices to one. It is then an embedding of a *quotient*, the pattern in which
those vertices are merged. So the embeddings are the homomorphisms less the embeddings of every quotient. The same
holds with some vertices, the *roots*, held at given vertices of the graph.
"""

from collections import Counter
from collections.abc import Hashable, Iterator
from functools import lru_cache
from itertools import combinations

from gpm.patterns.labels import NOTHING, both
from gpm.patterns.pattern import Pattern
from gpm.patterns.symmetry import canonical


@lru_cache(maxsize=4096)
def merged(pattern: Pattern, roots: int) -> Counter[Pattern]:
    """The canonical quotients of a pattern whose first vertices are roots, and in how many ways each arises."""
    found = Counter[Pattern]()
    for block_of, labels in _partitions(pattern, [], []):
        arcs: dict[tuple[int, int], Hashable] = {}
        for (u, v), label in pattern.arcs.items():
            arc = block_of[u], block_of[v]
            arcs[arc] = both(arcs.get(arc, label), label)
        if len(labels) < pattern.size and NOTHING not in arcs.values():
            found[canonical(pattern.like(arcs, labels), tuple(block_of[:roots]))] += 1
    return found


def _partitions(pattern: Pattern, block_of: list[int], labels: list[Hashable]) -> Iterator[tuple[list[int], list]]:
    """Each way to put the remaining vertices in blocks that hold no edge and have a label, with those labels."""
    vertex = len(block_of)
    if vertex == pattern.size:
        yield block_of, labels
        return
    yield from _partitions(pattern, [*block_of, len(labels)], [*labels, pattern.label(vertex)])
    adjacent = {block_of[other] for other in pattern.neighbours[vertex] if other < vertex}
    for block, label in enumerate(labels):
        if block not in adjacent and (shared := both(label, pattern.label(vertex))) != NOTHING:
            yield from _partitions(pattern, [*block_of, block], [*labels[:block], shared, *labels[block + 1 :]])


@lru_cache(maxsize=4096)
def induced_terms(pattern: Pattern, roots: int) -> dict[Pattern, int]:
    """The induced embeddings of a canonical plain pattern, as a sum over the embeddings of those with more edges.

    This is inclusion–exclusion over the missing edges. A set of k of them is reached in k! orders, one edge at a time.
    """
    terms, level, added = dict[Pattern, int](), Counter({pattern: 1}), 0
    while level:
        terms |= {each: (-1) ** added * ways for each, ways in level.items()}
        added, orders = added + 1, Counter[Pattern]()
        for each, ways in level.items():
            for denser in _with_one_more_edge(each, roots):
                orders[denser] += ways
        level = Counter({each: ways // added for each, ways in orders.items()})
    return terms


@lru_cache(maxsize=4096)
def _with_one_more_edge(pattern: Pattern, roots: int) -> list[Pattern]:
    gaps = (pair for pair in combinations(range(pattern.size), 2) if pair not in pattern.arcs)
    return [canonical(Pattern.plain_of((*pattern.edges, gap)), tuple(range(roots))) for gap in gaps]
