"""Where jobs run: on this machine's GPUs, one job on each at a time, or wherever a launcher of Hydra's sends them."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from multiprocessing.pool import ThreadPool
from queue import SimpleQueue
from typing import Any

from hydra.core.hydra_config import HydraConfig

from gpm.errors import GpmError, InputError
from gpm.experiments.job import Invocation, Job, Sweep
from gpm.experiments.sweep import runner
from gpm.experiments.sweep.runner import Outcome
from gpm.experiments.sweep.worker import Worker


@contextmanager
def start(invocation: Invocation, worker: Worker) -> Iterator[Iterator[Outcome]]:
    """Start the jobs, and yield their outcomes as they come. The caller can do other work meanwhile."""
    if invocation.launcher:
        worker.stop()
        yield _through_hydra(invocation)
        return
    free: SimpleQueue[Worker] = SimpleQueue()

    def run(job: Job) -> Outcome:
        taken = free.get()
        try:
            return runner.run(job, invocation.sweep, taken)
        finally:
            free.put(taken)

    with ExitStack() as stack:
        free.put(worker)
        for gpu in _other_gpus(invocation.sweep.gpus, worker)[: len(invocation.jobs) - 1]:
            free.put(stack.enter_context(closing(Worker({"CUDA_VISIBLE_DEVICES": gpu}))))
        yield stack.enter_context(ThreadPool(free.qsize())).imap_unordered(run, invocation.jobs)


def _other_gpus(wanted: int | str, worker: Worker) -> list[str]:
    """CUDA_VISIBLE_DEVICES for each worker after the first, which has the first GPU. With no GPU, all interpret."""
    if wanted == 1:
        return []
    present = worker.call("torch.cuda:device_count") if worker.call("torch.cuda:is_available") else 0
    count = wanted if isinstance(wanted, int) else max(present, 1)
    if not present:
        return [""] * (count - 1)
    if count > present:
        raise InputError(f"gpus={count}, but this machine shows {present}")
    visible = os.environ.get("CUDA_VISIBLE_DEVICES") or ",".join(map(str, range(present)))
    return visible.split(",")[1:count]


def _through_hydra(invocation: Invocation) -> Iterator[Outcome]:
    assert invocation.launcher
    try:
        outcomes = invocation.launcher(partial(_run_there, invocation.jobs, invocation.sweep))
    except RuntimeError as error:  # All of submitit's errors are of this kind.
        raise GpmError(
            f"the launcher failed: {str(error).strip()}\n"
            "Jobs that were sent go on and keep their records. When they have ended, run the same command again."
        ) from error
    yield from outcomes


def _run_there(jobs: list[Job], sweep: Sweep, _config: Any) -> Outcome:
    """Run one job in the process that the launcher has started for it."""
    with _surviving_sigterm(), closing(Worker()) as worker:
        return runner.run(jobs[HydraConfig.get().job.num], sweep, worker)


@contextmanager
def _surviving_sigterm() -> Iterator[None]:
    """If the launcher has a handler for SIGTERM, have the worker ignore that signal.

    Slurm preempts a job by sending SIGTERM to all of its processes. submitit lets that pass, so that the job is still
    running when it or Slurm requeues it. A worker that died of the signal would end the job as failed before that.
    """
    handler = signal.getsignal(signal.SIGTERM)
    if not callable(handler) or threading.current_thread() is not threading.main_thread():
        yield
        return
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, handler)
