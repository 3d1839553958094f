"""The containers in which users give columns, tables and lists of vertices, each read in one way for all of gpm.

Another library is never imported just to recognise its objects.
"""

import copy
import sys
from collections.abc import Iterable, Mapping, Set
from numbers import Number
from typing import Any

import numpy as np
from torch import Tensor

from gpm.errors import InputError
from gpm.inputs.columns import ID_HEADINGS, LABEL_HEADINGS, words_of

SCALARS = (Tensor, np.number, np.bool_)
"""In a list, these become Python's own numbers."""


def is_a(value: Any, module: str, name: str) -> bool:
    """Whether a value is an instance of a class of a module that may not have been imported."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def familiar(value: Any) -> Any:
    """A table of Polars, Arrow or cuDF, or a record array, as a pandas DataFrame, and a column of one as a Series.

    A column that has no index of its own becomes a NumPy array. Anything else is returned as it is.
    """
    if is_a(value, "polars", "LazyFrame"):
        value = value.collect()
    if hasattr(type(value), "to_pandas"):
        converted = value.to_pandas()
        return converted if converted.ndim == 2 or hasattr(value, "iloc") else converted.to_numpy()
    if isinstance(value, np.ndarray) and value.dtype.names and value.ndim == 1:
        import pandas as pd

        return pd.DataFrame({name: unmasked(value[name]) for name in value.dtype.names})
    return value


def unmasked(array: np.ndarray) -> np.ndarray:
    """A plain array, with None for each masked entry."""
    if np.ma.is_masked(array):
        return np.where(np.ma.getmaskarray(array), None, np.asarray(array).astype(object))  # type: ignore[call-overload]
    return np.asarray(array)


def copied_rows(rows: Iterable[Any]) -> list[Any]:
    """The rows in a list. A generator may fill one buffer again and again, so each row is copied as it comes."""
    if isinstance(rows, list | tuple):
        return list(rows)
    return [row if type(row) is tuple and row and type(row[0]) is not Tensor else _copied(row) for row in rows]


def _copied(row: Any) -> Any:
    if isinstance(row, Tensor | np.ndarray | memoryview):
        return row.tolist()
    if isinstance(row, list | tuple) and Tensor in map(type, row):  # A tensor's entry is a view of it.
        return tuple(map(_copied, row))
    return copy.copy(row)


def column(values: Any, argument: str) -> np.ndarray:
    """Values that have an order, as an array of one dimension. It is of objects if their types differ."""
    values = familiar(values)
    if isinstance(values, Tensor):
        values = values.detach().cpu().numpy()
    elif is_a(values, "pandas", "Series") or is_a(values, "pandas", "Index"):
        values = values.to_numpy() if values.dtype.kind in "biuf" else values.to_numpy(dtype=object)
    elif is_a(values, "pandas", "DataFrame"):
        raise InputError(f"{argument}= cannot be a table of {values.shape[1]} columns")
    elif not isinstance(values, np.ndarray):
        if isinstance(values, str | bytes | Mapping | Set) or not isinstance(values, Iterable):
            raise InputError(f"{argument}= needs values in an order, such as a list, not a {type(values).__name__}")
        values = list(values)
        if any(issubclass(kind, SCALARS) for kind in set(map(type, values))):
            values = [each.tolist() if isinstance(each, SCALARS) else each for each in values]
        values = typed(values)
    if values.ndim != 1:
        raise InputError(f"{argument}= needs one dimension, not the shape {list(values.shape)}")
    return unmasked(values)


def typed(values: list[Any]) -> np.ndarray:
    """An array of bool, int64 or float64 if all the values are of that one kind, and else of objects."""
    kinds = set(map(type, values))
    if kinds in ({bool}, {float}) or (kinds == {int} and -(2**63) <= min(values) <= max(values) < 2**63):
        return np.array(values)
    return np.fromiter(values, dtype=object, count=len(values))


def by_id(values: Any, argument: str) -> tuple[np.ndarray, np.ndarray] | None:
    """The ids and the values of a mapping, a Series or a table. It is None for a container that names no ids.

    A table has its ids first, unless it is headed like (label, id).
    """
    values = familiar(values)
    if isinstance(values, Mapping):
        return column(list(values), argument), column(list(values.values()), argument)
    if is_a(values, "pandas", "DataFrame"):
        if values.shape[1] == 2 and not any(values.index.names):
            left, right = (set(words_of(str(name))) & (ID_HEADINGS | LABEL_HEADINGS) for name in values.columns)
            place = 1 if left and right and left <= LABEL_HEADINGS and right <= ID_HEADINGS else 0
            return column(values.iloc[:, place], argument), column(values.iloc[:, 1 - place], argument)
        if values.shape[1] != 1:
            raise InputError(
                f"a table for {argument}= has two columns, an id and its value, or one with the ids as its index"
            )
        values = values.iloc[:, 0]
    return (column(values.index, argument), column(values, argument)) if is_a(values, "pandas", "Series") else None


def in_row_order(values: Any, rows: Any, argument: str) -> np.ndarray:
    """A value for each row of a source. A Series is aligned with `rows`, which is the index of a DataFrame, or None."""
    if is_a(values := familiar(values), "pandas", "Series") and (rows is None or not values.index.equals(rows)):
        index = values.index
        if rows is not None and index.is_unique and rows.is_unique and rows.isin(index).all():
            values = values.reindex(rows)
        elif index.dtype.kind not in "iu" or not index.is_monotonic_increasing:
            raise InputError(
                f"the index of the Series in {argument}= is not that of the source's rows; "
                "if its values are in their order, give its .to_numpy()"
            )
    return column(values, argument)


def listed_ids(values: Any, ids: np.ndarray, argument: str) -> np.ndarray:
    """The ids in a list of vertices, or those that a mask picks. A mask is in line with `ids`, or a Series by id."""
    values = familiar(values)
    if is_series := is_a(values, "pandas", "Series"):
        values = values.astype(object).infer_objects()  # Categories and objects may be numbers or booleans too.
    numbers = is_series and values.dtype != bool and len(values) and all(isinstance(each, Number) for each in values)
    if isinstance(values, Mapping) or numbers:
        raise InputError(
            f"{argument}= takes ids, and a {type(values).__name__} could hold them as its keys or as its values; "
            "give a list of the one or the other"
        )
    listed = column(values, argument)
    if listed.dtype == bool and is_series:
        return column(values.index, argument)[listed]
    if listed.dtype == bool:
        if len(listed) != len(ids):
            raise InputError(f"a mask in {argument}= needs {len(ids):,} entries, one for each id, not {len(listed):,}")
        return ids[listed]
    if listed.dtype.kind in "iuf" and len(listed) == len(ids) > 2 and np.isin(listed, (0, 1)).all():
        raise InputError(f"{argument}= has a 0 or a 1 for each vertex; give a mask as booleans, or list each id once")
    return listed
