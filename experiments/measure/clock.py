"""What keeps a measurement fair: the time limit, taking turns on a GPU, and leaving compilation out."""

import fcntl
import os
import signal
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import torch
from triton import knobs
from triton.runtime import driver
from triton.runtime.cache import FileCacheManager

from gpm.experiments.solvers import TimeLimit
from gpm.runtime.device import synchronize

# A call that overruns has this long to stop between two launches. After that, SIGALRM ends the process.
GRACE_SECONDS = 2.0


class Clock:
    """The time limit on each call of one job, and the job's turn on the device.

    While Triton compiles, the limit's timer stops and other processes may have the device.
    """

    def __init__(self, limit: float | None) -> None:
        self.limit = limit
        self._turn: IO[str] | None = None
        self._phases: dict[str, float] = {}
        self._compiling: set[int] = set()  # The threads that are inside the compiler.
        self._guard = threading.Lock()
        self._paused_at = self._remaining = self._draining = 0.0

    @contextmanager
    def limited(self, extra: float = 0.0) -> Iterator[None]:
        """Hold one call to the limit and any `extra` seconds, even if it is stuck in a kernel or in another library."""
        signal.setitimer(signal.ITIMER_REAL, self.limit + extra + GRACE_SECONDS if self.limit else 0)
        try:
            yield
            self.check()
        finally:
            self._remaining = 0.0
            signal.setitimer(signal.ITIMER_REAL, 0)

    def check(self) -> None:
        """Raise TimeLimit if the present call has overrun."""
        if 0 < signal.getitimer(signal.ITIMER_REAL)[0] < GRACE_SECONDS:
            raise TimeLimit(self.limit)

    @contextmanager
    def turn(self, device: str) -> Iterator[None]:
        """Keep this user's other benchmarks off the device, so that several sweeps can run at once."""
        with Path(tempfile.gettempdir(), f"gpm-{os.getuid()}-{device}.lock").open("a") as self._turn:
            fcntl.flock(self._turn, fcntl.LOCK_EX)
            try:
                yield
            finally:
                self._turn = None

    @contextmanager
    def compiling_apart(self, phases: dict[str, float] | None = None) -> Iterator[dict[str, float]]:
        """Add the block's seconds of compilation to the phase "compile", and those of queuing again to "wait"."""
        self._phases = {} if phases is None else phases
        try:
            with _compiler_hooks(self._pause, self._resume):
                yield self._phases
        finally:
            self._resume(everyone=True)  # A compilation that fails never reports its end.

    def _pause(self) -> None:
        with self._guard:
            if not self._compiling:
                start = time.perf_counter()
                synchronize()  # The kernels that are queued belong to the search, and to this process's turn.
                self._remaining, _ = signal.setitimer(signal.ITIMER_REAL, 0)
                if self._turn:
                    fcntl.flock(self._turn, fcntl.LOCK_UN)
                self._paused_at = time.perf_counter()
                self._draining = self._paused_at - start
            self._compiling.add(threading.get_ident())

    def _resume(self, reported: float = 0.0, everyone: bool = False) -> None:
        """`reported` is Triton's own figure, which also covers hashing the kernel's source before the pause."""
        with self._guard:
            if not self._compiling:
                return
            self._compiling = set() if everyone else self._compiling - {threading.get_ident()}
            if self._compiling:
                return
            compiled = time.perf_counter()
            self._charge("compile", max(compiled - self._paused_at, reported - self._draining))
            if self._turn:
                fcntl.flock(self._turn, fcntl.LOCK_EX)
                self._charge("wait", time.perf_counter() - compiled)
            signal.setitimer(signal.ITIMER_REAL, self._remaining)

    def _charge(self, phase: str, seconds: float) -> None:
        self._phases[phase] = self._phases.get(phase, 0.0) + seconds


@contextmanager
def _compiler_hooks(begin: Callable[[], None], end: Callable[..., None]) -> Iterator[None]:
    """Call `begin` and `end` around each compilation, and around each first launch, through `triton.knobs`.

    Triton's hook for the start of a compilation fails on a kernel that takes a function. But Triton opens its cache
    before it compiles a kernel or builds a launcher, and the class of that cache is a setting.
    """
    manager, listener = knobs.cache.manager_class, knobs.compilation.listener

    def open_cache(*arguments: Any, **options: Any) -> Any:
        begin()
        return (manager or FileCacheManager)(*arguments, **options)

    def compiled(**report: Any) -> None:
        end(report["times"].total / 1e6)
        if listener:
            listener(**report)

    loading = {knobs.runtime.kernel_load_start_hook: lambda *_: begin()}
    loading[knobs.runtime.kernel_load_end_hook] = lambda *_: end()
    knobs.cache.manager_class, knobs.compilation.listener = open_cache, compiled
    for chain, hook in loading.items():
        chain.add(hook)
    try:
        yield
    finally:
        knobs.cache.manager_class, knobs.compilation.listener = manager, listener
        for chain, hook in loading.items():
            chain.remove(hook)


def start_gpu() -> str:
    """Start CUDA and Triton's driver, which is no part of a job's time. Returns the GPU's id."""
    torch.cuda.synchronize()
    driver.active.get_current_target()
    return str(torch.cuda.get_device_properties(torch.cuda.current_device()).uuid)
