"""The breadth-first top of every search.

A *frontier* holds many partial matches of one size, each with its *candidate set*: the vertices that extend it. For
cliques, level 1 is the graph's own lists, and intersecting a set with the neighbours of one of its members gives a
set of the next level. Frontiers are made in batches that fit the budget, and the batches are taken depth first.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

import torch
from torch import Tensor

from gpm.errors import PlanError
from gpm.kernels.graph.csr import CSR, new_items, owners, spans, starts_of
from gpm.kernels.lanes import processors
from gpm.kernels.mining import shared_tables, sinks
from gpm.kernels.mining.entries import Entries, excluded_ends, group_by_head
from gpm.kernels.mining.probe import Span, probe
from gpm.kernels.mining.scan import Lanes, Sink
from gpm.kernels.mining.shared_tables import SharedTables
from gpm.mining.engine.prepared import PreparedGraph, repays_tables
from gpm.runtime.context import Context
from gpm.runtime.memory import cut, require

B = TypeVar("B")

ENTRY_BYTES = 64  # An item and its owner, and at the peak its counts and the scratch of selecting and sorting.
MAX_ENTRIES = 1 << 28  # In one batch: places stay int32, and a launch stays under a second or so.
# Estimates for an H100.
GROUPING_COST = 1 << 25  # Entries times the longest list: with less work, binary search ends before a sort could.
WHOLE_KEYS = 4  # A whole list has about this many times the keys of the part after an entry.
LONG_LIST = 96  # From this typical length on, four lanes for an entry beat two. Whole lists get eight.


@dataclass(eq=False)
class Frontier:
    """Cliques of `level` vertices, the *roots* of the searches below them, with their candidate sets. All in ranks."""

    sets: CSR
    level: int
    roots: Callable[[], Tensor]
    """The [sets, level] vertices of each root. Totals never ask."""
    split: Tensor | None = None
    """If lower-ranked, *excluded* vertices come first in each set: where its candidates start."""
    is_graph: bool = False
    """Whether `sets` is the graph's whole CSR."""

    @property
    def size(self) -> int:
        """The members of all the sets."""
        return len(self.sets.items)

    def part(self, first: int, end: int) -> "Frontier":
        """Roots first to end - 1."""
        if end - first == self.sets.num_lists:
            return self
        sets, split = self.sets.part(first, end), self.split
        split = None if split is None else split[first:end] - self.sets.ptr[first]
        return replace(self, sets=sets, roots=lambda: self.roots()[first:end], split=split, is_graph=False)


class Batch(NamedTuple):
    """A frontier, with the context that says what its search may spend."""

    frontier: Frontier
    context: Context

    def part(self, first: int, end: int) -> "Batch":
        part = self.frontier.part(first, end)
        return Batch(part, self.context.part(part.size / max(self.frontier.size, 1)))

    def cut(self, costs: Tensor, limit: int) -> Iterator["Batch"]:
        """Runs of roots that cost at most `limit` together. A costlier root is a run by itself."""
        starts = starts_of(costs, torch.int64)
        return (self.part(first, end) for first, end, _ in cut(starts, limit, int(starts[-1])))

    def within(self, entry_bytes: int, allowance: int) -> Iterator["Batch"]:
        """Runs of roots whose entries fit an allowance."""
        whole = self.frontier.size * entry_bytes <= allowance
        for part in [self] if whole else self.cut(self.frontier.sets.ptr.diff(), allowance // entry_bytes):
            require(part.frontier.size * entry_bytes, allowance, f"a set of {part.frontier.size:,} candidates")
            yield part


def roots(prepared: PreparedGraph, context: Context, oriented: bool = True, end: int | None = None) -> Iterator[Batch]:
    """Level 1: the shard's vertices before `end`, with their later neighbours and unless `oriented` the others too."""
    end = prepared.graph.num_vertices if end is None else end
    for (vertices, sets, _), share in prepared.root_pages(oriented, end, ENTRY_BYTES, context):

        def ranks(vertices: Tensor | None = vertices) -> Tensor:
            own = torch.arange(end, dtype=torch.int32, device=context.device) if vertices is None else vertices
            return own[:, None]

        split = None if oriented else excluded_ends(sets, vertices)
        is_graph = vertices is None and end == prepared.graph.num_vertices
        budget = context.budget if vertices is None else context.budget * 3 // 4  # A copied page takes the rest.
        yield Batch(Frontier(sets, 1, ranks, split, is_graph), context.part(share, budget))


def descend(batches: Iterator[B], children: Callable[[B], Iterator[B] | None]) -> Iterator[B]:
    """The batches that have no `children`, depth first. So only one batch of each level is in memory at a time."""
    path = [batches]
    while path:
        if (batch := next(path[-1], None)) is None:
            path.pop()
        elif (below := children(batch)) is None:
            yield batch
        else:
            path.append(below)


def candidate_sets(
    sizes: Tensor, fill: Callable[[range, Sink], None], item_bytes: int, allowance: int, most: int, context: Context
) -> Iterator[tuple[range, CSR, float]]:
    """Store sets whose sizes have been counted, as many at a time as fit an allowance and have `most` items.

    fill(run, sink) sends the members of a run of the sets to a sink. Each run comes with its share of them all.
    """
    costs = starts_of(sizes + 1, torch.int64)
    total = int(costs[-1])
    for first, end, cost in cut(costs, min(allowance // item_bytes, most), total):
        size = cost - (end - first)
        require(cost * item_bytes, min(allowance, item_bytes << 30), f"a set of {size:,} candidates")
        with context.phase("expand"):
            sets = CSR(starts_of(sizes[first:end]), new_items(size, sizes.device), sizes.new_empty(size))
            if size:
                fill(range(first, end), sinks.list_sink(sets))
        yield range(first, end), sets, cost / total
    context.advance(0.0 if total else 1.0)


class Intersector(NamedTuple):
    """Intersects the sets of a frontier with the graph's lists, as the plan says."""

    prepared: PreparedGraph
    oriented: bool = True
    """Which CSR the keys are looked up in."""
    share_root: bool = False
    """Whether the lane groups of a program work on one set together."""

    @classmethod
    def by_plan(cls, prepared: PreparedGraph) -> "Intersector":
        """For a job in which `plan.parallel` says whether a program shares a vertex's edges or takes any."""
        if prepared.plan.parallel == "vertex" and prepared.plan.intersect == "shared":
            raise PlanError("plan.intersect=shared needs plan.parallel=edge")
        return cls(prepared, share_root=prepared.plan.parallel == "vertex")

    def entries(self, batch: Batch, candidates: bool = False, skip: tuple[int, int] | None = None) -> Entries:
        """Every entry, or only the `candidates`. They are sorted by head if that repays the sort.

        It does not in the symmetric CSR, where the lists of hubs are too long for tables in shared memory.
        """
        (frontier, context), prepared = batch, self.prepared
        sets, entries = frontier.sets, Entries(frontier.size)
        if candidates and frontier.split is not None:
            ptr = starts_of(sets.ptr[1:] - frontier.split)
            size = int(ptr[-1])
            entries = Entries.of(owners(ptr, size), spans(frontier.split, ptr, size))
        csr, longest = prepared.ranked(self.oriented)
        pays = self.oriented and frontier.level == 1 and entries.size * longest >= GROUPING_COST
        pays = (pays or prepared.plan.intersect == "shared") and repays_tables(prepared.plan, entries.size, csr)
        if self.share_root or not prepared.resident or not pays:
            return entries
        with context.phase("index"):
            return group_by_head(sets, entries, csr.num_lists, skip)

    def run(self, batch: Batch, entries: Entries, sink: Sink, span: Span = "after", heavy: bool = False) -> None:
        """Send the hits of some entries to a sink. A `heavy` sink has too much state to bound its registers."""
        (frontier, context), plan = batch, self.prepared.plan
        sets, longest = frontier.sets, self.prepared.ranked(self.oriented).longest
        typical = frontier.size / max(sets.num_lists, 1)
        if frontier.level == 1:  # Long lists have more entries, so an entry's list is longer than the mean.
            typical = max(typical, self.prepared.ranked(oriented=True).longest / 3)
        subwarp = plan.subwarp or (8 if span == "whole" else 4 if typical >= LONG_LIST else 2)
        heads, keys = lambda: entries.heads_in(sets), entries.size * typical * (WHOLE_KEYS if span == "whole" else 1)
        for adjacency, visit in self.prepared.lookups(self.oriented, heads, range(entries.size), keys, entries.by_head):
            lanes = Lanes(subwarp, plan.warps or 1, self.share_root)
            if isinstance(adjacency, SharedTables):
                warps, registers = shared_tables.warps_for(longest), None if heavy else shared_tables.REGISTERS
                lanes = lanes._replace(warps=plan.warps or warps, registers=registers)
            note_launch(probe(sets, entries, span, adjacency, sink, lanes, context.counting, visit), lanes, context)

    def hits(self, batch: Batch, entries: Entries, span: Span = "after") -> Tensor:
        """How many hits each entry has."""
        counts = batch.frontier.sets.items.new_empty(entries.size)
        self.run(batch, entries, sinks.count_sink(counts), span)
        return counts

    def expand(self, batch: Batch, min_candidates: int, levels: int = 1) -> Iterator[Batch]:
        """The next level in batches, without the roots that have too few candidates.

        `levels` is how many levels, the next one included, are still to be built and share the budget. With the
        symmetric CSR, a new set also has the members that rank below its root's last vertex.
        """
        allowance = batch.context.budget // (2 * levels + 2)
        for part in batch.within(ENTRY_BYTES, allowance):
            yield from self._expand(part, min_candidates, allowance)

    def _expand(self, batch: Batch, min_candidates: int, allowance: int) -> Iterator[Batch]:
        parent, context = batch
        span: Span = "after" if self.oriented else "whole"
        with context.phase("expand"):
            entries = self.entries(batch, candidates=True)
            sizes = candidates = self.hits(batch, entries, span if parent.split is None else "after")
            keep = candidates >= min(min_candidates, parent.size + 1)
            if parent.split is not None:
                sizes = self.hits(batch, entries, span)
                keep &= (candidates > 0) | (sizes == 0)  # Otherwise only an excluded vertex extends the root.
            chosen = keep.nonzero()[:, 0]
            entries, sizes = entries.take(chosen, parent.sets), sizes[chosen]
            candidates = sizes if parent.split is None else candidates[chosen]

        def fill(run: range, sink: Sink) -> None:
            self.run(batch, entries.part(run.start, run.stop), sink, span)

        for run, sets, share in candidate_sets(sizes, fill, ENTRY_BYTES, allowance, MAX_ENTRIES, context):

            def vertices(run: range = run) -> Tensor:
                own = entries.part(run.start, run.stop)
                return torch.column_stack((parent.roots()[own.owners(parent.sets)], own.heads_in(parent.sets)))

            split = None if parent.split is None else sets.ptr[1:] - candidates[run.start : run.stop]
            child = Frontier(sets, parent.level + 1, vertices, split)
            yield Batch(child, context.part(share, context.budget - 2 * allowance))


def note_launch(work: Tensor | None, lanes: Lanes, context: Context) -> None:
    """Add the counters of a launch that intersects lists, if it kept any."""
    if work is not None:
        context.note_work(work, processors(work.device) * min(32, 64 // lanes.warps))
