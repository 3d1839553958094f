"""Running a pass over all the parts of a layout, while the next part is copied from the host."""

from collections.abc import Callable, Iterator

import torch
from torch import Tensor

from gpm.analytics.labels.layout import Layout
from gpm.kernels.labels.ballot import Hooks
from gpm.kernels.labels.chunks import CHUNK, Chunks
from gpm.kernels.labels.hubs import Hubs
from gpm.kernels.labels.passes import EXPAND
from gpm.kernels.labels.sweep import Pass, Tasks, Votes, select, sweep
from gpm.kernels.lanes import ceil_div, groups_per_program, processors, relauncher
from gpm.runtime.device import INTERPRETED, side_stream

PROGRAMS = 96  # For each multiprocessor: four times what it holds, so that the last ones do not run alone for long.
ALWAYS = 2**31 - 1  # More than any round changes.
REGISTERS = 80  # A multiprocessor then holds 24 warps. With 64 and 32 warps, counting spills and is no faster.


def programs_for(tiles: int, device: torch.device) -> int:
    """The grid of a kernel whose programs take about this many tiles in turn."""
    return 1 if INTERPRETED else max(min(PROGRAMS * processors(device), tiles), 1)


class Sweeps:
    """The buffers of one call, and its passes. Above `crowd` changes, a round counts every vertex."""

    def __init__(self, layout: Layout, votes: Votes, crowd: int, fused: bool = True) -> None:
        self.layout, self.votes, self.crowd = layout, votes, crowd
        self.moved = 0
        """Bytes copied from the host."""
        room = max((part.end_word - part.first_word for part in layout.streamed), default=0)
        self.buffers = [votes.labels.new_empty(room) for _ in layout.streamed[:2]]
        self.words = [layout.resident] * (layout.resident is not None)
        self.words += [self.buffers[place % 2] for place in range(len(layout.streamed))]
        entries = max(part.end_entry - part.first_entry for part in layout.parts)
        self.decoded = None if fused else votes.labels.new_empty(entries)
        self.chosen = torch.empty_like(layout.tasks.items) if crowd else None
        self.counts: list[Tensor] = []
        """Of the tasks that each sparse pass has chosen. They must be zero before a first round."""

    def bind(
        self,
        job: Pass,
        hubs: Hubs | None = None,
        hooks: Hooks | None = None,
        state: tuple = (),
        most: int = ALWAYS,
        sparse: bool = False,
    ) -> Callable[..., None]:
        """A pass, as a function of the round and the batch. It runs after rounds of at most `most` changes.

        A `sparse` pass first selects its tasks, if vertices are being skipped. It must then be called in every round.
        """
        layout, votes, lists = self.layout, self.votes, self.layout.lists
        tile = CHUNK * groups_per_program(1, CHUNK, len(layout.tasks.items) // 4)
        sizes = (votes.labels.shape[1], self.crowd, most)

        def launches(place: int) -> Iterator[Callable[..., None]]:
            def launch(origin: int, chunks: Chunks, *work: object) -> Callable[..., None]:
                arguments = (*sizes, origin, tasks, chunks, *work, tile)
                return relauncher(sweep, programs, *arguments, num_warps=1, maxnreg=REGISTERS)

            tasks = layout.tasks._replace(spans=layout.tasks.spans[place])
            if sparse and self.chosen is not None:
                everything, tasks = tasks, Tasks(self.chosen, tasks.spans.clone(), tasks.degrees)
                self.counts.append(tasks.spans[1:])
                grid = max(ceil_div(layout.num_tasks[place], tile), 1)
                yield relauncher(select, grid, *sizes, everything, tasks, layout.hubs, job, votes, tile, num_warps=1)
            part, words = layout.parts[place], self.words[place]
            assert words is not None
            programs = programs_for(layout.tiles[place], layout.device)
            origin, chunks = part.first_word, Chunks(words, lists.offsets)
            if lists.codebook is not None:
                placed = votes.weights is not None or self.decoded is not None
                chunks = Chunks(words, layout.starts if placed else None, lists.offsets, lists.codebook)
            if self.decoded is not None:
                target = (self.decoded, layout.starts[part.first_chunk :][:1].clone())
                yield launch(origin, chunks, layout.hubs, EXPAND, votes, Hooks(), target)
                origin, chunks = part.first_entry, Chunks(self.decoded, layout.starts)
            yield launch(origin, chunks, hubs or layout.hubs, job, votes, hooks or Hooks(), state)

        by_part = [list(launches(place)) for place in range(len(layout.parts))]

        def run(round: int, batch: int = 0) -> None:
            for place in self._arrivals():
                for launch in by_part[place]:
                    launch(round, batch)

        return run

    def _arrivals(self) -> Iterator[int]:
        """Each part's place, once the work that is launched next will find the part on the device."""
        layout = self.layout
        kept = len(layout.parts) - len(layout.streamed)
        copier = side_stream(layout.device, 0) if layout.streamed else None
        if copier is not None:
            worker = torch.accelerator.current_stream(layout.device)
            vacant = [worker.record_event()] * 2
        yield from range(kept)
        for turn, part in enumerate(layout.streamed):
            words = layout.lists.words[part.first_word : part.end_word]
            buffer = self.buffers[turn % 2][: len(words)]
            self.moved += words.nbytes
            if copier is None:
                buffer.copy_(words)
                yield kept + turn
                continue
            copier.wait_event(vacant[turn % 2])
            with copier:
                buffer.copy_(words, non_blocking=True)
            worker.wait_stream(copier)
            yield kept + turn
            vacant[turn % 2] = worker.record_event()
