"""What the command prints about a job."""

import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from statistics import median
from typing import Any

from gpm.experiments.job import Job
from gpm.experiments.records import Record, Status
from gpm.experiments.text import duration, label, printable, short


def show(text: str) -> None:
    print(printable(text), flush=True)


def notify(text: str) -> None:
    """Print a remark that is no part of the results, to standard error."""
    print(printable(text), file=sys.stderr, flush=True)


def device_line(device: str) -> str:
    if device.startswith("CPU"):
        return "No GPU in use: interpreting the kernels on the CPU, which gives the same answers far more slowly."
    return f"Running on {device}."


def launch_line(jobs: int, folder: Path) -> str:
    return f"Sending {jobs} jobs to the launcher. Each stores its record in {short(folder)} as it ends."


def job_block(job: Job, record: Record, preview: str, saved: Path) -> str:
    """Everything about a single job."""
    graph = record.graph
    lines = {
        "job": label(
            {key: value for key, value in record.settings.items() if not key.startswith(("plan.", "solver."))}
        ),
        "graph": graph and f"{graph['vertices']:,} vertices, {graph['edges']:,} edges",
        "dropped": "loops" in graph
        and "{loops:,} loops, {repeats:,} repeats, {reversed:,} reversed pairs".format(**graph),
        "plan": label(record.plan | job.plan_parameters),
        "phases": ", ".join(f"{name} {duration(spent)}" for name, spent in record.phases.items()),
        "compile": record.compile and duration(record.compile),
        "time": record.search and not record.repeat and duration(record.search[0]),
        "resumed": record.resumed and "from a checkpoint, so it is unfit for timing",
        "search": record.repeat and _samples(record.search),
        "repeat": record.repeat != record.search and record.repeat and _samples(record.repeat),
        "total": record.total and _samples(record.total),
        "memory": ", ".join(f"{name} {size / 1e6:,.1f} MB" for name, size in record.memory.items()),
        "counters": ", ".join(f"{name} {value:,}" for name, value in record.counters.items()),
        "record": short(saved),
        "output": record.succeeded and job.output,
        "answer": record.answer is not None and _answer(record.answer, "\n" + " " * 10) + _unit(job),
        "checked": record.status == Status.OK and f"against {_witnesses(record)}",
        "": preview,
        "warning": ("\n" + " " * 10).join(record.warnings),
        record.status: record.message,
    }
    return "\n".join(f"{name:9} {text}" for name, text in lines.items() if text)


def job_line(number: int, job: Job, record: Record, skipped: bool = False) -> str:
    """One job of a sweep."""
    if not record.succeeded:
        outcome = f"{record.status.upper()}: {record.message}"
    else:
        answer = _answer(record.answer, ", ")
        time = ", resumed and so not timed" if record.resumed else f" in {duration(median(record.search))}"
        outcome = f"{answer[:77] + '...' if len(answer) > 80 else answer}{_unit(job)}{time}"
        outcome += ", unchecked so far" * (record.status == Status.UNCHECKED)
    line = f"[{number}] {label(job.brief)} -> {outcome}{' (done earlier)' if skipped else ''}"
    return "\n    warning: ".join([line, *record.warnings])


def tally(records: Sequence[Record]) -> str:
    counts = Counter(record.status for record in records)
    return f"{len(records)} jobs: " + ", ".join(f"{count} {status}" for status, count in counts.items())


def _witnesses(record: Record) -> str:
    return " and ".join(["the known answer"] * record.verified + record.checked)


def _unit(job: Job) -> str:
    """What the answer counts, where its task says so."""
    unit = None if "per" in job.task.arguments else job.task.special.get("unit")
    return f" {'induced ' * bool(job.task.arguments.get('induced'))}{unit}" if unit else ""


def _samples(seconds: list[float]) -> str:
    if len(seconds) == 1:
        return duration(seconds[0])
    low, middle, high = map(duration, (min(seconds), median(seconds), max(seconds)))
    return f"{middle}, the median of {len(seconds)} from {low} to {high}"


def _answer(answer: Any, separator: str) -> str:
    if answer is None:
        return "no estimate of"
    if isinstance(answer, dict):
        return separator.join(f"{key}: {_answer(value, ', ')}" for key, value in answer.items()) or "none"
    return f"{answer:,}" if isinstance(answer, int) else str(answer).replace("\n", separator)
