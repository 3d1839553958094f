"""A job as plain data, which is what crosses from the command to its worker."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gpm.errors import InputError, switch
from gpm.experiments.records import digest


@dataclass(frozen=True)
class Call:
    """A function or class named in a config file, with its arguments."""

    name: str
    target: str | None
    arguments: dict[str, Any]
    """The keys that are not `_special_`, less those that are null."""
    special: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, name: str, node: dict[str, Any]) -> "Call":
        special = {key.strip("_"): value for key, value in node.items() if key.startswith("_")}
        arguments = {key: value for key, value in node.items() if not key.startswith("_") and value is not None}
        if "target" not in special:
            raise InputError(f"{name}.yaml needs a _target_: the function to call")
        return cls(name, special.pop("target"), arguments, special)


@dataclass(frozen=True)
class Timing:
    """How a job is measured."""

    repeats: int = 0
    repeat_seconds: float | None = None
    time_limit: float | None = None
    total: bool = False
    counters: bool = False

    def __post_init__(self) -> None:
        if type(self.repeats) is not int or self.repeats < 0:
            raise InputError(f"repeats must be a whole number, not {self.repeats!r}")
        limits = {"repeat_seconds": self.repeat_seconds, "time_limit": self.time_limit}
        _check_seconds(**{name: value for name, value in limits.items() if value is not None})
        switch("total", self.total)
        switch("counters", self.counters)


@dataclass(frozen=True)
class Job:
    """One task on one input, by one solver with one plan."""

    task: Call
    solver: Call
    read: Call
    data: str
    plan: dict[str, Any]
    timing: Timing
    case: str | None = None
    expect: int | None = None
    output: Path | None = None
    overwrite: bool = False
    checkpoint: bool | Path = True
    checkpoint_seconds: float = 30
    config_dir: Path | None = None
    typed: frozenset[str] = frozenset()
    """The keys that were given as arguments, or swept."""

    def __post_init__(self) -> None:
        if self.expect is not None and type(self.expect) is not int:
            raise InputError(f"expect must be a whole number, not {self.expect!r}")
        if not isinstance(self.checkpoint, bool | Path):
            raise InputError(f"checkpoint must be true, false or a folder, not {self.checkpoint!r}")
        _check_seconds(checkpoint_seconds=self.checkpoint_seconds)
        switch("overwrite", self.overwrite)

    @property
    def shards(self) -> str | None:
        """Whether the job is a "count" or a "listing" that can be cut up, for a checkpoint, a team or a budget."""
        return None if self.solver.target else self.task.special.get("shards")

    @property
    def doer(self) -> str:
        return f"solver={self.solver.name}" if self.solver.target else f"task={self.task.name}"

    @property
    def settings(self) -> dict[str, Any]:
        """What tells this job from others, under the command's own keys. Of a path, only the name is kept."""
        settings = {"task": self.task.name, "data": Path(self.data).name, "solver": self.solver.name}
        groups = {"task": self.task.arguments, "read": self.read.arguments, "solver": self.solver.arguments}
        for group, values in (groups | {"plan": self.plan}).items():
            settings |= {f"{group}.{key}": value for key, value in values.items()}
        settings |= {key: path.name for key, path in self.files.items()}
        return settings | ({"case": self.case} if self.case else {})

    @property
    def key(self) -> str:
        """The same for every run of these settings, wherever it is."""
        return digest([self.settings, self.data, *map(str, self.files.values())])

    @property
    def files(self) -> dict[str, Path]:
        """The arguments that name a file, such as a pattern's or the labels'."""
        groups = {"task": self.task.arguments, "read": self.read.arguments}
        texts = {f"{group}.{key}": value for group, values in groups.items() for key, value in values.items()}
        paths = {key: os.path.expanduser(text) for key, text in texts.items() if isinstance(text, str)}  # noqa: PTH111
        return {key: Path(path) for key, path in paths.items() if os.path.isfile(path)}  # noqa: PTH113

    @property
    def brief(self) -> dict[str, Any]:
        """The settings, less the plan fields that a preset pins and a baseline's own."""
        details = {key for key in self.settings if key.startswith(("plan.", "solver."))} - self.typed
        return {key: value for key, value in self.settings.items() if key not in details}


@dataclass(frozen=True)
class Sweep:
    """What the jobs of one invocation share."""

    folder: Path
    multirun: bool
    retry: bool
    fetch: bool
    logger: dict[str, Any]
    layout: dict[str, Any]
    typed_layout: frozenset[str] = frozenset()
    """The fields of the layout that the user gave, and not a preset."""
    gpus: int | str = 1

    def __post_init__(self) -> None:
        if self.gpus != "all" and (type(self.gpus) is not int or self.gpus < 1):
            raise InputError(f"gpus must be all or how many, not {self.gpus!r}; CUDA_VISIBLE_DEVICES says which")


def check_together(jobs: Sequence[Job], sweep: Sweep, launched: bool, teamed: bool) -> None:
    """Refuse jobs that would get in each other's way, and ways of running them that do not go together."""
    if sweep.gpus != 1 and not sweep.multirun:
        raise InputError("gpus spreads the jobs of a sweep (-m); torchrun spreads one job")
    if (sweep.gpus != 1) + launched + teamed > 1:
        raise InputError("choose one of gpus, hydra/launcher and torchrun")
    written: dict[Path, Job] = {}
    for job in jobs:
        for name, path in (("output", job.output), ("checkpoint", job.checkpoint)):
            if isinstance(path, Path) and written.setdefault(path.resolve(), job) is not job:
                example = f"'{name}=k${{task.k}}{path.suffix}'"
                raise InputError(f"two jobs would write {path}; name it after a setting, as in {example}")


def _check_seconds(**spans: Any) -> None:
    for name, value in spans.items():
        if type(value) not in (int, float) or not value > 0:
            raise InputError(f"{name} must be a positive number of seconds, not {value!r}")
