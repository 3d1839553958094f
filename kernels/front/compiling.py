"""What happens when a launch misses Triton's cache.

A job says its name as it begins, which costs nothing while its kernels are cached. At the first miss, other processes
start on all the variants that the job is likely to launch. This process goes on compiling what it needs next, unless
another is at it already: then it waits, and reads the result from the cache. The processes only ever fill the cache, so
if they fail or cannot start, every kernel is still compiled here.
"""

import atexit
import fcntl
import os
import sys
import tempfile
import threading
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

from triton import knobs

from gpm.kernels.front.compilers import Compilers, cores

MOST_WORKERS = 24  # Few jobs have more variants, and a compiler takes about 200 MB.
LONGEST_WAIT = 20.0  # Seconds. A process that holds a variant for longer has been suspended, or is stuck.
POLL_SECONDS = 0.01
QUIET_SECONDS = 1.0  # A job that compiles for less time than this shows no progress.


class _Job(threading.local):
    """The job that a thread is running, and what it has compiled."""

    name = ""
    probing = False
    kernels, seconds = 0, 0.0


class _LookAgain(Exception):
    """Leaves Triton's compiler before it has begun."""


_job = _Job()
_requested: set[str] = set()
"""The jobs whose variants have been asked for."""
_servers: dict[int, Compilers] = {}
_sent: dict[int, set[int]] = {}
"""For each compute capability, its server and the variants that it has been given."""


def expect(job: str, capability: Callable[[], int]) -> None:
    """Note the job that this thread begins. If the process found the cache empty, it need not wait for a miss."""
    _job.name, _job.kernels, _job.seconds = job, 0, 0.0
    if _began_empty() and job not in _requested:
        with suppress(Exception):
            _request(job, capability())


@cache
def _began_empty() -> bool:
    try:
        return not any(Path(knobs.cache.dir).glob("*/*.cubin"))
    except OSError:
        return False


def start_early(job: str) -> None:
    """Start on a job's variants before it has launched any, unless the first of them is cached."""
    from gpm.kernels.front import variants

    _job.name, _job.probing = job, True
    try:
        with suppress(Exception):
            variants.compile_variant(variants.likely(job)[0])
    finally:
        _job.probing = False


@atexit.register
def stop() -> None:
    """Stop compiling variants that no launch has asked for."""
    _sent.clear()
    while _servers:
        with suppress(Exception):
            _servers.popitem()[1].stop()


def compile_once(compile: Callable[..., Any], source: Any, *, target: Any, options: dict, **more: Any) -> Any:
    """Triton's `compile`, in step with other processes. Triton asks for the source's IR only after a miss."""
    run = partial(compile, source, target=target, options=options, **more)

    def missed(*arguments: Any) -> Any:
        del source.make_ir
        if _job.name not in _requested:
            with suppress(Exception):
                _request(_job.name, target.arch)
        if _job.probing:
            raise _LookAgain
        stack.enter_context(_progress())
        if stack.enter_context(_claim(repr((source.hash(), target, options, knobs.cache.dir)))):
            raise _LookAgain
        return source.make_ir(*arguments)

    source.make_ir = missed
    with ExitStack() as stack:
        try:
            return run()
        except _LookAgain:
            if _job.probing:
                raise
        finally:
            vars(source).pop("make_ir", None)
        return run()


def _request(job: str, capability: int) -> None:
    """Have those of a job's variants compiled that no job has asked for."""
    from gpm.kernels.front import variants

    _requested.add(job)
    sent = _sent.setdefault(capability, set())
    if not (numbers := [number for number in variants.likely(job) if number not in sent]):
        return
    sent.update(numbers)
    if (workers := int(os.environ.get("GPM_COMPILERS") or min(cores() - 1, MOST_WORKERS))) > 0:
        if capability not in _servers or _servers[capability].process.poll() is not None:
            _servers[capability] = Compilers(capability, workers)
        _servers[capability].request(numbers)


@contextmanager
def _claim(variant: str) -> Iterator[bool]:
    """Hold a variant against this user's other processes, and tell whether one of them held it first.

    A variant is a byte of a lock file, which the system unlocks if its process dies.
    """
    byte, waited, deadline = zlib.crc32(variant.encode()), False, time.monotonic() + LONGEST_WAIT
    with suppress(OSError):
        while time.monotonic() < deadline:
            with suppress(BlockingIOError):
                fcntl.lockf(_lock_file(), fcntl.LOCK_EX | fcntl.LOCK_NB, 1, byte)
                break
            waited = True
            time.sleep(POLL_SECONDS)
    try:
        yield waited
    finally:
        with suppress(OSError):
            fcntl.lockf(_lock_file(), fcntl.LOCK_UN, 1, byte)


@cache
def _lock_file() -> int:
    """It stays open, since closing any descriptor of a file gives up all the process's locks on it."""
    path = Path(tempfile.gettempdir(), f"gpm-{os.getuid()}-compiling.lock")
    file = os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)
    if os.fstat(file).st_uid != os.getuid():
        os.close(file)
        raise PermissionError(path)
    return file


@contextmanager
def _progress() -> Iterator[None]:
    """On a terminal, show a line while a kernel is awaited, once the job has spent a second on that."""
    _job.kernels += 1
    line, start = f"gpm: compiling kernel {_job.kernels} (`gpm --compile` does all ahead of time)", time.monotonic()
    timer = threading.Timer(max(QUIET_SECONDS - _job.seconds, 0), _show, [line])
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        timer.join()
        _job.seconds += time.monotonic() - start
        if _job.seconds >= QUIET_SECONDS:
            _show(" " * len(line))


def _show(line: str) -> None:
    with suppress(Exception):  # The stream may be closed, or None.
        if sys.stderr.isatty():
            print(f"\r{line}\r", end="", file=sys.stderr, flush=True)


os.register_at_fork(after_in_child=_servers.clear)  # A child must not stop its parent's servers.
