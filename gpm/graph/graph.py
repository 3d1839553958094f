"""A simple graph: its edges, its ids, and the indexes that calls leave behind.

A tensor cannot be made read-only, so the public `edges`, `degrees`, `names`, `labels` and `edge_labels` are copies.
Code inside gpm reads `_edges`, `_degrees`, `_names`, `_labels` and `_edge_labels`, which are the graph's own. It never
writes to them, and never returns them or a view of them to the user.
"""

import hashlib
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gpm.errors import InputError
from gpm.graph import selection
from gpm.graph.cleaning import CHUNK, PAIR_BYTES, Cleaned, Dropped, clean, clean_on_host, count_ends
from gpm.graph.compress import compress, plain_lists
from gpm.graph.compressed import CompressedGraph
from gpm.graph.generators import mix64
from gpm.graph.labels import Labels, pair_keys
from gpm.graph.rows import InputRows
from gpm.graph.vertices import Vertices, dropping_indexes
from gpm.inputs.columns import Columns
from gpm.runtime.device import launching_on, pick_device, working_device
from gpm.runtime.host import HOST
from gpm.runtime.limits import check_size
from gpm.runtime.memory import budget_for
from gpm.runtime.trace import phase


@dataclass(eq=False, repr=False)
class Graph(Vertices):
    """A simple graph. Make one with `gpm.load`."""

    _edges: Tensor
    """[m, 2] int32 places in `ids`, sorted. An undirected edge stands once, with its smaller end first."""
    _names: Tensor | np.ndarray
    """`ids` where they are kept: integers on the device, anything else on the host."""
    directed: bool = False
    dropped: Dropped = field(default_factory=Dropped)
    _labels: Labels | None = None
    _edge_labels: Labels | None = None
    _loops: Tensor | None = None
    """The ascending int32 places of the vertices that had a loop, if any had. Only PageRank counts loops."""
    _rows: InputRows = field(default_factory=InputRows)
    _indexes: dict[Hashable, Any] = field(default_factory=dict)

    @classmethod
    def from_pairs(cls, pairs: Tensor, names: Tensor | np.ndarray | None = None, directed: bool = False) -> "Graph":
        """Clean an [m, 2] integer tensor, on its device.

        With `names`, the ascending ids of all vertices, the pairs are places in it. Without, they are the ids.
        """
        check_size("edges", len(pairs))
        with phase("clean"):
            return cls._of(clean(pairs, None if names is None else len(names), directed), names, directed)

    @classmethod
    def from_chunks(
        cls, chunks: Iterable[Tensor], names: Tensor | np.ndarray | None, directed: bool, budget: int
    ) -> "Graph":
        """The same for any number of pairs, with `budget` bytes of the device. The graph is on the host."""
        with phase("clean"):
            return cls._of(clean_on_host(chunks, names is not None, directed, budget, pick_device()), names, directed)

    @classmethod
    def _of(cls, cleaned: Cleaned, names: Tensor | np.ndarray | None, directed: bool) -> "Graph":
        graph = cls(cleaned.edges, cleaned.names if names is None else names, directed, cleaned.dropped)
        graph._loops = cleaned.loops
        check_size("vertices", graph.num_vertices)
        if cleaned.degrees is not None:
            graph._degrees, graph._rows = cleaned.degrees, InputRows(sorted=True)
        return graph

    @property
    def num_edges(self) -> int:
        return self._edges.shape[0]

    @property
    def device(self) -> torch.device:
        return self._edges.device

    @property
    def edges(self) -> Tensor:
        """A copy of the edges, as sorted [m, 2] int32 places in `ids`. An undirected edge has its smaller end first."""
        return self._edges.clone()

    @property
    def degrees(self) -> Tensor:
        """The number of edges at each vertex, as a new int32 tensor."""
        return self._degrees.clone()

    @property
    def labels(self) -> Labels | None:
        """A copy of the vertices' labels."""
        return self._labels and self._labels.copy()

    @property
    def edge_labels(self) -> Labels | None:
        """A copy of the edges' labels."""
        return self._edge_labels and self._edge_labels.copy()

    @cached_property
    def _degrees(self) -> Tensor:
        return count_ends(self._edges.split(16 * CHUNK[self.device.type]), self.num_vertices, self.device)

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the edges, ids and labels that is the same on every device."""
        arrays = [self._edges.view(torch.int64)[:, 0], *([self._names] if isinstance(self._names, Tensor) else [])]
        about: list[Any] = [self.directed, isinstance(self._names, Tensor) or self.ids.tolist()]
        for labels in (self._labels, self._edge_labels):
            about.append(labels and labels.code_of)
            arrays += [labels.codes] if labels else []
        return hashlib.sha256(ascii([about, *map(checksum, arrays)]).encode()).hexdigest()[:32]

    def on_host(self) -> "Graph":
        """The graph on the host: itself, or a copy that is kept with its indexes."""
        return self if self.device == HOST else self.index(("order", "on", HOST), lambda: self.to(HOST))

    def on_device(self) -> "Graph":
        """The same on the device that computes."""
        device = working_device(self.device)
        return self if self.device == device else self.index(("order", "on", device), lambda: self.to(device))

    def underlying(self, memory: int | None = None) -> "Graph":
        """The undirected graph with an edge wherever this one has an edge or an arc.

        It is on the host if this one is, or if making it at once would not fit `memory` or what is free.
        """

        def build() -> Graph:
            device, needed = working_device(self.device), PAIR_BYTES * self.num_edges
            budget = budget_for(needed, memory, device)
            with launching_on(device):
                if self.device == device and needed <= budget:
                    return replace(Graph.from_pairs(self._edges, self._names), _labels=self._labels)
                source = self.on_host()
                return replace(Graph.from_chunks([source._edges], source._names, False, budget), _labels=source._labels)

        return self.index(("order", "underlying"), build) if self.directed else self

    def underlying_edges(self) -> Tensor:
        """For each arc, the place of its edge among those of `underlying`."""
        edges = self.underlying()._edges
        return torch.searchsorted(pair_keys(*edges.T), pair_keys(*self._edges.to(edges.device).sort(1).values.T))

    @dropping_indexes
    def subgraph(self, vertices: Any) -> "Graph":
        """Some vertices with the edges among them. Give their ids, or a mask in line with `ids`.

        >>> import gpm
        >>> tailed = gpm.load([(1, 2), (2, 3), (1, 3), (3, 4)])
        >>> tailed.subgraph(gpm.core_numbers(tailed) >= 2).ids.tolist(), tailed.subgraph([3, 4]).num_edges
        ([1, 2, 3], 1)
        """
        kept = selection.vertex_mask(self, vertices)
        among = torch.cat([kept[edges].all(1) for edges in self._edges.split(CHUNK[self.device.type])])
        return self._part(kept, among, self._loops)

    @dropping_indexes
    def edge_subgraph(self, edges: Any, columns: Columns | None = None) -> "Graph":
        """Some edges with their ends. Give a mask in line with `edges`, or pairs of ids as `gpm.load` takes them.

        >>> import gpm
        >>> tailed = gpm.load([(1, 2), (2, 3), (1, 3), (3, 4)])
        >>> tailed.edge_subgraph(gpm.count_triangles(tailed, per="edge") == 0).ids.tolist()
        [3, 4]
        """
        kept, loops = selection.edge_mask(self, edges, columns)
        ends = selection.mask_of(self._edges[:0, 0] if loops is None else loops, self.num_vertices)
        for pairs in self._edges_at(kept):
            ends[pairs] = True
        return self._part(ends, kept, loops)

    def _edges_at(self, mask: Tensor) -> Iterator[Tensor]:
        """The edges that a mask picks, in chunks."""
        chunk = CHUNK[self.device.type]
        return (edges[kept] for edges, kept in zip(self._edges.split(chunk), mask.split(chunk), strict=True))

    def _part(self, vertices: Tensor, edges: Tensor, loops: Tensor | None) -> "Graph":
        """The graph of what two masks pick. Its vertices keep their order, so its edges are sorted already."""
        place = vertices.cumsum(0, dtype=torch.int32) - 1
        if loops is not None:
            loops = loops.to(self.device)
            loops = place[loops[vertices[loops]]]
        return Graph(
            torch.cat([place[pairs] for pairs in self._edges_at(edges)]),
            self._names[vertices] if isinstance(self._names, Tensor) else self._names[vertices.cpu().numpy()],
            self.directed,
            _labels=self._labels and self._labels.at(vertices),
            _edge_labels=self._edge_labels and self._edge_labels.at(edges),
            _loops=loops if loops is not None and len(loops) else None,
            _rows=InputRows(sorted=True),
        )

    def to(self, device: torch.device) -> "Graph":
        """A copy without indexes."""
        labels, edge_labels = (
            each and each._replace(codes=each.codes.to(device)) for each in (self._labels, self._edge_labels)
        )
        names = self._names.to(device) if isinstance(self._names, Tensor) else self._names
        edges, loops = self._edges.to(device), None if self._loops is None else self._loops.to(device)
        return replace(
            self, _edges=edges, _names=names, _labels=labels, _edge_labels=edge_labels, _loops=loops, _indexes={}
        )

    def compress(self) -> CompressedGraph:
        """The neighbour lists in a few bits an entry, for `gpm.propagate_labels`; see docs/labels.md."""
        with launching_on(self.device), phase("compress"):
            lists = compress(plain_lists(self._edges, self._degrees, self.directed), self.directed).on_host()
        return CompressedGraph(lists, self._names, self.directed, self.num_edges)

    def __getstate__(self) -> dict[str, Any]:
        """A copy or a pickle builds its own indexes."""
        return vars(self) | {"_indexes": {}}

    def __repr__(self) -> str:
        kind = "directed" if self.directed else "undirected"
        return f"Graph({self.num_vertices:,} vertices, {self.num_edges:,} edges, {kind}, on {self.device})"


def checksum(values: Tensor) -> int:
    """Each value is mixed with its place, and 64 bits are kept of the sum."""
    chunk, total = CHUNK[values.device.type] // 4, 0
    for first in range(0, len(values), chunk):
        part = values[first : first + chunk]
        total += int(mix64(mix64(torch.arange(first, first + len(part), device=part.device), 0) + part, 1).sum())
    return total % 2**64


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


@dropping_indexes
def without_direction(graph: Graph, job: str, memory: int | None = None) -> Graph:
    """The graph of a job for which direction has no meaning."""
    check_graph(graph, job)
    return graph.underlying(memory)


def lined_up(values: Tensor, per: str, graph: Graph, plain: Graph) -> Tensor:
    """Values for each vertex or edge of `without_direction(graph)`, for those of the graph itself."""
    if per == "edge" and graph.directed:
        values = values.to(plain.device)[graph.underlying_edges()]
    return values.to(graph.device)
