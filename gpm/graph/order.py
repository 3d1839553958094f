"""Orders of the vertices, and the graph's lists in each.

Mining works on *ranks*, the places of vertices in an order. Pointing each edge at its higher rank gives every
clique one first vertex, and keeps the lists short: at most sqrt(2m) by degree, and the degeneracy by peeling.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from gpm.errors import InputError
from gpm.graph.cleaning import check_size
from gpm.graph.graph import Graph
from gpm.kernels.graph.csr import Lists
from gpm.kernels.graph.edges import lists_of
from gpm.kernels.graph.peel import peel
from gpm.runtime.device import launching_on
from gpm.runtime.trace import phase


class Order(NamedTuple):
    vertices: Tensor
    """The vertex of each rank."""
    ranks: Tensor
    """The rank of each vertex, as int32."""


def core_numbers(graph: Graph) -> Tensor:
    """For each vertex, the largest k for which it is in a subgraph whose degrees are all at least k.

    >>> import gpm
    >>> gpm.core_numbers(gpm.load([(0, 1), (1, 2), (0, 2), (2, 3)])).tolist()
    [2, 2, 2, 1]
    """
    check_undirected(graph, "core numbers")
    return _peeled(graph)[0].long()


def check_graph(graph: Graph, job: str) -> None:
    """Refuse what is not a Graph."""
    if not isinstance(graph, Graph):
        package, name = type(graph).__module__.partition(".")[0], type(graph).__name__
        given = name if package in ("builtins", "gpm") else f"{package}.{name}"
        raise InputError(f"{job} need a gpm.Graph, not {given}; make one with gpm.load")


def check_undirected(graph: Graph, job: str) -> None:
    """Refuse what is not an undirected Graph."""
    check_graph(graph, job)
    if graph.directed:
        raise InputError(f"{job} need an undirected graph; load it with directed=False")


def order_by(graph: Graph, order: str) -> Order:
    """The order by "degree" or "degeneracy". Ties go by degree and then by id, so it is the same on every device."""

    def build() -> Order:
        key = graph.degrees if order == "degree" else (_peeled(graph)[1].long() << 32) | graph.degrees
        vertices = torch.argsort(key, stable=True)
        ranks = torch.empty_like(graph.degrees)
        ranks[vertices] = torch.arange(len(ranks), dtype=ranks.dtype, device=ranks.device)
        return Order(vertices, ranks)

    with phase("order"):
        return graph.index(("order", order), build)


def ranked_lists(graph: Graph, order: str, oriented: bool) -> Lists:
    """The neighbours of each rank: if `oriented`, only the higher ones."""

    def build() -> Lists:
        check_size("edge ends", graph.num_edges * (2 - oriented))
        with launching_on(graph.device):
            return lists_of(graph.edges, order_by(graph, order).ranks, oriented)

    with phase("order"):
        return graph.index(("lists", order, oriented), build)


def ranked_edges(graph: Graph, order: str) -> tuple[Tensor, Tensor]:
    """The lower and the higher rank of each of `graph.edges`."""
    u, v = order_by(graph, order).ranks.index_select(0, graph.edges.view(-1)).view(-1, 2).unbind(1)
    return torch.minimum(u, v), torch.maximum(u, v)


def _peeled(graph: Graph) -> tuple[Tensor, Tensor]:
    with phase("order"), launching_on(graph.device):
        return graph.index("peeled", lambda: peel(both_ways(graph.edges, graph.num_vertices)))


def both_ways(edges: Tensor, num_vertices: int) -> Lists:
    """Each vertex's neighbours, whichever end of an edge it is."""
    check_size("edge ends", edges.numel())
    return lists_of(edges, torch.arange(num_vertices, dtype=torch.int32, device=edges.device), oriented=False)
