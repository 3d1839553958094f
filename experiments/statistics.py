"""The figures that open a paper's evaluation."""

from torch import Tensor

import gpm


def core_numbers(graph: "gpm.Graph") -> Tensor:
    """Peeled afresh. The graph keeps its core numbers, so a repeated call would otherwise time only a look-up."""
    graph.drop_indexes()
    return gpm.core_numbers(graph)


def describe(graph: "gpm.Graph") -> dict[str, int]:
    """The size, largest degree, degeneracy and triangles of a graph."""
    empty = graph.num_vertices == 0
    return {
        "vertices": graph.num_vertices,
        "edges": graph.num_edges,
        "max degree": 0 if empty else int(graph.degrees.max()),
        "degeneracy": 0 if empty else int(gpm.core_numbers(graph).max()),
        "triangles": gpm.count_triangles(graph),
    }
