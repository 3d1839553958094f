"""Checks, once an edge list is read, of what was taken for its header and for its first edge."""

import re

import numpy as np

from gpm.errors import InputError
from gpm.io.raw import Raw
from gpm.io.readers.columns import ASK
from gpm.io.readers.layout import SAMPLE, Layout
from gpm.io.readers.text import LineError


def heading_among_ids(raw: Raw, layout: Layout) -> LineError | None:
    """The fault, if a line that was passed over holds an id, or a name numbered like one (`node1` and `node17`)."""
    if raw.names is None or all(layout.numeric) or not layout.above:
        return None
    ids, patterns = set(raw.names), _patterns(np.asarray(raw.names)[raw.pairs[:SAMPLE]])
    for line, cells in layout.above:
        for name in (cells[end] for end in layout.ends if end < len(cells)):
            if name in ids or _pattern(name) in patterns:
                return LineError(line, f"this looks like a header, but {name!r} is also like the ids below; {ASK}")
    return None


def check_header_stands_once(raw: Raw, layout: Layout) -> None:
    """Files that were joined end to end repeat their header."""
    if layout.header and raw.names is not None:
        names = np.asarray(raw.names, dtype=object)
        u, v = (names == layout.header.cells[end] for end in layout.ends)
        if (u[raw.pairs[:, 0]] & v[raw.pairs[:, 1]]).any():
            raise LineError(layout.header.line, "this header stands again below, where it would be an edge; delete it")


def check_first_edge(raw: Raw, layout: Layout) -> None:
    """In a file without a known header, refuse a first line that may be something other than an edge."""
    if layout.header or not layout.first:
        return
    pairs, line = np.asarray(raw.pairs), layout.first.line
    if raw.names is None:
        (n, m), others = pairs[0].tolist(), pairs[1:]
        if layout.width == 2 and 0 < m == len(others) and m > (top := others.max()) and n in (top, top + 1):
            raise LineError(line, "this looks like counts of vertices and edges; delete it, or give columns=(0, 1)")
        if layout.width == len(pairs) > 2 and np.isin(pairs, (0, 1)).all():
            raise InputError("this looks like an adjacency matrix; save one edge per line, or give columns=(0, 1)")
    elif not any(layout.numeric) and not np.isin(pairs[1:], pairs[0]).any():
        names = np.asarray(raw.names)
        u, v = map(str, names[pairs[0]])
        if not re.search("[0-9]{2}", u + " " + v) and not {_pattern(u), _pattern(v)} & _patterns(
            names[pairs[1:SAMPLE]]
        ):
            raise LineError(line, f"are {u!r} and {v!r} headings or ids? Neither recurs; {ASK}")


def _pattern(name: object) -> str:
    return re.sub("[0-9]+", "0", str(name))


def _patterns(names: np.ndarray) -> set[str]:
    return set(map(_pattern, names.flat))
