"""The command under torchrun. Every process takes the same jobs in the same order, and only rank 0 prints and records.

The command's own process reads `RANK` and `SIZE`, so importing this does not import torch. The rest runs in the worker.
"""

import os
from typing import Any

import gpm
from gpm.errors import GpmError, InputError
from gpm.experiments.job import Job
from gpm.experiments.records import Record, Status

SIZE = int(os.environ.get("WORLD_SIZE", 1))
RANK = int(os.environ.get("RANK", 0)) if SIZE > 1 else 0
LEFT = "left the job"


def check(job: Job) -> None:
    """Refuse a job that cannot be shared, since every worker would do all of it."""
    if SIZE == 1:
        return
    if not job.shards:
        raise InputError(f"{job.subject} cannot be shared among workers; run it without torchrun")
    if job.timing.counters:
        raise InputError("counters describe one GPU; run this without torchrun")


def gather(value: Any) -> list[Any]:
    """Every worker's value, by rank."""
    values = _exchange(value)
    if any(map(_has_left, values)):
        raise GpmError("another worker has left the job")
    return values


def leave(record: Record) -> None:
    """Wait until every worker has ended the job, and give all their records the failure that came first.

    A worker that has failed keeps taking part in the others' exchanges, and says in each that it has left. That makes
    them fail too, so that none waits for ever.
    """
    failures: list[list[str]] = []
    while True:
        values = _exchange({LEFT: [record.status, record.message]})
        left = [value[LEFT] for value in values if _has_left(value)]
        failures = failures or [outcome for outcome in left if outcome[0] != Status.OK]
        if len(left) == len(values):
            break
    if failures:  # The other workers see a failure as an invalid job, so any other status is the real cause.
        record.status, record.message = min(failures, key=lambda outcome: outcome[0] == Status.INVALID)


def _exchange(value: Any) -> list[Any]:
    if SIZE == 1:
        return [value]
    with gpm.team() as team:
        return team.gather(value)


def _has_left(value: Any) -> bool:
    return isinstance(value, dict) and LEFT in value
