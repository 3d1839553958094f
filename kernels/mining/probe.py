"""The one kernel that intersects lists with the graph.

A *row* is one item of a list. Its lane group reads a span of that list in blocks, and asks which of the keys are
neighbours of the row's own vertex, its head. Hubs answer from a bit matrix and other heads from an `Intersection`.
A `Sink` takes the hits. The cost is one look-up for each key of each span.
"""

from typing import Any, Literal, NamedTuple

import torch
from torch import Tensor

from gpm.kernels.graph.csr import Lists
from gpm.kernels.lanes import any_of, ceil_div, groups_per_program, jit, largest, note_work, tile, tl, total

TILES = 4  # Tiles a program works through, since starting a program costs as much as a short tile.
ROWS = 2  # Rows that a lane group has under way, so that their loads overlap.


class Lookup(NamedTuple):
    """An `Intersection` with its index."""

    open: Any
    contains: Any
    data: tuple[Tensor, ...]


class Adjacency(NamedTuple):
    """Who is adjacent to whom."""

    lookup: Lookup
    """For the vertices before `first_hub`."""
    hubs: Tensor | None
    """[hubs, words]: a row of bits for each later vertex, from the column `first_column`, a multiple of 32."""
    first_hub: int
    first_column: int

    @property
    def arguments(self) -> tuple[Any, ...]:
        """For a kernel: `lookup`, `hubs`, and the first hub, first word and words a row of the hubs."""
        words = 0 if self.hubs is None else self.hubs.shape[1]
        return self.lookup, self.hubs, self.first_hub, self.first_column // 32, words


class Rows(NamedTuple):
    """The rows to probe: the list, vertex and place of each. Without `place`, they are all the items in order."""

    owner: Tensor
    head: Tensor
    place: Tensor | None = None


class Visit(NamedTuple):
    """Some of the rows, for an adjacency that is one page of the graph: its `places` in two arrays."""

    tasks: Tensor
    """Numbers of rows."""
    heads: Tensor
    """For each of those, the number of its head's list in the page."""
    places: range


class Window(NamedTuple):
    """By list: a row reads nothing before `split`, and sinks count places from `origin`."""

    origin: Tensor
    split: Tensor


class Until(NamedTuple):
    """By list: a row reads nothing from here on."""

    ends: Tensor


Span = Literal["before", "after", "whole"] | Window | Until
"""What a row reads of its list. With a window or ends, it reads the items after itself."""


class Row(NamedTuple):
    """Inside the kernel, each group's row. `task` is its number in `Rows`, and `origin` is its list's or window's."""

    task: Any
    owner: Any
    head: Any
    place: Any
    origin: Any


class Sink(NamedTuple):
    """What becomes of the hits: three `jit` functions and their tensors. `at` is the place of a block's first key."""

    start: Any
    """start(data, row, live, column) -> state"""
    add: Any
    """add(data, state, at, column, keys, hit) -> state"""
    finish: Any
    """finish(data, state, row, live, at)"""
    data: tuple[Any, ...]
    """Tensors, or tuples of them. No constants: Triton 3.6 turns one in a nested tuple into None inside a loop."""


class Lanes(NamedTuple):
    """How lanes are dealt to the work."""

    subwarp: int
    warps: int
    share_root: bool = False
    """Whether the groups of a program work on one list together."""

    @property
    def team(self) -> int:
        """The lane groups of a program on a GPU. An interpreted program holds many such teams."""
        return 32 // self.subwarp * self.warps


@jit
def open_all(index, vertex, live):
    return (vertex,)


@jit
def contains_all(cursor, keys, live):
    return live, cursor


def no_adjacency(lists: Lists) -> Adjacency:
    """Makes every key a hit, for a sink that only needs the spans."""
    return Adjacency(Lookup(open_all, contains_all, (lists.ptr,)), None, lists.num_lists, 0)


@jit
def _hub_open(index, vertex, live):
    hubs, first_hub, first_word, words = index
    return (hubs + ((vertex - first_hub).to(tl.int64) * words - first_word),)


@jit
def _hub_contains(cursor, keys, live):
    return tl.load(cursor[0] + (keys >> 5), live) & (1 << (keys & 31)) != 0, cursor


@jit
def scan(open, contains, index, keep, rule, sink, items, row, begin, end, live, column, work):
    """Look up the spans of the live groups. Blocks start on 16 bytes, and the next is loaded during the look-up.

    keep(rule, keys, hit) -> hit can strike out hits before the sink gets them.
    """
    STEP: tl.constexpr = column.shape[1]
    if any_of(live):
        at = tl.multiple_of(begin & -4, [4, 4])
        size = tl.where(live, end - begin, 0)
        stop = tl.multiple_of(tl.where(size > 0, (end + 3) & -4, 0), [4, 4])
        ahead = tl.load(items + at + column, at + column < stop)
        cursor = open(index, row.head, live)
        state = sink.start(sink.data, row, live, column)
        left = largest(stop - at)
        if work is not None:
            steps = (tl.maximum(left, 0) + STEP - 1) // STEP
            note_work(work, 0, total(live.to(tl.int64)), total(size.to(tl.int64)), steps * (STEP * live.shape[0]))
        while left > 0:
            keys = ahead
            ahead = tl.load(items + at + STEP + column, at + STEP + column < stop)
            inside = (at - begin + column).to(tl.uint32, bitcast=True) < size.to(tl.uint32, bitcast=True)
            found, cursor = contains(cursor, keys, inside)
            state = sink.add(sink.data, state, at, column, keys, keep(rule, keys, found & inside))
            at += STEP
            left -= STEP
        sink.finish(sink.data, state, row, live, at)


@jit
def scan_heads(lookup, hubs, hub_shape, keep, rule, sink, items, row, begin, end, live, column, work):
    """`scan` with each head's own way to look keys up."""
    if hubs is not None:
        index = (hubs, hub_shape[0], hub_shape[1], hub_shape[2])
        chosen = live & (row.head >= hub_shape[0])
        scan(_hub_open, _hub_contains, index, keep, rule, sink, items, row, begin, end, chosen, column, work)
    chosen = live & (row.head < hub_shape[0])
    scan(lookup.open, lookup.contains, lookup.data, keep, rule, sink, items, row, begin, end, chosen, column, work)


@jit
def adjacent(lookup, hubs, hub_shape, vertex, keys, live):
    """Whether each key is adjacent to a vertex of its own, for a `lookup` that keeps no place in its list."""
    chosen = live & (vertex < hub_shape[0])
    found = chosen & lookup.contains(lookup.open(lookup.data, vertex, chosen), keys, chosen)[0]
    if hubs is not None:
        chosen = live & (vertex >= hub_shape[0])
        row = _hub_open((hubs, hub_shape[0], hub_shape[1], hub_shape[2]), vertex, chosen)
        found |= chosen & _hub_contains(row, keys, chosen)[0]
    return found


@jit
def _keep_all(rule, keys, hit):
    return hit


@jit(do_not_specialize=["first", "count", "first_hub", "first_word", "hub_words", "tiles"])
def _probe(
    ptr, items, rows, visit, first, count, window, ends, sink, lookup, hubs, first_hub, first_word, hub_words,
    tiles, work, GROUPS: tl.constexpr, SUBWARP: tl.constexpr, STEP: tl.constexpr, TEAM: tl.constexpr,
    SPAN: tl.constexpr,
):  # fmt: skip
    group, column = tile(GROUPS, STEP, SUBWARP)
    if TEAM:
        root = tl.program_id(0) * (GROUPS // TEAM) + group // TEAM
        at = tl.load(ptr + root, root < count, 0) + group % TEAM
        last = tl.load(ptr + root + 1, root < count, 0)
        left = largest(last - at)
    else:
        at = first + tl.program_id(0) * tiles * GROUPS + group
        last = first + count
        left = tiles * GROUPS
    while left > 0:
        live = at < last
        task = at if visit is None else tl.load(visit[0] + at, live, 0)
        owner = tl.load(rows.owner + task, live, 0)
        head = tl.load((rows.head if visit is None else visit[1]) + at, live, 0)
        place = task if rows.place is None else tl.load(rows.place + task, live, 0)
        end = place if SPAN == "before" else tl.load((ptr + 1 if ends is None else ends) + owner, live, 0)
        origin = tl.load((ptr if window is None else window.origin) + owner, live, 0)
        begin = place + 1 if SPAN == "after" else origin
        if window is not None:
            begin = tl.maximum(begin, tl.load(window.split + owner, live, 0))
        if ends is not None:
            end = tl.maximum(end, begin)
        row = Row(task, owner, head, place, origin)
        hub_shape = (first_hub, first_word, hub_words)
        scan_heads(lookup, hubs, hub_shape, _keep_all, head, sink, items, row, begin, end, live, column, work)
        at += TEAM if TEAM else GROUPS
        left -= TEAM if TEAM else GROUPS


def probe(
    lists: Lists, rows: Rows, span: Span, adjacency: Adjacency, sink: Sink, lanes: Lanes, counting: bool,
    visit: Visit | None = None,
) -> Tensor | None:  # fmt: skip
    """Send each row's hits to the sink. With `counting`, return the counters of each program."""
    step = min(4 * lanes.subwarp, 32)  # A block's hits fit one word.
    tiles, team = TILES, 0
    if lanes.share_root and rows.place is None:
        count, team = lists.num_lists, lanes.team
        groups = groups_per_program(team, step, count * team)
        programs = ceil_div(count, groups // team)
    else:
        count = len(visit.places if visit else rows.head)
        groups = groups_per_program(lanes.team * ROWS, step, count)
        tiles = 1 if span == "whole" else min(tiles, max(count >> 18, 1))
        programs = ceil_div(count, groups * tiles)
    work = lists.ptr.new_zeros((programs, 4), dtype=torch.int64) if counting else None
    if len(rows.head):
        _probe[(programs,)](
            lists.ptr, lists.items, rows, visit and visit[:2], visit.places.start if visit else 0, count,
            span if isinstance(span, Window) else None, span.ends if isinstance(span, Until) else None, sink,
            *adjacency.arguments, tiles, work,
            groups, lanes.subwarp, step, team, span if isinstance(span, str) else "after", num_warps=lanes.warps,
        )  # fmt: skip
    return work
