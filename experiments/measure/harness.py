"""The one harness that runs, times and checks every task. docs/sweeps.md defines the times.

The first call starts without any index and is traced. It gives the answer, the plan, the phases and the peak memory.
A benchmark then times calls that start from the vertex order and the CSR ("search"), from whatever the last call kept
("repeat") and from raw edges ("total"). Each call's answer is compared with the first, outside the timer.
"""

import resource
import time
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import torch
from tqdm import tqdm

import gpm
from gpm.errors import GpmError, PlanError
from gpm.experiments.files import checksum
from gpm.experiments.job import EXTENSIONS, Job
from gpm.experiments.measure import answers, calls, checkpoints, extensions, loading, outputs, teams
from gpm.experiments.measure.clock import Clock, start_gpu
from gpm.experiments.records import Record, Status
from gpm.experiments.solvers import Deferred, SelfTimed, TimeLimit, Unavailable
from gpm.kernels.front import compiling
from gpm.runtime.device import INTERPRETED, synchronize
from gpm.runtime.trace import Trace, phase

# Without repeats, the job's time is that of the first call less these phases.
NOT_SEARCH = ("compile", "wait", "write", "check")
# A timed call that spends more than this share of its time compiling is not warm, and is made again.
COLD_SHARE = 0.01
MOST_COLD_CALLS = 3  # A task that compiles in every call is timed as it is.
CONTRACT_SECONDS = 60  # The checks of extensions get this long beyond the time limit, which may be meant for a GPU.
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


def measure(job: Job, record: Record, checkpoint: Path) -> tuple[Record, str]:
    """Run a job and fill in its record. Also returns text that is only printed: part of the result, or a traceback."""
    text = ""
    with gpm.team(), warnings.catch_warnings(record=True) as caught:
        try:
            text = _Measurement(job, record).run(checkpoint)
        except Exception as error:
            record.status = next((status for kind, status in FAILURES.items() if isinstance(error, kind)), Status.FAULT)
            record.message = str(error).strip().partition("\n")[0]
            if isinstance(error, PlanError) and not calls.has_unknown_value(job):
                record.status = Status.SKIPPED
            elif isinstance(error, PlanError) and record.message.startswith(tuple(EXTENSIONS)):
                record.message += "; one of your own is NAME.py in the folder that --config-dir names"
            if record.status == Status.FAULT:
                record.message, text = f"{type(error).__name__}: {record.message}", traceback.format_exc()
        record.warnings = list(dict.fromkeys(str(warning.message) for warning in caught))
        teams.leave(record)
        if not INTERPRETED and record.status != Status.FAULT:
            torch.cuda.empty_cache()  # The next job's memory budget is what the device has free.
    return record, text


class _Measurement:
    """The calls of one job, which fill in its record."""

    solve: calls.Solve
    data: Any

    def __init__(self, job: Job, record: Record) -> None:
        self.job, self.record, self.clock = job, record, Clock(job.timing.time_limit)
        self.self_timed = False

    def run(self, checkpoint: Path) -> str:
        """Make every call that the job asks for, and return a preview of the result."""
        job, record = self.job, self.record
        teams.check(job)
        gpu = None if INTERPRETED else start_gpu()
        with ExitStack() as stack:
            if gpu and job.solver.target is None:
                compiling.start_early(job.task.title)
            # A library on the host needs no turn. Workers of a team wait for each other, so they must not take turns.
            if gpu and (job.timing.repeats or job.aside) and "package" not in job.solver.special and teams.SIZE == 1:
                stack.enter_context(self.clock.turn(gpu))
            with gpm.trace() as run, self.clock.compiling_apart(run.phases):
                loaded = loading.load(job, record)
            self._note_phases(run)
            with self.clock.compiling_apart():
                with self.clock.limited(CONTRACT_SECONDS):
                    extensions.of(job)
                self.solve, self.data = stack.enter_context(calls.prepare(job, loaded))
            teams.gather(None)  # If one worker has failed so far, all fail here.
            preview = self._first_call(checkpoint)
            compiling.stop()  # Kernels that this job does not need must not be compiled beside its timed calls.
            if not answers.differs_from_known(job, record) and not record.resumed:
                self._benchmark()
        return preview

    def _first_call(self, checkpoint: Path) -> str:
        job, record, data = self.job, self.record, self.data
        if loading.is_graph(data):
            data.drop_indexes()
        _reset_peak()
        with checkpoints.keeping(job, data, checkpoint) as saved, self._traced() as run, phase("other"):
            result, seconds = SelfTimed.split(self.solve(data))
            with phase("check"):
                result = Deferred.resolve(result)
            result = outputs.deliver(job, data, result)
        self.self_timed = seconds is not None
        if job.staged_output and not teams.RANK:
            record.output = checksum(job.staged_output)
        record.answer, record.result = answers.summarise(result), answers.full_hash(data, result)
        # A user's own intersection is stored by its name.
        record.plan = {name: getattr(value, "name", value) for name, value in run.plan.items()}
        if saved and saved.resumed:
            record.resumed, record.phases = True, {}
        else:
            searched = sum(spent for name, spent in run.phases.items() if name not in NOT_SEARCH)
            record.search = [_round(seconds or searched)]
            host_peak = 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
            record.memory = {"host": host_peak} if INTERPRETED else {"peak": torch.cuda.max_memory_allocated()}
            self._note_phases(run)
        return outputs.preview(job, data, result)

    def _benchmark(self) -> None:
        job, record, data, timing = self.job, self.record, self.data, self.job.timing
        # Baselines, tables and tasks that time themselves keep no index, so a repeat is the same as a search.
        indexed = job.solver.target is None and loading.is_graph(data) and not self.self_timed
        if timing.repeats:
            if indexed:
                record.search = self._samples(lambda: data, before=lambda: data.drop_indexes(keep_order=True))
            held = _reset_peak()
            record.repeat = self._samples(lambda: data)
            record.search = record.search if indexed else record.repeat
            if not INTERPRETED:
                record.memory["scratch"] = torch.cuda.max_memory_allocated() - held
        if timing.total and job.has_total:
            if isinstance(data, gpm.Graph):
                record.total = self._samples(loading.from_raw_edges(job, data))
            else:  # A table or a compressed graph is itself the raw input.
                record.total = self._samples(lambda: data, data.drop_indexes) if indexed else record.search
        if timing.counters and job.solver.target is None:
            if loading.is_graph(data):
                data.drop_indexes()  # An extension may count what it does while it builds an index.
            with self._traced(counters=True) as run:
                self._confirm(answers.drain(SelfTimed.split(self.solve(data)).result))
            record.counters = {name: round(value, 4) for name, value in run.counters.items()}

    def _samples(self, data: Callable[[], Any], before: Callable[[], None] = lambda: None) -> list[float]:
        """Time up to `repeats` warm calls on `data()`, which is inside the timer while `before` is not."""
        timing, cold_calls = self.job.timing, 0
        samples: list[float] = []
        while len(samples) < max(timing.repeats, 1) and sum(samples) < (timing.repeat_seconds or float("inf")):
            before()
            seconds, compiling = map(max, zip(*teams.gather(self._timed_call(data)), strict=True))
            if compiling > COLD_SHARE * seconds and cold_calls < MOST_COLD_CALLS:
                cold_calls += 1
            else:
                samples.append(_round(seconds))
        return samples

    def _timed_call(self, data: Callable[[], Any]) -> tuple[float, float]:
        """The seconds of one untraced call, and how many of them went on compilation."""
        synchronize()
        with self.clock.compiling_apart() as apart, self.clock.limited():
            start = time.perf_counter()
            result, seconds = SelfTimed.split(self.solve(data()))
            result = answers.drain(result)
            synchronize()
            seconds = seconds or time.perf_counter() - start
        self._confirm(result)
        return seconds, sum(apart.values())

    def _confirm(self, result: Any) -> None:
        if not (record := self.record).comparable:
            return
        result = Deferred.resolve(result)
        if (again := answers.summarise(result)) != record.answer:
            raise Unsteady(f"the first call gave {record.answer} and a later one {again}")
        if answers.full_hash(self.data, result) != record.result:
            raise Unsteady("a later call gave other values than the first")

    @contextmanager
    def _traced(self, counters: bool = False) -> Iterator[Trace]:
        """Trace a call under the time limit. On a terminal, a long one shows a progress bar."""

        def progress(share: float) -> None:
            bar.update(share - bar.n)
            self.clock.check()

        with (
            tqdm(total=1.0, delay=2, leave=False, disable=bool(teams.RANK) or None, bar_format=BAR) as bar,
            gpm.trace(counters, progress) as run,
            self.clock.compiling_apart(run.phases),
            self.clock.limited(),
        ):
            yield run

    def _note_phases(self, run: Trace) -> None:
        self.record.compile = _round(self.record.compile + run.phases.get("compile", 0.0))
        names = [name for name in run.phases if name not in ("compile", "wait", "check")]
        self.record.phases |= {name: _round(run.phases[name]) for name in sorted(names, key=lambda n: n != "read")}


def _reset_peak() -> int:
    """Start a new peak of device memory, and return how much is held now."""
    if INTERPRETED:
        return 0
    torch.cuda.reset_peak_memory_stats()
    return torch.cuda.memory_allocated()


def _round(seconds: float) -> float:
    return float(f"{max(seconds, 0.0):.4g}")
