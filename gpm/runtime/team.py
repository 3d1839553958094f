"""The workers that share one job, on torch.distributed. They exchange only claims and results, so gloo serves."""

import atexit
import os
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from datetime import timedelta
from functools import cache
from typing import Any, NamedTuple

import torch
import torch.distributed as dist
from torch import Tensor

from gpm.errors import GpmError
from gpm.runtime.device import INTERPRETED

# A worker may wait this long for the others' last shards. One that dies closes its socket, and is noticed at once.
TIMEOUT = timedelta(days=30)
POLL_SECONDS = 0.02  # How often rank 0 looks for workers that have started.


class Team(NamedTuple):
    """This worker's place among those that share a job."""

    rank: int = 0
    size: int = 1

    def gather(self, value: Any) -> list[Any]:
        """Every worker's value, by rank. All must call it."""
        values = [value] * self.size
        if self.size > 1:
            with _together():
                dist.all_gather_object(values, value, _group())
        return values

    def add_up(self, tensor: Tensor) -> Tensor:
        """The sum of every worker's tensor. All must call it."""
        if self.size == 1:
            return tensor
        total = tensor.to("cpu", copy=True)
        with _together():
            dist.all_reduce(total, group=_group())
        return total.to(tensor.device)

    def claim(self, counter: str, amount: int) -> int:
        """Add to a counter that all workers see, and return what it held."""
        with _together():
            return _group().get_group_store().add(counter, amount) - amount


current: ContextVar[Team] = ContextVar("team", default=Team())  # noqa: B039 (a tuple cannot change)


@contextmanager
def team() -> Iterator[Team]:
    """Share the exact counts and listings in the block among torchrun's workers; see docs/scale.md.

    Every worker must make the same calls on the same graph. Without torchrun, the team is this process alone.

    >>> import gpm
    >>> with gpm.team() as workers:
    ...     workers.size, gpm.count_triangles(gpm.load([(0, 1), (1, 2), (0, 2)]))
    (1, 1)
    """
    joined = Team()
    if dist.is_initialized() or int(os.environ.get("WORLD_SIZE", 1)) > 1:
        joined = Team(_group().rank(), _group().size())
    own_gpu = joined.size > 1 and not INTERPRETED and "LOCAL_RANK" in os.environ
    gpu = torch.cuda.device(int(os.environ["LOCAL_RANK"]) % torch.cuda.device_count()) if own_gpu else nullcontext()
    with working_as(joined), gpu:
        yield joined


@contextmanager
def working_as(workers: Team) -> Iterator[None]:
    """Share the calls in the block with this team."""
    token = current.set(workers)
    try:
        yield
    finally:
        current.reset(token)


@cache
def _group() -> Any:
    if not dist.is_initialized():
        store, rank, size = next(dist.rendezvous("env://"))
        store = dist.PrefixStore(_fresh_prefix(store, rank, size), store)
        dist.init_process_group("gloo", store=store, rank=rank, world_size=size)
    atexit.register(_leave)
    return dist.new_group(backend="gloo", timeout=TIMEOUT)


def _fresh_prefix(store: Any, rank: int, size: int) -> str:
    """Agree with the other workers on a prefix of the store's keys that no earlier start has used.

    torchrun's store outlives a restart, and still holds the addresses of the dead workers. Its count of restarts cannot
    tell the starts apart, since each host counts only its own failures. So each worker posts a random name, and rank 0
    answers under that name. An answer that is left from an earlier start is under a name that nobody waits for.
    """
    name = f"gpm/{secrets.token_hex(8)}"
    if rank:
        store.set(f"gpm/worker/{rank}", name)
        prefix = store.get(f"{name}/prefix").decode()
        store.add(f"{prefix}/joined", 1)
        return prefix
    deadline = time.monotonic() + store.timeout.total_seconds()
    while store.add(f"{name}/joined", 0) < size - 1:
        if time.monotonic() > deadline:
            raise GpmError(f"not all of the {size} workers have started")
        for key in (f"gpm/worker/{other}" for other in range(1, size)):
            if store.check([key]):
                store.set(f"{store.get(key).decode()}/prefix", name)
        time.sleep(POLL_SECONDS)
    return name


def _leave() -> None:
    """End gloo's threads while Python still runs. If one frees a tensor after that, the process aborts."""
    _group.cache_clear()
    if dist.is_initialized():
        dist.destroy_process_group()


@contextmanager
def _together() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        raise GpmError("another worker has stopped; with a checkpoint, a restart goes on from here") from error
