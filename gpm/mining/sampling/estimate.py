"""The result of sampling, and the rules for when to stop."""

import math
import time
from typing import Any, NamedTuple

from gpm.errors import InputError, positive_number, whole_number

MAX_SAMPLES = 1 << 35
TRUSTED_SUCCESSES = 1000  # With fewer, the error's own estimate is too rough to stop by.


class Estimate(NamedTuple):
    """An unbiased estimate with its 95% interval, or an exact count.

    If the samples do not support an interval, `high` is None and `low` is a number of embeddings that were found. If
    no sample was a match, `value` and `low` are None too.
    """

    value: float | None
    low: float | None
    high: float | None
    samples: int
    successes: int

    @property
    def exact(self) -> bool:
        """Whether `value` is the count itself. It is then an `int`, and so are `low` and `high`."""
        return isinstance(self.value, int)

    def __str__(self) -> str:
        if self.exact:
            return f"exactly {self.value:,} embeddings"
        if self.value is None:
            return f"no estimate: none of {self.samples:,} samples was a match, which does not show that there is none"
        matched = f"{self.successes:,} of {self.samples:,} samples matched"
        if self.high is None:
            doubt = "too few samples carry the estimate to give an interval"
            return f"at least {self.low:,.0f} embeddings, and perhaps about {self.value:.6g} ({doubt}; {matched})"
        return f"about {self.value:.6g} embeddings (95% interval {self.low:.6g} to {self.high:.6g}; {matched})"


def exactly(count: int, samples: int = 0, successes: int = 0) -> Estimate:
    return Estimate(count, count, count, samples, successes)


class Goal(NamedTuple):
    """When the caller wants sampling to stop. None is no demand."""

    samples: int | None
    """A multiple of 32, and at least 64."""
    deadline: float | None
    error: float | None

    @classmethod
    def checked(cls, samples: Any, seconds: Any, error: Any) -> "Goal":
        deadline = None if seconds is None else time.perf_counter() + positive_number("seconds", seconds)
        if samples is not None:
            if (samples := whole_number("samples", samples, 1)) > MAX_SAMPLES:
                raise InputError(f"{samples:,} samples are past the limit of {MAX_SAMPLES:,}")
            samples = 32 * max(-(-samples // 32), 2)
        return cls(samples, deadline, None if error is None else positive_number("error", error))

    def most_samples(self, default: int) -> int:
        """The limit on samples. The `default` is for a caller who has demanded nothing."""
        return self.samples or (MAX_SAMPLES if self.deadline else 10**9 if self.error else default)

    @property
    def seconds_left(self) -> float:
        return math.inf if self.deadline is None else self.deadline - time.perf_counter()

    def is_met(self, estimate: Estimate) -> bool:
        """Whether the estimate is precise enough, or the time is up."""
        if estimate.exact or self.seconds_left < 0:
            return True
        if not (self.error and estimate.value and estimate.high):
            return False
        return estimate.successes >= TRUSTED_SUCCESSES and estimate.high <= (1 + self.error) * estimate.value
