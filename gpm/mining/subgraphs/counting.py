"""Embeddings of a pattern: by a search, or from those of other patterns."""

from collections.abc import Callable, Iterator
from functools import cache, cached_property
from math import factorial
from typing import TypeVar

from torch import Tensor

from gpm.graph.graph import Graph
from gpm.mining import cliques, residence
from gpm.mining.subgraphs import hubs, partitioned, planning, view
from gpm.mining.subgraphs.enumeration import Enumerator, TableTooLarge
from gpm.mining.subgraphs.folding import LocalCounts
from gpm.patterns import decomposition
from gpm.patterns.pattern import Pattern
from gpm.patterns.symmetry import canonical
from gpm.runtime import shards
from gpm.runtime.memory import budget_of, require
from gpm.runtime.plan import Plan
from gpm.runtime.shards import Shard
from gpm.runtime.trace import advance, as_part, portion

T = TypeVar("T")


def embeddings(graph: Graph, pattern: Pattern, induced: bool, asked: Plan) -> int:
    """By whichever way the plan chooses."""
    if asked.partitions:
        return partitioned.count(
            graph, pattern, induced, asked, lambda part, plan: embeddings(part, pattern, induced, plan)
        )
    graph, asked = planning.settle(graph, pattern, asked)
    if not planning.wants_decomposition(graph, pattern, induced, asked):
        return by_search(graph, pattern, induced, asked)
    found = Decomposer(graph, asked).embeddings(pattern, induced)
    advance(1.0)
    return found


def occurrences(graph: Graph, pattern: Pattern, induced: bool, room: int, asked: Plan) -> Iterator[Tensor]:
    """Each occurrence once, as places in `graph.ids`, about `room` at a time."""
    if asked.partitions:
        return partitioned.find(
            graph, pattern, induced, asked, room, lambda part, plan: occurrences(part, pattern, induced, room, plan)
        )
    graph, asked = residence.settle(graph, asked, oriented=False)

    def start(asked: Plan) -> Enumerator:
        target, plan, program, candidates = planning.for_search(graph, pattern, induced, asked, listing=True)
        return Enumerator(target, program, plan, candidates, budget_of(plan.memory))

    return with_or_without_table(start, asked).occurrences(room)


def by_search(graph: Graph, pattern: Pattern, induced: bool, asked: Plan) -> int:
    def count(asked: Plan) -> int:
        target, plan, program, candidates = search = planning.for_search(graph, pattern, induced, asked)
        if candidates and not all(candidates.sizes):
            advance(1.0)
            return 0
        if plan.local_matrices:
            return _from_hubs(search, induced)
        return Enumerator(target, program, plan, candidates, budget_of(plan.memory)).embeddings()

    return with_or_without_table(count, asked)


def _from_hubs(search: planning.Planned, induced: bool) -> int:
    """In matrices, and on lists for the hubs that are too large for one."""
    graph, plan, program, _ = search
    budget = budget_of(plan.memory)
    end, large = hubs.roots_in_reach(graph, budget), planning.for_large_roots(search, induced)
    share = 0.5 * (end < graph.num_vertices)
    on_lists = cache(lambda: Enumerator(graph, large, plan, None, budget))

    def count(shard: Shard) -> int:
        with portion(1.0 - share):
            found = program.factor * hubs.count(graph, program, plan, shard, end, budget)
        with portion(share):
            return found + (large.factor * on_lists().count_at_hubs(shard, end) if share else 0)

    return shards.total(graph, ("hubs", *program.identity, large.order, end), count)


def with_or_without_table(start: Callable[[Plan], T], asked: Plan) -> T:
    """Reuse across prefixes is the default, unless its table turns out not to fit."""
    try:
        return start(asked)
    except TableTooLarge:
        if asked.reuse is not None:
            raise
    return start(asked.but(reuse="path"))


class Decomposer:
    """Counts plain patterns from local counts and from each other. Those of one call share all the work."""

    def __init__(self, graph: Graph, asked: Plan) -> None:
        self.folding = asked.shortcuts == "decompose" or planning.can_fold(graph, asked)
        plan = planning.for_decomposition(asked, self.folding)
        self.graph, self.asked, self.plan = (
            graph,
            asked.but(shortcuts=None, blocks=plan.blocks),
            plan.but(order=view.ORDER),
        )
        self.known: dict[Pattern, int] = {}

    @cached_property
    def local(self) -> LocalCounts:
        """Its weights come out of the budget of whatever runs from now on."""
        held = planning.folding_bytes(self.graph)
        require(held, planning.budget_for_folding(self.graph, self.plan), "a decomposition")
        self.asked = self.asked.but(memory=self.asked.memory and max(self.asked.memory - held, 1))
        return LocalCounts(self.graph, self.plan.but(memory=self.asked.memory))

    def embeddings(self, pattern: Pattern, induced: bool) -> int:
        with as_part():
            if not self.graph.num_edges:
                return 0
            if not induced or planning.is_clique(pattern):
                return self._count(canonical(pattern), wanted=True)
            return sum(times * self._count(other) for other, times in decomposition.induced_terms(pattern).items())

    def _count(self, pattern: Pattern, wanted: bool = False) -> int:
        if pattern not in self.known:
            self.known[pattern] = self._compute(pattern, wanted)
        return self.known[pattern]

    def _compute(self, pattern: Pattern, wanted: bool) -> int:
        folds = decomposition.folds(pattern)
        if planning.is_clique(pattern) and pattern.size > (2 if wanted else 3):  # Other folds have the triangles.
            return cliques.count(self.graph, pattern.size, self.asked) * factorial(pattern.size)
        if not self.folding:
            return by_search(self.graph, pattern, False, self.asked)
        if planning.is_short_cycle(pattern):
            return 2 * pattern.size * (self.local.wedges.squares() if pattern.size == 4 else self.local.pentagons())
        if folds is None or not (wanted or planning.decomposes(pattern, False, pays=True)):
            return by_search(self.graph, pattern, False, self.asked)
        total = self.local.homomorphisms(pattern, folds)
        return total - sum(ways * self._count(other) for other, ways in decomposition.merged(pattern).items())
