"""The worker: the process that computes. It serves many jobs, so torch starts once and a graph is loaded once.

A job that faults, crashes or overruns its time ends only this process, and the next job starts another.
"""

import multiprocessing
import os
import pkgutil
import signal
import sys
import threading
from collections.abc import Mapping
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any

from gpm.errors import GpmError, Unproven
from gpm.experiments.sweep.startup import warm_up
from gpm.experiments.text import printable

TOLD_TO_STOP = 128 + signal.SIGTERM  # The exit status of a worker that was terminated.
CLEAN_UP_SECONDS = 2


class WorkerDied(GpmError):
    """The worker ended in the middle of a call."""

    def __init__(self, exit_code: int) -> None:
        cause = signal.Signals(-exit_code).name if exit_code < 0 else f"exit code {exit_code}"
        super().__init__(f"the computing process ended with {cause}")
        self.timed_out = exit_code == -signal.SIGALRM


class Worker:
    """Calls functions, named as `module:function`, in one process that is started when needed."""

    def __init__(self, environment: Mapping[str, str] | None = None) -> None:
        self._environment = dict(environment or {})
        self._running: tuple[BaseProcess, Connection] | None = None
        self._closed = False
        self._changing = threading.RLock()

    def start(self) -> tuple[BaseProcess, Connection]:
        """Have the process import torch, without waiting for it."""
        with self._changing:
            if self._closed:
                raise GpmError("the command is stopping")
            if self._running is None:
                context = multiprocessing.get_context("spawn")  # CUDA does not survive a fork.
                ours, theirs = context.Pipe()
                process = context.Process(target=_serve, args=(theirs, self._environment))
                process.start()
                theirs.close()
                self._running = process, ours
            return self._running

    def call(self, function: str, *arguments: Any) -> Any:
        process, pipe = self.start()
        try:
            pipe.send((os.getcwd(), function, arguments))  # noqa: PTH109
            result = pipe.recv()
        except (EOFError, ConnectionError):
            with self._changing:
                process.join()
                self._running = None
            if self._closed or process.exitcode == TOLD_TO_STOP:  # The job is unfinished, but has not failed.
                raise GpmError("the computing process was told to stop") from None
            raise WorkerDied(process.exitcode or 0) from None
        if isinstance(result, Exception):
            raise result
        return result

    def stop(self) -> None:
        """End the process; the next call starts another. It gets a moment to remove its temporary files."""
        with self._changing:
            if self._running:
                (process, _), self._running = self._running, None
                process.terminate()
                process.join(0 if _ignores_sigterm() else CLEAN_UP_SECONDS)
                process.kill()
                process.join()

    def close(self) -> None:
        """End the process for good, and with it any call that another thread is waiting for."""
        self._closed = True
        self.stop()


def _serve(pipe: Connection, environment: dict[str, str]) -> None:
    for number in (signal.SIGINT, signal.SIGUSR2):  # The command handles Ctrl-C and Slurm's warning.
        signal.signal(number, signal.SIG_IGN)
    threading.Thread(target=_follow_parent, daemon=True).start()
    os.environ.update(environment)
    warm_up()
    try:
        if not _ignores_sigterm():
            signal.signal(signal.SIGTERM, signal.default_int_handler)
        while True:
            folder, function, arguments = pipe.recv()
            os.chdir(folder)
            try:
                pipe.send(pkgutil.resolve_name(function)(*arguments))
            except (GpmError, OSError) as error:
                pipe.send(GpmError(str(error)))
    except (EOFError, KeyboardInterrupt) as stop:
        if isinstance(stop, Unproven):
            print(f"gpm: {printable(stop)}", file=sys.stderr, flush=True)
        os._exit(TOLD_TO_STOP)  # An ordinary exit would wait a second for torch.


def _ignores_sigterm() -> bool:
    """Whether this process ignores SIGTERM, as it does under Slurm. Its workers inherit that."""
    return signal.getsignal(signal.SIGTERM) == signal.SIG_IGN


def _follow_parent() -> None:
    """End the worker when the command ends, so that a killed command leaves no job running on the GPU."""
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)
