"""4-cycles and 5-cycles from wedges. Each cycle is counted once, from its highest vertex."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from gpm.graph.graph import Graph
from gpm.graph.order import ranked_lists
from gpm.kernels.graph.csr import Lists, starts_of
from gpm.kernels.mining import sinks, walks
from gpm.kernels.mining.probe import Rows, no_adjacency
from gpm.kernels.mining.walks import Tables
from gpm.mining.neighbourhoods import Prober, of_graph
from gpm.mining.subgraphs.view import ORDER, most_degree
from gpm.runtime import shards
from gpm.runtime.exact import Ring, Values, exactly
from gpm.runtime.memory import cut, require
from gpm.runtime.plan import Plan
from gpm.runtime.shards import Shard
from gpm.runtime.trace import advance, phase

SLOT_BYTES = 64  # A slot, and the row that it may become.
MAX_SLOTS = 1 << 27  # In one batch: a few milliseconds of work, which hide the launches.


class _Arcs(NamedTuple):
    """Where each oriented edge stands in the undirected lists, and the edges in order of their higher end."""

    upward: Tensor
    downward: Tensor
    by_top: tuple[Tensor, ...]
    """The fields of `Rows`."""
    top_starts: Tensor
    slot_starts: Tensor
    """Where each top's table starts."""
    units: np.ndarray
    """[units + 1, 3]: the top, the row and the slot at each boundary of the units of shards, highest first."""


class _Filled(NamedTuple):
    """Filled tables, with the rows that read their wedges, and the 4-cycles that filling them found."""

    rows: Rows
    tables: Tables
    squares: int


class Wedges:
    """The wedges of a graph, a batch of tops at a time."""

    def __init__(self, graph: Graph, plan: Plan, budget: int) -> None:
        self.graph, self.budget = graph, budget
        self.whole, self.oriented = of_graph(graph, ORDER, oriented=False), of_graph(graph, ORDER)
        self.prober = Prober(no_adjacency(self.whole.lists), plan, share_root=False)
        with phase("index"):
            self.arcs = graph.index("arcs", lambda: _arcs(ranked_lists(graph, ORDER, oriented=True), self.whole.lists))

    def squares(self) -> int:
        """The number of 4-cycles."""
        if "squares_per_edge" in vars(self):
            return Ring().total(Values(self.squares_per_edge, most_degree(self.graph) ** 2)) // 4
        return shards.total(
            self.graph, ("squares",), lambda shard: sum(batch.squares for batch in self._batches(shard))
        )

    @cached_property
    def squares_per_edge(self) -> Tensor:
        """The 4-cycles through each oriented edge."""

        def count(shard: Shard) -> Tensor:
            counts = torch.zeros_like(self.whole.lists.items, dtype=torch.int64)
            for rows, tables, _ in self._batches(shard):
                with phase("wedges"):
                    self.prober.run(self.whole, rows, walks.crediting_sink(tables, counts), "before")
            return counts[self.arcs.upward] + counts[self.arcs.downward]

        return shards.total(self.graph, ("squares per edge",), count)

    def pentagons(self, on_top: Tensor) -> int:
        """The number of 5-cycles, given for each oriented edge the triangles in which its higher end is the highest.

        Below a top u, an edge {a, b} with W(a) and W(b) wedges from u closes W(a) W(b) walks. Those that meet a
        vertex twice hold a triangle: of u, a and a neighbour of both, or of a, b and a neighbour of u.
        """
        most, (ptr, items, owner) = most_degree(self.graph), self.oriented.lists

        def closed_walks(shard: Shard) -> int:
            return sum(self._closed_walks(batch.tables, most) for batch in self._batches(shard))

        closed = shards.total(self.graph, ("closed walks",), closed_walks)
        before = self.arcs.upward - self.whole.lists.ptr[owner]
        after = ptr[owner + 1] - 1 - torch.arange(len(items), dtype=torch.int32, device=items.device)
        twice = Values(on_top.long() * (2 * (before + after).long() - 1 + ptr.diff()[items]), 3 * most**2)
        return closed - Ring().total(twice) // 2

    def _closed_walks(self, tables: Tables, most: int) -> int:
        with phase("wedges"):
            places = tables.slots.nonzero()[:, 0]
            held = tables.slots[places]
            tops = torch.searchsorted(tables.starts, places + tables.base, right=True, out_int32=True) - 1
            sums = torch.empty_like(held)
            self.prober.run(
                self.oriented, Rows((held >> 32).int() - 1, tops), walks.summing_sink(tables, sums), "whole"
            )

            def compute(ring: Ring) -> int:
                return ring.total(ring.product(ring.values(held & 0xFFFFFFFF, most), ring.values(sums, most**2)))

            return exactly(compute, len(held) * most**3)

    def _batches(self, shard: Shard) -> Iterator[_Filled]:
        """The tables of a shard's tops. They are a run with its share of the work, which reads the same lists."""
        arcs = self.arcs
        (low, start, first_slot), (high, stop, end_slot) = arcs.units[[shard.end, shard.first]].tolist()
        starts, total = arcs.slot_starts[low : high + 1] - first_slot, end_slot - first_slot
        for first, end, size in cut(starts, min(self.budget // SLOT_BYTES, MAX_SLOTS), total):
            require(size * SLOT_BYTES, self.budget, "the wedges of one vertex")
            with phase("wedges"):
                part, first, end = Rows(*arcs.by_top), low + first, low + end
                if size < total:
                    start, stop = arcs.top_starts[first : end + 1 : end - first].tolist()
                if stop - start < len(part.head):
                    part = Rows(*(column[start:stop].clone() for column in arcs.by_top))
                tables = Tables(starts.new_zeros(size), arcs.slot_starts, arcs.slot_starts[first : first + 1].clone())
                sums = sinks.new_sums(starts)
                self.prober.run(self.whole, part, walks.filling_sink(tables, sums), "before")
                squares = sinks.total_of(sums)
            yield _Filled(part, tables, squares)
            advance(0.0)


def _arcs(oriented: Lists, whole: Lists) -> _Arcs:
    upward = (whole.items > whole.owner).nonzero()[:, 0].int()
    tops, order = oriented.items.sort(stable=True)
    downward = torch.empty_like(upward)
    downward[order] = (whole.items < whole.owner).nonzero()[:, 0].int()
    middles, places, top_starts = oriented.owner[order], upward[order], whole.ptr - oriented.ptr
    before = starts_of(places - whole.ptr[middles], torch.int64)[top_starts]
    wedges = before.diff()
    slots = (wedges + wedges // 2 + 1).minimum(torch.arange(len(wedges), device=wedges.device))
    slot_starts = starts_of(slots, torch.int64)
    costs = before + slot_starts  # A slot takes about as long to clear and to miss as a wedge takes to enter.
    marks = (costs[-1] // shards.UNITS + 1) * torch.arange(shards.UNITS, -1, -1, device=costs.device)
    cuts = torch.searchsorted(costs, marks).clamp(max=len(wedges))
    units = torch.stack((cuts, top_starts[cuts], slot_starts[cuts]), dim=1).cpu().numpy()
    return _Arcs(upward, downward, (middles, tops, places), top_starts, slot_starts, units)
