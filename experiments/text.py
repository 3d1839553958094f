"""How settings, numbers and the user's own text are shown on the terminal and in reports."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

# The control characters other than tab and line feed, and those that reverse the direction of the text after them.
CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: object) -> str:
    """Spell out control characters, so that an id or a file's name cannot send commands to a terminal."""
    return CONTROL.sub(lambda found: ascii(found[0])[1:-1], str(text))


def label(settings: Mapping[str, Any]) -> str:
    """Settings as they would be typed."""
    return " ".join(f"{key}={spell(value)}" for key, value in settings.items() if (key, value) != ("solver", "gpm"))


def spell(value: Any) -> str:
    """A setting's value as it would be typed. An unset plan field is "auto"."""
    return "auto" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def figure(value: float) -> str:
    """A number with three significant digits, and never an exponent."""
    return f"{value:,.0f}" if abs(value) >= 99.95 or not value else f"{value:#.3g}" if value >= 1e-3 else f"{value:.6f}"


def duration(seconds: float) -> str:
    return f"{figure(seconds)} s" if seconds >= 1 else f"{figure(seconds * 1e3)} ms"


def short(path: Path) -> Path:
    """A path relative to the working folder, if it is inside it."""
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
