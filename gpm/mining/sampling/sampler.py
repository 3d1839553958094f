"""Drawing samples of a pattern's matches on the device."""

import math
from dataclasses import dataclass
from typing import Literal

import torch

from gpm.errors import InputError
from gpm.kernels.lanes import as_int32, ceil_div, groups_per_program, processors
from gpm.kernels.sampling import candidates as kernel
from gpm.kernels.sampling import walks
from gpm.kernels.sampling.candidates import CandidateGraph
from gpm.kernels.sampling.walks import Draws, Roots, Switches
from gpm.mining.engine.prepared import ResidentGraph
from gpm.mining.subgraphs.candidates import Candidates, ranked_codes
from gpm.patterns.pattern import Pattern
from gpm.runtime.context import Context
from gpm.runtime.device import to_device
from gpm.runtime.limits import MAX_SIZE
from gpm.runtime.plan import BasePlan, PlanLike

PROGRAMS_PER_PROCESSOR = 32
CHANCES = 2.0**30  # The likeliest root's chance, as an integer, so that their running total is the same on every run.


@dataclass(frozen=True)
class SamplingPlan(BasePlan):
    """How to sample; see docs/sampling.md. Every plan is unbiased, and each gives an estimate of its own."""

    estimator: Literal["guided", "alley", "wanderjoin"] | None = None
    inherit: bool | None = None
    stream: bool | None = None
    trawl: bool | None = None

    @classmethod
    def completed(cls, plan: PlanLike, context: Context) -> "SamplingPlan":
        asked = cls.of(plan)
        streaming = {} if asked.estimator == "wanderjoin" else {"stream": True}  # It reads no list to its end.
        return asked.complete(
            f"{asked.estimator or 'guided'} sampling",
            context,
            estimator="guided",
            inherit=True,
            trawl=False,
            **streaming,
        )


class Sampler:
    """A pattern's candidate graph, and the order in which samples walk it. Every vertex must have a candidate."""

    def __init__(self, prepared: ResidentGraph, pattern: Pattern, candidates: Candidates, plan: SamplingPlan) -> None:
        graph = prepared.graph
        self.device, guided = graph.device, plan.estimator == "guided"
        self.switches = Switches(plan.estimator != "wanderjoin", guided, bool(plan.inherit), bool(plan.stream))
        self.adjacency = prepared.adjacency(oriented=False, keys=math.inf)  # Every step of a sample looks keys up.
        lists, candidate_of, room = (
            prepared.ranked(oriented=False).csr,
            candidates.candidate_of,
            _most_items(prepared, pattern),
        )
        with prepared.context.phase("candidates"):
            order = _order(pattern, candidates.sizes)
            self.fields = _fields(pattern, order)
            table = to_device([0, 0, 0, 0, *(field for row in self.fields for field in row)], torch.int32, self.device)
            self.order, shape = table[4:], (pattern.size, graph.num_vertices)
            weights = (
                candidate_of.new_ones(shape, dtype=torch.float64)
                if guided
                else candidate_of.new_empty(1, dtype=torch.float64)
            )
            self.graph = CandidateGraph(
                candidate_of.new_empty(shape, dtype=torch.int64), candidate_of.new_empty(room), weights
            )
            kernel.gather(lists, candidate_of, candidates.table, table, self.graph)
            vertices = candidates.of(order[0])
            self.roots = Roots(vertices, self.graph.spans)
            if guided:
                for query_vertex, linked, _ in reversed(self.fields[1:]):
                    parents = sum(1 << other for place, other in enumerate(order) if linked >> place & 1)
                    kernel.weigh(self.graph, candidate_of, query_vertex, as_int32(parents))
                own = weights[order[0], vertices]
                self.roots = Roots(vertices, (own / own.max().clamp(min=1e-300) * CHANCES).ceil().long().cumsum(0))

    def draw(self, seed: int, warps: range, depth: int, keep: bool = False) -> Draws:
        """The first `depth` positions of 32 samples a warp. With `keep`, all their matches are there afterwards."""
        rows = groups_per_program(1, 32, len(warps))
        programs = ceil_div(len(warps), rows)
        slots = rows * (programs if keep else min(programs, PROGRAMS_PER_PROCESSOR * processors(self.device)))
        new = self.graph.weights.new_empty
        draws = Draws(new((2, len(warps))), new((slots, depth, 32), dtype=torch.int32), new((slots, 32)))
        walks.draw(self.graph, self.roots, self.order, self.adjacency, draws, rows, seed, warps.start, self.switches)
        return draws


def _most_items(prepared: ResidentGraph, pattern: Pattern) -> int:
    """A bound on the lists' total size: those of each query vertex hold at most the arcs to its label."""
    codes, code_of = ranked_codes(prepared, pattern)

    def arcs_by_code() -> list[int]:
        degrees = prepared.ranked(oriented=False).csr.ptr.diff().long()
        return degrees.new_zeros(len(code_of)).index_add_(0, codes, degrees).tolist()

    arcs = prepared.graph.index(("arcs by label", bool(pattern.labels)), arcs_by_code)
    if (items := sum(arcs[code_of[pattern.label(vertex)]] for vertex in range(pattern.size))) > MAX_SIZE:
        raise InputError(f"the candidate graph could have {items:,} arcs, which is past the limit of {MAX_SIZE:,}")
    return items


def _order(pattern: Pattern, sizes: list[int]) -> list[int]:
    """Close cycles as early as possible, since that is where samples fail, and leave the trees until last."""
    core = set(range(pattern.size))
    while thin := {vertex for vertex in core if len(pattern.neighbours[vertex] & core) < 2}:
        core -= thin
    merit = {
        v: [0, v in core, len(others & core), len(others) / sizes[v], -v] for v, others in enumerate(pattern.neighbours)
    }
    order = []
    while merit:
        order.append(vertex := max(merit, key=merit.__getitem__))
        del merit[vertex]
        for other in pattern.neighbours[vertex] & merit.keys():
            merit[other][0] += 1
    return order


def _fields(pattern: Pattern, order: list[int]) -> list[tuple[int, int, int]]:
    place_of, by_label, fields = {vertex: place for place, vertex in enumerate(order)}, {}, []  # type: ignore[var-annotated]
    for place, vertex in enumerate(order):
        linked = sum(1 << place_of[other] for other in pattern.neighbours[vertex]) & ((1 << place) - 1)
        alike = by_label.get(pattern.label(vertex), 0)
        by_label[pattern.label(vertex)] = alike | 1 << place
        fields.append((vertex, linked, alike & ~linked))
    return fields
