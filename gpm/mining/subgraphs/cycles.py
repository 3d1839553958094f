"""4-cycles and 5-cycles from wedges. Each cycle is counted once, from its highest vertex.

A *wedge* is a path u–v–w whose *apex* u ranks above v and w. Two wedges with the same ends make a 4-cycle.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from gpm.kernels.graph.csr import CSR, starts_of
from gpm.kernels.mining import sinks, wedges
from gpm.kernels.mining.entries import Entries
from gpm.kernels.mining.probe import Span, probe
from gpm.kernels.mining.scan import Lanes, Sink, every_key_hits
from gpm.kernels.mining.wedges import WedgeTables
from gpm.mining.engine.frontier import note_launch
from gpm.mining.engine.prepared import PreparedGraph
from gpm.runtime import sharing
from gpm.runtime.context import Context
from gpm.runtime.exact import Ring, Values, exactly
from gpm.runtime.memory import cut, require
from gpm.runtime.plan import Plan
from gpm.runtime.shards import UNITS

SLOT_BYTES = 64  # A slot of a table, and the entry that it may become.
MAX_SLOTS = 1 << 27  # In one batch: a few milliseconds of work, which hide the launches.


class _Arcs(NamedTuple):
    """Where each oriented edge stands in the symmetric CSR, and the edges in order of their higher end."""

    upward: Tensor
    downward: Tensor
    by_apex: Entries
    apex_starts: Tensor
    slot_starts: Tensor
    """Where each apex's table starts."""
    units: np.ndarray
    """[units + 1, 3]: the apex, the entry and the slot at each boundary of the units of shards, highest first."""


class _Filled(NamedTuple):
    """Filled tables, with the entries that read their wedges, and the 4-cycles that filling them found."""

    entries: Entries
    tables: WedgeTables
    squares: int


def scan_spans(lists: CSR, entries: Entries, sink: Sink, span: Span, plan: Plan, context: Context) -> None:
    """Send every key of the entries' spans to a sink."""
    lanes = Lanes(plan.subwarp or 8, plan.warps or 1)
    note_launch(probe(lists, entries, span, every_key_hits(lists.ptr), sink, lanes, context.counting), lanes, context)


class Wedges:
    """The wedges of a graph, a batch of apexes at a time. `oriented` is its oriented CSR, with owners."""

    def __init__(self, prepared: PreparedGraph, oriented: CSR, context: Context) -> None:
        self.graph, self.plan, self.oriented, self.context = prepared.graph, prepared.plan, oriented, context
        self.symmetric, self.most = prepared.ranked(oriented=False)
        with context.phase("index"):
            self.arcs = _arcs(oriented, self.symmetric)

    def squares(self) -> int:
        """The number of 4-cycles."""
        if "squares_per_edge" in vars(self):
            return Ring().total(Values(self.squares_per_edge, self.most**2)) // 4

        def count(own: Context) -> int:
            return sum(batch.squares for batch in self._batches(own))

        return sharing.total(self.graph, ("squares",), count, self.context)

    @cached_property
    def squares_per_edge(self) -> Tensor:
        """The 4-cycles through each oriented edge."""

        def count(own: Context) -> Tensor:
            counts = torch.zeros_like(self.symmetric.items, dtype=torch.int64)
            for entries, tables, _ in self._batches(own):
                self._scan(self.symmetric, entries, wedges.crediting_sink(tables, counts), "before")
            return counts[self.arcs.upward] + counts[self.arcs.downward]

        return sharing.total(self.graph, ("squares per edge",), count, self.context)

    def pentagons(self, below_head: Tensor) -> int:
        """The number of 5-cycles, given for each oriented edge the triangles in which its higher end is the highest.

        Below an apex u, an edge {a, b} with W(a) and W(b) wedges from u closes W(a) W(b) walks. Those that meet a
        vertex twice hold a triangle: of u, a and a neighbour of both, or of a, b and a neighbour of u.
        """

        def closed_walks(own: Context) -> int:
            return sum(self._closed_walks(batch.tables) for batch in self._batches(own))

        closed = sharing.total(self.graph, ("closed walks",), closed_walks, self.context)
        ptr, items, owner = self.oriented
        before = self.arcs.upward - self.symmetric.ptr[owner]
        after = ptr[1:][owner] - 1 - torch.arange(len(items), dtype=torch.int32, device=items.device)
        twice = Values(below_head.long() * (2 * (before + after).long() - 1 + ptr.diff()[items]), 3 * self.most**2)
        return closed - Ring().total(twice) // 2

    def _scan(self, lists: CSR, entries: Entries, sink: Sink, span: Span) -> None:
        with self.context.phase("wedges"):
            scan_spans(lists, entries, sink, span, self.plan, self.context)

    def _closed_walks(self, tables: WedgeTables) -> int:
        def compute(ring: Ring) -> int:
            return ring.total(ring.product(ring.values(held & 0xFFFFFFFF, self.most), ring.values(sums, self.most**2)))

        with self.context.phase("wedges"):
            places = tables.slots.nonzero()[:, 0]
            held = tables.slots[places]
            apexes = torch.searchsorted(tables.starts, places + tables.base, right=True, out_int32=True) - 1
            sums, ends = torch.empty_like(held), Entries(len(held), held - (1 << 32), heads=apexes)
            self._scan(self.oriented, ends, wedges.summing_sink(tables, sums), "whole")
            return exactly(compute, len(held) * self.most**3)

    def _batches(self, context: Context) -> Iterator[_Filled]:
        """The tables of a shard's apexes. They are consecutive ranks, since those read the same lists."""
        arcs, shard = self.arcs, context.shard
        (low, start, first_slot), (high, stop, end_slot) = arcs.units[[shard.end, shard.first]].tolist()
        starts, total = arcs.slot_starts[low : high + 1] - first_slot, end_slot - first_slot
        for first, end, size in cut(starts, min(context.budget // SLOT_BYTES, MAX_SLOTS), total):
            require(size * SLOT_BYTES, context.budget, "the wedges of one vertex")
            with context.phase("wedges"):
                first, end = low + first, low + end
                if size < total:
                    start, stop = arcs.apex_starts[first : end + 1 : end - first].tolist()
                entries, sums = arcs.by_apex.part(start, stop), sinks.new_sums(starts)
                base = arcs.slot_starts[first : first + 1].clone()
                tables = WedgeTables(starts.new_zeros(size), arcs.slot_starts, base)
                self._scan(self.symmetric, entries, wedges.filling_sink(tables, sums), "before")
                squares = sinks.total_of(sums)
            yield _Filled(entries, tables, squares)
            context.advance(0.0)


def _arcs(oriented: CSR, symmetric: CSR) -> _Arcs:
    """A symmetric list is the earlier neighbours, which a stable sort of the edges gives, and then the later ones."""
    assert oriented.owner is not None
    apex_starts = symmetric.ptr - oriented.ptr
    numbers = torch.arange(len(oriented.items), dtype=torch.int32, device=oriented.items.device)
    upward = numbers + apex_starts[1:][oriented.owner]
    apexes, order = oriented.items.sort(stable=True)
    downward = torch.empty_like(upward)
    downward[order] = numbers + oriented.ptr[apexes]
    middles, places = oriented.owner[order], upward[order]
    before = starts_of(places - symmetric.ptr[middles], torch.int64)[apex_starts]
    counts = before.diff()
    slots = (counts + counts // 2 + 1).minimum(torch.arange(len(counts), device=counts.device))
    slot_starts = starts_of(slots, torch.int64)
    costs = before + slot_starts  # A slot takes about as long to clear and to miss as a wedge takes to enter.
    marks = (costs[-1] // UNITS + 1) * torch.arange(UNITS, -1, -1, device=costs.device)
    cuts = torch.searchsorted(costs, marks).clamp(max=len(counts))
    units = torch.stack((cuts, apex_starts[cuts], slot_starts[cuts]), dim=1).cpu().numpy()
    return _Arcs(upward, downward, Entries.of(middles, places, apexes), apex_starts, slot_starts, units)
