"""From `by=` to the group of each row of a table."""

from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor

from gpm.errors import InputError
from gpm.inputs.containers import in_row_order
from gpm.io.tables.columns import NATIVE, column_names, find_column

if TYPE_CHECKING:
    import pandas as pd


def keys_of(table: "Tensor | pd.DataFrame", by: Any) -> tuple[list[Tensor], list[Hashable]]:
    """Tensors in all of which the rows of a group are equal, and the table's columns that they come from.

    `by` names a column or a level of the index, or lists several, or has a value for each row.
    """
    columns, index = column_names(table), None if isinstance(table, Tensor) else table.index
    levels = [name for name in (() if index is None else index.names) if name is not None and name not in columns]
    if isinstance(by, str) or not isinstance(by, Iterable) or (isinstance(by, tuple) and by in columns):
        by = [by]
    elif not _are_names(by, columns + levels, len(table)):
        values = by if isinstance(by, Tensor) else in_row_order(by, index, "by")
        if values.shape != (len(table),):
            raise InputError(f"by= needs a value for each of {len(table):,} rows, not the shape {list(values.shape)}")
        return [_comparable(values)], []
    names = [find_column(columns + levels, name) for name in by]
    if isinstance(table, Tensor):
        return [_comparable(table[:, columns.index(name)]) for name in names], names
    return [_comparable(table.index.get_level_values(name) if name in levels else table[name]) for name in names], names


def numbered(keys: list[Tensor]) -> tuple[Tensor, int]:
    """The group of each row, numbered in the order in which the groups first occur, and how many there are."""
    distinct, groups = keys[0].unique(return_inverse=True)
    for key in keys[1:]:
        distinct, groups = (groups * len(key) + key.unique(return_inverse=True)[1]).unique(return_inverse=True)
    rows = torch.arange(len(groups), device=groups.device)
    firsts = rows.new_full((len(distinct),), len(rows)).scatter_reduce_(0, groups, rows, "amin")
    return firsts.argsort().argsort()[groups], len(distinct)


def _are_names(by: Any, columns: list[Hashable], rows: int) -> bool:
    """A list as long as the table has a value for each row, unless each of its entries is another column."""
    if not isinstance(by, list | tuple) or not by:
        return False
    if len(by) != rows:
        return len(by) <= len(columns)
    return len(by) <= len(columns) and all(name in columns and by.count(name) == 1 for name in by)


def _comparable(values: Any) -> Tensor:
    """Numbers that are equal where the values are. Missing and empty values are all equal, as in SQL's GROUP BY."""
    if isinstance(values, Tensor):
        values = values.detach()
        values = values if values.dtype in NATIVE else values.float() if values.is_floating_point() else values.long()
        if not values.isnan().any():
            return values
        values = values.cpu().numpy()
    import pandas as pd

    try:
        codes, distinct = pd.factorize(values)
    except TypeError as error:
        raise InputError(f"a group in by= must be hashable, such as a number or a string: {error}") from error
    for empty in pd.Index(distinct, tupleize_cols=False).isin([""]).nonzero()[0]:
        codes[codes == empty] = -1
    return torch.from_numpy(codes)
