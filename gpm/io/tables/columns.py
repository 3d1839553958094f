"""From a table and the sense of its columns to one tensor in which smaller is better, and nothing is rounded."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor

from gpm.errors import InputError
from gpm.graph.cleaning import check_size
from gpm.io.containers import copied_rows, familiar, is_a, unmasked
from gpm.io.ids import EXACT_FLOAT

if TYPE_CHECKING:
    import pandas as pd

MAX_COLUMNS = 64
NATIVE = (torch.float32, torch.float64, torch.int32, torch.int64)


def to_minimise(table: Any, sense: Any) -> tuple[Tensor, list[Hashable]]:
    """The compared columns, and their names."""
    if is_a(table := familiar(table), "pandas", "DataFrame"):
        return _from_frame(table, sense)
    if not isinstance(table, Tensor):
        if hasattr(table, "columns") or isinstance(table, Mapping):
            raise InputError(f"cannot compare the rows of a {type(table).__name__}; make a pandas DataFrame of it")
        table = _from_array(table)
        if not isinstance(table, Tensor):
            return _from_frame(table, sense)
    if table.ndim != 2 or table.is_complex():
        raise InputError(f"a table needs rows and columns of real numbers, not the shape {list(table.shape)}")
    senses = _senses(list(range(table.shape[1])), sense, named=False)
    check_size("rows", len(table))
    values = table.detach() if list(senses) == list(range(table.shape[1])) else table.detach()[:, list(senses)]
    if values.dtype == torch.uint64:
        values = values.view(torch.int64) ^ -(2**63)
    elif values.dtype not in NATIVE:
        values = values.float() if values.is_floating_point() else values.long()
    if values.is_floating_point() and values.numel() and values.max().isnan():
        row, column = values.isnan().nonzero()[0].tolist()
        raise InputError(f"row {row}, column {list(senses)[column]}: the value is missing")
    if any(senses.values()):
        maximised = torch.tensor(list(senses.values()), device=values.device)
        values = torch.where(maximised, -values if values.is_floating_point() else ~values, values)
    return values, list(senses)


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


def _senses(columns: list[Hashable], sense: Any, named: bool) -> dict[Hashable, bool]:
    """For each column to compare, whether larger is better."""
    listed = ", ".join(map(repr, columns))
    if sense is None and named:
        raise InputError(
            f"say which columns to compare and how, as in sense={{{columns[-1]!r}: 'max'}}; there are {listed}"
        )
    if sense is None or isinstance(sense, str):
        sense = [sense or "min"] * len(columns)
    sense = sense.to_dict() if is_a(sense, "pandas", "Series") else sense
    if isinstance(sense, Sequence):
        if len(sense) != len(columns):
            raise InputError(f"{len(columns)} columns need as many senses, not {len(sense)}; or map names to senses")
        sense = dict(zip(columns, sense, strict=True))
    if not isinstance(sense, Mapping):
        raise InputError(f"sense= maps columns to 'min' or 'max'; it cannot be a {type(sense).__name__}")
    spelt = {str(column).strip().casefold(): column for column in columns}
    senses = {}
    for name, word in sense.items():
        column = name if name in columns else spelt.get(str(name).strip().casefold(), name)
        if columns.count(column) != 1:
            raise InputError(f"the table needs exactly one column {name!r}; it has {listed}")
        if word not in ("min", "max"):
            raise InputError(f"the sense of column {name!r} is 'min' or 'max', not {word!r}")
        senses[column] = word == "max"
    if not 0 < len(senses) <= MAX_COLUMNS:
        raise InputError(f"a skyline compares 1 to {MAX_COLUMNS} columns, not {len(senses)}")
    return senses


def _from_frame(frame: "pd.DataFrame", sense: Any) -> tuple[Tensor, list[Hashable]]:
    from gpm.io.tables.cells import as_integers

    columns = list(frame.columns)
    senses = _senses(columns, sense, named=columns != list(range(len(columns))))
    check_size("rows", len(frame))
    keys = as_integers(frame[list(senses)])
    return torch.from_numpy(np.where(list(senses.values()), ~keys, keys)), list(senses)
