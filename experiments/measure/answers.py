"""From a task's result to an answer that can be stored and compared, and the answers that are known beforehand."""

import hashlib
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from torch import Tensor

import gpm
from gpm.errors import InputError
from gpm.experiments import rivals
from gpm.experiments.job import Job
from gpm.experiments.measure import teams
from gpm.experiments.records import Record, Status
from gpm.experiments.tasks.rows import Rows
from gpm.graph.catalogue import CATALOGUE


def drain(result: Any) -> Any:
    """Run a listing to its end and count every worker's rows. Any other result is complete already."""
    return sum(teams.gather(sum(map(len, result)))) if isinstance(result, Iterator) else result


def summarise(result: Any) -> Any:
    """A small JSON value that is the same for every right result."""
    match result:
        case int() | float() | str():
            return result
        case np.generic() | Tensor() if result.ndim == 0:
            return result.item()
        case Mapping():
            return {str(key): summarise(value) for key, value in result.items()}
        case tuple() if isinstance(result, gpm.Estimate):
            return result.value
        case Rows():
            return len(result)
        case np.ndarray():  # Another plan may find another set of vertices of the same size.
            return len(result)
        case Tensor() if result.is_floating_point():
            return result.sum().item()
        case Tensor():
            values = result.long().cpu().numpy()
            total = (int((values >> 32).sum()) << 32) + int((values & 0xFFFFFFFF).sum())  # The sum may pass int64.
            checksum = hashlib.sha256(values.tobytes()).hexdigest()[:12]
            largest = int(values.max(initial=0))
            return {"values": len(values), "sum": total, "largest": largest, "checksum": checksum}
    raise InputError(f"a task cannot return a {type(result).__name__}; see docs/extending.md for what it can")


def is_per_vertex(data: Any, array: np.ndarray) -> bool:
    """Whether an array holds a value for each vertex, as opposed to a set of distinct vertices."""
    if array.shape != (getattr(data, "num_vertices", None),):
        return False
    return set(array.tolist()) != set(data.ids.tolist())


def full_hash(data: Any, result: Any) -> str:
    """A hash of an exact result that `summarise` only counts, or "" for any other result."""
    if isinstance(result, Rows):
        parts = [result.places, *result.added.values()]
    elif isinstance(result, np.ndarray) and result.dtype.kind != "f" and is_per_vertex(data, result):
        parts = [result]
    else:
        return ""
    arrays = [np.asarray(part.cpu() if isinstance(part, Tensor) else part) for part in parts]
    hashed = hashlib.sha256()
    for array in arrays:
        hashed.update(array.astype(np.int64).tobytes() if array.dtype.kind in "biu" else ascii(array.tolist()).encode())
    return hashed.hexdigest()[:12]


def labels_as_ids(graph: Any, labels: Tensor) -> np.ndarray:
    """Labels as the user's ids. Where those are not integers, the tensor holds their places among the ids."""
    return labels.cpu().numpy() if isinstance(graph._names, Tensor) else graph.ids[labels.cpu().numpy()]


def differs_from_known(job: Job, record: Record) -> bool:
    """Compare the answer with the expected, published or recorded one, if there is one, and note the outcome."""
    for source, known in _known(job, record):
        if record.answer != known:
            record.status, record.message = Status.WRONG, f"got {record.answer}, but the {source} answer is {known}"
            record.verified = False
            return True
        record.verified = True
    return False


def _known(job: Job, record: Record) -> Iterator[tuple[str, Any]]:
    if job.expect is not None:
        yield "expected", job.expect
    if job.read.arguments:  # Read in another way, the same file is another graph.
        return
    if job.data in CATALOGUE:
        counts = CATALOGUE[job.data].counts
        for name, arguments in job.task.special.get("published", {}).items():
            if arguments == job.task.arguments and name in counts:
                yield "published", counts[name]
    if job.data == record.settings["data"] and (case := rivals.find(record.settings)):
        yield "recorded", case.answer
