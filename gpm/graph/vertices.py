"""The base class of plain and compressed graphs."""

from collections.abc import Callable, Hashable
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from torch import Tensor

from gpm.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

T = TypeVar("T")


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
        return pd.Series(values.cpu().numpy() if isinstance(values, Tensor) else values, index=self.ids.copy())

    def index(self, key: Hashable, build: Callable[[], T]) -> T:
        """A structure that no query changes, built on first use and kept with the graph."""
        if key not in self._indexes:
            self._indexes[key] = build()
        return self._indexes[key]

    def drop_indexes(self, keep_order: bool = False) -> None:
        """Free the indexes that earlier calls built. The next call builds what it needs.

        With `keep_order`, the vertex orders and the CSRs in them stay. Their keys are tuples that begin with "order".
        """
        for key, index in list(self._indexes.items()):
            if not (keep_order and isinstance(key, tuple) and key[:1] == ("order",)):
                self._indexes.pop(key, None)
            elif isinstance(index, Vertices):
                index.drop_indexes(keep_order=True)


def read_only(array: np.ndarray) -> np.ndarray:
    """A view that cannot be written to, and that NumPy refuses to make writeable."""
    return np.lib.stride_tricks.as_strided(array, writeable=False)
