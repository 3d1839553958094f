"""Cleaned graphs of large files, kept in the user's cache folder so that a second load skips parsing and cleaning.

An entry is an .npz file, whose checksums show damage. It records the format's version and a hash of its source.
The cache is only ever a short cut: an entry that is stale, damaged or cannot be written is passed over.
"""

import hashlib
import json
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np
import torch
import xxhash

from gpm.errors import InputError
from gpm.graph.cleaning import Dropped
from gpm.graph.graph import Graph
from gpm.runtime.files import Arrays, cache_folder, replacing

VERSION = 3  # Raise it when the entry changes, and whenever a reader would give another graph for the same file.
SMALLEST = 2**22  # A file of fewer bytes is read in a fraction of a second.
DEFAULT_GB = 16


def cached(source: Path, options: object, device: torch.device, build: Callable[[], Graph]) -> Graph:
    """The graph that `build` makes from a file with these options."""
    if not (limit := _limit()) or source.stat().st_size < SMALLEST:
        return build()
    state = _state(source)
    key = hashlib.sha256(ascii((str(source.resolve()), options)).encode()).hexdigest()
    entry = cache_folder() / "graphs" / f"{key}.npz"
    with suppress(Exception):  # Damage shows as errors of many kinds.
        if graph := _restore(entry, state, device):
            return graph
    graph = build()
    plain = graph.ids.dtype != object or set(map(type, graph.ids)) <= {str, int}  # JSON would not give others back.
    unlabelled = graph._labels is None and graph._edge_labels is None
    if plain and unlabelled and graph._edges.nbytes < limit and _state(source) == state:
        with suppress(OSError):  # There may be no room.
            _store(entry, state, graph)
            _trim(entry.parent, limit)
    return graph


def _limit() -> float:
    setting = os.environ.get("GPM_CACHE_GB") or DEFAULT_GB
    try:
        return float(setting) * 1e9
    except ValueError:
        raise InputError(f"GPM_CACHE_GB must be a number, not {setting!r}") from None


def _state(source: Path) -> list[int]:
    """The version and a hash of the whole file. Its times would not do: a write through a memory map may keep them."""
    with source.open("rb") as file:
        return [VERSION, int(hashlib.file_digest(file, xxhash.xxh3_128).hexdigest(), 16)]  # type: ignore[arg-type]


def _store(entry: Path, state: list[int], graph: Graph) -> None:
    other = graph.ids.dtype == object
    about = {"state": state, "directed": graph.directed, "dropped": graph.dropped}
    text = json.dumps(about | {"names": graph.ids.tolist() if other else None}).encode()
    with replacing(entry) as file:
        ids = np.empty(0, dtype=np.int64) if other else graph.ids
        loops = np.empty(0, dtype=np.int32) if graph._loops is None else graph._loops.cpu().numpy()
        np.savez(file, about=np.frombuffer(text, np.uint8), ids=ids, edges=graph._edges.cpu().numpy(), loops=loops)


def _restore(entry: Path, state: list[int], device: torch.device) -> Graph | None:
    with Arrays(entry) as arrays:
        about = json.loads(arrays["about"].tobytes())
        if about["state"] != state:
            return None
        edges, ids, loops = (torch.from_numpy(arrays[name]).to(device) for name in ("edges", "ids", "loops"))
    with suppress(OSError):
        os.utime(entry)
    names = ids if about["names"] is None else np.array(about["names"], dtype=object)
    return Graph(edges, names, about["directed"], Dropped(*about["dropped"]), _loops=loops if len(loops) else None)


def _trim(entries: Path, limit: float) -> None:
    """Delete the entries that were used longest ago, and in their turn what a killed process left half written."""
    total = 0
    for entry in sorted(entries.glob("[0-9a-f]" * 64 + ".npz*"), key=lambda path: -path.stat().st_mtime_ns):
        total += entry.stat().st_size
        if total > limit:
            entry.unlink(missing_ok=True)
