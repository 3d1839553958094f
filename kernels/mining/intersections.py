"""Four ways to ask which of a block of keys are in a vertex's list, behind one interface.

| Method | Index                                 | Cost of a key in a list of d          |
| ------ | ------------------------------------- | ------------------------------------- |
| merge  | none                                  | each list item meets one block of keys |
| binary | none                                  | log d dependent loads                 |
| hash   | a cuckoo table a list, 12–24 B an item | two independent loads, and no loop    |
| bitmap | a 32-ary trie of bitmaps a list       | one load for each 5 bits of a vertex  |
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from gpm.kernels.graph.csr import CSR, find, open_list
from gpm.kernels.lanes import any_of, ceil_div, jit, popcount, row_max, tl
from gpm.kernels.mining.cuckoo import build_tables, hash_contains, hash_open
from gpm.kernels.mining.scan import Lookup


@dataclass(frozen=True)
class Intersection:
    """A set intersection. Give one as `plan.intersect`, and test it with `gpm.check_intersection`.

    `open` and `contains` are `jit` functions of `gpm.kernels.lanes`, and work on a tile with a row per lane group.
    """

    name: str
    build: Callable[[CSR], tuple[Tensor, ...]]
    """build(lists) -> index. Runs once for a graph, on at least one list; the tensors reach `open` as pointers."""
    open: Any
    """open(index, vertex, live) -> cursor, a tuple. `vertex` is [groups, 1], and means nothing unless `live`."""
    contains: Any
    """contains(cursor, keys, live) -> (found, cursor), with `keys`, `live` and `found` [groups, columns].

    Live keys are vertices, and ascend along a row and from each call to the next. Other keys are arbitrary: no load
    may depend on them, and their `found` is ignored.
    """

    def __hash__(self) -> int:
        """Hashing a `jit` function takes longer than a launch."""
        return hash(self.name)

    @property
    def needs_index(self) -> bool:
        return self.build is not plain_lists

    def lookup(self, lists: CSR) -> Lookup:
        """Build the index of some lists."""
        return Lookup(self.open, self.contains, tuple(self.build(lists.with_owner() if self.needs_index else lists)))


def plain_lists(lists: CSR) -> tuple[Tensor, ...]:
    """The index of a method that needs none."""
    return lists.ptr, lists.items


@jit
def _merge_contains(cursor, keys, live):
    """Walk the list as far as the block's last key, holding each item against the whole block."""
    items, at, end = cursor
    last = row_max(tl.where(live, keys, -1))
    found = live & ~live
    item = tl.load(items + at, at < end, 0x7FFFFFFF)
    while any_of(item <= last):
        found |= keys == item
        at += (item <= last).to(at.dtype)
        item = tl.load(items + at, at < end, 0x7FFFFFFF)
    return found, (items, at, end)


@jit
def binary_contains(cursor, keys, live):
    return find(cursor, keys, live)[0], cursor


def _build_tries(lists: CSR) -> tuple[Tensor, ...]:
    """A node is a bitmap of its children and the place of the first. Node v is the root of list v."""
    depth = ceil_div(int(lists.items.max() | 1).bit_length(), 5) if len(lists.items) else 1
    assert lists.owner is not None
    node, width, used, nodes = lists.owner.long(), lists.num_lists, 0, []
    for shift in range(5 * depth - 5, -1, -5):
        children, node = torch.unique_consecutive((node << 5) | ((lists.items >> shift) & 31), return_inverse=True)
        bits = children.new_zeros(width).index_add_(0, children >> 5, 1 << (children & 31))
        used += width
        first_child = used + torch.searchsorted(children, torch.arange(width, device=node.device) << 5)
        nodes.append((first_child << 32) | bits)
        width = len(children)
    return torch.cat(nodes), lists.ptr.new_tensor([5 * depth])


@jit
def _bitmap_open(index, vertex, live):
    nodes, key_bits = index
    return nodes, tl.load(nodes + vertex, live, 0), tl.load(key_bits)


@jit
def _bitmap_contains(cursor, keys, live):
    nodes, root, shift = cursor
    found = live & (keys.to(tl.int64) >> shift == 0)
    node = root + keys * 0
    while shift > 0:
        shift -= 5
        bits = node.to(tl.int32)
        digit = (keys >> shift) & 31
        found &= (bits >> digit) & 1 != 0
        child = ((node >> 32) & 0xFFFFFFFF) + popcount(bits & ((1 << digit) - 1))
        node = tl.load(nodes + child, found & (shift > 0), 0)
    return found, cursor


INTERSECTIONS = {
    method.name: method
    for method in (
        Intersection("merge", plain_lists, open_list, _merge_contains),
        Intersection("binary", plain_lists, open_list, binary_contains),
        Intersection("hash", build_tables, hash_open, hash_contains),
        Intersection("bitmap", _build_tries, _bitmap_open, _bitmap_contains),
    )
}
