"""Passes over a graph's edges: checking them, turning them into sort keys, and finding them in a CSR.

Each replaces several of PyTorch's passes, which would take longer together than the sort between them.
"""

import torch
from torch import Tensor

from gpm.kernels.graph.csr import CSR, find, open_list
from gpm.kernels.graph.flat import elements, launch
from gpm.kernels.lanes import add, jit, tl


@jit(do_not_specialize=["count", "across", "down", "directed"])
def _survey(count, pairs, across, down, directed, degrees, flawed, GROUPS: tl.constexpr):
    """A run of pairs with one first vertex adds its length to that vertex's degree, in two atomics at its ends."""
    place, live = elements(count, GROUPS)
    pair, later = pairs + place * down, live & (place > 0)
    u, v = tl.load(pair, live, 0), tl.load(pair + across, live, 0)
    last_u, last_v = tl.load(pair - down, later, -1), tl.load(pair - down + across, later, -1)
    rising = (u > last_u) | ((u == last_u) & (v > last_v))
    tl.store(flawed + place * 0, 1, live & ~(rising & ((u < v) | ((u > v) & (directed != 0)))))
    starts, ends = u != last_u, u != tl.load(pair + down, place + 1 < count, -1)
    add(degrees + u, (tl.where(ends, place + 1, 0) - tl.where(starts, place, 0)).to(tl.int32), live & (starts | ends))
    add(degrees + v, 1, live)


def degrees_if_clean(pairs: Tensor, size: int, directed: bool) -> Tensor | None:
    """How often each of 0 to size - 1 stands in some pairs, if they are sorted, simple and unless directed ascend."""
    degrees, flawed = pairs.new_zeros(size, dtype=torch.int32), pairs.new_zeros(1, dtype=torch.int32)
    launch(_survey, len(pairs), pairs, pairs.stride(1), pairs.stride(0), int(directed), degrees, flawed)
    return None if flawed.item() else degrees


@jit
def _ranked_ends(edges, ranks, place, live):
    """The lower and the higher rank of an edge, which is read as one int64."""
    pair = tl.load(edges + place, live, 0)
    u, v = pair.to(tl.int32), (pair >> 32).to(tl.int32)
    if ranks is not None:
        u, v = tl.load(ranks + u, live, 0), tl.load(ranks + v, live, 0)
    return tl.minimum(u, v), tl.maximum(u, v)


@jit(do_not_specialize=["count", "oriented"], do_not_specialize_on_alignment=["edges"])
def _keys(count, edges, ranks, keys, oriented, GROUPS: tl.constexpr):
    place, live = elements(count, GROUPS)
    low, high = _ranked_ends(edges, ranks, place, live)
    tl.store(keys + place, (low.to(tl.int64) << 32) | high, live)
    if oriented == 0:
        tl.store(keys + count + place, (high.to(tl.int64) << 32) | low, live)


def arc_keys(edges: Tensor, ranks: Tensor | None, oriented: bool) -> Tensor:
    """tail << 32 | head for the arc from each edge's lower rank to its higher, and unless `oriented` the arc back.

    Without `ranks`, the ends of the edges are ranks already.
    """
    keys = edges.new_empty(len(edges) * (2 - oriented), dtype=torch.int64)
    launch(_keys, len(edges), edges.view(torch.int64), ranks, keys, int(oriented))
    return keys


@jit(do_not_specialize=["count"])
def _gather(count, edges, ranks, csr, values, gathered, GROUPS: tl.constexpr):
    place, live = elements(count, GROUPS)
    low, high = _ranked_ends(edges, ranks, place, live)
    at = find(open_list(csr, low, live), high, live)[1]
    tl.store(gathered + place, tl.load(values + at, live, 0), live)


def values_by_edge(edges: Tensor, ranks: Tensor, oriented: CSR, values: Tensor) -> Tensor:
    """From a value for each item of the oriented CSR, an int64 for each of some edges of the graph."""
    gathered = edges.new_empty(len(edges), dtype=torch.int64)
    launch(_gather, len(edges), edges.view(torch.int64), ranks, oriented[:2], values, gathered)
    return gathered
