"""A task's `_reference_` function, run as a baseline."""

import inspect
from typing import Any

from gpm.experiments.job import Call, Job
from gpm.experiments.measure.calls import resolve


class Reference:
    """The function gets the data, and whichever of the task's arguments and its extensions' parameters it names."""

    def __init__(self, data: Any, job: Job, function: str) -> None:
        self.data, self.function = data, resolve(Call(job.task.name, function, {}))
        self.parameters = job.parameters_of("task.rule")

    def __call__(self, **arguments: Any) -> Any:
        named = inspect.signature(self.function).parameters
        takes_all = any(parameter.kind == parameter.VAR_KEYWORD for parameter in named.values())
        given = arguments | self.parameters
        return self.function(self.data, **{name: given[name] for name in given if takes_all or name in named})
