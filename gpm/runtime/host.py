"""Arrays that are too large for the device, and sorting them through it."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from gpm.errors import BudgetError
from gpm.runtime.device import INTERPRETED
from gpm.runtime.files import cache_folder

HOST = torch.device("cpu")
RAM = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
ON_DISK = RAM // 4  # An array of more bytes is a file that the system pages in.
PINNED = RAM // 8  # Up to this many, it can be pinned, which makes its uploads several times faster.
KEY_BYTES = 96  # On the device, for a key being made and sorted while the last are still held.
MAX_KEYS = 1 << 26  # At once, if they travel through the host. More would be no faster.


def host_array(size: int, dtype: torch.dtype, pinned: bool = False, of: int = 0) -> Tensor:
    """Room on the host or on disk. It may be one piece `of` a larger number of bytes, which then decides."""
    nbytes = size * dtype.itemsize
    if not size or (pinned and not INTERPRETED and nbytes <= PINNED):
        return torch.empty(size, dtype=dtype, pin_memory=pinned and not INTERPRETED)
    if max(nbytes, of) <= ON_DISK:
        return torch.from_numpy(np.empty(nbytes, dtype=np.uint8)).view(dtype)  # NumPy asks for huge pages.
    try:
        cache_folder().mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=cache_folder()) as file:  # The mapping outlives the name.
            os.posix_fallocate(file.fileno(), 0, nbytes)  # A full disk would otherwise show as a bus error.
            return torch.from_file(file.name, shared=True, size=size, dtype=dtype)
    except OSError as error:
        raise BudgetError(
            f"no room for {nbytes:,} bytes in {cache_folder()}: {error.strerror}; GPM_CACHE names another folder"
        ) from error


def copy_to_host(target: Tensor, source: Tensor) -> Tensor:
    """Copy through a pinned buffer, from which torch copies on every core."""
    if source.is_cuda and not target.is_pinned():
        source = torch.empty(source.shape, dtype=source.dtype, pin_memory=True).copy_(source)
    return target.copy_(source)


def upload(pieces: list[Tensor], device: torch.device) -> Tensor:
    """Tensors, end to end on the device. Those on the host travel together through a pinned buffer."""
    if any(piece.is_cuda for piece in pieces):
        return torch.cat([piece.to(device) for piece in pieces])
    size = sum(map(len, pieces))
    staged = torch.empty((size, *pieces[0].shape[1:]), dtype=pieces[0].dtype, pin_memory=device != HOST)
    return torch.cat(pieces, out=staged).to(device)


def keys_at_once(budget: int, most: int = MAX_KEYS) -> int:
    """How many keys `sorted_blocks` may sort at a time."""
    return min(max(budget // KEY_BYTES, 64), most)


def sorted_blocks(chunks: Iterable[Tensor], size: int, device: torch.device, room: int = 0) -> Iterator[Tensor]:
    """The distinct int64 keys of all chunks, ascending, in blocks of up to about `size` on the device.

    Each chunk is sorted into a run. Runs wait on the device until they fill `room` bytes, and then on the host.
    Samples of the runs cut them all at the same keys, which are even, so that 2k and 2k + 1 stay together.
    """
    runs, held = [], 0
    for chunk in chunks:
        keys = torch.unique(chunk.to(device))
        held += keys.nbytes
        if held > room:
            keys = copy_to_host(host_array(len(keys), keys.dtype, of=held), keys)
        runs.append(keys if keys.untyped_storage().nbytes() <= keys.nbytes else keys.clone())  # Frees the sort's spare.
    if len(runs) < 2:
        yield from (upload([part], device) if held > room else part for part in runs)
        return
    step = max(size // (4 * len(runs)), 1)
    samples = torch.cat([run[::step].cpu() for run in runs]).sort().values
    splitters = samples[:: max(size // (2 * step), 1)][1:] & -2
    cuts = [[0, *torch.searchsorted(run, splitters.to(run.device)).tolist(), len(run)] for run in runs]
    for spans in zip(*map(pairwise, cuts), strict=True):
        yield torch.unique(upload([run[first:end] for run, (first, end) in zip(runs, spans, strict=True)], device))
