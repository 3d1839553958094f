"""Labels on the device, as small integer codes."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from gpm.errors import InputError


class Labels(NamedTuple):
    codes: Tensor
    """int32, lined up with `Graph.ids` or `Graph.edges`."""
    code_of: dict[Hashable, int]
    attribute: str | None = None
    """The name under which the source held them."""

    @classmethod
    def of(cls, values: Sequence[Hashable], device: torch.device, attribute: object) -> "Labels":
        code_of = {value: code for code, value in enumerate(dict.fromkeys(values))}
        codes = np.fromiter(map(code_of.__getitem__, values), dtype=np.int32, count=len(values))
        return cls(torch.from_numpy(codes).to(device), code_of, attribute if isinstance(attribute, str) else None)

    def copy(self) -> "Labels":
        return self._replace(codes=self.codes.clone(), code_of=dict(self.code_of))

    def at(self, mask: Tensor) -> "Labels":
        """The labels of the vertices or edges that a mask picks."""
        return self._replace(codes=self.codes[mask.to(self.codes.device)])

    def on_edges(self, places: Tensor, edges: Tensor, directed: bool, ids: np.ndarray) -> "Labels":
        """From a label for each input pair, given as places in `ids`, to one for each edge of the clean graph."""
        proper = places[:, 0] != places[:, 1]
        places, codes = places[proper], self.codes[proper]
        edge = torch.searchsorted(pair_keys(*edges.T), pair_keys(*(places if directed else places.sort(1).values).T))
        kept = codes.new_empty(len(edges))
        kept[edge] = codes
        for u, v in places[kept[edge] != codes][:1].tolist():
            ends = ids[[u, v]].tolist()
            raise InputError(f"the edge from {ends[0]!r} to {ends[1]!r} has two labels, and a graph keeps one edge")
        return self._replace(codes=kept)


def pair_keys(u: Tensor, v: Tensor) -> Tensor:
    """Integers that sort as the pairs do."""
    return (u.long() << 32) | v
