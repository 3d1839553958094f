"""Having Hydra expand the arguments into configs, without running anything.

Hydra has no public way to do so, so this file replaces some of its private parts while it composes. pyproject.toml
bounds Hydra's version for that reason.
"""

import re
import sys
from collections.abc import Callable
from functools import cache, partial
from importlib.resources import files
from pathlib import Path
from typing import Any
from unittest.mock import patch

import hydra
import yaml
from hydra._internal.core_plugins.basic_launcher import BasicLauncher
from hydra._internal.sources_registry import SourcesRegistry
from hydra.core.plugins import Plugins
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from hydra.plugins.launcher import Launcher
from hydra.plugins.sweeper import Sweeper
from hydra.types import TaskFunction
from omegaconf import DictConfig
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException

from gpm.errors import GpmError, InputError

CONF = Path(str(files("gpm.conf")))


class _Stop(BaseException):
    """Ends a sweep at once. Hydra would hold an `Exception` back until it had composed the last job."""


def each_config(arguments: list[str], visit: Callable[[DictConfig], float | None]) -> Callable[..., Launcher] | None:
    """Call `visit` with the config of each job, in this process. So a mistake shows before any job is sent anywhere.

    What `visit` returns goes to the sweeper. If the arguments choose a launcher, this returns a function that makes
    it for a given `task_function`.
    """
    chosen: list[Callable[..., Launcher]] = []
    Plugins.instance()  # This defines Hydra's plugin classes anew, so an imported one is not the one that it uses.
    folder_source = SourcesRegistry.instance().resolve("file")
    instantiate, is_group = Plugins.instantiate_launcher, folder_source.is_group

    @hydra.main("pkg://gpm.conf", "config", version_base="1.3")
    def each(config: DictConfig) -> float | None:
        try:
            return visit(config)
        except (GpmError, OSError, HydraException, OmegaConfBaseException) as error:
            raise _Stop from error

    def basic_launcher(plugins: Plugins, task_function: TaskFunction, **context: Any) -> Launcher:
        settings = context["config"].hydra
        if not settings.launcher._target_.endswith(BasicLauncher.__name__):
            chosen.append(partial(instantiate, plugins, **context))
        basic = BasicLauncher()
        basic.setup(task_function=task_function, **context)
        return basic

    def is_config_group(source: Any, name: str) -> bool:
        """Hydra takes any folder under --config-dir for a group, so one called `data` would capture `data=`."""
        holds_one_value = not isinstance(top_level_settings().get(name, {}), dict)
        return not holds_one_value and is_group(source, name) and any(Path(source.path, name).rglob("*.yaml"))

    try:
        with (
            patch.object(sys, "argv", ["gpm", *arguments]),  # Hydra reads its arguments from nowhere else.
            patch.object(Plugins, "instantiate_launcher", basic_launcher),
            patch.object(Sweeper, "validate_batch_is_legal"),  # This would compose every job a second time.
            patch.object(folder_source, "is_group", is_config_group),
        ):
            each()
    except (_Stop, HydraException, OmegaConfBaseException) as error:
        raise InputError(_explain(error.__cause__ if isinstance(error, _Stop) else error)) from error
    return chosen[0] if chosen else None


@cache
def top_level_settings() -> dict[str, Any]:
    """The settings of config.yaml with their defaults. A config group that has a default stands as an empty map."""
    settings = _read(CONF / "config.yaml")
    return settings | {group: {} for entry in settings.pop("defaults") if isinstance(entry, dict) for group in entry}


def _read(path: Path) -> dict[str, Any]:
    return yaml.safe_load(path.read_text("utf-8"))


def _explain(error: BaseException | None) -> str:
    """One of Hydra's messages, cut down to what the user can act on."""
    text = str(error).strip()
    if isinstance(error, MissingConfigException) and error.options:
        group, _, name = str(error.missing_cfg_file).partition("/")
        return f"there is no {group} {name!r}; choose from {', '.join(error.options)}"
    if isinstance(error, OverrideParseException):
        return f"cannot read {error.override!r}; write KEY=VALUE, or for odd characters \"KEY='VALUE'\""
    if isinstance(error, MissingMandatoryValue):
        return f"{error.full_key} needs a value"
    if unknown := re.match(r"Could not override '(.*?)'", text):
        advice = "`gpm --cfg job` lists them, for the task that you name"
        return f"there is no setting {unknown[1]!r}; {_tasks_with(unknown[1]) or advice}"
    if ambiguous := re.match(r"Ambiguous value for argument '(.*)'", text):
        return f"{ambiguous[1]} has several values; add -m to sweep over them"
    if isinstance(error, HydraException | OmegaConfBaseException):
        return text.splitlines()[0].rpartition("interpolation: ")[2]
    return text


def _tasks_with(key: str) -> str:
    """Advice that names the built-in tasks which have a setting, or "" if none has."""
    group, _, name = key.partition(".")
    tasks = {path.stem: _read(path) for path in sorted(CONF.glob("task/*.yaml"))} if group == "task" else {}
    owners = [task for task, config in tasks.items() if name in config.get("task", config)]
    return f"it belongs to task={' or '.join(owners)}" if owners else ""
