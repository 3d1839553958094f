"""Label propagation as tasks of the command, which needs a tensor or a number for an answer."""

import torch
from torch import Tensor

from gpm.analytics.labels import Communities, layered, propagate_labels
from gpm.errors import BudgetError, InputError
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
) -> AnyGraph:
    """`gpm.load` without the labels that patterns match. It takes a compressed graph's file too."""
    if not ((path := locate(source)) and is_compressed_graph(path)):
        return load(
            source, directed or False, num_vertices, format=format, columns=columns, encoding=encoding or "utf-8"
        )
    if any(option is not None for option in (directed, num_vertices, format, columns, encoding)):
        raise InputError("no read setting applies to a compressed graph")
    return CompressedGraph.load(path)


def labels(graph: AnyGraph, rounds: int, gamma: float | None = None, plan: PlanLike = None) -> Tensor:
    """Each vertex's label. Where ids are not integers, it is the label's place among them."""
    codes = _propagate(graph, rounds, gamma, plan).codes
    return graph.names[codes] if isinstance(graph.names, Tensor) else codes


def label_sum(graph: AnyGraph, rounds: int, plan: PlanLike = None) -> int:
    """The sum of the labels, if every number from 0 to the largest id is a vertex. The missing ones keep their own."""
    if not isinstance(ids := graph.names, Tensor) or not len(ids):
        raise InputError("label-sum needs vertices with integer ids")
    gained, least, largest = torch.stack(((labels(graph, rounds, plan=plan) - ids).sum(), ids[0], ids[-1])).tolist()
    if least < 0:
        raise InputError(f"label-sum needs ids from 0 up, and one is {least}")
    return gained + largest * (largest + 1) // 2


def modularity(graph: AnyGraph, rounds: int, gamma: float | None = None, plan: PlanLike = None) -> float:
    return _propagate(graph, rounds, gamma, plan).modularity


def streamed(graph: AnyGraph, rounds: int, room: float, plan: dict | None = None) -> Tensor:
    """`labels`, with a memory budget of `room` times the size of the compressed lists."""
    if isinstance(room, bool) or not isinstance(room, int | float) or room <= 0 or "memory" in (plan or {}):
        raise InputError("task.room must be a positive number, and it takes the place of plan.memory")
    packed = graph.index("compressed", graph.compress) if isinstance(graph, Graph) else graph
    try:
        return labels(graph, rounds, plan=(plan or {}) | {"memory": max(int(room * packed.nbytes), 1)})
    except BudgetError as error:
        raise BudgetError(str(error).replace("plan.memory", "task.room")) from error


def _propagate(graph: AnyGraph, rounds: int, gamma: float | None, plan: PlanLike) -> Communities:
    return propagate_labels(graph, rounds, plan=plan) if gamma is None else layered(graph, gamma, rounds, plan=plan)
