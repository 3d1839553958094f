"""What a pattern asks of a vertex or an edge: one label, one of several, or any."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class OneOf:
    """A demand that more than one label may meet."""

    labels: tuple[Hashable, ...] | None
    """In the order of their spelling, which is the same in every process. None stands for any label."""
    anchors: int | None = None
    """If the vertex must also be one of some anchors, the number of their set."""

    def __repr__(self) -> str:
        labels = "gpm.ANY" if self.labels is None else f"{{{', '.join(map(repr, self.labels))}}}"
        return labels if self.anchors is None else f"{labels} among the anchors {self.anchors}"


ANY = OneOf(None)
"""The label of a pattern's vertex or edge that every label of the graph matches."""
NOTHING = OneOf(())


def one_of(labels: Iterable[Hashable]) -> Hashable:
    """The demand for any of these labels."""
    distinct = tuple(sorted(set(labels), key=repr))
    return distinct[0] if len(distinct) == 1 else OneOf(distinct)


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
    return one_of(set(ours) & set(theirs))
