"""The index that answers whether two ranks are adjacent: a bit matrix for the hubs, an intersection for the rest."""

from functools import cache

import torch
from torch import Tensor

from gpm.graph.graph import Graph
from gpm.graph.order import ranked_lists
from gpm.kernels.graph.csr import Lists, new_items
from gpm.kernels.graph.edges import hub_bits
from gpm.kernels.mining.intersections import Intersection
from gpm.kernels.mining.probe import Adjacency, Lookup
from gpm.runtime.device import to_device
from gpm.runtime.trace import phase

# The hub matrix takes up to 512 MB, which is 65,536 hubs of an oriented graph: most look-ups of a skewed one.
HUB_BITS = 1 << 32


def adjacency(graph: Graph, order: str, oriented: bool, intersection: Intersection, hub_matrix: bool) -> Adjacency:
    """The index over `ranked_lists`."""

    def build() -> Adjacency:
        lists = ranked_lists(graph, order, oriented)
        hubs, first_hub, first_column = None, lists.num_lists, 0
        if hub_matrix and lists.num_lists:
            hubs, first_hub, first_column = graph.index(("hubs", order, oriented), lambda: _hubs(lists, oriented))
        lookup = (
            lookup_of(intersection, lists.part(0, first_hub)) if first_hub else idle_lookup(intersection, graph.device)
        )
        return Adjacency(lookup, hubs, first_hub, first_column)

    with phase("index"):
        return graph.index(("adjacency", order, oriented, intersection, hub_matrix), build)


def lookup_of(intersection: Intersection, lists: Lists) -> Lookup:
    return Lookup(intersection.open, intersection.contains, tuple(intersection.build(lists)))


@cache
def idle_lookup(intersection: Intersection, device: torch.device) -> Lookup:
    """An index that no row reads. With it, a graph of only hubs compiles the same kernels as a larger one."""
    ptr, owner = (to_device(values, torch.int32, device) for values in ([0, 1], [0]))
    return lookup_of(intersection, Lists(ptr, new_items(1, device).fill_(1), owner))


def _hubs(lists: Lists, oriented: bool) -> tuple[Tensor, int, int]:
    """Rows for the last ranks. In an oriented graph these point only at each other, and are only asked about them."""
    size = lists.num_lists
    first_hub = max(size - max(int(HUB_BITS**0.5) if oriented else HUB_BITS // size, 1), 0)
    first_column = first_hub // 32 * 32 if oriented else 0
    return hub_bits(lists, first_hub, first_column), first_hub, first_column
