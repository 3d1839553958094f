"""The papers' tables, from the files in published/."""

from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import Any

import yaml

from gpm.errors import InputError


@dataclass(frozen=True)
class Paper:
    """One published table or figure."""

    system: str
    table: str
    source: str
    hardware: str
    settings: dict[str, Any]
    """What a job must have to belong in the table. A setting that is None must be unset."""
    metric: str
    note: str
    code: str = ""
    unit: str = "ms"
    answers: str = ""
    """The name of a count in the catalogue, which is shown beside our answers."""
    fields: list[str] = field(default_factory=list)
    """The settings whose values begin each row. A table without `data` stands beside any graph."""
    columns: dict[str, dict[str, Any] | None] = field(default_factory=dict)
    """The settings of our job for each column, or None for a program that we do not run."""
    steps: dict[str, dict[str, Any]] = field(default_factory=dict)
    """The same for jobs that a finding needs and the table does not have."""
    findings: list[dict[str, Any]] = field(default_factory=list)
    rows: list[list[Any]] = field(default_factory=list)


@cache
def load(name: str) -> Paper:
    known = {path.name.removesuffix(".yaml"): path for path in (files("gpm.experiments") / "published").iterdir()}
    if name not in known:
        raise InputError(f"report.paper takes {', '.join(sorted(known))}, not {name!r}")
    return Paper(**yaml.safe_load(known[name].read_text("utf-8")))
