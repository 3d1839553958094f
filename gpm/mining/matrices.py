"""Local bit matrices: each neighbourhood renumbered from zero, with a row of bits for each of its vertices.

Rows are a power of two of words wide. Roots of one width form a bucket, which one kernel variant searches.
"""

from collections.abc import Iterator
from typing import NamedTuple
from weakref import WeakKeyDictionary

import torch
from torch import Tensor

from gpm.errors import InputError
from gpm.kernels import sinks
from gpm.kernels.lanes import ceil_div
from gpm.kernels.lists import starts_of
from gpm.kernels.probe import Lanes, Window
from gpm.mining.neighbourhoods import ROW_BYTES, Batch, Neighbourhoods, Prober
from gpm.runtime.memory import require
from gpm.runtime.plan import Plan
from gpm.runtime.trace import phase

MAX_COLUMNS = 1 << 15  # The steps pack a degree and a vertex into one word.
WIDTHS = [1 << power for power in reversed(range(11))]
# A bucket joins the next wider one if it takes at most this many bytes there: its own rounds would cost more.
MERGE_BYTES = 1 << 23
# Excluded vertices get columns until a matrix has this many, or twice its candidates. The rest only get rows.
EXCLUDED_COLUMNS = 512


class Bucket(NamedTuple):
    """The matrices of one width, largest first."""

    hoods: Neighbourhoods
    roots: Tensor
    bits: Tensor
    """[rows, words]. The matrix of roots[i] is rows starts[i] to starts[i + 1], one for each item of its list."""
    starts: Tensor
    columns: Tensor
    """For each root of `hoods`, how many of its last items have a column."""
    most_columns: int
    budget: int
    share: float

    def lanes(self, plan: Plan) -> Lanes:
        """By default a lane holds four words, one load's worth, and a program is a warp that waits for no other."""
        return Lanes(plan.subwarp or min(max(self.bits.shape[1] // 4, 1), 32), plan.warps or 1)

    def origins(self) -> Tensor:
        """For each row, the first of its matrix."""
        return self.starts[:-1].repeat_interleave(self.starts.diff(), output_size=len(self.bits))

    def vertices(self, matrix: Tensor, row: Tensor) -> Tensor:
        """The ranks of these rows of these matrices."""
        lists = self.hoods.lists
        return lists.items[lists.ptr[self.roots[matrix]] + row - self.starts[matrix]]


class _Sizes(NamedTuple):
    """Roots by falling number of columns, and where each of WIDTHS ends among them and their rows."""

    columns: Tensor
    roots: Tensor
    starts: Tensor
    most_columns: int
    root_ends: list[int]
    row_ends: list[int]


class Builder(NamedTuple):
    """Builds matrices: upper-triangular ones from an oriented prober, and otherwise symmetric ones."""

    prober: Prober
    plan: Plan
    symmetric: bool

    def parts(self, batch: Batch) -> Iterator[Batch]:
        """Cut a batch so that matrices take half its budget at most, unless a single root takes more."""
        hoods, sizes = batch.hoods, self._sizes(batch.hoods)

        def costs() -> Tensor:
            words = 1 << torch.frexp((sizes.columns - 1).clamp(min=0).div(32).floor()).exponent.long()
            cost = (hoods.lists.ptr.diff() + 1) * (4 * words.clamp(min=self.plan.subwarp or 1) + ROW_BYTES)
            return torch.where(sizes.columns > MAX_COLUMNS, batch.budget, cost)

        bound = self._bytes(hoods) if sizes.most_columns <= MAX_COLUMNS else batch.budget
        return map(batch.with_part, hoods.parts(batch.budget // 2, costs, bound))

    def fits(self, part: Batch) -> bool:
        return self._sizes(part.hoods).most_columns <= MAX_COLUMNS and self._bytes(part.hoods) <= part.budget // 2

    def buckets(self, batch: Batch) -> Iterator[Bucket]:
        """Every matrix of the batch, a part at a time."""
        for part in self.parts(batch):
            yield from self.build(part)

    def build(self, part: Batch) -> list[Bucket]:
        """The matrices of one of `parts`."""
        hoods, sizes, lists = part.hoods, self._sizes(part.hoods), part.hoods.lists
        if sizes.most_columns > MAX_COLUMNS:
            raise InputError(f"{sizes.most_columns:,} candidates of one root are past the limit of {MAX_COLUMNS:,}")
        require(self._bytes(hoods), part.budget // 2, f"the matrix of {hoods.num_rows:,} vertices")
        rows = self.prober.rows(hoods)
        with phase("matrices"):
            spans = self._spans(sizes, min(MERGE_BYTES, part.budget // 64))
            lengths = [ceil_div((end_row - row) * words, 4) * 4 for words, _, _, row, end_row in spans]
            bits = lists.ptr.new_zeros(sum(lengths))
            budget = part.budget - 4 * len(bits) - (hoods.num_rows + lists.num_lists) * ROW_BYTES
            matrices = torch.empty_like(sizes.roots)
            buckets, used = [], 0
            for (words, first, end, row, end_row), length in zip(spans, lengths, strict=True):
                roots, starts = sizes.roots[first:end], sizes.starts[first : end + 1] - row
                origins = starts[:-1] if hoods.split is None else starts[1:] - sizes.columns[roots]
                matrices[roots] = origins.long() * (16 * words) + (16 * used + words.bit_length() - 1)
                own = bits[used : used + (end_row - row) * words].view(-1, words)
                columns, share = min(sizes.most_columns, 32 * words), part.share * length / max(len(bits), 1)
                buckets.append(Bucket(hoods, roots, own, starts, sizes.columns, columns, budget, share))
                used += length
            window = None
            if self.symmetric:
                window = Window(lists.ptr, lists.ptr)
                if hoods.split is not None:
                    window = Window(lists.ptr[1:] - sizes.columns, hoods.split)
            self.prober.run(lists, rows, sinks.bits_sink(bits, matrices), window)
        return buckets

    def _spans(self, sizes: _Sizes, merge_bytes: int) -> list[tuple[int, int, int, int, int]]:
        """Each bucket's words, its first and end root, and its first and end row."""
        spans: list[tuple[int, int, int, int, int]] = []
        first = row = 0
        for words, end, end_row in zip(WIDTHS, sizes.root_ends, sizes.row_ends, strict=True):
            if end > first:
                words = max(words, self.plan.subwarp or 1)
                if spans and (words == spans[-1][0] or 4 * spans[-1][0] * (end_row - row) <= merge_bytes):
                    words, first, _, row, _ = spans.pop()
                spans.append((words, first, end, row, end_row))
            first, row = end, end_row
        return spans

    def _bytes(self, hoods: Neighbourhoods) -> int:
        spans = self._spans(self._sizes(hoods), 0)
        return sum((end_row - row + end - first) * (4 * words + ROW_BYTES) for words, first, end, row, end_row in spans)

    def _sizes(self, hoods: Neighbourhoods) -> _Sizes:
        known = _SIZES.setdefault(hoods, {})
        if self.plan.matrix not in known:
            with phase("matrices"):
                known[self.plan.matrix] = _measure(hoods, self.plan.matrix)
        return known[self.plan.matrix]


_SIZES: WeakKeyDictionary[Neighbourhoods, dict[str | None, _Sizes]] = WeakKeyDictionary()


def _measure(hoods: Neighbourhoods, matrix: str | None) -> _Sizes:
    columns = lengths = hoods.lists.ptr.diff()
    if hoods.split is not None:
        columns = hoods.lists.ptr[1:] - hoods.split
        if matrix == "px":
            wanted = (2 * columns).clamp(EXCLUDED_COLUMNS, MAX_COLUMNS).maximum(columns)
            columns = torch.where(columns > 0, torch.minimum(lengths, wanted), 0)
    negated, roots = (-columns).sort(stable=True)
    starts = starts_of(lengths[roots])
    floors = negated.new_tensor([-16 * words for words in WIDTHS[:-1]] + [1])
    ends = torch.searchsorted(negated, floors, out_int32=True)
    numbers = torch.cat((ends, starts[ends], negated[:1])).tolist()
    return _Sizes(columns, roots, starts, -min(numbers), numbers[: len(WIDTHS)], numbers[len(WIDTHS) : 2 * len(WIDTHS)])
