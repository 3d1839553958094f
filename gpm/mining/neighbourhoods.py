"""The breadth-first top of a search: for each of many cliques, its *root*, the list of vertices that extend it.

Level 1 is the graph's own lists. Intersecting each list with one of its members gives a list of the next level.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import torch
from torch import Tensor

from gpm.graph.adjacency import adjacency
from gpm.graph.graph import Graph
from gpm.graph.order import ranked_lists
from gpm.kernels import sinks
from gpm.kernels.lanes import processors
from gpm.kernels.lists import Lists, new_items, starts_of
from gpm.kernels.probe import Adjacency, Lanes, Rows, Sink, Window, probe
from gpm.runtime.memory import cut, require
from gpm.runtime.plan import Plan
from gpm.runtime.trace import advance, counting, note_work, phase

ROW_BYTES = 64  # An item and its owner, and at the peak its count and the scratch of selecting and sorting rows.
MAX_ROWS = 1 << 28  # In one batch: places stay int32, and a launch stays under a second or so.

# Measured on an H100: four lanes suit lists of tens of vertices, eight those of hundreds.
PROBE_SUBWARP, PROBE_WARPS = 4, 1


@dataclass(eq=False)
class Neighbourhoods:
    """The lists of some roots of one level, in ranks."""

    lists: Lists
    level: int
    roots: Callable[[], Tensor]
    """The [lists, level] vertices of each root. Only listing and per-vertex counts ask."""
    split: Tensor | None = None
    """Where each list's candidates start, if lower-ranked, excluded vertices come before them."""

    @property
    def num_rows(self) -> int:
        return len(self.lists.items)

    @cached_property
    def rows(self) -> Rows:
        """Every row. The graph's own are ordered by head, so that neighbouring lanes look in the same table."""
        if self.level > 1:
            return Rows(self.lists.owner, self.lists.items)
        return self._by_head(torch.arange(self.num_rows, dtype=torch.int32, device=self.lists.ptr.device))

    @cached_property
    def candidate_rows(self) -> Rows:
        """The rows of the graph's own lists that point at a higher rank."""
        return self._by_head((self.lists.items > self.lists.owner).nonzero()[:, 0].int())

    def _by_head(self, places: Tensor) -> Rows:
        with phase("index"):
            heads, order = self.lists.items[places].sort(stable=True)
            places = places[order]
            return Rows(self.lists.owner[places], heads, places)

    def part(self, first: int, end: int) -> "Neighbourhoods":
        """Roots first to end - 1."""
        if end - first == self.lists.num_lists:
            return self
        split = None if self.split is None else self.split[first:end] - self.lists.ptr[first]
        return replace(self, lists=self.lists.part(first, end), roots=lambda: self.roots()[first:end], split=split)

    def parts(self, budget: int, costs: Callable[[], Tensor], bound: int) -> Iterator["Neighbourhoods"]:
        """Cut the roots into runs that fit the budget, given the cost of each and a bound on their sum."""
        if bound <= budget:
            yield self
        else:
            for first, end in cut(starts_of(costs(), torch.int64), budget):
                yield self.part(first, end)


def of_graph(graph: Graph, order: str, oriented: bool = True) -> Neighbourhoods:
    """Level 1: each vertex with its higher neighbours, and unless `oriented` its lower ones as excluded."""

    def build() -> Neighbourhoods:
        lists = ranked_lists(graph, order, oriented)
        split = None
        if not oriented:
            split = lists.ptr[:-1].index_add(0, lists.owner, (lists.items < lists.owner).int())
        size, device = graph.num_vertices, graph.device
        return Neighbourhoods(lists, 1, lambda: torch.arange(size, dtype=torch.int32, device=device)[:, None], split)

    return graph.index(("neighbourhoods", order, oriented), build)


class Batch(NamedTuple):
    """Neighbourhoods to work on, with the bytes that they may use and their share of the whole job."""

    hoods: Neighbourhoods
    budget: int
    share: float

    def with_part(self, part: Neighbourhoods) -> "Batch":
        return Batch(part, self.budget, self.share * part.num_rows / max(self.hoods.num_rows, 1))


class Prober(NamedTuple):
    """Intersects neighbourhoods with the graph, as a plan says."""

    adjacency: Adjacency
    lanes: Lanes

    @classmethod
    def of(cls, graph: Graph, plan: Plan, oriented: bool = True, share_root: bool = False) -> "Prober":
        index = adjacency(graph, str(plan.order), oriented, plan.intersection, bool(plan.hub_matrix))
        return cls(index, Lanes(plan.subwarp or PROBE_SUBWARP, plan.warps or PROBE_WARPS, share_root))

    def rows(self, hoods: Neighbourhoods) -> Rows:
        """Every row, in the order that the plan visits them."""
        return Rows(hoods.lists.owner, hoods.lists.items) if self.lanes.share_root else hoods.rows

    def run(self, lists: Lists, rows: Rows, sink: Sink, window: Window | None = None) -> None:
        """Send the hits of these rows to the sink."""
        work = probe(lists, rows, window, self.adjacency, sink, self.lanes, counting())
        if work is not None:
            note_work(work, processors(work.device) * min(32, 64 // self.lanes.warps))

    def count_edges(self, batch: Batch) -> int:
        """The edges inside all the neighbourhoods."""
        lists, rows = batch.hoods.lists, self.rows(batch.hoods)
        with phase("intersect"):
            sums = lists.ptr.new_zeros(sinks.PARTIAL_SUMS, dtype=torch.int64)
            self.run(lists, rows, sinks.total_sink(sums))
            edges = sum(sums.tolist())
        advance(batch.share)
        return edges

    def deepen(self, batch: Batch, least: int, levels: int = 1) -> Iterator[Batch]:
        """The next level in batches, without the roots that have fewer than `least` candidates.

        `levels` is how many levels, the next one included, are still to be built and share the budget.
        With a `least` of zero, a root with excluded vertices and no candidate is dropped too.
        """
        budget = batch.budget // (2 * levels + 2)
        whole = batch.hoods
        for hoods in whole.parts(budget, lambda: whole.lists.ptr.diff().long() * ROW_BYTES, whole.num_rows * ROW_BYTES):
            require(hoods.num_rows * ROW_BYTES, budget, f"a neighbourhood of {hoods.num_rows:,} vertices")
            share = batch.with_part(hoods).share
            with phase("expand"):
                rows, window, sizes, candidates = self._select(hoods, least)
                costs = starts_of(sizes + 1, torch.int64)
                total = int(costs[-1])
            limit = min(budget // ROW_BYTES, MAX_ROWS)
            for first, end in [(0, len(sizes))] * bool(total) if total <= limit else cut(costs, limit):
                with phase("expand"):
                    cost = total if total <= limit else int(costs[end] - costs[first])
                    chosen = Rows(*(x if total <= limit else x[first:end].clone() for x in rows))
                    child = self._children(hoods, chosen, window, sizes[first:end], cost - (end - first))
                    if candidates is not None:
                        child.split = child.lists.ptr[1:] - candidates[first:end]
                yield Batch(child, batch.budget - (hoods.num_rows + cost) * ROW_BYTES, share * cost / total)
            advance(0.0 if total else share)

    def _select(
        self, hoods: Neighbourhoods, least: int
    ) -> tuple[tuple[Tensor, ...], Window | None, Tensor, Tensor | None]:
        """The rows that become roots, the spans that they read, and the sizes and candidates of their lists."""
        rows = self.rows(hoods) if hoods.split is None else hoods.candidate_rows
        sizes = candidates = self._count(hoods.lists, rows, None)
        keep, window = candidates >= least, None
        if hoods.split is not None:
            window = Window(hoods.lists.ptr, hoods.lists.ptr)
            sizes = self._count(hoods.lists, rows, window)
            keep &= (candidates > 0) | (sizes == 0)
        chosen = keep.nonzero()[:, 0]
        places = chosen.int() if rows.place is None else rows.place[chosen]
        return (rows.owner[chosen], rows.head[chosen], places), window, sizes[chosen], window and candidates[chosen]

    def _count(self, lists: Lists, rows: Rows, window: Window | None) -> Tensor:
        counts = torch.empty_like(rows.head)
        self.run(lists, rows, sinks.count_sink(counts), window)
        return counts

    def _children(
        self, hoods: Neighbourhoods, rows: Rows, window: Window | None, sizes: Tensor, size: int
    ) -> Neighbourhoods:
        lists = Lists(starts_of(sizes), new_items(size, sizes.device), sizes.new_empty(size))
        self.run(hoods.lists, rows, sinks.list_sink(lists), window)
        return Neighbourhoods(
            lists, hoods.level + 1, lambda: torch.column_stack((hoods.roots()[rows.owner], rows.head))
        )
