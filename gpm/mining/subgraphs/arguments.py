"""The pattern that a caller means, checked against the graph that it is to be matched in."""

import difflib
from dataclasses import replace
from typing import Any

from gpm.errors import InputError, switch, warn
from gpm.graph.graph import Graph, check_graph
from gpm.graph.labels import Labels
from gpm.io import labelling
from gpm.patterns import read
from gpm.patterns.pattern import Pattern


def pattern_for(graph: Graph, source: Any, induced: bool) -> Pattern:
    """The pattern that a caller means on this graph. Its labels have the graph's attribute name, or "label"."""
    check_graph(graph, "patterns")
    switch("induced", induced)
    if isinstance(source, Pattern):
        pattern = source
    else:
        found = [
            next((name for name in (labels and labels.attribute, "label") if name and attribute(source, name)), None)
            for labels, attribute in (
                (graph._labels, labelling.vertex_attribute),
                (graph._edge_labels, labelling.edge_attribute),
            )
        ]
        if graph._labels and not found[0] and (unused := labelling.vertex_attributes(source)):
            raise InputError(
                f"is the pattern's attribute {unused[0]!r} its labels? "
                f"Give gpm.pattern(source, labels={unused[0]!r}) if so, and gpm.pattern(source) if not"
            )
        pattern = read.pattern(source, graph.directed or None, found[0], found[1])
    if set(pattern.edge_labels or ()) == {0} and (not graph._edge_labels or graph._edge_labels.code_of.keys() == {0}):
        pattern = replace(pattern, edge_labels=None)  # How `t`, `v` and `e` files say that there are none.
    if pattern.directed != graph.directed:
        kinds = ("directed", "undirected") if pattern.directed else ("undirected", "directed")
        raise InputError(f"the pattern is {kinds[0]} and the graph is {kinds[1]}; give both the same directed=")
    _check_labels("labels", pattern.labels, graph._labels)
    _check_labels("edge_labels", pattern.edge_labels, graph._edge_labels)
    return pattern


def _check_labels(argument: str, wanted: tuple | None, present: Labels | None) -> None:
    """Refuse a pattern's labels if they cannot be meant, and mention one that the graph lacks."""
    if wanted is None:
        return
    kind = argument.replace("_", " ")
    if present is None:
        raise InputError(f"the pattern has {kind} and the graph has none; load it with {argument}=")
    if not (absent := {str(label) for label in wanted if label not in present.code_of}):
        return
    spelled = list(map(str, present.code_of))
    if misfit := absent.intersection(spelled):
        raise InputError(
            f"the label {min(misfit)} is text in one of the pattern and the graph, and a number in the other"
        )
    hint = "".join(
        f"; did you mean {close!r}?" for close in difflib.get_close_matches(min(absent), spelled[:1000], n=1)
    )
    warn(f"the pattern has no match, since {min(absent)!r} is not among the graph's {kind}{hint}")
