"""From the leaves of a search to batches of cliques in the user's ids."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, TypeVar, overload

import numpy as np
import torch
from torch import Tensor

from gpm.errors import whole_number
from gpm.graph.graph import Graph
from gpm.mining.engine import pipeline
from gpm.mining.engine.local_graphs import LocalGraphs
from gpm.mining.engine.placement import Needs
from gpm.mining.engine.prepared import PreparedGraph
from gpm.runtime import sharing
from gpm.runtime.context import Context
from gpm.runtime.device import to_host
from gpm.runtime.plan import Plan

BATCH_SIZE = 1 << 20
MEMBER_BYTES = 256  # At the peak of unpacking a bit set: 32 tested bits, some indices, and a sort.


@dataclass(frozen=True)
class Cliques:
    """A batch of cliques of any sizes. Iterating gives each as an array of ids, ascending."""

    offsets: np.ndarray
    """Clique i is vertices[offsets[i]:offsets[i + 1]]."""
    vertices: np.ndarray

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __iter__(self) -> Iterator[np.ndarray]:
        return (self.vertices[start:end] for start, end in pairwise(self.offsets.tolist()))

    @overload
    def __getitem__(self, index: int) -> np.ndarray: ...
    @overload
    def __getitem__(self, index: slice) -> "Cliques": ...
    def __getitem__(self, index: int | slice) -> "np.ndarray | Cliques":
        """One clique, or a run of them."""
        rows = range(len(self))[index]
        if isinstance(rows, int):
            return self.vertices[self.offsets[rows] : self.offsets[rows + 1]]
        if rows.step != 1:
            raise IndexError("a batch of cliques is sliced without a step")
        offsets = self.offsets[rows.start : rows.start + len(rows) + 1]
        return Cliques(offsets - offsets[0], self.vertices[offsets[0] : offsets[-1]])


Listed = TypeVar("Listed", Cliques, np.ndarray)


class Found(NamedTuple):
    """Cliques on the device, in ranks: the root of each, and their other vertices with the clique of each."""

    roots: Tensor
    clique: Tensor
    vertex: Tensor


class Request(NamedTuple):
    """How much of a listing the user wants, and in what batches."""

    limit: int | None
    batch_size: int

    @classmethod
    def checked(cls, limit: int | None, batch_size: int) -> "Request":
        return cls(
            None if limit is None else whole_number("limit", limit, 0), whole_number("batch_size", batch_size, 1)
        )

    @property
    def at_once(self) -> int:
        """How many results a search should list before it pauses. A small limit still gets a wide search."""
        return min(self.batch_size, max(self.limit or self.batch_size, 1 << 18))

    def run(
        self, graph: Graph, query: str, asked: Plan, job: pipeline.Job[Iterator[Listed]], needs: Needs
    ) -> Iterator[Listed]:
        """Start a listing job. With a limit it has no checkpoint, and only the first worker of a team searches."""
        context = pipeline.begin(graph, query, asked, shared=self.limit is None)
        own = context if self.limit is None else context.unshared()
        return self.batches(pipeline.Call(graph, asked, own, job, needs).batches(), context)

    def batches(self, source: Iterator[Listed], context: Context) -> Iterator[Listed]:
        """Cut what a search yields into batches, and stop it at the limit."""
        left = None if self.limit is None else self.limit * (context.team.rank == 0)
        while left != 0:
            with context.phase("search"):
                found = next(source, None)
            if found is None:
                return
            end = len(found) if left is None else min(len(found), left)
            left = None if left is None else left - end
            for first in range(0, end, self.batch_size):
                yield found[first : min(first + self.batch_size, end)]


def members(
    local: LocalGraphs, roots: Tensor, matrix: Tensor, origin: Tensor, sets: Tensor, most: int
) -> Iterator[Found]:
    """Unpack cliques of at most `most` vertices, each a bit set over the rows of a matrix from its origin on."""
    at_once = max(local.context.budget // 2 // (MEMBER_BYTES * most), 1)
    masks = 1 << torch.arange(32, dtype=torch.int32, device=sets.device)
    for numbers, origins, bits in zip(matrix.split(at_once), origin.split(at_once), sets.split(at_once), strict=True):
        with local.context.phase("list"):
            clique, word = bits.nonzero(as_tuple=True)
            index, bit = (bits[clique, word][:, None] & masks).nonzero(as_tuple=True)
            clique, row = clique[index], (origins[clique] + 32 * word)[index] + bit
            found = Found(roots[local.layout.roots[numbers]], clique, local.vertices(numbers[clique], row))
        yield found


def cliques(
    prepared: PreparedGraph, about: tuple, find: Callable[[Context], Iterable[Found]], context: Context
) -> Iterator[Cliques]:
    """The cliques of every shard, in the user's ids."""

    def in_places(found: Found) -> tuple[Tensor, Tensor]:
        """Sort the vertices by clique and then by id."""
        with context.phase("list"):
            numbers = torch.arange(len(found.roots) + 1, device=found.roots.device) << 32
            of_roots = (numbers[:-1, None] | prepared.places_of(found.roots)).view(-1)
            keys = torch.cat((of_roots, (found.clique << 32) | prepared.places_of(found.vertex))).sort().values
            return torch.searchsorted(keys, numbers), keys.int()

    for offsets, places in sharing.listed(prepared.graph, about, lambda own: map(in_places, find(own)), context):
        yield Cliques(to_host(offsets), ids_of(prepared.graph, places, context))


def ids_of(graph: Graph, places: Tensor, context: Context) -> np.ndarray:
    """The ids at these places in `graph.ids`."""
    with context.phase("list"):
        if isinstance(graph._names, Tensor):
            return to_host(graph._names[places.to(graph.device)])
        return graph.ids[to_host(places)]
