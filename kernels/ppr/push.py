"""Rounds of pushes, which keep the invariant of `state.py` and end when every residual is within its limit.

A lane *takes* a cell's residual into its estimate, and *spreads* a share of it over the vertex's list: a short list
by itself, a longer one with its warp, and the longest in pieces, which a second kernel deals out. Both signs go in
one round, and cancel. A round costs one atomic for each arc of its frontier.

A round finds its frontier in a queue, or by scanning all cells. While the frontier is large, rounds keep no queue,
so that no atomic waits for its result. The kernels choose, and the host can launch many rounds unseen.
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor

from gpm.kernels.lanes import (
    INTERPRETED,
    add,
    any_of,
    ceil_div,
    groups_per_program,
    jit,
    largest,
    processors,
    tile,
    tl,
    total,
)
from gpm.kernels.ppr.state import MARKS, PIECES, SCAN, SIZE, State, claim, frontier_of
from gpm.kernels.ppr.tables import BLOCK, EMPTY, Tables

COUNTERS = ("rounds", "pushes", "additions", "claims")
ROUNDS, PUSHES, ADDITIONS, CLAIMS = map(tl.constexpr, range(4))


class LaneShape(NamedTuple):
    """How the slots of lists are dealt to lanes."""

    groups: int
    """The cells of a program."""
    step: int
    short: int
    """A lane spreads a list of up to `short` slots, `step` at a time."""
    piece: int
    long: int
    """A warp spreads a list of up to `long` slots, `piece` at a time."""


# A warp takes its lists in turn, which the interpreter cannot afford. On a GPU, cutting shorter lists into pieces
# is slower, since they all queue at one counter.
SHAPE = LaneShape(32, 16, 16, 64, 16) if INTERPRETED else LaneShape(32, 8, 16, 128, 512)
# A list is cut into at most this many pieces, since one lane cuts them. A longer list gets longer pieces.
MOST_PIECES = tl.constexpr(2 if INTERPRETED else 1024)
# The programs for each multiprocessor, in the kernel for cells and in that for pieces. The first is as many as fit.
PROGRAMS = 32, 8


class Pieces(NamedTuple):
    share: Tensor
    """For each cell, what it gives each neighbour in this round, if another kernel is to spread that."""
    cell: Tensor
    begin: Tensor
    end: Tensor


class Options(NamedTuple):
    forward: bool
    eager: bool
    """Take and spread in one kernel, so that a cell takes what has arrived in this round too."""
    crossing: bool
    """Only the addition that takes a residual past its limit claims the cell, not every one that leaves it there."""
    sparse: int
    """The largest frontier whose round keeps a queue."""


class Round(NamedTuple):
    """Inside a kernel: whether the round keeps a queue, and that queue."""

    queueing: Any
    frontier: Any
    eps: Any


def most_pieces(tables: Tables) -> int:
    """How many pieces a round can cut for one root."""
    return len(tables.slots) // SHAPE.piece + len(tables.slots) // SHAPE.long + 1


def new_pieces(state: State, count: int) -> Pieces:
    return Pieces(torch.empty_like(state.residual), *(state.degree.new_empty(count) for _ in range(3)))


@jit
def _count(work, counter, flag):
    if work is not None:
        tl.atomic_add(work + counter, total(flag.to(tl.int64)), sem="relaxed")


@jit
def _round(state, cells, number, sparse):
    queueing = tl.load(state.marks + number * MARKS + SIZE) <= sparse
    return Round(queueing, frontier_of(state, cells, number + 1), tl.load(state.parameters + 1))


@jit
def _weight(state, vertex, live):
    return tl.maximum(tl.load(state.degree + vertex, live, 1), 1).to(tl.float64)


@jit
def _take(state, round, cell, vertex, live, work, FORWARD: tl.constexpr):
    """Move each residual that is past its limit into the estimate. Returns each neighbour's share, or zero."""
    amount = tl.load(state.residual + cell, live, 0, volatile=True)
    weight, alpha = _weight(state, vertex, live), tl.load(state.parameters)
    limit = round.eps if FORWARD else round.eps * weight
    live &= tl.abs(amount) > limit
    if round.queueing:
        # What arrived since the load found the residual past its limit, and so made no claim.
        late = add(state.residual + cell, -amount, live) - amount
        claim(round.frontier, cell, live & (tl.abs(late) > limit))
    else:
        add(state.residual + cell, -amount, live)
    step = tl.where(live, amount, 0) / weight
    add(state.estimate + cell, alpha * step, live)
    _count(work, PUSHES, live)
    return (1 - alpha) * step


@jit
def _listed(tables, at, end, work):
    """The items in the slots `at`. Those that hold none are negative."""
    vertex = tl.load(tables.slots + at, at < end, EMPTY)
    _count(work, ADDITIONS, vertex >= 0)
    return vertex


@jit
def _spread(state, round, vertex, base, share, work, FORWARD: tl.constexpr, CROSSING: tl.constexpr):
    """Add a share to the residuals of some items."""
    live = vertex >= 0
    if round.queueing:
        limit = round.eps if FORWARD else round.eps * _weight(state, vertex, live)
        before = add(state.residual + base + vertex, share, live)
        past = live & (tl.abs(before + share) > limit)
        if CROSSING:
            past &= tl.abs(before) <= limit
        _count(work, CLAIMS, past)
        claim(round.frontier, base + vertex, past)
    else:
        add(state.residual + base + vertex, share, live)


@jit
def _cut(pieces, counter, cell, begin, end, live, column, PIECE: tl.constexpr):
    length = ((end - begin) // (PIECE * MOST_PIECES) + 1) * PIECE
    count = tl.where(live, (end - begin - 1) // length + 1, 0)
    most = largest(count)
    if most > 0:
        first = add(counter, count, live)
        while most > 0:
            most -= column.shape[1]
            piece = most + column
            wanted = (piece >= 0) & (piece < count)
            tl.store(pieces.cell + first + piece, cell + 0 * piece, wanted)
            start = begin + piece * length
            tl.store(pieces.begin + first + piece, start // BLOCK, wanted)
            tl.store(pieces.end + first + piece, (start + tl.minimum(length, end - start)) // BLOCK, wanted)


@jit
def _pool(state, round, vertex, base, share, first, work, FORWARD: tl.constexpr, CROSSING: tl.constexpr):
    """Sum the shares for the hot vertex and add them at once, since atomics on one cell take turns.

    Returns the other items.
    """
    hot_vertex, its_base = tl.load(state.hot_vertex), largest(base)
    pooled = (vertex == hot_vertex) & (base == its_base)
    if any_of(pooled):
        together = total(tl.where(pooled, share, 0))
        _spread(state, round, tl.where(first, hot_vertex, EMPTY), its_base, together, work, FORWARD, CROSSING)
    return tl.where(pooled, EMPTY, vertex)


@jit
def _spread_short(
    tables, state, round, at, end, base, share, group, column, work, FORWARD: tl.constexpr, CROSSING: tl.constexpr
):
    left = largest(end - at)
    while left > 0:
        vertex = _listed(tables, at + column, end, work)
        if state.hot_vertex is not None:
            vertex = _pool(state, round, vertex, base, share, group + column == 0, work, FORWARD, CROSSING)
        _spread(state, round, vertex, base, share, work, FORWARD, CROSSING)
        at += column.shape[1]
        left -= column.shape[1]


@jit
def _spread_by_warp(
    tables, state, round, begin, end, base, share, group, live, work,
    PIECE: tl.constexpr, FORWARD: tl.constexpr, CROSSING: tl.constexpr,
):  # fmt: skip
    _, column = tile(1, PIECE, 32)
    turn = largest(tl.where(live, group, -1))
    while turn >= 0:
        mine = group == turn
        at, stop = largest(tl.where(mine, begin, 0)) // BLOCK * BLOCK, largest(tl.where(mine, end, 0)) // BLOCK * BLOCK
        its_base, its_share = largest(tl.where(mine, base, 0)), total(tl.where(mine, share, 0))
        while at < stop:
            _spread(
                state, round, _listed(tables, at + column, stop, work), its_base, its_share, work, FORWARD, CROSSING
            )
            at += PIECE
        turn = largest(tl.where(live & (group < turn), group, -1))


@jit(do_not_specialize=["vertices", "cells", "number", "sparse"])
def _push_cells(
    tables, state, pieces, vertices, cells, number, sparse, work,
    GROUPS: tl.constexpr, STEP: tl.constexpr, SHORT: tl.constexpr, PIECE: tl.constexpr, LONG: tl.constexpr,
    FORWARD: tl.constexpr, CROSSING: tl.constexpr, TAKE: tl.constexpr, SPREAD: tl.constexpr,
):  # fmt: skip
    group, column = tile(GROUPS, STEP, 1)
    round, after = _round(state, cells, number, sparse), state.marks + (number + 1) * MARKS
    queue, flags, size_mark = frontier_of(state, cells, number)
    size, scanning = tl.load(size_mark), tl.load(state.marks + number * MARKS + SCAN) != 0
    size = tl.where(scanning & (size > 0), cells, size)
    first, pushed = tl.program_id(0) * GROUPS, 0 * group
    if TAKE and first == 0:
        tl.store(after + SCAN, 1 - round.queueing.to(tl.int32))
        _count(work, ROUNDS, (group == 0) & (size > 0))
    while first < size:
        cell = first + group
        live = cell < size
        if not scanning:
            cell = tl.load(queue + cell, live, 0)
            tl.store(flags + cell, 0, live)
        vertex = cell % vertices
        if TAKE:
            share = _take(state, round, cell, vertex, live, work, FORWARD)
        else:
            share = tl.load(pieces.share + cell, live, 0)
        if SPREAD:
            live = share != 0
            pushed += live.to(tl.int32)
            begin = BLOCK * tl.load(tables.start + vertex, live, 0)
            slots = BLOCK * tl.load(tables.blocks + vertex, live, 0)
            end, base, live = begin + slots, cell - vertex, slots > LONG
            _cut(pieces, after + PIECES, cell, begin, end, live, column, PIECE)
            stop = tl.where(slots <= SHORT, end, begin)
            _spread_short(tables, state, round, begin, stop, base, share, group, column, work, FORWARD, CROSSING)
            middle = (slots > SHORT) & ~live
            _spread_by_warp(
                tables, state, round, begin, end, base, share, group, middle, work, PIECE, FORWARD, CROSSING
            )
        if TAKE:
            tl.store(pieces.share + cell, share, live)
        first += tl.num_programs(0) * GROUPS
    if SPREAD and not round.queueing:
        pushes = total(pushed)
        if pushes > 0:
            tl.atomic_add(after + SIZE, pushes, sem="relaxed")


@jit(do_not_specialize=["vertices", "cells", "number", "sparse"])
def _push_pieces(
    tables, state, pieces, vertices, cells, number, sparse, work,
    GROUPS: tl.constexpr, PIECE: tl.constexpr, FORWARD: tl.constexpr, CROSSING: tl.constexpr,
):  # fmt: skip
    group, column = tile(GROUPS, PIECE, 32)
    round = _round(state, cells, number, sparse)
    first, count = tl.program_id(0) * GROUPS, tl.load(state.marks + (number + 1) * MARKS + PIECES)
    while first < count:
        piece = first + group
        live = piece < count
        cell = tl.load(pieces.cell + piece, live, 0)
        begin, end = tl.load(pieces.begin + piece, live, 0) * BLOCK, tl.load(pieces.end + piece, live, 0) * BLOCK
        share = tl.load(pieces.share + cell, live, 0)
        while any_of(begin < end):
            vertex = _listed(tables, begin + column, end, work)
            _spread(state, round, vertex, cell - cell % vertices, share, work, FORWARD, CROSSING)
            begin += PIECE
        first += tl.num_programs(0) * GROUPS


def push(tables: Tables, state: State, pieces: Pieces, options: Options, work: Tensor | None) -> None:
    """Launch a round for each row of `state.marks` but the last, which is an even number of rounds.

    The last row, which describes the frontier that is left, then becomes the first.
    """
    cells, most = state.residual.numel(), len(pieces.cell)
    groups, rows = groups_per_program(SHAPE.groups, SHAPE.step, cells), groups_per_program(1, SHAPE.piece, most)
    for_cells, for_pieces = (1 if INTERPRETED else count * processors(state.marks.device) for count in PROGRAMS)
    switches = options.forward, options.crossing
    for number in range(len(state.marks) - 1):
        shared = tables, state, pieces, len(state.degree), cells, number, options.sparse, work
        for stages in [(True, True)] if options.eager else [(True, False), (False, True)]:
            grid = (min(for_cells, ceil_div(cells, groups)),)
            _push_cells[grid](*shared, groups, *SHAPE[1:], *switches, *stages, num_warps=1)
        _push_pieces[(min(for_pieces, most),)](*shared, rows, SHAPE.piece, *switches, num_warps=1)
    state.marks[0].copy_(state.marks[-1])
    state.marks[1:].zero_()
