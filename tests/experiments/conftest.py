"""The command, run in an empty folder. One worker serves most tests, as it serves the jobs of a sweep."""

import json
import os
import re
import struct
import textwrap
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest

import gpm
from gpm.experiments import records
from gpm.experiments.cli import command
from gpm.experiments.sweep.worker import Worker

# Tasks that misbehave on request. Each call leaves a line in calls.txt.
TRICKS = """
import os, signal, time
from pathlib import Path
import torch
import helper

def trick(graph, does, plan=None):
    with open("calls.txt", "a") as calls:
        print(does, os.getpid(), file=calls)
    if does == "crash":
        os.kill(os.getpid(), 9)
    if does == "raise":
        raise RuntimeError("CUDA error: an illegal memory access was encountered")
    if does == "exhaust":
        raise torch.OutOfMemoryError("CUDA out of memory")
    while does == "hang" and not Path("go").exists():
        time.sleep(0.05)
    if does == "preempt" and len(Path("calls.txt").read_text().splitlines()) == 1:
        for number, pause in (signal.SIGTERM, 1), (signal.SIGUSR2, 60):  # As Slurm sends them, to every process.
            os.kill(os.getppid(), number)
            os.kill(os.getpid(), number)
            time.sleep(pause)
    if does == "drift":
        return len(Path("calls.txt").read_text())
    if does == "huge":
        return 10**70 + 1
    return graph.num_edges + (does == "slip" and plan == {"subwarp": 1})
"""


@pytest.fixture(scope="session")
def worker():
    with closing(Worker()) as shared:
        yield shared


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(Path(gpm.__file__).parents[1]), prepend=os.pathsep)
    monkeypatch.setenv("HYDRA_FULL_ERROR", "1")
    monkeypatch.delenv("WANDB_SERVICE", raising=False)  # or a killed command would leave its run open in our service


@pytest.fixture(scope="session", autouse=True)
def private_caches(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in ("GPM_CACHE", "WANDB_CACHE_DIR", "WANDB_CONFIG_DIR", "WANDB_DATA_DIR"):
            patch.setenv(name, str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def run(worker, capsys):
    """Run the command, without W&B unless a logger is named."""

    def run(*arguments):
        quiet = [] if any(argument.startswith("logger=") for argument in arguments) else ["logger=none"]
        succeeded = command.run([*arguments, *quiet], worker)
        stored = [record for folder in Path("results").glob("*") for record in records.read(folder)]
        return SimpleNamespace(succeeded=succeeded, records=stored, **capsys.readouterr()._asdict())

    return run


@pytest.fixture(scope="session")
def tricks(tmp_path_factory):
    """The arguments of a sweep over the misbehaving task."""
    folder = tmp_path_factory.mktemp("tricks")
    (folder / "task").mkdir()
    (folder / "task" / "trick.yaml").write_text("_target_: tricks.trick\ndoes: work\n")
    (folder / "helper.py").touch()
    (folder / "tricks.py").write_text(TRICKS)
    return ["-m", "--config-dir", str(folder), "task=trick", "data=kron-4", "name=tricks", "report.figure=none"]


@pytest.fixture
def own_task(request):
    """Define a task in a config folder, and return the arguments that choose it. The source defines `task`."""

    def define(source, config=""):
        module = re.sub(r"\W", "_", request.node.name)  # The worker keeps the modules that earlier tests imported.
        Path("mine/task").mkdir(parents=True, exist_ok=True)
        Path(f"mine/{module}.py").write_text(textwrap.dedent(source))
        Path("mine/task/own.yaml").write_text(f"_target_: {module}.task\n{config}")
        return ["--config-dir", "mine", "task=own"]

    return define


@pytest.fixture
def wandb_runs():
    """What the real client wrote: each offline run's header, config, history and exit code."""
    from wandb.proto.wandb_internal_pb2 import Record

    def entries(log):
        """A LevelDB-style log: blocks of 32 KiB that hold fragments, each after a header of 7 bytes."""
        at, entry = 7, b""
        while at + 7 <= len(log):
            if 32768 - at % 32768 < 7:
                at += 32768 - at % 32768
                continue
            _, size, kind = struct.unpack_from("<IHB", log, at)
            entry, at = entry + log[at + 7 : at + 7 + size], at + 7 + size
            if kind in (1, 4):
                yield Record.FromString(entry)
                entry = b""

    def read():
        runs = []
        for path in sorted(Path("results").glob("*/wandb/offline-run-*/*.wandb")):
            found = list(entries(path.read_bytes()))
            header = next(entry.run for entry in found if entry.HasField("run"))
            items = [item for entry in found for item in entry.history.item]
            run = SimpleNamespace(id=header.run_id, group=header.run_group, kind=header.job_type)
            run.project, run.name, run.tags = header.project, header.display_name, list(header.tags)
            run.config = {item.key: json.loads(item.value_json) for item in header.config.update}
            run.logged = {item.key or ".".join(item.nested_key): json.loads(item.value_json) for item in items}
            run.exit_code = next(entry.exit.exit_code for entry in found if entry.HasField("exit"))
            run.entries = {entry.WhichOneof("record_type") for entry in found}
            run.files = [file.path for entry in found for file in entry.artifact.manifest.contents]
            runs.append(run)
        return runs

    return read
