"""The workers that share one job, on torch.distributed. They exchange only claims and results, so gloo serves."""

import atexit
import os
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

PATIENCE = timedelta(days=30)  # A worker waits for the others' last shards. A dead one closes its socket at once.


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
    token = current.set(joined)
    try:
        with torch.cuda.device(int(os.environ["LOCAL_RANK"]) % torch.cuda.device_count()) if own_gpu else nullcontext():
            yield joined
    finally:
        current.reset(token)


@cache
def _group() -> Any:
    if not dist.is_initialized():
        store, rank, size = next(dist.rendezvous("env://"))
        # torchrun's store outlives a restart, and still holds the addresses of the dead workers.
        store = dist.PrefixStore(f"gpm/{os.environ.get('TORCHELASTIC_RESTART_COUNT', 0)}", store)
        dist.init_process_group("gloo", store=store, rank=rank, world_size=size)
    atexit.register(_leave)
    return dist.new_group(backend="gloo", timeout=PATIENCE)


def _leave() -> None:
    """End gloo's threads while Python still runs. One that frees a tensor later aborts the process."""
    _group.cache_clear()
    if dist.is_initialized():
        dist.destroy_process_group()


@contextmanager
def _together() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        raise GpmError("another worker has stopped; with a checkpoint, a restart goes on from here") from error
