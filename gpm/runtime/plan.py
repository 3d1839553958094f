"""Plans: the choices that change how an answer is computed, and never the answer."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cache
from types import NoneType
from typing import Any, Literal, Self, get_args, get_origin

import numpy as np

from gpm.errors import PlanError
from gpm.kernels.mining.intersections import INTERSECTIONS, Intersection
from gpm.runtime.context import Context
from gpm.runtime.hooks import MatchingOrder, VertexOrder

Subwarp = Literal[1, 2, 4, 8, 16, 32]
Warps = Literal[1, 2, 4, 8]


@dataclass(frozen=True)
class BasePlan:
    """A family of jobs has a subclass, whose fields default to None. Each is a Literal, a bool or a positive int."""

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if value is None:
                continue
            if isinstance(value, np.integer | np.bool_) or (isinstance(value, float) and value.is_integer()):
                value = int(value) if isinstance(value, float) else value.item()  # Such as 4e9, or a NumPy integer.
                object.__setattr__(self, name, value)
            choices, classes = type(self)._allowed()[name]
            if int in classes:
                if type(value) is not int or value < 1:
                    raise PlanError(f"plan.{name} must be a positive whole number, not {value!r}")
            elif not isinstance(value, classes) and (type(value), value) not in [(type(one), one) for one in choices]:
                allowed = [*map(str, choices), *(f"a gpm.{kind.__name__}" for kind in classes if kind is not NoneType)]
                raise PlanError(f"plan.{name} must be one of {', '.join(allowed)}, not {value!r}")

    @classmethod
    def of(cls, plan: "PlanLike") -> Self:
        """The plan that a caller meant by None, a mapping or a plan."""
        if isinstance(plan, cls):
            return plan
        if plan is None:
            return cls._unset()
        if not isinstance(plan, Mapping):
            raise PlanError(f"plan must be a gpm.{cls.__name__} or a mapping of its fields, not {plan!r}")
        if unknown := [name for name in plan if name not in cls._allowed()]:
            raise PlanError(f"this job's plan has no field {unknown[0]!r}; its fields are {', '.join(cls._allowed())}")
        return cls(**plan)

    def complete(self, job: str, context: Context, **defaults: Any) -> Self:
        """The plan that runs: a copy with the defaults of the fields that `job` uses. Any other field is refused."""
        for name, value in vars(self).items():
            if value is not None:
                if name not in defaults:
                    raise PlanError(f"plan.{name} has no effect on {job}; leave it unset")
                defaults[name] = value
        context.note_plan(defaults)
        return self.replace(**defaults)

    def replace(self, **fields: Any) -> Self:
        """A copy with some other values, unchecked: checking them takes a tenth of a small job's time."""
        copy = object.__new__(type(self))
        vars(copy).update(vars(self), **fields)
        return copy

    @classmethod
    @cache
    def _unset(cls) -> Self:
        return cls()

    @classmethod
    @cache
    def _allowed(cls) -> dict[str, tuple[tuple[Any, ...], tuple[type, ...]]]:
        """For each field, the values that it may have and the classes of which it may have any."""
        allowed = {}
        for field in fields(cls):
            kinds = get_args(field.type)
            choices = [choice for kind in kinds if get_origin(kind) is Literal for choice in get_args(kind)]
            classes = tuple(kind for kind in kinds if isinstance(kind, type) and kind is not bool)
            allowed[field.name] = (*choices, *[True, False] * (bool in kinds)), classes
        return allowed


PlanLike = BasePlan | Mapping[str, Any] | None


@dataclass(frozen=True)
class Plan(BasePlan):
    """How to mine triangles, cliques and patterns. Fields left at None are chosen from the graph; see docs/plans.md."""

    method: Literal["orient", "pivot"] | None = None
    parallel: Literal["vertex", "edge"] | None = None
    subwarp: Subwarp | None = None
    warps: Warps | None = None
    order: Literal["degree", "degeneracy"] | VertexOrder | None = None
    intersect: Literal["merge", "binary", "hash", "bitmap", "shared"] | Intersection | None = None
    hub_matrix: bool | None = None
    local_matrices: bool | None = None
    levels: int | None = None
    tensor_cores: bool | None = None
    rebalance: bool | None = None
    matrix: Literal["p", "px"] | None = None
    shortcuts: Literal["none", "pair", "tail", "decompose"] | None = None
    reuse: Literal["none", "path", "prefixes"] | None = None
    traversal: Literal["hybrid", "breadth"] | None = None
    peel: bool | None = None
    memory: int | None = None
    blocks: bool | None = None
    partitions: int | None = None
    shared_execution: bool | None = None
    matching_order: MatchingOrder | None = None
    split: bool | None = None

    @property
    def intersection(self) -> Intersection | None:
        """The `Intersection` that the plan pins, if any. Tables in shared memory are built by the kernel itself."""
        return INTERSECTIONS.get(self.intersect) if isinstance(self.intersect, str) else self.intersect
