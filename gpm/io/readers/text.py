"""Opening files, compressed or not, and walking through text in blocks of whole lines."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO, Any, NamedTuple

from gpm.errors import InputError

BLOCK = 2**22  # characters: enough to hide the cost of a call, and little memory beside the graph
QUOTED_LINES = 1000  # how far a block is extended in search of a closing quote
ASK_ENCODING = 'name its encoding, as in encoding="cp1252" or "utf-16", or give it its format\'s ending'


class LineError(InputError):
    """A fault in one line of the file that is being read."""

    def __init__(self, line: int, fault: str) -> None:
        super().__init__(line, fault)

    def __str__(self) -> str:
        return "line {}: {}".format(*self.args)


@dataclass(frozen=True)
class File:
    """A file, with the encoding of any text in it."""

    path: Path
    encoding: str = "utf-8"

    def __post_init__(self) -> None:
        try:
            io.TextIOWrapper(io.BytesIO(), encoding=self.encoding or "")
            codecs.lookup(self.encoding)
        except (LookupError, TypeError):
            raise InputError(f'encoding= takes a name such as "utf-8" or "cp1252", not {self.encoding!r}') from None

    def open_text(self) -> IO[str]:
        utf8 = codecs.lookup(self.encoding).name == "utf-8"
        return io.TextIOWrapper(open_bytes(self.path), encoding="utf-8-sig" if utf8 else self.encoding)


class Block(NamedTuple):
    """Whole lines, each ending in a line feed, and the number of the first."""

    text: str
    line: int

    def numbered(self) -> Iterator[tuple[int, str]]:
        return enumerate(self.text.split("\n")[:-1], self.line)

    def without(self, pattern: str) -> "Block":
        """Delete what matches. The pattern must not span lines, so that they keep their numbers."""
        return Block(re.sub(pattern, "", self.text, flags=re.MULTILINE), self.line)


@contextmanager
def reading(path: Path, format: str | None = None) -> Iterator[None]:
    """Name the file in whatever goes wrong."""
    try:
        if not path.stat().st_size:
            raise InputError("the file is empty")
        yield
    except InputError as error:
        raise InputError(f"{path}{',' if isinstance(error, LineError) else ':'} {error}") from None
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: this is not {error.encoding.upper()} text; {ASK_ENCODING}") from error
    except MemoryError:
        raise
    except Exception as error:  # each library and decompressor has its own kinds of error for a damaged file
        raise InputError(f"{path}: cannot be read{f' as {format}' if format else ''}: {error}") from error


def _open_zip(path: Path) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:
        return archive.open(_zip_member(archive))


def _zip_member(archive: zipfile.ZipFile) -> str:
    members = [name for name in archive.namelist() if not re.search(r"(?i)/$|^__MACOSX/|(^|/)readme[^/]*$", name)]
    if len(members) != 1:
        raise InputError(f"the archive holds {len(members)} files; unpack it and load the graph's file")
    return members[0]


OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open, ".zip": _open_zip}


def open_bytes(path: Path) -> IO[bytes]:
    opener = OPENERS.get(path.suffix.lower())
    return opener(path) if opener else path.open("rb")


def ending(path: Path) -> str:
    """The file name's ending under any compression, in lower case."""
    if path.suffix.lower() == ".zip":
        with zipfile.ZipFile(path) as archive:
            return Path(_zip_member(archive)).suffix.lower()
    return Path(path.stem if path.suffix.lower() in OPENERS else path).suffix.lower()


@contextmanager
def unpacked(path: Path) -> Iterator[Path]:
    """The file, or if it is compressed a temporary plain copy, for libraries that open files themselves."""
    if path.suffix.lower() not in OPENERS:
        yield path
        return
    with open_bytes(path) as packed, tempfile.NamedTemporaryFile() as plain:
        shutil.copyfileobj(packed, plain)
        plain.flush()
        yield Path(plain.name)


def blocks(file: File, skip: int = 0) -> Iterator[Block]:
    """The text after the first `skip` lines."""
    with file.open_text() as stream:
        line = 1 + len(list(islice(stream, skip)))
        while text := stream.read(BLOCK):
            text += stream.readline()
            if '"' in text and text.count('"') % 2:
                text += _rest_of_quote(stream)
            if not text.endswith("\n"):
                text += "\n"
            if (zero := text.find("\0")) >= 0:
                raise LineError(line + text.count("\n", 0, zero), "a zero byte: the file is damaged or not UTF-8 text")
            yield Block(text, line)
            line += text.count("\n")


def _rest_of_quote(file: IO[str]) -> str:
    rest = ""
    for line in islice(file, QUOTED_LINES):
        rest += line
        if line.count('"') % 2:
            break
    return rest


def head(file: File, lines: int = 1000) -> list[str]:
    """The first lines, without their ends."""
    with file.open_text() as stream:
        return [line.rstrip("\n") for line in islice(stream, lines)]
