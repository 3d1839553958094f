"""The base class of plain and compressed graphs."""

from collections.abc import Callable, Hashable, Iterator
from functools import cached_property, wraps
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

import numpy as np
import torch
from torch import Tensor

from gpm.errors import BudgetError, InputError
from gpm.graph import frames
from gpm.runtime.download import to_host
from gpm.runtime.memory import as_budget_error, release_memory

if TYPE_CHECKING:
    import pandas as pd

T = TypeVar("T")
P = ParamSpec("P")


class Vertices:
    """What plain and compressed graphs share: the user's ids, and the indexes that calls leave behind."""

    _names: Tensor | np.ndarray
    _indexes: dict[Hashable, Any]

    @property
    def num_vertices(self) -> int:
        return self._names.shape[0]

    @property
    def ids(self) -> np.ndarray:
        """The user's own vertex ids, ascending and read-only. Per-vertex results line up with them."""
        return read_only(self._host_ids)

    @cached_property
    def _host_ids(self) -> np.ndarray:
        return self._names.cpu().numpy() if isinstance(self._names, Tensor) else self._names

    @property
    def names(self) -> Tensor | np.ndarray:
        """The ids as a new tensor on the graph's device if they are integers, and else `ids`."""
        return self._names.clone() if isinstance(self._names, Tensor) else self.ids

    def series(self, values: Tensor | np.ndarray) -> "pd.Series":
        """A per-vertex result as a pandas Series, indexed by `ids`."""
        import pandas as pd

        if isinstance(values, pd.Series):
            raise InputError("a Series has an index of its own; if it is in line with the ids, give its .to_numpy()")
        if (shape := list(np.shape(values))) != [self.num_vertices]:
            raise InputError(f"{self.num_vertices:,} vertices need as many values, not a shape of {shape}")
        return pd.Series(to_host(values) if isinstance(values, Tensor) else values, index=self.ids.copy())

    def frame(self, result: Any, per: str | None = None, columns: Any = None) -> "pd.DataFrame":
        """A result as a pandas DataFrame in the user's ids; see docs/library.md.

        The result has values for each vertex or for each edge, or maps names to several such, or is a listing.
        `per` is "vertex" or "edge", and is needed if the values fit both. `columns` renames the columns.

        >>> import gpm
        >>> path = gpm.load([("a", "b"), ("b", "c")])
        >>> path.frame({"degree": path.degrees}).to_dict()
        {'degree': {'a': 1, 'b': 2, 'c': 1}}
        """
        return frames.frame(self.ids, getattr(self, "_edges", None), result, per, columns)

    def index(self, key: Hashable, build: Callable[[], T]) -> T:
        """A structure that no query changes, built on first use and kept with the graph.

        The key of a vertex order, or of a CSR in one, is a tuple that begins with "order".
        """
        kept = self._indexes.get(key, self)
        value = build() if kept is self else kept
        self._indexes.pop(key, None)  # The dictionary lists the most recently used last.
        self._indexes[key] = value
        return value

    def drop_indexes(self, keep_order: bool = False) -> None:
        """Free what earlier calls built, but with `keep_order` not the vertex orders and the CSRs in them."""
        for key, index in self._indexes.copy().items():
            if not (keep_order and _is_order(key)):
                self._indexes.pop(key, None)
            elif isinstance(index, Vertices):
                index.drop_indexes(keep_order=True)

    def trim_indexes(self, limit: int, device: torch.device) -> None:
        """Drop indexes until they take at most `limit` bytes of a device: the least recently used, and orders last.

        An index may be a graph, such as a copy on the device. Its own indexes are dropped before it is.
        """
        held = bytes_on(device, list(self._indexes.values()))
        for owner, key in sorted(self._kept(), key=lambda kept: _is_order(kept[1])) if held > limit else ():
            if held > limit and (size := bytes_on(device, owner._indexes.get(key))):
                owner._indexes.pop(key, None)
                held -= size

    def _kept(self) -> Iterator[tuple["Vertices", Hashable]]:
        for key, index in self._indexes.copy().items():
            yield from index._kept() if isinstance(index, Vertices) else ()
            yield self, key


def dropping_indexes(job: Callable[P, T]) -> Callable[P, T]:
    """Decorate a function of a graph. If it runs out of memory, it runs once more without the graph's indexes."""

    @wraps(job)
    def run(*arguments: P.args, **named: P.kwargs) -> T:
        try:
            with as_budget_error():
                return job(*arguments, **named)
        except BudgetError as error:
            graph = arguments[0] if arguments else named.get("graph")
            if not (error.__cause__ and isinstance(graph, Vertices)):
                raise
        graph.drop_indexes()
        release_memory()
        with as_budget_error():
            return job(*arguments, **named)

    return run


def _is_order(key: Hashable) -> bool:
    return isinstance(key, tuple) and key[:1] == ("order",)


def bytes_on(device: torch.device, value: Any) -> int:
    """The bytes of a device that the tensors in a graph or an index take."""
    if isinstance(value, Tensor):
        return value.nbytes * (value.device == device)
    if isinstance(value, Vertices):
        value = [each for name, each in vars(value).items() if name != "_indexes"] + list(value._indexes.values())
    return sum(bytes_on(device, each) for each in value) if isinstance(value, tuple | list) else 0


def read_only(array: np.ndarray) -> np.ndarray:
    """A view that cannot be written to, and that NumPy refuses to make writeable."""
    return np.lib.stride_tricks.as_strided(array, writeable=False)
