"""Opening a file that may be compressed, and finding the data among the files of a zip archive."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

from gpm.errors import InputError

COMPRESSED = (".gz", ".bz2", ".xz", ".zip")
READ_SIZE = 2**16  # bytes
SHORT_NOTE = 20  # lines
# What stands beside the data in an archive: folders, hidden files, notes and pictures.
NOT_DATA = re.compile(
    r"(?i)/$|^__MACOSX/|(^|/)(\.|readme|licen[sc]e|copying|thumbs\.db|desktop\.ini)[^/]*$"
    r"|\.(md|rst|html?|pdf|docx?|rtf|bib|png|jpe?g|gif|svg)$"
)
# A line of prose has a common English word, ends a sentence of several words, or reads "Name: value".
PROSE = re.compile(rb"(?i)\b(the|of|and|is|are|this|from|with|by) [a-z]|( \S+){2} \S*[a-z)][.!?:]\s*$|^[a-z][\w ]*: ")


class Streams(io.RawIOBase):
    """The contents of compressed streams that follow one another.

    `bz2.open` and `lzma.open` take damage at the start of a later stream for the end of the file, and say nothing.
    """

    def __init__(self, path: Path, decompressor: Callable[[], Any]) -> None:
        self.file, self.decompressor, self.stream = path.open("rb"), decompressor, decompressor()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while True:
            packed = b""
            if self.stream.eof:
                packed = self.stream.unused_data
                while not (packed := packed.lstrip(b"\0")):  # Zero bytes may pad a stream.
                    if not (packed := self.file.read(READ_SIZE)):
                        return 0
                self.stream = self.decompressor()
            elif self.stream.needs_input and not (packed := self.file.read(READ_SIZE)):
                raise InputError("the compressed data is cut off")
            try:
                data = self.stream.decompress(packed, len(buffer))
            except (OSError, lzma.LZMAError) as error:
                raise InputError(f"the compressed data is damaged ({error})") from error
            if data:
                buffer[: len(data)] = data
                return len(data)

    def close(self) -> None:
        if hasattr(self, "file"):
            self.file.close()
        super().close()


def open_bytes(path: Path, member: str | None = None) -> IO[bytes]:
    """The uncompressed contents. `member` is one file of a zip archive, by default the only one with data."""
    match path.suffix.lower():
        case ".gz":
            return gzip.open(path)  # type: ignore[return-value]
        case ".bz2":
            return io.BufferedReader(Streams(path, bz2.BZ2Decompressor), READ_SIZE)
        case ".xz":
            return io.BufferedReader(Streams(path, lzma.LZMADecompressor), READ_SIZE)
        case ".zip":
            with zipfile.ZipFile(path) as archive:
                return archive.open(member or _only_member(path))
    return path.open("rb")


def ending(path: Path, member: str | None = None) -> str:
    """The file name's ending under any compression, in lower case."""
    if path.suffix.lower() == ".zip":
        return Path(member or _only_member(path)).suffix.lower()
    return Path(path.stem if path.suffix.lower() in COMPRESSED else path).suffix.lower()


def members(path: Path) -> list[str]:
    """The files of a zip archive that hold data, as opposed to notes about it."""
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not NOT_DATA.search(name)]
        data = [name for name in names if not _is_prose(archive, name)] or names
    if not data:
        raise InputError("the archive holds no data, only notes")
    return data


def _only_member(path: Path) -> str:
    if len(names := members(path)) > 1:
        raise InputError(f"the archive holds {len(names)} files; unpack it and load one of them")
    return names[0]


def _is_prose(archive: zipfile.ZipFile, name: str) -> bool:
    """Whether a third of a text file's first lines, apart from remarks, are prose, or it is a few loose words."""
    if Path(name).suffix.lower() not in ("", ".txt", ".text", ".info", ".nfo"):
        return False
    with archive.open(name) as file:
        lines = [line for line in file.read(READ_SIZE).splitlines() if line.strip() and line[:1] not in b"#%"]
    prose = [line for line in lines if b"\t" not in line and PROSE.search(line[:1000])]
    return bool(lines) and (3 * len(prose) >= len(lines) or _are_loose_words(lines))


def _are_loose_words(lines: list[bytes]) -> bool:
    """Whether a few lines have no columns, and hold mostly words that do not recur, as a graph's names would."""
    rows = [line.split() for line in lines]
    words = [word for row in rows for word in row]
    if len(lines) > SHORT_NOTE or re.search(rb"\t|[,;|]\S|(?m:^\*)", b"\n".join(lines)):
        return False
    uneven = len(set(map(len, rows))) > 1 if len(rows) > 1 else len(words) > 3 or words[-1].endswith(b".")
    return uneven and 2 * sum(word[:1].isalpha() for word in words) > len(words) <= 1.2 * len(set(words))
