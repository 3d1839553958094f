"""Loading a job's graph or table. The last one is kept, since the jobs of a sweep come grouped by their data."""

from collections.abc import Callable
from typing import Any

import gpm
from gpm.experiments.job import Job
from gpm.experiments.measure import calls
from gpm.experiments.records import Record
from gpm.graph.compressed import CompressedGraph
from gpm.runtime.trace import phase

_loaded: dict[str, Any] = {}
"""The last input, under a key that changes with its files."""


def load(job: Job, record: Record) -> Any:
    """The job's data. If it is a graph, its size goes into the record and its indexes are dropped."""
    arguments = job.read.arguments | _budget(job)
    changed = [path.stat().st_mtime_ns for key, path in job.files.items() if key.startswith("read")]
    key = repr((job.data, job.read.target, arguments, record.checksum, changed))
    if key not in _loaded:
        _loaded.clear()
        with phase("read"):
            _loaded[key] = calls.read(job, arguments)
    if is_graph(data := _loaded[key]):
        dropped = data.dropped._asdict() if isinstance(data, gpm.Graph) else {}
        record.graph = {"vertices": data.num_vertices, "edges": data.num_edges, **dropped}
        data.drop_indexes()
    return data


def is_graph(data: Any) -> bool:
    return isinstance(data, gpm.Graph | CompressedGraph)


def from_raw_edges(job: Job, graph: "gpm.Graph") -> Callable[[], "gpm.Graph"]:
    """A function that loads the graph again from an edge array on the device, as the total time needs."""
    edges, budget = graph._edges.long(), _budget(job)
    size = None if graph._degrees.all() else graph.num_vertices  # Only isolated vertices need declaring.

    def reload() -> "gpm.Graph":
        again = gpm.load(edges, directed=graph.directed, num_vertices=size, columns=(0, 1), **budget)
        # The array holds places in the ids. Cleaning keeps those and the edges' order, so ids and labels still fit.
        again._names, again._loops = graph._names, graph._loops
        again._labels, again._edge_labels = graph._labels, graph._edge_labels
        return again

    return reload


def _budget(job: Job) -> dict[str, Any]:
    """The argument of `gpm.load` that keeps a graph on the host if it is too large for `plan.memory`."""
    streams = job.shards and job.read.target == "gpm.load" and job.plan.get("blocks") is not False
    return {"memory": job.plan["memory"]} if streams and "memory" in job.plan else {}
