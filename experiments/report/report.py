"""A report: the tables, warnings and figure of one experiment, and the folder that holds them with their records."""

from collections.abc import Iterator, Sequence, Set
from functools import cached_property
from pathlib import Path
from typing import Any

from gpm.errors import InputError
from gpm.experiments import records, rivals
from gpm.experiments.files import write_text
from gpm.experiments.records import Record
from gpm.experiments.report import layout as layouts
from gpm.experiments.report.formats import Table, escape_markdown, to_csv
from gpm.experiments.report.grid import RECORDED, Grid, Key
from gpm.experiments.report.layout import FIGURES, METRICS, Layout
from gpm.experiments.report.ratios import suite_tables
from gpm.experiments.report.tables import metric_table, speedup_table
from gpm.experiments.text import printable, spell

# Every table and figure that a report can have. They are removed before it is written, so that none is stale.
MADE = [
    *(f"{name}.{kind}" for name in (*METRICS, "speedup", "cases", "ratios") for kind in ("tex", "csv")),
    *(f"{name}.{kind}" for name in FIGURES if name != "none" for kind in ("png", "pdf")),
]


class Report:
    """The tables, notes and figure that a layout makes of some records."""

    def __init__(self, measured: Sequence[Record], layout: Layout, name: str) -> None:
        self.records, self.layout, self.name = measured, layout, name
        self.title = layout.title or name
        self.grid = Grid(measured, layout)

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
        return tables

    def notes(self) -> Iterator[str]:
        """Where the figures come from, and what to beware of."""
        machines = {(r.device, r.versions.get("torch"), r.versions.get("triton")) for r in self.records}
        for device, torch, triton in sorted(machines, key=str):
            yield f"Measured on {device}, with torch {torch} and Triton {triton}."
            if device.startswith("CPU"):
                yield "The interpreter's times and lane counters say nothing about a GPU's."
            if self.layout.rivals and not rivals.comparable(device):
                yield f"The rivals' recorded times are left out for it: they are from an {rivals.recorded()['device']}."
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
        parts += [f"![{path.stem}]({path.name})\n" for path in figures]
        return "\n".join(parts + [table.markdown() for table in self.tables])

    def write(self, folder: Path) -> list[Path]:
        """Write every format, and return the figures. The folder is enough to make the report again."""
        if folder.is_dir() and any(folder.iterdir()) and not (folder / layouts.FILE).exists():
            raise InputError(f"{folder} has files that are not a report's; choose another folder")
        self.layout.save(folder)
        write_text(folder / records.PACKED, "".join(record.to_json() for record in self.records))
        write_text(folder / "jobs.csv", to_csv(self._jobs()))
        for name in MADE:
            (folder / name).unlink(missing_ok=True)
        for table in self.tables:
            write_table(table, folder)
        figures = self._draw(folder)
        write_text(folder / "README.md", self.markdown(figures))
        return figures

    def _draw(self, folder: Path) -> list[Path]:
        fields = len(self.grid.column_fields)
        kind = self.layout.figure or ("heatmap" if fields == 2 else "bars" if fields else "none")
        if kind == "none" or not any(record.timed for record in self.records):
            return []
        from gpm.experiments.report.figures import draw

        devices = " and ".join(sorted({r.elsewhere or r.device for r in self.records if self.grid.time.samples(r)}))
        return [draw(self.grid, kind, f"{self.title} on {devices}", self.baseline, self.layout.x, folder)]

    def _jobs(self) -> list[list[Any]]:
        """A line a job, with bare numbers, for the reader's own analysis."""
        lines = [
            record.settings
            | {f"plan.{name}": spell(value) for name, value in record.plan.items()}
            | ({"checksum": record.checksum} if record.checksum else {})
            | {"device": record.device, "status": record.status, "samples": len(record.search or record.repeat)}
            | {metric.title: _tidy(metric.value(record)) for metric in METRICS.values() if metric.samples(record)}
            for record in self.grid.records
        ]
        header = list(dict.fromkeys(name for line in lines for name in line))
        return [header, *([line.get(name) for name in header] for line in lines)]


def write_table(table: Table, folder: Path) -> None:
    write_text(folder / f"{table.name}.tex", table.latex())
    write_text(folder / f"{table.name}.csv", table.csv())


def _tidy(value: Any) -> Any:
    return float(f"{value:.6g}") if isinstance(value, float) else value
