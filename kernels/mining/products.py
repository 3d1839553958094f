"""Triangles of local graphs on tensor cores: sum((A @ A.T) * A), in 1-bit products.

A is the upper-triangular bit matrix of one root, and one warp takes it in blocks of 32 rows by 32 rows by 256 bits.
A matrix of d rows costs about d^3 / 200,000 products, however many triangles it holds.
"""

from torch import Tensor

from gpm.kernels.lanes import bit_product, ceil_div, groups_per_program, jit, largest, tile, tl
from gpm.kernels.mining.sinks import add_to_total

MAX_PROGRAMS = 1 << 16  # Enough to balance the load; starting a program costs more than a small matrix.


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


@jit
def _triangles_of(matrix, row, lane):
    end = largest(matrix[1])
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
    return triangles


@jit(do_not_specialize=["first", "end", "words"])
def _triangles(bits, starts, first, end, words, sums, GROUPS: tl.constexpr):
    group, lane = tile(GROUPS, 4, 4)
    row = group % 8 + lane * 0
    first_row = tl.load(starts + first)
    triangles = (row * 0).to(tl.int64)
    first += tl.program_id(0) * (GROUPS // 8)
    while first < end:
        root = first + group // 8
        start = tl.load(starts + root, root < end, 0)
        size = tl.load(starts + root + 1, root < end, 0) - start
        triangles += _triangles_of((bits + (start - first_row).to(tl.int64) * words, size, words), row, lane)
        first += tl.num_programs(0) * (GROUPS // 8)
    add_to_total(sums, triangles)


def add_triangles(bits: Tensor, starts: Tensor, roots: range, sums: Tensor) -> None:
    """Add up the triangles of the matrices in `bits`. That of root i has starts[i + 1] - starts[i] rows."""
    groups = groups_per_program(8, 16, 8 * len(roots))
    programs = min(ceil_div(len(roots), groups // 8), MAX_PROGRAMS)
    _triangles[(programs,)](bits, starts, roots.start, roots.stop, bits.shape[1], sums, groups, num_warps=1)
