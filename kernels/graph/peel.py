"""Core numbers by parallel peeling.

A wave removes every vertex whose degree has fallen to the current core number. A lane group takes a vertex and
lowers its neighbours' degrees; those that reach the core number join the queue as the next wave. When a wave is empty,
a scan of all vertices starts the next core. Each edge is visited twice.

A launch reads what the last one left and decides what to do, so the host sends many before it looks. Small waves
follow one another inside one program, so that a long path costs no launch per vertex.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from gpm.kernels.graph.csr import CSR
from gpm.kernels.lanes import INTERPRETED, add, jit, largest, relauncher, sync_warp, tile, tl

# The vertices and neighbours of a tile. A wave is small if it has one tile's vertices, with four tiles' neighbours.
GROUPS, STEP = (64, 128) if INTERPRETED else (8, 32)
PROGRAMS = 1 if INTERPRETED else 4096  # At most. A wave of few vertices spreads their lists over them.
LAUNCHES = 1 if INTERPRETED else 24  # Between two looks, which then cost little, as do the idle launches at the end.
# What a launch leaves: the next wave is PUSHED vertices from HEAD on in the queue. After a scan, NEAREST is the
# number of vertices less the lowest degree that is left.
HEAD, PUSHED, CORE, WAVE, NEAREST, STATE = map(tl.constexpr, range(6))


class Peeling(NamedTuple):
    degree: Tensor
    core: Tensor
    wave: Tensor
    """When each vertex left, or -1."""
    queue: Tensor


@jit
def _push(peeling, tail, pushed, vertex, live, core, wave):
    tl.store(peeling.queue + tail + add(pushed, 1, live), vertex, live)
    tl.store(peeling.core + vertex, core, live)
    tl.store(peeling.wave + vertex, wave, live)


@jit
def _spans(ptr, peeling, place, tail):
    vertex = tl.load(peeling.queue + place, place < tail, 0, volatile=True)
    return tl.load(ptr + vertex, place < tail, 0), tl.load(ptr + vertex + 1, place < tail, 0)


@jit
def _remove(items, peeling, tail, pushed, at, end, stride, core, wave):
    left = largest(end - at)
    while left > 0:
        neighbour = tl.load(items + at, at < end, 0)
        fell = (at < end) & (add(peeling.degree + neighbour, -1, at < end) == core + 1)
        _push(peeling, tail, pushed, neighbour, fell, core, wave + 1)
        at += stride
        left -= stride


@jit
def _is_small(begin, end, size, STEP: tl.constexpr):
    return (size > 0) & (size <= begin.shape[0]) & (largest(end - begin) <= 4 * STEP)


@jit
def _scan(peeling, size, tail, after, own, core, wave):
    """Queue the vertices of a new core, and note how far it is to the next that has any."""
    nearest = own * 0
    first = tl.program_id(0).to(tl.int64) * own.numel
    while first < size:
        vertex = (first + own).to(tl.int32)
        left = tl.load(peeling.wave + vertex, first + own < size, 0) < 0
        degree = tl.load(peeling.degree + vertex, left, size)
        _push(peeling, tail, after + PUSHED, vertex, left & (degree == core), core, wave)
        nearest = tl.maximum(nearest, size - degree)
        first += tl.num_programs(0) * own.numel
    if largest(nearest) > tl.load(after + NEAREST):
        tl.atomic_max(after + NEAREST, largest(nearest), sem="relaxed")


@jit(do_not_specialize=["size", "launch"])
def _peel(ptr, items, peeling, size, states, launch, GROUPS: tl.constexpr, STEP: tl.constexpr):
    group, column = tile(GROUPS, STEP, 32)
    before, after = states + launch * STATE, states + (launch + 1) * STATE
    head, core, wave = tl.load(before + HEAD), tl.load(before + CORE), tl.load(before + WAVE)
    tail = head + tl.load(before + PUSHED)
    begin, end = _spans(ptr, peeling, head + group, tail)
    if head == tail:
        nearest = tl.load(before + NEAREST)
        core = tl.where(nearest > 0, size - nearest, core + 1)
        _scan(peeling, tl.where(tail < size, size, 0), tail, after, group * STEP + column, core, wave)
    elif _is_small(begin, end, tail - head, STEP):
        small = tl.program_id(0) == 0
        while small:
            _remove(items, peeling, tail, after + PUSHED, begin + column, end, STEP, core, wave)
            sync_warp()
            pushed = tl.load(after + PUSHED, volatile=True)
            wave += 1
            begin, end = _spans(ptr, peeling, tail + group, tail + pushed)
            small = _is_small(begin, end, pushed, STEP)
            if small:
                tail += pushed
                tl.store(after + PUSHED, 0)
                sync_warp()
    else:
        tiles = (tail - head + GROUPS - 1) // GROUPS
        ways = tl.minimum(tl.maximum(tl.num_programs(0) // tiles, 1), 256)
        task = tl.program_id(0)
        while task < tiles * ways:
            begin, end = _spans(ptr, peeling, head + task // ways * GROUPS + group, tail)
            _remove(
                items, peeling, tail, after + PUSHED, begin + task % ways * STEP + column, end, ways * STEP, core, wave
            )
            task += tl.num_programs(0)
        wave += 1
    if tl.program_id(0) == 0:
        tl.store(after + HEAD, tail)
        tl.store(after + CORE, core)
        tl.store(after + WAVE, wave)


def peel(graph: CSR) -> tuple[Tensor, Tensor]:
    """Each vertex's core number and wave, given its neighbours. Any order by wave is a degeneracy order."""
    degree, size = graph.ptr.diff().int(), graph.num_lists
    peeling = Peeling(degree, torch.empty_like(degree), torch.full_like(degree, -1), torch.empty_like(degree))
    launch = relauncher(_peel, min(PROGRAMS, (len(graph.items) + size) // 1024 + 1), num_warps=1)
    states, done = degree.new_zeros((LAUNCHES + 1, STATE.value)), 0
    states[-1, CORE.value] = -1
    while done < size:
        states[0] = states[-1]
        states[1:] = 0
        for number in range(LAUNCHES):
            launch(graph.ptr, graph.items, peeling, size, states, number, GROUPS, STEP)
        done = sum(states[-1, : PUSHED.value + 1].tolist())
    return peeling.core, peeling.wave
