"""The task that writes a k-core as an edge list, which another job can load."""

from collections.abc import Iterator
from typing import Any

import numpy as np

import gpm
from gpm.errors import whole_number
from gpm.mining.engine.listing import BATCH_SIZE


def k_core(graph: "gpm.Graph", k: int | None = None) -> Iterator[np.ndarray]:
    """The edges of the k-core, as pairs of ids. Without k, it is the innermost core."""
    graph.drop_indexes()  # The graph keeps its core numbers, so a repeated call would not time the peeling.
    numbers = gpm.core_numbers(graph)
    innermost = int(numbers.max()) if len(numbers) else 0
    core = graph.subgraph(numbers >= (innermost if k is None else min(whole_number("k", k, 0), innermost + 1)))
    return (core.ids[edges.cpu().numpy()] for edges in core._edges.split(BATCH_SIZE) if len(edges))


def edge_columns(graph: "gpm.Graph", **_: Any) -> list[str]:
    """The header of an edge list."""
    return ["source", "target"]
