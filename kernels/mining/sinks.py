"""What an intersection can make of its hits: counts, new candidate sets, or local graphs."""

import torch
from torch import Tensor

from gpm.kernels.graph.csr import CSR, last_at_most, open_list
from gpm.kernels.lanes import add, jit, popcount, row_sum, tl, total
from gpm.kernels.mining.local_graphs import MatrixStorage, locate
from gpm.kernels.mining.scan import Sink

# Atomics on one cache line take turns, so programs add to several int64 counters, a line apart.
COUNTERS, APART = tl.constexpr(32), tl.constexpr(16)


def new_sums(like: Tensor) -> Tensor:
    """The counters of a total, on a tensor's device."""
    return like.new_zeros(COUNTERS.value * APART.value, dtype=torch.int64)


def total_of(sums: Tensor) -> int:
    return sum(sums.cpu().numpy()[:: APART.value].tolist())


@jit
def add_to_total(sums, amounts):
    tl.atomic_add(sums + tl.program_id(0) % COUNTERS * APART, total(amounts), sem="relaxed")


@jit
def _no_hits(data, entry, live, column):
    return (entry.head + column) * 0


@jit
def _count_hits(data, hits, at, column, keys, hit):
    return hits + hit.to(tl.int32)


@jit
def _finish_total(data, hits, entry, live, at):
    add_to_total(data[0], row_sum(hits).to(tl.int64))


def total_sink(sums: Tensor) -> Sink:
    """Add the hits to `new_sums`."""
    return Sink(_no_hits, _count_hits, _finish_total, (sums,))


@jit
def _finish_count(data, hits, entry, live, at):
    tl.store(data[0] + entry.number, row_sum(hits), live)


def count_sink(counts: Tensor) -> Sink:
    """Store the number of hits of each entry."""
    return Sink(_no_hits, _count_hits, _finish_count, (counts,))


@jit
def packed(hit, column):
    """A block's hits as the bits of one word."""
    return row_sum(tl.where(hit, 1 << column, 0))


@jit
def _start_list(data, entry, live, column):
    return tl.load(data[0] + entry.number, live, 0), entry.number


@jit
def _append(data, state, at, column, keys, hit):
    _, items, owner = data
    end, number = state
    hits = packed(hit, column)
    place = end + popcount(hits & ((1 << column) - 1))
    tl.store(items + place, keys, hit)
    tl.store(owner + place, number, hit)
    return end + popcount(hits), number


@jit
def _finish_list(data, state, entry, live, at):
    """Every hit is stored already."""


def list_sink(lists: CSR) -> Sink:
    """Make the hits of entry i the items of list i. `lists.ptr` is given."""
    return Sink(_start_list, _append, _finish_list, tuple(lists))


@jit
def _start_bits(data, entry, live, column):
    origin, log_words, _ = locate(data[0], entry.owner, live)
    return origin + ((entry.place - entry.origin).to(tl.int64) << log_words), entry.origin, entry.origin * 0


@jit
def _set_bits(data, state, at, column, keys, hit):
    """Blocks do not line up with words, so the bits of an unfinished word wait in `pending`."""
    words, origin, pending = state
    offset = at - origin
    shifted = packed(hit, column).to(tl.uint32, bitcast=True).to(tl.int64) << (offset & 31)
    pending |= shifted.to(tl.int32)
    full = (offset & 31) + column.shape[1] >= 32
    tl.store(words + (offset >> 5), pending, full & (pending != 0))
    return words, origin, tl.where(full, (shifted >> 32).to(tl.int32), pending)


@jit
def _finish_bits(data, state, entry, live, at):
    words, origin, pending = state
    tl.store(words + ((at - origin) >> 5), pending, pending != 0)


def bits_sink(storage: MatrixStorage) -> Sink:
    """Set each entry's hits in its row of its list's zeroed matrix, with rows and columns numbered from the origin."""
    return Sink(_start_bits, _set_bits, _finish_bits, (storage,))


@jit
def _credit_second_edge(data, hits, at, column, keys, hit):
    add(data[0] + at + column, 1, hit)
    return hits + hit.to(tl.int32)


@jit
def _credit_first_edge(data, hits, entry, live, at):
    add(data[0] + entry.place, row_sum(hits), row_sum(hits) > 0)


def corner_sink(counts: Tensor) -> Sink:
    """Count each triangle at its two edges in the list."""
    return Sink(_no_hits, _credit_second_edge, _credit_first_edge, (counts,))


@jit
def _start_edges(data, entry, live, column):
    return _no_hits(data, entry, live, column), open_list(data[1], entry.head, live)


@jit
def _credit_edges(data, state, at, column, keys, hit):
    add(data[0] + last_at_most(state[1], keys, hit), 1, hit)
    return _credit_second_edge(data, state[0], at, column, keys, hit), state[1]


@jit
def _finish_edges(data, state, entry, live, at):
    _credit_first_edge(data, state[0], entry, live, at)


def edge_sink(counts: Tensor, graph: CSR) -> Sink:
    """Count each triangle at its three edges, when the lists are the graph's."""
    return Sink(_start_edges, _credit_edges, _finish_edges, (counts, (graph.ptr, graph.items)))
