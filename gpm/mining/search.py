"""Running a user's own depth-first search on the engine. docs/extending.md has a worked example."""

import hashlib
from collections import Counter
from collections.abc import Callable, Mapping
from functools import cached_property, partial
from numbers import Integral
from types import FunctionType
from typing import Any

import numpy as np
from torch import Tensor

from gpm.errors import InputError, switch, whole_number
from gpm.graph.graph import Graph, without_direction
from gpm.kernels.mining.steps.step import Step
from gpm.mining.engine import dfs, frontier, pipeline
from gpm.mining.engine.frontier import Intersector
from gpm.mining.engine.local_graphs import Builder, LocalGraphs
from gpm.mining.engine.placement import Needs
from gpm.mining.engine.prepared import PreparedGraph
from gpm.runtime import sharing
from gpm.runtime.context import Context
from gpm.runtime.plan import Plan, PlanLike


class SearchBatch:
    """The local graphs of some vertices, their *roots*. Each is a bit matrix of its root's later neighbours.

    The rows of all the matrices are numbered together, and each tensor here is on the device that computes.
    """

    def __init__(self, prepared: PreparedGraph, local: LocalGraphs) -> None:
        self._prepared, self._local = prepared, local

    @property
    def starts(self) -> Tensor:
        """Matrix i has the rows starts[i] to starts[i + 1]. These are int32."""
        return self._local.layout.starts

    @cached_property
    def origins(self) -> Tensor:
        """For each row, the first row of its matrix, as int32."""
        return self._local.repeat(self.starts[:-1])

    @cached_property
    def vertices(self) -> Tensor:
        """For each row, the place of its vertex in `graph.ids`."""
        return self._prepared.places_of(self._local.members())

    @cached_property
    def roots(self) -> Tensor:
        """For each row, the place in `graph.ids` of its matrix's root."""
        return self._prepared.places_of(self._local.repeat(self._local.frontier.roots()[self._local.layout.roots, 0]))

    def run(self, step: Step, depth: int | None = None) -> int:
        """Search with a task for each row, and return the sum of the results that the step's `finish` reports.

        No path from a task may have more than `depth` nodes. The step knows it as `search.max_size`. By default it is
        the size of the largest local graph.
        """
        local = self._local
        depth = local.layout.most_columns if depth is None else whole_number("depth", depth, 1)
        jobs = [local.search(step, bucket, bits, 1, depth, by_row=True) for bucket, bits in local.buckets if len(bits)]
        return dfs.count(jobs, local.context)


def search(
    graph: Graph, function: Callable[..., Mapping[int, int]], *arguments: Any, symmetric: bool = False,
    plan: PlanLike = None,
) -> dict[int, int]:  # fmt: skip
    """Call function(batch, *arguments) on batches that together hold the local graph of every vertex.

    The function gets a `SearchBatch`, runs a `Step` on it, and returns a histogram: how many results it found for each
    of some integers. The result is the sum of those histograms. A row of a matrix holds the later neighbours of its
    vertex, or if `symmetric`, all its neighbours in the local graph.

    >>> import gpm
    >>> from gpm.kernels.mining.steps import orient
    >>> five = gpm.load([(u, v) for u in range(5) for v in range(u)])
    >>> gpm.search(five, lambda batch, k: {k: batch.run(orient.counting(batch.origins), depth=k - 1)}, 4)
    {4: 5}
    """
    asked, symmetric = Plan.of(plan), switch("symmetric", symmetric)
    graph = without_direction(graph, "searches", asked.memory)

    def histogram(prepared: PreparedGraph, local: LocalGraphs) -> Counter[int]:
        found = function(SearchBatch(prepared, local), *arguments) if local.frontier.size else {}
        if not isinstance(found, Mapping) or not all(isinstance(key, Integral) for key in found):
            raise InputError(f"a search's function must return a mapping from integers to counts, not {found!r}")
        return Counter({int(key): whole_number("each count of a search", count, 0) for key, count in found.items()})

    def job(prepared: PreparedGraph, context: Context) -> Counter[int]:
        prepared = prepared.plan_for("your search", asked, context, order="degree", parallel="edge", rebalance=True)

        def of_shard(shard_context: Context) -> Counter[int]:
            batches = Builder(Intersector(prepared), symmetric).of(frontier.roots(prepared, shard_context))
            return sum(map(partial(histogram, prepared), batches), Counter[int]())

        return sharing.total(graph, (query, prepared.order_name), of_shard, context)

    # Only a checkpoint or a team reads the query, and describing a large argument takes a pass over it.
    alone = Context.begin(graph.device).alone
    query = "" if alone else f"{'symmetric ' * symmetric}search {_describe(function)} of {_describe(arguments)}"
    return dict(sorted(pipeline.run(graph, query, asked, job, Needs()).items()))


def _describe(value: Any, depth: int = 4) -> str:
    """Text that tells one search from another for a checkpoint. It covers what a function has enclosed, too."""
    if isinstance(value, Tensor | np.ndarray):
        array = value.cpu().numpy() if isinstance(value, Tensor) else value
        data = repr(array.tolist()).encode() if array.dtype == object else array.tobytes()
        return f"{array.dtype}{list(array.shape)} {hashlib.sha256(data).hexdigest()[:16]}"
    if isinstance(value, tuple | list) and depth:
        return f"({', '.join(_describe(each, depth - 1) for each in value)})"
    if isinstance(value, FunctionType) and depth:
        enclosed = [cell.cell_contents for cell in value.__closure__ or ()]
        code = hashlib.sha256(value.__code__.co_code).hexdigest()[:8]
        return f"{value.__qualname__} {code}" + _describe([*enclosed, *(value.__defaults__ or ())], depth - 1)
    return value.fingerprint if isinstance(value, Graph) else repr(value)
