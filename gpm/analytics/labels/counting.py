"""Counting the votes of a round, and the hash tables in global memory that this takes for the hubs.

A hub is a vertex with too many neighbours for one warp. It gets a full table, or a compact one with a sketch. The hubs
whose compact tables leave the winner in doubt are counted again in full tables, a batch at a time.
"""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from gpm.analytics.labels.rule import Rule
from gpm.analytics.labels.schedule import Schedule
from gpm.analytics.labels.sweeps import Sweeps, programs_for
from gpm.kernels.graph.csr import starts_of
from gpm.kernels.labels.hubs import PARTIALS, SKETCH_ROWS, STEP, Hubs, decide_hubs
from gpm.kernels.labels.passes import VOTE
from gpm.kernels.lanes import groups_per_program, relauncher
from gpm.runtime.memory import cut

# A full table has this many slots for each neighbour. It is then at most half full, and a vote probes about two.
SLOTS = 2


class _TableSpace(NamedTuple):
    """Where each hub's table lies in one buffer of `words`. Compact and full tables share it, since each is emptied."""

    words: int
    full: Hubs
    compact: Hubs | None = None
    batches: int = 0


def _table_space(schedule: Schedule, slot_words: int, shrink: int | None) -> _TableSpace:
    hubs, total = schedule.hubs, schedule.hub_entries * SLOTS * slot_words
    slots = hubs.degree.long() * SLOTS
    starts = starts_of(slots * slot_words, torch.int64)
    if shrink is None or not total:
        return _TableSpace(total, hubs._replace(start=starts, slots=slots))
    few = (hubs.degree.long() + shrink - 1) // shrink
    few_starts = starts_of(few * (slot_words + SKETCH_ROWS), torch.int64)
    words = max(int(few_starts[-1]), int(slots.max()) * slot_words)
    firsts = starts.new_tensor([first for first, _, _ in cut(starts, words, total)])
    batch = torch.bucketize(torch.arange(len(slots), device=schedule.device), firsts, right=True)
    full = hubs._replace(start=starts[:-1] - starts[firsts[batch - 1]], slots=slots)
    return _TableSpace(words, full, hubs._replace(start=few_starts, slots=few, batch=batch.int()), len(firsts))


class VoteCounter:
    """Counts a round's votes. With `shrink`, a table has one slot for that many neighbours, and a sketch."""

    def __init__(self, sweeps: Sweeps, rule: Rule, shrink: int | None) -> None:
        self.sweeps, self.rule, schedule = sweeps, rule, sweeps.schedule
        slot_words = 1 if sweeps.votes.weights is None and rule.weigh is None else 2
        if (slot_words, shrink) not in schedule.table_spaces:
            schedule.table_spaces[slot_words, shrink] = _table_space(schedule, slot_words, shrink)
        room = schedule.table_spaces[slot_words, shrink]
        words = schedule.tasks.items.new_zeros(room.words)
        partials = schedule.tasks.items.new_empty(PARTIALS * len(schedule.hubs.owner))
        counted, failed = (
            torch.zeros_like(schedule.hubs.owner, dtype=torch.int8),
            torch.empty_like(schedule.hubs.vertex),
        )
        shared = {"words": words, "partials": partials, "counted": counted, "failed": failed}
        self.nbytes = sum(tensor.nbytes for tensor in shared.values())
        self.in_full = self._counter(room.full._replace(**shared), slot_words, sparse=not room.compact)
        self.failures: Tensor | None = None
        self.seen = [0] * (1 + room.batches)
        if room.compact:
            self.failures = schedule.tasks.items.new_zeros(len(self.seen))
            self.in_compact = self._counter(
                room.compact._replace(failures=self.failures, **shared), slot_words + SKETCH_ROWS, sparse=True
            )

    @property
    def fallbacks(self) -> int:
        return sum(self.seen)

    def count(self, round: int) -> None:
        if self.failures is None:
            return self.in_full(round, 0)
        self.in_compact(round, 0)
        before, self.seen = self.seen, self.failures.tolist()
        for batch, failures in enumerate(self.seen):
            if failures > before[batch]:
                self.in_full(round, batch)

    def _counter(self, hubs: Hubs, slot_words: int, sparse: bool) -> Callable[[int, int], None]:
        sweeps, rule, count = self.sweeps, self.rule, len(hubs.owner)
        vote = sweeps.bind(VOTE, hubs, rule.hooks, rule.state, sparse=sparse)
        groups = groups_per_program(1, STEP.value, count)
        sizes = (sweeps.votes.labels.shape[1], sweeps.skip_limit, count, slot_words)
        programs = programs_for(count, sweeps.schedule.device)
        store_label = relauncher(
            decide_hubs, programs, *sizes, hubs, sweeps.votes, rule.hooks, rule.state, groups, num_warps=1
        )

        def run(round: int, batch: int) -> None:
            vote(round, batch)
            if count:
                store_label(round, batch)

        return run
