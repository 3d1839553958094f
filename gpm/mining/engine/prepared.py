"""`PreparedGraph`: a graph in the order of a job, either resident on the device or paged in from the host.

The engine asks it for roots and for look-ups, which both kinds answer. `placement.py` chooses the kind.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from copy import copy
from typing import Any, Self

import torch
from torch import Tensor

from gpm.errors import PlanError
from gpm.graph.graph import Graph, checksum
from gpm.graph.order import Order, RankedCSR, order_by, ranked_csr
from gpm.kernels.graph.csr import CSR, offset_type
from gpm.kernels.lanes import ceil_div
from gpm.kernels.mining.scan import Adjacency, PageWork, every_key_hits
from gpm.kernels.mining.shared_tables import SharedTables
from gpm.mining.engine import pages
from gpm.mining.engine.adjacency import BINARY, INDEX_BYTES, Indexes
from gpm.mining.engine.pages import HeadPages, Page
from gpm.runtime.context import Context
from gpm.runtime.hooks import VertexOrder
from gpm.runtime.memory import require
from gpm.runtime.plan import Plan

Lookups = Iterator[tuple[Adjacency | SharedTables, PageWork | None]]
"""For each of one or more launches, where it finds the heads' neighbours, and which part of the work it does."""


class PreparedGraph(ABC):
    resident: bool
    """Whether all lists are on the device. Planning asks, since peeling and decompositions need them there."""

    def __init__(self, source: Graph, plan: Plan, context: Context) -> None:
        self.source = source
        """The graph with its labels and directions."""
        plain = source.underlying(context.budget)
        self.graph = plain.on_device() if self.resident else plain.on_host()
        self.plan, self.context = plan, context

    def plan_for(self, job: str, asked: Plan, context: Context, **fields: Any) -> Self:
        """The same graph under a job's plan: what the user `asked` for, and the defaults of the job's other fields."""
        shared = {"subwarp": None, "warps": None, "intersect": None, "hub_matrix": None, "memory": None}
        if asked.intersect == "shared" and asked.hub_matrix:
            raise PlanError("plan.hub_matrix has no effect with plan.intersect=shared; leave it unset")
        plan = asked.complete(job, context, **shared, blocks=not self.resident, **fields)
        return self.with_plan(plan.replace(order=plan.order or "degree"))

    def with_plan(self, plan: Plan) -> Self:
        other = copy(self)
        other.plan = plan
        return other

    def of_subgraph(self, graph: Graph) -> Self:
        """The same for an undirected part of the graph."""
        other = copy(self)
        other.source = other.graph = graph
        return other

    def is_one_page(self, oriented: bool) -> bool:
        """Whether all the roots of a CSR come in one page, which is the CSR itself."""
        return self.resident and offset_type((2 - oriented) * self.graph.num_edges) == torch.int32

    @property
    def best_order(self) -> str:
        """The order with the shortest lists that can be had."""
        return "degeneracy" if self.resident else "degree"

    @property
    def order(self) -> Order:
        return order_by(self.graph, self.plan.order or "degree", self.context)

    @property
    def order_name(self) -> str | tuple[str, int] | None:
        """The order as a checkpoint knows it. A user's order may change under its name, so its ranks are hashed."""
        order = self.plan.order
        return (order.name, checksum(self.order.ranks)) if isinstance(order, VertexOrder) else order

    def ranked(self, oriented: bool) -> RankedCSR:
        """The oriented or the symmetric CSR, where the graph lies."""
        return ranked_csr(self.graph, self.plan.order or "degree", oriented, self.context)

    def places_of(self, ranks: Tensor) -> Tensor:
        """The places in `graph.ids` of some ranks, on their device."""
        return self.order.vertices[ranks.to(self.graph.device)].to(ranks.device)

    def root_pages(self, oriented: bool, end: int, item_bytes: int, context: Context) -> Iterator[tuple[Page, float]]:
        """The lists of the shard's roots before `end`, each page with its share of them."""
        csr = self.ranked(oriented).csr
        roots = context.shard.roots(csr.num_lists, csr.ptr.device, 0, end)
        return ((load(), share) for load, share in pages.page_loads(csr, roots, item_bytes, context))

    @abstractmethod
    def lookups(
        self, oriented: bool, heads: Callable[[], Tensor] | None, numbers: range, keys: float, by_head: bool | None
    ) -> Lookups:
        """How to look up about so many keys. The work has these `numbers`, and `heads` gives the head of each piece.

        `by_head` says whether the work is sorted by head. It is None for a kernel without tables in shared memory.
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

    def __init__(self, source: Graph, plan: Plan, context: Context, indexes: Indexes) -> None:
        super().__init__(source, plan, context)
        self.indexes = indexes

    def root_pages(self, oriented: bool, end: int, item_bytes: int, context: Context) -> Iterator[tuple[Page, float]]:
        """A CSR with int64 offsets is taken a page at a time too, so that a frontier always has int32 ones."""
        csr = self.ranked(oriented).csr
        if not context.shard.whole or not self.is_one_page(oriented):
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
            pages.note_moved(page, context)
            yield page, share

    def lookups(
        self, oriented: bool, heads: Callable[[], Tensor] | None, numbers: range, keys: float, by_head: bool | None
    ) -> Lookups:
        if heads is None:
            own = torch.arange(numbers.start, numbers.stop, dtype=torch.int32, device=self.context.device)
            yield every_key_hits(own), PageWork(own, own, range(len(own)))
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
            pages.note_moved(page, self.for_page)
            yield run, page


def resident_graph(graph: Graph, context: Context, plan: Plan | None = None) -> ResidentGraph:
    """A graph on the device in the order by degree, for a job that cannot be paged."""
    return ResidentGraph(graph, (plan or Plan()).replace(order="degree"), context, Indexes(context.budget // 2))


def repays_tables(plan: Plan, entries: int, lists: CSR) -> bool:
    """Whether so many entries look in some lists often enough to repay hashing those into shared memory."""
    return plan.intersect == "shared" or 4 * entries >= len(lists.items)
