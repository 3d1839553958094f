"""The refine–sample–validate loop. Each lane draws one match, a vertex at a time, with the inverse of its chance.

A row of the tile is a warp of 32 samples, which stay at the same depth. At each depth a lane reads the shortest list
that its match offers. WanderJoin draws from it and then checks the vertex. Alley checks all of it and draws among
those that pass; the guided estimator does so in proportion to their weights.

Every random number is a hash of the seed, the sample and what is being decided, so no result depends on scheduling.
"""

from typing import NamedTuple

from torch import Tensor

from gpm.kernels.lanes import any_of, jit, popcount, row_max, row_sum, sync_warp, tile, tl
from gpm.kernels.mining.intersections import lower_bound
from gpm.kernels.mining.probe import Adjacency, adjacent
from gpm.kernels.sampling.candidates import CandidateGraph

# A position's row of the order: its role, and as bit sets the earlier positions that it is adjacent to, or might equal.
ROLE, LINKED, ALIKE, FIELDS = map(tl.constexpr, range(4))
MOST_KEYS = 1024  # That a sample reads of one list. Otherwise every sample near a hub would cost its whole degree.
LONG_LIST = tl.constexpr(32)  # With this much left, a list is read by the whole warp.


class Roots(NamedTuple):
    vertices: Tensor
    ends: Tensor
    """int64: the running total of their chances, for the guided estimator."""


class Draws(NamedTuple):
    """Results by warp."""

    totals: Tensor
    """[2, warps] float64: the sum of the weights, and the number of samples that came through."""
    matches: Tensor
    """[programs' warps, positions, 32]: scratch, which holds the last samples afterwards."""
    weights: Tensor
    """[programs' warps, 32]: their weights."""


@jit
def _mix(x):
    x = x.to(tl.uint32, bitcast=True)
    x = (x ^ (x >> 16)) * 0x21F0AAAD
    x = (x ^ (x >> 15)) * 0x735A2D97
    return (x ^ (x >> 15)).to(tl.int32, bitcast=True)


@jit
def _below(noise, size):
    return (noise.to(tl.uint32, bitcast=True).to(tl.int64) * size) >> 32


@jit
def _lowest(bits):
    return popcount((bits & -bits) - 1)


@jit
def _shortest(spans, match, linked, alive):
    """The shortest of the lists of the linked positions: where it begins, and its size."""
    best = tl.where(alive, 0x7FFFFFFF00000000, 0)
    while linked != 0:
        span = tl.load(spans + tl.load(match + 32 * _lowest(linked), alive, 0), alive, 0)
        best = tl.where(span >> 32 < best >> 32, span, best)
        linked &= linked - 1
    return best.to(tl.int32), (best >> 32).to(tl.int32)


@jit
def _valid(lookup, hubs, hub_shape, match, linked, alike, keys, live):
    """Whether keys are adjacent to the linked positions' vertices, and differ from those alike."""
    while alike != 0:
        live &= tl.load(match + 32 * _lowest(alike), live, -1) != keys
        alike &= alike - 1
    while linked != 0:
        live &= adjacent(lookup, hubs, hub_shape, tl.load(match + 32 * _lowest(linked), live, 0), keys, live)
        linked &= linked - 1
    return live


@jit
def _race(lookup, hubs, hub_shape, step, match, noise, at, live, GUIDED: tl.constexpr):
    """Keys with their weights and speeds. The fastest key is a draw in proportion to the weights."""
    items, weights, linked, alike = step
    keys = tl.load(items + at, live, 0)
    live = _valid(lookup, hubs, hub_shape, match, linked, alike, keys, live)
    weight = tl.load(weights + keys, live, 0.0) if GUIDED else live.to(tl.float64)
    uniform = ((_mix(noise ^ _mix(keys)) & 0x7FFFFF).to(tl.float32) + 0.5) * (1.0 / 0x800000)
    return keys, weight, weight * (1.0 / tl.maximum(-tl.log(uniform), 1e-9)).to(tl.float64)


@jit
def _refine(
    lookup, hubs, hub_shape, step, match, lane, noise, at, left, most, GUIDED: tl.constexpr, STREAM: tl.constexpr
):
    """A draw among the valid keys of each lane's list, and the inverse of its chance.

    Of a list of more than `most`, keys are read a stride apart, from a random start.
    """
    stride = tl.maximum((left + most - 1) // most, 1)
    skipped = _below(_mix(noise + 1), stride).to(tl.int32)
    at, left = at + skipped, (left - skipped + stride - 1) // stride
    chosen = at * 0
    total = chosen.to(tl.float64)
    best = total
    share = total + 1.0
    if STREAM:
        while any_of(left >= LONG_LIST):
            owner = row_max(tl.where(left >= LONG_LIST, lane, -1)) + lane * 0
            mine = lane == owner
            source = tl.maximum(owner, 0)
            live = (owner >= 0) & (lane < tl.gather(left, source, 1))
            theirs = (
                match - lane + source,
                tl.gather(noise, source, 1),
                tl.gather(at, source, 1) + lane * tl.gather(stride, source, 1),
            )
            keys, weight, speed = _race(lookup, hubs, hub_shape, step, theirs[0], theirs[1], theirs[2], live, GUIDED)
            fastest = row_max(speed)
            winner = row_max(tl.where(speed == fastest, lane, 0)) + lane * 0
            better = mine & (fastest > best)
            chosen = tl.where(better, tl.gather(keys, winner, 1), chosen)
            share = tl.where(better, tl.gather(weight, winner, 1), share)
            best = tl.where(better, fastest, best)
            total += tl.where(mine, row_sum(weight), 0.0)
            at += tl.where(mine, 32 * stride, 0)
            left -= tl.where(mine, 32, 0)
    while any_of(left > 0):
        keys, weight, speed = _race(lookup, hubs, hub_shape, step, match, noise, at, left > 0, GUIDED)
        chosen = tl.where(speed > best, keys, chosen)
        share = tl.where(speed > best, weight, share)
        best = tl.maximum(speed, best)
        total += weight
        at += stride
        left -= 1
    return chosen, total / share * stride


@jit
def divide(weight, family):
    """A parent and its heirs share its weight, which keeps the warp's total as it was."""
    return weight / family.to(tl.float64)


@jit
def _inherit(match, lane, weight, depth):
    """Deal the dead lanes out to the living, whose matches they go on with."""
    alive = weight > 0
    living = row_sum(tl.where(alive, 1 << lane, 0))
    count = popcount(living)
    if any_of(~alive & (count > 0)):
        before = popcount(living & ((1 << lane) - 1))
        count = tl.maximum(count, 1)
        number = tl.where(alive, before, (lane - before) % count)
        parent = lane * 0
        for power in tl.static_range(5):
            further = parent + (16 >> power)
            parent = tl.where(popcount(living & ((1 << further) - 1)) <= number, further, parent)
        weight = divide(tl.gather(weight, parent, 1), (31 - number) // count + 1)
        sync_warp()
        position = 0
        while position <= depth:
            tl.store(match + 32 * position, tl.load(match + 32 * position - lane + parent, ~alive), ~alive)
            position += 1
    return weight


@jit(do_not_specialize=[*range(4, 10), *range(12, 16)])  # Every integer.
def _draw(
    graph, roots, order, draws, count, num_roots, depth, seed, first, warps, lookup, hubs, first_hub, first_word, words,
    most, ROWS: tl.constexpr, REFINE: tl.constexpr, GUIDED: tl.constexpr, INHERIT: tl.constexpr, STREAM: tl.constexpr,
):  # fmt: skip
    row, lane = tile(ROWS, 32, 32)
    lane += row * 0
    slot = tl.program_id(0) * ROWS + row
    match = draws.matches + slot.to(tl.int64) * depth * 32 + lane
    hub_shape = (first_hub, first_word, words)
    done = tl.program_id(0) * ROWS
    while done < warps:
        warp = done + row
        sample = _mix(_mix(seed + _mix(first + warp)) + lane)
        salt = _mix(_mix(first + warp + lane * 0) * 32 + lane - seed)
        if GUIDED:
            whole = tl.load(roots.ends + num_roots - 1)
            point = (((sample.to(tl.int64) << 32) ^ _below(salt, 1 << 32)) & 0x7FFFFFFFFFFFFFFF) % tl.maximum(whole, 1)
            place = lower_bound((roots.ends, 0, num_roots - 1), point + 1, lane >= 0)
            chance = tl.load(roots.ends + place) - tl.load(roots.ends + place - 1, place > 0, 0)
            weight = whole.to(tl.float64) / tl.maximum(chance, 1).to(tl.float64)
        else:
            place = _below(sample, num_roots)
            weight = (lane * 0 + num_roots).to(tl.float64)
        weight = tl.where(warp < warps, weight, 0.0)
        sync_warp()
        tl.store(match, tl.load(roots.vertices + place))
        position = 1
        while (position < depth) & any_of(weight > 0):
            sync_warp()
            fields = order + position * FIELDS
            role = tl.load(fields + ROLE).to(tl.int64) * count
            linked, alike = tl.load(fields + LINKED), tl.load(fields + ALIKE)
            noise = _mix(_mix(sample + position * 0x61C88647) ^ salt)
            at, size = _shortest(graph.spans + role, match, linked, weight > 0)
            linked = tl.where(linked & (linked - 1) == 0, 0, linked)  # A single list has nothing to be held against.
            if GUIDED or (REFINE and linked != 0):
                step = (graph.items, graph.weights + role, linked, alike)
                vertex, ways = _refine(
                    lookup, hubs, hub_shape, step, match, lane, noise, at, size, most, GUIDED, STREAM
                )
            else:
                vertex = tl.load(graph.items + at + _below(noise, size), size > 0, 0)
                valid = _valid(lookup, hubs, hub_shape, match, linked, alike, vertex, size > 0)
                ways = tl.where(valid, size, 0).to(tl.float64)
            weight *= ways
            tl.store(match + 32 * position, vertex)
            if INHERIT:  # noqa: SIM102
                if position < depth - 1:
                    weight = _inherit(match, lane, weight, position)
            position += 1
        tl.store(draws.totals + warp, row_sum(weight), warp < warps)
        tl.store(draws.totals + warps + warp, row_sum((weight > 0).to(tl.float64)), warp < warps)
        tl.store(draws.weights + slot * 32 + lane, weight)
        done += tl.num_programs(0) * ROWS


class Switches(NamedTuple):
    refine: bool
    guided: bool
    inherit: bool
    stream: bool


def draw(
    graph: CandidateGraph,
    roots: Roots,
    order: Tensor,
    adjacency: Adjacency,
    draws: Draws,
    rows: int,
    seed: int,
    first: int,
    switches: Switches,
) -> None:
    """Fill `draws` for the warps from number `first` on, to the depth of its matches. A program has `rows` warps."""
    slots, depth, _ = draws.matches.shape
    _draw[(slots // rows,)](
        graph, roots, order, draws, graph.spans.shape[1], len(roots.vertices), depth, seed, first,
        draws.totals.shape[1], *adjacency.arguments, MOST_KEYS, rows, *switches, num_warps=1,
    )  # fmt: skip
