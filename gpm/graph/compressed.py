"""A graph whose neighbour lists are compressed, and its file."""

import json
import os
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gpm.errors import InputError
from gpm.graph.compress import CONTINUED, ChunkedLists, codebook, marks_in
from gpm.graph.vertices import Vertices
from gpm.kernels.labels.chunks import CHUNK, PAGE
from gpm.runtime.device import pick_device
from gpm.runtime.files import DAMAGE, Arrays, replacing

FORMAT = "gpm compressed graph"
VERSION = 1  # Raise it when the file, the pages or the codebook change, and go on reading the earlier versions.


@dataclass(eq=False, repr=False)
class CompressedGraph(Vertices):
    """Neighbour lists for label propagation, from `Graph.compress` or `CompressedGraph.load`.

    They are kept on the host. A call leaves as much of them on the device as its memory budget allows.

    >>> import gpm
    >>> packed = gpm.load([(u, v) for u in range(99) for v in range(u)]).compress()
    >>> packed.num_edges, packed.ratio > 10
    (4851, True)
    """

    lists: ChunkedLists
    _names: Tensor | np.ndarray
    directed: bool
    num_edges: int
    _indexes: dict[Hashable, Any] = field(default_factory=dict)

    @property
    def device(self) -> torch.device:
        return self.lists.offsets.device

    @property
    def nbytes(self) -> int:
        """The size of the lists, with their headers and offsets."""
        return self.lists.nbytes

    @property
    def ratio(self) -> float:
        """How many times larger 32-bit lists with 32-bit offsets are."""
        return 4 * (2 * self.num_edges + self.num_vertices + 1) / self.nbytes

    def save(self, path: str | os.PathLike) -> None:
        """Write a file for `CompressedGraph.load`. It replaces `path` only once it is complete."""
        other = self.ids.dtype == object
        about = {"format": FORMAT, "version": VERSION, "directed": self.directed, "edges": self.num_edges}
        try:
            text = json.dumps(about | {"chunks": len(self.lists.marks), "ids": self.ids.tolist() if other else None})
        except TypeError as error:
            raise InputError(f"only numbers, strings and tuples of them can be saved as ids: {error}") from error
        if (path := Path(path).expanduser()).is_dir():
            raise InputError(f"{path} is a folder; name a file")
        with replacing(path) as file:
            np.savez(
                file,
                about=np.frombuffer(text.encode(), dtype=np.uint8),
                ids=np.empty(0, dtype=np.int64) if other else self.ids,
                pages=self.lists.offsets.cpu().numpy(),
                words=self.lists.words.numpy(),
            )

    @classmethod
    def load(cls, path: str | os.PathLike, device: str | torch.device | None = None) -> "CompressedGraph":
        """Read what `save` wrote. The lists stay on the host until a call needs them."""
        target = pick_device(device)
        try:
            with Arrays(Path(path).expanduser()) as arrays:
                about = json.loads(arrays["about"].tobytes())
                if (about["format"], about["version"]) != (FORMAT, VERSION):
                    raise ValueError(f"it has format version {about['version']}, and this gpm reads {VERSION}")
                ids = arrays["ids"] if about["ids"] is None else np.fromiter(map(_as_id, about["ids"]), dtype=object)
                words, pages = torch.from_numpy(arrays["words"]), torch.from_numpy(arrays["pages"])
            marks = _checked_marks(words, pages, about["chunks"], len(ids), about["edges"])
            directed = about["directed"]
        except DAMAGE as error:
            raise InputError(f"cannot load {path} as a compressed graph: {error}") from error
        lists = ChunkedLists(words, pages.to(target), marks, codebook(directed, target))
        names = torch.from_numpy(ids).to(target) if ids.dtype == np.int64 else ids
        return cls(lists.on_host(), names, directed, about["edges"])

    def __repr__(self) -> str:
        return f"CompressedGraph({self.num_vertices:,} vertices, {self.num_edges:,} edges, {self.nbytes:,} bytes)"


def is_compressed_graph(path: Path) -> bool:
    """Whether a file has the arrays of a compressed graph."""
    with suppress(*DAMAGE), Arrays(path) as arrays:
        return "pages" in arrays and "words" in arrays
    return False


def _as_id(stored: Any) -> Hashable:
    """An id as it was before JSON made lists of its tuples."""
    return tuple(map(_as_id, stored)) if isinstance(stored, list) else stored


def _checked_marks(words: Tensor, pages: Tensor, chunks: int, vertices: int, edges: int) -> Tensor:
    """Read the chunks' marks, and refuse arrays that do not belong together. The archive's checksums find damage."""
    typed = (words.dtype, words.ndim, pages.dtype, pages.shape) == (
        torch.int32,
        1,
        torch.int64,
        (-(-chunks // PAGE) + 1,),
    )
    if not typed or pages[0] != 0 or pages[-1] != len(words) or (pages.diff() < PAGE).any():
        raise ValueError("its offsets do not match its pages")
    marks = marks_in(words, pages)[:chunks]
    if (marks != CONTINUED).sum() != vertices or marks.clamp(max=CHUNK).sum() != 2 * edges:
        raise ValueError("its pages do not match its vertices and edges")
    return marks
