"""The triangles whose highest vertex is among the last few ranks, by ANDing bitmaps.

In a skewed graph those ranks end most long lists. Such a list keeps that part, its *tip*, as a bitmap too. An edge
then costs one AND of two tips, a lane group's worth of words, in place of a look-up for each key of the tip.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from gpm.kernels.graph.csr import Lists
from gpm.kernels.graph.edges import hub_bits
from gpm.kernels.lanes import ceil_div, groups_per_program, jit, popcount, tile, tl
from gpm.kernels.mining.intersections import lower_bound, open_list
from gpm.kernels.mining.sinks import add_to_total

# Measured on an H100.
WORDS = 64  # Of a tip.
EDGE_COST = 32  # The look-ups that take as long as one AND of tips.
WORTHWHILE = 1 << 25  # The look-ups that take as long as one more launch, and then some.
MAX_LISTS = 1 << 18  # With a tip. Earlier lists are too short to gain.
LANE_WORDS, RUN = tl.constexpr(8), tl.constexpr(8)  # The words that a lane holds, and the edges that it takes.


class Tips(NamedTuple):
    bits: Tensor
    """[lists, WORDS], for the lists from `first` on."""
    first: int
    first_item: int
    ends: Tensor
    """Where each of the graph's lists ends without its tip."""


@jit(do_not_specialize=["first", "end", "key"])
def _cut(ptr, items, ends, first, end, key, GROUPS: tl.constexpr):
    vertex = first + tl.program_id(0) * GROUPS + tile(GROUPS, 1, 1)[0]
    live = vertex < end
    tl.store(ends + vertex, lower_bound(open_list((ptr, items), vertex, live), vertex * 0 + key, live), live)


@jit
def _next_edge(edges, at, word, last, own):
    """An edge's lower end, its tip, and the AND of both tips. The `last` lower end's tip is at hand as `own`."""
    bits, first, owner, items, end = edges
    u, v = tl.load(owner + at, at < end, first) - first, tl.load(items + at, at < end, first) - first
    own = tl.load(bits + u * word.shape[1] + word, u != last, own)
    return u, own, own & tl.load(bits + v * word.shape[1] + word, at < end, 0)


@jit(do_not_specialize=["first", "place", "end"])
def _and_tips(bits, first, owner, items, place, end, sums, GROUPS: tl.constexpr, WORDS: tl.constexpr):
    """A lane group takes a run of edges, in pairs: a full adder halves the population counts."""
    group, word = tile(GROUPS, WORDS, WORDS // LANE_WORDS)
    edges, at = (bits, first, owner, items, end), place + (tl.program_id(0) * GROUPS + group) * RUN
    twos = (group + word) * 0
    ones, own, last = twos, twos, group * 0 - 1
    for n in tl.static_range(0, RUN, 2):
        last, own, a = _next_edge(edges, at + n, word, last, own)
        last, own, b = _next_edge(edges, at + n + 1, word, last, own)
        twos += popcount((a & b) | (ones & (a ^ b)))
        ones ^= a ^ b
    add_to_total(sums, (2 * twos + popcount(ones)).to(tl.int64))


def tips_of(graph: Lists) -> Tips | None:
    """Tips for as many of the last lists of an oriented graph as gain from them, if any do."""
    size, (ptr, items, _) = graph.num_lists, graph
    first, first_column = max(size - MAX_LISTS, 0), (ceil_div(size, 32) - WORDS) * 32
    if len(items) * 16 * WORDS < WORTHWHILE:
        return None
    ends, groups = ptr[1:].clone(), groups_per_program(128, 1, size - first)
    _cut[(ceil_div(size - first, groups),)](ptr, items, ends, first, size, first_column, groups)
    whole, rest = ptr[first:].diff().long(), (ends - ptr[:-1])[first:].long()
    saved, last = ((whole * whole - rest * rest) // 2 - EDGE_COST * whole).flip(0).cumsum(0).max(0)
    saved, last, first_item = torch.stack((saved, last, ptr[size - 1 - last])).tolist()
    if saved < WORTHWHILE:
        return None
    first = size - 1 - int(last)
    ends[:first] = ptr[1 : first + 1]
    return Tips(hub_bits(graph, first, first_column), first, int(first_item), ends)


def add_triangles(graph: Lists, tips: Tips, sums: Tensor) -> None:
    """Add up the triangles whose highest vertex is in the tip of their lowest one's list."""
    end = len(graph.items)
    runs = ceil_div(end - tips.first_item, RUN.value)
    groups = groups_per_program(128 * LANE_WORDS.value // WORDS, WORDS, runs)
    _and_tips[(ceil_div(runs, groups),)](
        tips.bits, tips.first, graph.owner, graph.items, tips.first_item, end, sums, groups, WORDS
    )
