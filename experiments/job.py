"""A job as plain data, which is what the command sends to its worker."""

import os
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from gpm.errors import InputError, switch
from gpm.experiments.files import digest

# The endings of an output that is text, and what separates its fields. The only other format is Parquet.
SEPARATORS = {".txt": " ", ".tsv": "\t", ".csv": ","}


class Extension(NamedTuple):
    """A kind of object that a setting can take from the user's folder: its class, and the function that checks it."""

    kind: str
    check: str | None
    takes_graph: bool = False
    """Whether one is made for each graph."""


EXTENSIONS = {
    "plan.intersect": Extension("gpm.Intersection", "gpm.check_intersection"),
    "plan.order": Extension("gpm.VertexOrder", "gpm.check_order"),
    "plan.matching_order": Extension("gpm.MatchingOrder", None),  # The library checks each order that it returns.
    "plan.estimator": Extension("gpm.Estimator", "gpm.check_estimator"),
    "task.rule": Extension("gpm.analytics.labels.Rule", "gpm.analytics.labels.check_rule", takes_graph=True),
}


@dataclass(frozen=True)
class Call:
    """A function or class named in a config file, with its arguments."""

    name: str
    target: str | None
    arguments: dict[str, Any]
    """The keys that do not start with an underscore, less those that are null."""
    special: dict[str, Any] = field(default_factory=dict)
    """The other keys, without their underscores."""

    @classmethod
    def of(cls, name: str, node: dict[str, Any]) -> "Call":
        special = {key.strip("_"): value for key, value in node.items() if key.startswith("_")}
        arguments = {key: value for key, value in node.items() if not key.startswith("_") and value is not None}
        if "target" not in special:
            raise InputError(f"{name}.yaml needs a _target_: the function to call")
        return cls(name, special.pop("target"), arguments, special)

    @property
    def title(self) -> str:
        """Such as cliques(k=5)."""
        return f"{self.name}({', '.join(f'{name}={value}' for name, value in sorted(self.arguments.items()))})"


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
    parameters: dict[str, Any] = field(default_factory=dict)
    """The parameters of the user's extensions, under keys such as `plan.order.seed`."""
    check: bool = False
    aside: bool = False
    """Whether the job runs only to check others."""
    case: str | None = None
    expect: int | None = None
    output: Path | None = None
    overwrite: bool = False
    checkpoint: bool | Path = True
    checkpoint_seconds: float = 30
    config_dir: Path | None = None
    typed: frozenset[str] = frozenset()
    """The plan fields that were given as arguments or swept, as opposed to those that a preset pins."""
    swept_options: tuple[str, ...] = ()
    """The names of those `options` that tell this job from another of its sweep."""

    def __post_init__(self) -> None:
        if self.expect is not None and type(self.expect) is not int:
            raise InputError(f"expect must be a whole number, not {self.expect!r}")
        if not isinstance(self.checkpoint, bool | Path):
            raise InputError(f"checkpoint must be true, false or a folder, not {self.checkpoint!r}")
        if self.output is not None and self.output.suffix not in (*SEPARATORS, ".parquet"):
            raise InputError(f"output must end in {', '.join(SEPARATORS)} or .parquet, unlike {self.output}")
        _check_seconds(checkpoint_seconds=self.checkpoint_seconds)
        switch("overwrite", self.overwrite)
        switch("check", self.check)

    @property
    def shards(self) -> str | None:
        """Either "count" or "listing" if the job can be cut into shards, for a checkpoint, a team or a budget."""
        return None if self.solver.target else self.task.special.get("shards")

    @property
    def has_total(self) -> bool:
        """Whether the job has a time from its raw input."""
        return self.solver.target is None and bool(self.task.special.get("total", True))

    @property
    def subject(self) -> str:
        """The setting to name in a message about what the job cannot do."""
        return f"solver={self.solver.name}" if self.solver.target else f"task={self.task.name}"

    @property
    def extensions(self) -> dict[str, str]:
        """The settings that name a module in the config folder, with those names."""
        named = {f"plan.{name}": value for name, value in self.plan.items()}
        if str(self.task.target).startswith("gpm."):  # A user's task reads its arguments in its own way.
            named |= {f"task.{name}": value for name, value in self.task.arguments.items()}
        folder, settings = self.config_dir, [setting for setting in EXTENSIONS if setting in named]
        return {key: str(named[key]) for key in settings if folder and as_file(f"{folder}/{named[key]}.py")}

    def parameters_of(self, setting: str) -> dict[str, Any]:
        """The parameters that are given for the extension which a setting names."""
        return {key.rpartition(".")[2]: value for key, value in self.parameters.items() if key.startswith(setting)}

    @property
    def plan_parameters(self) -> dict[str, Any]:
        """The parameters of the plan's extensions, under keys such as `order.seed`."""
        return {key.removeprefix("plan."): value for key, value in self.parameters.items() if key.startswith("plan.")}

    @property
    def defines_answer(self) -> bool:
        """Whether the user's code says what is computed, so that all plans would share a mistake in it."""
        targets = (self.task.target, self.task.special.get("prepare", "gpm."))
        return "task.rule" in self.extensions or not all(str(target).startswith("gpm.") for target in targets)

    @property
    def staged_output(self) -> Path | None:
        """The file that the result is written to. It becomes `output` when the job has succeeded."""
        return self.output and self.output.with_name(f".{self.output.name}.part")

    @property
    def options(self) -> dict[str, Any]:
        """How the job is measured, checked and stored. These are no part of its `settings` unless they are swept."""
        names = ("expect", "output", "overwrite", "checkpoint", "checkpoint_seconds", "check")
        return asdict(self.timing) | {name: getattr(self, name) for name in names}

    @property
    def settings(self) -> dict[str, Any]:
        """What tells this job from others, under the command's own keys. Of a path, only the name is kept."""
        settings: dict[str, Any] = {"task": self.task.name, "data": Path(self.data).name, "solver": self.solver.name}
        groups = {"task": self.task.arguments, "read": self.read.arguments, "solver": self.solver.arguments}
        for group, values in (groups | {"plan": self.plan}).items():
            settings |= {f"{group}.{key}": value for key, value in values.items()}
        settings |= self.parameters | self.files | {name: self.options[name] for name in self.swept_options}
        settings |= {"case": self.case} if self.case else {}
        return {key: value.name if isinstance(value, Path) else value for key, value in settings.items()}

    @property
    def key(self) -> str:
        """A hash that is the same for every run of this job, on any device."""
        return digest([self.settings, self.data, *self.files.values(), *map(self.options.get, self.swept_options)])

    @property
    def files(self) -> dict[str, Path]:
        """The arguments of the task and of its reader that name a file, such as a pattern's or the labels'."""
        groups = {"task": self.task.arguments, "read": self.read.arguments}
        texts = {f"{group}.{key}": value for group, values in groups.items() for key, value in values.items()}
        return {key: path for key, text in texts.items() if isinstance(text, str) and (path := as_file(text))}

    @property
    def texts(self) -> list[str]:
        """Every piece of text in the job's arguments, at any depth. Any of them may be the path of an input."""
        return [self.data, *_texts([call.arguments for call in (self.task, self.read, self.solver)])]

    @property
    def brief(self) -> dict[str, Any]:
        """The settings, less the plan fields that a preset pins and a baseline's own arguments."""
        details = {key for key in self.settings if key.startswith(("plan.", "solver."))} - self.typed
        return {key: value for key, value in self.settings.items() if key not in details}


@dataclass(frozen=True)
class Tuning:
    """How long to look for each job's best plan, and among which fields."""

    seconds: float
    fields: list[str] | None = None

    def __post_init__(self) -> None:
        _check_seconds(**{"tune.seconds": self.seconds})
        if not isinstance(self.fields, list | None):
            raise InputError("tune.fields must be a list of plan fields, such as [subwarp,warps]")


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
    """The fields of the report's layout that the user gave, as opposed to a preset."""
    gpus: int | str = 1
    objective: str = "search"
    tune: Tuning | None = None

    def __post_init__(self) -> None:
        if self.gpus != "all" and (type(self.gpus) is not int or self.gpus < 1):
            raise InputError(f"gpus must be all or how many, not {self.gpus!r}; CUDA_VISIBLE_DEVICES says which")
        switch("retry", self.retry)
        switch("fetch", self.fetch)


class Invocation(NamedTuple):
    """The jobs that one list of arguments asks for."""

    jobs: list[Job]
    sweep: Sweep
    launcher: Callable[[Callable[[Any], Any]], list[Any]] | None = None
    """Calls a function once for each job, through the launcher that the user chose. None stands for this machine."""


def as_file(text: str) -> Path | None:
    """The file that a piece of text names, if there is one. `Path`'s own methods raise for text that is no path."""
    path = os.path.expanduser(text)  # noqa: PTH111
    return Path(path) if os.path.isfile(path) else None  # noqa: PTH113


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield from {value, value.partition("=")[2]} - {""}  # An external program may take --input=FILE.
    elif isinstance(value, list | dict):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _texts(part)


def _check_seconds(**spans: Any) -> None:
    for name, value in spans.items():
        if type(value) not in (int, float) or not value > 0:
            raise InputError(f"{name} must be a positive number of seconds, not {value!r}")
