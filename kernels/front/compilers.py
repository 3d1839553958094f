"""Processes that compile recorded variants side by side into Triton's cache.

Two fifths of a compilation are Python, so threads would take turns. A server is started instead, which imports the
kernels once and forks for each variant. It imports neither PyTorch nor the driver, and so starts in under a second.

It reads the numbers of variants from its input, and answers each with a line that is empty or holds an error. It ends
when its input does, or when it has been idle for a while. Only the compiled kernels travel back, through the cache.
"""

import gc
import os
import select
import signal
import subprocess
import sys
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

from triton import knobs

IDLE_SECONDS = 30  # Long enough to read a large file between two requests.
POLL_SECONDS = 0.01


def cores() -> int:
    """How many cores this process may keep busy. A container's quota can be far below the number that it sees."""
    visible = len(os.sched_getaffinity(0))
    with suppress(OSError, ValueError):
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        return max(min(visible, quota // period), 1)
    return visible


class Compilers:
    """A server for one compute capability, such as 90, that compiles at most `workers` variants at a time."""

    def __init__(self, capability: int, workers: int, answers: bool = False) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, str(capability), str(workers)],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE if answers else subprocess.DEVNULL,
            stderr=None if answers else subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "TRITON_CACHE_DIR": knobs.cache.dir},
            start_new_session=True,  # The server can then stop its own processes and no others.
        )

    def request(self, numbers: Iterable[int]) -> None:
        assert self.process.stdin
        self.process.stdin.write(f"{' '.join(map(str, numbers))}\n".encode())

    def stop(self) -> None:
        """Abandon what is left. Triton writes its cache atomically, so no half of a kernel stays there."""
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGTERM)
        with self.process:
            pass


def _serve(capability: int, workers: int) -> None:
    # The compilers unwind when they are stopped, which removes their temporary files.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    gc.disable()  # A compiler lives for a second, and collections would copy the pages that it shares.
    knobs.compilation.store_binary_only = True  # The stages in between would take five times the room.
    _prepare(capability)
    waiting, running, text = deque[int](), set[int](), b""
    while True:
        while waiting and len(running) < workers:
            running.add(_fork(waiting.popleft()))
        if select.select([0], [], [], POLL_SECONDS if running else IDLE_SECONDS)[0]:
            if not (more := os.read(0, 1 << 16)):
                os.killpg(0, signal.SIGTERM)
            lines, _, text = (text + more).rpartition(b"\n")
            waiting += map(int, lines.split())
        elif not running:
            return
        while running and (ended := os.waitpid(-1, os.WNOHANG))[0]:
            running.remove(ended[0])
            if ended[1]:
                print(f"a compiler ended with the status {os.waitstatus_to_exitcode(ended[1])}", flush=True)


def _prepare(capability: int) -> None:
    """Import the kernels with stand-ins for PyTorch, which only their launchers use, and for Triton's driver."""
    from unittest.mock import MagicMock

    from triton.backends.compiler import GPUTarget
    from triton.runtime import cache, driver

    sys.modules["torch"] = MagicMock(Tensor=type("Tensor", (), {}), version=SimpleNamespace(hip=None))
    target = GPUTarget("cuda", capability, 32)
    driver.set_active(
        SimpleNamespace(get_current_device=lambda: 0, get_current_stream=lambda _: 0, get_current_target=lambda: target)
    )
    from gpm.kernels.front import variants

    for term in variants.recorded().terms:
        with suppress(Exception):  # Only the variants that have this term will fail.
            variants.decode(term)
    cache.triton_key()


def _fork(number: int) -> int:
    if child := os.fork():
        return child
    try:
        from triton.backends.nvidia.driver import CudaLauncher

        from gpm.kernels.front import variants

        kernel = variants.compile_variant(number)
        with suppress(Exception):  # Triton 3.6 also builds a C function for each signature, given NVIDIA's library.
            CudaLauncher(kernel.src, kernel.metadata)
        os.write(1, b"\n")
    except Exception as error:
        os.write(1, f"variant {number}: {' '.join(str(error).split())[-500:] or repr(error)}\n".encode())
    finally:
        os._exit(0)


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        _serve(*map(int, sys.argv[1:]))
