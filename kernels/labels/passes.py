"""The passes of label propagation. Each runs in `sweep`, and so on plain and compressed lists alike."""

from gpm.kernels.labels.hubs import count_piece
from gpm.kernels.labels.scoring import TOP, is_active, key_of, last_labels, store_label, weights_of
from gpm.kernels.labels.shared_table import count, count_long
from gpm.kernels.labels.sweep import Pass
from gpm.kernels.lanes import add, jit, row_max, row_sum, tl


@jit
def _vote(row, lists, hubs, votes, rule, state, now, HUB: tl.constexpr):
    past, own = last_labels(now, row.vertex), key_of(votes, now, row.vertex)
    if HUB:
        count_piece(row, own, lists, hubs, votes, rule, state, now)
        return 0
    else:
        winner, lead = count(row, own, lists, votes, rule, state, now)
        return store_label(row.vertex, past, winner, lead, row.degree, votes, rule, state, now)


@jit
def _vote_long(row, lists, hubs, votes, rule, state, now, HUB: tl.constexpr):
    winner, lead = count_long(row, key_of(votes, now, row.vertex), lists, votes, rule, state, now)
    return store_label(row.vertex, last_labels(now, row.vertex), winner, lead, row.degree, votes, rule, state, now)


@jit
def _follow_first(row, lists, hubs, votes, rule, state, now, HUB: tl.constexpr):
    winner = row_max(tl.where(row.column == 0, TOP - row.neighbour, 0))
    return store_label(
        row.vertex, last_labels(now, row.vertex), winner, winner * 0, row.degree, votes, rule, state, now
    )


@jit
def _has_changed(votes, now, vertex, live):
    return live & (tl.load(votes.changed + vertex, live, 0) == now.round.to(tl.int8))


@jit
def _activate(row, lists, hubs, votes, rule, state, now, HUB: tl.constexpr):
    add(now.margin + row.vertex, -1, row.size > 0)
    add(now.margin + row.neighbour, -1, row.column < row.size)
    return 0


@jit
def _all(votes, now, vertex, live):
    return live


@jit
def _expand(row, lists, hubs, votes, rule, state, now, HUB: tl.constexpr):
    items, first_start = state
    start = tl.load(lists.starts + row.chunk, row.size > 0, 0) - tl.load(first_start)
    tl.store(items + start + row.column, row.neighbour, row.column < row.size)
    return 0


@jit
def _measure(row, lists, hubs, votes, rule, state, now, HUB: tl.constexpr):
    inside, strength = state
    weight = weights_of(row, lists, votes)
    same = tl.load(now.old + row.neighbour, weight > 0, 0) == tl.load(now.old + row.vertex)
    add(inside + row.vertex, row_sum(tl.where(same, weight, 0)), row.size > 0)
    add(strength + row.vertex, row_sum(weight), row.size > 0)
    return 0


VOTE = Pass(is_active, _vote, _vote_long)
"""Give all vertices but the hubs their next labels, and fill the hubs' tables for `decide_hubs`."""
FOLLOW_FIRST = Pass(is_active, _follow_first, _follow_first)
"""A classic round in which each vertex's label is itself and each neighbour votes once: the smallest one wins."""
ACTIVATE = Pass(_has_changed, _activate)
"""Subtract one from the margin of each vertex that changed and of its neighbours. At zero, a vertex is counted again.
"""
EXPAND = Pass(_all, _expand)
"""Decode into plain lists. The state is the buffer for them, and the number of entries before its first chunk."""
MEASURE = Pass(_all, _measure)
"""Add to each vertex the weight of its edges within its community, and of all its edges."""
