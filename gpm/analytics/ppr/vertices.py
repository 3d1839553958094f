"""The user's ids for a set of vertices that grows. A vertex keeps its place, and a new one takes the next."""

from collections.abc import Hashable
from itertools import count, filterfalse, repeat
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gpm.errors import InputError
from gpm.graph.graph import Graph
from gpm.io import objects
from gpm.io.raw import Raw, named

Ids = Tensor | np.ndarray
"""A flat array: integers on the device, or any objects on the host."""


class Vertices:
    """A graph's own integer ids are searched on the device. All others are in a dictionary."""

    def __init__(self, graph: Graph) -> None:
        self.device, self._first = graph.device, graph.ids
        self._integers = graph.names if isinstance(graph.names, Tensor) and graph.num_vertices else None
        self._others: dict[Hashable, int] = dict(zip(graph.ids, count())) if self._integers is None else {}
        self._ascending: tuple[np.ndarray, Tensor] | None = None

    def __len__(self) -> int:
        return len(self._others) + (0 if self._integers is None else len(self._first))

    def ends(self, edges: Any, directed: bool) -> Ids:
        """The ids of a batch, two for each edge."""
        raw = self._read(edges)
        if directed and raw.symmetric:
            raw = raw._replace(pairs=np.concatenate((raw.pairs, np.flip(raw.pairs, 1))))
        ends = raw.pairs if raw.names is None else np.asarray(raw.names)[torch.as_tensor(raw.pairs).cpu().numpy()]
        if self._integers is None:
            return np.array(ends.cpu() if isinstance(ends, Tensor) else ends, dtype=object).ravel()
        if ends.dtype == object:
            raise InputError("this graph's ids are 64-bit integers, and the batch has others")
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

    def place_roots(self, roots: Any) -> tuple[Tensor, bool]:
        """The places of one id or of a collection of them, and whether it was a collection."""
        roots = roots.tolist() if hasattr(roots, "tolist") else roots
        try:
            many = isinstance(roots, list | range) or (isinstance(roots, tuple) and roots not in self._others)
            ids = list(roots) if many else [roots]
            ends = self.ends(list(zip(ids, ids, strict=True)), False)[::2]
        except (InputError, TypeError) as error:
            raise InputError(f"{roots!r} is neither a vertex of the graph nor a list of vertices") from error
        if not ids:
            raise InputError("give at least one source or target")
        places = self.find(ends, ends[:0])[0].long()
        if places.min() < 0:
            raise InputError(f"{ids[int(places.argmin())]!r} is not a vertex of the graph")
        return places, many

    def add(self, new: list[Hashable]) -> None:
        """The dictionary is the only record of new vertices, so Ctrl-C cannot leave one half added."""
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

    def _read(self, edges: Any) -> Raw:
        if isinstance(edges, Graph):
            return Raw(edges.edges.cpu().numpy(), edges.ids, symmetric=not edges.directed)
        edges, chunks = objects.chunks_of(edges, None, None)
        if chunks is not None:
            return Raw(torch.cat([chunk.to(self.device, torch.int64) for chunk in chunks]))
        return Raw(np.empty((0, 2), np.int64)) if edges is None else objects.read(edges)

    def _look_up(self, known: list[Hashable], wanted: list[Hashable]) -> tuple[Tensor, list[Hashable]]:
        new = dict(zip(dict.fromkeys(filterfalse(self._others.__contains__, wanted)), count(len(self))))
        ids = known + wanted
        places = map(self._others.get, ids, map(new.get, ids, repeat(-1)))
        return torch.as_tensor(np.fromiter(places, np.int32, len(ids)), device=self.device), list(new)
