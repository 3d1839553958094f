"""The `gpm-report` command."""

import argparse
import sys
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import fields, replace
from pathlib import Path

from gpm.errors import GpmError, InputError
from gpm.experiments import records
from gpm.experiments.files import write_text
from gpm.experiments.report.layout import FIGURES, Layout
from gpm.experiments.report.metrics import METRICS
from gpm.experiments.report.ratios import comparison
from gpm.experiments.report.report import Report, write_table
from gpm.experiments.text import printable


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser("gpm-report", description="Make tables and figures from the records of sweeps.")
    add = parser.add_argument
    add("folders", nargs="+", type=Path, metavar="DIR", help="a sweep's folder, a report's, or a folder of those")
    add("--out", type=Path, metavar="DIR", help="write each report to DIR/NAME, and not beside its records")
    add("--compare", action="store_true", help="take two folders as before and after, and compare their times")
    add("--title")
    add("--rows", type=_names, metavar="KEY,...", help="the settings that make the rows, such as data,task.k")
    add("--columns", type=_names, metavar="KEY,...", help="the settings that make the columns")
    add("--baseline", metavar="VALUE,...", help="the column that speed-ups are measured against")
    add("--metrics", type=_names, metavar="NAME,...", help=f"a table for each of: {', '.join(METRICS)}")
    add("--figure", choices=FIGURES)
    add("--plot", type=_names, metavar="NAME,...", help="a figure for each of these metrics, speedup or phases")
    add("--width", type=_width, help="of a figure: column, page or inches")
    add("--height", type=float, help="of a figure, in inches")
    add("--scale", choices=("linear", "log"), help="of the axis that shows the metric")
    add("--label", nargs=2, action="append", metavar=("NAME", "TEXT"), help="rename a value, a setting or a metric")
    add("--x", metavar="KEY", help="a curve's horizontal axis: edges, or a setting")
    add("--rivals", choices=("columns", "ratios"), help="show the recorded CUDA systems beside H100 records")
    add("--paper", metavar="NAME", help="set the records beside this published table, and test its findings")
    options = parser.parse_args(arguments)
    try:
        (_compare if options.compare else _report)(options)
    except (GpmError, OSError) as error:
        sys.exit(f"gpm-report: {printable(error)}")


def _report(options: argparse.Namespace) -> None:
    """One report for each experiment. Folders of the same experiment go into one."""
    experiments = defaultdict(list)
    for folder in (folder for given in options.folders for folder in _find(given)):
        experiments[Layout.load(folder).title].append(folder)
    changes = {field.name: value for field in fields(Layout) if (value := vars(options).get(field.name)) is not None}
    for first, *others in experiments.values():
        layout = Layout.load(first)
        if options.label:
            changes["labels"] = (layout.labels or {}) | dict(options.label)
        report = Report(_read([first, *others]), replace(layout, **changes), first.resolve().name)
        report.check(changes.keys())
        beside = first if (first / records.PACKED).exists() else first / "report"
        folder = options.out / report.name if options.out else beside
        if options.out:  # The records that are packed there may be the only copy.
            kept = {record.id for record in report.records}
            for replaced in (record for record in records.read_packed(folder) if record.id not in kept):
                records.retire(folder, replaced)
        report.write(folder)
        print(printable(f"{report.text()}\nThe report is in {folder}\n"))


def _compare(options: argparse.Namespace) -> None:
    if len(options.folders) != 2:
        raise InputError("--compare takes two folders: before and after")
    table = comparison(*(_read(_find(folder)) for folder in options.folders))
    print(printable(table.text()))
    if options.out:
        if taken := next(options.out.glob(f"{table.name}.*"), None):
            raise InputError(f"{taken} exists; choose another folder")
        write_table(table, options.out)
        write_text(options.out / f"{table.name}.md", table.markdown())


def _find(folder: Path) -> list[Path]:
    """The folder if it holds records, or else those inside it that do."""
    for places in ([folder], sorted(folder.glob("*/"))):
        if found := [place for place in places if (place / "records").is_dir() or (place / records.PACKED).exists()]:
            return found
    raise InputError(f"{folder} holds no records")


def _read(folders: list[Path]) -> list[records.Record]:
    return list({record.id: record for folder in folders for record in records.read(folder)}.values())


def _width(text: str) -> str | float:
    return text if text.isalpha() else float(text)


def _names(text: str) -> list[str]:
    return [name for name in text.split(",") if name]
