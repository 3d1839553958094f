"""A graph from a file that lists its vertices and its edges by name."""

import itertools
from collections import defaultdict
from collections.abc import Hashable, Sequence

import numpy as np

from gpm.inputs import ids
from gpm.inputs.raw import Raw, integers_if_all, named


class Listed:
    """Collects vertices, and edges that each say whether they are directed. An edge's ends need no declaration."""

    def __init__(self) -> None:
        self.place_of: dict[Hashable, int] = defaultdict(itertools.count().__next__)
        self.ends: list[int] = []
        self.directed: list[bool | None] = []

    def vertex(self, name: Hashable) -> int:
        return self.place_of[name]

    def edge(self, u: Hashable, v: Hashable, directed: bool | None = None) -> None:
        """`directed` is None if the file does not say."""
        self.ends += self.place_of[u], self.place_of[v]
        self.directed.append(directed)

    def raw(self, directed: bool | None = None) -> Raw:
        """`directed` is what the file says of the graph as a whole, which counts only if it has no edge."""
        raw = from_names(np.array(self.ends, dtype=np.int32), list(self.place_of))
        kinds = set(self.directed) or {directed}
        if True not in kinds:
            return raw._replace(symmetric=kinds == {False})
        return with_edges(raw, np.asarray(raw.pairs)[np.array([kind is False for kind in self.directed], dtype=bool)])


def from_names(places: np.ndarray, names: Sequence[Hashable], verbatim: bool = False) -> Raw:
    """Pairs of places among names as a file spells them. Unless `verbatim`, text that is all integers becomes those."""
    places, merged = ids.merge(places, names)
    is_text = all(type(name) is str for name in merged)
    return named(places, integers_if_all(merged) if is_text and not verbatim else merged)  # type: ignore[arg-type]


def with_edges(raw: Raw, undirected: np.ndarray) -> Raw:
    """A directed graph in which those of its pairs that are `undirected` also run the other way."""
    back = undirected[undirected[:, 0] != undirected[:, 1], ::-1]
    return raw._replace(pairs=np.concatenate((raw.pairs, back)), symmetric=False, directed=True)
