"""The errors that a caller can mend. Their messages are written to be shown as they are."""

import math
import sys
import warnings
from numbers import Integral, Real
from typing import Any


class GpmError(Exception):
    """The base of every error that gpm raises on purpose."""


class InputError(GpmError, ValueError):
    """The data or an argument is wrong, or past a stated limit."""


class PlanError(GpmError, ValueError):
    """A plan has an unknown field, a bad value, or a field that the job would ignore."""


class BudgetError(GpmError, MemoryError):
    """The smallest piece of the work does not fit the memory budget."""


class CheckpointError(GpmError):
    """A checkpoint cannot be written, or is damaged."""


class Unproven(BaseException):
    """A search for a maximum clique was stopped. No clique has more than `upper_bound` vertices."""

    def __init__(self, clique: Any, upper_bound: int) -> None:
        super().__init__(clique, upper_bound)
        self.clique, self.upper_bound = clique, upper_bound

    def __str__(self) -> str:
        return (
            f"not proven: a maximum clique has {len(self.clique):,} to {self.upper_bound:,} vertices; "
            f"the best so far is {self.clique.tolist()}"
        )


class TimeLimit(Unproven, GpmError):
    """It was stopped by its time limit."""


class Interrupted(Unproven, KeyboardInterrupt):
    """It was stopped by Ctrl-C."""


class ConvergenceWarning(UserWarning):
    """The labels were still changing in the last round, so they depend on the number of rounds."""


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Issue a warning that points at the user's call, however deep inside gpm it arises."""
    frame, level, package = sys._getframe(), 1, __file__.removesuffix("errors.py")
    while frame.f_back is not None and frame.f_code.co_filename.startswith(package):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def whole_number(name: str, value: Any, least: int) -> int:
    """An argument as an int, or the error that says what is wrong with it."""
    if isinstance(value, float) and value.is_integer():  # Such as 1e6.
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}")
    return int(value)


def positive_number(name: str, value: Any) -> float:
    """An argument as a finite float above zero."""
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise InputError(f"{name} must be a positive number, not {value!r}")
    return float(value)


def switch(name: str, value: Any) -> bool:
    """An argument as a bool. Text is refused, since "no" would be true."""
    if type(value).__name__ != "bool":  # Python's or NumPy's, which `gpm --help` must not import.
        raise InputError(f"{name} must be true or false, not {value!r}")
    return bool(value)
