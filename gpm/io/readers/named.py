"""Text formats with a line for each vertex or edge, whose ids may be names: adjacency lists, SIF, GDF and others."""

import csv
import re

import numpy as np
import pyarrow as pa

from gpm.errors import InputError
from gpm.inputs.raw import Raw
from gpm.io.readers.listed import Listed, from_names
from gpm.io.readers.text import Block, File, LineError, head
from gpm.io.readers.words import integers, ragged

GDF_VALUE = re.compile(r"""\s*(?:'([^']*)'\s*|"((?:[^"]|"")*)"\s*|([^,]*))(?:,|$)""")


def read_adjacency(file: File) -> Raw:
    """A vertex on each line, perhaps with a colon after it, followed by the vertices that it points to."""
    lines = [line.strip() for line in head(file) if not line.lstrip().startswith("#")]
    if any(re.search(r"\s\{(\}|'.*\})$", line) for line in lines):
        return _read_multiline(file)
    sample = re.findall(r"[^\s,;:]+", " ".join(line.partition(" #")[0] for line in lines))
    numbered = 2 * sum(word.lstrip("-").isdigit() for word in sample) >= len(sample)
    # In a file with tabs or commas, what also stands before the last of them on a line is part of the names.
    marks = [mark for mark in "\t;," if any(mark in line for line in lines)]
    inside = (
        set("".join(line.rpartition(marks[0])[0].replace(f"{marks[0]} ", "") for line in lines)) if marks else set()
    )
    separators = "".join(mark for mark in [*marks, " "] if numbered or mark in marks[:1] or mark not in inside)

    pieces, ids, seen = [np.empty((0, 2), dtype=np.int64)], [], 0
    for numbers, counts, words in ragged(file, 0, "#", separators=separators, annotated=True):
        coded = (pa.array(integers(words, np.repeat(numbers, counts))) if numbered else words).dictionary_encode()
        places = seen + coded.indices.to_numpy().astype(np.int64)
        starts = np.repeat(counts.cumsum() - counts, counts)
        pieces.append(np.stack((places[starts], places), axis=1)[starts != np.arange(len(places))])
        ids.append(coded.dictionary if numbered else coded.dictionary.cast(pa.large_string()))
        seen += len(coded.dictionary)
    coded = pa.chunked_array(ids, pa.int64() if numbered else pa.large_string()).combine_chunks().dictionary_encode()
    return from_names(coded.indices.to_numpy()[np.concatenate(pieces)], coded.dictionary.to_pylist())


def _read_multiline(file: File) -> Raw:
    """NetworkX's other adjacency list: a vertex and its degree, and then a line for each neighbour and its data."""
    import networkx as nx

    lines = iter(re.sub(r"(?m)\{.*\}$", "", file.text()).splitlines())
    source, graph = nx.parse_multiline_adjlist(lines, create_using=nx.MultiDiGraph), Listed()
    for name in source:
        graph.vertex(name)
    for u, v in source.edges():
        graph.edge(u, v)
    return graph.raw()


def read_lgl(file: File) -> Raw:
    """A vertex after `#`, and then a line for each of its neighbours, perhaps with a weight."""
    graph, source = Listed(), None
    for number, line in Block(file.text(), 1).numbered():
        if not (words := line.removeprefix("#").split()):
            continue
        if line.startswith("#"):
            graph.vertex(source := words[0])
        elif source is None:
            raise LineError(number, f"expected '#' and a vertex, but found {line[:80]!r}")
        else:
            graph.edge(source, words[0])
    return graph.raw()


def read_tgf(file: File) -> Raw:
    """The Trivial Graph Format: a line for each vertex, a `#`, and a line for each edge. Any line may end in a text."""
    graph, in_edges = Listed(), False
    for number, line in Block(file.text(), 1).numbered():
        if not (words := line.split()):
            continue
        if words[0] == "#":
            in_edges = True
        elif not in_edges:
            graph.vertex(words[0])
        elif len(words) < 2:
            raise LineError(number, f"an edge needs two ids, but found {line[:80]!r}")
        else:
            graph.edge(words[0], words[1])
    if not in_edges:
        raise InputError('there is no line "#" above the edges; for pairs alone, give format="edgelist"')
    return graph.raw()


def read_sif(file: File) -> Raw:
    """Cytoscape's `source relation target...`, or a lone vertex. If the file has a tab, names may have spaces."""
    text, graph = file.text(), Listed()
    separator = "\t" if re.search(r"\S *\t\s*?\S", text) else None
    for number, line in Block(text, 1).numbered():
        if not (words := [word for word in line.split(separator) if word.strip()]):
            continue
        if len(words) == 2:
            raise LineError(number, 'expected a source, a relation and targets; for pairs, give format="edgelist"')
        graph.vertex(words[0])
        for target in words[2:]:
            graph.edge(words[0], target)
    return graph.raw()


def read_gdf(file: File) -> Raw:
    """GUESS and Gephi's table of nodes under `nodedef>`, and table of edges under `edgedef>`."""
    graph, table, names = Listed(), None, []
    for number, line in Block(file.text(), 1).numbered():
        if not line.strip(" \t,"):
            continue
        if heading := re.match(r"(?i)\s*(node|edge)def>(.*)", line):
            table = heading[1].lower()
            names = [cell.strip().partition(" ")[0].lower() for cell in next(csv.reader([heading[2]]))]
            continue
        if table is None:
            if line.startswith("#"):
                continue
            raise LineError(number, f"expected 'nodedef>', but found {line[:80]!r}")
        cells = [single or double.replace('""', '"') or bare for single, double, bare in GDF_VALUE.findall(line)]
        if table == "node":
            graph.vertex(cells[0])
        elif len(cells) < 2 or not cells[1].strip():
            raise LineError(number, f"an edge needs two ids, but found {line[:80]!r}")
        else:
            said = dict(zip(names, cells, strict=False)).get("directed", "").strip().lower()
            graph.edge(cells[0], cells[1], {"true": True, "false": False}.get(said))
    if table is None:
        raise InputError("there is no line 'nodedef>'")
    return graph.raw()
