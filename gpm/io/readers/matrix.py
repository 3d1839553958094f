"""Adjacency matrices in delimited text, with or without names on their rows and columns. Each non-zero is an edge."""

import math
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

import numpy as np

from gpm.errors import InputError
from gpm.inputs.columns import recognise, without_digits
from gpm.inputs.ids import key
from gpm.inputs.raw import Raw, declare
from gpm.io.readers.layout import FULL_WIDTH, REMARK, SEPARATORS, Row, Sample, sniff, split, usual_width
from gpm.io.readers.listed import from_names
from gpm.io.readers.text import File, LineError, blocks, head

WORDS = {"true": 1.0, "false": 0.0, **dict.fromkeys(("", "-", ".", "na", "nan"), 0.0)}
MARGINS = ("total", "totals", "sum", "all")
SETTLE = 'give format="matrix" if it is one, or columns=(0, 1) if each row is an edge'
# A few rows of an edge list can be square by chance. From these sizes on, that is too unlikely to be meant.
SURE_IF_TYPICAL, SURE_IF_NUMBERED, DOUBTFUL_IF_SQUARE = 4, 5, 8


class Matrix(NamedTuple):
    rows: list[str] | None
    """The names of the rows, if the first column holds them."""
    columns: list[str] | None
    shape: tuple[int, int]
    pairs: np.ndarray
    """The row and the column of each non-zero."""
    values: np.ndarray

    def signs(self) -> tuple[bool, bool, bool]:
        """Whether it holds only 0 and 1, whether its diagonal is zero, and whether it is symmetric."""
        u, v = self.pairs.T
        mirror = np.lexsort((u, v))
        symmetric = np.array_equal(self.pairs[mirror, ::-1], self.pairs) and (self.values[mirror] == self.values).all()
        return bool((self.values == 1).all()), not (u == v).any(), bool(symmetric)


def read(file: File) -> Raw:
    """The file as a matrix. If both are named, its rows and its columns may be different vertices."""
    sample = _trimmed(sniff(head(file), REMARK))
    if not sample.rows:
        raise InputError("there are no rows")
    return _graph(_parse(file, sample))


def read_if_matrix(file: File, sample: Sample) -> Raw | None:
    """The graph, if a file that was taken for an edge list is a matrix. One that could be either is refused."""
    sample = _trimmed(sample)
    rows, width = sample.rows, usual_width(sample.rows)
    if width < 3 or len(rows) < 3 or any(len(row.cells) != width for row in rows[1:]):
        return None
    first = rows[0].cells
    if len(first) < width - 1 or any(_value(cell) is None for row in rows[1:] for cell in row.cells[1:]):
        return None
    hollow = 3 < width == len(rows) - 1 and not any(_value(row.cells[at]) for at, row in enumerate(rows[1:]))
    if recognise(first) and len(set(map(without_digits, first[1:]))) > 1 and not hollow and not _is_labelled(rows):
        return None  # The header names the ends of an edge, and other things.

    if len(rows) <= width + 1 and (raw := _read_if_square(file, sample)):
        return raw
    flags = [row.cells for row in rows[1:] if all(_value(cell) in (0, 1) for cell in row.cells[1:])]
    mostly_flags = width > 3 and len(flags) >= max(3, len(rows) - 2) and len({cells[1] for cells in flags}) > 1
    if mostly_flags or (width > 3 and _is_labelled(rows) and _value(first[-1]) is None):
        raise InputError(
            "this looks like an adjacency matrix, but its rows are not the same vertices as its columns; "
            f"unless it is cut off, {SETTLE}"
        )
    return None


def _read_if_square(file: File, sample: Sample) -> Raw | None:
    try:
        matrix = _parse(file, sample)
    except LineError:
        return None
    size = matrix.shape[0]
    if size != matrix.shape[1] or (matrix.rows and len(set(matrix.rows)) < size):
        return None
    binary, hollow, symmetric = matrix.signs()
    typical = binary or (hollow and symmetric) or (size >= SURE_IF_TYPICAL and (hollow or symmetric))
    if matrix.rows and matrix.columns:
        if set(map(key, matrix.rows)) != set(map(key, matrix.columns)):
            return None
        named = _value(matrix.columns[-1]) is None
        return _graph(matrix) if named or size >= SURE_IF_NUMBERED or (typical and size > 2) else None
    if typical and size >= SURE_IF_TYPICAL - bool(matrix.columns):
        return _graph(matrix)
    if (typical and size > 2) or size >= DOUBTFUL_IF_SQUARE:
        raise InputError(f"this may be an adjacency matrix; {SETTLE}")
    return None


@lru_cache(maxsize=1024)
def _value(cell: str) -> float | None:
    """The number in a cell, with either decimal mark, or None if there is none."""
    if cell.lower() in WORDS:
        return WORDS[cell.lower()]
    try:
        value = float(cell.translate(FULL_WIDTH).replace(",", "."))
    except ValueError:
        return None
    return value if math.isfinite(value) else 0.0  # In a matrix of distances, infinity stands for no edge.


def _trimmed(sample: Sample) -> Sample:
    """The sample without titles above it, or the empty column that a separator at the end of each line makes."""
    rows = sample.rows
    if rows and all(not row.cells[-1] for row in rows):
        rows = [Row(line, cells[:-1]) for line, cells in rows]
    width = usual_width(rows)

    def is_title(cells: list[str]) -> bool:
        return sum(map(bool, cells)) < width - 1 and (len(cells) < width or not any(map(_value, cells)))

    start = next((at for at, row in enumerate(rows) if not is_title(row.cells)), 0)
    return Sample(sample.separator, rows[start:])


def _is_labelled(rows: list[Row]) -> bool:
    """Whether the first cells of the rows are distinct, and most of them stand in the header too."""
    names = {key(row.cells[0]) for row in rows[1:]}
    return len(names) == len(rows) - 1 < 2 * len(names & set(map(key, rows[0].cells)))


def _parse(file: File, sample: Sample) -> Matrix:
    (start, first), width = sample.rows[0], usual_width(sample.rows)

    def lines() -> Iterator[tuple[int, str]]:
        numbered = chain.from_iterable(block.without(REMARK).numbered() for block in blocks(file, start - 1))
        return ((number, line) for number, line in numbered if line.strip(SEPARATORS))

    count = sum(1 for _ in lines())
    corner = len(first) < width or (not first[0] and all(first[1:]))
    index = corner or any(_value(row.cells[0]) is None for row in sample.rows[1:])
    header = corner or any(_value(cell) is None for cell in first[1:]) or count == width + 1 - index
    if not index and count == width and _value(first[0]) is None and _is_labelled(sample.rows):
        index = header = True  # The corner has a word, and the vertices are numbers.
    index = index or (count - header == width - 1 and not header)
    columns = first[index - width :] if header else None

    rows: list[str] = []
    ends, values = [np.empty((0, 2), dtype=np.int64)], [np.empty(0)]
    for number, cells in split((each for each in lines() if each[0] >= start + header), sample.separator):
        if len(cells) < width or any(cells[width:]):
            raise LineError(number, f"expected {width} values, as in the other lines, but found {len(cells)}")
        if None in (row := list(map(_value, cells[index:width]))):
            raise LineError(number, f"{cells[index + row.index(None)][:80]!r} is not a number")
        (places,) = (numbers := np.array(row)).nonzero()
        ends.append(np.stack((np.full(len(places), len(rows)), places), axis=1))
        values.append(numbers[places])
        rows.append(cells[0])
    if index and columns and list(map(_bare, columns)) == list(map(_bare, rows)):
        columns = rows
    shape = len(rows), width - index
    return Matrix(rows if index else None, columns, shape, np.concatenate(ends), np.concatenate(values))


def _bare(name: str) -> str:
    """A name in lower case, without what R changes in a column's: marks, and a letter before digits."""
    return re.sub(r"\W", ".", re.sub(r"^[VX](?=\d)", "", name)).casefold()


def _graph(matrix: Matrix) -> Raw:
    rows, columns, (height, width), pairs, _ = matrix
    for names in filter(None, (rows, columns)):
        if len(set(names)) < len(names):
            raise InputError(f"the name {next(name for name in names if names.count(name) > 1)!r} stands twice")
        if names[-1].lower() in MARGINS:
            raise InputError(f"{names[-1]!r} seems to sum up the other rows or columns; delete it or rename it")
    if rows and columns:
        return from_names(pairs + np.array([0, height]), rows + columns)
    if height != width:
        raise InputError(f"an adjacency matrix must be square, not {height} × {width}")
    return from_names(pairs, names) if (names := rows or columns or []) else Raw(pairs, declare(height))
