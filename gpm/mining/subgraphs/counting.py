"""The embeddings of a pattern: by a search, or from those of other patterns."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property, partial
from math import factorial

from torch import Tensor

from gpm.errors import BudgetError
from gpm.mining.cliques import counting as cliques
from gpm.mining.engine.prepared import PreparedGraph
from gpm.mining.subgraphs import centres, partitioned, planning
from gpm.mining.subgraphs.enumeration import Enumerator
from gpm.mining.subgraphs.folding import LocalCounts
from gpm.patterns import decomposition
from gpm.patterns.pattern import Pattern
from gpm.patterns.symmetry import canonical
from gpm.runtime import sharing
from gpm.runtime.context import Context
from gpm.runtime.memory import require
from gpm.runtime.plan import Plan


def embeddings(pattern: Pattern, induced: bool, asked: Plan, prepared: PreparedGraph, context: Context) -> int:
    """The number of embeddings, by whichever way the plan chooses."""
    if parts := partitioned.chosen(pattern, asked, prepared, context):
        search = partitioned.Search(pattern, induced, asked, prepared, context, parts)
        return search.count(partial(embeddings, pattern, induced))
    if not planning.wants_decomposition(pattern, induced, asked, prepared, context):
        return by_search(pattern, induced, asked, prepared, context)
    return decomposed([pattern], induced, asked, prepared, context)[0]


def occurrences(
    pattern: Pattern, induced: bool, at_once: int, asked: Plan, prepared: PreparedGraph, context: Context
) -> Iterator[Tensor]:
    """Each occurrence once, as places in `graph.ids`, about `at_once` at a time."""
    if parts := partitioned.chosen(pattern, asked, prepared, context):
        search = partitioned.Search(pattern, induced, asked, prepared, context, parts, listing=True)
        return search.find(at_once, partial(occurrences, pattern, induced, at_once))
    plan = partial(planning.for_search, pattern, induced, asked, prepared, context, listing=True)
    return _enumerator(plan(), plan, asked, context).occurrences(at_once)


def by_search(pattern: Pattern, induced: bool, asked: Plan, prepared: PreparedGraph, context: Context) -> int:
    plan = partial(planning.for_search, pattern, induced, asked, prepared, context)
    search = plan()
    if search.candidates and not all(search.candidates.sizes):
        context.advance()
        return 0
    if search.prepared.plan.local_matrices:
        return _from_centres(search, induced, context)
    return _enumerator(search, plan, asked, context).embeddings()


def _enumerator(
    search: planning.Planned, plan: Callable[..., planning.Planned], asked: Plan, context: Context
) -> Enumerator:
    """Reuse across prefixes is the default, unless its table turns out not to fit."""
    try:
        return Enumerator(search, context)
    except BudgetError:
        if asked.reuse is not None:
            raise
    return Enumerator(plan(table=False), context)


def _from_centres(search: planning.Planned, induced: bool, context: Context) -> int:
    """In local graphs, and on lists for the roots that are too large for one."""
    prepared, program, _ = search
    end, large = centres.roots_in_reach(prepared, context.budget), planning.for_large_roots(search, induced)
    share = 0.5 * (end < prepared.graph.num_vertices)
    on_lists = cache(lambda: Enumerator(large, context))

    def count(own: Context) -> int:
        found = program.factor * centres.count(prepared, program, end, own.part(1.0 - share))
        return found + (large.program.factor * on_lists().count_at_large_roots(end, own.part(share)) if share else 0)

    return sharing.total(prepared.graph, ("hubs", *program.identity, large.program.order, end), count, context)


def decomposed(
    patterns: Sequence[Pattern], induced: bool, asked: Plan, prepared: PreparedGraph, context: Context
) -> list[int]:
    """The embeddings of some patterns, which share their work. If their weights do not fit, they are searched for."""

    def count(folding: bool) -> list[int]:
        decomposer, counts = _Decomposer(asked, prepared, context, folding), []
        for pattern in patterns:
            counts.append(decomposer.embeddings(pattern, induced))
            context.advance(1 / len(patterns))
        return counts

    if asked.shortcuts == "decompose":
        return count(folding=True)
    if planning.can_fold(prepared, context):
        try:
            return count(folding=True)
        except BudgetError:
            if context.team.size > 1:  # The other workers have stopped.
                raise
    return count(folding=False)


class _Decomposer:
    """Counts plain patterns from local counts and from each other."""

    def __init__(self, asked: Plan, prepared: PreparedGraph, context: Context, folding: bool) -> None:
        self.prepared = planning.for_decomposition(prepared, asked, context, folding)
        self.asked, self.context, self.folding = asked.replace(shortcuts=None), context.subtask(), folding
        self.known: dict[Pattern, int] = {}

    @cached_property
    def local(self) -> LocalCounts:
        """Its weights come out of the budget of whatever runs from now on."""
        held = planning.folding_bytes(self.prepared)
        require(held, self.context.budget * self.prepared.is_one_page(oriented=False), "a decomposition")
        self.context = self.context.part(budget=self.context.budget - held)
        return LocalCounts(self.prepared, self.context)

    def embeddings(self, pattern: Pattern, induced: bool) -> int:
        if not self.prepared.graph.num_edges:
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
            return cliques.count(pattern.size, self.asked, self.prepared, self.context) * factorial(pattern.size)
        if not self.folding:
            return by_search(pattern, False, self.asked, self.prepared, self.context)
        if planning.is_short_cycle(pattern):
            return 2 * pattern.size * (self.local.wedges.squares() if pattern.size == 4 else self.local.pentagons())
        if folds is None or not (wanted or planning.decomposes(pattern, False, pays=True)):
            return by_search(pattern, False, self.asked, self.prepared, self.context)
        total = self.local.homomorphisms(pattern, folds)
        return total - sum(ways * self._count(other) for other, ways in decomposition.merged(pattern).items())
