"""Running a job as a sum over shards, for a checkpoint or a team. With neither, the job is one shard.

Workers claim their next shard from a shared counter. A job may have several *parts*, each a sum over shards. A part's
description holds all that decides its results, so that neither another plan nor another worker can add to it what
does not belong. Stored checkpoints are named by these descriptions.
"""

import hashlib
import secrets
import time
from collections import Counter
from collections.abc import Callable, Iterator
from math import ceil
from typing import Any, Protocol, TypeVar
from warnings import warn

import numpy as np
from torch import Tensor

from gpm.errors import GpmError, InputError
from gpm.runtime.checkpoint import Checkpoint, Progress
from gpm.runtime.context import Context
from gpm.runtime.shards import UNITS, Shard
from gpm.runtime.team import Team

GROWTH = 16  # Under a checkpoint, the first shard is one unit, and each is at most this many times the last.
# A team works in stages, with one shard for each worker. A stage takes three quarters of what is left, or at least an
# eighth of the whole. Few shards keep launches wide, and the last, small ones let the workers end together.
STAGE, SMALLEST_STAGE = 0.75, 1 / 8

Total = TypeVar("Total", int, Counter[int], Tensor)
Tensors = tuple[Tensor, ...]


class Subject(Protocol):
    @property
    def fingerprint(self) -> str: ...


def declare(graph: Subject, query: str, context: Context) -> None:
    """Take the checkpoint for this call. One of another graph or query is refused."""
    if saved := context.checkpoint:
        _by_all(context.team, lambda: saved.declare(graph.fingerprint, query))


def total(graph: Subject, about: tuple, count: Callable[[Context], Total], context: Context) -> Total:
    """The sum of `count` over all shards, for every worker. A tensor comes back on the device that `count` uses."""
    if context.alone:
        return count(context)
    workers, saved, part = context.team, context.checkpoint, _name(graph, about)
    counter, units, earlier = _open(context, part)
    context.advance(1 - len(units) / UNITS)
    own: Any = None

    def work() -> Any:
        nonlocal own
        name, finished = f"{part}-{secrets.token_hex(4)}", []
        for shard in _claims(context, counter, units):
            result = count(context.for_shard(shard))
            own = result if own is None else own + result
            finished.append((shard.first, shard.end))
            if saved:
                saved.write(Progress(name, finished, own))
        own = count(context.for_shard(Shard(0, 0))) if own is None else own
        for more in earlier:
            own = own + (more.to(own.device) if isinstance(more, Tensor) else more)
        return None if isinstance(own, Tensor) else own

    first, *others = _by_all(workers, work, on_error=lambda: workers.claim(counter, UNITS))
    return workers.add_up(own) if first is None else sum(others, first)  # type: ignore[return-value]


def listed(
    graph: Subject, about: tuple, find: Callable[[Context], Iterator[Tensors]], context: Context
) -> Iterator[Tensors]:
    """What `find` yields over all shards, each batch to one worker. A checkpoint stores all before the first."""
    if context.alone:
        yield from find(context)
        return
    saved, part = context.checkpoint, _name(graph, about)
    if saved is None:
        for shard in _claims(context, *_open(context, part)[:2]):
            yield from find(context.for_shard(shard))
        return

    def spool(own: Context) -> Counter[int]:
        first, end = own.shard
        if first < end:
            saved.spool(f"{part}-{first}-{end}", find(own))
        return Counter({first: end - first})

    _check_shared(context.team, saved)
    for first, size in sorted(total(graph, about, spool, context).items()):
        if size and context.team.rank == 0:
            yield from saved.replay(f"{part}-{first}-{first + size}")


def _name(graph: Subject, about: tuple) -> str:
    return hashlib.sha256(repr((graph.fingerprint, about)).encode()).hexdigest()[:16]


def _open(context: Context, part: str) -> tuple[str, np.ndarray, list[Any]]:
    """Agree on the counter and on the units that are left. Returns also the stored totals that this worker adds.

    Workers may see one folder or several. A file counts once, and not at all if it overlaps one that does.
    """
    found: list[Progress] = []

    def offer() -> tuple[str, str, dict[str, list[tuple[int, int]]]]:
        found.extend(context.checkpoint.read(part) if context.checkpoint else ())
        return part, secrets.token_hex(8), {each.name: each.shards for each in found}

    offers = _by_all(context.team, offer)
    if any(other != part for other, _, _ in offers):
        raise InputError("the workers differ in their graph, query or plan; give all the same, plan.memory included")
    done, own = np.zeros(UNITS, dtype=bool), []
    for rank, (_, _, files) in enumerate(offers):
        for name, shards in files.items():
            if not done[units := [unit for shard in shards for unit in range(*shard)]].any():
                done[units] = True
                own += [each.total for each in found if each.name == name and rank == context.team.rank]
    if saved := context.checkpoint:
        if saved.expecting and not done.any():
            warn(f"the shards in {saved.folder} are of another plan or budget, so the job starts again", stacklevel=1)
        saved.resumed, saved.expecting = saved.resumed or bool(done.any()), False
    return offers[0][1], np.flatnonzero(~done), own


def _claims(context: Context, counter: str, units: np.ndarray) -> Iterator[Shard]:
    """This worker's shards. Under a checkpoint, the time that one takes sets the size of the next."""
    workers, saved = context.team, context.checkpoint
    most, taken = 1 if saved else UNITS, 0
    while taken < len(units):
        size = most
        if workers.size > 1:
            left, stage = len(units) - (taken and workers.claim(counter, 0)), float(len(units))
            while stage * (1 - STAGE) >= max(left, 1):
                stage *= 1 - STAGE
            size = min(size, ceil(max(STAGE * stage, SMALLEST_STAGE * UNITS) / workers.size))
            taken = workers.claim(counter, size)
        start = time.perf_counter()
        own = units[taken : taken + size]
        for run in filter(len, np.split(own, np.flatnonzero(np.diff(own) > 1) + 1)):
            yield Shard(int(run[0]), int(run[-1]) + 1)
        taken += size
        if saved:
            most = max(int(size * min(saved.seconds / (time.perf_counter() - start), GROWTH)), 1)


def _by_all(workers: Team, act: Callable[[], Any], on_error: Callable[[], Any] = lambda: None) -> list[Any]:
    """Every worker's result of a function. If it fails on one it fails on all, so that none waits for ever."""
    if workers.size == 1:
        return [act()]
    try:
        result = act()
    except Exception as error:
        on_error()
        workers.gather((None, f"worker {workers.rank}: {error}"))
        raise
    results, failures = zip(*workers.gather((result, None)), strict=True)
    if any(failures):
        raise GpmError(next(filter(None, failures)))
    return list(results)


def _check_shared(workers: Team, saved: Checkpoint) -> None:
    """Worker 0 reads every shard of a listing, so it must see what the others write."""
    if workers.size > 1:
        mark = saved.folder / f"worker-{secrets.token_hex(8)}"
        _by_all(workers, mark.touch)
        shared = all(workers.gather(all((saved.folder / name).exists() for name in workers.gather(mark.name))))
        mark.unlink()
        if not shared:
            raise InputError(f"a listing's checkpoint must be on a disk that all workers share, unlike {saved.folder}")
