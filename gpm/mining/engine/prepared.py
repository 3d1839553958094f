"""`PreparedGraph`: a graph in the order of a job, either resident on the device or paged in from the host.

The rest of the engine asks it for roots and for look-ups, and never needs to know which kind it has.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from copy import copy
from typing import Any, Self

import torch
from torch import Tensor

from gpm.errors import BudgetError, PlanError
from gpm.graph.footprint import fits, footprint
from gpm.graph.graph import Graph
from gpm.graph.order import Order, RankedCSR, order_by, ranked_csr
from gpm.graph.vertices import bytes_on
from gpm.kernels.graph.csr import CSR, offset_type
from gpm.kernels.lanes import ceil_div
from gpm.kernels.mining.scan import Adjacency, Visit, every_key_hits
from gpm.kernels.mining.shared_tables import SharedTables
from gpm.mining.engine import adjacency, pages
from gpm.mining.engine.adjacency import BINARY, INDEX_BYTES, Indexes
from gpm.mining.engine.pages import HeadPages, Page
from gpm.runtime.context import Context
from gpm.runtime.memory import require
from gpm.runtime.plan import Plan

# These plan fields need the whole graph on the device.
RESIDENT_ONLY = {"order": "degeneracy", "hub_matrix": True, "shortcuts": "decompose", "reuse": "prefixes", "peel": True}
PINNED_INDEX_BYTES = 32  # An item's share of the index of an intersection that the plan pins.
PAGES = 4  # Of a graph on the host, this many may be on the device at once: of each CSR, and while the next arrives.

Lookups = Iterator[tuple[Adjacency | SharedTables, Visit | None]]
"""One or more launches that together serve some heads."""


class PreparedGraph(ABC):
    resident: bool
    """Whether all lists are on the device. Planning asks, since peeling and decompositions need them there."""

    def __init__(self, source: Graph, plan: Plan, context: Context) -> None:
        self.source = source
        """The graph with its labels and directions."""
        self.graph = source.underlying()
        self.plan, self.context = plan, context

    def plan_for(self, job: str, asked: Plan, context: Context, **fields: Any) -> Self:
        """The same graph under a job's plan: what the user `asked` for, and the defaults of the job's other fields."""
        shared = {"subwarp": None, "warps": None, "intersect": None, "hub_matrix": None, "memory": None}
        if asked.intersect == "shared" and asked.hub_matrix:
            raise PlanError("plan.hub_matrix has no effect with plan.intersect=shared; leave it unset")
        plan = asked.complete(job, context, **shared, blocks=not self.resident, **fields)
        return self.under(plan.but(order=plan.order or "degree"))

    def under(self, plan: Plan) -> Self:
        other = copy(self)
        other.plan = plan
        return other

    def of_subgraph(self, graph: Graph) -> Self:
        """The same for an undirected part of the graph."""
        other = copy(self)
        other.source = other.graph = graph
        return other

    @property
    def whole_csr(self) -> bool:
        """Whether all the roots of either CSR come in one page, which is the CSR itself."""
        return self.resident and offset_type(2 * self.graph.num_edges) == torch.int32

    @property
    def best_order(self) -> str:
        """The order with the shortest lists that can be had."""
        return "degeneracy" if self.resident else "degree"

    @property
    def order(self) -> Order:
        return order_by(self.graph, str(self.plan.order), self.context)

    def ranked(self, oriented: bool) -> RankedCSR:
        """The oriented or the symmetric CSR, where the graph lies."""
        return ranked_csr(self.graph, str(self.plan.order), oriented, self.context)

    def places_of(self, ranks: Tensor) -> Tensor:
        """The places in `graph.ids` of some ranks, on their device."""
        return self.order.vertices[ranks.to(self.graph.device)].to(ranks.device)

    def root_pages(self, oriented: bool, end: int, item_bytes: int, context: Context) -> Iterator[tuple[Page, float]]:
        """The lists of the shard's roots before `end`, each page with its share of them."""
        csr = self.ranked(oriented).csr
        return pages.pages(csr, context.shard.roots(csr.num_lists, csr.ptr.device, 0, end), item_bytes, context)

    @abstractmethod
    def lookups(
        self, oriented: bool, heads: Callable[[], Tensor] | None, numbers: range, keys: float, by_head: bool | None
    ) -> Lookups:
        """How to look up about so many keys in the lists of some heads, one for each of the `numbers`.

        `by_head` says whether they are sorted, and is None for a kernel that cannot use tables in shared memory.
        """

    @abstractmethod
    def lists_for(
        self, numbers: range, vertices: Callable[[range], Tensor] | None, values: Tensor | None
    ) -> Iterator[tuple[range, Page]]:
        """Runs of some numbered work, each with a page of the symmetric CSR that holds the `vertices` that it reads."""

    @property
    def may_share(self) -> bool:
        """Whether the plan allows tables in shared memory."""
        return self.plan.intersection is None and not self.plan.hub_matrix


class ResidentGraph(PreparedGraph):
    resident = True

    def __init__(self, source: Graph, plan: Plan, context: Context, index_room: int) -> None:
        super().__init__(source, plan, context)
        self.indexes = Indexes(index_room)

    def root_pages(self, oriented: bool, end: int, item_bytes: int, context: Context) -> Iterator[tuple[Page, float]]:
        """A CSR with int64 offsets is taken a page at a time too, so that a frontier always has int32 ones."""
        csr = self.ranked(oriented).csr
        if not context.shard.whole or csr.ptr.dtype != torch.int32:
            return super().root_pages(oriented, end, item_bytes, context)
        return iter([(Page(None, csr if end == csr.num_lists else csr.part(0, end)), 1.0)])

    def adjacency(self, oriented: bool, keys: float) -> Adjacency:
        csr = self.ranked(oriented).csr
        return self.indexes.adjacency(self.graph, csr, oriented, self.plan, keys, self.context)

    def lookups(
        self, oriented: bool, heads: Callable[[], Tensor] | None, numbers: range, keys: float, by_head: bool | None
    ) -> Lookups:
        if by_head and self.may_share:
            yield SharedTables(self.ranked(oriented).csr, self.graph.num_vertices, oriented), None
        else:
            yield self.adjacency(oriented, keys), None

    def lists_for(
        self, numbers: range, vertices: Callable[[range], Tensor] | None, values: Tensor | None
    ) -> Iterator[tuple[range, Page]]:
        yield numbers, Page(None, self.ranked(oriented=False).csr, values)


class PagedGraph(PreparedGraph):
    resident = False

    def __init__(self, source: Graph, plan: Plan, context: Context, page_bytes: int) -> None:
        super().__init__(source, plan, context)
        self.for_page = context.part(budget=page_bytes)
        self.head_pages: dict[bool, HeadPages] = {}

    def root_pages(self, oriented: bool, end: int, item_bytes: int, context: Context) -> Iterator[tuple[Page, float]]:
        for page, share in super().root_pages(oriented, end, item_bytes, context):
            pages.note_moved(context, page.vertices, *page.lists)
            yield page, share

    def lookups(
        self, oriented: bool, heads: Callable[[], Tensor] | None, numbers: range, keys: float, by_head: bool | None
    ) -> Lookups:
        if heads is None:
            own = torch.arange(numbers.start, numbers.stop, dtype=torch.int32, device=self.context.device)
            yield every_key_hits(own), Visit(own, own, range(len(own)))
            return
        intersection = self.plan.intersection or BINARY
        if oriented not in self.head_pages:
            item_bytes = INDEX_BYTES if intersection.needs_index else 4
            self.head_pages[oriented] = HeadPages(self.ranked(oriented).csr, item_bytes, self.for_page)
        for lists, visit in self.head_pages[oriented].visits(heads(), numbers.start):
            if by_head is not None and self.may_share and repays_tables(self.plan, len(visit.span), lists):
                yield SharedTables(lists, self.graph.num_vertices, oriented), visit
            else:
                yield Adjacency(intersection.lookup(lists)), visit

    def lists_for(
        self, numbers: range, vertices: Callable[[range], Tensor] | None, values: Tensor | None
    ) -> Iterator[tuple[range, Page]]:
        csr, runs, budget = self.ranked(oriented=False).csr, [numbers], self.for_page.budget
        item_bytes = 8  # An item and its value, or a list's start and its vertex.
        while runs:
            run = runs.pop()
            wanted = csr.items.new_zeros(1) if vertices is None else vertices(run).to(csr.ptr.device)
            cost = int(pages.page_costs(csr, wanted)[-1])
            if (pieces := ceil_div(cost, min(budget // item_bytes, pages.MAX_ITEMS) or 1)) > 1 and len(run) > 1:
                size = ceil_div(len(run), pieces)
                runs += [run[first : first + size] for first in range(0, len(run), size)]
                continue
            require(cost * item_bytes, budget, f"reading {cost:,} neighbours for one partial match")
            page = pages.take(csr, wanted, cost - len(wanted), self.for_page, values)
            pages.note_moved(self.for_page, page.vertices, *page.lists, page.values)
            yield run, page


def resident_graph(graph: Graph, context: Context, plan: Plan | None = None) -> ResidentGraph:
    """A graph on the device in the order by degree, for a job that cannot be paged."""
    return ResidentGraph(graph, (plan or Plan()).but(order="degree"), context, context.budget // 2)


def repays_tables(plan: Plan, entries: int, lists: CSR) -> bool:
    """Whether so many entries look in some lists often enough to repay hashing those into shared memory."""
    return plan.intersect == "shared" or 4 * entries >= len(lists.items)


def pinned_to_device(asked: Plan, **more: Any) -> str | None:
    """The field of a plan, if any, that keeps a graph from being paged."""
    pinned = (name for name, value in (RESIDENT_ONLY | more).items() if getattr(asked, name) == value)
    return next((f"plan.{name}={str(getattr(asked, name)).lower()}" for name in pinned), None)


def prepare(
    graph: Graph, asked: Plan, context: Context, oriented: bool, paged: bool = False, **resident_only: Any
) -> tuple[PreparedGraph, Context]:
    """Place a graph for a job, and return it with the context of the job's search.

    An `oriented` job needs no symmetric CSR. Half of a user's budget is for the search, and half for the graph with
    its indexes, or for its pages. So a larger budget never leaves the search less.
    """
    pinned, half = pinned_to_device(asked, **resident_only), context.budget // 2
    if asked.blocks and pinned:
        raise PlanError(f"{pinned} needs the whole graph on the device, unlike plan.blocks=true")
    needed = footprint(graph, oriented)
    if asked.memory and asked.blocks is False:  # The budget leaves the graph out.
        search, index_room, resident = context.budget, Context.begin(context.device).budget // 2, True
    elif asked.memory:
        search, index_room, resident = half, half - needed, fits(graph, oriented, context.budget)
    else:
        # What the graph holds already is not free, but serves this job or can be dropped.
        available = context.budget + (bytes_on(context.device, graph) if 16 * needed > context.budget else 0)
        spare = max(available - needed, context.budget // 8)
        index_room = min(spare // 2, adjacency.most_bytes(graph))
        search = spare - index_room
        resident = needed <= available * 7 // 8 or asked.blocks is False or pinned is not None
        if available > context.budget:
            graph.trim_indexes(needed + index_room, context.device)
    if pinned and not resident:
        raise BudgetError(
            f"{pinned} needs the whole graph on the device, which plan.memory cannot hold; "
            "with plan.blocks=false, the budget leaves the graph out"
        )
    if asked.intersection and asked.intersection.needs_index and not pinned and asked.blocks is None:
        items = graph.num_edges * (2 - oriented)
        room = index_room if asked.memory else search
        resident &= PINNED_INDEX_BYTES * items <= room and offset_type(items) == torch.int32
    if asked.memory and asked.blocks is None:  # Whichever way it goes, the counter is there to be read.
        context.add_counts(bytes_moved=0)
    if resident and not (paged or asked.blocks):
        context = context.part(budget=search)
        return ResidentGraph(graph.on_device(), asked, context, index_room), context
    return PagedGraph(graph.on_host(), asked, context.part(budget=half), half // PAGES), context.part(budget=half)
