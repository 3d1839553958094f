"""The two questions that a sampler asks about a partial match: where to look for its next vertex, and whether one fits.

Each lane has a partial match. `match` points at its first vertex, and the later ones follow `stride` apart.
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor

from gpm.kernels.graph.csr import find, open_list
from gpm.kernels.graph.flat import elements, launch
from gpm.kernels.lanes import jit, tl
from gpm.kernels.mining.support import lowest_bit

# The matching order has a row for each position. It starts with its query vertex and three bit sets of earlier
# positions: those that it is adjacent to, those whose vertex it could repeat, and those that it must not be adjacent
# to. Then follows, for each adjacent position, the kind of list that leads from there.
QUERY_VERTEX, ADJACENT_TO, DISTINCT_FROM, APART_FROM, KINDS = map(tl.constexpr, range(5))
FIELDS = tl.constexpr(KINDS.value + 32)


class Space(NamedTuple):
    """The fields of a `CandidateGraph`, the matching order, and the graph's symmetric CSR."""

    spans: Tensor
    items: Tensor
    weights: Tensor
    ends: Any
    order: Tensor
    graph_ptr: Tensor
    graph_items: Tensor


@jit
def span_from(space, count, fields, position, vertex, live):
    """The span of the list that leads from the vertex at an earlier position. The graph has `count` vertices."""
    return tl.load(space.spans + tl.load(fields + KINDS + position).to(tl.int64) * count + vertex, live, 0)


@jit
def cursor_of(items, span):
    return items, span.to(tl.int32), span.to(tl.int32) + (span >> 32).to(tl.int32)


@jit
def shorter(best, span):
    """The shorter of two spans, or the first if they are as long. A `best` of -1 is none."""
    return tl.where((best < 0) | (span >> 32 < best >> 32), span, best)


@jit
def fits(space, count, fields, match, stride, vertex, source, live):
    """Whether each vertex extends its match. It is known to be in the list with the span `source`."""
    positions = tl.load(fields + ADJACENT_TO)
    while positions != 0:
        position = lowest_bit(positions)
        span = span_from(space, count, fields, position, tl.load(match + position * stride, live, 0), live)
        live &= (span == source) | find(cursor_of(space.items, span), vertex, live & (span != source))[0]
        positions &= positions - 1
    positions = tl.load(fields + DISTINCT_FROM)
    while positions != 0:
        live &= tl.load(match + lowest_bit(positions) * stride, live, -1) != vertex
        positions &= positions - 1
    positions = tl.load(fields + APART_FROM)
    while positions != 0:
        other = tl.load(match + lowest_bit(positions) * stride, live, 0)
        # Ranks go by degree, so the lower rank has the shorter list.
        neighbours = open_list((space.graph_ptr, space.graph_items), tl.minimum(other, vertex), live)
        live &= ~find(neighbours, tl.maximum(other, vertex), live)[0]
        positions &= positions - 1
    return live


@jit(do_not_specialize=["samples", "count", "depth"])
def _shortest_spans(samples, space, matches, spans, count, depth, GROUPS: tl.constexpr):
    sample, live = elements(samples, GROUPS)
    fields = space.order + depth * FIELDS
    best = sample * 0 - 1
    positions = tl.load(fields + ADJACENT_TO)
    while positions != 0:
        position = lowest_bit(positions)
        vertex = tl.load(matches + position.to(tl.int64) * samples + sample, live, 0)
        best = shorter(best, span_from(space, count, fields, position, vertex, live))
        positions &= positions - 1
    tl.store(spans + sample, best, live)


def shortest_spans(space: Space, matches: Tensor) -> Tensor:
    """For each column of `matches`, the span of the shortest list that leads to its next position."""
    spans = matches.new_empty(matches.shape[1], dtype=torch.int64)
    launch(_shortest_spans, len(spans), space, matches, spans, space.spans.shape[1], len(matches))
    return spans


@jit(do_not_specialize=["samples", "count", "depth"])
def _test_last(samples, space, matches, flags, count, depth, GROUPS: tl.constexpr):
    sample, live = elements(samples, GROUPS)
    match, stride = matches + sample, samples.to(tl.int64)
    vertex = tl.load(match + depth * stride, live, 0)
    valid = fits(space, count, space.order + depth * FIELDS, match, stride, vertex, sample * 0 - 1, live)
    tl.store(flags + sample, valid.to(tl.int8), live)


def last_fits(space: Space, matches: Tensor) -> Tensor:
    """For each column of `matches`, whether its last vertex extends those before it."""
    flags = matches.new_empty(matches.shape[1], dtype=torch.int8)
    launch(_test_last, len(flags), space, matches, flags, space.spans.shape[1], len(matches) - 1)
    return flags.bool()
