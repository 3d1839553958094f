"""Orders of the vertices, and the graph's CSR in each. These are all that a mining job needs of a graph.

Mining works on *ranks*, the places of the vertices in an order. The *oriented* CSR lists only the higher-ranked
neighbours of each rank. That gives every clique one first vertex, and keeps the lists short: at most sqrt(2m) in the
order by degree, and at most the degeneracy in the order by peeling. The *symmetric* CSR lists all neighbours.
"""

import reprlib
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from gpm.errors import InputError
from gpm.graph.cleaning import count_ends
from gpm.graph.graph import Graph, without_direction
from gpm.graph.vertices import dropping_indexes
from gpm.kernels.graph.csr import CSR, new_items, offset_type
from gpm.kernels.graph.edges import arc_keys
from gpm.kernels.graph.peel import peel
from gpm.kernels.lanes import expect
from gpm.runtime import host
from gpm.runtime.context import Context
from gpm.runtime.device import launching_on
from gpm.runtime.hooks import VertexOrder

MAX_KEYS = 1 << 28  # Sorted at once for a graph on the device. A graph with more is sorted in runs, and merged.


class Order(NamedTuple):
    vertices: Tensor
    """The vertex of each rank."""
    ranks: Tensor
    """The rank of each vertex, as int32."""


class RankedCSR(NamedTuple):
    """A graph's neighbour lists in ranks, where the graph lies."""

    csr: CSR
    longest: int
    """The length of the longest list."""


@dropping_indexes
def core_numbers(graph: Graph) -> Tensor:
    """For each vertex, the largest k for which it is in a subgraph whose degrees are all at least k.

    >>> import gpm
    >>> gpm.core_numbers(gpm.load([(0, 1), (1, 2), (0, 2), (2, 3)])).tolist()
    [2, 2, 2, 1]
    """
    plain = without_direction(graph, "core numbers")
    expect("core numbers")
    with launching_on(graph.device):
        return peeled(plain.on_device(), Context.begin(graph.device))[0].long()


def peeled(graph: Graph, context: Context) -> tuple[Tensor, Tensor]:
    """Each vertex's core number, and the wave of the peeling in which it leaves."""
    with context.phase("order"):
        return graph.index("peeled", lambda: peel(_sort_arcs(graph, None, False, context)))


def order_by(graph: Graph, order: str | VertexOrder, context: Context) -> Order:
    """By "degree", "degeneracy" or the user's keys. Ties go by degree and then by id, on every device alike."""

    def build() -> Order:
        if graph.device != context.device and "_degrees" not in vars(graph):
            near = _where_ranks_fit(graph, context)
            graph._degrees = count_ends(_chunks(graph, near, context), graph.num_vertices, near).cpu()
        degrees = graph._degrees
        if isinstance(order, VertexOrder):
            levels = torch.unique(users_keys(graph, order), return_inverse=True)[1].to(degrees.device)
            key = ((levels + 1) * (degrees > 0) << 32) | degrees
        else:
            key = degrees if order == "degree" else (peeled(graph, context)[1].long() << 32) | degrees
        vertices, ranks = torch.argsort(key, stable=True), torch.empty_like(degrees)
        ranks[vertices] = torch.arange(len(ranks), dtype=ranks.dtype, device=ranks.device)
        return Order(vertices, ranks)

    with context.phase("order"):
        return graph.index(("order", order), build)


def users_keys(graph: Graph, order: VertexOrder) -> Tensor:
    """The keys of a user's order, or an error that says how they break its contract."""
    keys = order.keys(graph)
    if isinstance(keys, np.ndarray | list) and (array := np.array(keys)).dtype.kind in "biuf":
        keys = torch.from_numpy(array.astype(np.float64 if array.dtype.kind == "f" else np.int64))
    if not isinstance(keys, Tensor) or keys.shape != (graph.num_vertices,) or keys.is_complex() or keys.isnan().any():
        raise InputError(
            f"the order {order.name!r} must give a tensor, an array or a list of {graph.num_vertices:,} numbers, "
            f"one for each vertex and none of them NaN; it gave {reprlib.repr(keys)}"
        )
    return keys


def ranked_csr(graph: Graph, order: str | VertexOrder, oriented: bool, context: Context) -> RankedCSR:
    """The oriented or the symmetric CSR in an order."""

    def build() -> RankedCSR:
        with context.phase("order"):
            csr = _sort_arcs(graph, order_by(graph, order, context).ranks, oriented, context)
            return RankedCSR(csr, int(csr.ptr.diff().max()) if csr.num_lists else 0)

    return graph.index(("order", order, oriented), build)


def _sort_arcs(graph: Graph, ranks: Tensor | None, oriented: bool, context: Context) -> CSR:
    """Build a CSR by sorting the arcs on the device, as many at a time as fit the budget."""
    size, device, at_once = graph.num_edges * (2 - oriented), context.device, _keys_at_once(graph, context)
    near = _where_ranks_fit(graph, context)
    if graph.device == device:
        items, room = new_items(size, device), context.budget // 2
    else:
        items, room = host.host_array(size, torch.int32, pinned=True), 0
    ptr = items.new_full((graph.num_vertices + 1,), size, dtype=offset_type(size))

    def keys(edges: Tensor) -> Tensor:
        if ranks is None or near == device:
            return arc_keys(edges, ranks, oriented)
        return arc_keys(host.upload([ranks[edges]], device), None, oriented)

    ranks, used, done = None if ranks is None else ranks.to(near), 0, 0
    for block in filter(len, host.sorted_blocks(map(keys, _chunks(graph, near, context)), at_once, device, room)):
        end = graph.num_vertices if used + len(block) == size else (int(block[-1]) >> 32) + 1
        for first in range(done, end, at_once):
            tails = torch.arange(first << 32, min(first + at_once, end) << 32, 1 << 32, device=device)
            ptr[first : first + len(tails)] = torch.searchsorted(block, tails).add_(used)
        heads = items[used : used + len(block)]
        heads.copy_(block) if graph.device == device else host.copy_to_host(heads, block.int())
        used, done = used + len(block), end
    return CSR(ptr, items)


def _keys_at_once(graph: Graph, context: Context) -> int:
    return host.keys_at_once(context.budget, MAX_KEYS if graph.device == context.device else host.MAX_KEYS)


def _where_ranks_fit(graph: Graph, context: Context) -> torch.device:
    """The device, unless the graph is on the host and the budget has no room for a number for each vertex."""
    return context.device if 4 * graph.num_vertices <= context.budget // 8 else graph.device


def _chunks(graph: Graph, device: torch.device, context: Context) -> Iterator[Tensor]:
    for edges in graph._edges.split(_keys_at_once(graph, context) // 2):
        yield edges if edges.device == device else host.upload([edges], device)
