"""A folder of finished shards.

`job.json` names the graph and the query. Each run of each worker keeps one .npz file for each part of the job: the
shards that it has finished, and the sum of their results. A listing's results are in a file for each shard.
Every file is written beside its place, synced and then renamed, so a kill or a full disk leaves the last good one.
"""

import json
import os
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from gpm.errors import CheckpointError, InputError
from gpm.runtime.files import DAMAGE, Arrays, replacing

FORMAT = 1


class Progress(NamedTuple):
    """What one run of one worker has finished of one part."""

    name: str
    shards: list[tuple[int, int]]
    total: Any
    """An int, a Counter with int keys, or a tensor."""


@dataclass
class Checkpoint:
    folder: Path
    seconds: float
    resumed: bool = False
    """Whether a call has used shards that an earlier one finished."""
    expecting: bool = False
    """Whether the folder held shards when the call began, and the call has not looked for its own yet."""

    def declare(self, graph: str, query: str) -> None:
        """Take the folder for this job, or refuse it if it is another's."""
        path = self.folder / "job.json"
        if not path.exists():
            with self._writing(path) as file:
                file.write(json.dumps({"format": FORMAT, "graph": graph, "query": query}).encode())
        with _reading(path):
            job = json.loads(path.read_bytes())
            if job["format"] != FORMAT:
                cause = f"has format {job['format']}, and this gpm reads format {FORMAT}"
            elif job["graph"] != graph:
                cause = "is of another graph"
            else:
                cause = f"is of another query, {job['query']}" * (job["query"] != query)
        if cause:
            raise InputError(f"the checkpoint in {self.folder} {cause}; name another folder, or delete that one")
        self.expecting = any(self.folder.glob("*.npz"))
        for half_written in self.folder.glob("[0-9a-f]" * 16 + "-*.part"):
            half_written.unlink(missing_ok=True)

    def read(self, part: str) -> Iterator[Progress]:
        for path in sorted(self.folder.glob(f"{part}-*.npz")):
            with _reading(path), Arrays(path) as arrays:
                total = json.loads(arrays["total"].tobytes())
                if total is None:
                    total = torch.from_numpy(arrays["values"])
                elif isinstance(total, dict):
                    total = Counter({int(key): int(digits, 16) for key, digits in total.items()})
                else:
                    total = int(total, 16)
                shards = [(first, end) for first, end in arrays["shards"].tolist()]
            yield Progress(path.stem, shards, total)

    def write(self, progress: Progress) -> None:
        """Counts are hexadecimal, since Python limits the decimal digits that it converts."""
        total, text, values = progress.total, None, np.empty(0)
        if isinstance(total, Tensor):
            values = total.cpu().numpy()
        else:
            text = hex(total) if isinstance(total, int) else {key: hex(count) for key, count in total.items()}
        with self._writing(self.folder / f"{progress.name}.npz") as file:
            encoded = np.frombuffer(json.dumps(text).encode(), dtype=np.uint8)
            np.savez(file, shards=np.array(progress.shards), total=encoded, values=values)

    def spool(self, name: str, batches: Iterable[tuple[Tensor, ...]]) -> None:
        """Store a shard of a listing, as a ZIP file of .npy arrays."""
        with self._writing(self.folder / f"{name}.zip") as file, zipfile.ZipFile(file, "w") as archive:
            for number, batch in enumerate(batches):
                for place, tensor in enumerate(batch):
                    with archive.open(f"{number}/{place}.npy", "w", force_zip64=True) as member:
                        np.save(member, tensor.cpu().numpy())

    def replay(self, name: str) -> Iterator[tuple[Tensor, ...]]:
        path = self.folder / f"{name}.zip"
        with _reading(path), Arrays(path) as arrays:
            for number, size in Counter(member.partition("/")[0] for member in arrays).items():
                yield tuple(torch.from_numpy(arrays[f"{number}/{place}"]) for place in range(size))

    @contextmanager
    def _writing(self, path: Path) -> Iterator[IO[bytes]]:
        try:
            with replacing(path) as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise CheckpointError(
                f"cannot write the checkpoint in {self.folder}: {error.strerror or error}. "
                "What it held is whole, and the same job goes on from there"
            ) from error


current: ContextVar[Checkpoint | None] = ContextVar("checkpoint", default=None)


@contextmanager
def checkpoint(folder: str | os.PathLike, seconds: float = 30) -> Iterator[Checkpoint]:
    """Run the block's exact count or listing in shards of about `seconds`, and keep the finished ones in a folder.

    The same call with the same folder goes on from them; see docs/scale.md.

    >>> import gpm, tempfile
    >>> folder, graph = tempfile.TemporaryDirectory(), gpm.load([(0, 1), (1, 2), (0, 2)])
    >>> for _ in range(2):
    ...     with gpm.checkpoint(folder.name) as saved:
    ...         gpm.count_triangles(graph), saved.resumed
    (1, False)
    (1, True)
    """
    if isinstance(seconds, bool) or not isinstance(seconds, Real) or not float(seconds) > 0:
        raise InputError(f"a checkpoint's seconds must be a positive number, not {seconds!r}")
    saved = Checkpoint(Path(folder).expanduser().absolute(), seconds)
    token = current.set(saved)
    try:
        yield saved
    finally:
        current.reset(token)


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except DAMAGE as error:
        raise CheckpointError(f"{path} is missing, damaged or no checkpoint's; start again in a new folder") from error
