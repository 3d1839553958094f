"""A graph's lists on the host, in degree order, and the *pages* of them that visit the device."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor

from gpm.graph.adjacency import lookup_of
from gpm.graph.cleaning import count_ends
from gpm.graph.graph import Graph
from gpm.graph.order import order_by
from gpm.kernels.graph.csr import Lists, new_items, owners, spans, starts_of
from gpm.kernels.mining.intersections import Intersection, plain_lists
from gpm.kernels.mining.probe import Adjacency, Visit
from gpm.runtime import host
from gpm.runtime.device import pick_device
from gpm.runtime.memory import cut, require
from gpm.runtime.trace import add_counts, phase

PAGE_SHARE = 8  # A page of heads gets this fraction of the budget. One is in use while the next arrives.
MAX_ITEMS = 1 << 28  # In a page, so that places stay int32.
INDEX_BYTES = 96  # For an item or a list, at the peak of building any intersection's index.
# The host gathers lists about this many times more slowly than the bus moves them, so a block travels whole if
# one in so many of its lists is wanted.
GATHER_COST = 32


class Shelf(NamedTuple):
    """Lists that pages are taken from, on the host or on the device."""

    ptr: Tensor
    items: Tensor
    kinds: Tensor | None = None
    """What the matcher knows of each item."""
    on_host: bool = True


class Page(NamedTuple):
    """Some vertices' lists on the device, without their owners."""

    vertices: Tensor
    ptr: Tensor
    items: Tensor
    kinds: Tensor | None

    def lists(self) -> Lists:
        return Lists(self.ptr, self.items, owners(self.ptr, len(self.items)))


def host_lists(graph: Graph, oriented: bool, budget: int) -> Shelf:
    """`ranked_lists` by degree for a graph on the host, sorted through the device within a budget."""

    def build() -> Shelf:
        device, size, n = pick_device(), host.keys_at_once(budget), graph.num_vertices
        near = device if 4 * n <= budget // 8 else host.HOST  # Where a number for each vertex has room.

        def chunks() -> Iterator[Tensor]:
            return (host.upload([edges], near) for edges in graph.edges.split(size // 2))

        if "degrees" not in vars(graph):
            graph._degrees = count_ends(chunks(), n, near).cpu()
        ranks = order_by(graph, "degree").ranks.to(near)

        def keys(edges: Tensor) -> Tensor:
            pairs = ranks[edges]
            both = pairs.view(torch.int64)[:, 0], pairs.flip(1).view(torch.int64)[:, 0]
            return torch.minimum(*both) if oriented else torch.cat(both)

        items = host.host_array(graph.num_edges * (2 - oriented), torch.int32, pinned=True)
        sizes, used = torch.zeros(n, dtype=torch.int64), 0
        for block in host.sorted_blocks(map(keys, chunks()), size, device):
            tails, counts = torch.unique_consecutive(block >> 32, return_counts=True)
            sizes.index_add_(0, tails.cpu(), counts.cpu())
            host.copy_to_host(items[used : used + len(block)], block.int())
            used += len(block)
        return Shelf(starts_of(sizes, torch.int64), items)

    with phase("partition"):
        return graph.index(("host lists", oriented), build)


def costs_of(shelf: Shelf, vertices: Tensor) -> Tensor:
    """Where these vertices' lists start in a page, counting one more item for each list."""
    return starts_of(shelf.ptr[vertices + 1] - shelf.ptr[vertices] + 1, torch.int64)


def pages(shelf: Shelf, vertices: Tensor, item_bytes: int, budget: int) -> Iterator[tuple[Page, float]]:
    """The lists of some ascending vertices, a budget's worth at a time, each with its share of them all."""
    costs = costs_of(shelf, vertices)
    total = int(costs[-1])
    for first, end, cost in cut(costs, min(budget // item_bytes, MAX_ITEMS), total):
        require(cost * item_bytes, budget, f"a list of {cost - 1:,} neighbours")
        yield take(shelf, vertices[first:end], cost - end + first), cost / total


def take(shelf: Shelf, vertices: Tensor, size: int) -> Page:
    """The page of some ascending vertices, whose lists hold `size` items."""
    device, starts = pick_device(), shelf.ptr[vertices]
    ptr = starts_of(shelf.ptr[vertices + 1] - starts)
    if shelf.on_host and int(vertices[-1] - vertices[0]) < len(vertices):
        places: Tensor | slice = slice(int(starts[0]), int(starts[0]) + size)
    else:
        places = spans(starts, ptr, size)
    items = new_items(size, device).copy_(shelf.items[places], non_blocking=True)
    page = Page(vertices.to(device), ptr.to(device), items, None)
    if shelf.kinds is not None:
        page = page._replace(kinds=shelf.kinds[places].to(device))
    if shelf.on_host:
        add_counts(bytes_moved=sum(array.nbytes for array in page if array is not None))
    return page


class Heads:
    """The adjacency of a graph on the host. Rows are sorted by head, and visit the pages that hold their heads."""

    def __init__(self, shelf: Shelf, intersection: Intersection, budget: int) -> None:
        self.shelf, self.intersection, self.device = Shelf(shelf.ptr, shelf.items), intersection, pick_device()
        self.item_bytes, self.budget = 4 if intersection.build is plain_lists else INDEX_BYTES, budget
        costs = shelf.ptr + torch.arange(len(shelf.ptr))
        blocks = cut(costs, min(budget // self.item_bytes, MAX_ITEMS), int(costs[-1]))
        self.cuts = [0, *(end for _, end, _ in blocks)]
        self.cuts_on_device = torch.tensor(self.cuts, dtype=torch.int32, device=self.device)
        self.blocks: dict[int, tuple[Tensor, Tensor]] = {}
        self.last: tuple[int, Adjacency] | None = None

    def visits(self, heads: Tensor, first_task: int = 0) -> Iterator[tuple[Adjacency, Visit]]:
        """Pages that hold all these heads, each with the rows that look in it."""
        heads, tasks = heads.sort()
        tasks = tasks.int().add_(first_task)
        ends = torch.searchsorted(heads, self.cuts_on_device).tolist()
        numbers = heads - self.cuts_on_device[torch.bucketize(heads, self.cuts_on_device, right=True) - 1]
        waiting = 0  # The rows from here on want few lists of their blocks.
        for block, (first, end) in enumerate(pairwise(ends)):
            if (end - first) * GATHER_COST >= self.cuts[block + 1] - self.cuts[block]:
                yield from self._gathered(heads, tasks, numbers, range(waiting, first))
                yield self._block(block), Visit(tasks, numbers, range(first, end))
                waiting = end
        yield from self._gathered(heads, tasks, numbers, range(waiting, len(heads)))

    def _gathered(
        self, heads: Tensor, tasks: Tensor, numbers: Tensor, rows: range
    ) -> Iterator[tuple[Adjacency, Visit]]:
        if not rows:
            return
        self.last, first = None, rows.start
        for page, _ in pages(
            self.shelf, heads[first : rows.stop].unique_consecutive().cpu(), self.item_bytes, self.budget
        ):
            end = int(torch.searchsorted(heads, page.vertices[-1], right=True))
            numbers[first:end] = torch.searchsorted(page.vertices, heads[first:end], out_int32=True)
            yield self._index(page.ptr, page.items), Visit(tasks, numbers, range(first, end))
            first = end

    def _block(self, block: int) -> Adjacency:
        if block not in self.blocks:
            ptr = self.shelf.ptr[self.cuts[block] : self.cuts[block + 1] + 1]
            items = self.shelf.items[int(ptr[0]) : int(ptr[-1])]
            require(len(items) * self.item_bytes, self.budget, f"a list of {len(items):,} neighbours")
            self.blocks[block] = host.host_array(len(ptr), torch.int32, pinned=True).copy_(ptr - ptr[0]), items
        if self.last is None or self.last[0] != block:
            self.last, (ptr, items) = None, self.blocks[block]
            add_counts(bytes_moved=ptr.nbytes + items.nbytes)
            items = new_items(len(items), self.device).copy_(items, non_blocking=True)
            self.last = block, self._index(ptr.to(self.device, non_blocking=True), items)
        return self.last[1]

    def _index(self, ptr: Tensor, items: Tensor) -> Adjacency:
        owner = items if self.intersection.build is plain_lists else owners(ptr, len(items))
        return Adjacency(lookup_of(self.intersection, Lists(ptr, items, owner)), None, len(ptr) - 1, 0)
