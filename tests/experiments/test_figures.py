"""Figures, labels, and what a report sends to W&B, from records made up for the purpose."""

import json
import re
from pathlib import Path

import pytest
from test_reports import record, store, table

from gpm.errors import InputError
from gpm.experiments.job import Sweep
from gpm.experiments.report import Layout, Report
from gpm.experiments.report.command import main
from gpm.experiments.report.figures import _Page
from gpm.experiments.sweep import tracking


def job(k, scheme, milliseconds, **fields):
    fields |= {"counters": {"my pruned": 10 * k}, "phases": {"read": 9.0, "order": 0.001, "search": k / 1e3}}
    return record("a", scheme, milliseconds, settings={"task.k": k, "plan.parallel": scheme}, **fields)


JOBS = [job(4, "vertex", [7, 8, 11]), job(4, "edge", [4]), job(5, "vertex", [], status="timeout"), job(5, "edge", [6])]


def drawn(**fields):
    layout = Layout(**fields)
    (chart,) = Report(JOBS, layout, "test").charts
    return _Page(chart, layout).figure


def test_bars_show_medians_spreads_and_timeouts():
    page = drawn()
    (axes,) = page.axes
    assert [bar.get_height() for bar in axes.patches if bar.get_fill()] == [8, 4, 6]
    assert axes.collections[0].get_segments()[0][:, 1].tolist() == [7, 11]
    assert [text.get_text() for text in axes.texts] == ["timeout"]
    assert [text.get_text() for text in page.legends[0].texts] == ["vertex", "edge"]


def test_a_curve_of_a_counter_marks_the_timeout_and_needs_no_colour():
    page = drawn(figure="curve", x="task.k", plot=["counters.my pruned"])
    vertex, edge = (bars.lines[0] for bars in page.axes[0].containers)
    assert (str(vertex.get_ydata().tolist()), edge.get_ydata().tolist()) == ("[40.0, nan]", [40, 50])
    assert vertex.get_marker() != edge.get_marker() and vertex.get_linestyle() != edge.get_linestyle()
    assert page.legends[0].texts[-1].get_text() == "timeout"


def test_an_extensions_counter_gets_a_table_unasked():
    assert table(Report(JOBS, Layout(), "test"), "counters-my-pruned").rows[0][1:] == ["40", "40"]


def test_phases_are_stacked_without_the_loading():
    axes = drawn(plot=["phases"]).axes[0]
    assert [(bar.get_x(), bar.get_width()) for bar in axes.patches] == [(0, 1), (0, 1), (1, 4), (1, 4)]


def test_labels_reach_figures_and_tables():
    labels = {"edge": "Edge-centric", "task.k": "Size", "search": "Time"}
    page = drawn(labels=labels)
    assert (page.axes[0].get_xlabel(), page.axes[0].get_ylabel()) == ("Size", "Time")
    speedup = table(Report(JOBS, Layout(labels=labels, baseline="edge"), "test"), "speedup")
    assert (speedup.header[2], speedup.rows[0][:2]) == ("Edge-centric", ["a, Size=4", "0.500×"])


def test_a_pdf_has_the_width_asked_for_and_its_fonts_and_goes_with_its_layout():
    store("results/a", *JOBS)
    main(["results", "--out", "out", "--baseline", "vertex", "--plot", "speedup", "--width", "page"])
    pdf = Path("out/a/bars-speedup.pdf").read_bytes()
    assert re.search(rb"/MediaBox \[ 0 0 (\d+)", pdf)[1] == b"504"
    assert b"/FontFile2" in pdf and b"/Type3" not in pdf
    assert r"\begin{figure*}" in Path("out/a/bars-speedup.tex").read_text()
    main(["out", "--figure", "none", "--plot", ""])
    assert not list(Path("out/a").glob("bars*"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--plot speedup", "set a baseline"),
        ("--plot counters.absent", "no job has a number"),
        ("--plot counters./../x", "takes search"),
        ("--width wide", "column or page or 1 to 30 inches"),
        ("--height nan", "1 to 30 inches"),
        ("--label egde Edge", "called 'egde'"),
    ],
)
def test_a_mistake_gets_a_message(arguments, message):
    store("results/a", *JOBS)
    with pytest.raises(SystemExit, match=message):
        main(["results", *arguments.split()])


def test_labels_must_be_a_map():
    with pytest.raises(InputError, match="must map names"):
        Layout(labels=["edge"])


def test_wandb_gets_numbers_samples_and_the_report(wandb_runs):
    logger = {"mode": "offline", "project": "p", "group": "g", "name": "try", "tags": ["a"]}
    sweep = Sweep(Path("results/my sweep"), True, False, False, logger, {})
    huge = record("b", "edge", [1], answer=10**70, settings={"task.k": "many", "plan.parallel": "edge"})
    report = Report([*JOBS, huge], Layout(baseline="vertex", metrics=["search", "answer"], figure="none"), "test")
    report.write(folder := sweep.folder / "report")
    (folder / "private.txt").touch()
    tracking.log_report(sweep, report, folder, [])
    (run,) = wandb_runs()
    assert (run.group, run.name, run.tags) == ("g", "try: report", ["a"])

    def rows(key):
        (path,) = sweep.folder.glob(f"wandb/offline-run-*/files/{run.logged[f'{key}.path']}")
        return json.loads(path.read_text())["data"]

    assert [row[1:] for row in rows("tables/search")] == [[8, 4], [None, 6], [None, 1]]
    assert rows("tables/speedup")[0][1:] == [1, 2]
    assert rows("tables/answer")[-1][-1] == 1e70
    assert [row[-1] for row in rows("samples")] == [0.007, 0.008, 0.011, 0.004, 0.006, 0.001]
    assert len(list(sweep.folder.glob("wandb/artifacts/staging/*"))) >= len(run.files)
    assert {"records.jsonl", "report.yaml", "search.tex"} <= set(run.files) and "private.txt" not in run.files
