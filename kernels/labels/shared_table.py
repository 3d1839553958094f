"""Counting the votes of one vertex for each lane group, in a small hash table in shared memory.

The vertex's own label, which usually wins, is summed in registers. Any other key hashes to one slot. The first key to
arrive owns the slot and is counted exactly. Later keys spill into a second counter, which is an upper bound on the
count of each. If no spilt key can reach the best score, the vertex is decided. Otherwise the spilt keys are counted in
another turn, under another hash. A turn costs two atomics a vote, and most vertices need one turn.
"""

from gpm.kernels.front.shared import claim, clear, increase
from gpm.kernels.labels.chunks import CHUNK
from gpm.kernels.labels.scoring import MIX, better, collect, leader_of, may_reach, score_of
from gpm.kernels.labels.sweep import SLOTS, later_chunk, room_words
from gpm.kernels.lanes import any_of, constant, jit, row_max, row_sum, sync_warp, tile, tl

LONGEST = 32 * CHUNK  # No longer list fits one warp, since `count_long` keeps one bit of a word for each of its chunks.
# If the own label has this many times the other votes, counting them is skipped. With less, counting finds a larger
# lead.
CLEAR_LEAD = tl.constexpr(4)
_CHUNK = tl.constexpr(CHUNK)


@constant
def _unused_bits(slots: int) -> int:
    return 33 - slots.bit_length()


@jit
def _clear(room, weight):
    clear(room, room_words(weight.shape[0] * weight.shape[1], weight.dtype == tl.int64))


@jit
def _claim(room, key, turn):
    """Hash each key to a slot and try to own it. Returns the slots, and the key that owned each before, or 0."""
    group, _ = tile(key.shape[0], key.shape[1], key.shape[1] // 8)
    mixed = (key * (MIX + turn * 0x1E3779B2)).to(tl.uint32, bitcast=True)
    slot = group * (SLOTS * key.shape[1]) + (mixed >> _unused_bits(SLOTS * key.shape[1])).to(tl.int32)
    return slot, claim(room, slot, key)


@jit
def _add(room, slot, spilt, weight):
    """Add to the exact or the spilt counter of a slot. Returns the two running sums, of which the other is zero."""
    counters: tl.constexpr = SLOTS * slot.shape[0] * slot.shape[1]
    if weight.dtype == tl.int64:
        running = increase(room, counters + 4 * slot + 2 * spilt.to(tl.int32), weight) + weight
        return tl.where(spilt, 0, running), tl.where(spilt, running, 0)
    else:  # The two counters are the halves of a word. Shifts, unlike masks, need none of a lane's seven predicates.
        shift = tl.where(spilt, 16, 0)
        running = (increase(room, counters + slot, weight << shift) >> shift & 0xFFFF) + weight
        return running >> shift, running - (running >> shift)


@jit
def _challenge(standing, key, score):
    """Add a key to a standing, which is the winner, its score, and the most votes for any other key."""
    winner, best, runner_up = standing
    runner_up = tl.maximum(runner_up, tl.where(key == winner, 0, tl.minimum(score, best)))
    winner, best = better(winner, best, key, score)
    return winner, best, runner_up


@jit
def _add_votes(row, key, weight, turn, standing, rule, state):
    """Add votes to the table. Returns the running sums of those that spilt, and the new standing.

    The last addition to a counter sees its final value, and scores never fall, so the table is not read again.
    """
    slot, owner = _claim(row.room, key, turn)
    exact, shared = _add(row.room, slot, (owner != 0) & (owner != key), weight)
    leader, score = leader_of(rule, state, row.vertex, key, exact)
    winner, best, runner_up = _challenge(standing, leader, score)
    return shared, (winner, best, tl.maximum(runner_up, row_max(tl.where(key != winner, exact, 0))))


@jit
def _first_standing(row, own, mine, rule, state):
    best = score_of(rule, state, row.vertex, own, mine)
    return tl.where(mine > 0, own, 0), best, best * 0


@jit
def count(row, own, lists, votes, rule, state, now):
    """The winning key of each row, or 0 if it has no votes, and a lower bound on its lead if votes are its score."""
    key, weight, mine = collect(row, own, lists, votes, rule, state, now)
    standing, turn = _first_standing(row, own, mine, rule, state), tl.program_id(0) * 0
    left = row_sum(weight)
    doubt = left * CLEAR_LEAD if weight.dtype == tl.int32 else left
    going = any_of(may_reach(rule, state, doubt, standing[0], standing[1]))
    while going:
        _clear(row.room, weight)
        shared, standing = _add_votes(row, key, weight, turn, standing, rule, state)
        left = row_max(shared)
        going = any_of(may_reach(rule, state, left, standing[0], standing[1]))
        if going:
            key, weight = tl.where(shared > 0, key, 0), tl.where(shared > 0, weight, 0)
        turn += 1
    return standing[0], standing[1] - tl.maximum(standing[2], left)


@jit
def count_long(row, own, lists, votes, rule, state, now):
    """As `count`, for lists of several chunks. Each turn reads the list again."""
    zero = (0 * row.degree).to(tl.int32 if votes.weights is None and rule.weigh is None else tl.int64)
    standing, left, turn = _first_standing(row, own, zero, rule, state), zero, tl.program_id(0) * 0
    counted, going = (row.degree + row.column) * 0, turn == 0
    while going:
        _clear(row.room, zero + row.column)
        left, mine, step = zero, zero, turn * 0
        while any_of(step * _CHUNK < row.degree):
            key, weight, more = collect(later_chunk(row, lists, step), own, lists, votes, rule, state, now)
            mine += more
            if turn > 0:
                done = (counted >> step) & 1 != 0
                key, weight = tl.where(done, 0, key), tl.where(done, 0, weight)
            if any_of(row_sum(weight) > 0):
                shared, standing = _add_votes(row, key, weight, turn, standing, rule, state)
                left = tl.maximum(left, row_max(shared))
                counted |= tl.where(shared == 0, 1 << step, 0)
            step += 1
        standing = _challenge(standing, tl.where(mine > 0, own, 0), score_of(rule, state, row.vertex, own, mine))
        turn += 1
        going = any_of(may_reach(rule, state, left, standing[0], standing[1]))
    return standing[0], standing[1] - tl.maximum(standing[2], left)


@jit
def fold(row, own, lists, votes, rule, state, now):
    """Merge a row's repeated keys: the own key and each that owns a slot then stand once, with their summed weights."""
    key, weight, mine = collect(row, own, lists, votes, rule, state, now)
    _clear(row.room, weight)
    slot, owner = _claim(row.room, key, 0)
    repeat, never = owner == key, key < 0
    _add(row.room, slot, never, tl.where(repeat, weight, 0))
    sync_warp()
    weight = tl.where(owner == 0, _add(row.room, slot, never, tl.where(owner == 0, weight, 0))[0], weight)
    key = tl.where(repeat, 0, key)
    here = (row.column == row_max(tl.where(key == 0, row.column, 0))) & (mine > 0)
    return tl.where(here, own, key), tl.where(here, mine, weight)
