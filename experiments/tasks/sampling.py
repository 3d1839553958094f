"""Sampling and labelled matching on any graph, with seeded labels and random-walk queries as the workload."""

from statistics import median
from typing import Any

import gpm
from gpm.errors import InputError, whole_number
from gpm.experiments.solvers import Workload
from gpm.experiments.tasks.patterns import read_pattern


def draw_query(
    graph: gpm.Graph,
    pattern: Any = None,
    walk: int | None = None,
    dense: bool | None = None,
    labels: int | None = None,
    **others: Any,
) -> Workload:
    """Prepare an estimate: of a `pattern`, or of a random-walk query of `walk` vertices."""
    if (pattern is None) == (walk is None):
        raise InputError("give one of task.pattern, and task.walk for a random query of that many vertices")
    graph = _labelled(graph, labels)
    if walk is not None:
        pattern = gpm.random_query(graph, walk, others.get("seed", 0), True if dense is None else dense)
    elif dense is not None:
        raise InputError("task.dense has no effect on task.pattern; it chooses the kind of query for task.walk")
    return read_pattern(graph, pattern, **others)


def draw_queries(
    graph: gpm.Graph, walk: int, queries: int, labels: int | None = None, dense: bool = True, **others: Any
) -> Workload:
    """Give the graph seeded labels, and draw so many random-walk queries from it."""
    graph, seeds = _labelled(graph, labels), range(whole_number("queries", queries, 1))
    return Workload(graph, others | {"queries": [gpm.random_query(graph, walk, seed, dense) for seed in seeds]})


def q_error(graph: gpm.Graph, queries: list[gpm.Pattern], samples: int, plan: Any = None) -> float:
    """The median, over the queries, of the factor by which the estimate misses the exact count."""
    errors = []
    for seed, query in enumerate(queries):
        truth = gpm.count_embeddings(graph, query)
        found = max(gpm.estimate_embeddings(graph, query, samples, seed, plan=plan).value or 1.0, 1.0)
        errors.append(max(found / truth, truth / found))
    return median(errors)


def count_queries(graph: gpm.Graph, queries: list[gpm.Pattern], plan: Any = None) -> int:
    """The exact embeddings of all the queries together."""
    return sum(gpm.count_embeddings(graph, query, plan=plan) for query in queries)


def _labelled(graph: gpm.Graph, labels: int | None) -> gpm.Graph:
    return graph if labels is None else gpm.with_random_labels(graph, labels)
