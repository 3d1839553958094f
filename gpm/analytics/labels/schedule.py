"""The schedule of a pass: which parts of the lists are resident or streamed, and in which order chunks are taken."""

from functools import cached_property
from typing import Any, NamedTuple

import torch
from torch import Tensor

from gpm.graph.compress import ChunkedLists, owners
from gpm.kernels.graph.csr import starts_of
from gpm.kernels.labels.chunks import CHUNK
from gpm.kernels.labels.hubs import Hubs
from gpm.kernels.labels.shared_table import LONGEST
from gpm.kernels.labels.sweep import CLASSES, HUBS, LONG, WIDTHS, Tasks
from gpm.kernels.lanes import ceil_div
from gpm.runtime.memory import cut, require

# Each of the two streaming buffers takes one part in this many of the budget, and the rest holds resident lists.
BUFFER_SHARE = 16
PER_TILE = [CHUNK // width for width in (CHUNK, CHUNK, *WIDTHS)]  # How many tasks of each class fit one warp's tile.


class Part(NamedTuple):
    """A range of chunks that is on the device at one time."""

    first_chunk: int
    first_word: int
    end_word: int
    first_entry: int
    end_entry: int


class Schedule:
    """Lists cut into parts that fit a budget. If there is a `resident` part it is the first, and the others stream."""

    def __init__(self, lists: ChunkedLists, budget: int | None, keep_resident: bool, hub_degree: int) -> None:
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
        self.hubs, self.tasks = _tasks(marks, chunks, hub_degree)
        counts = self.tasks.spans[:, 1].tolist()
        self.num_tasks = list(map(sum, counts))
        self.tiles = [sum(map(ceil_div, part, PER_TILE)) for part in counts]
        self.num_entries, self.hub_entries = entries[-1], int(self.hubs.degree.sum())
        self.table_spaces: dict[tuple, Any] = {}
        """Where the hubs' tables lie, for each kind of table that a call has used."""

    @cached_property
    def starts(self) -> Tensor:
        """The number of neighbours before each chunk."""
        if self.lists.codebook is None:
            return self.lists.offsets
        return starts_of(self.lists.marks.to(self.device).clamp(max=CHUNK))


def _page_ends(lists: ChunkedLists, budget: int | None, keep_resident: bool) -> tuple[list[int], bool]:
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


def _tasks(marks: Tensor, part_starts: Tensor, hub_degree: int) -> tuple[Hubs, Tasks]:
    """Find the hubs, and sort the tasks by part and then by class. `Tasks.spans` gets a row for each part."""
    vertex, size = owners(marks), marks.clamp(max=CHUNK).int()
    degrees = size.new_zeros(int(vertex[-1]) + 1 if len(vertex) else 0).index_add_(0, vertex, size)
    is_hub, leads = degrees > hub_degree, vertex != torch.cat((vertex[:1] - 1, vertex[:-1]))
    cuts = part_starts[1:-1]
    is_hub[vertex[cuts[~leads[cuts]]]] = True  # A list that is split between two parts can only be counted as a hub's.
    in_hub, degree = is_hub[vertex], degrees[vertex]
    hub_vertex, owner, pieces = torch.unique_consecutive(vertex[in_hub], return_inverse=True, return_counts=True)
    hubs = Hubs(hub_vertex.int(), degrees[hub_vertex], starts_of(pieces), owner.int())

    chunk = (in_hub | (leads & (size > 0))).nonzero()[:, 0]
    in_hub, long = in_hub[chunk], degree[chunk] > CHUNK
    kind = CLASSES - 1 - torch.bucketize(size[chunk], size.new_tensor(WIDTHS[::-1]))
    kind = torch.where(in_hub, HUBS.value, torch.where(long, LONG.value, kind))
    keys = torch.bucketize(chunk, part_starts[1:], right=True) * CLASSES + kind
    # Long lists go longest first, which evens out the programs' shares.
    order = (keys * (LONGEST // CHUNK) - torch.where(long & ~in_hub, degree[chunk] - 1, 0) // CHUNK).argsort(
        stable=True
    )
    items = chunk << 32 | torch.where(in_hub, in_hub.cumsum(0) - 1, vertex[chunk])
    counts = torch.bincount(keys, minlength=(len(part_starts) - 1) * CLASSES).int()
    spans = torch.stack([each.view(-1, CLASSES) for each in (starts_of(counts)[:-1], counts, counts)], 1)
    return hubs, Tasks(items[order], spans, degrees)
