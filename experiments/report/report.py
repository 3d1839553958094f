"""A report: the tables, warnings and figure of one experiment, and the folder that holds them with their records."""

from collections.abc import Iterator, Sequence, Set
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from gpm.errors import InputError
from gpm.experiments import records, rivals
from gpm.experiments.files import write_text
from gpm.experiments.records import Record
from gpm.experiments.report import layout as layouts
from gpm.experiments.report import papers, published
from gpm.experiments.report.charts import Chart, charts, figure_stem
from gpm.experiments.report.formats import Table, escape_markdown, to_csv
from gpm.experiments.report.grid import RECORDED, Grid, Key
from gpm.experiments.report.layout import FIGURES, PLOTS, Layout
from gpm.experiments.report.metrics import METRICS, file_stem, find_metric, own_counters
from gpm.experiments.report.ratios import suite_tables
from gpm.experiments.report.tables import metric_table, speedup_table
from gpm.experiments.text import printable, spell
from gpm.graph.catalogue import STAND_IN


class Report:
    """The tables, notes and figures that a layout makes of some records."""

    def __init__(self, measured: Sequence[Record], layout: Layout, name: str) -> None:
        self.records, self.layout, self.name = measured, layout, name
        self.title = layout.title or name
        self.grid = Grid(measured, layout)
        self.reproduction = papers.Reproduction(published.load(layout.paper), self.grid) if layout.paper else None

    @classmethod
    def load(cls, folder: str | Path) -> "Report":
        """The report of one sweep's folder, or of a report's folder."""
        if not (found := records.read(Path(folder))):
            raise InputError(f"{folder} holds no records")
        return cls(found, Layout.load(Path(folder)), Path(folder).name)

    def check(self, given: Set[str]) -> None:
        """Refuse a name that is not among the records, in the fields of the layout that the user gave."""
        known = {"device", "code", *(name for record in self.records for name in record.settings)}
        named = {name for axis in given & {"rows", "columns"} for name in getattr(self.layout, axis) or ()}
        if unknown := named - known:
            raise InputError(f"{self.name} has no setting {min(unknown)!r}; it has {', '.join(sorted(known))}")
        if (
            "baseline" in given
            and self.layout.baseline is not None
            and not self.grid.named(spell(self.layout.baseline))
        ):
            columns = "; ".join(map(self.grid.column_name, self.grid.columns))
            raise InputError(f"{self.name} has no column {self.layout.baseline!r}; it has {columns}")
        if "paper" in given and self.reproduction and not self.reproduction.rows:
            raise InputError(f"{self.name} has no job with the graphs and settings of {self.layout.paper}")
        if "labels" in given and (unknown := self.grid.labels.keys() - known - self._names()):
            raise InputError(f"{self.name} has no value, setting or metric called {min(unknown)!r} to label")
        for name in self.layout.plot or () if "plot" in given else ():
            if not any(chart.shows == name for chart in self.charts) and any(r.timed for r in self.records):
                hint = "set a baseline" if name == "speedup" else "no job has a number for it"
                raise InputError(f"{self.name} cannot plot {name}: {hint}")

    def _names(self) -> set[str]:
        """What can have a label, besides the name of a setting."""
        settings = {(name, spell(value)) for record in self.grid.records for name, value in record.settings.items()}
        names = {"edges", *METRICS, *PLOTS, *self.grid.metrics, *(self.layout.plot or ())}
        names |= {"paper", "here", "paper-figure", *self.reproduction.paper.columns} if self.reproduction else set()
        names |= {name for record in self.records for name in (record.device, *record.phases)}
        names |= {f"{name}=auto" for name, _ in settings} | {value.partition("-")[0] for _, value in settings}
        return names | {text for name, value in settings for text in (value, f"{name}={value}")}

    @cached_property
    def baseline(self) -> Key | None:
        """The named column; or the first, if the sweep was narrowed so that it lacks that one."""
        if self.layout.baseline is None or len(self.grid.columns) < 2:
            return None
        return self.grid.named(spell(self.layout.baseline)) or self.grid.columns[0]

    @cached_property
    def tables(self) -> list[Table]:
        if self.layout.rivals == "ratios" and (tables := suite_tables(self.grid.records, self.title)):
            return tables
        tables = [table for name in self.grid.metrics if (table := metric_table(self.grid, name, self.title))]
        if self.baseline is not None:
            tables.insert(1, speedup_table(self.grid, self.baseline, self.title))
        if tables and any(record.code == RECORDED for record in self.grid.records):
            tables[0].notes.append(rivals.recorded()["method"])
        return tables + (self.reproduction.tables() if self.reproduction else [])

    @cached_property
    def charts(self) -> list[Chart]:
        beside = self.reproduction.charts() if self.reproduction and self.layout.figure != "none" else []
        return [*charts(self.grid, self.layout, self.baseline, self.title), *beside]

    def notes(self) -> Iterator[str]:
        """Where the figures come from, and what to beware of."""
        machines = {(r.device, r.versions.get("torch"), r.versions.get("triton")) for r in self.records}
        for device, torch, triton in sorted(machines, key=str):
            yield f"Measured on {device}, with torch {torch} and Triton {triton}."
            if device.startswith("CPU"):
                yield "The interpreter's times and lane counters say nothing about a GPU's."
            if self.layout.rivals and not rivals.comparable(device):
                yield f"The rivals' recorded times are left out for it: they are from an {rivals.recorded()['device']}."
        if any(record.settings["data"].startswith(STAND_IN) for record in self.records):
            yield papers.STAND_INS
        if self.reproduction and self.reproduction.rows:
            paper = self.reproduction.paper
            yield f"{paper.system}'s figures are from {paper.source}." + f" Its code is {paper.code}." * bool(
                paper.code
            )
        first, *others = ({k: v for k, v in r.settings.items() if k != "solver"} for r in self.records)
        if fixed := [f"{k}={spell(v)}" for k, v in first.items() if all(other.get(k) == v for other in others)]:
            yield f"In every job: {' '.join(fixed)}."
        if len({record.code for record in self.records}) > 1:
            yield "The jobs did not all run the same code."
        if any(record.repeat and not record.search for record in self.records):
            yield "Records of format 1 timed every call with its indexes kept, so their times are shown as repeats."
        yield from self.grid.warnings()

    def text(self) -> str:
        return printable("\n".join([*(table.text() for table in self.tables), *self.notes()]))

    def markdown(self, figures: Sequence[Path] = ()) -> str:
        parts = [f"# {escape_markdown(self.title)}\n", "".join(f"- {escape_markdown(n)}\n" for n in self.notes())]
        captions = {chart.name: escape_markdown(chart.caption) for chart in self.charts}
        parts += [f"![{path.stem}]({path.name})\n\n{captions[path.stem]}\n" for path in figures]
        return "\n".join(parts + [table.markdown() for table in self.tables])

    def write(self, folder: Path) -> list[Path]:
        """Write every format, and return the figures. The folder is enough to make the report again."""
        if folder.is_dir() and any(folder.iterdir()) and not (folder / layouts.FILE).exists():
            raise InputError(f"{folder} has files that are not a report's; choose another folder")
        stale = _made(self.layout, self.records)
        with suppress(InputError):  # A damaged report is replaced.
            stale += _made(Layout.load(folder), records.read_packed(folder))
        drawn = self.charts  # A figure that cannot be made is refused before anything is written.
        self.layout.save(folder)
        write_text(folder / records.PACKED, "".join(record.to_json() for record in self.records))
        write_text(folder / "jobs.csv", to_csv(self.jobs()))
        for name in stale:
            (folder / name).unlink(missing_ok=True)
        for table in self.tables:
            write_table(table, folder, f"{self.name}-{table.name}")
        figures = []
        for chart in drawn:
            from gpm.experiments.report.figures import draw  # Importing matplotlib takes half a second.

            figures.append(draw(chart, self.layout, folder, f"{self.name}-{chart.name}"))
        write_text(folder / "README.md", self.markdown(figures))
        return figures

    def files(self, folder: Path) -> list[Path]:
        """The files that `write` has made, without any that the user keeps beside them."""
        names = ["README.md", "jobs.csv", records.PACKED, layouts.FILE, *_made(self.layout, self.records)]
        return [folder / name for name in dict.fromkeys(names) if (folder / name).exists()]

    def jobs(self) -> list[list[Any]]:
        """A line a job, with bare numbers, for the reader's own analysis."""
        metrics = [find_metric(name) for name in dict.fromkeys([*METRICS, *self.grid.metrics])]
        lines = [
            record.settings
            | {f"plan.{name}": spell(value) for name, value in record.plan.items()}
            | ({"checksum": record.checksum} if record.checksum else {})
            | {"device": record.device, "status": record.status, "samples": len(record.search or record.repeat)}
            | {metric.title: _tidy(metric.value(record)) for metric in metrics if metric.samples(record)}
            for record in self.grid.records
        ]
        header = list(dict.fromkeys(name for line in lines for name in line))
        return [header, *([line.get(name) for name in header] for line in lines)]


def write_table(table: Table, folder: Path, label: str = "") -> None:
    write_text(folder / f"{table.name}.tex", table.latex(label))
    write_text(folder / f"{table.name}.csv", table.csv())


def _made(layout: Layout, measured: Sequence[Record]) -> list[str]:
    """Every table and figure that a report of this layout can have, so that a new report leaves none of them stale."""
    tables = [*map(file_stem, [*METRICS, *(layout.metrics or own_counters(measured))]), "speedup", "cases", "ratios"]
    tables += ["paper", "findings", "paper-answers"]
    figures = [figure_stem(kind, name) for kind in FIGURES if kind != "none" for name in (None, *(layout.plot or ()))]
    return [
        *(f"{name}.{kind}" for name in tables for kind in ("tex", "csv")),
        *(f"{name}.{kind}" for name in [*figures, "paper-figure"] for kind in ("png", "pdf", "tex")),
    ]


def _tidy(value: Any) -> Any:
    return float(f"{value:.6g}") if isinstance(value, float) else value
