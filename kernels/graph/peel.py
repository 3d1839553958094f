"""Core numbers by parallel peeling.

A wave removes every vertex whose degree has fallen to the current core number. Lane groups take its vertices and
lower their neighbours' degrees; those that reach the core number join the queue as the next wave. When a wave is empty,
a scan starts the next core. It reads only the vertices that began with at least that degree. Each edge is visited
twice.

A real graph takes about a thousand such steps, and most have only some thousand edges, so launches would be most of
the time. Small steps therefore follow one another inside one program of many warps. A large step is a launch of its
own. A launch reads what the last one left and decides which it is, so the host sends many before it looks.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from gpm.kernels.front.shared import barrier
from gpm.kernels.graph.csr import CSR
from gpm.kernels.lanes import INTERPRETED, add, ceil_div, jit, largest, processors, relauncher, tile, tl, top_bit

GROUPS, STEP, WARPS = 128, 32, 32  # A tile has GROUPS vertices, and STEP neighbours of each.
SMALL = tl.constexpr(8)  # One program works through this many tiles in the time of a launch. An estimate for an H100.
LAUNCHES = 1 if INTERPRETED else 24  # Between two looks, which then cost little, as do the idle launches at the end.
# What a launch leaves: the next wave lies in the queue from HEAD to BASE + PUSHED. After a scan, NEAREST is the number
# of vertices less the lowest degree that is left.
BASE, PUSHED, HEAD, CORE, WAVE, NEAREST, STATE = map(tl.constexpr, range(7))


class Peeling(NamedTuple):
    ptr: Tensor
    items: Tensor
    by_degree: Tensor
    firsts: Tensor
    """The vertices from by_degree[firsts[d]] on began with a degree of at least d."""
    degree: Tensor
    """That of a vertex that has left stays below every later core number."""
    core: Tensor
    wave: Tensor
    queue: Tensor


@jit
def _push(peeling, end_of_queue, vertex, live, core, wave):
    base, pushed = end_of_queue
    tl.store(peeling.queue + base + add(pushed, 1, live), vertex, live)
    tl.store(peeling.core + vertex, core, live)
    tl.store(peeling.wave + vertex, wave, live)


@jit
def _ways(groups, head, tail):
    """The logarithm of how many lane groups share each list of a wave."""
    return tl.maximum(top_bit((head * 0 + groups) // tl.maximum(tail - head, 1)), 0)


@jit
def _spans(peeling, head, tail, task, ways, STEP: tl.constexpr):
    """Where each lane group starts in its list, and where that ends."""
    live = (task >> ways) < tail - head
    vertex = tl.load(peeling.queue + head + (task >> ways), live, 0, volatile=True)
    begin, end = tl.load(peeling.ptr + vertex, live, 0), tl.load(peeling.ptr + vertex + 1, live, 0)
    return begin + tl.minimum((task & ((1 << ways) - 1)) * STEP, end - begin), end


@jit
def _remove(peeling, end_of_queue, begin, end, longest, stride, column, core, wave):
    done = longest * 0
    while done < longest:
        live = column < end - begin - done
        neighbour = tl.load(peeling.items + begin + done + column, live, 0)
        fell = live & (add(peeling.degree + neighbour, -1, live) == core + 1)
        _push(peeling, end_of_queue, neighbour, fell, core, wave + 1)
        done += stride


@jit
def _scan(peeling, end_of_queue, size, first, stride, own, core, wave):
    """Queue the vertices of a new core. Returns `size` less the lowest degree that was seen."""
    nearest, first = own * 0, first.to(tl.int64)
    while first < size:
        live = first + own < size
        vertex = tl.load(peeling.by_degree + first + own, live, 0)
        degree = tl.load(peeling.degree + vertex, live, -1, volatile=True)
        _push(peeling, end_of_queue, vertex, degree == core, core, wave)
        nearest = tl.maximum(nearest, tl.where(degree >= core, size - degree, 0))
        first += stride
    return largest(nearest)


@jit
def _next_core(size, core, nearest):
    return tl.where(nearest > 0, size - nearest, core + 1)


@jit
def _size_up(peeling, size, head, tail, core, nearest, group, STEP: tl.constexpr):
    """Whether the next step is small. For a wave, also the spans in one program, the longest and their stride."""
    GROUPS: tl.constexpr = group.shape[0]
    ways = _ways(GROUPS, head, tail)
    begin, end = _spans(peeling, head, tail, group, ways, STEP)
    longest, stride = largest(end - begin), STEP << ways
    small = (tail - head <= GROUPS) & (longest <= stride * SMALL)
    if head == tail:
        small = size - tl.load(peeling.firsts + _next_core(size, core, nearest)) <= SMALL * GROUPS * STEP
    return small & (tail < size), begin, end, longest, stride


@jit(do_not_specialize=["launch", "size"])
def _peel(launch, peeling, size, states, GROUPS: tl.constexpr, STEP: tl.constexpr):
    group, column = tile(GROUPS, STEP, 32)
    own, program, programs = group * STEP + column, tl.program_id(0), tl.num_programs(0)
    before, after = states + launch * STATE, states + (launch + 1) * STATE
    head, core, wave = tl.load(before + HEAD), tl.load(before + CORE), tl.load(before + WAVE)
    base, nearest = tl.load(before + BASE) + tl.load(before + PUSHED), tl.load(before + NEAREST)
    tail, end_of_queue = base, (base, after + PUSHED)
    small, begin, end, longest, stride = _size_up(peeling, size, head, tail, core, nearest, group, STEP)
    if small:
        while small & (program == 0):
            if head == tail:
                core = _next_core(size, core, nearest)
                first = tl.load(peeling.firsts + core)
                nearest = _scan(peeling, end_of_queue, size, first, GROUPS * STEP, own, core, wave)
            else:
                _remove(peeling, end_of_queue, begin, end, longest, stride, column, core, wave)
                wave, nearest = wave + 1, nearest * 0
            barrier()
            head, tail = tail, base + tl.load(after + PUSHED, volatile=True)
            barrier()  # No warp may push again until all have read the same tail.
            small, begin, end, longest, stride = _size_up(peeling, size, head, tail, core, nearest, group, STEP)
        tl.store(after + NEAREST, nearest, program == 0)
    elif tail < size:
        if head == tail:
            core = _next_core(size, core, nearest)
            start = tl.load(peeling.firsts + core).to(tl.int64) + program * GROUPS * STEP
            nearest = _scan(peeling, end_of_queue, size, start, programs * GROUPS * STEP, own, core, wave)
            tl.atomic_max(after + NEAREST, nearest, sem="relaxed")
        else:
            ways, task = _ways(programs * GROUPS, head, tail), program.to(tl.int64) * GROUPS
            while (task >> ways) < tail - head:
                begin, end = _spans(peeling, head, tail, (task + group).to(tl.int32), ways, STEP)
                _remove(peeling, end_of_queue, begin, end, largest(end - begin), STEP << ways, column, core, wave)
                task += programs * GROUPS
            wave += 1
        head = tail
    if program == 0:
        tl.store(after + BASE, base)
        tl.store(after + HEAD, head)
        tl.store(after + CORE, core)
        tl.store(after + WAVE, wave)


def peel(graph: CSR) -> tuple[Tensor, Tensor]:
    """Each vertex's core number and wave, given its neighbours. Any order by wave is a degeneracy order."""
    degree, size = graph.ptr.diff().int(), graph.num_lists
    degrees, by_degree = degree.sort()
    firsts = torch.searchsorted(
        degrees, torch.arange(size + 1, dtype=torch.int32, device=degree.device), out_int32=True
    )
    peeling = Peeling(*graph[:2], by_degree.int(), firsts, degree, *(torch.empty_like(degree) for _ in range(3)))
    programs = min(processors(degree.device), ceil_div(len(graph.items) + size, GROUPS * STEP))
    states, done = degree.new_zeros((LAUNCHES + 1, STATE.value)), 0
    launch = relauncher(_peel, programs, peeling, size, states, GROUPS, STEP, num_warps=WARPS)
    states[-1, CORE.value].fill_(-1)
    while done < size:
        states[0] = states[-1]
        states[1:].zero_()
        for number in range(LAUNCHES):
            launch(number)
        done = sum(states[-1, : PUSHED.value + 1].tolist())
    return peeling.core, peeling.wave
