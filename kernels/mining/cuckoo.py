"""A cuckoo hash table for each list. A key lies in one of two slots, so a look-up has no loop to diverge in.

A table has a power of two of slots, at most a third of them used. Its header is one int64:
the place of its first slot, the seed of its hash (8 bits), and the shift that cuts a hash to its size (5 bits).
"""

import torch
from torch import Tensor

from gpm.kernels.graph.csr import CSR, starts_of
from gpm.kernels.lanes import any_of, ceil_div, groups_per_program, jit, row_max, sync_warp, tile, tl

SLOTS_PER_KEY = 3  # Insertion fails at two; at three, about one table in fifty needs a second seed.
EVICTIONS = tl.constexpr(32)  # A chain this long is almost surely a cycle.


@jit
def hash_open(index, vertex, live):
    return _cursor(index[1], tl.load(index[0] + vertex, live, 0))


@jit
def _cursor(slots, header):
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


@jit
def _place(cursor, key, live):
    """Each lane swaps its key into a slot, and goes on with the key that it found there. Returns those that fail."""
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
    return live


@jit(do_not_specialize=["count"])
def _insert(index, items, owner, failed, count, GROUPS: tl.constexpr):
    place = tl.program_id(0) * GROUPS + tile(GROUPS, 1, 1)[0]
    live = place < count
    vertex = tl.load(owner + place, live, 0)
    tl.store(failed + vertex, 1, _place(hash_open(index, vertex, live), tl.load(items + place, live, 0), live))


@jit(do_not_specialize=["count"])
def _reseed(index, ptr, items, chosen, count, GROUPS: tl.constexpr):
    """A lane group empties one table and fills it with the next seed, until it succeeds. Then it marks it -1."""
    group, lane = tile(GROUPS, 32, 32)
    number = tl.program_id(0) * GROUPS + group
    again = number < count
    vertex = tl.load(chosen + number, again, 0)
    header = tl.load(index[0] + vertex, again, 0)
    begin, end = tl.load(ptr + vertex, again, 0), tl.load(ptr + vertex + 1, again, 0)
    seed = 1
    while any_of(again) & (seed < 256):
        header += tl.where(again, 32, 0)
        cursor, size = _cursor(index[1], header), tl.where(again, (header * 0 + 1) << (32 - (header & 31)), 0)
        at = lane + size * 0
        while any_of(at < size):
            tl.store(cursor[0] + at, -1, at < size)
            at += 32
        sync_warp()
        place, failed = begin + lane, (again & ~again) & (lane < 0)
        while any_of(again & (place < end)):
            live = again & (place < end)
            failed |= _place(cursor, tl.load(items + place, live, 0), live)
            place += 32
        sync_warp()
        again = row_max(failed.to(tl.int32)) != 0
        seed += 1
    tl.store(index[0] + vertex, header, number < count)
    tl.store(chosen + number, -1, (number < count) & ~again)


def build_tables(lists: CSR) -> tuple[Tensor, ...]:
    """The headers and the slots."""
    bits = torch.frexp((lists.ptr.diff().double() * SLOTS_PER_KEY - 1).clamp(min=1)).exponent.long()
    starts, count = starts_of(1 << bits, torch.int64), len(lists.items)
    index = (starts[:-1] << 13) | (32 - bits), lists.ptr.new_full((int(starts[-1]),), -1)
    failed, groups = torch.zeros_like(bits, dtype=torch.int8), groups_per_program(256, 1, count)
    _insert[(ceil_div(count, groups) or 1,)](index, lists.items, lists.owner, failed, count, groups)
    chosen = failed.nonzero()[:, 0]
    groups = groups_per_program(1, 32, len(chosen))
    _reseed[(ceil_div(len(chosen), groups) or 1,)](index, *lists[:2], chosen, len(chosen), groups, num_warps=1)
    if len(chosen) and chosen.max() >= 0:
        raise RuntimeError("no seed gave a cuckoo table; use plan.intersect=binary")
    return index
