"""Writing a job's full result to a file, and a little of it to the screen.

`writers` is imported only when needed, so that a job with nothing to write does not wait for Arrow.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from torch import Tensor

from gpm.experiments.job import Job
from gpm.experiments.measure import answers, teams
from gpm.experiments.tasks.rows import Rows
from gpm.runtime.trace import phase

PREVIEW_ROWS = 5


def deliver(job: Job, data: Any, result: Any) -> Any:
    """Write the result to the job's staged output, if it has one. Returns the result, or a listing's number of rows."""
    if job.output is None or job.staged_output is None or teams.RANK:
        return answers.drain(result)
    with phase("write"):
        from gpm.experiments.measure import writers

    if isinstance(result, Iterator):
        return sum(teams.gather(writers.write_listing(job, data, result)))
    with phase("write"):
        writers.write(job.staged_output, job.output.suffix, [writers.table(job, data, result)])
    return result


def preview(job: Job, data: Any, result: Any) -> str:
    """The part of a result that fits a screen and that its answer leaves out."""
    if isinstance(result, Rows):
        return result.preview()
    if isinstance(result, tuple):  # An estimate also has its error bars.
        return str(result)
    if isinstance(result, np.ndarray):
        return "" if answers.is_per_vertex(data, result) else "vertices: " + " ".join(map(str, result.tolist()))
    if job.task.special.get("communities") and len(result):
        labels, sizes = result.unique(return_counts=True)
        sizes, top = sizes.topk(min(PREVIEW_ROWS, len(sizes)))
        shown = zip(answers.labels_as_ids(data, labels[top]), sizes.tolist(), strict=True)
        return f"{len(labels):,} communities; the largest: " + ", ".join(f"{name} ({size:,})" for name, size in shown)
    if isinstance(result, Tensor) and result.ndim == 1 and len(result):
        from gpm.experiments.measure import writers

        places = result.double().topk(min(PREVIEW_ROWS, len(result))).indices
        rows = writers.table(job, data, result, places).to_pylist()
        return "top: " + ", ".join(
            f"{'-'.join(map(str, ids))} ({value:,})" for *ids, value in (row.values() for row in rows)
        )
    return ""
