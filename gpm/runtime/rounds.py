"""The host's side of a search: launch rounds until no task and no frame is left."""

from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor

from gpm.kernels import search
from gpm.kernels.lanes import INTERPRETED, ceil_div, groups_per_program, processors
from gpm.kernels.probe import Lanes
from gpm.kernels.search import Buffers, Step, search_round
from gpm.runtime.memory import require
from gpm.runtime.trace import advance, counting, note_work, phase

WARPS_PER_PROCESSOR = 32  # As many as fit with 64 registers a lane.
# A turn takes about a microsecond on a GPU and ten milliseconds in the interpreter, and a launch about fifty of
# the first or one of the second. So a round lasts a fraction of a second at most, and a dry one about two launches.
TURNS, PATIENCE = (256, 8) if INTERPRETED else (1 << 16, 96)
MAX_STACK_BYTES = 1 << 31  # Stacks are sized for the worst case; past this, fewer searches run at once.
TASKS_PER_GROUP = 32  # Room for spilled tasks: enough that the next round is long.


class Search(NamedTuple):
    """One step over matrices of one width."""

    step: Step
    bits: Tensor
    num_tasks: int
    depth: int
    """The most frames that a stack can hold."""
    low: int
    high: int
    teams: Tensor | None = None
    """Where each root's tasks start, if a program's groups are to share a root."""


class Round(NamedTuple):
    found: int
    """The results so far."""
    leaves: tuple[Tensor, Tensor] | None
    """The [n, sets, words] and [n, tags] of the results listed in this round. The next round overwrites them."""


def rounds(job: Search, lanes: Lanes, rebalance: bool, budget: int, share: float, room: int = 0) -> Iterator[Round]:
    """Run a search, and yield after each round. With `room`, a round pauses when it has listed that many results."""
    sets, tags = job.step.sets.value, job.step.tags.value
    words = job.bits.shape[1]
    record = ceil_div((sets + 1) * words + tags, min(words, 4)) * min(words, 4)
    programs, groups, capacity, room = _size(job, lanes, 4 * record, budget, room)
    teams = programs * groups // lanes.team
    shared_queues = min(teams, max(processors(job.bits.device), 4))
    new = job.bits.new_empty
    buffers = Buffers(
        stacks=new((job.depth, programs * groups, record)),
        marks=new((2, programs * groups)),
        tasks=new((capacity, record)),
        spill=new((capacity, record)),
        status=job.bits,
        leaves=new((room and room + 2 * programs * groups, record)),
    )
    visits = max(min(4, 32 * lanes.subwarp // words), 1)  # Unrolled, so that loads overlap, while the code stays small.
    num_tasks, starts, found, pool = job.num_tasks, job.teams, 0, 0
    while True:
        queues = shared_queues if starts is None else len(starts) - 1
        cursors = (1 + queues) * search.CURSORS.value if starts is None else search.CURSORS.value + queues
        buffers = buffers._replace(status=job.bits.new_zeros(cursors, dtype=torch.int64))
        before, fresh = [0] * 6, 1
        while True:
            work = job.bits.new_zeros((programs, 4), dtype=torch.int64) if counting() else None
            with phase("search"):
                search_round[(programs,)](
                    job.step, job.bits, job.low, job.high, buffers, num_tasks, starts, queues, capacity, room,
                    TURNS, PATIENCE * rebalance, pool, fresh, work,
                    groups, lanes.team, lanes.subwarp, words, record, visits, room > 0, num_warps=lanes.warps,
                )  # fmt: skip
                status = buffers.status[:6].tolist()
            results, pending, busy, claimed = (now - then for now, then in zip(status[:4], before, strict=False))
            spilled, listed = min(status[search.SPILLED], capacity), status[search.LISTED]
            before, fresh, found = status, 0, found + results
            if work is not None:
                note_work(work, programs, rounds=1)
            advance(0.9 * share * claimed / job.num_tasks if pool == 0 else 0.0)
            leaves = None
            if listed:
                filled = buffers.leaves[:listed]
                leaves = filled[:, : sets * words].unflatten(1, (sets, words)), filled[:, (sets + 1) * words :]
                buffers.status[search.LISTED.value] = 0
            yield Round(found, leaves)
            if not pending and (spilled or not busy):
                break
        if not spilled:
            advance(0.1 * share)
            return
        buffers = buffers._replace(tasks=buffers.spill, spill=buffers.tasks)
        num_tasks, starts, pool = spilled, None, pool + 1


def run(job: Search, lanes: Lanes, rebalance: bool, budget: int, share: float) -> int:
    """Run a search to its end, and return how many results it found."""
    return max(step.found for step in rounds(job, lanes, rebalance, budget, share))


def _size(job: Search, lanes: Lanes, record_bytes: int, budget: int, room: int) -> tuple[int, int, int, int]:
    """The programs, groups a program, spilled tasks and listed results that fit the budget."""
    wanted = processors(job.bits.device) * WARPS_PER_PROCESSOR * 32 // lanes.subwarp
    group_bytes = record_bytes * (job.depth + 2 + 3 * bool(room)) + 8
    require(lanes.team * group_bytes, budget, "one program's search")
    fit = min(budget // 2, MAX_STACK_BYTES) // group_bytes
    limit = max(min(fit, room or fit), lanes.team)
    groups = groups_per_program(lanes.team, 4 * job.bits.shape[1], min(1 << limit.bit_length() - 1, 4096))
    programs = 1 if INTERPRETED else max(min(wanted, limit) // groups, 1)
    spare = max(budget - programs * groups * group_bytes, 0) // (3 * record_bytes) + programs * groups
    return programs, groups, min(spare, TASKS_PER_GROUP * programs * groups), min(spare, room)
