"""Sinks for `probe` that sum over short walks, from which cycles and other patterns are counted without listing them.

A *wedge* u–v–w has its apex u above v and w. Each apex has a hash table of how many wedges end at each w: a slot is
(w + 1) << 32 | count. A table with a slot for every lower vertex needs no hashing. The entries of a probe have the apex
as their head.
"""

from typing import NamedTuple

from torch import Tensor

from gpm.kernels.graph.csr import CSR, last_at_most, open_list
from gpm.kernels.lanes import add, any_of, jit, row_sum, swap_if_zero, tl
from gpm.kernels.mining.scan import Sink
from gpm.kernels.mining.sinks import add_to_total


class WedgeTables(NamedTuple):
    """The table of apex u is slots[starts[u] - base[0]:starts[u + 1] - base[0]]. All are int64."""

    slots: Tensor
    starts: Tensor
    base: Tensor


@jit
def _open_table(data, entry, live, column):
    tables = data[0]
    start = tl.load(tables.starts + entry.head, live, 0)
    size = (tl.load(tables.starts + entry.head + 1, live, 0) - start).to(tl.int32)
    return (tables.slots + start - tl.load(tables.base), size, entry.head), ((size + column) * 0).to(tl.int64)


@jit
def home(table, keys):
    """The slot at which to start looking for each key. A table with a slot for every possible key is not hashed."""
    _, size, possible = table
    mixed = (keys * 0x61C88647).to(tl.uint32, bitcast=True).to(tl.int64)
    return tl.where(size == possible, keys, ((mixed * size) >> 32).to(tl.int32))


@jit
def _wedges_to(table, keys, live):
    slot = home(table, keys)
    held = tl.load(table[0] + slot, live, 0)
    other = (held != 0) & ((held >> 32).to(tl.int32) != keys + 1)
    while any_of(other):
        slot = tl.where(slot + 1 == table[1], 0, slot + 1)
        held = tl.load(table[0] + slot, other, held)
        other &= (held != 0) & ((held >> 32).to(tl.int32) != keys + 1)
    return held & 0xFFFFFFFF


@jit
def _insert(data, state, at, column, keys, hit):
    """Each wedge closes a 4-cycle with every earlier one to the same end."""
    table, cycles = state
    slot = home(table, keys)
    first = ((keys + 1).to(tl.int64) << 32) | 1
    again = hit & ~hit
    while any_of(hit):
        held = swap_if_zero(table[0] + slot, first, hit)
        again |= hit & ((held >> 32).to(tl.int32) == keys + 1)
        hit &= (held != 0) & ~again
        slot = tl.where(hit, tl.where(slot + 1 == table[1], 0, slot + 1), slot)
    return table, cycles + tl.where(again, add(table[0] + slot, 1, again) & 0xFFFFFFFF, 0)


@jit
def _finish_cycles(data, state, entry, live, at):
    add_to_total(data[1], state[1])


def filling_sink(tables: WedgeTables, sums: Tensor) -> Sink:
    """Enter wedges into zeroed tables, and add the 4-cycles that they make to `sums`."""
    return Sink(_open_table, _insert, _finish_cycles, (tables, sums))


@jit
def _credit_wedge(data, state, at, column, keys, hit):
    cycles = tl.where(hit, _wedges_to(state[0], keys, hit) - 1, 0)
    add(data[1] + at + column, cycles, cycles > 0)
    return state[0], state[1] + cycles


@jit
def _credit_apex_edge(data, state, entry, live, at):
    add(data[1] + entry.place, row_sum(state[1]), live)


def crediting_sink(tables: WedgeTables, cycles: Tensor) -> Sink:
    """Count each wedge's 4-cycles at its two edges, in the list of its middle vertex."""
    return Sink(_open_table, _credit_wedge, _credit_apex_edge, (tables, cycles))


@jit
def _sum_wedges(data, state, at, column, keys, hit):
    return state[0], state[1] + _wedges_to(state[0], keys, hit & (keys < state[0][2]))


@jit
def _store_sum(data, state, entry, live, at):
    tl.store(data[1] + entry.number, row_sum(state[1]), live)


def summing_sink(tables: WedgeTables, sums: Tensor) -> Sink:
    """Store for each entry how many of its apex's wedges end at its keys."""
    return Sink(_open_table, _sum_wedges, _store_sum, (tables, sums))


@jit
def _both_ways(weights, edge, live):
    return tl.load(weights + 2 * edge.to(tl.int64), live, 0), tl.load(weights + 2 * edge.to(tl.int64) + 1, live, 0)


@jit
def _start_ears(data, entry, live, column):
    zero = ((entry.head + column) * 0).to(tl.int64)
    own = _both_ways(data[0], entry.place, live), _both_ways(data[1], entry.place, live)
    return open_list(data[3], entry.head, live), own, zero, zero


@jit
def _add_ears(data, state, at, column, keys, hit):
    """The triangle p < q < r is the entry (p, q) with the key r. Each corner is an ear on the opposite edge."""
    left, right, sums, _ = data
    neighbours, own, up, down = state
    pr, qr = at + column, last_at_most(neighbours, keys, hit)
    left_pq, right_pq = own
    left_pr, right_pr = _both_ways(left, pr, hit), _both_ways(right, pr, hit)
    left_qr, right_qr = _both_ways(left, qr, hit), _both_ways(right, qr, hit)
    add(sums + 2 * pr.to(tl.int64), left_pq[0] * right_qr[1], hit)
    add(sums + 2 * pr.to(tl.int64) + 1, left_qr[1] * right_pq[0], hit)
    add(sums + 2 * qr.to(tl.int64), left_pq[1] * right_pr[1], hit)
    add(sums + 2 * qr.to(tl.int64) + 1, left_pr[1] * right_pq[1], hit)
    return neighbours, own, up + left_pr[0] * right_qr[0], down + left_qr[0] * right_pr[0]


@jit
def _finish_ears(data, state, entry, live, at):
    add(data[2] + 2 * entry.place.to(tl.int64), row_sum(state[2]), live)
    add(data[2] + 2 * entry.place.to(tl.int64) + 1, row_sum(state[3]), live)


def ear_sink(left: Tensor, right: Tensor, sums: Tensor, graph: CSR) -> Sink:
    """For each arc (u, v), add up left(u, x) * right(v, x) over the triangles u, v, x.

    Weights are int64 [edges, 2]: from an oriented edge's lower end, and from its higher.
    """
    return Sink(_start_ears, _add_ears, _finish_ears, (left, right, sums, (graph.ptr, graph.items)))
