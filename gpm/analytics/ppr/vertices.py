"""The user's ids for a set of vertices that grows. A vertex keeps its place, and a new one takes the next."""

from collections.abc import Hashable, Iterable
from itertools import count, repeat
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gpm.errors import InputError
from gpm.graph.graph import Graph
from gpm.inputs import objects
from gpm.inputs.columns import Columns
from gpm.inputs.containers import listed_ids, typed
from gpm.inputs.ids import ABSENT, Finder, key
from gpm.inputs.raw import Raw, named

Ids = Tensor | np.ndarray
"""A flat array: integers on the device, or any objects on the host."""


class VertexIds:
    """Maps ids to places. The graph's own integer ids are searched on the device, and all others in a dictionary."""

    def __init__(self, graph: Graph) -> None:
        self.device, self._first = graph.device, graph.ids
        self._directed = graph.directed
        self._integers = graph._names if isinstance(graph._names, Tensor) and graph.num_vertices else None
        self._others: dict[Hashable, int] = dict(zip(graph.ids, count())) if self._integers is None else {}
        self._ascending: tuple[np.ndarray, Tensor] | None = None
        self._spellings: dict[Hashable, Hashable] | None = None
        """The ids among `_others` that are not their own `key`, by that key. They are found when first needed."""
        self._transposed: set[bool] = set()
        """For the arrays of earlier batches, whether they had an edge in each column."""

    def __len__(self) -> int:
        return len(self._others) + (0 if self._integers is None else len(self._first))

    def batch(self, delete: Any, insert: Any, columns: Columns | None) -> tuple[Ids, Ids]:
        """The ids of a batch's deletions and of its insertions, two for each edge.

        A stream of arrays may come to one of the shape [2, 2]. That has the layout that all the others have had.
        """
        for edges in delete, insert:
            if isinstance(edges, Tensor | np.ndarray) and edges.ndim == 2 and edges.shape.count(2) == 1 and not columns:
                self._transposed.add(edges.shape[0] == 2)
        return self._ends(self._read(delete, columns)), self._ends(self._read(insert, columns))

    def _ends(self, raw: Raw) -> Ids:
        if self._directed and raw.symmetric:
            pairs = np.asarray(raw.pairs)
            raw = raw._replace(pairs=np.concatenate((pairs, np.flip(pairs[pairs[:, 0] != pairs[:, 1]], 1))))
        names = None if raw.names is None else np.asarray(raw.names)
        if names is not None and names.dtype == object and self._integers is not None:
            names = typed(list(map(key, names)))
            if names.dtype != np.int64 and len(names):
                raise InputError("this graph's ids are 64-bit integers, and the batch has others")
            names = names.astype(np.int64)
        ends = raw.pairs if names is None else names[torch.as_tensor(raw.pairs).cpu().numpy()]
        if self._integers is None:
            return np.array(ends.cpu() if isinstance(ends, Tensor) else ends, dtype=object).ravel()
        return torch.as_tensor(ends, dtype=torch.int64, device=self.device).reshape(-1)

    def find(self, known: Ids, wanted: Ids) -> tuple[Tensor, list[Hashable]]:
        """The places of both arrays, joined, and the ids in `wanted` that are new, which get the next places.

        Any other id that is not a vertex gets -1. Nothing changes until `add`.
        """
        if self._integers is None:
            return self._look_up(known.tolist(), wanted.tolist())
        ids = torch.cat((torch.as_tensor(known), torch.as_tensor(wanted)))
        places = torch.searchsorted(self._integers[:-1], ids, out_int32=True)
        found = self._integers.index_select(0, places)
        if torch.equal(found, ids):
            return places, []
        missed = found != ids
        parts = ids[: len(known)][missed[: len(known)]], ids[len(known) :][missed[len(known) :]]
        places[missed], new = self._look_up(parts[0].tolist(), parts[1].tolist())
        return places, new

    def place_roots(self, roots: Any, argument: str) -> tuple[Tensor, bool]:
        """The places of one id or of a collection of them, and whether it was a collection. No vertex is new yet."""
        try:
            alone = getattr(roots, "ndim", 1) == 0 or (isinstance(roots, tuple | frozenset) and roots in self._others)
        except TypeError:  # It holds something that no id can.
            alone = False
        many = isinstance(roots, Iterable) and not isinstance(roots, str | bytes) and not alone
        ids = (
            listed_ids(roots, self._first, argument)
            if many
            else typed([roots.tolist() if hasattr(roots, "tolist") else roots])
        )
        if not len(ids):
            raise InputError("give at least one source or target")
        return torch.as_tensor(Finder(self._first).vertices(ids, argument), device=self.device), many

    def add(self, new: list[Hashable]) -> None:
        """Give new ids the next places. Only the dictionary records them, so Ctrl-C cannot leave one half added."""
        if self._spellings is not None:
            self._spellings.update(_by_key(new))
        self._others.update(zip(new, count(len(self))))

    @property
    def ascending(self) -> tuple[np.ndarray, Tensor]:
        """The ids in the order that `gpm.load` would give them, and the place of each."""
        if self._ascending is None or len(self._ascending[0]) < len(self):
            ids, order = self._first, np.arange(len(self))
            if len(ids) < len(self) and self._integers is not None:
                ids = np.concatenate((ids, np.array(list(self._others))))
                order = np.argsort(ids, kind="stable")
                ids = ids[order]
            elif len(ids) < len(self):
                raw = named(np.repeat(order, 2), list(self._others))
                ids, order = np.asarray(raw.names), np.argsort(raw.pairs[:, 0])
            self._ascending = ids, torch.as_tensor(order, device=self.device)
        return self._ascending

    def _read(self, edges: Any, columns: Columns | None) -> Raw:
        if edges is None:
            return Raw(np.empty((0, 2), np.int64))
        if isinstance(edges, Graph):
            loops = [] if edges._loops is None else [edges._loops[:, None].expand(-1, 2)]
            return Raw(torch.cat([edges._edges, *loops]).cpu().numpy(), edges.ids, symmetric=not edges.directed)
        if (
            isinstance(edges, Tensor | np.ndarray)
            and edges.shape == (2, 2)
            and len(self._transposed) == 1
            and not columns
        ):
            edges, columns = edges.T if True in self._transposed else edges, objects.BY_ROWS
        return objects.read_whole(edges, columns)

    def _look_up(self, known: list[Hashable], wanted: list[Hashable]) -> tuple[Tensor, list[Hashable]]:
        ids, new = known + wanted, dict[Hashable, int]()
        places = np.fromiter(map(self._others.get, ids, repeat(ABSENT)), np.int32, len(ids))
        for at in np.flatnonzero(places == ABSENT).tolist():
            place = self._respelled(ids[at])
            if place == ABSENT and at >= len(known):
                place = new.setdefault(ids[at], len(self) + len(new))
            places[at] = place
        return torch.as_tensor(places, device=self.device), list(new)

    def _respelled(self, vertex: Hashable) -> int:
        """The place of the vertex that has this id in another spelling, or ABSENT."""
        if self._integers is not None:
            return ABSENT
        if self._spellings is None:
            self._spellings = _by_key(self._others)
        wanted = key(vertex)
        return self._others.get(self._spellings.get(wanted, wanted), ABSENT)


def _by_key(ids: Iterable[Hashable]) -> dict[Hashable, Hashable]:
    return {spelled: vertex for vertex in ids if (spelled := key(vertex)) != vertex}
