"""Arranging records in rows and columns, one to a cell, and finding what would make a comparison unfair."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from gpm.experiments import rivals
from gpm.experiments.console import spell
from gpm.experiments.records import Record, Status
from gpm.experiments.report.layout import Layout

Key = tuple[Any, ...]

# These tell records apart only when nothing else does.
LAST_RESORTS = ("checksum", "code", "finished")
RECORDED = "recorded"


class Grid:
    """Rows hold what is asked, and columns the ways of answering it."""

    def __init__(self, records: Sequence[Record], layout: Layout) -> None:
        self.records = _judge(records) + (list(_recorded(records)) if layout.rivals == "columns" else [])
        varying = [name for name in _names(self.records) if len({_value(r, name) for r in self.records}) > 1]
        columns = layout.columns
        if columns is None:
            ways = [name for name in varying if name.startswith(("plan.", "solver", "case", "workers"))]
            implied = (("plan.",) if "case" in ways else ()) + (("solver.",) if "solver" in ways else ())
            columns = [name for name in ways if not name.startswith(implied) and name not in (layout.rows or ())]
        rows = layout.rows
        if rows is None:
            questions = [name for name in varying if name.startswith(("task", "read."))]
            rows = [name for name in ["data", *questions] if name not in columns]
        self.column_fields, self.row_fields = list(columns), list(rows)
        if len({record.device for record in records}) > 1 and "device" not in rows + columns:
            self.row_fields.insert(0, "device")
        for name in [*varying, *LAST_RESORTS]:  # a cell never holds two records
            axes = self.row_fields + self.column_fields
            if len({_key(r, [*axes, name]) for r in self.records}) > len({_key(r, axes) for r in self.records}):
                self.row_fields.append(name)
        self.cells = {(_key(r, self.row_fields), _key(r, self.column_fields)): r for r in self.records}
        self.rows = _ordered(row for row, _ in self.cells)
        self.columns = _ordered(column for _, column in self.cells)

    def good(self, row: Key, column: Key) -> Record | None:
        """The record in a cell, if its figures may be used."""
        record = self.cells.get((row, column))
        return record if record and record.timed else None

    def row_name(self, row: Key) -> str:
        return describe(self.row_fields, row)

    def column_name(self, column: Key) -> str:
        return describe(self.column_fields, column)

    def named(self, name: str) -> Key | None:
        """The column that is called `name`, or whose values, joined by commas, are."""
        return next((c for c in self.columns if name in (self.column_name(c), ",".join(map(spell, c)))), None)

    def warnings(self) -> Iterator[str]:
        """Failed jobs, and every way in which the cells of a row differ besides the one that is swept."""
        for (row, column), record in self.cells.items():
            where = ", ".join(filter(None, (self.row_name(row), self.column_name(column))))
            if record.status != Status.OK:
                yield f"{where}: {record.status} ({record.message})."
            elif record.resumed:
                yield f"{where}: resumed from a checkpoint, and so unfit for timing; retry=true runs it afresh."
        for row in self.rows:
            if extra := self.confounds(row):
                yield f"† {self.row_name(row)}: the cells also differ in {', '.join(extra)}."

    def confounds(self, row: Key) -> list[str]:
        """What differs between the cells of a row, though no column says so."""
        cells = [record for column in self.columns if (record := self.good(row, column)) and record.code != RECORDED]
        found = [name for name in ("device", "code") if len({_value(record, name) for record in cells}) > 1]
        if len({record.question for record in cells}) > 1:  # Other questions may call for other plans.
            return found
        for name in dict.fromkeys(name for record in cells for name in record.plan):
            asked = {_value(record, f"plan.{name}") for record in cells}
            swept = f"plan.{name}" in self.column_fields or ("case" in self.column_fields and len(asked) > 1)
            if not swept and len({spell(record.plan[name]) for record in cells if name in record.plan}) > 1:
                found.append(f"plan.{name}")
        return found


def describe(fields: Sequence[str], values: Key) -> str:
    """A row or column in words. A value that is not a name comes with its field."""
    words = []
    for name, value in zip(fields, values, strict=True):
        if isinstance(value, str):
            words.append(value)
        elif value is not None or name.startswith("plan."):
            words.append(name.rpartition(".")[2] + (f"={value:,}" if type(value) is int else f"={spell(value)}"))
    return ", ".join(words)


def _names(records: Iterable[Record]) -> list[str]:
    return list(dict.fromkeys(name for record in records for name in record.settings))


def _value(record: Record, name: str) -> Any:
    settings = {"workers": 1} | record.settings
    value = getattr(record, name) if name in ("device", *LAST_RESORTS) else settings.get(name)
    return str(value) if isinstance(value, list | dict) else value


def _key(record: Record, fields: Sequence[str]) -> Key:
    return tuple(_value(record, name) for name in fields)


def _ordered(keys: Iterable[Key]) -> list[Key]:
    """Numbers ascend, and anything else keeps the order of the sweep."""
    distinct = list(dict.fromkeys(keys))
    seen = [list(dict.fromkeys(values)) for values in zip(*distinct, strict=True)]

    def place(key: Key) -> list[tuple[int, float]]:
        return [(0, v) if type(v) in (int, float) else (1, order.index(v)) for v, order in zip(key, seen, strict=True)]

    return sorted(distinct, key=place)


def _judge(records: Sequence[Record]) -> list[Record]:
    """Settle disagreements: a verified answer stands, or else that of an outright majority, or else none."""
    groups = defaultdict(list)
    for record in records:
        if record.comparable:
            groups[record.question].append(record)
    judged = []
    for record in records:
        if record.comparable:
            group = groups[record.question]
            voters = [other for other in group if other.verified] or group
            votes = Counter(other.answer == record.answer for other in voters)
            if votes[True] > votes[False]:
                record = replace(record, status=Status.OK, message="")
            else:
                rival = next(other.answer for other in voters if other.answer != record.answer)
                record = replace(record, status=Status.DISAGREES, message=f"got {record.answer}, others {rival}")
        judged.append(record)
    return judged


def _recorded(records: Sequence[Record]) -> Iterator[Record]:
    """The rivals' recorded times for the same questions, on the same kind of device, as ordinary records."""
    for record in {record.question: record for record in records if rivals.comparable(record.device)}.values():
        if case := rivals.find(record.settings):
            question = {name: value for name, value in record.settings.items() if name.startswith(("task", "data"))}
            for name, milliseconds in case.rivals.items():
                settings = question | {"solver": f"{name.partition(' (')[0]} ({RECORDED})"}
                times = [milliseconds / 1e3]
                yield Record(settings, record.device, {}, RECORDED, record.checksum, answer=case.answer, search=times)
