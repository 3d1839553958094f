"""From raw pairs of ids to a simple graph's edges: numbering the ids, and dropping loops and repeats with one sort.

The key of a pair holds its two places, and in an undirected graph ends in a bit that remembers its direction.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor

from gpm.kernels.graph.edges import degrees_if_clean
from gpm.runtime import host
from gpm.runtime.device import INTERPRETED, launching_on, working_device
from gpm.runtime.host import HOST
from gpm.runtime.limits import MAX_SIZE, check_size

# Pairs are cleaned this many at a time, to keep temporaries small: a GPU needs few launches, and a CPU its cache.
CHUNK = {"cuda": 2**24, "cpu": 2**18}
SAMPLE = 1 << 12
MOST_SURVEYED = 1 << 16 if INTERPRETED else MAX_SIZE  # An interpreted kernel is slower than the sort that it saves.
PAIR_BYTES = 48  # On the device, at the peak of cleaning all pairs at once.

Place = Callable[[Tensor], Tensor]
"""From ids to their places among all ids."""


class Dropped(NamedTuple):
    """The input pairs that did not become edges."""

    loops: int = 0
    repeats: int = 0
    """Pairs that stood earlier in the same direction."""
    reversed: int = 0
    """Edges of an undirected graph that were given in both directions."""


def count_ends(chunks: Iterable[Tensor], num_vertices: int, device: torch.device) -> Tensor:
    """How often each vertex stands in some chunks of edges, as int32."""
    counts = torch.zeros(num_vertices, dtype=torch.int32, device=device)
    for edges in chunks:
        counts.index_add_(0, edges.reshape(-1), counts.new_ones(1).expand(edges.numel()))
    return counts


class Cleaned(NamedTuple):
    edges: Tensor
    names: Tensor
    """The distinct ids, unless the pairs were places already."""
    dropped: Dropped
    degrees: Tensor | None = None
    """The degrees, if the pairs were found to be sorted and simple already. That check counts them."""
    loops: Tensor | None = None
    """The ascending int32 places of the vertices that had a loop, if any had."""


def clean(pairs: Tensor, size: int | None, directed: bool) -> Cleaned:
    """Pairs that fit their device. With a `size`, they are places among so many vertices."""
    numbered, size = size is not None, _table_size(pairs) if size is None else size
    degrees = _degrees_if_clean(pairs, size, directed) if size else None
    names = pairs.new_empty(0)
    place: Place = _as_they_are
    if not numbered and size:
        counts = count_ends(pairs.split(CHUNK[pairs.device.type]), size, pairs.device) if degrees is None else degrees
        names, place = (
            counts.nonzero()[:, 0],
            partial(torch.index_select, (counts != 0).cumsum(0, dtype=torch.int32) - 1, 0),
        )
    elif not numbered:
        names = torch.unique_consecutive(_sort(torch.cat(pairs.unbind(1))))
        names = names.to(torch.int64, copy=True)  # The copy frees the sort's buffer.
        place = _among(names)
    if degrees is None:
        edges, dropped, loops = _simplify(pairs, place, directed)
        return Cleaned(edges, names, dropped, loops=loops)
    edges = place(pairs.reshape(-1)).to(torch.int32, copy=numbered).view(-1, 2)
    return Cleaned(edges, names, Dropped(), degrees if numbered else degrees[names])


def _table_size(pairs: Tensor) -> int:
    """Of a table of all ids, if that is smaller than the scratch of sorting them, and else 0."""
    low, high = torch.stack(torch.aminmax(pairs)).tolist() if len(pairs) else (-1, -1)
    return high + 1 if low >= 0 and high < min(4 * len(pairs), MAX_SIZE) else 0


def _degrees_if_clean(pairs: Tensor, size: int, directed: bool) -> Tensor | None:
    """Many published graphs are sorted and simple already. A sample mostly shows that one is not."""
    if not SAMPLE <= len(pairs) <= MOST_SURVEYED or pairs.device != working_device(pairs.device):
        return None
    with launching_on(pairs.device):
        return (
            None
            if degrees_if_clean(pairs[:SAMPLE], size, directed) is None
            else degrees_if_clean(pairs, size, directed)
        )


def _simplify(pairs: Tensor, place: Place, directed: bool) -> tuple[Tensor, Dropped, Tensor | None]:
    """The edges, what was dropped, and the vertices that had a loop."""
    chunk = CHUNK[pairs.device.type]
    keys = pairs.new_zeros(1 + len(pairs), dtype=torch.int64)  # A loop's key is 0, and one more precedes all edges.
    for part, out in zip(pairs.split(chunk), keys[:-1].split(chunk), strict=True):
        _add_keys(out, part, place, directed)
    looped = pairs[:, 0][keys[:-1].logical_not().nonzero()[:, 0]]
    proper, loops = len(pairs) - len(looped), place(looped).int().unique() if len(looped) else None
    keys = _sort(keys)

    edges = keys.view(torch.int32).view(-1, 2)  # Each edge overwrites a key that has been read.
    size, distinct = 0, keys.new_zeros(())
    for part, before in zip(keys[1:].split(chunk), keys[:-1].split(chunk), strict=True):
        change = part ^ before
        distinct += torch.count_nonzero(change)
        size += len(_unpack(part[change > 1], edges[size:]))
    kept = int(distinct)
    dropped = Dropped(len(pairs) - proper, proper - kept, kept - size)
    return edges[:size].clone() if size < 0.75 * len(pairs) else edges[:size], dropped, loops


def clean_on_host(
    chunks: Iterable[Tensor], numbered: bool, directed: bool, budget: int, device: torch.device
) -> Cleaned:
    """Any number of pairs, within a budget on the device. If `numbered`, they are places already."""
    size, names = host.keys_at_once(budget), torch.empty(0)
    pieces: Iterable[Tensor] = (piece for chunk in chunks for piece in chunk.split(size // 4))
    if not numbered:
        pieces, names = _hold_and_number(pieces, size, device)
    near = device if names.nbytes <= budget // 8 else HOST  # Where the ids have room.
    place = _as_they_are if numbered else _among(names.to(near))
    pairs = proper = distinct = edges = 0
    looped: list[Tensor] = []

    def keys() -> Iterator[Tensor]:
        nonlocal pairs, proper
        for piece in pieces:
            piece = _moved(piece, near)
            found = _add_keys(piece.new_zeros(len(piece), dtype=torch.int64), piece, place, directed)
            found = found[found != 0]
            if len(found) < len(piece):
                looped.append(place(piece[:, 0][piece[:, 0] == piece[:, 1]]).int().unique().cpu())
            pairs, proper = pairs + len(piece), proper + len(found)
            yield found

    room = None
    for block in host.sorted_blocks(_joined(keys(), size // 2), size, device):
        room = host.host_array(2 * proper, torch.int32).view(-1, 2) if room is None else room
        kept = _unpack(torch.unique_consecutive(block | 1), block.new_empty((len(block), 2), dtype=torch.int32))
        host.copy_to_host(room[edges : edges + len(kept)], kept)
        distinct, edges = distinct + len(block), edges + len(kept)
    room = torch.empty((0, 2), dtype=torch.int32) if room is None else room
    dropped = Dropped(pairs - proper, proper - distinct, distinct - edges)
    return Cleaned(room[:edges], names, dropped, loops=torch.cat(looped).unique() if looped else None)


def _hold_and_number(pieces: Iterable[Tensor], size: int, device: torch.device) -> tuple[Iterator[Tensor], Tensor]:
    """Ids have no places until all have been seen, so their pairs wait on the host."""
    waiting, held = deque[Tensor](), 0

    def distinct() -> Iterator[Tensor]:
        nonlocal held
        # A piece waits here while the next is read, and its owner may fill the same buffer again, so it is copied.
        copies = (piece.clone() if piece.device == device else _moved(piece, device) for piece in pieces)
        for piece in _joined(copies, size // 4):
            ids = torch.unique(piece).to(torch.int64, copy=True)  # The copy frees the sort's buffer.
            kind = torch.int32 if int(ids[0]) >= 0 and int(ids[-1]) < 2**31 else torch.int64
            held += piece.numel() * kind.itemsize
            waiting.append(host.copy_to_host(host.host_array(piece.numel(), kind, of=held).view(-1, 2), piece.to(kind)))
            yield ids

    blocks = [block.cpu() for block in host.sorted_blocks(_joined(distinct(), size // 2), size, device)]
    names = torch.cat([torch.empty(0, dtype=torch.int64), *blocks])
    check_size("vertices", len(names))
    return (waiting.popleft() for _ in range(len(waiting))), names


def _joined(pieces: Iterable[Tensor], size: int) -> Iterator[Tensor]:
    """Small pieces end to end, since each run of a sort has its cost."""
    group, length = [], 0
    for piece in pieces:
        group.append(piece)
        if (length := length + len(piece)) >= size:
            joined, group, length = torch.cat(group), [], 0
            yield joined
    if length:
        yield torch.cat(group)


def _moved(piece: Tensor, device: torch.device) -> Tensor:
    return host.upload([piece], device) if piece.device == HOST != device else piece.to(device)


def _as_they_are(places: Tensor) -> Tensor:
    return places


def _among(names: Tensor) -> Place:
    return lambda ids: torch.searchsorted(names, ids.long().contiguous(), out_int32=True)


def _add_keys(zeros: Tensor, pairs: Tensor, place: Place, directed: bool) -> Tensor:
    u, v = map(place, pairs.unbind(1))
    low, high = (u, v) if directed else (torch.minimum(u, v), torch.maximum(u, v))
    return zeros.add_(low, alpha=2**32).add_(high, alpha=2).add_(u != low).masked_fill_(u == v, 0)


def _unpack(keys: Tensor, room: Tensor) -> Tensor:
    edges = room[: len(keys)]
    edges[:, 0], edges[:, 1] = keys >> 32, (keys >> 1) & (2**31 - 1)
    return edges


def _sort(values: Tensor) -> Tensor:
    """Sort without the indices that `torch.sort` would carry along. The argument is spent, and repeats may be lost."""
    if values.is_cuda:
        return torch.unique(values)
    values.numpy().sort()
    return values
