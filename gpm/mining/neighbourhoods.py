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
from gpm.graph.pages import PAGE_SHARE, Heads, Page, Shelf, host_lists, pages
from gpm.kernels.graph.csr import Lists, new_items, spans, starts_of
from gpm.kernels.graph.edges import rows_by_head
from gpm.kernels.lanes import processors
from gpm.kernels.mining import sinks, tips
from gpm.kernels.mining.probe import Adjacency, Lanes, Rows, Sink, Span, Until, probe
from gpm.kernels.mining.tips import Tips
from gpm.runtime.memory import cut, require
from gpm.runtime.plan import Plan
from gpm.runtime.shards import Shard
from gpm.runtime.trace import advance, counting, note_work, phase

ROW_BYTES = 64  # An item and its owner, and at the peak its count and the scratch of selecting and sorting rows.
TOP_BYTES = 16  # What an item of a page of roots holds while its levels or matrices are worked on.
MAX_ROWS = 1 << 28  # In one batch: places stay int32, and a launch stays under a second or so.

LONG_LIST = 96  # From this typical length on, four lanes a row beat two on an H100. Whole lists get eight.


@dataclass(eq=False)
class Neighbourhoods:
    """The lists of some roots of one level, in ranks."""

    lists: Lists
    level: int
    roots: Callable[[], Tensor]
    """The [lists, level] vertices of each root. Totals never ask."""
    split: Tensor | None = None
    """Where each list's candidates start, if lower-ranked, excluded vertices come before them."""
    is_graph: bool = False
    """Whether list i is the later neighbours of rank i, for all ranks."""

    @classmethod
    def of_page(cls, page: Page, oriented: bool) -> "Neighbourhoods":
        """Level 1 for some of the vertices."""
        lists, vertices = page.lists(), page.vertices
        return cls(lists, 1, lambda: vertices[:, None], None if oriented else _split(lists, vertices[lists.owner]))

    @property
    def num_rows(self) -> int:
        return len(self.lists.items)

    @cached_property
    def rows(self) -> Rows:
        """Every row. The graph's own are ordered by head, so that neighbouring lanes look in the same table."""
        if self.level > 1:
            return Rows(self.lists.owner, self.lists.items)
        return self._by_head(self.lists.owner, self.lists.items)

    @cached_property
    def candidate_rows(self) -> Rows:
        """The rows of the graph's own lists that point at a higher rank."""
        assert self.split is not None
        ptr = starts_of(self.lists.ptr[1:] - self.split)
        places = spans(self.split, ptr, int(ptr[-1]))
        rows = self._by_head(self.lists.owner.index_select(0, places), self.lists.items.index_select(0, places))
        return rows._replace(place=places[rows.place])

    @cached_property
    def typical_length(self) -> float:
        """The length of a row's list, on average. Below level 1 that of a list, which costs no pass, has to do."""
        if self.level > 1:
            return self.num_rows / self.lists.num_lists
        return float(self.lists.ptr.diff().double().square().sum()) / max(self.num_rows, 1)

    @cached_property
    def tips(self) -> Tips | None:
        with phase("index"):
            return tips.tips_of(self.lists) if self.is_graph else None

    def _by_head(self, owner: Tensor, heads: Tensor) -> Rows:
        with phase("index"):
            return rows_by_head(owner, heads, in_blocks=self.typical_length >= LONG_LIST)

    def part(self, first: int, end: int) -> "Neighbourhoods":
        """Roots first to end - 1."""
        if end - first == self.lists.num_lists:
            return self
        split = None if self.split is None else self.split[first:end] - self.lists.ptr[first]
        return replace(
            self, lists=self.lists.part(first, end), roots=lambda: self.roots()[first:end], split=split, is_graph=False
        )

    def parts(self, budget: int, costs: Callable[[], Tensor], bound: int) -> Iterator["Neighbourhoods"]:
        """Cut the roots into runs that fit the budget, given the cost of each and a bound on their sum."""
        if bound <= budget:
            yield self
        else:
            starts = starts_of(costs(), torch.int64)
            for first, end, _ in cut(starts, budget, int(starts[-1])):
                yield self.part(first, end)


def of_graph(graph: Graph, order: str, oriented: bool = True) -> Neighbourhoods:
    """Level 1: each vertex with its higher neighbours, and unless `oriented` its lower ones as excluded."""

    def build() -> Neighbourhoods:
        lists = ranked_lists(graph, order, oriented)
        split = None if oriented else _split(lists, lists.owner)
        size, device = graph.num_vertices, graph.device
        return Neighbourhoods(
            lists, 1, lambda: torch.arange(size, dtype=torch.int32, device=device)[:, None], split, oriented
        )

    return graph.index(("neighbourhoods", order, oriented), build)


def _split(lists: Lists, roots: Tensor) -> Tensor:
    return lists.ptr[:-1].index_add(0, lists.owner, (lists.items < roots).int())


class Batch(NamedTuple):
    """Neighbourhoods to work on, with the bytes that they may use and their share of the whole job."""

    hoods: Neighbourhoods
    budget: int
    share: float

    def with_part(self, part: Neighbourhoods) -> "Batch":
        return Batch(part, self.budget, self.share * part.num_rows / max(self.hoods.num_rows, 1))


def tops(
    graph: Graph, plan: Plan, shard: Shard, budget: int, oriented: bool = True, end: int | None = None
) -> Iterator[Batch]:
    """Level 1 for a shard's roots, or those of them before `end`, in batches that leave room for the rest."""
    order = str(plan.order)
    if plan.blocks:
        shelf, budget = host_lists(graph, oriented, budget), budget - 2 * (budget // PAGE_SHARE)
    elif shard.whole:
        whole = of_graph(graph, order, oriented)
        hoods = whole if end is None else graph.index(("first", order, oriented, end), lambda: whole.part(0, end))
        yield Batch(hoods, budget, 1.0)
        return
    else:
        shelf = Shelf(*ranked_lists(graph, order, oriented)[:2], on_host=False)
    for page, share in pages(shelf, shard.roots(graph.num_vertices, shelf.ptr.device, 0, end), ROW_BYTES, budget):
        held = TOP_BYTES * (len(page.items) + len(page.vertices))
        yield Batch(Neighbourhoods.of_page(page, oriented), budget - held, share)


class Prober(NamedTuple):
    """Intersects neighbourhoods with the graph, as a plan says."""

    adjacency: Adjacency | Heads
    plan: Plan
    share_root: bool

    @classmethod
    def of(cls, graph: Graph, plan: Plan, oriented: bool = True, share_root: bool = False) -> "Prober":
        if plan.blocks and plan.memory:
            shelf = host_lists(graph, oriented, plan.memory)
            return cls(Heads(shelf, plan.intersection, plan.memory // PAGE_SHARE), plan, False)
        return cls(
            adjacency(graph, str(plan.order), oriented, plan.intersection, bool(plan.hub_matrix)), plan, share_root
        )

    def rows(self, hoods: Neighbourhoods) -> Rows:
        """Every row, in the order that the plan visits them."""
        return Rows(hoods.lists.owner, hoods.lists.items) if self.share_root or self.plan.blocks else hoods.rows

    def run(self, hoods: Neighbourhoods, rows: Rows, sink: Sink, span: Span = "after") -> None:
        """Send the hits of these rows to the sink."""
        long = hoods.typical_length >= LONG_LIST and not isinstance(span, Until)
        subwarp = 8 if span in ("whole", "before") else 4 if long else 2
        lanes = Lanes(self.plan.subwarp or subwarp, self.plan.warps or 1, self.share_root)
        index = self.adjacency
        for page, visit in index.visits(rows.head) if isinstance(index, Heads) else [(index, None)]:
            note_launch(probe(hoods.lists, rows, span, page, sink, lanes, counting(), visit), lanes)

    def count_edges(self, batch: Batch) -> int:
        """The edges inside all the neighbourhoods."""
        hoods = batch.hoods
        rows, bitmaps = self.rows(hoods), hoods.tips if self.plan.hub_matrix else None
        with phase("intersect"):
            sums = sinks.new_sums(rows.head)
            self.run(hoods, rows, sinks.total_sink(sums), Until(bitmaps.ends) if bitmaps else "after")
            if bitmaps:
                tips.add_triangles(hoods.lists, bitmaps, sums)
            edges = sinks.total_of(sums)
        advance(batch.share)
        return edges

    def triangles_on_edges(self, hoods: Neighbourhoods) -> Tensor:
        """For each item of the whole graph's oriented lists, as int32."""
        rows = self.rows(hoods)
        with phase("intersect"):
            counts = torch.zeros_like(hoods.lists.items)
            self.run(hoods, rows, sinks.edge_sink(counts, hoods.lists))
            return counts

    def deepen(self, batch: Batch, least: int, levels: int = 1) -> Iterator[Batch]:
        """The next level in batches, without the roots that have fewer than `least` candidates.

        `levels` is how many levels, the next one included, are still to be built and share the budget.
        """
        whole, budget = batch.hoods, batch.budget // (2 * levels + 2)
        for hoods in whole.parts(budget, lambda: whole.lists.ptr.diff().long() * ROW_BYTES, whole.num_rows * ROW_BYTES):
            require(hoods.num_rows * ROW_BYTES, budget, f"a neighbourhood of {hoods.num_rows:,} vertices")
            share = batch.with_part(hoods).share
            with phase("expand"):
                roots = self._select(hoods, least)
                costs = starts_of(roots.sizes + 1, torch.int64)
                total = int(costs[-1])
            for first, end, cost in cut(costs, min(budget // ROW_BYTES, MAX_ROWS), total):
                with phase("expand"):
                    chosen = roots if cost == total else _Roots(*(column[first:end].clone() for column in roots))
                    child = self._lists_of(hoods, chosen, cost - (end - first))
                yield Batch(child, batch.budget - (hoods.num_rows + cost) * ROW_BYTES, share * cost / total)
            advance(0.0 if total else share)

    def _select(self, hoods: Neighbourhoods, least: int) -> "_Roots":
        rows = self.rows(hoods) if hoods.split is None else hoods.candidate_rows
        sizes = candidates = self.hits(hoods, rows, "after")
        keep = candidates >= min(least, hoods.num_rows + 1)
        if hoods.split is not None:
            sizes = self.hits(hoods, rows, "whole")
            keep &= (candidates > 0) | (sizes == 0)  # Otherwise an excluded vertex extends the root, and nothing else.
        chosen = keep.nonzero()[:, 0]
        places = chosen.int() if rows.place is None else rows.place[chosen]
        return _Roots(rows.owner[chosen], rows.head[chosen], places, sizes[chosen], candidates[chosen])

    def hits(self, hoods: Neighbourhoods, rows: Rows, span: Span) -> Tensor:
        """How many each row has."""
        counts = torch.empty_like(rows.head)
        self.run(hoods, rows, sinks.count_sink(counts), span)
        return counts

    def _lists_of(self, hoods: Neighbourhoods, roots: "_Roots", size: int) -> Neighbourhoods:
        lists = Lists(starts_of(roots.sizes), new_items(size, roots.sizes.device), roots.sizes.new_empty(size))
        rows = Rows(roots.owner, roots.head, roots.place)
        self.run(hoods, rows, sinks.list_sink(lists), "after" if hoods.split is None else "whole")
        split = None if hoods.split is None else lists.ptr[1:] - roots.candidates
        return Neighbourhoods(
            lists, hoods.level + 1, lambda: torch.column_stack((hoods.roots()[rows.owner], rows.head)), split
        )


def note_launch(work: Tensor | None, lanes: Lanes) -> None:
    """Add the counters of a launch of `probe` or `match`, if it kept any."""
    if work is not None:
        note_work(work, processors(work.device) * min(32, 64 // lanes.warps))


class _Roots(NamedTuple):
    """Rows that become the roots of the next level, with the sizes of their lists and how many are candidates."""

    owner: Tensor
    head: Tensor
    place: Tensor
    sizes: Tensor
    candidates: Tensor
