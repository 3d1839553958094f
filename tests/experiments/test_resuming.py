"""Jobs that are killed and go on, alone and under torchrun, and jobs under a memory budget."""

import os
import socket
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import igraph
import numpy as np
import pytest

from gpm.errors import GpmError
from gpm.experiments import records
from gpm.experiments.measure import loading
from gpm.experiments.measure.checkpoints import SMALLEST_EDGES

# gpm's own functions, in a process that is killed once, just after it has stored a shard. Where the file
# "kill RANK command" exists, the victim is that rank's command; with "kill RANK worker", it is its computing process.
MORTAL = """
import os, time
from pathlib import Path
from gpm import count_cliques, list_cliques
from gpm.runtime.checkpoint import Checkpoint

def write(self, progress, write=Checkpoint.write):
    write(self, progress)
    for victim, process in {"command": os.getppid(), "worker": os.getpid()}.items():
        if (order := Path(f"kill {os.environ.get('RANK', 0)} {victim}")).exists():
            order.unlink()
            os.kill(process, 9)
            time.sleep(60)

Checkpoint.write = write
"""


@pytest.fixture
def triangles():
    """Those of graph.txt, which is just large enough to get a checkpoint unasked."""
    edges = np.random.default_rng(0).integers(1000, size=(SMALLEST_EDGES + 200, 2))
    np.savetxt("graph.txt", edges, "%d")
    Path("mine").mkdir()
    Path("mine/mortal.py").write_text(MORTAL)
    return sorted(tuple(sorted(three)) for three in igraph.Graph(edges.tolist()).simplify().list_triangles())


def listed():
    return sorted(map(tuple, np.loadtxt("found.txt", int).tolist()))


def leftovers():
    return [*Path().glob("results/*/checkpoints/*"), *Path().glob(".found.txt*")]


def test_a_killed_listing_goes_on_and_is_not_timed(run, triangles, wandb_runs):
    job = ["--config-dir", "mine", "task=list-cliques", "task.k=3", "data=graph.txt", "output=found.txt", "repeats=2"]
    job.append("task._target_=mortal.list_cliques")
    Path("kill 0 command").touch()
    assert subprocess.run([sys.executable, "-m", "gpm", *job]).returncode == -9
    assert leftovers() and not Path("found.txt").exists()

    done = run(*job, "logger=offline")
    assert listed() == triangles
    (record,), (logged,) = done.records, wandb_runs()
    assert (record.answer, record.resumed, record.search) == (len(triangles), True, [])
    assert "unfit for timing" in done.out
    assert logged.logged["resumed"] and not any(key.startswith(("search", "phases")) for key in logged.logged)
    assert not leftovers()


def test_a_named_checkpoint_stays_and_is_one_jobs(run):
    job = ["-m", "task=triangles", "checkpoint=my folder", "name=kept", "repeats=0"]
    (first,) = run(*job, "data=kron-4").records
    (again,) = run(*job, "data=kron-4", "time_limit=99").records
    assert (first.resumed, again.resumed, again.answer) == (False, True, first.answer)
    with pytest.raises(GpmError, match="is of another graph"):
        run("task=triangles", "checkpoint=my folder", "data=kron-3")


def test_only_a_large_job_gets_a_checkpoint_unasked(run, triangles):
    Path("results/runs").mkdir(parents=True)
    Path("results/runs/checkpoints").write_text("a file, so that no checkpoint can be written")
    assert run("task=triangles", "data=kron-4").succeeded
    assert run("task=triangles", "data=graph.txt", "checkpoint=false", f"expect={len(triangles)}").succeeded
    with pytest.raises(GpmError, match="cannot write the checkpoint"):
        run("task=triangles", "data=graph.txt")


@pytest.mark.parametrize(("workers", "killed", "victim"), [(2, "count", "worker"), (3, "list", "command")])
def test_workers_share_jobs_and_survive_a_kill(triangles, workers, killed, victim):
    cases = {"count": "task=cliques task.k=3", "list": "task=list-cliques task.k=3 output=found.txt"}
    cases[killed] += f" task._target_=mortal.{killed}_cliques"
    cases["list" if killed == "count" else "count"] += " plan.subwarp=2"  # The team runs the default plan too.
    swept = [*sorted(cases.values(), key=lambda case: "mortal" in case), "task=core-numbers", "task.k=0"]
    Path(f"kill {workers - 1} {victim}").touch()
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    torchrun = f"--nproc-per-node {workers} --max-restarts 1 --master-addr 127.0.0.1 --master-port {port}"
    sweep = "-m --config-dir mine data=graph.txt name=team repeats=2 logger=none report.figure=none"
    command = [*f"-m torch.distributed.run {torchrun} -m gpm {sweep}".split(), "case=" + ",".join(map(repr, swept))]
    done = subprocess.run(
        [sys.executable, *command],
        env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"},
        capture_output=True,
        text=True,
        timeout=300,
    )

    assert done.stdout.count("4 jobs: 1 ok, 1 unchecked, 2 invalid") == 1, done.stdout + done.stderr
    whole, resumed, unshared, mistaken = records.read(Path("results/team"))
    assert listed() == triangles
    assert whole.answer == resumed.answer == len(triangles)
    assert [(record.resumed, len(record.search)) for record in (whole, resumed)] == [(False, 2), (True, 0)]
    assert whole.settings["workers"] == workers
    assert "cannot be shared" in unshared.message and "k must be" in mistaken.message
    assert not leftovers()


def test_a_graph_over_the_budget_is_streamed(run, triangles):
    (record,) = run("task=triangles", "data=graph.txt", "plan.memory=200000", "total=true", "checkpoint=false").records
    assert (record.answer, record.plan["blocks"], len(record.total)) == (len(triangles), True, 1)


@pytest.mark.parametrize(("plan", "arguments"), [({}, {"memory": 9}), ({"blocks": False}, {})])
def test_a_budget_bounds_the_loading_unless_blocks_are_off(plan, arguments):
    job = SimpleNamespace(shards=True, read=SimpleNamespace(target="gpm.load"), plan=plan | {"memory": 9})
    assert loading._budget(job) == arguments
