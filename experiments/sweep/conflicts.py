"""Refusing jobs that would overwrite an input or each other's files, before any of them starts."""

import os
from collections.abc import Hashable, Sequence
from pathlib import Path

from gpm.errors import InputError
from gpm.experiments.files import data_folders
from gpm.experiments.job import Job, Sweep
from gpm.experiments.sweep.worker import Worker
from gpm.experiments.text import short


def check(jobs: Sequence[Job], sweep: Sweep, worker: Worker) -> None:
    """Files are compared by what they are and not by their names, so no link or other spelling gets round this."""
    inputs = [Path(os.path.expanduser(text)) for job in jobs for text in job.texts if "\0" not in text]  # noqa: PTH111
    if data_folders() and (sweep.multirun or jobs[0].output):
        inputs += worker.call("gpm.experiments.measure.provenance:files_by_name", sorted({job.data for job in jobs}))
    read = {_identity(path) for path in inputs}
    written: dict[Hashable, Job] = {}
    for job in jobs:
        if any(_identity(path) in read for path in (job.output, job.staged_output) if path):
            whose = "of a job of this sweep" if len(jobs) > 1 else "of the job"
            raise InputError(f"{job.output} is the input {whose}; choose another output")
        for name, path in (("output", job.output), ("checkpoint", job.checkpoint)):
            if isinstance(path, Path) and written.setdefault(_identity(path), job) is not job:
                example = f"'{name}=k${{task.k}}{path.suffix}'"
                raise InputError(f"two jobs would write {path}; name it after a setting, as in {example}")
    report = sweep.folder / "report"
    for path in [*inputs, *(job.output for job in jobs if job.output)] if sweep.multirun else ():
        if _identity(Path(os.path.realpath(path)).parent) == _identity(report):
            raise InputError(f"{path} is in {short(report)}, which this sweep rewrites; choose another file or name")


def _identity(path: Path) -> Hashable:
    """The device and inode of a file, or for one that does not exist yet, its path without links."""
    try:
        status = path.stat()
    except OSError:
        return os.path.realpath(path)
    return status.st_dev, status.st_ino
