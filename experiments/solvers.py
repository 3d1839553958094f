"""What a task or a baseline can return or raise to tell the harness how to time it."""

from collections.abc import Callable
from typing import Any, NamedTuple

from gpm.errors import GpmError


class Unavailable(GpmError):
    """A baseline is not installed, or cannot do the task."""


class TimeLimit(GpmError):
    """A call ran past the job's time limit."""

    def __init__(self, seconds: float | None) -> None:
        super().__init__(f"a call ran past the time limit of {seconds} s")


class SelfTimed(NamedTuple):
    """The result of a solver that reports its own time."""

    result: Any
    seconds: float | None

    @classmethod
    def split(cls, result: Any) -> "SelfTimed":
        return result if isinstance(result, cls) else cls(result, None)


class Deferred(NamedTuple):
    """A finished result that is turned into the task's answer after the timer has stopped."""

    answer: Callable[[], Any]

    @classmethod
    def resolve(cls, result: Any) -> Any:
        return result.answer() if isinstance(result, cls) else result


class Workload(NamedTuple):
    """The data and the arguments of every timed call. A task's `_prepare_` function returns it."""

    data: Any
    arguments: dict[str, Any]
