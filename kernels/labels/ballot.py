"""Votes under a rule's hooks: collecting them, comparing their scores, and settling a vertex.

A vote is a *key*, TOP - label, so that the largest key is the smallest label and 0 is no vote.
"""

from typing import Any, NamedTuple

from gpm.kernels.labels.sweep import now_of
from gpm.kernels.lanes import jit, row_max, row_sum, tile, tl, total

TOP = tl.constexpr(2**31 - 1)
MIX = tl.constexpr(0x4F1BBCDD)  # 2**31 over the golden ratio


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
    """The keys and weights of a row's votes for other keys than its `own`, and the summed weight of those for it.

    Columns without a vote hold zeros. Without weights they are int32 ones, which picks the narrow counters.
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
    """The higher of two (key, score); the larger key takes a tie. A key of 0 is no candidate."""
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
