"""Which jobs keep a checkpoint, and where. Importing this does not import torch."""

import math
import shutil
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

import gpm
from gpm.errors import InputError
from gpm.experiments.files import digest
from gpm.experiments.job import Job
from gpm.experiments.measure import teams
from gpm.experiments.records import Record

if TYPE_CHECKING:
    from gpm.runtime.checkpoint import Checkpoint

# A job on a smaller graph is seldom long, and its shards would cost more than its search.
SMALLEST_EDGES = 5_000


def folder_of(job: Job, record: Record, results: Path) -> Path:
    """The user's folder, or else one that changes with the job, the code and the data, but not with the workers."""
    if isinstance(job.checkpoint, Path):
        return job.checkpoint
    inputs = [record.code, record.checksum, record.inputs]
    inputs += [record.versions[f"{name}.py"] for name in job.extensions.values()]
    return results / "checkpoints" / f"{job.key}-{digest(inputs)}"


def keeping(job: Job, data: Any, folder: Path) -> AbstractContextManager["Checkpoint | None"]:
    """The checkpoint of a job's first call, if it has one."""
    named = isinstance(job.checkpoint, Path)
    if not job.shards or "limit" in job.task.arguments:
        if named:
            raise InputError(f"{job.subject} cannot keep a checkpoint{' with a limit' * bool(job.shards)}")
        return nullcontext()
    listing = job.shards == "listing"
    shared_listing = listing and job.output and teams.SIZE > 1
    if shared_listing and not job.checkpoint:
        raise InputError("the workers' results reach the output through the checkpoint; leave it on")
    too_short = (job.timing.time_limit or math.inf) <= 2 * job.checkpoint_seconds
    worthwhile = data.num_edges >= SMALLEST_EDGES and (job.output or not listing) and not too_short
    if named or shared_listing or (job.checkpoint and worthwhile):
        return gpm.checkpoint(folder, job.checkpoint_seconds)
    return nullcontext()


def discard(job: Job, folder: Path) -> None:
    """Remove the folders that gpm made for a finished job, those of older code or data too. A named folder stays."""
    if not isinstance(job.checkpoint, Path):
        for made in folder.parent.glob(f"{job.key}-*"):
            shutil.rmtree(made, ignore_errors=True)
