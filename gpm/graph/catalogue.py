"""Public graphs by name, with their known counts. A file is downloaded from SNAP when its name is first loaded."""

import gzip
import os
import shutil
import zlib
from pathlib import Path
from typing import IO, NamedTuple

from gpm.errors import InputError
from gpm.runtime.files import cache_folder, replacing

SNAP = "https://snap.stanford.edu/data/"
TIMEOUT = 30  # seconds of silence from the server
KEYS = ("edges", "triangles", "cliques-4", "cliques-5", "maximal-cliques")


class Entry(NamedTuple):
    file: str
    """The address, below SNAP's or a mirror's."""
    counts: dict[str, int]
    """Those of KEYS that are known for the simple undirected graph."""


def _entry(name: str, *counts: int | None, file: str | None = None) -> tuple[str, Entry]:
    usual = f"bigdata/communities/{name}.ungraph.txt.gz" if name.startswith("com-") else f"{name}.txt.gz"
    return name, Entry(file or usual, {key: n for key, n in zip(KEYS, counts, strict=False) if n is not None})


# docs/graphs.md gives the sources. The maximal cliques published for pokec, orkut and friendster are left out:
# they were counted on copies with one more vertex, which is itself a maximal clique.
CATALOGUE = dict(
    [
        _entry("CollegeMsg", 13_838, 14_319, 5_389, 939, 12_462),
        _entry("ca-GrQc", 14_484, 48_260, 329_297, 2_215_500, 3_906),
        _entry("email-Eu-core", 16_064, 105_461, 423_750, 1_222_005, 42_728),
        _entry("facebook_combined", 88_234, 1_612_010, None, None, 869_325_383),
        _entry("wiki-Vote", 100_762, 608_389, 2_077_903, 4_514_137, 459_002),
        _entry("ca-HepPh", 118_489, 3_358_499, 150_281_372, 6_491_049_885, 14_939),
        _entry("soc-Epinions1", 405_740, 1_624_481, 5_803_397, 17_417_432, 1_775_065),
        _entry("loc-gowalla", 950_327, 2_273_138, 6_086_852, 14_570_875, 1_212_679, file="loc-gowalla_edges.txt.gz"),
        _entry("com-amazon", 925_872, 667_129),
        _entry("com-dblp", 1_049_866, 2_224_385, 16_713_192),
        _entry("com-youtube", 2_987_624, 3_056_386),
        _entry("wiki-Talk", 4_659_565, 9_203_519, None, None, 86_333_306),
        _entry("as-skitter", 11_095_298, 28_769_868, None, None, 37_322_355),
        _entry("cit-Patents", 16_518_947, 7_515_023, 3_501_071),
        _entry("soc-pokec-relationships", 22_301_964, 32_557_458),
        _entry("com-lj", 34_681_189, 177_820_130, 5_216_918_441, 246_378_629_120),
        _entry("soc-LiveJournal1", 42_851_237, 285_730_264, 9_933_532_019, 467_429_836_174),
        _entry("com-orkut", 117_185_083, 627_584_181, 3_221_946_137, 15_766_607_860),
        _entry("com-friendster", 1_806_067_135, 4_173_724_142, 8_963_503_263, 21_710_817_218),
    ]
)


def fetch(name: str) -> Path:
    """The file of a catalogue graph. A download is kept only if it is complete and its archive is sound."""
    if name not in CATALOGUE:
        raise InputError(f"{name!r} is not in the catalogue, which has {', '.join(CATALOGUE)}")
    file = CATALOGUE[name].file
    path = cache_folder() / "downloads" / Path(file).name
    if path.is_file():
        return path
    from http.client import HTTPException

    url = f"{(os.environ.get('GPM_MIRROR') or SNAP).rstrip('/')}/{file}"
    try:
        with replacing(path) as part:
            _download(url, part, name)
            part.seek(0)
            with gzip.open(part) as archive:
                archive.seek(0, os.SEEK_END)  # reads all of it, and so compares its checksum
    except (OSError, EOFError, ValueError, HTTPException, zlib.error) as error:
        raise InputError(f"cannot download {name}: {error}. Try again, or get {url} and save it as {path}") from error
    return path


def _download(url: str, file: IO[bytes], name: str) -> None:
    from urllib.request import urlopen

    from tqdm import tqdm

    with urlopen(url, timeout=TIMEOUT) as response:
        size = int(response.headers.get("Content-Length", 0))
        with tqdm.wrapattr(response, "read", total=size or None, desc=name, disable=None, leave=False) as body:
            shutil.copyfileobj(body, file)
    if file.tell() < max(size, 1):
        raise EOFError(f"the transfer was cut off after {file.tell():,} bytes")
