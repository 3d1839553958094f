"""One way in for every source of a graph."""

import glob
import os
from pathlib import Path
from typing import Any

import numpy as np
import torch

from gpm.errors import InputError
from gpm.graph import generators
from gpm.graph.graph import Graph
from gpm.runtime.device import pick_device
from gpm.runtime.trace import phase


def load(
    source: Any,
    directed: bool = False,
    num_vertices: int | None = None,
    device: str | torch.device | None = None,
    format: str | None = None,
    columns: tuple[str | int, str | int] | None = None,
) -> Graph:
    """Read a graph and clean it on the device."""
    if isinstance(source, Graph):
        return source
    device = pick_device(device)
    with phase("read"):
        if isinstance(source, str | os.PathLike):
            path = locate(os.fspath(source))
            if path is None:
                source = generators.generate(os.fspath(source), device)
            elif path.suffix == ".npz":
                with np.load(path) as arrays:
                    source, num_vertices = arrays["edges"], int(arrays["n"])
            else:
                source = np.loadtxt(path, dtype=np.int64, usecols=(0, 1), ndmin=2)
        pairs = torch.as_tensor(source, device=device) if len(source) else torch.empty(0, 2, device=device).long()
    names = None if num_vertices is None else torch.arange(num_vertices, device=device)
    return Graph.from_pairs(pairs, names, directed)


def locate(source: str) -> Path | None:
    """The file behind a path or a name, or None for a generator."""
    if (path := Path(source).expanduser()).is_file():
        return path
    if generators.NAME.fullmatch(source):
        return None
    for folder in filter(None, os.environ.get("GPM_DATA", "").split(os.pathsep)):
        for path in sorted(Path(folder).glob(f"{glob.escape(source)}.*")):
            return path
    raise InputError(f"{source} is not a file or a known graph")
