"""Hashes of the code that a job runs. A sweep measures a job again when they change."""

import ast
import os
import re
import shutil
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.machinery import PathFinder
from pathlib import Path

import gpm
from gpm.experiments.files import cached_checksum, digest
from gpm.experiments.job import Call, Job, as_file

PACKAGE = Path(gpm.__file__).parent
# Code that has one of these words may run a file without an import statement for it.
DYNAMIC = re.compile(rb"\b(importlib|__import__|runpy|pkgutil|exec|subprocess|instantiate|sys\.path)\b")


def task_code(job: Job) -> str:
    """A hash of gpm, and of the user's own code behind the job's task and its reader."""
    return digest([_package_code(), _hashes(_files_of(job, _modules(job.task) + _modules(job.read)))])


def solver_code(job: Job) -> str:
    """A hash of the user's own baseline and of an external program's files, or "" if the job has neither."""
    programs = [as_file(shutil.which(str(word)) or str(word)) for word in job.solver.arguments.get("run", ())]
    hashes = _hashes([*_files_of(job, _modules(job.solver)), *filter(None, programs)])
    return digest(hashes) if hashes else ""


def module_code(job: Job, name: str) -> str:
    """A hash of one of the user's modules and of what it imports from the config folder."""
    return digest(_hashes(_files_of(job, [name])))


@cache
def _package_code() -> list[str]:
    """Reports are made afresh from the records, so a change to their code calls for no new measurement."""
    reports = PACKAGE / "experiments" / "report"
    return _hashes(path for path in _python_files(PACKAGE) if not path.is_relative_to(reports))


def _hashes(paths: Iterable[Path]) -> list[str]:
    return [cached_checksum(path) for path in paths]


def _modules(call: Call) -> list[str]:
    """The top-level modules, other than gpm, of the functions that a config file names."""
    targets = [call.target, *map(call.special.get, ("prepare", "columns", "reference"))]
    return sorted({re.split("[.:]", target)[0] for target in targets if target} - {"gpm"})


def _files_of(job: Job, modules: list[str]) -> list[Path]:
    """The files of some modules, and of every module in the config folder that they import, directly or not."""
    found = {path for name in modules for path in _module_files(name, None)}
    if job.config_dir is None:
        return sorted(found)
    unread = list(found)
    while unread:
        path = unread.pop()
        source = path.read_bytes()
        if DYNAMIC.search(source) and path.is_relative_to(job.config_dir):
            return sorted(found.union(_python_files(job.config_dir)))
        imported = {path for name in _imports(source) for path in _module_files(name, job.config_dir)}
        unread += imported - found
        found |= imported
    return sorted(found)


def _imports(source: bytes) -> set[str]:
    """The top-level modules that some source imports, other than gpm."""
    try:
        nodes = list(ast.walk(ast.parse(source)))
    except (SyntaxError, ValueError):  # The job fails on it and says why.
        return set()
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    names += [node.module for node in nodes if isinstance(node, ast.ImportFrom) and node.module and not node.level]
    return {name.partition(".")[0] for name in names} - {"gpm"}


def _module_files(name: str, folder: Path | None) -> Iterator[Path]:
    """The Python files of a module or a package that is in a folder, or with None, anywhere on the path."""
    PathFinder.invalidate_caches()
    if spec := PathFinder.find_spec(name, [str(folder)] if folder else None):
        for place in spec.submodule_search_locations or [str(spec.origin)]:
            yield from _python_files(Path(place))


def _python_files(place: Path) -> Iterator[Path]:
    """The Python files at or under a place, less those in hidden folders and virtual environments."""
    if place.is_file():
        yield place
    for folder, folders, names in os.walk(place, followlinks=place == PACKAGE):
        folders[:] = [] if "pyvenv.cfg" in names else sorted(name for name in folders if not name.startswith("."))
        yield from (Path(folder, name) for name in sorted(names) if name.endswith(".py"))
