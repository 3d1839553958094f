"""What a measurement depends on: the device, the versions, the code and the data. Runs in the worker."""

import hashlib
import importlib.metadata
import os
import platform
import shutil
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from functools import cache
from importlib.machinery import PathFinder
from pathlib import Path

import torch
import triton

import gpm
from gpm.errors import GpmError
from gpm.experiments import teams
from gpm.experiments.job import Job
from gpm.experiments.records import Record, Status, digest
from gpm.io.load import locate
from gpm.io.tables.generators import NAME as TABLE
from gpm.runtime.device import INTERPRETED

PACKAGE = Path(gpm.__file__).parent


def identify(job: Job) -> Record:
    """The record of a job that has not run yet. Finds the data, and so downloads it if need be."""
    if job.config_dir and str(job.config_dir) not in sys.path:
        sys.path.append(str(job.config_dir))
    settings = job.settings | ({"workers": teams.SIZE} if teams.SIZE > 1 else {})
    record = Record(settings, device(), _versions(job), digest([_package_code(), *map(_hash, _user_code(job))]))
    record.elsewhere = job.solver.special.get("runs_on", "")
    try:
        path = None if TABLE.fullmatch(job.data) and not Path(job.data).is_file() else locate(job.data)
        record.checksum = _hash(path) if path else None
    except (GpmError, OSError) as error:
        record.status, record.message = Status.NO_DATA, str(error)
    record.job = digest([settings, job.data, record.device, *map(str, job.files.values())])
    measured = [
        asdict(job.timing),
        job.expect,
        job.output,
        job.overwrite,
        job.task.target,
        job.solver.target,
        job.read.target,
    ]
    measured += map(_hash, job.files.values())
    record.fingerprint = digest([record.code, record.checksum, record.status, record.versions, measured])
    return record


def device() -> str:
    return f"CPU interpreter ({platform.machine()})" if INTERPRETED else torch.cuda.get_device_name()


def _versions(job: Job) -> dict[str, str]:
    versions = {"python": platform.python_version(), "torch": str(torch.__version__), "triton": triton.__version__}
    if package := job.solver.special.get("package"):
        with suppress(importlib.metadata.PackageNotFoundError):
            versions[package] = importlib.metadata.version(package)
    return versions


@cache
def _package_code() -> list[str]:
    """Reports are made afresh from the records, so a change to them calls for no new measurement."""
    return [_hash(path) for path in _sources(PACKAGE) if not path.is_relative_to(PACKAGE / "experiments" / "report")]


def _user_code(job: Job) -> Iterator[Path]:
    """The Python under the config folder, the packages of other functions named, and an external program."""
    if job.config_dir:
        yield from _sources(job.config_dir)
    for call in (job.task, job.solver, job.read):
        package = (call.target or "gpm").partition(".")[0]
        if package != "gpm" and (spec := PathFinder.find_spec(package)):
            for place in spec.submodule_search_locations or [str(spec.origin)]:
                yield from _sources(Path(place))
    for word in map(str, job.solver.arguments.get("run", ())):
        if os.path.isfile(path := shutil.which(word) or word):  # noqa: PTH113 (Path fails on a long word)
            yield Path(path)


def _sources(place: Path) -> Iterator[Path]:
    """The Python files at or under a place, less hidden folders and virtual environments."""
    if place.is_file():
        yield place
    for folder, folders, names in os.walk(place, followlinks=place == PACKAGE):
        folders[:] = [] if "pyvenv.cfg" in names else sorted(name for name in folders if not name.startswith("."))
        yield from (Path(folder, name) for name in sorted(names) if name.endswith(".py"))


def _hash(path: Path) -> str:
    status = path.stat()
    return _hash_version(path.resolve(), status.st_size, status.st_mtime_ns)


@cache
def _hash_version(path: Path, size: int, modified: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]
