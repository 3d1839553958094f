"""A DataFrame's cells as int64 keys that sort as the cells do: numbers, dates, or text that spells them."""

import re
from decimal import Decimal
from numbers import Real
from typing import Any, NoReturn

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api import types

from gpm.errors import InputError
from gpm.io.readers.layout import FULL_WIDTH, MISSING
from gpm.io.tables.missing import REFUSAL

PLAIN = FULL_WIDTH | {ord("\N{MINUS SIGN}"): "-"}
# How a number is written with each decimal mark. The other mark, or a space, may group thousands.
DIGITS = "([1-9][0-9]{{0,2}}([{other} \xa0\u202f'][0-9]{{3}})+|[0-9]+)([{mark}][0-9]*)?|[{mark}][0-9]+"
SPELLINGS = {
    mark: rf"(?i)[+-]?(({DIGITS.format(mark=mark, other=other)})(e[+-]?[0-9]+)?|inf(inity)?)"
    for mark, other in (".,", ",.")
}
# A number with its currency or unit, and with a minus sign before it, after it, or as accountants' brackets.
AMOUNT = (
    r"(?P<open>\(?)(?P<minus>-?)(?P<before>[A-Z]{0,2}[$€£¥₹₩]|[A-Z]{3}\s|)\s?(?P<inner>-?)"
    r"(?P<digits>[0-9.,]([0-9.,'\s]*[0-9])?)(?P<trailing>-?)\s?(?P<after>[^\d\s().,:/+-][^\d()]{0,9}|)(?P<close>\)?)"
)
TIME = r"(?i:,? (?P<time>\d\d?:\d\d(:\d\d(\.\d+)?)?( ?[AP]M)?))?"
# What a date looks like, and the ways to read it. All but the first may have a TIME after them.
DATES = {
    r"\d{4}[-/]\d\d[-/]\d\d([ T][\d:.]+(Z|[+-][\d:]+)?)?": ["ISO8601"],
    r"(?P<day>\d\d?\.\d\d?\.\d{4})" + TIME: ["%d.%m.%Y"],
    r"(?P<day>\d\d?/\d\d?/\d{4})" + TIME: ["%d/%m/%Y", "%m/%d/%Y"],
    r"(?P<day>\d\d? [A-Za-z]{3} \d{4})" + TIME: ["%d %b %Y"],
}
NO_VALUE = f"({MISSING.pattern.removeprefix('(?i)')}|-|\N{EN DASH}|\N{EM DASH}|)"
FLOAT_DIGITS = 15  # Decimal numbers of up to this many digits stay apart as floats.


def as_integers(frame: pd.DataFrame, optional: list[bool]) -> tuple[np.ndarray, np.ndarray]:
    """The keys as [rows, columns], and which cells of the `optional` columns are missing.

    Any other missing or unreadable cell is an error that names its row and column.
    """
    columns, absent = [], np.zeros(frame.shape, dtype=bool, order="F")
    for place, (_, column) in enumerate(frame.items()):
        if optional[place]:
            absent[:, place] = _missing(column)
            column = column[~absent[:, place]]
        columns.append(_typed(column) if len(column) else pd.Series([], dtype=np.int64))
    fitting = {place: _marks(column) for place, column in enumerate(columns) if _is_text(column)}
    marks = (
        {frame.attrs["decimal"]}
        if frame.attrs.get("decimal")
        else {m for ms in fitting.values() if len(ms) == 1 for m in ms}
    )
    if (
        not marks
        and frame.attrs.get("separator", ",") != ";"
        and not any(columns[p].str.contains(",").any() for p in fitting)
    ):
        marks = {"."}
    for place, possible in fitting.items():
        columns[place] = _parsed(columns[place], possible & marks or possible)
    keys = np.zeros(frame.shape, dtype=np.int64)
    for place, column in enumerate(columns):
        keys[~absent[:, place] if optional[place] else slice(None), place] = _keys(column)
    return keys, absent


def is_value(text: str) -> bool:
    """Whether text spells a number, an amount of money or a date."""
    text = text.translate(PLAIN)
    if (
        (amount := re.fullmatch(AMOUNT, text))
        and not amount["after"].strip("%$€£")
        and not amount["before"][-1:].isspace()
    ):
        text = amount["digits"]
    return any(re.fullmatch(pattern, text) for pattern in (*SPELLINGS.values(), *DATES, "(?i)nan"))


def _is_text(column: pd.Series) -> bool:
    return types.is_string_dtype(column.dtype)


def _is_null(column: pd.Series) -> np.ndarray:
    """A nullable column of floats can hold NaN beside its nulls, and `isna` sees only the nulls."""
    return np.isnan(column.to_numpy(float, na_value=np.nan)) if column.dtype.kind == "f" else column.isna().to_numpy()


def _missing(column: pd.Series) -> np.ndarray:
    """Which cells are empty, or say so with a word such as n/a. An ordered category is a value, whatever its name."""
    missing = _is_null(column)
    if isinstance(column.dtype, pd.CategoricalDtype) and not column.cat.ordered:
        column = column.astype(object)
    if _is_text(column):
        missing = missing | column.astype(str).str.strip().str.fullmatch(NO_VALUE, case=False, na=False).to_numpy(bool)
    return missing


def _typed(column: pd.Series) -> pd.Series:
    """Numbers, dates or text."""
    missing = column.isna() | (column == "") if _is_text(column) else pd.Series(_is_null(column))
    if missing.any():
        _refuse(column, missing, REFUSAL)
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.cat.codes if column.cat.ordered else column.astype(column.cat.categories.dtype)
    if column.dtype.kind == "O" and (values := _exact_numbers(column)) is not None:
        return pd.Series(_ranks(values), column.index, name=column.name)
    column = column.infer_objects()
    if not _is_text(column):
        return column
    if (
        types.infer_dtype(column) in ("mixed", "mixed-integer", "mixed-integer-float")
        and column.map(types.is_number).any()
    ):
        # Numbers must not be read again, as if they were text. In the text, a comma before a point groups thousands.
        text = column.map(lambda cell: isinstance(cell, str))
        plain = _without_units(column[text].astype(str).str.translate(PLAIN), bare=True)
        plain = plain.str.replace(r",(?=(\d{3},)*\d{3}\.)", "", regex=True)
        numbers = pd.to_numeric(column.mask(text, plain.astype(object)), errors="coerce")
        if numbers.isna().any():
            _refuse(column, numbers.isna(), "{value!r} is text, among cells that are numbers")
        return numbers
    column = column.astype(str).str.strip()
    if not pc.all(pc.string_is_ascii(pa.array(column))).as_py():
        column = column.str.translate(PLAIN)
    for pattern, formats in DATES.items():
        if 2 * column.iloc[:100].str.fullmatch(pattern).sum() > len(column.iloc[:100]):
            return _dates(column, pattern, formats)
    return _without_units(column) if column.str.contains(r"[^0-9.,eE+-]|-$").any() else column


def _without_units(column: pd.Series, bare: bool = False) -> pd.Series:
    """Plain numbers for amounts such as ($1,200.50) or 3 kg, if they all have the same unit, or if `bare` none."""
    parts = column.astype(object).str.extract(f"^{AMOUNT}$")
    minus = (parts[["open", "minus", "inner", "trailing"]] != "").sum(axis=1)
    fitting = parts["digits"].notna() & (minus < 2) & ((parts["open"] == "") == (parts["close"] == ""))
    units = set(parts["before"][fitting].str.strip() + parts["after"][fitting])
    if len(units) != 1 or (units != {""} and (bare or not fitting.all())):
        return column
    return column.mask(fitting, minus.map(lambda count: "-" * count) + parts["digits"].fillna(""))


def _exact_numbers(column: pd.Series) -> list[Real | Decimal] | None:
    """The cells of a column of objects, if they are all numbers. No float could hold every such number."""
    if len(column) and not isinstance(column.iloc[0], Real | Decimal):
        return None
    values = [cell.item() if isinstance(cell, np.number) else cell for cell in column.tolist()]
    return values if all(issubclass(kind, Real | Decimal) for kind in set(map(type, values))) else None


def _ranks(values: list[Any]) -> np.ndarray:
    """Integers that sort as Python's numbers do, which compare exactly with one another."""
    rank = {value: place for place, value in enumerate(sorted(set(values)))}
    return np.fromiter(map(rank.__getitem__, values), np.int64, len(values))


def _as_floats(text: pa.Array) -> np.ndarray:
    """Decimal numbers as floats, or as their ranks if two that differ would become the same float."""
    numbers = np.asarray(text.cast(pa.float64()))
    long = len(text) and pc.max(pc.binary_length(text)).as_py() > FLOAT_DIGITS
    if long and len(np.unique(numbers)) < pc.count_distinct(text).as_py():
        return _ranks(list(map(Decimal, text.to_pylist())))
    return numbers


def _dates(column: pd.Series, pattern: str, formats: list[str]) -> pd.Series:
    fitting = column.where(column.str.fullmatch(pattern))
    times = pd.Timedelta(0)
    if formats != ["ISO8601"] and fitting.str.contains(":", na=False).any():
        parts = fitting.astype(object).str.extract(pattern)
        clock = pd.to_datetime("2000-01-01 " + parts["time"].fillna("0:00"), format="mixed", errors="coerce")
        fitting, times = parts["day"], clock - pd.Timestamp("2000-01-01")
    readings = [pd.to_datetime(fitting, format=each, utc=True, errors="coerce") + times for each in formats]
    best, *others = sorted(readings, key=lambda reading: reading.isna().sum())
    if best.isna().any():
        _refuse(column, best.isna(), "{value!r} is not a date written as the others are")
    for other in others:
        if not other.isna().any() and not other.rank().equals(best.rank()):
            _refuse(column, other != best, "{value!r} could have its day or its month first; write dates as 2027-01-31")
    return best


def _marks(column: pd.Series) -> set[str]:
    """The decimal marks with which every cell is a number."""
    marks = set(SPELLINGS)
    for cells in column.iloc[:100], column:  # The first cells mostly rule one out.
        marks = {mark for mark in marks if cells.str.fullmatch(SPELLINGS[mark]).all()}
    if not marks:
        best = max(map(column.str.fullmatch, SPELLINGS.values()), key=np.count_nonzero)
        _refuse(column, ~best, "{value!r} is not a number, or a date such as 2027-01-31")
    return marks


def _parsed(column: pd.Series, marks: set[str]) -> pd.Series:
    readings = []
    for mark in sorted(marks):
        text = pa.array(column, pa.large_string())
        if mark == "," or pc.any(pc.match_substring_regex(text, r"[^\w.-]")).as_py():
            text = pc.replace_substring(pc.replace_substring_regex(text, rf"[^\w{mark}-]", ""), mark, ".")
        whole = pc.all(pc.match_substring_regex(text, "^-?[0-9]+$")).as_py()
        if whole and pc.max(pc.binary_length(text)).as_py() > 18:
            numbers = text.to_pandas().map(int).rank(method="dense").to_numpy()
        else:
            numbers = np.asarray(text.cast(pa.int64())) if whole else _as_floats(text)
        readings.append(pd.Series(numbers, column.index))
    if len(readings) > 1 and not readings[0].rank().equals(readings[1].rank()):
        fault = "is the mark in {value!r} a decimal one? Load the table with gpm.load_table and decimal='.' or ','"
        _refuse(column, readings[0] != readings[1], fault)
    return readings[0]


def _keys(column: pd.Series) -> np.ndarray:
    if column.dtype.kind in "mM":
        return column.astype(np.int64).to_numpy()
    if column.dtype.kind == "u":
        return column.to_numpy(np.uint64).view(np.int64) ^ np.int64(-(2**63))
    if column.dtype.kind in "ib":
        return column.to_numpy(np.int64)
    if column.dtype.kind != "f" or column.dtype.itemsize > 8:
        raise InputError(f"column {column.name!r}: values of the type {column.dtype} cannot be compared")
    bits = (column.to_numpy(np.float64) + 0.0).view(np.int64)  # Adding zero turns -0.0 into 0.0.
    return np.where(bits < 0, bits ^ np.int64(2**63 - 1), bits)


def _refuse(column: pd.Series, bad: pd.Series, fault: str) -> NoReturn:
    place = int(bad.to_numpy(bool).argmax())
    source = f"{column.attrs['file']}, " if "file" in column.attrs else ""
    raise InputError(
        f"{source}row {column.index[place]}, column {column.name!r}: {fault.format(value=column.iloc[place])}"
    )
