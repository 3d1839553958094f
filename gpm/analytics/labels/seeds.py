"""From the user's `initial` and `fixed` to the label with which each vertex starts."""

from collections.abc import Mapping, Set
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from gpm.errors import InputError
from gpm.graph.vertices import Vertices, read_only
from gpm.inputs.containers import by_id, column, familiar, is_a, listed_ids, typed
from gpm.inputs.ids import Finder, clean_text, is_missing


class Start(NamedTuple):
    codes: Tensor
    """Each vertex's first label, as an int32 place in `names`."""
    names: np.ndarray | None = None
    """The distinct labels, in the order in which they win ties. None if each vertex starts with its own id."""
    fixed: Tensor | None = None
    """Whether each vertex keeps its label, as int8."""
    unlabelled: int | None = None
    """If some vertices start without a label, the code that they have: the one after the last place in `names`."""
    spreading: bool = False
    """Whether all the labels are fixed seeds. Every other vertex then keeps the first label that it gets."""


def start_of(graph: Vertices, initial: Any, fixed: Any, degrees: Tensor) -> Start:
    """If labels are given to only some vertices, the others have none. If to none, each has its own id."""
    size, device = graph.num_vertices, degrees.device
    own = torch.arange(size, dtype=torch.int32, device=device)
    if initial is None and fixed is None:
        return Start(own)
    finder, held = Finder(graph.ids), np.zeros(size, dtype=bool)
    given = [] if initial is None else [_initial_labels(finder, initial)]
    if fixed is not None:
        seeds, labels = _fixed_labels(finder, fixed)
        held[seeds] = True
        given += [] if labels is None else [(seeds, labels)]
    flags = None if fixed is None else torch.as_tensor(held, dtype=torch.int8, device=device)
    if not given:
        return Start(own, fixed=flags)

    labelled = np.zeros(size, dtype=bool)
    for places, _ in given:
        labelled[places] = True
    if len(bare := np.flatnonzero(held & ~labelled)):
        given.append((bare, graph.ids[bare]))
    labelled |= held
    labels = _overlaid(given, size)[labelled]
    if initial is not None and len(given[0][0]) == size:
        names, codes = _by_value(labels)
    else:
        names, codes = _by_reach(labels, degrees.cpu().numpy()[labelled])
    everyone = np.full(size, len(names), dtype=np.int32)
    everyone[labelled] = codes
    start = Start(torch.as_tensor(everyone, device=device), read_only(names), flags)
    if labelled.all():
        return start
    return start._replace(unlabelled=len(names), spreading=np.array_equal(labelled, held))


def _initial_labels(finder: Finder, initial: Any) -> tuple[np.ndarray, np.ndarray]:
    """The places of the vertices that `initial` labels, and their labels."""
    if (named := by_id(initial, "initial")) is not None:
        return _present(finder.vertices(named[0], "initial"), named[1], finder, "initial")
    if len(labels := column(initial, "initial")) != len(finder.ids):
        raise InputError(f"initial needs a label for each of {len(finder.ids):,} vertices, or a mapping from ids")
    return _present(np.arange(len(labels)), labels, finder, "initial")


def _fixed_labels(finder: Finder, fixed: Any) -> tuple[np.ndarray, np.ndarray | None]:
    """The places of the fixed vertices, and their labels if `fixed` gives any."""
    fixed = familiar(fixed)
    if is_a(fixed, "pandas", "Series"):
        if fixed.dtype.kind == "b" or (fixed.index.dtype.kind in "iu" and fixed.index.name is None):
            raise InputError(
                "a Series could hold ids or their labels, or be a mask; "
                "give fixed= its .tolist(), its .to_dict(), or the ids that it picks"
            )
    elif not isinstance(fixed, Mapping) and not is_a(fixed, "pandas", "DataFrame"):
        listed = listed_ids(list(fixed) if isinstance(fixed, Set) else fixed, finder.ids, "fixed")
        return finder.vertices(listed, "fixed"), None
    named = by_id(fixed, "fixed")
    assert named is not None
    return _present(finder.vertices(named[0], "fixed"), named[1], finder, "fixed")


def _present(places: np.ndarray, labels: np.ndarray, finder: Finder, argument: str) -> tuple[np.ndarray, np.ndarray]:
    """Drop the missing labels, and refuse two different ones for a vertex."""
    if labels.dtype.kind in "OU":
        values = [clean_text(label) if isinstance(label, str) else label for label in labels.tolist()]
        there = np.array([not is_missing(label) for label in values], dtype=bool)
        places, labels = places[there], typed([label for label, kept in zip(values, there, strict=True) if kept])
    else:
        places, labels = places[labels == labels], labels[labels == labels]
    last = np.empty(len(finder.ids), dtype=np.int64)
    last[places] = np.arange(len(places))
    kept = last[places] == np.arange(len(places))
    for row in np.flatnonzero(~kept)[labels[~kept] != labels[last[places[~kept]]]][:1]:
        raise InputError(f"{argument}= gives the vertex {finder.ids[places[[row]]].tolist()[0]!r} two labels")
    return places[kept], labels[kept]


def _overlaid(given: list[tuple[np.ndarray, np.ndarray]], size: int) -> np.ndarray:
    """A label for each place that is given one. A later one replaces an earlier one."""
    kinds = [labels.dtype for _, labels in given if len(labels)] or [np.dtype(np.int64)]
    overlaid = np.zeros(size, dtype=np.result_type(*kinds) if len({kind.kind for kind in kinds}) == 1 else object)
    for places, labels in given:
        overlaid[places] = labels
    return overlaid


def _by_value(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct labels in ascending order, and the place of each label among them."""
    try:
        return np.unique(labels, return_inverse=True)
    except TypeError as error:
        raise InputError(f"ties go to the smallest label, so labels must compare with each other: {error}") from error


def _by_reach(labels: np.ndarray, degrees: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The same for the labels of seeds, in an order that does not depend on their spelling.

    A vote says more if it comes from seeds that have few neighbours. So the label whose seeds have the fewest edges is
    first, and among equals the one whose first seed has the lowest id.
    """
    import pandas as pd

    try:
        codes, names = pd.factorize(labels)
    except TypeError as error:
        raise InputError(f"a label must be hashable, such as a number or a string: {error}") from error
    order = np.bincount(codes, degrees).argsort(kind="stable")
    return names[order], order.argsort()[codes]
