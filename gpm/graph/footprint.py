"""How much of the device a graph takes, with the CSR that a job needs."""

from gpm.graph.graph import Graph

VERTEX_BYTES = 96  # Its id, degree, rank and core number, its offsets, and a result or a counter.
# Between calls, a graph and all that it keeps take at most this much for each edge. Small graphs may keep more.
KEPT_EDGE_BYTES, ALWAYS_KEPT = 32, 1 << 30


def footprint(graph: Graph, symmetric: bool) -> int:
    """The bytes of the edges and the oriented CSR, and if asked, of the symmetric CSR too."""
    return (20 if symmetric else 12) * graph.num_edges + VERTEX_BYTES * graph.num_vertices


def most_kept(graph: Graph) -> int:
    """The bytes of orders and indexes that may stay with the graph when a call has ended."""
    return max((KEPT_EDGE_BYTES - 8) * graph.num_edges - 12 * graph.num_vertices, ALWAYS_KEPT)
