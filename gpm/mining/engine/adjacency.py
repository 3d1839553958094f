"""The indexes of a whole graph that speed up look-ups, and the rule for when they repay their cost.

Without an index, a key is found by binary search in the CSR. A call counts the keys that it looks up in that way.
Once they have taken about as long as building would, it builds a hub matrix and hash tables, as far as they fit.
So a short search builds nothing, and a long one loses at most the time of one build.
"""

from math import isqrt

import torch

from gpm.errors import PlanError
from gpm.graph.graph import Graph
from gpm.kernels.graph.csr import CSR
from gpm.kernels.mining.hub_matrix import HubMatrix, build_hub_matrix
from gpm.kernels.mining.intersections import INTERSECTIONS, Intersection
from gpm.kernels.mining.scan import Adjacency, Lookup
from gpm.runtime.context import Context
from gpm.runtime.plan import Plan

BINARY, HASH = INTERSECTIONS["binary"], INTERSECTIONS["hash"]
# The hub matrix takes so many bytes for each item of the CSR, within these bounds. The upper one is 65,536 hubs of an
# oriented graph, which answer most look-ups in a skewed one.
HUB_BYTES_PER_ITEM, LEAST_HUB_BYTES, MOST_HUB_BYTES = 64, 1 << 26, 1 << 29
HASH_BYTES = 32  # For an item or a list, at the peak of building the hash tables.
INDEX_BYTES = 96  # The same for any intersection's index.
# The costs of building, in keys that binary search must look up to lose as much time. Estimates for an H100.
HUB_MATRIX_COST, HASH_COST, ITEM_COST = 20_000_000, 80_000_000, 4


class Indexes:
    """The look-ups of one call in the CSRs of a graph on the device."""

    def __init__(self, room: int, symmetric: bool = True) -> None:
        self.room = {True: room // 3 if symmetric else room, False: 2 * room // 3 * symmetric}
        """The bytes that the indexes of the oriented CSR may take, and those of the symmetric one."""
        self.keys = {True: 0.0, False: 0.0}
        """How many have been looked up, in the oriented CSR and in the symmetric one."""

    def adjacency(self, graph: Graph, csr: CSR, oriented: bool, plan: Plan, keys: float, context: Context) -> Adjacency:
        """How to look up about so many more keys."""
        self.keys[oriented] += keys
        name, size, room = (plan.order, oriented), csr.num_lists, self.room[oriented]
        hubs = _hub_count(csr, oriented, room // 2) * (plan.hub_matrix is not False)
        if intersection := plan.intersection:
            if intersection.needs_index and csr.ptr.dtype != torch.int32:
                raise PlanError(f"plan.intersect={intersection.name} needs plan.blocks=true for a graph of this size")
            hubs = min(hubs, size // 2) * bool(plan.hub_matrix)  # The pinned intersection must have some work.
        else:
            cost = HUB_MATRIX_COST + HASH_COST * (hubs < size) + ITEM_COST * len(csr.items)
            built = any(key in graph._indexes for key in (("hubs", *name, hubs), ("lookup", *name, hubs, HASH)))
            pays, hub_bytes = built or self.keys[oriented] >= cost, hubs * (hubs if oriented else size) // 8
            fits = hubs == size or HASH_BYTES * (len(csr.items) + size) + hub_bytes <= room
            intersection = HASH if pays and fits and csr.ptr.dtype == torch.int32 else BINARY
            hubs *= bool(pays or plan.hub_matrix)

        def build_hubs() -> HubMatrix:
            with context.phase("index"):
                return build_hub_matrix(csr, hubs, oriented)

        def build_lookup() -> Lookup:
            with context.phase("index"):
                return _lookup(intersection, csr, size - hubs)

        matrix = graph.index(("hubs", *name, hubs), build_hubs) if hubs else None
        if not intersection.needs_index:
            return Adjacency(intersection.lookup(csr), matrix)
        return Adjacency(graph.index(("lookup", *name, hubs, intersection), build_lookup), matrix)


def useful_bytes(graph: Graph, symmetric: bool, most: int) -> int:
    """The room, up to `most`, that the default indexes could use: for hash tables and hubs, or else for hubs alone."""
    shares, hubs = 3 if symmetric else 1, 2 * MOST_HUB_BYTES
    tables = HASH_BYTES * (graph.num_edges + graph.num_vertices)
    return min(shares * (hubs + tables * (shares * tables <= most)), most)


def _hub_count(csr: CSR, oriented: bool, room: int) -> int:
    """The rows of a hub matrix that suits the graph's size and fits the room."""
    bits = 8 * min(max(HUB_BYTES_PER_ITEM * len(csr.items), LEAST_HUB_BYTES), MOST_HUB_BYTES, max(room, 0))
    return min(isqrt(bits) if oriented else bits // max(csr.num_lists, 1), csr.num_lists)


def _lookup(intersection: Intersection, csr: CSR, lists: int) -> Lookup:
    """The index of the first lists. If the hub matrix leaves none, empty tables stand in, so no kernel is new."""
    if lists == 0 and intersection is HASH:
        return Lookup(HASH.open, HASH.contains, (csr.ptr.new_empty(1, dtype=torch.int64), csr.items.new_empty(1)))
    return intersection.lookup(csr.part(0, lists))
