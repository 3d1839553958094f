"""The choice between a search for a pattern and a formula of tables."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from gpm.errors import PlanError
from gpm.mining.engine.prepared import PreparedGraph
from gpm.mining.subgraphs import data_graph, evaluation, planning
from gpm.mining.subgraphs.planning import Planned
from gpm.patterns import costs, decomposition
from gpm.patterns.costs import LARGE_GRAPH
from gpm.patterns.decomposition import MAX_DECOMPOSED, decompose, homomorphisms, is_clique, is_local, is_short_cycle
from gpm.patterns.ordering import best_order
from gpm.patterns.pattern import MAX_LABELLED, Pattern
from gpm.patterns.symmetry import canonical
from gpm.patterns.tables import TOTAL, Count, Table
from gpm.runtime.context import Context
from gpm.runtime.plan import Plan

# A search that costs less ends before a decomposition could be planned. This is for up to five vertices, and each
# further vertex multiplies the quotients. Both are estimates.
QUICK, QUOTIENT_GROWTH = 300 * costs.LAUNCH, 7


class Choice(NamedTuple):
    formula: Table | None
    """None stands for a search."""
    reason: str = ""
    search: Planned | None = None
    """The search, if choosing had to plan it."""


def choose(count: Count, asked: Plan, prepared: PreparedGraph, context: Context) -> Choice:
    pattern = count.pattern
    if asked.shortcuts == "decompose":
        if not decomposition.comes_apart(count):
            raise PlanError("plan.shortcuts=decompose cannot take this pattern apart; use tail")
        if _bypasses_lookups(count, asked):
            raise PlanError("plan.intersect and plan.hub_matrix have no effect on this decomposition; leave them unset")
        return Choice(_formula(count, prepared))
    if _bypasses_lookups(count, asked) or planning.must_search(asked):
        return Choice(None)
    if pattern.size > MAX_DECOMPOSED and not is_clique(pattern):
        return Choice(None, f"only patterns of up to {MAX_DECOMPOSED} vertices are decomposed")
    choice = _cheaper(count, asked, prepared, context)
    if choice.formula and not fits([choice.formula], prepared, context):
        return Choice(None, "a decomposition's tables do not fit the budget", choice.search)
    return choice


def shared_formulas(counts: tuple[Count, ...], prepared: PreparedGraph, lists_triangles: bool) -> list[Table]:
    """The formulas of all the motifs or orbits of a size. Those of up to four vertices are the same on every graph."""
    if all(count.pattern.size <= 4 for count in counts):
        return decomposition.formulas(counts, LARGE_GRAPH)
    return decomposition.formulas(counts, data_graph.scale_of(prepared)._replace(lists_triangles=lists_triangles))


def fits(formulas: Sequence[Table], prepared: PreparedGraph, context: Context) -> bool:
    """Whether the tables leave half of the budget to the wedges and the searches that they need."""
    held = evaluation.held_bytes(formulas, prepared)
    return not held or (prepared.is_one_page(oriented=False) and 2 * held <= context.budget)


def _cheaper(count: Count, asked: Plan, prepared: PreparedGraph, context: Context) -> Choice:
    pattern, search, selectivity = count.pattern, None, None
    if _folds_cheaply(count):
        if count.kind == TOTAL and not count.induced and _is_mostly_tail(pattern):
            return Choice(None, "a search enumerates no more than an edge")
        why = "has few patterns with more edges" if count.induced else "comes apart into triangles and short cycles"
        return Choice(_formula(count, prepared), f"the pattern {why}")
    if pattern.labels:
        search = planning.for_search(pattern, count.induced, asked, prepared, context, core=count.roots[0][0])
        selectivity = planning.selectivity(search.candidates, prepared)
    searching = costs.of_search(count, data_graph.scale_of(prepared, roughly=True), selectivity)
    if searching < QUICK * QUOTIENT_GROWTH ** max(pattern.size - 5, 0):
        return Choice(None, f"a search takes only about {searching:.0e} look-ups", search)
    if not decomposition.comes_apart(count):
        return Choice(None, "no decomposition takes this pattern apart", search)
    scale = data_graph.scale_of(prepared)
    formula = decompose(count, scale)
    summing, searching = costs.of_tables([formula], scale), costs.of_search(count, scale, selectivity)
    reason = f"a decomposition takes about {summing:.0e} look-ups, and a search {searching:.0e}"
    if summing < searching:
        return Choice(formula, reason, search)
    if count.kind == TOTAL and not search:
        search = planning.for_search(pattern, count.induced, asked, prepared, context, shape=scale.shape)
    return Choice(None, reason, search)


@lru_cache(maxsize=1024)
def _folds_cheaply(count: Count) -> bool:
    """Whether a decomposition beats a search on any graph of some size, so that their costs need not be compared."""
    pattern = count.pattern
    if not pattern.plain or is_clique(pattern) or count.induced:
        return pattern.plain and (is_clique(pattern) or pattern.size <= 5)
    if pattern.size >= MAX_DECOMPOSED:  # Some of its many quotients are likely to be hard.
        return False
    summed = (homomorphisms(canonical(pattern, roots), len(roots), LARGE_GRAPH) for roots, _ in count.roots)
    return (is_short_cycle(pattern) and count.kind == TOTAL) or all(table and is_local(table) for table in summed)


def _formula(count: Count, prepared: PreparedGraph) -> Table:
    """Nothing is measured for a formula that reads only triangles, short cycles and the surroundings of centres."""
    formula = decompose(count, LARGE_GRAPH)
    if formula.passes or not all(each.pattern.centres for each in formula.searches):
        return decompose(count, data_graph.scale_of(prepared))
    return formula


def _is_mostly_tail(pattern: Pattern) -> bool:
    """Such a search has fewer launches than the quotients of a pattern of five or more vertices."""
    if pattern.size <= 4 or is_clique(pattern):
        return False
    return len(best_order(pattern, planning.ANY_GRAPH, MAX_LABELLED).core) <= 2


def _bypasses_lookups(count: Count, asked: Plan) -> bool:
    """Without a triangle, a decomposition only counts walks, and would pass over a way to intersect that is pinned."""
    pattern = count.pattern
    return planning.pins_lookups(asked) and not count.induced and _is_bipartite(pattern) and not pattern.is_tree


def _is_bipartite(pattern: Pattern) -> bool:
    """Whether no walk of odd length leads from the first vertex back to it."""
    reached = {0}
    for _ in range(2 * pattern.size + 1):
        reached = set().union(*(pattern.neighbours[vertex] for vertex in reached))
    return 0 not in reached
