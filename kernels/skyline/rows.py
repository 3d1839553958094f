"""Gathering rows of a table. PyTorch gives each row a whole block of threads, which is slow for rows this short."""

from torch import Tensor

from gpm.kernels.lanes import ceil_div, groups_per_program, jit, power_of_two, tile, tl


@jit(do_not_specialize=["count", "columns"])
def _take(table, rows, out, count, columns, GROUPS: tl.constexpr, WIDTH: tl.constexpr):
    group, column = tile(GROUPS, WIDTH, min(WIDTH, 16))
    place = (tl.program_id(0) * GROUPS + group).to(tl.int64)
    row, live = tl.load(rows + place, place < count, 0), (place < count) & (column < columns)
    tl.store(out + place * columns + column, tl.load(table + row * columns + column, live), live)


def take(table: Tensor, rows: Tensor) -> Tensor:
    """`table[rows]`, for contiguous tensors."""
    count, columns = len(rows), table.shape[1]
    out, width = table.new_empty((count, columns)), power_of_two(max(columns, 4))
    groups = groups_per_program(512 // width, width, count)
    _take[(ceil_div(count, groups),)](table, rows, out, count, columns, groups, width)
    return out
