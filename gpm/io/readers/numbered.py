"""Text formats whose vertices are numbers: DIMACS, PACE, METIS, LAD, Ligra, and `t`/`v`/`e` files."""

import re
from itertools import chain

import numpy as np
import pyarrow as pa

from gpm.errors import InputError
from gpm.inputs.raw import Raw, check_count, declare, integers_if_all
from gpm.io.readers.networks import Network, pick
from gpm.io.readers.text import Block, File, LineError, blocks
from gpm.io.readers.words import equal, filled, integers, places, ragged, refuse
from gpm.runtime.limits import check_size

NO_PAIRS = np.empty((0, 2), dtype=np.int64)


def read_dimacs(file: File) -> Raw:
    """`p edge N M`, then `e U V` for an edge or `a U V` for an arc, with vertices from 1. PACE writes just `U V`."""
    line, header = _header(file, "c", r"p\s+(\w+)\s+(\d+)\s+(\d+)", "p edge VERTICES EDGES")
    ids, edges = declare(int(header[2]), 1), int(header[3])
    check_size("edges", edges)
    tag = "a" if header[1] in ("sp", "max", "min", "asn") else "e"
    pieces, tagged = [NO_PAIRS], None
    for lines, counts, words in ragged(file, line, *"cnxv"):
        lines, starts, counts = filled(lines, counts)
        if tagged is None and len(lines):
            tagged = not words[0].as_py().isdigit()
        if tagged:
            refuse(~equal(words.take(starts), tag) | (counts < 3), lines, f"expected '{tag}' and two vertices")
        else:
            refuse(counts < 2, lines, "expected two vertices")
        ends = [_places(words.take(starts + bool(tagged) + end), lines, ids) for end in (0, 1)]
        pieces.append(np.stack(ends, axis=1))
    check_count(pairs := np.concatenate(pieces), edges)
    return Raw(pairs, ids, symmetric=tag == "e", directed=tag == "a")


def read_tve(file: File, network: Network = None) -> Raw:
    """Lines `v ID LABEL [DEGREE]` and `e U V [LABEL]`, under a line that begins each graph.

    That line is `t N M` with vertices from 0, or `t 0 N`, or gSpan's `t # NAME`, which declares nothing and may be left
    out. gSpan ends a file with `t # -1`.
    """
    title, first, last = _choose_graph(file, network)
    sizes = re.fullmatch(r"t\s+(\d+)\s+(\d+)", title)
    ids = declare(int(sizes[1]) or int(sizes[2])) if sizes else None
    edges = int(sizes[2]) if sizes and int(sizes[1]) else None
    check_size("edges", edges or 0)

    def vertices(words: pa.Array, lines: np.ndarray) -> np.ndarray:
        return integers(words, lines) if ids is None else _places(words, lines, ids)

    labels: dict[int, str] = {}
    marks: list[str] = []
    pieces = [NO_PAIRS]
    for lines, counts, words in ragged(file, first, "#", "%"):
        inside = filled(lines, counts)
        lines, starts, counts = (part[inside[0] < last] for part in inside)
        vertex, edge = equal(words.take(starts), "v"), equal(words.take(starts), "e")
        refuse(vertex & (counts < 3), lines, "expected 'v', a vertex and its label")
        refuse(~vertex & (~edge | (counts < 3)), lines, "expected 'e' and two vertices")
        declared = vertices(words.take(starts[vertex] + 1), lines[vertex]).tolist()
        labels.update(zip(declared, words.take(starts[vertex] + 2).to_pylist(), strict=True))
        pieces.append(np.stack([vertices(words.take(starts[edge] + end), lines[edge]) for end in (1, 2)], axis=1))
        marks += words.take(starts[edge & (counts > 3)] + 3).to_pylist()
    raw = Raw(pairs := np.concatenate(pieces), ids, symmetric=True)
    count = len(ids) if ids is not None else len(names := np.union1d(np.fromiter(labels, np.int64), pairs))
    if ids is None:
        raw = Raw(np.searchsorted(names, pairs), names, symmetric=True)
    if edges is not None:
        check_count(pairs, edges)
    if 0 < len(marks) < len(pairs):
        raise InputError(f"{len(marks):,} of the {len(pairs):,} edges have a label; give one to all or to none")
    if 0 < len(labels) < count:
        raise InputError(f"{len(labels):,} of the {count:,} vertices have a 'v' line; the file may be cut off")
    return raw._replace(
        labels=dict(zip(labels, integers_if_all(list(labels.values())), strict=True)) or None,
        edge_labels=integers_if_all(marks) or None,
    )


def _choose_graph(file: File, network: Network) -> tuple[str, int, float]:
    """The `t` line of the chosen graph, its number, and the number of the next `t` line."""
    titles: list[tuple[str, int]] = []
    for block in blocks(file):
        line, seen = block.line, 0
        for title in re.finditer(r"\n[ \t]*(t\b.*)", "\n" + block.text):
            line, seen = line + block.text.count("\n", seen, title.start()), title.start()
            titles.append((title[1].strip(), line))
    lasts = [*(line for _, line in titles[1:]), np.inf]
    graphs = [(*title, last) for title, last in zip(titles or [("", 0)], lasts, strict=True)]
    graphs = [graph for graph in graphs if not re.fullmatch(r"t\s*#\s*-1", graph[0])]
    return graphs[pick([title.partition("#")[2].strip() for title, _, _ in graphs], network)]


def read_metis(file: File) -> Raw:
    """`N M [FORMAT [WEIGHTS]]`, then a line of neighbours for each vertex, from 1. An empty line is a vertex too."""
    pattern = r"(\d+)\s+(\d+)(?:\s+([01]{1,3})(?:\s+(\d{1,6}))?)?"
    line, header = _header(file, "%", pattern, "VERTICES EDGES [FORMAT [WEIGHTS]]")
    ids, edges = declare(int(header[1]), 1), int(header[2])
    check_size("edges", edges)
    has_size, has_weights, has_edge_weights = map(int, (header[3] or "").zfill(3))
    lead, stride = has_size + has_weights * int(header[4] or 1), 1 + has_edge_weights

    # Each edge becomes a key twice: in `ups` from the line of its lower end, and in `downs` from its higher end's.
    ups, downs, seen = [NO_PAIRS[:, 0]], [NO_PAIRS[:, 0]], 0
    for lines, counts, words in ragged(file, line, "%"):
        vertices = seen + np.arange(len(lines))
        seen += len(lines)
        refuse((counts > 0) & (vertices >= len(ids)), lines, f"the METIS header declares only {len(ids):,} vertices")
        uneven = (counts < lead) | ((counts - lead) % stride != 0)
        refuse(uneven & (vertices < len(ids)), lines, "a weight that the METIS header declares is missing")
        if lead or has_edge_weights:
            column = np.arange(len(words)) - np.repeat(counts.cumsum() - counts + lead, counts)
            words, counts = words.filter((column >= 0) & (column % stride == 0)), (counts - lead).clip(0) // stride
        u, v = np.repeat(vertices, counts), _places(words, np.repeat(lines, counts), ids)
        ups.append((u << 32 | v)[u <= v])
        downs.append((v << 32 | u)[u >= v])
    if seen < len(ids):
        raise InputError(f"the METIS header declares {len(ids):,} vertices, but {seen:,} lines follow")
    keys = np.sort(np.concatenate(ups))
    if not np.array_equal(keys, np.sort(np.concatenate(downs))):
        raise InputError("METIS lists each edge at both of its ends, and this file does not")
    check_count(pairs := np.stack((keys >> 32, keys & 2**32 - 1), axis=1), edges)
    return Raw(pairs, ids, symmetric=True)


def read_lad(file: File) -> Raw:
    """`N`, then a line for each vertex with its degree and its neighbours, from 0."""
    line, header = _header(file, "#", r"\d+", "VERTICES")
    ids, pieces, seen = declare(int(header[0])), [NO_PAIRS], 0
    for lines, counts, words in ragged(file, line, "#"):
        lines, starts, counts = filled(lines, counts)
        values = integers(words, np.repeat(lines, counts))
        refuse(values[starts] != counts - 1, lines, "expected a degree and then as many neighbours")
        u = np.repeat(seen + np.arange(len(lines)), counts - 1)
        pieces.append(np.stack((u, places(np.delete(values, starts), np.repeat(lines, counts - 1), ids)), axis=1))
        seen += len(lines)
    if seen != len(ids):
        raise InputError(f"the LAD header declares {len(ids):,} vertices, but {seen:,} lines follow")
    return Raw(np.concatenate(pieces), ids)


def read_ligra(file: File) -> Raw:
    """`AdjacencyGraph`, N, M, the N offsets and the M targets of a CSR. `WeightedAdjacencyGraph` adds M weights."""
    line, header = _header(file, "#", r"(Weighted)?AdjacencyGraph", "AdjacencyGraph")
    pieces, total, wanted = [NO_PAIRS[:, 0]], 0, 2
    for lines, counts, words in ragged(file, line, "#"):
        lines, start, total = np.repeat(lines, counts), total, total + len(words)
        if start < 2:
            sizes = np.concatenate([*pieces, integers(words[: 2 - start], lines)]).tolist()
            wanted += sum(sizes) if len(sizes) == 2 else 0
        pieces.append(integers(words[: max(wanted - start, 0)], lines))  # The weights may be fractions.
    if len(values := np.concatenate(pieces)) < 2:
        raise InputError("expected the numbers of vertices and of edges")
    ids, edges = declare(int(values[0])), int(values[1])
    if edges < 0 or total != wanted + edges * bool(header[1]):
        raise InputError(f"{len(ids):,} vertices and {edges:,} edges do not fit the {total - 2:,} numbers that follow")
    offsets, targets = np.append(values[2 : 2 + len(ids)], edges), values[2 + len(ids) :]
    if offsets[0] or (np.diff(offsets) < 0).any() or ((targets < 0) | (targets >= len(ids))).any():
        raise InputError(f"the offsets must ascend from 0, and the targets must lie from 0 to {len(ids) - 1}")
    return Raw(np.stack((np.repeat(np.arange(len(ids)), np.diff(offsets)), targets), axis=1), ids)


def _header(file: File, remark: str, pattern: str, form: str) -> tuple[int, re.Match[str]]:
    """The first line that is not blank or a remark."""
    for number, line in chain.from_iterable(map(Block.numbered, blocks(file))):
        if (line := line.strip()) and not line.startswith(remark):
            if header := re.fullmatch(pattern, line):
                return number, header
            raise LineError(number, f"expected '{form}', but found {line[:80]!r}; format= chooses another format")
    raise InputError(f"there is no line '{form}'")


def _places(words: pa.Array, lines: np.ndarray, ids: range) -> np.ndarray:
    return places(integers(words, lines), lines, ids)
