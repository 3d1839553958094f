"""Splitting text whose lines have different numbers of words, a block at a time and without a loop over the lines."""

import re
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gpm.io.readers.text import File, LineError, blocks


def ragged(
    file: File, skip: int, *remarks: str, separators: str = " ", annotated: bool = False
) -> Iterator[tuple[np.ndarray, np.ndarray, pa.Array]]:
    """For each block: the numbers of the lines that are not remarks, how many words each has, and all the words.

    A remark begins with one of the characters in `remarks`. An `annotated` line may also end in a remark after " # ",
    and have a colon after a word. Any run of the `separators` ends a word; a space alone stands for all white space.
    """
    for block in blocks(file, skip):
        if annotated and ("#" in block.text or ":" in block.text):
            block = block.without(r"[ \t]#( .*)?$")
            block = block._replace(text=re.sub(r":(?=\s)", separators[0], block.text))
        lines = pc.split_pattern(pa.array([block.text]), "\n").values[:-1]
        lines = pc.utf8_trim(lines, " \t" + separators) if separators != " " else pc.utf8_trim_whitespace(lines)
        kept = pc.invert(pc.is_in(pc.utf8_slice_codeunits(lines, 0, 1), pa.array(remarks, pa.string())))
        lines = lines.filter(kept)
        lines = pc.if_else(pc.equal(lines, ""), None, lines)  # An empty line would have one word.
        if separators != " ":
            words = pc.split_pattern_regex(lines, f"[{separators}][ {separators}]*")
        else:
            words = (pc.ascii_split_whitespace if block.text.isascii() else pc.utf8_split_whitespace)(lines)
        yield block.line + np.flatnonzero(kept), np.diff(words.offsets).astype(np.int64), words.flatten()


def filled(lines: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The lines that have words, where those start, and how many they are."""
    return lines[counts > 0], (counts.cumsum() - counts)[counts > 0], counts[counts > 0]


def equal(words: pa.Array, tag: str) -> np.ndarray:
    return np.asarray(pc.equal(words, tag))


def integers(words: pa.Array, lines: np.ndarray) -> np.ndarray:
    """The words as int64. `lines` holds the number of each word's line."""
    try:
        return np.asarray(words.cast(pa.int64()))
    except pa.ArrowInvalid:
        place = pc.index(pc.match_substring_regex(words, "^-?[0-9]{1,18}$"), False).as_py()
        raise LineError(lines[place], f"{words[place].as_py()[:80]!r} is not the number of a vertex") from None


def places(values: np.ndarray, lines: np.ndarray, ids: range) -> np.ndarray:
    """The places of vertices among the `ids` that a header declares."""
    outside = (values < ids.start) | (values >= ids.stop)
    refuse(outside, lines, f"a vertex is outside the {ids.start} to {ids.stop - 1} that the header declares")
    return values - ids.start


def refuse(bad: np.ndarray, lines: np.ndarray, fault: str) -> None:
    if bad.any():
        raise LineError(lines[bad.argmax()], fault)
