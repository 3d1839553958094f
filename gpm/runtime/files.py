"""Where gpm keeps files of its own, and how it writes and reads one."""

import os
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError
from typing import IO
from zipfile import BadZipFile, ZipFile

import numpy as np

DAMAGE = (
    OSError,
    ValueError,
    KeyError,
    TypeError,
    EOFError,
    RuntimeError,
    SyntaxError,
    TokenError,
    BadZipFile,
    zlib.error,
)
"""What zipfile, NumPy and json raise for a damaged file."""


class Arrays(ZipFile):
    """An .npz file without pickles. `np.load` stops where an array's header says, so may never reach its checksum."""

    def __iter__(self) -> Iterator[str]:
        return (name.removesuffix(".npy") for name in self.namelist())

    def __getitem__(self, name: str) -> np.ndarray:
        with self.open(f"{name}.npy") as member:
            array = np.lib.format.read_array(member, allow_pickle=False)
            if member.read(1):
                raise ValueError(f"the array {name!r} is longer than its header says")
        return array


def cache_folder() -> Path:
    """For downloads, cleaned graphs, and arrays that are too large for the host's memory."""
    if chosen := os.environ.get("GPM_CACHE"):
        return Path(chosen).expanduser()
    return Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser() / "gpm"


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A private file that takes the place of `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    handle, name = tempfile.mkstemp(dir=path.parent, prefix=f"{path.name}.", suffix=".part")
    try:
        with os.fdopen(handle, "w+b") as file:
            yield file
        Path(name).replace(path)
    finally:
        Path(name).unlink(missing_ok=True)
