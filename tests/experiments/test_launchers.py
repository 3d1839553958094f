"""Sweeps on several workers: this machine's, and those of Hydra's submitit launcher."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch

from gpm.errors import GpmError
from gpm.experiments import records
from gpm.experiments.report import Report
from gpm.experiments.sweep import launchers


def calls():
    return [line.split() for line in Path("calls.txt").read_text().splitlines()] if Path("calls.txt").exists() else []


def test_a_sweep_through_submitit_is_compared_logged_and_reported_as_one(run, tricks, wandb_runs):
    sweep = [*tricks, "task.does=slip", "repeats=0", "logger=offline"]
    done = run(*sweep, "plan.subwarp=2,1", "hydra/launcher=submitit_local")
    assert len({process for _, process in calls()}) == 2
    assert len(calls()) == 3  # The default plan runs once for both.
    assert not done.succeeded
    assert [record.status for record in done.records] == ["unchecked", "wrong"]
    assert [record.settings["plan.subwarp"] for record in Report.load("results/tricks/report").records] == [2, 1]

    assert "(done earlier)" in run(*sweep, "plan.subwarp=2", "hydra/launcher=submitit_local").out
    assert len(calls()) == 3
    assert sorted(logged.exit_code for logged in wandb_runs() if logged.kind == "job") == [0, 1]


def test_a_preempted_job_is_queued_again(run, tricks):
    done = run(*tricks, "task.does=preempt", "repeats=0", "hydra/launcher=submitit_local")
    assert [record.status for record in done.records] == ["unchecked"]
    assert len({process for _, process in calls()}) == 2


def test_the_slurm_config_asks_for_a_gpu_a_job(run, monkeypatch, tmp_path):
    """With stand-ins for Slurm's programs, of which sbatch keeps the script and refuses it."""
    for program in ("srun", "sbatch"):
        Path(program).write_text('#!/bin/sh\ncp "$1" script.sh; echo no such partition >&2; exit 1\n')
        Path(program).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    with pytest.raises(GpmError, match="no such partition"):
        run("task.k=3,4", "hydra/launcher=slurm", "hydra.launcher.partition=big")
    script = Path("script.sh").read_text()
    assert all(f"#SBATCH --{option}" in script for option in ("gres=gpu:1", "partition=big", "array=0-1", "requeue"))


@pytest.mark.skipif(torch.cuda.device_count() == 1, reason="needs two GPUs, or none")
def test_local_workers_run_side_by_side_and_ctrl_c_fails_no_job(run, tricks, wandb_runs):
    arguments = [*tricks, "task.does=hang,work,huge", "repeats=0", "gpus=2", "logger=offline"]
    with subprocess.Popen([sys.executable, "-m", "gpm", *arguments], stderr=subprocess.PIPE, text=True) as first:
        while first.poll() is None and len(records.read(Path("results/tricks"))) < 2:
            time.sleep(0.05)
        first.send_signal(signal.SIGINT)
        complaint = first.communicate()[1]
    assert first.returncode == 130, complaint
    process = dict(calls())
    assert process["hang"] != process["work"] == process["huge"]

    Path("go").touch()
    done = run(*arguments[:-2], "logger=offline")
    assert done.succeeded
    assert [record.settings["task.does"] for record in done.records] == ["hang", "work", "huge"]
    assert sorted(does for does, _ in calls()) == ["hang", "hang", "huge", "work"]
    assert sorted(logged.kind for logged in wandb_runs()) == ["job"] * 3 + ["report"]


def test_each_worker_gets_a_visible_gpu_of_its_own(monkeypatch):
    three = SimpleNamespace(call=lambda function: 3)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "5,2,7")
    assert launchers._other_gpus("all", three) == ["2", "7"]
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES")
    assert launchers._other_gpus(2, three) == ["1"]
    with pytest.raises(GpmError, match="this machine shows 3"):
        launchers._other_gpus(4, three)
