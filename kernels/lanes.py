"""The language that every kernel is written in: `jit`, `tl` and the operations on lane groups.

A *lane* is one thread of a warp. A *lane group* (a sub-warp) is the 1 to 32 lanes that share one piece of work, such as
one intersection or one search. A kernel computes on *tiles* of the shape [groups, columns], with a row for each lane
group of the program. A value that all lanes of a group share has the shape [groups, 1].

The functions `row_*` reduce within each group, to [groups, 1]. `total` and `largest` reduce over the whole program, to
a scalar. A *bit set* is a row of 32-bit words with the lowest members first, and an argument called `word` is the
column index of its tile. An argument called `live` is a mask of the groups or lanes that take part.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import torch

from gpm.kernels.front.support import has_usable_gpu

INTERPRETED = not has_usable_gpu()

if INTERPRETED and not TYPE_CHECKING:
    from gpm.kernels.front import interpreter as front
else:
    from gpm.kernels.front import gpu as front

jit, constant, tl, tile, sync_warp = front.jit, front.constant, front.tl, front.tile, front.sync_warp
row_sum, row_max, row_or, total, largest = front.row_sum, front.row_max, front.row_or, front.total, front.largest
popcount, top_bit, one_bit, bit_product = front.popcount, front.top_bit, front.one_bit, front.bit_product
add, swap_if_zero, row_scan, column_sum = front.add, front.swap_if_zero, front.row_scan, front.column_sum
expect = front.expect
processors, has_bit_product, has_fast_bit_product = front.processors, front.has_bit_product, front.has_fast_bit_product

# An interpreted operation costs about as much as NumPy's work on this many elements, so tiles are this large.
INTERPRETED_TILE = 1 << 15


def groups_per_program(on_gpu: int, width: int, wanted: int) -> int:
    """The rows of a tile. A GPU has `on_gpu`; the interpreter takes as many of the `wanted` as fit its large tiles."""
    if not INTERPRETED:
        return on_gpu
    return max(on_gpu, min(power_of_two(wanted), INTERPRETED_TILE // width))


def relauncher(kernel: Any, programs: int, *last: Any, **options: Any) -> Callable[..., None]:
    """A function that launches a kernel repeatedly, on its own arguments followed by the fixed `last` ones.

    Triton takes longer to inspect the arguments than a round on a small graph takes to run. So only the first launch
    goes through Triton's dispatch, and later ones call the compiled kernel that it returned. Their arguments must
    therefore have the same types and alignments. The interpreter compiles nothing, so it dispatches every launch.
    """
    found: Any = None
    direct: Any = None
    addresses: tuple = ()

    def launch(*first: Any) -> None:
        nonlocal found, direct, addresses
        if not found:
            found = kernel[(programs,)](*first, *last, **options)
            return
        if not direct:
            direct, addresses = found[(programs, 1, 1)], _addresses(last)
        direct(*first, *addresses)

    return launch


def _addresses(value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(map(_addresses, value))
    return value.data_ptr() if isinstance(value, torch.Tensor) else value


def power_of_two(size: int) -> int:
    """The smallest power of two that is at least `size`."""
    return 1 << max(size - 1, 0).bit_length()


def as_int32(word: int) -> int:
    """The int32 that has these 32 bits."""
    return (word + 2**31) % 2**32 - 2**31


def ceil_div(size: int, part: int) -> int:
    return -(-size // part)


@jit
def any_of(flag):
    """Whether the flag is set anywhere in the program."""
    return largest(flag.to(tl.int32)) != 0


@jit
def nonempty(bits):
    """Whether each group's bit set has a member."""
    return row_or(bits) != 0


@jit
def size_of(bits):
    """The number of members of each group's bit set."""
    return row_sum(popcount(bits))


@jit
def only(member, word):
    """The bit set that holds only `member`. For -1 it is empty."""
    return one_bit(member - word * 32)


@jit
def below(end, word):
    """The set of all members less than `end`."""
    return one_bit(tl.maximum(end - word * 32, 0)) - 1


@jit
def highest(bits, word):
    """Each group's highest member, or -1."""
    return row_max(top_bit(bits) | (word * 32))


@jit
def lowest(bits, word):
    """Each group's lowest member, or -1."""
    flipped = row_max((top_bit(bits & -bits) | (word * 32)) ^ 0xFFFFF)  # An empty word stays negative.
    return tl.maximum(flipped ^ 0xFFFFF, -1)


@jit
def note_work(work, nodes, intersections, useful, slots):
    """Add to this program's counters: the nodes, the intersections, and the lane slots that were useful and in all."""
    row = work + tl.program_id(0).to(tl.int64) * 4
    tl.atomic_add(row, nodes, sem="relaxed")
    tl.atomic_add(row + 1, intersections, sem="relaxed")
    tl.atomic_add(row + 2, useful, sem="relaxed")
    tl.atomic_add(row + 3, slots, sem="relaxed")
