"""From the names in a job's config to functions that can be called: its reader, and its task or baseline."""

import inspect
import pkgutil
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from importlib.util import find_spec
from typing import Any

import gpm
from gpm.errors import InputError, PlanError
from gpm.experiments.job import Call, Job
from gpm.experiments.measure import extensions
from gpm.experiments.solvers import Unavailable, Workload
from gpm.graph.compressed import CompressedGraph
from gpm.runtime.plan import BasePlan

Solve = Callable[[Any], Any]
# Tuning tries these in place of all of a field's values. Streaming a graph that fits the device is never faster.
TUNED = {"levels": (1, 2, 3), "hub_degree": (64, 256, 1024), "blocks": ()}


def read(job: Job, arguments: dict[str, Any]) -> Any:
    """Load the job's graph or table."""
    function = resolve(job.read)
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
    solver = resolve(job.solver)(data, job, **job.solver.arguments)
    with solver if isinstance(solver, AbstractContextManager) else nullcontext():
        method = solver if callable(solver) else getattr(solver, job.task.name.replace("-", "_"), None)
        if method is None or _misfit(method, **job.task.arguments):
            raise Unavailable(f"{job.solver.name} cannot do {job.task.name} with these arguments")
        yield lambda _: method(**job.task.arguments), data


def _own_task(job: Job, data: Any) -> tuple[Solve, Any]:
    def checked(call: Call, arguments: dict[str, Any]) -> Callable[..., Any]:
        if misfit := _misfit(function := resolve(call), data, **arguments):
            raise InputError(f"the task {job.task.name} does not fit {call.target}: {misfit}")
        return function

    if job.plan and "plan" not in inspect.signature(resolve(job.task)).parameters:
        raise PlanError(f"plan.{next(iter(job.plan))} has no effect on {job.task.name}; leave it unset")
    arguments = job.task.arguments | extensions.of(job, "task")
    arguments |= {"plan": job.plan | extensions.of(job, "plan")} if job.plan else {}
    if target := job.task.special.get("prepare"):
        data, arguments = Workload(*checked(Call(job.task.name, target, {}), arguments)(data, **arguments))
    function = checked(job.task, arguments)
    return lambda data: function(data, **arguments), data


def resolve(call: Call) -> Callable[..., Any]:
    try:
        return pkgutil.resolve_name(str(call.target))
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"cannot import {call.target} for {call.name}: {error}") from error


def plan_classes() -> list[type[BasePlan]]:
    return [gpm.Plan, gpm.LabelPlan, gpm.PprPlan, gpm.SamplingPlan, gpm.SkylinePlan]


def plan_choices(fields: list[str]) -> dict[str, tuple[Any, ...]]:
    """The values worth tuning for each field of the kind of plan that has these fields, the shortest lists first."""
    kinds = [plans._allowed() for plans in plan_classes() if fields and plans._allowed().keys() >= set(fields)]
    choices = {name: TUNED.get(name, values) for kind in kinds[:1] for name, (values, _) in kind.items()}
    return {name: choices[name] for name in sorted(choices, key=lambda name: len(choices[name])) if choices[name]}


def has_unknown_value(job: Job) -> bool:
    """Whether the plan has a value that no job takes. That is a mistake, and not a combination to skip."""

    def takes(plans: type[BasePlan], name: str, value: Any) -> bool:
        with suppress(PlanError):
            return bool(plans.of({name: value}))
        return False

    fields = [(name, value) for name, value in job.plan.items() if f"plan.{name}" not in job.extensions]
    return not all(any(takes(plans, *field) for plans in plan_classes()) for field in fields)


def _misfit(function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> str:
    """The reason why a function cannot take these arguments, or "" if it can."""
    try:
        inspect.signature(function).bind(*arguments, **keywords)
    except TypeError as error:
        return str(error)
    return ""
