"""Collecting the votes of a vertex, scoring them under a rule's hooks, and storing its next label.

A vote is held as a key, which is TOP minus its label. So the largest key is the smallest label, and 0 is no vote.
"""

from typing import Any, NamedTuple

from gpm.kernels.labels.sweep import round_state
from gpm.kernels.lanes import jit, row_max, row_sum, tile, tl, total

TOP = tl.constexpr(2**31 - 1)
MIX = tl.constexpr(0x4F1BBCDD)  # This is 2**31 over the golden ratio, as in Fibonacci hashing.


class Hooks(NamedTuple):
    """The Triton functions of a rule; None is the classic behaviour. docs/labels.md gives their arguments."""

    announce: Any = None
    weigh: Any = None
    score: Any = None
    ceiling: Any = None
    update: Any = None


@jit
def scatter(key, salt, slots):
    """Hash a key to one of `slots` places. Different salts give unrelated places."""
    mixed = ((key + salt) * MIX) & TOP
    return ((((mixed ^ (mixed >> 15)) * MIX) & TOP).to(tl.int64) * slots) >> 31


@jit
def weights_of(row, lists, votes):
    there = row.column < row.size
    if votes.weights is None:
        return there.to(tl.int64)
    else:
        return tl.load(votes.weights + tl.load(lists.starts + row.chunk, row.size > 0, 0) + row.column, there, 0)


@jit
def key_of(votes, now, vertex):
    """The key for which a vertex votes."""
    return TOP - tl.load((now.old if votes.announced is None else votes.announced) + vertex)


@jit
def collect(row, own, lists, votes, rule, state, now):
    """Return the key and weight of each vote for a key other than the vertex's `own`, and the summed weight for that.

    Columns without a vote hold zeros. Unweighted votes are int32, which tells the tables to use narrow counters.
    """
    key = key_of(votes, now, row.neighbour)
    if votes.weights is None and rule.weigh is None:
        weight = (key != own).to(tl.int32)
        mine = row.size - row_sum(weight)
        if votes.unlabelled is not None:
            no_label = TOP - tl.load(votes.unlabelled)
            weight, mine = tl.where(key == no_label, 0, weight), tl.where(own == no_label, 0, mine)
            key = tl.where(key == no_label, 0, key)
        return tl.where(key == own, 0, key), weight, mine
    else:
        weight = weights_of(row, lists, votes)
        if rule.weigh is not None:
            weight = tl.where(row.column < row.size, rule.weigh(state, row.vertex, row.neighbour, weight), 0)
            tl.static_assert(weight.dtype.is_int(), "a rule's weight must be an integer")
            weight = tl.maximum(weight.to(tl.int64), 0)
        if votes.unlabelled is not None:
            weight = tl.where(key == TOP - tl.load(votes.unlabelled), 0, weight)
        others = tl.where(key == own, 0, weight)
        return tl.where(others > 0, key, 0), others, row_sum(weight - others)


@jit
def score_of(rule, state, vertex, key, weight):
    if rule.score is None:
        return weight
    else:
        score = rule.score(state, vertex, tl.where(key > 0, TOP - key, 0), weight.to(tl.int64))
        tl.static_assert(score.dtype.is_int(), "a rule's score must be an integer")
        return score.to(tl.int64)


@jit
def may_reach(rule, state, weight, winner, best):
    """Whether a label with at most this weight could beat or tie the winner."""
    if rule.score is None:
        return (weight > 0) & (weight >= best)
    elif rule.ceiling is None:
        return weight > 0
    else:
        return (weight > 0) & ((winner == 0) | (rule.ceiling(state, weight.to(tl.int64)) >= best))


@jit
def better(winner, best, key, score):
    """The better of two candidates, each a key and its score. The larger key wins a tie, and a key of 0 never wins."""
    wins = (key > 0) & ((winner == 0) | (score > best) | ((score == best) & (key > winner)))
    return tl.where(wins, key, winner), tl.where(wins, score, best)


@jit
def best_in_row(key, score):
    best = row_max(tl.where(key > 0, score, -(2**62)))
    return row_max(tl.where(score == best, key, 0)), best


@jit
def leader_of(rule, state, vertex, key, weight):
    """Of the keys in each row that have some weight, the one with the best score, and that score."""
    if rule.score is None:
        best = row_max(weight)
        return tl.where(best > 0, row_max(tl.where(weight == best, key, 0)), 0), best
    else:
        return best_in_row(tl.where(weight > 0, key, 0), score_of(rule, state, vertex, key, weight))


@jit
def is_active(votes, now, vertex, live):
    """Whether this round must count each vertex: it is not fixed, and it cannot be skipped."""
    if votes.fixed is not None:
        live &= tl.load(votes.fixed + vertex, live, 0) == 0
    return live & (now.everyone | (tl.load(now.margin + vertex, live & ~now.everyone, 0) <= 0))


@jit
def last_labels(now, vertex):
    """A vertex's labels after the last round, and after the one before."""
    return tl.load(now.old + vertex), tl.load(now.new + vertex)


@jit
def store_label(vertex, past, winner, lead, degree, votes, rule, state, now):
    """Store the next label of each vertex that has a `degree`. Returns the summed degrees of those that changed."""
    live = degree > 0
    old, earlier = past
    label = tl.where(winner > 0, TOP - winner, old)
    if rule.update is not None:
        label = rule.update(state, vertex, old, label, now.round, live).to(tl.int32)
    if votes.weights is None and rule.weigh is None and rule.score is None and rule.update is None:
        # Each neighbour that changes can narrow the lead by two votes.
        tl.store(now.margin + vertex, tl.maximum((lead + 1) >> 1, 1).to(tl.int32), live)
    else:
        tl.store(now.margin + vertex, 1, live)
    differs = live & (label != earlier)
    tl.store(now.new + vertex, label, differs)
    tl.store(votes.changed + vertex, (now.round + 1).to(tl.int8), differs)
    return total(tl.where(differs, degree, 0))


@jit(do_not_specialize=["round", "batch", "n"])
def announce(round, batch, n, votes, rule, state, TILE: tl.constexpr):
    """Let each vertex choose the label that its neighbours hear."""
    _, column = tile(1, TILE, 32)
    vertex = tl.minimum(tl.program_id(0) * TILE + column, n - 1)
    label = tl.load(round_state(votes, round, batch, n, 0).old + vertex)
    tl.store(votes.announced + vertex, rule.announce(state, vertex, label, round))
