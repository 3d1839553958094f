"""The command under torchrun. Every process takes the same jobs in the same order, and the first speaks for all.

`RANK` and `SIZE` serve the command's process too, so importing this does not import torch. The rest runs in the worker.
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
    """Refuse a job that every worker would only do whole."""
    if SIZE == 1:
        return
    if not job.shards:
        raise InputError(f"{job.doer} cannot be shared among workers; run it without torchrun")
    if job.timing.counters:
        raise InputError("counters describe one GPU; run this without torchrun")


def gather(value: Any) -> list[Any]:
    """Every worker's value, by rank."""
    values = _exchange(value)
    if any(map(_has_left, values)):
        raise GpmError("another worker has left the job")
    return values


def leave(record: Record) -> None:
    """End a job in step with the others, and take on the failure that came first.

    A worker that fails alone answers each exchange that the others begin, which fails them too, until all are here.
    """
    failures: list[list[str]] = []
    while True:
        values = _exchange({LEFT: [record.status, record.message]})
        left = [value[LEFT] for value in values if _has_left(value)]
        failures = failures or [outcome for outcome in left if outcome[0] != Status.OK]
        if len(left) == len(values):
            break
    if failures:  # The library passes a failure on to the other workers as an error that reads as a mistake.
        record.status, record.message = min(failures, key=lambda outcome: outcome[0] == Status.INVALID)


def _exchange(value: Any) -> list[Any]:
    if SIZE == 1:
        return [value]
    with gpm.team() as team:
        return team.gather(value)


def _has_left(value: Any) -> bool:
    return isinstance(value, dict) and LEFT in value
