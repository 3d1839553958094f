"""From the arguments that people type to the arguments that Hydra needs."""

import os
import re
from typing import Any

from hydra.core.override_parser.types import Quote, QuotedString

from gpm.errors import InputError
from gpm.experiments.files import digest

MULTIRUN = ("-m", "--multirun")
PATH_SETTINGS = ("data", "output", "results", "checkpoint", "task.pattern", "read.labels")
# Hydra's grammar has no way to write a key such as `Größe`, so a map with such a key is passed as quoted text.
COLUMN_MAPS = ("task.sense", "task.weights")
ODD_MAP = re.compile(r"\{[^{}\\]*([^\x00-\x7f]|[()\[\]=&#'\"])[^{}\\]*\}")
ENTRY = re.compile(
    r"""\s*(?P<quote>['"])?(?P<name>(?(quote).+?|[^:,]+?))(?(quote)(?P=quote))\s*:\s*(?P<value>[^:,]+?)\s*(,|$)"""
)
NUMBER = r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?"
ACCENTED = re.compile(r"[^\[\],]*[^\x00-\x7f][^\[\],]*")
EXPLICIT = re.compile(r"""[{]|[\[,]\s*['"]""")  # The user has written a map, or quotes of their own.
# A sweep's folder is named after its arguments, less these, which do not change what its jobs are.
INCIDENTAL = re.compile(
    r"\+*(logger|retry|fetch|results|repeats|repeat_seconds|time_limit|report|checkpoint\w*|gpus|hydra[./]launcher)[.=]"
)


def invocations(arguments: list[str]) -> list[list[str]]:
    """One list of Hydra arguments for each preset named, or a single one."""
    given = dict(argument.split("=", 1) for argument in arguments if "=" in argument)
    presets = given["experiment"].split(",") if "experiment" in given else []
    sweep = bool(presets) or "hydra/launcher" in given or any(flag in arguments for flag in MULTIRUN)
    options, overrides = _split([argument for argument in arguments if argument not in MULTIRUN])
    if any(option.startswith("--e") for option in options):
        raise InputError("--experimental-rerun would unpickle a file; run the same command again instead")
    if "size" in given and not presets:
        raise InputError("size chooses among a preset's sizes; name one with experiment=")
    if not sweep and any(key.startswith("report.") for key in given):
        raise InputError("only a sweep has a report; add -m")
    # Hydra varies the first setting slowest, so each graph is loaded once.
    overrides = sorted((_protect(text, sweep) for text in overrides), key=lambda text: not text.startswith("data="))
    if not sweep:
        return [options + overrides]
    if not any(option.startswith(("--cfg", "--info")) or option in ("-c", "-i") for option in options):
        options.append("--multirun")
    if not presets:
        name = "sweep-" + digest(sorted(text for text in overrides if not INCIDENTAL.match(text)))[:6]
        return [[*options, *overrides, *([] if "name" in given else [f"name={quote(name)}"])]]
    suffix = "" if given.get("size", "default") == "default" else f"-{given['size']}"
    overrides = [text for text in overrides if not text.startswith("experiment=")]
    return [
        [*options, f"experiment={name}", *overrides, *([] if "name" in given else [f"name={quote(name + suffix)}"])]
        for name in presets
    ]


def column_maps(task: dict[str, Any]) -> dict[str, Any]:
    """The task's arguments that were passed as quoted text, turned back into maps."""
    return {
        name: _column_map(value)
        for name, value in task.items()
        if f"task.{name}" in COLUMN_MAPS and isinstance(value, str) and value.startswith("{")
    }


def _column_map(text: str) -> dict[str, Any]:
    if ENTRY.sub("", text[1:-1]).strip():
        raise InputError(f"cannot read {text!r}; write {{COLUMN:VALUE,COLUMN:VALUE}}")
    entries = {entry["name"]: entry["value"] for entry in ENTRY.finditer(text[1:-1])}
    return {name: float(value) if re.fullmatch(NUMBER, value) else value for name, value in entries.items()}


def _split(arguments: list[str]) -> tuple[list[str], list[str]]:
    """Separate the options from the overrides, since Hydra's parser refuses an option between two overrides."""
    options: list[str] = []
    overrides: list[str] = []
    for before, argument in zip(["", *arguments], arguments, strict=False):
        takes_value = before in ("-cd", "--config-dir", "-c", "--cfg", "-p", "--package", "-i", "--info")
        (options if takes_value or argument.startswith("-") else overrides).append(argument)
    return options, overrides


def _protect(override: str, sweep: bool) -> str:
    """Quote what Hydra would read as syntax: the spaces and commas of a path, and accents anywhere."""
    key, equals, value = override.partition("=")
    if key in COLUMN_MAPS and ODD_MAP.fullmatch(value):
        return f"{key}={quote(value)}"
    structured = value.startswith(("[", "{")) and "." in key  # These are a pattern's edges, or labels.
    word = value == "null" or (key == "checkpoint" and value.lower() in ("true", "false"))
    if word or value.startswith(("'", '"')) or (EXPLICIT.search(value) and (structured or key not in PATH_SETTINGS)):
        return override
    if key not in PATH_SETTINGS or structured:
        return key + equals + ACCENTED.sub(lambda text: quote(text[0].strip()), value)
    paths = _separate(value) if sweep and key not in ("output", "results", "checkpoint") else [value]
    return f"{key}=" + ",".join(quote(path.replace("${", r"\${") if _exists(path) else path) for path in paths)


def _separate(value: str) -> list[str]:
    """Split at the commas that are not inside the name of a file."""
    pieces, paths = value.split(","), []
    while pieces:
        taken = next((n for n in range(len(pieces), 1, -1) if _exists(",".join(pieces[:n]))), 1)
        paths.append(",".join(pieces[:taken]))
        pieces = pieces[taken:]
    return paths


def _exists(path: str) -> bool:
    return os.path.exists(os.path.expanduser(path))  # noqa: PTH110, PTH111 (Path raises for text that is no path)


def quote(text: str) -> str:
    """Text as one quoted value of Hydra's grammar."""
    return QuotedString(text, Quote.single).with_quotes()
