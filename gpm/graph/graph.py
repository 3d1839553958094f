"""A simple graph on the device, and the way from raw pairs of ids to one."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor

from gpm.errors import InputError
from gpm.runtime.trace import phase

# Vertices and list positions are int32 on the device; the margin lets a kernel step past a list's end.
MAX_SIZE = 2**31 - 2**16

T = TypeVar("T")


class Dropped(NamedTuple):
    """The input pairs that did not become edges."""

    loops: int = 0
    repeats: int = 0
    """Pairs that stood earlier in the same direction."""
    reversed: int = 0
    """Edges of an undirected graph that were given in both directions."""


@dataclass(eq=False, repr=False)
class Graph:
    """A simple graph. Make one with `gpm.load`."""

    edges: Tensor
    """[m, 2] int32 places in `ids`, sorted. An undirected edge stands once, with its smaller end first."""
    names: Tensor | np.ndarray
    """`ids` where they are kept: integers on the device, anything else on the host."""
    directed: bool = False
    dropped: Dropped = field(default_factory=Dropped)
    _indexes: dict[Hashable, Any] = field(default_factory=dict)

    @classmethod
    def from_pairs(cls, pairs: Tensor, names: Tensor | np.ndarray | None = None, directed: bool = False) -> "Graph":
        """Clean an [m, 2] integer tensor, on its device.

        With `names`, the ascending ids of all vertices, the pairs are places in it. Without, they are the ids.
        """
        check_size("edges", len(pairs))
        with phase("clean"):
            if names is None:
                names, pairs = _number(pairs)
            check_size("vertices", len(names))
            edges, dropped = _simplify(pairs, directed)
        return cls(edges, names, directed, dropped)

    @property
    def num_vertices(self) -> int:
        return len(self.names)

    @property
    def num_edges(self) -> int:
        return len(self.edges)

    @property
    def device(self) -> torch.device:
        return self.edges.device

    @cached_property
    def ids(self) -> np.ndarray:
        """The user's own vertex ids, ascending. Per-vertex results line up with them."""
        return self.names.cpu().numpy() if isinstance(self.names, Tensor) else self.names

    @cached_property
    def degrees(self) -> Tensor:
        """The number of edges at each vertex, as int32."""
        ends = self.edges.view(-1)
        return ends.new_zeros(self.num_vertices).index_add_(0, ends, ends.new_ones(1).expand(len(ends)))

    def index(self, key: Hashable, build: Callable[[], T]) -> T:
        """A structure that no query changes, built on first use and kept with the graph."""
        if key not in self._indexes:
            self._indexes[key] = build()
        return self._indexes[key]

    def drop_indexes(self) -> None:
        """Free the orders and indexes that earlier calls built. The next call builds what it needs."""
        self._indexes.clear()

    def __repr__(self) -> str:
        kind = "directed" if self.directed else "undirected"
        return f"Graph({self.num_vertices:,} vertices, {self.num_edges:,} edges, {kind}, on {self.device})"


def check_size(what: str, size: int) -> None:
    """Refuse a number of vertices or edges that the kernels cannot address."""
    if size > MAX_SIZE:
        raise InputError(f"{size:,} {what} are past the limit of {MAX_SIZE:,}")


def _number(pairs: Tensor) -> tuple[Tensor, Tensor]:
    """The distinct ids, and the pairs as places among them."""
    if len(pairs):
        low, high = torch.stack(torch.aminmax(pairs)).tolist()
        if low >= 0 and high < min(4 * len(pairs), MAX_SIZE):  # a table of all ids is smaller than a sort's scratch
            used = torch.zeros(high + 1, dtype=torch.bool, device=pairs.device)
            used[pairs] = True
            return used.nonzero()[:, 0], (used.cumsum(0, dtype=torch.int32) - 1)[pairs]
    names, places = torch.unique(pairs, return_inverse=True)
    return names.long(), places


def _simplify(pairs: Tensor, directed: bool) -> tuple[Tensor, Dropped]:
    """Drop loops and repeats with one sort. An undirected key ends in a bit that remembers its direction."""
    u, v = pairs.unbind(1)
    low, high = (u, v) if directed else (torch.minimum(u, v), torch.maximum(u, v))
    keys = ((low.long() << 32) | (high.long() << 1) | (u != low))[u != v]
    distinct = torch.unique(keys)
    simple = torch.unique_consecutive(distinct >> 1)
    edges = torch.stack(((simple >> 31).int(), (simple & (2**31 - 1)).int()), dim=1)
    return edges, Dropped(len(pairs) - len(keys), len(keys) - len(distinct), len(distinct) - len(simple))
