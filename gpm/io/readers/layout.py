"""How an edge list is laid out, judged from its first lines: the separator, the header, and the columns of ids."""

import csv
import re
from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

from gpm.errors import InputError
from gpm.io.readers.columns import ASK, Columns, by_name, choose, find, recognise
from gpm.io.readers.text import LineError

SEPARATORS = "\t;|, "  # in order of preference: a comma or a space is often part of a value
SAMPLE = 200  # rows
NUMERIC = re.compile(r"[+-]?\.?[0-9]")  # how a number, a date or a time begins, and a heading does not
NUMBER = r"[+-]?((0|[1-9][0-9]*)(\.[0-9]*)?|\.[0-9]+)([eE][+-][0-9]+)?"
REMARK = r"^[ \t]*(?!#N/A|#[A-Z/0]+[!?])[#%].*"  # but not a spreadsheet's error, such as #REF!
SURE_REMARK = r"^[ \t]*[#%]+([ \t].*)?$"  # among names, #ai may be one
ATTRIBUTES = r"(?m) (\{.*\} *|# .*)$"
BRACKETED = re.compile(r"[(\[{][^)\]}]*")


class Row(NamedTuple):
    line: int
    cells: list[str]


class Layout(NamedTuple):
    separator: str
    """A space stands for any run of spaces and tabs."""
    skip: int
    """The lines above the first edge."""
    width: int
    ends: tuple[int, ...]
    numeric: tuple[bool, ...]
    """For each end, whether its ids are numbers."""
    header: Row | None
    above: list[Row]
    """The titles and the header."""
    first: Row | None
    """The first edge."""


def reader(lines: Iterable[str], separator: str, strict: bool = True) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def single_spaced(text: str) -> str:
    """Whole lines with one space between values, and without remarks or NetworkX's attributes at their ends."""
    text = text.replace("\t", " ")
    if "{" in text or "#" in text:
        text = re.sub(ATTRIBUTES, "", text)
    while "  " in text:
        text = text.replace("  ", " ")
    return text.replace(" \n", "\n").replace("\n ", "\n").removeprefix(" ")


def cells_of(line: str, separator: str) -> list[str]:
    """The values of one line, without the spaces around them, if this were its separator."""
    text = single_spaced(line + "\n") if separator == " " else line
    return [cell.strip() for cell in next(reader([text], separator, strict=False))]


def sniff(lines: list[str], columns: Columns | None, verbatim: bool) -> Layout | None:
    """The layout of the file that begins with these lines, or None if they hold no rows."""
    filled = [(number, line) for number, line in enumerate(lines, 1) if line.strip(SEPARATORS)]
    remark = re.compile(SURE_REMARK if verbatim else REMARK)
    sample = [(number, line) for number, line in filled if not remark.match(line)][:SAMPLE]
    if not sample:
        return None
    bare = [(number, re.sub(ATTRIBUTES, "", line)) for number, line in sample]
    separator = max(SEPARATORS, key=lambda separator: _fit(_split(bare, separator), separator))
    rows = _split(sample, separator)
    if not rows:
        return None
    start, header = _find_header(rows, columns)
    above, body = rows[:start], rows[start:]
    width = len(header.cells) if header else _usual_width(body)
    skip = header.line if header else above[-1].line if above else 0

    if not above and (last := [(n, line.lstrip("#% \t")) for n, line in filled if n < rows[0].line][-1:]):
        remarks = [row for row in _split(last, separator) if len(row.cells) == width and _is_header(row, columns)]
        header = remarks[0] if remarks else None  # as NumPy and SNAP write it
        skip = header.line if header else 0
    if header and body and _usual_width(body) == width + 1 and not any(row.cells[width:] > [""] for row in body):
        width += 1  # every row ends in a separator, and the header does not
    ends = _choose_ends(header, above, body, width, columns)

    whole = [row.cells for row in body if len(row.cells) == width]
    numbers = [sum(bool(re.fullmatch(NUMBER, cells[end])) for cells in whole) for end in ends]
    numeric = tuple(not verbatim and 2 * count >= len(whole) > 0 for count in numbers)
    if separator == "\t" and width == 2 and all(numeric) and not header:
        separator = " "
    return Layout(separator, skip, width, ends, numeric, header, above, body[0] if body else None)


def _split(lines: list[tuple[int, str]], separator: str) -> list[Row]:
    rows = []
    for number, line in lines:
        if any(cells := cells_of(line, separator)):
            rows.append(Row(number, cells))
    return rows


def _usual_width(rows: list[Row]) -> int:
    widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
    return widths.most_common(1)[0][0] if widths else 1


def _fit(rows: list[Row], separator: str) -> tuple[int, ...]:
    """How well a separator suits: by a known header, then by pairs of integers, then by rows of one width."""
    width = _usual_width(rows)
    regular = [row for row in rows if len(row.cells) == width > 1]
    pairs = sum(all(re.fullmatch(r"-?[0-9]+", cell) for cell in row.cells[:2]) for row in regular)
    known = any(_is_header(row, None) for row in regular[:10])
    return known, 2 * pairs > len(rows), separator != " " and 2 * len(regular) > len(rows), len(regular)


def _is_header(row: Row, columns: Columns | None) -> bool:
    if columns and by_name(columns):
        return find(row.cells, columns) is not None
    if row.cells[:3] == ["", "0", "1"]:  # pandas' index and unnamed columns
        return True
    return recognise(row.cells) is not None and not any(re.fullmatch(NUMBER, cell) for cell in row.cells)


def _find_header(rows: list[Row], columns: Columns | None) -> tuple[int, Row | None]:
    """The index of the first edge, and the header: a row with known names, or else words above numbers."""
    width = _usual_width(rows)
    regular = [row.cells for row in rows if len(row.cells) == width]
    later = regular[len(regular) // 2 :]
    numeric = [at for at in range(width) if 2 * sum(bool(NUMERIC.match(cells[at])) for cells in later) > len(later)]

    def numbers(row: Row) -> list[bool]:
        return [at < len(row.cells) and bool(NUMERIC.match(row.cells[at])) for at in numeric]

    for index, row in enumerate(rows):
        if _is_header(row, columns):
            return index + 1, row
        if numeric and len(row.cells) == width and all(numbers(row)):
            break
    start = next((index for index, row in enumerate(rows) if any(numbers(row))), 0)
    cells = rows[start - 1].cells
    if not start or len(cells) != width or sum(map(bool, cells)) < 2:
        return start, None
    if any(map(NUMERIC.match, cells[:2])) or not all(cells[at] for at in numeric if at):
        return 0, None  # an edge whose number is missing
    return start, rows[start - 1]


def _choose_ends(
    header: Row | None, above: list[Row], body: list[Row], width: int, columns: Columns | None
) -> tuple[int, ...]:
    if header:
        try:
            return choose(header.cells, columns)
        except InputError as error:
            raise LineError(header.line, str(error)) from None
    line, cells = body[0]
    if width < 2:
        raise LineError(line, f"an edge needs two ids, but found {cells[0]!r}")
    if columns is not None:
        if places := find([""] * width, columns):
            return places
        raise LineError(line, f"the columns {tuple(columns)} are not two of {', '.join(map(repr, cells))}")
    if above and width > 2 and sum(map(bool, above[-1].cells)) > 1:
        raise LineError(above[-1].line, f"this may be a header, but it does not fit the {width} columns below; {ASK}")
    if len(cells) > 2 and cells[1] in ("-", "--", "->", "<->", "=>"):
        raise LineError(line, f"{cells[1]!r} is not an id; to pass over it, give columns=(0, 2)")
    if BRACKETED.fullmatch(cells[0]):
        raise LineError(line, f"{cells[0]!r} is not an id; write each edge without brackets")
    return 0, 1
