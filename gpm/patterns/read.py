"""A pattern from a name, a list of edges, a graph of another library, or a file."""

import os
import re
from collections.abc import Hashable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from gpm.errors import InputError, switch
from gpm.inputs import objects
from gpm.inputs.containers import familiar
from gpm.inputs.raw import Raw
from gpm.inputs.raw import named as in_ascending_order
from gpm.io import labelling
from gpm.io.readers import files
from gpm.patterns.names import KNOWN, edges_of, named
from gpm.patterns.pattern import Pattern, check_size

MAX_FILE_BYTES = 1 << 20  # Far more than 32 vertices need; a larger file is the graph, given by mistake.


def pattern(
    source: Any, directed: bool | None = None, labels: Any = None, edge_labels: Any = None, encoding: str = "utf-8"
) -> Pattern:
    """A pattern from a name, a path, or edges in any form that `gpm.load` takes. See docs/patterns.md.

    `labels`, `edge_labels` and `encoding` are as for `gpm.load`. A source whose type or format says that it is
    directed is so, unless `directed` says otherwise.

    Integer vertices are in ascending order, and others in the order in which the source names them. A sequence of
    `labels`, and the columns of a listing, follow that order.

    >>> import gpm
    >>> gpm.pattern([("buyer", "shop"), ("shop", "bank")], labels={"buyer": 1, "shop": 2, "bank": 2}).names
    ('buyer', 'shop', 'bank')
    """
    if isinstance(source, Pattern):
        if labels is not None or edge_labels is not None or directed not in (None, source.directed):
            raise InputError("this is a Pattern already; make it again from its edges to change it")
        return source
    directed, source = None if directed is None else switch("directed", directed), familiar(source)
    if isinstance(source, str) and (edges := edges_of(source, bool(directed), labels is not None)):
        if not directed and labels is None and edge_labels is None:
            return named(source)
        raw = Raw(np.array(edges))
    elif isinstance(source, str | os.PathLike):
        raw = _from_file(Path(source).expanduser(), encoding)
    else:
        raw = objects.read_whole(source)
    if directed is None:
        directed = raw.directed or (hasattr(source, "is_directed") and bool(source.is_directed()))
    if directed and raw.symmetric:
        raise InputError(
            "the pattern is undirected, and the graph is directed; "
            "give the pattern's arcs, or load the graph with directed=False"
        )
    return _from_raw(labelling.attach(raw, source, labels, edge_labels, encoding), directed)


def _from_file(path: Path, encoding: str) -> Raw:
    if not path.is_file():
        hint = (
            "give a list of pairs, such as [[0,1],[1,2]]"
            if re.search(r"\d[-, ]\d", str(path))
            else f"the names are {KNOWN}"
        )
        raise InputError(f"{path}: no such pattern or file; {hint}")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path} is too large to be a pattern, which has 32 vertices at most")
    return files.read(path, encoding=encoding)


def _from_raw(raw: Raw, directed: bool) -> Pattern:
    pairs = np.asarray(raw.pairs if isinstance(raw.pairs, np.ndarray) else raw.pairs.cpu())
    ids: Any = raw.names
    if ids is None:
        ids, pairs = np.unique(pairs, return_inverse=True)
    check_size(len(ids), labelled=raw.labels is not None)
    if (ids := np.asarray(ids)).dtype == object:
        order = labelling.own_order(raw, ids)
        labels = None if raw.labels is None else tuple(labelling.of_vertices(raw.labels, ids[order]))
    else:
        order = np.arange(len(ids))
        labels = None if raw.labels is None else tuple(labelling.of_graph(raw, ids.astype(np.int64)))
    names: list[Hashable] = ids[order].tolist()
    marks: Sequence[Hashable] = [None] * len(pairs) if raw.edge_labels is None else raw.edge_labels
    edges: dict[tuple[int, int], Hashable] = {}
    seen = set()
    for (u, v), mark in zip(order.argsort()[pairs.reshape(-1, 2)].tolist(), marks, strict=True):
        if u == v:
            raise InputError(f"the pattern has a loop at {names[u]!r}, which no graph here has")
        if edges.setdefault((u, v) if directed else (min(u, v), max(u, v)), mark) != mark:
            raise InputError(f"the pattern's edge from {names[u]!r} to {names[v]!r} has two labels")
        if (u, v) in seen:
            raise InputError(
                f"the pattern has the edge from {names[u]!r} to {names[v]!r} twice, and a graph here keeps one edge "
                "of each parallel set; give it once"
            )
        seen.add((u, v))
    edge_labels = None if raw.edge_labels is None else tuple(edges[edge] for edge in sorted(edges))
    return Pattern(tuple(names), tuple(sorted(edges)), directed, labels, edge_labels)


def by_name(pattern: Pattern) -> tuple[Pattern, list[int]]:
    """The pattern with its vertices in ascending order of their names, and the new number of each vertex.

    Searches run on this one. So neither their work nor their checkpoints depend on the order of the user's edges.
    """
    numbers = in_ascending_order(np.arange(pattern.size).repeat(2), pattern.names).pairs[:, 0].tolist()
    if numbers == sorted(numbers):
        return pattern, numbers
    vertices = np.argsort(numbers).tolist()
    return replace(pattern.among(vertices), names=tuple(pattern.names[vertex] for vertex in vertices)), numbers
