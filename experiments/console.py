"""What the command prints about a job."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import median
from typing import Any

from gpm.experiments.job import Job
from gpm.experiments.records import Record, Status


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
        "plan": label(record.plan),
        "phases": ", ".join(f"{name} {duration(spent)}" for name, spent in record.phases.items()),
        "compile": record.compile and duration(record.compile),
        "time": len(record.search) == 1 and duration(record.search[0]),
        "resumed": record.resumed and "from a checkpoint, so it is unfit for timing",
        "search": len(record.search) > 1 and _samples(record.search),
        "total": record.total and _samples(record.total),
        "memory": ", ".join(f"{name} {size / 1e6:,.1f} MB" for name, size in record.memory.items()),
        "counters": ", ".join(f"{name} {value:,}" for name, value in record.counters.items()),
        "record": short(saved),
        "output": record.answer is not None and job.output,
        "answer": record.answer is not None and _answer(record.answer, "\n" + " " * 10) + _unit(job),
        "checked": record.verified and "equal to the known answer",
        "": preview,
        record.status: record.message,
    }
    return "\n".join(f"{name:9} {text}" for name, text in lines.items() if text)


def job_line(number: int, job: Job, record: Record, skipped: bool = False) -> str:
    """One job of a sweep."""
    if record.status != Status.OK:
        outcome = f"{record.status.upper()}: {record.message}"
    else:
        answer = _answer(record.answer, ", ")
        time = ", resumed and so not timed" if record.resumed else f" in {duration(median(record.search))}"
        outcome = f"{answer[:77] + '...' if len(answer) > 80 else answer}{_unit(job)}{time}"
    return f"[{number}] {label(job.brief)} -> {outcome}{' (done earlier)' if skipped else ''}"


def tally(records: Sequence[Record]) -> str:
    counts = Counter(record.status for record in records)
    return f"{len(records)} jobs: " + ", ".join(f"{count} {status}" for status, count in counts.items())


def label(settings: Mapping[str, Any]) -> str:
    """Settings as they would be typed."""
    return " ".join(f"{key}={spell(value)}" for key, value in settings.items() if (key, value) != ("solver", "gpm"))


def spell(value: Any) -> str:
    return "auto" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def figure(value: float) -> str:
    """Three significant digits, and never an exponent."""
    return f"{value:,.0f}" if abs(value) >= 99.95 or not value else f"{value:#.3g}" if value >= 1e-3 else f"{value:.6f}"


def duration(seconds: float) -> str:
    return f"{figure(seconds)} s" if seconds >= 1 else f"{figure(seconds * 1e3)} ms"


def short(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def _unit(job: Job) -> str:
    """What the answer counts, where its task says so."""
    unit = job.task.special.get("unit")
    return f" {'induced ' * bool(job.task.arguments.get('induced'))}{unit}" if unit else ""


def _samples(seconds: list[float]) -> str:
    low, middle, high = map(duration, (min(seconds), median(seconds), max(seconds)))
    return f"{middle}, the median of {len(seconds)} from {low} to {high}"


def _answer(answer: Any, separator: str) -> str:
    if answer is None:
        return "no estimate of"
    if isinstance(answer, dict):
        return separator.join(f"{key}: {_answer(value, ', ')}" for key, value in answer.items()) or "none"
    return f"{answer:,}" if isinstance(answer, int) else str(answer).replace("\n", separator)
