"""Several levels of a pattern's search without a wait for the device between them.

`match` counts each level before it stores it, and the host waits for the count. Here a level has fixed room instead.
One launch reads the number of its partial matches on the device, and appends their extensions to the next level in any
order. Two sets of buffers take turns. If a level overflows, later launches do nothing, so the one before is intact.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from gpm.kernels.lanes import INTERPRETED, add, groups_per_program, jit, popcount, processors, relauncher, tile, tl
from gpm.kernels.mining.match import Match, Matches, Query, keep, send_candidates, slot_of, span_of
from gpm.kernels.mining.scan import Adjacency, Entry, Sink
from gpm.kernels.mining.sinks import packed

WARPS_PER_PROCESSOR = 32  # As many as fit the registers. They take the partial matches in turns.
INTERPRETED_ROWS = 512


class Levels(NamedTuple):
    """Level i is in row i % 2 of the first three, as in `Matches`. Its matches have i earlier slots."""

    earlier: Tensor
    owner: Tensor
    newest: Tensor
    sizes: Tensor
    """int64. A level that has overflowed has some size past its room."""


@jit
def _start_level(data, entry, live, column):
    """The entry's owner is the new level, its place is where that level's buffers start, and its origin their room."""
    return entry, live & ~live


@jit
def _append(data, state, at, column, keys, hit):
    """A group that has found the level full stops adding to its size, since all groups wait for that one counter."""
    owner, newest, sizes = data
    entry, full = state
    hits = packed(hit, column)
    adds = (hits != 0) & ~full
    first = add(sizes + entry.owner, popcount(hits).to(tl.int64), adds)
    place = first + popcount(hits & ((1 << column) - 1))
    fits = hit & adds & (place < entry.origin)
    tl.store(newest + entry.place + place, keys, fits)
    tl.store(owner + entry.place + place, entry.number, fits)
    return entry, full | (adds & (first >= entry.origin))


@jit
def _finish_level(data, state, entry, live, at):
    """Every hit is stored already."""


@jit(do_not_specialize=["level", "at", "room", "depth", "stride", "first_hub", "first_word", "hub_words"])
def _extend(
    level, at, levels, room, depth, stride, rules, data, sink, lookup, hubs, first_hub, first_word, hub_words,
    GROUPS: tl.constexpr, SUBWARP: tl.constexpr, STEP: tl.constexpr,
):  # fmt: skip
    group, column = tile(GROUPS, STEP, SUBWARP)
    size = tl.load(levels.sizes + level)
    size = tl.where(size <= room, size, 0).to(tl.int32)
    ours, theirs = (level & 1) * room, (1 - (level & 1)) * room
    first = tl.program_id(0) * GROUPS
    while first < size:
        row = first + group
        live, zero = row < size, row * 0
        earlier = levels.earlier + ours * depth + tl.load(levels.owner + ours + row, live & (level > 0), 0) * level
        match = Match(earlier, level, tl.load(levels.newest + ours + row, live, 0), row, live)
        copied = level * 0
        while copied <= level:
            slot = copied + column
            target = levels.earlier + theirs * depth + row * (level + 1) + slot
            tl.store(target, slot_of(match, slot), live & (slot <= level))
            copied += STEP
        begin, end, head = span_of(match, rules + at, data, data.ptr, data.items, False)
        entry = Entry(row, zero + level + 1, head, zero + theirs, zero + room)
        hub_shape = (first_hub, first_word, hub_words)
        send_candidates(
            match, rules + at, data, (data.items, begin, end), entry, sink, lookup, hubs, hub_shape, column, None, keep
        )
        first += stride


def row_bytes(depth: int) -> int:
    """The memory for each row of room, for so many levels."""
    return 2 * 4 * (depth + 2)


def extend(query: Query, roots: Tensor, rules: Sequence[int], adjacency: Adjacency, room: int) -> tuple[Matches, int]:
    """Take some roots through the rules at these places, as far as each level fits. No rule may store or read a set.

    Returns the last level that fits, and its number. The room is a multiple of 4, and at most 2**24.
    """
    depth, lanes = len(rules), query.lanes
    sizes = torch.tensor([len(roots), *[0] * depth]).to(roots.device, non_blocking=True)
    levels = Levels(roots.new_empty((2, room * depth)), roots.new_empty((2, room)), roots.new_empty((2, room)), sizes)
    levels.newest[0, : len(roots)] = roots
    groups = groups_per_program(lanes.team, lanes.block, INTERPRETED_ROWS)
    programs = 1 if INTERPRETED else processors(roots.device) * WARPS_PER_PROCESSOR // lanes.warps
    sink = Sink(_start_level, _append, _finish_level, levels[1:])
    launch = relauncher(
        _extend, programs, levels, room, depth, programs * groups, query.rules, query.data, sink, *adjacency.arguments,
        groups, lanes.subwarp, lanes.block, num_warps=lanes.warps,
    )  # fmt: skip
    for level, at in enumerate(rules):
        launch(level, at)
    found = sizes.tolist()
    level = next((level for level in range(depth) if found[level + 1] > room), depth)
    if not level:
        return Matches(roots.new_empty((1, 0)), torch.zeros_like(roots), roots), 0
    earlier, owner, newest = (each[level % 2] for each in levels[:3])
    parents, size = found[level - 1 : level + 1]
    return Matches(earlier[: parents * level].view(parents, level), owner[:size], newest[:size]), level
