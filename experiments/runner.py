"""One job on one worker, from its settings to its stored record. This is what a launcher sends to a GPU."""

from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from gpm.errors import InputError
from gpm.experiments import records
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
    if sweep.multirun and (earlier := _finished(job, sweep, record)):
        return Outcome(job, earlier, skipped=True)
    record, preview = _measure(job, record, worker)
    if not sweep.multirun and record.status in MISTAKES:
        raise InputError(record.message)
    _save(sweep, record)
    return Outcome(job, record, preview)


def _finished(job: Job, sweep: Sweep, record: Record) -> Record | None:
    """The record of an earlier run that still stands."""
    earlier = records.find(sweep.folder, record.job)
    if not earlier or earlier.fingerprint != record.fingerprint or (job.output and not job.output.exists()):
        return None
    return None if sweep.retry and earlier.failed else earlier


def _measure(job: Job, record: Record, worker: Worker) -> tuple[Record, str]:
    preview = ""
    if record.status == Status.OK:
        try:
            record, preview = worker.call("gpm.experiments.harness:measure", job, record)
        except WorkerDied as error:
            record.status, record.message = Status.FAULT, str(error)
            if error.timed_out:
                record.status = Status.TIMEOUT
                record.message = f"a call ran past the time limit of {job.timing.time_limit} s and was killed"
    if record.status == Status.FAULT:
        worker.stop()  # after a CUDA error, every later call in that process fails too
    record.finished = datetime.now(UTC).isoformat(timespec="milliseconds")
    return record, preview


def _save(sweep: Sweep, record: Record) -> None:
    """Records get shared, so their messages do not say where the user's folders are."""
    for folder, stand_in in ((Path.cwd(), "."), (Path.home(), "~")):
        if folder.name:
            record.message = record.message.replace(f"{folder}/", f"{stand_in}/")
    records.save(sweep.folder, record)
