"""From a table and the sense of its columns to one tensor in which smaller is better, and nothing is rounded."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from gpm.errors import InputError
from gpm.inputs.containers import copied_rows, familiar, is_a, unmasked
from gpm.inputs.ids import EXACT_FLOAT
from gpm.io.tables.missing import MEANINGS, REFUSAL, settle
from gpm.runtime.limits import check_size

if TYPE_CHECKING:
    import pandas as pd

MAX_COLUMNS = 64
ARROW_TABLES = (("polars", "DataFrame"), ("pyarrow", "Table"), ("pyarrow", "RecordBatch"))
NATIVE = (torch.float32, torch.float64, torch.int32, torch.int64)


class Compared(NamedTuple):
    """The compared columns of a table."""

    values: Tensor
    names: list[Hashable]
    kept: Tensor | None = None
    """The places in the table of the rows of `values`, if `missing` has dropped any."""


def as_table(table: Any) -> "Tensor | pd.DataFrame":
    """Any table in memory, as a matrix of real numbers or as a DataFrame."""
    table = table.collect() if is_a(table, "polars", "LazyFrame") else table
    table = exact_frame(table) if any(is_a(table, *kind) for kind in ARROW_TABLES) else familiar(table)
    if not isinstance(table, Tensor) and not is_a(table, "pandas", "DataFrame"):
        if hasattr(table, "columns") or isinstance(table, Mapping):
            raise InputError(f"cannot compare the rows of a {type(table).__name__}; make a pandas DataFrame of it")
        table = _from_array(table)
    if isinstance(table, Tensor) and (table.ndim != 2 or table.is_complex()):
        raise InputError(f"a table needs rows and columns of real numbers, not the shape {list(table.shape)}")
    check_size("rows", len(table))
    return table


def exact_frame(table: Any) -> "pd.DataFrame":
    """An Arrow or Polars table as a DataFrame. Integers beside a null become floats, unless that could round them."""
    import pandas as pd
    import pyarrow as pa

    frame = table.to_pandas()
    for name, floats in frame.loc[:, ~frame.columns.duplicated(keep=False)].select_dtypes("float64").items():
        if isinstance(name, str) and floats.hasnans and floats.abs().max() >= EXACT_FLOAT:
            original = pa.table(table.select([name])).column(0)
            frame[name] = pd.arrays.ArrowExtensionArray(original) if pa.types.is_integer(original.type) else floats
    return frame


def to_minimise(table: Any, sense: Any, missing: Any = None, grouping: Sequence[Hashable] = ()) -> Compared:
    """The columns that `sense` names. If it names none, they are all but those of the `grouping`."""
    table = as_table(table)
    columns = column_names(table)
    senses = _senses(columns, sense, grouping)
    meanings = _meanings(columns, list(senses), missing)
    values, absent = (_from_tensor if isinstance(table, Tensor) else _from_frame)(table, senses, meanings)
    values, kept = (values, None) if absent is None else settle(values, absent, meanings)
    return Compared(values, list(senses), kept)


def column_names(table: "Tensor | pd.DataFrame") -> list[Hashable]:
    return list(range(table.shape[1]) if isinstance(table, Tensor) else table.columns)


def find_column(columns: list[Hashable], name: Any) -> Hashable:
    """The one column of this name, whatever its case and the spaces around it."""
    spelt = {str(column).strip().casefold(): column for column in columns}
    column = name if name in columns else spelt.get(str(name).strip().casefold(), name)
    if columns.count(column) != 1:
        raise InputError(f"the table needs exactly one column {name!r}; it has {', '.join(map(repr, columns))}")
    return column


def _from_tensor(table: Any, senses: dict[Any, bool], meanings: list[str | None]) -> tuple[Tensor, Tensor | None]:
    """The values to minimise, and which cells are absent, if any is."""
    values = table.detach() if list(senses) == list(range(table.shape[1])) else table.detach()[:, list(senses)]
    if values.dtype == torch.uint64:
        values = values.view(torch.int64) ^ -(2**63)
    elif values.dtype not in NATIVE:
        values = values.float() if values.is_floating_point() else values.long()
    absent = None
    if values.is_floating_point() and values.numel() and values.max().isnan():
        absent = values.isnan()
        refused = absent & torch.tensor([meaning is None for meaning in meanings], device=values.device)
        for row, column in refused.nonzero()[:1].tolist():
            raise InputError(f"row {row}, column {list(senses)[column]}: {REFUSAL}")
    if any(senses.values()):
        maximised = torch.tensor(list(senses.values()), device=values.device)
        values = torch.where(maximised, -values if values.is_floating_point() else ~values, values)
    return values, absent


def _from_array(table: Any) -> "Tensor | pd.DataFrame":
    import pandas as pd

    if hasattr(table, "__dlpack__") and not isinstance(table, np.ndarray):
        return torch.from_dlpack(table)
    table = unmasked(table) if isinstance(table, np.ndarray) else table
    if isinstance(table, np.ndarray) and table.dtype.kind in "biuf" and table.itemsize <= 8:
        return torch.from_numpy(np.require(table, table.dtype.newbyteorder("="), ["C", "W", "E"]))
    if isinstance(table, Iterator) or (isinstance(table, list | tuple) and table and hasattr(table[0], "__dlpack__")):
        table = copied_rows(iter(table))
    try:
        frame = pd.DataFrame(table)
        # A column that has both integers and floats has become floats, which may have rounded a large integer.
        rounded = (frame.select_dtypes("float").abs() >= EXACT_FLOAT).any(axis=None)
        return pd.DataFrame(table, dtype=object) if rounded else frame
    except ValueError as error:
        raise InputError(f"cannot make a table of this {type(table).__name__}: {error}") from None


def _senses(columns: list[Hashable], sense: Any, grouping: Sequence[Hashable]) -> dict[Hashable, bool]:
    """For each column to compare, whether larger is better."""
    if sense is None and columns != list(range(len(columns))):
        listed = ", ".join(map(repr, columns))
        raise InputError(
            f"say which columns to compare and how, as in sense={{{columns[-1]!r}: 'max'}}; there are {listed}"
        )
    others = [column for column in columns if column not in grouping]
    if sense is None or isinstance(sense, str):
        sense = [sense or "min"] * len(others)
    sense = sense.to_dict() if is_a(sense, "pandas", "Series") else sense
    if isinstance(sense, Sequence):
        if len(sense) != len(others):
            raise InputError(f"{len(others)} columns need as many senses, not {len(sense)}; or map names to senses")
        sense = dict(zip(others, sense, strict=True))
    if not isinstance(sense, Mapping):
        raise InputError(f"sense= maps columns to 'min' or 'max'; it cannot be a {type(sense).__name__}")
    senses = {}
    for name, word in sense.items():
        senses[find_column(columns, name)] = word == "max"
        if word not in ("min", "max"):
            raise InputError(f"the sense of column {name!r} is 'min' or 'max', not {word!r}")
    if not 0 < len(senses) <= MAX_COLUMNS:
        raise InputError(f"a skyline compares 1 to {MAX_COLUMNS} columns, not {len(senses)}")
    return senses


def _meanings(columns: list[Hashable], compared: list[Hashable], missing: Any) -> list[str | None]:
    """For each compared column, what an empty cell means. With None it is an error."""
    if missing is None:
        return [None] * len(compared)
    if isinstance(missing, Mapping):
        meanings = {find_column(columns, name): word for name, word in missing.items()}
    else:
        meanings = dict.fromkeys(compared, missing)
    for column, word in meanings.items():
        if not isinstance(word, str) or word not in MEANINGS:
            raise InputError(f"missing= is 'worst', 'best' or 'drop', or maps columns to those; it cannot be {word!r}")
        if column not in compared:
            raise InputError(f"missing= names the column {column!r}, which is not compared")
    return list(map(meanings.get, compared))


def _from_frame(frame: Any, senses: dict[Any, bool], meanings: list[str | None]) -> tuple[Tensor, Tensor | None]:
    from gpm.io.tables.cells import as_integers

    keys, absent = as_integers(frame[list(senses)], [meaning is not None for meaning in meanings])
    values = torch.from_numpy(np.where(list(senses.values()), ~keys, keys))
    return values, torch.from_numpy(absent) if absent.any() else None
