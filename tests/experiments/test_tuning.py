"""Searches for the best plan: the preset `tune`, files of plans, and Hydra's sweeper plugins."""

import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from gpm.errors import GpmError

# A task that reports its own time. The best plan needs a second pass, since `pivot` helps only with four warps.
LANDSCAPE = """
    import gpm
    from gpm.experiments.solvers import SelfTimed
    from gpm.runtime.context import Context

    def task(graph, plan=None):
        defaults = dict(method="orient", warps=1, order="degree")
        ran = gpm.Plan.of(plan).complete("this", Context.begin(graph.device), **defaults)
        seconds = {1: 8, 2: 7, 4: 5, 8: 0.1}[ran.warps] + (ran.method == "pivot") * (-2 if ran.warps == 4 else 1)
        return SelfTimed(7 + (ran.warps == 8), seconds)
"""
SWEEPER = """
from hydra._internal.core_plugins.basic_sweeper import BasicSweeper

class Other(BasicSweeper):
    def sweep(self, arguments):
        print("measures", [job.return_value for batch in super().sweep(arguments) for job in batch])
"""


def test_tuning_saves_the_fastest_right_plan_and_a_job_takes_it(run, own_task):
    task = [*own_task(LANDSCAPE), "data=kron-3"]
    done = run("experiment=tune", *task, "repeats=0", "plan.order=degeneracy")
    assert not done.succeeded and "WRONG" in done.out  # Eight warps are fastest, and give another answer.
    path, best = Path("results/tune/plans/own-kron-3.yaml"), {"order": "degeneracy", "warps": 4, "method": "pivot"}
    assert yaml.safe_load(path.read_text()) == best
    assert "order=degeneracy" in (out := run(*task, f"plan={path}").out) and "time      3.00 s" in out
    assert "time      9.00 s" in run(*task, f"plan={path}", "plan.warps=1").out


def test_tuning_passes_a_missing_graph_and_stops_when_its_time_is_up(run, own_task):
    done = run("experiment=tune", *own_task(LANDSCAPE), "data=absent,kron-3", "repeats=0", "tune.seconds=1e-9")
    assert len(done.records) == 2 and not done.succeeded
    assert "No plan is saved for task=own data=absent" in done.out and "The time ran out" in done.out


@pytest.mark.parametrize(("text", "message"), [("- 4", "must hold a plan's fields"), ("warp: 4", "no field 'warp'")])
def test_a_file_that_is_no_plan_is_refused(run, text, message):
    Path("my plan.yaml").write_text(text)
    with pytest.raises(GpmError, match=message):
        run("data=kron-3", "plan=my plan.yaml")


def test_a_sweeper_plugin_gets_each_jobs_measure(own_task):
    Path("hydra_plugins").mkdir()
    Path("hydra_plugins/other.py").write_text(SWEEPER)
    sweep = [sys.executable, "-m", "gpm", "-m", "hydra.sweeper._target_=hydra_plugins.other.Other", "logger=none"]
    sweep += [*own_task(LANDSCAPE), "data=kron-3", "plan.warps=1,4,8", "repeats=0", "report.figure=none"]
    done = subprocess.run(sweep, capture_output=True, text=True)
    assert "measures [8000.0, 5000.0, inf]" in done.stdout, done.stderr
    assert "The best job is task=own data=kron-3 plan.warps=4" in done.stdout
