"""What the tasks that take a pattern need besides the library: reading its file, and naming its columns."""

from pathlib import Path
from typing import Any

import gpm
from gpm.experiments.solvers import Workload
from gpm.graph import frames
from gpm.mining.subgraphs.arguments import pattern_for


def read_pattern(graph: "gpm.Graph", pattern: Any, **others: Any) -> Workload:
    """Read a pattern's file once, so that no timed call reads it."""
    if isinstance(pattern, str) and "." in Path(pattern).name:  # No built-in pattern has a dot in its name.
        pattern = pattern_for(graph, pattern, others.get("induced", False))
    return Workload(graph, others | {"pattern": pattern})


def pattern_columns(graph: "gpm.Graph", pattern: Any, induced: bool = False, **_: Any) -> list[str]:
    """The header of a listing of matches: the names of the pattern's vertices."""
    return [str(name) for name in pattern_for(graph, pattern, induced).names]


def clique_columns(graph: "gpm.Graph", k: int, **_: Any) -> list[str]:
    """The header of a listing of k-cliques."""
    return frames.clique_columns(int(k))
