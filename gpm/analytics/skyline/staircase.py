"""Ordinary dominance in two columns, which takes only a sort and a running minimum."""

from math import isqrt

import torch
from torch import Tensor


def dominated(candidates: Tensor, pruners: Tensor) -> Tensor:
    """Which candidates have a pruner further left and no higher, or no further right and lower."""
    (x, y), (steps, order) = candidates.T.contiguous(), pruners[:, 0].contiguous().sort()
    lowest = _running_least(pruners[:, 1][order])
    left, up_to = (torch.searchsorted(steps, x, right=right) for right in (False, True))
    return (left > 0) & (lowest[left - 1] <= y) | (up_to > 0) & (lowest[up_to - 1] < y)


def _running_least(values: Tensor) -> Tensor:
    """The least value so far. PyTorch gives a scan one block of threads for each row, so this makes many rows."""
    width = isqrt(len(values)) + 1
    rows = torch.cat((values, values[-1:].expand(-len(values) % width))).view(-1, width).cummin(1).values
    rows[1:] = torch.minimum(rows[1:], rows[:-1, -1:].cummin(0).values)
    return rows.view(-1)
