"""What a pattern asks of a vertex or an edge: one label, one of several, or any."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

from gpm.errors import InputError
from gpm.inputs.ids import clean_text


@dataclass(frozen=True)
class OneOf:
    """A demand that more than one label may meet."""

    labels: tuple[Hashable, ...] | None
    """In the order of their spelling, which is the same in every process. None stands for any label."""
    anchors: int | None = None
    """If the vertex must also be one of some anchors, the number of their set."""

    def __repr__(self) -> str:
        labels = "gpm.ANY" if self.labels is None else f"gpm.one_of({', '.join(map(repr, self.labels))})"
        return labels if self.anchors is None else f"{labels} among the anchors {self.anchors}"


ANY = OneOf(None)
"""The label of a pattern's vertex or edge that every label of the graph matches."""
NOTHING = OneOf(())


def one_of(*labels: Hashable) -> Hashable:
    """The label of a pattern's vertex or edge that any of these labels of the graph matches.

    >>> import gpm
    >>> graph = gpm.load([(0, 1), (1, 2), (2, 3)], labels=["shop", "person", "bank", "person"])
    >>> gpm.count_subgraphs(graph, gpm.pattern("path2", labels=["person", gpm.one_of("shop", "bank")]))
    3
    """
    if not labels or not all(isinstance(label, Hashable) and not isinstance(label, OneOf) for label in labels):
        raise InputError(f"one_of takes one or more labels, as in one_of('shop', 'bank'), not {labels!r}")
    return _demand({clean_text(label) if type(label) is str else label for label in labels})


def _demand(labels: set[Hashable]) -> Hashable:
    return next(iter(labels)) if len(labels) == 1 else OneOf(tuple(sorted(labels, key=repr)))


def accepted(demand: Hashable) -> tuple[Hashable, ...] | None:
    """The labels that meet a demand, or None if all do."""
    if isinstance(demand, OneOf):
        return demand.labels
    return None if demand is None else (demand,)


def accepted_codes(demand: Hashable, code_of: Mapping[Hashable, int]) -> list[int]:
    """The codes of those of a graph's labels that meet a demand."""
    labels = accepted(demand)
    return list(code_of.values()) if labels is None else [code_of[label] for label in labels if label in code_of]


def both(first: Hashable, second: Hashable) -> Hashable:
    """The demand for the labels that meet two others. It is NOTHING if there are none."""
    if first == second:
        return first
    ours, theirs = accepted(first), accepted(second)
    if ours is None or theirs is None:
        return second if ours is None else first
    return _demand(set(ours) & set(theirs))


def overlap_classes(demands: Sequence[Hashable]) -> tuple[int, ...]:
    """A number for each demand, which is the same for any two that one label can meet."""
    if not any(isinstance(demand, OneOf) for demand in demands):
        return tuple(map(demands.index, demands))
    classes = list(range(len(demands)))
    for (i, first), (j, second) in combinations(enumerate(demands), 2):
        if both(first, second) != NOTHING:
            classes = [classes[i] if each == classes[j] else each for each in classes]
    return tuple(classes)
