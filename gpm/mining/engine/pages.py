"""Pages: the lists of some vertices, copied from a CSR to the device. This is how a graph on the host is streamed."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor

from gpm.kernels.graph.csr import CSR, new_items, spans, starts_of
from gpm.kernels.mining.scan import PageWork
from gpm.runtime import host
from gpm.runtime.context import Context
from gpm.runtime.memory import cut, require
from gpm.runtime.streaming import streamed

MAX_ITEMS = 1 << 28  # In one page.
# The host gathers scattered lists about this many times more slowly than the bus moves them. So a block of consecutive
# lists travels whole if one in so many of them is wanted.
GATHER_COST = 32


class Page(NamedTuple):
    vertices: Tensor | None
    """Whose lists these are, ascending. None stands for consecutive vertices, whose first the caller knows."""
    lists: CSR
    values: Tensor | None = None
    """A value for each item, if the graph has any."""


def page_costs(csr: CSR, vertices: Tensor) -> Tensor:
    """Where these vertices' lists would start in a page, counting one more item for each list."""
    return starts_of(csr.ptr[vertices + 1] - csr.ptr[vertices] + 1, torch.int64)


def page_loads(
    csr: CSR, vertices: Tensor, item_bytes: int, context: Context
) -> Iterator[tuple[Callable[[], Page], float]]:
    """How to load the lists of some ascending vertices, as many at a time as fit, and each page's share of them."""
    costs = page_costs(csr, vertices)
    total = int(costs[-1])
    for first, end, cost in cut(costs, min(context.budget // item_bytes, MAX_ITEMS), total):
        require(cost * item_bytes, context.budget, f"a list of {cost - 1:,} neighbours")
        yield partial(take, csr, vertices[first:end], cost - end + first, context), cost / total


def take(csr: CSR, vertices: Tensor, size: int, context: Context, values: Tensor | None = None) -> Page:
    """The page of some ascending vertices, whose lists hold `size` items."""
    device, starts = context.device, csr.ptr[vertices]
    ptr = starts_of(csr.ptr[vertices + 1] - starts)
    if int(vertices[-1] - vertices[0]) < len(vertices):
        places: Tensor | slice = slice(int(starts[0]), int(starts[0]) + size)
    else:
        places = spans(starts, ptr, size)
    items = new_items(size, device).copy_(csr.items[places], non_blocking=True)
    return Page(vertices.to(device), CSR(ptr.to(device), items), None if values is None else values[places].to(device))


def note_moved(page: Page, context: Context) -> None:
    arrays = (page.vertices, *page.lists, page.values)
    context.add_counts(bytes_moved=sum(array.nbytes for array in arrays if array is not None))


class HeadPages:
    """Brings the lists of a launch's heads from the host. The work is sorted by head, so each page travels once."""

    def __init__(self, csr: CSR, item_bytes: int, context: Context) -> None:
        self.csr, self.item_bytes, self.context = csr, item_bytes, context
        costs = csr.ptr + torch.arange(len(csr.ptr), device=csr.ptr.device)
        blocks = cut(costs, min(context.budget // item_bytes, MAX_ITEMS), int(costs[-1]))
        self.cuts = [0, *(end for _, end, _ in blocks)]
        """The first vertex of each block of consecutive lists that fills a page."""
        self.cuts_on_device = torch.tensor(self.cuts, dtype=torch.int32, device=context.device)
        self.offsets: dict[int, Tensor] = {}
        self.last: tuple[int, Page] | None = None
        """The last block and its page, which the next launch may want again."""

    def visits(self, heads: Tensor, first_number: int) -> Iterator[tuple[CSR, PageWork]]:
        """Pages that hold all these heads, each with the work that looks in it, which is numbered from a first."""
        heads, numbers = heads.sort()
        numbers, in_page, first = numbers.int().add_(first_number), torch.empty_like(heads), 0
        ends = torch.searchsorted(heads, self.cuts_on_device).tolist()
        for block, page in streamed(self._loads(heads, ends), self.context.device):
            if page.vertices is None:
                end, self.last = ends[block + 1], (block, page)
                in_page[first:end] = heads[first:end] - self.cuts[block]
            else:
                note_moved(page, self.context)
                end, self.last = int(torch.searchsorted(heads, page.vertices[-1], right=True)), None
                in_page[first:end] = torch.searchsorted(page.vertices, heads[first:end], out_int32=True)
            yield page.lists, PageWork(numbers, in_page, range(first, end))
            first = end

    def _loads(self, heads: Tensor, ends: list[int]) -> Iterator[Callable[[], tuple[int, Page]]]:
        """How to load each page: a whole block with its number, or the gathered lists of the heads between those."""

        def gathered(first: int, end: int) -> Iterator[Callable[[], tuple[int, Page]]]:
            if first < end:
                wanted = heads[first:end].unique_consecutive().to(self.csr.ptr.device)
                for load, _ in page_loads(self.csr, wanted, self.item_bytes, self.context):
                    yield lambda load=load: (0, load())  # type: ignore[misc]

        waiting = 0  # The work from here on wants few lists of its blocks.
        for block, (first, end) in enumerate(pairwise(ends)):
            if (end - first) * GATHER_COST >= self.cuts[block + 1] - self.cuts[block]:
                yield from gathered(waiting, first)
                yield partial(self._block, block)
                waiting = end
        yield from gathered(waiting, len(heads))

    def _block(self, block: int) -> tuple[int, Page]:
        if self.last and self.last[0] == block:
            return self.last
        self.last = None
        ptr, device = self.csr.ptr[self.cuts[block] : self.cuts[block + 1] + 1], self.context.device
        items = self.csr.items[int(ptr[0]) : int(ptr[-1])]
        require(len(items) * self.item_bytes, self.context.budget, f"a list of {len(items):,} neighbours")
        if block not in self.offsets:
            self.offsets[block] = host.host_array(len(ptr), torch.int32, pinned=True).copy_(ptr - ptr[0])
        items = new_items(len(items), device).copy_(items, non_blocking=True)
        page = Page(None, CSR(self.offsets[block].to(device, non_blocking=True), items))
        note_moved(page, self.context)
        return block, page
