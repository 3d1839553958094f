"""Sinks for `probe` that multiply a sparse table of pairs (root, vertex) by the graph's weighted adjacency matrix.

Each root has a run of slots. A run with a slot for every vertex is addressed directly. A shorter one is a hash table
with linear probing, whose keys are vertex + 1. Tables with the same slots share their keys, so they can be multiplied
slot by slot.

An entry of the probe is a pair: its head is the root, and its list is that of the vertex. The cost is one atomic
addition, or one load, for each item of that list. Sums wrap, so the caller must bound what it keeps.
"""

from typing import NamedTuple

from torch import Tensor

from gpm.kernels.lanes import add, any_of, jit, row_sum, swap_if_zero, tl
from gpm.kernels.mining.scan import Sink
from gpm.kernels.mining.wedges import home


class Slots(NamedTuple):
    """Root i has the slots from starts[i] up to starts[i + 1]. A hash table always has an empty one. All are int64."""

    starts: Tensor
    keys: Tensor
    num_vertices: Tensor


class Weights(NamedTuple):
    """An int64 for each item of the CSR. If used[0] is zero, all are 1 and the tensor is not read."""

    of_items: Tensor
    used: Tensor


@jit
def _open_slots(data, entry, live):
    """The root's keys, their number and the graph's size, as `home` takes them; and the root's first slot."""
    slots = data[0]
    start = tl.load(slots.starts + entry.head, live, 0)
    size = (tl.load(slots.starts + entry.head + 1, live, 0) - start).to(tl.int32)
    return (slots.keys + start, size, size * 0 + tl.load(slots.num_vertices).to(tl.int32)), start


@jit
def _weight(data, at, column, hit):
    weights = data[2]
    return tl.load(weights.of_items + at + column, hit & (tl.load(weights.used) != 0), 1)


@jit
def _next_slot(table, slot, moves):
    return tl.where(moves, tl.where(slot + 1 == table[1], 0, slot + 1), slot)


@jit
def _start_push(data, entry, live, column):
    table, start = _open_slots(data, entry, live)
    return table, start, tl.load(data[3] + entry.number, live, 0)


@jit
def _push(data, state, at, column, keys, hit):
    table, start, value = state
    amount = value * _weight(data, at, column, hit)
    hit &= amount != 0
    slot, key = home(table, keys), (keys + 1).to(tl.int64)
    unplaced = hit & (table[1] != table[2])
    while any_of(unplaced):
        held = swap_if_zero(table[0] + slot, key, unplaced)
        unplaced &= (held != 0) & (held != key)
        slot = _next_slot(table, slot, unplaced)
    add(data[1] + start + slot, amount, hit)
    return state


@jit
def _finish_push(data, state, entry, live, at):
    """Every amount is added already."""


def push_sink(slots: Slots, sums: Tensor, weights: Weights, values: Tensor) -> Sink:
    """Add each entry's value, times the weight of each item, to the `sums` of the pair of its root and the item."""
    return Sink(_start_push, _push, _finish_push, (slots, sums, weights, values))


@jit
def _start_pull(data, entry, live, column):
    table, start = _open_slots(data, entry, live)
    return table, start, ((table[1] + column) * 0).to(tl.int64)


@jit
def _pull(data, state, at, column, keys, hit):
    """A key that is absent ends at an empty slot, whose value is zero."""
    table, start, sums = state
    weight = _weight(data, at, column, hit)
    hit &= weight != 0
    slot, key = home(table, keys), (keys + 1).to(tl.int64)
    unplaced = hit & (table[1] != table[2])
    while any_of(unplaced):
        held = tl.load(table[0] + slot, unplaced, 0)
        unplaced &= (held != 0) & (held != key)
        slot = _next_slot(table, slot, unplaced)
    return table, start, sums + weight * tl.load(data[1] + start + slot, hit, 0)


@jit
def _finish_pull(data, state, entry, live, at):
    tl.store(data[3] + entry.number, row_sum(state[2]), live)


def pull_sink(slots: Slots, values: Tensor, weights: Weights, sums: Tensor) -> Sink:
    """Store for each entry the sum over its items of the weight times the value of the pair of root and item."""
    return Sink(_start_pull, _pull, _finish_pull, (slots, values, weights, sums))
