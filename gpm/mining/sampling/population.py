"""The default estimator: populations of partial matches, each larger than the last, until their replicates agree.

`kernels/sampling/population.py` grows one. Its *room* is the number of samples that it stands for.
"""

import math
import time
from statistics import fmean
from typing import NamedTuple

from gpm.kernels.lanes import as_int32, ceil_div
from gpm.kernels.sampling import population as kernel
from gpm.mining.sampling.estimate import Estimate, Goal, exactly
from gpm.mining.sampling.space import SampleSpace
from gpm.runtime.context import Context
from gpm.runtime.device import INTERPRETED
from gpm.runtime.memory import require

DEFAULT_ERROR = 0.03
# The first population should take about as long as launching its kernels does, and all of a default call's under a
# second. Its limit is on the slots of all positions together. These are estimates, for an H100 and for a CPU.
FIRST_ROOM, MOST_ROOM, MOST_SLOTS = (1 << 13, 1 << 17, 1 << 21) if INTERPRETED else (1 << 18, 1 << 24, 1 << 31)
LEAST_ROOM = 64
LEAST_GROWTH, MOST_GROWTH = 4, 16  # The smaller populations are thrown away, so they must cost little.
# An interval reaches so many standard errors to each side. Student's t would be 2.04, but the totals are skewed, and
# sampling tends to stop when their spread happens to be low.
REACH = 2.4
LEAST_REPLICATES = 8  # That must have found a match, or else their spread says little.
ROUNDING = 1e-9  # Of sums of floats, generously.


class Run(NamedTuple):
    """What one population found."""

    replicates: list[float]
    """The total weight of each."""
    certain: float
    """The embeddings that were reached with no help from chance."""
    survivors: float
    found: float
    """The distinct embeddings that the survivors stand for by themselves."""
    thinned: bool

    @property
    def value(self) -> float:
        return self.certain + math.fsum(self.replicates)


def estimate(space: SampleSpace, goal: Goal, seed: int, context: Context) -> Estimate:
    """Only the runs with the last and largest room count, since a smaller one adds more error than it takes away."""
    most, slot_bytes = goal.most_samples(MOST_SLOTS // space._depth), kernel.slot_bytes(space._depth)
    require(LEAST_ROOM * slot_bytes, context.budget // 2, "the smallest population")
    largest = min(MOST_ROOM, context.budget // 2 // slot_bytes // 32 * 32)
    if not any(goal):
        goal = goal._replace(error=DEFAULT_ERROR)
    room, spent, runs = min(FIRST_ROOM, largest, most), 0, []
    if not (goal.error or goal.deadline):  # The number of samples is fixed, so it is dealt evenly to the runs.
        room = 32 * ceil_div(most, 32 * (count := ceil_div(most, largest)))
        most = room * count
    while True:
        began = time.perf_counter()
        with context.phase("sample"):
            runs.append(_run(space, room, as_int32(seed + spent // 32 * 0x85EBCA6B)))
        spent += room
        result = _pooled(runs, spent)
        context.advance(room / most)
        if goal.is_met(result) or not runs[-1].thinned or spent + room > most:
            context.advance(1 - spent / most)
            return result
        in_time = goal.seconds_left / (time.perf_counter() - began)
        larger = min(int(room * min(_growth(result, goal), in_time)), largest, most - spent) // 32 * 32
        if larger > max(len(runs), 1.5) * room:
            room, runs = larger, []


def _run(space: SampleSpace, room: int, seed: int) -> Run:
    totals, thinned = kernel.grow(space._tensors, space._roots, space._depth, room, seed)
    *replicates, certain, survivors, found = totals.tolist()
    return Run(replicates, certain, survivors, found, any(thinned.tolist()))


def _growth(result: Estimate, goal: Goal) -> float:
    """By what factor the room should grow to reach the error, with half as much again to be safe."""
    if not (goal.error and result.value and result.high):
        return MOST_GROWTH
    needed = (math.log(result.high / result.value) / math.log1p(goal.error)) ** 2
    return min(max(1.5 * needed, LEAST_GROWTH), MOST_GROWTH)


def _pooled(runs: list[Run], samples: int) -> Estimate:
    """The mean of some runs of one room. The interval is symmetric on a log scale, so it leans upwards as errors do."""
    last, successes = runs[-1], int(sum(run.survivors for run in runs))
    if not last.thinned:
        if last.value < 2**53:
            return exactly(int(last.value), samples, int(last.survivors))
        return Estimate(last.value, last.value * (1 - ROUNDING), last.value * (1 + ROUNDING), samples, successes)
    if not successes:
        return Estimate(None, None, None, samples, 0)
    value, found = fmean(run.value for run in runs), max(run.found for run in runs)
    if sum(total > 0 for run in runs for total in run.replicates) < LEAST_REPLICATES:
        return Estimate(value, found, None, samples, successes)
    variances = (_variance_of_sum([total / value for total in run.replicates]) for run in runs)
    spread = math.exp(REACH * math.sqrt(math.fsum(variances)) / len(runs) + ROUNDING)
    return Estimate(value, value / spread, max(value, found) * spread, samples, successes)


def _variance_of_sum(totals: list[float]) -> float:
    mean = fmean(totals)
    return math.fsum((total - mean) ** 2 for total in totals) * len(totals) / (len(totals) - 1)
