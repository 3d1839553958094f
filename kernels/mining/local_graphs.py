"""Where the bit matrices of local graphs lie, and the kernel that makes upper-triangular ones symmetric.

`probe` finds each edge of a local graph once. Mirroring it costs a warp five shuffles for 32 × 32 bits,
where probing the other way round would cost a look-up for each.
"""

from typing import NamedTuple

from torch import Tensor

from gpm.kernels.lanes import INTERPRETED, ceil_div, groups_per_program, jit, largest, tile, tl, top_bit

GROUPS = 4  # Matrices that a warp works on at once, so that their loads overlap.
WAYS = 1 if INTERPRETED else 32  # Warps that share a wide matrix, which would keep one busy for milliseconds.


class MatrixStorage(NamedTuple):
    """Matrices of several widths in one array. Rows are numbered through all of them."""

    bits: Tensor
    by_root: Tensor
    """For each root, columns << 32 | origin. The origin is the row whose vertex has the matrix's first column."""
    widths: Tensor
    """By the log of the words that a row needs: where row zero would lie << 4 | the log of the words that it gets."""


@jit
def locate(storage, root, live):
    """A matrix's origin row as a pointer, the log of its words, and its columns."""
    matrix = tl.load(storage.by_root + root, live, 0)
    columns = (matrix >> 32).to(tl.int32)
    width = tl.load(storage.widths + top_bit(tl.maximum(columns - 1, 0) >> 5) + 1)
    return storage.bits + (width >> 4) + ((matrix & 0xFFFFFFFF) << (width & 15)), width & 15, columns


@jit
def transposed(block, lane):
    """Swap the off-diagonal halves, then the quarters within each, and so on."""
    for stage in tl.static_range(5):
        size = 1 << stage
        low = 0x7FFFFFFF // ((1 << size) + 1) * 2 + 1  # Alternate runs of `size` bits.
        other = tl.gather(block, lane ^ size, 1)
        block = tl.where(
            lane & size == 0, (block & low) | ((other & low) << size), (block & ~low) | ((other >> size) & low)
        )
    return block


@jit(do_not_specialize=["first", "count"])
def _mirror(storage, roots, filled, first, count, GROUPS: tl.constexpr):
    group, lane = tile(GROUPS, 32, 32)
    lane += group * 0
    number = first + tl.program_id(0) * GROUPS + group
    root = tl.load(roots + number, number < count, 0)
    origin, log_words, columns = locate(storage, root, number < count)
    end = largest(columns)
    begin = (end - largest(tl.where(number < count, end - columns + tl.load(filled + root), 0))) & -32
    i = 32 * tl.program_id(1)
    while i < end:
        j = tl.maximum(i, begin)
        while j < end:
            block = tl.load(origin + ((i + lane) << log_words) + j // 32, (i + lane < columns) & (j < columns), 0)
            mirrored = transposed(block, lane) | tl.where(i == j, block, 0)
            tl.store(origin + ((j + lane) << log_words) + i // 32, mirrored, j + lane < columns)
            j += 32
        i += 32 * tl.num_programs(1)


def mirror(storage: MatrixStorage, roots: Tensor, filled: Tensor, wide: int) -> None:
    """Add to each matrix its transpose, given by root how many of its last columns are `filled`.

    `roots` are in order of falling size, and the first `wide` are shared out.
    """
    for first, end, ways in (0, wide, WAYS), (wide, len(roots), 1):
        if first < end:
            groups = groups_per_program(GROUPS, 32, end - first)
            _mirror[(ceil_div(end - first, groups), ways)](storage, roots, filled, first, end, groups, num_warps=1)
