"""Public graphs by name, with their known counts. A file is downloaded when its name is first loaded.

`like-NAME` is a generated graph with as many edges as NAME, for a machine that cannot download.
"""

import gzip
import math
import os
import shutil
import zipfile
import zlib
from importlib.resources import files
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, NamedTuple

import yaml

from gpm.errors import InputError
from gpm.runtime.files import cache_folder, replacing

if TYPE_CHECKING:
    import torch

SITES = {"snap": "https://snap.stanford.edu/data/", "networkrepository": "https://nrvis.com/download/data/"}
TIMEOUT = 30  # seconds of silence from the server
STAND_IN = "like-"
# At every scale that a stand-in uses, the generator `social` makes at least so many edges for each id.
SOCIAL_EDGES = 22


class Entry(NamedTuple):
    file: str
    """The address, below the site's or a mirror's."""
    counts: dict[str, int]
    """What is known of the simple undirected graph."""
    site: str = "snap"


_ENTRIES: dict[str, Any] = yaml.safe_load((files("gpm.graph") / "catalogue.yaml").read_text("utf-8"))
CATALOGUE = {name: Entry(**entry) for name, entry in _ENTRIES.items() if "file" in entry}
STAND_INS = {STAND_IN + name: entry["counts"]["edges"] for name, entry in _ENTRIES.items()}


def stand_ins(names: str) -> str:
    """Replace each public graph in a list with commas by its stand-in."""
    return ",".join(STAND_IN + name if STAND_IN + name in STAND_INS else name for name in names.split(","))


def generate(name: str, device: "torch.device", memory: int | None) -> "torch.Tensor":
    """The edges of a generator or of a stand-in.

    A stand-in is the first edges of a larger graph. Ids are shuffled, so those are the edges of random vertices.
    """
    from gpm.graph import generators  # Reports read the catalogue, and have no need of torch.

    if (edges := STAND_INS.get(name)) is None:
        return generators.generate(name, device, memory)
    scale = math.ceil(math.log2(edges / SOCIAL_EDGES))
    larger = f"social-{scale}" if scale <= generators.KINDS["social"][1] else f"kron-{scale}"
    return generators.generate(larger, device, memory)[:edges]


def fetch(name: str) -> Path:
    """The file of a catalogue graph. A download is kept only if it is complete and its archive is sound."""
    if name not in CATALOGUE:
        raise InputError(f"{name!r} is not in the catalogue, which has {', '.join(CATALOGUE)}")
    file, _, site = CATALOGUE[name]
    path = cache_folder() / "downloads" / Path(file).name
    if path.is_file():
        return path
    from http.client import HTTPException

    url = f"{(os.environ.get('GPM_MIRROR') or SITES[site]).rstrip('/')}/{file}"
    try:
        with replacing(path) as part:
            _download(url, part, name)
            part.seek(0)
            _check_archive(part, path.suffix)
    except (OSError, EOFError, ValueError, HTTPException, zlib.error, zipfile.BadZipFile) as error:
        raise InputError(f"cannot download {name}: {error}. Try again, or get {url} and save it as {path}") from error
    return path


def _check_archive(file: IO[bytes], suffix: str) -> None:
    """Read all of an archive, which compares its checksums."""
    if suffix == ".zip":
        with zipfile.ZipFile(file) as archive:
            if damaged := archive.testzip():
                raise zipfile.BadZipFile(f"{damaged} is damaged")
    else:
        with gzip.open(file) as stream:
            stream.seek(0, os.SEEK_END)


def _download(url: str, file: IO[bytes], name: str) -> None:
    from urllib.request import urlopen

    from tqdm import tqdm

    with urlopen(url, timeout=TIMEOUT) as response:
        size = int(response.headers.get("Content-Length", 0))
        with tqdm.wrapattr(response, "read", total=size or None, desc=name, disable=None, leave=False) as body:
            shutil.copyfileobj(body, file)
    if file.tell() < max(size, 1):
        raise EOFError(f"the transfer was cut off after {file.tell():,} bytes")
