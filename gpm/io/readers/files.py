"""Choosing a file's reader."""

import pkgutil
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from gpm.errors import InputError
from gpm.io.raw import Raw
from gpm.io.readers import libraries
from gpm.io.readers.columns import Columns
from gpm.io.readers.text import File, ending, head, reading


def _later(name: str, **options: Any) -> Callable[..., Raw]:
    """A reader whose module imports Arrow, and so waits until it is needed."""
    return lambda *arguments: pkgutil.resolve_name(f"gpm.io.readers.{name}")(*arguments, **options)


READERS: dict[str, Callable[..., Raw]] = {
    "edgelist": _later("edgelist:read"),
    "names": _later("edgelist:read", verbatim=True),
    "adjlist": _later("numbered:read_adjacency"),
    "dimacs": _later("numbered:read_dimacs"),
    "metis": _later("numbered:read_metis"),
    "tve": _later("numbered:read_tve"),
    "gml": libraries.read_gml,
    "graphml": libraries.read_graphml,
    "mat": libraries.read_mat,
    "mtx": libraries.read_mtx,
    "npy": libraries.read_npy,
    "npz": libraries.read_npz,
    "pajek": libraries.read_pajek,
    "parquet": libraries.read_parquet,
}
ALIASES = {"csv": "edgelist", "konect": "edgelist", "clq": "dimacs", "col": "dimacs", "paj": "pajek", "pq": "parquet"}
WITH_COLUMNS = ("edgelist", "names", "npy", "parquet")

# How a format begins, for files whose ending does not settle it.
OPENINGS = {
    "mtx": r"(?i)%+MatrixMarket",
    "dimacs": r"(?:c.*\n\s*)*p\s+[a-z]+\s+\d+\s+\d+\s*\n",
    "tve": r"t\s+\d+\s+\d+\s*\n\s*v\s",
    "pajek": r"(?i)(?:(?:%|\*network).*\n\s*)*\*vertices\s",
    "graphml": r"<\?xml|<graphml",
    "gml": r"(?:(?:#|Creator|Version).*\n\s*)*graph\s*\[",
}
UNREAD = {
    **dict.fromkeys((".tar", ".tgz", ".7z", ".rar", ".zst"), "unpack it and load the graph's file"),
    **dict.fromkeys((".xlsx", ".xls", ".ods"), "save the sheet as CSV"),
    **dict.fromkeys((".pkl", ".pickle", ".gpickle", ".pt"), "a pickle can run code; open it yourself if you trust it"),
    **dict.fromkeys((".json", ".jsonl", ".gexf", ".dot"), "read it with NetworkX or pandas and load the result"),
}


def read(path: Path, format: str | None = None, columns: Columns | None = None, encoding: str = "utf-8") -> Raw:
    file = File(path, encoding)
    with reading(path):
        format = detect(file) if format is None else ALIASES.get(format, format)
        if format not in READERS:
            raise InputError(f"{format!r} is not a format; the formats are {', '.join(READERS)}")
        if columns is not None and format not in WITH_COLUMNS:
            raise InputError(f"columns= does not apply to the format {format}")
    with reading(path, format):
        return READERS[format](file) if columns is None else READERS[format](file, columns)


def detect(file: File) -> str:
    suffix = ending(file.path)
    if suffix in UNREAD:
        raise InputError(f"{suffix} files are not read: {UNREAD[suffix]}")
    if (format := ALIASES.get(suffix[1:], suffix[1:])) in READERS and format != "names":
        return format
    opening = "\n".join([*head(file), ""]).lstrip()
    fallback = "metis" if suffix == ".graph" else "edgelist"
    return next((format for format, pattern in OPENINGS.items() if re.match(pattern, opening)), fallback)
