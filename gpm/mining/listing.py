"""From the leaves of a search to batches of cliques in the user's ids."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import NamedTuple, TypeVar, overload

import numpy as np
import torch
from torch import Tensor

from gpm.errors import whole_number
from gpm.graph.graph import Graph
from gpm.graph.order import order_by
from gpm.mining.matrices import Matrices
from gpm.runtime import shards
from gpm.runtime.device import launching_on, to_host, working_device
from gpm.runtime.shards import Shard, Sharing
from gpm.runtime.trace import phase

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


def checked(limit: int | None, batch_size: int) -> tuple[int | None, int]:
    """A listing's two arguments, as ints."""
    return None if limit is None else whole_number("limit", limit, 0), whole_number("batch_size", batch_size, 1)


def room_for(limit: int | None, batch_size: int) -> int:
    """How many results a round should list before it pauses. A small limit still gets a wide search."""
    return min(batch_size, max(limit or batch_size, 1 << 18))


def members(
    matrices: Matrices, roots: Tensor, matrix: Tensor, origin: Tensor, sets: Tensor, most: int
) -> Iterator[Found]:
    """Unpack cliques of at most `most` vertices, each a bit set over the rows of a matrix from its origin on."""
    at_once = max(matrices.batch.budget // 2 // (MEMBER_BYTES * most), 1)
    masks = 1 << torch.arange(32, dtype=torch.int32, device=sets.device)
    for numbers, origins, bits in zip(matrix.split(at_once), origin.split(at_once), sets.split(at_once), strict=True):
        with phase("list"):
            clique, word = bits.nonzero(as_tuple=True)
            index, bit = (bits[clique, word][:, None] & masks).nonzero(as_tuple=True)
            clique, row = clique[index], (origins[clique] + 32 * word)[index] + bit
            found = Found(roots[matrices.layout.roots[numbers]], clique, matrices.vertices(numbers[clique], row))
        yield found


def cliques(graph: Graph, order: str, about: tuple, find: Callable[[Shard], Iterable[Found]]) -> Iterator[Cliques]:
    """The cliques of every shard, in the user's ids."""
    for offsets, places in shards.listed(
        graph, about, lambda shard: map(partial(_in_places, graph, order), find(shard))
    ):
        yield Cliques(to_host(offsets), ids_of(graph, places))


def stream(graph: Graph, source: Iterator[Listed], limit: int | None, batch_size: int) -> Iterator[Listed]:
    """Yield results `batch_size` at most at a time. With a `limit`, one worker searches, and stops after so many."""
    sharing, device = Sharing.now(), working_device(graph.device)
    if limit is not None:
        sharing, limit = Sharing(), limit * (sharing.team.rank == 0)
    return _stream(source, limit, batch_size, sharing, device)


def _stream(
    source: Iterator[Listed], limit: int | None, batch_size: int, sharing: Sharing, device: torch.device
) -> Iterator[Listed]:
    while limit != 0:
        with launching_on(device), sharing.again(), phase("search"):
            found = next(source, None)
        if found is None:
            return
        end = len(found) if limit is None else min(len(found), limit)
        limit = None if limit is None else limit - end
        for first in range(0, end, batch_size):
            yield found[first : min(first + batch_size, end)]


def places_of(graph: Graph, order: str, ranks: Tensor) -> Tensor:
    """The places in `graph.ids` of some ranks, on their device."""
    return order_by(graph, order).vertices[ranks.to(graph.device)].to(ranks.device)


def ids_of(graph: Graph, places: Tensor) -> np.ndarray:
    """The ids at these places in `graph.ids`."""
    with phase("list"):
        if isinstance(graph.names, Tensor):
            return to_host(graph.names[places.to(graph.device)])
        return graph.ids[to_host(places)]


def _in_places(graph: Graph, order: str, found: Found) -> tuple[Tensor, Tensor]:
    with phase("list"):
        numbers = torch.arange(len(found.roots) + 1, device=found.roots.device) << 32
        of_roots = (numbers[:-1, None] | places_of(graph, order, found.roots)).view(-1)
        keys = torch.cat((of_roots, (found.clique << 32) | places_of(graph, order, found.vertex))).sort().values
        return torch.searchsorted(keys, numbers), keys.int()
