"""Edge lists with a time on each line, as a stream of events in the order of their times."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import torch
from torch import Tensor

from gpm.errors import InputError, switch
from gpm.io.load import locate
from gpm.io.readers import edge_rows, edgelist, files
from gpm.io.readers.edge_layout import EdgeLayout
from gpm.io.readers.text import File, reading
from gpm.runtime.device import pick_device

TIME_NAMES = ("time", "timestamp", "date", "datetime", "ts", "t")
DAY_AND_HOUR = re.compile(r"\d{4}-\d\d-\d\d \d\d?:\d\d.*")
HALF_OR_ZONE = re.compile(r"(?i)[AP]M|[+-][01]\d:?[034][05]")
TIME_TYPES = (pa.int64(), pa.float64(), pa.timestamp("ns"), pa.timestamp("ns", "UTC"))


@dataclass(frozen=True)
class Stream:
    """Events, each an edge. An edge may come again, and may be a loop."""

    events: Tensor
    """[events, 2] int64 places in `ids`."""
    ids: np.ndarray
    directed: bool


def read_stream(
    source: str,
    time: str | int | None = None,
    directed: bool = False,
    format: str | None = None,
    columns: Sequence[str | int] | None = None,
    encoding: str = "utf-8",
) -> Stream:
    """Read a text file's edges, earliest first. Those with one time keep the file's order.

    `time` names or places its column. By default that is one with a name like "time", or without a header, the last
    that holds no id.
    """
    path, directed = locate(source), switch("directed", directed)
    if path and format is None:
        with reading(path):
            format = files.detect(File(path, encoding))
    if path is None or format not in ("edgelist", "csv", "konect", "names", "unchecked"):
        raise InputError(f"{source}: a stream must be a text file with two ids and a time on each line")
    file, verbatim = File(path, encoding), format == "names"
    with reading(path):
        raw, layout, removes = edgelist.read_rows(file, columns, verbatim, counted=format != "unchecked")
        if layout is None:
            raise InputError("there are no rows of two ids and a time")
        if removes:
            raise InputError("a dynamic KONECT file also removes edges, and a stream can only add them")
        parts = [edge_rows.read_column(file, layout, place, verbatim) for place in _time_columns(layout, time)]
        times = _times(pc.binary_join_element_wise(*parts, " "))
    ids, places = np.unique(raw.pairs, return_inverse=True) if raw.names is None else (raw.names, raw.pairs)
    in_order = np.reshape(places, (-1, 2))[np.argsort(times, kind="stable")]
    events = torch.as_tensor(in_order, dtype=torch.int64, device=pick_device())
    return Stream(events, np.asarray(ids), directed and not raw.symmetric)


def _time_columns(layout: EdgeLayout, time: str | int | None) -> list[int]:
    """One column, or a date's and after it the time of day's."""
    names = [cell.casefold() for cell in layout.header.cells] if layout.header else []
    if isinstance(time, int) or (time is None and not names):
        last = max(set(range(layout.width)) - set(layout.ends), default=-1)
        places = [last if time is None else time]
    else:
        wanted = TIME_NAMES if time is None else (str(time).casefold(),)
        places = [place for place, name in enumerate(names) if name in wanted]
    cells = [cell.strip() for cell in layout.body[0].cells] if layout.body else []
    for day in range(len(cells) - 1):
        chosen = places and {*places} <= {day, day + 1} and all(name in TIME_NAMES for name in names[day : day + 2])
        if chosen and DAY_AND_HOUR.fullmatch(" ".join(cells[day : day + 2])):
            if any(map(HALF_OR_ZONE.fullmatch, cells[day + 2 : day + 3])):
                raise InputError(f"{cells[day + 2]!r} would be lost; write times as 2024-05-17T21:30:00+09:00")
            return [day, day + 1]
    if len(places) != 1 or places[0] in layout.ends or not 0 <= places[0] < layout.width:
        raise InputError("cannot tell which column holds the times; give its name or place as read.time=")
    return places


def _times(text: pa.ChunkedArray) -> np.ndarray:
    """Values that sort as the times do. Arrow reads the plain forms, and a table's reader the others."""
    for kind in TIME_TYPES:
        with suppress(pa.ArrowInvalid):
            if not np.isnan(times := text.cast(kind).to_numpy()).any():
                return times
    import pandas as pd

    from gpm.io.tables.cells import as_integers
    from gpm.io.tables.missing import HINT

    try:
        return as_integers(
            pd.DataFrame({"time": text.to_pandas()}).rename(index=lambda row: row + 1), optional=[False]
        )[0][:, 0]
    except InputError as error:
        fault = str(error).removesuffix(HINT)  # Only skylines take `missing`.
        raise InputError(f"the times must be all numbers or all dates; counting edges, {fault}") from None
