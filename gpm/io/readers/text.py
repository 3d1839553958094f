"""Reading a file's text in blocks of whole lines, and naming the file and the line in errors."""

import codecs
import io
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO, NamedTuple

from gpm.errors import InputError
from gpm.io.readers.archives import COMPRESSED, ending, open_bytes

BLOCK = 2**22  # characters: enough to hide the cost of a call, and little memory beside the graph
QUOTED_LINES = 1000  # how far a block is extended in search of a closing quote
ASK_ENCODING = 'name its encoding, as in encoding="cp1252" (Windows) or encoding="utf-16"'
NOT_TEXT = 'the file is damaged or binary, or it needs encoding="utf-16"'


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
    member: str | None = None
    """Which file of a zip archive."""

    def __post_init__(self) -> None:
        try:
            "".encode(self.encoding)
        except (LookupError, TypeError):
            raise InputError(f'encoding= takes a name such as "utf-8" or "cp1252", not {self.encoding!r}') from None

    @property
    def ending(self) -> str:
        return ending(self.path, self.member)

    @property
    def is_utf8(self) -> bool:
        return codecs.lookup(self.encoding).name == "utf-8"

    def open_bytes(self) -> IO[bytes]:
        return open_bytes(self.path, self.member)

    def open_text(self) -> IO[str]:
        return io.TextIOWrapper(self.open_bytes(), encoding="utf-8-sig" if self.is_utf8 else self.encoding)

    def text(self) -> str:
        return "".join(block.text for block in blocks(self))

    @contextmanager
    def unpacked(self) -> Iterator[Path]:
        """The file, or if it is compressed a temporary plain copy, for libraries that open files themselves."""
        if self.path.suffix.lower() not in COMPRESSED:
            yield self.path
            return
        with self.open_bytes() as packed, tempfile.NamedTemporaryFile() as plain:
            shutil.copyfileobj(packed, plain)
            plain.flush()
            yield Path(plain.name)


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
        kind = "text in that encoding" if error.encoding != "utf-8" else "UTF-8 text"
        raise InputError(f"{path}: this is not {kind}; {ASK_ENCODING}, or if it is not text its format=") from error
    except MemoryError as error:
        error.add_note(f"while reading {path}")
        raise
    except Exception as error:  # Each library and decompressor has its own kinds of error for a damaged file.
        raise InputError(f"{path}: cannot be read{f' as {format}' if format else ''}: {error}") from error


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
                raise LineError(line + text.count("\n", 0, zero), f"a zero byte: {NOT_TEXT}")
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
        first = [line.rstrip("\n") for line in islice(stream, lines)]
    if any("\0" in line for line in first[:2]):
        raise LineError(1 if "\0" in first[0] else 2, f"a zero byte: {NOT_TEXT}")
    return first
