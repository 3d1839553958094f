"""Plans: the choices that change how an answer is computed, and never the answer."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Literal

import numpy as np

from gpm.errors import PlanError
from gpm.kernels.intersections import INTERSECTIONS, Intersection
from gpm.runtime.trace import note_plan


@dataclass(frozen=True)
class Plan:
    """How to run a job. Fields left at None are chosen from the graph; docs/plans.md describes each."""

    method: Literal["orient", "pivot"] | None = None
    parallel: Literal["vertex", "edge"] | None = None
    subwarp: int | None = None
    warps: int | None = None
    order: Literal["degree", "degeneracy"] | None = None
    intersect: str | Intersection | None = None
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

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if value is None or (name == "intersect" and isinstance(value, Intersection)):
                continue
            if isinstance(value, np.integer | np.bool_) or (isinstance(value, float) and value.is_integer()):
                value = int(value) if isinstance(value, float) else value.item()  # Such as 4e9, or a NumPy integer.
                object.__setattr__(self, name, value)
            if name not in CHOICES:
                if type(value) is not int or value < 1:
                    raise PlanError(f"plan.{name} must be a positive whole number, not {value!r}")
            elif not any(type(value) is type(choice) and value == choice for choice in CHOICES[name]):
                raise PlanError(f"plan.{name} must be one of {', '.join(map(str, CHOICES[name]))}, not {value!r}")

    @classmethod
    def of(cls, plan: "PlanLike") -> "Plan":
        """The plan that a caller meant by None, a mapping or a Plan."""
        if isinstance(plan, Plan):
            return plan
        if plan is None:
            return cls()
        if not isinstance(plan, Mapping):
            raise PlanError(f"plan must be a gpm.Plan or a mapping of its fields, not {plan!r}")
        known = [field.name for field in fields(cls)]
        if unknown := [name for name in plan if name not in known]:
            raise PlanError(f"a plan has no field {unknown[0]!r}; its fields are {', '.join(known)}")
        return cls(**plan)

    def complete(self, job: str, **defaults: Any) -> "Plan":
        """Fill in the fields that `job` uses, which are those with a default, and refuse any other that is set."""
        for name, value in vars(self).items():
            if value is not None:
                if name not in defaults:
                    raise PlanError(f"plan.{name} has no effect on {job}; leave it unset")
                defaults[name] = value
        note_plan({name: getattr(value, "name", value) for name, value in defaults.items()})
        return Plan(**defaults)

    @property
    def intersection(self) -> Intersection:
        """The set intersection that a completed plan names."""
        assert self.intersect is not None
        return INTERSECTIONS[self.intersect] if isinstance(self.intersect, str) else self.intersect


PlanLike = Plan | Mapping[str, Any] | None

CHOICES: dict[str, tuple[Any, ...]] = {
    "method": ("orient", "pivot"),
    "parallel": ("vertex", "edge"),
    "subwarp": (1, 2, 4, 8, 16, 32),
    "warps": (1, 2, 4, 8),
    "order": ("degree", "degeneracy"),
    "intersect": tuple(INTERSECTIONS),
    "matrix": ("p", "px"),
    "shortcuts": ("none", "pair", "tail", "decompose"),
    "reuse": ("none", "path", "prefixes"),
    "traversal": ("hybrid", "breadth"),
} | dict.fromkeys(("hub_matrix", "local_matrices", "tensor_cores", "rebalance", "peel"), (True, False))
