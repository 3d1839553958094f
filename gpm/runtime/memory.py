"""The memory budget, and cutting work to fit it."""

import os
from collections.abc import Iterator

import torch
from torch import Tensor

from gpm.errors import BudgetError
from gpm.runtime.device import INTERPRETED

HEADROOM = 0.8  # Of what is free, since the allocator fragments and sorts take scratch of their own.


def free_memory(device: torch.device) -> int:
    """The default budget: most of the bytes that could be allocated now."""
    if INTERPRETED:
        return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 4
    stats = torch.cuda.memory_stats_as_nested_dict(device)
    cached = stats["reserved_bytes"]["all"]["current"] - stats["active_bytes"]["all"]["current"]
    return int(HEADROOM * (torch.cuda.mem_get_info(device)[0] + cached))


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
            f"{what} needs {size:,} bytes, and its share of the memory budget is {budget:,}; raise plan.memory"
        )
