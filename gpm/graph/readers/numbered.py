"""Text formats whose vertices are numbers: DIMACS, METIS, adjacency lists, and `t`/`v`/`e` files."""

import re
from collections.abc import Iterator
from itertools import chain, compress
from pathlib import Path

import numpy as np

from gpm.errors import InputError
from gpm.graph.cleaning import check_size
from gpm.graph.readers.raw import Raw, check_count, declare, integers_if_all
from gpm.graph.readers.text import Block, LineError, blocks

NO_PAIRS = np.empty((0, 2), dtype=np.int64)


def read_dimacs(path: Path) -> Raw:
    """`p edge N M`, then `e U V` for an edge or `a U V` for an arc, with vertices from 1."""
    line, header = _header(path, r"c", r"p\s+(\w+)\s+(\d+)\s+(\d+)", "p edge VERTICES EDGES")
    arcs = header[1] in ("sp", "max", "min", "asn")
    return _tagged(path, line, declare(int(header[2]), 1), int(header[3]), "a" if arcs else "e", "cnxv")


def read_tve(path: Path) -> Raw:
    """`t N M`, then `v ID LABEL [DEGREE]` and `e U V [LABEL]`, with vertices from 0. `t 0 N` declares no M."""
    line, header = _header(path, r"#", r"t\s+(\d+)\s+(\d+)", "t VERTICES EDGES")
    ids, edges = (declare(int(header[1])), int(header[2])) if int(header[1]) else (declare(int(header[2])), None)
    raw = _tagged(path, line, ids, edges, "e", "#v")
    labels: dict[int, str] = {}
    marks: list[str] = []
    for lines, counts, words in _ragged(path, line, "#"):
        lines, starts, counts = lines[counts > 0], (counts.cumsum() - counts)[counts > 0], counts[counts > 0]
        vertex, marked = words[starts] == "v", (words[starts] == "e") & (counts > 3)
        _refuse(vertex & (counts < 3), lines, "expected 'v', a vertex and its label")
        places = _places(words[starts[vertex] + 1], lines[vertex], ids).tolist()
        labels.update(zip(places, words[starts[vertex] + 2], strict=True))
        marks += words[starts[marked] + 3].tolist()
    if 0 < len(marks) < len(raw.pairs):
        raise InputError(f"{len(marks):,} of the {len(raw.pairs):,} edges have a label; give one to all or to none")
    if 0 < len(labels) < len(ids):
        raise InputError(f"{len(labels):,} of the {len(ids):,} vertices have a 'v' line; the file may be cut off")
    return raw._replace(
        labels=dict(zip(labels, integers_if_all(list(labels.values())), strict=True)) or None,
        edge_labels=integers_if_all(marks) or None,
    )


def read_metis(path: Path) -> Raw:
    """`N M [FORMAT [WEIGHTS]]`, then a line of neighbours for each vertex, from 1. An empty line is a vertex too."""
    pattern = r"(\d+)\s+(\d+)(?:\s+([01]{1,3})(?:\s+(\d{1,6}))?)?"
    line, header = _header(path, "%", pattern, "VERTICES EDGES [FORMAT [WEIGHTS]]")
    ids, edges = declare(int(header[1]), 1), int(header[2])
    check_size("edges", edges)
    has_size, has_weights, has_edge_weights = map(int, (header[3] or "").zfill(3))
    lead, stride = has_size + has_weights * int(header[4] or 1), 1 + has_edge_weights

    pieces, seen = [NO_PAIRS], 0
    for lines, counts, words in _ragged(path, line, "%"):
        vertices = seen + np.arange(len(lines))
        seen += len(lines)
        _refuse((counts > 0) & (vertices >= len(ids)), lines, f"the METIS header declares only {len(ids):,} vertices")
        uneven = (counts < lead) | ((counts - lead) % stride != 0)
        _refuse(uneven & (vertices < len(ids)), lines, "a weight that the METIS header declares is missing")
        column = np.arange(len(words)) - np.repeat(counts.cumsum() - counts + lead, counts)
        kept = (column >= 0) & (column % stride == 0)
        row = np.repeat(np.arange(len(lines)), counts)[kept]
        pieces.append(np.stack((vertices[row], _places(words[kept], lines[row], ids)), axis=1))
    if seen < len(ids):
        raise InputError(f"the METIS header declares {len(ids):,} vertices, but {seen:,} lines follow")
    pairs = np.concatenate(pieces)
    u, v = pairs.T
    if not np.array_equal(np.sort(u << 32 | v), np.sort(v << 32 | u)):
        raise InputError("METIS lists each edge at both of its ends, and this file does not")
    check_count(pairs := pairs[u <= v], edges)
    return Raw(pairs, ids, symmetric=True)


def read_adjacency(path: Path) -> Raw:
    """A vertex on each line, followed by the vertices that it points to."""
    pieces, vertices = [NO_PAIRS], [NO_PAIRS[:, 0]]
    for lines, counts, words in _ragged(path, 0, "#"):
        vertices.append(ids := _integers(words, np.repeat(lines, counts)))
        starts = np.repeat(counts.cumsum() - counts, counts)
        pieces.append(np.stack((ids[starts], ids), axis=1)[starts != np.arange(len(ids))])
    names = np.unique(np.concatenate(vertices))
    return Raw(np.searchsorted(names, np.concatenate(pieces)), names)


def _header(path: Path, remark: str, pattern: str, form: str) -> tuple[int, re.Match[str]]:
    """The first line that is not blank or a remark."""
    for number, line in chain.from_iterable(map(Block.numbered, blocks(path))):
        if (line := line.strip()) and not line.startswith(remark):
            if header := re.fullmatch(pattern, line):
                return number, header
            raise LineError(number, f"expected '{form}', but found {line[:80]!r}; format= chooses another format")
    raise InputError(f"there is no line '{form}'")


def _tagged(path: Path, skip: int, ids: range, edges: int | None, tag: str, ignored: str) -> Raw:
    """The lines `TAG U V`, among lines that begin with one of the ignored letters."""
    check_size("edges", edges or 0)
    pieces = [NO_PAIRS]
    for lines, counts, words in _ragged(path, skip, *ignored):
        lines, starts, counts = lines[counts > 0], (counts.cumsum() - counts)[counts > 0], counts[counts > 0]
        _refuse((words[starts] != tag) | (counts < 3), lines, f"expected '{tag}' and two vertices")
        pieces.append(np.stack([_places(words[starts + end], lines, ids) for end in (1, 2)], axis=1))
    pairs = np.concatenate(pieces)
    if edges is not None:
        check_count(pairs, edges)
    return Raw(pairs, ids, symmetric=tag == "e")


def _ragged(path: Path, skip: int, *remarks: str) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """For each block: the numbers of the lines that are not remarks, how many words each has, and all the words."""
    is_remark = re.compile(rf"\s*[{''.join(remarks)}]").match
    for block in blocks(path, skip):
        lines = block.text.split("\n")[:-1]
        kept = ~np.fromiter(map(bool, map(is_remark, lines)), dtype=bool)
        lines = list(compress(lines, kept.tolist()))
        counts = np.fromiter(map(len, map(str.split, lines)), dtype=np.int64)
        yield block.line + np.flatnonzero(kept), counts, np.array(" ".join(lines).split(), dtype=object)


def _integers(words: np.ndarray, lines: np.ndarray) -> np.ndarray:
    try:
        return words.astype(np.int64)
    except (ValueError, OverflowError):
        line, word = next(pair for pair in zip(lines, words, strict=True) if not re.fullmatch(r"-?\d{1,18}", pair[1]))
        raise LineError(line, f"{word[:80]!r} is not the number of a vertex") from None


def _places(words: np.ndarray, lines: np.ndarray, ids: range) -> np.ndarray:
    values = _integers(words, lines)
    outside = (values < ids.start) | (values >= ids.stop)
    _refuse(outside, lines, f"a vertex is outside the {ids.start} to {ids.stop - 1} that the header declares")
    return values - ids.start


def _refuse(bad: np.ndarray, lines: np.ndarray, fault: str) -> None:
    if bad.any():
        raise LineError(lines[bad.argmax()], fault)
