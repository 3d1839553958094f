"""One way in for every source of a graph."""

import difflib
import glob
import operator
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gpm.errors import InputError, switch, whole_number
from gpm.graph import generators
from gpm.graph.catalogue import CATALOGUE, STAND_INS, fetch, generate
from gpm.graph.cleaning import PAIR_BYTES
from gpm.graph.footprint import footprint
from gpm.graph.graph import Graph
from gpm.graph.labels import Labels
from gpm.graph.rows import MOST_ROWS, InputRows
from gpm.inputs import objects
from gpm.inputs.containers import familiar, is_a
from gpm.inputs.raw import Raw, declare
from gpm.io import cache, labelling
from gpm.io.readers import files
from gpm.kernels.lanes import expect
from gpm.runtime.device import launching_on, pick_device
from gpm.runtime.host import HOST
from gpm.runtime.limits import MAX_SIZE
from gpm.runtime.memory import budget_for, free_memory, own_memory
from gpm.runtime.trace import phase


def load(
    source: Any,
    directed: bool | None = None,
    num_vertices: int | None = None,
    labels: Any = None,
    device: str | torch.device | None = None,
    format: str | None = None,
    columns: Sequence[str | int] | None = None,
    edge_labels: Any = None,
    memory: int | None = None,
    encoding: str = "utf-8",
    network: str | int | None = None,
) -> Graph:
    """Read a graph, and drop its loops and repeats on the device. docs/graphs.md lists the sources and formats.

    `source` is a path, the name of a generator or of a catalogue graph, pairs of ids in a list, array, tensor or
    DataFrame, or a graph of NetworkX, igraph, SciPy or PyG. `num_vertices` declares the vertices 0 to n - 1.
    A source whose type or format says that it is directed keeps its direction, unless `directed` says otherwise.
    `format` overrides a file's ending, and `columns` gives the names or places of the two columns of ids.
    `labels` and `edge_labels` are what labelled patterns match; see docs/patterns.md.
    `encoding` is that of the text in the graph's file and in a file of labels.
    `network` chooses among the graphs of a file that holds several, by name or by place from 0.

    An iterator of [m, 2] integer arrays is read a chunk at a time. A graph that is too large for the device, or with
    its indexes for `memory` bytes there, stays on the host; see docs/scale.md.

    >>> graph = load([("ann", "bo"), ("bo", "ann"), ("bo", "cy")])
    >>> graph.ids.tolist(), graph.num_edges, graph.dropped.reversed
    (['ann', 'bo', 'cy'], 2, 1)
    """
    if columns is not None and (isinstance(columns, str) or not isinstance(columns, Sequence) or len(columns) != 2):
        raise InputError(f"columns= takes two names or places, not {columns!r}")
    if num_vertices is not None and not hasattr(num_vertices, "__index__"):
        raise InputError(f"num_vertices= takes an integer, not {num_vertices!r}")
    directed = None if directed is None else switch("directed", directed)
    labelled = labels is not None or edge_labels is not None
    if isinstance(source, Graph):
        other_device = device is not None and pick_device(device) != source.device
        other_size = num_vertices not in (None, source.num_vertices)
        other_kind = directed not in (None, source.directed)
        if other_kind or other_device or other_size or format or columns or labelled or memory or network is not None:
            raise InputError(f"{source} is already loaded; load its source again to change how")
        return source
    target, memory = pick_device(device), None if memory is None else whole_number("memory", memory, 1)
    home, source = HOST if memory else target, familiar(source)

    def clean(raw: Raw, remember_rows: bool) -> Graph:
        if num_vertices is not None:
            raw = objects.with_vertices(raw, operator.index(num_vertices))
        raw = labelling.attach(raw, source, labels, edge_labels, encoding)
        graph = _clean(raw, raw.directed if directed is None else directed, target, memory, (labels, edge_labels))
        if remember_rows and len(raw.pairs) <= MOST_ROWS:
            pairs = torch.as_tensor(raw.pairs)
            pairs = pairs.to(HOST if memory else pairs.device, copy=True)
            axes = (source.index, source.columns) if is_a(source, "pandas", "DataFrame") else (None, ())
            graph._rows = InputRows(graph._rows.sorted, pairs, raw.names is not None, raw.symmetric, *axes)
        return graph

    expect("loading")
    with phase("read"), launching_on(target):
        name = os.fspath(source) if isinstance(source, str | os.PathLike) else None
        path = None if name is None else locate(name)
        if path is None:
            if format is not None or network is not None:
                raise InputError(f"{'network' if format is None else 'format'}= applies only to files")
            source, chunks = objects.chunks_of(source, columns, num_vertices)
            if name is not None:
                edges = generate(name, target, memory)
                if labelled or columns or num_vertices is not None:
                    graph = clean(objects.from_array(edges, columns), remember_rows=False)
                else:  # The edges are simple and sorted already, and cleaning would take several times their memory.
                    graph = Graph._of(generators.numbered(edges), None, bool(directed))
                graph._rows = InputRows(sorted=True)  # The user has seen no order but the graph's.
            elif chunks is None:
                graph = clean(objects.read(source, columns), remember_rows=True)
            elif labelled:
                raise InputError("a graph that comes in chunks takes no labels")
            else:
                names = None if num_vertices is None else torch.arange(len(declare(operator.index(num_vertices))))
                graph = Graph.from_chunks(chunks, names, bool(directed), memory or free_memory(target))
            return _placed(graph, target, memory)
        options = (directed, num_vertices, format, columns and tuple(columns), encoding, network)

        def read() -> Graph:
            # A graph from the cache has no rows, and the first load of its file must not differ from it.
            return clean(files.read(path, format, columns, encoding, network), path.stat().st_size < cache.SMALLEST)

        graph = read() if labelled else cache.cached(path, options, home, read)
    if name in CATALOGUE and path != Path(name) and not directed:
        _check_edges(graph, name, path)
    return _placed(graph, target, memory)


def locate(source: str) -> Path | None:
    """The file behind a path or a name, which is downloaded if need be. None stands for a generator."""
    path = Path(os.path.expanduser(source))  # noqa: PTH111 (Path.expanduser raises for an unknown user)
    if path.is_file():
        return path
    if generators.NAME.fullmatch(source) or source in STAND_INS:
        return None
    if source and path.name == source:
        for folder in filter(None, os.environ.get("GPM_DATA", "").split(os.pathsep)):
            found = sorted(filter(Path.is_file, Path(folder).expanduser().glob(f"{glob.escape(source)}.*")))
            if len(found) > 1:
                raise InputError(f"{source} could be {' or '.join(map(str, found))}; give the path")
            if found:
                return found[0]
    if source in CATALOGUE:
        return fetch(source)
    if path.exists():
        raise InputError(f"{source!r} is {'a folder' if path.is_dir() else 'not a regular file'}; give a graph's file")
    close = difflib.get_close_matches(source, CATALOGUE, n=1)
    hint = f"; did you mean {close[0]}?" if close else ""
    raise InputError(f"{source}: no such file, catalogue graph or generator (such as kron-16){hint}")


def _placed(graph: Graph, device: torch.device, memory: int | None) -> Graph:
    if graph.device == device:
        return graph
    with launching_on(device):
        small = graph.num_edges <= MAX_SIZE and graph._edges.nbytes <= own_memory(device) // 4
        return graph.to(device) if (footprint(graph, symmetric=True) <= memory // 2 if memory else small) else graph


def _clean(raw: Raw, directed: bool, device: torch.device, memory: int | None, attributes: tuple[Any, Any]) -> Graph:
    needed = PAIR_BYTES * len(raw.pairs) * (1 + (directed and raw.symmetric))
    budget = budget_for(needed, memory, device)
    in_chunks = bool(memory) or needed > min(budget, PAIR_BYTES * MAX_SIZE)
    device = HOST if in_chunks else device
    pairs = torch.as_tensor(raw.pairs, device=device)
    marks = None if raw.edge_labels is None else Labels.of(raw.edge_labels, device, attributes[1])
    if directed and raw.symmetric:
        proper = pairs[:, 0] != pairs[:, 1]
        pairs = torch.cat((pairs, pairs[proper].flip(1)))
        marks = marks and marks._replace(codes=torch.cat((marks.codes, marks.codes[proper])))
    names: Tensor | np.ndarray | None
    if isinstance(raw.names, range):
        names = torch.arange(raw.names.start, raw.names.stop, device=device)
    elif raw.names is not None and raw.names.dtype == np.int64:
        names = torch.as_tensor(raw.names, device=device)
    else:
        names = raw.names
    graph = (
        Graph.from_chunks([pairs], names, directed, budget) if in_chunks else Graph.from_pairs(pairs, names, directed)
    )
    if raw.labels is not None:
        graph._labels = Labels.of(labelling.of_graph(raw, graph.ids), device, attributes[0])
    if marks is not None:
        places = (
            torch.searchsorted(torch.as_tensor(graph._names), pairs.long().contiguous()) if names is None else pairs
        )
        graph._edge_labels = marks.on_edges(places, graph._edges, directed, graph.ids)
    return graph


def _check_edges(graph: Graph, name: str, path: Path) -> None:
    if graph.num_edges != (expected := CATALOGUE[name].counts["edges"]):
        raise InputError(
            f"{path} has {graph.num_edges:,} edges, but {name} has {expected:,}; "
            "delete the file to download it again, or give its path to load it as it is"
        )
