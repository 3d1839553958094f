"""What each figure of a report shows, as plain data. figures.py draws it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from statistics import median
from typing import Any, NamedTuple

from gpm.errors import InputError
from gpm.experiments.records import Record
from gpm.experiments.report.formats import NOTHING
from gpm.experiments.report.grid import Grid, Key
from gpm.experiments.report.layout import Layout
from gpm.experiments.report.metrics import Metric, file_stem
from gpm.experiments.report.tables import cell, speedups
from gpm.experiments.text import spell

# Only the first job on a graph loads it, so these phases would make that job's bar longer than the others.
LOADING = ("read", "clean")


class Point(NamedTuple):
    """A bar, a point of a curve, a cell of a heat map, or a piece of a stacked bar."""

    panel: str
    series: str
    x: Any
    samples: Sequence[float]
    failure: str = ""
    """Why there are no samples, such as "timeout"."""

    @property
    def value(self) -> float:
        return median(self.samples)


class Chart(NamedTuple):
    name: str
    kind: str
    """One of "bars", "curve", "heatmap" and "phases"."""
    shows: str
    caption: str
    points: list[Point]
    quantity: str
    """The label of the axis that shows the samples."""
    x_label: str = ""
    series_label: str = ""
    best: Any = None
    """`min` or `max`, if one end of the scale is the better."""


def figure_stem(kind: str, plotted: str | None) -> str:
    """The name of a figure's files. None stands for the figure that a layout gets if it names nothing to plot."""
    return kind if plotted is None else plotted if plotted == "phases" else f"{kind}-{file_stem(plotted)}"


def charts(grid: Grid, layout: Layout, baseline: Key | None, title: str) -> Iterator[Chart]:
    """A chart for each thing that the layout plots, if some job has measured it."""
    fields = len(grid.column_fields)
    kind = layout.figure or ("heatmap" if fields == 2 else "bars" if fields or layout.plot else "none")
    if kind == "none" or not any(record.timed for record in grid.records):
        return
    devices = " and ".join(sorted({r.elsewhere or r.device for r in grid.records if r.timed}))
    wanted: Sequence[str | None] = layout.plot or (None,)
    for plotted in wanted:
        shows = plotted or grid.time_name
        metric = _metric(grid, shows, baseline)
        x_label = series_label = ""
        if shows == "phases":
            points = list(_phases(grid))
        else:
            points, x_label, series_label = _arrange(grid, kind, metric, layout.x or "edges")
        if any(point.samples for point in points):
            caption = f"{title}: {metric.title}, on {devices}."
            if shows == "speedup" and baseline is not None:
                caption += f" The baseline is {grid.column_name(baseline)}."
            elif shows == "phases":
                caption += " Loading and compilation are left out."
            elif kind != "heatmap" and any(len(point.samples) > 1 for point in points):
                caption += " Marks are medians, and whiskers span the samples."
            name, drawn = figure_stem(kind, plotted), "phases" if shows == "phases" else kind
            yield Chart(name, drawn, shows, caption, points, metric.title, x_label, series_label, metric.best)


def _metric(grid: Grid, name: str, baseline: Key | None) -> Metric:
    if name == "phases":
        return Metric(grid.label(name, "time in the first call (ms)"), lambda record: [])
    if name != "speedup":
        return grid.metric(name)
    ratios = {} if baseline is None else speedups(grid, baseline)
    samples = {id(grid.cells[place]): [ratio] for place, ratio in ratios.items()}
    return Metric(grid.label(name, f"{grid.time_name} speed-up"), lambda record: samples.get(id(record), []), max)


def _cells(grid: Grid) -> Iterator[tuple[Key, Key, Record]]:
    places = ((row, column) for row in grid.rows for column in grid.columns)
    return ((*place, grid.cells[place]) for place in places if place in grid.cells)


def _arrange(grid: Grid, kind: str, metric: Metric, x: str) -> tuple[list[Point], str, str]:
    """Share the grid's fields among panels, series and the horizontal axis. Returns the points and two axes' labels."""
    rows, columns = _varying(grid.row_fields, grid.rows), _varying(grid.column_fields, grid.columns)
    if kind == "heatmap":
        if len(grid.column_fields) != 2:
            raise InputError(f"a heat map needs two column fields, and this report has {len(grid.column_fields)}")
        panel, series, along = grid.row_fields, grid.column_fields[:1], grid.column_fields[1:]
    elif kind == "curve":
        if x != "edges" and not any(type(record.settings.get(x)) in (int, float) for record in grid.records):
            raise InputError(f"a curve's x must be edges or a setting that is a number, not {x!r}")
        rows, columns = ([name for name in names if name != x] for names in (rows, columns))
        panel, series, along = (rows, columns, [x]) if columns else ([], rows, [x])
    elif rows:
        panel, series, along = rows[:-1], columns, rows[-1:]
    else:
        panel, series, along = [], columns[:-1], columns[-1:] or grid.row_fields
    points = []
    for row, column, record in _cells(grid):
        values = dict(zip(grid.row_fields + grid.column_fields, row + column, strict=True))
        if kind != "curve":
            place: Any = _tick(grid, along, values)
        elif x == "edges":  # The graphs of one generator make one line, and so do all the others.
            place, family = record.graph.get("edges"), re.fullmatch(r"([a-z]+)-\d+", record.settings["data"])
            values["data"] = family[1] if family else None
        else:
            place = record.settings.get(x)
        if kind != "curve" or type(place) in (int, float):
            samples = [s for s in metric.samples(record) if isinstance(s, int | float)] if record.timed else []
            failure = "" if record.timed else cell(record, metric._replace(samples=lambda _: []))
            name = (_tick if kind == "heatmap" else _words)(grid, series, values)
            points.append(Point(_words(grid, panel, values), name, place, list(map(float, samples)), failure))
    named = kind != "bars" or any(not isinstance(r.settings.get(along[0]), str | None) for r in grid.records if along)
    x_label = grid.field_name(along[0]) if along and (named or along[0] in grid.labels) else ""
    return points, x_label, grid.field_name(series[0]) if kind == "heatmap" else ""


def _phases(grid: Grid) -> Iterator[Point]:
    for row, column, record in _cells(grid):
        panel, bar = (
            (grid.row_name(row), grid.column_name(column)) if len(grid.columns) > 1 else ("", grid.row_name(row))
        )
        if not record.timed:
            yield Point(panel, "", bar, [], cell(record, grid.time).replace(NOTHING, ""))
        for name, seconds in record.phases.items() if record.timed else ():
            if name not in LOADING:
                yield Point(panel, grid.label(name), bar, [seconds * 1e3])


def _varying(fields: Sequence[str], keys: Iterable[Key]) -> list[str]:
    return [name for name, values in zip(fields, zip(*keys, strict=True), strict=True) if len(set(values)) > 1]


def _words(grid: Grid, fields: Sequence[str], values: dict[str, Any]) -> str:
    return grid.describe(fields, tuple(values[name] for name in fields))


def _tick(grid: Grid, fields: Sequence[str], values: dict[str, Any]) -> str:
    """A value as it stands on an axis, whose own label names the field."""
    if len(fields) != 1 or isinstance(value := values[fields[0]], str):
        return _words(grid, fields, values)
    return grid.label(f"{fields[0]}={spell(value)}", f"{value:,}" if type(value) is int else spell(value))
