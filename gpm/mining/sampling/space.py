"""The space of partial matches that the population, or a user's estimator, draws from."""

import torch
from torch import Tensor

from gpm.errors import InputError
from gpm.kernels.sampling import candidates as lists
from gpm.kernels.sampling import space as kernel
from gpm.kernels.sampling.candidates import CandidateGraph, Owners
from gpm.mining.engine.prepared import ResidentGraph
from gpm.mining.sampling import candidate_graph, ordering
from gpm.mining.sampling.candidate_graph import Kind
from gpm.mining.subgraphs.candidates import Candidates, arc_tests, bit_set
from gpm.patterns.pattern import Pattern
from gpm.runtime.device import to_device


class SampleSpace:
    """A pattern's candidate graph with a matching order, as a `gpm.Estimator` gets it.

    A partial match is a row with a vertex for each of the first positions of the order. Vertices are ranks: the graph's
    vertices, numbered from zero by ascending degree.
    """

    pattern: Pattern
    order: list[int]
    """The pattern's vertex at each position. Each but the first is adjacent to an earlier one."""
    items: Tensor
    """The lists that `choices` points into. Each ascends."""
    weights: Tensor
    """weights[order[position], vertex] grows with the matches that the vertex may lead to. Zero rules it out."""
    device: torch.device

    def __init__(self, prepared: ResidentGraph, pattern: Pattern, induced: bool, candidates: Candidates) -> None:
        """Every vertex of the pattern must have a candidate."""
        csr, tests = prepared.ranked(oriented=False).csr, arc_tests(prepared, pattern, induced)
        self.pattern, self.device, self._candidate_of = pattern, prepared.graph.device, candidates.candidate_of
        with prepared.context.phase("candidates"):
            order = ordering.for_population(pattern, candidates.sizes)
            leaves = [] if induced else ordering.counted_leaves(pattern, order)
            self.order = [vertex for vertex in order if vertex not in leaves] + leaves
            self._depth, most_roots = pattern.size - len(leaves), candidates.sizes[order[0]]
            kinds, rows = _kinds_and_rows(pattern, self.order, induced)
            room = candidate_graph.most_items(prepared, pattern, (kind.target for kind in kinds), most_roots)

            words, parents = candidates.candidate_of, bit_set({each for kind in kinds for each in kind.parents})
            owners = Owners(words, (words & parents).nonzero()[:, 0].int())
            self.items, ends = words.new_empty(room), words.new_empty(room, dtype=torch.float64)
            self.weights = ends.new_ones((pattern.size, csr.num_lists))
            spans = words.new_zeros((len(kinds), csr.num_lists), dtype=torch.int64)
            graph = CandidateGraph(spans, self.items, self.weights, ends)
            table = to_device([most_roots, 0, 0, 0, *candidate_graph.kind_table(kinds)], torch.int32, self.device)
            lists.gather(csr, owners, tests, table[4:], table, graph)
            candidate_graph.weigh(graph, owners, enumerate(kinds))
            fields = to_device([field for row in rows for field in row], torch.int32, self.device)
            self._tensors = kernel.Space(*graph, fields.view(pattern.size, -1), csr.ptr, csr.items)

            # The roots are the first list. There may be none, if the weights have ruled them all out.
            roots = (self.weights[order[0]] * (words >> order[0] & 1)).nonzero()[:, 0]
            self._roots = len(roots)
            if self._roots:
                self.items[: self._roots] = roots
                ends[: self._roots] = candidate_graph.running_chances(self.weights[order[0]][roots])

    def choices(self, matches: Tensor) -> tuple[Tensor, Tensor]:
        """For each partial match, where a list begins in `items` and its size. It holds every vertex that extends it.

        An empty list begins at zero, so `items[begin]` can always be read.
        """
        columns = self._columns(matches)
        if not len(columns):
            begin = torch.zeros(len(matches), dtype=torch.int64, device=self.device)
            return begin, begin + self._roots
        spans = kernel.shortest_spans(self._tensors, columns)
        return (spans & 0xFFFFFFFF) * (spans >> 32 > 0), spans >> 32

    def extends(self, matches: Tensor, vertices: Tensor) -> Tensor:
        """Whether each vertex is a candidate for its match's next position, is new to it, and has the right edges."""
        columns = self._columns(matches)
        if not isinstance(vertices, Tensor) or vertices.shape != (len(matches),) or vertices.is_floating_point():
            raise InputError(f"extends takes an integer tensor with a vertex for each of the {len(matches):,} matches")
        last = vertices.to(self.device).clamp(0, len(self._candidate_of) - 1)
        allowed = (last == vertices.to(self.device)) & (self._candidate_of[last] >> self.order[len(columns)] & 1 != 0)
        return allowed & kernel.last_fits(self._tensors, torch.cat((columns, last.int()[None])))

    def _columns(self, matches: Tensor) -> Tensor:
        """The matches as the kernels read them. A sample that has failed may hold anything, so it is put in range."""
        size = self.pattern.size
        if not isinstance(matches, Tensor) or matches.ndim != 2 or matches.shape[1] >= size:
            raise InputError(f"partial matches must be a tensor with a row for each, and fewer than {size} columns")
        return matches.to(self.device).clamp(0, len(self._candidate_of) - 1).int().T.contiguous()


def _kinds_and_rows(pattern: Pattern, order: list[int], induced: bool) -> tuple[list[Kind], list[list[int]]]:
    """The kinds of list that the order follows, and its rows as `kernels/sampling/space.py` reads them."""
    kinds: list[Kind] = []
    rows, place_of, arcs = [], {vertex: place for place, vertex in enumerate(order)}, pattern.arcs
    for place, (vertex, linked, alike) in enumerate(ordering.demands(pattern, order)):
        row = [vertex, linked, alike, ((1 << place) - 1 - linked) * induced]
        row += [0] * (kernel.FIELDS.value - len(row))
        by_arcs: dict[tuple, list[int]] = {}
        for other in pattern.neighbours[vertex]:
            if place_of[other] < place:
                both_ways = tuple((arc in arcs, arcs.get(arc)) for arc in ((other, vertex), (vertex, other)))
                by_arcs.setdefault(both_ways, []).append(other)
        for parents in by_arcs.values():
            for parent in parents:
                row[kernel.KINDS.value + place_of[parent]] = len(kinds)
            kinds.append(Kind(vertex, tuple(parents)))
        rows.append(row)
    return kinds, rows
