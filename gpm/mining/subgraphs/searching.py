"""Running a search for a pattern: on lists, or in the local graphs of its centre."""

from functools import cache
from typing import Any

from gpm.errors import BudgetError
from gpm.mining.engine.prepared import PreparedGraph
from gpm.mining.subgraphs import centres, planning
from gpm.mining.subgraphs.enumeration import Enumerator
from gpm.mining.subgraphs.planning import Planned
from gpm.patterns.pattern import Pattern
from gpm.runtime import sharing
from gpm.runtime.context import Context
from gpm.runtime.plan import Plan


def embeddings(
    pattern: Pattern, induced: bool, asked: Plan, prepared: PreparedGraph, context: Context,
    search: Planned | None = None,
) -> int:  # fmt: skip
    """The number of embeddings. The `search` is planned here, unless it has been already."""
    search = search or planning.for_search(pattern, induced, asked, prepared, context)
    if search.candidates and not all(search.candidates.sizes):
        context.advance()
        return 0
    if search.prepared.plan.local_matrices:
        return _from_centres(search, induced, context)
    return enumerator(pattern, induced, asked, prepared, context, search).embeddings()


def enumerator(
    pattern: Pattern, induced: bool, asked: Plan, prepared: PreparedGraph, context: Context,
    search: Planned | None = None, **options: Any,
) -> Enumerator:  # fmt: skip
    """A search on lists. Reuse across prefixes is the default, unless its table turns out not to fit."""
    try:
        return Enumerator(search or planning.for_search(pattern, induced, asked, prepared, context, **options), context)
    except BudgetError:
        if asked.reuse is not None:
            raise
    return Enumerator(planning.for_search(pattern, induced, asked, prepared, context, table=False, **options), context)


def _from_centres(search: Planned, induced: bool, context: Context) -> int:
    """In local graphs, and on lists for the roots that are too large for one."""
    prepared, program, *_ = search
    end, large = centres.roots_in_reach(prepared, context.budget), planning.for_large_roots(search, induced)
    share = 0.5 * (end < prepared.graph.num_vertices)
    on_lists = cache(lambda: Enumerator(large, context))

    def count(own: Context) -> int:
        found = program.factor * centres.count(prepared, program, end, own.part(1.0 - share))
        return found + (large.program.factor * on_lists().count_at_large_roots(end, own.part(share)) if share else 0)

    return sharing.total(prepared.graph, ("hubs", *program.identity, large.program.order, end), count, context)
