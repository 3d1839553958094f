"""The triad census of a directed graph: its induced subgraphs of three connected vertices, by type.

Six of the seven closed triads are searched for, and the last is what they leave of the underlying graph's triangles.
Any two neighbours of a vertex make an open triad with it, unless they are a corner of a closed one. So the open triads
follow from the degrees.
"""

from collections import Counter
from itertools import combinations

import torch

from gpm.graph.cleaning import count_ends
from gpm.mining.cliques import counting as cliques
from gpm.mining.engine.prepared import PreparedGraph
from gpm.mining.subgraphs import planning, searching
from gpm.patterns.names import triads
from gpm.patterns.pattern import Pattern
from gpm.patterns.symmetry import automorphisms
from gpm.runtime.context import Context
from gpm.runtime.plan import Plan

# A tie says whether a vertex has an arc to a neighbour, and whether it has one from it.
Tie = tuple[bool, bool]
IN, OUT, MUTUAL = (False, True), (True, False), (True, True)
UNSEARCHED = "030T"  # It is the commonest closed triad where few arcs are mutual.
VERTEX_BYTES = 64  # The int64 counts of a vertex's ties, and their products.


def census(asked: Plan, prepared: PreparedGraph, context: Context) -> dict[str, int]:
    """The number of each of the 13 connected triads."""
    prepared = planning.for_decomposition(prepared, asked, context, folding=False)
    counts = _closed(asked.replace(shortcuts=None), prepared, context)
    wedges = _wedges(prepared, context)
    for name, count in counts.items():
        for corner in _corners(triads()[name]):
            wedges[corner] -= count
    return {name: counts[name] if name in counts else wedges[_corners(triad)[0]] for name, triad in triads().items()}


def _closed(asked: Plan, prepared: PreparedGraph, context: Context) -> dict[str, int]:
    """A search is skipped if no triangle is left for it, or if the graph has too few mutual pairs."""
    closed = {name: triad for name, triad in triads().items() if len(triad.centres) == 3}
    counts, share = dict.fromkeys(closed, 0), 1 / len(closed)
    mutual = prepared.source.num_edges - prepared.graph.num_edges
    left = cliques.count(3, asked, prepared, context.subtask()) if prepared.graph.num_edges else 0
    for name, triad in closed.items():
        if name != UNSEARCHED and left and len(triad.edges) - 3 <= mutual:
            counts[name] = searching.embeddings(triad, True, asked, prepared, context.subtask()) // automorphisms(triad)
            left -= counts[name]
        context.advance(share)
    return counts | {UNSEARCHED: left}


def _corners(triad: Pattern) -> list[tuple[Tie, ...]]:
    """The two ties, sorted, of each vertex that has two."""
    return [
        tuple(sorted(((centre, end) in triad.arcs, (end, centre) in triad.arcs) for end in triad.neighbours[centre]))
        for centre in triad.centres
    ]


def _wedges(prepared: PreparedGraph, context: Context) -> Counter[tuple[Tie, ...]]:
    """The pairs of neighbours of all vertices, by their two ties. No sum passes 2**62."""
    source, at_once = prepared.source, max(context.budget // 2 // VERTEX_BYTES, 1)
    leaving = count_ends(source._edges[:, 0].split(at_once), source.num_vertices, source.device)
    degrees = (each.split(at_once) for each in (source._degrees, prepared.graph._degrees, leaving))
    wedges: Counter[tuple[Tie, ...]] = Counter()
    for arcs, neighbours, out in zip(*degrees, strict=True):
        mutual = (arcs - neighbours).long()
        ties = {IN: (neighbours - out).long(), OUT: out - mutual, MUTUAL: mutual}
        sums = {(a, b): (ties[a] * ties[b]).sum() for a, b in combinations(ties, 2)}
        sums |= {(a, a): (ties[a] * (ties[a] - 1) // 2).sum() for a in ties}
        wedges.update(dict(zip(sums, torch.stack(list(sums.values())).tolist(), strict=True)))
    return wedges
