"""How a delimited text file is laid out, judged from its first lines: its separator, its titles and its header.

Edge lists, adjacency matrices, label files and tables all share these rules. Each says only how it knows a header.
"""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

SEPARATORS = "\t;|, "  # In order of preference: a comma or a space is often part of a value.
SAMPLE = 200  # rows
NUMERIC = re.compile(r"[+-]?\.?\d")  # How a number, a date or a time begins, and a heading does not.
NUMBER = r"[+-]?((0|[1-9][0-9]*)(\.[0-9]*)?|\.[0-9]+)([eE][+-][0-9]+)?"
GROUPED = "-?[1-9][0-9]{0,2}([,'\xa0\u202f][0-9]{3})+"  # An integer whose thousands are set apart.
FULL_WIDTH = {ord(narrow) + 0xFEE0: narrow for narrow in "0123456789+-.,"}  # As East Asian keyboards type them.
MISSING = re.compile(r"(?i)n/?a|nan|null|none|\?|#[A-Z/0]+[!?]?")  # What people and spreadsheets put for no value.
NO_UNIT = re.compile(r":?[-–]*:?|\(.*\)|\[.*\]")  # What a row of units, or Markdown's rule, has above names.
FENCE = r"^```\w*[ \t]*$"  # Text that is copied from Markdown has these lines around it.
REMARK = rf"^[ \t]*(?!#N/A|#[A-Z/0]+[!?])[#%].*|{FENCE}"  # A spreadsheet's error, such as #REF!, is no remark.
SURE_REMARK = rf"^[ \t]*[#%]+([ \t].*)?$|{FENCE}"  # Among names, #ai may be one of them.
ATTRIBUTES = r"(?m) (\{.*\} *|# .*)$"
DICTIONARY = r"(?m)(?<=,)\{'.*\}$"  # NetworkX writes an edge's attributes unquoted, with commas between them.


class Row(NamedTuple):
    line: int
    cells: list[str]


class Sample(NamedTuple):
    """The first rows of a file that are not blank or remarks."""

    separator: str
    """A space stands for any run of spaces and tabs."""
    rows: list[Row]


class Parts(NamedTuple):
    """The rows of a sample, divided where its data begins."""

    above: list[Row]
    """Any titles, the header, and a row of units."""
    header: Row | None
    body: list[Row]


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


def split(lines: Iterable[tuple[int, str]], separator: str) -> Iterable[Row]:
    """The numbered lines that have a value, as cells without the spaces around them."""
    for number, line in lines:
        text = single_spaced(line + "\n") if separator == " " else re.sub(DICTIONARY, "{}", line)
        try:
            cells = [cell.strip() for cell in next(reader([text], separator, strict=False), ())]
        except csv.Error:  # With the wrong separator, a long line is one cell, and past the csv module's limit.
            cells = [line]
        if any(cells):
            yield Row(number, cells)


def sniff(lines: list[str], remark: str, telling: Callable[[Row], bool] = lambda row: False) -> Sample:
    """Choose the separator for the file that begins with these lines.

    A `telling` row, such as a known header, shows that the separator which gave it is the right one.
    """
    is_remark = re.compile(remark).match
    kept = ((number, line) for number, line in enumerate(lines, 1) if line.strip(SEPARATORS) and not is_remark(line))
    sample = [numbered for numbered, _ in zip(kept, range(SAMPLE), strict=False)]
    bare = [(number, re.sub(ATTRIBUTES, "", line)) for number, line in sample]

    def fit(separator: str) -> tuple[int, ...]:
        """How well a separator suits: by a telling row, then by pairs of integers, then by rows of one width."""
        rows = list(split(bare, separator))
        width = usual_width(rows)
        regular = [row for row in rows if len(row.cells) == width > 1]
        integer = f"-?[0-9]+|{GROUPED}(\\.[0-9]+)?" if separator != " " else "-?[0-9]+"
        number = rf"{integer}|-?[0-9]+[.,][0-9]+" if separator in "\t;|" else integer
        pairs = sum(all(re.fullmatch(number, cell) for cell in row.cells[:2]) for row in regular)
        told = any(map(telling, regular[:10]))
        return told, 2 * pairs > len(rows), separator != " " and 2 * len(regular) > len(rows), len(regular)

    separator = max(SEPARATORS, key=fit)
    return Sample(separator, list(split(sample, separator)))


def usual_width(rows: list[Row]) -> int:
    widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
    return widths.most_common(1)[0][0] if widths else 1


def numeric_columns(rows: list[Row]) -> list[int]:
    """The columns that mostly hold numbers or dates, in the later half of the rows, which is below any titles."""
    width = usual_width(rows)
    regular = [row.cells for row in rows if len(row.cells) == width]
    later = regular[len(regular) // 2 :]
    return [at for at in range(width) if 2 * sum(bool(NUMERIC.match(cells[at])) for cells in later) > len(later)]


def divide(rows: list[Row], is_header: Callable[[Row], bool]) -> Parts:
    """Find the header: the first row above the numbers that `is_header`, or else a row of words just above them."""
    width, numeric = usual_width(rows), numeric_columns(rows)

    def numbers(row: Row) -> list[bool]:
        return [at < len(row.cells) and bool(NUMERIC.match(row.cells[at])) for at in numeric]

    def is_units(index: int) -> bool:
        cells = rows[index].cells if index < len(rows) - 1 else []
        fitting = (
            not re.search(r"^\W*\d", cell) and not MISSING.fullmatch(cell) if at in numeric else NO_UNIT.fullmatch(cell)
            for at, cell in enumerate(cells)
        )
        plain_words = all(len(cell) > 2 and cell.isalpha() for cell in cells[:2])
        return len(cells) == width and not plain_words and all(fitting)

    def headed(index: int) -> Parts:
        start = index + 1 + is_units(index + 1)
        return Parts(rows[:start], rows[index], rows[start:])

    for index, row in enumerate(rows):
        if is_header(row):
            return headed(index)
        if numeric and len(row.cells) == width and all(numbers(row)):
            break
    if not numeric:
        start = _count_titles(rows, width)
        return Parts(rows[:start], None, rows[start:])
    start = next((index for index, row in enumerate(rows) if any(numbers(row))), 0)
    if start > 1 and is_units(start - 1) and any(map(NO_UNIT.fullmatch, rows[start - 1].cells[:2])):
        start -= len(rows[start - 2].cells) == width and all(rows[start - 2].cells[1:])
    cells = rows[start - 1].cells
    if not start or len(cells) != width or sum(map(bool, cells)) < 2:
        return Parts(rows[:start], None, rows[start:])
    if any(map(NUMERIC.match, cells[:2])) or any(not cells[at] or MISSING.fullmatch(cells[at]) for at in numeric if at):
        return Parts([], None, rows)  # This is a row of data in which a number is missing.
    return headed(start - 1)


def _count_titles(rows: list[Row], width: int) -> int:
    """How many rows stand above the first full row of names, if a blank line sets them apart from it."""
    start = next((at for at, (_, cells) in enumerate(rows) if len(cells) == width and all(cells[:2])), 0)
    return start if start and rows[start].line > rows[start - 1].line + 1 else 0
