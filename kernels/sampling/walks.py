"""The refine–sample–validate loop. Each lane draws one match, a vertex at a time, and its weight.

The weight is the inverse of the probability of drawing that match, or zero if the sample fails, so the mean weight
estimates the number of matches. A row of the tile is a warp of 32 samples, which are always at the same *position* of
the matching order.

At each position, every matched neighbour of the query vertex offers a list of the candidate graph, and a lane takes the
shortest. WanderJoin draws from that list and then validates the vertex. Alley first refines the list to its valid
vertices and draws among those. The guided estimator does the same in proportion to the candidates' weights.
"""

from typing import Any, NamedTuple

from torch import Tensor

from gpm.kernels.graph.csr import lower_bound
from gpm.kernels.lanes import any_of, jit, popcount, row_max, row_sum, sync_warp, tile, tl
from gpm.kernels.mining.scan import Adjacency, adjacent
from gpm.kernels.mining.support import lowest_bit
from gpm.kernels.sampling.candidates import CandidateGraph
from gpm.kernels.sampling.noise import mix, random_below

# The matching order has a row of these fields for each position: its query vertex, the bit set of the earlier positions
# that it is adjacent to, and the bit set of those whose vertex it could repeat and so must be told apart from.
QUERY_VERTEX, ADJACENT_TO, DISTINCT_FROM, FIELDS = map(tl.constexpr, range(4))
MOST_KEYS = 1024  # A sample reads this much of a list at most, or every sample near a hub would cost its whole degree.
LONG_LIST = tl.constexpr(32)  # The whole warp helps to read a list while this much of it is left.


class Roots(NamedTuple):
    """The candidates for the first position."""

    vertices: Tensor
    ends: Tensor
    """int64: the running total of their weights, to which the guided estimator draws them in proportion."""


class Draws(NamedTuple):
    """The results of a launch."""

    totals: Tensor
    """[2, warps] float64: the sum of the weights, and the number of samples that succeeded."""
    matches: Tensor
    """[programs' warps, positions, 32]: the matches under way. Afterwards it holds the last that were drawn."""
    weights: Tensor
    """[programs' warps, 32]: the weights of those matches."""


class Extension(NamedTuple):
    """What is needed to match one position."""

    items: Any
    weights: Any
    """These are the candidate graph's items, and its weights for the position's query vertex."""
    adjacent_to: Any
    distinct_from: Any


@jit
def _shortest(spans, match, adjacent_to, alive):
    """Where the shortest of the lists of the adjacent positions' vertices begins, and its size."""
    best = tl.where(alive, 0x7FFFFFFF00000000, 0)
    while adjacent_to != 0:
        span = tl.load(spans + tl.load(match + 32 * lowest_bit(adjacent_to), alive, 0), alive, 0)
        best = tl.where(span >> 32 < best >> 32, span, best)
        adjacent_to &= adjacent_to - 1
    return best.to(tl.int32), (best >> 32).to(tl.int32)


@jit
def _valid(lookup, hubs, hub_shape, match, adjacent_to, distinct_from, keys, live):
    """Whether each key is adjacent to the vertices of one set of positions, and distinct from those of the other."""
    while distinct_from != 0:
        live &= tl.load(match + 32 * lowest_bit(distinct_from), live, -1) != keys
        distinct_from &= distinct_from - 1
    while adjacent_to != 0:
        live &= adjacent(lookup, hubs, hub_shape, tl.load(match + 32 * lowest_bit(adjacent_to), live, 0), keys, live)
        adjacent_to &= adjacent_to - 1
    return live


@jit
def _prioritise(lookup, hubs, hub_shape, extension, match, noise, entry, live, GUIDED: tl.constexpr):
    """One key for each lane, its weight, which is zero if it is not valid, and its random priority.

    This is weighted reservoir sampling. A priority is the weight divided by an exponential variate, so the key with the
    highest priority is a draw in proportion to the weights.
    """
    keys = tl.load(extension.items + entry, live, 0)
    live = _valid(lookup, hubs, hub_shape, match, extension.adjacent_to, extension.distinct_from, keys, live)
    weight = tl.load(extension.weights + keys, live, 0.0) if GUIDED else live.to(tl.float64)
    uniform = ((mix(noise ^ mix(keys)) & 0x7FFFFF).to(tl.float32) + 0.5) * (1.0 / 0x800000)
    return keys, weight, weight * (1.0 / tl.maximum(-tl.log(uniform), 1e-9)).to(tl.float64)


@jit
def _refine(
    lookup, hubs, hub_shape, extension, match, lane, noise, entry, left, max_keys,
    GUIDED: tl.constexpr, STREAM: tl.constexpr,
):  # fmt: skip
    """Draw among the valid keys of each lane's list. Returns the key and the inverse of its probability.

    The list has `left` keys from `entry` on. If that is more than `max_keys`, only keys a stride apart are read, from a
    random start. With STREAM, the whole warp first reads each lane's long list, 32 keys at a time.
    """
    stride = tl.maximum((left + max_keys - 1) // max_keys, 1)
    skipped = random_below(mix(noise + 1), stride).to(tl.int32)
    entry, left = entry + skipped, (left - skipped + stride - 1) // stride
    chosen = entry * 0
    total = chosen.to(tl.float64)
    best = total
    chosen_weight = total + 1.0
    if STREAM:
        while any_of(left >= LONG_LIST):
            owner = row_max(tl.where(left >= LONG_LIST, lane, -1)) + lane * 0
            is_owner = lane == owner
            source = tl.maximum(owner, 0)
            live = (owner >= 0) & (lane < tl.gather(left, source, 1))
            owner_match = match - lane + source
            owner_noise = tl.gather(noise, source, 1)
            entries = tl.gather(entry, source, 1) + lane * tl.gather(stride, source, 1)
            keys, weight, priority = _prioritise(
                lookup, hubs, hub_shape, extension, owner_match, owner_noise, entries, live, GUIDED
            )
            top_priority = row_max(priority)
            winner = row_max(tl.where(priority == top_priority, lane, 0)) + lane * 0
            better = is_owner & (top_priority > best)
            chosen = tl.where(better, tl.gather(keys, winner, 1), chosen)
            chosen_weight = tl.where(better, tl.gather(weight, winner, 1), chosen_weight)
            best = tl.where(better, top_priority, best)
            total += tl.where(is_owner, row_sum(weight), 0.0)
            entry += tl.where(is_owner, 32 * stride, 0)
            left -= tl.where(is_owner, 32, 0)
    while any_of(left > 0):
        keys, weight, priority = _prioritise(lookup, hubs, hub_shape, extension, match, noise, entry, left > 0, GUIDED)
        chosen = tl.where(priority > best, keys, chosen)
        chosen_weight = tl.where(priority > best, weight, chosen_weight)
        best = tl.maximum(priority, best)
        total += weight
        entry += stride
        left -= 1
    return chosen, total / chosen_weight * stride


@jit
def divide(weight, copies):
    """A sample shares its weight with the lanes that inherit it, which keeps the warp's total as it was."""
    return weight / copies.to(tl.float64)


@jit
def _inherit(match, lane, weight, depth):
    """Sample inheritance: each lane whose sample has failed goes on with a copy of a surviving lane's match.

    The failed lanes are dealt to the survivors in turn. Returns the new weights.
    """
    alive = weight > 0
    living = row_sum(tl.where(alive, 1 << lane, 0))
    count = popcount(living)
    if any_of(~alive & (count > 0)):
        before = popcount(living & ((1 << lane) - 1))
        count = tl.maximum(count, 1)
        number = tl.where(alive, before, (lane - before) % count)
        parent = lane * 0  # A binary search finds the lane of the survivor with that number.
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


@jit(do_not_specialize=[*range(4, 10), *range(12, 16)])  # These are all of the integer arguments.
def _draw(
    graph, roots, order, draws, count, num_roots, depth, seed, first, warps, lookup, hubs, first_hub, first_word, words,
    max_keys,
    ROWS: tl.constexpr, REFINE: tl.constexpr, GUIDED: tl.constexpr, INHERIT: tl.constexpr, STREAM: tl.constexpr,
):  # fmt: skip
    row, lane = tile(ROWS, 32, 32)
    lane += row * 0
    slot = tl.program_id(0) * ROWS + row
    match = draws.matches + slot.to(tl.int64) * depth * 32 + lane
    hub_shape = (first_hub, first_word, words)
    done = tl.program_id(0) * ROWS
    while done < warps:
        warp = done + row
        sample = mix(mix(seed + mix(first + warp)) + lane)
        salt = mix(mix(first + warp + lane * 0) * 32 + lane - seed)
        if GUIDED:
            whole = tl.load(roots.ends + num_roots - 1)
            bits = ((sample.to(tl.int64) << 32) ^ random_below(salt, 1 << 32)) & 0x7FFFFFFFFFFFFFFF
            point = bits % tl.maximum(whole, 1)
            place = lower_bound((roots.ends, 0, num_roots - 1), point + 1, lane >= 0)
            root_weight = tl.load(roots.ends + place) - tl.load(roots.ends + place - 1, place > 0, 0)
            weight = whole.to(tl.float64) / tl.maximum(root_weight, 1).to(tl.float64)
        else:
            place = random_below(sample, num_roots)
            weight = (lane * 0 + num_roots).to(tl.float64)
        weight = tl.where(warp < warps, weight, 0.0)
        sync_warp()
        tl.store(match, tl.load(roots.vertices + place))
        position = 1
        while (position < depth) & any_of(weight > 0):
            sync_warp()
            fields = order + position * FIELDS
            offset = tl.load(fields + QUERY_VERTEX).to(tl.int64) * count  # Its row of the spans and the weights.
            adjacent_to, distinct_from = tl.load(fields + ADJACENT_TO), tl.load(fields + DISTINCT_FROM)
            noise = mix(mix(sample + position * 0x61C88647) ^ salt)
            entry, size = _shortest(graph.spans + offset, match, adjacent_to, weight > 0)
            # With one adjacent position, the list itself proves the edge, so none is left to check.
            adjacent_to = tl.where(adjacent_to & (adjacent_to - 1) == 0, 0, adjacent_to)
            if GUIDED or (REFINE and adjacent_to != 0):
                extension = Extension(graph.items, graph.weights + offset, adjacent_to, distinct_from)
                vertex, ways = _refine(
                    lookup, hubs, hub_shape, extension, match, lane, noise, entry, size, max_keys, GUIDED, STREAM
                )
            else:
                vertex = tl.load(graph.items + entry + random_below(noise, size), size > 0, 0)
                valid = _valid(lookup, hubs, hub_shape, match, adjacent_to, distinct_from, vertex, size > 0)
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
    """The choices that the kernel is compiled for."""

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
