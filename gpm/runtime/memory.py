"""The memory budget, and cutting work to fit it."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor

from gpm.errors import BudgetError
from gpm.runtime.device import INTERPRETED
from gpm.runtime.host import RAM

HEADROOM = 0.8  # Of what is free, since the allocator fragments and sorts take scratch of their own.
SURELY_FREE = 1 << 28  # Asking the device what is free takes as long as a small graph's whole job.
FRESH_SECONDS = 1.0  # So an answer about the other processes serves this long.

_ours: dict[torch.device, tuple[float, int]] = {}
"""When the device was last asked, and the bytes that no other process held."""


def own_memory(device: torch.device) -> int:
    """The bytes of the device that no other process holds and PyTorch may use, or a quarter of the host's."""
    if INTERPRETED or device.type != "cuda":
        return RAM // 4
    if device not in _ours or time.monotonic() > _ours[device][0] + FRESH_SECONDS:
        free, total = torch.cuda.mem_get_info(device)
        allowed = int(total * torch.cuda.get_per_process_memory_fraction(device))
        _ours[device] = time.monotonic(), min(free + torch.cuda.memory_reserved(device), allowed)
    return _ours[device][1]


def free_memory(device: torch.device) -> int:
    """The default budget: most of the bytes that could be allocated now."""
    if INTERPRETED or device.type != "cuda":
        return own_memory(device)
    active = torch.cuda.memory_stats_as_nested_dict(device)["active_bytes"]["all"]["current"]
    return int(HEADROOM * (own_memory(device) - active))


def release_memory() -> None:
    """Hand PyTorch's unused blocks back after it has run out, so that `free_memory` asks the device afresh."""
    _ours.clear()
    if not INTERPRETED:
        torch.cuda.empty_cache()


@contextmanager
def as_budget_error() -> Iterator[None]:
    """Raise `BudgetError` if the device refuses an allocation of PyTorch's, or has no room to load a kernel."""
    try:
        yield
    except RuntimeError as error:
        if isinstance(error, torch.OutOfMemoryError) or "out of memory" in str(error):
            raise BudgetError("the device has too little free memory for this job") from error
        raise


def budget_for(needed: int, memory: int | None, device: torch.device) -> int:
    """A plan's budget, or else the default; but if less will do than is surely free, the device is not asked."""
    return memory or (SURELY_FREE if needed <= SURELY_FREE else free_memory(device))


def cut(starts: Tensor, limit: int, total: int) -> Iterator[tuple[int, int, int]]:
    """Runs (first, end, cost) of pieces that cost at most `limit` together. A larger piece is a run by itself.

    starts[i] is the cost of the pieces before i, and the last entry is their `total`.
    """
    first = spent = 0
    while first < len(starts) - 1:
        end, cost = len(starts) - 1, total - spent
        if cost > limit:
            end = max(int(torch.searchsorted(starts, spent + limit, right=True)) - 1, first + 1)
            cost = int(starts[end]) - spent
        yield first, end, cost
        first, spent = end, spent + cost


def require(size: int, budget: int, what: str) -> None:
    """Refuse a piece of work that cannot be cut any smaller."""
    if size > budget:
        raise BudgetError(
            f"{what} needs {size:,} bytes, and its share of the memory budget is {max(budget, 0):,}; "
            "raise plan.memory, or free memory on the device"
        )
