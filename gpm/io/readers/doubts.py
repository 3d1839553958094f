"""Checks, once an edge list is read, of what was taken for its header, for its first edge and for its two ends."""

import re
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gpm.errors import InputError
from gpm.inputs.columns import ASK, ENDS, EXTRAS, FILLERS, TRIPLE_ENDS, recognise, without_digits, words_of
from gpm.inputs.ids import clean_text
from gpm.inputs.raw import Raw
from gpm.io.readers.edge_layout import EdgeLayout
from gpm.io.readers.edge_rows import read_cells
from gpm.io.readers.layout import NUMERIC, SAMPLE, numeric_columns
from gpm.io.readers.text import File, LineError

# Words that head a column far more often than they name a vertex.
OTHER_HEADINGS = """
    actor actors advisor airport alter article author authors bait buyer callee caller category character child cited
    citing city client col column company compound concept contact country customer disease domain drug edge edges ego
    employee end entity film first followed following friend friends graph group head host in item key label left link
    links list manager member movie neighbor neighbour network nodes organisation organization out owner page paper
    parent partner patient payee payer people person player predator prey product regulator relation right second
    seller site species start station student supplier tag tail teacher team term tf url users vertices winner word de
    vers von nach quelle ziel origen destino
"""
HEADINGS = {word for pair in ENDS + TRIPLE_ENDS for word in pair if len(word) > 1} | FILLERS | EXTRAS
HEADINGS |= set(OTHER_HEADINGS.split())
INTEGER = re.compile(r"-?[0-9]+")
# Two columns of integers hold the same vertices if they have this share of their distinct values in common.
SAME_VERTICES = 0.25
# Unrelated columns would agree in some rows by chance. If this many such rows are expected and there is none, the
# columns are the ends of edges, which avoid loops.
TELLING_AGREEMENTS = 8
LARGE_ID = 100  # Weights, ratings and ids that count from 0 do not all lie above this.
CONTACT_TICK = 20  # Proximity sensors, such as those of SocioPatterns, record contacts every 20 seconds.
UNIX_TIMES = range(10**9, 2**31)
# How knowledge graphs spell a relation: `born_in`, `worksAt`, `has part`, `knows`, or an address in N-Triples.
RELATION = re.compile(
    r"(is|has|was)([_ ]|[A-Z]).*|[a-zA-Z_ ]+([_ ](?i:in|of|by|to|at|on|for|with|from)|[a-z](In|Of|By|To|At|For|With))"
    r"|(?i:knows|likes|follows|owns|cites|contains|causes|treats|inhibits|activates|binds|isa)|<\w+:.*>"
)


def header_is_edge(raw: Raw, layout: EdgeLayout) -> bool:
    """Whether both names of a row that was passed over recur in other edges, which makes that row an edge."""
    if raw.names is None or all(layout.numeric) or _is_sure_header(layout):
        return False
    for _, cells in layout.above:
        if len(cells) == layout.width and (masks := _masks(raw, [cells[end] for end in layout.ends])):
            u, v = (mask[raw.pairs] for mask in masks)
            others = ~(u[:, 0] & v[:, 1])  # A header that stands again is no evidence.
            if u[others].any() and v[others].any():
                return True
    return False


def heading_among_ids(raw: Raw, layout: EdgeLayout) -> LineError | None:
    """The fault, if a line that was passed over holds an id, or a name numbered like one (`node1` and `node17`)."""
    if raw.names is None or all(layout.numeric) or not layout.above or _is_sure_header(layout):
        return None
    ids, patterns = set(raw.names), set(map(without_digits, np.asarray(raw.names)[raw.pairs[:SAMPLE]].flat))
    for line, cells in layout.above:
        for name in (clean_text(cells[end]) for end in layout.ends if end < len(cells)):
            if name in ids or without_digits(name) in patterns:
                return LineError(line, f"this looks like a header, but {name!r} is also like the ids below; {ASK}")
    return None


def _is_sure_header(layout: EdgeLayout) -> bool:
    """Whether the first row has known names for the ends, and a known heading above a column of numbers."""
    if not layout.header or layout.above[:1] != [layout.header] or not recognise(cells := layout.header.cells):
        return False
    numeric = [cells[at] for at in numeric_columns(layout.body) if at not in layout.ends and at < len(cells)]
    return any(HEADINGS.intersection(words_of(heading)) for heading in numeric)


def _masks(raw: Raw, names: list[str]) -> list[np.ndarray] | None:
    """For each name, a mask of the vertices that have it. None if one of the names is no vertex."""
    masks = []
    for name in names:
        masks.append(np.asarray(raw.names, dtype=object) == clean_text(name))
        if not masks[-1].any():
            return None
    return masks


def check_header_stands_once(raw: Raw, layout: EdgeLayout) -> None:
    """Files that were joined end to end repeat their header."""
    if not layout.header or raw.names is None:
        return
    masks = _masks(raw, [layout.header.cells[end] for end in layout.ends])
    if masks and (masks[0][raw.pairs[:, 0]] & masks[1][raw.pairs[:, 1]]).any():
        raise LineError(layout.header.line, "this header stands again below, where it would be an edge; delete it")


def check_first_edge(raw: Raw, layout: EdgeLayout) -> None:
    """In a file without a known header, refuse a first line that may be something other than an edge."""
    if layout.header or not layout.body:
        return
    pairs, line = np.asarray(raw.pairs), layout.body[0].line
    if raw.names is None:
        (n, m), others = pairs[0].tolist(), pairs[1:]
        if layout.width == 2 and 0 < m == len(others) and m > (top := others.max()) and n in (top, top + 1):
            raise LineError(line, "this looks like counts of vertices and edges; delete it, or give columns=(0, 1)")
        numbered = layout.separator == "," and layout.body[0].cells == list(map(str, range(layout.width)))
        if numbered and len(others) > 2 and others.min() >= LARGE_ID:
            raise LineError(line, 'is this pandas\' header? If so, give columns=("0", "1"), and else columns=(0, 1)')
        if len(pairs) == 2 and layout.width > 6 and all(map(INTEGER.fullmatch, layout.body[0].cells)):
            raise LineError(
                line, "two long rows may be an edge_index; load numpy.loadtxt(path) if so, or else give columns=(0, 1)"
            )
    elif not any(layout.numeric) and not np.isin(pairs[1:], pairs[0]).any():
        names = np.asarray(raw.names)
        u, v = map(str, names[pairs[0]])
        if _may_be_headings(u, v, list(map(str, names[pairs[1:SAMPLE]].flat)), layout):
            raise LineError(line, f"are {u!r} and {v!r} headings or ids? Neither recurs; {ASK}")


def _may_be_headings(u: str, v: str, below: list[str], layout: EdgeLayout) -> bool:
    """Whether the names in the first row, which do not recur, may head the ids `below` and not be like them."""
    first, *others = (row.cells for row in layout.body)
    if re.search("[0-9]{2}", f"{u} {v}") or {without_digits(u), without_digits(v)} & set(map(without_digits, below)):
        return False
    for at, cell in enumerate(first[2:], 2):
        if NUMERIC.match(cell) or (cell and any(cells[at : at + 1] == [cell] for cells in others)):
            return False  # The row has a weight, a time or a type, as the others do.
    if len(lines := [row.line for row in layout.body[:3]]) == 3 and lines[0] + 1 < lines[1] == lines[2] - 1:
        return True  # A blank line sets it apart, as it would a title.
    if layout.separator not in " \t" and not all(re.fullmatch("[A-Z]+[0-9][A-Z0-9]*", name) for name in (u, v)):
        return True  # A CSV file usually has a header, in any language, but not one of symbols such as CDK2.

    def style(name: str) -> tuple[bool, ...]:
        return name[0].isupper(), name.isupper(), name.isalpha(), any(map(str.isdigit, name))

    same_stem = u[:3] == v[:3] and not any(name.startswith(u[:3]) for name in below)  # As mentor and mentee have.
    return (
        any(HEADINGS.intersection(words_of(cell)) for cell in first)
        or same_stem
        or (bool(below) and not {style(u), style(v)} & set(map(style, below)))
    )


def check_ends(file: File, layout: EdgeLayout, verbatim: bool) -> None:
    """Refuse a file without a header whose third column is more like an end than one of the first two is.

    Such files hold `head relation tail` or `time i j`. Their first two columns have next to no value in common. That
    is also so in a bipartite graph, but there the third column does not hold the same vertices as one of those two.
    """
    sample = [row.cells for row in layout.body if len(row.cells) == layout.width]
    if layout.header or layout.width < 3 or len(sample) < 2:
        return
    first = [pa.array([cells[at] for cells in sample]) for at in range(3)]
    if _are_relations(*first):
        raise _other_ends(0)
    suspects = [end for end in (0, 1) if _may_pair(first[end], first[2]) and _stands_out(first, 1 - end)]
    columns = next(read_cells(file, layout, (0, 1, 2), verbatim)) if suspects else []
    for end in suspects:
        a, b, other = columns[end], columns[2], columns[1 - end]
        if _apart(*columns[:2]) and _are_ends(a, b, other, leading=end == 1):
            raise _other_ends(end)
        if _stands_out(columns, 1 - end) and _same_range(a, b, other, leading=end == 1):
            raise _other_ends(end)


def _other_ends(end: int) -> InputError:
    form = ("head, relation, tail", "a time or a row's number, and then two ids")[end]
    return InputError(
        f"the rows look like {form}; give columns=({end}, 2) if so, or columns=(0, 1) if the first two are the ends"
    )


def _are_relations(heads: pa.Array, middle: pa.Array, tails: pa.Array) -> bool:
    """Whether most of the middle column is spelt like relations, which are fewer than the tails and are no heads."""
    spelt = sum(bool(RELATION.fullmatch(cell)) for cell in middle.to_pylist())
    few = len(middle.unique()) <= len(tails.unique())
    return 2 * spelt > len(middle) and few and _kind(tails) == _kind(heads) and _apart(heads, middle)


def _stands_out(columns: list[pa.Array], place: int) -> bool:
    """Whether one of the first two columns is unlike the other: apart from it, the rows' numbers, or a few codes."""
    if _apart(*columns[:2]):
        return True
    if place == 0:
        return _numbers_rows(columns[0])
    return 4 * len(columns[1].unique()) <= len(columns[2].unique()) and _kind(columns[1]) == "integers"


def _numbers_rows(column: pa.Array) -> bool:
    cells = column[:SAMPLE].to_pylist()
    return any(cells == list(map(str, range(start, start + len(cells)))) for start in (0, 1))


def _same_range(a: pa.Array, b: pa.Array, other: pa.Array, leading: bool) -> bool:
    """Whether two columns of integers draw on one set of ids again and again, among which the `other` column's lie.

    Numbered rows and numbered relations count from 0 as ids do, so sharing values with an end shows nothing.
    """
    common, in_a, in_b = _common(a, b)
    ids = in_a + in_b - common
    if {_kind(a), _kind(other)} != {"integers"} or 4 * common < 3 * ids or len(a) < 2 * ids or ids < 8:
        return False
    loops = pc.sum(pc.equal(a, b)).as_py()
    if leading:
        return _numbers_rows(other) and not loops
    return 4 * len(other.unique()) <= ids and (not loops or ids > SAMPLE)


def _kind(column: pa.Array) -> str:
    """What the first cells of a column hold: "integers", "names", or "values" such as fractions and dates."""
    cells = column[:SAMPLE].to_pylist()
    if all(map(INTEGER.fullmatch, cells)):
        return "integers"
    is_value = re.compile(r"[-+\d.,:/eETZ ]*|(?i:n/?a|nan|null)").fullmatch
    is_address = re.compile(r"\d+(\.\d+){3}").fullmatch
    return (
        "values" if 2 * sum(bool(is_value(cell) and not is_address(cell)) for cell in cells) > len(cells) else "names"
    )


def _common(a: pa.Array, b: pa.Array) -> tuple[int, int, int]:
    """How many distinct values two columns have in common, and how many each has."""
    a, b = a.unique(), b.unique()
    return pc.sum(pc.is_in(a, b)).as_py() or 0, len(a), len(b)


def _apart(a: pa.Array, b: pa.Array) -> bool:
    """Whether two columns have no names in common, or no more integers than times and ids do by chance."""
    common, *sizes = _common(a, b)
    return 4 * common <= min(sizes) if _kind(a) == _kind(b) == "integers" else not common


def _may_pair(a: pa.Array, b: pa.Array) -> bool:
    """Whether two columns hold ids of one kind, which seldom agree in a row, as a loop's ends do."""
    loops = pc.sum(pc.equal(a, b)).as_py() or 0
    return _kind(a) == _kind(b) != "values" and 5 * loops <= len(a)


def _are_ends(a: pa.Array, b: pa.Array, other: pa.Array, leading: bool) -> bool:
    """Whether `a` and `b` hold the same vertices. The `other` column is `leading`, or else it stands between them."""
    common, in_a, in_b = _common(a, b)
    if _kind(a) == "names":
        return 20 * common >= min(in_a, in_b) and _may_pair(a, b)
    # Weights and ratings are small integers, and so are many ids, so integers need more evidence.
    alike = common >= SAME_VERTICES * (in_a + in_b - common)
    if not leading and _kind(other) == "names":
        return (
            (alike or (in_b > SAMPLE and common > 0))
            and 2 * len(other.unique()) <= in_a + in_b - common
            and _may_pair(a, b)
        )
    if not alike or pc.any(pc.equal(a, b)).as_py():
        return False
    counts = [dict(zip(*(part.to_pylist() for part in each.value_counts().flatten()), strict=True)) for each in (a, b)]
    by_chance = sum(count * counts[1].get(value, 0) for value, count in counts[0].items()) / len(a)
    values = set(map(int, a[:SAMPLE].to_pylist() + b[:SAMPLE].to_pylist()))
    if common > 1 and min(values) >= LARGE_ID and max(values) - min(values) > 10 * len(values):
        return True  # Scattered numbers do not recur in another column by chance.
    return by_chance >= TELLING_AGREEMENTS or (leading and _are_times(other) and (in_a < len(a) or not _are_times(a)))


def _are_times(column: pa.Array) -> bool:
    """Whether a column is in ascending order, and is unlike the sorted ids of a bipartite graph."""
    cells, kind = column[:SAMPLE].to_pylist(), _kind(column)
    if kind != "integers":
        return kind == "values"
    steps = [int(later) - int(earlier) for earlier, later in pairwise(cells)]
    moves = [step for step in steps if step]
    if not moves or min(moves) < 0:
        return False
    if len(moves) < 3:
        times = list(map(int, cells))
        ticks = not any(time % CONTACT_TICK for time in times) and any(time % 100 for time in times)
        return len(times) > 2 and (ticks or (times[0] in UNIX_TIMES and sum(moves) < 86_400))
    return min(moves) >= 10 or (len(moves) >= 6 and (len(moves) == len(steps) or sum(moves) > 3 * len(moves)))
