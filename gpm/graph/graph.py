"""A simple graph on the device, and the way from raw pairs of ids to one."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor

from gpm.errors import InputError
from gpm.graph.labels import Labels
from gpm.runtime.trace import phase

if TYPE_CHECKING:
    import pandas as pd

    from gpm.graph.compressed import CompressedGraph

# Vertices and list positions are int32 on the device; the margin lets a kernel step past a list's end.
MAX_SIZE = 2**31 - 2**16
# Pairs are cleaned this many at a time, to keep temporaries small: a GPU needs few launches, and a CPU its cache.
CHUNK = {"cuda": 2**24, "cpu": 2**18}

T = TypeVar("T")


class Dropped(NamedTuple):
    """The input pairs that did not become edges."""

    loops: int = 0
    repeats: int = 0
    """Pairs that stood earlier in the same direction."""
    reversed: int = 0
    """Edges of an undirected graph that were given in both directions."""


class Vertices:
    """What plain and compressed graphs share: the user's ids, and the indexes that calls leave behind."""

    names: Tensor | np.ndarray
    _indexes: dict[Hashable, Any]

    @property
    def num_vertices(self) -> int:
        return len(self.names)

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
            names, place = _number(pairs) if names is None else (names, lambda places: places)
            check_size("vertices", len(names))
            edges, dropped = _simplify(pairs, place, directed)
        return cls(edges, names, directed, dropped)

    @property
    def num_edges(self) -> int:
        return len(self.edges)

    @property
    def device(self) -> torch.device:
        return self.edges.device

    @cached_property
    def degrees(self) -> Tensor:
        """The number of edges at each vertex, as int32."""
        ends = self.edges.view(-1)
        return ends.new_zeros(self.num_vertices).index_add_(0, ends, ends.new_ones(1).expand(len(ends)))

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


def check_size(what: str, size: int) -> None:
    """Refuse a number of vertices or edges that the kernels cannot address."""
    if size > MAX_SIZE:
        raise InputError(f"{size:,} {what} are past the limit of {MAX_SIZE:,}")


def _number(pairs: Tensor) -> tuple[Tensor, Callable[[Tensor], Tensor]]:
    """The distinct ids, and the function from ids to their places among them."""
    if len(pairs):
        low, high = torch.stack(torch.aminmax(pairs)).tolist()
        if low >= 0 and high < min(4 * len(pairs), MAX_SIZE):  # a table of all ids is smaller than a sort's scratch
            used = torch.zeros(high + 1, dtype=torch.bool, device=pairs.device)
            for part in pairs.split(CHUNK[pairs.device.type]):
                used[part] = True
            places = used.cumsum(0, dtype=torch.int32) - 1
            return used.nonzero()[:, 0], lambda ids: places.index_select(0, ids)
    ends = torch.cat(pairs.unbind(1))
    names = torch.unique_consecutive(_sort(ends)).to(torch.int64, copy=True)  # the copy frees the sort's buffer
    return names, lambda ids: torch.searchsorted(names, ids.long().contiguous(), out_int32=True)


def _simplify(pairs: Tensor, place: Callable[[Tensor], Tensor], directed: bool) -> tuple[Tensor, Dropped]:
    """Drop loops and repeats with one sort. An undirected key ends in a bit that remembers its direction."""
    chunk = CHUNK[pairs.device.type]
    keys = pairs.new_zeros(1 + len(pairs), dtype=torch.int64)  # a loop's key is 0; one more precedes the first edge
    for part, out in zip(pairs.split(chunk), keys[:-1].split(chunk), strict=True):
        u, v = map(place, part.unbind(1))
        low, high = (u, v) if directed else (torch.minimum(u, v), torch.maximum(u, v))
        out.add_(low, alpha=2**32).add_(high, alpha=2).add_(u != low).masked_fill_(u == v, 0)
    proper = torch.count_nonzero(keys)
    keys = _sort(keys)

    edges = keys.view(torch.int32).view(-1, 2)  # each edge overwrites a key that has been read
    size, distinct = 0, torch.zeros_like(proper)
    for part, before in zip(keys[1:].split(chunk), keys[:-1].split(chunk), strict=True):
        change = part ^ before
        distinct += torch.count_nonzero(change)
        kept = part[change > 1]
        edges[size : size + len(kept), 0] = kept >> 32
        edges[size : size + len(kept), 1] = (kept >> 1) & (2**31 - 1)
        size += len(kept)
    dropped = Dropped(*torch.stack((len(pairs) - proper, proper - distinct, distinct - size)).tolist())
    return edges[:size].clone() if size < 0.75 * len(pairs) else edges[:size], dropped


def _sort(values: Tensor) -> Tensor:
    """Sort without the indices that `torch.sort` would carry along. The argument is spent, and repeats may be lost."""
    if values.is_cuda:
        return torch.unique(values)
    values.numpy().sort()
    return values
