"""From the arguments that people type to the arguments that Hydra needs."""

import glob
import os
import re
from pathlib import Path
from typing import Any

import yaml
from hydra.core.config_store import ConfigStore
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import OverrideParseException

from gpm.errors import InputError
from gpm.experiments.files import digest
from gpm.experiments.job import EXTENSIONS
from gpm.graph.catalogue import CATALOGUE
from gpm.patterns.names import edges_of

MULTIRUN = ("-m", "--multirun")
PATH_SETTINGS = ("data", "output", "results", "checkpoint", "task.pattern", "read.labels")
INPUTS = ("data", "task.pattern")  # In a sweep, these may be a folder or a glob.
PLAN_FILE = "file-"  # The options of the group `plan` that stand for files begin with this.
GENERATED = re.compile(r"[a-z]+(-\d+)+")
NOT_INPUT = re.compile(r"\.|(readme|licen[cs]e|thumbs\.db|desktop\.ini)\b", re.IGNORECASE)
# Hydra cannot give `plan.order` both a value and a key, so `plan.order.seed` travels as `plan.order__seed`.
PARAMETER = re.compile(rf"\+*({'|'.join(map(re.escape, EXTENSIONS))})\.(\w+)(?==|$)")
# Hydra's grammar has no way to write a key such as `Größe`, so a map with such a key is passed as quoted text.
COLUMN_MAPS = ("task.sense", "task.weights", "task.missing")
ODD_MAP = re.compile(r"\{[^{}\\]*([^\x00-\x7f]|[()\[\]=&#'\"])[^{}\\]*\}")
ENTRY = re.compile(
    r"""\s*(?P<quote>['"])?(?P<name>(?(quote).+?|[^:,]+?))(?(quote)(?P=quote))\s*:\s*(?P<value>[^:,]+?)\s*(,|$)"""
)
NUMBER = r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?"
ACCENTED = re.compile(r"[^\[\],]*[^\x00-\x7f][^\[\],]*")
EXPLICIT = re.compile(r"""[{]|[\[,]\s*['"]""")  # The user has written a map, or quotes of their own.
# A sweep's folder is named after its arguments, less these, which do not change what its jobs are.
INCIDENTAL = re.compile(
    r"\+*(logger|retry|fetch|results|repeats|repeat_seconds|time_limit|report|check\w*|gpus|hydra[./]launcher)[.=]"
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
        return [[*options, *map(for_hydra, overrides)]]
    name = "sweep-" + digest(sorted(text for text in overrides if not INCIDENTAL.match(text)))[:6]
    overrides = [for_hydra(with_files(text)) for text in overrides]
    if not any(option.startswith(("--cfg", "--info")) or option in ("-c", "-i") for option in options):
        options.append("--multirun")
    if not presets:
        return [[*options, *overrides, *([] if "name" in given else [f"name={quote(name)}"])]]
    suffix = "" if given.get("size", "default") == "default" else f"-{given['size']}"
    overrides = [text for text in overrides if not text.startswith("experiment=")]
    return [
        [*options, f"experiment={name}", *overrides, *([] if "name" in given else [f"name={quote(name + suffix)}"])]
        for name in presets
    ]


def for_hydra(override: str) -> str:
    """An override or its key, with the parameter of an extension spelt as Hydra needs it."""
    return PARAMETER.sub(r"++\1__\2", override, 1) if PARAMETER.match(override) else override


def with_files(override: str) -> str:
    """An override of a sweep, with each folder or glob of graphs or patterns replaced by its files."""
    key = override.partition("=")[0]
    if key not in INPUTS or "${" in override.replace(r"\${", ""):
        return override
    try:
        parsed = OverridesParser.create().parse_override(override)
    except OverrideParseException:  # Either this is a preset's glob, or Hydra will say what is wrong.
        return with_files(quoted) if (quoted := _protect(override, True)) != override else override
    values = list(parsed.sweep_iterator()) if parsed.is_choice_sweep() else [parsed.value()]
    texts = [value.text if isinstance(value, QuotedString) else value for value in values]
    if not all(isinstance(text, str) for text in texts):
        return override
    paths = [path for text in texts for path in _files(key, str(text))]
    return f"{key}=" + ",".join(map(_quote_path, paths))


def _files(key: str, text: str) -> list[str]:
    """The files of a folder or a glob, in the order of the numbers in their names. Other text stands for itself."""
    path = os.path.expanduser(text)  # noqa: PTH111
    if os.path.isdir(path):  # noqa: PTH112
        if (text in CATALOGUE or GENERATED.fullmatch(text)) if key == "data" else edges_of(text):
            return [text]
        path = f"{glob.escape(path.rstrip('/'))}/*"
    elif _exists(path) or not re.search(r"[*?]|\[.+\]", path):
        return [text]
    found = glob.glob(path, recursive=True)  # noqa: PTH207 (Path.glob takes no absolute pattern)
    if not (found := [name for name in found if Path(name).is_file() and not NOT_INPUT.match(Path(name).name)]):
        raise InputError(f"{key}={text} holds no file")
    return sorted(found, key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(20), name))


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
    if key == "plan" and re.search(r"\.ya?ml\b", value):
        return "plan=" + ",".join(map(_plan_option, _separate(value)))
    if key in COLUMN_MAPS and ODD_MAP.fullmatch(value):
        return f"{key}={quote(value)}"
    structured = value.startswith(("[", "{")) and "." in key  # These are a pattern's edges, or labels.
    word = value == "null" or (key == "checkpoint" and value.lower() in ("true", "false"))
    if word or value.startswith(("'", '"')) or (EXPLICIT.search(value) and (structured or key not in PATH_SETTINGS)):
        return override
    if key not in PATH_SETTINGS or structured:
        return key + equals + ACCENTED.sub(lambda text: quote(text[0].strip()), value)
    paths = _separate(value) if sweep and key not in ("output", "results", "checkpoint") else [value]
    return f"{key}=" + ",".join(map(_quote_path, paths))


def _quote_path(path: str) -> str:
    return quote(path.replace("${", r"\${") if _exists(path) else path)


def _plan_option(name: str) -> str:
    """The option of the config group `plan` for a name. A file of fields is made an option here."""
    if not name.endswith((".yaml", ".yml")):
        return name
    try:
        fields = yaml.safe_load(Path(name).expanduser().read_bytes()) or {}
    except (OSError, yaml.YAMLError) as error:
        raise InputError(f"cannot read the plan {name}: {' '.join(str(error).split())}") from error
    if not isinstance(fields, dict) or not all(
        isinstance(value, str | int | float | None) for value in fields.values()
    ):
        raise InputError(f"{name} must hold a plan's fields, one on each line, such as `subwarp: 4`")
    option = PLAN_FILE + digest(repr(fields))
    ConfigStore.instance().store(option, {"defaults": ["auto", "_self_"]} | fields, group="plan")
    return option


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
