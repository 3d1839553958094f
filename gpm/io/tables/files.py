"""A table from a file: delimited text, a workbook's sheet, or Parquet."""

import re

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from gpm.errors import InputError
from gpm.io.readers import layout, regular
from gpm.io.readers.text import File, blocks, head
from gpm.io.tables.cells import is_value
from gpm.io.tables.columns import exact_frame


def read(file: File, sheet: str | None) -> pd.DataFrame:
    kind = file.ending
    if sheet is not None and kind != ".xlsx":
        raise InputError("sheet= applies to .xlsx files")
    if kind in (".xls", ".ods", ".pkl", ".pickle", ".json"):
        raise InputError(f"{kind} files are not read; save the table as CSV, Parquet or .xlsx")
    if kind in (".parquet", ".pq"):
        with file.unpacked() as plain:
            return exact_frame(pq.read_table(plain))
    frame = _with_header(_sheet(file, sheet) if kind == ".xlsx" else _text(file))
    frame.attrs["file"] = file.path.name
    return frame


def _sheet(file: File, name: str | None) -> pd.DataFrame:
    """The named sheet, or the only one that is not empty or just notes."""
    with file.unpacked() as plain:
        sheets = pd.read_excel(plain, sheet_name=None, header=None, dtype=object, keep_default_na=False)
    filled = [cells for title, cells in sheets.items() if not cells.empty and name in (None, title)]
    if len(filled) > 1:
        filled = [cells for cells in filled if cells[: layout.SAMPLE].astype(str).map(is_value).to_numpy().sum() > 1]
    if len(filled) != 1:
        raise InputError(f"choose one of the sheets {', '.join(map(repr, sheets))} with sheet=")
    return filled[0].set_axis(filled[0].index + 1)


def _text(file: File) -> pd.DataFrame:
    """Every cell as text, with rows numbered from 1."""
    lines = head(file, 2 * layout.SAMPLE)
    separator, rows = layout.sniff(lines, layout.SURE_REMARK)
    if 2 * sum(len(row.cells) > 1 for row in rows) <= len(rows):
        separator = ";"  # There is just one column.
    if not (width := max((len(row.cells) for row in layout.split(enumerate(lines), separator)), default=0)):
        raise InputError("the file is empty")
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


def _regular(file: File, separator: str, width: int) -> pd.DataFrame | None:
    """The cells, if every row has them all. Runs of spaces are never regular."""
    if separator == " ":
        return None
    parts = []
    for block in blocks(file):
        if (columns := regular.split(block.text, separator, width, range(width), blank_rows=True)) is None:
            return None
        parts.append(pa.table(columns, list(map(str, range(width)))))
    return pa.concat_tables(parts).to_pandas().set_axis(range(width), axis=1)


def _with_header(cells: pd.DataFrame) -> pd.DataFrame:
    """Drop blank rows and columns, remarks and titles. The first full row is the header, unless all is values."""
    filled = cells != ""
    counts, first = filled.sum(axis=1), cells.iloc[:, 0].astype(str)
    usual = counts[counts > 0].median()
    remark = first.str.match(r"# |sep=$") & (counts < usual) | first.str.match(layout.FENCE) & (counts == 1)
    if cells.attrs.get("separator") == " ":
        remark |= (first == "#") & (counts != usual)
    if not (kept := (counts > 0) & ~remark).any():
        raise InputError("there are no rows")
    usual = counts[kept].median()
    full = kept & (counts >= min(2, usual)) & (2 * counts > usual)
    start = full.idxmax()

    def is_header(row: layout.Row) -> bool:
        words = (cell for cell in row.cells if cell and not is_value(cell) and not layout.MISSING.fullmatch(cell))
        return row.line == start and (any(words) or row.cells[:3] == ["", "0", "1"])

    titles = cells[kept & (cells.index < start)].astype(str)
    kept &= cells.index >= start
    cells = cells.loc[kept, filled[kept].any()]
    sample = [layout.Row(line, list(map(str, row))) for line, *row in cells[: layout.SAMPLE].itertuples()]
    above, header, _ = layout.divide(sample, is_header)
    if header is None or header.line != start:
        _check_titles(titles, cells.shape)
        return cells.set_axis(range(cells.shape[1]), axis=1)
    if re.fullmatch(r"(?i)(grand )?(totals?|sum|average|mean):?", last := str(cells.iloc[-1, 0])):
        raise InputError(f"row {cells.index[-1]}, {last!r}, seems to sum up the others; delete it or rename it")
    if not header.cells[-1]:
        row = (cells.iloc[:, -1] != "").idxmax()
        raise InputError(f"row {row} has more values than the header; quote any value that holds the separator")
    return cells.iloc[len(above) :].set_axis(header.cells, axis=1)


def _check_titles(titles: pd.DataFrame, shape: tuple[int, int]) -> None:
    """A short row of numbers above a table without a header must be its shape, which published tables often give."""
    for row, title in titles.iterrows():
        given = [cell for cell in title if cell]
        if all(map(is_value, given)) and not set(map(str, shape)).issuperset(given):
            raise InputError(f"row {row} has fewer values than the others; complete it or delete it")
