"""The user's own intersections, orders, estimators and rules: found by name, given their parameters, and checked."""

import inspect
import json
from functools import cache
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from gpm.errors import InputError
from gpm.experiments.job import EXTENSIONS, Job


def of(job: Job, group: str = "") -> dict[str, Any]:
    """The extensions that the job names, by field: those of its "plan", of its "task", or all."""
    return {
        setting.partition(".")[2]: _load(job.config_dir, setting, name, json.dumps(job.parameters_of(setting)))
        for setting, name in job.extensions.items()
        if setting.startswith(group)
    }


@cache
def _load(folder: Path, setting: str, name: str, parameters: str) -> Any:
    """Import an extension and check it once, since a broken one would give a wrong answer in silence."""
    kind, check, takes_graph = EXTENSIONS[setting]
    expected, given = resolve_name(kind), json.loads(parameters)
    found = _find(folder, name, expected)
    declared = list(inspect.signature(found).parameters)[takes_graph:] if callable(found) else []
    if unknown := given.keys() - set(declared):
        raise InputError(f"{name} has no parameter {min(unknown)!r}; it has {', '.join(declared) or 'none'}")

    def make(*graph: Any) -> Any:
        made = found(*graph, **given) if callable(found) else found
        if not isinstance(made, expected):
            raise InputError(f"{name} in {name}.py must be or return a {kind}, not {made!r}")
        return made

    extension = make if takes_graph else make()
    if check:
        resolve_name(check)(extension)
    return extension


def _find(folder: Path, name: str, kind: type) -> Any:
    """What NAME.py calls NAME: an object of this kind, or a function that makes one."""
    module = import_module(name)
    if Path(getattr(module, "__file__", None) or "").parent != folder:
        raise InputError(f"Python has another module called {name}; rename {name}.py")
    named = (value for value in vars(module).values() if isinstance(value, kind) and getattr(value, "name", "") == name)
    if (found := next(named, vars(module).get(name))) is None:
        raise InputError(f"{name}.py defines no {kind.__name__} and no function called {name!r}")
    return found
