"""Counting each candidate row's dominators, up to a cap at which its search stops.

A row dominates a candidate if it is better in some column, and the weights of the columns in which it is worse add
up to at most the `slack`. A lane group takes a candidate. The indexed kernel asks the slices of the tiles' best
corners which tiles could hold a dominator, asks each such tile's slices which rows could be one, and compares those.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from gpm.kernels.lanes import (
    any_of,
    ceil_div,
    groups_per_program,
    jit,
    lowest,
    note_work,
    only,
    row_sum,
    tile,
    tl,
    total,
)


class ColumnWeights(NamedTuple):
    """The weights of the columns. Each tensor has an entry for each of 64 columns, and then one for the slack."""

    exact: Tensor
    """The true weights, as int64."""
    coarse: Tensor
    """Small int32 weights, under which every true dominator still is one."""


class PrunerIndex(NamedTuple):
    """The rows that may dominate, with their bit slices."""

    rows: Tensor
    copies: Tensor
    """How many equal rows each stands for."""
    slices: Tensor
    corners: Tensor
    """The slices of the tiles' best corners."""
    least: Tensor | None
    """The values of the corners of all tiles but the last. They are set if buckets are too coarse to tell tiles apart.
    """


class TileShape(NamedTuple):
    subwarp: int
    words: int
    """A tile has 32 times as many rows."""


@jit
def _passing(slices, buckets, coarse, word, live, PLANES: tl.constexpr):
    """The rows of a tile that are not surely worse in too many columns.

    Each row has a counter of PLANES bits, one in each plane, which overflows when its worse columns pass the slack.
    """
    words: tl.constexpr = word.shape[1]
    out = tl.where(live, word * 0, -1)
    planes = ()
    for plane in tl.static_range(PLANES):
        planes += (out * 0 + ((tl.load(coarse + 64) >> plane) & 1) - 1,)  # type: ignore[assignment]
    for column in tl.static_range(4 * len(buckets)):
        bucket = (buckets[column // 4] >> (8 * (column % 4))) & 255
        worse = ~tl.load(slices + (column * 32 + bucket) * words + word, live, 0)
        weight = tl.load(coarse + column)
        carry = out * 0
        summed = ()
        for plane in tl.static_range(PLANES):
            addend = worse & -((weight >> plane) & 1)
            summed += (planes[plane] ^ addend ^ carry,)  # type: ignore[assignment]
            carry = (planes[plane] & addend) | (carry & (planes[plane] ^ addend))
        planes = summed
        out |= carry | (worse & -(weight >> PLANES))
    return ~out


@jit
def _dominates(theirs, ours, exact, columns, word, live, QUADS: tl.constexpr):
    worse = tl.where(live, word * 0, 0).to(tl.int64)
    better = tl.where(live, word * 0, 0)
    for first in tl.static_range(0, 4 * QUADS, word.shape[1]):
        column = first + word
        pruner = tl.load(theirs + column, live & (column < columns), 0)
        own = tl.load(ours + column, live & (column < columns), 0)
        worse += tl.where(pruner > own, tl.load(exact + column, column < columns, 0), 0)
        better += (pruner < own).to(tl.int32)
    return (row_sum(better) > 0) & (row_sum(worse) <= tl.load(exact + 64))


@jit(do_not_specialize=["count", "num_pruners", "columns", "cap"])
def _indexed(
    values, quads, pruners, weights, found, count, num_pruners, columns, cap, work,
    GROUPS: tl.constexpr, SUBWARP: tl.constexpr, WORDS: tl.constexpr, QUADS: tl.constexpr, PLANES: tl.constexpr,
):  # fmt: skip
    group, word = tile(GROUPS, WORDS, SUBWARP)
    row = (tl.program_id(0) * GROUPS + group).to(tl.int64)
    buckets = ()
    for quad in tl.static_range(QUADS):
        buckets += (tl.load(quads + row * QUADS + quad, row < count, 0),)  # type: ignore[assignment]
    tile_words: tl.constexpr = 4 * QUADS * 32 * WORDS
    num_tiles = (num_pruners + 32 * WORDS - 1) // (32 * WORDS)
    dominators = tl.load(found + row, row < count, cap)
    first = 0
    while (first < num_tiles) & any_of(dominators < cap):
        corners = pruners.corners + first // (32 * WORDS) * tile_words
        tiles = _passing(corners, buckets, weights.coarse, word, dominators < cap, PLANES)
        while any_of(tiles != 0):
            number = lowest(tiles, word)
            tiles ^= only(number, word)
            visiting = (number >= 0) & (first + number < num_tiles)
            if pruners.least is not None:
                corner, known = pruners.least + (first + number) * columns, visiting & (first + number < num_tiles - 1)
                visiting &= ~known | _dominates(
                    corner, values + row * columns, weights.exact, columns, word, known, QUADS
                )
            slices = pruners.slices + (first + number).to(tl.int64) * tile_words
            suspects = _passing(slices, buckets, weights.coarse, word, visiting, PLANES)
            if work is not None:
                visits = total(visiting.to(tl.int64))
                note_work(work, visits, 0, visits, GROUPS)
            while any_of(suspects != 0):
                member = lowest(suspects, word)
                pruner = (first + number).to(tl.int64) * (32 * WORDS) + member
                live = (member >= 0) & (pruner < num_pruners)
                beaten = _dominates(
                    pruners.rows + pruner * columns, values + row * columns, weights.exact, columns, word, live, QUADS
                )
                dominators += tl.load(pruners.copies + pruner, beaten, 0)
                suspects = tl.where(dominators < cap, suspects ^ only(member, word), 0)
                if work is not None:
                    compared = total(live.to(tl.int64))
                    note_work(work, 0, compared, compared, GROUPS)
            tiles = tl.where(dominators < cap, tiles, 0)
        first += 32 * WORDS
    tl.store(found + row, dominators, row < count)


@jit(do_not_specialize=["count", "num_pruners", "columns", "cap"])
def _all_pairs(
    values, pruners, exact, found, count, num_pruners, columns, cap, work,
    GROUPS: tl.constexpr, SUBWARP: tl.constexpr, STEP: tl.constexpr,
):  # fmt: skip
    group, lane = tile(GROUPS, STEP, SUBWARP)
    row = (tl.program_id(0) * GROUPS + group).to(tl.int64)
    dominators = tl.load(found + row, row < count, cap)
    first = 0
    while (first < num_pruners) & any_of(dominators < cap):
        pruner = (first + lane).to(tl.int64)
        worse = (row + pruner) * 0
        better = worse != 0
        column = 0
        while column < columns:
            theirs = tl.load(pruners + pruner * columns + column, pruner < num_pruners, 0)
            own = tl.load(values + row * columns + column, row < count, 0)
            worse += tl.where(theirs > own, tl.load(exact + column), 0)
            better |= theirs < own
            column += 1
        if work is not None:
            compared = total(((dominators < cap) & (pruner < num_pruners)).to(tl.int64))
            note_work(work, 0, compared, compared, GROUPS * STEP)
        dominators += row_sum((better & (worse <= tl.load(exact + 64)) & (pruner < num_pruners)).to(tl.int32))
        first += STEP
    tl.store(found + row, dominators, row < count)


def count_indexed(
    values: Tensor,
    buckets: Tensor,
    pruners: PrunerIndex,
    weights: ColumnWeights,
    planes: int,
    found: Tensor,
    cap: int,
    shape: TileShape,
    counting: bool,
) -> Tensor | None:
    """Add each row's dominators to `found`, until that reaches the cap. The coarse slack has `planes` bits."""
    groups = groups_per_program(32 // shape.subwarp, shape.words, len(values))
    programs = ceil_div(len(values), groups)
    work = found.new_zeros((programs, 4), dtype=torch.int64) if counting else None
    _indexed[(programs,)](
        values, buckets, pruners, weights, found, len(values), len(pruners.rows), values.shape[1], cap,
        work, groups, shape.subwarp, shape.words, buckets.shape[1], planes, num_warps=1,
    )  # fmt: skip
    return work


def count_all_pairs(
    values: Tensor, pruners: Tensor, weights: ColumnWeights, found: Tensor, cap: int, subwarp: int, counting: bool
) -> Tensor | None:
    """As `count_indexed`, by comparing every pair."""
    step = 4 * subwarp
    groups = groups_per_program(4 * 32 // subwarp, step, len(values))
    programs = ceil_div(len(values), groups)
    work = found.new_zeros((programs, 4), dtype=torch.int64) if counting else None
    sizes = len(values), len(pruners), values.shape[1]
    _all_pairs[(programs,)](
        values, pruners, weights.exact, found, *sizes, cap, work, groups, subwarp, step, num_warps=1
    )
    return work
