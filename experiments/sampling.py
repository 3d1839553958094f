"""Sampling on any graph: seeded labels and random-walk queries as the workload, and exact counts as the truth."""

from statistics import median
from typing import Any

import gpm
from gpm.errors import InputError, whole_number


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
    (graph, drawn), errors = labelled_queries(graph, walk, labels, queries, dense), []
    for seed, query in enumerate(drawn):
        truth = gpm.count_embeddings(graph, query)
        found = max(gpm.estimate_embeddings(graph, query, samples, seed, plan=plan).value or 1.0, 1.0)
        errors.append(max(found / truth, truth / found))
    return median(errors)


def count_queries(graph: gpm.Graph, walk: int, labels: int, queries: int, plan: Any = None) -> int:
    """The exact embeddings of some random labelled queries, together."""
    graph, drawn = labelled_queries(graph, walk, labels, queries)
    return sum(gpm.count_embeddings(graph, query, plan=plan) for query in drawn)


def labelled_queries(
    graph: gpm.Graph, walk: int, labels: int | None, queries: int, dense: bool = True
) -> tuple[gpm.Graph, list[gpm.Pattern]]:
    """The graph with seeded labels, and queries drawn from it. Warm calls find both made."""
    graph, seeds = _labelled(graph, labels), range(whole_number("queries", queries, 1))
    return graph, graph.index(
        ("queries", walk, queries, dense), lambda: [gpm.random_query(graph, walk, seed, dense) for seed in seeds]
    )


def _labelled(graph: gpm.Graph, labels: int | None) -> gpm.Graph:
    return graph if labels is None else graph.index(("labelled", labels), lambda: gpm.with_random_labels(graph, labels))
