"""A graph as the matcher sees it: undirected lists in degree order, with directions and labels beside them."""

from collections.abc import Hashable
from typing import Final

import torch
from torch import Tensor

from gpm.errors import InputError
from gpm.graph.graph import Graph
from gpm.graph.labels import pair_keys
from gpm.graph.order import core_numbers, order_by
from gpm.runtime.trace import phase

ORDER: Final = "degree"  # Symmetry is broken upwards, so that a search starts from short lists.
KIND_BITS = 15  # A kind is the code of the arc to a neighbour, and above it that of the arc back. 0 is no arc.


def undirected(graph: Graph) -> Graph:
    """The graph, with an edge wherever it has an arc."""
    return graph.index("undirected", lambda: Graph.from_pairs(graph.edges, graph.names)) if graph.directed else graph


def peeled(graph: Graph, degree: int) -> Graph:
    """The graph with only the edges of its `degree`-core, outside which no pattern of that least degree matches."""

    def build() -> Graph:
        return Graph(graph.edges[(core_numbers(graph) >= degree)[graph.edges].all(1)], graph.names)

    return graph.index(("core", degree), build)


def most_degree(graph: Graph) -> int:
    return graph.index("most degree", lambda: int(graph.degrees.max()) if graph.num_vertices else 0)


def typical_degree(graph: Graph) -> float:
    """Of the vertex at the end of a random edge."""
    return graph.index("typical degree", lambda: int(graph.degrees.long().square().sum()) / max(2 * graph.num_edges, 1))


def arc_code(graph: Graph, label: Hashable) -> int:
    """The code of an arc with this label, or without labels of any arc. No arc has the code of an unknown label."""
    if label is None or graph.edge_labels is None:
        return 1
    return 1 + graph.edge_labels.code_of.get(label, len(graph.edge_labels.code_of))


def kinds(graph: Graph, labelled: bool) -> Tensor:
    """The kind of each item of the undirected lists, on the graph's device."""

    def build() -> Tensor:
        base = undirected(graph)
        codes = torch.ones_like(graph.edges[:, 0])
        if labelled and graph.edge_labels is not None:
            if len(graph.edge_labels.code_of) > (most := 2**KIND_BITS - 2):
                raise InputError(
                    f"{len(graph.edge_labels.code_of):,} different edge labels are past the limit of {most:,}"
                )
            codes = graph.edge_labels.codes + 1
        ranks = order_by(base, ORDER).ranks
        ends, (u, v) = ranks[base.edges], ranks[graph.edges].T
        keys = torch.unique(pair_keys(ends.view(-1), ends.flip(1).view(-1)))
        both = codes | codes << KIND_BITS
        result = codes.new_zeros(len(keys))
        result.index_add_(0, torch.searchsorted(keys, pair_keys(u, v)), codes if graph.directed else both)
        return result.index_add_(
            0, torch.searchsorted(keys, pair_keys(v, u)), codes << KIND_BITS if graph.directed else both
        )

    with phase("index"):
        return graph.index(("kinds", labelled), build)
