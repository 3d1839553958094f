"""4-cycles and 5-cycles from wedges. Each cycle is counted once, from its highest vertex."""

from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor

from gpm.graph.graph import Graph
from gpm.graph.order import ranked_lists
from gpm.kernels import sinks, walks
from gpm.kernels.lists import Lists, starts_of
from gpm.kernels.probe import Rows, no_adjacency
from gpm.kernels.walks import Tables
from gpm.mining.neighbourhoods import Prober, of_graph
from gpm.mining.subgraphs.view import ORDER, most_degree
from gpm.runtime.exact import Ring, Values, exactly
from gpm.runtime.memory import cut, require
from gpm.runtime.plan import Plan
from gpm.runtime.trace import advance, phase

SLOT_BYTES = 64  # A slot, and the row that it may become.
MAX_SLOTS = 1 << 27  # In one batch: a few milliseconds of work, which hide the launches.


class _Arcs(NamedTuple):
    """Where each oriented edge stands in the undirected lists, and the edges in order of their higher end."""

    upward: Tensor
    downward: Tensor
    by_top: Rows
    top_starts: Tensor


class Wedges:
    """The wedges of a graph, a batch of tops at a time. The number of 4-cycles is a by-product of any pass."""

    def __init__(self, graph: Graph, plan: Plan, budget: int) -> None:
        self.graph, self.budget = graph, budget
        self.whole, self.oriented = of_graph(graph, ORDER, oriented=False), of_graph(graph, ORDER)
        self.prober = Prober(no_adjacency(self.whole.lists), plan, share_root=False)
        with phase("index"):
            self.arcs = graph.index("arcs", lambda: _arcs(ranked_lists(graph, ORDER, oriented=True), self.whole.lists))
        self._squares: int | None = None

    def squares(self) -> int:
        """The number of 4-cycles."""
        if self._squares is None:
            for _ in self._batches():
                pass
        return self._squares or 0

    def squares_per_edge(self) -> Tensor:
        """The 4-cycles through each oriented edge."""
        counts = torch.zeros_like(self.whole.lists.items, dtype=torch.int64)
        for rows, tables in self._batches():
            with phase("wedges"):
                self.prober.run(self.whole, rows, walks.crediting_sink(tables, counts), "before")
        return counts[self.arcs.upward] + counts[self.arcs.downward]

    def pentagons(self, on_top: Tensor) -> int:
        """The number of 5-cycles, given for each oriented edge the triangles in which its higher end is the highest.

        Below a top u, an edge {a, b} with W(a) and W(b) wedges from u closes W(a) W(b) walks. Those that meet a
        vertex twice hold a triangle: of u, a and a neighbour of both, or of a, b and a neighbour of u.
        """
        most, (ptr, items, owner) = most_degree(self.graph), self.oriented.lists
        closed = sum(self._closed_walks(tables, most) for _, tables in self._batches())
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

    def _batches(self) -> Iterator[tuple[Rows, Tables]]:
        """Filled tables, with the rows that read their wedges."""
        rows, ptr = self.arcs.by_top, self.whole.lists.ptr
        assert rows.place is not None
        with phase("wedges"):
            wedges = starts_of(rows.place - ptr[rows.owner], torch.int64)[self.arcs.top_starts].diff()
            starts = starts_of(
                (wedges + wedges // 2 + 1).minimum(torch.arange(len(wedges), device=ptr.device)), torch.int64
            )
            total = int(starts[-1])
        squares, limit = 0, min(self.budget // SLOT_BYTES, MAX_SLOTS)
        for first, end, size in cut(starts, limit, total):
            require(size * SLOT_BYTES, self.budget, "the wedges of one vertex")
            with phase("wedges"):
                own = rows
                if size < total:
                    start, stop = self.arcs.top_starts[[first, end]].tolist()
                    own = Rows(
                        rows.owner[start:stop].clone(), rows.head[start:stop].clone(), rows.place[start:stop].clone()
                    )
                tables = Tables(starts.new_zeros(size), starts, starts[first : first + 1].clone())
                sums = starts.new_zeros(sinks.PARTIAL_SUMS)
                self.prober.run(self.whole, own, walks.filling_sink(tables, sums), "before")
                squares += sum(sums.tolist())
            yield own, tables
            advance(0.0)
        self._squares = squares


def _arcs(oriented: Lists, whole: Lists) -> _Arcs:
    upward = (whole.items > whole.owner).nonzero()[:, 0].int()
    tops, order = oriented.items.sort(stable=True)
    downward = torch.empty_like(upward)
    downward[order] = (whole.items < whole.owner).nonzero()[:, 0].int()
    return _Arcs(upward, downward, Rows(oriented.owner[order], tops, upward[order]), whole.ptr - oriented.ptr)
