"""The tasks that describe a graph, as the first table of a paper's evaluation does."""

from torch import Tensor

import gpm
from gpm.runtime.plan import PlanLike


def core_numbers(graph: "gpm.Graph") -> Tensor:
    """Compute the core numbers afresh. The graph keeps them with its order, so a call would time only a look-up."""
    graph.drop_indexes()
    return gpm.core_numbers(graph)


def max_truss(graph: "gpm.Graph", plan: PlanLike = None) -> int:
    """The largest truss number, which is zero without an edge."""
    numbers = gpm.truss_numbers(graph, plan=plan)
    return int(numbers.max()) if len(numbers) else 0


def describe(graph: "gpm.Graph") -> dict[str, int]:
    """The size, largest degree, degeneracy and triangles of a graph."""
    empty = graph.num_vertices == 0
    return {
        "vertices": graph.num_vertices,
        "edges": graph.num_edges,
        "max degree": 0 if empty else int(graph._degrees.max()),
        "degeneracy": 0 if empty else int(gpm.core_numbers(graph).max()),
        "triangles": gpm.count_triangles(graph),
    }
