"""How a sweep is shown: the `report` section of a preset, which is stored beside the sweep's records."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import yaml

from gpm.errors import InputError
from gpm.experiments.files import write_text
from gpm.experiments.records import Record

FORMAT = 1
FILE = "report.yaml"
FIGURES = ("bars", "heatmap", "curve", "none")
TIMES = ("search", "repeat", "total")


class Metric(NamedTuple):
    """A figure that a table can show: its title, its samples in a record, and `min` or `max` to pick the best."""

    title: str
    samples: Callable[[Record], list[Any]]
    best: Callable[..., Any] | None = None

    def value(self, record: Record) -> Any:
        samples = self.samples(record)
        return None if not samples else samples[0] if len(samples) == 1 else median(samples)


def _entry(group: str, name: str, scale: float = 1) -> Callable[[Record], list[Any]]:
    return lambda record: [getattr(record, group)[name] * scale] if name in getattr(record, group) else []


def _time(kind: str) -> Metric:
    return Metric(f"{kind} time (ms)", lambda record: [seconds * 1e3 for seconds in getattr(record, kind)], min)


METRICS = {
    **{kind: _time(kind) for kind in TIMES},
    "answer": Metric("answer", lambda record: [record.answer]),
    "peak": Metric("peak device memory (MB)", _entry("memory", "peak", 1e-6), min),
    "scratch": Metric("scratch memory of a warm call (MB)", _entry("memory", "scratch", 1e-6), min),
    "lane_use": Metric("lanes doing useful work (%)", _entry("counters", "lane_use", 100), max),
    "imbalance": Metric("imbalance (1 is an even spread over programs)", _entry("counters", "imbalance"), min),
    "nodes": Metric("search-tree nodes", _entry("counters", "nodes")),
    "intersections": Metric("intersections", _entry("counters", "intersections")),
    "saved": Metric("intersections saved by reuse", _entry("counters", "saved"), max),
    "rounds": Metric("rounds", _entry("counters", "rounds")),
    "searches": Metric("searches across parts", _entry("counters", "searches"), min),
    "bytes_moved": Metric("lists sent to the device (MB)", _entry("counters", "bytes_moved", 1e-6), min),
    "pushes": Metric("pushes", _entry("counters", "pushes"), min),
    "additions": Metric("additions to residuals", _entry("counters", "additions"), min),
    "claims": Metric("claims on the frontier", _entry("counters", "claims"), min),
    "fallbacks": Metric("hubs counted again", _entry("counters", "fallbacks"), min),
    "table_bytes": Metric("hash tables and sketches (MB)", _entry("counters", "table_bytes", 1e-6), min),
    "bits_per_edge": Metric("bits for each neighbour, offsets included", _entry("counters", "bits_per_edge"), min),
    "bytes_per_round": Metric(
        "lists sent to the device a round (MB)", _entry("counters", "bytes_per_round", 1e-6), min
    ),
}


@dataclass(frozen=True)
class Layout:
    """docs/reports.md describes the fields. What is left unset is worked out from the records."""

    title: str | None = None
    rows: list[str] | None = None
    columns: list[str] | None = None
    baseline: str | None = None
    metrics: list[str] | None = None
    figure: str | None = None
    x: str | None = None
    rivals: str | None = None

    def __post_init__(self) -> None:
        for name in ("rows", "columns", "metrics"):
            names = getattr(self, name)
            if names is not None and not (isinstance(names, list) and all(isinstance(each, str) for each in names)):
                raise InputError(f"report.{name} must be a list of names, such as [a,b]")
        for name in ("title", "x"):
            if not isinstance(getattr(self, name), str | None):
                object.__setattr__(self, name, str(getattr(self, name)))  # A title such as 2027 is read as a number.
        chosen = [("figure", self.figure, FIGURES), ("rivals", self.rivals, ("columns", "ratios"))]
        for name, value, choices in chosen + [("metrics", metric, tuple(METRICS)) for metric in self.metrics or ()]:
            if value is not None and value not in choices:
                raise InputError(f"report.{name} takes {', '.join(choices)}, not {value!r}")

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> "Layout":
        known = [field.name for field in fields(cls)]
        if unknown := given.keys() - known:
            raise InputError(f"a report has no field {min(map(str, unknown))!r}; its fields are {', '.join(known)}")
        return cls(**given)

    @classmethod
    def load(cls, folder: Path) -> "Layout":
        if not (path := folder / FILE).exists():
            return cls()
        try:
            stored = yaml.safe_load(path.read_bytes())
        except yaml.YAMLError as error:
            raise InputError(f"{path} is not YAML: {error}") from error
        if not isinstance(stored, dict) or stored.pop("format", None) != FORMAT:
            raise InputError(f"{path} is not a report layout of format {FORMAT}")
        return cls.of(stored)

    def save(self, folder: Path) -> None:
        stored = {"format": FORMAT} | {name: value for name, value in asdict(self).items() if value is not None}
        write_text(folder / FILE, yaml.safe_dump(stored, sort_keys=False, allow_unicode=True))
