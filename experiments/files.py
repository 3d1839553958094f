"""Writing files so that neither a kill nor a second command damages them, and hashing files and values."""

import errno
import fcntl
import hashlib
import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import IO, Any

# What flock says on a file system that has no locks, such as Lustre in some set-ups.
NO_LOCKS = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP)


def write_text(path: Path, text: str) -> None:
    """Write a file beside its place and then rename it, so that it is whole or absent."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        with scratch.open("w", encoding="utf-8", errors="backslashreplace") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def exclusive(path: Path, when_taken: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Create and lock a file for the length of the block, and remove it afterwards.

    If another process has the lock, `when_taken` is called, and this one waits. The system releases the lock of a
    process that is killed.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    while True:
        with os.fdopen(os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o666)) as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                when_taken()
                fcntl.flock(file, fcntl.LOCK_EX)
            except OSError as error:
                if error.errno not in NO_LOCKS:
                    raise
            if _is_at(file, path):  # Otherwise the last holder has removed or renamed the file, so try again.
                try:
                    yield
                finally:
                    if _is_at(file, path):
                        path.unlink(missing_ok=True)
                return


def _is_at(file: IO, path: Path) -> bool:
    with suppress(FileNotFoundError):
        return os.path.samestat(os.fstat(file.fileno()), path.stat())
    return False


def data_folders() -> list[Path]:
    """The folders in which a graph or a pattern is looked up by name."""
    return [Path(folder).expanduser() for folder in os.environ.get("GPM_DATA", "").split(os.pathsep) if folder]


def digest(value: Any) -> str:
    """A short hash of plain data."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:12]


def checksum(path: Path) -> str:
    """A short hash of a file's bytes."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def cached_checksum(path: Path) -> str:
    """The same, read again only if the file has changed. Every job of a sweep asks for that of its inputs."""
    status = path.stat()
    return _checksum_of_version(path.resolve(), status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@cache
def _checksum_of_version(path: Path, *version: int) -> str:
    return checksum(path)
