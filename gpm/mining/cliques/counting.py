"""Counting k-cliques by the method that the plan chooses."""

from gpm.mining.cliques import orientation, pivoting, planning
from gpm.mining.engine.prepared import PreparedGraph
from gpm.runtime.context import Context
from gpm.runtime.plan import Plan


def count(k: int, asked: Plan, prepared: PreparedGraph, context: Context) -> int:
    """The number of k-cliques, for k of at least 3."""
    prepared = planning.for_count(prepared, k, asked, context)
    return (pivoting if prepared.plan.method == "pivot" else orientation).count(prepared, k, context)
