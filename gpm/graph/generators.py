"""Synthetic graphs by name: `kron-20`, `road-21`, or with a seed, `kron-20-7`. Each draws on 2**scale ids.

They use only integer arithmetic on a counter, so every device and every version of torch makes the same graph.

The pairs are drawn a part at a time, and each part becomes a sorted run of 64-bit keys. The runs are then merged one
range of keys at a time. So no call of torch sees much more than a part, apart from the sort that shuffles the ids.
"""

import re
from collections.abc import Iterator

import torch
from torch import Tensor

from gpm.errors import InputError
from gpm.graph.cleaning import Cleaned, Dropped, count_ends
from gpm.runtime.host import HOST, copy_to_host, host_array, sorted_blocks
from gpm.runtime.limits import MAX_SIZE
from gpm.runtime.memory import free_memory

NAME = re.compile(r"(kron|social|road|bipartite|hub|dense)-([0-9]+)(?:-([0-9]+))?")
LOW32 = 2**32 - 1
STREAMS = 64  # One seed owns this many random streams, and the last of them shuffles the ids.
PART = 1 << 24  # This many pairs at once keep a GPU busy.
DRAW_BYTES, ID_BYTES = 128, 56  # The most scratch that each pair of a part takes, and each id while they are shuffled.

Parts = Iterator[tuple[Tensor, Tensor]]
"""The two ends of the pairs that are drawn, a part at a time. They include loops and repeats."""

# Each class of community has a number of members and of edge draws, and occurs once in so many ids.
COMMUNITIES = (
    (8, 48, 16),
    (16, 160, 48),
    (32, 560, 128),
    (64, 1800, 512),
    (128, 5600, 1024),
    (256, 16000, 4096),
    (512, 44000, 16384),
    (2048, 60000, 8192),
)


def generate(name: str, device: torch.device = HOST, memory: int | None = None) -> Tensor:
    """The simple undirected edges of a named graph: [m, 2] int32 ids, sorted, with the smaller end first.

    The device draws and sorts them if its free memory, or `memory` bytes, hold the scratch. They stay there if there is
    room for them too and no `memory` is given. Otherwise they are on the host.
    """
    if not (match := NAME.fullmatch(name)):
        raise InputError(f"{name!r} is not a generator; try kron-16, social-14 or, with a seed, kron-16-7")
    scale, stream = int(match[2]), STREAMS * int(match[3] or 0)
    draw, largest_scale = KINDS[match[1]]
    if scale > largest_scale:
        raise InputError(f"{name} has more than the limit of {MAX_SIZE:,} edges; the largest scale is {largest_scale}")
    spare = (memory or free_memory(device)) - DRAW_BYTES * PART - (ID_BYTES << scale)
    device = device if spare >= 0 else HOST
    # The ids are shuffled, so that an id says nothing about its degree.
    shuffled = torch.argsort(random32(torch.arange(1 << scale, device=device), stream + STREAMS - 1), stable=True)
    keys = (_keys(shuffled[u], shuffled[v]) for u, v in draw(scale, stream, device))
    room = 0 if memory else max(spare // 2, 0)  # Each step below holds its input and its output at once.
    return _edges_of(_stored(sorted_blocks(keys, PART, device, room), room))


def numbered(edges: Tensor) -> Cleaned:
    """Replace the ids in generated edges by their places among the ids that have an edge. This overwrites `edges`."""
    parts = edges.split(PART)
    size = max((int(part.max()) + 1 for part in parts if len(part)), default=0)
    degrees = count_ends(parts, size, edges.device)
    names, places = degrees.nonzero()[:, 0], (degrees != 0).cumsum(0, dtype=torch.int32) - 1
    for part in parts:
        part.copy_(places[part])
    return Cleaned(edges, names, Dropped(), degrees[names])


def _keys(u: Tensor, v: Tensor) -> Tensor:
    """The pairs that are no loops. A key has the smaller end in its high half."""
    return ((torch.minimum(u, v) << 32) | torch.maximum(u, v))[u != v]


def _stored(runs: Iterator[Tensor], room: int) -> list[Tensor]:
    """Keep runs of keys where they are until they fill `room` bytes, and the later ones on the host or its disk."""
    kept, total = [], 0
    for run in runs:
        total += run.nbytes
        if total < room:
            kept.append(run.clone())  # The copy lets go of the sort's buffer, which may be larger.
        else:
            kept.append(copy_to_host(host_array(len(run), run.dtype, of=2 * total), run))
    return kept


def _edges_of(blocks: list[Tensor]) -> Tensor:
    """Unpack blocks of keys into one array, which is on the host if any of them is."""
    sizes, last = [len(block) for block in blocks], blocks[-1]
    ends = 2 * sum(sizes)
    edges = (last.new_empty(ends, dtype=torch.int32) if last.is_cuda else host_array(ends, torch.int32)).view(-1, 2)
    for keys, part in zip(blocks, edges.split(sizes), strict=True):
        part[:, 0], part[:, 1] = keys >> 32, keys & LOW32
    return edges


def random32(counter: Tensor, stream: int) -> Tensor:
    """32 well-mixed bits for each int64 counter."""
    return (mix64(counter, stream) >> 32) & LOW32


def mix64(counter: Tensor, stream: int) -> Tensor:
    """The SplitMix64 finaliser, less its last step, which changes only the low bits."""
    x = counter * _signed(0x9E3779B97F4A7C15) + _signed((stream + 1) * 0xD1B54A32D192ED03)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        x = (x ^ ((x >> shift) & (2 ** (64 - shift) - 1))) * _signed(factor)
    return x


def _signed(value: int) -> int:
    return (value + 2**63) % 2**64 - 2**63


def _counters(count: int, device: torch.device) -> Iterator[Tensor]:
    """The numbers from 0 to `count` - 1, a part at a time. There is always a first part, even if it is empty."""
    for first in range(0, max(count, 1), PART):
        yield torch.arange(first, min(first + PART, count), device=device)


def _kron(scale: int, stream: int, device: torch.device) -> Parts:
    """Graph500's Kronecker graph: 2**scale ids, 16 draws per id, and quadrants of 57, 19, 19 and 5 percent."""
    for draw in _counters(16 << scale, device):
        u, v = (torch.zeros_like(draw, dtype=torch.int32) for _ in range(2))
        for level in range(scale):
            percent = ((random32(draw, stream + level) * 100) >> 32).to(torch.int8)
            u = 2 * u + (percent >= 76)
            v = 2 * v + (((percent >= 57) & (percent < 76)) | (percent >= 95))
        yield u, v


def _social(scale: int, stream: int, device: torch.device) -> Parts:
    """Overlapping communities among 2**scale ids. Small ones are dense, and membership is skewed."""
    n = 1 << scale
    for index, (size, draws, rarity) in enumerate(COMMUNITIES):
        first = stream + 3 * index
        for draw in _counters(max(n // rarity, 1) * draws, device):
            seats = (draw // draws * size + random32(draw, first + side) % size for side in (0, 1))
            u, v = (_skewed(seat, first + 2, n) for seat in seats)
            yield u, v


def _skewed(counter: Tensor, stream: int, size: int) -> Tensor:
    """A random number below `size` for each counter. It is the square of a uniform one, so low ones are popular."""
    uniform = random32(counter, stream) >> 1
    return (((uniform * uniform) >> 31) * size) >> 31


def _road(scale: int, stream: int, device: torch.device) -> Parts:
    """A grid that keeps four in five of its streets, and has a diagonal in one block in ten."""
    n, width = 1 << scale, 1 << scale // 2
    for index, (step, tenths) in enumerate(((1, 8), (width, 8), (width + 1, 1))):
        for here in _counters(n, device):
            on_map = (here + step < n) & ((here % width < width - 1) | (step == width))
            yield here, torch.where(on_map & (random32(here, stream + index) % 10 < tenths), here + step, here)


def _bipartite(scale: int, stream: int, device: torch.device) -> Parts:
    """Each id of one half draws 16 of the other, among which a few are popular."""
    half = (1 << scale) // 2
    for draw in _counters(16 * half, device):
        yield draw // 16, half + _skewed(draw, stream, half)


def _hub(scale: int, stream: int, device: torch.device) -> Parts:
    """One id is adjacent to all, and each draws two more."""
    for draw in _counters(3 << scale, device):
        yield draw // 3, random32(draw, stream) % (1 << scale) * (draw % 3 > 0)


def _dense(scale: int, stream: int, device: torch.device) -> Parts:
    """Each pair is an edge with a chance of one half."""
    for draw in _counters(1 << 2 * scale, device):
        u, v = draw >> scale, draw & ((1 << scale) - 1)
        yield u, torch.where((u < v) & (random32(draw, stream) % 2 == 0), v, u)


# How each kind draws its pairs, and the largest scale at which its edges are within the limit.
KINDS = {
    "kron": (_kron, 27),
    "social": (_social, 26),
    "road": (_road, 30),
    "bipartite": (_bipartite, 27),
    "hub": (_hub, 29),
    "dense": (_dense, 16),
}
