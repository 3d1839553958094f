"""Reports beside the papers' tables, from records made up from those tables, and the presets that fill them."""

import gzip
import threading
from contextlib import closing
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest
import yaml
from test_reports import H100, record, store, table

import gpm
from gpm.experiments.cli import command
from gpm.experiments.report import Layout, Report, published
from gpm.experiments.report.command import main
from gpm.experiments.sweep.worker import Worker
from gpm.graph.catalogue import STAND_INS

ROOT = Path(gpm.__file__).parent
PAPERS = sorted(path.stem for path in ROOT.glob("experiments/published/*.yaml"))


def replay(name, change=lambda column, row, figure: figure, prefix=""):
    """Jobs that take as long as the paper's, after `change`."""
    paper, made = published.load(name), []
    for row in paper.rows:
        place = {"data": "g"} | dict(zip(paper.fields, row, strict=False))
        for (column, way), figure in zip(paper.columns.items(), row[len(paper.fields) :], strict=True):
            if way is not None and (figure := change(column, place, figure)):
                settings = {key: value for key, value in (paper.settings | way | place).items() if value is not None}
                settings["data"] = prefix + place["data"]
                if isinstance(figure, str):
                    made.append(record("", None, [], settings=settings, status=figure))
                else:
                    time = {"s": 1e3 * figure, "ms": figure, "speed-up": 1 / figure}[paper.unit]
                    made.append(record("", None, [time], settings=settings, plan={}))
    return made


def findings(name, made):
    return {row[0]: row[1:] for row in table(Report(made, Layout(paper=name), "test"), "findings").rows}


@pytest.mark.parametrize("name", [name for name in PAPERS if published.load(name).columns and name != "rps"])
def test_a_papers_own_figures_bear_out_its_findings(name):
    verdicts = {claim: line[-1] for claim, line in findings(name, replay(name)).items()}
    untested = {claim for claim, verdict in verdicts.items() if verdict != "holds"}
    # These two need a step that gSWORD's table does not have.
    assert untested == ({"Inheritance speeds up Alley", "Streaming speeds up Alley further"} & verdicts.keys())


def test_ours_stands_beside_the_papers_with_both_cards_named():
    made = replay("mce-gpu-roots", lambda column, row, figure: row["data"] == "wiki-Talk" and figure / 2)
    made.append(record("", None, [9e3], settings=made[0].settings | {"plan.subwarp": 1}))  # A slower plan is left out.
    report = Report(made, Layout(paper="mce-gpu-roots"), "test")
    beside = table(report, "paper")
    assert beside.rows == [["wiki-Talk", "4", "1.14", "1.74", "1.1", "1.48", "0.570", "0.870", "0.550", "0.740"]]
    assert "V100 32 GB" in beside.notes[0] and H100 in beside.notes[0]
    assert table(report, "paper-answers").rows == [["wiki-Talk", "86,333,306", "7", "86,333,299"]]
    assert [row[-1] for row in table(report, "findings").rows] == ["not tested"] * 2  # One graph shows neither.


def test_the_k_from_which_pivoting_wins_is_worked_out_for_each_graph():
    def change(column, row, figure):
        if column == "pivoting":
            return {"as-skitter": figure / 5, "com-dblp": "timeout"}.get(row["data"], figure)
        return figure if row["data"] != "com-friendster" or row["task.k"] < 7 else None

    found = findings("kcgpu-methods", replay("kcgpu-methods", change))
    assert {claim.partition(": ")[2]: line for claim, line in found.items() if ": " in claim} == {
        "as-skitter": ["from k=7", "from k=6", "holds, from another k"],
        "com-dblp": ["from k=7", "not by k=10", "does not hold"],
        "com-orkut": ["from k=8", "from k=8", "holds"],
        "com-friendster": ["not by k=6", "not by k=6", "not tested"],
        "com-lj": ["from k=8", "from k=8", "holds"],
    }


@pytest.mark.parametrize(
    ("factor", "verdict"), [(4, "holds"), (1.2, "holds, with a smaller gain"), (1.02, "does not hold")]
)
def test_a_gain_is_held_against_the_papers(factor, verdict):
    made = replay("gsword", lambda column, row, figure: {"WJ": factor, "WJ+": 1}.get(column))
    paper, here, found = findings("gsword", made)["Inheritance speeds up WanderJoin"]
    assert (paper, here.rpartition("; ")[2], found) == ("3.90×", f"{factor:.2f}×", verdict)


def test_a_finding_may_be_about_a_counter():
    made = [
        record("g", None, [1], settings={"task": "labels-streamed", "case": case}, counters={"bytes_per_round": sent})
        for case, sent in (("plain", 900), ("compressed", 100))
    ]
    assert list(findings("cglp", made).values()) == [["8.62×", "wins 1 and loses 0 of 1; 9.00×", "holds"]]


def test_a_report_of_generated_graphs_says_so_in_each_file():
    store("results/a", *replay("mce-gpu-balance", prefix="like-"))
    main(["results", "--out", "out", "--paper", "mce-gpu-balance"])
    for name in "README.md", "paper.tex", "findings.tex", "paper-figure.tex":
        assert "like-NAME is generated" in Path("out/a", name).read_text()
    assert "like-wiki-Talk,1.00×,1.85×,1.00×,1.85×" in Path("out/a/paper.csv").read_text()


@pytest.mark.parametrize(("name", "message"), [("gsword", "no job with the graphs"), ("../x", "takes cglp")])
def test_a_paper_that_does_not_fit_gets_a_message(name, message):
    store("results/a", record("a", "edge", [1]))
    with pytest.raises(SystemExit, match=message):
        main(["results", "--paper", name])


def test_the_presets_have_every_published_row_and_each_graph_has_a_stand_in():
    graphs = yaml.safe_load((ROOT / "conf/benchmark.yaml").read_text())["paper_graphs"]
    presets = [yaml.safe_load(path.read_text()) for path in ROOT.glob("conf/experiment/*.yaml")]
    presets = {preset["report"]["paper"]: preset for preset in presets if "paper" in preset.get("report", {})}
    assert sorted(presets) == PAPERS
    for name, preset in presets.items():
        paper = published.load(name)
        for place, setting in enumerate(paper.fields):
            swept = preset["paper"][setting]
            values = graphs[swept[len("${paper_graphs.") : -1]] if setting == "data" else swept
            assert {str(row[place]) for row in paper.rows} <= set(values.split(","))
            assert setting != "data" or {f"like-{graph}" for graph in values.split(",")} <= STAND_INS.keys()


def test_a_failed_download_costs_only_its_own_rows(monkeypatch, tmp_path):
    """The server has a star with CollegeMsg's number of edges, a damaged ca-GrQc, and no wiki-Vote."""
    Path("CollegeMsg.txt.gz").write_bytes(gzip.compress("".join(f"0 {v + 1}\n" for v in range(13_838)).encode()))
    Path("ca-GrQc.txt.gz").write_bytes(gzip.compress(b"1 2\n")[:-4])
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("GPM_MIRROR", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("GPM_CACHE", str(tmp_path / "cache"))
        monkeypatch.delenv("GPM_DATA", raising=False)
        with closing(Worker()) as worker:  # The shared worker would not see these variables.
            sweep = ["experiment=statistics", "size=paper", "data=wiki-Vote,ca-GrQc,CollegeMsg", "logger=none"]
            assert not command.run(sweep, worker)
        server.shutdown()
    absent, damaged, good = Report.load("results/statistics-paper").records
    assert (absent.status, damaged.status) == ("no data", "no data") and "404" in absent.message
    assert good.timed and good.graph["edges"] == 13_838
