"""Finding a job's fastest plan by coordinate descent: change one field at a time, and keep each change that helps."""

import math
import re
import time
from collections.abc import Callable
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from typing import Any

import yaml

from gpm.errors import InputError
from gpm.experiments.files import write_text
from gpm.experiments.job import Job, Sweep
from gpm.experiments.records import Record
from gpm.experiments.report.metrics import Metric, find_metric
from gpm.experiments.sweep.worker import Worker
from gpm.experiments.text import figure, label, short, spell

LEAST_GAIN = 1.03  # A smaller gain may be noise.
PATIENCE, LEAST_SECONDS = 3, 1.0  # A trial's call is stopped after so many times the first job's, or so many seconds.


def objective(record: Record, name: str) -> float:
    """What a search minimises: a metric of the job, which is infinite if the job has failed."""
    if not record.timed:
        return math.inf
    if not isinstance(value := _metric(name).value(record), int | float):
        raise InputError(f"objective={name} is not a number that these jobs measure")
    return -value if name.startswith("-") else value


def _metric(name: str) -> Metric:
    try:
        return find_metric(name.removeprefix("-"))
    except InputError as error:
        raise InputError(str(error).replace("report.metrics", "objective")) from error


def tune(job: Job, sweep: Sweep, worker: Worker, run: Callable[[Job], Record], path: Path) -> str | None:
    """Try plans that keep the job's own fields until none is better or the time is up.

    Saves the best and describes it. None means that the first plan failed, so that there was nothing to improve.
    """
    assert sweep.tune
    title = _metric(sweep.objective).title
    first = best = run(replace(job, case="start"))
    if not first.timed:
        return None
    deadline = time.monotonic() + sweep.tune.seconds
    limit = max(PATIENCE * sum(spent for name, spent in first.phases.items() if name != "read"), LEAST_SECONDS)
    timing = replace(job.timing, time_limit=round(min(limit, job.timing.time_limit or limit), 3))
    choices = worker.call("gpm.experiments.measure.calls:plan_choices", list(first.plan))
    if unknown := set(fields := sweep.tune.fields or choices) - choices.keys():
        raise InputError(f"tune.fields takes {', '.join(choices)} for this job, not {min(unknown)!r}")
    if not (moves := [(name, value) for name in fields if name not in job.plan for value in choices[name]]):
        raise InputError(f"{job.subject} has no plan field left to tune")
    changes: dict[str, Any] = {}
    tried, in_vain = [changes], 0
    for name, value in cycle(moves):
        if in_vain == len(moves) or time.monotonic() > deadline:
            break
        in_vain += 1
        if best.plan.get(name, value) == value or (trial := changes | {name: value}) in tried:
            continue  # The best plan has this value already, or has no use for the field.
        tried.append(trial)
        record = run(replace(job, plan=job.plan | trial, timing=timing, case=label(trial)))
        now, before = objective(record, sweep.objective), objective(best, sweep.objective)
        if now < min(before / LEAST_GAIN, before * LEAST_GAIN):
            best, changes, in_vain = record, trial, 0
    start, end = (figure(abs(objective(record, sweep.objective))) for record in (first, best))
    summary = f"{title} went from {start} to {end} on {best.device}"
    plan = job.plan | job.plan_parameters | changes
    write_text(path, f"# Tuned: {summary}.\n" + yaml.safe_dump(plan, sort_keys=False))
    more = " The time ran out; the same command goes on from here." * (in_vain < len(moves))
    found = label(plan) or "the default"
    return f"The best plan is {found}: {summary}.{more}\nUse it with plan={short(path)}"


def file_names(jobs: list[Job]) -> list[str]:
    """For each job, a name for its plan that is made of its task, its arguments and its data."""
    words = [[v for key, v in job.settings.items() if key.startswith("task")] + [job.settings["data"]] for job in jobs]
    names = [re.sub(r"[^\w.]+", "-", "-".join(map(spell, each)))[:100] for each in words]
    return [f"{name}{f'-{job.key}' * (names.count(name) > 1)}.yaml" for name, job in zip(names, jobs, strict=True)]
