"""Triangles of local graphs on tensor cores: sum((A @ A.T) * A), in 1-bit products.

A is the upper-triangular bit matrix of one root, and one warp takes it in blocks of 32 rows by 32 rows by 256 bits.
A matrix of d rows costs about d^3 / 200,000 products, however many triangles it holds.
"""

from torch import Tensor

from gpm.kernels.lanes import bit_product, ceil_div, groups_per_program, jit, largest, tile, tl
from gpm.kernels.sinks import add_to_total

WARPS = 2  # The fewest that fill a multiprocessor, which holds 32 programs.


@jit
def _word(matrix, row, word):
    bits, size, words = matrix
    return tl.load(bits + row * words + word, (row < size) & (word < words), 0)


@jit
def _operand(matrix, row, word):
    return _word(matrix, row, word), _word(matrix, row, word + 4)


@jit
def _where_adjacent(counts, upper, lower):
    """The sum of those of a lane's four counts whose two vertices are adjacent."""
    found = tl.where(upper & 1 != 0, counts[0], 0) + tl.where(upper & 2 != 0, counts[1], 0)
    return found + tl.where(lower & 1 != 0, counts[2], 0) + tl.where(lower & 2 != 0, counts[3], 0)


@jit(do_not_specialize=["count", "words"])
def _triangles(bits, starts, count, words, sums, GROUPS: tl.constexpr):
    group, lane = tile(GROUPS, 4, 4)
    root = tl.program_id(0) * (GROUPS // 8) + group // 8
    start = tl.load(starts + root, root < count, 0)
    size = tl.load(starts + root + 1, root < count, 0) - start
    matrix = (bits + start.to(tl.int64) * words, size, words)
    row = group % 8 + lane * 0
    end = largest(size)
    triangles = (row * 0).to(tl.int64)
    i = 0
    while i < end - 2:
        k = i // 256 * 256
        while k < end:
            word = k // 32 + lane
            left = ()
            for n in tl.static_range(4):
                left += (_operand(matrix, i + 8 * n + row, word),)
            found = row * 0
            j = i
            while j < tl.minimum(end, k + 256):
                adjacent = ()
                for n in tl.static_range(4):
                    adjacent += (_word(matrix, i + 8 * n + row, j // 32) >> (2 * lane),)
                for n in tl.static_range(4):
                    right = _operand(matrix, j + 8 * n + row, word)
                    for half in tl.static_range(0, 4, 2):
                        counts = bit_product(left[half], left[half + 1], right)
                        found += _where_adjacent(counts, adjacent[half] >> (8 * n), adjacent[half + 1] >> (8 * n))
                j += 32
            triangles += found
            k += 256
        i += 32
    add_to_total(sums, triangles)


def add_triangles(bits: Tensor, starts: Tensor, sums: Tensor) -> None:
    """Add up the triangles of the matrices bits[starts[i]:starts[i + 1]], which are in order of size."""
    count = len(starts) - 1
    groups = groups_per_program(8 * WARPS, 16, 8 * count)
    _triangles[(ceil_div(count, groups // 8),)](bits, starts, count, bits.shape[1], sums, groups, num_warps=WARPS)
