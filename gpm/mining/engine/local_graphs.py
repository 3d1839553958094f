"""Local graphs: the subgraph on each root's candidate set, renumbered from zero and stored as a bit matrix.

A matrix has a row for each member of the set. Rows are a power of two of words wide. The matrices of one width form
a *bucket*, which one variant of the search kernel works on.
"""

from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor

from gpm.errors import InputError
from gpm.kernels.graph.csr import spans, starts_of
from gpm.kernels.lanes import ceil_div, power_of_two
from gpm.kernels.mining import sinks
from gpm.kernels.mining.local_graphs import MatrixStorage, mirror
from gpm.kernels.mining.probe import Window
from gpm.kernels.mining.scan import Lanes
from gpm.kernels.mining.steps.step import Step
from gpm.mining.engine import dfs
from gpm.mining.engine.frontier import ENTRY_BYTES, Batch, Frontier, Intersector
from gpm.runtime.context import Context
from gpm.runtime.device import to_device
from gpm.runtime.memory import require
from gpm.runtime.plan import Plan

MAX_COLUMNS = 1 << 15  # The steps pack a degree and a vertex into one word.
WIDTHS = [1 << power for power in reversed(range(11))]
WIDE = 16  # From this many words on, several warps mirror a matrix.
# A bucket joins the next wider one if it takes at most this many bytes there: its own rounds would cost more.
MERGE_BYTES = 1 << 23
# Excluded vertices get columns until a matrix has this many, or twice its candidates. The rest only get rows.
EXCLUDED_COLUMNS = 512


class Layout(NamedTuple):
    """Where the matrices of a frontier lie. The largest comes first, and rows are numbered on from one to the next."""

    roots: Tensor
    starts: Tensor
    """Matrix i belongs to roots[i], and has the rows starts[i] to starts[i + 1]."""
    columns: Tensor
    """How many of a matrix's last rows have a column. The first of these rows is its *origin*."""
    by_root: Tensor
    """[roots, 2]: the origin and the columns of each root's matrix."""
    window: Window | None
    most_columns: int
    ends: list[tuple[int, int]]
    """Where the matrices that need each of WIDTHS end, and where their rows do."""
    with_edges: int
    """How many matrices have two columns or more. In a sparse graph, most have not."""


class Bucket(NamedTuple):
    """The matrices of one width."""

    words: int
    needed: int
    """The words that its largest matrices need, which is fewer if the sub-warp is wider."""
    matrices: range
    rows: range


class Credits(NamedTuple):
    """For each member of some candidate sets, the cliques of its set that hold it."""

    roots: Tensor
    """[sets, level]"""
    ptr: Tensor
    members: Tensor
    counts: Tensor
    cliques: int
    """Those of all the sets."""


class LocalGraphs(NamedTuple):
    """The local graphs of a batch, and the context of their search."""

    frontier: Frontier
    context: Context
    plan: Plan
    layout: Layout
    buckets: list[tuple[Bucket, Tensor]]
    """Each with its [rows, words] bits."""

    def search(
        self,
        step: Step,
        bucket: Bucket,
        bits: Tensor,
        min_size: int,
        max_size: int,
        copies: int = 1,
        by_row: bool = False,
    ) -> dfs.Search:
        """A search of one bucket, with a task for each matrix or for each row."""
        most = self.layout.most_columns
        depth = min(max_size if by_row else most, 32 * bucket.words)
        share = bits.numel() / max(sum(other.numel() for _, other in self.buckets), 1)
        tasks = bucket.rows if by_row else bucket.matrices
        shared_roots = (self.layout.starts, bucket.matrices) if by_row and self.plan.parallel == "vertex" else None
        lanes, rebalance = self.lanes(bucket.words), bool(self.plan.rebalance)
        sizes = dfs.Sizes(min_size, max_size, most, copies)
        return dfs.Search(
            step, bits, bucket.rows.start, sizes, depth, tasks, lanes, rebalance, share, shared_roots, bucket.needed
        )

    def lanes(self, words: int) -> Lanes:
        return _lanes(self.plan, words)

    def repeat(self, values: Tensor) -> Tensor:
        """A value of each matrix, for each of its rows."""
        return values.repeat_interleave(self.layout.starts.diff(), output_size=self.frontier.size)

    def vertices(self, matrix: Tensor, row: Tensor) -> Tensor:
        """The ranks of these rows of these matrices."""
        sets = self.frontier.sets
        return sets.items[(sets.ptr[self.layout.roots] - self.layout.starts[:-1])[matrix] + row]

    def members(self) -> Tensor:
        """The rank of every row."""
        sets = self.frontier.sets
        return sets.items.index_select(0, spans(sets.ptr[self.layout.roots], self.layout.starts, self.frontier.size))

    def credits(self, counts: Tensor, cliques: int) -> Credits:
        """From a count for each row."""
        return Credits(self.frontier.roots()[self.layout.roots], self.layout.starts, self.members(), counts, cliques)


def unpack(sets: Tensor) -> tuple[Tensor, Tensor]:
    """The members of some [n, words] bit sets, in order: the number of each one's set, and its own."""
    number, word = sets.nonzero(as_tuple=True)
    masks = 1 << torch.arange(32, dtype=torch.int32, device=sets.device)
    index, bit = (sets[number, word][:, None] & masks).nonzero(as_tuple=True)
    return number[index], 32 * word[index] + bit


def sizes_of(sets: Tensor) -> Tensor:
    """The sizes of some [n, words] bit sets."""
    octets = sets.contiguous().view(torch.uint8)
    pairs = octets - (octets >> 1 & 0x55)
    fours = (pairs & 0x33) + (pairs >> 2 & 0x33)
    return ((fours & 15) + (fours >> 4)).sum(1, dtype=torch.int32)


def _lanes(plan: Plan, words: int) -> Lanes:
    """By default a lane holds four words, one load's worth, and a program is a warp that waits for no other."""
    return Lanes(plan.subwarp or min(max(words // 4, 1), 32), plan.warps or 1)


class Builder(NamedTuple):
    """Builds local graphs, as upper-triangular or as symmetric matrices. They may take half of a batch's budget."""

    intersector: Intersector
    symmetric: bool

    @property
    def plan(self) -> Plan:
        return self.intersector.prepared.plan

    def of(self, batches: Iterator[Batch]) -> Iterator[LocalGraphs]:
        """The local graphs of all roots of some batches, as many at a time as fit."""
        for batch in batches:
            layout = self.lay_out(batch)
            if self.fits(batch, layout):
                yield self.build(batch, layout)
            else:
                yield from (self.build(part, self.lay_out(part)) for part in self.parts(batch, layout))

    def fits(self, batch: Batch, layout: Layout) -> bool:
        return layout.most_columns <= MAX_COLUMNS and self._bytes(layout) <= batch.context.budget // 2

    def search_fits(self, batch: Batch, layout: Layout, depth: int, listing: bool) -> bool:
        """Whether the other half of the budget holds the stacks of a k-clique search in the widest matrix."""
        words = max(power_of_two(ceil_div(layout.most_columns, 32)), self._least_words)
        stacks = dfs.least_bytes(_lanes(self.plan, words), words, min(depth, 32 * words), listing)
        return stacks <= batch.context.budget // 2

    def parts(self, batch: Batch, layout: Layout) -> Iterator[Batch]:
        """Cut a batch into parts whose matrices fit, or else that hold a single root."""
        budget, columns = batch.context.budget, layout.by_root[:, 1]
        words = 1 << torch.frexp((columns - 1).clamp(min=0).div(32).floor()).exponent.long()
        costs = (batch.frontier.sets.ptr.diff() + 1) * (4 * words.clamp(min=self._least_words) + ENTRY_BYTES)
        if self._bytes(layout) <= budget // 2:  # The widest matrices are at fault.
            costs = torch.where(words == words.max(), budget, costs)
        return batch.cut(torch.where(columns > MAX_COLUMNS, budget, costs), budget // 2)

    def build(self, batch: Batch, layout: Layout) -> LocalGraphs:
        (frontier, context), sets = batch, batch.frontier.sets
        if layout.most_columns > MAX_COLUMNS:
            raise InputError(f"{layout.most_columns:,} candidates of one root are past the limit of {MAX_COLUMNS:,}")
        require(self._bytes(layout), context.budget // 2, f"the matrix of {frontier.size:,} vertices")
        entries = self.intersector.entries(batch)
        with context.phase("matrices"):
            spare = context.budget // 2 - self._bytes(layout)
            buckets = self._buckets(layout, min(MERGE_BYTES, spare // len(WIDTHS)))
            bits = sets.ptr.new_zeros(sum(len(bucket.rows) * bucket.words + 4 for bucket in buckets))
            views, widths, used = [], [0] * len(WIDTHS), 0
            for bucket in buckets:
                words, log = bucket.words, bucket.words.bit_length() - 1
                views.append((bucket, bits[used : used + len(bucket.rows) * words].view(-1, words)))
                # All matrices that need no more words are sent here, until a narrower bucket takes over its own.
                served, row_zero = bucket.needed.bit_length(), used - bucket.rows.start * words
                widths[:served] = [row_zero << 4 | log] * served
                used += ceil_div(len(bucket.rows) * words, 4) * 4
            storage = MatrixStorage(bits, layout.by_root.view(torch.int64), to_device(widths, torch.int64, bits.device))
            self.intersector.run(batch, entries, sinks.bits_sink(storage), layout.window or "after")
            if self.symmetric and frontier.size:
                filled = sets.ptr[1:] - (layout.window.split if layout.window else sets.ptr[:-1])
                mirror(storage, layout.roots[: layout.with_edges], filled, wide=layout.ends[WIDTHS.index(WIDE)][0])
        return LocalGraphs(frontier, context.part(budget=context.budget // 2), self.plan, layout, views)

    def lay_out(self, batch: Batch) -> Layout:
        with batch.context.phase("matrices"):
            return _lay_out(batch.frontier, self.plan.matrix)

    @property
    def _least_words(self) -> int:
        return self.plan.subwarp or 1

    def _buckets(self, layout: Layout, merge_bytes: int) -> list[Bucket]:
        buckets: list[Bucket] = []
        first = row = 0
        for words, (end, end_row) in zip(WIDTHS, layout.ends, strict=True):
            if end > first:
                bucket = Bucket(max(words, self._least_words), words, range(first, end), range(row, end_row))
                wider = buckets[-1] if buckets else None
                size = len(bucket.rows) + len(bucket.matrices)
                if wider and (wider.words == bucket.words or 4 * wider.words * size <= merge_bytes):
                    buckets[-1] = wider._replace(
                        matrices=range(wider.matrices.start, end), rows=range(wider.rows.start, end_row)
                    )
                else:
                    buckets.append(bucket)
            first, row = end, end_row
        return buckets

    def _bytes(self, layout: Layout) -> int:
        buckets = self._buckets(layout, 0)
        return sum((len(rows) + len(matrices)) * (4 * words + ENTRY_BYTES) for words, _, matrices, rows in buckets)


def _lay_out(frontier: Frontier, matrix: str | None) -> Layout:
    ptr, window = frontier.sets.ptr, None
    columns = lengths = ptr.diff()
    if matrix is not None and frontier.split is not None:  # Only maximal cliques tell excluded vertices apart.
        columns = ptr[1:] - frontier.split
        if matrix == "px":  # A root with no candidate needs one column, to know whether anything is excluded.
            wanted = (2 * columns).clamp(EXCLUDED_COLUMNS, MAX_COLUMNS).maximum(columns)
            columns = torch.where(columns > 0, wanted, 1).minimum(lengths)
        window = Window(ptr[1:] - columns, frontier.split)
    negated, roots = (-columns).sort()
    starts, columns = starts_of(lengths[roots]), -negated
    by_root = ptr.new_empty((len(roots), 2))
    by_root[roots] = torch.stack((starts[1:] - columns, columns), dim=1)
    # A matrix needs a width if it has more columns than half that width holds. The sort is by negated columns.
    bounds = to_device([-16 * words for words in WIDTHS[:-1]] + [1, -1], torch.int32, ptr.device)
    ends = torch.searchsorted(negated, bounds, out_int32=True)
    numbers = torch.cat((ends, starts[ends], columns[:1])).tolist()
    most = numbers.pop() if len(roots) else 0
    *by_width, (with_edges, _) = zip(numbers, numbers[len(bounds) :], strict=False)
    return Layout(roots, starts, columns, by_root, window, most, by_width, with_edges)
