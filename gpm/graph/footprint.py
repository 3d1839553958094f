"""Whether a graph and its indexes fit the device."""

from gpm.graph.adjacency import HUB_BITS
from gpm.graph.cleaning import MAX_SIZE
from gpm.graph.graph import Graph
from gpm.runtime.device import working_device
from gpm.runtime.memory import own_memory

# The edges, their lists, rows and hash tables, and the sorts that make them: with each edge in one list, and in two.
EDGE_BYTES, VERTEX_BYTES = {True: 64, False: 176}, 128


def footprint(graph: Graph, oriented: bool, hub_matrix: bool = True) -> int:
    """The most bytes that a graph and its indexes take on the device."""
    hubs = min(graph.num_vertices**2, HUB_BITS) // 8 * (2 - oriented) * hub_matrix
    return EDGE_BYTES[oriented] * graph.num_edges + VERTEX_BYTES * graph.num_vertices + hubs


def fits(graph: Graph, oriented: bool, budget: int | None, hub_matrix: bool = True) -> bool:
    """Whether they leave half of a budget to the search, or without one, a fifth of what this process can have."""
    room = budget // 2 if budget else own_memory(working_device(graph.device)) * 4 // 5
    return footprint(graph, oriented, hub_matrix) <= room and graph.num_edges * (2 - oriented) <= MAX_SIZE
