"""Sweeps: presets, failures as rows, restarts, baselines and W&B."""

import json
import subprocess
import sys
import time
from pathlib import Path
from unittest.mock import patch

import igraph
import pytest

import gpm
from gpm.errors import GpmError
from gpm.experiments import rivals
from gpm.experiments.report import Report
from gpm.experiments.tasks import statistics
from gpm.graph import order

PRESETS = sorted(path.stem for path in (Path(gpm.__file__).parent / "conf" / "experiment").glob("*.yaml"))


def calls():
    return [line.split() for line in Path("calls.txt").read_text().splitlines()]


def statuses(done):
    return [record.status for record in done.records]


@pytest.mark.parametrize("preset", PRESETS)
def test_every_preset_runs_and_changes_only_what_it_sweeps(run, preset):
    done = run("-m", f"experiment={preset}", "size=smoke")
    assert done.succeeded, done.out
    assert len(done.records) > 1
    assert "†" not in done.out
    assert Report.load(f"results/{preset}-smoke/report").text() in done.out


def test_fetching_visits_each_graph_of_the_suite_and_runs_nothing(run):
    done = run("-m", "experiment=suite", "jobs=[triangles]", "fetch=true")
    wanted = [case.settings["data"] for case in rivals.cases() if case.job == "triangles"]
    assert [line.partition(":")[0] for line in done.out.splitlines()] == sorted(wanted)
    assert "kron-22: ready" in done.out
    assert not done.records


def test_the_suite_checks_its_recorded_answers(run):
    Path("web-cnr-2000").write_text("1 2\n2 3\n1 3\n")
    done = run("-m", "experiment=suite", "case='task=triangles data=web-cnr-2000'")
    assert "the recorded answer is 20977629" in done.out
    assert statuses(done) == ["wrong"]


def test_failures_become_rows_and_the_sweep_goes_on(run, tricks, wandb_runs):
    done = run(
        *tricks, "task.does=exhaust,drift,raise,crash,hang,work", "repeats=1", "time_limit=0.2", "logger=offline"
    )
    assert statuses(done) == ["out of memory", "wrong", "fault", "fault", "timeout", "unchecked"]
    assert not done.succeeded
    assert "FAULT: RuntimeError: CUDA error" in done.out
    process = dict(calls())
    assert process["exhaust"] == process["raise"] != process["crash"]
    failed = {logged.config["task.does"]: logged.exit_code for logged in wandb_runs() if logged.kind == "job"}
    assert failed == {"exhaust": 1, "drift": 1, "raise": 1, "crash": 1, "hang": 1, "work": 0}


def test_refused_plans_absent_data_and_slow_calls_become_rows(run):
    done = run("-m", "data=absent,kron-4", "plan.matrix=p,null", "time_limit=0.00001", "report.figure=none")
    assert statuses(done) == ["no data", "no data", "skipped", "timeout"]
    assert "killed" not in done.out


def test_plans_that_disagree_are_reported_and_the_majority_stands(run, tricks):
    done = run(*tricks, "task.does=slip", "plan.subwarp=1,2,4", "repeats=1", "check=false")
    assert not done.succeeded
    assert "DISAGREES" in done.out
    assert "with plan.subwarp=1" in done.out
    assert [cell == "disagrees" for cell in Report.load("results/tricks").tables[0].rows[0][1:]] == [True, False, False]


def test_a_graph_is_loaded_once_and_samples_are_kept(run):
    done = run(
        "-m",
        "task=triangles",
        "plan.subwarp=1,2",
        "data=kron-3,kron-2",
        "repeats=3",
        "total=true",
        "report.figure=none",
    )
    assert ["read" in record.phases for record in done.records] == [True, False, True, False]
    assert {(len(record.search), len(record.total)) for record in done.records} == {(3, 3)}


def test_total_time_keeps_ids_with_gaps(run, tmp_path):
    (path := tmp_path / "gaps.txt").write_text("5 9\n9 20\n20 5\n20 31\n")
    (record,) = run("task=label-sum", f"data={path}", "repeats=1", "total=true").records
    assert (record.status, record.answer) == ("unchecked", sum(range(32)) - (5 + 9 + 20 + 31) + 4 * 5)


def test_total_time_keeps_labels(run):
    Path("data.graph").write_text("t 3 2\nv 0 0 1\nv 1 1 2\nv 2 1 1\ne 0 1\ne 1 2\n")
    Path("query.graph").write_text("t 2 1\nv 0 0 1\nv 1 1 1\ne 0 1\n")
    (record,) = run("task=embeddings", "task.pattern=query.graph", "data=data.graph", "total=true").records
    assert (record.status, record.answer, len(record.total)) == ("unchecked", 1, 1)


def test_jobs_run_again_only_when_their_code_or_data_changed(run, tricks):
    def computed(*more):
        before = len(calls()) if Path("calls.txt").exists() else 0
        run(*tricks, "data=graph.txt", "task.does=work,exhaust", "repeats=0", *more)
        return [does for does, _ in calls()[before:]]

    Path("graph.txt").write_text("1 2\n")
    assert computed() == ["work", "exhaust"]
    assert computed() == []
    assert computed("retry=true") == ["exhaust"]
    Path("graph.txt").write_text("1 2\n2 3\n")
    assert computed() == ["work", "exhaust"]
    Path(tricks[2], "plot.py").write_text("IMPORTED = False\n")
    assert computed() == []
    Path(tricks[2], "helper.py").write_text("CHANGED = True\n")
    assert computed() == ["work", "exhaust"]
    assert Report.load("results/tricks").records[0].answer == 2
    assert len(list(Path("results/tricks/superseded/records").iterdir())) == 5


def test_a_killed_sweep_finishes_with_no_job_lost_or_repeated(run, tricks, wandb_runs):
    arguments = [*tricks, "task.does=work,huge,hang,last", "repeats=0", "logger=offline"]
    with subprocess.Popen([sys.executable, "-m", "gpm", *arguments]) as first:
        while first.poll() is None and not (Path("calls.txt").exists() and len(calls()) == 3):
            time.sleep(0.05)
        first.kill()
    Path("go").touch()
    for _ in range(2):
        assert statuses(run(*arguments)) == ["unchecked"] * 4
    assert [does for does, _ in calls()] == ["work", "huge", "hang", "hang", "last"]
    assert sorted(logged.kind for logged in wandb_runs()) == ["job"] * 4 + ["report"]


def test_wandb_gets_plans_exact_counts_and_the_report(run, tricks, wandb_runs):
    run("-m", "task=triangles", "data=kron-4", "plan.subwarp=1,2", "name=pair", "logger=offline")
    run(*tricks[1:-1], "task.does=huge", "logger=offline")
    runs = wandb_runs()
    jobs = [logged for logged in runs if (logged.group, logged.kind) == ("pair", "job")]
    assert {(job.config["plan.subwarp"], job.config["plan.order"]) for job in jobs} == {(1, "degree"), (2, "degree")}
    assert {job.logged["answer"] for job in jobs} == {gpm.count_triangles(gpm.load("kron-4"))}
    (report,) = (logged for logged in runs if logged.kind == "report")
    assert report.group == "pair"
    assert {"tables/search", "figures/bars"} <= {key.partition(".")[0] for key in report.logged}
    assert "artifact" in report.entries
    assert [logged.logged["answer_exact"] for logged in runs if logged.group == "tricks"] == [str(10**70 + 1)]
    assert not any({"stats", "environment"} & logged.entries for logged in runs)


def test_each_wandb_project_gets_the_runs_once(run, wandb_runs):
    sweep = ["-m", "data=kron-4", "repeats=0", "logger=offline", "+logger.group=mine", "+logger.tags=[a]", "name=w"]
    for project in ("first", "second", "first"):
        run(*sweep, f"logger.project={project}")
    logged = sorted((each.project, each.kind, each.group, each.tags) for each in wandb_runs())
    assert logged == [(project, kind, "mine", ["a"]) for project in ("first", "second") for kind in ("job", "report")]


@pytest.mark.parametrize(
    ("variables", "settings"),
    [({"WANDB_TAGS": "t" * 70}, []), ({}, [f"+logger.tags=[{'t' * 70}]"]), ({}, ["logger.project=a/b"])],
)
def test_what_wandb_refuses_is_refused_before_any_job(run, monkeypatch, variables, settings):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(GpmError, match=r"W&B: .*(64 characters|project name)"):
        run("-m", "data=kron-4", "logger=offline", *settings)
    assert not list(Path().glob("results/*/records/*"))


def test_swept_ways_of_measuring_are_jobs_of_their_own(run):
    right = gpm.count_triangles(gpm.load("kron-4"))
    done = run("-m", "task=triangles", "data=kron-4", f"expect={right},5", "counters=true,false", "repeats=0")
    found = [(r.settings["expect"], r.settings["counters"], r.status, bool(r.counters)) for r in done.records]
    assert found == [(right, True, "ok", True), (right, False, "ok", False)] + [
        (5, counters, "wrong", False) for counters in (True, False)
    ]


def test_pattern_files_of_one_name_are_different_questions(run):
    for folder, edges in ("a", "0 1\n1 2\n"), ("b", "0 1\n1 2\n0 2\n"):
        Path(folder).mkdir()
        Path(folder, "query.txt").write_text(edges)
    done = run("-m", "task=subgraphs", "data=kron-4", "task.pattern=a/query.txt,b/query.txt", "repeats=0")
    graph = igraph.Graph(gpm.load("kron-4").edges.tolist())
    wedges = sum(degree * (degree - 1) // 2 for degree in graph.degree())
    assert [(record.status, record.answer) for record in done.records] == [
        ("unchecked", wedges),
        ("unchecked", len(graph.list_triangles())),
    ]
    assert "disagrees" not in done.out


@pytest.mark.parametrize(
    ("result", "agree"),
    [
        ("np.arange(graph.num_vertices) % (plan['subwarp'] + 1)", False),
        ("np.array(list('ab'), object)[np.arange(graph.num_vertices) // plan['subwarp'] % 2]", False),
        ("graph.ids[plan['subwarp'] :][:3]", True),  # Plans may find different sets of vertices of one size.
        ("np.roll(graph.ids, plan['subwarp'])", True),
    ],
)
def test_plans_must_agree_on_a_value_for_each_vertex(run, own_task, result, agree):
    task = own_task(f"import numpy as np\ndef task(graph, plan=dict(subwarp=1)):\n    return {result}")
    done = run("-m", *task, "data=kron-4", "plan.subwarp=1,2", "repeats=1", "report.figure=none")
    assert statuses(done) == ["unchecked", "unchecked" if agree else "wrong"]


def test_a_broken_intersection_is_refused_even_alone(run):
    Path("blind.py").write_text(
        "import gpm\nfrom gpm.kernels.lanes import jit\n"
        "@jit\ndef open_list(index, vertex, live):\n    return (vertex,)\n"
        "@jit\ndef contains(cursor, keys, live):\n    return live & ~live, cursor\n"
        "blind = gpm.Intersection('blind', lambda lists: (lists.ptr, lists.items), open_list, contains)\n"
    )
    with pytest.raises(GpmError, match=r"the intersection 'blind' .* found 0"):
        run("--config-dir", ".", "task=triangles", "data=kron-4", "plan.intersect=blind")


@pytest.mark.parametrize("damage", [b"", b"\xff\xfe{", b"[]", b'{"format":2,"settings":null}'])
def test_a_damaged_record_is_set_aside_and_measured_again(run, damage):
    sweep = ("-m", "task=triangles", "data=kron-4", "repeats=0", "name=damaged")
    (first,) = run(*sweep).records
    (path,) = Path("results/damaged/records").iterdir()
    path.write_bytes(damage)
    (second,) = run(*sweep).records
    assert (second.status, second.answer) == ("unchecked", first.answer)
    assert [kept.read_bytes() for kept in Path("results/damaged/superseded/records").iterdir()] == [damage]


def test_baselines_agree_with_gpm(run):
    Path("gaps.txt").write_text("0 1\n1 2\n0 2\n2 3\n0 3\n1 3\n3 5\n")
    tasks = "task=triangles,cliques,maximal-cliques,maximum-clique,core-numbers"
    settings = ["data=gaps.txt", "read.num_vertices=7", "repeats=0", "report.figure=none"]
    done = run("-m", tasks, "solver=gpm,igraph,networkit,networkx", *settings)
    assert done.succeeded, done.out
    assert statuses(done).count("ok") == 17
    assert statuses(done).count("unavailable") == 3


def test_each_timed_call_of_core_numbers_peels():
    graph = gpm.load("kron-4")
    with patch.object(order, "peel", wraps=order.peel) as peel:
        assert statistics.core_numbers(graph).tolist() == statistics.core_numbers(graph).tolist()
    assert peel.call_count == 2


def test_igraph_agrees_on_patterns_listings_and_vertices(run):
    done = run("-m", "experiment=tasks", "size=smoke", "data=kron-5", "repeats=0")
    assert statuses(done) == ["ok"] * 12 and all(record.answer for record in done.records)
    assert len({repr((record.question, record.answer)) for record in done.records}) == 6
    for solver in "gpm", "igraph":
        run("task=list-maximal-cliques", "data=kron-5", f"solver={solver}", f"output={solver}.txt")
    assert sorted(Path("gpm.txt").read_text().splitlines()) == sorted(Path("igraph.txt").read_text().splitlines())


def test_an_external_program_is_a_row(run, tmp_path):
    (tmp_path / "solver").mkdir()
    Path("rival.py").write_text(
        "import sys\nprint(f'cliques: {len(open(sys.argv[1]).readlines()):,} for {sys.argv[2]}; search: 2.5 ms')"
    )
    solver = {"defaults": ["command"], "run": [sys.executable, "rival.py", "{edges}", "{k}"], "unit": "ms"}
    solver |= {"answer": r"cliques: ([\d,]+) for 2", "time": r"search: ([\d.]+) ms"}
    Path("solver/rival.yaml").write_text(json.dumps(solver))
    done = run(
        "-m",
        "--config-dir",
        ".",
        "task.k=2",
        "data=kron-8",
        "solver=gpm,rival",
        "report.baseline=rival",
        "report.figure=none",
    )
    ours, theirs = done.records
    assert theirs.answer == ours.answer > 1000
    assert theirs.search == [0.0025] * 5
    assert "rival ran on" in done.out


def test_a_baseline_stands_once_in_a_sweep_over_plans(run):
    done = run("-m", "task=triangles", "data=kron-4", "solver=gpm,igraph", "plan.subwarp=1,4", "report.figure=none")
    assert done.succeeded
    assert sorted(record.settings["solver"] for record in done.records) == ["gpm", "gpm", "igraph"]


def test_two_jobs_never_share_an_output(run):
    sweep = ("-m", "task=list-cliques", "task.k=2,3", "data=kron-4", "overwrite=true", "report.figure=none")
    with pytest.raises(GpmError, match="two jobs would write"):
        run(*sweep, "output=cliques.txt")
    assert run(*sweep, "output=k${task.k}.txt").succeeded
    assert [len(Path(f"k{k}.txt").read_text().splitlines()[0].split()) for k in (2, 3)] == [2, 3]


def test_a_mistyped_baseline_is_refused(run):
    with pytest.raises(GpmError, match="no column 'nope'"):
        run("-m", "task=triangles", "data=kron-4", "plan.subwarp=1,2", "report.baseline=nope")


def test_patterns_by_name_edges_and_file(run):
    path = Path("my pattern, edited.txt").resolve()
    path.write_text("0 1\n1 2\n")
    sweep = ("-m", "task=subgraphs", "data=kron-4", "report.figure=none")
    answers = [run(*sweep, f"task.pattern={pattern}", "name=p").out for pattern in ("path3", "[[0,1],[1,2]]", path)]
    wedges = sum(degree * (degree - 1) // 2 for degree in gpm.load("kron-4").degrees.tolist())
    assert all(f"-> {wedges:,} subgraphs in" in out for out in answers)
    path.write_text("0 1\n")
    done = run(*sweep, f"task.pattern={path}", "name=p")
    assert f"-> {gpm.load('kron-4').num_edges} subgraphs in" in done.out
    assert path.name in {
        record.settings["task.pattern"] for record in done.records if isinstance(record.settings["task.pattern"], str)
    }
    assert f"{2 * wedges:,} embeddings" in run("task=embeddings", "task.pattern=path3", "data=kron-4").out
