"""The triangles of local graphs, counted on tensor cores with 1-bit matrix products.

This finishes a k-clique count without a search. A clique of k - 3 vertices has a local graph of its candidates, and
each triangle there completes one k-clique. For 5-cliques, there is a local graph for each oriented edge.

Let A be a local graph's upper-triangular bit matrix. Then (A @ A.T)[i, j] is the number of later neighbours that i and
j share, and the triangles are the sum of that over the edges: sum((A @ A.T) * A). One warp takes a whole matrix, in
blocks of 32 rows i by 32 rows j by 256 columns k, and skips the blocks that the triangular shape leaves empty. A matrix
of d rows costs about d^3 / 200,000 products, however many triangles it holds.

A warp is 8 lane groups of 4 lanes, as `bit_product` requires. `row` is the number of a group within its warp.
"""

from typing import Any, NamedTuple

from torch import Tensor

from gpm.kernels.lanes import bit_product, ceil_div, groups_per_program, jit, largest, row_sum, tile, tl
from gpm.kernels.mining.sinks import add_to_total

MAX_PROGRAMS = 1 << 16  # This many balance the load. Starting a program costs more than a small matrix does.


class Matrix(NamedTuple):
    bits: Any
    rows: Any
    words: Any
    """The width of a row."""


@jit
def _word(matrix, row, word):
    """One word of a row, or zero outside the matrix."""
    return tl.load(matrix.bits + row * matrix.words + word, (row < matrix.rows) & (word < matrix.words), 0)


@jit
def _operand(matrix, row, word):
    """A lane's two words of a row. Together the four lanes of a group hold 256 columns."""
    return _word(matrix, row, word), _word(matrix, row, word + 4)


@jit
def _where_adjacent(counts, upper, lower):
    """For each of a lane's two rows i, the sum of those of its two counts whose vertices i and j are adjacent.

    The lowest two bits of `upper` and of `lower` say whether the lane's two rows i are adjacent to its two rows j.
    """
    return (
        tl.where(upper & 1 != 0, counts[0], 0) + tl.where(upper & 2 != 0, counts[1], 0),
        tl.where(lower & 1 != 0, counts[2], 0) + tl.where(lower & 2 != 0, counts[3], 0),
    )


@jit
def _strip(matrix, row, lane, i, j, end, k):
    """A lane's share of the triangles on the 32 rows from i, the rows from j to `end`, and the 256 columns from k.

    There is a count for each of its four rows i.
    """
    word = k // 32 + lane
    left = ()  # The 32 rows from i on stay in registers, as four operands of 8 rows.
    for n in tl.static_range(4):
        left += (_operand(matrix, i + 8 * n + row, word),)
    found = (row * 0, row * 0, row * 0, row * 0)
    while j < end:
        adjacent = ()  # This is the block A[i, j], shifted to the two columns whose counts this lane gets.
        for n in tl.static_range(4):
            adjacent += (_word(matrix, i + 8 * n + row, j // 32) >> (2 * lane),)
        for n in tl.static_range(4):
            right, more = _operand(matrix, j + 8 * n + row, word), ()
            for half in tl.static_range(0, 4, 2):  # One product takes 16 of the rows i and 8 of the rows j.
                counts = bit_product(left[half], left[half + 1], right)
                more += _where_adjacent(counts, adjacent[half] >> (8 * n), adjacent[half + 1] >> (8 * n))
            found = (found[0] + more[0], found[1] + more[1], found[2] + more[2], found[3] + more[3])
        j += 32
    return found


@jit
def _triangles_of(matrix, row, lane):
    """Each lane's share of the triangles i < j < k of its warp's triangular matrix."""
    end = largest(matrix.rows)
    triangles = (row * 0).to(tl.int64)
    i = 0
    while i < end - 2:
        k = i // 256 * 256
        while k < end:
            found = _strip(matrix, row, lane, i, i, tl.minimum(end, k + 256), k)
            triangles += found[0] + found[1] + found[2] + found[3]
            k += 256
        i += 32
    return triangles


@jit
def _store_triangles_by_row(matrix, row, lane, counts):
    """In a symmetric matrix, a row finds each of its triangles twice."""
    end = largest(matrix.rows)
    i = 0
    while i < end:
        twice = (row * 0, row * 0, row * 0, row * 0)
        k = 0
        while k < end:
            found = _strip(matrix, row, lane, i, i * 0, end, k)
            twice = (twice[0] + found[0], twice[1] + found[1], twice[2] + found[2], twice[3] + found[3])
            k += 256
        for n in tl.static_range(4):
            tl.store(
                counts + i + 8 * n + row,
                row_sum(twice[n]) // 2 + row * 0,
                (i + 8 * n + row < matrix.rows) & (lane == 0),
            )
        i += 32


@jit(do_not_specialize=["first", "end", "words"])
def _triangles(bits, starts, first, end, words, sums, BY_ROW: tl.constexpr, GROUPS: tl.constexpr):
    group, lane = tile(GROUPS, 4, 4)
    row = group % 8 + lane * 0
    first_row = tl.load(starts + first)
    triangles = (row * 0).to(tl.int64)
    first += tl.program_id(0) * (GROUPS // 8)
    while first < end:
        root = first + group // 8
        start = tl.load(starts + root, root < end, 0)
        size = tl.load(starts + root + 1, root < end, 0) - start
        matrix = Matrix(bits + (start - first_row).to(tl.int64) * words, size, words)
        if BY_ROW:
            _store_triangles_by_row(matrix, row, lane, sums + start)
        else:
            triangles += _triangles_of(matrix, row, lane)
        first += tl.num_programs(0) * (GROUPS // 8)
    if not BY_ROW:
        add_to_total(sums, triangles)


def add_triangles(bits: Tensor, starts: Tensor, roots: range, sums: Tensor, by_row: bool = False) -> None:
    """Add the triangles of some roots' matrices to `sums`. With `by_row`, the matrices are symmetric, and the triangles
    at each of their rows are stored there.

    `bits` holds those matrices end to end, and that of root i has starts[i + 1] - starts[i] rows.
    """
    groups = groups_per_program(8, 16, 8 * len(roots))
    programs = min(ceil_div(len(roots), groups // 8), MAX_PROGRAMS)
    _triangles[(programs,)](bits, starts, roots.start, roots.stop, bits.shape[1], sums, by_row, groups, num_warps=1)
