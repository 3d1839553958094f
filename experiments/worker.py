"""The process that computes. It outlives its jobs, so torch starts once and a graph is loaded once.

A job that faults, crashes or overruns its time takes only this process with it; the next job starts another.
"""

import multiprocessing
import os
import pkgutil
import signal
import threading
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any

from tqdm import tqdm

from gpm.errors import GpmError


class WorkerDied(GpmError):
    """The worker ended in the middle of a call."""

    def __init__(self, exit_code: int) -> None:
        cause = signal.Signals(-exit_code).name if exit_code < 0 else f"exit code {exit_code}"
        super().__init__(f"the computing process ended with {cause}")
        self.timed_out = exit_code == -signal.SIGALRM


class Worker:
    """Calls functions, named as `module:function`, in one process that is started when needed."""

    def __init__(self) -> None:
        self._running: tuple[BaseProcess, Connection] | None = None

    def call(self, function: str, *arguments: Any) -> Any:
        if self._running is None:
            context = multiprocessing.get_context("spawn")  # CUDA does not survive a fork
            ours, theirs = context.Pipe()
            self._running = context.Process(target=_serve, args=(theirs,)), ours
            self._running[0].start()
            theirs.close()
        process, pipe = self._running
        try:
            pipe.send((os.getcwd(), function, arguments))  # noqa: PTH109
            result = pipe.recv()
        except (EOFError, ConnectionError):
            process.join()
            self._running = None
            raise WorkerDied(process.exitcode or 0) from None
        if isinstance(result, Exception):
            raise result
        return result

    def close(self) -> None:
        """End the process. It gets a moment to remove a half-written file."""
        if self._running:
            (process, pipe), self._running = self._running, None
            process.terminate()
            process.join(2)
            process.kill()
            process.join()
            pipe.close()


def _serve(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the command's to handle
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    tqdm.set_lock(threading.RLock())  # its own is a semaphore, which a killed process would leak
    threading.Thread(target=_follow_parent, daemon=True).start()
    try:
        while True:
            folder, function, arguments = pipe.recv()
            os.chdir(folder)
            try:
                pipe.send(pkgutil.resolve_name(function)(*arguments))
            except (GpmError, OSError) as error:
                pipe.send(GpmError(str(error)))
    except (EOFError, KeyboardInterrupt):
        os._exit(0)  # torch takes a second to shut down politely


def _follow_parent() -> None:
    """Leave no job running on the GPU after the command has been killed."""
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)
