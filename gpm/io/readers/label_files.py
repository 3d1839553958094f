"""Text files with an id and its label on each line.

The graph's ids are known, so a row without one is a title, a header, a remark or another graph's vertex.
"""

import io
import re
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from gpm.errors import InputError
from gpm.io.ids import clean_text, key
from gpm.io.readers.columns import EXTRAS, words_of
from gpm.io.readers.layout import FULL_WIDTH, GROUPED, MISSING, NUMBER, SURE_REMARK, Row, reader, single_spaced, sniff
from gpm.io.readers.text import File, LineError

ID_HEADINGS = {"id", "node", "vertex"}
LABEL_HEADINGS = {"label", "class", "group", "category", "community", "cluster"}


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

    start = next((at for at, row in enumerate(rows) if any(find(cell) is not None for cell in row.cells)), None)
    if start is None:
        raise InputError(f"no row has a vertex's id, such as {next(iter(ids), 0)!r}, and a label")
    if rows[start].cells == ["", "0", "1"] or (rows[start].cells == ["", "0"] and rows[start].line == 1):
        start += 1  # pandas numbers unnamed columns.
    header = _header(rows, start)
    place, labelled = _choose(header, lambda place: covered(place) / len(ids))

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


def _header(rows: list[Row], start: int) -> list[str]:
    """The headings above the row at `start`, or none. Only pandas' index has an empty one."""
    if start >= len(rows):
        return []
    width = max(at for at, cell in enumerate(rows[start].cells) if cell) + 1
    for _, cells in reversed(rows[max(start - 2, 0) : start]):
        names = cells[: max(at for at, cell in enumerate(["-", *cells]) if cell)]
        if len(names) >= max(width, 2) and all(re.search(r"\w", name) for name in names[1:]) and names[0][:1] != "#":
            return names
    return []


def _choose(header: list[str], coverage: Callable[[int], float]) -> tuple[int, int]:
    """The columns of the ids and of the labels. `coverage` is the share of the vertices that a column names."""
    places = [at for at, name in enumerate(header) if name or len(header) == 2] or [0, 1]
    words = [set(words_of(name)) for name in header or ["", ""]]
    labelled = [at for at in places if words[at] & LABEL_HEADINGS]
    likely = sorted(places, key=lambda at: (at in labelled, not words[at] & ID_HEADINGS))
    place = next((at for at in likely if coverage(at) == 1), None)
    if place is None:  # Some vertex has no label.
        place = next((at for at in likely if coverage(at)), likely[0])
    others = [at for at in places if at != place]
    for chosen in others, [at for at in others if at in labelled], [at for at in others if not words[at] <= EXTRAS]:
        if len(chosen) == 1:
            return place, chosen[0]
    raise InputError(
        f"cannot tell which of the columns {', '.join(map(repr, header))} holds the labels; head it 'label', "
        "or give labels= that column as a pandas Series"
    )
