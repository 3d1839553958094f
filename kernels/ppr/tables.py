"""Neighbour lists that change in place: each is a small hash table, and all share one pool of slots.

A lane inserts or deletes one arc with compare-and-swap, so a batch needs no locks and its repeats cancel themselves.
A deleted item leaves its slot marked. A table that would be over three quarters used first moves to the end of the
pool, without its marks, where it is half full. So an arc costs amortised constant time until the pool runs out.
"""

from typing import Literal, NamedTuple

import torch
from torch import Tensor

from gpm.kernels.lanes import INTERPRETED, add, any_of, ceil_div, groups_per_program, jit, largest, row_sum, tile, tl

EMPTY, DELETED, NO_MATCH = map(tl.constexpr, (-1, -2, -3))
BLOCK = tl.constexpr(4)  # Tables are measured in blocks of this many slots: one load of 16 bytes.
# The places in a batch's tally: the tables that must move, whether the pool ran out, the arcs that were added and
# removed, and the loops among each of those.
TALLY_SIZE = 6
CROWDED, FULL, ADDED, REMOVED, LOOPS_ADDED, LOOPS_REMOVED = map(tl.constexpr, range(TALLY_SIZE))
MOVERS = 1 if INTERPRETED else 2048  # This many programs move tables. More would only add to the cost of the launch.
MOVE_STEP = 32 if INTERPRETED else 128  # This many slots of a table move at a time.

Side = Literal[0, 1] | None
"""Which end of a pair owns its arc. With None, the pair stands for both arcs."""


class Tables(NamedTuple):
    slots: Tensor
    start: Tensor
    blocks: Tensor
    """For each vertex, the first block of its table and how many blocks it has."""
    used: Tensor
    """For each vertex, how many slots are not empty or are reserved for an insertion."""
    top: Tensor
    """The blocks of the pool that have been given out."""


def new_tables(used: Tensor, blocks: Tensor, pool: int) -> Tables:
    """Empty tables of these sizes in a pool of this many blocks, with `used` slots reserved."""
    ends = blocks.cumsum(0)
    slots = blocks.new_full((BLOCK.value * pool,), EMPTY.value)
    return Tables(slots, (ends - blocks).int(), blocks, used, ends[-1:].clone())


def arcs_of(tables: Tables) -> Tensor:
    """[arcs, 2]: every owner and item."""
    owner = torch.repeat_interleave(tables.blocks)
    shift = tables.start - tables.blocks.cumsum(0) + tables.blocks
    items = tables.slots.view(-1, BLOCK.value)[shift[owner] + torch.arange(len(owner), device=owner.device)]
    held = items >= 0
    return torch.stack((owner[:, None].expand_as(items)[held], items[held]), dim=1)


def arc_grid(pairs: int, side: Side) -> tuple[int, int, int]:
    """The arcs of some pairs, the programs that give each a lane, and the lanes of a program."""
    arcs = pairs * (2 if side is None else 1)
    width = groups_per_program(32, 1, arcs)
    return arcs, ceil_div(arcs, width), width


@jit
def my_arc(pairs, first, arcs, WIDTH: tl.constexpr, SIDE: tl.constexpr):
    """Each lane's owner and item, from the pairs after `first`. Both are -1 past the end."""
    _, column = tile(1, WIDTH, 32)
    arc = tl.program_id(0).to(tl.int64) * WIDTH + column
    end = 2 * first.to(tl.int64) + (arc if SIDE is None else 2 * arc + SIDE)
    return tl.load(pairs + end, arc < arcs, -1), tl.load(pairs + (end ^ 1), arc < arcs, -1)


@jit
def swap(slots, start, blocks, item, old, new, live):
    """Probe a table for `item`, and put `new` in the first slot that holds `old`. Returns whether there was one."""
    size = tl.maximum(BLOCK * blocks, 1)
    mixed = (item * -1640531535).to(tl.uint32, bitcast=True)  # This is Fibonacci hashing.
    at = ((mixed.to(tl.int64) * size) >> 32).to(tl.int32)
    live &= blocks > 0
    swapped = live & ~live
    while any_of(live):
        # This atomic takes no mask, so idle lanes ask for a value that no slot holds.
        seen = tl.atomic_cas(slots + BLOCK * start + at, tl.where(live, old, NO_MATCH), new + 0 * at, sem="relaxed")
        swapped |= live & (seen == old)
        live &= (seen != item) & (seen != EMPTY)
        at = tl.where(at + 1 < size, at + 1, 0)
    return swapped


@jit(do_not_specialize=["first", "arcs"])
def _reserve(tables, pairs, first, arcs, crowded, tally, WIDTH: tl.constexpr, SIDE: tl.constexpr):
    owner, _ = my_arc(pairs, first, arcs, WIDTH, SIDE)
    live = owner >= 0
    most = (BLOCK - 1) * tl.load(tables.blocks + owner, live, 0)
    over = live & (add(tables.used + owner, 1, live) == most)
    tl.store(crowded + add(tally + CROWDED, 1, over), owner, over)


@jit
def _items(tables, start, blocks, at, column):
    return tl.load(tables.slots + BLOCK * start + at + column, at + column < BLOCK * blocks, EMPTY)


@jit(do_not_specialize=["pool"])
def _move(tables, pool, crowded, tally, GROUPS: tl.constexpr, STEP: tl.constexpr):
    group, column = tile(GROUPS, STEP, 32)
    first, count = tl.program_id(0) * GROUPS, tl.load(tally + CROWDED)
    while first < count:
        live = first + group < count
        owner = tl.load(crowded + first + group, live, 0)
        start, blocks = tl.load(tables.start + owner, live, 0), tl.load(tables.blocks + owner, live, 0)
        used = tl.load(tables.used + owner, live, 0)
        longest = BLOCK * largest(blocks)
        at = 0 * longest
        while at < longest:
            used -= row_sum((_items(tables, start, blocks, at, column) == DELETED).to(tl.int32))
            at += STEP
        new_blocks = (used + 1) // 2
        top = add(tables.top, new_blocks.to(tl.int64), live)
        if any_of(live & (top + new_blocks > pool)):
            tl.store(tally + FULL, 1)
        else:
            new_start = tl.where(live, top, 0).to(tl.int32)
            while at > 0:
                at -= STEP
                item = _items(tables, start, blocks, at, column)
                swap(tables.slots, new_start, new_blocks, item, EMPTY, item, item >= 0)
            tl.store(tables.start + owner, new_start, live)
            tl.store(tables.blocks + owner, new_blocks, live)
            tl.store(tables.used + owner, used, live)
        first += tl.num_programs(0) * GROUPS


def make_room(tables: Tables, pairs: Tensor, first: int, side: Side, tally: Tensor) -> None:
    """Reserve a slot for each arc of `pairs[first:]`. If that sets FULL, the tables can only be read from then on."""
    arcs, programs, width = arc_grid(len(pairs) - first, side)
    crowded, groups = pairs.new_empty(arcs), groups_per_program(1, MOVE_STEP, arcs)
    _reserve[(programs,)](tables, pairs, first, arcs, crowded, tally, width, side, num_warps=1)
    pool = len(tables.slots) // BLOCK.value
    _move[(min(MOVERS, arcs),)](tables, pool, crowded, tally, groups, MOVE_STEP, num_warps=1)
