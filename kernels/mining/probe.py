"""The kernel that intersects the lists of a frontier with the graph.

A lane group takes an entry of a list. It reads a span of that list, usually the items after the entry, and asks which
of them are neighbours of the entry's head. The hits are the candidates that remain when the head joins the clique,
or equally the head's row in the list's local graph. A `Sink` counts or stores them.
"""

from typing import Literal, NamedTuple

from torch import Tensor

from gpm.kernels.front.shared import new_room
from gpm.kernels.graph.csr import CSR
from gpm.kernels.lanes import ceil_div, groups_per_program, jit, largest, tile, tl, total
from gpm.kernels.mining import shared_tables
from gpm.kernels.mining.entries import Entries, load_entry
from gpm.kernels.mining.scan import (
    TILES,
    Adjacency,
    Entry,
    Lanes,
    PageWork,
    Sink,
    grid,
    keep_all,
    new_counters,
    scan_adjacency,
)
from gpm.kernels.mining.shared_tables import SharedTables, build_table, scan_table

ENTRIES_PER_TILE = 1 << 18  # A smaller launch gives each program one tile, since its spans differ much in length.
IN_FLIGHT = 2  # The entries that a lane group has under way, so that their loads overlap.


class Window(NamedTuple):
    """The span after an entry, less what lies before `split`. Sinks count columns from `origin`. Both are by list."""

    origin: Tensor
    split: Tensor


class Until(NamedTuple):
    """The span after an entry, as far as `ends` says for its list."""

    ends: Tensor


Span = Literal["before", "after", "whole"] | Window | Until
"""What an entry reads of its own list."""


@jit
def _open_entry(source, turn, live):
    """The entry whose turn it is."""
    csr, num_lists, pairs, heads, visit, window = source
    number = turn if visit is None else tl.load(visit[0] + turn, live, 0)
    owner, place = load_entry(csr, num_lists, pairs, number, live)
    if visit is not None:
        head = tl.load(visit[1] + turn, live, 0)
    else:
        head = tl.load(csr.items + place if heads is None else heads + number, live, 0)
    return Entry(number, owner, head, place, tl.load((csr.ptr if window is None else window.origin) + owner, live, 0))


@jit
def _head_at(items, pairs, visit, turn):
    """The head of one entry of a launch that is sorted by head."""
    return tl.load(visit[1] + turn if visit is not None else items + (tl.load(pairs + turn) & 0xFFFFFFFF))


@jit
def _span(csr, window, ends, entry, live, SPAN: tl.constexpr):
    begin = entry.place + 1 if SPAN == "after" else entry.origin
    if window is not None:
        begin = tl.maximum(begin, tl.load(window.split + entry.owner, live, 0))
    if ends is not None:
        return begin, tl.maximum(tl.load(ends + entry.owner, live, 0), begin)
    else:
        return begin, entry.place if SPAN == "before" else tl.load(csr.ptr + entry.owner + 1, live, 0)


@jit(do_not_specialize=["num_lists", "first", "end", "tiles", "first_hub", "first_word", "hub_words"])
def _probe(
    csr, num_lists, pairs, heads, visit, window, ends, first, end, tiles, sink, work,
    lookup, hubs, first_hub, first_word, hub_words, TEAM: tl.constexpr,
    GROUPS: tl.constexpr, SUBWARP: tl.constexpr, BLOCK: tl.constexpr, SPAN: tl.constexpr,
):  # fmt: skip
    """With a TEAM, that many lane groups share each list. Otherwise a program takes a run of entries."""
    group, column = tile(GROUPS, BLOCK, SUBWARP)
    if TEAM:
        root = tl.program_id(0) * (GROUPS // TEAM) + group // TEAM
        turn = tl.load(csr.ptr + root, root < num_lists, 0) + group % TEAM
        last = tl.load(csr.ptr + root + 1, root < num_lists, 0)
        left = largest(last - turn)
    else:
        turn = first + tl.program_id(0) * tiles * GROUPS + group
        last = end
        left = tiles * GROUPS
    while left > 0:
        live = turn < last
        entry = _open_entry((csr, num_lists, pairs, heads, visit, window), turn, live)
        begin, stop = _span(csr, window, ends, entry, live, SPAN)
        hub_shape = (first_hub, first_word, hub_words)
        scan_adjacency(lookup, hubs, hub_shape, keep_all, turn, sink, csr.items, entry, begin, stop, live, column, work)
        turn += TEAM if TEAM else GROUPS
        left -= TEAM if TEAM else GROUPS


@jit(do_not_specialize=["num_lists", "first", "end", "tiles", "num_vertices", "oriented"])
def _probe_by_head(
    csr, num_lists, pairs, heads, visit, window, ends, first, end, tiles, sink, work,
    graph, num_vertices, oriented, WORDS: tl.constexpr, THREADS: tl.constexpr,
    GROUPS: tl.constexpr, SUBWARP: tl.constexpr, BLOCK: tl.constexpr, SPAN: tl.constexpr,
):  # fmt: skip
    """A program takes a run of entries, which are sorted by head, and builds a table for each run of their heads."""
    group, column = tile(GROUPS, BLOCK, SUBWARP)
    words = new_room(WORDS)
    turn = first + tl.program_id(0) * tiles * GROUPS
    end = turn + tl.minimum(end - turn, tiles * GROUPS)
    last_head = _head_at(csr.items, pairs, visit, end - 1)
    while turn < end:
        head = _head_at(csr.items, pairs, visit, turn)
        table = build_table(words, graph, head, last_head, num_vertices, oriented, WORDS, THREADS)
        in_table = turn < end
        while in_table:
            entry = _open_entry((csr, num_lists, pairs, heads, visit, window), turn + group, turn + group < end)
            begin, stop = _span(csr, window, ends, entry, turn + group < end, SPAN)
            live = (turn + group < end) & (entry.head < table.first + table.heads)
            scan_table(table, sink, csr.items, entry, begin, stop, live, column, work)
            taken = total(live.to(tl.int32))
            turn += taken
            in_table = (taken == GROUPS) & (turn < end)


def probe(
    lists: CSR, entries: Entries, span: Span, adjacency: Adjacency | SharedTables, sink: Sink, lanes: Lanes,
    counting: bool, visit: PageWork | None = None,
) -> Tensor | None:  # fmt: skip
    """Send each entry's hits to the sink. With `counting`, return the counters of each program."""
    turns = visit.span if visit else range(entries.size)
    groups = groups_per_program(lanes.team * IN_FLIGHT, lanes.block, len(turns))
    most_tiles, team = 1 if span == "whole" else min(TILES, max(len(turns) // ENTRIES_PER_TILE, 1)), 0
    if isinstance(adjacency, SharedTables):
        kernel, lookup, most_tiles = _probe_by_head, adjacency.arguments(lanes.warps), shared_tables.TILES
    else:
        team = lanes.team if lanes.share_root and entries.pairs is None else 0
        kernel, lookup = _probe, (*adjacency.arguments, team)
    programs, tiles = grid(len(turns), groups, most_tiles)
    if team:
        groups = groups_per_program(team, lanes.block, lists.num_lists * team)
        programs = ceil_div(lists.num_lists, groups // team)
    work = new_counters(lists.ptr, programs, counting)
    if turns:
        limits = span if isinstance(span, Window) else None, span.ends if isinstance(span, Until) else None
        kind = span if isinstance(span, str) else "after"
        kernel[(programs,)](
            lists, lists.num_lists, entries.pairs, entries.heads, visit and visit[:2], *limits, turns.start, turns.stop,
            tiles, sink, work, *lookup, groups, lanes.subwarp, lanes.block, kind,
            num_warps=lanes.warps, maxnreg=lanes.registers,
        )  # fmt: skip
    return work
