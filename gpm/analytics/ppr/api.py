"""Personalized PageRank under batches of insertions and deletions, in the user's ids. See docs/ppr.md."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from gpm.analytics.ppr.pagerank import seeds_of
from gpm.analytics.ppr.solver import Seeds, Solver, check_cells, sparse_limit
from gpm.analytics.ppr.vertices import VertexIds
from gpm.errors import InputError, whole_number
from gpm.graph.graph import Graph, check_graph
from gpm.graph.vertices import read_only
from gpm.kernels.lanes import expect
from gpm.kernels.ppr.push import Options
from gpm.kernels.ppr.tables import Side, arcs_of
from gpm.runtime.context import Context
from gpm.runtime.device import launching_on
from gpm.runtime.limits import check_size
from gpm.runtime.memory import SURELY_FREE, as_budget_error
from gpm.runtime.plan import BasePlan, PlanLike

MIN_EPS = 1e-12  # Below this, the rounding of float64 over a long stream could pass the bound.
MIN_ALPHA = 1e-3  # Rounds and rounding errors both grow as 1 / alpha.
SPARE_VERTICES = 8  # Room for one more in this many: enough to pay for rebuilding, and little to scan.


@dataclass(frozen=True)
class PprPlan(BasePlan):
    """How `DynamicPPR` pushes. Each field is true unless set; docs/ppr.md describes them."""

    eager: bool | None = None
    duplicate_free: bool | None = None
    scan: bool | None = None


class Changes(NamedTuple):
    """What became of the edges of a batch."""

    inserted: int = 0
    deleted: int = 0
    present: int = 0
    """Insertions of an edge that was there already, or stood earlier in the batch."""
    absent: int = 0
    """Deletions of an edge that was not there, or stood earlier in the batch."""
    loops: int = 0
    """How many of the inserted edges go from a vertex to itself."""
    new_vertices: int = 0


class Top(NamedTuple):
    """The highest scores first, with a row for each root if there are several."""

    ids: np.ndarray
    scores: np.ndarray


class DynamicPPR:
    """Personalized PageRank from a `source` or towards a `target`, or for each of a list of them.

    `personalization` maps several ids to weights, which are then one source together.

    A walk stops with probability `alpha` at each step, and pushing ends when every residual is within `eps`.
    Loops count as they do in NetworkX, those that `gpm.load` dropped included. The graph is copied, so updates leave
    `graph` as it is. Threads may share one object, and their calls take turns.

    >>> import gpm
    >>> ppr = gpm.DynamicPPR(gpm.load([("a", "b")], directed=True), source="a", alpha=0.5)
    >>> ppr.update(insert=[("b", "c"), ("a", "b")])
    Changes(inserted=1, deleted=0, present=1, absent=0, loops=0, new_vertices=1)
    >>> ppr.ids.tolist(), (7 * ppr.scores).round(decimals=6).tolist()
    (['a', 'b', 'c'], [4.0, 2.0, 1.0])
    """

    def __init__(
        self,
        graph: Graph,
        source: Any = None,
        target: Any = None,
        alpha: float = 0.15,
        eps: float = 1e-9,
        plan: PlanLike = None,
        *,
        personalization: Any = None,
    ) -> None:
        check_graph(graph, "PageRank scores")
        if sum(root is not None for root in (source, target, personalization)) != 1:
            raise InputError("give either source= or target=, or else personalization=")
        for name, value, least in ("alpha", alpha, MIN_ALPHA), ("eps", eps, MIN_EPS):
            if not isinstance(value, Real) or not least <= float(value) < 1:
                raise InputError(f"{name} must be a number of at least {least} and below 1, not {value!r}")
        expect("PageRank from a source" if target is None else "PageRank towards a target")
        context = Context.begin(graph.device)
        self._plan = PprPlan.of(plan).complete(
            "personalized PageRank", context, eager=True, duplicate_free=True, scan=True
        )
        self._directed, self._forward, self._vertices = graph.directed, target is None, VertexIds(graph)
        self._side: Side = None if not graph.directed else 0 if self._forward else 1
        if personalization is None:
            roots, self._many = self._vertices.place_roots(
                *((source, "source") if self._forward else (target, "target"))
            )
            self._seeds = Seeds(roots[:, None], torch.ones(len(roots), 1, dtype=torch.float64, device=graph.device))
        else:
            places, weights = seeds_of(graph, personalization)
            self._seeds, self._many = Seeds(places[None], weights[None]), False
        self._lock = threading.RLock()
        self._parameters = torch.tensor([float(alpha), float(eps)], dtype=torch.float64, device=graph.device)
        with launching_on(graph.device):
            nothing = self._parameters.new_zeros((len(self._seeds.vertices), 0))
            arcs = self._arcs(graph._edges)
            if graph._loops is not None:
                arcs = torch.cat((arcs, graph._loops[:, None].expand(-1, 2)))
            self._build(arcs, nothing, graph.num_vertices, arcs[:0], context)

    def update(self, insert: Any = None, delete: Any = None, columns: Sequence[str | int] | None = None) -> Changes:
        """Delete some edges, then insert some, and bring the scores up to date. New ids become vertices.

        Each takes pairs of ids in any form that `gpm.load` takes from memory, and `columns` is as it is there. A
        malformed batch changes nothing.
        """
        # Only a rebuild needs the budget, and asking for it takes as long as a launch.
        vertices, context = self._vertices, Context.begin(self._vertices.device, SURELY_FREE)
        context.note_plan(vars(self._plan).copy())
        with self._lock, launching_on(vertices.device):
            with context.phase("update"):
                leaving, coming = vertices.batch(delete, insert, columns)
                places, new = vertices.find(leaving, coming)
                check_size("edge ends", len(places))
            pairs, deletions, size = places.view(-1, 2), len(leaving) // 2, len(vertices) + len(new)
            if not self._solver.consistent or size > len(self._solver.state.degree):
                self._rebuild(size, pairs[deletions:], context)
            vertices.add(new)
            while (counts := self._solver.apply(pairs, deletions, self._side, context)) is None:
                self._rebuild(size, pairs[deletions:], context)
        inserted, deleted = (arcs.edges(self._directed) for arcs in counts)
        return Changes(inserted, deleted, len(coming) // 2 - inserted, deletions - deleted, counts[0].loops, len(new))

    def recompute(self) -> None:
        """Forget the scores and compute them from nothing, which is what `update` saves."""
        with self._lock, launching_on(self._vertices.device):
            self._settled().restart(Context.begin(self._vertices.device))

    @property
    def ids(self) -> np.ndarray:
        """The user's ids, ascending and read-only. New vertices are among them, and so are those without edges."""
        with self._lock:
            return read_only(self._vertices.ascending[0])

    @property
    def num_vertices(self) -> int:
        return len(self._vertices)

    @property
    def num_edges(self) -> int:
        """The edges of the graph as it is now, loops included."""
        with self._lock:
            return self._settled().arcs.edges(self._directed)

    @property
    def scores(self) -> Tensor:
        """float64 scores that line up with `ids`: [vertices], or [roots, vertices] for a list of roots."""
        with self._lock:
            scores = self._estimates()[:, self._vertices.ascending[1]]
        if self._forward:
            scores /= scores.sum(1, keepdim=True).clamp(min=torch.finfo(scores.dtype).tiny)
        return scores if self._many else scores[0]

    @property
    def bound(self) -> float:
        """The most that the scores can be wrong by now, for any root.

        Towards a target that is the error of each score, at most `eps`. From a source it is the sum of the errors.
        """
        with self._lock:
            solver = self._settled()
            residual = solver.state.residual.abs()
            if self._forward:
                return float((2 * residual.sum(1) / self._estimates().sum(1)).max())
            return float((residual / solver.weights).max())

    def top(self, k: int = 10) -> Top:
        """The k highest scores and their ids, or all if there are fewer. Of equal scores, the lower id comes first."""
        k = whole_number("k", k, 1)
        with self._lock:
            ids, (scores, places) = self.ids, self.scores.sort(descending=True, stable=True)
        return Top(ids[places[..., :k].cpu().numpy()], scores[..., :k].cpu().numpy())

    def __getstate__(self) -> dict[str, Any]:
        """A copy gets a lock of its own."""
        return {name: value for name, value in vars(self).items() if name != "_lock"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.RLock())

    def _arcs(self, edges: Tensor) -> Tensor:
        """The (owner, item) pairs of some edges."""
        if self._side is None:
            return torch.cat((edges, edges.flip(1)))
        return edges.flip(1) if self._side else edges.contiguous()

    def _estimates(self) -> Tensor:
        """By place. No true score is negative, so raising one to zero only brings it closer."""
        solver = self._settled()
        estimate = solver.state.estimate.clamp(min=0)
        return estimate * solver.weights if self._forward else estimate

    def _settled(self) -> Solver:
        """The solver, with the pushes of an interrupted call finished."""
        if not self._solver.consistent:
            nothing, device = self._solver.state.degree.new_empty((0, 2)), self._vertices.device
            with launching_on(device):
                self._rebuild(self.num_vertices, nothing, Context.begin(device))
        return self._solver

    def _rebuild(self, size: int, coming: Tensor, context: Context) -> None:
        estimate = self._solver.state.estimate[:, : self.num_vertices]
        self._build(arcs_of(self._solver.tables), estimate, size, coming, context)

    def _build(self, arcs: Tensor, estimate: Tensor, size: int, coming: Tensor, context: Context) -> None:
        """Make a solver with room for `size` vertices and the edges `coming`. If that fails, the old one stays."""
        with context.phase("build"), as_budget_error():
            room, plan = size + size // SPARE_VERTICES + 1, self._plan
            check_cells(len(estimate), room, Context.begin(context.device).budget)
            estimate = torch.nn.functional.pad(estimate, (0, room - estimate.shape[1])).contiguous()
            sparse = sparse_limit(estimate.numel(), bool(plan.scan))
            options = Options(self._forward, bool(plan.eager), bool(plan.duplicate_free), sparse)
            self._solver = Solver(
                arcs, self._arcs(coming)[:, 0], self._seeds, estimate, self._parameters, options, context
            )
