"""A simple graph: its edges, its ids, and the indexes that calls leave behind.

A tensor cannot be made read-only, so the public `edges`, `degrees`, `names`, `labels` and `edge_labels` are copies.
Code inside gpm reads `_edges`, `_degrees`, `_names`, `_labels` and `_edge_labels`, which are the graph's own. It never
writes to them, and never returns them or a view of them to the user.
"""

import hashlib
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import torch
from torch import Tensor

from gpm.errors import InputError
from gpm.graph.cleaning import CHUNK, Cleaned, Dropped, check_size, clean, clean_on_host, count_ends
from gpm.graph.generators import mix64
from gpm.graph.labels import Labels
from gpm.graph.rows import InputRows
from gpm.runtime.device import pick_device, working_device
from gpm.runtime.host import HOST
from gpm.runtime.trace import phase

if TYPE_CHECKING:
    import pandas as pd

    from gpm.graph.compressed import CompressedGraph

T = TypeVar("T")


class Vertices:
    """What plain and compressed graphs share: the user's ids, and the indexes that calls leave behind."""

    _names: Tensor | np.ndarray
    _indexes: dict[Hashable, Any]

    @property
    def num_vertices(self) -> int:
        return self._names.shape[0]

    @property
    def ids(self) -> np.ndarray:
        """The user's own vertex ids, ascending and read-only. Per-vertex results line up with them."""
        return read_only(self._host_ids)

    @cached_property
    def _host_ids(self) -> np.ndarray:
        return self._names.cpu().numpy() if isinstance(self._names, Tensor) else self._names

    @property
    def names(self) -> Tensor | np.ndarray:
        """The ids as a new tensor on the graph's device if they are integers, and else `ids`."""
        return self._names.clone() if isinstance(self._names, Tensor) else self.ids

    def series(self, values: Tensor | np.ndarray) -> "pd.Series":
        """A per-vertex result as a pandas Series, indexed by `ids`."""
        import pandas as pd

        if values.shape != (self.num_vertices,):
            raise InputError(f"{self.num_vertices:,} vertices need as many values, not a shape of {list(values.shape)}")
        return pd.Series(values.cpu().numpy() if isinstance(values, Tensor) else values, index=self.ids.copy())

    def index(self, key: Hashable, build: Callable[[], T]) -> T:
        """A structure that no query changes, built on first use and kept with the graph."""
        if key not in self._indexes:
            self._indexes[key] = build()
        return self._indexes[key]

    def drop_indexes(self, keep_order: bool = False) -> None:
        """Free the indexes that earlier calls built. The next call builds what it needs.

        With `keep_order`, the vertex orders and the CSRs in them stay. Their keys are tuples that begin with "order".
        """
        for key, index in list(self._indexes.items()):
            if not (keep_order and isinstance(key, tuple) and key[:1] == ("order",)):
                self._indexes.pop(key, None)
            elif isinstance(index, Vertices):
                index.drop_indexes(keep_order=True)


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
        return count_ends([self._edges], self.num_vertices, self.device)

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
        return self if self.device == HOST else self.index("on host", lambda: self.to(HOST))

    def on_device(self) -> "Graph":
        """The same on the device that computes."""
        device = working_device(self.device)
        return self if self.device == device else self.index(("on", device), lambda: self.to(device))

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

    def compress(self) -> "CompressedGraph":
        """The neighbour lists in a few bits an entry, for `gpm.propagate_labels`; see docs/labels.md."""
        from gpm.graph.compressed import CompressedGraph

        return CompressedGraph.of(self)

    def __getstate__(self) -> dict[str, Any]:
        """A copy or a pickle builds its own indexes."""
        return vars(self) | {"_indexes": {}}

    def __repr__(self) -> str:
        kind = "directed" if self.directed else "undirected"
        return f"Graph({self.num_vertices:,} vertices, {self.num_edges:,} edges, {kind}, on {self.device})"


def read_only(array: np.ndarray) -> np.ndarray:
    """A view that cannot be written to, and that NumPy refuses to make writeable."""
    return np.lib.stride_tricks.as_strided(array, writeable=False)


def checksum(values: Tensor) -> int:
    """Each value is mixed with its place, and 64 bits are kept of the sum."""
    chunk, total = CHUNK[values.device.type] // 4, 0
    for first in range(0, len(values), chunk):
        part = values[first : first + chunk]
        total += int(mix64(mix64(torch.arange(first, first + len(part), device=part.device), 0) + part, 1).sum())
    return total % 2**64
