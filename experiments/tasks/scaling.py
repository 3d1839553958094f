"""A prediction of the speed-up on many GPUs, from shards timed on one."""

import heapq
import time
from collections import Counter
from collections.abc import Callable
from statistics import median
from typing import Any

from torch import Tensor

import gpm
from gpm.errors import GpmError, whole_number
from gpm.runtime.device import synchronize
from gpm.runtime.team import Team, working_as

RUNS = 3


def speed_up(graph: "gpm.Graph", pattern: Any, workers: int, plan: Any = None) -> float:
    """How many times faster `count_subgraphs` would be on so many GPUs, if their messages took no time.

    This process takes all the shards that the workers would, in turn. Each shard goes to the worker that would be
    free first, and whatever is outside the shards is work for every worker.
    """
    workers = whole_number("workers", workers, 2)

    def count() -> int:
        return gpm.count_subgraphs(graph, pattern, plan=plan)

    expected, ratios = count(), []
    for _ in range(RUNS):
        alone, simulated = _timed(count)[1], _SimulatedTeam(0, workers)
        with working_as(simulated):
            found, seconds = _timed(count)
        if found != expected:
            raise GpmError(f"the shards add up to {found}, and the whole job gives {expected}")
        ratios.append(
            alone / (seconds - sum(map(sum, simulated.parts)) + sum(_span(part, workers) for part in simulated.parts))
        )
    return round(median(ratios), 2)


class _SimulatedTeam(Team):
    """A team whose shards all run in this process. It notes the seconds of each shard, for each part of the job."""

    def __init__(self, *_: int) -> None:
        self.parts: list[list[float]] = []
        self.counters = Counter[str]()
        self.started: float | None = None

    def gather(self, value: Any) -> list[Any]:
        self._end_shard()
        return [value]

    def add_up(self, tensor: Tensor) -> Tensor:
        return tensor

    def claim(self, counter: str, amount: int) -> int:
        self._end_shard()
        if counter not in self.counters:
            self.parts.append([])
        self.counters[counter] += amount
        self.started = time.perf_counter()
        return self.counters[counter] - amount

    def _end_shard(self) -> None:
        synchronize()
        if self.started is not None:
            self.parts[-1].append(time.perf_counter() - self.started)
        self.started = None


def _span(shards: list[float], workers: int) -> float:
    """When the last worker would finish, if each shard went to the worker that is free first."""
    ends = [0.0] * workers
    for seconds in shards:
        heapq.heapreplace(ends, ends[0] + seconds)
    return max(ends)


def _timed(call: Callable[[], int]) -> tuple[int, float]:
    synchronize()
    start = time.perf_counter()
    return call(), time.perf_counter() - start
