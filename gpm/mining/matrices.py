"""Local bit matrices: each neighbourhood renumbered from zero, with a row of bits for each of its vertices.

Rows are a power of two of words wide. Roots of one width form a bucket, which one kernel variant searches.
"""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple
from weakref import WeakKeyDictionary

import torch
from torch import Tensor

from gpm.errors import InputError
from gpm.kernels.graph.csr import starts_of
from gpm.kernels.lanes import ceil_div
from gpm.kernels.mining import sinks
from gpm.kernels.mining.local_graphs import Storage, mirror
from gpm.kernels.mining.probe import Lanes, Window
from gpm.kernels.mining.steps.step import Step
from gpm.mining.engine.dfs import Search
from gpm.mining.neighbourhoods import ROW_BYTES, Batch, Neighbourhoods, Prober
from gpm.runtime.device import to_device
from gpm.runtime.memory import require
from gpm.runtime.plan import Plan
from gpm.runtime.trace import phase

MAX_COLUMNS = 1 << 15  # The steps pack a degree and a vertex into one word.
WIDTHS = [1 << power for power in reversed(range(11))]
WIDE = 16  # From this many words on, several warps mirror a matrix.
# A bucket joins the next wider one if it takes at most this many bytes there: its own rounds would cost more.
MERGE_BYTES = 1 << 23
# Excluded vertices get columns until a matrix has this many, or twice its candidates. The rest only get rows.
EXCLUDED_COLUMNS = 512


class Layout(NamedTuple):
    """The matrices of some neighbourhoods, numbered by falling size. A matrix has a row for each item of its list."""

    roots: Tensor
    starts: Tensor
    """Matrix i belongs to roots[i], and is rows starts[i] to starts[i + 1]."""
    columns: Tensor
    """How many of its last rows have a column. The first of these is its origin."""
    by_root: Tensor
    """[roots, 2]: the origin and the columns of each root's matrix."""
    window: Window | None
    most_columns: int
    ends: list[tuple[int, int]]
    """Where the matrices that need each of WIDTHS end, and where their rows do."""


class Bucket(NamedTuple):
    """The matrices of one width."""

    words: int
    needed: int
    """The words that its largest matrices need, which is fewer if the sub-warp is wider."""
    matrices: range
    rows: range


class Matrices(NamedTuple):
    """The matrices of a batch, with what is left of its budget."""

    batch: Batch
    plan: Plan
    layout: Layout
    buckets: list[tuple[Bucket, Tensor]]
    """Each with its [rows, words] bits."""

    def search(
        self, step: Step, bucket: Bucket, bits: Tensor, low: int, high: int, copies: int = 1, by_row: bool = False
    ) -> Search:
        """A search with a task for each matrix, or for each row."""
        # By default a lane holds four words, one load's worth, and a program is a warp that waits for no other.
        lanes = Lanes(self.plan.subwarp or min(max(bucket.words // 4, 1), 32), self.plan.warps or 1)
        most = self.layout.most_columns
        depth = min(high if by_row else most, 32 * bucket.words)
        share = self.batch.share * bits.numel() / max(sum(other.numel() for _, other in self.buckets), 1)
        tasks = bucket.rows if by_row else bucket.matrices
        teams = (self.layout.starts, bucket.matrices) if by_row and self.plan.parallel == "vertex" else None
        return Search(step, bits, bucket.rows.start, (low, high, most, copies), depth, tasks, lanes, share, teams)

    def repeat(self, values: Tensor) -> Tensor:
        """A value of each matrix, for each of its rows."""
        return values.repeat_interleave(self.layout.starts.diff(), output_size=self.batch.hoods.num_rows)

    def vertices(self, matrix: Tensor, row: Tensor) -> Tensor:
        """The ranks of these rows of these matrices."""
        lists = self.batch.hoods.lists
        return lists.items[(lists.ptr[self.layout.roots] - self.layout.starts[:-1])[matrix] + row]


class Builder(NamedTuple):
    """Builds upper-triangular or symmetric matrices."""

    prober: Prober
    plan: Plan
    symmetric: bool

    def parts(self, batch: Batch) -> Iterator[Batch]:
        """Cut a batch into parts that `fit`, or else hold a single root."""

        def costs() -> Tensor:
            columns = self._layout(batch.hoods).by_root[:, 1]
            words = 1 << torch.frexp((columns - 1).clamp(min=0).div(32).floor()).exponent.long()
            cost = (batch.hoods.lists.ptr.diff() + 1) * (4 * words.clamp(min=self.plan.subwarp or 1) + ROW_BYTES)
            return torch.where(columns > MAX_COLUMNS, batch.budget, cost)

        bound = 0 if self.fits(batch) else batch.budget
        return map(batch.with_part, batch.hoods.parts(batch.budget // 2, costs, bound))

    def fits(self, part: Batch) -> bool:
        """Whether the matrices leave half of the budget to their search."""
        return self._layout(part.hoods).most_columns <= MAX_COLUMNS and self._bytes(part.hoods) <= part.budget // 2

    def build(self, part: Batch) -> Matrices:
        """The matrices of one of `parts`."""
        hoods, layout, lists = part.hoods, self._layout(part.hoods), part.hoods.lists
        if layout.most_columns > MAX_COLUMNS:
            raise InputError(f"{layout.most_columns:,} candidates of one root are past the limit of {MAX_COLUMNS:,}")
        require(self._bytes(hoods), part.budget // 2, f"the matrix of {hoods.num_rows:,} vertices")
        rows = self.prober.rows(hoods)
        with phase("matrices"):
            buckets = self._buckets(layout, min(MERGE_BYTES, part.budget // 64))
            bits = lists.ptr.new_zeros(sum(len(bucket.rows) * bucket.words + 4 for bucket in buckets))
            views, widths, used = [], [0] * len(WIDTHS), 0
            for bucket in buckets:
                words, log = bucket.words, bucket.words.bit_length() - 1
                views.append((bucket, bits[used : used + len(bucket.rows) * words].view(-1, words)))
                classes = bucket.needed.bit_length()  # Narrower buckets follow, and take over their own.
                widths[:classes] = [(used - bucket.rows.start * words) << 4 | log] * classes
                used += ceil_div(len(bucket.rows) * words, 4) * 4
            storage = Storage(bits, layout.by_root.view(torch.int64), to_device(widths, torch.int64, bits.device))
            self.prober.run(hoods, rows, sinks.bits_sink(storage), layout.window or "after")
            if self.symmetric and hoods.num_rows:
                filled = lists.ptr[1:] - (layout.window.split if layout.window else lists.ptr[:-1])
                mirror(storage, layout.roots, filled, wide=layout.ends[WIDTHS.index(WIDE)][0])
        budget = part.budget - bits.nbytes - (hoods.num_rows + lists.num_lists) * ROW_BYTES
        return Matrices(part._replace(budget=budget), self.plan, layout, views)

    def _buckets(self, layout: Layout, merge_bytes: int) -> list[Bucket]:
        buckets: list[Bucket] = []
        first = row = 0
        for words, (end, end_row) in zip(WIDTHS, layout.ends, strict=True):
            if end > first:
                bucket = Bucket(max(words, self.plan.subwarp or 1), words, range(first, end), range(row, end_row))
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

    def _bytes(self, hoods: Neighbourhoods) -> int:
        buckets = self._buckets(self._layout(hoods), 0)
        return sum((len(rows) + len(matrices)) * (4 * words + ROW_BYTES) for words, _, matrices, rows in buckets)

    def _layout(self, hoods: Neighbourhoods) -> Layout:
        known = _LAYOUTS.setdefault(hoods, {})
        if self.plan.matrix not in known:
            with phase("matrices"):
                known[self.plan.matrix] = _lay_out(hoods, self.plan.matrix)
        return known[self.plan.matrix]


_LAYOUTS: WeakKeyDictionary[Neighbourhoods, dict[str | None, Layout]] = WeakKeyDictionary()


def _lay_out(hoods: Neighbourhoods, matrix: str | None) -> Layout:
    ptr, window = hoods.lists.ptr, None
    columns = lengths = ptr.diff()
    if matrix is not None and hoods.split is not None:  # Only maximal cliques tell excluded vertices apart.
        columns = ptr[1:] - hoods.split
        if matrix == "px":  # A root with no candidate needs one column, to know whether anything is excluded.
            wanted = (2 * columns).clamp(EXCLUDED_COLUMNS, MAX_COLUMNS).maximum(columns)
            columns = torch.where(columns > 0, wanted, 1).minimum(lengths)
        window = Window(ptr[1:] - columns, hoods.split)
    negated, roots = (-columns).sort()
    starts, columns = starts_of(lengths[roots]), -negated
    by_root = ptr.new_empty((len(roots), 2))
    by_root[roots] = torch.stack((starts[1:] - columns, columns), dim=1)
    ends = torch.searchsorted(negated, _floors(ptr.device), out_int32=True)
    numbers = torch.cat((ends, starts[ends], columns[:1])).tolist()
    most = numbers.pop() if len(roots) else 0
    return Layout(
        roots, starts, columns, by_root, window, most, list(zip(numbers, numbers[len(WIDTHS) :], strict=False))
    )


@cache
def _floors(device: torch.device) -> Tensor:
    return to_device([-16 * words for words in WIDTHS[:-1]] + [1], torch.int32, device)
