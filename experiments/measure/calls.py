"""From the names in a job's config to functions that can be called: its reader, and its task or baseline."""

import inspect
import pkgutil
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import gpm
from gpm.errors import InputError, PlanError
from gpm.experiments.job import Call, Job
from gpm.experiments.solvers import Unavailable, Workload
from gpm.graph.compressed import CompressedGraph

Solve = Callable[[Any], Any]


def read(job: Job, arguments: dict[str, Any]) -> Any:
    """Load the job's graph or table."""
    function = _resolve(job.read)
    if misfit := _misfit(function, job.data, **arguments):
        raise InputError(f"the read settings do not fit the task {job.task.name}: {misfit}")
    return function(job.data, **arguments)


@contextmanager
def prepare(job: Job, data: Any) -> Iterator[tuple[Solve, Any]]:
    """Do the set-up that is not timed. Yields the function to time, and the data to call it with."""
    if job.solver.target is None:
        yield _own_task(job, data)
        return
    if job.plan:
        raise PlanError(f"plan.{next(iter(job.plan))} has no effect on {job.solver.name}; leave it unset")
    if isinstance(data, CompressedGraph):
        raise Unavailable(f"{job.solver.name} cannot read a compressed graph")
    if (package := job.solver.special.get("package")) and not find_spec(package):
        raise Unavailable(f"{package} is not installed")
    solver = _resolve(job.solver)(data, job, **job.solver.arguments)
    with solver if isinstance(solver, AbstractContextManager) else nullcontext():
        method = solver if callable(solver) else getattr(solver, job.task.name.replace("-", "_"), None)
        if method is None or _misfit(method, **job.task.arguments):
            raise Unavailable(f"{job.solver.name} cannot do {job.task.name} with these arguments")
        yield lambda _: method(**job.task.arguments), data


def _own_task(job: Job, data: Any) -> tuple[Solve, Any]:
    def checked(call: Call, arguments: dict[str, Any]) -> Callable[..., Any]:
        if misfit := _misfit(function := _resolve(call), data, **arguments):
            raise InputError(f"the task {job.task.name} does not fit {call.target}: {misfit}")
        return function

    if job.plan and "plan" not in inspect.signature(_resolve(job.task)).parameters:
        raise PlanError(f"plan.{next(iter(job.plan))} has no effect on {job.task.name}; leave it unset")
    arguments = job.task.arguments | ({"plan": _plan(job)} if job.plan else {})
    if target := job.task.special.get("prepare"):
        data, arguments = Workload(*checked(Call(job.task.name, target, {}), arguments)(data, **arguments))
    function = checked(job.task, arguments)
    return lambda data: function(data, **arguments), data


def _resolve(call: Call) -> Callable[..., Any]:
    try:
        return pkgutil.resolve_name(str(call.target))
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"cannot import {call.target} for {call.name}: {error}") from error


def _plan(job: Job) -> dict[str, Any]:
    """The job's plan. If `intersect` names a module of the config folder, the intersection is taken from there."""
    return job.plan | ({"intersect": _own_intersection(name)} if (name := job.own_intersection) else {})


@cache
def _own_intersection(name: str) -> "gpm.Intersection":
    """Import a user's intersection and check it once, since a broken one would give a wrong count in silence."""
    for value in vars(import_module(name)).values():
        if isinstance(value, gpm.Intersection) and value.name == name:
            gpm.check_intersection(value)
            return value
    raise PlanError(f"{name}.py defines no gpm.Intersection whose name is {name!r}")


def _misfit(function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> str:
    """The reason why a function cannot take these arguments, or "" if it can."""
    try:
        inspect.signature(function).bind(*arguments, **keywords)
    except TypeError as error:
        return str(error)
    return ""
