"""An index that tests one row against a tile of rows with a load and a few bit operations per column.

Each value falls in one of 32 buckets of its column. For a tile, a column and a bucket, a *slice* is the set of the
tile's rows that lie in that bucket or a lower one. A row outside a slice is surely worse in that column.
"""

import torch
from torch import Tensor

from gpm.kernels.lanes import ceil_div, groups_per_program, jit, power_of_two, row_sum, tile, tl
from gpm.kernels.mining.local_graphs import transposed

BUCKET_BITS = 5
BUCKETS = 2**BUCKET_BITS
CELL_BITS = tl.constexpr(30)  # Of a sort key. The other 32 are a digest of the row.
FINEST = 15  # The most bits that one column gives a cell.
WEAKNESS_BITS = tl.constexpr(8)  # With fewer, thousands of the rows of a correlated table tie for the strongest.
_BUCKET_BITS = tl.constexpr(BUCKET_BITS)


@jit
def _grades(values, sample, count, columns, size, GROUPS: tl.constexpr, WIDTH: tl.constexpr, BITS: tl.constexpr):
    """A program's rows, columns and values, and how many of 2**BITS - 1 quantiles of the sample lie below each."""
    group, column = tile(GROUPS, WIDTH, 4)
    row = (tl.program_id(0) * GROUPS + group).to(tl.int64)
    live = (row < count) & (column < columns)
    value = tl.load(values + row * columns + column, live, 0)
    grade = (group + column) * 0
    for power in tl.static_range(BITS):
        higher = grade + (2**BITS >> (power + 1))
        quantile = tl.load(sample + (higher * size >> BITS) * columns + column, live, 0)
        grade = tl.where(live & (quantile < value), higher, grade)
    return row, column, value, grade


@jit(do_not_specialize=["count", "columns", "size"])
def _weigh(values, sample, out, count, columns, size, GROUPS: tl.constexpr, WIDTH: tl.constexpr):
    row, _, _, grade = _grades(values, sample, count, columns, size, GROUPS, WIDTH, WEAKNESS_BITS)
    tl.store(out + row, -row_sum(tl.log(1 - grade.to(tl.float32) / 2**WEAKNESS_BITS)), row < count)


@jit(do_not_specialize=["count", "columns", "size", "padded"])
def _encode(
    values, sample, buckets, keys, count, columns, size, padded,
    GROUPS: tl.constexpr, WIDTH: tl.constexpr, BITS: tl.constexpr,
):  # fmt: skip
    row, column, value, grade = _grades(values, sample, count, columns, size, GROUPS, WIDTH, BITS)
    bucket = (grade >> (BITS - _BUCKET_BITS)).to(tl.uint8)
    tl.store(buckets + row * padded + column, bucket, (row < count) & (column < padded))

    cell = grade * 0
    for power in tl.static_range(BITS):  # The columns' highest bits first, then their second highest, and so on.
        place = CELL_BITS - 1 - power * columns - column
        cell |= tl.where(place >= 0, ((grade >> (BITS - 1 - power)) & 1) << tl.maximum(place, 0), 0)
    bits = value.to(tl.int64 if value.dtype.primitive_bitwidth == 64 else tl.int32, bitcast=True).to(tl.int64)
    mixed = (bits ^ (bits >> 31)) * (0x1E3779B97F4A7C15 + 2 * column.to(tl.int64))
    digest = row_sum(tl.where(column < columns, mixed ^ (mixed >> 29), 0)) * 0x3F58476D1CE4E5B9 >> 31
    tl.store(keys + row, (row_sum(cell).to(tl.int64) << 32) | (digest & 0xFFFFFFFF), row < count)


def _tiling(values: Tensor) -> tuple[int, int, int]:
    """The programs, groups and width that cover some rows."""
    width = power_of_two(max(values.shape[1], 4))
    groups = groups_per_program(64, width, len(values))
    return ceil_div(len(values), groups), groups, width


def weakness(values: Tensor, sample: Tensor) -> Tensor:
    """Minus the log of the share of a grid that each row dominates. `sample` is as for `encode`."""
    (programs, *shape), out = _tiling(values), values.new_empty(len(values), dtype=torch.float32)
    _weigh[(programs,)](values, sample, out, *values.shape, len(sample), *shape)
    return out


def encode(values: Tensor, sample: Tensor) -> tuple[Tensor, Tensor]:
    """The rows' buckets and keys, among the quantiles of at most 2**16 rows whose columns are each sorted.

    Buckets are bytes, four to an int32. Sorting by the keys brings the rows of one cell of a grid together, and equal
    rows side by side. With few columns, cells are finer than buckets.
    """
    (count, columns), (programs, *shape) = values.shape, _tiling(values)
    padded, bits = ceil_div(columns, 4) * 4, min(max(CELL_BITS.value // columns, BUCKET_BITS), FINEST)
    buckets, keys = values.new_empty((count, padded), dtype=torch.uint8), values.new_empty(count, dtype=torch.int64)
    _encode[(programs,)](values, sample, buckets, keys, count, columns, len(sample), padded, *shape, bits)
    return buckets.view(torch.int32), keys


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


def slice_tiles(quads: Tensor, words: int) -> Tensor:
    """[tiles, columns, buckets, words], for tiles of 32 * words rows."""
    buckets = quads.view(torch.uint8)
    count, padded = buckets.shape
    slices = buckets.new_empty((ceil_div(count, 32 * words), padded, BUCKETS, words), dtype=torch.int32)
    groups = groups_per_program(8, 32, len(slices) * words)
    _slice[(ceil_div(len(slices) * words, groups),)](buckets, slices, count, padded, words, groups)
    return slices
