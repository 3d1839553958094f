"""A cuckoo hash table for each list. A key lies in one of two slots, so a look-up has no loop to diverge in.

A table has a power of two of slots, at most a third of them used. Its header is one int64:
the place of its first slot, the seed of its hash (8 bits), and the shift that cuts a hash to its size (5 bits).
"""

import torch
from torch import Tensor

from gpm.kernels.lanes import any_of, ceil_div, groups_per_program, jit, tile, tl
from gpm.kernels.lists import Lists, spans, starts_of

SLOTS_PER_KEY = 3  # Insertion fails at two; at three, about one table in fifty needs a second seed.
EVICTIONS = tl.constexpr(32)  # A chain this long is almost surely a cycle.


@jit
def hash_open(index, vertex, live):
    headers, slots = index
    header = tl.load(headers + vertex, live, 0)
    factor = (((header >> 4) & 0x1FE) + 1).to(tl.int32) * 0x61C88647
    return slots + (header >> 13), factor, (header & 31).to(tl.uint32)


@jit
def _homes(cursor, keys):
    _, factor, shift = cursor
    mixed = (keys * factor + 0x2545F491).to(tl.uint32, bitcast=True)
    return mixed >> shift, (mixed * mixed) >> shift


@jit
def hash_contains(cursor, keys, live):
    first, second = _homes(cursor, keys)
    return (tl.load(cursor[0] + first, live) == keys) | (tl.load(cursor[0] + second, live) == keys), cursor


@jit(do_not_specialize=["count"])
def _insert(index, items, owner, failed, count, GROUPS: tl.constexpr):
    """Each lane swaps its key into a slot, and goes on with the key that it found there."""
    group, _ = tile(GROUPS, 1, 1)
    place = tl.program_id(0) * GROUPS + group
    live = place < count
    vertex = tl.load(owner + place, live, 0)
    key = tl.load(items + place, live, 0)
    cursor = hash_open(index, vertex, live)
    slot = _homes(cursor, key)[0]
    evictions = 0
    while any_of(live) & (evictions < EVICTIONS):
        evicted = tl.atomic_xchg(cursor[0] + slot, key, live, sem="relaxed")
        live &= evicted >= 0
        # Not `key = evicted`: Triton 3.6 would give both one register, and zero it before the swap.
        key = tl.where(live, evicted, key)
        first, second = _homes(cursor, key)
        slot = tl.where(slot == first, second, first)
        evictions += 1
    tl.store(failed + vertex, 1, live)


def build_tables(lists: Lists) -> tuple[Tensor, ...]:
    """The headers and the slots. Tables that fail are emptied and filled again with the next seed."""
    bits = torch.frexp((lists.ptr.diff().double() * SLOTS_PER_KEY - 1).clamp(min=1)).exponent.long()
    starts = starts_of(1 << bits, torch.int64)
    headers = (starts[:-1] << 13) | (32 - bits)
    slots = lists.ptr.new_full((int(starts[-1]),), -1)
    items, owner = lists.items, lists.owner
    for _ in range(256):
        if not len(items):
            return headers, slots
        failed = torch.zeros_like(headers, dtype=torch.int8)
        groups = groups_per_program(256, 1, len(items))
        _insert[(ceil_div(len(items), groups),)]((headers, slots), items, owner, failed, len(items), groups)
        again = failed.nonzero()[:, 0]
        headers[again] += 32
        slots[_ranges(starts, again)] = -1
        places = _ranges(lists.ptr, again)
        items, owner = lists.items[places], lists.owner[places]
    raise RuntimeError("no seed gave a cuckoo table; use plan.intersect=binary")


def _ranges(starts: Tensor, chosen: Tensor) -> Tensor:
    """Every place from starts[i] up to starts[i + 1], for each chosen i."""
    ptr = starts_of(starts[chosen + 1] - starts[chosen], starts.dtype)
    return spans(starts[chosen], ptr, int(ptr[-1]))
