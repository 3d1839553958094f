"""Parsing the rows of an edge list whose layout is known.

Arrow splits a regular block of lines into cells, and the csv module splits any other. A block of integer ids is kept
as integers, and any other as places among its own distinct names, so that memory never holds the whole text.
"""

import csv
import io
import os
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import compress
from operator import itemgetter
from typing import NamedTuple, NoReturn

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gpm.inputs.raw import Raw
from gpm.io.readers import regular
from gpm.io.readers.edge_layout import EdgeLayout
from gpm.io.readers.layout import DICTIONARY, FULL_WIDTH, GROUPED, NUMBER, REMARK, SURE_REMARK, reader, single_spaced
from gpm.io.readers.listed import from_names
from gpm.io.readers.text import Block, File, LineError, blocks

AS_NAMES = 'format="names" takes every id as it is written'
OTHER_FORMAT = '; if this is no edge list, give its format, such as format="adjlist"'
OTHER_COLUMNS = "; if the ends are in other columns, give their places, as in columns=(1, 2)"
THREADS = 8  # This is about as many as the one thread that reads the text can feed.
SPREADSHEET_EXACT = 10**11  # From here on, a spreadsheet writes 1.23457E+11 and so merges ids.
TOTAL = r"(?i)^(grand )?totals?:?([\t,;|]) *\2.*"  # A spreadsheet's row of sums, with nothing in its second cell.


class Piece(NamedTuple):
    """The pairs of one block: integer ids, or places among `names`."""

    pairs: np.ndarray
    names: pa.Array | None = None


def read_pairs(file: File, layout: EdgeLayout, verbatim: bool) -> Raw:
    """With `verbatim`, ids are text even where most of them look like numbers."""
    return _join(_parse_all(file, layout, verbatim), verbatim)


def read_column(file: File, layout: EdgeLayout, place: int, verbatim: bool) -> pa.ChunkedArray:
    """The text of another column, with a value for each pair that `read_pairs` gives."""
    return pa.chunked_array([cells[0] for cells in read_cells(file, layout, (place,), verbatim)], pa.string())


def read_cells(file: File, layout: EdgeLayout, places: tuple[int, ...], verbatim: bool) -> Iterator[list[pa.Array]]:
    """For each block, the text of these columns."""
    chosen = layout._replace(ends=places)
    for block in blocks(file, layout.skip):
        block = _without_remarks(block, layout, verbatim)
        if layout.separator == " ":
            block = Block(single_spaced(block.text), block.line)
        yield list(map(pc.utf8_trim_whitespace, _split_regular(block, chosen) or _split_any(block, chosen)))


def _parse_all(file: File, layout: EdgeLayout, verbatim: bool) -> list[Piece]:
    threads = min(THREADS, len(os.sched_getaffinity(0)))
    with ThreadPoolExecutor(threads) as pool:
        jobs = []
        for block in blocks(file, layout.skip):
            jobs.append(pool.submit(_parse, block, layout, verbatim))
            if len(jobs) > threads:
                jobs[-1 - threads].result()  # The text is not read far ahead, and a bad line stops it.
        return [job.result() for job in jobs]


def _parse(block: Block, layout: EdgeLayout, verbatim: bool) -> Piece:
    block = _without_remarks(block, layout, verbatim)
    cells = None if layout.separator == " " and '"' in block.text else _split_regular(block, layout)
    if cells is None:
        if layout.separator == " ":
            block = Block(single_spaced(block.text), block.line)
        cells = _split_regular(block, layout) or _split_any(block, layout)
    if all(layout.numeric) and (pairs := _integers(cells)) is not None:
        return Piece(pairs)

    ends = [_names(column, numeric, block, layout) for column, numeric in zip(cells, layout.numeric, strict=True)]
    if all(layout.numeric) and (pairs := _integers(ends)) is not None:
        return Piece(pairs)
    coded = pa.concat_arrays(ends).dictionary_encode()
    return Piece(np.from_dlpack(coded.indices).reshape(2, -1).T, coded.dictionary)


def _without_remarks(block: Block, layout: EdgeLayout, verbatim: bool) -> Block:
    if 1 in layout.ends and "total" in block.text[-1000:].lower():
        block = block.without(TOTAL)
    if layout.separator == "," and "{" in block.text:
        block = block._replace(text=re.sub(DICTIONARY, "{}", block.text))
    if not any(mark in block.text for mark in "#%`"):
        return block
    block = block.without(SURE_REMARK)
    if verbatim:
        return block
    if not all(layout.numeric) or 0 not in layout.ends:
        for remark in re.finditer(REMARK, block.text, re.MULTILINE):
            cells = remark[0].split(None if layout.separator == " " else layout.separator)
            if len(cells) == layout.width:
                line = block.line + block.text.count("\n", 0, remark.start())
                raise LineError(line, f"is this a remark or an edge? A remark has a space after its mark; {AS_NAMES}")
    return block.without(REMARK)


def _split_regular(block: Block, layout: EdgeLayout) -> list[pa.Array] | None:
    """The two columns, if every line is regular, with just one separator between its values."""
    text, separator = block.text, layout.separator
    if separator == " " and "\t" in text:
        if " " in text:
            return None
        separator = "\t"
    # Between spaces, any empty cell shifts the others.
    kept = range(layout.width) if layout.separator == " " else layout.ends
    columns = regular.split(text, separator, layout.width, kept)
    if columns is None or any(column.null_count for column in columns):
        return None
    return [columns[kept.index(end)] for end in layout.ends]


def _split_any(block: Block, layout: EdgeLayout) -> list[pa.Array]:
    lines = reader(io.StringIO(block.text), layout.separator)
    try:
        rows = list(lines)
    except csv.Error:
        _fail(block, layout, -1, "")
    rows = list(compress(rows, map(str.strip, map("".join, rows))))
    widths = np.fromiter(map(len, rows), dtype=int)
    for row in np.flatnonzero(widths != layout.width)[:1]:
        fault = f"expected {layout.width} values, as in the other lines, but found {widths[row]}"
        _fail(block, layout, row, fault, OTHER_FORMAT if len(set(widths)) > 2 and not layout.header else "")
    return [pa.array(map(itemgetter(end), rows), pa.string()) for end in layout.ends]


def _fail(block: Block, layout: EdgeLayout, row: int, fault: str, remedy: str = "") -> NoReturn:
    """Walk to a row, or to broken quotes, to name the line."""
    lines = block.text.split("\n")
    rows, start = reader(lines, layout.separator), 0
    try:
        for cells in rows:
            if "".join(cells).strip():
                if row == 0:
                    break
                row -= 1
            start = rows.line_num
    except csv.Error as error:
        fault = f"a quoted value does not end properly ({error})"
    raise LineError(block.line + start, f"{fault}: {lines[start][:80]!r}{remedy}")


def _integers(cells: list[pa.Array]) -> np.ndarray | None:
    """The pairs, if every id is an integer without leading zeros."""
    try:
        ends = [column.cast(pa.int64()) for column in cells]
    except pa.ArrowInvalid:
        return None
    zeros = pa.concat_arrays([column.filter(pc.starts_with(column, "0")) for column in cells])
    if pc.any(pc.match_substring_regex(zeros, "..")).as_py():
        return None
    with suppress(pa.ArrowInvalid):
        ends = [column.cast(pa.int32()) for column in ends]
    return np.stack([np.from_dlpack(column) for column in ends], axis=1)


def _names(column: pa.Array, numeric: bool, block: Block, layout: EdgeLayout) -> pa.Array:
    """One spelling for each id: no spaces around it, and among numbers, 1200 for 1200.0, 1,200 or 1.2e+03."""

    def refuse(bad: pa.Array | np.ndarray, fault: str) -> None:
        for row in np.flatnonzero(np.asarray(bad))[:1]:
            remedy = OTHER_COLUMNS if layout.width > 2 and not layout.header and not row else ""
            _fail(block, layout, row, fault.format(column[row].as_py()), remedy)

    column = pc.utf8_trim_whitespace(column)
    refuse(pc.equal(column, ""), "an id is missing")
    if not numeric:
        return column
    if not pc.all(pc.string_is_ascii(column)).as_py():
        column = pa.array([cell.translate(FULL_WIDTH) for cell in column.to_pylist()], pa.string())
    if pc.any(grouped := pc.match_substring_regex(column, f"^{GROUPED}$")).as_py():
        column = pc.if_else(grouped, pc.replace_substring_regex(column, "[^0-9-]", ""), column)
    refuse(
        pc.invert(pc.match_substring_regex(column, f"^([0-9]+|{NUMBER})$")),
        "the id {!r} stands among numbers (" + AS_NAMES + ")",
    )
    decimal = pc.invert(pc.match_substring_regex(column, "^-?[0-9]+$"))
    values = pc.if_else(decimal, column, "0").cast(pa.float64()).to_numpy()
    refuse(values != np.floor(values), "the id {!r} is not a whole number (" + AS_NAMES + ")")
    exact = np.where(np.asarray(pc.match_substring(column, "E")), SPREADSHEET_EXACT, 2**53)
    refuse(np.abs(values) >= exact, "the id {!r} has been rounded; save ids with all their digits")
    return pc.if_else(decimal, pa.array(values.astype(np.int64)).cast(pa.string()), column)


def _join(pieces: list[Piece], verbatim: bool) -> Raw:
    if all(piece.names is None for piece in pieces):
        return Raw(np.concatenate([np.empty((0, 2), dtype=np.int32), *(piece.pairs for piece in pieces)]))
    for index, piece in enumerate(pieces):
        if piece.names is None:
            ids, places = np.unique(piece.pairs, return_inverse=True)
            pieces[index] = Piece(places, pa.array(ids).cast(pa.string()))
    spelled = pa.chunked_array([piece.names for piece in pieces]).cast(pa.large_string()).combine_chunks()
    coded = spelled.dictionary_encode()
    starts = np.cumsum([0, *(len(piece.names or ()) for piece in pieces[:-1])])
    places = coded.indices.to_numpy()
    pairs = np.concatenate([places[start + piece.pairs] for start, piece in zip(starts, pieces, strict=True)])
    return from_names(pairs, coded.dictionary.to_pylist(), verbatim)
