"""The quantities of a record that a table or a figure can show."""

import re
from collections.abc import Callable, Iterable
from statistics import median
from typing import Any, NamedTuple

from gpm.errors import InputError
from gpm.experiments.records import Record

TIMES = ("search", "repeat", "total")
# Any entry of these groups of a record is a metric, as in `counters.nodes`. Each group has a unit and a scale.
GROUPS = {"counters": ("", 1), "graph": ("", 1), "phases": (" phase (ms)", 1e3), "memory": (" memory (MB)", 1e-6)}
ENTRY = re.compile(rf"({'|'.join(GROUPS)})\.([\w -]+)")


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
    "compile": Metric("compilation (s)", lambda record: [record.compile] if record.compile else [], min),
    "peak": Metric("peak device memory (MB)", _entry("memory", "peak", 1e-6), min),
    "scratch": Metric("scratch memory of a warm call (MB)", _entry("memory", "scratch", 1e-6), min),
    "lane_use": Metric("lanes doing useful work (%)", _entry("counters", "lane_use", 100), max),
    "group_use": Metric("lane groups busy in the search (%)", _entry("counters", "group_use", 100), max),
    "padding": Metric("lanes of busy groups that hold only padding (%)", _entry("counters", "padding", 100), min),
    "imbalance": Metric("imbalance (1 is an even spread over programs)", _entry("counters", "imbalance"), min),
    "nodes": Metric("search-tree nodes", _entry("counters", "nodes")),
    "intersections": Metric("intersections", _entry("counters", "intersections")),
    "tiles": Metric("tiles visited", _entry("counters", "tiles"), min),
    "comparisons": Metric("pairs of rows compared", _entry("counters", "comparisons"), min),
    "saved": Metric("intersections saved by reuse", _entry("counters", "saved"), max),
    "rounds": Metric("rounds", _entry("counters", "rounds")),
    "searches": Metric("searches across parts", _entry("counters", "searches"), min),
    "searches_saved": Metric("searches saved by shared execution", _entry("counters", "searches_saved"), max),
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


def find_metric(name: str) -> Metric:
    """One of METRICS, or an entry of one of a record's GROUPS."""
    if name in METRICS:
        return METRICS[name]
    if not (found := ENTRY.fullmatch(name)):
        choices = ", ".join([*METRICS, *(f"{group}.NAME" for group in GROUPS)])
        raise InputError(f"report.metrics takes {choices}, not {name!r}")
    unit, scale = GROUPS[found[1]]
    return Metric(found[2] + unit, _entry(found[1], found[2], scale))


def own_counters(records: Iterable[Record]) -> list[str]:
    """The counters that are not among METRICS, such as an extension's, as names of metrics."""
    names = dict.fromkeys(f"counters.{name}" for record in records for name in record.counters if name not in METRICS)
    return list(filter(ENTRY.fullmatch, names))


def file_stem(name: str) -> str:
    """A metric's name without the dots and spaces, which LaTeX does not take in a file's name."""
    return re.sub(r"[. ]", "-", name)
