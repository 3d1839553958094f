"""What a measurement depends on: the device, the versions, the code and the data."""

import glob
import importlib.metadata
import platform
import sys
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import torch
import triton

from gpm.errors import GpmError
from gpm.experiments.files import cached_checksum, data_folders, digest
from gpm.experiments.job import Job, as_file
from gpm.experiments.measure import sources, teams
from gpm.experiments.records import Record, Status
from gpm.graph.generators import NAME as GENERATED_GRAPH
from gpm.io.load import locate
from gpm.io.tables.generators import NAME as GENERATED_TABLE
from gpm.runtime.device import INTERPRETED


def identify(job: Job) -> Record:
    """The record of a job that has not run yet. This finds the data, and so downloads it if need be."""
    if job.config_dir and str(job.config_dir) not in sys.path:
        sys.path.append(str(job.config_dir))
    settings = job.settings | ({"workers": teams.SIZE} if teams.SIZE > 1 else {})
    record = Record(settings, device(), _versions(job), sources.task_code(job))
    record.elsewhere = job.solver.special.get("runs_on", "")
    try:
        path = None if GENERATED_TABLE.fullmatch(job.data) and not as_file(job.data) else locate(job.data)
        record.checksum = cached_checksum(path) if path else None
        record.inputs = digest(list(map(cached_checksum, job.files.values()))) if job.files else ""
    except (GpmError, OSError) as error:
        record.status, record.message = Status.NO_DATA, str(error)
    record.job = digest([job.key, teams.SIZE, record.device])
    asked = [asdict(job.timing), job.expect, job.check, job.output, job.task, job.solver, job.read]
    record.fingerprint = digest([record.code, record.checksum, record.inputs, record.status, record.versions, asked])
    return record


def device() -> str:
    return f"CPU interpreter ({platform.machine()})" if INTERPRETED else torch.cuda.get_device_name()


def files_by_name(names: list[str]) -> list[Path]:
    """The files in the folders of GPM_DATA that these values of `data` may stand for."""
    generated = (GENERATED_GRAPH.fullmatch, GENERATED_TABLE.fullmatch)
    names = [name for name in names if not as_file(name) and not any(matches(name) for matches in generated)]
    patterns = [f"{glob.escape(name)}.*" for name in names if name and Path(name).name == name]
    return [path for folder in data_folders() for pattern in patterns for path in folder.glob(pattern)]


def _versions(job: Job) -> dict[str, str]:
    """The versions of Python and the libraries, and hashes of the user's own extensions and baseline."""
    versions = {"python": platform.python_version(), "torch": str(torch.__version__), "triton": triton.__version__}
    if package := job.solver.special.get("package"):
        with suppress(importlib.metadata.PackageNotFoundError):
            versions[package] = importlib.metadata.version(package)
    for name in job.extensions.values():
        versions[f"{name}.py"] = sources.module_code(job, name)
    if code := sources.solver_code(job):
        versions["solver"] = code
    return versions
