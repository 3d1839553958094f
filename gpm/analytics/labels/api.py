"""Synchronous label propagation, as LDBC Graphalytics defines it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gpm.analytics.labels.inputs import Start, start_of
from gpm.analytics.labels.layout import Layout
from gpm.analytics.labels.plan import LabelPlan, arrange
from gpm.analytics.labels.rounds import Outcome, modularity, propagate
from gpm.analytics.labels.rule import CLASSIC, Rule
from gpm.errors import InputError, whole_number
from gpm.graph.compressed import CompressedGraph
from gpm.graph.graph import Graph
from gpm.graph.order import check_graph
from gpm.runtime.device import launching_on, to_host
from gpm.runtime.plan import PlanLike
from gpm.runtime.trace import note_counts, phase

__all__ = ["Communities", "LabelPlan", "check_lists", "propagate_labels"]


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
    _layout: Layout = field(repr=False)

    @property
    def names(self) -> np.ndarray:
        """The distinct first labels, ascending."""
        return self._graph.ids if self._start.names is None else self._start.names

    @cached_property
    def labels(self) -> np.ndarray:
        """Each vertex's label, in line with `graph.ids`."""
        return self.names[to_host(self.codes)]

    @cached_property
    def modularity(self) -> float:
        """Newman's modularity under the weights, with arcs taken as undirected edges. It costs a pass over them."""
        if not self._graph.num_edges:
            return 0.0
        with launching_on(self._graph.device):
            return modularity(self._layout, self.codes, self._start.weights)


def propagate_labels(
    graph: Graph | CompressedGraph,
    rounds: int = 20,
    *,
    weights: Any = None,
    initial: Any = None,
    fixed: Any = None,
    rule: Rule = CLASSIC,
    plan: PlanLike = None,
) -> Communities:
    """In each round, give every vertex the commonest of its neighbours' last labels; ties go to the smallest.

    Vertices start with their own ids, or with `initial`: labels in line with `graph.ids`, or a mapping from some ids.
    `fixed` lists ids that keep their first label, or maps ids to labels that they keep. `weights` is in line with
    `graph.edges`, or a table of (id, id, weight). In a directed graph an arc votes at both its ends.

    >>> import gpm
    >>> graph = gpm.load([(1, 2), (2, 3), (1, 3), (3, 4), (4, 5), (5, 6), (4, 6)])
    >>> found = gpm.propagate_labels(graph, fixed=[5, 6], initial={6: 5})
    >>> found.labels.tolist(), found.converged, round(found.modularity, 3)
    ([1, 1, 1, 5, 5, 5], True, 0.357)
    """
    check_lists(graph)
    rounds = whole_number("rounds", rounds, 0)
    if not isinstance(rule, Rule):
        raise InputError(f"rule must be a gpm.analytics.labels.Rule, not {rule!r}")
    rule.check_state(graph.device)
    with launching_on(graph.device):
        with phase("index"):
            chosen, layout = arrange(graph, rule, LabelPlan.of(plan))
        with phase("search"):
            start = start_of(graph, initial, fixed, weights)
            by_first = rule is CLASSIC and not graph.directed and start.names is None and weights is None
            outcome = Outcome(start.codes, rounds > 0, False, 0)
            if graph.num_edges:
                outcome = propagate(graph, layout, start, rounds, rule, chosen, by_first)
    if (rule.announce is not None or rule.update is not None) and graph.num_edges:
        least, most = map(int, torch.aminmax(outcome.codes))
        if least < 0 or most >= (count := graph.num_vertices if start.names is None else len(start.names)):
            raise InputError(f"a rule's hooks must return labels from 0 to {count - 1:,}")
    note_counts(
        fallbacks=outcome.fallbacks,
        table_bytes=outcome.scratch,
        bytes_per_round=outcome.transferred / max(outcome.rounds, 1),
        bits_per_edge=8 * layout.lists.nbytes / max(layout.num_entries, 1),
    )
    return Communities(*outcome, graph, start, layout)


def check_lists(graph: Graph | CompressedGraph) -> None:
    """Refuse what is neither a plain nor a compressed graph."""
    if not isinstance(graph, CompressedGraph):
        check_graph(graph, "labels")
