"""Running a pass over all the parts of a schedule, while the next part is copied from the host."""

from collections.abc import Callable, Iterator
from functools import partial

import torch
from torch import Tensor

from gpm.analytics.labels.schedule import Schedule
from gpm.kernels.labels.chunks import CHUNK, Chunks
from gpm.kernels.labels.hubs import Hubs
from gpm.kernels.labels.passes import EXPAND
from gpm.kernels.labels.scoring import Hooks
from gpm.kernels.labels.sweep import Pass, Tasks, Votes, select, sweep
from gpm.kernels.lanes import ceil_div, groups_per_program, processors, relauncher
from gpm.runtime.device import INTERPRETED
from gpm.runtime.streaming import streamed

PROGRAMS = 96  # The programs for each multiprocessor. With four times what it holds at once, the last ones soon end.
ALWAYS = 2**31 - 1  # This is more than any round changes, so a pass with this limit always runs.
# With this many registers, a multiprocessor holds 24 warps. With 64 it holds 32, but counting spills and is no faster.
REGISTERS = 80


def programs_for(tiles: int, device: torch.device) -> int:
    """The grid of a kernel whose programs take about this many tiles in turn."""
    return 1 if INTERPRETED else max(min(PROGRAMS * processors(device), tiles), 1)


class Sweeps:
    """The buffers of one call, and its passes. After more than `skip_limit` changes, a round counts every vertex."""

    def __init__(self, schedule: Schedule, votes: Votes, skip_limit: int, fused: bool = True) -> None:
        self.schedule, self.votes, self.skip_limit = schedule, votes, skip_limit
        self.moved = 0
        """Bytes copied from the host."""
        room = max((part.end_word - part.first_word for part in schedule.streamed), default=0)
        self.buffers = [votes.labels.new_empty(room) for _ in schedule.streamed[:2]]
        self.words = [schedule.resident] * (schedule.resident is not None)
        self.words += [self.buffers[place % 2] for place in range(len(schedule.streamed))]
        entries = max(part.end_entry - part.first_entry for part in schedule.parts)
        self.decoded = None if fused else votes.labels.new_empty(entries)
        self.chosen = torch.empty_like(schedule.tasks.items) if skip_limit else None
        self.counts: list[Tensor] = []
        """How many tasks each sparse pass has selected. These counts must be zero before the first round."""

    def bind(
        self,
        job: Pass,
        hubs: Hubs | None = None,
        hooks: Hooks | None = None,
        state: tuple = (),
        most: int = ALWAYS,
        sparse: bool = False,
    ) -> Callable[..., None]:
        """Return a function of the round and the batch that runs a pass, if the last round made at most `most` changes.

        A `sparse` pass first selects its tasks, if vertices are being skipped. It must then be called in every round.
        """
        schedule, votes, lists = self.schedule, self.votes, self.schedule.lists
        tile = CHUNK * groups_per_program(1, CHUNK, len(schedule.tasks.items) // 4)
        sizes = (votes.labels.shape[1], self.skip_limit, most)

        def launches(place: int) -> Iterator[Callable[..., None]]:
            def launch(origin: int, chunks: Chunks, *work: object) -> Callable[..., None]:
                arguments = (*sizes, origin, tasks, chunks, *work, tile)
                return relauncher(sweep, programs, *arguments, num_warps=1, maxnreg=REGISTERS)

            tasks = schedule.tasks._replace(spans=schedule.tasks.spans[place])
            if sparse and self.chosen is not None:
                everything, tasks = tasks, Tasks(self.chosen, tasks.spans.clone(), tasks.degrees)
                self.counts.append(tasks.spans[1:])
                grid = max(ceil_div(schedule.num_tasks[place], tile), 1)
                yield relauncher(select, grid, *sizes, everything, tasks, schedule.hubs, job, votes, tile, num_warps=1)
            part, words = schedule.parts[place], self.words[place]
            assert words is not None
            programs = programs_for(schedule.tiles[place], schedule.device)
            origin, chunks = part.first_word, Chunks(words, lists.offsets)
            if lists.codebook is not None:
                placed = votes.weights is not None or self.decoded is not None
                chunks = Chunks(words, schedule.starts if placed else None, lists.offsets, lists.codebook)
            if self.decoded is not None:
                target = (self.decoded, schedule.starts[part.first_chunk :][:1].clone())
                yield launch(origin, chunks, schedule.hubs, EXPAND, votes, Hooks(), target)
                origin, chunks = part.first_entry, Chunks(self.decoded, schedule.starts)
            yield launch(origin, chunks, hubs or schedule.hubs, job, votes, hooks or Hooks(), state)

        by_part = [list(launches(place)) for place in range(len(schedule.parts))]

        def run(round: int, batch: int = 0) -> None:
            for place in self._arrivals():
                for launch in by_part[place]:
                    launch(round, batch)

        return run

    def _arrivals(self) -> Iterator[int]:
        """The number of each part, once the next launch will find the part on the device."""
        schedule = self.schedule
        kept = len(schedule.parts) - len(schedule.streamed)

        def load(place: int) -> int:
            if place >= kept:
                part = schedule.parts[place]
                words = schedule.lists.words[part.first_word : part.end_word]
                self.buffers[(place - kept) % 2][: len(words)].copy_(words, non_blocking=True)
                self.moved += words.nbytes
            return place

        places = range(len(schedule.parts))
        return (
            streamed((partial(load, place) for place in places), schedule.device) if schedule.streamed else iter(places)
        )
