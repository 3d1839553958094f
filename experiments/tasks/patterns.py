"""What the tasks that take a pattern need besides the library: reading it, and naming its columns."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

import gpm
from gpm.errors import InputError
from gpm.experiments.solvers import Workload
from gpm.experiments.tasks.rows import Rows
from gpm.graph import frames
from gpm.graph.union import Union
from gpm.mining.subgraphs.arguments import pattern_for


def read_pattern(
    graph: "gpm.Graph", pattern: Any, labels: Any = None, edge_labels: Any = None, **others: Any
) -> Workload:
    """Read a pattern's file and its labels once, so that no timed call reads them."""
    if labels is not None or edge_labels is not None:
        pattern = gpm.pattern(pattern, graph.directed or None, _demands(labels), _demands(edge_labels))
    elif isinstance(pattern, str) and "." in Path(pattern).name:  # No built-in pattern has a dot in its name.
        pattern = pattern_for(graph, pattern, others.get("induced", False))
    if isinstance(anchors := others.get("anchors"), Mapping):  # A job's settings have text for keys.
        name_of = {str(name): name for name in pattern_for(graph, pattern, False).names}
        others["anchors"] = {name_of.get(str(name), name): ids for name, ids in anchors.items()}
    return Workload(graph, others | {"pattern": pattern})


def _demands(labels: Any) -> Any:
    """Among a setting's labels, a list stands for any of its members, and "*" for any label."""
    if not isinstance(labels, list):
        return labels
    return [gpm.one_of(*each) if isinstance(each, list) else gpm.ANY if each == "*" else each for each in labels]


def pattern_columns(graph: "gpm.Graph", pattern: Any, induced: bool = False, **_: Any) -> list[str]:
    """The header of a listing of matches: the names of the pattern's vertices."""
    return [str(name) for name in pattern_for(graph, pattern, induced).names]


def motifs_by_graph(graph: "gpm.Graph", size: int, plan: Any = None) -> Rows:
    """A row of motif counts for each label, whose vertices are one graph."""
    import pandas as pd

    if (labels := graph._labels) is None:
        raise InputError("motifs-by-graph needs each vertex's graph as its label; give read.labels=FILE")
    counts = gpm.count_motifs(Union.checked(graph, labels.codes, len(labels.code_of)), size, plan=plan)
    return Rows(pd.DataFrame({"graph": list(labels.code_of)}), np.arange(len(labels.code_of)), counts, [])


def clique_columns(graph: "gpm.Graph", k: int, **_: Any) -> list[str]:
    """The header of a listing of k-cliques."""
    return frames.clique_columns(int(k))
