"""Which matches of a pattern count: those through some anchors, and one for each occurrence.

Breaking the symmetry of a pattern leaves one match of each occurrence, as long as no vertex or edge of the graph can
meet two different demands. With anchors or with a choice of labels, it can. An automorphism of the bare pattern may
then turn a match into another of the same occurrence, its *rival*. Of those, only one is kept: the one with the least
demand at the lowest vertex at which their demands differ, or else at the lowest such edge.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import lru_cache, reduce
from typing import NamedTuple

import torch
from torch import Tensor

from gpm.errors import InputError
from gpm.graph.labels import pair_keys
from gpm.kernels.lanes import as_int32, power_of_two
from gpm.mining.engine.prepared import PreparedGraph
from gpm.mining.subgraphs import data_graph
from gpm.mining.subgraphs.candidates import Candidates, ranked_codes
from gpm.patterns.labels import ANY, NOTHING, OneOf, accepted, accepted_codes, both, overlap_classes
from gpm.patterns.pattern import Pattern
from gpm.patterns.symmetry import generators
from gpm.runtime.device import to_device

MAX_RIVALS = 5040  # Each costs a few launches for every batch of matches.


class Anchors(NamedTuple):
    """The vertices of the graph that one vertex of the pattern may take."""

    vertex: int
    mask: Tensor
    """In line with `graph.ids`."""
    size: int


class Rival(NamedTuple):
    """Where the demands that an automorphism brings to a pattern differ from its own."""

    vertices: tuple[tuple[int, int], ...]
    """Each such vertex, with the vertex whose demand it gets."""
    edges: tuple[tuple[tuple[int, int], Hashable], ...]
    """Each such edge, with the demand that it gets."""


class Selection(NamedTuple):
    anchors: tuple[Anchors, ...]
    """The pattern's labels refer to them by their places here."""
    rivals: tuple[Rival, ...]

    @classmethod
    def of(cls, pattern: Pattern, anchors: Sequence[Anchors], once: bool) -> "Selection | None":
        """What a search must select, if anything. With `once`, it counts occurrences and not embeddings."""
        fixed = tuple(each.vertex for each in anchors if each.size == 1)  # No other vertex can take its one anchor.
        rivals = _rivals(pattern, fixed) if once else ()
        return cls(tuple(anchors), rivals) if anchors or rivals else None

    @property
    def core(self) -> tuple[int, ...]:
        """The vertices that a search must enumerate, to tell a match from its rivals."""
        vertices = {vertex for rival in self.rivals for vertex, _ in rival.vertices}
        return tuple(sorted(vertices.union(*(edge for rival in self.rivals for edge, _ in rival.edges))))

    def candidates(self, prepared: PreparedGraph, pattern: Pattern) -> Candidates:
        """The candidates of a pattern with anchors. They are not filtered, since that would read every edge.

        Their sizes are only rounded bounds, so that calls with other anchors share a matching order.
        """
        codes, code_of = ranked_codes(prepared, pattern)
        by_label, sizes = [0] * len(code_of), [prepared.graph.num_vertices] * pattern.size
        for vertex in range(pattern.size):
            for code in accepted_codes(pattern.label(vertex), code_of):
                by_label[code] |= as_int32(1 << vertex)
        table = to_device(by_label, torch.int32, codes.device)
        candidate_of = table[codes]
        for vertex, mask, size in self.anchors:
            anchored = mask.to(codes.device)[prepared.order.vertices]
            candidate_of = torch.where(anchored, candidate_of, candidate_of & ~as_int32(1 << vertex))
            sizes[vertex] = size and power_of_two(size)
        return Candidates(candidate_of, sizes, table)

    def kept(
        self, matched: Callable[[int], Tensor], pattern: Pattern, candidate_of: Tensor, prepared: PreparedGraph
    ) -> Tensor:
        """Which of some matches no rival beats. `matched` gives the ranks that they have for a pattern vertex."""
        ranks = {vertex: matched(vertex) for vertex in self.core}
        bits = {vertex: candidate_of[ranks[vertex]] for rival in self.rivals for vertex, _ in rival.vertices}
        edges = {edge for rival in self.rivals for edge, _ in rival.edges}
        codes = {(u, v): data_graph.codes_between(prepared, ranks[u], ranks[v]) for u, v in edges}

        def beats(rival: Rival) -> Tensor:
            tests = [bits[vertex] & as_int32(1 << other) != 0 for vertex, other in rival.vertices]
            tests += [data_graph.meets(prepared.source, codes[edge], demand) for edge, demand in rival.edges]
            if rival.vertices:
                keys = [(ranks[v], _is_less(pattern.label(other), pattern.label(v))) for v, other in rival.vertices]
            else:
                keys = [(key_of(*edge), _is_less(demand, pattern.arcs[edge])) for edge, demand in rival.edges]
            less, more = (reduce(torch.minimum, (key for key, own in keys if own == side)) for side in (True, False))
            return reduce(torch.logical_and, tests, less < more)

        def key_of(u: int, v: int) -> Tensor:
            first, second = ranks[u], ranks[v]
            return pair_keys(*((first, second) if pattern.directed else (first.minimum(second), first.maximum(second))))

        return ~reduce(torch.logical_or, map(beats, self.rivals))


def with_anchors(pattern: Pattern, vertices: Sequence[int]) -> Pattern:
    """The pattern with a demand of its own at each anchored vertex, so that no automorphism moves it."""
    labels = list(pattern.labels or [ANY] * pattern.size)
    for number, vertex in enumerate(vertices):
        labels[vertex] = OneOf(accepted(labels[vertex]), number)
    return replace(pattern, labels=tuple(labels)) if vertices else pattern


def _is_less(first: Hashable, second: Hashable) -> bool:
    return repr(first) < repr(second)


@lru_cache(maxsize=1024)
def _rivals(pattern: Pattern, fixed: tuple[int, ...]) -> tuple[Rival, ...]:
    """One for each other way to lay the pattern's demands on it, if some match could meet both."""
    labels, edge_labels = tuple(map(pattern.label, range(pattern.size))), pattern.edge_labels or ()
    if not any(isinstance(demand, OneOf) for demand in (*labels, *edge_labels)):
        return ()
    by_class = replace(pattern, labels=pattern.label_classes, edge_labels=overlap_classes(edge_labels) or None)
    moves, images = generators(by_class, fixed), [tuple(range(pattern.size))]
    seen, rivals = {(labels, tuple(pattern.arcs[edge] for edge in pattern.edges))}, []
    for image in images:
        for other in (tuple(image[vertex] for vertex in move) for move in moves):
            demands = tuple(labels[v] for v in other), tuple(pattern.arcs[other[u], other[v]] for u, v in pattern.edges)
            if demands in seen:
                continue
            seen.add(demands)
            images.append(other)
            vertices = tuple((v, w) for v, w in enumerate(other) if labels[v] != labels[w])
            edges = tuple(
                each for each in zip(pattern.edges, demands[1], strict=True) if pattern.arcs[each[0]] != each[1]
            )
            shared = [both(labels[v], labels[w]) for v, w in vertices]
            if NOTHING not in (*shared, *(both(pattern.arcs[edge], demand) for edge, demand in edges)):
                rivals.append(Rival(vertices, edges))
        if len(images) > MAX_RIVALS:
            raise InputError(
                f"the pattern's anchors and labels can be laid on one occurrence in over {MAX_RIVALS:,} ways, "
                "which is too many to count each once; count its embeddings instead"
            )
    return tuple(rivals)
