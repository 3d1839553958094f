"""Which rows of a delimited text file are edges, and which two columns are their ends."""

import re
from typing import NamedTuple

from gpm.errors import InputError
from gpm.inputs.columns import ASK, Columns, by_name, choose, find, recognise, twins
from gpm.io.readers.layout import GROUPED, NUMBER, Parts, Row, Sample, divide, numeric_columns, split, usual_width
from gpm.io.readers.text import LineError

BRACKETED = re.compile(r"[(\[{][^)\]}]*")
ARROWS = ("-", "--", "->", "<->", "=>")


class EdgeLayout(NamedTuple):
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
    body: list[Row]
    """The first edges."""


def of(lines: list[str], sample: Sample, columns: Columns | None, verbatim: bool, headed: bool = True) -> EdgeLayout:
    """The layout of the file that begins with these lines. Unless `headed`, its first full row is an edge."""
    separator, rows = sample
    if headed:
        above, header, body = divide(rows, lambda row: is_header(row, columns) and not _among_edges(row, rows))
    else:
        usual = usual_width(rows)
        start = next(at for at, row in enumerate(rows) if len(row.cells) == usual and all(row.cells[:2]))
        above, header, body = Parts([], None, rows[start:])
    width = len(header.cells) if header else usual_width(body)
    skip = above[-1].line if above else 0 if headed else body[0].line - 1
    if headed and not above and (header := _header_in_remark(lines, sample, columns)):
        skip = header.line
    if header and body and usual_width(body) == width + 1 and not any(row.cells[width:] > [""] for row in body):
        width += 1  # Every row ends in a separator, and the header does not.
    elif header and body and all(_has_row_name(lines, row, at, width) for at, row in enumerate(body, 1)):
        header, width = Row(header.line, ["", *header.cells]), width + 1  # R numbers the rows under no heading.
    ends = _choose_ends(header, above, body, width, columns)

    whole = [row.cells for row in body if len(row.cells) == width]
    numeric = tuple(not verbatim and _are_numbers([cells[end] for cells in whole]) for end in ends)
    if separator == "\t" and width == 2 and all(numeric) and not header:
        separator = " "
    return EdgeLayout(separator, skip, width, ends, numeric, header, above, body)


def is_header(row: Row, columns: Columns | None) -> bool:
    """Whether a row has the names that the user gave, or else names that are known for the ends of an edge."""
    if columns and by_name(columns):
        return find(row.cells, columns) is not None
    if row.cells[:3] == ["", "0", "1"]:  # This is pandas' index and its unnamed columns.
        return True
    return recognise(row.cells) is not None and not _has_number(row)


def _among_edges(row: Row, rows: list[Row]) -> bool:
    """Whether a row such as `i j` follows others like it, and is the last or has a name that stands in another."""
    others = [other for other in rows if len(other.cells) == len(row.cells) and all(other.cells[:2])]
    if not others or others[0].line >= row.line:
        return False
    names = {cell for other in others if other.cells != row.cells for cell in other.cells[:2]}
    ends = [row.cells[end] for end in recognise(row.cells) or () if end < 2]
    return bool(ends) and not numeric_columns(rows) and (row is rows[-1] or not names.isdisjoint(ends))


def _has_row_name(lines: list[str], row: Row, number: int, headings: int) -> bool:
    """Whether a row begins with its number in quotes, and has a cell more than the header, as R writes it."""
    return len(row.cells) == headings + 1 and lines[row.line - 1].startswith(f'"{number}"')


def _has_number(row: Row) -> bool:
    return any(re.fullmatch(NUMBER, cell) for cell in row.cells)


def _are_numbers(cells: list[str]) -> bool:
    """Whether half of the cells are numbers, or all are if thousands may be set apart."""
    plain = sum(bool(re.fullmatch(NUMBER, cell)) for cell in cells)
    grouped = sum(bool(re.fullmatch(GROUPED, cell)) for cell in cells)
    return bool(cells) and (2 * plain >= len(cells) or plain + grouped == len(cells))


def _header_in_remark(lines: list[str], sample: Sample, columns: Columns | None) -> Row | None:
    """The last remark above the rows, if it is their header, as NumPy, SNAP and BioGRID write it."""
    separator, rows = sample
    remarks = [(number, line.lstrip("#% \t")) for number, line in enumerate(lines[: rows[0].line - 1], 1)]
    last = next(iter(split(reversed(remarks), separator)), None)
    if last is None or len(last.cells) != usual_width(rows):
        return None
    if is_header(last, columns):
        return last
    paired = [] if _has_number(last) else twins(last.cells)
    numbered = len({row.cells[0] for row in rows}) == len(rows) > 2  # The first column numbers the rows.
    return last if paired and (paired[0] == (0, 1) or numbered) else None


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
        raise LineError(line, f"an edge needs two ids, but found {cells[0][:80]!r}; format= chooses another format")
    if columns is not None:
        if places := find([""] * width, columns):
            return places
        raise LineError(line, f"the columns {tuple(columns)} are not two of {', '.join(map(repr, cells))}")
    if above and width > 2 and sum(map(bool, above[-1].cells)) > 1:
        raise LineError(above[-1].line, f"this may be a header, but it does not fit the {width} columns below; {ASK}")
    if len(cells) > 2 and cells[1] in ARROWS:
        raise LineError(line, f"{cells[1]!r} is not an id; to pass over it, give columns=(0, 2)")
    if BRACKETED.fullmatch(cells[0]):
        raise LineError(line, f"{cells[0]!r} is not an id; write each edge without brackets")
    return 0, 1
