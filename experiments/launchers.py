"""Where jobs run: on this machine's GPUs, one job on each at a time, or wherever a launcher of Hydra's sends them."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from multiprocessing.pool import ThreadPool
from queue import SimpleQueue
from typing import Any

from hydra.core.hydra_config import HydraConfig

from gpm.errors import GpmError, InputError
from gpm.experiments import runner
from gpm.experiments.config import Invocation
from gpm.experiments.job import Job, Sweep
from gpm.experiments.runner import Outcome
from gpm.experiments.worker import Worker


@contextmanager
def start(invocation: Invocation, worker: Worker) -> Iterator[Iterator[Outcome]]:
    """Set the jobs going, and give their outcomes as they come. The caller is free to do other work meanwhile."""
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
    """What each further worker may see. The first one has the first GPU; without any, all of them interpret."""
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
    except RuntimeError as error:  # submitit's errors are all of this kind
        raise GpmError(
            f"the launcher failed: {str(error).strip()}\n"
            "Jobs that were sent go on and keep their records. When they have ended, run the same command again."
        ) from error
    yield from outcomes


def _run_there(jobs: list[Job], sweep: Sweep, _config: Any) -> Outcome:
    with closing(Worker()) as worker:
        return runner.run(jobs[HydraConfig.get().job.num], sweep, worker)
