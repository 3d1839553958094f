"""The host's side of a search: launch rounds until no task and no frame is left.

A search's last rounds are short and use little of the device, so the searches of all widths run side by side.
"""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from typing import NamedTuple

import torch
from torch import Tensor

from gpm.kernels.lanes import INTERPRETED, ceil_div, groups_per_program, processors, relauncher
from gpm.kernels.mining import dfs as search
from gpm.kernels.mining.dfs import Buffers, search_round
from gpm.kernels.mining.probe import Lanes
from gpm.kernels.mining.steps.step import Step
from gpm.runtime.device import side_stream
from gpm.runtime.memory import require
from gpm.runtime.trace import advance, counting, note_work, phase

WARPS_PER_PROCESSOR = 32  # As many as fit with 64 registers a lane.
# A turn takes about a microsecond on a GPU and ten milliseconds in the interpreter, and a launch about fifty of
# the first or one of the second. So a round lasts a few seconds at most, and a dry one a few launches.
TURNS, PATIENCE = (256, 4) if INTERPRETED else (1 << 16, 48)
MAX_STACK_BYTES = 1 << 31  # Stacks are sized for the worst case; past this, fewer searches run at once.
TASKS_PER_GROUP = 32  # Room for spilled tasks: enough that the next round is long.


class Search(NamedTuple):
    """One step over matrices of one width."""

    step: Step
    bits: Tensor
    first_row: int
    sizes: tuple[int, int, int, int]
    """`low`, `high`, `most` and `copies`, as the step knows them."""
    depth: int
    """The most frames that a stack can hold."""
    tasks: range
    lanes: Lanes
    share: float
    teams: tuple[Tensor, range] | None = None
    """If a program's groups are to share a root: where each root's tasks start, and which roots these are."""

    @property
    def record(self) -> int:
        """The words of a stored frame, which starts where a lane's loads can."""
        words = self.bits.shape[1]
        return ceil_div((self.step.sets.value + 1) * words + self.step.tags.value, min(words, 4)) * min(words, 4)


class Leaves(NamedTuple):
    """The nodes at which a round found results. They are overwritten when the search goes on."""

    sets: Tensor
    """[n, sets, words]"""
    tags: Tensor


def count(jobs: Sequence[Search], rebalance: bool, budget: int) -> int:
    """Run searches to their end, and return how many results they found."""
    found = 0
    for together in _side_by_side(jobs, budget, room=0):
        runs = _start(together, rebalance, budget, room=0)
        with phase("search"):
            deque(_rounds(runs), maxlen=0)
        found += sum(run.found for run in runs)
        runs.clear()
    return found


def leaves(jobs: Sequence[Search], rebalance: bool, budget: int, room: int) -> Iterator[Leaves]:
    """Run searches and yield their results. A search pauses when it has listed about `room` of them."""
    for together in _side_by_side(jobs, budget, room):
        yield from _rounds(_start(together, rebalance, budget, room))


def _side_by_side(jobs: Sequence[Search], budget: int, room: int) -> list[Sequence[Search]]:
    """All at once, unless one of them needs more than its share of the budget."""
    fit = all(job.lanes.team * _group_bytes(job, room) * len(jobs) <= budget for job in jobs)
    return [jobs] if fit else [[job] for job in jobs]


def _start(jobs: Sequence[Search], rebalance: bool, budget: int, room: int) -> list["_Run"]:
    streams = [side_stream(job.bits.device, number) if len(jobs) > 1 else None for number, job in enumerate(jobs)]
    return [_Run(job, stream, rebalance, budget // len(jobs), room) for job, stream in zip(jobs, streams, strict=True)]


def _rounds(runs: list["_Run"]) -> Iterator[Leaves]:
    running = deque(runs)
    try:
        for run in runs:
            run.launch()
        while running:
            run = running[0]
            if (found := run.collect()) is not None:
                yield found
            if run.finished:
                running.popleft()
            else:
                run.launch()
                running.rotate(-1)
    finally:  # A search that is abandoned must not outlive its memory.
        for run in running:
            if run.stream is not None:
                run.stream.synchronize()


class _Run:
    """A search under way. A *pool* is one list of tasks: first the roots, then what each pool's rounds spilled."""

    def __init__(self, job: Search, stream: torch.Stream | None, rebalance: bool, budget: int, room: int) -> None:
        self.job, self.patience, self.stream = job, PATIENCE * rebalance, stream
        words, lanes = job.bits.shape[1], job.lanes
        self.sets, record = job.step.sets.value, job.record
        self.programs, groups, self.capacity, self.room = _size(job, budget, room)
        # Visits are unrolled, so that their loads overlap, as far as the code stays small.
        visits = max(min(4, 32 * lanes.subwarp // words), 1)
        self.constants = (groups, lanes.team, lanes.subwarp, words, record, visits, room > 0)
        groups *= self.programs
        self.queues = min(groups // lanes.team, max(processors(job.bits.device), 4))
        cursors = max(self.queues * search.CURSORS.value, len(job.teams[1]) if job.teams else 0)
        new = job.bits.new_empty
        self.buffers = Buffers(
            stacks=new((job.depth, groups, record)),
            marks=new((2, groups)),
            tasks=new((self.capacity, record)),
            spill=new((self.capacity, record)),
            status=new(search.CURSORS.value + cursors, dtype=torch.int64),
            leaves=new((room and self.room + 2 * groups, record)),
        )
        self.status = self.buffers.status[: search.LISTED.value + 1]
        self.work = new((self.programs, 4), dtype=torch.int64) if counting() else None
        starts, roots = job.teams or (None, job.tasks)
        self.tasks = (len(job.tasks), roots.start, starts, len(roots) if job.teams else self.queues)
        self.pool, self.found, self.finished = 0, 0, False
        self.before: list[int] | None = None
        self.kernel, self.started = self._launcher(), False

    def _launcher(self) -> Callable[..., None]:
        return relauncher(search_round, self.programs, num_warps=self.job.lanes.warps)

    def launch(self) -> None:
        job, fresh = self.job, self.before is None
        if self.stream is not None and (not self.started or self.room):
            self.stream.wait_stream(torch.accelerator.current_stream())
        self.started = True
        with self.stream or nullcontext():
            if fresh:
                self.buffers.status.zero_()
            elif self.room:
                self.status[search.LISTED.value].zero_()
            if self.work is not None:
                self.work.zero_()
            self.kernel(
                job.step, job.bits, job.first_row, *job.sizes, self.buffers, self.capacity, self.room, TURNS,
                self.patience, *self.tasks, self.pool, int(fresh), self.work, *self.constants,
            )  # fmt: skip

    def collect(self) -> Leaves | None:
        """Wait for the round, and settle what the next one draws from."""
        with self.stream or nullcontext():
            status = self.status.tolist()
        found, pending, busy, claimed = (now - then for now, then in zip(status, self.before or [0] * 4, strict=False))
        spilled, listed = min(status[search.SPILLED], self.capacity), status[search.LISTED]
        self.before, self.found = status[:4], self.found + found % 2**64  # The running sum may wrap.
        self.finished = not (pending or busy or spilled)
        if self.work is not None:
            note_work(self.work, self.programs, rounds=1)
        advance(self.job.share * (0.9 * claimed / len(self.job.tasks) * (self.pool == 0) + 0.1 * self.finished))
        if spilled and not pending:
            if self.tasks[2] is not None:
                self.kernel = self._launcher()
            self.buffers = self.buffers._replace(tasks=self.buffers.spill, spill=self.buffers.tasks)
            self.tasks, self.pool, self.before = (spilled, 0, None, self.queues), self.pool + 1, None
        if not listed:
            return None
        records, words = self.buffers.leaves[:listed], self.job.bits.shape[1]
        return Leaves(records[:, : self.sets * words].unflatten(1, (-1, words)), records[:, (self.sets + 1) * words :])


def _group_bytes(job: Search, room: int) -> int:
    return 4 * job.record * (job.depth + 2 + 3 * bool(room)) + 8


def _size(job: Search, budget: int, room: int) -> tuple[int, int, int, int]:
    """The programs, groups a program, spilled tasks and listed results that fit the budget."""
    lanes = job.lanes
    wanted = processors(job.bits.device) * WARPS_PER_PROCESSOR * 32 // lanes.subwarp
    record_bytes, group_bytes = 4 * job.record, _group_bytes(job, room)
    require(lanes.team * group_bytes, budget, "one program's search")
    fit = min(budget // 2, MAX_STACK_BYTES) // group_bytes
    limit = max(min(fit, room or fit), lanes.team)
    groups = groups_per_program(
        lanes.team, 4 * job.bits.shape[1], min(1 << limit.bit_length() - 1, 16 * len(job.tasks))
    )
    programs = 1 if INTERPRETED else max(min(wanted, limit) // groups, 1)
    spare = max(budget - programs * groups * group_bytes, 0) // (3 * record_bytes) + programs * groups
    return programs, groups, min(spare, TASKS_PER_GROUP * programs * groups), min(spare, room)
