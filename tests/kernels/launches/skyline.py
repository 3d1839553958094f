"""A launch of each skyline kernel."""

import torch

from gpm.analytics.skyline.dominance import Dominance
from gpm.kernels.skyline import dominance, rows, slices


def launch():
    for dtype, columns, k, shape in (torch.float32, 12, 12, (8, 32)), (torch.int64, 7, 4, (1, 4)):
        values, found = torch.zeros(2, columns, dtype=dtype), torch.zeros(2, dtype=torch.int32)
        buckets, keys = slices.encode(values, values)
        slices.weakness(rows.take(values, keys), values)
        index = slices.slice_tiles(buckets, shape[1])
        rule, planes = Dominance.in_columns(k, columns).on(values.device)
        pruners = dominance.PrunerIndex(values, found, index, index, values if k < columns else None)
        dominance.count_indexed(
            values, buckets, pruners, rule, planes, found, 1, dominance.TileShape(*shape), k < columns
        )
        dominance.count_all_pairs(values, values, rule, found, 1, shape[0], k < columns)
