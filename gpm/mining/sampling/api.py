"""Estimating the embeddings of a pattern that has too many to count. See docs/sampling.md."""

import math
import time
from numbers import Real
from typing import Any, NamedTuple

import torch
from torch import Tensor

from gpm.errors import InputError, whole_number
from gpm.graph.graph import Graph, check_undirected
from gpm.graph.vertices import dropping_indexes
from gpm.mining.engine.prepared import resident_graph
from gpm.mining.sampling.sampler import Sampler, SamplingPlan
from gpm.mining.subgraphs.arguments import pattern_for
from gpm.mining.subgraphs.candidates import filter_candidates
from gpm.runtime.context import Context
from gpm.runtime.device import INTERPRETED, launching_on
from gpm.runtime.limits import check_size
from gpm.runtime.plan import PlanLike

Z = 1.96  # For a 95% interval.
ROUNDING = 1e-6  # Draws use 23 random bits, so no estimate is surer than this.
BATCH = 1 << (10 if INTERPRETED else 15)  # Warps between two looks at the stopping rules.
MAX_SAMPLES = 1 << 35
TRUSTED_SUCCESSES = 1000  # With fewer, the error's own estimate is too rough to stop by.


class Estimate(NamedTuple):
    """An unbiased estimate with its 95% interval. All three are None if no sample was a match."""

    value: float | None
    low: float | None
    high: float | None
    samples: int
    successes: int

    def __str__(self) -> str:
        if not self.samples:
            return "no estimate: a vertex of the pattern has no candidate in the graph; check its label and degree"
        if self.value is None:
            return f"no estimate: none of {self.samples:,} samples was a match, which does not show that there is none"
        interval = f"95% interval {self.low:.6g} to {self.high:.6g}"
        return f"about {self.value:.6g} embeddings ({interval}; {self.successes:,} of {self.samples:,} samples matched)"


@dropping_indexes
def estimate_embeddings(
    graph: Graph,
    pattern: Any,
    samples: int | None = None,
    seed: int = 0,
    *,
    seconds: float | None = None,
    error: float | None = None,
    plan: PlanLike = None,
) -> Estimate:
    """Estimate `count_embeddings(graph, pattern)`.

    Sampling stops at `samples`, after `seconds`, or when the interval is within the relative `error`, whichever is
    given and comes first. With no `seconds`, `samples` defaults to a million, or with an `error` to a billion.

    >>> import gpm
    >>> estimate = gpm.estimate_embeddings(gpm.load("kron-5"), "diamond", samples=10_000)
    >>> estimate.low < gpm.count_embeddings(gpm.load("kron-5"), "diamond") < estimate.high
    True
    """
    deadline = time.perf_counter() + (math.inf if seconds is None else _positive("seconds", seconds))
    check_undirected(graph, "estimates")
    context = Context.begin(graph.device)
    pattern, plan = pattern_for(graph, pattern, induced=False), SamplingPlan.completed(plan, context)
    if pattern.edge_labels:
        raise InputError("estimates take labels on vertices, and not on edges")
    if samples is None:
        samples = MAX_SAMPLES if seconds else 10**9 if error else 10**6
    if (samples := whole_number("samples", samples, 1)) > MAX_SAMPLES:
        raise InputError(f"{samples:,} samples are past the limit of {MAX_SAMPLES:,}")
    warps, error = max(-(-samples // 32), 2), None if error is None else _positive("error", error)
    seed = (whole_number("seed", seed, 0) * 0x9E3779B97F4A7C15 >> 32) % 2**32 - 2**31

    with launching_on(graph.device):
        check_size("edge ends", 2 * graph.num_edges)
        prepared = resident_graph(graph, context)
        candidates = filter_candidates(prepared, pattern)
        if not all(candidates.sizes):
            return Estimate(None, None, None, 0, 0)
        sampler, sums = Sampler(prepared, pattern, candidates, plan), _Sums()
        for first in range(0, warps, BATCH):
            batch = range(first, min(first + BATCH, warps))
            with context.phase("sample"):
                if plan.trawl:
                    from gpm.mining.sampling.trawling import trawl  # It imports Numba.

                    sums = sums.plus(trawl(sampler, seed, batch))
                else:
                    sums = sums.plus(sampler.draw(seed, batch, pattern.size).totals)
            context.advance(len(batch) / warps)
            precise = error and sums.successes >= TRUSTED_SUCCESSES and sums.spread() <= 1 + error
            if precise or time.perf_counter() > deadline:
                break
    return sums.estimate()


class _Sums(NamedTuple):
    """Sums over warps. Inheritance makes the samples of a warp depend on each other, but warps are independent."""

    warps: int = 0
    total: float = 0.0
    successes: float = 0.0
    norm: float = 0.0

    def plus(self, totals: Tensor) -> "_Sums":
        total, successes, norm = torch.cat((totals.sum(1), torch.linalg.vector_norm(totals[:1], dim=1))).tolist()
        return _Sums(
            self.warps + totals.shape[1], self.total + total, self.successes + successes, math.hypot(self.norm, norm)
        )

    def spread(self) -> float:
        """The factor from the estimate to each end of its interval, which so leans upwards, as the errors do."""
        variance = max((self.norm / self.total) ** 2 * self.warps - 1, 0.0) / (self.warps - 1)
        unseen = 3 / (32 * self.warps)  # What is this rare may not have happened yet.
        return math.exp(Z * math.sqrt(variance) + unseen + ROUNDING)

    def estimate(self) -> Estimate:
        samples = 32 * self.warps
        if not self.successes:
            return Estimate(None, None, None, samples, 0)
        value = self.total / samples
        return Estimate(value, value / self.spread(), value * self.spread(), samples, int(self.successes))


def _positive(name: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise InputError(f"{name} must be a positive number, not {value!r}")
    return float(value)
