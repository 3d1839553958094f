"""From Hydra's configs to jobs. Every setting that is accepted here has its effect; any other is refused."""

import re
import shlex
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple, cast

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode, TaskFunction
from omegaconf import DictConfig, OmegaConf

from gpm.errors import InputError
from gpm.experiments import rivals
from gpm.experiments.cli.arguments import PARAMETER, PLAN_FILE, column_maps, for_hydra, quote, with_files
from gpm.experiments.cli.composing import each_config, top_level_settings
from gpm.experiments.files import data_folders
from gpm.experiments.job import Call, Invocation, Job, Sweep, Timing, Tuning, as_file
from gpm.experiments.measure import teams
from gpm.graph.catalogue import stand_ins

SIZES = ("smoke", "default", "paper", "generated")


class Composed(NamedTuple):
    """One combination of a sweep's values."""

    job: Job
    sweep: Sweep
    overrides: list[str]


def compose(arguments: list[str], try_job: Callable[[Job, Sweep], float] | None = None) -> Invocation | None:
    """The jobs that the arguments ask for. None means that none is left to run, as after `--cfg`.

    A sweeper plugin chooses each job by the measures of those before it, so its jobs go to `try_job` one at a time.
    """
    OmegaConf.register_new_resolver("gpm.swept", _swept, replace=True)
    OmegaConf.register_new_resolver("gpm.in_sweep", lambda yes, no: yes if _in_sweep() else no, replace=True)
    OmegaConf.register_new_resolver("gpm.recorded_cases", rivals.sweep, replace=True)
    found: list[Composed] = []
    typed = {_key(text) for text in arguments if not text.endswith(("=null", "=false"))}

    def visit(config: DictConfig) -> float | None:
        composed, state = _read(config), HydraConfig.get()
        if state.sweeper._target_.endswith(".BasicSweeper") or not try_job:
            found.append(composed)
            return None
        sweep, launches = composed.sweep, not state.launcher._target_.endswith(".BasicLauncher")
        if launches or sweep.gpus != 1 or teams.SIZE > 1 or sweep.fetch or sweep.tune:
            raise InputError("a sweeper plugin takes no gpus, hydra/launcher, torchrun, fetch or tune")
        return try_job(_distinct_jobs([composed])[0], sweep)

    make_launcher = each_config(arguments, visit)
    if not found:
        return None
    jobs, sweep = _distinct_jobs(found), found[0].sweep
    _check_effects(jobs, sweep, typed)
    if (sweep.gpus != 1) + bool(make_launcher) + (teams.SIZE > 1) + bool(sweep.tune) > 1:
        raise InputError("choose one of gpus, hydra/launcher, torchrun and tune")

    def launch(function: TaskFunction) -> list[Any]:
        # The jobs travel inside the function, so the config that Hydra composes again on a node needs only its folder.
        assert make_launcher
        overrides = [[f"hydra.sweep.dir={quote(str(sweep.folder))}"]] * len(jobs)
        return [done.return_value for done in make_launcher(task_function=function).launch(overrides, 0)]

    return Invocation(jobs, sweep, launch if make_launcher else None)


def _distinct_jobs(found: list[Composed]) -> list[Job]:
    """The jobs of a sweep, each once. Options such as `expect` become settings if two jobs differ in nothing else."""
    for one, other in pairwise(found):
        if one.sweep != other.sweep:
            raise InputError(f"{_difference(one, other)} is the same for all jobs of a sweep, and cannot be swept")
    alike = defaultdict(list)
    for composed in found:
        alike[composed.job.key].append(composed)
    swept: set[str] = set()
    for one, other in (pair for group in alike.values() for pair in pairwise(group)):
        differing = {name for name, value in one.job.options.items() if value != other.job.options[name]}
        # Two cases or plans become one job when the user replaces the settings in which they differ.
        if not differing and _difference(one, other) not in ("", "case", "plan"):
            raise InputError(f"sweeping {_difference(one, other)} has no effect on these jobs")
        swept |= differing
    jobs: dict[str, Job] = {}
    for job, sweep, _ in found:
        plan = {} if job.solver.target and sweep.multirun else job.plan  # A baseline runs once beside all the plans.
        job = replace(job, plan=plan, swept_options=tuple(sorted(swept)))
        # So does a built-in choice, beside all the parameters of an extension.
        used = {key: value for key, value in job.parameters.items() if key.rpartition(".")[0] in job.extensions}
        job = replace(job, parameters=used)
        jobs.setdefault(job.key, job)
    return list(jobs.values())


def _difference(one: Composed, other: Composed) -> str:
    """The swept setting that differs between two combinations, or "". Of several, the last varies fastest."""
    return next((_key(text) for text in reversed(one.overrides) if text not in other.overrides), "")


def _key(override: str) -> str:
    return override.partition("=")[0].lstrip("+").replace("__", ".")


def _check_effects(jobs: list[Job], sweep: Sweep, typed: set[str]) -> None:
    """Refuse a setting that the user has typed and that no job would use."""
    own = any(job.solver.target is None for job in jobs)
    for key in sorted(typed):
        if key.startswith(("hydra.job.", "hydra.callbacks")):
            raise InputError(f"{key} has no effect, since jobs run in a process of gpm's own")
        if (parameter := PARAMETER.match(key)) and not any(parameter[1] in job.extensions for job in jobs):
            raise InputError(f"{key} has no effect unless {parameter[1]} names a module in the folder of --config-dir")
        needs_gpm = key == "counters" or key.startswith("plan.")
        if (needs_gpm and not own) or (key == "total" and not any(job.has_total for job in jobs)):
            raise InputError(f"{key} has no effect on {jobs[0].subject}; leave it unset")
    if "objective" in typed and not sweep.tune:
        raise InputError("objective has no effect without experiment=tune or a sweeper plugin")
    if sweep.tune and any(job.output or job.solver.target for job in jobs):
        raise InputError("tuning takes no output and no baseline; it saves a plan of gpm's among its results")
    if sweep.gpus != 1 and not sweep.multirun:
        raise InputError("gpus spreads the jobs of a sweep (-m); torchrun spreads one job")


def _check_added(config: DictConfig, overrides: list[str]) -> None:
    """Refuse a top-level setting that is added with `+` and that nothing reads, since it is probably misspelt."""
    added = {_key(text).partition(".")[0] for text in overrides if text.startswith("+")}
    for name in sorted(added.intersection(config) - top_level_settings().keys()):
        if not re.search(rf"\$\{{\.*{re.escape(name)}\b", f"{OmegaConf.to_container(config)} {overrides}"):
            raise InputError(f"{name} is no setting of gpm, and no other setting reads it; see `gpm --cfg job`")


def _swept(size: str, *, _root_: DictConfig) -> dict[str, str]:
    """What a preset sweeps at this size. Every named case is swept unless the preset says which."""
    if size not in SIZES:
        raise InputError(f"size must be one of {', '.join(SIZES)}, not {size!r}")
    swept = {**_root_.sweep, **_root_.get("paper" if size == "generated" else size, {})}
    if size == "generated" and "data" in swept:
        swept["data"] = stand_ins(str(swept["data"]))
    if _root_.cases:
        swept.setdefault("case", ",".join(_root_.cases))
    overrides = (for_hydra(with_files(f"{key}={values}")).partition("=") for key, values in swept.items())
    return {key: values for key, _, values in overrides}


def _in_sweep() -> bool:
    return HydraConfig.initialized() and HydraConfig.get().mode == RunMode.MULTIRUN


def _read(config: DictConfig) -> Composed:
    state = HydraConfig.get()
    choices, overrides = state.runtime.choices, list(state.overrides.task)
    _check_added(config, [*overrides, *state.overrides.hydra])
    typed = overrides
    if config.case is not None:  # A case is a list of further overrides, or the name of one.
        case = list(map(for_hydra, shlex.split(config.cases.get(config.case, str(config.case)))))
        config = hydra.compose("config", [*case, *overrides], return_hydra_config=True)
        choices = config.hydra.runtime.choices
        typed = overrides + ([] if config.case in config.cases else case)
    folders = [source.path for source in state.runtime.config_sources if source.provider == "command-line"]
    task, plan = _plain(config.task), _plain(config.plan)
    parameters = _take_parameters("task", task) | _take_parameters("plan", plan)
    if choices["plan"].startswith(PLAN_FILE):
        typed = [*typed, *parameters, *(f"plan.{name}" for name in plan)]
    job = Job(
        task=Call.of(choices["task"], task | column_maps(task) | _looked_up(task, "pattern")),
        solver=Call.of(choices["solver"], _plain(config.solver)),
        read=Call.of("read", _plain(config.read)),
        data=str(config.data),
        plan={name: value for name, value in plan.items() if value is not None},
        timing=Timing(config.repeats, config.repeat_seconds, config.time_limit, config.total, config.counters),
        parameters=parameters,
        check=config.check,
        case=config.case if config.case in config.cases else None,
        expect=config.expect,
        output=None if config.output is None else Path(str(config.output)).expanduser(),
        overwrite=config.overwrite,
        checkpoint=Path(kept).expanduser() if (kept := config.checkpoint) and isinstance(kept, str) else kept,
        checkpoint_seconds=config.checkpoint_seconds,
        config_dir=Path(folders[0]) if folders else None,
        typed=frozenset(key for key in map(_key, typed) if key.startswith("plan.")),
    )
    folder = Path(state.runtime.output_dir)
    layout = frozenset(_key(text).removeprefix("report.") for text in typed if text.startswith("report."))
    logger, report = _plain(config.logger), _plain(config.report)
    tune = config.tune and Tuning(config.tune.seconds, _plain(config.tune).get("fields"))
    shared = (config.retry, config.fetch, logger, report, layout, config.gpus, str(config.objective), tune)
    sweep = Sweep(folder, _in_sweep(), *shared)
    return Composed(job, sweep, overrides)


def _take_parameters(group: str, node: dict[str, Any]) -> dict[str, Any]:
    """Remove the parameters of extensions from a task's or a plan's config, and return those that are set."""
    taken = {key: node.pop(name) for name in list(node) if PARAMETER.match(key := _key(f"{group}.{name}"))}
    return {key: value for key, value in taken.items() if value is not None}


def _looked_up(arguments: dict[str, Any], key: str) -> dict[str, str]:
    """The argument as a path in a folder of GPM_DATA, if it is a file's name and the working folder lacks that file."""
    name = arguments.get(key)
    if not isinstance(name, str) or "." not in name or "/" in name or as_file(name):
        return {}
    return next(({key: str(path)} for folder in data_folders() if (path := as_file(str(folder / name)))), {})


def _plain(node: DictConfig) -> dict[str, Any]:
    return cast(dict[str, Any], OmegaConf.to_container(node, resolve=True, throw_on_missing=True))
