"""An index that tests one row against a tile of rows with a load and a few bit operations per column.

Each value falls in one of 32 buckets of its column. For a tile, a column and a bucket, a *slice* is the set of the
tile's rows that lie in that bucket or a lower one. A row outside a slice is surely worse in that column.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from gpm.kernels.lanes import ceil_div, groups_per_program, jit, power_of_two, row_sum, tile, tl
from gpm.kernels.matrices import transposed

BUCKETS = 32
CELL_BITS = 24  # Of a sort key. Finer cells than this hold less than a tile.


class Encoded(NamedTuple):
    buckets: Tensor
    """[rows, columns rounded up to four] uint8"""
    keys: Tensor
    """Sorting by them brings rows of one cell of the grid together, and equal rows side by side."""
    weakness: Tensor
    """Minus the log of the share of the grid that a row dominates."""


@jit(do_not_specialize=["count", "columns", "padded"])
def _encode(values, cuts, out, count, columns, padded, GROUPS: tl.constexpr, WIDTH: tl.constexpr, CELL: tl.constexpr):
    group, column = tile(GROUPS, WIDTH, 4)
    row = (tl.program_id(0) * GROUPS + group).to(tl.int64)
    live = (row < count) & (column < columns)
    value = tl.load(values + row * columns + column, live, 0)
    bucket = (group + column) * 0
    for power in tl.static_range(5):
        higher = bucket + (16 >> power)
        bucket = tl.where(live & (tl.load(cuts + (higher - 1) * columns + column, live, 0) < value), higher, bucket)
    tl.store(out.buckets + row * padded + column, bucket.to(tl.uint8), (row < count) & (column < padded))

    cell = bucket * 0
    for power in tl.static_range(5):  # The columns' highest bits first, then their second highest, and so on.
        place = CELL - 1 - power * columns - column
        cell |= tl.where(place >= 0, ((bucket >> (4 - power)) & 1) << tl.maximum(place, 0), 0)
    bits = value.to(tl.int64 if value.dtype.primitive_bitwidth == 64 else tl.int32, bitcast=True).to(tl.int64)
    mixed = (bits ^ (bits >> 31)) * (0x1E3779B97F4A7C15 + 2 * column.to(tl.int64))
    digest = row_sum(tl.where(live, mixed ^ (mixed >> 29), 0)) * 0x3F58476D1CE4E5B9 >> 25
    tl.store(out.keys + row, (row_sum(cell).to(tl.int64) << 38) | (digest & 0x3FFFFFFFFF), row < count)
    tl.store(out.weakness + row, -row_sum(tl.log(1 - bucket.to(tl.float32) / 32)), row < count)


def encode(values: Tensor, cuts: Tensor) -> Encoded:
    """A value's bucket is how many of its column's 31 ascending `cuts` lie below it."""
    count, columns = values.shape
    padded, width = ceil_div(columns, 4) * 4, power_of_two(max(columns, 4))
    new = values.new_empty
    out = Encoded(
        new((count, padded), dtype=torch.uint8), new(count, dtype=torch.int64), new(count, dtype=torch.float32)
    )
    groups = groups_per_program(64, width, count)
    _encode[(ceil_div(count, groups),)](values, cuts, out, count, columns, padded, groups, width, CELL_BITS)
    return out


@jit(do_not_specialize=["count", "padded", "words"])
def _slice(buckets, slices, count, padded, words, GROUPS: tl.constexpr):
    """A row's bits say which buckets it is at or below. Transposing 32 rows gives a word of each slice."""
    group, lane = tile(GROUPS, 32, 32)
    lane += group * 0
    word = (tl.program_id(0) * GROUPS + group).to(tl.int64)
    row = word * 32 + lane
    in_tiles = word // words * words * 32 < count
    column = 0
    while column < padded:
        bucket = tl.load(buckets + row * padded + column, row < count, 0).to(tl.int32)
        place = ((word // words * padded + column) * 32 + lane) * words + word % words
        tl.store(slices + place, transposed(tl.where(row < count, -1 << bucket, 0), lane), in_tiles)
        column += 1


def slice_tiles(buckets: Tensor, words: int) -> Tensor:
    """[tiles, columns, buckets, words], for tiles of 32 * words rows."""
    count, padded = buckets.shape
    slices = buckets.new_empty((ceil_div(count, 32 * words), padded, BUCKETS, words), dtype=torch.int32)
    groups = groups_per_program(8, 32, len(slices) * words)
    _slice[(ceil_div(len(slices) * words, groups),)](buckets, slices, count, padded, words, groups)
    return slices
