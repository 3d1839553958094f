"""Delivering a full result to the user's file, and a little of it to the screen. Runs in the worker.

A job with nothing to write or show does not wait for Arrow to be imported.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from torch import Tensor

from gpm.errors import InputError
from gpm.experiments import answers, teams
from gpm.experiments.job import Job
from gpm.experiments.records import atomic
from gpm.experiments.rows import Rows
from gpm.runtime.trace import phase

SEPARATORS = {".txt": " ", ".tsv": "\t", ".csv": ","}
PREVIEW_ROWS = 5


def check(job: Job) -> None:
    """Refuse an output that could not be written, before the work is done."""
    if job.output is None or teams.RANK:
        return
    if job.output.suffix not in (*SEPARATORS, ".parquet"):
        raise InputError(f"output must end in {', '.join(SEPARATORS)} or .parquet, unlike {job.output}")
    if job.output.exists():
        if job.output.resolve() in (path.expanduser().resolve() for path in (Path(job.data), *job.files.values())):
            raise InputError(f"{job.output} is the input; choose another output")
        if not job.overwrite:
            raise InputError(f"{job.output} exists; add overwrite=true to replace it")


def deliver(job: Job, data: Any, result: Any) -> Any:
    """Write the result if there is an output. Returns it, or for a listing the number of rows."""
    if job.output is None or teams.RANK:
        return answers.drain(result)
    with phase("write"):
        from gpm.experiments import writers

    with atomic(job.output) as scratch:
        if isinstance(result, Iterator):
            return sum(teams.gather(writers.write(scratch, job.output.suffix, writers.listing(data, result))))
        with phase("write"):
            writers.write(scratch, job.output.suffix, [writers.table(job, data, result)])
    return result


def preview(job: Job, data: Any, result: Any) -> str:
    """The part of a result that fits a screen and that its answer leaves out."""
    if isinstance(result, Rows):
        return result.preview()
    if isinstance(result, tuple):  # An estimate, which says more than its value.
        return str(result)
    if isinstance(result, np.ndarray):
        return "vertices: " + " ".join(map(str, result.tolist()))
    if job.task.special.get("communities") and len(result):
        labels, sizes = result.unique(return_counts=True)
        sizes, top = sizes.topk(min(PREVIEW_ROWS, len(sizes)))
        shown = zip(answers.labels_as_ids(data, labels[top]), sizes.tolist(), strict=True)
        return f"{len(labels):,} communities; the largest: " + ", ".join(f"{name} ({size:,})" for name, size in shown)
    if isinstance(result, Tensor) and result.ndim == 1 and len(result):
        from gpm.experiments import writers

        places = result.double().topk(min(PREVIEW_ROWS, len(result))).indices
        rows = writers.table(job, data, result, places).to_pylist()
        return "top: " + ", ".join(
            f"{'-'.join(map(str, ids))} ({value:,})" for *ids, value in (row.values() for row in rows)
        )
    return ""
