"""The pattern that a caller means, checked against the graph that it is to be matched in."""

from dataclasses import replace
from typing import Any

from gpm.errors import InputError, switch
from gpm.graph.graph import Graph
from gpm.graph.order import check_graph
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
        directed = graph.directed or (hasattr(source, "is_directed") and source.is_directed())
        found = [
            next((name for name in (labels and labels.attribute, "label") if name and attribute(source, name)), None)
            for labels, attribute in (
                (graph.labels, labelling.vertex_attribute),
                (graph.edge_labels, labelling.edge_attribute),
            )
        ]
        if graph.labels and not found[0] and (unused := labelling.vertex_attributes(source)):
            raise InputError(
                f"is the pattern's attribute {unused[0]!r} its labels? "
                f"Give gpm.pattern(source, labels={unused[0]!r}) if so, and gpm.pattern(source) if not"
            )
        pattern = read.pattern(source, directed, *found)
    if set(pattern.edge_labels or ()) == {0} and (not graph.edge_labels or graph.edge_labels.code_of.keys() == {0}):
        pattern = replace(pattern, edge_labels=None)  # How `t`, `v` and `e` files say that there are none.
    if pattern.directed != graph.directed:
        kinds = ("directed", "undirected") if pattern.directed else ("undirected", "directed")
        raise InputError(f"the pattern is {kinds[0]} and the graph is {kinds[1]}; give both the same directed=")
    for argument, ours, theirs in (
        ("labels", pattern.labels, graph.labels),
        ("edge_labels", pattern.edge_labels, graph.edge_labels),
    ):
        if ours is not None and theirs is None:
            raise InputError(
                f"the pattern has {argument.replace('_', ' ')} and the graph has none; load it with {argument}="
            )
        absent = {str(label) for label in ours if label not in theirs.code_of} if ours and theirs else None
        if absent and theirs and (misfit := absent.intersection(map(str, theirs.code_of))):
            raise InputError(
                f"the label {min(misfit)} is text in one of the pattern and the graph, and a number in the other"
            )
    return pattern
