"""The form in which NetworkX keeps a graph for the backend."""

from collections.abc import Hashable
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any

import networkx as nx
import numpy as np

import gpm

if TYPE_CHECKING:
    from torch import Tensor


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
    def ends(self) -> np.ndarray:
        """The vertices of each edge, in NetworkX's order of the edges."""
        nodes = chain.from_iterable(self.source.edges())
        return np.fromiter(map(self.place.__getitem__, nodes), dtype=np.int32).reshape(-1, 2)

    @cached_property
    def graph(self) -> "gpm.Graph":
        return gpm.load(self.ends, self.is_directed(), len(self.source), columns=(0, 1))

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
    def square_clustering(self) -> list[float]:
        """A node's 4-cycles, over the places in which two of its neighbours have or could have one."""
        graph, degrees = self.graph, self.graph.degrees.long()
        squares, ends = gpm.count_subgraphs(graph, "cycle4", per="vertex"), graph._edges
        around = degrees.new_zeros(len(degrees)).index_add_(0, ends.view(-1), degrees[ends.flip(1).view(-1)])
        possible = (degrees - 1) * (around - degrees) - 2 * self._triangles - squares
        return (squares.double() / possible.clamp(min=1)).tolist()

    @cached_property
    def _triangles(self) -> "Tensor":
        return gpm.count_triangles(self.graph, per="vertex")

    def without_loops(self, fault: str = "has self loops") -> "gpm.Graph":
        """The graph, for the functions of cores and trusses, in which NetworkX allows no loops.

        The refusal begins with the words of NetworkX's own, which programs may match.
        """
        if self.graph.dropped.loops:
            raise nx.NetworkXNotImplemented(f"Input graph {fault}, for which cores and trusses are not defined")
        return self.graph

    def at(self, values: list[Any], nodes: Any) -> Any:
        """The value of a node, or a dict of those of several or all."""
        if nodes is not None and nodes in self.source:
            return values[self.place[nodes]]
        return {node: values[self.place[node]] for node in self.source.nbunch_iter(nodes)}
