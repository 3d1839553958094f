"""Core numbers by parallel peeling.

A wave removes every vertex whose degree has fallen to the current core number. A lane group takes a vertex and
lowers its neighbours' degrees; those that reach the core number join the queue as the next wave. Each edge is
visited twice. Small waves follow one another inside one program, so that a long path costs no launch per vertex.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from gpm.kernels.lanes import INTERPRETED, add, ceil_div, groups_per_program, jit, largest, sync_warp, tile, tl
from gpm.kernels.lists import Lists

# The vertices and neighbours of a tile. A wave is small if it has one tile's vertices, with four tiles' neighbours.
GROUPS, STEP = (64, 128) if INTERPRETED else (8, 32)
PROGRAMS = 1 if INTERPRETED else 4096  # A wave of few vertices spreads their lists over about this many programs.


class Peeling(NamedTuple):
    degree: Tensor
    core: Tensor
    wave: Tensor
    """When each vertex left, or -1."""
    queue: Tensor
    marks: Tensor
    """The end of the queue, the start of the wave in it, and the wave's number."""


@jit
def _spans(ptr, peeling, place, tail):
    vertex = tl.load(peeling.queue + place, place < tail, 0, volatile=True)
    return tl.load(ptr + vertex, place < tail, 0), tl.load(ptr + vertex + 1, place < tail, 0)


@jit
def _remove(items, peeling, at, end, stride, core, wave):
    left = largest(end - at)
    while left > 0:
        neighbour = tl.load(items + at, at < end, 0)
        fell = (at < end) & (add(peeling.degree + neighbour, -1, at < end) == core + 1)
        tl.store(peeling.queue + add(peeling.marks, 1, fell), neighbour, fell)
        tl.store(peeling.core + neighbour, core, fell)
        tl.store(peeling.wave + neighbour, wave + 1, fell)
        at += stride
        left -= stride


@jit(do_not_specialize=["head", "tail", "core", "wave"])
def _one_wave(ptr, items, peeling, head, tail, core, wave, GROUPS: tl.constexpr, STEP: tl.constexpr):
    group, column = tile(GROUPS, STEP, 32)
    begin, end = _spans(ptr, peeling, head + tl.program_id(0) * GROUPS + group, tail)
    _remove(items, peeling, begin + tl.program_id(1) * STEP + column, end, tl.num_programs(1) * STEP, core, wave)


@jit(do_not_specialize=["head", "core", "wave"])
def _small_waves(ptr, items, peeling, head, core, wave, GROUPS: tl.constexpr, STEP: tl.constexpr):
    group, column = tile(GROUPS, STEP, 32)
    small = wave >= 0
    while small:
        sync_warp()
        tail = tl.load(peeling.marks, volatile=True)
        begin, end = _spans(ptr, peeling, head + group, tail)
        small = (head < tail) & (tail - head <= GROUPS) & (largest(end - begin) <= 4 * STEP)
        if small:
            _remove(items, peeling, begin + column, end, STEP, core, wave)
            head = tail
            wave += 1
    tl.store(peeling.marks + 1, head)
    tl.store(peeling.marks + 2, wave)


def peel(graph: Lists) -> tuple[Tensor, Tensor]:
    """Each vertex's core number and wave, given its neighbours. Any order by wave is a degeneracy order."""
    degree = graph.ptr.diff()
    unset = torch.full_like(degree, -1)
    peeling = Peeling(degree, torch.empty_like(degree), unset, torch.empty_like(degree), degree.new_zeros(3))
    head = tail = wave = core = 0
    while tail < len(degree):
        if head == tail:
            remaining = torch.where(peeling.wave < 0, degree, len(degree))
            core = int(remaining.min())
            first = (remaining == core).nonzero()[:, 0]
            tail += len(first)
            peeling.queue[head:tail], peeling.core[first], peeling.wave[first] = first, core, wave
            peeling.marks[:1].fill_(tail)
        groups = groups_per_program(GROUPS, STEP, tail - head)
        tiles = ceil_div(tail - head, groups)
        grid = (tiles, min(ceil_div(PROGRAMS, tiles), 256))
        _one_wave[grid](graph.ptr, graph.items, peeling, head, tail, core, wave, groups, STEP, num_warps=1)
        _small_waves[(1,)](graph.ptr, graph.items, peeling, tail, core, wave + 1, GROUPS, STEP, num_warps=1)
        tail, head, wave = peeling.marks.tolist()
    return peeling.core, peeling.wave
