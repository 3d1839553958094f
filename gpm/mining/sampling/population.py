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

DEFAULT_ERROR = 0.03
# The first population should take about as long as launching its kernels does, and all of a default call's under a
# second. Its limit is on the slots of all positions together. These are estimates, for an H100 and for a CPU.
FIRST_ROOM, MOST_ROOM, MOST_SLOTS = (1 << 13, 1 << 17, 1 << 21) if INTERPRETED else (1 << 18, 1 << 24, 1 << 31)
LEAST_ROOM = 128  # Half of it must still leave the kernels their margin for rounding.
LEAST_GROWTH, MOST_GROWTH = 4, 16  # The smaller populations are thrown away, so they must cost little.
# An interval reaches so many standard errors to each side. Student's t would be 2.04, but the totals are skewed, and
# sampling tends to stop when their spread happens to be low.
REACH = 2.4
LEAST_REPLICATES = 8  # That must have found a match, or else their spread says little.
ROUNDING = 1e-9  # Of sums of floats, generously.


class Run(NamedTuple):
    """What one population found."""

    value: float
    standard_error: float
    replicates: int
    """Those that found a match."""
    survivors: int
    found: float
    """The distinct embeddings that the survivors stand for by themselves."""
    thinned: bool


def estimate(space: SampleSpace, goal: Goal, seed: int, context: Context) -> Estimate:
    """Runs of one room are averaged. A larger room starts afresh, since the smaller runs would add more error."""
    most, largest = goal.most_samples(MOST_SLOTS // space._depth) // 32 * 32, _largest_room(space, context)
    goal = goal if any(goal) else goal._replace(error=DEFAULT_ERROR)
    fixed = not (goal.error or goal.deadline)
    room, spent, runs = _even_room(most, largest) if fixed else min(FIRST_ROOM, largest, most), 0, []
    while True:
        began = time.perf_counter()
        with context.phase("sample"):
            runs.append(_run(space, room, as_int32(seed + spent // 32 * 0x85EBCA6B)))
        spent += room
        result = _pooled(runs, spent)
        context.advance(room / most)
        if fixed and spent < most:
            room = _even_room(most - spent, largest)
        if goal.is_met(result) or not runs[-1].thinned or spent + room > most:
            context.advance(1 - spent / most)
            return result
        growth = min(_growth(result, goal), goal.seconds_left / (time.perf_counter() - began))
        larger = min(int(room * growth), largest, most - spent) // 32 * 32
        if not fixed and larger > (len(runs) + 0.5) * room:
            room, runs = larger, []


def _largest_room(space: SampleSpace, context: Context) -> int:
    """A power of two, so that a small change in the free memory seldom changes a result."""
    held = sum(tensor.nbytes for tensor in space._tensors)
    slots = (context.budget - held) // 2 // kernel.slot_bytes(space._depth)
    return min(1 << max(slots, LEAST_ROOM).bit_length() - 1, MOST_ROOM)


def _even_room(samples: int, largest: int) -> int:
    """The room of the first of as few runs as can share some samples evenly."""
    return 32 * ceil_div(samples // 32, ceil_div(samples, largest))


def _run(space: SampleSpace, room: int, seed: int) -> Run:
    totals, thinned = kernel.grow(space._tensors, space._roots, space._depth, room, seed)
    *replicates, certain, survivors, found = totals.tolist()
    mean, count = fmean(replicates), len(replicates)
    error = math.hypot(*(total - mean for total in replicates)) * math.sqrt(count / (count - 1))
    value, successful = certain + math.fsum(replicates), sum(total > 0 for total in replicates)
    return Run(value, error, successful, int(survivors), found, any(thinned.tolist()))


def _growth(result: Estimate, goal: Goal) -> float:
    """By what factor the room should grow to reach the error, with half as much again to be safe."""
    if not (goal.error and result.value and result.high):
        return MOST_GROWTH
    needed = (math.log(result.high / result.value) / math.log1p(goal.error)) ** 2
    return min(max(1.5 * needed, LEAST_GROWTH), MOST_GROWTH)


def _pooled(runs: list[Run], samples: int) -> Estimate:
    """The mean of some runs. The interval is symmetric on a log scale, so it leans upwards, as the errors do."""
    last, successes = runs[-1], sum(run.survivors for run in runs)
    if not last.thinned:
        if last.value < 2**53:
            return exactly(int(last.value), samples, last.survivors)
        return Estimate(last.value, last.value * (1 - ROUNDING), last.value * (1 + ROUNDING), samples, successes)
    if not successes:
        return Estimate(None, None, None, samples, 0)
    value = fmean(run.value for run in runs)
    if sum(run.replicates for run in runs) < LEAST_REPLICATES:
        return Estimate(value, max(run.found for run in runs), None, samples, successes)
    error = math.hypot(*(run.standard_error for run in runs)) / len(runs)
    spread = math.exp(REACH * error / value + ROUNDING)
    return Estimate(value, value / spread, value * spread, samples, successes)
