"""Hydra's side of the command: composing a preset's sweep, and turning each config into a `Job`."""

import re
import shlex
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, cast
from unittest.mock import patch

import hydra
from hydra._internal.core_plugins.basic_launcher import BasicLauncher
from hydra.core.hydra_config import HydraConfig
from hydra.core.plugins import Plugins
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from hydra.plugins.launcher import Launcher
from hydra.plugins.sweeper import Sweeper
from hydra.types import RunMode, TaskFunction
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException

from gpm.errors import GpmError, InputError
from gpm.experiments import rivals, teams
from gpm.experiments.arguments import column_maps
from gpm.experiments.job import Call, Job, Sweep, Timing, check_together

SIZES = ("smoke", "default", "paper")


class Invocation(NamedTuple):
    """The jobs that one list of arguments asks for."""

    jobs: list[Job]
    sweep: Sweep
    launcher: Callable[[TaskFunction], list[Any]] | None = None
    """Calls a function once for each job, through the launcher that the user chose; None is this machine."""


def compose(arguments: list[str]) -> Invocation | None:
    """Have Hydra expand the arguments into jobs, and run none. None means that it only printed, as for `--cfg`.

    Hydra is lent its basic launcher for this, so a mistake in any job shows here before one is sent anywhere.
    """
    found: dict[str, tuple[Job, Sweep, list[str]]] = {}
    chosen: list[Callable[..., Launcher]] = []
    instantiate = Plugins.instantiate_launcher

    @hydra.main("pkg://gpm.conf", "config", version_base="1.3")
    def each(config: DictConfig) -> None:
        try:
            job, sweep = _read(config)
        except (GpmError, OSError, HydraException, OmegaConfBaseException) as error:
            raise _Stop from error
        # A baseline has no plan, so a sweep over plans names it many times.
        found.setdefault(job.key, (job, sweep, list(HydraConfig.get().overrides.task)))

    def lend(plugins: Plugins, task_function: TaskFunction, **context: Any) -> Launcher:
        if not context["config"].hydra.launcher._target_.endswith(BasicLauncher.__name__):
            chosen.append(partial(instantiate, plugins, **context))
        basic = BasicLauncher()
        basic.setup(task_function=task_function, **context)
        return basic

    def launch(function: TaskFunction) -> list[Any]:
        return [done.return_value for done in chosen[0](task_function=function).launch(overrides, 0)]

    OmegaConf.register_new_resolver("gpm.swept", _swept, replace=True)
    OmegaConf.register_new_resolver("gpm.in_sweep", lambda yes, no: yes if _in_sweep() else no, replace=True)
    OmegaConf.register_new_resolver("gpm.recorded_cases", rivals.sweep, replace=True)
    try:
        with (
            patch.object(sys, "argv", ["gpm", *arguments]),  # Hydra reads nothing else
            patch.object(Plugins, "instantiate_launcher", lend),
            patch.object(Sweeper, "validate_batch_is_legal"),  # it would compose every job a second time
        ):
            each()
    except (_Stop, HydraException, OmegaConfBaseException) as error:
        raise InputError(_explain(error.__cause__ if isinstance(error, _Stop) else error)) from error
    if not found:
        return None
    jobs, (sweep, *_), overrides = map(list, zip(*found.values(), strict=True))
    check_together(jobs, sweep, launched=bool(chosen), teamed=teams.SIZE > 1)
    return Invocation(jobs, sweep, launch if chosen else None)


class _Stop(BaseException):
    """Ends a sweep at once. Hydra would hold an `Exception` back until the last job had been read."""


def _swept(size: str, *, _root_: DictConfig) -> dict[str, str]:
    """What a preset sweeps at this size. Every named case is swept unless the preset says which."""
    if size not in SIZES:
        raise InputError(f"size must be one of {', '.join(SIZES)}, not {size!r}")
    swept = {**_root_.sweep, **_root_.get(size, {})}
    if _root_.cases:
        swept.setdefault("case", ",".join(_root_.cases))
    return {str(key): str(values) for key, values in swept.items()}


def _in_sweep() -> bool:
    return HydraConfig.initialized() and HydraConfig.get().mode == RunMode.MULTIRUN


def _read(config: DictConfig) -> tuple[Job, Sweep]:
    state = HydraConfig.get()
    choices, typed = state.runtime.choices, list(state.overrides.task)
    if config.case is not None:
        case = shlex.split(config.cases.get(config.case, config.case))
        config = hydra.compose("config", [*case, *state.overrides.task], return_hydra_config=True)
        choices = config.hydra.runtime.choices
        typed += [] if config.case in config.cases else case
    folders = [source.path for source in state.runtime.config_sources if source.provider == "command-line"]
    task, solver = _plain(config.task), Call.of(choices["solver"], _plain(config.solver))
    plan = {name: value for name, value in _plain(config.plan).items() if value is not None}
    job = Job(
        task=Call.of(choices["task"], task | column_maps(task)),
        solver=solver,
        read=Call.of("read", _plain(config.read)),
        data=str(config.data),
        plan={} if solver.target and _in_sweep() else plan,  # A baseline stands once beside all the plans.
        timing=Timing(config.repeats, config.repeat_seconds, config.time_limit, config.total, config.counters),
        case=config.case if config.case in config.cases else None,
        expect=config.expect,
        output=config.output and Path(config.output).expanduser(),
        overwrite=config.overwrite,
        checkpoint=Path(kept).expanduser() if (kept := config.checkpoint) and isinstance(kept, str) else kept,
        checkpoint_seconds=config.checkpoint_seconds,
        config_dir=Path(folders[0]) if folders else None,
        typed=frozenset(text.partition("=")[0] for text in typed if text.startswith("plan.")),
    )
    folder = Path(state.runtime.output_dir)
    layout = frozenset(text.partition("=")[0].removeprefix("report.") for text in typed if text.startswith("report."))
    logger, report = _plain(config.logger), _plain(config.report)
    return job, Sweep(folder, _in_sweep(), config.retry, config.fetch, logger, report, layout, config.gpus)


def _plain(node: DictConfig) -> dict[str, Any]:
    return cast(dict[str, Any], OmegaConf.to_container(node, resolve=True, throw_on_missing=True))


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
        return f"there is no setting {unknown[1]!r}; `gpm --cfg job` lists them, for the task that you name"
    if ambiguous := re.match(r"Ambiguous value for argument '(.*)'", text):
        return f"{ambiguous[1]} has several values; add -m to sweep over them"
    if isinstance(error, HydraException | OmegaConfBaseException):
        return text.splitlines()[0].rpartition("interpolation: ")[2]
    return text
