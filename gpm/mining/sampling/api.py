"""Estimating the embeddings of a pattern that has too many to count. See docs/sampling.md."""

from functools import partial
from typing import Any

from gpm.errors import whole_number
from gpm.graph.graph import Graph
from gpm.graph.vertices import dropping_indexes
from gpm.kernels.lanes import expect
from gpm.mining.engine.prepared import ResidentGraph, resident_graph
from gpm.mining.sampling import batches, population
from gpm.mining.sampling.estimate import Estimate, Goal, exactly
from gpm.mining.sampling.plan import SamplingPlan
from gpm.mining.sampling.sampler import Sampler
from gpm.mining.sampling.space import SampleSpace
from gpm.mining.subgraphs.api import count_embeddings
from gpm.mining.subgraphs.arguments import pattern_for
from gpm.mining.subgraphs.candidates import by_neighbours, by_support
from gpm.mining.subgraphs.data_graph import typical_degree
from gpm.patterns.pattern import Pattern
from gpm.runtime.context import Context
from gpm.runtime.device import INTERPRETED, launching_on
from gpm.runtime.hooks import Estimator
from gpm.runtime.limits import check_size
from gpm.runtime.plan import PlanLike

# A plain pattern of four vertices is counted as fast as it is sampled, if the graph has so few wedges. An estimate.
FEW_WEDGES = 1 << (16 if INTERPRETED else 27)


@dropping_indexes
def estimate_embeddings(
    graph: Graph,
    pattern: Any,
    samples: int | None = None,
    seed: int = 0,
    *,
    induced: bool = False,
    seconds: float | None = None,
    error: float | None = None,
    plan: PlanLike = None,
) -> Estimate:
    """Estimate `count_embeddings(graph, pattern, induced)`, or count exactly if that turns out to be as cheap.

    Sampling stops at `samples`, after `seconds`, or when the interval is within the relative `error`, whichever is
    given and comes first. With none of them, it aims for an error of 3%, within a limit on its work.

    >>> import gpm
    >>> graph = gpm.load("kron-5")
    >>> estimate = gpm.estimate_embeddings(graph, "house", samples=2000)
    >>> estimate.low <= gpm.count_embeddings(graph, "house") <= estimate.high, estimate.exact
    (True, False)
    """
    goal, pattern = Goal.checked(samples, seconds, error), pattern_for(graph, pattern, induced)
    seed = (whole_number("seed", seed, 0) * 0x9E3779B97F4A7C15 >> 32) % 2**32 - 2**31
    expect("an estimate")
    context, asked = Context.begin(graph.device), SamplingPlan.of(plan)
    plan = SamplingPlan.completed(asked, pattern, induced, context)

    with launching_on(graph.device):
        check_size("edge ends", 2 * graph.num_edges)
        prepared = resident_graph(graph, context)
        if asked == SamplingPlan() and not (goal.samples or goal.deadline) and _is_quick_to_count(prepared, pattern):
            return exactly(count_embeddings(graph, pattern, induced))
        candidates = by_neighbours(prepared, pattern)
        if not (plan.walks or pattern.plain):
            candidates = by_support(prepared, pattern, candidates, induced)
        if not all(candidates.sizes):
            context.advance()
            return exactly(0)
        if plan.walks:
            return batches.estimate(_walks(Sampler(prepared, pattern, candidates, plan), plan, seed), goal, context)
        space = SampleSpace(prepared, pattern, induced, candidates)
        if not space._roots:
            context.advance()
            return exactly(0)
        if isinstance(plan.estimator, Estimator):
            return batches.estimate(partial(batches.users_draw, plan.estimator, space, seed), goal, context)
        return population.estimate(space, goal, seed, context)


def _is_quick_to_count(prepared: ResidentGraph, pattern: Pattern) -> bool:
    """A count would be shared with a team and stored in a checkpoint, which an estimate is not."""
    if not (pattern.plain and pattern.size <= 4 and prepared.context.alone):
        return False
    return pattern.size < 4 or prepared.graph.num_edges * typical_degree(prepared) <= FEW_WEDGES


def _walks(sampler: Sampler, plan: SamplingPlan, seed: int) -> batches.Draw:
    if not plan.trawl:
        return lambda warps: sampler.draw(seed, warps, len(sampler.fields)).totals
    from gpm.mining.sampling.trawling import trawl  # It imports Numba.

    return partial(trawl, sampler, seed)
