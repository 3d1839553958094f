"""Sorted lists of vertices, stored end to end: the form in which kernels read graphs and neighbourhoods."""

from typing import NamedTuple

import torch
from torch import Tensor


class Lists(NamedTuple):
    """List i is items[ptr[i]:ptr[i + 1]], ascending, and owner[j] is the list that holds items[j]. All are int32."""

    ptr: Tensor
    items: Tensor
    """Made by `new_items`, since kernels read it 16 bytes at a time."""
    owner: Tensor

    @property
    def num_lists(self) -> int:
        return len(self.ptr) - 1

    def part(self, first: int, end: int) -> "Lists":
        """Lists first to end - 1, numbered from zero."""
        start, stop = self.ptr[[first, end]].tolist()
        if first == 0:
            return Lists(self.ptr[: end + 1], self.items[:stop], self.owner[:stop])
        items = new_items(stop - start, self.ptr.device).copy_(self.items[start:stop])
        return Lists(self.ptr[first : end + 1] - start, items, self.owner[start:stop] - first)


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
