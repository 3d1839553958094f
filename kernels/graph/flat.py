"""The frame of a kernel in which each lane takes one element of an array."""

from typing import Any

from gpm.kernels.lanes import ceil_div, groups_per_program, jit, tile, tl

ELEMENTS = 1024  # For each program.


@jit
def elements(count, GROUPS: tl.constexpr):
    """The int64 places of this program's elements, and whether each exists."""
    place = tl.program_id(0).to(tl.int64) * GROUPS + tile(GROUPS, 1, 1)[0]
    return place, place < count


def launch(kernel: Any, count: int, *arguments: Any) -> None:
    """Run kernel(count, *arguments, GROUPS) on `count` elements."""
    if count:
        groups = groups_per_program(ELEMENTS, 1, count)
        kernel[(ceil_div(count, groups),)](count, *arguments, groups)
