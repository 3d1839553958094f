"""Core numbers and truss numbers by parallel peeling.

A wave removes every vertex whose degree has fallen to the current core number. Lane groups take its vertices and
lower their neighbours' degrees; those that reach the core number join the queue as the next wave. When a wave is empty,
a scan starts the next core. It reads only the vertices that began with at least that degree. Each edge is visited
twice.

A real graph takes about a thousand such steps, and most have only some thousand edges, so launches would be most of
the time. Small steps therefore follow one another inside one program of many warps. A large step is a launch of its
own. A launch reads what the last one left and decides which it is, so the host sends many before it looks.

Trusses peel edges in the same way. An edge's degree is then its *support*, the triangles that hold it, and its list is
that of its end with fewer neighbours. Where this file says "vertex", it means whichever is peeled.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from gpm.kernels.front.shared import barrier
from gpm.kernels.graph.csr import CSR, find, open_list
from gpm.kernels.lanes import INTERPRETED, add, ceil_div, jit, largest, processors, relauncher, tile, tl, top_bit

GROUPS, STEP, WARPS = 128, 32, 32  # A tile has GROUPS vertices, and STEP neighbours of each.
SMALL = tl.constexpr(8)  # One program works through this many tiles in the time of a launch. An estimate for an H100.
SMALL_FOR_TRUSSES = tl.constexpr(2)  # Each of their tiles makes a binary search.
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
    """That of a vertex that has not left is the largest int32."""
    queue: Tensor
    ends: Tensor | None
    edge_of: Tensor | None
    """Only for trusses: the two ends of each edge, the shorter list's first, and the edge of each item."""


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
    """Each lane group's vertex, where it starts in its list, and where that ends."""
    live = (task >> ways) < tail - head
    vertex = tl.load(peeling.queue + head + (task >> ways), live, 0, volatile=True)
    own = vertex if peeling.ends is None else tl.load(peeling.ends + 2 * vertex.to(tl.int64), live, 0)
    begin, end = tl.load(peeling.ptr + own, live, 0), tl.load(peeling.ptr + own + 1, live, 0)
    return vertex, begin + tl.minimum((task & ((1 << ways) - 1)) * STEP, end - begin), end


@jit
def _lower(peeling, end_of_queue, vertex, live, core, wave):
    _push(peeling, end_of_queue, vertex, live & (add(peeling.degree + vertex, -1, live) == core + 1), core, wave + 1)


@jit
def _remove_triangles(peeling, end_of_queue, edge, at, third, live, core, wave):
    """Take the triangles that an edge makes with some `third` vertices from their other two edges.

    A triangle is gone if one of those left in an earlier wave. Of two in this wave, the lower takes it.
    """
    other_end = tl.load(peeling.ends + 2 * edge.to(tl.int64) + 1)
    live, place = find(open_list((peeling.ptr, peeling.items), other_end, other_end >= 0), third, live)
    first, second = tl.load(peeling.edge_of + at, live, 0), tl.load(peeling.edge_of + place, live, 0)
    first_wave = tl.load(peeling.wave + first, live, 0, volatile=True)
    second_wave = tl.load(peeling.wave + second, live, 0, volatile=True)
    _lower(peeling, end_of_queue, first, live & _takes(edge, first_wave, second, second_wave, wave), core, wave)
    _lower(peeling, end_of_queue, second, live & _takes(edge, second_wave, first, first_wave, wave), core, wave)


@jit
def _takes(edge, own_wave, other, other_wave, wave):
    return (own_wave > wave) & ((other_wave > wave) | ((other_wave == wave) & (edge < other)))


@jit
def _remove(peeling, end_of_queue, spans, longest, stride, column, core, wave):
    vertex, begin, end = spans
    done = longest * 0
    while done < longest:
        live = column < end - begin - done
        neighbour = tl.load(peeling.items + begin + done + column, live, 0)
        if peeling.ends is None:
            _lower(peeling, end_of_queue, neighbour, live, core, wave)
        else:
            _remove_triangles(peeling, end_of_queue, vertex, begin + done + column, neighbour, live, core, wave)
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
    spans = _spans(peeling, head, tail, group, ways, STEP)
    longest, stride = largest(spans[2] - spans[1]), STEP << ways
    small = (tail - head <= GROUPS) & (longest <= stride * (SMALL if peeling.ends is None else SMALL_FOR_TRUSSES))
    if head == tail:
        small = size - tl.load(peeling.firsts + _next_core(size, core, nearest)) <= SMALL * GROUPS * STEP
    return small & (tail < size), spans, longest, stride


@jit(do_not_specialize=["launch", "size"])
def _peel(launch, peeling, size, states, GROUPS: tl.constexpr, STEP: tl.constexpr):
    group, column = tile(GROUPS, STEP, 32)
    own, program, programs = group * STEP + column, tl.program_id(0), tl.num_programs(0)
    before, after = states + launch * STATE, states + (launch + 1) * STATE
    head, core, wave = tl.load(before + HEAD), tl.load(before + CORE), tl.load(before + WAVE)
    base, nearest = tl.load(before + BASE) + tl.load(before + PUSHED), tl.load(before + NEAREST)
    tail, end_of_queue = base, (base, after + PUSHED)
    small, spans, longest, stride = _size_up(peeling, size, head, tail, core, nearest, group, STEP)
    if small:
        while small & (program == 0):
            if head == tail:
                core = _next_core(size, core, nearest)
                first = tl.load(peeling.firsts + core)
                nearest = _scan(peeling, end_of_queue, size, first, GROUPS * STEP, own, core, wave)
            else:
                _remove(peeling, end_of_queue, spans, longest, stride, column, core, wave)
                wave, nearest = wave + 1, nearest * 0
            barrier()
            head, tail = tail, base + tl.load(after + PUSHED, volatile=True)
            barrier()  # No warp may push again until all have read the same tail.
            small, spans, longest, stride = _size_up(peeling, size, head, tail, core, nearest, group, STEP)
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
                spans = _spans(peeling, head, tail, (task + group).to(tl.int32), ways, STEP)
                _remove(peeling, end_of_queue, spans, largest(spans[2] - spans[1]), STEP << ways, column, core, wave)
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
    return _run(graph, graph.ptr.diff().int(), None, None)


def peel_edges(graph: CSR, ends: Tensor, edge_of: Tensor, support: Tensor) -> Tensor:
    """Each edge's support when it leaves. The int32 `support` is overwritten, and `Peeling` describes the rest."""
    return _run(graph, support, ends, edge_of)[0]


def _run(graph: CSR, degree: Tensor, ends: Tensor | None, edge_of: Tensor | None) -> tuple[Tensor, Tensor]:
    size, (degrees, by_degree) = len(degree), degree.sort()
    firsts = torch.searchsorted(
        degrees, torch.arange(size + 1, dtype=torch.int32, device=degree.device), out_int32=True
    )
    core, wave, queue = torch.empty_like(degree), torch.full_like(degree, 2**31 - 1), torch.empty_like(degree)
    peeling = Peeling(graph.ptr, graph.items, by_degree.int(), firsts, degree, core, wave, queue, ends, edge_of)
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
