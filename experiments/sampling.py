"""Sampling on any graph: seeded labels and random-walk queries as the workload, and exact counts as the truth."""

from statistics import median
from typing import Any

import gpm
from gpm.errors import InputError


def estimate(
    graph: gpm.Graph,
    pattern: Any = None,
    walk: int | None = None,
    dense: bool = True,
    labels: int | None = None,
    samples: int | None = None,
    seconds: float | None = None,
    error: float | None = None,
    seed: int = 0,
    plan: Any = None,
) -> gpm.Estimate:
    """Of a `pattern`, or of a random-walk query of `walk` vertices."""
    if (pattern is None) == (walk is None):
        raise InputError("give one of task.pattern, and task.walk for a random query of that many vertices")
    graph = _labelled(graph, labels)
    if walk is not None:
        pattern = graph.index(("query", walk, dense, seed), lambda: gpm.random_query(graph, walk, seed, dense))
    return gpm.estimate_embeddings(graph, pattern, samples, seed, seconds=seconds, error=error, plan=plan)


def q_error(
    graph: gpm.Graph, walk: int, dense: bool, queries: int, samples: int, labels: int | None = None, plan: Any = None
) -> float:
    """The median, over some random queries, of the factor by which the estimate misses the exact count."""
    graph, errors = _labelled(graph, labels), []
    for seed in range(queries):
        query = gpm.random_query(graph, walk, seed, dense)
        truth = gpm.count_embeddings(graph, query)
        found = max(gpm.estimate_embeddings(graph, query, samples, seed, plan=plan).value or 1.0, 1.0)
        errors.append(max(found / truth, truth / found))
    return median(errors)


def _labelled(graph: gpm.Graph, labels: int | None) -> gpm.Graph:
    return graph if labels is None else graph.index(("labelled", labels), lambda: gpm.with_random_labels(graph, labels))
