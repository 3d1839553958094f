"""Our records beside a paper's table: its figures, its findings and its answers."""

import math
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

from gpm.experiments.records import Record, Status
from gpm.experiments.report.charts import Chart, Point
from gpm.experiments.report.findings import RULES, Finding
from gpm.experiments.report.formats import NOTHING, Best, Cell, Table
from gpm.experiments.report.grid import RECORDED, Grid, Key
from gpm.experiments.report.published import Paper
from gpm.experiments.report.tables import number, times
from gpm.graph.catalogue import CATALOGUE, STAND_IN

# A job that ends in one of these ways loses to any job that finishes.
DEFEATS = (Status.TIMEOUT, Status.MEMORY)
SCALES = {"s": 1e-3, "ms": 1, "speed-up": 1}  # These turn the milliseconds of a metric into a paper's unit.
STAND_INS = (
    f"A graph called {STAND_IN}NAME is generated. It has the number of edges of NAME, but not its vertices or its "
    "structure, so its answers and times are not those of NAME."
)


class Reproduction:
    """The rows of a paper's table for which a report has jobs. A row is a graph, with the paper's other fields."""

    def __init__(self, paper: Paper, grid: Grid) -> None:
        self.paper, self.grid = paper, grid
        self.fields = ["data", *(name for name in paper.fields if name != "data")]
        ways = {name: way for name, way in (paper.columns | paper.steps).items() if way is not None}
        size = len(paper.fields)
        self._published = {tuple(row[:size]): dict(zip(paper.columns, row[size:], strict=True)) for row in paper.rows}
        found = [
            (tuple(map(record.settings.get, self.fields)), name, record)
            for record in grid.records
            for name, way in ways.items()
            if _has(record, {"solver": "gpm"} | paper.settings | way)
        ]
        found = [(row, name, record) for row, name, record in found if self.published(row) or not paper.rows]
        self.device = max(
            devices := Counter(record.device for *_, record in found), key=devices.__getitem__, default=""
        )
        found = [entry for entry in found if entry[2].device == self.device]
        measured = any(grid.metric(paper.metric).samples(record) for *_, record in found)
        self.metric = grid.metric(paper.metric if measured or paper.metric != "total" else "search")
        self.jobs: dict[Key, dict[str, Record]] = {}
        # Where a sweep has several jobs for a cell, the best is written last and stays.
        for row, name, record in sorted(found, key=lambda entry: _cost(self._figure(entry[2]), math.inf), reverse=True):
            self.jobs.setdefault(row, {})[name] = record
        places = {key: place for place, key in enumerate(self._published)}
        graphs = list(dict.fromkeys(row[0] for row, *_ in found))
        self.rows = sorted(self.jobs, key=lambda row: (graphs.index(row[0]), places.get(self._key(row), 0)))

    def published(self, row: Key) -> dict[str, Any]:
        """The paper's figures for a row: each a number, the reason why there is none, or None."""
        return self._relative(self._published.get(self._key(row), {}))

    def measured(self, row: Key) -> dict[str, Any]:
        """The same from our jobs, in the paper's unit."""
        figures = {name: self._figure(record) for name, record in self.jobs[row].items()}
        return self._relative({name: self._inverse(value) for name, value in figures.items()})

    def tables(self) -> list[Table]:
        made = [self._beside(), self._findings(), self._answers()]
        return [table for table in made if table.rows]

    def charts(self) -> list[Chart]:
        """The paper's figure, and ours on the same scale."""
        curve = self.fields[1:] == ["task.k"]
        points: list[Point] = []
        for side, figures in ("paper", self.published), ("here", self.measured):
            for row in self.rows:
                graph = self.grid.label(row[0])
                if side == "paper":
                    graph = self.grid.label(self._key(row)[0]) if "data" in self.paper.fields else ""
                panel = ", ".join(filter(None, (graph * bool(self.fields[1:]), self.grid.label(side))))
                x = row[1] if curve else self.grid.label((self._key(row) or row)[-1])
                for name in (name for name, way in self.paper.columns.items() if way is not None):
                    value = figures(row).get(name)
                    samples, failure = ([value], "") if isinstance(value, int | float) else ([], value or "")
                    if not any(point[:3] == (panel, self.grid.label(name), x) for point in points):
                        points.append(Point(panel, self.grid.label(name), x, samples, failure))
        if not any(point.samples for point in points):
            return []
        caption = " ".join([f"{self._title()}.", *self._notes(), self.paper.note])
        quantity = self.grid.label(
            "paper-figure", unit if (unit := self.paper.unit) == "speed-up" else f"time ({unit})"
        )
        kind, x_label = ("curve", self.grid.field_name("task.k")) if curve else ("bars", "")
        return [Chart("paper-figure", kind, "paper", caption, points, quantity, x_label)]

    def _beside(self) -> Table:
        """The paper's columns, and then ours. The best of each group is marked."""
        theirs = list(self.paper.columns)
        ours = [name for name in theirs if self.paper.columns[name] is not None]
        sides = [("paper", self.published, theirs), ("here", self.measured, ours)]
        header = ["", *map(self.grid.label, theirs + ours)]
        groups = ["", *(self.grid.label(side) for side, _, names in sides for _ in names)]
        rows = []
        for row in self.rows if self.paper.rows else ():
            cells = [text for side, figures, names in sides for text in self._cells(figures(row), names, side)]
            rows.append([self.grid.describe(self.fields, row), *cells])
        return Table("paper", self._title(), header, rows, notes=[*self._notes(), self.paper.note], groups=groups)

    def _findings(self) -> Table:
        theirs = {row: self._costs(self.published(row), self._inverse) for row in self.rows}
        ours = {row: self._costs(self.jobs[row], self._figure) for row in self.rows}
        rows = [line for given in self.paper.findings if ours for line in Finding(**given).lines(theirs, ours)]
        notes = [*self._notes(), RULES, *([] if self.paper.rows else [self.paper.note])]
        header = ["finding", "in the paper", "here", "verdict"]
        return Table("findings", f"{self.paper.system}: do its findings hold here", header, rows, len(header), notes)

    def _answers(self) -> Table:
        rows = []
        for row in self.rows:
            counts = CATALOGUE[row[0]].counts if row[0] in CATALOGUE else {}
            theirs = counts.get(self.paper.answers, counts.get(f"{self.paper.answers}-padded"))
            ours = next((record.answer for record in self.jobs[row].values() if record.timed), None)
            if theirs is not None and ours is not None:
                rows.append([self.grid.label(row[0]), *map(number, (theirs, ours, theirs - ours))])
        note = (
            "Most of the paper's graphs have an extra vertex without edges, which is a maximal clique if it is counted."
        )
        header = ["", "paper", "here", "difference"]
        return Table("paper-answers", f"{self.paper.system}: answers", header, rows, notes=[note])

    def _title(self) -> str:
        unit = self.paper.unit
        shown = f"speed-up over {next(iter(self.paper.columns))}" if unit == "speed-up" else f"time ({unit})"
        return f"{self.paper.system} beside ours: {shown}"

    def _notes(self) -> list[str]:
        quantity = self.metric.title.partition(" (")[0]
        notes = [f"Paper: {self.paper.table}, on {self.paper.hardware}. Here: {quantity} on {self.device}."]
        if self.device.startswith("CPU"):
            notes.append("The interpreter's times say nothing about a GPU's.")
        return notes + [STAND_INS] * any(row[0].startswith(STAND_IN) for row in self.rows)

    def _cells(self, figures: Mapping[str, Any], names: list[str], side: str) -> list[str]:
        values = [figures.get(name) for name in names]
        costs = [_cost(self._inverse(value), math.inf) for value in values]
        show = times if self.paper.unit == "speed-up" else _as_published if side == "paper" else number
        cells = [show(value) if isinstance(value, int | float) else Cell(value or NOTHING) for value in values]
        rivals = [cost for cost, name in zip(costs, names, strict=True) if self.paper.columns[name] is not None]
        best = min(rivals) if len(rivals) > 1 and min(rivals) < math.inf else None
        return [Best.of(text) if cost == best else text for text, cost in zip(cells, costs, strict=True)]

    def _costs(self, cells: Mapping[str, Any], time: Callable[[Any], Any]) -> dict[str, float]:
        return {name: cost for name, value in cells.items() if (cost := _cost(time(value)))}

    def _key(self, row: Key) -> Key:
        values = dict(zip(self.fields, row, strict=True)) | {"data": row[0].removeprefix(STAND_IN)}
        return tuple(values[name] for name in self.paper.fields)

    def _figure(self, record: Record) -> Any:
        if not record.timed:
            return "resumed" if record.resumed else str(record.status)
        return (self.metric.value(record) or 0) * SCALES[self.paper.unit] or None

    def _inverse(self, value: Any) -> Any:
        """In a table of speed-ups, this turns a figure into a time, and a time into a figure."""
        return 1 / value if self.paper.unit == "speed-up" and isinstance(value, int | float) else value

    def _relative(self, figures: dict[str, Any]) -> dict[str, Any]:
        """In a table of speed-ups, divide the figures by that of the first column, if it has one."""
        if self.paper.unit != "speed-up":
            return figures
        first = figures.get(next(iter(self.paper.columns)))
        return {
            name: (value / first if isinstance(first, int | float) else None)
            if isinstance(value, int | float)
            else value
            for name, value in figures.items()
        }


def _as_published(value: Any) -> Cell:
    return Cell.of(f"{value:,}", value)


def _has(record: Record, settings: Mapping[str, Any]) -> bool:
    """Whether a job has these settings, and read its graph in the ordinary way."""
    ordinary = record.code != RECORDED and not any(name.startswith("read.") for name in record.settings)
    return ordinary and all(record.settings.get(name) == value for name, value in settings.items())


def _cost(figure: Any, unknown: Any = None) -> Any:
    """A time as it is, infinity for a defeat, and `unknown` for anything else."""
    return figure if isinstance(figure, int | float) else math.inf if figure in DEFEATS else unknown
