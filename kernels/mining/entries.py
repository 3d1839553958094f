"""The entries of a CSR that a launch of `probe` works on, and the counting sort that groups them by head.

An *entry* is one item of one list. Its *owner* is the list, its *place* is its index in `items`, and its *head* is
the vertex that stands there.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from gpm.kernels.graph.csr import CSR, lower_bound, open_list, owner_of
from gpm.kernels.graph.flat import elements, launch
from gpm.kernels.lanes import add, ceil_div, jit, tl

# Atomics on one cache line take turns, and the most frequent heads have consecutive ranks. So the counters of the
# counting sort form a table of this many rows, which the heads fill column by column.
COUNTER_ROWS = tl.constexpr(1024)
GROUPING_BYTES = 12  # For an entry, while it is sorted.


class Entries(NamedTuple):
    """Some entries of a CSR, in the order in which they are worked on."""

    size: int
    pairs: Tensor | None = None
    """owner << 32 | place for each entry. None stands for all the items of the CSR, in order."""
    by_head: bool = False
    """Whether they are sorted by head."""
    heads: Tensor | None = None
    """Other vertices to use as the heads."""

    @classmethod
    def of(cls, owner: Tensor, place: Tensor, heads: Tensor | None = None) -> "Entries":
        return cls(len(owner), torch.stack((place, owner), dim=1).view(torch.int64)[:, 0], heads=heads)

    def take(self, numbers: Tensor, csr: CSR) -> "Entries":
        """The entries with these ascending numbers."""
        if self.pairs is not None:
            return Entries(len(numbers), self.pairs[numbers], self.by_head)
        places = numbers.int()
        owner = csr.owner[places] if csr.owner is not None else torch.bucketize(places, csr.ptr[1:], right=True).int()
        return Entries.of(owner, places)

    def part(self, first: int, end: int) -> "Entries":
        """A run of listed entries. It is a copy, since a kernel is compiled for the alignment of its arrays."""
        if end - first == self.size:
            return self
        pairs, heads = (None if each is None else each[first:end].clone() for each in (self.pairs, self.heads))
        return Entries(end - first, pairs, self.by_head, heads)

    def owners(self, csr: CSR) -> Tensor:
        return csr.with_owner().owner if self.pairs is None else self.pairs.view(torch.int32)[1::2]  # type: ignore[return-value]

    def places(self) -> Tensor | slice:
        return slice(None) if self.pairs is None else self.pairs.view(torch.int32)[::2]

    def heads_in(self, csr: CSR) -> Tensor:
        return csr.items[self.places()] if self.heads is None else self.heads


@jit
def load_entry(csr, num_lists, pairs, number, live):
    """The owner and the place of an entry."""
    if pairs is None:
        return owner_of(csr, num_lists, number, live), number
    else:
        pair = tl.load(pairs + number, live, 0)
        return (pair >> 32).to(tl.int32), pair.to(tl.int32)


@jit(do_not_specialize=["count", "columns", "skip_place", "skip_head"])
def _take_slots(count, items, pairs, sizes, columns, skip_place, skip_head, slots, GROUPS: tl.constexpr):
    """Each entry takes the next slot of its head."""
    number, live = elements(count, GROUPS)
    place = number if pairs is None else tl.load(pairs + number, live, 0) & 0xFFFFFFFF
    head = tl.load(items + place, live, 0)
    wanted = live & ((place < skip_place) | (head < skip_head))
    slot = add(sizes + (head & (COUNTER_ROWS - 1)) * columns + head // COUNTER_ROWS, 1, wanted)
    tl.store(slots + number, tl.where(wanted, slot, -1), live)


@jit(do_not_specialize=["count", "num_lists"])
def _scatter(count, csr, num_lists, pairs, ends, slots, grouped, GROUPS: tl.constexpr):
    number, live = elements(count, GROUPS)
    slot = tl.load(slots + number, live, -1)
    owner, place = load_entry(csr, num_lists, pairs, number.to(tl.int32), slot >= 0)
    end = tl.load(ends + tl.load(csr.items + place, slot >= 0, 0), slot >= 0, 0)
    tl.store(grouped + (end - 1 - slot), (owner.to(tl.int64) << 32) | place, slot >= 0)


def group_by_head(csr: CSR, entries: Entries, num_vertices: int, skip: tuple[int, int] | None = None) -> Entries:
    """The entries sorted by head. `skip` is a place and a head: an entry that is past both is left out."""
    columns = ceil_div(num_vertices, COUNTER_ROWS.value)
    sizes, slots = csr.items.new_zeros((COUNTER_ROWS.value, columns)), csr.items.new_empty(entries.size)
    launch(_take_slots, entries.size, csr.items, entries.pairs, sizes, columns, *(skip or (2**31 - 1, 0)), slots)
    ends = sizes.T.reshape(-1).cumsum(0, dtype=torch.int32)
    grouped = csr.items.new_empty(int(ends[-1]) if skip else entries.size, dtype=torch.int64)
    launch(_scatter, entries.size, csr, csr.num_lists, entries.pairs, ends, slots, grouped)
    return Entries(len(grouped), grouped, by_head=True)


@jit(do_not_specialize=["count"], do_not_specialize_on_alignment=["vertices"])
def _excluded_ends(count, csr, vertices, ends, GROUPS: tl.constexpr):
    number, live = elements(count, GROUPS)
    vertex = number.to(tl.int32) if vertices is None else tl.load(vertices + number, live, 0)
    tl.store(ends + number, lower_bound(open_list(csr, number, live), vertex, live), live)


def excluded_ends(csr: CSR, vertices: Tensor | None) -> Tensor:
    """Where the lower-ranked neighbours end in the lists of some vertices, or with None, of the first vertices."""
    ends = csr.ptr.new_empty(csr.num_lists)
    launch(_excluded_ends, csr.num_lists, csr[:2], vertices, ends)
    return ends
