"""A check that a rule keeps the promises on which the faster ways of counting rely."""

import warnings
from collections.abc import Callable
from dataclasses import replace
from itertools import combinations, pairwise
from typing import Any

import numpy as np

from gpm.analytics.labels.api import propagate_labels
from gpm.analytics.labels.rule import Rule
from gpm.errors import ConvergenceWarning, InputError
from gpm.graph.graph import Graph
from gpm.io.load import load

SKETCHED = {"hub_degree": 4, "sketch": True, "shrink": 64}  # Most vertices are then hubs, and their tables overflow.
NO_PROMISE: dict[str, Any] = {"ceiling": None, "depends": "anything"}


def check_rule(make: Callable[[Graph], Rule]) -> None:
    """Run the rule that `make(graph)` returns on small graphs, with and without trusting each of its promises.

    Raises InputError if the labels differ. Whether the rule is the one that you meant is not tested.

    >>> check_rule(lambda graph: Rule(depends="neighbours"))
    """

    def compare(promise: str, graph: Graph, rounds: int, plan: dict[str, Any], **trusted: Any) -> None:
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            plain = propagate_labels(graph, rounds, rule=replace(make(graph), **NO_PROMISE))
            fast = propagate_labels(graph, rounds, rule=replace(make(graph), **NO_PROMISE | trusted), plan=plan)
        if wrong := int((plain.codes != fast.codes).sum()):
            raise InputError(f"the rule breaks its contract: {promise}; {wrong} labels of a test graph changed")

    skewed = load((np.random.default_rng(0).random((900, 2)) ** (4, 1) * 300).astype(np.int64))
    rule = make(skewed)
    compare("every run must be alike, and a score must not fall as the weight grows", skewed, 2, {"pack": False})
    if rule.ceiling is not None:
        compare("no score may exceed its ceiling", skewed, 2, SKETCHED, ceiling=rule.ceiling)
    if rule.depends != "anything":
        # Vertices are skipped only when few labels change. Those of cliques settle at once, and those of a path late.
        cliques = [edge for first in range(0, 96, 8) for edge in combinations(range(first, first + 8), 2)]
        for edges in cliques, [*cliques, *pairwise(range(95, 102))]:
            plan = {"skip": rule.depends == "neighbours"}
            compare(f"it must depend only on {rule.depends}", load(edges), 8, plan, depends=rule.depends)
