"""NetworkX's functions, with NetworkX's results. See docs/networkx.md."""

from collections.abc import Hashable, Iterator
from functools import cached_property
from itertools import chain, count
from typing import Any

import networkx as nx
import numpy as np
from torch import Tensor

import gpm
from gpm.networkx import FUNCTIONS


class Converted:
    """A NetworkX graph on the device. Vertex i is its i-th node."""

    __networkx_backend__ = "gpm"

    def __init__(self, source: nx.Graph) -> None:
        self.source = source

    def current(self) -> "Converted":
        """NetworkX keeps a conversion until its graph changes, but does not notice a change behind a view.

        Every view is frozen, so a frozen graph is converted again for each call.
        """
        return Converted(self.source) if nx.is_frozen(self.source) else self

    @cached_property
    def nodes(self) -> np.ndarray:
        return np.fromiter(self.source, dtype=object, count=len(self.source))

    @cached_property
    def place(self) -> dict[Hashable, int]:
        return dict(zip(self.source, range(len(self.source)), strict=True))

    @cached_property
    def graph(self) -> "gpm.Graph":
        ends = np.fromiter(map(self.place.__getitem__, chain.from_iterable(self.source.edges())), dtype=np.int32)
        return gpm.load(ends.reshape(-1, 2), num_vertices=len(self.source), columns=(0, 1))

    def is_directed(self) -> bool:
        return bool(self.source.is_directed())

    def is_multigraph(self) -> bool:
        return bool(self.source.is_multigraph())

    @cached_property
    def triangles(self) -> list[int]:
        """At each node. They are kept, since callers often ask for one node at a time."""
        return self._triangles.tolist()

    @cached_property
    def clustering(self) -> list[float]:
        degrees = self.graph.degrees.double()
        return (2 * self._triangles / (degrees * (degrees - 1)).clamp(min=1)).tolist()

    @cached_property
    def _triangles(self) -> Tensor:
        return gpm.count_triangles(self.graph, per="vertex")

    def at(self, values: list[Any], nodes: Any) -> Any:
        """The value of a node, or a dict of those of several or all."""
        if nodes is not None and nodes in self.source:
            return values[self.place[nodes]]
        return {node: values[self.place[node]] for node in self.source.nbunch_iter(nodes)}


def convert_from_nx(graph: nx.Graph, **_: Any) -> Converted:
    return Converted(graph)


def convert_to_nx(result: Any, *, name: str | None = None) -> Any:
    return result.source if isinstance(result, Converted) else result


def can_run(name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool | str:
    """True, or the reason to decline."""
    if name not in FUNCTIONS:
        return False
    given = dict(zip(("G", "nodes", "weight"), args, strict=False)) | kwargs
    if given["G"].is_directed() or given["G"].is_multigraph():
        return "gpm takes only simple, undirected graphs"
    if given.get("weight") is not None:
        return "gpm does not weigh triangles"
    if name == "find_cliques" and given.get("nodes") is not None:
        return "gpm does not find the cliques around given nodes"
    return True


def triangles(G: Converted, nodes: Any = None) -> Any:
    G = G.current()
    return G.at(G.triangles, nodes)


def clustering(G: Converted, nodes: Any = None, weight: None = None) -> Any:
    G = G.current()
    return G.at(G.clustering, nodes)


def average_clustering(G: Converted, nodes: Any = None, weight: None = None, count_zeros: bool = True) -> float:
    shares = [share for share in clustering(G, nodes).values() if count_zeros or share]
    return float(sum(shares) / len(shares))


def transitivity(G: Converted) -> float:
    G = G.current()
    closed, degrees = gpm.count_triangles(G.graph), G.graph.degrees.long()
    return 6 * closed / int((degrees * (degrees - 1)).sum()) if closed else 0


def core_number(G: Converted) -> dict[Hashable, int]:
    G = G.current()
    if G.graph.dropped.loops:
        raise nx.NetworkXNotImplemented("Input graph has self loops, for which core numbers are not defined")
    return dict(G.at(gpm.core_numbers(G.graph).tolist(), None))


def find_cliques(G: Converted, nodes: None = None) -> Iterator[list[Hashable]]:
    G = G.current()
    for batch in gpm.list_maximal_cliques(G.graph):
        yield from (clique.tolist() for clique in gpm.Cliques(batch.offsets, G.nodes[batch.vertices]))


def enumerate_all_cliques(G: Converted) -> Iterator[list[Hashable]]:
    """In NetworkX's order: by size, and then by the order of the nodes."""
    G = G.current()
    for size in count(1):
        if not (batches := list(gpm.list_cliques(G.graph, size))):
            return
        cliques = np.concatenate(batches)
        yield from map(np.ndarray.tolist, G.nodes[cliques[np.lexsort(cliques.T[::-1])]])
