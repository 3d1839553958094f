"""Compressed sparse rows (CSR): sorted lists of vertices, stored end to end, and how kernels search them.

Both a graph's neighbour lists and the candidate sets of a search have this form.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from gpm.kernels.lanes import jit, largest, tl

MAX_INT32_ITEMS = 2**31 - 2**16  # The margin lets a kernel step past the end of a list.


class CSR(NamedTuple):
    """List i is items[ptr[i]:ptr[i + 1]], ascending."""

    ptr: Tensor
    """int32, or int64 in a graph of more than MAX_INT32_ITEMS items."""
    items: Tensor
    """int32, made by `new_items`, since kernels read it 16 bytes at a time."""
    owner: Tensor | None = None
    """If it has been built, owner[j] is the list that holds items[j]. Without it, kernels search `ptr`."""

    @property
    def num_lists(self) -> int:
        return len(self.ptr) - 1

    def with_owner(self) -> "CSR":
        return self if self.owner is not None else self._replace(owner=owners(self.ptr, len(self.items)))

    def part(self, first: int, end: int) -> "CSR":
        """Lists first to end - 1, numbered from zero, with int32 offsets."""
        start, stop = self.ptr[first : end + 1 : max(end - first, 1)].expand(2).tolist()
        if first == 0:
            return CSR(self.ptr[: end + 1].int(), self.items[:stop], None if self.owner is None else self.owner[:stop])
        items = new_items(stop - start, self.ptr.device).copy_(self.items[start:stop])
        owner = None if self.owner is None else self.owner[start:stop] - first
        return CSR((self.ptr[first : end + 1] - start).int(), items, owner)


def offset_type(items: int) -> torch.dtype:
    """The type of `ptr` for so many items."""
    return torch.int32 if items <= MAX_INT32_ITEMS else torch.int64


def new_items(size: int, device: torch.device) -> Tensor:
    """Room for `size` items, with readable padding after the last."""
    return torch.empty(size + 4, dtype=torch.int32, device=device)[:size]


def starts_of(sizes: Tensor, dtype: torch.dtype = torch.int32) -> Tensor:
    """Where pieces of these sizes start when laid end to end, and where the last one ends."""
    starts = sizes.new_zeros(len(sizes) + 1, dtype=dtype)
    torch.cumsum(sizes, 0, dtype=dtype, out=starts[1:])
    return starts


def owners(ptr: Tensor, size: int) -> Tensor:
    """The list of each of `size` items, given where the lists start."""
    return torch.repeat_interleave(ptr.diff(), output_size=size)


def spans(starts: Tensor, ptr: Tensor, size: int) -> Tensor:
    """The `size` places of some spans, given where each starts, and where it does when they are laid end to end."""
    shifts = (starts - ptr[:-1]).index_select(0, owners(ptr, size))
    return shifts.add_(torch.arange(size, dtype=shifts.dtype, device=shifts.device))


@jit
def open_list(csr, vertex, live):
    """A cursor on a list: the items, and where the list begins and ends."""
    return csr[1], tl.load(csr[0] + vertex, live, 0), tl.load(csr[0] + vertex + 1, live, 0)


@jit
def last_at_most(cursor, keys, live):
    """The place of the last item that is at most each key, or else of the list's beginning.

    All the keys of a list halve it at the same sizes, so a step is a load, a comparison and an addition.
    """
    items, begin, end = cursor
    size = (end - begin).to(tl.int32)
    at = begin + (keys * 0).to(tl.int32)
    longest = largest(tl.where(live, size, 0))
    while longest > 1:
        half = size >> 1
        at = tl.where(tl.load(items + at + half, live) <= keys, at + half, at)
        size -= half
        longest -= longest >> 1
    return at


@jit
def find(cursor, keys, live):
    """Whether each key is in the list, and if so, its place."""
    at = last_at_most(cursor, keys, live)
    live &= at < cursor[2]
    return live & (tl.load(cursor[0] + at, live, 0) == keys), at


@jit
def lower_bound(cursor, keys, live):
    """The place of the first item that is at least each key."""
    at = last_at_most(cursor, keys, live)
    live &= at < cursor[2]
    return at + (live & (tl.load(cursor[0] + at, live, 0) < keys)).to(tl.int32)


@jit
def owner_of(csr, num_lists, place, live):
    """The list that holds each place."""
    if csr.owner is None:
        return last_at_most((csr.ptr, num_lists * 0, num_lists), place, live)
    else:
        return tl.load(csr.owner + place, live, 0)
