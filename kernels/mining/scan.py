"""The inner loop of every list intersection.

A lane group reads a span of a list in blocks of keys, and asks which of them are neighbours of one vertex, the head.
Those are its *hits*, and a `Sink` takes them. The cost is one look-up for each key.
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor

from gpm.kernels.lanes import any_of, ceil_div, jit, largest, note_work, tl, total
from gpm.kernels.mining.hub_matrix import HubMatrix, hub_contains, hub_open

TILES = 4  # The most tiles that a program works through, since starting a program costs as much as a short tile.
BUSY_PROGRAMS = 1 << 14  # A launch keeps at least this many programs, so that the device stays full to the end.


class Lookup(NamedTuple):
    """An `Intersection` with the index that it built."""

    open: Any
    contains: Any
    data: tuple[Tensor, ...]


class Adjacency(NamedTuple):
    """What answers whether a key is a neighbour of a head."""

    lookup: Lookup
    hubs: HubMatrix | None = None
    """If there is one, it answers for the hubs, and `lookup` for the vertices before them."""

    @property
    def arguments(self) -> tuple[Any, ...]:
        """For a kernel: the look-up, and the hub matrix's bits, first hub, first word and words in a row."""
        hubs = self.hubs
        return (self.lookup, None, 2**31 - 1, 0, 0) if hubs is None else (self.lookup, *hubs, hubs.bits.shape[1])


class PageWork(NamedTuple):
    """The part of a launch's work whose heads are in one page of a graph on the host."""

    numbers: Tensor
    """The numbers of all the entries or partial matches, sorted by head."""
    heads: Tensor
    """For each of those, the number of its head's list in its page."""
    span: range
    """The part of both arrays that this page serves."""


class Entry(NamedTuple):
    """Inside a kernel, what each lane group is working on."""

    number: Any
    """Its index among the launch's entries or partial matches."""
    owner: Any
    head: Any
    place: Any
    origin: Any
    """The place from which a sink counts the columns of the list."""


class Sink(NamedTuple):
    """What becomes of the hits: three `jit` functions and their tensors. `at` is the place of a block's first key."""

    start: Any
    """start(data, entry, live, column) -> state"""
    add: Any
    """add(data, state, at, column, keys, hit) -> state"""
    finish: Any
    """finish(data, state, entry, live, at)"""
    data: tuple[Any, ...]
    """Tensors, or tuples of them. No constants: Triton 3.6 turns one in a nested tuple into None inside a loop."""


class Lanes(NamedTuple):
    """How lanes are dealt to the work."""

    subwarp: int
    warps: int
    share_root: bool = False
    """Whether the lane groups of a program work on one list together."""
    registers: int | None = None
    """A bound on each lane's registers, which lets more warps run at once."""

    @property
    def team(self) -> int:
        """The lane groups of a program on a GPU. An interpreted program holds many such teams."""
        return 32 // self.subwarp * self.warps

    @property
    def block(self) -> int:
        """The keys that a lane group reads at once: 16 bytes a lane, and no more hits than fit one word."""
        return min(4 * self.subwarp, 32)


def grid(size: int, groups: int, most_tiles: int) -> tuple[int, int]:
    """The programs for so many entries, and the tiles of `groups` entries that each works through."""
    tiles = min(most_tiles, max(size // (groups * BUSY_PROGRAMS), 1))
    return ceil_div(size, groups * tiles), tiles


def new_counters(like: Tensor, programs: int, counting: bool) -> Tensor | None:
    """The `work` of a launch: a row of counters for each program, if it is counting."""
    return like.new_zeros((programs, 4), dtype=torch.int64) if counting else None


@jit
def open_all(index, vertex, live):
    return (vertex,)


@jit
def contains_all(cursor, keys, live):
    return live, cursor


def every_key_hits(placeholder: Tensor) -> Adjacency:
    """For a sink that only needs the spans."""
    return Adjacency(Lookup(open_all, contains_all, (placeholder,)))


@jit
def keep_all(filters, keys, hit):
    return hit


@jit
def with_int32_offsets(items, begin, end):
    """The same span for `scan`, which counts in int32, if it lies in a CSR with int64 offsets."""
    if begin.dtype == tl.int64:
        base = tl.multiple_of(begin & -4, [4, 4])
        return items + base, (begin - base).to(tl.int32), (end - base).to(tl.int32)
    else:
        return items, begin, end


@jit
def scan(open, contains, index, keep, filters, sink, items, entry, begin, end, live, column, work):
    """Look up items[begin:end] for the live groups. Blocks start on 16 bytes, and the next loads during a look-up.

    keep(filters, keys, hit) -> hit can strike out hits before the sink gets them.
    """
    BLOCK: tl.constexpr = column.shape[1]
    if any_of(live):
        at = tl.multiple_of(begin & -4, [4, 4])
        size = tl.where(live, end - begin, 0)
        stop = tl.multiple_of(tl.where(size > 0, (end + 3) & -4, 0), [4, 4])
        ahead = tl.load(items + at + column, at + column < stop)
        cursor = open(index, entry.head, live)
        state = sink.start(sink.data, entry, live, column)
        left = largest(stop - at)
        if work is not None:
            steps = (tl.maximum(left, 0) + BLOCK - 1) // BLOCK
            note_work(work, 0, total(live.to(tl.int64)), total(size.to(tl.int64)), steps * (BLOCK * live.shape[0]))
        while left > 0:
            keys = ahead
            ahead = tl.load(items + at + BLOCK + column, at + BLOCK + column < stop)
            inside = (at - begin + column).to(tl.uint32, bitcast=True) < size.to(tl.uint32, bitcast=True)
            found, cursor = contains(cursor, keys, inside)
            state = sink.add(sink.data, state, at, column, keys, keep(filters, keys, found & inside))
            at += BLOCK
            left -= BLOCK
        sink.finish(sink.data, state, entry, live, at)


@jit
def scan_adjacency(lookup, hubs, hub_shape, keep, filters, sink, items, entry, begin, end, live, column, work):
    """`scan`, through the hub matrix for the heads that it holds and through the look-up for the others."""
    if hubs is not None:
        index = (hubs, hub_shape[0], hub_shape[1], hub_shape[2])
        chosen = live & (entry.head >= hub_shape[0])
        scan(hub_open, hub_contains, index, keep, filters, sink, items, entry, begin, end, chosen, column, work)
        live &= entry.head < hub_shape[0]
    scan(lookup.open, lookup.contains, lookup.data, keep, filters, sink, items, entry, begin, end, live, column, work)


@jit
def adjacent(lookup, hubs, hub_shape, vertex, keys, live):
    """Whether each key is adjacent to a vertex of its own, for a `lookup` that keeps no place in its list."""
    chosen = live & (vertex < hub_shape[0])
    found = chosen & lookup.contains(lookup.open(lookup.data, vertex, chosen), keys, chosen)[0]
    if hubs is not None:
        chosen = live & (vertex >= hub_shape[0])
        row = hub_open((hubs, hub_shape[0], hub_shape[1], hub_shape[2]), vertex, chosen)
        found |= chosen & hub_contains(row, keys, chosen)[0]
    return found
