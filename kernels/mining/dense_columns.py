"""The triangles whose highest vertex is among the last few thousand ranks, by ANDing bitmaps.

In a skewed graph those ranks are the dense columns of the adjacency matrix: they end most long lists. Such a list
gets a bitmap of that part. An edge then costs one AND of two bitmaps in place of a look-up for each of their members.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from gpm.kernels.graph.csr import CSR, lower_bound, open_list
from gpm.kernels.lanes import add, ceil_div, groups_per_program, jit, largest, popcount, tile, tl
from gpm.kernels.mining.sinks import add_to_total

# Estimates for an H100.
WORDS = 64  # Of a bitmap.
EDGE_COST = 32  # The look-ups that take as long as one AND of two bitmaps.
WORTHWHILE = 1 << 27  # The look-ups that take as long as building the bitmaps and launching their kernel.
LANE_WORDS, EDGES_AT_ONCE = 8, tl.constexpr(4)  # For a lane of the kernel that ANDs.


class DenseColumns(NamedTuple):
    bits: Tensor
    """[lists, WORDS], for the lists from `first_list` on."""
    first_list: int
    first_item: int
    """Where that list begins."""
    first_column: int
    ends: Tensor
    """For each of the graph's lists, where the part ends that no bitmap holds."""


@jit(do_not_specialize=["first", "end", "key", "edge_cost"])
def _cut(graph, ends, savings, first, end, key, edge_cost, GROUPS: tl.constexpr):
    """Where each list reaches the dense columns, and the look-ups that its bitmap would save, last list first."""
    vertex = first + tl.program_id(0) * GROUPS + tile(GROUPS, 1, 1)[0]
    live = vertex < end
    cursor = open_list(graph, vertex, live)
    cut = lower_bound(cursor, vertex * 0 + key, live)
    whole, rest = (cursor[2] - cursor[1]).to(tl.int64), (cut - cursor[1]).to(tl.int64)
    tl.store(ends + vertex, cut, live)
    tl.store(savings + (end - 1 - vertex), (whole * whole - rest * rest) // 2 - edge_cost * whole, live)


@jit(do_not_specialize=["first", "end", "first_word"])
def _set_bits(graph, ends, bits, first, end, first_word, WORDS: tl.constexpr, GROUPS: tl.constexpr):
    group, lane = tile(GROUPS, 32, 32)
    vertex = first + tl.program_id(0) * GROUPS + group
    at, stop = tl.load(ends + vertex, vertex < end, 0) + lane, tl.load(graph[0] + vertex + 1, vertex < end, 0)
    left = largest(stop - at)
    while left > 0:
        item = tl.load(graph[1] + at, at < stop, 0)
        add(bits + (vertex - first).to(tl.int64) * WORDS + ((item >> 5) - first_word), 1 << (item & 31), at < stop)
        at += 32
        left -= 32


@jit
def _bitmap_at(bits, first, items, at, stop, word):
    """The bitmap of the vertex at a place in a list, or nothing past the list's end."""
    head = tl.load(items + at, at < stop, first)
    return tl.load(bits + (head - first).to(tl.int64) * word.shape[1] + word, at < stop, 0)


@jit(do_not_specialize=["first", "end"])
def _and_bitmaps(
    graph, bits, first, end, sums, WORDS: tl.constexpr, SUBWARP: tl.constexpr, GROUPS: tl.constexpr, TEAM: tl.constexpr
):
    """TEAM lane groups share a list, and take its edges in pairs: a full adder halves the population counts."""
    group, word = tile(GROUPS, WORDS, SUBWARP)
    vertex = first + tl.program_id(0) * (GROUPS // TEAM) + group // TEAM
    items, at, stop = open_list(graph, vertex, vertex < end)
    own = tl.load(bits + (vertex - first).to(tl.int64) * WORDS + word, vertex < end, 0)
    twos, ones = own * 0, own * 0
    left = largest(stop - at)
    at += group % TEAM
    while left > 0:
        for n in tl.static_range(0, EDGES_AT_ONCE, 2):
            a = own & _bitmap_at(bits, first, items, at + n * TEAM, stop, word)
            b = own & _bitmap_at(bits, first, items, at + (n + 1) * TEAM, stop, word)
            twos += popcount((a & b) | (ones & (a ^ b)))
            ones ^= a ^ b
        at += EDGES_AT_ONCE * TEAM
        left -= EDGES_AT_ONCE * TEAM
    add_to_total(sums, 2 * twos.to(tl.int64) + popcount(ones))


def dense_columns(graph: CSR, budget: int) -> DenseColumns | None:
    """Bitmaps for as many of the last lists of an oriented graph as gain from them and fit the budget, if any do."""
    size, ptr = graph.num_lists, graph.ptr
    first, first_word = max(size - budget // (4 * WORDS + 16), 0), ceil_div(size, 32) - WORDS
    if first == size:
        return None
    ends, savings = ptr[1:].clone(), ptr.new_empty(size - first, dtype=torch.int64)
    groups = groups_per_program(128, 1, size - first)
    _cut[(ceil_div(size - first, groups),)](graph[:2], ends, savings, first, size, 32 * first_word, EDGE_COST, groups)
    saved, last = savings.cumsum_(0).max(0, keepdim=True)
    saved, last, first_item = torch.cat((saved, last, ptr[size - 1 - last])).tolist()
    if saved < WORTHWHILE:
        return None
    first = size - 1 - int(last)
    ends[:first] = ptr[1 : first + 1]
    bits, groups = ptr.new_zeros((size - first, WORDS)), groups_per_program(4, 32, size - first)
    _set_bits[(ceil_div(size - first, groups),)](graph[:2], ends, bits, first, size, first_word, WORDS, groups)
    return DenseColumns(bits, first, int(first_item), 32 * first_word, ends)


def add_triangles(graph: CSR, dense: DenseColumns, sums: Tensor) -> None:
    """Add up the triangles whose highest vertex is in the bitmap of their lowest one."""
    subwarp, lists = WORDS // LANE_WORDS, graph.num_lists - dense.first_list
    team = 32 // subwarp
    groups = groups_per_program(team, WORDS, lists * team)
    _and_bitmaps[(ceil_div(lists, groups // team),)](
        graph[:2], dense.bits, dense.first_list, graph.num_lists, sums, WORDS, subwarp, groups, team, num_warps=1
    )
