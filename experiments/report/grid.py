"""Arranging records in rows and columns, one to a cell, and finding what would make a comparison unfair."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from gpm.experiments import rivals
from gpm.experiments.records import Record, Status
from gpm.experiments.report.layout import Layout
from gpm.experiments.report.metrics import TIMES, Metric, find_metric, own_counters
from gpm.experiments.text import spell

Key = tuple[Any, ...]

# These fields of a record tell two rows apart only when no setting does.
LAST_RESORTS = ("checksum", "inputs", "code", "finished")
RECORDED = "recorded"  # The `code` of a record that holds a rival's recorded time.
DEFAULT_METRICS = ("search", "repeat", "total", "lane_use", "group_use", "imbalance")


class Grid:
    """The records of a report as a table. A row is a question, and a column is a way of answering it."""

    def __init__(self, records: Sequence[Record], layout: Layout) -> None:
        self.labels = layout.labels or {}
        self.records = _judge(records) + (list(_recorded(records)) if layout.rivals == "columns" else [])
        varying = [name for name in _names(self.records) if len({_value(r, name) for r in self.records}) > 1]
        columns = layout.columns
        if columns is None:
            ways = [name for name in varying if name.startswith(("plan.", "solver", "case", "workers"))]
            implied = (("plan.",) if "case" in ways else ()) + (("solver.",) if "solver" in ways else ())
            columns = [name for name in ways if not name.startswith(implied) and name not in (layout.rows or ())]
        if any(record.code == RECORDED for record in self.records) and "solver" not in columns + (layout.rows or []):
            columns = [*columns, "solver"]
        rows = layout.rows
        if rows is None:
            questions = [name for name in varying if name.startswith(("task", "read."))]
            rows = [name for name in ["data", *questions] if name not in columns]
        self.column_fields, self.row_fields = list(columns), list(rows)
        if len({record.device for record in records}) > 1 and "device" not in rows + columns:
            self.row_fields.insert(0, "device")
        for name in [*varying, *LAST_RESORTS]:  # Add row fields until no cell holds two records.
            axes = self.row_fields + self.column_fields
            if len({_key(r, [*axes, name]) for r in self.records}) > len({_key(r, axes) for r in self.records}):
                self.row_fields.append(name)
        self.cells = {(_key(r, self.row_fields), _key(r, self.column_fields)): r for r in self.records}
        self.rows = _ordered(row for row, _ in self.cells)
        self.columns = _ordered(column for _, column in self.cells)
        self.metrics = _metrics(self.records, layout)
        measured = [
            kind for kind in [*self.metrics, *TIMES] if kind in TIMES and any(getattr(r, kind) for r in records)
        ]
        self.time_name = next(iter(measured), "search")
        self.time = self.metric(self.time_name)
        """The time that speed-ups and figures show: the first of the layout's that was measured."""

    def label(self, name: str, default: str | None = None) -> str:
        """The user's label for a value, a setting or a metric."""
        return self.labels.get(name, name if default is None else default)

    def metric(self, name: str) -> Metric:
        metric = find_metric(name)
        return metric._replace(title=self.label(name, metric.title))

    def describe(self, fields: Sequence[str], values: Key) -> str:
        """A row or column in words. A value that is not a name comes with its field."""
        words = []
        for name, value in zip(fields, values, strict=True):
            if isinstance(value, str):
                words.append(self.label(value))
            elif value is not None or name.rpartition(".")[0] == "plan":
                shown = f"{value:,}" if type(value) is int else spell(value)
                words.append(self.label(f"{name}={spell(value)}", f"{self.field_name(name)}={shown}"))
        return ", ".join(words)

    def field_name(self, name: str) -> str:
        return self.label(name, name.rpartition(".")[2])

    def good(self, row: Key, column: Key) -> Record | None:
        """The record in a cell, if its figures may be used."""
        record = self.cells.get((row, column))
        return record if record and record.timed else None

    def timed(self, row: Key, column: Key) -> Record | None:
        """The record in a cell, if it has a sample of the grid's `time` that may be used."""
        record = self.good(row, column)
        return record if record and self.time.samples(record) else None

    def row_name(self, row: Key) -> str:
        return self.describe(self.row_fields, row)

    def column_name(self, column: Key) -> str:
        return self.describe(self.column_fields, column)

    def named(self, name: str) -> Key | None:
        """The column that is called `name`, or whose values, joined by commas, are."""
        return next((c for c in self.columns if name in (self.column_name(c), ",".join(map(spell, c)))), None)

    def warnings(self) -> Iterator[str]:
        """Failed jobs, and every way in which the cells of a row differ besides the one that is swept."""
        for (row, column), record in self.cells.items():
            where = ", ".join(filter(None, (self.row_name(row), self.column_name(column))))
            if not record.succeeded:
                yield f"{where}: {record.status} ({record.message})."
            elif record.resumed:
                yield f"{where}: resumed from a checkpoint, and so unfit for timing; retry=true runs it afresh."
            yield from (f"{where}: {warning}" for warning in record.warnings)
        doubts = Counter(record.message for record in self.records if record.status == Status.UNCHECKED)
        for doubt, count in doubts.items():
            yield f"Unchecked, {count} of {len(self.records)} jobs: {doubt}."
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


def _metrics(records: Sequence[Record], layout: Layout) -> list[str]:
    """The metrics that get a table. Records of format 1 have repeats where the layout asks for search times."""
    names = list(layout.metrics or [*DEFAULT_METRICS, *own_counters(records)])
    if "search" in names and any(record.repeat and not record.search for record in records):
        if "repeat" not in names:
            names.insert(names.index("search") + 1, "repeat")
        if not any(record.search for record in records):
            names.remove("search")
    elif "search" in names and "repeat" in names and all(record.repeat in ([], record.search) for record in records):
        names.remove("repeat")  # Nothing is kept between these jobs' calls, so the two tables would be the same.
    return names


def _names(records: Iterable[Record]) -> list[str]:
    return list(dict.fromkeys(name for record in records for name in record.settings))


def _value(record: Record, name: str) -> Any:
    settings = {"workers": 1} | record.settings
    value = getattr(record, name) if name in ("device", *LAST_RESORTS) else settings.get(name)
    return str(value) if isinstance(value, list | dict) else value


def _key(record: Record, fields: Sequence[str]) -> Key:
    return tuple(_value(record, name) for name in fields)


def _ordered(keys: Iterable[Key]) -> list[Key]:
    """The distinct keys, with numbers ascending and anything else in the order of the sweep."""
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
            votes = Counter(other.agrees_with(record) for other in voters)
            if votes[True] > votes[False]:
                outvoted = replace(record, status=Status.UNCHECKED, message="a minority of the jobs disagrees")
                record = record if record.succeeded else outvoted
            else:
                rival = next(other.answer for other in voters if not other.agrees_with(record))
                message = f"got {record.answer}, others {rival}" if rival != record.answer else "got other values"
                record = replace(record, status=Status.DISAGREES, message=message)
        judged.append(record)
    return judged


def _recorded(records: Sequence[Record]) -> Iterator[Record]:
    """The rivals' recorded times for the same questions, on the same kind of device, as ordinary records."""
    for record in {record.question: record for record in records if rivals.comparable(record.device)}.values():
        if case := rivals.find(record.settings):
            question = {name: value for name, value in record.settings.items() if name.startswith(("task", "data"))}
            for name, milliseconds in case.rivals.items():
                settings = question | {"solver": f"{name.partition(' (')[0]} ({RECORDED})"}
                hashes, times = (record.checksum, record.inputs), [milliseconds / 1e3]
                yield Record(settings, record.device, {}, RECORDED, *hashes, answer=case.answer, search=times)
