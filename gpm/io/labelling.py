"""Labels of vertices and edges, as users give them."""

import os
from collections.abc import Hashable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from gpm.errors import InputError
from gpm.inputs.containers import by_id, column, familiar, in_row_order, is_a, typed
from gpm.inputs.ids import ABSENT, Finder, clean_text, is_missing
from gpm.inputs.raw import Raw
from gpm.io.readers import label_files
from gpm.io.readers.text import File, reading


def attach(raw: Raw, source: Any, labels: Any, edge_labels: Any, encoding: str = "utf-8") -> Raw:
    """Add to what was read from `source` the labels that the user gave, or named as an attribute or a column."""
    if labels is not None:
        if isinstance(labels, str) and (attribute := vertex_attribute(source, labels)) is not None:
            labels = attribute
        elif isinstance(labels, str | os.PathLike):
            if not (labels := Path(labels).expanduser()).is_file():
                raise InputError(f"labels={str(labels)!r} is neither a file nor an attribute of the source's vertices")
            labels = File(labels, encoding)
        elif not hasattr(labels := familiar(labels), "items"):
            labels = _as_given(labels, "labels")
        raw = raw._replace(labels=labels)
    if edge_labels is not None:
        if isinstance(name := edge_labels, str) and (edge_labels := edge_attribute(source, name)) is None:
            raise InputError(
                f"edge_labels={name!r} is no edge attribute or column of the source; "
                "for a table in a file, load the DataFrame that pandas reads from it"
            )
        rows = source.index if is_a(source, "pandas", "DataFrame") else None
        if is_a(edge_labels, "pandas", "Series"):
            edge_labels = in_row_order(edge_labels, rows, "edge_labels")
        edge_labels = _as_given(edge_labels, "edge_labels").tolist()
        if len(edge_labels) != len(raw.pairs):
            raise InputError(f"{len(raw.pairs):,} pairs need as many edge labels, not {len(edge_labels):,}")
        raw = raw._replace(edge_labels=_complete(edge_labels, range(len(edge_labels)), "pair"))
    return raw


def own_order(raw: Raw, ids: np.ndarray) -> np.ndarray:
    """The places in the ascending `ids` of a source's vertices, in the order in which the user wrote them.

    That is the order of the source's list of vertices, if it has one. Otherwise integers count as their own places
    in it, and other ids stand as they first occur in the pairs.
    """
    if raw.listed is not None:
        return Finder(ids).places(raw.listed)
    if ids.dtype == np.int64:
        return np.arange(len(ids))
    ends = np.concatenate((torch.as_tensor(raw.pairs).cpu().numpy().ravel(), np.arange(len(ids))))
    return np.unique(ends, return_index=True)[1].argsort()


def of_graph(raw: Raw, ids: np.ndarray) -> list[Hashable]:
    """The label of each of a graph's ids. A sequence must mean the same in their order as in the source's own."""
    labels = of_vertices(raw.labels, ids)
    if isinstance(raw.labels, np.ndarray) and labels != [labels[place] for place in own_order(raw, ids)]:
        raise InputError(
            "a sequence of labels could follow the source's own order of the vertices or the ascending one, "
            "which differ here; map each id to its label, as in labels=dict(zip(ids, labels))"
        )
    return labels


def of_vertices(labels: Any, ids: np.ndarray) -> list[Hashable]:
    """The label of each id, from a file, a mapping, a table, or a sequence that lines up with the ids."""
    if isinstance(labels, File):
        with reading(labels.path):
            if labels.ending in (".parquet", ".pq"):
                import pandas as pd

                return of_vertices(pd.read_parquet(labels.path), ids)
            rows = label_files.read(labels, ids.tolist())
            return _spread(typed([vertex for vertex, _ in rows]), [label for _, label in rows], ids)
    if (named := by_id(labels, "labels")) is not None:
        values = _as_given(list(labels.values()), "labels") if isinstance(labels, Mapping) else named[1]
        return _spread(named[0], values.tolist(), ids)
    if len(labels := column(labels, "labels")) != len(ids):
        raise InputError(f"{len(ids):,} vertices need as many labels, not {len(labels):,}; or map each id to its label")
    return _complete(labels.tolist(), ids.tolist(), "vertex")


def vertex_attribute(source: Any, name: str) -> dict[Hashable, Hashable] | None:
    """A NetworkX or igraph graph's values of an attribute, by id, if it has any."""
    if hasattr(source, "vs") and name in source.vs.attributes():
        ids = source.vs["name"] if "name" in source.vs.attributes() else []
        distinct = len(set(ids) - {None, ""}) == source.vcount()
        return dict(zip(ids if distinct else range(source.vcount()), source.vs[name], strict=True))
    if hasattr(source, "adj") and hasattr(source, "nodes"):
        return {node: value for node, value in source.nodes(data=name) if value is not None} or None
    return None


def vertex_attributes(source: Any) -> list[str]:
    """The names of a NetworkX or igraph graph's vertex attributes, but for igraph's ids."""
    if hasattr(source, "vs"):
        return [name for name in source.vs.attributes() if name != "name"]
    if hasattr(source, "adj") and hasattr(source, "nodes"):
        return list({name: None for _, values in source.nodes(data=True) for name in values})
    return []


def edge_attribute(source: Any, name: str) -> list[Hashable] | None:
    """A NetworkX or igraph graph's or a DataFrame's values of an attribute, in the order of its edges."""
    if hasattr(source, "es"):
        values = source.es[name] if name in source.es.attributes() else [None] * source.ecount()
    elif hasattr(source, "adj") and hasattr(source, "edges"):
        values = [value for _, _, value in source.edges(data=name)]
    elif name in getattr(source, "columns", ()):
        values = source[name].tolist()
    else:
        return None
    return values if not values or any(value is not None for value in values) else None


def _as_given(labels: Any, argument: str) -> np.ndarray:
    """A sequence of labels. NumPy's scalars in a list stay what they are, since a checkpoint holds their spelling."""
    if isinstance(labels, list | tuple) and torch.Tensor not in set(map(type, labels)):
        return np.fromiter(labels, dtype=object, count=len(labels))
    return column(labels, argument)


def _spread(owners: np.ndarray, values: list[Any], ids: np.ndarray) -> list[Hashable]:
    """The label of each id, from rows of an owner and its label. An owner that is not among the ids is passed over."""
    labels, names = np.full(len(ids), None), ids.tolist()
    places, given = Finder(ids).places(owners), np.fromiter(values, dtype=object, count=len(values))
    places, given = places[places != ABSENT], given[places != ABSENT]
    repeated = np.bincount(places, minlength=len(ids))[places] > 1
    labels[places[~repeated]] = given[~repeated]
    for place, value in zip(places[repeated], map(_cleaned, given[repeated]), strict=True):
        if is_missing(value):
            continue
        if labels[place] is not None and labels[place] != value:
            raise InputError(f"the vertex {names[place]!r} has two labels, {labels[place]!r} and {value!r}")
        labels[place] = value
    return _complete(labels.tolist(), names, "vertex")


def _cleaned(label: Any) -> Any:
    return clean_text(label) if type(label) is str else label


def _complete(values: list[Any], owners: Sequence[Hashable], kind: str) -> list[Hashable]:
    """The labels with their text cleaned as that of ids is. A missing one is refused."""
    try:
        distinct = set(values)
    except TypeError as error:
        raise InputError(f"a label must be hashable, such as a number or a string: {error}") from error
    if any(map(is_missing, distinct)):
        raise InputError(f"the {kind} {owners[list(map(is_missing, values)).index(True)]!r} has no label")
    return values if all(_cleaned(label) == label for label in distinct) else list(map(_cleaned, values))
