"""The schedule of a pass: which parts of the lists are resident or streamed, and in which order chunks are taken."""

from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import torch
from torch import Tensor

from gpm.graph.compress import ChunkedLists
from gpm.graph.compressed import CompressedGraph
from gpm.graph.graph import Graph
from gpm.kernels.graph.csr import starts_of
from gpm.kernels.labels.chunks import CHUNK
from gpm.kernels.labels.sweep import CLASSES, WIDTHS, Tasks
from gpm.kernels.labels.tasks import sort_tasks
from gpm.kernels.lanes import ceil_div
from gpm.runtime.device import to_device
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

    def __init__(
        self,
        graph: Graph | CompressedGraph,
        lists: ChunkedLists,
        budget: int | None,
        keep_resident: bool,
        hub_degree: int,
    ) -> None:
        self.lists, self.device, self.num_entries = lists, lists.offsets.device, 2 * graph.num_edges
        marks = lists.marks.to(self.device)
        if budget is None or lists.nbytes <= budget:
            self.parts, kept = [Part(0, 0, len(lists.words), 0, self.num_entries)], True
        else:
            self.parts, kept = _parts(lists, marks, budget, keep_resident)
        self.resident = lists.words[: self.parts[0].end_word].to(self.device) if kept else None
        self.streamed = self.parts[kept:]

        part_starts = to_device([*(part.first_chunk for part in self.parts), len(marks)], torch.int32, self.device)
        items, starts, degrees, self.hubs, self.hub_entries = sort_tasks(
            marks, graph.num_vertices, part_starts, hub_degree
        )
        bounds = [starts[first : first + CLASSES + 1] for first in range(0, len(starts) - 1, CLASSES)]
        counts = [[end - start for start, end in pairwise(part)] for part in bounds]
        spans = [[part[:-1], sizes, sizes] for part, sizes in zip(bounds, counts, strict=True)]
        self.tasks = Tasks(items, to_device(spans, torch.int32, self.device), degrees)
        """Its `spans` have a row for each part."""
        self.num_tasks = list(map(sum, counts))
        self.tiles = [sum(map(ceil_div, part, PER_TILE)) for part in counts]
        self.table_spaces: dict[tuple, Any] = {}
        """Where the hubs' tables lie, for each kind of table that a call has used."""

    @cached_property
    def starts(self) -> Tensor:
        """The number of neighbours before each chunk."""
        if self.lists.codebook is None:
            return self.lists.offsets
        return starts_of(self.lists.marks.to(self.device).clamp(max=CHUNK))


def _parts(lists: ChunkedLists, marks: Tensor, budget: int, keep_resident: bool) -> tuple[list[Part], bool]:
    """The parts of lists that exceed the budget, and whether the first stays on the device."""
    offsets, total = lists.offsets, len(lists.words)
    largest = int(offsets.diff().max())
    require(offsets.nbytes + 2 * 4 * largest, budget, "streaming the lists")
    room = (budget - offsets.nbytes) // 4
    buffer = max(room // BUFFER_SHARE, largest) if keep_resident else room // 2
    kept = int(torch.searchsorted(offsets, room - 2 * buffer, right=True)) - 1 if keep_resident else 0
    rest = offsets[kept:] - offsets[kept]
    ends = [kept + end for _, end, _ in cut(rest, buffer, total - int(offsets[kept]))]
    pages = torch.tensor([0, *[kept] * (kept > 0), *ends], device=marks.device)
    chunks = (pages * lists.page).clamp(max=len(marks))
    entries, words = starts_of(marks.clamp(max=CHUNK))[chunks].tolist(), offsets[pages].tolist()
    return list(map(Part, chunks.tolist(), words, words[1:], entries, entries[1:])), kept > 0
