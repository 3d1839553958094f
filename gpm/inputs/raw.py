"""What every reader returns, and the ways to number its vertices."""

from collections.abc import Hashable, Sequence
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from torch import Tensor

from gpm.errors import InputError
from gpm.runtime.limits import check_size


class Raw(NamedTuple):
    """Pairs as the source has them, with their loops and repeats."""

    pairs: np.ndarray | Tensor
    """[m, 2] int32 or int64: places in `names`, or without `names`, the ids themselves."""
    names: np.ndarray | range | None = None
    """The ids of all vertices, ascending."""
    symmetric: bool = False
    """Whether each pair stands for both of its directions."""
    labels: Any = None
    """Of the vertices: a mapping from ids, or a sequence in their order."""
    edge_labels: Sequence[Hashable] | None = None
    """One for each pair."""
    directed: bool = False
    """Whether the source's type or format says that its pairs are arcs."""
    listed: Sequence[Hashable] | None = None
    """The ids in the source's own order, if it lists its vertices."""


def declare(count: int, first: int = 0) -> range:
    """The ids of a source that says how many vertices it has."""
    if count < 0:
        raise InputError(f"there cannot be {count} vertices")
    check_size("vertices", count)
    return range(first, first + count)


def named(places: np.ndarray, names: Sequence[Hashable] | np.ndarray, symmetric: bool = False) -> Raw:
    """Pairs of places among distinct names of any type, which are put in ascending order."""
    ids = np.fromiter(names, dtype=object, count=len(names))
    kinds = set(map(type, ids))
    if all(issubclass(kind, Integral) for kind in kinds) and (not kinds or -(2**63) <= min(ids) <= max(ids) < 2**63):
        ids = ids.astype(np.int64)
    try:
        order = np.argsort(ids, kind="stable")
    except TypeError:  # such as numbers beside text
        order = np.argsort(np.array(list(map(repr, ids)), dtype=object))
    rank = np.empty(len(ids), dtype=np.int32)
    rank[order] = np.arange(len(ids))
    return Raw(rank[places].reshape(-1, 2), ids[order], symmetric)


def integers_if_all(names: list[str]) -> list[Any]:
    """Names as integers, if that is how every one of them is spelled: `7` is, and `007` is not."""
    try:
        numbers = list(map(int, names))
    except ValueError:
        return names
    return numbers if list(map(str, numbers)) == names else names


def check_count(
    pairs: np.ndarray, declared: int, remedy: str = "if the file is not cut off, correct the header"
) -> None:
    """Compare the pairs with a header, which may count as one an edge that is listed in both directions."""
    if len(pairs) == declared:
        return
    up, down = np.count_nonzero(pairs[:, 0] < pairs[:, 1]), np.count_nonzero(pairs[:, 0] > pairs[:, 1])
    if up != down or len(pairs) - down != declared:
        raise InputError(f"the header declares {declared:,} edges, but {len(pairs):,} follow; {remedy}")
