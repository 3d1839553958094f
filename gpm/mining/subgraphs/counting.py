"""Embeddings of a pattern: by a search, or from those of other patterns."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from math import factorial
from typing import TypeVar

from gpm.graph.graph import Graph
from gpm.mining import clique_plans, orientation, pivoting
from gpm.mining.neighbourhoods import Batch
from gpm.mining.subgraphs import hubs, planning, view
from gpm.mining.subgraphs.enumeration import Enumerator, TableTooLarge
from gpm.mining.subgraphs.folding import LocalCounts
from gpm.patterns import decomposition
from gpm.patterns.pattern import Pattern
from gpm.patterns.symmetry import canonical
from gpm.runtime.memory import free_memory, require
from gpm.runtime.plan import Plan
from gpm.runtime.trace import advance, as_part

T = TypeVar("T")


def by_search(graph: Graph, pattern: Pattern, induced: bool, asked: Plan) -> int:
    def count(asked: Plan) -> int:
        target, plan, program, candidates = search = planning.for_search(graph, pattern, induced, asked)
        budget, found, first_root, share = plan.memory or free_memory(graph.device), 0, 0, 1.0
        if candidates and not all(candidates.sizes):
            advance(1.0)
            return 0
        if plan.local_matrices:
            hoods = hubs.roots_in_reach(target, budget)
            first_root = hoods.lists.num_lists
            share = 0.5 * (first_root < graph.num_vertices)
            found = program.factor * hubs.count(target, program, plan, Batch(hoods, budget, 1.0 - share))
            program = planning.for_large_roots(search, induced)
        if share:
            found += program.factor * Enumerator(target, program, plan, candidates, budget).count(first_root, share)
        return found

    return with_or_without_table(count, asked)


def with_or_without_table(start: Callable[[Plan], T], asked: Plan) -> T:
    """Reuse across prefixes is the default, unless its table turns out not to fit."""
    try:
        return start(asked)
    except TableTooLarge:
        if asked.reuse is not None:
            raise
    return start(replace(asked, reuse="path"))


class Decomposer:
    """Counts plain patterns from local counts and from each other. Those of one call share all the work."""

    def __init__(self, graph: Graph, asked: Plan) -> None:
        plan = planning.for_decomposition(asked)
        self.graph, self.asked, self.plan = graph, replace(asked, shortcuts=None), replace(plan, order=view.ORDER)
        self.known: dict[Pattern, int] = {}

    @cached_property
    def local(self) -> LocalCounts:
        """Its weights come out of the budget of whatever runs from now on."""
        held = planning.folding_bytes(self.graph)
        require(held, planning.budget_for_folding(self.graph, self.plan), "a decomposition")
        self.asked = replace(self.asked, memory=self.asked.memory and max(self.asked.memory - held, 1))
        return LocalCounts(self.graph, replace(self.plan, memory=self.asked.memory))

    def embeddings(self, pattern: Pattern, induced: bool) -> int:
        with as_part():
            if not self.graph.num_edges:
                return 0
            if not induced:
                return self._count(canonical(pattern), wanted=True)
            return sum(times * self._count(other) for other, times in decomposition.induced_terms(pattern).items())

    def _count(self, pattern: Pattern, wanted: bool = False) -> int:
        if pattern not in self.known:
            self.known[pattern] = self._compute(pattern, wanted)
        return self.known[pattern]

    def _compute(self, pattern: Pattern, wanted: bool) -> int:
        folds = decomposition.folds(pattern)
        if planning.is_clique(pattern) and pattern.size > (2 if wanted else 3):  # Other folds have the triangles.
            plan = clique_plans.for_count(self.graph, pattern.size, self.asked)
            cliques = (pivoting if plan.method == "pivot" else orientation).count(self.graph, pattern.size, plan)
            return cliques * factorial(pattern.size)
        if planning.is_short_cycle(pattern):
            return 2 * pattern.size * (self.local.wedges.squares() if pattern.size == 4 else self.local.pentagons())
        if folds is None or not (wanted or planning.decomposes(pattern, False, pays=True)):
            return by_search(self.graph, pattern, False, self.asked)
        total = self.local.homomorphisms(pattern, folds)
        return total - sum(ways * self._count(other) for other, ways in decomposition.merged(pattern).items())
