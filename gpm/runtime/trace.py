"""Watching a call from outside: its plan, its phases, its counters and its progress.

Algorithms report here unconditionally. Outside `trace()` a report costs nothing and synchronises nothing.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from torch import Tensor

from gpm.runtime.device import synchronize


@dataclass
class Trace:
    """What the calls inside one `trace()` block did."""

    plan: dict[str, Any] = field(default_factory=dict)
    """The fields that applied to the last call. None stands for a choice made afresh for each piece of work."""
    phases: dict[str, float] = field(default_factory=dict)
    """Seconds by phase. A phase leaves out the phases inside it."""
    counting: bool = False
    progress: Callable[[float], None] | None = None
    _done: float = 0.0
    _parts: int = 0
    _scale: float = 1.0
    _totals: dict[str, int] = field(default_factory=dict)
    _counts: dict[str, float] = field(default_factory=dict)

    @property
    def counters(self) -> dict[str, float]:
        """The kernels' counters (see docs/counters.md); empty unless they were asked for."""
        totals = self._totals
        if not totals.get("slots"):
            return dict(self._counts)
        return (
            self._counts
            | {name: totals[name] for name in ["saved"] if name in totals}
            | {
                "nodes": totals["nodes"],
                "intersections": totals["intersections"],
                "rounds": totals.get("rounds", 0),
                "lane_use": totals["useful"] / totals["slots"],
                "imbalance": totals["span"] / totals["slots"],
            }
        )


_current: ContextVar[Trace | None] = ContextVar("trace", default=None)


@contextmanager
def trace(counters: bool = False, progress: Callable[[float], None] | None = None) -> Iterator[Trace]:
    """Record the calls made inside the block.

    `counters` runs kernels that count their own work, which is slower. `progress` is called between
    launches with the share of the work that is done; an exception that it raises stops the call.

    >>> import gpm
    >>> with gpm.trace() as run:
    ...     gpm.count_triangles(gpm.load([(0, 1), (1, 2), (0, 2)]))
    1
    >>> run.plan["order"]
    'degree'
    """
    run = Trace(counting=counters, progress=progress)
    token = _current.set(run)
    try:
        yield run
    finally:
        _current.reset(token)


def phase(name: str) -> AbstractContextManager[None]:
    """Charge the block's time to a phase."""
    run = _current.get()
    return nullcontext() if run is None else _charging(run, name)


@contextmanager
def _charging(run: Trace, name: str) -> Iterator[None]:
    synchronize()
    charged, start = sum(run.phases.values()), time.perf_counter()
    yield
    synchronize()
    inner = sum(run.phases.values()) - charged
    run.phases[name] = run.phases.get(name, 0.0) + time.perf_counter() - start - inner


@contextmanager
def as_part() -> Iterator[None]:
    """Run other algorithms as parts of a call. Their plans and their shares of the work are not the call's."""
    run = _current.get() or Trace()
    run._parts += 1
    try:
        yield
    finally:
        run._parts -= 1


@contextmanager
def portion(share: float) -> Iterator[None]:
    """The work that the block reports as its whole is this share of the call's."""
    run = _current.get() or Trace()
    before, run._scale = run._scale, run._scale * share
    try:
        yield
    finally:
        run._scale = before


def note_plan(fields: dict[str, Any]) -> None:
    """Begin a call that runs with these plan fields."""
    if (run := _current.get()) and not run._parts:
        run.plan, run._done = fields, 0.0


def advance(share: float) -> None:
    """Report that this much more of the call's work is done."""
    if (run := _current.get()) and run.progress:
        run._done = min(run._done + share * run._scale * (not run._parts), 1.0)
        run.progress(run._done)


def counting() -> bool:
    """Whether kernels should count their work."""
    return (run := _current.get()) is not None and run.counting


def note_counts(**counts: float) -> None:
    """Set counters other than the lane steps."""
    if (run := _current.get()) and run.counting:
        run._counts |= counts


def add_counts(**counts: float) -> None:
    """Add to such counters, for a job of many calls."""
    if run := _current.get():
        note_counts(**{name: run._counts.get(name, 0) + amount for name, amount in counts.items()})


@contextmanager
def uncounted() -> Iterator[None]:
    """Leave the block's work out of the counters."""
    run = _current.get() or Trace()
    before, run.counting = run.counting, False
    try:
        yield
    finally:
        run.counting = before


def note_saved(intersections: int) -> None:
    """Count intersections that reuse made unnecessary, or with a negative number, those made for the sake of it."""
    if (run := _current.get()) and run.counting:
        run._totals["saved"] = run._totals.get("saved", 0) + intersections


def note_work(work: Tensor, resident: int, rounds: int = 0) -> None:
    """Add one launch's counters: a row of (nodes, intersections, useful lane steps, lane steps) per program.

    The launch lasts as long as its busiest program, or as its even share of the `resident` programs that
    the device holds at once. Its span is the lane steps that those programs could have made in that time.
    """
    if (run := _current.get()) and len(work):
        added = dict(zip(("nodes", "intersections", "useful", "slots"), work.sum(0).tolist(), strict=True))
        added |= {"rounds": rounds, "span": max(added["slots"], int(work[:, 3].max()) * min(resident, len(work)))}
        for name, amount in added.items():
            run._totals[name] = run._totals.get(name, 0) + amount
