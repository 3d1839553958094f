"""Any program that can be started from a shell, as a solver."""

import re
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from gpm.errors import InputError
from gpm.experiments.job import Job
from gpm.experiments.solvers import SelfTimed, TimeLimit, Unavailable
from gpm.graph.graph import Graph

UNITS = {"s": 1.0, "ms": 1e-3, "us": 1e-6}


class Command:
    """An external program, whose answer and time are read from what it prints."""

    def __init__(self, graph: Graph, job: Job, run: list[str], answer: str, unit: str, time: str | None = None) -> None:
        if not isinstance(run, list) or not run or unit not in UNITS:
            raise InputError(f"solver.run must be a list of arguments, and solver.unit one of {', '.join(UNITS)}")
        self.run, self.unit, self.limit = run, UNITS[unit], job.timing.time_limit
        self.answer, self.time = _pattern(answer), time and _pattern(time)
        self.folder = tempfile.TemporaryDirectory(prefix="gpm-")
        edges = Path(self.folder.name, "edges.txt")
        self.fields = {"edges": edges, "data": job.data, "vertices": graph.num_vertices, "task": job.task.name}
        if any("{edges}" in str(word) for word in run):
            np.savetxt(edges, graph._edges.cpu().numpy(), fmt="%d")

    def __enter__(self) -> None:
        pass

    def __exit__(self, *error: object) -> None:
        self.folder.cleanup()

    def __call__(self, **arguments: Any) -> SelfTimed:
        fields = self.fields | arguments
        words = [re.sub(r"\{(\w+)\}", lambda key: str(fields.get(key[1], key[0])), str(word)) for word in self.run]
        try:
            done = subprocess.run(words, capture_output=True, text=True, errors="replace", timeout=self.limit)
        except subprocess.TimeoutExpired as error:
            raise TimeLimit(self.limit) from error
        except FileNotFoundError as error:
            raise Unavailable(f"{words[0]} is not installed") from error
        printed = done.stdout + done.stderr
        if done.returncode:
            raise InputError(f"{words[0]} exited with {done.returncode}: {printed.strip().rpartition(chr(10))[2]}")
        seconds = _find(self.time, printed, float) * self.unit if self.time else None
        return SelfTimed(_find(self.answer, printed, int), seconds)


def _pattern(text: str) -> re.Pattern[str]:
    try:
        pattern = re.compile(text, re.MULTILINE)
    except re.error as error:
        raise InputError(f"{text!r} is not a regular expression: {error}") from error
    if pattern.groups != 1:
        raise InputError(f"{text!r} needs one group in parentheses, around the number")
    return pattern


def _find(pattern: re.Pattern[str], printed: str, kind: type) -> Any:
    try:
        return kind(pattern.findall(printed)[-1].replace(",", ""))
    except (IndexError, ValueError) as error:
        raise InputError(f"the program printed no number that matches {pattern.pattern!r}") from error
