"""The tables of a grid: one for each metric, and the speed-ups over a baseline."""

from collections.abc import Sequence
from statistics import geometric_mean
from typing import Any

from gpm.experiments.records import Record
from gpm.experiments.report.formats import NOTHING, Best, Cell, Table
from gpm.experiments.report.grid import Grid, Key
from gpm.experiments.report.metrics import Metric, file_stem
from gpm.experiments.text import figure

# A table with more columns than this, and more columns than rows, is turned on its side.
WIDE = 5


def metric_table(grid: Grid, name: str, title: str) -> Table | None:
    """One metric in every cell, with the best of each row marked. None if no job measured it."""
    metric = grid.metric(name)
    if name != "search" and not any(metric.samples(record) for record in grid.records):
        return None
    title = f"{title}: {metric.title}"
    if name == "answer" and len(grid.columns) == 1 and any(isinstance(r.answer, dict) for r in grid.records):
        return _answers_by_key(grid, title)
    rows = []
    for row in grid.rows:
        values = [record and metric.value(record) for record in (grid.good(row, column) for column in grid.columns)]
        cells = [cell(grid.cells.get((row, column)), metric) for column in grid.columns]
        rows.append([_flagged(grid, row), *_mark(cells, values, metric)])
    spread = any(len(metric.samples(record)) > 1 for record in grid.records)
    return _arrange(
        grid, Table(file_stem(name), title, [], rows, notes=["Median ± half the range."] if spread else []), metric
    )


def speedup_table(grid: Grid, baseline: Key, title: str) -> Table:
    """The baseline's time over each column's, and the geometric mean of each column."""
    ratios = speedups(grid, baseline)
    rows = []
    for row in grid.rows:
        values = [ratios.get((row, column)) for column in grid.columns]
        rows.append([_flagged(grid, row), *_mark([times(value) for value in values], values, SPEEDUP)])
    if len(grid.rows) > 1:
        by_column = [[ratios[row, column] for row in grid.rows if (row, column) in ratios] for column in grid.columns]
        most = max(map(len, by_column))
        comparable = [geometric_mean(values) if values and len(values) == most else None for values in by_column]
        means = [mean(values, len(grid.rows)) for values in by_column]
        rows.append(["geometric mean", *_mark(means, comparable, SPEEDUP)])
    notes = []
    if len(devices := {record.device for record in grid.records}) > 1:
        scope = "ratios" if "device" in grid.column_fields else "geometric means"
        notes.append(f"The {scope} mix devices: {', '.join(sorted(devices))}.")
    places = {str(r.settings.get("solver")): r.elsewhere for r in grid.records if r.elsewhere and r.succeeded}
    for place in sorted(set(places.values())):
        notes.append(f"The ratios mix devices: {', '.join(s for s in places if places[s] == place)} ran on {place}.")
    title = f"{title}: {grid.time_name} speed-up over {grid.column_name(baseline)}"
    return _arrange(grid, Table("speedup", title, [], rows, notes=notes), SPEEDUP)


def speedups(grid: Grid, baseline: Key) -> dict[tuple[Key, Key], float]:
    time = grid.time.value
    return {
        (row, column): time(base) / time(record)
        for row, column in grid.cells
        if (base := grid.good(row, baseline)) and (record := grid.good(row, column)) and time(base) and time(record)
    }


def cell(record: Record | None, metric: Metric) -> str:
    """A median with its spread, or the reason why there is none."""
    if record and not record.succeeded:
        return record.status
    if not record or not (samples := metric.samples(record)):
        return "resumed" if record and record.resumed else NOTHING
    text = number(metric.value(record))
    if len(samples) == 1:
        return text
    spread = (max(samples) - min(samples)) / 2
    return Cell.of(f"{text} ± {spread:,.{len(text.partition('.')[2])}f}", text.value)


def times(ratio: float | None) -> str:
    return NOTHING if ratio is None else Cell.of(f"{figure(ratio)}×", ratio)


def mean(ratios: Sequence[float], wanted: int) -> str:
    """A geometric mean, which says so if some of its terms are missing."""
    if not ratios:
        return NOTHING
    value = geometric_mean(ratios)
    return Cell.of(times(value) + ("" if len(ratios) == wanted else f" ({len(ratios)} of {wanted})"), value)


SPEEDUP = Metric("speed-up", lambda record: [], max)


def _answers_by_key(grid: Grid, title: str) -> Table:
    records = [grid.cells[row, grid.columns[0]] for row in grid.rows]
    answers = [r.answer if r.succeeded and isinstance(r.answer, dict) else {} for r in records]
    keys = list(dict.fromkeys(key for answer in answers for key in answer))
    rows = [
        [grid.row_name(row), *(number(answer[key]) if key in answer else NOTHING for key in keys)]
        for row, answer in zip(grid.rows, answers, strict=True)
    ]
    table = Table("answer", title, ["", *keys], rows)
    return table.transposed("") if len(keys) > 2 * WIDE else table


def _arrange(grid: Grid, table: Table, metric: Metric) -> Table:
    table.header = ["", *(grid.column_name(column) or metric.title for column in grid.columns)]
    if any(row[0].endswith("†") for row in table.rows):
        table.notes.append("† The cells differ in more than what is swept.")
    return table.transposed("") if len(grid.columns) > max(WIDE, len(grid.rows)) else table


def _flagged(grid: Grid, row: Key) -> str:
    return grid.row_name(row) + (" †" if grid.confounds(row) else "")


def _mark(cells: list[str], values: list[Any], metric: Metric) -> list[str]:
    measured = {value for value in values if value is not None} if metric.best else set()
    if not metric.best or len(measured) < 2:
        return cells
    best = metric.best(measured)
    return [Best.of(text) if value == best else text for text, value in zip(cells, values, strict=True)]


def number(value: Any) -> Cell:
    """An integer in full, another number to three digits, and anything else as its text."""
    text = f"{value:,}" if isinstance(value, int) else figure(value) if isinstance(value, float) else str(value)
    return Cell.of(text, value)
