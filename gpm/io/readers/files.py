"""Choosing a file's reader."""

import inspect
import pkgutil
import re
from pathlib import Path

from gpm.errors import InputError
from gpm.inputs.columns import Columns
from gpm.inputs.raw import Raw
from gpm.io.readers import archives
from gpm.io.readers.networks import Network, pick
from gpm.io.readers.text import File, head, reading

# The module and the function that read each format. A module is imported only when it is needed.
READERS = {
    "edgelist": "edgelist:read",
    "names": "edgelist:read_names",
    "unchecked": "edgelist:read_unchecked",
    "matrix": "matrix:read",
    "adjlist": "named:read_adjacency",
    "sif": "named:read_sif",
    "gdf": "named:read_gdf",
    "lgl": "named:read_lgl",
    "tgf": "named:read_tgf",
    "dimacs": "numbered:read_dimacs",
    "metis": "numbered:read_metis",
    "tve": "numbered:read_tve",
    "lad": "numbered:read_lad",
    "ligra": "numbered:read_ligra",
    "graphml": "markup:read_xml",
    "gexf": "markup:read_xml",
    "json": "markup:read_json",
    "dot": "dot:read",
    "gml": "libraries:read_gml",
    "pajek": "libraries:read_pajek",
    "graph6": "libraries:read_graph6",
    "mat": "arrays:read_mat",
    "mtx": "arrays:read_mtx",
    "npy": "arrays:read_npy",
    "npz": "arrays:read_npz",
    "parquet": "arrays:read_parquet",
}
# Other names for the formats, which are also their endings.
ALIASES = {
    **dict.fromkeys(("csv", "konect"), "edgelist"),
    **dict.fromkeys(("clq", "col"), "dimacs"),
    **dict.fromkeys(("g6", "s6", "sparse6"), "graph6"),
    **{"paj": "pajek", "pq": "parquet", "mgraph": "metis", "lg": "tve", "gv": "dot", "cyjs": "json"},
}
NOT_ENDINGS = ("names", "unchecked", "matrix")

# How a format begins, for files whose ending does not settle it. The first lines are given without indentation.
OPENINGS = {
    "mtx": r"(?i)%+MatrixMarket",
    "dimacs": r"(?:c.*\n)*p\s+[a-z]+\s+\d+\s+\d+\n",
    "tve": r"(?:#.*\n)*t\s+(?:\d+\s+\d+|#.*)\nv\s",
    "pajek": r"(?i)(?:(?:%|\*(?:network|partition|vector|permutation|description)).*\n)*\*vertices\s",
    "gexf": r"(?s)(?:<[?!].*)?<gexf",
    "graphml": r"<\?xml|<graphml",
    "gml": r"(?:(?:#|Creator|Version).*\n)*graph\s*\[",
    "dot": r'(?i)(?:(?:#|//).*\n|/\*(?s:.*?)\*/\s*)*+(?:strict\s+)?(?:di)?graph\s*(?:\w+|".*")?\s*\{',
    "gdf": r"(?i)nodedef>",
    "json": r'\{\s*"',
    "ligra": r"(?:Weighted)?AdjacencyGraph\n",
    "graph6": r">>(?:graph|sparse)6<<",
}
UNREAD = {
    **dict.fromkeys((".tar", ".tgz", ".7z", ".rar", ".zst"), "unpack it and load the graph's file"),
    **dict.fromkeys((".xlsx", ".xls", ".ods"), "save the sheet as CSV"),
    **dict.fromkeys((".pkl", ".pickle", ".gpickle", ".pt"), "a pickle can run code; open it yourself if you trust it"),
    ".jsonl": "read it with pandas and load the DataFrame",
}


def read(
    path: Path,
    format: str | None = None,
    columns: Columns | None = None,
    encoding: str = "utf-8",
    network: Network = None,
) -> Raw:
    file = File(path, encoding)
    with reading(path):
        if path.suffix.lower() == ".zip":
            members = archives.members(path)
            if len(members) > 1 or network in members:
                file, network = File(path, encoding, members[pick(members, network)]), None
        format = detect(file) if format is None else ALIASES.get(format, format)
        if format not in READERS:
            raise InputError(f"{format!r} is not a format; the formats are {', '.join(READERS)}")
        reader = pkgutil.resolve_name(f"gpm.io.readers.{READERS[format]}")
        options = {name: value for name, value in (("columns", columns), ("network", network)) if value is not None}
        for name in options.keys() - inspect.signature(reader).parameters.keys():
            raise InputError(f"{name}= does not apply to the format {format}")
    with reading(path, format):
        return reader(file, **options)


def detect(file: File) -> str:
    """The format that the file's ending names, or else that its first lines show."""
    suffix = file.ending
    if suffix in UNREAD:
        raise InputError(f"{suffix} files are not read: {UNREAD[suffix]}")
    if (format := ALIASES.get(suffix[1:], suffix[1:])) in READERS and format not in NOT_ENDINGS:
        return format
    opening = "".join(f"{line.strip()}\n" for line in head(file) if line.strip())
    matching = (format for format, pattern in OPENINGS.items() if re.match(pattern, opening))
    return next(matching, "metis" if suffix == ".graph" else "edgelist")
