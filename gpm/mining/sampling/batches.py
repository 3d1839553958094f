"""Estimates from batches of weighted samples, as the walks and a user's estimator draw them.

The unit is a warp of 32 samples. Inheritance makes the samples of a warp depend on each other, but warps do not.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from gpm.errors import InputError
from gpm.mining.sampling.estimate import Estimate, Goal
from gpm.mining.sampling.space import SampleSpace
from gpm.runtime.context import Context
from gpm.runtime.device import INTERPRETED
from gpm.runtime.hooks import Estimator

Z = 1.96  # For a 95% interval.
ROUNDING = 1e-6  # Draws use 23 random bits, so no estimate is surer than this.
BATCH = 1 << (10 if INTERPRETED else 15)  # Warps between two looks at the stopping rules.
DEFAULT_SAMPLES = 10**6
# An interval needs the weight to be spread as if evenly over so many warps, or over half of all if those are few.
LEAST_EFFECTIVE_WARPS = 8

Draw = Callable[[range], Tensor]
"""For some numbered warps, two rows: each warp's total weight, and how many of its samples matched."""


def estimate(draw: Draw, goal: Goal, context: Context) -> Estimate:
    warps, sums = goal.most_samples(DEFAULT_SAMPLES) // 32, _Sums()
    for first in range(0, warps, BATCH):
        batch = range(first, min(first + BATCH, warps))
        with context.phase("sample"):
            sums = sums.plus(draw(batch))
        context.advance(len(batch) / warps)
        if goal.is_met(sums.estimate()):
            break
    return sums.estimate()


def users_draw(estimator: Estimator, space: SampleSpace, seed: int, warps: range) -> Tensor:
    """Call a user's estimator, and refuse what cannot be its samples' weights."""
    generator = torch.Generator(space.device).manual_seed((seed + warps.start * 0x9E3779B97F4A7C15) % 2**63)
    weights, samples = estimator.draw(space, 32 * len(warps), generator), 32 * len(warps)
    if not isinstance(weights, Tensor) or weights.shape != (samples,):
        got = f"the shape {tuple(weights.shape)}" if isinstance(weights, Tensor) else f"a {type(weights).__name__}"
        raise InputError(f"the estimator {estimator.name!r} must return a tensor of {samples:,} weights, not {got}")
    weights = weights.double().reshape(-1, 32)
    if not (weights.isfinite() & (weights >= 0)).all():
        raise InputError(f"the estimator {estimator.name!r} returned a weight that is negative, infinite or NaN")
    return torch.stack((weights.sum(1), (weights > 0).sum(1)))


class _Sums(NamedTuple):
    warps: int = 0
    total: float = 0.0
    successes: float = 0.0
    norm: float = 0.0

    def plus(self, totals: Tensor) -> "_Sums":
        total, successes, norm = torch.cat((totals.sum(1), torch.linalg.vector_norm(totals[:1], dim=1))).tolist()
        return _Sums(
            self.warps + totals.shape[1], self.total + total, self.successes + successes, math.hypot(self.norm, norm)
        )

    def estimate(self) -> Estimate:
        """The interval is symmetric on a log scale, so it leans upwards, as the errors do."""
        samples, successes = 32 * self.warps, int(self.successes)
        if not successes:
            return Estimate(None, None, None, samples, 0)
        value, effective_warps = self.total / samples, (self.total / self.norm) ** 2
        if effective_warps <= min(LEAST_EFFECTIVE_WARPS, self.warps / 2):
            return Estimate(value, 1.0, None, samples, successes)
        variance = max(self.warps / effective_warps - 1, 0.0) / (self.warps - 1)
        unseen = 3 / samples  # What is this rare may not have happened yet.
        spread = math.exp(Z * math.sqrt(variance) + unseen + ROUNDING)
        return Estimate(value, value / spread, value * spread, samples, successes)
