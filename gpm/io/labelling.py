"""Labels of vertices and edges, as users give them."""

import os
from collections.abc import Hashable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from gpm.errors import InputError
from gpm.io.raw import Raw
from gpm.io.readers import label_files
from gpm.io.readers.text import File, ending, reading


def attach(raw: Raw, source: Any, labels: Any, edge_labels: Any, encoding: str = "utf-8") -> Raw:
    """Add to what was read from `source` the labels that the user gave, or named as an attribute or a column."""
    if labels is not None:
        if isinstance(labels, str) and (attribute := vertex_attribute(source, labels)) is not None:
            labels = attribute
        elif isinstance(labels, str | os.PathLike):
            if not (labels := Path(labels).expanduser()).is_file():
                raise InputError(f"labels={str(labels)!r} is neither a file nor an attribute of the source's vertices")
            labels = File(labels, encoding)
        elif hasattr(labels, "iloc"):
            labels = _mapping(_rows(labels))
        raw = raw._replace(labels=labels)
    if edge_labels is not None:
        if isinstance(name := edge_labels, str) and (edge_labels := edge_attribute(source, name)) is None:
            raise InputError(
                f"edge_labels={name!r} is no edge attribute or column of the source; "
                "for a table in a file, load the DataFrame that pandas reads from it"
            )
        edge_labels = _listed(edge_labels, "edge_labels")
        if len(edge_labels) != len(raw.pairs):
            raise InputError(f"{len(raw.pairs):,} pairs need as many edge labels, not {len(edge_labels):,}")
        raw = raw._replace(edge_labels=_complete(edge_labels, range(len(edge_labels)), "pair"))
    return raw


def of_vertices(labels: Any, ids: Sequence[Hashable]) -> list[Hashable]:
    """The label of each id, from a file, a mapping, or a sequence that lines up with the ids."""
    if isinstance(labels, File):
        with reading(labels.path):
            if ending(labels.path) in (".parquet", ".pq"):
                import pandas as pd

                return of_vertices(_mapping(_rows(pd.read_parquet(labels.path))), ids)
            return of_vertices(_mapping(label_files.read(labels, ids)), ids)
    if isinstance(labels, Mapping):
        return _complete(list(map(labels.get, ids)), ids, "vertex")
    labels = _listed(labels, "labels")
    if len(labels) != len(ids):
        raise InputError(f"{len(ids):,} vertices need as many labels, not {len(labels):,}; or map each id to its label")
    return _complete(labels, ids, "vertex")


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
    values = []
    if hasattr(source, "es") and name in source.es.attributes():
        values = source.es[name]
    elif hasattr(source, "adj") and hasattr(source, "edges"):
        values = [value for _, _, value in source.edges(data=name)]
    elif name in getattr(source, "columns", ()):
        values = source[name].tolist()
    return values if any(value is not None for value in values) else None


def _listed(values: Any, argument: str) -> list[Hashable]:
    values = values.tolist() if hasattr(values, "tolist") else values
    if isinstance(values, Mapping | str) or not isinstance(values, Sequence):
        raise InputError(f"{argument}= cannot be a {type(values).__name__}; see docs/patterns.md")
    return list(values)


def _complete(values: list[Any], owners: Sequence[Hashable], kind: str) -> list[Hashable]:
    try:
        missing = [value for value in set(values) if value is None or value != value]
    except TypeError as error:
        raise InputError(f"a label must be hashable, such as a number or a string: {error}") from error
    if missing:
        raise InputError(f"the {kind} {owners[values.index(missing[0])]!r} has no label")
    return values


def _rows(table: Any) -> Iterable[tuple[Any, Any]]:
    """The ids and labels of a Series or a DataFrame."""
    if table.ndim == 2 and table.shape[1] == 2 and not any(table.index.names):
        return zip(*(column.tolist() for _, column in table.items()), strict=True)
    if table.ndim == 2 and table.shape[1] != 1:
        raise InputError("a table of labels has two columns, an id and its label, or one with the ids as its index")
    return (table if table.ndim == 1 else table.iloc[:, 0]).items()


def _mapping(pairs: Iterable[tuple[Hashable, Hashable]]) -> dict[Hashable, Hashable]:
    labels: dict[Hashable, Hashable] = {}
    for vertex, value in pairs:
        if vertex in labels and labels[vertex] != value:
            raise InputError(f"the vertex {vertex!r} has two labels, {labels[vertex]!r} and {value!r}")
        labels[vertex] = value
    return labels
