"""Turning the chunks of a graph into the sorted tasks of `sweep.py`, and finding its hubs.

Each call of label propagation starts with this, so it is two kernels around a sort, and the host waits once.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from gpm.kernels.graph.csr import last_at_most, starts_of
from gpm.kernels.graph.flat import elements, launch
from gpm.kernels.labels.chunks import CHUNK
from gpm.kernels.labels.hubs import Hubs
from gpm.kernels.labels.shared_table import LONGEST
from gpm.kernels.labels.sweep import CLASSES, HUBS, LONG, PACKED, width_of
from gpm.kernels.lanes import add, jit, tl

LENGTHS = (
    LONGEST // CHUNK
)  # The sort keys of one class. Long lists go longest first, which evens out the programs' work.
_CHUNK, _CLASSES, _LENGTHS = map(tl.constexpr, (CHUNK, CLASSES, LENGTHS))


class Listed(NamedTuple):
    """The chunks of all vertices, and what is found out about them."""

    marks: Tensor
    vertex: Tensor
    """The vertex of each chunk."""
    first: Tensor
    """The first chunk of each vertex, and the end of the last."""
    degrees: Tensor
    hub: Tensor
    """For each vertex that is a hub, its first piece << 32 | its number, and otherwise -1."""


@jit(do_not_specialize=["count", "parts", "hub_degree"])
def _classify(count, listed, part_starts, parts, hub_degree, keys, totals, GROUPS: tl.constexpr):
    """Give each chunk a key by its part and class. One that is no task gets a key after all others."""
    chunk, live = elements(count, GROUPS)
    vertex = tl.load(listed.vertex + chunk, live, 0)
    first, last = tl.load(listed.first + vertex), tl.load(listed.first + vertex + 1) - 1
    degree = (last - first) * _CHUNK + tl.load(listed.marks + last).to(tl.int32)
    part = last_at_most((part_starts, parts * 0, parts), chunk, live)
    # A list that is split between two parts can only be counted as a hub's.
    is_hub = (degree > hub_degree) | (first < tl.load(part_starts + part)) | (last >= tl.load(part_starts + part + 1))
    leads = live & (chunk == first)
    tl.store(listed.degrees + vertex, degree, leads)
    hub = add(totals, (last + 1 - first).to(tl.int64) << 32 | 1, leads & is_hub)
    add(totals + 1, degree.to(tl.int64), leads & is_hub)
    tl.store(listed.hub + vertex, tl.where(is_hub, hub, -1), leads)

    kind = degree * 0 + PACKED
    for narrower in tl.static_range(PACKED + 1, _CLASSES):
        kind += (degree <= width_of(narrower)).to(tl.int32)
    key = tl.where(degree > _CHUNK, (LONG + 1) * _LENGTHS - 1 - (last - first), kind * _LENGTHS)
    key = tl.where(is_hub, HUBS * _LENGTHS, key) + part * _CLASSES * _LENGTHS
    tl.store(keys + chunk, tl.where(is_hub | (leads & (degree > 0)), key, parts * _CLASSES * _LENGTHS), live)


@jit(do_not_specialize=["count"])
def _describe(count, listed, order, items, hubs, GROUPS: tl.constexpr):
    """Write the item of each task, and what a hub's tasks say about it."""
    place, live = elements(count, GROUPS)
    chunk = tl.load(order + place, live, 0)
    vertex = tl.load(listed.vertex + chunk)
    found, step = tl.load(listed.hub + vertex, live, -1), chunk - tl.load(listed.first + vertex)
    in_hub, hub, piece = found >= 0, found.to(tl.int32), (found >> 32) + step
    tl.store(items + place, chunk << 32 | tl.where(in_hub, piece, vertex), live)
    tl.store(hubs.owner + piece, hub, in_hub)
    tl.store(hubs.vertex + hub, vertex, in_hub & (step == 0))
    tl.store(hubs.degree + hub, tl.load(listed.degrees + vertex), in_hub & (step == 0))
    tl.store(hubs.first + hub + 1, piece + 1, in_hub & (chunk + 1 == tl.load(listed.first + vertex + 1)))


class SortedTasks(NamedTuple):
    items: Tensor
    starts: list[int]
    """Where each class of each part starts among the items, and where the last ends."""
    degrees: Tensor
    hubs: Hubs
    hub_entries: int


def sort_tasks(marks: Tensor, size: int, part_starts: Tensor, hub_degree: int) -> SortedTasks:
    """The tasks of `size` vertices, by part and then by class. `part_starts` ends with the number of chunks."""
    parts, device = len(part_starts) - 1, marks.device
    vertex = starts_of(marks <= CHUNK)
    first = torch.searchsorted(vertex, torch.arange(size + 1, dtype=torch.int32, device=device), out_int32=True)
    listed = Listed(marks, vertex, first, first.new_empty(size), first.new_empty(size, dtype=torch.int64))
    keys, numbers = first.new_empty(len(marks)), first.new_zeros(3 + parts * CLASSES, dtype=torch.int64)
    launch(_classify, len(marks), listed, part_starts, parts, hub_degree, keys, numbers)
    keys, order = keys.sort(stable=True)
    bounds = torch.arange(0, parts * CLASSES * LENGTHS + 1, LENGTHS, dtype=torch.int32, device=device)
    torch.searchsorted(keys, bounds, out=numbers[2:])
    found, hub_entries, *starts = numbers.tolist()
    pieces, count = divmod(found, 2**32)
    hubs = Hubs(first.new_empty(count), first.new_empty(count), first.new_zeros(count + 1), first.new_empty(pieces))
    items = order.new_empty(starts[-1])
    launch(_describe, len(items), listed, order, items, hubs)
    return SortedTasks(items, starts, listed.degrees, hubs, hub_entries)
