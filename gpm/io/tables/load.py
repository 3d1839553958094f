"""One way in for every source of a table."""

import csv
import os
import re
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gpm.errors import InputError
from gpm.io.readers.layout import SEPARATORS
from gpm.io.readers.text import File, blocks, ending, head, reading
from gpm.io.tables import generators
from gpm.runtime.device import pick_device

if TYPE_CHECKING:
    import pandas as pd


def load_table(source: Any, sheet: str | None = None, decimal: str | None = None, encoding: str = "utf-8") -> Any:
    """A DataFrame from a CSV, Parquet or Excel file, or a tensor from a generator's name. A table is returned as it is.

    A text file's cells stay text until they are compared; `decimal` is its decimal mark, "." or ",". `sheet` picks
    one of a workbook's. The index holds each row's number in the file.
    """
    if decimal not in (None, ".", ","):
        raise InputError(f"decimal= is '.' or ',', not {decimal!r}")
    named = isinstance(source, str | os.PathLike)
    if named and (path := Path(source).expanduser()).is_file():
        with reading(path):
            table = _read(File(path, encoding), sheet)
    elif named and not generators.NAME.fullmatch(str(source)):
        raise InputError(f"{source}: no such file or table generator (such as anti-100000-8)")
    elif sheet is not None:
        raise InputError("sheet= applies to .xlsx files")
    else:
        table = generators.generate(str(source), pick_device()) if named else source
    if decimal is not None:
        if not hasattr(table, "iloc"):
            raise InputError("decimal= applies to the text in a file or a DataFrame")
        table = table.copy(deep=False)
        table.attrs["decimal"] = decimal
    return table


def _read(file: File, sheet: str | None) -> "pd.DataFrame":
    import pandas as pd

    path, kind = file.path, ending(file.path)
    if sheet is not None and kind != ".xlsx":
        raise InputError("sheet= applies to .xlsx files")
    if kind in (".xls", ".ods", ".pkl", ".pickle", ".json"):
        raise InputError(f"{kind} files are not read; save the table as CSV, Parquet or .xlsx")
    if kind in (".parquet", ".pq"):
        return pd.read_parquet(path)
    frame = _with_header(_sheet(path, sheet) if kind == ".xlsx" else _text(file))
    frame.attrs["file"] = path.name
    return frame


def _sheet(path: Path, name: str | None) -> "pd.DataFrame":
    import pandas as pd

    sheets = pd.read_excel(path, sheet_name=None, header=None, dtype=object, keep_default_na=False)
    filled = {title: cells for title, cells in sheets.items() if not cells.empty and name in (None, title)}
    if len(filled) != 1:
        raise InputError(f"choose one of the sheets {', '.join(map(repr, sheets))} with sheet=")
    (cells,) = filled.values()
    return cells.set_axis(cells.index + 1)


def _text(file: File) -> "pd.DataFrame":
    """Every cell as text, with rows numbered from 1."""
    import pandas as pd

    lines = [line for line in head(file, 200) if line.strip()]
    if not lines:
        raise InputError("the file is empty")

    def widths(separator: str) -> list[int]:
        sample = [line.strip() for line in lines] if separator == " " else lines
        return [len(row) for row in csv.reader(sample, delimiter=separator, skipinitialspace=True)]

    def fit(separator: str) -> bool:
        width, rows = Counter(widths(separator)).most_common(1)[0]
        return width > 1 and 2 * rows > len(lines)

    separator = next(filter(fit, SEPARATORS), ";")
    width = max(widths(separator))
    cells = _regular(file, separator, width)
    if cells is None:
        with file.open_text() as stream:
            cells = pd.read_csv(
                stream,
                sep=r"\s+" if separator == " " else separator,
                names=range(width + 1),
                dtype=str,
                keep_default_na=False,
                skip_blank_lines=False,
                skipinitialspace=True,
                index_col=False,
            )
    cells = cells.fillna("").apply(lambda column: column.str.strip())
    cells.attrs["separator"] = separator
    return cells.set_axis(cells.index + 1)


def _regular(file: File, separator: str, width: int) -> "pd.DataFrame | None":
    """The cells, if every row has them all. Runs of spaces are never regular."""
    import pyarrow as pa

    from gpm.io.readers import regular

    if separator == " ":
        return None
    parts = []
    for block in blocks(file):
        if (columns := regular.split(block.text, separator, width, range(width), blank_rows=True)) is None:
            return None
        parts.append(pa.table(columns, list(map(str, range(width)))))
    return pa.concat_tables(parts).to_pandas().set_axis(range(width), axis=1)


def _with_header(cells: "pd.DataFrame") -> "pd.DataFrame":
    """Drop blank rows and columns, remarks and titles. The first full row is the header, unless all is values."""
    from gpm.io.tables.cells import is_value

    filled = cells != ""
    counts = filled.sum(axis=1)
    remark = cells.iloc[:, 0].astype(str).str.match(r"# |sep=$") & (counts < counts[counts > 0].median())
    rows = (counts > 0) & ~remark
    if not rows.any():
        raise InputError("there are no rows")
    start = (rows & (counts >= min(2, counts[rows].median())) & (2 * counts > counts[rows].median())).idxmax()
    above = cells[rows & (cells.index < start)].astype(str)
    rows &= cells.index >= start
    cells, filled = cells[rows], filled[rows]
    cells = cells.loc[:, filled.any()]
    names = [str(cell) for cell in cells.iloc[0]]
    if all(is_value(name) for name in names if name) and names[:3] != ["", "0", "1"]:
        for row, title in above.iterrows():
            given = [cell for cell in title if cell]
            sizes = {str(len(cells)), str(len(names))}  # Published tables often begin with these.
            if all(map(is_value, given)) and not sizes.issuperset(given):
                raise InputError(f"row {row} has fewer values than the others; complete it or delete it")
        return cells.set_axis(range(len(names)), axis=1)
    if re.fullmatch(r"(?i)(grand )?(totals?|sum|average|mean):?", last := str(cells.iloc[-1, 0])):
        raise InputError(f"row {cells.index[-1]}, {last!r}, seems to sum up the others; delete it or rename it")
    if not names[-1]:
        row = filled[cells.columns[-1]].idxmax()
        raise InputError(f"row {row} has more values than the header; quote any value that holds the separator")
    return cells.iloc[1:].set_axis(names, axis=1)
