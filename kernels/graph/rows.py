"""Sorting many short rows of distinct vertices.

A lane takes one vertex, and finds its place by counting the smaller ones in its row. That is one pass over the memory,
where a general sort makes several.
"""

import torch
from torch import Tensor

from gpm.kernels.graph.flat import elements, launch
from gpm.kernels.lanes import jit, tl


@jit(do_not_specialize=["count", "width"])
def _sort_rows(count, rows, width, out, GROUPS: tl.constexpr):
    place, live = elements(count, GROUPS)
    first = place - place % width
    own, target, column = tl.load(rows + place, live, 0), first, 0
    while column < width:
        target += (tl.load(rows + first + column, live, 0) < own).to(tl.int64)
        column += 1
    tl.store(out + target, own.to(tl.int32), live)


def sort_rows(rows: Tensor) -> Tensor:
    """Each row ascending, as int32."""
    out = rows.new_empty(rows.shape, dtype=torch.int32)
    launch(_sort_rows, rows.numel(), rows.contiguous(), rows.shape[1], out)
    return out
