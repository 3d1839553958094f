"""The recorded cases of the reference suite: their answers, and the CUDA systems' times (see rivals.yaml)."""

from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files
from importlib.resources.abc import Traversable
from typing import Any, NamedTuple

import yaml

from gpm.errors import InputError


class Near(float):
    """An inexact answer, which equals any number within its tolerance."""

    tolerance: float

    def __eq__(self, other: object) -> bool:
        return isinstance(other, float) and abs(self - other) <= self.tolerance

    def __ne__(self, other: object) -> bool:
        return not self == other


class Case(NamedTuple):
    job: str
    settings: dict[str, Any]
    answer: int | float | dict[str, int]
    rivals: dict[str, float]
    """Search time in milliseconds, by program and setting. Empty if none finished."""


@cache
def recorded() -> dict[str, Any]:
    folder = files("gpm.experiments")
    parts = [_read(path) for path in sorted((folder / "recorded").iterdir(), key=str)]
    jobs = {job: group for part in parts for job, group in part["jobs"].items()}
    return _read(folder / "rivals.yaml") | {"jobs": jobs}


def _read(path: Traversable) -> dict[str, Any]:
    """Every job looks here for its answer, and the loader in C is ten times as fast."""
    return yaml.load(path.read_text("utf-8"), getattr(yaml, "CSafeLoader", yaml.SafeLoader))


def cases() -> list[Case]:
    return [
        Case(job, group["settings"] | case["settings"], _answer(case), case["ms"])
        for job, group in recorded()["jobs"].items()
        for case in group["cases"]
    ]


def _answer(case: Mapping[str, Any]) -> Any:
    if "tolerance" not in case:
        return case["answer"]
    near = Near(case["answer"])
    near.tolerance = case["tolerance"]
    return near


def find(settings: Mapping[str, Any]) -> Case | None:
    """The case that asks exactly this job's question, with any plan fields that the case demands."""
    question = {key for key in settings if key.startswith(("task", "read.", "data"))}
    fits = [case for case in cases() if question <= case.settings.keys() and case.settings.items() <= settings.items()]
    return max(fits, key=lambda case: len(case.settings), default=None)


def sweep(jobs: Sequence[str] | None) -> str:
    """The cases of some jobs, or of all, as the values of `case`. Those on one graph are adjacent."""
    known = recorded()["jobs"]
    jobs = [jobs] if isinstance(jobs, str) else jobs or list(known)
    if unknown := set(jobs) - set(known):
        raise InputError(f"the suite has no job {min(unknown)!r}; choose from {', '.join(known)}")
    chosen = sorted((case.settings for case in cases() if case.job in jobs), key=lambda settings: settings["data"])
    return ",".join("'" + " ".join(f"{key}={value}" for key, value in settings.items()) + "'" for settings in chosen)


def comparable(device: str) -> bool:
    """Whether times on this device may be set against the recorded ones."""
    return recorded()["comparable"] in device
