"""Where a graph's lists lie during propagation, and the order in which the kernels take their chunks."""

from functools import cached_property
from typing import Any, NamedTuple

import torch
from torch import Tensor

from gpm.graph.compress import Stored, owners
from gpm.kernels.labels.chunks import CHUNK
from gpm.kernels.labels.hubs import Hubs
from gpm.kernels.labels.sweep import WIDTHS
from gpm.kernels.lists import starts_of
from gpm.runtime.memory import cut, require

BUFFER_SHARE = 16  # Each of the two buffers takes this part of the budget: what they take cannot stay resident.
CLASSES = 1 + len(WIDTHS)


class Part(NamedTuple):
    """Consecutive chunks, which are on the device together."""

    first_chunk: int
    first_word: int
    end_word: int
    first_entry: int
    end_entry: int


class Layout:
    """Lists cut into parts that fit a budget. If there is a `resident` part it is the first, and the others stream."""

    def __init__(self, lists: Stored, budget: int | None, keep_resident: bool, pack: bool) -> None:
        self.lists, self.device = lists, lists.offsets.device
        ends, kept = _page_ends(lists, budget, keep_resident)
        pages = torch.tensor([0, *ends], device=self.device)
        marks = lists.marks.to(self.device)
        chunks = (pages * lists.page).clamp(max=len(marks))
        entries = starts_of(marks.clamp(max=CHUNK))[chunks].tolist()
        words = lists.offsets[pages].tolist()
        self.parts = list(map(Part, chunks.tolist(), words, words[1:], entries, entries[1:]))
        self.resident = lists.words[: words[1]].to(self.device) if kept else None
        self.streamed = self.parts[kept:]
        self.hubs, self.tasks, self.bounds = _schedule(marks, chunks, pack)
        per_tile = self.bounds.new_tensor([CHUNK // width for width in (CHUNK, *WIDTHS)])
        self.tiles = ((self.bounds.diff() + per_tile - 1) // per_tile).sum(1).tolist()
        self.num_entries, self.hub_entries = entries[-1], int(self.hubs.degree.sum())
        self.rooms: dict[tuple, Any] = {}
        """The places of the hubs' tables, for each kind of table that a call has used."""

    @cached_property
    def starts(self) -> Tensor:
        """The number of neighbours before each chunk."""
        if self.lists.codebook is None:
            return self.lists.offsets
        return starts_of(self.lists.marks.to(self.device).clamp(max=CHUNK))


def _page_ends(lists: Stored, budget: int | None, keep_resident: bool) -> tuple[list[int], bool]:
    """The page at which each part ends, and whether the first part stays on the device."""
    offsets, total = lists.offsets, len(lists.words)
    if budget is None or lists.nbytes <= budget:
        return [len(offsets) - 1], True
    largest = int(offsets.diff().max())
    require(offsets.nbytes + 2 * 4 * largest, budget, "streaming the lists")
    room = (budget - offsets.nbytes) // 4
    buffer = max(room // BUFFER_SHARE, largest) if keep_resident else room // 2
    kept = int(torch.searchsorted(offsets, room - 2 * buffer, right=True)) - 1 if keep_resident else 0
    rest = offsets[kept:] - offsets[kept]
    return [kept] * (kept > 0) + [kept + end for _, end, _ in cut(rest, buffer, total - int(offsets[kept]))], kept > 0


def _schedule(marks: Tensor, part_starts: Tensor, pack: bool) -> tuple[Hubs, Tensor, Tensor]:
    """The hubs; the tasks, by part and then by class; and for each part, where its classes start."""
    vertex, size = owners(marks), marks.clamp(max=CHUNK).int()
    degree = torch.zeros_like(size).index_add_(0, vertex, size)
    in_hub = degree[vertex] > (CHUNK if pack else 0)
    hub_vertex, owner, pieces = torch.unique_consecutive(vertex[in_hub], return_inverse=True, return_counts=True)
    hubs = Hubs(hub_vertex.int(), degree[hub_vertex], starts_of(pieces), owner.int())

    chunk = size.nonzero()[:, 0]
    kind = torch.where(in_hub, 0, len(WIDTHS) - torch.bucketize(size, size.new_tensor(WIDTHS[::-1])))[chunk]
    keys, order = (torch.bucketize(chunk, part_starts[1:], right=True) * CLASSES + kind).int().sort(stable=True)
    tasks = chunk << 32 | torch.where(in_hub, in_hub.cumsum(0) - 1, vertex)[chunk]
    parts, kinds = (torch.arange(count, device=marks.device) for count in (len(part_starts) - 1, CLASSES + 1))
    return hubs, tasks[order], torch.searchsorted(keys, (parts[:, None] * CLASSES + kinds).int(), out_int32=True)
