"""Sampling and labelled matching on any graph, with seeded labels and random-walk queries as the workload."""

import random
import time
from functools import partial
from pathlib import Path
from statistics import fmean, median
from typing import Any

import numpy as np

import gpm
from gpm.errors import InputError, whole_number
from gpm.experiments.solvers import Workload
from gpm.experiments.tasks.patterns import read_pattern
from gpm.mining.subgraphs.arguments import pattern_for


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


def draw_counted_queries(graph: gpm.Graph, counts: str | None = None, **others: Any) -> Workload:
    """Prepare queries with their exact counts: random ones, or those that the file `counts` lists."""
    if counts is None:
        if "kind" in others:
            raise InputError("task.kind has no effect without task.counts; it chooses among that file's queries")
        graph, arguments = draw_queries(graph, others.pop("walk", 4), **others)
        return Workload(graph, arguments | {"counts": [gpm.count_embeddings(graph, q) for q in arguments["queries"]]})
    if drawn := {"walk", "dense", "labels"} & others.keys():
        raise InputError(f"task.{min(drawn)} has no effect with task.counts; it is for random queries")
    known, most = _read_counts(Path(counts), others.pop("kind", "")), whole_number("queries", others["queries"], 1)
    chosen = random.Random(0).sample(sorted(known), min(most, len(known)))
    queries = [pattern_for(graph, str(path), induced=False) for path in chosen]
    return Workload(graph, others | {"queries": queries, "counts": [known[path] for path in chosen]})


def _read_counts(path: Path, kind: str) -> dict[Path, int]:
    """The queries whose names hold `kind`. Their files lie beside the list, or in a folder `queries` beside it."""
    if not path.is_file():
        raise InputError(f"task.counts names no file: {path}")
    folder = path.parent / "queries" if (path.parent / "queries").is_dir() else path.parent
    known: dict[Path, int] = {}
    for number, line in enumerate(path.read_text(errors="replace").splitlines(), start=1):
        match line.split():
            case [name, count] if count.isdecimal():
                known |= {folder / name: int(count)} if str(kind) in name else {}
            case [_, *_]:
                raise InputError(f"line {number} of {path} is not a query's file and its number of embeddings")
    if not known:
        raise InputError(f"{path} lists no query{f' with {kind!r} in its name' * bool(kind)}")
    return known


def q_error(
    graph: gpm.Graph,
    queries: list[gpm.Pattern],
    counts: list[int],
    samples: int | None = None,
    error: float | None = None,
    seconds: float | None = None,
    plan: Any = None,
) -> float:
    """The median, over the queries, of the factor by which the estimate misses the exact count.

    The counters give the rest. With an `error`, each query is estimated once more, until its interval is that narrow
    or `seconds` have passed.
    """
    if seconds is not None and error is None:
        raise InputError("task.seconds has no effect without task.error; it limits the time to reach that error")
    estimate = partial(gpm.estimate_embeddings, graph, plan=plan)
    results = [(estimate(query, samples, seed), counts[seed]) for seed, query in enumerate(queries)]
    errors = [_q_error(found, count) for found, count in results]
    gpm.add_counters(
        coverage=100 * fmean(_covers(found, count) for found, count in results),
        q_error_95=float(np.quantile(errors, 0.95, method="inverted_cdf")),
        q_error_worst=max(errors),
    )
    if error is not None:
        times, reached = [], []
        for seed, (query, count) in enumerate(zip(queries, counts, strict=True)):
            began = time.perf_counter()
            found = estimate(query, seed=seed, error=error, seconds=seconds)
            times.append(time.perf_counter() - began)
            reached.append(_covers(found, count) and (found.high or 0) <= (1 + error) * (found.value or 0))
        gpm.add_counters(ms_to_error=1e3 * median(times), reached=100 * fmean(reached))
    return median(errors)


def _q_error(found: gpm.Estimate, count: int) -> float:
    """As in gSWORD, a value or a count below one is taken as one, and so is a missing estimate."""
    value, truth = max(found.value or 1, 1), max(count, 1)
    return max(value / truth, truth / value)


def _covers(found: gpm.Estimate, count: int) -> bool:
    """A missing interval covers nothing."""
    return found.low is not None and found.high is not None and found.low <= count <= found.high


def count_queries(graph: gpm.Graph, queries: list[gpm.Pattern], plan: Any = None) -> int:
    """The exact embeddings of all the queries together."""
    return sum(gpm.count_embeddings(graph, query, plan=plan) for query in queries)


def _labelled(graph: gpm.Graph, labels: int | None) -> gpm.Graph:
    return graph if labels is None else gpm.with_random_labels(graph, labels)
