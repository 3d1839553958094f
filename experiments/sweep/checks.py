"""Checking the jobs that have no known answer. docs/sweeps.md says what vouches for what.

A check is a job too, which `run_aside` runs once for the whole sweep, within the time limit and outside any timer.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace

from gpm.experiments.job import Call, Job, Timing
from gpm.experiments.records import Record, Status
from gpm.experiments.text import label

RunAside = Callable[[Job], Record]

EXAMPLES = ("kron-5", "dense-4")  # One graph is skewed, and the other has large cliques.
TOLERANCE = 1e-9
OWN_CODE = "every plan runs the same code of yours; give the task a _reference_, or the job an expect"


def against_reference(job: Job, record: Record, run_aside: RunAside) -> None:
    """Before the job runs, compare its task with the task's `_reference_` function on small inputs."""
    if job.solver.target or not (target := job.task.special.get("reference")):
        return
    task = _default_plan(job)
    given = job.task.special.get("examples")
    read = job.read if given else replace(job.read, arguments={})
    solver = Call("reference", "gpm.experiments.baselines.reference.Reference", {"function": target})
    answers = []
    for data in [given] if isinstance(given, str) else given or EXAMPLES:
        example = replace(task, data=str(data), read=read)
        ours, theirs = run_aside(example), run_aside(replace(example, solver=solver))
        if failed := next((one for one in (ours, theirs) if not one.succeeded), None):
            record.status = Status.INVALID if failed.status == Status.SKIPPED else failed.status
            record.message = f"{'the task' if failed is ours else target} failed on {data}: {failed.message}"
        elif not _same(job, ours, theirs):
            record.status, record.message = Status.WRONG, f"on {data}, {_difference(ours, theirs, target)}"
        if record.status != Status.OK:
            return
        answers.append(theirs.answer)
    if any(answers):  # A search that never finds anything would pass on zeros.
        record.checked = [target]


def against_default_plan(job: Job, record: Record, run_aside: RunAside) -> None:
    """After the job has run, compare its answer with the default plan's. If nothing vouches for it, say why."""
    doubt = _doubt(job, record, run_aside)
    if record.status == Status.OK and doubt:
        record.status, record.message = Status.UNCHECKED, doubt


def _doubt(job: Job, record: Record, run_aside: RunAside) -> str:
    has_reference = bool(record.checked)
    if not (record.comparable or has_reference or "tolerance" in job.task.special):
        return "its answer is not exact"
    doubt = "no other plan or solver has confirmed it"
    if job.plan:
        default = run_aside(_default_plan(job))
        if not default.succeeded:
            return f"the default plan gave no answer: {default.message}"
        if not _same(job, record, default):
            record.status, record.message = Status.WRONG, _difference(record, default, "the default plan")
        elif record.plan != default.plan:
            record.checked.append("the default plan")
    if job.defines_answer and not has_reference:
        return "its _reference_ finds nothing in the _examples_" if "reference" in job.task.special else OWN_CODE
    return "" if record.checked else doubt


def against_each_other(job: Job, record: Record, before: Iterable[Record]) -> list[Record]:
    """Compare a job with the sweep's earlier answers to its question. Returns the records whose status changes."""
    alike = [other for other in before if other.succeeded and other.comparable and other.question == record.question]
    if not (record.succeeded and record.comparable):
        return []
    for other in alike:
        # A verified answer stands against another answer, but it does not vouch for the full result behind it.
        if not record.agrees_with(other) and (not record.verified or other.answer == record.answer):
            record.status, record.message = Status.DISAGREES, _difference(record, other, _contrast(other, record))
            return [record]
    changed = []
    for other in alike:
        if record.agrees_with(other) and _independent(job, record, other):
            for one, witness in (record, other), (other, record):
                if one.status == Status.UNCHECKED:
                    one.status, one.message = Status.OK, ""
                    one.checked.append(_contrast(witness, one))
                    changed.append(one)
    return changed


def _default_plan(job: Job) -> Job:
    """The job that asks the same question with no plan, and that is neither repeated nor written nor checked."""
    parameters = {key: value for key, value in job.parameters.items() if key.startswith("task.")}
    timing = Timing(time_limit=job.timing.time_limit)
    asked = (job.task, job.solver, job.read, job.data)
    return Job(*asked, {}, timing, parameters, checkpoint=False, config_dir=job.config_dir, aside=True)


def _same(job: Job, one: Record, other: Record) -> bool:
    if isinstance(one.answer, float) and isinstance(other.answer, int | float):
        return math.isclose(one.answer, other.answer, rel_tol=job.task.special.get("tolerance", TOLERANCE))
    return one.agrees_with(other)


def _difference(record: Record, other: Record, name: str) -> str:
    if record.answer == other.answer:
        return f"got other values than with {name}"
    return f"got {record.answer}, but {other.answer} with {name}"


def _contrast(record: Record, other: Record) -> str:
    """The settings that tell one job from another."""
    settings = {key: record.settings.get(key) for key in record.settings | other.settings}
    return label({key: value for key, value in settings.items() if value != other.settings.get(key)}) or "gpm"


def _independent(job: Job, one: Record, other: Record) -> bool:
    """Whether two jobs reach their answers in different ways, and share none of the user's code."""
    if one.settings["solver"] != other.settings["solver"]:
        return True
    shared = [name for name in job.extensions.values() if f"{name}.py" in other.versions]
    return one.plan != other.plan and not shared and not job.defines_answer
