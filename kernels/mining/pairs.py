"""Sinks for `probe` that multiply a sparse table of pairs (root, vertex) by the graph's weighted adjacency matrix.

Each root has a run of slots. A run with a slot for every vertex is addressed directly. A shorter one is a hash table
with linear probing, whose keys are vertex + 1. Tables with the same slots share their keys, so they can be multiplied
slot by slot. An empty slot has the value zero.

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
def _open_slots(slots, entry, live):
    """The root's keys, their number and the graph's size, as `home` takes them; and then the root's first slot."""
    start = tl.load(slots.starts + entry.head, live, 0)
    size = (tl.load(slots.starts + entry.head + 1, live, 0) - start).to(tl.int32)
    return slots.keys + start, size, size * 0 + tl.load(slots.num_vertices).to(tl.int32), start


@jit
def _weight(weights, at, column, hit):
    return tl.load(weights.of_items + at + column, hit & (tl.load(weights.used) != 0), 1)


@jit
def _find_slot(table, vertices, live, INSERT: tl.constexpr):
    """The slot of each vertex. One that is absent ends at an empty slot, and with INSERT takes it."""
    keys, size, num_vertices, start = table
    slot, key = home((keys, size, num_vertices), vertices), (vertices + 1).to(tl.int64)
    unplaced = live & (size != num_vertices)
    while any_of(unplaced):
        held = swap_if_zero(keys + slot, key, unplaced) if INSERT else tl.load(keys + slot, unplaced, 0)
        unplaced &= (held != 0) & (held != key)
        slot = tl.where(unplaced, tl.where(slot + 1 == size, 0, slot + 1), slot)
    return start + slot


@jit
def _start_push(data, entry, live, column):
    return _open_slots(data[0], entry, live), tl.load(data[3] + entry.number, live, 0)


@jit
def _push(data, state, at, column, keys, hit):
    amount = state[1] * _weight(data[2], at, column, hit)
    hit &= amount != 0
    add(data[1] + _find_slot(state[0], keys, hit, True), amount, hit)
    return state


@jit
def _finish_push(data, state, entry, live, at):
    """Every amount is added already."""


def push_sink(slots: Slots, sums: Tensor, weights: Weights, values: Tensor) -> Sink:
    """Add each entry's value, times the weight of each item, to the `sums` of the pair of its root and the item."""
    return Sink(_start_push, _push, _finish_push, (slots, sums, weights, values))


@jit
def _start_crossing(data, entry, live, column):
    table, value = _start_push(data, entry, live, column)
    return table, value, _open_slots(data[4], entry, live)


@jit
def _cross(data, state, at, column, keys, hit):
    factor = tl.load(data[5] + _find_slot(state[2], keys, hit, False), hit, 0)
    hit &= factor != 0
    _push(data, (state[0], state[1] * factor), at, column, tl.load(data[6] + at + column, hit, 0), hit)
    return state


def crossing_sink(
    slots: Slots, sums: Tensor, weights: Weights, values: Tensor, other_slots: Slots, factors: Tensor, thirds: Tensor
) -> Sink:
    """`push_sink` for lists of triangles, in which an item is the second vertex and `thirds` has the third.

    Each amount is also multiplied by the factor of the root and the second vertex, and goes to the third.
    """
    return Sink(_start_crossing, _cross, _finish_push, (slots, sums, weights, values, other_slots, factors, thirds))


@jit
def _start_pull(data, entry, live, column):
    return _open_slots(data[0], entry, live), ((entry.head + column) * 0).to(tl.int64)


@jit
def _pull(data, state, at, column, keys, hit):
    weight = _weight(data[2], at, column, hit)
    hit &= weight != 0
    return state[0], state[1] + weight * tl.load(data[1] + _find_slot(state[0], keys, hit, False), hit, 0)


@jit
def _finish_pull(data, state, entry, live, at):
    tl.store(data[3] + entry.number, row_sum(state[1]), live)


def pull_sink(slots: Slots, values: Tensor, weights: Weights, sums: Tensor) -> Sink:
    """Store for each entry the sum over its items of the weight times the value of the pair of root and item."""
    return Sink(_start_pull, _pull, _finish_pull, (slots, values, weights, sums))
