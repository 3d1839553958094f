"""Counting the votes of vertices too large for one warp, in hash tables in global memory.

Each piece of a hub folds its repeated keys in shared memory, adds its votes to the hub's table, and notes the best
running score that it saw. Scores never fall as weight grows, so the best of these notes is the winner, and no table is
ever scanned. `elect` reads the notes and empties the table.

A full table has room for every neighbour. A compact one is followed by a Count-Min sketch, which takes the keys that
find PROBES slots owned by others; slots never change hands, so no key is split between the two. The last addition to
a counter sees its final value, so the notes also hold each sketch row's largest counter. If the least of those could
reach the best score, the hub has *failed*, and the host has it counted again in a full table.
"""

from typing import NamedTuple

from torch import Tensor

from gpm.kernels.labels.ballot import best_in_row, better, leader_of, may_reach, past_of, scatter, settle
from gpm.kernels.labels.sweep import note_changes, now_of, striped
from gpm.kernels.labels.tally import fold
from gpm.kernels.lanes import INTERPRETED, add, any_of, jit, row_max, swap_if_zero, tile, tl

SKETCH_ROWS = 2  # The second keeps one collision of heavy keys from failing a hub; each costs an atomic a vote.
NOTES = 3 + SKETCH_ROWS
_ROWS, _NOTES = tl.constexpr(SKETCH_ROWS), tl.constexpr(NOTES)
PROBES = tl.constexpr(2)  # A compact table is usually full, and each probe is a round trip to memory.
STEP = tl.constexpr(256 if INTERPRETED else 128)  # Notes read, or words emptied, at once


class Hubs(NamedTuple):
    vertex: Tensor
    degree: Tensor
    first: Tensor
    """The first piece of each hub, and the end of the last."""
    owner: Tensor
    """The hub of each piece."""
    start: Tensor | None = None
    """Where each hub's table starts in `words`."""
    slots: Tensor | None = None
    words: Tensor | None = None
    """int64, zero between rounds. A slot is key << 32 | count, and with weights a second word holds their sum."""
    notes: Tensor | None = None
    """[pieces, NOTES] int64: a key, its score, the most for a key not the hub's own, and each sketch row's largest."""
    counted: Tensor | None = None
    """For each piece, whether it has notes that `elect` has not read."""
    failed: Tensor | None = None
    """The batch in which a hub must be counted again, or 0."""
    batch: Tensor | None = None
    """Set only for compact tables: each hub's batch, from 1."""
    failures: Tensor | None = None
    """How often the hubs of each batch have failed."""


@jit
def _insert(hubs, table, slots, key, weight):
    """Add votes to a table. Returns the keys that have a slot, and their running sums."""
    WIDE: tl.constexpr = weight.dtype == tl.int64
    entry = key.to(tl.int64) << 32
    if not WIDE:
        entry += weight
    slot, waiting, probes = scatter(key, 0, slots), key > 0, tl.program_id(0) * 0
    shared = waiting & ~waiting
    going = any_of(waiting)
    while going:
        at = table + slot * (1 + WIDE)
        if hubs.batch is not None:  # most slots of a compact table are taken, and a load costs less than a swap
            found = tl.load(at.to(tl.pointer_type(tl.int32)) + 1, waiting, 0, cache_modifier=".cg")
            vacant = waiting & (found == 0)
            found = tl.where(vacant, (swap_if_zero(at, entry, vacant) >> 32).to(tl.int32), found)
        else:
            found = (swap_if_zero(at, entry, waiting) >> 32).to(tl.int32)
        shared |= waiting & (found == key)
        waiting &= (found != key) & (found != 0)
        slot = tl.where(waiting, tl.where(slot + 1 == slots, 0, slot + 1), slot)
        probes += 1
        going = any_of(waiting)
        if hubs.batch is not None:
            going &= probes < PROBES
    key = tl.where(waiting, 0, key)
    if WIDE:
        return key, weight + add(table + slot * 2 + 1, weight, key > 0)
    else:
        return key, weight + tl.where(shared, add(table + slot, weight.to(tl.int64), shared).to(tl.int32), 0)


@jit
def _tally(hubs, table, slots, key, weight, vertex, own, rule, state):
    """Add votes to the table or the sketch, and return the notes."""
    if hubs.batch is not None:  # the heaviest keys take their slots first
        _insert(hubs, table, slots, tl.where(weight > (row_max(weight) + 1) // 2, key, 0), weight * 0)
    placed, running = _insert(hubs, table, slots, key, weight)
    running = tl.where(placed > 0, running, 0)
    winner, best = leader_of(rule, state, vertex, placed, running)
    notes = (winner, best, row_max(tl.where(placed != own, running, 0)))
    if hubs.batch is not None:
        sketch, spilt = table + slots * (1 + (weight.dtype == tl.int64)), key != placed
        for row in tl.static_range(_ROWS):
            counter = add(
                sketch + slots * row + scatter(key, 0x1E3779B9 * (row + 1), slots), weight.to(tl.int64), spilt
            )
            notes += (row_max(tl.where(spilt, counter + weight, 0)),)
    return notes


@jit
def count_piece(row, own, lists, hubs, votes, rule, state, now):
    """Add one piece's votes to its hub's table, and leave its notes."""
    live = row.size > 0
    table, slots = hubs.words + tl.load(hubs.start + row.hub), tl.load(hubs.slots + row.hub)
    key, weight = fold(row, own, lists, votes, rule, state, now)
    notes = _tally(hubs, table, slots, key, weight, row.vertex, own, rule, state)
    for note in tl.static_range(len(notes)):
        tl.store(hubs.notes + row.piece.to(tl.int64) * _NOTES + note, notes[note], live)
    tl.store(hubs.counted + row.piece, 1, live)


@jit
def _best_note(hubs, first, end, column):
    winner, best = first * 0, first.to(tl.int64) * 0
    while any_of(first < end):
        notes, there = hubs.notes + (first + column).to(tl.int64) * _NOTES, first + column < end
        key, score = best_in_row(tl.load(notes, there, 0).to(tl.int32), tl.load(notes + 1, there, 0))
        winner, best = better(winner, best, key, score)
        first += STEP
    return winner, best


@jit
def _largest_note(hubs, first, end, column, note):
    most = first.to(tl.int64) * 0
    while any_of(first < end):
        notes = hubs.notes + (first + column).to(tl.int64) * _NOTES
        most = tl.maximum(most, row_max(tl.load(notes + note, first + column < end, 0)))
        first += STEP
    return most


@jit
def _empty(hubs, hub, live, number, pieces, slot_words, column):
    """Zero a piece's share of its hub's table."""
    size = tl.load(hubs.slots + hub, live, 0) * slot_words
    share = size // tl.maximum(pieces, 1) + 1
    table, done = hubs.words + tl.load(hubs.start + hub, live, 0), number * share
    end = tl.minimum(done + share, size)
    while any_of(done < end):
        tl.store(table + done + column, 0, done + column < end)
        done += STEP


@jit
def _decide(hub, live, first, end, column, hubs, votes, rule, state, now):
    vertex = tl.load(hubs.vertex + hub, live, 0)
    winner, best = _best_note(hubs, first, end, column)
    rival = _largest_note(hubs, first, end, column, 2)
    if hubs.batch is not None:
        bound = _largest_note(hubs, first, end, column, 3)
        for note in tl.static_range(4, _NOTES):
            bound = tl.minimum(bound, _largest_note(hubs, first, end, column, note))
        again = tl.load(hubs.batch + hub, live & may_reach(rule, state, bound, winner, best), 0)
        tl.store(hubs.failed + hub, again, live)
        add(hubs.failures + again, 1, again > 0)
        rival, live = tl.maximum(rival, bound), live & (again == 0)
    # A winner that is not the hub's own key is its own rival, and so has no lead.
    degree = tl.load(hubs.degree + hub, live, 0)
    return settle(vertex, past_of(now, vertex), winner, best - rival, degree, votes, rule, state, now)


@jit(do_not_specialize=["round", "batch", "n", "crowd", "count", "slot_words"])
def elect(round, batch, n, crowd, count, slot_words, hubs, votes, rule, state, GROUPS: tl.constexpr):
    """Settle or fail the hubs that were counted. They have `count` pieces. `slot_words` includes the sketch's."""
    now = now_of(votes, round, batch, n, crowd)
    group, column = tile(GROUPS, STEP, 32)
    column = striped(column, 32)
    first, edges = tl.program_id(0) * GROUPS, tl.program_id(0) * 0
    while (first < count) & (now.before > 0):
        piece = first + group
        live = tl.load(hubs.counted + piece, piece < count, 0) != 0
        if any_of(live):
            tl.store(hubs.counted + piece, 0, live)
            hub = tl.load(hubs.owner + piece, live, 0)
            start, end = tl.load(hubs.first + hub, live, 0), tl.load(hubs.first + hub + 1, live, 0)
            _empty(hubs, hub, live, piece - start, end - start, slot_words, column)
            live &= piece == start
            if any_of(live):
                edges += _decide(hub, live, start, tl.where(live, end, 0), column, hubs, votes, rule, state, now)
        first += tl.num_programs(0) * GROUPS
    note_changes(votes, now, edges)
