"""A simple graph: its edges, its ids, and the indexes that calls leave behind."""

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
from gpm.runtime.device import pick_device, working_device
from gpm.runtime.host import HOST
from gpm.runtime.trace import phase

if TYPE_CHECKING:
    import pandas as pd

    from gpm.graph.compressed import CompressedGraph

T = TypeVar("T")


class Vertices:
    """What plain and compressed graphs share: the user's ids, and the indexes that calls leave behind."""

    names: Tensor | np.ndarray
    _indexes: dict[Hashable, Any]

    @property
    def num_vertices(self) -> int:
        return self.names.shape[0]

    @cached_property
    def ids(self) -> np.ndarray:
        """The user's own vertex ids, ascending. Per-vertex results line up with them."""
        return self.names.cpu().numpy() if isinstance(self.names, Tensor) else self.names

    def series(self, values: Tensor | np.ndarray) -> "pd.Series":
        """A per-vertex result as a pandas Series, indexed by `ids`."""
        import pandas as pd

        if values.shape != (self.num_vertices,):
            raise InputError(f"{self.num_vertices:,} vertices need as many values, not a shape of {list(values.shape)}")
        return pd.Series(values.cpu().numpy() if isinstance(values, Tensor) else values, index=self.ids)

    def index(self, key: Hashable, build: Callable[[], T]) -> T:
        """A structure that no query changes, built on first use and kept with the graph."""
        if key not in self._indexes:
            self._indexes[key] = build()
        return self._indexes[key]

    def drop_indexes(self) -> None:
        """Free the orders and indexes that earlier calls built. The next call builds what it needs."""
        self._indexes.clear()


@dataclass(eq=False, repr=False)
class Graph(Vertices):
    """A simple graph. Make one with `gpm.load`."""

    edges: Tensor
    """[m, 2] int32 places in `ids`, sorted. An undirected edge stands once, with its smaller end first."""
    names: Tensor | np.ndarray
    """`ids` where they are kept: integers on the device, anything else on the host."""
    directed: bool = False
    dropped: Dropped = field(default_factory=Dropped)
    labels: Labels | None = None
    edge_labels: Labels | None = None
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
        check_size("vertices", graph.num_vertices)
        if cleaned.degrees is not None:
            graph.degrees = cleaned.degrees
        return graph

    @property
    def num_edges(self) -> int:
        return self.edges.shape[0]

    @property
    def device(self) -> torch.device:
        return self.edges.device

    @cached_property
    def degrees(self) -> Tensor:
        """The number of edges at each vertex, as int32."""
        return count_ends([self.edges], self.num_vertices, self.device)

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the edges, ids and labels that is the same on every device."""
        arrays = [self.edges.view(torch.int64)[:, 0], *([self.names] if isinstance(self.names, Tensor) else [])]
        about: list[Any] = [self.directed, isinstance(self.names, Tensor) or self.ids.tolist()]
        for labels in (self.labels, self.edge_labels):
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
            each and each._replace(codes=each.codes.to(device)) for each in (self.labels, self.edge_labels)
        )
        names = self.names.to(device) if isinstance(self.names, Tensor) else self.names
        return replace(
            self, edges=self.edges.to(device), names=names, labels=labels, edge_labels=edge_labels, _indexes={}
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


def checksum(values: Tensor) -> int:
    """Each value is mixed with its place, and 64 bits are kept of the sum."""
    chunk, total = CHUNK[values.device.type] // 4, 0
    for first in range(0, len(values), chunk):
        part = values[first : first + chunk]
        total += int(mix64(mix64(torch.arange(first, first + len(part), device=part.device), 0) + part, 1).sum())
    return total % 2**64
