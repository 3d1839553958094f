"""The passes over all edges that build a graph's lists and its hub matrix. A lane takes an edge.

Each replaces several of PyTorch's passes, which would take longer together than the sort between them.
"""

import torch
from torch import Tensor

from gpm.kernels.lanes import add, ceil_div, groups_per_program, jit, tile, tl
from gpm.kernels.lists import Lists, new_items

GROUPS = 1024


@jit
def _places(count, GROUPS: tl.constexpr):
    place = tl.program_id(0).to(tl.int64) * GROUPS + tile(GROUPS, 1, 1)[0]
    return place, place < count


@jit(do_not_specialize=["count", "oriented"])
def _keys(count, edges, ranks, keys, oriented, GROUPS: tl.constexpr):
    place, live = _places(count, GROUPS)
    pair = tl.load(edges + place, live, 0)
    u = tl.load(ranks + (pair & 0xFFFFFFFF), live, 0).to(tl.int64)
    v = tl.load(ranks + (pair >> 32), live, 0).to(tl.int64)
    low, high = tl.minimum(u, v), tl.maximum(u, v)
    tl.store(keys + place, (low << 32) | high, live)
    if oriented == 0:
        tl.store(keys + count + place, (high << 32) | low, live)


@jit(do_not_specialize=["count"])
def _unpack(count, keys, owner, items, GROUPS: tl.constexpr):
    place, live = _places(count, GROUPS)
    key = tl.load(keys + place, live, 0)
    tl.store(owner + place, (key >> 32).to(tl.int32), live)
    tl.store(items + place, key.to(tl.int32), live)


@jit(do_not_specialize=["count", "start", "first_hub", "first_word", "words"])
def _set_hub_bits(count, start, owner, items, hubs, first_hub, first_word, words, GROUPS: tl.constexpr):
    place, live = _places(count, GROUPS)
    row, item = tl.load(owner + start + place, live, 0) - first_hub, tl.load(items + start + place, live, 0)
    add(hubs + row.to(tl.int64) * words + ((item >> 5) - first_word), 1 << (item & 31), live)


def _launch(kernel, count: int, *arguments) -> None:
    if count:
        groups = groups_per_program(GROUPS, 1, count)
        kernel[(ceil_div(count, groups),)](count, *arguments, groups)


def lists_of(edges: Tensor, ranks: Tensor, oriented: bool) -> Lists:
    """The neighbours of each rank, given the rank of each vertex of some distinct edges: all, or the higher ones."""
    keys = edges.new_empty(len(edges) * (2 - oriented), dtype=torch.int64)
    _launch(_keys, len(edges), edges.view(torch.int64), ranks, keys, int(oriented))
    keys = torch.unique(keys)  # A sort that carries no indices along.
    owner, items = edges.new_empty(len(keys)), new_items(len(keys), edges.device)
    _launch(_unpack, len(keys), keys, owner, items)
    vertices = torch.arange(len(ranks) + 1, dtype=torch.int32, device=edges.device)
    return Lists(torch.searchsorted(owner, vertices, out_int32=True), items, owner)


def hub_bits(lists: Lists, first_hub: int, first_column: int) -> Tensor:
    """A row of bits for each list from `first_hub` on, from `first_column`, a multiple of 32."""
    size, start = lists.num_lists, int(lists.ptr[first_hub])
    hubs = lists.ptr.new_zeros((size - first_hub, ceil_div(size - first_column, 32)))
    shape = first_hub, first_column // 32, hubs.shape[1]
    _launch(_set_hub_bits, len(lists.items) - start, start, lists.owner, lists.items, hubs, *shape)
    return hubs
