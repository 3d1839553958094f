"""The one harness that runs, times and checks every task. Runs in the worker.

The first call starts without indexes and is traced: it gives the answer, the plan, the phases and the peak memory.
A benchmark then makes warm calls ("search"), calls from raw edges ("total") and a pass with counters, and holds
each answer against the first, outside the timer.
"""

import resource
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from tqdm import tqdm

import gpm
from gpm.errors import GpmError
from gpm.experiments import answers, checkpoints, outputs, solvers, teams
from gpm.experiments.clock import Clock, TimeLimit, start_gpu
from gpm.experiments.job import Job
from gpm.experiments.records import Record, Status, remove_scratch
from gpm.experiments.solvers import SelfTimed, Unavailable
from gpm.graph.compressed import CompressedGraph
from gpm.runtime.device import INTERPRETED, synchronize
from gpm.runtime.trace import Trace, phase

# Without repeats, the job's time is that of the first call less these phases.
NOT_SEARCH = ("compile", "wait", "write")
LONG_SECONDS = 600.0  # Beside such a call, building an index or compiling a kernel does not show.
BAR = "{percentage:3.0f}% |{bar}| {elapsed} so far, {remaining} left"


class Unsteady(GpmError):
    """Two calls of one job gave different answers."""


FAILURES: dict[type[Exception], Status] = {
    TimeLimit: Status.TIMEOUT,
    Unsteady: Status.WRONG,
    Unavailable: Status.UNAVAILABLE,
    MemoryError: Status.MEMORY,
    torch.OutOfMemoryError: Status.MEMORY,
    GpmError: Status.INVALID,
    OSError: Status.INVALID,
}

_loaded: dict[str, Any] = {}
"""The last input, under a key that changes with its file."""


def measure(job: Job, record: Record, checkpoint: Path) -> tuple[Record, str]:
    """Run a job and fill in its record. Also returns text for the user alone: part of the result, or a traceback."""
    text = ""
    with gpm.team():
        try:
            text = _measure(job, record, checkpoint)
        except Exception as error:
            record.status = next((status for kind, status in FAILURES.items() if isinstance(error, kind)), Status.FAULT)
            record.message = str(error).strip().partition("\n")[0]
            if record.status == Status.FAULT:
                record.message, text = f"{type(error).__name__}: {record.message}", traceback.format_exc()
        teams.leave(record)
        if not INTERPRETED and record.status != Status.FAULT:
            torch.cuda.empty_cache()  # the next job's budget is what the device has free
    return record, text


def _measure(job: Job, record: Record, checkpoint: Path) -> str:
    clock, timing = Clock(job.timing.time_limit), job.timing
    teams.check(job)
    outputs.check(job)
    gpu = None if INTERPRETED else start_gpu()
    with ExitStack() as stack:
        # A host library needs no turn, and workers that wait for each other must not also wait for one.
        if gpu and timing.repeats and "package" not in job.solver.special and teams.SIZE == 1:
            stack.enter_context(clock.turn(gpu))
        data = _load(job, record, clock)
        solve = stack.enter_context(solvers.prepare(job, data))
        teams.gather(None)  # all are ready, or else all fail here
        preview, sharded = _first_call(job, record, clock, solve, data, checkpoint)
        if answers.differs_from_known(job, record) or record.resumed:
            return preview
        if timing.repeats:
            if sharded and max(teams.gather(record.search[0])) < LONG_SECONDS:
                with _traced(clock):  # The whole job has indexes and kernels that its shards did not need.
                    answers.drain(solve(data))
            held = _reset_peak()
            record.search = _repeat(job, record, clock, lambda: solve(data))
            if not INTERPRETED:
                record.memory["scratch"] = torch.cuda.max_memory_allocated() - held
        if job.solver.target is None:
            if timing.total and isinstance(data, gpm.Graph) and job.task.special.get("total", True):
                reload = _from_raw_edges(data, _budget(job))
                record.total = _repeat(job, record, clock, lambda: solve(reload()))
            if timing.counters:
                with _traced(clock, counters=True) as run:
                    _confirm(record, answers.drain(solve(data)))
                record.counters = {name: round(value, 4) for name, value in run.counters.items()}
    return preview


def _load(job: Job, record: Record, clock: Clock) -> Any:
    arguments = job.read.arguments | _budget(job)
    changed = [path.stat().st_mtime_ns for key, path in job.files.items() if key.startswith("read")]
    key = repr((job.data, job.read.target, arguments, record.checksum, changed))
    if key not in _loaded:
        _loaded.clear()
        with clock.compiling_apart(), gpm.trace() as run, phase("read"):
            _loaded[key] = solvers.read(job, arguments)
        _note_phases(record, run)
    if isinstance(data := _loaded[key], gpm.Graph | CompressedGraph):
        dropped = data.dropped._asdict() if isinstance(data, gpm.Graph) else {}
        record.graph = {"vertices": data.num_vertices, "edges": data.num_edges, **dropped}
        data.drop_indexes()
    return data


def _budget(job: Job) -> dict[str, Any]:
    """The argument that keeps a graph on the host, if it is too large for the plan's memory and can be streamed."""
    streams = (
        job.shards and job.read.target == "gpm.load" and "memory" in job.plan and job.plan.get("blocks") is not False
    )
    return {"memory": job.plan["memory"]} if streams else {}


def _first_call(
    job: Job, record: Record, clock: Clock, solve: Callable[[Any], Any], data: Any, checkpoint: Path
) -> tuple[str, bool]:
    """Returns the preview, and whether the call had a checkpoint."""
    _reset_peak()
    with checkpoints.keeping(job, data, checkpoint) as saved, _traced(clock) as run, phase("other"):
        result, seconds = SelfTimed.split(solve(data))
        result = outputs.deliver(job, data, result)
    record.answer = answers.summarise(result)
    record.plan = {name: getattr(value, "name", value) for name, value in run.plan.items()}  # A user's intersection
    if saved and saved.resumed:
        record.resumed, record.phases = True, {}
        if job.output and not teams.RANK:
            remove_scratch(job.output)
    else:
        searched = sum(spent for name, spent in run.phases.items() if name not in NOT_SEARCH)
        record.search = [_round(seconds or searched)]
        host_peak = 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        record.memory = {"host": host_peak} if INTERPRETED else {"peak": torch.cuda.max_memory_allocated()}
        _note_phases(record, run)
    return outputs.preview(job, data, result), saved is not None


def _repeat(job: Job, record: Record, clock: Clock, call: Callable[[], Any]) -> list[float]:
    """The times of up to `repeats` untraced calls. None starts after `repeat_seconds` are spent."""
    samples: list[float] = []
    while len(samples) < max(job.timing.repeats, 1) and sum(samples) < (job.timing.repeat_seconds or float("inf")):
        synchronize()
        with clock.limited():
            start = time.perf_counter()
            result, seconds = SelfTimed.split(call())
            result = answers.drain(result)
            synchronize()
            seconds = seconds or time.perf_counter() - start
        samples.append(_round(max(teams.gather(seconds))))
        _confirm(record, result)
    return samples


def _confirm(record: Record, result: Any) -> None:
    if record.comparable and (again := answers.summarise(result)) != record.answer:
        raise Unsteady(f"the first call gave {record.answer} and a later one {again}")


def _from_raw_edges(graph: "gpm.Graph", budget: dict[str, Any]) -> Callable[[], "gpm.Graph"]:
    """Loads the graph again from an edge array on the device. Only isolated vertices need declaring."""
    edges, size = graph.edges.long(), None if graph.degrees.all() else graph.num_vertices

    def reload() -> "gpm.Graph":
        # The array holds places in the ids. Cleaning keeps those and the edges' order, so ids and labels still fit.
        again = gpm.load(edges, directed=graph.directed, num_vertices=size, columns=(0, 1), **budget)
        return replace(again, _names=graph._names, _labels=graph._labels, _edge_labels=graph._edge_labels)

    return reload


@contextmanager
def _traced(clock: Clock, counters: bool = False) -> Iterator[Trace]:
    """Trace a call that may compile, under the time limit, with a progress bar if it is long and there is a screen."""

    def progress(share: float) -> None:
        bar.update(share - bar.n)
        clock.check()

    with (
        tqdm(total=1.0, delay=2, leave=False, disable=bool(teams.RANK) or None, bar_format=BAR) as bar,
        clock.compiling_apart(),
        gpm.trace(counters, progress) as run,
        clock.limited(),
    ):
        yield run


def _note_phases(record: Record, run: Trace) -> None:
    record.compile = _round(record.compile + run.phases.get("compile", 0.0))
    names = sorted((name for name in run.phases if name not in ("compile", "wait")), key=lambda name: name != "read")
    record.phases |= {name: _round(run.phases[name]) for name in names}


def _reset_peak() -> int:
    """Start a new peak of device memory, and return what is held now."""
    if INTERPRETED:
        return 0
    torch.cuda.reset_peak_memory_stats()
    return torch.cuda.memory_allocated()


def _round(seconds: float) -> float:
    return float(f"{seconds:.4g}")
