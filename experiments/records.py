"""The record of a job, and how records are stored: one JSON file each, or packed one to a line."""

import json
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any

from gpm.errors import InputError
from gpm.experiments.files import checksum, digest, write_text

FORMAT = 2
PACKED = "records.jsonl"


class Status(StrEnum):
    OK = "ok"
    UNCHECKED = "unchecked"
    """The job gave an answer, and nothing has confirmed it."""
    SKIPPED = "skipped"
    """The plan's fields do not go together, or not with this task."""
    WRONG = "wrong"
    """The answer is not the known one, the reference's or the default plan's, or it changed between calls."""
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


class DamagedRecord(InputError):
    """A file where a record belongs holds something else."""


@dataclass
class Record:
    """Everything about one job. Times are in seconds and memory in bytes; docs/sweeps.md describes the fields."""

    settings: dict[str, Any]
    device: str = ""
    versions: dict[str, str] = field(default_factory=dict)
    code: str = ""
    checksum: str | None = None
    """A hash of the data's file."""
    inputs: str = ""
    """A hash of the other files that the job reads, such as a pattern's or the labels'."""
    elsewhere: str = ""
    """Where a baseline ran, if not on the device."""
    job: str = ""
    """The same for every run of these settings on this kind of device."""
    fingerprint: str = ""
    """Changes with the code, the data, the versions and the way of measuring."""
    finished: str = ""
    status: str = Status.OK
    message: str = ""
    warnings: list[str] = field(default_factory=list)
    answer: Any = None
    result: str = ""
    """A hash of a result that the answer only counts, such as the rows of a skyline."""
    output: str = ""
    """A hash of the file that the job wrote."""
    verified: bool = False
    """The answer is the known one."""
    checked: list[str] = field(default_factory=list)
    """What else gave the same answer: the task's reference, the default plan, or another job."""
    resumed: bool = False
    """The job went on from a checkpoint, so it is unfit for timing and has no times."""
    graph: dict[str, int] = field(default_factory=dict)
    plan: dict[str, Any] = field(default_factory=dict)
    phases: dict[str, float] = field(default_factory=dict)
    compile: float = 0.0
    search: list[float] = field(default_factory=list)
    """Calls that start with only the vertex order and the CSR."""
    repeat: list[float] = field(default_factory=list)
    """Calls that start with whatever the call before them kept."""
    total: list[float] = field(default_factory=list)
    """Calls that start from a raw edge array."""
    memory: dict[str, int] = field(default_factory=dict)
    counters: dict[str, float] = field(default_factory=dict)

    @property
    def id(self) -> str:
        return digest([self.job, self.fingerprint, self.finished])

    @property
    def succeeded(self) -> bool:
        """Whether the job gave an answer that nothing contradicts."""
        return self.status in (Status.OK, Status.UNCHECKED)

    @property
    def failed(self) -> bool:
        """Whether the job makes the command fail. An absent baseline or a refused plan only leaves a gap in a table."""
        return not self.succeeded and self.status not in (Status.UNAVAILABLE, Status.SKIPPED)

    @property
    def timed(self) -> bool:
        """Whether its figures may enter a comparison."""
        return self.succeeded and not self.resumed

    @property
    def question(self) -> str:
        """A hash that is the same for all jobs that must give the same answer."""
        asked = {key: value for key, value in self.settings.items() if key.startswith(("task", "read.", "data"))}
        return digest([asked, self.checksum, self.inputs])

    @property
    def comparable(self) -> bool:
        """Whether there is an exact answer to compare with others."""
        return (self.succeeded or self.status == Status.DISAGREES) and not isinstance(self.answer, float | None)

    def agrees_with(self, other: "Record") -> bool:
        """Whether two jobs have the same answer, and the same full result if both have a hash of it."""
        return self.answer == other.answer and len({self.result, other.result} - {""}) < 2

    def to_json(self) -> str:
        """One line, without the fields that are empty."""
        blank = asdict(Record({}))
        kept = {name: value for name, value in asdict(self).items() if value != blank[name] or name == "status"}
        return json.dumps({"format": FORMAT} | kept, separators=(",", ":"), ensure_ascii=False) + "\n"

    @classmethod
    def from_json(cls, text: str | bytes, source: Path) -> "Record":
        try:
            fields = json.loads(text)
            version = fields.pop("format")
            record = None if version > FORMAT else cls(**fields)._checked()
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
            raise DamagedRecord(f"{source} holds something that is not a record; move it away") from error
        if record is None:
            raise InputError(f"{source} has record format {version}, and this gpm reads formats up to {FORMAT}")
        return record._from_format_1() if version == 1 else record

    def _checked(self) -> "Record":
        """Raise ValueError unless every field has its type, so that damage shows here and not in a report."""
        blank = vars(Record({}, status=""))
        kinds: dict[str, Any] = {name: type(value) for name, value in blank.items()}
        kinds |= {"checksum": str | None, "answer": object, "compile": int | float}
        if not all(isinstance(getattr(self, name), kind) for name, kind in kinds.items()):
            raise ValueError("a field has the wrong type")
        numbers = [*self.search, *self.repeat, *self.total]
        numbers += [value for group in (self.graph, self.phases, self.memory) for value in group.values()]
        if not all(isinstance(number, int | float) and number >= 0 for number in numbers):
            raise ValueError("a time or a size is not a number")
        if not all(isinstance(value, int | float) for value in self.counters.values()):
            raise ValueError("a counter is not a number")
        if not all(isinstance(text, str) for text in [*self.warnings, *self.checked, *self.versions.values()]):
            raise ValueError("a warning or a version is not text")
        if self.status not in tuple(Status) or not isinstance(self.settings["data"], str):
            raise ValueError("the status or the data is unknown")
        return self

    def _from_format_1(self) -> "Record":
        """Format 1 timed repeats and called them search, and its task `ppr` was the sliding window."""
        only_first_call = "peak" in self.memory and "scratch" not in self.memory  # As with repeats=0 today.
        if not only_first_call:
            self.search, self.repeat = [], self.search
        if self.settings.get("task") == "ppr":
            self.settings["task"] = "ppr-window"
        return self


def place(folder: Path, job: str) -> Path:
    return folder / "records" / f"{job}.json"


def find(folder: Path, job: str) -> Record | None:
    """The latest record of a job in a folder of results. A damaged one counts as none, so the job runs again."""
    path = place(folder, job)
    try:
        return Record.from_json(path.read_bytes(), path)
    except (FileNotFoundError, DamagedRecord):
        return None


def save(folder: Path, record: Record) -> None:
    """Store a record as the latest of its job. The file that it replaces is kept as it is, even if damaged."""
    if (path := place(folder, record.job)).exists():
        earlier = find(folder, record.job)
        kept = _superseded(folder, record.job, earlier.id if earlier else f"damaged-{checksum(path)}")
        kept.parent.mkdir(parents=True, exist_ok=True)
        path.replace(kept.with_suffix(".json" if earlier else ".txt"))
    write_text(path, record.to_json())


def retire(folder: Path, record: Record) -> None:
    """Keep a record that is about to be replaced, where reports do not look."""
    write_text(_superseded(folder, record.job, record.id), record.to_json())


def _superseded(folder: Path, job: str, version: str) -> Path:
    return folder / "superseded" / "records" / f"{Path(job).name}-{version}.json"


def read(folder: Path) -> list[Record]:
    """The records of a sweep's folder or a report's folder, in the order of the sweep."""
    found = [Record.from_json(path.read_bytes(), path) for path in folder.glob("records/*.json")]
    places = {record.job: number for number, record in enumerate(read_packed(folder / "report"))}
    return read_packed(folder) + sorted(found, key=lambda r: (places.get(r.job, len(places)), r.finished))


def read_packed(folder: Path) -> list[Record]:
    path = folder / PACKED
    lines = path.read_bytes().splitlines() if path.exists() else []
    return [Record.from_json(line, path) for line in lines if line.strip()]
