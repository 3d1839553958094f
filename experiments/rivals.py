"""The cases of the reference suite, from the files in recorded/: their answers, and the rivals' times."""

from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

import yaml

from gpm.errors import InputError

# A rival's time under this many milliseconds is mostly its launches, so a case loses only by more than this.
ROUGH_MS = 1.0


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
    time_limit: float | None = None
    """A short limit for a case that gpm does not finish, so that it does not hold the suite up."""

    def loses(self, milliseconds: float) -> bool:
        """Whether this search time loses to the fastest rival's."""
        rival = min(self.rivals.values(), default=float("inf"))
        return milliseconds > rival + (ROUGH_MS if rival < ROUGH_MS else 0)


@cache
def recorded() -> dict[str, Any]:
    """The files merged: the rivals' device and method, and the cases under `jobs`."""
    # Every job looks here for its answer, and the loader in C is ten times as fast.
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    paths = sorted((files("gpm.experiments") / "recorded").iterdir(), key=str)
    parts = [yaml.load(path.read_text("utf-8"), loader) for path in paths]
    jobs = {job: group for part in parts for job, group in part.get("jobs", {}).items()}
    return {key: value for part in parts for key, value in part.items()} | {"jobs": jobs}


@cache
def cases() -> list[Case]:
    return [
        Case(job, group["settings"] | case["settings"], _answer(case), case["ms"], case.get("time_limit"))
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


def sweep(jobs: Sequence[str] | None, only: Sequence[str] | None = None, skip: Sequence[str] | None = None) -> str:
    """The chosen cases as the values of the setting `case`. Those on one graph are adjacent, so it is loaded once.

    `jobs` picks jobs. `only` keeps the cases that have one of these graphs or patterns, and `skip` leaves them out.
    """
    jobs, known = _listed(jobs) or list(recorded()["jobs"]), recorded()["jobs"]
    if unknown := set(jobs) - set(known):
        raise InputError(f"the suite has no job {min(unknown)!r}; choose from {', '.join(known)}")
    wanted, unwanted = set(_listed(only)), set(_listed(skip))
    if unknown := (wanted | unwanted).difference(*map(_names, cases())):
        raise InputError(f"no case of the suite has a graph or a pattern called {min(unknown)!r}")
    chosen = [case for case in cases() if case.job in jobs and not _names(case) & unwanted]
    if not (chosen := [case for case in chosen if _names(case) & wanted or not wanted]):
        raise InputError("jobs, only and skip leave no case of the suite")
    return ",".join(f"'{_overrides(case)}'" for case in sorted(chosen, key=lambda case: case.settings["data"]))


def _listed(names: Sequence[str] | None) -> list[str]:
    return [str(names)] if isinstance(names, str | int | float) else [str(name) for name in names or ()]


def _names(case: Case) -> set[str]:
    return {case.settings[key] for key in ("data", "task.pattern") if key in case.settings}


def _overrides(case: Case) -> str:
    settings = case.settings | ({"time_limit": case.time_limit} if case.time_limit else {})
    return " ".join(f"{key}={value}" for key, value in settings.items())


def comparable(device: str) -> bool:
    """Whether times on this device may be compared with the recorded ones."""
    return recorded()["comparable"] in device
