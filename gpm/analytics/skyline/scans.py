"""Counting the dominators of some candidate rows among some pruners, which are the rows that may dominate them.

The candidates are first filtered against the strongest pruners, and those that remain are verified against all.
"""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import torch
from torch import Tensor

from gpm.analytics.skyline import staircase
from gpm.analytics.skyline.dominance import Dominance
from gpm.errors import PlanError
from gpm.kernels.lanes import ceil_div, processors
from gpm.kernels.skyline import dominance, slices
from gpm.kernels.skyline.dominance import PrunerIndex, TileShape
from gpm.kernels.skyline.rows import take
from gpm.runtime.context import Context
from gpm.runtime.plan import BasePlan, Subwarp

# Each filtering scan uses this many of the strongest rows. It runs if there are at least four times as many pruners.
FILTERS = (32, 1 << 15)
SAMPLE = 1 << 11  # The bounds of the buckets are quantiles of this many rows.
NARROW = 4  # With at most this many columns, one cell of buckets can hold many tiles of a skyline.
FEW_ROWS = 1 << 12  # Comparing all pairs of this many takes less time than launching the kernels of an index.
NEVER = 2**31 - 1
ROWS_AT_ONCE = 1 << 22  # One launch takes at most this many candidates, and then stays under a second or so.


@dataclass(frozen=True)
class SkylinePlan(BasePlan):
    """How to find a skyline; see docs/skylines.md."""

    method: Literal["all-pairs", "two-scan", "partitioned"] | None = None
    subwarp: Subwarp | None = None
    tile: Literal[128, 256, 512, 1024, 2048, 4096] | None = None
    early_exit: bool | None = None
    compact: bool | None = None
    memory: int | None = None

    def completed(self, context: Context) -> "SkylinePlan":
        subwarp = self.subwarp or (min(self.tile // 128, 8) if self.tile else 4)
        method = None if self == SkylinePlan(memory=self.memory) else "partitioned"
        fields = {"method": method, "subwarp": subwarp, "early_exit": True, "memory": None}
        if self.method == "all-pairs":
            return self.complete("a skyline by all pairs", context, **fields)
        if self.tile and not 32 * subwarp <= self.tile <= 512 * subwarp:
            raise PlanError(f"a lane takes 32 to 512 rows of a tile, so plan.tile={self.tile} needs another sub-warp")
        return self.complete("a skyline", context, **fields, tile=128 * subwarp, compact=True)


FIRST_DOMINATORS = SkylinePlan(method="partitioned", subwarp=4, tile=512, early_exit=True)


class Cells(NamedTuple):
    """Rows sorted by the cell of a grid in which each lies."""

    rows: Tensor
    buckets: Tensor
    keys: Tensor
    order: Tensor


class Scans(NamedTuple):
    """Counts dominators, up to a cap."""

    rule: Dominance
    cap: int
    plan: SkylinePlan
    context: Context

    def dominators(self, candidates: Tensor, pruners: Tensor | None = None, share: float = 0.0) -> Tensor:
        """Each candidate's dominators among the pruners, or among the candidates. At the cap, there may be more."""
        among_themselves, pruners = pruners is None, candidates if pruners is None else pruners
        found = torch.zeros(len(candidates), dtype=torch.int32, device=candidates.device)
        if self.plan.method is None and candidates.shape[1] == 2 and self.rule.transitive and self.cap == 1:
            self.context.advance(share)
            return staircase.dominated(candidates, pruners).int() if len(pruners) else found
        rows, seen = None, found
        for size in FILTERS if self.plan.method != "all-pairs" else ():
            if not len(candidates) or 4 * size > len(pruners) or self._are_few(candidates, pruners):
                break
            self._filter(candidates, pruners, size, seen)
            with self.context.phase("compact"):
                if not self.plan.compact:
                    seen *= seen >= self.cap
                    continue
                alive = (seen < self.cap).nonzero()[:, 0]
                rows, candidates = alive if rows is None else rows[alive], take(candidates, alive)
                seen = found.new_zeros(len(rows))
                if among_themselves and self.rule.transitive:
                    pruners = candidates
        if len(candidates) and len(pruners):
            self._verify(candidates, pruners, seen, share)
        else:
            self.context.advance(share)
        return seen if rows is None else found.fill_(min(self.cap, NEVER)).index_copy_(0, rows, seen)

    def first_dominators(self, candidates: Tensor, pruners: Tensor, share: float) -> Tensor:
        """The place of each candidate's first dominator among the pruners, or -1.

        The indexed kernel tries a candidate's suspects one at a time and in order, and adds a dominator's `copies` to
        the count. With a cap of one and each pruner's place plus one as its copies, the count names the first.
        """
        scans = self._replace(cap=1, plan=FIRST_DOMINATORS)
        found = torch.zeros(len(candidates), dtype=torch.int32, device=candidates.device)
        with self.context.phase("index"):
            sample = _sample(pruners)
            numbers = torch.arange(1, len(pruners) + 1, dtype=torch.int32, device=pruners.device)
            index = scans._tiled(pruners, slices.encode(pruners, sample)[0], numbers, sample)
            ours = _by_cell(candidates, sample)
        scans._scan(ours.rows, ours.buckets, index, found, share)
        return torch.empty_like(ours.order).index_copy_(0, ours.order, found.long() - 1)

    def _are_few(self, candidates: Tensor, pruners: Tensor) -> bool:
        return self.plan.method is None and max(len(candidates), len(pruners)) <= FEW_ROWS

    def _filter(self, candidates: Tensor, pruners: Tensor, size: int, found: Tensor) -> None:
        """Count dominators among the `size` strongest pruners. Buckets come from those, so as to tell them apart."""
        with self.context.phase("index"):
            weakness = slices.weakness(pruners, _sample(pruners))
            strong = take(pruners, weakness.topk(size, largest=False, sorted=False).indices)
        if size == FILTERS[0]:  # These are too few to repay an index.
            return self._scan(candidates, None, strong, found, 0.0)
        with self.context.phase("index"):
            sample = _sample(strong)
            index = self._index(_by_cell(strong, sample), sample)
            buckets, _ = slices.encode(candidates, sample)
        self._scan(candidates, buckets, index, found, 0.0)

    def _verify(self, candidates: Tensor, pruners: Tensor, found: Tensor, share: float) -> None:
        if self.plan.method == "all-pairs":
            return self._scan(candidates, None, pruners, found, share)
        if self._are_few(candidates, pruners):  # A warp for each row keeps the device busy.
            return self._replace(plan=replace(self.plan, subwarp=32))._scan(candidates, None, pruners, found, share)
        with self.context.phase("index"):
            sample = _sample(candidates, SAMPLE if candidates.shape[1] > NARROW else len(candidates) // 256)
            theirs = _by_cell(pruners, sample)
            index = self._index(theirs, sample)
        if self.plan.method == "two-scan":
            return self._scan(candidates, slices.encode(candidates, sample)[0], index, found, share)
        with self.context.phase("index"):  # In the order of cells, neighbouring lanes visit the same tiles.
            ours = theirs if pruners is candidates else _by_cell(candidates, sample)
        seen = found[ours.order]
        self._scan(ours.rows, ours.buckets, index, seen, share)
        found[ours.order] = seen

    def _index(self, cells: Cells, sample: Tensor) -> PrunerIndex:
        rows, buckets, copies = cells.rows, cells.buckets, cells.buckets.new_ones(len(cells.rows))
        if (cells.keys[1:] == cells.keys[:-1]).any():
            # Equal rows never dominate each other, and would all be suspects of one another. Each stands once.
            firsts = torch.cat((copies[:1].bool(), (rows[1:] != rows[:-1]).any(1))).nonzero()[:, 0]
            copies = firsts.diff(append=firsts.new_full((1,), len(rows))).int()
            rows, buckets = take(rows, firsts), take(buckets, firsts)
        return self._tiled(rows, buckets, copies, sample)

    def _tiled(self, rows: Tensor, buckets: Tensor, copies: Tensor, sample: Tensor) -> PrunerIndex:
        """The index of some rows, in their order. Only the method two-scan puts the strongest first instead."""
        size = int(self.plan.tile or 0)
        # The last tile, which may be short, has a corner that passes every test.
        corners, least = buckets.new_zeros((ceil_div(len(rows), size), buckets.shape[1])), None
        if self.plan.method != "two-scan":
            torch.amin(_whole_tiles(buckets.view(torch.uint8), size), 1, out=corners.view(torch.uint8)[:-1])
            least = _whole_tiles(rows, size).amin(1) if rows.shape[1] <= NARROW else None
        else:
            strongest = slices.weakness(rows, sample).argsort()
            rows, buckets, copies = take(rows, strongest), take(buckets, strongest), copies[strongest]
        of_rows, of_corners = (slices.slice_tiles(each, size // 32) for each in (buckets, corners))
        return PrunerIndex(rows, copies, of_rows, of_corners, least)

    def _scan(
        self, values: Tensor, buckets: Tensor | None, pruners: PrunerIndex | Tensor, found: Tensor, share: float
    ) -> None:
        (rule, planes), subwarp = self.rule.on(values.device), int(self.plan.subwarp or 0)
        cap = min(self.cap, NEVER) if self.plan.early_exit else NEVER
        for first in range(0, len(values), ROWS_AT_ONCE):
            rows = slice(first, first + ROWS_AT_ONCE)
            with self.context.phase("compare"):
                if isinstance(pruners, Tensor) or buckets is None:
                    assert isinstance(pruners, Tensor)
                    work = dominance.count_all_pairs(
                        values[rows], pruners, rule, found[rows], cap, subwarp, self.context.counting
                    )
                else:
                    shape = TileShape(subwarp, pruners.slices.shape[3])
                    work = dominance.count_indexed(
                        values[rows],
                        buckets[rows],
                        pruners,
                        rule,
                        planes,
                        found[rows],
                        cap,
                        shape,
                        self.context.counting,
                    )
            if work is not None:
                self.context.note_work(work, 32 * processors(values.device), ("tiles", "comparisons"))
            self.context.advance(share * len(values[rows]) / len(values))


def _sample(values: Tensor, size: int = SAMPLE) -> Tensor:
    """About `size` evenly spaced rows, but from SAMPLE to 2**16 of them, with each column sorted."""
    return values[:: ceil_div(len(values), min(max(size, SAMPLE), 2**16))].sort(0).values.contiguous()


def _by_cell(values: Tensor, sample: Tensor) -> Cells:
    buckets, keys = slices.encode(values, sample)
    keys, order = keys.sort()
    return Cells(take(values, order), take(buckets, order), keys, order)


def _whole_tiles(rows: Tensor, size: int) -> Tensor:
    """[tiles, size, columns], without the last tile."""
    return rows[: (len(rows) - 1) // size * size].view(-1, size, rows.shape[1])
