"""Label propagation as tasks of the command, which needs a tensor or a number for an answer."""

import torch
from torch import Tensor

from gpm.analytics.labels import Communities, layered, propagate_labels
from gpm.errors import InputError
from gpm.graph.graph import Graph
from gpm.runtime.plan import PlanLike


def labels(graph: Graph, rounds: int, gamma: float | None = None, plan: PlanLike = None) -> Tensor:
    """Each vertex's label. Where ids are not integers, it is the label's place among them."""
    codes = _propagate(graph, rounds, gamma, plan).codes
    return graph.names[codes] if isinstance(graph.names, Tensor) else codes


def label_sum(graph: Graph, rounds: int, plan: PlanLike = None) -> int:
    """The sum of the labels, if every number from 0 to the largest id is a vertex. The missing ones keep their own."""
    if not isinstance(ids := graph.names, Tensor) or not len(ids):
        raise InputError("label-sum needs vertices with integer ids")
    gained, largest = torch.stack(((labels(graph, rounds, plan=plan) - ids).sum(), ids[-1])).tolist()
    return gained + largest * (largest + 1) // 2


def modularity(graph: Graph, rounds: int, gamma: float | None = None, plan: PlanLike = None) -> float:
    return _propagate(graph, rounds, gamma, plan).modularity


def streamed(graph: Graph, rounds: int, room: float, plan: dict | None = None) -> Tensor:
    """`labels`, with a memory budget of `room` times the size of the compressed lists."""
    if isinstance(room, bool) or not isinstance(room, int | float) or room <= 0 or "memory" in (plan or {}):
        raise InputError("task.room must be a positive number, and it takes the place of plan.memory")
    memory = max(int(room * graph.index("compressed", graph.compress).nbytes), 1)
    return labels(graph, rounds, plan=(plan or {}) | {"memory": memory})


def _propagate(graph: Graph, rounds: int, gamma: float | None, plan: PlanLike) -> Communities:
    return propagate_labels(graph, rounds, plan=plan) if gamma is None else layered(graph, gamma, rounds, plan=plan)
