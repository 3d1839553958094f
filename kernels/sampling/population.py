"""A population of weighted partial matches, which grows by one position at a time and is thinned to fit its room.

Each match is the *parent* of the items of its shortest list. If all parents' items fit the room, all are tried.
Otherwise each parent gets a *quota* of slots in proportion to its *mass*, which is its weight times its *outlook*, a
guess at how many matches it leads to. A quota as large as the list takes all of it. A smaller one takes items at even
steps along their running weights, from a random start, and a child's weight is divided by its chance of being taken.
So the total weight is unbiased, no match is held twice, and the total is exact for as long as nothing was thinned.

A match that was taken by chance, and whose ancestors were not, joins a random *replicate* with all its descendants.
The spread of the replicates' totals measures the error, and errs on the high side.

A position takes three kernels and a prefix sum. The sizes stay on the device, so the host never waits. Masses and
outlooks are kept as logarithms, and no sum depends on the order in which programs run.
"""

from math import isqrt
from typing import NamedTuple

import torch
from torch import Tensor

from gpm.kernels.graph.csr import find, last_at_most
from gpm.kernels.lanes import (
    ceil_div,
    column_sum,
    groups_per_program,
    jit,
    largest,
    popcount,
    processors,
    relauncher,
    tile,
    tl,
    total,
)
from gpm.kernels.mining.support import lowest_bit
from gpm.kernels.sampling.candidates import log_factor
from gpm.kernels.sampling.noise import mix, random_fraction
from gpm.kernels.sampling.space import (
    ADJACENT_TO,
    DISTINCT_FROM,
    FIELDS,
    QUERY_VERTEX,
    Space,
    cursor_of,
    fits,
    shorter,
    span_from,
)

SLOTS = 64  # For each program, which is one warp. Two for each lane let their loads overlap.
PROGRAMS_PER_PROCESSOR = 32
# Each position has a row of state about its parents. It starts with the slots that they would take at 31 scales of the
# quotas, each about twice the last. Then follow the slots that all their items would take, their number, and their
# largest mass, which is rounded up and has MASS_OFFSET added to make it positive.
WHOLE, PARENTS, TOP_MASS, STATE = map(tl.constexpr, range(31, 35))
SCALE_STEP, MASS_OFFSET = tl.constexpr(0.7), tl.constexpr(1 << 12)
# The totals of a run: each replicate's weight, the weight that owes nothing to chance, the matches that survived, and
# the embeddings that those stand for by themselves.
REPLICATES, CERTAIN, SURVIVORS, FOUND, TOTALS = map(tl.constexpr, (32, 32, 33, 34, 35))
NO_REPLICATE = tl.constexpr(-1)


class Population(NamedTuple):
    """The first five arrays have two halves, which take turns to hold the parents and the children."""

    matches: Tensor
    """[2, positions, room]"""
    weights: Tensor
    """Zero in a slot whose match has failed."""
    outlooks: Tensor
    """Without the factors of the lists that lead to the next position."""
    spans: Tensor
    """Of the shortest of those lists."""
    replicates: Tensor
    masses: Tensor
    quotas: Tensor
    taken: Tensor
    """The slots that each parent takes, which is its quota rounded at random."""
    starts: Tensor
    """The first of those slots."""
    state: Tensor


def slot_bytes(depth: int) -> int:
    """What a slot takes in a population of so many positions."""
    return 2 * (4 * depth + 8 + 4 + 8 + 1) + 4 * 4


@jit
def _half(position, room):
    """Where the half starts that holds the parents of a position."""
    return (position & 1).to(tl.int64) * room


@jit
def _noise(seed, position, slot):
    return mix(mix(slot + mix(seed + position * 0x61C88647)) ^ seed)


@jit(do_not_specialize=["roots"])
def _begin(population, roots):
    """The first parent is the empty match, whose list is that of the roots."""
    tl.store(population.weights, 1.0)
    tl.store(population.outlooks, 0.0)
    tl.store(population.spans, roots.to(tl.int64) << 32)
    tl.store(population.replicates, NO_REPLICATE)
    tl.store(population.masses, 0.0)
    tl.store(population.state + PARENTS, 1)
    tl.store(population.state + TOP_MASS, MASS_OFFSET)


@jit
def _relative_masses(population, state, parent, live):
    """The parents' masses as shares of the largest, and no longer as logarithms."""
    top = (tl.load(state + TOP_MASS) - MASS_OFFSET).to(tl.float32)
    return tl.exp(tl.minimum(tl.load(population.masses + parent, live, 0.0) - top, 0.0))


@jit(do_not_specialize=["position", "room"])
def _try_scales(position, population, room, GROUPS: tl.constexpr):
    """Add up the quotas at each scale."""
    group, column = tile(GROUPS, 32, 1)
    state = population.state + position * STATE
    parents = tl.load(state + PARENTS).to(tl.int32)
    first = tl.program_id(0) * GROUPS
    if first < parents:
        scales, sums = tl.exp(column.to(tl.float32) * SCALE_STEP), ((group + column) * 0).to(tl.float32)
        while first < parents:
            parent = first + group
            size = (tl.load(population.spans + _half(position, room) + parent, parent < parents, 0) >> 32).to(
                tl.float32
            )
            quotas = _relative_masses(population, state, parent, parent < parents) * scales
            sums += tl.where(column == WHOLE, size, tl.minimum(quotas, size))
            first += tl.num_programs(0) * GROUPS
        tl.atomic_add(state + column, tl.ceil(column_sum(sums)).to(tl.int64), sem="relaxed")


@jit
def _scale(state, target):
    """A scale at which the quotas add up to at most `target`.

    It is the largest that was tried and fits, times the share by which it fell short. The sum grows no faster than the
    scale does, since a quota stops at the size of its list.
    """
    tried = tile(32, 1, 1)[0]
    best = largest(tl.where((tried < WHOLE) & (tl.load(state + tried) <= target), tried, 0))
    slots = tl.maximum(tl.load(state + best), 1).to(tl.float32)
    return tl.exp(best.to(tl.float32) * SCALE_STEP) * target.to(tl.float32) / slots


@jit(do_not_specialize=["position", "room", "target", "seed"])
def _allot(position, population, room, target, seed, GROUPS: tl.constexpr):
    """Give each parent its quota and its slots."""
    state = population.state + position * STATE
    parents = tl.load(state + PARENTS).to(tl.int32)
    scale, all_fit = _scale(state, target), tl.load(state + WHOLE) <= target
    first = tl.program_id(0) * GROUPS
    while first < parents:
        parent = first + tile(GROUPS, 1, 1)[0]
        live = parent < parents
        size = (tl.load(population.spans + _half(position, room) + parent, live, 0) >> 32).to(tl.float32)
        quota = tl.where(all_fit, size, tl.minimum(_relative_masses(population, state, parent, live) * scale, size))
        taken = tl.ceil(quota.to(tl.float64) - random_fraction(_noise(seed, position, parent)))
        tl.store(population.quotas + parent, quota, live)
        tl.store(population.taken + parent, taken.to(tl.int32), live)
        first += tl.num_programs(0) * GROUPS


@jit
def _pick(ends, span, quota, start, number, live):
    """The item that a parent's slot with this number takes, and the chance that some slot takes it.

    The chance is zero if the slot before has taken the same item.
    """
    _, begin, end = cursor_of(ends, span)
    thinned = live & (quota < (end - begin).to(tl.float64))
    step = tl.load(ends + end - 1, thinned, 1.0) / tl.where(thinned, quota, 1.0)
    point = (number.to(tl.float64) + start) * step
    item = last_at_most((ends, begin, end), point, thinned)
    item = tl.minimum(item + (tl.load(ends + item, thinned, 0.0) <= point).to(tl.int32), end - 1)
    low, high = tl.load(ends + item - 1, thinned & (item > begin), 0.0), tl.load(ends + item, thinned, 0.0)
    again = (number > 0) & (((number - 1).to(tl.float64) + start) * step >= low)
    chance = tl.where(again, 0.0, tl.minimum((high - low) / step, 1.0))
    return tl.where(thinned, item, begin + number), tl.where(thinned, chance, 1.0)


@jit
def _look_ahead(space, count, position, match, stride, vertex, outlook, live):
    """For children that end in `vertex`: the shortest list to the next position, their outlook, and that list's factor.

    A list that has to close a cycle counts in full, since each of its items takes a slot and few of them survive.
    """
    fields = space.order + (position + 1) * FIELDS
    positions = tl.load(fields + ADJACENT_TO)
    links = popcount(positions)
    best, factor = vertex.to(tl.int64) * 0 - 1, outlook * 0
    while positions != 0:
        earlier = lowest_bit(positions)
        owner = tl.load(match + earlier * stride, live & (earlier < position), vertex)
        span = span_from(space, count, fields, earlier, owner, live)
        _, begin, end = cursor_of(space.ends, span)
        found = tl.load(space.ends + end - 1, end > begin, 0.0)
        own = log_factor(found, end - begin, links, True).to(tl.float32)
        best, outlook = shorter(best, span), outlook - own
        if links > 1:
            own = tl.log(tl.where(found > 0, found, 1.0)).to(tl.float32)
        factor = tl.where(best == span, own, factor)
        positions &= positions - 1
    return best, outlook, factor


@jit(do_not_specialize=["position", "count", "room", "depth", "seed"])
def _extend(position, space, population, count, room, depth, seed, GROUPS: tl.constexpr):
    """Each slot finds its parent and its item, and holds the child if the item fits."""
    state, fields = population.state + position * STATE, space.order + position * FIELDS
    parents = tl.load(state + PARENTS).to(tl.int32)
    used = tl.minimum(tl.load(population.starts + parents), room)
    if tl.program_id(0) == 0:
        tl.store(state + STATE + PARENTS, used.to(tl.int64))
    old, new, stride = _half(position, room), _half(position + 1, room), room.to(tl.int64)
    vertex_weights = space.weights + tl.load(fields + QUERY_VERTEX).to(tl.int64) * count
    top_mass = used * 0
    first = tl.program_id(0) * GROUPS
    while first < used:
        slot = first + tile(GROUPS, 1, 1)[0]
        exists = slot < used
        parent = last_at_most((population.starts, parents * 0, parents), slot, exists)
        source = tl.load(population.spans + old + parent, exists, 0)
        quota = tl.load(population.quotas + parent, exists, 0.0).to(tl.float64)
        start = random_fraction(_noise(seed, position, parent))
        number = slot - tl.load(population.starts + parent, exists, 0)
        item, chance = _pick(space.ends, source, quota, start, number, exists)

        live = exists & (chance > 0)
        vertex = tl.load(space.items + item, live, 0)
        vertex_weight = tl.load(vertex_weights + vertex, live, 0.0)
        match, child = population.matches + old * depth + parent, population.matches + new * depth + slot
        live = fits(space, count, fields, match, stride, vertex, source, vertex_weight > 0)

        earlier = position * 0
        while earlier < position:
            tl.store(child + earlier * stride, tl.load(match + earlier * stride, live, 0), live)
            earlier += 1
        tl.store(child + position * stride, vertex, live)
        weight = tl.load(population.weights + old + parent, live, 0.0) / tl.where(live, chance, 1.0)
        tl.store(population.weights + new + slot, weight, exists)
        replicate = tl.load(population.replicates + old + parent, live, 0)
        drawn = (_noise(~seed, position, slot) & (REPLICATES - 1)).to(tl.int8)
        replicate = tl.where((replicate == NO_REPLICATE) & (chance < 1), drawn, replicate)
        tl.store(population.replicates + new + slot, replicate, live)

        if position + 1 < depth:
            outlook = tl.load(population.outlooks + old + parent, live, 0.0)
            outlook += tl.log(tl.where(live, vertex_weight, 1.0)).to(tl.float32)
            span, outlook, factor = _look_ahead(space, count, position, match, stride, vertex, outlook, live)
            mass = tl.log(tl.where(live, weight, 1.0)).to(tl.float32) + outlook + factor
            tl.store(population.spans + new + slot, span, exists)
            tl.store(population.outlooks + new + slot, outlook, live)
            tl.store(population.masses + slot, mass, exists)
            top_mass = tl.maximum(top_mass, largest(tl.where(live, tl.ceil(mass).to(tl.int32) + MASS_OFFSET, 0)))
        first += tl.num_programs(0) * GROUPS
    if top_mass > 0:
        tl.atomic_max(state + STATE + TOP_MASS, top_mass.to(tl.int64), sem="relaxed")


@jit
def _leaf_choices(space, count, fields, match, stride, depth, live):
    """How many vertices are left for a leaf that is counted. An earlier such leaf is its twin, and has taken one."""
    parent = lowest_bit(tl.load(fields + ADJACENT_TO))
    span = span_from(space, count, fields, parent, tl.load(match + parent * stride, live, 0), live)
    left = (span >> 32).to(tl.int32)
    positions = tl.load(fields + DISTINCT_FROM)
    while positions != 0:
        position = lowest_bit(positions)
        if position < depth:
            vertex = tl.load(match + position * stride, live, 0)
            left -= find(cursor_of(space.items, span), vertex, live)[0].to(tl.int32)
        else:
            left -= 1
        positions &= positions - 1
    return tl.maximum(left, 0)


@jit(do_not_specialize=["count", "room", "depth", "size"])
def _add_up(space, population, totals, count, room, depth, size, GROUPS: tl.constexpr):
    """Count the ways to match the positions from `depth` on, and write this program's row of totals."""
    group, column = tile(GROUPS, REPLICATES, 1)
    used, last = tl.load(population.state + depth * STATE + PARENTS).to(tl.int32), _half(depth, room)
    sums = ((group + column) * 0).to(tl.float64)
    certain = (group * 0).to(tl.float64)
    survivors, found = certain, certain
    first = tl.program_id(0) * GROUPS
    while first < used:
        slot = first + group
        weight = tl.load(population.weights + last + slot, slot < used, 0.0)
        ways, match = (weight > 0).to(tl.float64), population.matches + last * depth + slot
        position = depth
        while position < size:
            fields = space.order + position * FIELDS
            ways *= _leaf_choices(space, count, fields, match, room.to(tl.int64), depth, ways > 0).to(tl.float64)
            position += 1
        replicate = tl.load(population.replicates + last + slot, ways > 0, 0).to(tl.int32)
        sums += tl.where(replicate == column, weight * ways, 0.0)
        certain += tl.where(replicate == NO_REPLICATE, ways, 0.0)
        survivors += (ways > 0).to(tl.float64)
        found += ways
        first += tl.num_programs(0) * GROUPS
    row = totals + tl.program_id(0) * TOTALS
    tl.store(row + column, column_sum(sums))
    tl.store(row + CERTAIN, total(certain))
    tl.store(row + SURVIVORS, total(survivors))
    tl.store(row + FOUND, total(found))


def _new_population(like: Tensor, depth: int, room: int) -> Population:
    def new(dtype: torch.dtype, *shape: int) -> Tensor:
        return like.new_empty((*shape, room), dtype=dtype)

    return Population(
        matches=new(torch.int32, 2, depth),
        weights=new(torch.float64, 2),
        outlooks=new(torch.float32, 2),
        spans=new(torch.int64, 2),
        replicates=new(torch.int8, 2),
        masses=new(torch.float32),
        quotas=new(torch.float32),
        taken=new(torch.int32),
        starts=like.new_zeros(room + 1),
        state=like.new_zeros((depth + 1, STATE.value), dtype=torch.int64),
    )


def grow(space: Space, roots: int, depth: int, room: int, seed: int) -> tuple[Tensor, Tensor]:
    """Sample the first `depth` positions and count the rest. The roots are the first items of the space.

    Returns the totals, and for each position whether it was thinned. The room must be at most 2^24.
    """
    population, count = _new_population(space.items, depth, room), space.spans.shape[1]
    # Rounding the quotas at random overshoots by more than this margin with a chance below 1e-13.
    target = room - 4 * (isqrt(room - 1) + 1)
    groups, wide_groups = groups_per_program(SLOTS, 1, room), groups_per_program(32, 1, room)
    most = PROGRAMS_PER_PROCESSOR * processors(space.items.device) if groups == SLOTS else 1
    programs, wide_programs = min(ceil_div(room, groups), most), min(ceil_div(room, 8 * wide_groups), most)
    try_scales = relauncher(_try_scales, wide_programs, population, room, wide_groups, num_warps=1)
    allot = relauncher(_allot, programs, population, room, target, seed, groups, num_warps=1)
    extend = relauncher(_extend, programs, space, population, count, room, depth, seed, groups, num_warps=1)
    ends = population.starts[1:]
    _begin[(1,)](population, roots, num_warps=1)
    for position in range(depth):
        try_scales(position)
        allot(position)
        torch.cumsum(population.taken, 0, dtype=torch.int32, out=ends)
        extend(position)
    totals = population.weights.new_empty((wide_programs, TOTALS.value))
    _add_up[(wide_programs,)](space, population, totals, count, room, depth, len(space.order), wide_groups, num_warps=1)
    return totals.sum(0), population.state[:depth, WHOLE.value] > target
