"""Synchronous label propagation, as LDBC Graphalytics defines it, and the spreading of labels from seeds."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gpm.analytics.labels.plan import LabelPlan, arrange
from gpm.analytics.labels.rounds import Outcome, modularity, propagate
from gpm.analytics.labels.rule import CLASSIC, Rule
from gpm.analytics.labels.schedule import Schedule
from gpm.analytics.labels.seeds import Start, start_of
from gpm.analytics.labels.weights import entry_weights
from gpm.errors import ConvergenceWarning, InputError, warn, whole_number
from gpm.graph.compressed import CompressedGraph
from gpm.graph.graph import Graph, check_graph
from gpm.graph.vertices import dropping_indexes
from gpm.inputs.containers import typed
from gpm.kernels.lanes import expect
from gpm.runtime.context import Context
from gpm.runtime.device import launching_on
from gpm.runtime.download import to_host
from gpm.runtime.plan import PlanLike

__all__ = ["Communities", "LabelPlan", "check_lists", "propagate_labels"]

DEFAULT_ROUNDS = 20


@dataclass(eq=False)
class Communities:
    """The labels after the last round."""

    codes: Tensor = field(repr=False)
    """Each vertex's label as an int32 place in `names`, on the device."""
    converged: bool
    """Whether the last round changed no label."""
    oscillates: bool
    """Whether the labels were seen to repeat every second round, so that no number of rounds converges."""
    rounds: int
    """The rounds that had to be computed. The rest would have repeated them."""
    fallbacks: int
    """How often a sketch left a hub's winner in doubt, and the hub was counted again."""
    scratch: int
    """The bytes of the hubs' tables and sketches."""
    transferred: int
    """The bytes of lists that streamed from the host."""
    _graph: Graph | CompressedGraph = field(repr=False)
    _start: Start = field(repr=False)
    _weights: Tensor | None = field(repr=False)
    _schedule: Schedule = field(repr=False)

    @property
    def names(self) -> np.ndarray:
        """The distinct first labels, in the order in which they win ties. The last is None if some vertex had none."""
        names = self._graph.ids if self._start.names is None else self._start.names
        return names if self._start.unlabelled is None else typed([*names.tolist(), None])

    @cached_property
    def labels(self) -> np.ndarray:
        """Each vertex's label, in line with `graph.ids`. A vertex that no label has reached has None."""
        ids, start = self._graph._names, self._start
        if start.names is None and isinstance(ids, Tensor) and ids.device == self.codes.device:
            return to_host(ids.index_select(0, self.codes))
        codes = to_host(self.codes)
        if start.names is not None and codes.max(initial=0) < len(start.names):
            return start.names[codes]
        return self.names[codes]

    @cached_property
    def modularity(self) -> float:
        """Newman's modularity under the weights, with arcs taken as undirected edges. It costs a pass over them.

        Each vertex without a label is a community of its own.
        """
        if not self._graph.num_edges:
            return 0.0
        codes, unlabelled = self.codes, self._start.unlabelled
        if unlabelled is not None:
            codes = torch.where(codes == unlabelled, unlabelled - 1 + (codes == unlabelled).cumsum(0).int(), codes)
        with launching_on(self._graph.device):
            return modularity(self._schedule, codes, self._weights)


@dropping_indexes
def propagate_labels(
    graph: Graph | CompressedGraph,
    rounds: int | None = None,
    *,
    weights: Any = None,
    weight_order: str | None = None,
    initial: Any = None,
    fixed: Any = None,
    rule: Rule = CLASSIC,
    plan: PlanLike = None,
) -> Communities:
    """In each round, give every vertex the commonest of its neighbours' last labels. See docs/labels.md.

    Every vertex starts with its own id, or with its label in `initial`, and ties go to the smallest label. There are
    20 `rounds` by default. In a directed graph an arc votes at both its ends.

    `fixed` lists vertices that keep their first label, or maps seeds to labels that they keep. If only some vertices
    are given a label, the others start without one and do not vote. If those that have one are all fixed, each other
    vertex keeps the first label that reaches it, and by default the rounds go on until no more are reached.

    `weights` is a table of (id, id, weight), or numbers in the order of the pairs that were loaded or of
    `graph.edges`. Where they could be in either, `weight_order` must say "input" or "graph".

    >>> import gpm
    >>> graph = gpm.load([(1, 2), (2, 3), (1, 3), (3, 4), (4, 5), (5, 6), (4, 6)])
    >>> found = gpm.propagate_labels(graph, fixed={1: "left", 6: "right"})
    >>> found.labels.tolist(), found.converged, round(found.modularity, 3)
    (['left', 'left', 'left', 'right', 'right', 'right'], True, 0.357)
    """
    check_lists(graph)
    asked = None if rounds is None else whole_number("rounds", rounds, 0)
    if not isinstance(rule, Rule):
        raise InputError(f"rule must be a gpm.analytics.labels.Rule, not {rule!r}")
    rule.check_state(graph.device)
    expect("labels")
    context = Context.begin(graph.device)
    with launching_on(graph.device):
        with context.phase("index"):
            chosen, schedule = arrange(graph, rule, LabelPlan.of(plan), context)
        with context.phase("search"):
            start = start_of(graph, initial, fixed, schedule.tasks.degrees)
            weights = _weights(graph, weights, weight_order)
            ends = start.spreading and rule.depends != "anything"  # Each round but the last labels another vertex.
            rounds = asked if asked is not None else graph.num_vertices + 1 if ends else DEFAULT_ROUNDS
            outcome = Outcome(start.codes, rounds > 0, False, 0)
            if graph.num_edges:
                outcome = propagate(graph, schedule, start, weights, rounds, rule, chosen, context)
    context.set_counts(
        fallbacks=outcome.fallbacks,
        table_bytes=outcome.scratch,
        bytes_per_round=outcome.transferred / max(outcome.rounds, 1),
        bits_per_edge=8 * schedule.lists.nbytes / max(schedule.num_entries, 1),
    )
    found = Communities(*outcome, graph, start, weights, schedule)
    if (rule.announce is not None or rule.update is not None) and graph.num_edges:
        least, most = map(int, torch.aminmax(found.codes))
        if least < 0 or most >= (count := graph.num_vertices if start.names is None else len(found.names)):
            raise InputError(f"a rule's hooks must return labels from 0 to {count - 1:,}")
    if found.oscillates:
        warn("some labels oscillate between two values, so no number of rounds converges", ConvergenceWarning)
    elif asked is None and not found.converged:
        warn(f"the labels did not converge in {rounds} rounds; choose a number with rounds=", ConvergenceWarning)
    return found


def _weights(graph: Graph | CompressedGraph, weights: Any, order: str | None) -> Tensor | None:
    if weights is None:
        if order is not None:
            raise InputError("weight_order= applies to weights=, and there are none")
        return None
    if not isinstance(graph, Graph):
        raise InputError("weights line up with a plain graph's edges; pass that, with plan={'compressed': True}")
    return entry_weights(graph, weights, order)


def check_lists(graph: Graph | CompressedGraph) -> None:
    """Refuse what is neither a plain nor a compressed graph."""
    if not isinstance(graph, CompressedGraph):
        check_graph(graph, "labels")
