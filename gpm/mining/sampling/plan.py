"""The choice of an estimator."""

from dataclasses import dataclass
from typing import Literal

from gpm.errors import PlanError
from gpm.patterns.pattern import Pattern
from gpm.runtime.context import Context
from gpm.runtime.hooks import Estimator
from gpm.runtime.plan import BasePlan, PlanLike


@dataclass(frozen=True)
class SamplingPlan(BasePlan):
    """How to sample; see docs/sampling.md. Every plan is unbiased, and each gives an estimate of its own."""

    estimator: Literal["population", "guided", "alley", "wanderjoin"] | Estimator | None = None
    inherit: bool | None = None
    stream: bool | None = None
    trawl: bool | None = None

    @property
    def walks(self) -> bool:
        """Whether each sample is a walk of its own, as in gSWORD."""
        return self.estimator in ("guided", "alley", "wanderjoin")

    @classmethod
    def completed(cls, plan: PlanLike, pattern: Pattern, induced: bool, context: Context) -> "SamplingPlan":
        """A plan that sets only the switches of the walks means the guided walk."""
        asked = cls.of(plan)
        estimator = asked.estimator or ("population" if asked == cls() else "guided")
        if isinstance(estimator, Estimator):
            return asked.complete(f"the estimator {estimator.name}", context, estimator=estimator)
        if estimator == "population":
            return asked.complete("population sampling", context, estimator=estimator)
        if induced or pattern.directed or pattern.edge_labels:
            raise PlanError(
                f"{estimator} sampling takes no directed, edge-labelled or induced pattern; leave the plan unset"
            )
        streaming = {} if estimator == "wanderjoin" else {"stream": True}  # It reads no list to its end.
        defaults = {"estimator": estimator, "inherit": True, "trawl": False, **streaming}
        return asked.complete(f"{estimator} sampling", context, **defaults)
