"""One job on one worker, from its settings to its stored record and its output. A launcher sends this to a GPU.

The worker writes the result to a staged file. The record, with a hash of that file, is saved first, and only then does
the file become the output. So after a kill at any point, the same command can tell whether the job is done.
"""

import os
from contextlib import ExitStack
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple, NoReturn

from gpm.errors import GpmError, InputError
from gpm.experiments import records
from gpm.experiments.files import checksum, exclusive
from gpm.experiments.job import Job, Sweep
from gpm.experiments.measure import checkpoints, teams
from gpm.experiments.records import Record, Status
from gpm.experiments.sweep import checks, console
from gpm.experiments.sweep.worker import Worker, WorkerDied

# A single job with one of these ends the command with a message, and stores no record.
MISTAKES = (Status.INVALID, Status.SKIPPED, Status.NO_DATA, Status.UNAVAILABLE)


class Outcome(NamedTuple):
    job: Job
    record: Record
    preview: str = ""
    """Text that is printed and not stored: part of the result, or a traceback."""
    skipped: bool = False


def identify(job: Job, worker: Worker) -> Record:
    """The record of a job that has not run yet."""
    return worker.call("gpm.experiments.measure.provenance:identify", job)


def run(job: Job, sweep: Sweep, worker: Worker) -> Outcome:
    """Measure a job and store its record, unless its sweep has done so already."""
    with ExitStack() as locks:
        leads = not teams.RANK  # Under torchrun, rank 0 has the records and the output.
        if leads:
            locks.enter_context(exclusive(sweep.folder / f".{job.key}.lock", (lambda: None) if job.aside else _waiting))
        record = identify(job, worker)
        checkpoint = checkpoints.folder_of(job, record, sweep.folder)
        earlier = records.find(sweep.folder, record.job) if leads and sweep.multirun else None
        own_output = _own_output(job, record, earlier)
        done = earlier is not None and _stands(earlier, record, job, sweep, checkpoint, bool(own_output))
        if leads and not done and record.status == Status.OK:
            _claim_files(job, record, bool(own_output), locks)
        if _agree(record, done, worker):
            return Outcome(job, earlier or record, skipped=True)
        record, preview = _measure_and_check(job, record, checkpoint, sweep, worker)
        if leads:
            _store(job, sweep, record, own_output)
        if record.succeeded or record.status == Status.WRONG:
            checkpoints.discard(job, checkpoint)
    if not sweep.multirun and record.status in MISTAKES:
        raise InputError(record.message)
    return Outcome(job, record, preview)


def _waiting() -> None:
    console.notify("Another command is running this job or using its checkpoint. Waiting for it to end.")


def _own_output(job: Job, record: Record, earlier: Record | None) -> str:
    """The hash of the output file if this job wrote it earlier, from the same code and data. Otherwise ""."""
    if not (job.output and earlier and earlier.output and job.output.is_file()):
        return ""
    same_work = (earlier.question, earlier.code) == (record.question, record.code)
    return earlier.output if same_work and checksum(job.output) == earlier.output else ""


def _stands(earlier: Record, record: Record, job: Job, sweep: Sweep, checkpoint: Path, own_output: bool) -> bool:
    """Whether the record of an earlier run makes this one unnecessary."""
    if earlier.fingerprint != record.fingerprint or (job.output and not own_output):
        return False
    cut_short = earlier.status in (Status.FAULT, Status.INVALID) and checkpoint.exists()  # As by a full disk.
    return not cut_short and not (sweep.retry and (earlier.failed or earlier.resumed))


def _claim_files(job: Job, record: Record, own_output: bool, locks: ExitStack) -> None:
    """Keep other commands from the job's output and named checkpoint. If that fails, the job is invalid."""

    def refuse() -> NoReturn:
        raise InputError(f"another command is writing {job.output}; wait for it, or choose another output")

    try:
        if isinstance(job.checkpoint, Path) and job.shards:
            locks.enter_context(exclusive(job.checkpoint / ".lock", _waiting))
        if job.staged_output:
            locks.enter_context(exclusive(job.staged_output, refuse))
            _check_free(job, own_output)
    except (InputError, OSError) as error:
        record.status, record.message = Status.INVALID, str(error)


def _check_free(job: Job, own_output: bool) -> None:
    assert job.output
    if job.output.is_dir():
        raise InputError(f"{job.output} is a folder; choose another output")
    if os.path.lexists(job.output) and not (job.overwrite or own_output):
        raise InputError(f"{job.output} exists; add overwrite=true to replace it")


def _agree(record: Record, done: bool, worker: Worker) -> bool:
    """Under torchrun, a job that cannot start on one rank fails on all. Returns whether rank 0 has done it already."""
    ranks = worker.call("gpm.experiments.measure.teams:gather", (done, record.status, record.message))
    failures = [(status, message) for _, status, message in ranks if status != Status.OK]
    record.status, record.message = failures[0] if failures else (Status.OK, "")
    return ranks[0][0]


def _measure_and_check(job: Job, record: Record, checkpoint: Path, sweep: Sweep, worker: Worker) -> tuple[Record, str]:
    def run_aside(other: Job) -> Record:
        return run(other, replace(sweep, folder=sweep.folder / "checks", multirun=True, retry=False), worker).record

    if job.check and record.status == Status.OK:
        # Under torchrun every rank takes part in a check, but only rank 0 has its records.
        checks.against_reference(job, replace(record) if teams.RANK else record, run_aside)
        _agree(record, False, worker)
    record, preview = _measure(job, record, checkpoint, worker)
    if record.status == Status.OK and not record.verified:
        if job.check:
            checks.against_default_plan(job, record, run_aside)
        else:
            record.status, record.message = Status.UNCHECKED, "check=true compares it with the default plan"
    return record, preview


def _measure(job: Job, record: Record, checkpoint: Path, worker: Worker) -> tuple[Record, str]:
    preview, lost = "", False
    if record.status == Status.OK:
        try:
            record, preview = worker.call("gpm.experiments.measure.harness:measure", job, record, checkpoint)
        except WorkerDied as error:
            record.status, record.message, lost = Status.FAULT, str(error), True
            if error.timed_out:
                record.status = Status.TIMEOUT
                record.message = f"a call ran past the time limit of {job.timing.time_limit} s and was killed"
    if lost or record.status == Status.FAULT:
        worker.stop()  # After a CUDA error, every later call in that process fails too.
        if teams.SIZE > 1:  # Only torchrun can bring a new process into the team.
            raise GpmError(f"{preview}{record.message}; a restart goes on from here")
    record.finished = datetime.now(UTC).isoformat(timespec="milliseconds")
    return record, preview


def _store(job: Job, sweep: Sweep, record: Record, own_output: str) -> None:
    """Save the record. If the job has succeeded, its staged file then becomes the output."""
    if record.succeeded and job.output and job.staged_output:
        try:
            _check_free(job, bool(own_output))  # Something may have appeared there during the job.
            _save(sweep, record)
            job.staged_output.replace(job.output)
            return
        except (InputError, OSError) as error:
            record.status, record.message = Status.INVALID, str(error)
    record.output = own_output
    if sweep.multirun or record.status not in MISTAKES:
        _save(sweep, record)


def _save(sweep: Sweep, record: Record) -> None:
    record.message, record.warnings = _without_folders(record.message), list(map(_without_folders, record.warnings))
    records.save(sweep.folder, record)


def _without_folders(text: str) -> str:
    """Records get shared, so their messages do not say where the user's folders are."""
    for folder, abbreviation in ((Path.cwd(), "."), (Path.home(), "~")):
        if folder.name:
            text = text.replace(f"{folder}/", f"{abbreviation}/")
    return text
