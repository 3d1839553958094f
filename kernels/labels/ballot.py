"""Counting the votes of one chunk in registers, under a rule's hooks.

A vote is a *key*, TOP - label, so that the largest key is the smallest label and 0 is no vote. A lane group strikes
out one key at a time and sums its weight. It starts with the vertex's own label, which usually wins, and stops once
the votes that are left cannot reach the best score. Now and then a sieve drops keys that are too rare to win.
A row costs two reductions for each key that it strikes out.
"""

from typing import Any, NamedTuple

from gpm.kernels.labels.sweep import now_of
from gpm.kernels.lanes import any_of, jit, row_max, row_sum, tile, tl, total

TOP = tl.constexpr(2**31 - 1)
MIX = tl.constexpr(0x4F1BBCDD)  # 2**31 over the golden ratio
SIEVE_EVERY = tl.constexpr(4)  # A sieve costs about as much as striking out three keys.
SIEVE_FROM = tl.constexpr(32)  # Narrower rows hold too few keys to repay one.


class Hooks(NamedTuple):
    """The Triton functions of a rule; None is the classic behaviour. docs/labels.md gives their arguments."""

    announce: Any = None
    weigh: Any = None
    score: Any = None
    ceiling: Any = None
    update: Any = None


@jit
def scatter(key, salt, slots):
    """One of `slots` places for a key. Different salts give unrelated places."""
    mixed = ((key + salt) * MIX) & TOP
    return ((((mixed ^ (mixed >> 15)) * MIX) & TOP).to(tl.int64) * slots) >> 31


@jit
def weights_of(row, lists, votes):
    """The weights of a row's edges. Without any they are int32 ones, which picks the narrow counters."""
    there = row.column < row.size
    if votes.weights is None:
        return there.to(tl.int32)
    else:
        return tl.load(votes.weights + tl.load(lists.starts + row.chunk, row.size > 0, 0) + row.column, there, 0)


@jit
def collect(row, lists, votes, rule, state, now):
    """The keys and weights of a row's votes. An edge without weight has no vote."""
    there = row.column < row.size
    weight = weights_of(row, lists, votes)
    if rule.weigh is not None:
        weight = tl.where(there, rule.weigh(state, row.vertex, tl.where(there, row.neighbour, 0), weight), 0)
        weight = weight.to(tl.int64)
    spoken = now.old if votes.announced is None else votes.announced
    return TOP - tl.load(spoken + row.neighbour, weight > 0, TOP), tl.maximum(weight, 0)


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
    """The higher of two (key, score); the larger key takes a tie. A key of 0 is no candidate."""
    wins = (key > 0) & ((winner == 0) | (score > best) | ((score == best) & (key > winner)))
    return tl.where(wins, key, winner), tl.where(wins, score, best)


@jit
def best_in_row(key, score):
    best = row_max(tl.where(key > 0, score.to(tl.int64), -(2**62)))
    return row_max(tl.where(score == best, key, 0)), best


@jit
def strike(key, weight, pick):
    """Take one key out of each row. Returns the other keys, and its weight."""
    same = key == pick
    if weight.dtype == tl.int32:
        return tl.where(same, 0, key), tl.where(pick > 0, row_sum(same.to(tl.int32)), 0)
    else:
        return tl.where(same, 0, key), tl.where(pick > 0, row_sum(tl.where(same, weight, 0)), 0)


@jit
def _sieve(key, salt, rule, state, winner, best):
    """The keys that may still win, their number, and a bound on any other's, from eight one-byte counters in one sum.

    A counter overflows only if a whole chunk falls in it. Then nothing was struck out, and there is no winner yet.
    """
    shift = ((key * (MIX + salt * 0x1E3779B2)) >> 26) & 56
    counters = row_sum((key > 0).to(tl.int64) << shift)
    bound = (counters >> shift).to(tl.int32) & 255
    keep = (winner == 0) | may_reach(rule, state, bound, winner, best)
    key = tl.where(keep, key, 0)
    return key, row_sum((key > 0).to(tl.int32)), row_max(tl.where(keep, 0, bound))


@jit
def count(key, weight, own, vertex, rule, state):
    """The winning key of each row, or 0; and a number of votes by which it leads, if votes are its score."""
    left = row_sum(weight)
    key, votes = strike(key, weight, own)
    winner, best = tl.where(votes > 0, own, 0), score_of(rule, state, vertex, own, votes)
    left -= votes
    rival, struck = best * 0, tl.program_id(0) * 0
    going = any_of(may_reach(rule, state, left, winner, best))
    while going:
        if weight.dtype == tl.int32 and key.shape[1] >= SIEVE_FROM:  # noqa: SIM102 (only this one is a constant)
            if struck % SIEVE_EVERY == 0:
                key, left, dropped = _sieve(key, struck, rule, state, winner, best)
                rival = tl.maximum(rival, dropped)
        pick = row_max(key)
        key, votes = strike(key, weight, pick)
        rival = tl.maximum(rival, tl.minimum(votes, best))
        winner, best = better(winner, best, pick, score_of(rule, state, vertex, pick, votes))
        left -= votes
        struck += 1
        going = any_of(may_reach(rule, state, left, winner, best))
    return winner, best - tl.maximum(rival, left)


@jit
def is_due(votes, now, vertex, live):
    """The vertices that this round must count."""
    if votes.fixed is not None:
        live &= tl.load(votes.fixed + vertex, live, 0) == 0
    return live & (now.everyone | (tl.load(now.slack + vertex, live & ~now.everyone, 0) <= 0))


@jit
def past_of(now, vertex):
    """A vertex's labels after the last round, and after the one before."""
    return tl.load(now.old + vertex), tl.load(now.new + vertex)


@jit
def settle(vertex, past, winner, lead, degree, votes, rule, state, now):
    """Give each vertex that has a degree its next label. Returns the edges at those where that is news."""
    live = degree > 0
    old, earlier = past
    label = tl.where(winner > 0, TOP - winner, old)
    if rule.update is not None:
        label = rule.update(state, vertex, old, label, now.round, live).to(tl.int32)
    if votes.weights is None and rule.weigh is None and rule.score is None and rule.update is None:
        tl.store(now.slack + vertex, tl.maximum((lead + 1) >> 1, 1).to(tl.int32), live)  # a change narrows it by two
    else:
        tl.store(now.slack + vertex, 1, live)
    news = live & (label != earlier)
    tl.store(now.new + vertex, label, news)
    tl.store(votes.changed + vertex, (now.round + 1).to(tl.int8), news)
    return total(tl.where(news, degree, 0))


@jit(do_not_specialize=["round", "batch", "n"])
def announce(round, batch, n, votes, rule, state, TILE: tl.constexpr):
    """Let each vertex choose the label that its neighbours hear."""
    _, column = tile(1, TILE, 32)
    vertex = tl.minimum(tl.program_id(0) * TILE + column, n - 1)
    label = tl.load(now_of(votes, round, batch, n, 0).old + vertex)
    tl.store(votes.announced + vertex, rule.announce(state, vertex, label, round))
