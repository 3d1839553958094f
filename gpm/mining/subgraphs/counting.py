"""The embeddings of a pattern, in all or at each vertex or arc: by a search, or from a formula of tables."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TypeVar

from torch import Tensor

from gpm.errors import BudgetError
from gpm.mining.engine.prepared import PreparedGraph
from gpm.mining.subgraphs import choice, crediting, data_graph, evaluation, partitioned, planning, searching
from gpm.mining.subgraphs.evaluation import Evaluation
from gpm.mining.subgraphs.selection import Selection
from gpm.patterns import decomposition
from gpm.patterns.costs import LARGE_GRAPH
from gpm.patterns.pattern import Pattern
from gpm.patterns.tables import Count, Table, steps_of
from gpm.runtime.context import Context
from gpm.runtime.exact import Ring, exact_counts
from gpm.runtime.plan import Plan

T = TypeVar("T")


def embeddings(
    pattern: Pattern,
    induced: bool,
    asked: Plan,
    prepared: PreparedGraph,
    context: Context,
    selection: Selection | None = None,
) -> int:
    """The number of embeddings, by whichever way the plan chooses. Only a search can make a `selection`."""
    if selection:
        return searching.enumerator(pattern, induced, asked, prepared, context, selection=selection).embeddings()
    if parts := partitioned.chosen(pattern, asked, prepared, context):
        search = partitioned.Search(pattern, induced, asked, prepared, context, parts)
        return search.count(partial(embeddings, pattern, induced))
    formula, _, planned = choice.choose(Count(pattern, induced), asked, prepared, context)

    def by_search() -> int:
        return searching.embeddings(pattern, induced, asked, prepared, context, None if formula else planned)

    if not formula:
        return by_search()
    job = partial(_evaluation, [formula], pattern.size, asked, prepared, context)
    return _unless_too_large(lambda: job().totals()[0], by_search, asked, context)


def of_many(
    patterns: Sequence[Pattern], induced: bool, asked: Plan, prepared: PreparedGraph, context: Context
) -> list[int]:
    """The embeddings of several patterns. Their searches share the graph's indexes, and their formulas their tables."""
    found: dict[int, int] = {}
    formulas: dict[int, Table] = {}
    own = context.subtask(1 / len(patterns))
    for place, pattern in enumerate(patterns):
        if asked.partitions:
            found[place] = embeddings(pattern, induced, asked, prepared, own)
            continue
        formula, _, planned = choice.choose(Count(pattern, induced), asked, prepared, own)
        if formula:
            formulas[place] = formula
        else:
            found[place] = searching.embeddings(pattern, induced, asked, prepared, own, planned)

    def shared() -> list[int]:
        size = max(patterns[place].size for place in formulas)
        return _evaluation(list(formulas.values()), size, asked, prepared, own.part(len(formulas))).totals()

    def apart() -> list[int]:
        return [embeddings(patterns[place], induced, asked, prepared, own) for place in formulas]

    together = bool(formulas) and choice.fits(list(formulas.values()), prepared, context)
    found |= zip(formulas, _unless_too_large(shared, apart, asked, context) if together else apart(), strict=True)
    return [found[place] for place in range(len(patterns))]


def rooted(
    count: Count,
    divisor: int,
    asked: Plan,
    prepared: PreparedGraph,
    context: Context,
    selection: Selection | None = None,
) -> Tensor:
    """A count over a divisor, for each rank, or as [edges, 1 or 2] for the arcs of each oriented edge."""
    formula, size = None if selection else choice.choose(count, asked, prepared, context).formula, count.pattern.size

    def compute(ring: Ring) -> Tensor:
        return ring.quotient(crediting.rooted(count, ring, asked, prepared, context, selection), [divisor]).tensor

    def by_search() -> Tensor:
        return exact_counts(compute, lambda: data_graph.most_at_a_vertex(prepared, size))

    if not formula:
        return by_search()
    job = partial(_evaluation, [formula], size, asked, prepared, context)
    return _unless_too_large(lambda: job().counts([divisor])[..., 0], by_search, asked, context)


def together(
    counts: Sequence[Count], read: Callable[[Evaluation], T], asked: Plan, prepared: PreparedGraph, context: Context
) -> T:
    """What is `read` of many counts that share their work. If their tables do not fit, they are sums of searches."""

    def evaluate(formulas: Sequence[Table]) -> T:
        return read(_evaluation(formulas, max(count.pattern.size for count in counts), asked, prepared, context))

    def by_searches() -> T:
        return evaluate(decomposition.formulas(tuple(counts), LARGE_GRAPH, folding=False))

    def decomposed(lists_triangles: bool) -> T:
        formulas = choice.shared_formulas(tuple(counts), prepared, lists_triangles)
        if asked.shortcuts is None and not choice.fits(formulas, prepared, context):
            return by_searches()
        crosses = any(step.operation == "cross" for step in steps_of(formulas))
        otherwise = partial(decomposed, False) if crosses else by_searches
        return _unless_too_large(partial(evaluate, formulas), otherwise, asked, context)

    return decomposed(True)


def occurrences(
    pattern: Pattern,
    induced: bool,
    at_once: int,
    asked: Plan,
    prepared: PreparedGraph,
    context: Context,
    selection: Selection | None = None,
) -> Iterator[Tensor]:
    """Each occurrence once, as places in `graph.ids`, about `at_once` at a time."""
    if not selection and (parts := partitioned.chosen(pattern, asked, prepared, context)):
        search = partitioned.Search(pattern, induced, asked, prepared, context, parts, listing=True)
        return search.find(at_once, partial(occurrences, pattern, induced, at_once))
    enumerator = searching.enumerator(pattern, induced, asked, prepared, context, listing=True, selection=selection)
    return enumerator.occurrences(at_once)


def _evaluation(
    formulas: Sequence[Table], size: int, asked: Plan, prepared: PreparedGraph, context: Context
) -> Evaluation:
    decomposed = evaluation.folds(formulas) or (len(formulas) == 1 and prepared.resident)
    prepared = planning.for_decomposition(prepared, asked, context, decomposed)
    return Evaluation(formulas, size, asked.replace(shortcuts=None), prepared, context)


def _unless_too_large(decompose: Callable[[], T], search: Callable[[], T], asked: Plan, context: Context) -> T:
    """A decomposition that runs out of memory gives way to a search, unless the plan or the other workers need it."""
    try:
        return decompose()
    except BudgetError:
        if asked.shortcuts == "decompose" or context.team.size > 1:
            raise
    return search()
