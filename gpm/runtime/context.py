"""The circumstances of one call, which a public function gathers once and passes down."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple

import torch
from torch import Tensor

from gpm.runtime import checkpoint, team, trace
from gpm.runtime.checkpoint import Checkpoint
from gpm.runtime.device import working_device
from gpm.runtime.memory import free_memory
from gpm.runtime.shards import UNITS, Shard
from gpm.runtime.team import Team
from gpm.runtime.trace import Trace


class Context(NamedTuple):
    """Where a piece of work runs, how much memory it may take, which roots it has, and who is watching.

    A context never changes. Work that is cut into pieces gives each a copy with its own budget and share.
    """

    device: torch.device
    budget: int
    """The bytes that this piece may allocate on the device."""
    trace: Trace | None = None
    team: Team = Team()
    checkpoint: Checkpoint | None = None
    shard: Shard = Shard()
    share: float = 1.0
    """The fraction of the call's work that this piece is."""
    nested: bool = False
    """Whether this piece is another algorithm run on the call's behalf, whose plan is not the call's."""

    @classmethod
    def begin(cls, device: torch.device, memory: int | None = None) -> "Context":
        """For a call on data that lies on this device, inside whatever `trace`, `team` and `checkpoint` are open."""
        device = working_device(device)
        return cls(
            device, memory or free_memory(device), trace.current.get(), team.current.get(), checkpoint.current.get()
        )

    def part(self, share: float = 1.0, budget: int | None = None) -> "Context":
        """For a fraction of this work, with the same budget or another."""
        return self._replace(share=self.share * share, budget=self.budget if budget is None else budget)

    def for_shard(self, shard: Shard) -> "Context":
        """For one shard. A worker reports the progress of its own part of the job."""
        return self._replace(shard=shard, share=self.share * self.team.size * (shard.end - shard.first) / UNITS)

    def subtask(self, share: float = 0.0) -> "Context":
        """For another algorithm that does a fraction of this work."""
        return self._replace(share=self.share * share, nested=True)

    def unshared(self) -> "Context":
        """For work that this process does alone and does not store."""
        return self._replace(team=Team(), checkpoint=None)

    @property
    def alone(self) -> bool:
        return self.team.size == 1 and self.checkpoint is None

    @property
    def counting(self) -> bool:
        """Whether kernels should count their work."""
        return self.trace is not None and self.trace.counting

    def phase(self, name: str) -> AbstractContextManager[None]:
        """Charge a block's time to a phase. Unless a trace is open, this does not wait for the device."""
        return nullcontext() if self.trace is None else self.trace._charging(name)

    def note_plan(self, fields: dict[str, Any]) -> None:
        """Report that the call begins, with these plan fields."""
        if self.trace and not self.nested:
            self.trace.plan, self.trace._done = fields, 0.0

    def advance(self, fraction: float = 1.0) -> None:
        """Report that this fraction of the piece is done. The user's callback may raise, which stops the call."""
        if (run := self.trace) and run.progress:
            run._done = min(run._done + fraction * self.share, 1.0)
            run.progress(run._done)

    def set_counts(self, **counts: float) -> None:
        """Set counters that no kernel keeps."""
        if self.trace and self.counting:
            self.trace._counts |= counts

    def add_counts(self, **counts: float) -> None:
        """Add to counters that no kernel keeps."""
        if run := self.trace:
            self.set_counts(**{name: run._counts.get(name, 0) + amount for name, amount in counts.items()})

    def add_totals(self, **totals: int) -> None:
        """Add to the sums from which the kernels' counters are worked out."""
        if self.trace and self.counting:
            for name, amount in totals.items():
                self.trace._totals[name] = self.trace._totals.get(name, 0) + amount

    def note_work(
        self,
        work: Tensor | None,
        resident: int,
        names: tuple[str, str] = ("nodes", "intersections"),
        group: tuple[int, int] | None = None,
    ) -> None:
        """Add one launch's counters. Each program has a row: two counts with these `names`, useful steps and all steps.

        The steps are those of lanes, or of lane groups if `group` says how many of a group's lanes hold data, and how
        many it has. The launch lasts as long as its busiest program, or as its even share of the `resident` programs
        that the device holds at once. Its span is the lane steps that those programs could have made in that time.
        """
        if work is None or not len(work):
            return
        *counts, useful, steps = work.sum(0).tolist()
        span, (filled, lanes) = max(steps, int(work[:, 3].max()) * min(resident, len(work))), group or (1, 1)
        totals = {"useful lane steps": useful * filled, "lane steps": steps * lanes, "span": span * lanes}
        if group:
            totals |= {"useful group steps": useful, "group steps": steps}
            totals |= {"padded lane steps": useful * (lanes - filled), "busy lane steps": useful * lanes}
        self.add_totals(**totals, **dict(zip(names, counts, strict=True)))
