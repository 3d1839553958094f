"""From the leaves of a search to batches of cliques in the user's ids."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise, starmap
from typing import Any, NamedTuple, TypeVar, overload

import numpy as np
import torch
from torch import Tensor

from gpm.errors import switch, whole_number
from gpm.graph.graph import Graph
from gpm.kernels.graph.rows import sort_rows
from gpm.mining.engine import pipeline
from gpm.mining.engine.local_graphs import LocalGraphs, unpack
from gpm.mining.engine.placement import Needs
from gpm.mining.engine.prepared import PreparedGraph
from gpm.runtime import sharing
from gpm.runtime.context import Context
from gpm.runtime.download import Download
from gpm.runtime.memory import as_budget_error
from gpm.runtime.plan import Plan

BATCH_SIZE = 1 << 20
OVERLAP_FROM = 1 << 16  # Results. Fewer are not kept waiting for the next, since their copy is short. An estimate.
MEMBER_BYTES = 256  # At the peak of unpacking a bit set: 32 tested bits, some indices, and a sort.


@dataclass(frozen=True)
class Cliques:
    """A batch of cliques of any sizes. Iterating gives each as an array of ids, ascending."""

    offsets: Any
    """Clique i is vertices[offsets[i]:offsets[i + 1]]. Both are NumPy arrays, or tensors in a batch on the device."""
    vertices: Any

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


Listed = TypeVar("Listed", Cliques, Tensor)
"""What a listing job yields: places in `graph.ids`, as cliques of any sizes or with a row for each result."""


class Found(NamedTuple):
    """Cliques on the device, in ranks: the root of each, and their other vertices with the clique of each."""

    roots: Tensor
    clique: Tensor
    """Ascending."""
    vertex: Tensor


class Request(NamedTuple):
    """How much of a listing the user wants, in what batches, and where."""

    limit: int | None
    batch_size: int
    on_device: bool

    @classmethod
    def checked(cls, limit: int | None, batch_size: int, on_device: bool) -> "Request":
        limit = None if limit is None else whole_number("limit", limit, 0)
        return cls(limit, whole_number("batch_size", batch_size, 1), switch("on_device", on_device))

    @property
    def at_once(self) -> int:
        """How many results a search should list before it pauses. A small limit still gets a wide search."""
        return min(self.batch_size, max(self.limit or self.batch_size, 1 << 18))

    def run(
        self, graph: Graph, query: str, asked: Plan, job: pipeline.Job[Iterator[Listed]], needs: Needs
    ) -> Iterator[Any]:
        """Start a listing job. With a limit it has no checkpoint, and only the first worker of a team searches."""
        context = pipeline.begin(graph, query, asked, shared=self.limit is None)
        own = context if self.limit is None else context.unshared()
        return self.batches(graph, pipeline.Call(graph, asked, own, job, needs).batches(), context)

    def batches(self, graph: Graph, source: Iterator[Listed], context: Context) -> Iterator[Any]:
        """Bring what a search yields to the user, and cut it into batches."""
        pieces = self._up_to_the_limit(source, context)
        if self.on_device:
            pieces = (_mapped(piece, lambda tensor: tensor.to(context.device)) for piece in pieces)
        for piece in pieces if self.on_device else _in_ids(graph, pieces, context):
            if len(piece) <= self.batch_size:
                yield piece
            else:
                yield from (piece[first : first + self.batch_size] for first in range(0, len(piece), self.batch_size))

    def _up_to_the_limit(self, source: Iterator[Listed], context: Context) -> Iterator[Listed]:
        left = math.inf if self.limit is None else self.limit * (context.team.rank == 0)
        while left > 0:
            with context.phase("search"):
                found = next(source, None)
            if found is None:
                return
            if len(found):
                yield found if len(found) <= left else found[: int(left)]
            left -= len(found)


def _mapped(piece: Any, function: Callable[[Any], Any]) -> Any:
    return Cliques(function(piece.offsets), function(piece.vertices)) if isinstance(piece, Cliques) else function(piece)


def _in_ids(graph: Graph, pieces: Iterator[Listed], context: Context) -> Iterator[Any]:
    """The pieces as arrays of ids. A large one is copied while the search finds the next."""
    names = graph._names if isinstance(graph._names, Tensor) and graph.device == context.device else None

    def send(piece: Listed) -> Callable[[], Any]:
        with context.phase("list"), as_budget_error():
            places = piece.vertices if isinstance(piece, Cliques) else piece
            vertices = Download(places if names is None else names[places.to(names.device)])
            offsets = Download(piece.offsets) if isinstance(piece, Cliques) else None

        def receive() -> Any:
            with context.phase("list"):
                ids = graph.ids[vertices.array()] if names is None else vertices.array()
                return Cliques(offsets.array(), ids) if offsets else ids

        return receive

    under_way: deque[Callable[[], Any]] = deque()
    for piece in pieces:
        under_way.append(send(piece))
        while len(under_way) > (len(piece) >= OVERLAP_FROM):
            yield under_way.popleft()()
    yield from (receive() for receive in under_way)


def members(
    local: LocalGraphs, roots: Tensor, matrix: Tensor, origin: Tensor, sets: Tensor, most: int
) -> Iterator[Found]:
    """Unpack cliques of at most `most` vertices, each a bit set over the rows of a matrix from its origin on."""
    at_once = max(local.context.budget // 2 // (MEMBER_BYTES * most), 1)
    for numbers, origins, bits in zip(matrix.split(at_once), origin.split(at_once), sets.split(at_once), strict=True):
        with local.context.phase("list"):
            clique, column = unpack(bits)
            row = origins[clique] + column
            found = Found(roots[local.layout.roots[numbers]], clique, local.vertices(numbers[clique], row))
        yield found


def cliques(
    prepared: PreparedGraph, about: tuple, find: Callable[[Context], Iterable[Found]], context: Context
) -> Iterator[Cliques]:
    """The cliques of every shard, as tensors of places."""

    def in_places(found: Found) -> tuple[Tensor, Tensor]:
        """Sort the vertices by clique and then by id."""
        numbers = torch.arange(len(found.roots) + 1, device=found.roots.device) << 32
        of_roots = (numbers[:-1, None] | prepared.places_of(found.roots)).view(-1)
        keys = torch.cat((of_roots, (found.clique << 32) | prepared.places_of(found.vertex))).sort().values
        return torch.searchsorted(keys, numbers), keys.int()

    return starmap(Cliques, _of_all_shards(prepared, about, find, in_places, context))


def k_cliques(
    prepared: PreparedGraph, k: int, about: tuple, find: Callable[[Context], Iterable[Found]], context: Context
) -> Iterator[Tensor]:
    """The same for cliques of one size, with a row for each. A checkpoint stores them as it does any cliques."""

    def in_places(found: Found) -> tuple[Tensor, Tensor]:
        ranks = torch.cat((found.roots, found.vertex.view(-1, k - found.roots.shape[1])), dim=1)
        return torch.arange(0, ranks.numel() + 1, k, device=ranks.device), sort_rows(prepared.places_of(ranks)).view(-1)

    return (places.view(-1, k) for _, places in _of_all_shards(prepared, about, find, in_places, context))


def _of_all_shards(
    prepared: PreparedGraph,
    about: tuple,
    find: Callable[[Context], Iterable[Found]],
    in_places: Callable[[Found], tuple[Tensor, Tensor]],
    context: Context,
) -> Iterator[tuple[Tensor, ...]]:
    def timed(found: Found) -> tuple[Tensor, Tensor]:
        with context.phase("list"):
            return in_places(found)

    return sharing.listed(prepared.graph, about, lambda own: map(timed, find(own)), context)
