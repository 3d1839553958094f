"""Reports, from records made up for the purpose."""

import csv
import io
import json
import shutil
import subprocess
from dataclasses import replace
from itertools import count
from pathlib import Path

import pytest

from gpm.errors import InputError
from gpm.experiments import records, rivals
from gpm.experiments.files import digest
from gpm.experiments.records import Record
from gpm.experiments.report import Layout, Report
from gpm.experiments.report.command import main
from gpm.experiments.report.formats import Best, Table
from gpm.experiments.report.ratios import comparison

H100 = "NVIDIA H100 80GB HBM3"
ODD = r"=a_b%c&d|e$\x{<b>}#[*]--"
FORMAT_1 = Path(__file__).with_name("format-1")
CLOCK = count(1000)


def record(data, scheme, milliseconds, device=H100, settings=None, **fields):
    settings = {"task": "cliques", "data": data, "solver": "gpm"} | (settings or {"plan.parallel": scheme})
    fields = {"answer": 7, "plan": {"parallel": scheme}, "graph": {"edges": len(data)}} | fields
    times = [time / 1e3 for time in milliseconds]
    return Record(settings, device, job=digest([settings, device]), finished=str(next(CLOCK)), search=times, **fields)


def table(report, name):
    return next(table for table in report.tables if table.name == name)


def store(folder, *made):
    for one in made:
        records.save(Path(folder), one)


def test_medians_speedups_means_and_the_best_cell():
    made = [record("a", "vertex", [7, 8, 11]), record("a", "edge", [4]), record("b", "vertex", [8])]
    made += [record("b", "edge", [1]), record("c", "vertex", [5]), record("c", "edge", [], status="timeout")]
    report = Report(made, Layout(baseline="vertex"), "test")
    search, speedup = table(report, "search"), table(report, "speedup")
    assert search.rows == [["a", "8.00 ± 2.00", "4.00"], ["b", "8.00", "1.00"], ["c", "5.00", "timeout"]]
    assert [isinstance(cell, Best) for cell in search.rows[0]] == [False, False, True]
    assert [row[2] for row in speedup.rows] == ["2.00×", "8.00×", "–", "4.00× (2 of 3)"]


def test_a_row_that_differs_in_more_than_the_swept_field_is_flagged():
    made = [
        record(data, scheme, [1], plan={"parallel": scheme, "order": order})
        for data, scheme, order in [("a", "vertex", "x"), ("a", "edge", "y"), ("b", "vertex", "x"), ("b", "edge", "x")]
    ]
    report = Report(made, Layout(), "test")
    assert [row[0] for row in report.tables[0].rows] == ["a †", "b"]
    assert "† a: the cells also differ in plan.order." in report.notes()


@pytest.mark.parametrize("figure", ["bars", "heatmap"])
def test_a_resumed_job_has_an_answer_and_no_time(figure):
    made = [
        record("a", None, times, settings={"plan.warps": 1, "workers": workers}, resumed=not times)
        for workers, times in ((2, [4]), (3, []))
    ]
    layout = Layout(columns=["plan.warps", "workers"], baseline="1,2", metrics=["search", "answer"], figure=figure)
    report = Report(made, layout, "test")
    assert [table.rows[0][1:] for table in report.tables] == [["4.00", "resumed"], ["1.00×", "–"], ["7", "7"]]
    assert "unfit for timing" in report.text()
    assert report.write(Path("out"))
    assert comparison(made, made).rows[1][1:] == ["resumed", "resumed", "–", "–"]


def test_devices_share_no_ratio_in_silence():
    made = [record("a", "vertex", [2]), record("a", "edge", [1], device="A100")]
    apart = table(Report(made, Layout(baseline="vertex"), "test"), "speedup")
    assert [row[2] for row in apart.rows] == ["–"] * 3
    together = Report(made, Layout(columns=["device"], rows=["data"], baseline="A100"), "test")
    assert "The ratios mix devices" in table(together, "speedup").notes[0]


def test_two_files_of_one_name_get_a_row_each():
    made = [record("a", "edge", [1], checksum="one"), record("a", "edge", [2], checksum="two", answer=8)]
    assert Report(made, Layout(), "test").tables[0].rows == [["a, one", "1.00"], ["a, two", "2.00"]]


def test_the_suite_gives_each_ratio_and_a_mean_for_each_job_on_an_h100_only():
    def suite(device):
        made = []
        for number, case in enumerate(rivals.cases()):
            ours = min(case.rivals.values(), default=1) / ((2, 8)[number % 2] if case.job == "triangles" else 3)
            made.append(record(case.settings["data"], None, [ours], device, case.settings, answer=case.answer))
        return Report(made, Layout(rivals="ratios", columns=[]), "suite")

    assert table(suite(H100), "ratios").rows == [
        ["triangles", "4.00×", "2.00×", "0"],
        *([job, "3.00×", "3.00×", "0"] for job in list(rivals.recorded()["jobs"])[1:]),
    ]
    assert len(table(suite(H100), "cases").rows) == len(rivals.cases())
    assert "×" not in suite("NVIDIA H200").text()


def test_recorded_rivals_are_columns_with_their_method():
    made = [record("kron-20", None, [2], settings={"task": "triangles"}, answer=423671824)]
    search = table(Report(made, Layout(rivals="columns"), "test"), "search")
    assert dict(zip(search.header, search.rows[0], strict=True))["WeTriC (recorded)"] == "5.08"
    assert "best of the settings tried" in search.notes[-1]


def test_rivals_get_columns_in_a_layout_that_has_none():
    made = [record("kron-20", None, [2], settings={"task": "triangles"}, answer=423671824)]
    assert "TRUST (recorded)" in table(Report(made, Layout(rivals="columns", columns=[]), "test"), "search").header


@pytest.mark.parametrize(
    ("data", "times", "loses"),
    [  # The rivals take 0.324 ms on web-cnr-2000, and 5.08 ms on kron-20.
        ("web-cnr-2000", [1.3], False),
        ("web-cnr-2000", [1.4], True),
        ("kron-20", [5.0], False),
        ("kron-20", [5.1], True),
        ("kron-20", [], True),
    ],
)
def test_a_case_loses_by_its_search_time(data, times, loses):
    fields = {"repeat": [1e-6]} if times else {"status": "timeout"}
    made = [record(data, None, times, settings={"task": "triangles"}, **fields)]
    report = Report(made, Layout(rivals="ratios", columns=[]), "suite")
    assert table(report, "cases").rows[0][-1] == "loses" * loses
    assert table(report, "ratios").rows[0][-1] == str(int(loses))


def test_records_and_layouts_of_format_1_show_their_times_as_repeats():
    stored = [json.loads(line) for line in (FORMAT_1 / "order/records.jsonl").read_text().splitlines()]
    main([str(FORMAT_1), "--out", "again"])
    for report in Report.load(FORMAT_1 / "order"), Report.load("again/order"):
        assert [(r.search, r.repeat, r.total) for r in report.records] == [
            ([], r["search"], r["total"]) for r in stored
        ]
        assert [table.name for table in report.tables] == ["repeat", "speedup", "total"]
        assert "repeat speed-up over degree" in report.text()
    assert Path("again/order/bars.png").exists()

    cases = table(Report.load(FORMAT_1 / "suite"), "cases")
    shown = [dict(zip(cases.header, row, strict=True)) for row in cases.rows]
    assert [(row["job"], row["search (ms)"], row["ratio"]) for row in shown] == [
        (job, "–", "–") for job in ("triangles", "ppr")
    ]
    assert shown[0]["repeat (ms)"].startswith("0.245")


def test_format_1_is_compared_with_repeats():
    old, _ = records.read(FORMAT_1 / "order")
    new = replace(old, search=[9.0] * 5, repeat=[time / 2 for time in old.repeat])
    compared = comparison([old], [new])
    assert (compared.title, compared.rows[0][3]) == ("Repeat time before and after", "2.00×")


@pytest.mark.parametrize(
    "damage", [{"search": "fast"}, {"search": [None]}, {"status": "fine"}, {"memory": {"peak": "x"}}, {"format": "1"}]
)
def test_a_record_with_a_damaged_field_is_named(damage):
    store("results/a", record("a", "edge", [1]))
    (path,) = Path("results/a/records").iterdir()
    path.write_text(json.dumps(json.loads(path.read_text()) | damage))
    with pytest.raises(SystemExit, match=f"{path.name} holds something that is not a record"):
        main(["results"])


def test_a_comparison_tells_change_from_noise():
    steady = [10, 10.1, 10.2, 10.3, 10.4]
    after = {"fast": [5] * 5, "slow": [20] * 5, "noisy": [5, 6, 7, 8, 11], "close": [9.9] * 5, "few": [1]}
    compared = comparison(
        [record(data, "edge", steady) for data in after],
        [record(data, "edge", times, device="A100") for data, times in after.items()],
    )
    assert [row[-1] for row in compared.rows[:-1]] == ["faster", "slower", *["within noise"] * 2, "too few samples"]
    assert "mix devices" in compared.notes[1]
    other = comparison([record("a", "edge", steady, checksum="1")], [record("a", "edge", [1], checksum="2")])
    assert [row[3:] for row in other.rows] == [["–", "other data"], ["–", ""]]


def test_a_report_keeps_no_table_or_figure_of_an_earlier_one():
    made, folder = [record("a", "vertex", [7]), record("a", "edge", [4])], Path("report")
    Report(made, Layout(baseline="vertex"), "test").write(folder)
    Path("report/mine.csv").touch()
    assert Path("report/speedup.tex").exists() and Path("report/bars.png").exists()
    failed = [record("a", scheme, [], status="no data") for scheme in ("vertex", "edge")]
    Report(failed, Layout(figure="heatmap"), "test").write(folder)
    kept = {"README.md", "jobs.csv", "mine.csv", "records.jsonl", "report.yaml", "search.csv", "search.tex"}
    assert {path.name for path in folder.iterdir()} == kept


@pytest.mark.parametrize("figure", ["bars", "heatmap", "curve"])
def test_names_stay_text_in_every_format(figure):
    made = [
        record(ODD, scheme, [lanes], settings={"plan.parallel": scheme, "plan.subwarp": lanes})
        for scheme in ("_vertex", "$edge")
        for lanes in (1, 2)
    ]
    report = Report(made, Layout(title=ODD, figure=figure), "test")
    (picture,) = report.write(Path("out"))
    assert picture.read_bytes().startswith(b"\x89PNG")
    assert r"| =a\_b%c\&d\|e\$\\x{\<b\>}\#\[\*\]-- |" in Path("out/README.md").read_text()
    assert r"=a\_b\%c\&d\textbar{}e\$\textbackslash{}x\{\textless{}b" in Path("out/search.tex").read_text()
    for name in ("search", "jobs"):
        assert f"'{ODD}" in list(csv.reader(io.StringIO(Path(f"out/{name}.csv").read_text())))[1]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_compiles_and_fits_the_page():
    made = [record(data, scheme, [1, 2]) for data in (ODD, "[b]", "*é") for scheme in ("vertex", "edge")]
    body = "".join(table.latex() for table in Report(made, Layout(title=ODD, baseline="edge"), "test").tables)
    body += table(Report.load(Path(__file__).parents[2] / "docs/results/suite"), "cases").latex()
    body += Table("t", "t", ["", "a", "b"], [["r", "1", "2"]], groups=["", ODD, ODD]).latex(ODD)
    preamble = r"\documentclass{article}\usepackage{booktabs,graphicx}"
    Path("paper.tex").write_text(preamble + r"\begin{document}" + body + r"\end{document}")
    done = subprocess.run(["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"], capture_output=True)
    assert done.returncode == 0, done.stdout
    assert b"Float too large" not in done.stdout


def test_a_reports_folder_makes_the_same_report_and_loses_no_record():
    store("results/a", record("a", "vertex", [2]), record("a", "edge", [1]))
    main(["results", "--out", "docs", "--baseline", "vertex", "--figure", "none"])
    page = Path("docs/a/README.md").read_text()
    Path("docs/a/README.md").unlink()
    main(["docs"])
    assert Path("docs/a/README.md").read_text() == page
    assert "**2.00×**" in page

    store("results/a", record("a", "edge", [4]))
    main(["results", "--out", "docs", "--figure", "none"])
    assert [old.search for old in records.read(Path("docs/a/superseded"))] == [[0.001]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("absent", "holds no records"),
        ("results --baseline neither", "has no column 'neither'"),
        ("results --rows colour", "has no setting 'colour'"),
        ("results --figure heatmap", "needs two column fields"),
        ("results --compare", "takes two folders"),
        ("results --out paper", "has files that are not a report's"),
    ],
)
def test_a_mistake_gets_a_message(arguments, message):
    store("results/a", record("a", "vertex", [2]), record("a", "edge", [1]))
    Path("paper/a").mkdir(parents=True)
    Path("paper/a/README.md").write_text("mine")
    with pytest.raises(SystemExit, match=message):
        main(arguments.split())
    assert Path("paper/a/README.md").read_text() == "mine"


def test_records_keep_every_digit_and_refuse_other_formats():
    made = record("a", "edge", [1], answer=10**70 + 1)
    assert Record.from_json(made.to_json(), Path("x")) == made
    with pytest.raises(InputError, match="record format 3"):
        Record.from_json(made.to_json().replace('"format":2', '"format":3'), Path("x"))
    with pytest.raises(InputError, match="not a record"):
        Record.from_json(made.to_json()[:40], Path("x"))
