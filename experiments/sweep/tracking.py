"""Weights & Biases: one run for each job and one for the report, in one group for each sweep.

Each is logged exactly once to each project.
"""

import inspect
import json
import os
import re
import shutil
import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import Any
from unittest.mock import patch

from gpm.errors import InputError
from gpm.experiments.files import digest, exclusive, write_text
from gpm.experiments.job import Sweep
from gpm.experiments.records import Record
from gpm.experiments.report import Report
from gpm.experiments.report.grid import RECORDED
from gpm.experiments.report.metrics import TIMES
from gpm.experiments.text import spell

# The client's own telemetry is off, since its system monitor asks a cloud metadata address even when offline.
QUIET: dict[str, Any] = {
    "x_disable_stats": True,
    "x_disable_meta": True,
    "x_disable_machine_info": True,
    "x_save_requirements": False,
    "disable_git": True,
    "disable_code": True,
    "console": "off",
}
# These arguments of `wandb.init` are how gpm logs each job once and quietly, so a logger cannot set them.
RESERVED = {"id", "resume", "resume_from", "fork_from", "reinit", "config", "dir", "settings"}
MODES = ("offline", "online", "disabled")
LONGEST_NAME = 128  # W&B's limit for the name of a run or a group.


def prepare(sweep: Sweep) -> None:
    """Refuse settings that W&B would refuse, before any job runs.

    This also imports the client, while the worker is busy with its own imports.
    """
    if not (mode := sweep.logger["mode"]):
        return
    if mode not in MODES:
        raise InputError(f"logger.mode must be offline, online or null, not {mode!r}")
    wandb = _client()
    allowed = inspect.signature(wandb.init).parameters.keys() - RESERVED
    if unknown := sweep.logger.keys() - allowed:
        raise InputError(
            f"logger.{min(unknown)} cannot be set; a logger takes project, entity, group, name, tags, notes"
        )
    with _explained("Nothing has run. Correct the logger's settings or the WANDB_ variables."):
        settings = wandb.Settings(project=sweep.logger.get("project"), run_tags=sweep.logger.get("tags"))
        settings.update_from_env_vars(dict(os.environ))


def log_job(sweep: Sweep, record: Record, name: str) -> None:
    config = record.settings | {f"plan.{name}": value for name, value in record.plan.items()}
    config |= {"device": record.device, "code": record.code, "versions": record.versions}
    summary: dict[str, Any] = {"status": str(record.status), "message": record.message, "compile": record.compile}
    summary["resumed"] = record.resumed
    if record.answer is not None:
        summary["answer_exact"] = json.dumps(record.answer)  # W&B rounds large integers.
        if isinstance(record.answer, int | float) and abs(record.answer) < 2**63:
            summary["answer"] = record.answer
    summary |= {kind: median(times) for kind in TIMES if (times := getattr(record, kind))}
    summary |= {f"samples/{kind}": times for kind in TIMES if (times := getattr(record, kind))}
    for group in ("graph", "phases", "memory", "counters"):
        summary |= {f"{group}/{name}": value for name, value in getattr(record, group).items()}
    _log_once(sweep, record.id, name, "job", config, lambda run: run.log(summary), failed=not record.succeeded)


def log_report(sweep: Sweep, report: Report, folder: Path, figures: Sequence[Path]) -> None:
    """Log the tables with their numbers, every job, every timed call, the figures, and the folder as an artifact."""

    def log(run: Any) -> None:
        wandb = _client()
        header, *jobs = report.jobs()
        tables = {f"tables/{table.name}": _table(table.names, table.values()) for table in report.tables}
        tables |= {"jobs": _table(header, jobs), "samples": _samples(report)}
        run.log(tables | {f"figures/{path.stem}": wandb.Image(str(path)) for path in figures})
        name = re.sub(r"[^\w.-]", "-", f"report-{sweep.folder.name}", flags=re.ASCII)[:LONGEST_NAME]
        artifact = wandb.Artifact(name, type="report")
        for file in report.files(folder):
            artifact.add_file(str(file))
        run.log_artifact(artifact)

    _log_once(
        sweep, digest([sorted(record.id for record in report.records), sweep.layout]), "report", "report", {}, log
    )


def _samples(report: Report) -> Any:
    """A table with a row for each timed call."""
    names = list(dict.fromkeys(name for record in report.records for name in record.settings))
    rows = [
        [*map(record.settings.get, names), str(record.status), kind, number, seconds]
        for record in report.grid.records
        for kind in TIMES
        for number, seconds in enumerate(getattr(record, kind))
        if record.code != RECORDED
    ]
    return _table([*names, "status", "time", "sample", "seconds"], rows)


def _table(header: Sequence[str], rows: Sequence[Sequence[Any]]) -> Any:
    """W&B wants one type in a column, and no integer beyond 64 bits. A column of mixed types becomes text."""
    columns = []
    for cells in zip(*rows, strict=True):
        if all(cell is None or type(cell) in (int, float) for cell in cells):
            columns.append([float(cell) if cell and 2**63 <= abs(cell) < 1e308 else cell for cell in cells])
        else:
            columns.append([None if cell is None else spell(cell) for cell in cells])
    return _client().Table([name or "row" for name in header], [list(row) for row in zip(*columns, strict=True)])


def _log_once(
    sweep: Sweep,
    key: str,
    name: str,
    kind: str,
    config: dict[str, Any],
    log: Callable[[Any], None],
    failed: bool = False,
) -> None:
    """Log a run unless a marker file says that it is there. One that a kill cut short is replaced under its id."""
    if not (mode := sweep.logger["mode"]):
        return
    given = {field: value for field, value in sweep.logger.items() if value is not None}
    destination = [given | {"mode": None}, *map(os.environ.get, ("WANDB_ENTITY", "WANDB_BASE_URL"))]
    run_id, offline = digest([key, destination]), mode == "offline"
    marker = sweep.folder / "wandb" / "logged" / f"{mode}-{run_id}"
    with exclusive(marker.with_suffix(".lock")):
        if marker.exists():
            return
        for unfinished in sweep.folder.glob(f"wandb/offline-run-*-{run_id}") if offline else ():
            shutil.rmtree(unfinished)
        if "name" in given:  # The runs of a sweep must still be told apart.
            name = f"{given['name']}: {name}" if sweep.multirun else str(given["name"])
        defaults = {"group": sweep.folder.name[:LONGEST_NAME], "job_type": kind}
        wandb = _client()
        with _uninterrupted(), _explained("The record is saved. logger=offline needs no account."):
            run = wandb.init(
                **(defaults | given | {"name": name[:LONGEST_NAME]}),
                id=run_id,
                resume=None if offline else "allow",
                config=config,
                dir=sweep.folder,
                settings=wandb.Settings(silent=offline, **QUIET),
            )
            with patch.dict(os.environ, WANDB_DATA_DIR=str(sweep.folder / "wandb")):  # Artifacts are copied there.
                log(run)
            run.finish(exit_code=int(failed))
            write_text(marker, "")


def _client() -> Any:
    os.environ["WANDB_ERROR_REPORTING"] = "false"
    import wandb

    return wandb


@contextmanager
def _explained(advice: str) -> Iterator[None]:
    """Turn any error of the client into a message. It raises those of pydantic and protobuf as well as its own."""
    try:
        yield
    except Exception as error:
        reasons = [problem["msg"] for problem in error.errors()] if hasattr(error, "errors") else [str(error)]
        raise InputError(f"W&B: {'; '.join(reasons)}\n{advice}") from error


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Hold a first Ctrl-C back until the block ends. Inside the client it could be lost, or become another error."""
    pressed = []

    def hold(*_: Any) -> None:
        pressed.append(signal.signal(signal.SIGINT, usual))

    usual = signal.signal(signal.SIGINT, hold)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
        if pressed:
            signal.raise_signal(signal.SIGINT)
