"""A table whose rows compete only within their groups.

A large group is a table of its own to the kernels. A launch for each of many small groups would take far longer than
their work, so small groups of about one size are padded to a batch, in which all pairs of each are compared at once.
"""

from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor

from gpm.analytics.skyline.dominance import Dominance
from gpm.analytics.skyline.scans import Scans
from gpm.analytics.skyline.streaming import Table

SMALL = 1 << 11  # A group of at most this many rows is compared in a batch, since its pairs are few.
MOST_PAIRS = 1 << 26  # A larger batch would take more memory and save no time.
PAIR_BYTES = 32  # The weight of a pair's worse columns, some booleans, and their int64 copies for a sum.


class Members(NamedTuple):
    """Some rows, sorted by group. Within a group they keep their order."""

    order: Tensor
    """Their places in the list that was sorted."""
    starts: Tensor
    sizes: Tensor

    def of(self, group: int) -> Tensor:
        start, size = torch.stack((self.starts[group], self.sizes[group])).tolist()
        return self.order[start : start + size]

    def padded(self, groups: Tensor) -> tuple[Tensor, Tensor]:
        """[groups, longest] places, in which each group repeats its last one, and which of them are no repeats."""
        sizes = self.sizes[groups][:, None]
        slots = torch.arange(int(sizes.max()), device=groups.device)
        return self.order[self.starts[groups][:, None] + slots.minimum(sizes - 1)], slots < sizes


class GroupedTable:
    """It answers as a `Table` does, but a row's dominators come only from its own group."""

    def __init__(self, table: Table, groups: Tensor, num_groups: int) -> None:
        self.table, self.groups, self.num_groups = table, groups, num_groups
        self.values, self.rows, self.device = table.values, table.rows, table.device

    def dominators(self, scans: Scans, rows: Tensor, pruners: Tensor, share: float) -> Tensor:
        return self._compare(scans, rows, pruners, share, first=False)

    def first_dominators(self, scans: Scans, rows: Tensor, pruners: Tensor, share: float) -> Tensor:
        return self._compare(scans, rows, pruners, share, first=True)

    def _compare(self, scans: Scans, rows: Tensor, pruners: Tensor, share: float, first: bool) -> Tensor:
        found = torch.full_like(rows, -1) if first else torch.zeros_like(rows, dtype=torch.int32)
        ours = self._members(rows)
        theirs = ours if pruners is rows else self._members(pruners)
        sizes = ours.sizes.maximum(theirs.sizes) * (ours.sizes.minimum(theirs.sizes) > 0)
        small, batches = self._batches(sizes, scans.context.budget // 2)
        for groups in batches:
            with scans.context.phase("compare"):
                (places, real), (others, present) = ours.padded(groups), theirs.padded(groups)
                others = pruners[others]
                beaten = dominates(scans.rule, self._fetch(others), self._fetch(rows[places]))
                if first:
                    hit, slot = (each.to(rows.device) for each in beaten.view(torch.uint8).max(2))
                    found[places] = torch.where(hit > 0, others.gather(1, slot), -1)
                else:
                    beaten &= present.to(self.device)[:, None]
                    found[places] = (beaten.any(2) if scans.cap == 1 else beaten.sum(2)).to(found)
            scans.context.advance(share * int(real.sum()) / len(rows))
        alone = self.table.first_dominators if first else self.table.dominators
        for group in (sizes > small).nonzero()[:, 0].tolist():
            own = rows[places := ours.of(group)]
            others = own if pruners is rows else pruners[theirs.of(group)]
            found[places] = alone(scans, own, others, share * len(own) / len(rows))
        return found

    def _members(self, rows: Tensor) -> Members:
        groups, order = self.groups[rows].sort(stable=True)
        starts = torch.searchsorted(groups, torch.arange(self.num_groups + 1, device=groups.device))
        return Members(order, starts, starts.diff())

    def _batches(self, sizes: Tensor, budget: int) -> tuple[int, Iterator[Tensor]]:
        """The largest size that a batch takes, and batches of groups whose sizes round up to one power of two."""
        row_bytes = 4 * self.values.shape[1] * self.values.element_size() + 64
        at_once = {
            size: min(budget // (size * (size * PAIR_BYTES + row_bytes)), MOST_PAIRS // size**2)
            for size in (1 << power for power in range(SMALL.bit_length()))
        }
        fitting = [size for size, count in at_once.items() if count]
        return max(fitting, default=0), (
            batch
            for size in fitting
            for batch in ((sizes > size // 2) & (sizes <= size)).nonzero()[:, 0].split(at_once[size])
            if len(batch)
        )

    def _fetch(self, rows: Tensor) -> Tensor:
        """[columns, groups, rows] values on the device."""
        return self.values.T[:, rows].to(self.device).contiguous()


def dominates(rule: Dominance, pruners: Tensor, candidates: Tensor) -> Tensor:
    """[groups, candidates, pruners]: whether each pruner dominates each candidate of its group."""
    shape = (*candidates.shape[1:], pruners.shape[2])
    worse = pruners.new_zeros(shape, dtype=torch.uint8 if sum(rule.weights) < 256 else torch.int64)
    better = pruners.new_zeros(shape, dtype=torch.bool)
    for weight, theirs, ours in zip(rule.weights, pruners[:, :, None], candidates[..., None], strict=True):
        worse.add_(theirs > ours, alpha=weight)
        better |= theirs < ours
    return better & (worse <= rule.slack)
