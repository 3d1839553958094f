"""Text files with an id and its label on each line.

The graph's ids are known, so a row without one is a title, a header, a remark or another graph's vertex.
"""

import io
import re
from collections.abc import Callable, Hashable, Sequence
from itertools import chain
from typing import Any

from gpm.errors import InputError
from gpm.inputs.columns import EXTRAS, ID_HEADINGS, LABEL_HEADINGS, words_of
from gpm.inputs.ids import clean_text, key
from gpm.io.readers.layout import FULL_WIDTH, GROUPED, MISSING, NUMBER, SURE_REMARK, Row, reader, single_spaced, sniff
from gpm.io.readers.text import File, LineError


def read(file: File, ids: Sequence[Hashable]) -> list[tuple[Hashable, Hashable]]:
    """The vertices that the file names, each with its label."""
    vertex_of = {str(vertex): vertex for vertex in ids}

    def find(cell: str) -> Hashable | None:
        return vertex_of[cell] if cell in vertex_of else vertex_of.get(_spelling(cell))

    text = file.text()
    separator, _ = sniff(text.split("\n", 10_000)[:-1], SURE_REMARK, lambda row: find(row.cells[0]) is not None)
    lines = reader(io.StringIO(single_spaced(text) if separator == " " else text), separator)
    rows = [Row(lines.line_num, [cell.strip() for cell in cells]) for cells in lines if len(cells) > 1]

    def covered(place: int) -> int:
        return len({find(cells[place]) for _, cells in rows if place < len(cells)} - {None})

    no_vertex = InputError(f"no row has a vertex's id, such as {next(iter(ids), 0)!r}, and then a label")
    start = next((at for at, row in enumerate(rows) if any(find(cell) is not None for cell in row.cells)), None)
    if start is None:
        raise no_vertex
    if rows[start].cells == ["", "0", "1"] or (rows[start].cells == ["", "0"] and rows[start].line == 1):
        start += 1  # pandas numbers unnamed columns.
    if start == len(rows):
        raise no_vertex
    header, first = _header(rows, start, separator), _filled(rows[start].cells)
    place = _id_column(header, first, lambda place: covered(place) / len(ids))
    if (labelled := _label_column(header, place)) is None:
        if len(header) <= len(first):
            raise InputError(
                f"cannot tell which of the columns {', '.join(map(repr, header))} holds the labels; head it 'label', "
                "or give labels= that column as a pandas Series"
            )
        header, place, labelled = [], 0, 1  # A row that is wider than those below it may be a title.
    if not covered(place):
        raise no_vertex

    vertices, labels = [], []
    for line, cells in rows[start:]:
        if len(cells) > max(place, labelled) and (vertex := find(cells[place])) is not None:
            if any(cells[max(len(header), 2) :]):
                raise LineError(line, "expected an id and one label; quote a label that holds the separator")
            if label := clean_text(cells[labelled]):
                vertices.append(vertex)
                labels.append(label)
    keys = {label: key(_spelling(label)) for label in set(labels)}
    words = [label for label, value in keys.items() if type(value) is not int]
    if 0 < len(words) < len(keys) and all(map(MISSING.fullmatch, words)):
        place = min(map(labels.index, words))
        raise InputError(
            f"the vertex {vertices[place]!r} has {labels[place]!r} where the others have numbers; give it a number, "
            "or if that is its label, give labels= a mapping"
        )
    values: list[Any] = [keys[label] for label in labels] if set(map(type, keys.values())) == {int} else labels
    return list(zip(vertices, values, strict=True))


def _spelling(cell: str) -> str:
    """Clean text, or the digits of a whole number that a spreadsheet wrote as 1200.0, 1,200 or 1.2e+03."""
    number = cell.translate(FULL_WIDTH)
    if re.fullmatch(GROUPED, number):
        return re.sub("[^0-9-]", "", number)
    if re.fullmatch(NUMBER, number) and float(number).is_integer() and abs(float(number)) < 10**11:
        return str(int(float(number)))
    return str(key(cell))


def _filled(cells: list[str]) -> list[str]:
    """The cells of a row without the empty ones at its end."""
    return cells[: max(at for at, cell in enumerate(["-", *cells]) if cell)]


def _header(rows: list[Row], start: int, separator: str) -> list[str]:
    """The headings above the row at `start`, or none. Only pandas' index has an empty one."""
    width = max(len(_filled(rows[start].cells)), 2)
    for _, cells in reversed(rows[max(start - 2, 0) : start]):
        names = _filled(cells)
        fits = len(names) == width if separator == " " else len(names) >= width  # Spaces leave no cell empty.
        if fits and all(re.search(r"\w", name) for name in names[1:]) and not names[0].startswith(("#", "%")):
            return names
    return []


def _named(header: list[str]) -> dict[int, set[str]]:
    """The words above each column that may hold ids or labels."""
    names = header or ["", ""]
    return {at: set(words_of(name)) for at, name in enumerate(names) if name or len(names) == 2}


def _id_column(header: list[str], first: list[str], coverage: Callable[[int], float]) -> int:
    """The column of the ids. `first` is the first row, and `coverage` the share of the vertices that a column names."""
    words = _named(header)
    if len(words) == 2 and not any(each & (ID_HEADINGS | LABEL_HEADINGS) for each in words.values()):
        # The ids stand first, unless the labels cannot be mistaken for ids that are numbered in another way.
        left, right = words
        numbers = all(re.fullmatch(NUMBER, cell) for cell in first[left : right + 1])
        return left if numbers or coverage(left) else right
    likely = sorted(words, key=lambda at: (bool(words[at] & LABEL_HEADINGS), not words[at] & ID_HEADINGS))
    if words[likely[0]] & ID_HEADINGS:
        likely = likely[:1] + [at for at in likely[1:] if not words[at] & LABEL_HEADINGS or len(words) > 2]
    whole = (at for at in likely if coverage(at) == 1)
    return next(chain(whole, filter(coverage, likely)), likely[0])


def _label_column(header: list[str], id_column: int) -> int | None:
    """The only other column, the only one that is headed as labels, or the only one that is no remark or the like."""
    others = {at: words for at, words in _named(header).items() if at != id_column}
    headed = [at for at, words in others.items() if words & LABEL_HEADINGS]
    choices = list(others), headed, [at for at, words in others.items() if not words <= EXTRAS]
    return next((chosen[0] for chosen in choices if len(chosen) == 1), None)
