"""Keeping a measurement fair: the time limit, taking turns on a GPU, and compilation apart. Runs in the worker."""

import fcntl
import os
import signal
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any
from unittest.mock import patch

import torch
from triton.compiler import CompiledKernel
from triton.runtime import JITFunction, driver

from gpm.errors import GpmError
from gpm.runtime.trace import phase

# A call that overruns has this long to stop between two launches. After that SIGALRM ends the process.
GRACE_SECONDS = 2.0


class TimeLimit(GpmError):
    def __init__(self, seconds: float | None) -> None:
        super().__init__(f"a call ran past the time limit of {seconds} s")


class Clock:
    """The limit on each call of one job, and the job's turn on the device."""

    def __init__(self, limit: float | None) -> None:
        self.limit = limit
        self._turn: IO[str] | None = None

    @contextmanager
    def limited(self) -> Iterator[None]:
        """Hold one call to the limit, even if it is stuck in a kernel or in another library."""
        signal.setitimer(signal.ITIMER_REAL, self.limit + GRACE_SECONDS if self.limit else 0)
        try:
            yield
            self.check()
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)

    def check(self) -> None:
        if 0 < signal.getitimer(signal.ITIMER_REAL)[0] < GRACE_SECONDS:
            raise TimeLimit(self.limit)

    @contextmanager
    def turn(self, device: str) -> Iterator[None]:
        """Keep this user's other benchmarks off the device, so that sweeps can run side by side."""
        with Path(tempfile.gettempdir(), f"gpm-{os.getuid()}-{device}.lock").open("a") as self._turn:
            fcntl.flock(self._turn, fcntl.LOCK_EX)
            try:
                yield
            finally:
                self._turn = None

    @contextmanager
    def compiling_apart(self) -> Iterator[None]:
        """Charge Triton's compilations to the phase "compile".

        Triton's own hooks for this fail on a kernel that takes a function, so two of its methods are wrapped.
        """
        compile_kernel, load_kernel = JITFunction._do_compile, CompiledKernel._init_handles

        def compile_apart(*arguments: Any, **options: Any) -> Any:
            with self._paused():
                return compile_kernel(*arguments, **options)

        def load_apart(kernel: CompiledKernel) -> None:
            if kernel.module is None:  # the first launch builds a launcher, with the C compiler
                with self._paused():
                    load_kernel(kernel)

        with (
            patch.object(JITFunction, "_do_compile", compile_apart),
            patch.object(CompiledKernel, "_init_handles", load_apart),
        ):
            yield

    @contextmanager
    def _paused(self) -> Iterator[None]:
        """Stop the limit's timer, and let other processes have the device meanwhile."""
        with phase("compile"):
            remaining, _ = signal.setitimer(signal.ITIMER_REAL, 0)
            if self._turn:
                fcntl.flock(self._turn, fcntl.LOCK_UN)
            yield
            if self._turn:
                with phase("wait"):
                    fcntl.flock(self._turn, fcntl.LOCK_EX)
            signal.setitimer(signal.ITIMER_REAL, remaining)


def start_gpu() -> str:
    """Start CUDA and Triton's driver, which is no part of a job's time. Returns the GPU's id."""
    torch.cuda.synchronize()
    driver.active.get_current_target()
    return str(torch.cuda.get_device_properties(torch.cuda.current_device()).uuid)
