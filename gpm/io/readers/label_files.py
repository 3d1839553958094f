"""Text files of two columns, an id and its label.

The graph's ids are known, so nothing is guessed: a row that does not begin with one is a title, a header, a remark or
another graph's vertex, and the separator is the one that ends them.
"""

import io
from collections import Counter
from collections.abc import Hashable, Sequence
from itertools import islice
from unicodedata import normalize

from gpm.errors import InputError
from gpm.io.raw import integers_if_all
from gpm.io.readers.layout import SAMPLE, SEPARATORS, cells_of, reader, single_spaced
from gpm.io.readers.text import File, LineError, blocks


def read(file: File, ids: Sequence[Hashable]) -> list[tuple[Hashable, Hashable]]:
    """The vertices that the file names, each with its label."""
    vertex_of = {normalize("NFC", str(vertex)): vertex for vertex in ids}
    lines = normalize("NFC", "".join(block.text for block in blocks(file))).split("\n")
    if (mark := lines[0][:1]) in ("\t", ";", ",") and lines[0].count(mark) == 2:  # pandas' index
        lines = [line.partition(mark)[2] for line in lines]

    ending = (
        separator
        for line in lines
        for separator in SEPARATORS
        if len(row := cells_of(line, separator)) > 1 and row[0] in vertex_of
    )
    if not (fitting := Counter(islice(ending, SAMPLE))):
        raise InputError(f"no row has a vertex's id, such as {next(iter(ids), 0)!r}, and then a label")
    separator, vertices, labels = fitting.most_common(1)[0][0], [], []
    text = single_spaced("\n".join(lines)) if separator == " " else "\n".join(lines)
    for row in (rows := reader(io.StringIO(text), separator)):
        if len(row) > 1 and (name := row[0].strip()) in vertex_of:
            if any(map(str.strip, row[2:])):
                raise LineError(rows.line_num, "expected an id and one label; quote a label that holds the separator")
            if label := row[1].strip():
                vertices.append(vertex_of[name])
                labels.append(label)
    return list(zip(vertices, integers_if_all(labels), strict=True))
