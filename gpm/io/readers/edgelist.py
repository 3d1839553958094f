"""Edge lists and CSV files, with SNAP's and KONECT's headers."""

import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gpm.errors import InputError
from gpm.inputs.columns import Columns, by_name
from gpm.inputs.raw import Raw, check_count
from gpm.io.readers import doubts, edge_layout, matrix
from gpm.io.readers.edge_layout import EdgeLayout, is_header
from gpm.io.readers.edge_rows import AS_NAMES, read_column, read_pairs
from gpm.io.readers.layout import REMARK, SURE_REMARK, Sample, sniff
from gpm.io.readers.text import File, head
from gpm.runtime.limits import check_size

SNAP = re.compile(r"#\s*Nodes:\s*(?P<vertices>\d+)\s+Edges:\s*(?P<edges>\d+)")
KONECT = re.compile(
    r"%\s*(?P<kind>sym|asym|bip)\s+(?P<weights>\w+)\s*(\n%\s*(?P<edges>\d+)\s+(?P<vertices>\d+)\s+\d+\s*)?$", re.M
)
UNCHECKED = 'if the file is whole, format="unchecked" reads it as it is'


class EdgeList(NamedTuple):
    raw: Raw
    layout: EdgeLayout | None
    """None if the file has no rows, or is a matrix."""
    removes: bool = False
    """Whether some rows removed an edge. If none did, there is a pair for each row."""


def read(file: File, columns: Columns | None = None) -> Raw:
    return read_rows(file, columns).raw


def read_names(file: File, columns: Columns | None = None) -> Raw:
    return read_rows(file, columns, verbatim=True).raw


def read_unchecked(file: File, columns: Columns | None = None) -> Raw:
    return read_rows(file, columns, counted=False).raw


def read_rows(file: File, columns: Columns | None, verbatim: bool = False, counted: bool = True) -> EdgeList:
    """With `verbatim`, every id is text. With `counted`, there must be as many rows as a header declares."""
    lines = head(file, 10_000)
    remarks = "\n".join(line for line in lines[:50] if line.startswith(("#", "%")))
    konect = KONECT.match(remarks)
    sizes = konect if konect and konect["edges"] else SNAP.search(remarks)
    if sizes and counted:
        check_size("vertices", int(sizes["vertices"]))
        check_size("edges", int(sizes["edges"]))

    sample = sniff(lines, SURE_REMARK if verbatim else REMARK, lambda row: is_header(row, None))
    described = bool(konect or sizes)  # These formats fix the ends as the first two columns.
    if columns is None and not described and (square := matrix.read_if_matrix(file, sample)):
        return EdgeList(square, None)
    if sample.rows:
        raw, layout = _read_edges(file, lines, sample, columns, verbatim)
        if columns is None and not described:
            doubts.check_ends(file, layout, verbatim)
    elif sizes:
        raw, layout = Raw(np.empty((0, 2), dtype=np.int32)), None
    else:
        raise InputError(f"the first {len(lines):,} lines are all blank or remarks; if ids begin with #, {AS_NAMES}")

    pairs = np.asarray(raw.pairs)
    if sizes and counted:
        check_count(pairs, int(sizes["edges"]), UNCHECKED)
    if not konect:
        return EdgeList(raw, layout)
    if konect["kind"] == "bip":
        if raw.names is not None or pairs.min(initial=1) < 1:
            raise InputError("the ids of a bipartite KONECT file must be integers from 1")
        pairs[:, 1] *= -1  # The second column numbers other vertices than the first.
    raw = raw._replace(symmetric=konect["kind"] != "asym")
    if konect["weights"] == "dynamic" and layout and layout.width > 2:
        return _final_state(raw, file, layout, verbatim)
    return EdgeList(raw, layout)


def _read_edges(
    file: File, lines: list[str], sample: Sample, columns: Columns | None, verbatim: bool
) -> tuple[Raw, EdgeLayout]:
    """Where a header is in doubt, columns given by name say that it is one, and by place that it is not."""
    layout = edge_layout.of(lines, sample, columns, verbatim)
    raw = read_pairs(file, layout, verbatim)
    is_edge = not by_name(columns) and doubts.header_is_edge(raw, layout)
    if not is_edge:
        doubts.check_header_stands_once(raw, layout)
    doubt = None if is_edge or by_name(columns) else doubts.heading_among_ids(raw, layout)
    if doubt and columns is None:
        raise doubt
    if doubt or is_edge:
        layout = edge_layout.of(lines, sample, columns, verbatim, headed=False)
        raw = read_pairs(file, layout, verbatim)
    if columns is None:
        doubts.check_first_edge(raw, layout)
    return raw, layout


def _final_state(raw: Raw, file: File, layout: EdgeLayout, verbatim: bool) -> EdgeList:
    """The edges of a dynamic KONECT network whose last event, +1 or -1 in the third column, adds them."""

    def numbers(place: int) -> np.ndarray:
        return np.asarray(pc.utf8_ltrim(read_column(file, layout, place, verbatim), "+").cast(pa.float64()))

    if (added := numbers(2) > 0).all():
        return EdgeList(raw, layout)
    pairs = np.asarray(raw.pairs)
    u, v = (np.sort(pairs, axis=1) if raw.symmetric else pairs).T
    order = np.lexsort((numbers(3), v, u) if layout.width > 3 else (v, u))
    last = order[np.append((np.diff(u[order]) != 0) | (np.diff(v[order]) != 0), True)]
    kept = pairs[np.sort(last[added[last]])]
    if raw.names is None and len(ids := np.unique(pairs).astype(np.int64)) > len(np.unique(kept)):
        return EdgeList(raw._replace(pairs=np.searchsorted(ids, kept), names=ids), layout, True)  # Vertices stay.
    return EdgeList(raw._replace(pairs=kept), layout, True)
