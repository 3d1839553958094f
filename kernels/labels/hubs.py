"""Counting the votes of the hubs, which are too large for one warp, in hash tables in global memory.

Each piece of a hub merges its repeated keys in shared memory, adds its votes to the hub's table, and stores the best
running score that it saw as a partial result. Scores never fall as weight grows, so the best partial result is the
winner, and no table is ever scanned. `decide_hubs` reads the partial results and empties the table.

A full table has room for every neighbour. A compact one is followed by a Count-Min sketch, which takes the keys that
find PROBES slots owned by others. A slot never changes its owner, so no key is split between the two. The last addition
to a counter sees its final value, so the partial results also hold the largest counter of each row of the sketch. If
the least of those could reach the best score, the hub has failed, and the host has it counted again in a full table.
"""

from typing import NamedTuple

from torch import Tensor

from gpm.kernels.labels.scoring import best_in_row, better, last_labels, leader_of, may_reach, scatter, store_label
from gpm.kernels.labels.shared_table import fold
from gpm.kernels.labels.sweep import note_changes, round_state, striped
from gpm.kernels.lanes import INTERPRETED, add, any_of, jit, row_max, swap_if_zero, tile, tl

# A second row keeps one collision of heavy keys from failing a hub. Each row costs an atomic for each vote.
SKETCH_ROWS = 2
PARTIALS = 3 + SKETCH_ROWS
_ROWS, _PARTIALS = tl.constexpr(SKETCH_ROWS), tl.constexpr(PARTIALS)
PROBES = tl.constexpr(2)  # A compact table is usually full, and each probe is a round trip to memory.
STEP = tl.constexpr(256 if INTERPRETED else 128)  # This many partial results are read, or words emptied, at once.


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
    partials: Tensor | None = None
    """[pieces, PARTIALS] int64: the best key, its score, the most votes for another label, and each sketch row's
    maximum.
    """
    counted: Tensor | None = None
    """For each piece, whether it has partial results that `decide_hubs` has not read."""
    failed: Tensor | None = None
    """The batch in which a hub must be counted again, or 0."""
    batch: Tensor | None = None
    """For compact tables only, the batch in which each hub would be counted again. Batches are numbered from 1."""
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
        if hubs.batch is not None:  # Most slots of a compact table are taken, and a load costs less than a swap.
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
def _add_votes(hubs, table, slots, key, weight, vertex, own, rule, state):
    """Add votes to the table or the sketch, and return the partial results."""
    if hubs.batch is not None:  # The heaviest keys take their slots first.
        _insert(hubs, table, slots, tl.where(weight > (row_max(weight) + 1) // 2, key, 0), weight * 0)
    placed, running = _insert(hubs, table, slots, key, weight)
    running = tl.where(placed > 0, running, 0)
    winner, best = leader_of(rule, state, vertex, placed, running)
    partials = (winner, best, row_max(tl.where(placed != own, running, 0)))
    if hubs.batch is not None:
        sketch, spilt = table + slots * (1 + (weight.dtype == tl.int64)), key != placed
        for row in tl.static_range(_ROWS):
            counter = add(
                sketch + slots * row + scatter(key, 0x1E3779B9 * (row + 1), slots), weight.to(tl.int64), spilt
            )
            partials += (row_max(tl.where(spilt, counter + weight, 0)),)
    return partials


@jit
def count_piece(row, own, lists, hubs, votes, rule, state, now):
    """Add one piece's votes to its hub's table, and store its partial results."""
    live = row.size > 0
    table, slots = hubs.words + tl.load(hubs.start + row.hub), tl.load(hubs.slots + row.hub)
    key, weight = fold(row, own, lists, votes, rule, state, now)
    partials = _add_votes(hubs, table, slots, key, weight, row.vertex, own, rule, state)
    for partial in tl.static_range(len(partials)):
        tl.store(hubs.partials + row.piece.to(tl.int64) * _PARTIALS + partial, partials[partial], live)
    tl.store(hubs.counted + row.piece, 1, live)


@jit
def _best_partial(hubs, first, end, column):
    winner, best = first * 0, first.to(tl.int64) * 0
    while any_of(first < end):
        partials, there = hubs.partials + (first + column).to(tl.int64) * _PARTIALS, first + column < end
        key, score = best_in_row(tl.load(partials, there, 0).to(tl.int32), tl.load(partials + 1, there, 0))
        winner, best = better(winner, best, key, score)
        first += STEP
    return winner, best


@jit
def _largest_partial(hubs, first, end, column, partial):
    most = first.to(tl.int64) * 0
    while any_of(first < end):
        partials = hubs.partials + (first + column).to(tl.int64) * _PARTIALS
        most = tl.maximum(most, row_max(tl.load(partials + partial, first + column < end, 0)))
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
    winner, best = _best_partial(hubs, first, end, column)
    runner_up = _largest_partial(hubs, first, end, column, 2)
    if hubs.batch is not None:
        bound = _largest_partial(hubs, first, end, column, 3)
        for partial in tl.static_range(4, _PARTIALS):
            bound = tl.minimum(bound, _largest_partial(hubs, first, end, column, partial))
        again = tl.load(hubs.batch + hub, live & may_reach(rule, state, bound, winner, best), 0)
        tl.store(hubs.failed + hub, again, live)
        add(hubs.failures + again, 1, again > 0)
        runner_up, live = tl.maximum(runner_up, bound), live & (again == 0)
    # `runner_up` is the most votes for any label but the hub's own, so another winner has a lead of zero.
    degree = tl.load(hubs.degree + hub, live, 0)
    return store_label(vertex, last_labels(now, vertex), winner, best - runner_up, degree, votes, rule, state, now)


@jit(do_not_specialize=["round", "batch", "n", "skip_limit", "count", "slot_words"])
def decide_hubs(round, batch, n, skip_limit, count, slot_words, hubs, votes, rule, state, GROUPS: tl.constexpr):
    """Store the label of each hub that was counted, or mark it as failed.

    The hubs have `count` pieces in all. `slot_words` includes the words of the sketch.
    """
    now = round_state(votes, round, batch, n, skip_limit)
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
