"""The record of a job, and how records are stored: one JSON file each, or packed one to a line."""

import glob
import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any

from gpm.errors import InputError

FORMAT = 1
PACKED = "records.jsonl"


class Status(StrEnum):
    OK = "ok"
    WRONG = "wrong"
    """The answer is not the known one, or changed between calls."""
    DISAGREES = "disagrees"
    """Another plan or solver gave another answer, and neither is known to be right."""
    INVALID = "invalid"
    TIMEOUT = "timeout"
    MEMORY = "out of memory"
    NO_DATA = "no data"
    UNAVAILABLE = "unavailable"
    """The baseline is not installed, or cannot do the task."""
    FAULT = "fault"
    """An unexpected exception, a CUDA error or a dead process."""


@dataclass
class Record:
    """Everything about one job. Times are in seconds and memory in bytes; docs/sweeps.md describes the fields."""

    settings: dict[str, Any]
    device: str = ""
    versions: dict[str, str] = field(default_factory=dict)
    code: str = ""
    checksum: str | None = None
    elsewhere: str = ""
    """Where a baseline ran, if not on the device."""
    job: str = ""
    """The same for every run of these settings on this kind of device."""
    fingerprint: str = ""
    """Changes with the code, the data, the versions and the way of measuring."""
    finished: str = ""
    status: str = Status.OK
    message: str = ""
    answer: Any = None
    verified: bool = False
    resumed: bool = False
    """The job went on from a checkpoint, so it is unfit for timing and has no times."""
    graph: dict[str, int] = field(default_factory=dict)
    plan: dict[str, Any] = field(default_factory=dict)
    phases: dict[str, float] = field(default_factory=dict)
    compile: float = 0.0
    search: list[float] = field(default_factory=list)
    total: list[float] = field(default_factory=list)
    memory: dict[str, int] = field(default_factory=dict)
    counters: dict[str, float] = field(default_factory=dict)

    @property
    def id(self) -> str:
        return digest([self.job, self.fingerprint, self.finished])

    @property
    def failed(self) -> bool:
        """A baseline that is absent is a gap in a table, and not a failure."""
        return self.status not in (Status.OK, Status.UNAVAILABLE)

    @property
    def timed(self) -> bool:
        """Whether its figures may enter a comparison."""
        return self.status == Status.OK and not self.resumed

    @property
    def question(self) -> str:
        """The same for all jobs that must give the same answer."""
        asked = {key: value for key, value in self.settings.items() if key.startswith(("task", "read.", "data"))}
        return digest([asked, self.checksum])

    @property
    def comparable(self) -> bool:
        """Whether there is an exact answer to hold against others."""
        return self.status in (Status.OK, Status.DISAGREES) and not isinstance(self.answer, float | None)

    def to_json(self) -> str:
        """One line, without the fields that are empty."""
        blank = asdict(Record({}))
        kept = {name: value for name, value in asdict(self).items() if value != blank[name] or name == "status"}
        return json.dumps({"format": FORMAT} | kept, separators=(",", ":"), ensure_ascii=False) + "\n"

    @classmethod
    def from_json(cls, text: str, source: Path) -> "Record":
        try:
            fields = json.loads(text)
            version = fields.pop("format")
            record = cls(**fields) if version == FORMAT else None
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise InputError(f"{source} holds something that is not a record; move it away") from error
        if record is None:
            raise InputError(f"{source} has record format {version}, and this gpm reads format {FORMAT}")
        return record


def place(folder: Path, job: str) -> Path:
    return folder / "records" / f"{job}.json"


def find(folder: Path, job: str) -> Record | None:
    """The latest record of a job in a folder of results."""
    path = place(folder, job)
    return Record.from_json(path.read_text("utf-8"), path) if path.exists() else None


def save(folder: Path, record: Record) -> None:
    """Store a record as the latest of its job."""
    if earlier := find(folder, record.job):
        retire(folder, earlier)
    write_text(place(folder, record.job), record.to_json())


def retire(folder: Path, record: Record) -> None:
    """Keep a record that is about to be replaced, where reports do not look."""
    write_text(folder / "superseded" / "records" / f"{record.job}-{record.id}.json", record.to_json())


def read(folder: Path) -> list[Record]:
    """The records of a sweep's folder or a report's folder, in the order of the sweep."""
    found = [Record.from_json(path.read_text("utf-8"), path) for path in folder.glob("records/*.json")]
    places = {record.job: number for number, record in enumerate(read_packed(folder / "report"))}
    return read_packed(folder) + sorted(found, key=lambda r: (places.get(r.job, len(places)), r.finished))


def read_packed(folder: Path) -> list[Record]:
    path = folder / PACKED
    lines = path.read_text("utf-8").split("\n") if path.exists() else []
    return [Record.from_json(line, path) for line in lines if line]


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """A scratch file that becomes `path` only if the block finishes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def remove_scratch(path: Path) -> None:
    """Remove what `atomic` left of a file when a process was killed."""
    for scratch in path.parent.glob(f".{glob.escape(path.name)}.[0-9]*.part"):
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as scratch, scratch.open("w", encoding="utf-8") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())


def digest(value: Any) -> str:
    """A short hash of plain data."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:12]
