"""The host's side of the depth-first search: it launches rounds until no task and no stack frame is left.

`kernels/mining/dfs.py` describes a round. The last rounds of a search are short and use little of the device, so the
searches of all matrix widths run side by side, each on a stream of its own.
"""

from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, nullcontext
from math import inf
from typing import NamedTuple

import torch
from torch import Tensor

from gpm.kernels.lanes import INTERPRETED, ceil_div, groups_per_program, processors, relauncher
from gpm.kernels.mining import dfs as kernel
from gpm.kernels.mining.dfs import Buffers, search_round
from gpm.kernels.mining.scan import Lanes
from gpm.kernels.mining.steps.step import Step
from gpm.runtime.context import Context
from gpm.runtime.device import side_stream
from gpm.runtime.memory import require

WARPS_PER_PROCESSOR = 32  # As many as fit with 64 registers a lane.
# An iteration takes about a microsecond on a GPU, where a launch costs as much as fifty of them. In the interpreter
# both take about ten milliseconds. So a round lasts a few seconds at most, or a few launches once its queues are empty.
ITERATIONS, SPILL_AFTER = (256, 4) if INTERPRETED else (1 << 16, 48)
WATCHED_ITERATIONS = 1 << 12  # In a round of a search that may be abandoned.
MAX_STACK_BYTES = 1 << 31  # Stacks are sized for the worst case; past this, fewer searches run at once.
TASKS_PER_GROUP = 32  # Room for spilled tasks: enough that the next round is long.


class Sizes(NamedTuple):
    """The sizes that a step is told. `SearchParameters` describes them."""

    min_size: int
    max_size: int
    max_columns: int
    copies: int


class _Tasks(NamedTuple):
    """The tasks of one generation, as `WorkQueues` describes them."""

    size: int
    first: int
    starts: Tensor | None
    queues: int


class Search(NamedTuple):
    """One step over the matrices of one width."""

    step: Step
    bits: Tensor
    first_row: int
    sizes: Sizes
    depth: int
    """The most frames that a stack can hold."""
    tasks: range
    lanes: Lanes
    rebalance: bool
    share: float
    """Its fraction of the work of all the searches that run together."""
    shared_roots: tuple[Tensor, range] | None = None
    """If a program's groups are to share a root: where each root's tasks start, and which roots these are."""
    words_needed: int | None = None
    """The words that the largest matrix needs. A wider sub-warp pads the rows with empty ones."""

    @property
    def record(self) -> int:
        return _record(self.bits.shape[1], self.step.sets.value, self.step.tags.value)


def _record(words: int, sets: int, tags: int) -> int:
    """The words of a stored frame, rounded up so that a lane's loads are aligned."""
    return ceil_div((sets + 1) * words + tags, min(words, 4)) * min(words, 4)


def least_bytes(lanes: Lanes, words: int, depth: int, listing: bool) -> int:
    """The budget that one program needs to count or list k-cliques. A listing spends half of it on unpacking."""
    return (1 + listing) * program_bytes(lanes, words, 1 + listing, 2, depth, listing)


def program_bytes(lanes: Lanes, words: int, sets: int, tags: int, depth: int, listing: bool) -> int:
    """The budget that one program needs for a step whose nodes have so many sets and tags."""
    return lanes.team * _group_bytes(_record(words, sets, tags), depth, listing)


class Leaves(NamedTuple):
    """The nodes at which a round found results. They are overwritten when the search goes on."""

    sets: Tensor
    """[n, sets, words]"""
    tags: Tensor


def count(jobs: Sequence[Search], context: Context, enough: float = inf) -> int:
    """Run searches to their end, and return how many results they found. They are abandoned once those are `enough`."""
    found = 0
    for together in _side_by_side(jobs, context.budget, max_leaves=0):
        runs = _start(together, context, 0, ITERATIONS if enough == inf else min(ITERATIONS, WATCHED_ITERATIONS))
        with context.phase("search"), closing(_rounds(runs)) as going:
            for _ in going:
                if (so_far := found + sum(run.found for run in runs)) >= enough:
                    return so_far
        found += sum(run.found for run in runs)
        runs.clear()
    return found


def leaves(jobs: Sequence[Search], context: Context, max_leaves: int) -> Iterator[Leaves]:
    """Run searches and yield their results. A search pauses when it has listed about `max_leaves` of them."""
    return filter(None, rounds(jobs, context, max_leaves))


def rounds(jobs: Sequence[Search], context: Context, max_leaves: int) -> Iterator[Leaves | None]:
    """The same, with None for each round that found nothing."""
    for together in _side_by_side(jobs, context.budget, max_leaves):
        yield from _rounds(_start(together, context, max_leaves, ITERATIONS))


def _side_by_side(jobs: Sequence[Search], budget: int, max_leaves: int) -> list[Sequence[Search]]:
    """All at once, unless one of them needs more than its share of the budget."""
    needs = (job.lanes.team * _group_bytes(job.record, job.depth, max_leaves > 0) for job in jobs)
    return [jobs] if max(needs, default=0) * len(jobs) <= budget else [[job] for job in jobs]


def _start(jobs: Sequence[Search], context: Context, max_leaves: int, iterations: int) -> list["_Run"]:
    return [
        _Run(
            job,
            side_stream(context.device, number) if len(jobs) > 1 else None,
            context.part(job.share, context.budget // len(jobs)),
            max_leaves,
            iterations,
        )
        for number, job in enumerate(jobs)
    ]


def _rounds(runs: list["_Run"]) -> Generator[Leaves | None, None, None]:
    running = deque(runs)
    try:
        for run in runs:
            run.launch()
        while running:
            run = running[0]
            yield run.collect()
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
    """A search under way. The first generation of its tasks is the roots, and each later one what the last spilled."""

    def __init__(
        self, job: Search, stream: torch.Stream | None, context: Context, max_leaves: int, iterations: int
    ) -> None:
        self.job, self.stream, self.context, self.iterations = job, stream, context, iterations
        words, lanes = job.bits.shape[1], job.lanes
        self.sets, record = job.step.sets.value, job.record
        self.programs, groups, self.capacity, self.max_leaves = _size(job, context.budget, max_leaves)
        # Visits are unrolled, so that their loads overlap, as far as the code stays small.
        visits = max(min(4, 32 * lanes.subwarp // words), 1)
        self.constants = (groups, lanes.team, lanes.subwarp, words, record, visits, max_leaves > 0)
        groups *= self.programs
        self.queues = min(groups // lanes.team, max(processors(job.bits.device), 4))
        cursors = max(self.queues * kernel.CURSORS.value, len(job.shared_roots[1]) if job.shared_roots else 0)
        new = job.bits.new_empty
        self.buffers = Buffers(
            stacks=new((job.depth, groups, record)),
            marks=new((2, groups)),
            tasks=new((self.capacity, record)),
            spill=new((self.capacity, record)),
            status=new(kernel.CURSORS.value + cursors, dtype=torch.int64),
            leaves=new((max_leaves and self.max_leaves + 2 * groups, record)),
        )
        self.status = self.buffers.status[: kernel.LISTED.value + 1]
        self.work = new((self.programs, 4), dtype=torch.int64) if context.counting else None
        starts, roots = job.shared_roots or (None, job.tasks)
        self.tasks = _Tasks(len(job.tasks), roots.start, starts, len(roots) if job.shared_roots else self.queues)
        self.generation, self.found, self.finished = 0, 0, False
        self.last_status: list[int] | None = None
        """The kernel's counters after the last round of this generation, if it has had one."""
        self.launcher, self.started, self.listed = self._launcher(), False, 0

    def _launcher(self) -> Callable[..., None]:
        return relauncher(search_round, self.programs, num_warps=self.job.lanes.warps)

    def launch(self) -> None:
        job, first_round = self.job, self.last_status is None
        if self.stream is not None and (not self.started or self.listed):
            self.stream.wait_stream(torch.accelerator.current_stream())
        self.started = True
        with self.stream or nullcontext():
            if first_round:
                self.buffers.status.zero_()
            elif self.listed:
                self.status[kernel.LISTED.value].zero_()
            if self.work is not None:
                self.work.zero_()
            self.launcher(
                job.step, job.bits, job.first_row, *job.sizes, self.buffers, self.capacity, self.max_leaves,
                self.iterations, SPILL_AFTER * job.rebalance, *self.tasks, self.generation, int(first_round), self.work,
                *self.constants,
            )  # fmt: skip

    def collect(self) -> Leaves | None:
        """Wait for the round, and choose the tasks of the next."""
        with self.stream or nullcontext():
            status = self.status.tolist()
        before = self.last_status or [0] * 4
        found, pending, busy, claimed = (now - then for now, then in zip(status, before, strict=False))
        spilled, self.listed = min(status[kernel.SPILLED], self.capacity), status[kernel.LISTED]
        self.last_status, self.found = status[:4], self.found + found % 2**64  # The running sum may wrap.
        self.finished = not (pending or busy or spilled)
        subwarp = self.job.lanes.subwarp
        self.context.note_work(
            self.work, self.programs, group=(min(self.job.words_needed or subwarp, subwarp), subwarp)
        )
        self.context.add_totals(rounds=1)
        self.context.advance(0.9 * claimed / len(self.job.tasks) * (self.generation == 0) + 0.1 * self.finished)
        if spilled and not pending:
            if self.tasks.starts is not None:  # Spilled tasks have no roots, which takes another variant.
                self.launcher = self._launcher()
            self.buffers = self.buffers._replace(tasks=self.buffers.spill, spill=self.buffers.tasks)
            self.tasks, self.generation = _Tasks(spilled, 0, None, self.queues), self.generation + 1
            self.last_status = None
        if not self.listed:
            return None
        records, words = self.buffers.leaves[: self.listed], self.job.bits.shape[1]
        return Leaves(records[:, : self.sets * words].unflatten(1, (-1, words)), records[:, (self.sets + 1) * words :])


def _group_bytes(record: int, depth: int, listing: bool) -> int:
    """A lane group's stack, and its least share of the spilled tasks and of the listed results."""
    return 4 * record * (depth + 2 + 3 * listing) + 8


def _size(job: Search, budget: int, max_leaves: int) -> tuple[int, int, int, int]:
    """The programs, groups a program, spilled tasks and listed results that fit the budget."""
    lanes = job.lanes
    wanted = processors(job.bits.device) * WARPS_PER_PROCESSOR * 32 // lanes.subwarp
    record_bytes, group_bytes = 4 * job.record, _group_bytes(job.record, job.depth, max_leaves > 0)
    require(lanes.team * group_bytes, budget, "one program's search")
    fit = min(budget // 2, MAX_STACK_BYTES) // group_bytes
    limit = max(min(fit, max_leaves or fit), lanes.team)
    groups = groups_per_program(
        lanes.team, 4 * job.bits.shape[1], min(1 << limit.bit_length() - 1, 16 * len(job.tasks))
    )
    programs = 1 if INTERPRETED else max(min(wanted, limit) // groups, 1)
    spare = max(budget - programs * groups * group_bytes, 0) // (3 * record_bytes) + programs * groups
    return programs, groups, min(spare, TASKS_PER_GROUP * programs * groups), min(spare, max_leaves)
