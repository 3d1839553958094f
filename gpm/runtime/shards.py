"""Cutting a job by its roots, for a checkpoint or a team. With neither, a job is one shard and costs nothing more.

Roots are dealt to UNITS units, and a *shard* is a run of units. Workers take their next run from a shared counter.
A job may have several *parts*, each a sum over shards. A part's description holds all that decides its results, so
that neither another plan nor another worker can add to it what does not belong.
"""

import hashlib
import secrets
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from math import ceil
from typing import Any, NamedTuple, Protocol, TypeVar
from warnings import warn

import numpy as np
import torch
from torch import Tensor

from gpm.errors import GpmError, InputError
from gpm.runtime import checkpoint, team
from gpm.runtime.checkpoint import Checkpoint, Progress
from gpm.runtime.team import Team
from gpm.runtime.trace import advance, portion

UNITS = 4096
# Unit u has the ranks that are u * STRIDE modulo UNITS. At the golden ratio, any run of units is spread evenly over
# the ranks, and so over the costly roots, which are neighbours in the order.
STRIDE = 2531
# The last of so many parts of the ranks is dealt to the early units alone. Its launches have long tails, which the
# small shards at a job's end could not hide. Stored checkpoints depend on these four numbers.
COSTLY, EARLY_UNITS = 64, 3072
GROWTH = 16  # Under a checkpoint, the first shard is one unit, and each is at most this many times the last.
# A team works in stages, each of three quarters of what is left or an eighth of the whole, with a shard a worker.
# Few shards keep launches wide, and the last, small ones let the workers end together.
BITE, SMALLEST_BITE = 0.75, 1 / 8

Total = TypeVar("Total", int, Counter[int], Tensor)
Tensors = tuple[Tensor, ...]


class Subject(Protocol):
    @property
    def fingerprint(self) -> str: ...


class Shard(NamedTuple):
    first: int = 0
    end: int = UNITS

    @property
    def whole(self) -> bool:
        return self.end - self.first == UNITS

    def roots(self, size: int, device: torch.device, first: int = 0, end: int | None = None) -> Tensor:
        """Its own among the ranks of a graph of some size, or among those from `first` to `end`: ascending, int32."""
        end = size if end is None else end
        if self.whole:
            return torch.arange(first, end, dtype=torch.int32, device=device)
        costly = min(max(size - size // COSTLY, first), end)
        return torch.cat((_dealt(range(*self), first, costly, device), _dealt(self.early, costly, end, device)))

    @property
    def early(self) -> range:
        """The units that it stands for in work that only the early ones share."""
        return range(*(min(unit * UNITS // EARLY_UNITS, UNITS) for unit in self))

    def holds_early(self, ranks: Tensor) -> Tensor:
        units = ranks % UNITS * pow(STRIDE, -1, UNITS) % UNITS
        return (units >= self.early.start) & (units < self.early.stop)


def _dealt(units: range, first: int, end: int, device: torch.device) -> Tensor:
    residues = np.sort(np.arange(units.start, units.stop, dtype=np.int32) * STRIDE % UNITS)
    start, stop = (rank // UNITS * len(units) + residues.searchsorted(rank % UNITS) for rank in (first, end))
    laps = torch.arange(0, end, UNITS, dtype=torch.int32, device=device)
    return (laps[:, None] + torch.from_numpy(residues).to(device, non_blocking=True)).view(-1)[start:stop]


class Sharing(NamedTuple):
    """The team and the checkpoint of a call."""

    team: Team = Team()
    checkpoint: Checkpoint | None = None

    @classmethod
    def now(cls) -> "Sharing":
        return cls(team.current.get(), checkpoint.current.get())

    @property
    def alone(self) -> bool:
        return self.team.size == 1 and self.checkpoint is None

    @contextmanager
    def again(self) -> Iterator[None]:
        """For a listing, whose batches may be asked for after the caller's block has ended."""
        tokens = team.current.set(self.team), checkpoint.current.set(self.checkpoint)
        try:
            yield
        finally:
            team.current.reset(tokens[0])
            checkpoint.current.reset(tokens[1])


def declare(graph: Subject, query: str) -> None:
    """Begin a public call. A checkpoint of another graph or query is refused."""
    workers, saved = Sharing.now()
    if saved:
        _by_all(workers, lambda: saved.declare(graph.fingerprint, query))


def total(graph: Subject, about: tuple, count: Callable[[Shard], Total]) -> Total:
    """The sum of `count` over all shards, for every worker. A tensor comes back on the device that `count` uses."""
    workers, saved = sharing = Sharing.now()
    if sharing.alone:
        return count(Shard())
    part = _name(graph, about)
    counter, units, earlier = _open(sharing, part)
    advance(1 - len(units) / UNITS)
    own: Any = None

    def work() -> Any:
        nonlocal own
        name, finished = f"{part}-{secrets.token_hex(4)}", []
        for shard in _claims(sharing, counter, units):
            with portion(workers.size * (shard.end - shard.first) / UNITS):
                result = count(shard)
            own = result if own is None else own + result
            finished.append((shard.first, shard.end))
            if saved:
                saved.write(Progress(name, finished, own))
        with portion(0.0):
            own = count(Shard(0, 0)) if own is None else own
        for more in earlier:
            own = own + (more.to(own.device) if isinstance(more, Tensor) else more)
        return None if isinstance(own, Tensor) else own

    first, *others = _by_all(workers, work, on_error=lambda: workers.claim(counter, UNITS))
    return workers.add_up(own) if first is None else sum(others, first)  # type: ignore[return-value]


def listed(graph: Subject, about: tuple, find: Callable[[Shard], Iterator[Tensors]]) -> Iterator[Tensors]:
    """What `find` yields over all shards, each batch to one worker. A checkpoint stores all before the first."""
    workers, saved = sharing = Sharing.now()
    if sharing.alone:
        yield from find(Shard())
        return
    part = _name(graph, about)
    if saved is None:
        for shard in _claims(sharing, *_open(sharing, part)[:2]):
            yield from find(shard)
        return

    def spool(shard: Shard) -> Counter[int]:
        if shard.first < shard.end:
            saved.spool(f"{part}-{shard.first}-{shard.end}", find(shard))
        return Counter({shard.first: shard.end - shard.first})

    _check_shared(workers, saved)
    for first, size in sorted(total(graph, about, spool).items()):
        if size and workers.rank == 0:
            yield from saved.replay(f"{part}-{first}-{first + size}")


def _name(graph: Subject, about: tuple) -> str:
    return hashlib.sha256(repr((graph.fingerprint, about)).encode()).hexdigest()[:16]


def _open(sharing: Sharing, part: str) -> tuple[str, np.ndarray, list[Any]]:
    """Agree on the counter and on the units that are left. Returns also the stored totals that this worker adds.

    Workers may see one folder or several. A file counts once, and not at all if it overlaps one that does.
    """
    found: list[Progress] = []

    def offer() -> tuple[str, str, dict[str, list[tuple[int, int]]]]:
        found.extend(sharing.checkpoint.read(part) if sharing.checkpoint else ())
        return part, secrets.token_hex(8), {each.name: each.shards for each in found}

    offers = _by_all(sharing.team, offer)
    if any(other != part for other, _, _ in offers):
        raise InputError("the workers differ in their graph, query or plan; give all the same, plan.memory included")
    done, own = np.zeros(UNITS, dtype=bool), []
    for rank, (_, _, files) in enumerate(offers):
        for name, shards in files.items():
            if not done[units := [unit for shard in shards for unit in range(*shard)]].any():
                done[units] = True
                own += [each.total for each in found if each.name == name and rank == sharing.team.rank]
    if saved := sharing.checkpoint:
        if saved.expecting and not done.any():
            warn(f"the shards in {saved.folder} are of another plan or budget, so the job starts again", stacklevel=1)
        saved.resumed, saved.expecting = saved.resumed or bool(done.any()), False
    return offers[0][1], np.flatnonzero(~done), own


def _claims(sharing: Sharing, counter: str, units: np.ndarray) -> Iterator[Shard]:
    """This worker's shards. The time until the next is asked for sets its size."""
    workers, saved = sharing
    most, taken = 1 if saved else UNITS, 0
    while taken < len(units):
        size = most
        if workers.size > 1:
            left, stage = len(units) - (taken and workers.claim(counter, 0)), float(len(units))
            while stage * (1 - BITE) >= max(left, 1):
                stage *= 1 - BITE
            size = min(size, ceil(max(BITE * stage, SMALLEST_BITE * UNITS) / workers.size))
            taken = workers.claim(counter, size)
        start = time.perf_counter()
        own = units[taken : taken + size]
        for run in filter(len, np.split(own, np.flatnonzero(np.diff(own) > 1) + 1)):
            yield Shard(int(run[0]), int(run[-1]) + 1)
        taken += size
        if saved:
            most = max(int(size * min(saved.seconds / (time.perf_counter() - start), GROWTH)), 1)


def _by_all(workers: Team, act: Callable[[], Any], on_error: Callable[[], Any] = lambda: None) -> list[Any]:
    """Every worker's result of an act. If it fails on one it fails on all, so that none waits for ever."""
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
