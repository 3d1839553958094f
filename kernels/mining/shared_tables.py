"""Neighbour lists hashed into shared memory, so that an intersection needs no index of the graph.

When the entries of a launch are sorted by head, a program meets its heads in ascending order. It loads the lists of
as many consecutive heads as fit into one table, and looks up the keys of all their entries there. The table holds
each (head, neighbour) pair as one number, its *tag*, in one of three forms:

| Form          | When                                           | Cost of a key                  |
| ------------- | ---------------------------------------------- | ------------------------------ |
| bitmap        | The table has a bit for every possible tag     | One load from shared memory    |
| cuckoo hash   | The lists fill less than half of the table     | Two loads from shared memory   |
| none          | One list is too long, or no hash seed works    | A binary search in the CSR     |
"""

from typing import Any, NamedTuple

from gpm.kernels.front.shared import barrier, clear, increase, read, swap
from gpm.kernels.graph.csr import CSR, last_at_most
from gpm.kernels.lanes import (
    INTERPRETED,
    any_of,
    ceil_div,
    constant,
    groups_per_program,
    jit,
    power_of_two,
    tile,
    tl,
    total,
)
from gpm.kernels.mining.intersections import binary_contains
from gpm.kernels.mining.scan import keep_all, scan

BITMAP, CUCKOO, NO_TABLE = map(tl.constexpr, range(3))
SEEDS = tl.constexpr(4)  # Hash functions to try for one table.
EVICTIONS = tl.constexpr(32)  # A chain this long is almost surely a cycle.
# A multiprocessor holds 32 warps if each has 4 KB. Longer lists need a larger table, which more warps share.
WORDS_PER_WARP, MAX_WARPS = 1 << 17 if INTERPRETED else 1024, 8
REGISTERS = 64  # The same 32 warps need this bound. Only a sink with much state is faster without it.
TILES = 16  # The most tiles of entries for one program, which starts by building a table.


class SharedTables(NamedTuple):
    """Asks `probe` to build tables from these neighbour lists as it goes."""

    lists: CSR
    num_vertices: int
    oriented: bool
    """Whether all neighbours and all keys rank above their head."""

    def arguments(self, warps: int) -> tuple[Any, ...]:
        """For a kernel to pass on to `build_table`."""
        threads = groups_per_program(32 * warps, 16, self.lists.num_lists)
        return self.lists[:2], self.num_vertices, int(self.oriented), WORDS_PER_WARP * warps, threads


def warps_for(longest: int) -> int:
    """The fewest warps whose table holds a list of this length."""
    return min(power_of_two(ceil_div(longest, WORDS_PER_WARP * 7 // 16)), MAX_WARPS)


class Table(NamedTuple):
    """Inside a kernel, the table of the heads from `first` on. The neighbours lie from `low` to `low + width`."""

    words: Any
    size_log: Any
    form: Any
    first: Any
    heads: Any
    low: Any
    width: Any
    factor: Any
    """Of the hash function."""
    items: Any
    size: Any
    """Where the heads' lists are in the CSR, and their total length."""


@constant
def _log2(size: int) -> int:
    return size.bit_length() - 1


@jit
def _slots(hashed, size_log):
    """The two slots where a hashed tag may lie."""
    bits = hashed.to(tl.uint32, bitcast=True)
    shift = (32 - size_log).to(tl.uint32)
    return (bits >> shift).to(tl.int32), ((bits * bits) >> shift).to(tl.int32)


@jit
def _insert(words, hashed, live, size_log):
    """Each lane swaps its tag into a slot, and goes on with the tag that it found there. Returns whether any failed."""
    hashed = tl.where(live, hashed, 0)
    slot = _slots(hashed, size_log)[0]
    evictions = 0
    left = any_of(live)
    while left & (evictions < EVICTIONS):
        for _ in tl.static_range(2):
            hashed = swap(words, slot, hashed)
            first, second = _slots(hashed, size_log)
            slot = tl.where(slot == first, second, first)
        evictions += 2
        left = any_of(hashed != 0)
    return left


@jit
def build_table(words, graph, first, last, num_vertices, oriented, WORDS: tl.constexpr, THREADS: tl.constexpr):
    """Fill the table with the lists of the head `first`, and of as many more up to `last` as fit."""
    thread = tile(THREADS, 1, 1)[0]
    size_log = first * 0 + _log2(WORDS)
    ptr = graph[0] + first
    low = (first + 1) * oriented
    width = tl.maximum(num_vertices - low, 1)
    most = tl.minimum(tl.minimum(last + 1 - first, THREADS), 0x7FFFFFFF // width)
    begin = tl.load(ptr)
    sizes = tl.load(ptr + 1 + thread, thread < most, 0) - begin
    # Several lists fill a quarter of a cuckoo table at most, which keeps the chains of evictions short.
    fits = (thread < most) & (sizes <= tl.where(thread == 0, WORDS * 7 // 16, WORDS // 4))
    hashed_heads, bitmap_heads = total(fits.to(tl.int32)), tl.minimum(32 * WORDS // width, most)
    form = tl.where(hashed_heads > 0, CUCKOO, NO_TABLE)
    form = tl.where((bitmap_heads > 0) & (4 * bitmap_heads >= hashed_heads), BITMAP, form)
    heads = tl.where(form == BITMAP, bitmap_heads, tl.maximum(hashed_heads, 1))
    size = (tl.load(ptr + heads) - begin).to(tl.int32)

    factor = form * 0 + 0x61C88647
    seed = 0
    failed = form != NO_TABLE
    while failed & (seed < SEEDS):
        factor = (2 * seed + 1) * 0x61C88647
        clear(words, WORDS)
        failed = seed < 0
        done = 0
        while done < size:
            item = done + tile(4 * THREADS, 1, 1)[0]
            keys = tl.load(graph[1] + begin + item, item < size, 0)
            tags = last_at_most((ptr, heads * 0, heads), begin + item, item < size) * width + keys - low
            if form == BITMAP:
                increase(words, (tags >> 5) & (WORDS - 1), tl.where(item < size, 1 << (tags & 31), 0))
            else:
                failed |= _insert(words, (tags + 1) * factor, item < size, size_log)
            done += 4 * THREADS
        barrier()
        seed += 1
    size = tl.where(failed, (tl.load(ptr + 1) - begin).to(tl.int32), size)
    form, heads = tl.where(failed, NO_TABLE, form), tl.where(failed, 1, heads)
    return Table(words, size_log, form, first, heads, low, width, factor, graph[1] + begin, size)


@jit
def _bitmap_open(table, vertex, live):
    """The cursor holds what turns a key of this head into its tag."""
    return table, (vertex - table.first) * table.width - table.low


@jit
def _bitmap_contains(cursor, keys, live):
    table, offset = cursor
    tags = keys + offset
    return read(table.words, (tags >> 5) & ((1 << table.size_log) - 1)) & (1 << (tags & 31)) != 0, cursor


@jit
def _cuckoo_open(table, vertex, live):
    return table, (_bitmap_open(table, vertex, live)[1] + 1) * table.factor


@jit
def _cuckoo_contains(cursor, keys, live):
    table, offset = cursor
    hashed = keys * table.factor + offset
    first, second = _slots(hashed, table.size_log)
    return (read(table.words, first) == hashed) | (read(table.words, second) == hashed), cursor


@jit
def _list_open(table, vertex, live):
    return table.items, table.size * 0, table.size


@jit
def scan_table(table, sink, items, entry, begin, end, live, column, work):
    """`scan`, for entries whose heads are in the table."""
    if table.form == BITMAP:
        scan(_bitmap_open, _bitmap_contains, table, keep_all, live, sink, items, entry, begin, end, live, column, work)
    elif table.form == CUCKOO:
        scan(_cuckoo_open, _cuckoo_contains, table, keep_all, live, sink, items, entry, begin, end, live, column, work)
    else:
        scan(_list_open, binary_contains, table, keep_all, live, sink, items, entry, begin, end, live, column, work)
