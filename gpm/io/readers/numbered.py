"""Text formats whose vertices are numbers: DIMACS, METIS, adjacency lists, and `t`/`v`/`e` files."""

import re
from collections.abc import Iterator
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gpm.errors import InputError
from gpm.graph.cleaning import check_size
from gpm.io.raw import Raw, check_count, declare, integers_if_all
from gpm.io.readers.text import Block, File, LineError, blocks

NO_PAIRS = np.empty((0, 2), dtype=np.int64)


def read_dimacs(file: File) -> Raw:
    """`p edge N M`, then `e U V` for an edge or `a U V` for an arc, with vertices from 1."""
    line, header = _header(file, r"c", r"p\s+(\w+)\s+(\d+)\s+(\d+)", "p edge VERTICES EDGES")
    arcs = header[1] in ("sp", "max", "min", "asn")
    return _tagged(file, line, declare(int(header[2]), 1), int(header[3]), "a" if arcs else "e", "cnxv")


def read_tve(file: File) -> Raw:
    """`t N M`, then `v ID LABEL [DEGREE]` and `e U V [LABEL]`, with vertices from 0. `t 0 N` declares no M."""
    line, header = _header(file, r"#", r"t\s+(\d+)\s+(\d+)", "t VERTICES EDGES")
    ids, edges = (declare(int(header[1])), int(header[2])) if int(header[1]) else (declare(int(header[2])), None)
    raw = _tagged(file, line, ids, edges, "e", "#v")
    labels: dict[int, str] = {}
    marks: list[str] = []
    for lines, counts, words in _ragged(file, line, "#"):
        lines, starts, counts = _filled(lines, counts)
        vertex, marked = _is(words.take(starts), "v"), _is(words.take(starts), "e") & (counts > 3)
        _refuse(vertex & (counts < 3), lines, "expected 'v', a vertex and its label")
        places = _places(words.take(starts[vertex] + 1), lines[vertex], ids).tolist()
        labels.update(zip(places, words.take(starts[vertex] + 2).to_pylist(), strict=True))
        marks += words.take(starts[marked] + 3).to_pylist()
    if 0 < len(marks) < len(raw.pairs):
        raise InputError(f"{len(marks):,} of the {len(raw.pairs):,} edges have a label; give one to all or to none")
    if 0 < len(labels) < len(ids):
        raise InputError(f"{len(labels):,} of the {len(ids):,} vertices have a 'v' line; the file may be cut off")
    return raw._replace(
        labels=dict(zip(labels, integers_if_all(list(labels.values())), strict=True)) or None,
        edge_labels=integers_if_all(marks) or None,
    )


def read_metis(file: File) -> Raw:
    """`N M [FORMAT [WEIGHTS]]`, then a line of neighbours for each vertex, from 1. An empty line is a vertex too."""
    pattern = r"(\d+)\s+(\d+)(?:\s+([01]{1,3})(?:\s+(\d{1,6}))?)?"
    line, header = _header(file, "%", pattern, "VERTICES EDGES [FORMAT [WEIGHTS]]")
    ids, edges = declare(int(header[1]), 1), int(header[2])
    check_size("edges", edges)
    has_size, has_weights, has_edge_weights = map(int, (header[3] or "").zfill(3))
    lead, stride = has_size + has_weights * int(header[4] or 1), 1 + has_edge_weights

    ups, downs, seen = [NO_PAIRS[:, 0]], [NO_PAIRS[:, 0]], 0  # Each edge as a key, from its lower end and its higher.
    for lines, counts, words in _ragged(file, line, "%"):
        vertices = seen + np.arange(len(lines))
        seen += len(lines)
        _refuse((counts > 0) & (vertices >= len(ids)), lines, f"the METIS header declares only {len(ids):,} vertices")
        uneven = (counts < lead) | ((counts - lead) % stride != 0)
        _refuse(uneven & (vertices < len(ids)), lines, "a weight that the METIS header declares is missing")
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


def read_adjacency(file: File) -> Raw:
    """A vertex on each line, followed by the vertices that it points to."""
    pieces, vertices = [NO_PAIRS], [NO_PAIRS[:, 0]]
    for lines, counts, words in _ragged(file, 0, "#"):
        vertices.append(ids := _integers(words, np.repeat(lines, counts)))
        starts = np.repeat(counts.cumsum() - counts, counts)
        pieces.append(np.stack((ids[starts], ids), axis=1)[starts != np.arange(len(ids))])
    names = np.unique(np.concatenate(vertices))
    return Raw(np.searchsorted(names, np.concatenate(pieces)), names)


def _header(file: File, remark: str, pattern: str, form: str) -> tuple[int, re.Match[str]]:
    """The first line that is not blank or a remark."""
    for number, line in chain.from_iterable(map(Block.numbered, blocks(file))):
        if (line := line.strip()) and not line.startswith(remark):
            if header := re.fullmatch(pattern, line):
                return number, header
            raise LineError(number, f"expected '{form}', but found {line[:80]!r}; format= chooses another format")
    raise InputError(f"there is no line '{form}'")


def _tagged(file: File, skip: int, ids: range, edges: int | None, tag: str, ignored: str) -> Raw:
    """The lines `TAG U V`, among lines that begin with one of the ignored letters."""
    check_size("edges", edges or 0)
    pieces = [NO_PAIRS]
    for lines, counts, words in _ragged(file, skip, *ignored):
        lines, starts, counts = _filled(lines, counts)
        _refuse(~_is(words.take(starts), tag) | (counts < 3), lines, f"expected '{tag}' and two vertices")
        pieces.append(np.stack([_places(words.take(starts + end), lines, ids) for end in (1, 2)], axis=1))
    pairs = np.concatenate(pieces)
    if edges is not None:
        check_count(pairs, edges)
    return Raw(pairs, ids, symmetric=tag == "e")


def _ragged(file: File, skip: int, *remarks: str) -> Iterator[tuple[np.ndarray, np.ndarray, pa.Array]]:
    """For each block: the numbers of the lines that are not remarks, how many words each has, and all the words."""
    for block in blocks(file, skip):
        lines = pc.utf8_trim_whitespace(pc.split_pattern(pa.array([block.text]), "\n").values[:-1])
        kept = pc.invert(pc.is_in(pc.utf8_slice_codeunits(lines, 0, 1), pa.array(remarks)))
        lines = lines.filter(kept)
        split = pc.ascii_split_whitespace if block.text.isascii() else pc.utf8_split_whitespace
        words = split(pc.if_else(pc.equal(lines, ""), None, lines))  # An empty line would have one word.
        yield block.line + np.flatnonzero(kept), np.diff(words.offsets).astype(np.int64), words.flatten()


def _filled(lines: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The lines that have words, where those start, and how many they are."""
    return lines[counts > 0], (counts.cumsum() - counts)[counts > 0], counts[counts > 0]


def _is(words: pa.Array, tag: str) -> np.ndarray:
    return np.asarray(pc.equal(words, tag))


def _integers(words: pa.Array, lines: np.ndarray) -> np.ndarray:
    try:
        return np.asarray(words.cast(pa.int64()))
    except pa.ArrowInvalid:
        place = pc.index(pc.match_substring_regex(words, "^-?[0-9]{1,18}$"), False).as_py()
        raise LineError(lines[place], f"{words[place].as_py()[:80]!r} is not the number of a vertex") from None


def _places(words: pa.Array, lines: np.ndarray, ids: range) -> np.ndarray:
    values = _integers(words, lines)
    outside = (values < ids.start) | (values >= ids.stop)
    _refuse(outside, lines, f"a vertex is outside the {ids.start} to {ids.stop - 1} that the header declares")
    return values - ids.start


def _refuse(bad: np.ndarray, lines: np.ndarray, fault: str) -> None:
    if bad.any():
        raise LineError(lines[bad.argmax()], fault)
