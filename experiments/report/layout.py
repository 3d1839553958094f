"""How a sweep is shown: the `report` section of a preset, which is stored beside the sweep's records."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

import yaml

from gpm.errors import InputError
from gpm.experiments.files import write_text
from gpm.experiments.report import published
from gpm.experiments.report.metrics import find_metric
from gpm.experiments.text import spell

FORMAT = 1
FILE = "report.yaml"
FIGURES = ("bars", "heatmap", "curve", "none")
# Besides any metric, a figure can show these.
PLOTS = ("speedup", "phases")
# In inches: a column and the text of a two-column page, in ACM's template. IEEE's are a little wider.
WIDTHS = {"column": 3.33, "page": 7.0}
LARGEST_INCHES = 30


@dataclass(frozen=True)
class Layout:
    """docs/reports.md describes the fields. What is left unset is worked out from the records."""

    title: str | None = None
    rows: list[str] | None = None
    columns: list[str] | None = None
    baseline: str | None = None
    metrics: list[str] | None = None
    figure: str | None = None
    x: str | None = None
    rivals: str | None = None
    paper: str | None = None
    plot: list[str] | None = None
    width: str | float | None = None
    height: float | None = None
    scale: str | None = None
    labels: dict[str, str] | None = None

    def __post_init__(self) -> None:
        for name in ("rows", "columns", "metrics", "plot"):
            names = getattr(self, name)
            if names is not None and not (isinstance(names, list) and all(isinstance(each, str) for each in names)):
                raise InputError(f"report.{name} must be a list of names, such as [a,b]")
        for name in ("title", "x", "paper"):
            if not isinstance(getattr(self, name), str | None):
                object.__setattr__(self, name, str(getattr(self, name)))  # A title such as 2027 is read as a number.
        for name, choices in {"figure": FIGURES, "rivals": ("columns", "ratios"), "scale": ("linear", "log")}.items():
            if (value := getattr(self, name)) not in (None, *choices):
                raise InputError(f"report.{name} takes {', '.join(choices)}, not {value!r}")
        for name in [*(self.metrics or ()), *(name for name in self.plot or () if name not in PLOTS)]:
            find_metric(name)
        for name, words in ("width", tuple(WIDTHS)), ("height", ()):
            value = getattr(self, name)
            if value not in (None, *words) and not (type(value) in (int, float) and 1 <= value <= LARGEST_INCHES):
                sizes = " or ".join([*words, f"1 to {LARGEST_INCHES} inches"])
                raise InputError(f"report.{name} takes {sizes}, not {value!r}")
        if self.paper is not None:
            published.load(self.paper)
        if self.labels is not None:
            if not isinstance(self.labels, dict):
                raise InputError("report.labels must map names to their labels, as in {edge:Edge-centric}")
            object.__setattr__(self, "labels", {spell(name): spell(text) for name, text in self.labels.items()})

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> "Layout":
        known = [field.name for field in fields(cls)]
        if unknown := given.keys() - known:
            raise InputError(f"a report has no field {min(map(str, unknown))!r}; its fields are {', '.join(known)}")
        return cls(**given)

    @classmethod
    def load(cls, folder: Path) -> "Layout":
        if not (path := folder / FILE).exists():
            return cls()
        try:
            stored = yaml.safe_load(path.read_bytes())
        except yaml.YAMLError as error:
            raise InputError(f"{path} is not YAML: {error}") from error
        if not isinstance(stored, dict) or stored.pop("format", None) != FORMAT:
            raise InputError(f"{path} is not a report layout of format {FORMAT}")
        return cls.of(stored)

    def save(self, folder: Path) -> None:
        stored = {"format": FORMAT} | {name: value for name, value in asdict(self).items() if value is not None}
        write_text(folder / FILE, yaml.safe_dump(stored, sort_keys=False, allow_unicode=True))
