"""No job overwrites an input, and a job that is "ok" has its own result in its output."""

import csv
import os
import pkgutil
import subprocess
import sys
import time
from contextlib import contextmanager
from itertools import combinations
from pathlib import Path

import pytest

from gpm.errors import GpmError

K4 = "".join(f"{u} {v}\n" for u, v in combinations(range(4), 2))
SWEEP = ("-m", "repeats=0", "report.figure=none")
# With HOLD=N, the Nth call makes the file `held` and waits for a file `go`.
HELD = """
import os, time
from pathlib import Path
import gpm

calls = []

def task(graph):
    calls.append(graph)
    if os.environ.get("HOLD") == str(len(calls)):
        Path("held").touch()
        while not Path("go").exists():
            time.sleep(0.02)
    return gpm.count_triangles(graph)
"""


@pytest.fixture(autouse=True)
def k4():
    Path("graphs").mkdir()
    Path("graphs/k4.txt").write_text(K4)


@contextmanager
def held(call, *arguments):
    """Another command, while it is inside that call of its task."""
    command = [sys.executable, "-m", "gpm", *arguments, "logger=none"]
    with subprocess.Popen(command, env=os.environ | {"HOLD": str(call)}) as process:
        try:
            while not Path("held").exists():
                assert process.poll() is None
                time.sleep(0.02)
            yield process
        finally:
            Path("go").touch()


def rows(path):
    with Path(path).open(newline="") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize(
    "arguments",
    [
        "data=k4 output=graphs/k4.txt",
        "data=soft.txt output=graphs/k4.txt",
        "data=graphs/k4.txt output=soft.txt",
        "data=hard.txt output=graphs/k4.txt",
        "data=graphs/k4.txt output=folder/k4.txt",
        "data=~/graphs/k4.txt output=graphs/../graphs/k4.txt",
        "task=subgraphs task.pattern=k4.txt output=graphs/k4.txt",
        "task=subgraphs read.labels=soft.txt output=graphs/k4.txt",
        "+task.more=[[graphs/k4.txt]] output=graphs/k4.txt",
        "solver=command solver.answer=x solver.run=[count,'--input=hard.txt'] output=graphs/k4.txt",
        "-m data=kron-4,k4 output=graphs/k4.txt",
    ],
)
def test_no_route_leads_an_output_to_an_input(run, monkeypatch, tmp_path, arguments):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("GPM_DATA", "graphs")
    monkeypatch.setattr("gpm.experiments.sweep.worker.Worker.call", call_here)
    Path("soft.txt").symlink_to("graphs/k4.txt")
    Path("hard.txt").hardlink_to("graphs/k4.txt")
    Path("folder").symlink_to("graphs")
    with pytest.raises(GpmError, match="is the input"):
        run(*arguments.split(), "overwrite=true")
    assert Path("graphs/k4.txt").read_text() == K4


def call_here(worker, function, *arguments):
    """The shared worker has the environment of an earlier test."""
    return pkgutil.resolve_name(function)(*arguments)


def test_no_job_overwrites_the_input_of_another(run):
    cases = "case='data=kron-4 output=graphs/k4.txt','data=graphs/k4.txt output=other.txt'"
    with pytest.raises(GpmError, match="is the input of a job of this sweep"):
        run(*SWEEP, cases, "overwrite=true")
    run(*SWEEP, "data=kron-4", "name=a")
    with pytest.raises(GpmError, match="which this sweep rewrites"):
        run(*SWEEP, "task=skyline", "data=results/a/report/jobs.csv", "name=a")


def test_a_job_is_skipped_only_while_its_output_is_its_own(run):
    def count(k, *more):
        done = run(*SWEEP, "data=graphs/k4.txt", f"task.k={k}", "output=count.csv", f"name=k{k}", *more)
        return done.succeeded, "done earlier" in done.out, rows("count.csv")[1]

    assert count(3) == (True, False, ["4"])
    assert count(3) == (True, True, ["4"])
    assert count(3, "time_limit=99") == (True, False, ["4"])
    assert count(4, "overwrite=true") == (True, False, ["1"])
    assert count(3) == (False, False, ["1"])
    assert count(3, "overwrite=true") == (True, False, ["4"])


def test_a_job_that_fails_leaves_the_output_alone(run):
    Path("count.csv").write_text("mine")
    assert not run("data=graphs/k4.txt", "expect=2", "output=count.csv", "overwrite=true").succeeded
    assert [(path.name, path.read_text()) for path in Path().glob("*count*")] == [("count.csv", "mine")]


def test_a_sweep_that_is_killed_in_a_timed_call_goes_on(run, own_task):
    sweep = ["-m", *own_task(HELD), "data=graphs/k4.txt", "repeats=1", "output=count.csv"]
    with held(2, *sweep) as first:
        first.kill()
        first.wait()
    assert run(*sweep).succeeded
    assert [(path.name, rows(path)) for path in Path().glob("*count*")] == [("count.csv", [["own"], ["4"]])]


def test_a_second_command_is_refused_the_output_and_waits_for_the_job(run, own_task):
    job = [*own_task(HELD), "data=graphs/k4.txt"]
    with held(1, *job, "output=first.csv") as first:
        with pytest.raises(GpmError, match="another command is writing first"):
            run("data=kron-4", "output=first.csv", "overwrite=true")
        again = [sys.executable, "-m", "gpm", *job, "output=second.csv", "logger=none"]
        with subprocess.Popen(again, stderr=subprocess.PIPE, text=True) as second:
            assert any("Waiting for it to end" in line for line in second.stderr)
            Path("go").touch()
    assert (first.returncode, second.returncode) == (0, 0)
    assert rows("first.csv") == rows("second.csv") == [["own"], ["4"]]


def test_a_listing_in_csv_has_a_header(run):
    Path("paid.csv").write_text("source,target\nann,bo\n")
    Path("query.csv").write_text("source,target\npayer,=bank\n")
    run("task=list-subgraphs", "task.pattern=query.csv", "data=paid.csv", "read.directed=true", "output=paid-by.csv")
    assert rows("paid-by.csv") == [["payer", "'=bank"], ["ann", "bo"]]

    run("task=list-cliques", "task.k=3", "data=paid.csv", "output=none.csv")
    assert rows("none.csv") == [["vertex_1", "vertex_2", "vertex_3"]]

    Path("tailed.txt").write_text("1 2\n2 3\n1 3\n3 4\n")
    run("task=list-maximal-cliques", "data=tailed.txt", "output=maximal.csv")
    header, *cliques = rows("maximal.csv")
    assert (header, sorted(cliques)) == (["vertex_1", "vertex_2", "vertex_3"], [["1", "2", "3"], ["3", "4", ""]])


def test_an_array_with_a_value_for_each_vertex_is_written_beside_the_ids(run, own_task):
    run(*own_task("def task(graph):\n    return graph.ids % 2"), "data=graphs/k4.txt", "output=odd.csv")
    assert rows("odd.csv") == [["vertex", "own"], ["0", "0"], ["1", "1"], ["2", "0"], ["3", "1"]]
