"""Watching calls from outside: their plan, their phases, their counters and their progress."""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import numpy as np
from torch import Tensor

from gpm.errors import InputError
from gpm.runtime.device import synchronize

# The kernels' counters are sums, or ratios of two sums. `Context.note_work` adds to them.
COUNTS = ("saved", "nodes", "intersections", "tiles", "comparisons", "rounds")
SHARES = {
    "lane_use": ("useful lane steps", "lane steps"),
    "group_use": ("useful group steps", "group steps"),
    "padding": ("padded lane steps", "busy lane steps"),
    "imbalance": ("span", "lane steps"),
}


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
    _totals: dict[str, int] = field(default_factory=dict)
    _counts: dict[str, float] = field(default_factory=dict)
    _own: list[tuple[str, float | Tensor]] = field(default_factory=list)

    @property
    def counters(self) -> dict[str, float]:
        """The kernels' counters (see docs/counters.md); empty unless they were asked for."""
        found = self._counts | self._kernel_counters()
        for name, amount in self._own:
            found[name] = found.get(name, 0) + (amount if isinstance(amount, Tensor) else np.array(amount)).sum().item()
        return found

    def _kernel_counters(self) -> dict[str, float]:
        totals = self._totals
        found: dict[str, float] = {name: totals[name] for name in COUNTS if name in totals}
        return found | {
            name: totals[part] / totals[whole] for name, (part, whole) in SHARES.items() if totals.get(whole)
        }

    @contextmanager
    def _charging(self, name: str) -> Iterator[None]:
        synchronize()
        charged, start = sum(self.phases.values()), time.perf_counter()
        yield
        synchronize()
        inner = sum(self.phases.values()) - charged
        self.phases[name] = self.phases.get(name, 0.0) + time.perf_counter() - start - inner


current: ContextVar[Trace | None] = ContextVar("trace", default=None)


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
    token = current.set(run)
    try:
        yield run
    finally:
        current.reset(token)


def add_counters(**amounts: float | Tensor) -> None:
    """Add to counters of your own, if a trace is counting. Otherwise this does nothing.

    A tensor is summed only when the counters are read, so a kernel can go on adding to it.

    >>> import gpm
    >>> with gpm.trace(counters=True) as run:
    ...     gpm.add_counters(restarts=2)
    ...     gpm.add_counters(restarts=1)
    >>> run.counters
    {'restarts': 3}
    """
    if (run := current.get()) and run.counting:
        for name, amount in amounts.items():
            if name in (*COUNTS, *SHARES) or not name.isidentifier():
                raise InputError(f"a counter needs a name that is an identifier and not one of gpm's, unlike {name!r}")
            if not isinstance(amount, Real | Tensor):
                raise InputError(f"the counter {name} takes a number or a tensor, not {amount!r}")
            run._own.append((name, amount))


def phase(name: str) -> AbstractContextManager[None]:
    """Charge a block's time to a phase, in code that has no `Context`, such as loading a graph."""
    run = current.get()
    return nullcontext() if run is None else run._charging(name)


@contextmanager
def uncounted() -> Iterator[None]:
    """Leave the calls in the block out of the counters."""
    run = current.get() or Trace()
    before, run.counting = run.counting, False
    try:
        yield
    finally:
        run.counting = before
