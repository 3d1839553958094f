"""Label propagation as tasks of the command, whose answer must be a tensor or a number."""

from typing import Any

import torch
from torch import Tensor

from gpm.analytics.labels import Communities, layered, propagate_labels
from gpm.errors import BudgetError, InputError
from gpm.experiments.solvers import Deferred, Workload
from gpm.graph.compressed import CompressedGraph, is_compressed_graph
from gpm.graph.graph import Graph
from gpm.io.load import load, locate
from gpm.runtime.plan import PlanLike

AnyGraph = Graph | CompressedGraph


def read(
    source: str,
    directed: bool | None = None,
    num_vertices: int | None = None,
    format: str | None = None,
    columns: list | None = None,
    encoding: str | None = None,
    network: str | int | None = None,
) -> AnyGraph:
    """Load a graph as `gpm.load` does, or a compressed graph from its file."""
    if not ((path := locate(source)) and is_compressed_graph(path)):
        encoding = encoding or "utf-8"
        return load(source, directed, num_vertices, format=format, columns=columns, encoding=encoding, network=network)
    if any(option is not None for option in (directed, num_vertices, format, columns, encoding, network)):
        raise InputError("no read setting applies to a compressed graph")
    return CompressedGraph.load(path)


def labels(
    graph: AnyGraph, rounds: int, gamma: float | None = None, plan: PlanLike = None, rule: Any = None
) -> Deferred:
    """Each vertex's label. Where the ids are not integers, the label is given as its place among them."""
    found = _propagate(graph, rounds, gamma, plan, rule)
    values = found.labels  # Users read the labels on the host, so bringing them there is timed.
    return Deferred(lambda: torch.tensor(values) if isinstance(graph._names, Tensor) else found.codes)


def label_sum(graph: AnyGraph, rounds: int, plan: PlanLike = None) -> Deferred:
    """The sum of the labels, if every number from 0 to the largest id is a vertex. The missing ones keep their own."""
    if (ids := graph.ids).dtype.kind != "i" or not len(ids):
        raise InputError("label-sum needs vertices with integer ids")
    if ids[0] < 0:
        raise InputError(f"label-sum needs ids from 0 up, and one is {ids[0]}")
    values, largest = _propagate(graph, rounds, None, plan).labels, int(ids[-1])
    return Deferred(lambda: sum((values - ids).tolist()) + largest * (largest + 1) // 2)


def modularity(
    graph: AnyGraph, rounds: int, gamma: float | None = None, plan: PlanLike = None, rule: Any = None
) -> float:
    return _propagate(graph, rounds, gamma, plan, rule).modularity


def set_room(graph: AnyGraph, room: float, plan: dict | None = None, **others: Any) -> Workload:
    """Prepare `streamed`: its memory budget is `room` times the size of the compressed neighbour lists."""
    if isinstance(room, bool) or not isinstance(room, int | float) or room <= 0 or "memory" in (plan or {}):
        raise InputError("task.room must be a positive number, and it takes the place of plan.memory")
    size = (graph.compress() if isinstance(graph, Graph) else graph).nbytes
    return Workload(graph, others | {"plan": (plan or {}) | {"memory": max(int(room * size), 1)}})


def streamed(graph: AnyGraph, rounds: int, plan: PlanLike) -> Deferred:
    """`labels` within the budget that `set_room` has put in the plan."""
    try:
        return labels(graph, rounds, plan=plan)
    except BudgetError as error:
        raise BudgetError(str(error).replace("plan.memory", "task.room")) from error


def _propagate(graph: AnyGraph, rounds: int, gamma: float | None, plan: PlanLike, rule: Any = None) -> Communities:
    """`rule` makes the user's rule for a graph. The command passes on a name that it cannot find."""
    if rule is not None:
        if not callable(rule):
            raise InputError(f"task.rule={rule} needs {rule}.py in the folder that --config-dir names")
        if gamma is not None:
            raise InputError("task.gamma chooses the layered rule; give it or task.rule")
        return propagate_labels(graph, rounds, rule=rule(graph), plan=plan)
    return propagate_labels(graph, rounds, plan=plan) if gamma is None else layered(graph, gamma, rounds, plan=plan)
