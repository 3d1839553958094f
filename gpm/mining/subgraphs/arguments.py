"""The pattern and the anchors that a caller means, checked against the graph that they are to be matched in."""

import difflib
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, TypeVar

from gpm.errors import InputError, switch, warn
from gpm.graph.graph import Graph, check_graph, checksum
from gpm.graph.labels import Labels
from gpm.graph.selection import is_one_id, vertex_mask
from gpm.io import labelling
from gpm.mining.subgraphs import planning
from gpm.mining.subgraphs.selection import Anchors, Selection, with_anchors
from gpm.patterns import read
from gpm.patterns.labels import accepted, accepted_codes
from gpm.patterns.pattern import Pattern
from gpm.runtime import checkpoint
from gpm.runtime.plan import Plan, PlanLike

T = TypeVar("T")


class Query(NamedTuple):
    """A call's checked arguments. The pattern's vertices are in the order of `by_name`."""

    pattern: Pattern
    induced: bool
    selection: Selection | None
    asked: Plan
    numbers: list[int]
    """The number here of each vertex of the caller's pattern."""

    @classmethod
    def of(cls, graph: Graph, source: Any, induced: bool, anchors: Any, plan: PlanLike, once: bool) -> "Query":
        """With `once`, each occurrence is wanted once."""
        pattern, numbers = read.by_name(pattern_for(graph, source, induced))
        anchored, asked = _anchors(graph, pattern, anchors), Plan.of(plan)
        planning.check_lookups(pattern, induced, asked)
        pattern = with_anchors(pattern, [each.vertex for each in anchored])
        return cls(pattern, induced, Selection.of(pattern, anchored, once), asked, numbers)

    def job(self, count: Callable[..., T]) -> Callable[..., T]:
        return partial(count, self.pattern, self.induced, self.asked, selection=self.selection)

    def name(self, job: str) -> str:
        """What a checkpoint knows the call by."""
        pattern, selection = self.pattern, self.selection
        words = [f"{'induced ' * bool(self.induced)}{job} of the edges {pattern.edges}"]
        words += [f"with labels {each}" for each in (pattern.labels, pattern.edge_labels) if each]
        if selection and checkpoint.current.get():
            words += [f"and anchors {checksum(each.mask.nonzero()[:, 0]):x}" for each in selection.anchors]
        return " ".join(words + ["once each"] * bool(selection and selection.rivals))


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


def _anchors(graph: Graph, pattern: Pattern, anchors: Any) -> list[Anchors]:
    """The anchors that a caller means by a mapping from some of the pattern's vertices to ids."""
    if anchors is None:
        return []
    if not isinstance(anchors, Mapping):
        raise InputError(
            f"anchors= maps vertices of the pattern to ids, as in {{{pattern.names[0]!r}: ids}}, "
            f"and is not a {type(anchors).__name__}"
        )
    found = []
    for name, ids in anchors.items():
        if name not in pattern.names:
            raise InputError(f"anchors= names {name!r}, and the pattern's vertices are {list(pattern.names)}")
        if is_one_id(graph, ids):
            ids = [ids.item() if hasattr(ids, "item") else ids]
        mask = vertex_mask(graph, ids, "anchors")
        found.append(Anchors(pattern.names.index(name), mask, int(mask.sum())))
    return sorted(found, key=lambda each: each.vertex)


def _check_labels(argument: str, wanted: tuple | None, present: Labels | None) -> None:
    """Refuse a pattern's labels if they cannot be meant, and mention one that the graph lacks."""
    if wanted is None:
        return
    kind = argument.replace("_", " ")
    if present is None:
        raise InputError(f"the pattern has {kind} and the graph has none; load it with {argument}=")
    named = (label for demand in wanted for label in accepted(demand) or ())
    if not (absent := {str(label) for label in named if label not in present.code_of}):
        return
    spelled = list(map(str, present.code_of))
    if misfit := absent.intersection(spelled):
        raise InputError(
            f"the label {min(misfit)} is text in one of the pattern and the graph, and a number in the other"
        )
    hint = "".join(
        f"; did you mean {close!r}?" for close in difflib.get_close_matches(min(absent), spelled[:1000], n=1)
    )
    hopeless = not all(accepted_codes(demand, present.code_of) for demand in wanted)
    warn(f"{'the pattern has no match, since ' * hopeless}{min(absent)!r} is not among the graph's {kind}{hint}")
