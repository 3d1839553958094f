"""A maximum clique by branch and bound.

The last ranks are searched first, greedily and then in full. Only a vertex with as many later neighbours as their best
clique has vertices can be the lowest of a larger one, and in the degeneracy order that leaves one core to search.
"""

import time
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from gpm.errors import Interrupted, TimeLimit, positive_number
from gpm.graph.graph import Graph, without_direction
from gpm.kernels.mining.steps import maximum
from gpm.mining.cliques import pivoting, planning
from gpm.mining.engine import dfs, frontier, listing, pipeline
from gpm.mining.engine.frontier import Batch
from gpm.mining.engine.local_graphs import LocalGraphs
from gpm.mining.engine.placement import Needs
from gpm.mining.engine.prepared import PreparedGraph
from gpm.runtime.context import Context
from gpm.runtime.plan import Plan, PlanLike

GREEDY_ROOTS = 1024  # At least. The last ranks have short lists, so there are twice as many as the longest has items.
AT_ONCE = 1 << 18  # Better cliques that a round may list, which is enough for every lane group of a GPU to search.


def maximum_clique(graph: Graph, *, seconds: float | None = None, plan: PlanLike = None) -> np.ndarray:
    """The ids of a largest clique. Where there are several, which one may differ from call to call.

    After `seconds`, or on Ctrl-C, it raises `gpm.Unproven`, which holds the best clique so far and an upper bound.

    >>> import gpm
    >>> gpm.maximum_clique(gpm.load([(0, 1), (1, 2), (0, 2), (2, 3)])).tolist()
    [0, 1, 2]
    """
    deadline = None if seconds is None else time.perf_counter() + positive_number("seconds", seconds)
    asked = Plan.of(plan)
    search = _Search(graph := without_direction(graph, "a maximum clique", asked.memory), asked, deadline)
    context = pipeline.begin(graph, "a maximum clique", asked, shared=False).unshared()
    try:
        return pipeline.Call(graph, asked, context, search.run, Needs()).result()
    except KeyboardInterrupt:
        raise Interrupted(search.clique, search.upper_bound) from None


class _Search:
    """The best clique so far, which outlasts an attempt that runs out of memory."""

    def __init__(self, graph: Graph, asked: Plan, deadline: float | None) -> None:
        self.graph, self.asked, self.deadline = graph, asked, deadline
        self.places = graph._edges[0] if graph.num_edges else torch.arange(min(graph.num_vertices, 1))
        self.upper_bound = graph.num_vertices

    @property
    def clique(self) -> np.ndarray:
        names, places = self.graph._names, self.places.sort().values
        return (
            names[places.to(names.device)].cpu().numpy()
            if isinstance(names, Tensor)
            else self.graph.ids[places.tolist()]
        )

    def run(self, prepared: PreparedGraph, context: Context) -> np.ndarray:
        prepared = planning.for_maximum(prepared, self.asked, context)
        longest = prepared.ranked(oriented=True).longest
        self.upper_bound = min(longest + 1, self.upper_bound)
        size = self.graph.num_vertices
        last = range(max(size - max(GREEDY_ROOTS, 2 * longest), 0), size)
        for ranks in last, range(last.start):
            roots = self._roots(prepared, ranks, context.part(0.5))
            for local in pivoting.local_graphs(prepared, roots, len(self.places) + 1):
                if ranks is last:
                    self._improve(prepared, local._replace(context=local.context.part(0.0)), greedy=True)
                self._improve(prepared, local, greedy=False)
        return self.clique

    def _roots(self, prepared: PreparedGraph, ranks: range, context: Context) -> Iterator[Batch]:
        """Those of some ranks, from the first that has enough later neighbours on."""
        if not ranks or len(self.places) == self.upper_bound:
            context.advance()
            return
        for batch in frontier.roots(prepared, context, end=ranks.stop):
            wanted = batch.frontier.sets.ptr.diff() >= len(self.places)
            if ranks.start:
                wanted &= batch.frontier.roots()[:, 0] >= ranks.start
            exists, first = torch.stack(wanted.long().max(0)).tolist()
            if exists:
                yield Batch(batch.frontier.part(first, len(wanted)), batch.context)
            else:
                batch.context.advance()

    def _improve(self, prepared: PreparedGraph, local: LocalGraphs, greedy: bool) -> None:
        level, starts, context = local.frontier.level, local.layout.starts, local.context
        step = maximum.bounding(starts, starts.new_full((1,), len(self.places) - level))
        jobs = [local.search(step, *bucket, int(not greedy), local.layout.most_columns) for bucket in local.buckets]
        with context.phase("search"):
            for found in dfs.rounds(jobs, context.part(budget=context.budget * 3 // 4), AT_ONCE):
                if found is not None:
                    self._keep_best(prepared, local, found)
                if self.deadline and time.perf_counter() > self.deadline and len(self.places) < self.upper_bound:
                    raise TimeLimit(self.clique, self.upper_bound)

    def _keep_best(self, prepared: PreparedGraph, local: LocalGraphs, found: dfs.Leaves) -> None:
        size, best = torch.stack(tuple(found.tags[:, 1].long().max(0))).tolist()
        if size + local.frontier.level > len(self.places):
            origin, _, matrix = found.tags[best : best + 1].unbind(1)[:3]
            clique = next(listing.members(local, local.frontier.roots(), matrix, origin, found.sets[best, 1:], size))
            self.places = prepared.places_of(torch.cat((clique.roots[0], clique.vertex)))
