"""From the names in a job to something to call. Runs in the worker."""

import inspect
import pkgutil
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from importlib import import_module
from importlib.util import find_spec
from typing import Any, NamedTuple

import gpm
from gpm.errors import GpmError, InputError, PlanError
from gpm.experiments.job import Call, Job
from gpm.graph.compressed import CompressedGraph


class Unavailable(GpmError):
    """A baseline is not installed, or cannot do the task."""


class SelfTimed(NamedTuple):
    """The result of a solver that reports its own time."""

    result: Any
    seconds: float | None

    @classmethod
    def split(cls, result: Any) -> "SelfTimed":
        return result if isinstance(result, cls) else cls(result, None)


def resolve(call: Call) -> Callable[..., Any]:
    try:
        return pkgutil.resolve_name(str(call.target))
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"cannot import {call.target} for {call.name}: {error}") from error


@contextmanager
def prepare(job: Job, data: Any) -> Iterator[Callable[[Any], Any]]:
    """The call to time. A baseline takes the graph into its own form here, outside the timer."""
    if job.solver.target is None:
        function, arguments = resolve(job.task), job.task.arguments
        if job.plan:
            if "plan" not in inspect.signature(function).parameters:
                raise PlanError(f"plan.{next(iter(job.plan))} has no effect on {job.task.name}; leave it unset")
            arguments = arguments | {"plan": _plan(job)}
        if misfit := _misfit(function, data, **arguments):
            raise InputError(f"the task {job.task.name} does not fit {job.task.target}: {misfit}")
        yield lambda data: function(data, **arguments)
        return
    if job.plan:
        raise PlanError(f"plan.{next(iter(job.plan))} has no effect on {job.solver.name}; leave it unset")
    if isinstance(data, CompressedGraph):
        raise Unavailable(f"{job.solver.name} cannot read a compressed graph")
    if (package := job.solver.special.get("package")) and not find_spec(package):
        raise Unavailable(f"{package} is not installed")
    solver = resolve(job.solver)(data, job, **job.solver.arguments)
    with solver if isinstance(solver, AbstractContextManager) else nullcontext():
        method = solver if callable(solver) else getattr(solver, job.task.name.replace("-", "_"), None)
        if method is None or _misfit(method, **job.task.arguments):
            raise Unavailable(f"{job.solver.name} cannot do {job.task.name} with these arguments")
        yield lambda _: method(**job.task.arguments)


def read(job: Job, arguments: dict[str, Any]) -> Any:
    """The job's graph or table."""
    function = resolve(job.read)
    if misfit := _misfit(function, job.data, **arguments):
        raise InputError(f"the read settings do not fit the task {job.task.name}: {misfit}")
    return function(job.data, **arguments)


def _plan(job: Job) -> dict[str, Any]:
    """The plan, with an intersection that is named after a module of the config folder taken from there."""
    name = job.plan.get("intersect")
    if not (job.config_dir and (job.config_dir / f"{name}.py").is_file()):
        return job.plan
    for value in vars(import_module(str(name))).values():
        if isinstance(value, gpm.Intersection) and value.name == name:
            return job.plan | {"intersect": value}
    raise PlanError(f"{name}.py defines no gpm.Intersection whose name is {name!r}")


def _misfit(function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> str:
    """Why a function cannot take these arguments, if it cannot."""
    try:
        inspect.signature(function).bind(*arguments, **keywords)
    except TypeError as error:
        return str(error)
    return ""
