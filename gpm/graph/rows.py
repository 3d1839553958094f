"""What a graph remembers of the order in which its source listed the pairs, for values that are given one a pair."""

from typing import Any, NamedTuple

from torch import Tensor

MOST_ROWS = 2**20  # A copy of more pairs would take memory and time from every large graph, for the sake of a few.


class InputRows(NamedTuple):
    """With nothing set, the order has been forgotten."""

    sorted: bool = False
    """Whether the pairs are known to have been the graph's edges, in the graph's own order."""
    pairs: Tensor | None = None
    """A copy of the pairs, with their loops and repeats."""
    numbered: bool = False
    """Whether `pairs` holds places in the graph's ids, and not the ids themselves."""
    symmetric: bool = False
    """Whether each pair stood for both of its directions."""
    frame_index: Any = None
    frame_columns: Any = ()
    """The index and the names of the columns of the source, if that was a frame."""

    def had_column(self, values: Any) -> bool:
        """Whether a Series has the name of one of the source's columns, or shares the source's index."""
        if self.frame_index is None or isinstance(values, Tensor) or not hasattr(values, "name"):
            return False
        return values.name in self.frame_columns or self.frame_index.is_(getattr(values, "index", None))
