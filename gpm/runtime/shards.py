"""Shards: the pieces into which a checkpoint or a team cuts a job.

The roots of a search are dealt to UNITS units, and a shard is a run of units. Stored checkpoints depend on the four
numbers here.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

UNITS = 4096
# Unit u has the ranks that are u * STRIDE modulo UNITS. At the golden ratio, any run of units is spread evenly over
# the ranks, and so over the costly roots, which are neighbours in the order.
STRIDE = 2531
# The last 1/COSTLY of the ranks are dealt to the first EARLY_UNITS units alone. Their launches have long tails, which
# the small shards at the end of a job could not hide.
COSTLY, EARLY_UNITS = 64, 3072


class Shard(NamedTuple):
    first: int = 0
    end: int = UNITS

    @property
    def whole(self) -> bool:
        return self.end - self.first == UNITS

    def roots(self, size: int, device: torch.device, first: int = 0, end: int | None = None) -> Tensor:
        """The shard's roots among the ranks from `first` to `end` of a graph of some size, as ascending int32."""
        end = size if end is None else end
        if self.whole:
            return torch.arange(first, end, dtype=torch.int32, device=device)
        costly = min(max(size - size // COSTLY, first), end)
        return torch.cat((_dealt(range(*self), first, costly, device), _dealt(self.early, costly, end, device)))

    @property
    def early(self) -> range:
        """The shard's units in work that only the early units share."""
        return range(*(min(unit * UNITS // EARLY_UNITS, UNITS) for unit in self))

    def holds_early(self, ranks: Tensor) -> Tensor:
        units = ranks % UNITS * pow(STRIDE, -1, UNITS) % UNITS
        return (units >= self.early.start) & (units < self.early.stop)


def _dealt(units: range, first: int, end: int, device: torch.device) -> Tensor:
    residues = np.sort(np.arange(units.start, units.stop, dtype=np.int32) * STRIDE % UNITS)
    start, stop = (rank // UNITS * len(units) + residues.searchsorted(rank % UNITS) for rank in (first, end))
    laps = torch.arange(0, end, UNITS, dtype=torch.int32, device=device)
    return (laps[:, None] + torch.from_numpy(residues).to(device, non_blocking=True)).view(-1)[start:stop]
