"""Synthetic graphs by name: `kron-20`, `road-21`, or with a seed, `kron-20-7`. Each draws on 2**scale ids.

They use only integer arithmetic on a counter, so every device and every version of torch makes the same graph.
"""

import re

import torch
from torch import Tensor

from gpm.errors import InputError
from gpm.graph.cleaning import MAX_SIZE

NAME = re.compile(r"(kron|social|road|bipartite|hub|dense)-([0-9]+)(?:-([0-9]+))?")
LOW32 = 2**32 - 1
STREAMS = 64  # the random streams that one seed owns; the last one shuffles the ids

# Per class of community: its members, its edge draws, and the ids for which there is one such community.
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


def generate(name: str, device: str | torch.device = "cpu") -> Tensor:
    """The simple undirected edges of a named graph: [m, 2] int64, sorted, with the smaller end first."""
    if not (parts := NAME.fullmatch(name)):
        raise InputError(f"{name!r} is not a generator; try kron-16, social-14 or, with a seed, kron-16-7")
    scale, stream = int(parts[2]), STREAMS * int(parts[3] or 0)
    draw, largest_scale = KINDS[parts[1]]
    if scale > largest_scale:
        raise InputError(
            f"{name} draws more than the limit of {MAX_SIZE:,} edges; the largest scale is {largest_scale}"
        )
    u, v = draw(scale, stream, device)
    shuffled = torch.argsort(random32(torch.arange(1 << scale, device=device), stream + STREAMS - 1), stable=True)
    u, v = shuffled[u], shuffled[v]  # so that an id says nothing about its degree
    keys = torch.unique(((torch.minimum(u, v) << 32) | torch.maximum(u, v))[u != v])
    return torch.stack((keys >> 32, keys & LOW32), dim=1)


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


def _kron(scale: int, stream: int, device: str | torch.device) -> tuple[Tensor, Tensor]:
    """Graph500's Kronecker graph: 2**scale ids, 16 draws per id, and quadrants of 57, 19, 19 and 5 percent."""
    draw = torch.arange(16 << scale, device=device)
    u, v = torch.zeros_like(draw), torch.zeros_like(draw)
    for level in range(scale):
        percent = (random32(draw, stream + level) * 100) >> 32
        u = 2 * u + (percent >= 76)
        v = 2 * v + (((percent >= 57) & (percent < 76)) | (percent >= 95))
    return u, v


def _social(scale: int, stream: int, device: str | torch.device) -> tuple[Tensor, Tensor]:
    """Overlapping communities among 2**scale ids. Small ones are dense, and membership is skewed."""
    n = 1 << scale

    def ends(side: int) -> Tensor:
        members = []
        for index, (size, draws, rarity) in enumerate(COMMUNITIES):
            draw = torch.arange(max(n // rarity, 1) * draws, device=device)
            seat = draw // draws * size + random32(draw, stream + 3 * index + side) % size
            uniform = random32(seat, stream + 3 * index + 2) >> 1
            members.append((((uniform * uniform) >> 31) * n) >> 31)
        return torch.cat(members)

    return ends(0), ends(1)


def _road(scale: int, stream: int, device: str | torch.device) -> tuple[Tensor, Tensor]:
    """A grid that keeps four in five of its streets, and has a diagonal in one block in ten."""
    width, here = 1 << scale // 2, torch.arange(1 << scale, device=device)
    ends = []
    for index, (step, tenths) in enumerate(((1, 8), (width, 8), (width + 1, 1))):
        on_map = (here + step < len(here)) & ((here % width < width - 1) | (step == width))
        ends.append(torch.where(on_map & (random32(here, stream + index) % 10 < tenths), here + step, here))
    return here.repeat(3), torch.cat(ends)


def _bipartite(scale: int, stream: int, device: str | torch.device) -> tuple[Tensor, Tensor]:
    """Each id of one half draws 16 of the other, among which a few are popular."""
    half = (1 << scale) // 2
    draw = torch.arange(16 * half, device=device)
    uniform = random32(draw, stream) >> 1
    return draw // 16, half + ((((uniform * uniform) >> 31) * half) >> 31)


def _hub(scale: int, stream: int, device: str | torch.device) -> tuple[Tensor, Tensor]:
    """One id is adjacent to all, and each draws two more."""
    draw = torch.arange(3 << scale, device=device)
    return draw // 3, random32(draw, stream) % (1 << scale) * (draw % 3 > 0)


def _dense(scale: int, stream: int, device: str | torch.device) -> tuple[Tensor, Tensor]:
    """Each pair is an edge with a chance of one half."""
    draw = torch.arange(1 << 2 * scale, device=device)
    u, v = draw >> scale, draw & ((1 << scale) - 1)
    return u, torch.where((u < v) & (random32(draw, stream) % 2 == 0), v, u)


# How each kind draws its pairs, and the largest scale at which they are within the limit.
KINDS = {
    "kron": (_kron, 26),
    "social": (_social, 25),
    "road": (_road, 29),
    "bipartite": (_bipartite, 27),
    "hub": (_hub, 29),
    "dense": (_dense, 15),
}
