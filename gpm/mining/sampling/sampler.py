"""Drawing samples as independent walks on the device: WanderJoin, Alley and the guided estimator."""

import math

import torch

from gpm.kernels.lanes import ceil_div, groups_per_program, processors
from gpm.kernels.sampling import candidates as kernel
from gpm.kernels.sampling import walks
from gpm.kernels.sampling.candidates import CandidateGraph, Owners
from gpm.kernels.sampling.walks import Draws, Roots, Switches
from gpm.mining.engine.prepared import ResidentGraph
from gpm.mining.sampling import candidate_graph, ordering
from gpm.mining.sampling.candidate_graph import Kind
from gpm.mining.sampling.plan import SamplingPlan
from gpm.mining.subgraphs.candidates import Candidates
from gpm.patterns.pattern import MAX_LABELLED, Pattern
from gpm.runtime.device import to_device

PROGRAMS_PER_PROCESSOR = 32


class Sampler:
    """A pattern's candidate graph, and the order in which samples walk it. Every vertex must have a candidate."""

    def __init__(self, prepared: ResidentGraph, pattern: Pattern, candidates: Candidates, plan: SamplingPlan) -> None:
        self.device, guided = prepared.graph.device, plan.estimator == "guided"
        self.switches = Switches(plan.estimator != "wanderjoin", guided, bool(plan.inherit), bool(plan.stream))
        self.adjacency = prepared.adjacency(oriented=False, keys=math.inf)  # Every step of a sample looks keys up.
        lists, owners = prepared.ranked(oriented=False).csr, Owners(candidates.candidate_of)
        room = candidate_graph.most_items(prepared, pattern, range(pattern.size))
        with prepared.context.phase("candidates"):
            order = ordering.for_walks(pattern, candidates.sizes)
            self.fields = ordering.demands(pattern, order)
            # Each query vertex has one kind of list, which has its number. All that the kernels read is one upload.
            kinds = candidate_graph.kind_table(Kind(v, tuple(others)) for v, others in enumerate(pattern.neighbours))
            kinds += [0] * (kernel.KIND_FIELDS.value * MAX_LABELLED - len(kinds))
            words = [0, 0, 0, 0, *kinds, *(field for row in self.fields for field in row)]
            table = to_device(words, torch.int32, self.device)
            self.order, shape, new = table[4 + len(kinds) :], (pattern.size, owners.number), table.new_empty
            weights = table.new_ones(shape, dtype=torch.float64) if guided else new(1, dtype=torch.float64)
            self.graph = CandidateGraph(new(shape, dtype=torch.int64), new(room), weights)
            kernel.gather(lists, owners, None, table[4:], table, self.graph)
            vertices = candidates.of(order[0])
            self.roots = Roots(vertices, self.graph.spans)
            if guided:
                earlier = (tuple(pattern.neighbours[v].intersection(order[:at])) for at, v in enumerate(order))
                forward = [(v, Kind(v, parents)) for v, parents in zip(order, earlier, strict=True) if parents]
                candidate_graph.weigh(self.graph, owners, forward)
                self.roots = Roots(vertices, candidate_graph.running_chances(weights[order[0], vertices]))

    def draw(self, seed: int, warps: range, depth: int, keep: bool = False) -> Draws:
        """The first `depth` positions of 32 samples a warp. With `keep`, all their matches are there afterwards."""
        rows = groups_per_program(1, 32, len(warps))
        programs = ceil_div(len(warps), rows)
        slots = rows * (programs if keep else min(programs, PROGRAMS_PER_PROCESSOR * processors(self.device)))
        new = self.graph.weights.new_empty
        draws = Draws(new((2, len(warps))), new((slots, depth, 32), dtype=torch.int32), new((slots, 32)))
        walks.draw(self.graph, self.roots, self.order, self.adjacency, draws, rows, seed, warps.start, self.switches)
        return draws
