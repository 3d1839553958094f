"""One job on one worker, from its settings to its stored record. This is what a launcher sends to a GPU."""

from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from gpm.errors import GpmError, InputError
from gpm.experiments import checkpoints, records, teams
from gpm.experiments.job import Job, Sweep
from gpm.experiments.records import Record, Status
from gpm.experiments.worker import Worker, WorkerDied

MISTAKES = (Status.INVALID, Status.NO_DATA, Status.UNAVAILABLE)


class Outcome(NamedTuple):
    job: Job
    record: Record
    preview: str = ""
    """Text for the user alone: part of the result, or a traceback."""
    skipped: bool = False


def identify(job: Job, worker: Worker) -> Record:
    """The record of a job that has not run yet."""
    return worker.call("gpm.experiments.provenance:identify", job)


def run(job: Job, sweep: Sweep, worker: Worker) -> Outcome:
    """Measure a job and store its record, unless its sweep has done so already."""
    record = identify(job, worker)
    checkpoint = checkpoints.folder_of(job, record, sweep.folder)
    earlier = _finished(job, sweep, record, checkpoint) if sweep.multirun else None
    # Under torchrun, the first process has the records, and data that one lacks is lacking for all.
    skips, lacks = zip(*worker.call("gpm.experiments.teams:gather", [bool(earlier), record.message]), strict=True)
    if skips[0]:
        return Outcome(job, earlier or record, skipped=True)
    if any(lacks):
        record.status, record.message = Status.NO_DATA, next(filter(None, lacks))
    record, preview = _measure(job, record, checkpoint, worker)
    if not sweep.multirun and record.status in MISTAKES:
        raise InputError(record.message)
    if not teams.RANK:
        _save(sweep, record)
    if record.status in (Status.OK, Status.WRONG):
        checkpoints.discard(job, checkpoint)
    return Outcome(job, record, preview)


def _finished(job: Job, sweep: Sweep, record: Record, checkpoint: Path) -> Record | None:
    """The record of an earlier run that still stands."""
    earlier = records.find(sweep.folder, record.job)
    if not earlier or earlier.fingerprint != record.fingerprint or (job.output and not job.output.exists()):
        return None
    cut_short = earlier.status in (Status.FAULT, Status.INVALID) and checkpoint.exists()  # as by a full disk
    return None if cut_short or (sweep.retry and (earlier.failed or earlier.resumed)) else earlier


def _measure(job: Job, record: Record, checkpoint: Path, worker: Worker) -> tuple[Record, str]:
    preview, lost = "", False
    if record.status == Status.OK:
        try:
            record, preview = worker.call("gpm.experiments.harness:measure", job, record, checkpoint)
        except WorkerDied as error:
            record.status, record.message, lost = Status.FAULT, str(error), True
            if error.timed_out:
                record.status = Status.TIMEOUT
                record.message = f"a call ran past the time limit of {job.timing.time_limit} s and was killed"
    if lost or record.status == Status.FAULT:
        worker.stop()  # after a CUDA error, every later call in that process fails too
        if teams.SIZE > 1:  # Only torchrun can bring a new process into the team.
            raise GpmError(f"{preview}{record.message}; a restart goes on from here")
    record.finished = datetime.now(UTC).isoformat(timespec="milliseconds")
    return record, preview


def _save(sweep: Sweep, record: Record) -> None:
    """Records get shared, so their messages do not say where the user's folders are."""
    for folder, stand_in in ((Path.cwd(), "."), (Path.home(), "~")):
        if folder.name:
            record.message = record.message.replace(f"{folder}/", f"{stand_in}/")
    records.save(sweep.folder, record)
