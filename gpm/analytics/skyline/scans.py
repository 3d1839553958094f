"""Counting dominators on the device: filter against the strongest rows, then verify against all that matter."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import torch
from torch import Tensor

from gpm.analytics.skyline.rule import Dominance
from gpm.errors import PlanError
from gpm.kernels.lanes import processors
from gpm.kernels.skyline import dominance, slices
from gpm.kernels.skyline.dominance import Rivals, Shape
from gpm.kernels.skyline.slices import BUCKETS, Encoded
from gpm.runtime.plan import BasePlan, PlanLike, Subwarp
from gpm.runtime.trace import advance, counting, note_work, phase

FILTERS = (1 << 10, 1 << 15)  # The strongest rows of each filtering scan, which runs if it is a quarter of the rest.
SAMPLE = 1 << 11  # Rows from which the buckets' bounds are taken.
NEVER = 2**31 - 1
ROWS_AT_ONCE = 1 << 22  # In one launch, which then stays under a second or so.


@dataclass(frozen=True)
class SkylinePlan(BasePlan):
    """How to find a skyline; see docs/skylines.md."""

    method: Literal["all-pairs", "two-scan", "partitioned"] | None = None
    subwarp: Subwarp | None = None
    tile: Literal[128, 256, 512, 1024, 2048, 4096] | None = None
    early_exit: bool | None = None
    compact: bool | None = None
    memory: int | None = None

    @classmethod
    def completed(cls, plan: PlanLike) -> "SkylinePlan":
        asked = cls.of(plan)
        subwarp = asked.subwarp or (min(asked.tile // 128, 8) if asked.tile else 4)
        fields = {"method": "partitioned", "subwarp": subwarp, "early_exit": True, "memory": None}
        if asked.method == "all-pairs":
            return asked.complete("a skyline by all pairs", **fields)
        if asked.tile and not 32 * subwarp <= asked.tile <= 512 * subwarp:
            raise PlanError(f"a lane takes 32 to 512 rows of a tile, so plan.tile={asked.tile} needs another sub-warp")
        return asked.complete("a skyline", **fields, tile=128 * subwarp, compact=True)


class Scans(NamedTuple):
    """Counts dominators, up to a cap."""

    rule: Dominance
    cap: int
    plan: SkylinePlan

    def dominators(self, candidates: Tensor, rivals: Tensor | None = None, share: float = 0.0) -> Tensor:
        """Each candidate's dominators among the rivals, or among the candidates. At the cap, there may be more."""
        found = torch.zeros(len(candidates), dtype=torch.int32, device=candidates.device)
        among_themselves, rivals = rivals is None, candidates if rivals is None else rivals
        if not len(candidates) or not len(rivals):
            advance(share)
            return found
        if self.plan.method == "all-pairs":
            self._scan(candidates, None, rivals, found, share)
            return found
        rows, seen = torch.arange(len(candidates), device=candidates.device), found
        for size in (*FILTERS, None):
            if not len(rows) or (size and 4 * size > len(rivals)):
                continue
            with phase("index"):
                cuts = _cuts(candidates)
                ours = slices.encode(candidates, cuts)
                theirs = ours if rivals is candidates else slices.encode(rivals, cuts)
                if size:
                    strong = theirs.weakness.topk(size, largest=False, sorted=False).indices
                    index = self._index(rivals[strong], Encoded(*(part[strong] for part in theirs)))
                else:
                    index = self._index(rivals, theirs)
                buckets, seen = ours.buckets, found[rows]
                if not size and self.plan.method == "partitioned":  # So that neighbouring lanes visit the same tiles.
                    order = ours.keys.argsort()
                    rows, candidates, buckets, seen = rows[order], candidates[order], buckets[order], seen[order]
            self._scan(candidates, buckets, index, seen, 0.0 if size else share)
            found[rows] = torch.where(seen >= self.cap, seen, 0) if size else seen
            if size and self.plan.compact:
                with phase("compact"):
                    alive = (seen < self.cap).nonzero()[:, 0]
                    rows, candidates = rows[alive], candidates[alive]
                    if among_themselves and self.rule.transitive:
                        rivals = candidates
        return found

    def _index(self, values: Tensor, encoded: Encoded) -> Rivals:
        partitioned = self.plan.method == "partitioned"
        order = encoded.keys.argsort()
        values = values[order]
        # Equal rows never dominate each other, and would all be suspects of one another. Each stands once.
        firsts = torch.cat((order.new_ones(1, dtype=torch.bool), (values[1:] != values[:-1]).any(1))).nonzero()[:, 0]
        copies = firsts.diff(append=firsts.new_full((1,), len(values))).int()
        if not partitioned:
            strongest = encoded.weakness[order[firsts]].argsort()
            firsts, copies = firsts[strongest], copies[strongest]
        if len(firsts) < len(values) or not partitioned:
            values, order = values[firsts], order[firsts]
        buckets, size = encoded.buckets[order], int(self.plan.tile or 0)
        corners = buckets.new_zeros((-(-len(buckets) // size), buckets.shape[1]))
        if partitioned and (whole := len(buckets) // size):
            corners[:whole] = buckets[: whole * size].view(whole, size, -1).amin(1)
        return Rivals(values, copies, slices.slice_tiles(buckets, size // 32), slices.slice_tiles(corners, size // 32))

    def _scan(
        self, values: Tensor, buckets: Tensor | None, rivals: Rivals | Tensor, found: Tensor, share: float
    ) -> None:
        (rule, planes), subwarp = self.rule.on(values.device), int(self.plan.subwarp or 0)
        cap = min(self.cap, NEVER) if self.plan.early_exit else NEVER
        for first in range(0, len(values), ROWS_AT_ONCE):
            rows = slice(first, first + ROWS_AT_ONCE)
            with phase("compare"):
                if isinstance(rivals, Tensor) or buckets is None:
                    assert isinstance(rivals, Tensor)
                    work = dominance.count_all_pairs(values[rows], rivals, rule, found[rows], cap, subwarp, counting())
                else:
                    shape = Shape(subwarp, rivals.slices.shape[3])
                    work = dominance.count_indexed(
                        values[rows], buckets[rows], rivals, rule, planes, found[rows], cap, shape, counting()
                    )
            if work is not None:
                note_work(work, 32 * processors(values.device))
            advance(share * len(values[rows]) / len(values))


def _cuts(values: Tensor) -> Tensor:
    """[31, columns]: quantiles of a sample."""
    sample = values[:: -(-len(values) // SAMPLE)].sort(0).values
    return sample[torch.arange(1, BUCKETS, device=values.device) * len(sample) // BUCKETS]
