"""Counting dominators in a table of any size, a block of rows at a time."""

from collections.abc import Iterator, Sequence
from functools import partial

import torch
from torch import Tensor

from gpm.analytics.skyline.scans import Scans
from gpm.kernels.skyline.rows import take
from gpm.runtime.memory import require
from gpm.runtime.streaming import streamed


class Table:
    """Values to minimise, [rows, columns]. They move to the device if they fit the budget, and else stay put."""

    def __init__(self, values: Tensor, device: torch.device, budget: int) -> None:
        # A row is held as a candidate and as a pruner, each sorted and each with a block on its way. The rest is its
        # index.
        row_bytes = 8 * values.shape[1] * values.element_size() + 8 * (values.shape[1] + 3) + 160
        require(row_bytes, budget, "one row")
        self.block, self.device = budget // row_bytes, device
        self.values = values.to(device).contiguous() if len(values) <= self.block else values
        self.rows = torch.arange(len(values), device=self.values.device)

    def dominators(self, scans: Scans, rows: Tensor, pruners: Tensor, share: float) -> Tensor:
        """For each of some rows, how many of the pruners dominate it, up to the cap of the scans."""
        if len(self.values) <= self.block:
            ours, theirs = (self.values if each is self.rows else take(self.values, each) for each in (rows, pruners))
            return scans.dominators(ours, None if rows is pruners else theirs, share)
        found, alive = torch.zeros_like(rows, dtype=torch.int32), torch.arange(len(rows), device=rows.device)
        if rows is pruners:  # Most rows fall within their own block.
            blocks = rows.split(self.block)
            local = [
                scans.dominators(block, None, share / 2 / len(blocks)).to(rows.device) for block in self._fetch(blocks)
            ]
            found = torch.cat(local).clamp(max=scans.cap) // scans.cap * scans.cap
            alive, share = (found == 0).nonzero()[:, 0], share / 2
            pruners = rows[alive] if scans.rule.transitive else pruners
        blocks, others = alive.split(self.block), pruners.split(self.block)
        for places, values in zip(blocks, self._fetch([rows[places] for places in blocks]), strict=True):
            counts = torch.zeros(len(values), dtype=torch.int32, device=self.device)
            for theirs in self._fetch(others):
                standing = (counts < scans.cap).nonzero()[:, 0]
                counts[standing] += scans.dominators(values[standing], theirs, share / len(blocks) / len(others))
            found[places] = counts.to(found.device)
        return found

    def first_dominators(self, scans: Scans, rows: Tensor, pruners: Tensor, share: float) -> Tensor:
        """For each of some rows, the first of the pruners that dominates it, or -1."""
        found = torch.full_like(rows, -1)
        others = pruners.split(self.block) if len(rows) and len(pruners) else ()
        for block, theirs in zip(others, self._fetch(others), strict=True):
            standing = [places for places in (found < 0).nonzero()[:, 0].split(self.block) if len(places)]
            for places, ours in zip(standing, self._fetch([rows[places] for places in standing]), strict=True):
                first = scans.first_dominators(ours, theirs, share / len(others) / len(standing)).to(rows.device)
                found[places] = torch.where(first < 0, -1, block[first])
        return found

    def _fetch(self, blocks: Sequence[Tensor]) -> Iterator[Tensor]:
        """The values of each block of rows, on the device."""
        if self.values.device == self.device:
            return (self.values[rows].contiguous() for rows in blocks)

        def load(rows: Tensor) -> Tensor:
            staged = torch.empty((len(rows), self.values.shape[1]), dtype=self.values.dtype, pin_memory=True)
            return torch.index_select(self.values, 0, rows, out=staged).to(self.device, non_blocking=True)

        return streamed((partial(load, rows) for rows in blocks), self.device)
