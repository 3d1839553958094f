"""Weights & Biases: one run a job and one for the report, in one group a sweep. Each is logged exactly once."""

import json
import os
import shutil
import signal
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import TYPE_CHECKING, Any

from gpm.errors import InputError
from gpm.experiments.job import Sweep
from gpm.experiments.records import Record, Status, digest, write_text

if TYPE_CHECKING:
    from gpm.experiments.report.formats import Table

# The client's own telemetry is off: its system monitor asks a cloud metadata address, even offline.
QUIET: dict[str, Any] = {
    "x_disable_stats": True,
    "x_disable_meta": True,
    "x_disable_machine_info": True,
    "x_save_requirements": False,
    "disable_git": True,
    "disable_code": True,
    "console": "off",
}


def prepare(sweep: Sweep) -> None:
    """Import the client now, which takes most of a second that the worker needs for its own imports."""
    if sweep.logger["mode"]:
        _client()


def log_job(sweep: Sweep, record: Record, name: str) -> None:
    if not _pending(sweep, record.id):
        return
    config = record.settings | {f"plan.{name}": value for name, value in record.plan.items()}
    config |= {"device": record.device, "code": record.code, "versions": record.versions}
    summary: dict[str, Any] = {"status": str(record.status), "message": record.message, "compile": record.compile}
    summary["resumed"] = record.resumed
    if record.answer is not None:
        summary["answer_exact"] = json.dumps(record.answer)  # W&B rounds large integers
        if isinstance(record.answer, int | float) and abs(record.answer) < 2**63:
            summary["answer"] = record.answer
    summary |= {name: median(times) for name, times in (("search", record.search), ("total", record.total)) if times}
    for group in ("graph", "phases", "memory", "counters"):
        summary |= {f"{group}/{name}": value for name, value in getattr(record, group).items()}
    with _uninterrupted(), _run(sweep, record.id, name, "job", config, record.status != Status.OK) as run:
        run.log(summary)


def log_report(sweep: Sweep, records: Sequence[Record], tables: Sequence["Table"], figures: Sequence[Path]) -> None:
    run_id = digest([sorted(record.id for record in records), sweep.layout])
    if not _pending(sweep, run_id):
        return
    with _uninterrupted(), _run(sweep, run_id, "report", "report", {}) as run:
        wandb = _client()
        run.log(
            {f"tables/{table.name}": wandb.Table(list(table.header), table.plain_rows()) for table in tables}
            | {f"figures/{path.stem}": wandb.Image(str(path)) for path in figures}
        )


def _client() -> Any:
    os.environ["WANDB_ERROR_REPORTING"] = "false"
    import wandb

    return wandb


def _marker(sweep: Sweep, run_id: str) -> Path:
    return sweep.folder / "wandb" / "logged" / f"{sweep.logger['mode']}-{run_id}"


def _pending(sweep: Sweep, run_id: str) -> bool:
    return bool(sweep.logger["mode"]) and not _marker(sweep, run_id).exists()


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


@contextmanager
def _run(
    sweep: Sweep, run_id: str, name: str, kind: str, config: dict[str, Any], failed: bool = False
) -> Iterator[Any]:
    """A run, marked as logged once it is whole. One that a kill cut short is replaced under the same id."""
    wandb = _client()
    offline = sweep.logger["mode"] == "offline"
    if offline:
        for unfinished in sweep.folder.glob(f"wandb/offline-run-*-{run_id}"):
            shutil.rmtree(unfinished)
    try:
        run = wandb.init(
            **sweep.logger,
            id=run_id,
            resume=None if offline else "allow",
            name=name[:128],
            group=sweep.folder.name,
            job_type=kind,
            config=config,
            dir=sweep.folder,
            settings=wandb.Settings(silent=offline, **QUIET),
        )
    except wandb.Error as error:
        raise InputError(f"W&B: {error}\nThe record is saved. logger=offline needs no account.") from error
    yield run
    run.finish(exit_code=int(failed))
    write_text(_marker(sweep, run_id), "")
