"""The passes over all edges that build a graph's degrees, lists, rows and bit matrices. A lane takes an edge.

Each replaces several of PyTorch's passes, which would take longer together than the sort between them.
"""

import torch
from torch import Tensor

from gpm.kernels.graph.csr import Lists, new_items
from gpm.kernels.lanes import add, ceil_div, groups_per_program, jit, tile, tl
from gpm.kernels.mining.probe import Rows

GROUPS = 1024
# Rows that look in the last HOT_HEADS lists can take BLOCK_ITEMS of the graph at a time. The spans that they read
# over and over then stay in the L2 cache, at the price of reading those lists once a block.
HOT_HEADS, BLOCK_ITEMS = 1 << 16, 1 << 22


@jit
def _places(count, GROUPS: tl.constexpr):
    place = tl.program_id(0).to(tl.int64) * GROUPS + tile(GROUPS, 1, 1)[0]
    return place, place < count


@jit(do_not_specialize=["count", "across", "down", "directed"])
def _survey(count, pairs, across, down, directed, degrees, flawed, GROUPS: tl.constexpr):
    """A run of one first vertex adds to its degree twice: less where it starts, and where it ends."""
    place, live = _places(count, GROUPS)
    pair, later = pairs + place * down, live & (place > 0)
    u, v = tl.load(pair, live, 0), tl.load(pair + across, live, 0)
    last_u, last_v = tl.load(pair - down, later, -1), tl.load(pair - down + across, later, -1)
    rising = (u > last_u) | ((u == last_u) & (v > last_v))
    tl.store(flawed + place * 0, 1, live & ~(rising & ((u < v) | ((u > v) & (directed != 0)))))
    starts, ends = u != last_u, u != tl.load(pair + down, place + 1 < count, -1)
    add(degrees + u, (tl.where(ends, place + 1, 0) - tl.where(starts, place, 0)).to(tl.int32), live & (starts | ends))
    add(degrees + v, 1, live)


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
    add(
        hubs + row.to(tl.int64) * words + ((item >> 5) - first_word), 1 << (item & 31), live & (item >> 5 >= first_word)
    )


@jit(do_not_specialize=["count", "block_items"])
def _row_keys(count, heads, top, keys, block_items, HOT: tl.constexpr, GROUPS: tl.constexpr):
    place, live = _places(count, GROUPS)
    head = tl.load(heads + place, live, 0)
    block = tl.where(head > tl.load(top) - HOT, place.to(tl.int32) // block_items, 0)
    tl.store(keys + place, head + block * HOT, live)


@jit(do_not_specialize=["count"])
def _sorted_rows(count, keys, top, order, owner, rows, HOT: tl.constexpr, GROUPS: tl.constexpr):
    number, live = _places(count, GROUPS)
    key, place, hot = tl.load(keys + number, live, 0), tl.load(order + number, live, 0), tl.load(top) + 1 - HOT
    tl.store(rows.head + number, tl.minimum(key, hot + ((key - hot) & (HOT - 1))), live)
    tl.store(rows.owner + number, tl.load(owner + place, live), live)
    tl.store(rows.place + number, place.to(tl.int32), live)


def _launch(kernel, count: int, *arguments) -> None:
    if count:
        groups = groups_per_program(GROUPS, 1, count)
        kernel[(ceil_div(count, groups),)](count, *arguments, groups)


def degrees_if_clean(pairs: Tensor, size: int, directed: bool) -> Tensor | None:
    """How often each of 0 to size - 1 stands in some pairs, if they are sorted, simple and unless directed ascend."""
    degrees, flawed = pairs.new_zeros(size, dtype=torch.int32), pairs.new_zeros(1, dtype=torch.int32)
    _launch(_survey, len(pairs), pairs, pairs.stride(1), pairs.stride(0), int(directed), degrees, flawed)
    return None if flawed.item() else degrees


def rows_by_head(owner: Tensor, heads: Tensor, in_blocks: bool) -> Rows:
    """Rows in order of their heads; `in_blocks`, the hot ones a block at a time. Places are those in the arguments."""
    rows = Rows(*(torch.empty_like(heads) for _ in range(3)))
    if len(heads):
        top = heads.max()
        _launch(_row_keys, len(heads), heads, top, rows.head, BLOCK_ITEMS if in_blocks else 2**31 - 1, HOT_HEADS)
        keys, order = rows.head.sort(stable=True)
        _launch(_sorted_rows, len(heads), keys, top, order, owner, rows, HOT_HEADS)
    return rows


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
