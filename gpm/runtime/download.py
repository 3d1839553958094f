"""Bringing results to the host at the speed of the bus.

That takes pinned memory, and a second copy out of it would take longer than the first. So the user gets the pinned
buffer itself. The system cannot swap such memory out, so once the user holds much of it, later results are copied after
all.
"""

import weakref

import numpy as np
import torch
from torch import Tensor

from gpm.runtime.device import DOWNLOADING, side_stream
from gpm.runtime.host import copy_to_host

# Estimates, in bytes. A smaller array is copied in no time, and the larger number holds a few batches of any listing.
LEAST_LENT, MOST_LENT = 1 << 18, 1 << 29


class Download:
    """A tensor on its way to the host, beside whatever is launched after it. Nothing may write to it meanwhile."""

    def __init__(self, tensor: Tensor) -> None:
        self._target = torch.empty(tensor.shape, dtype=tensor.dtype, pin_memory=tensor.is_cuda)
        self._arrival = None
        if copier := tensor.is_cuda and side_stream(tensor.device, DOWNLOADING):
            copier.wait_stream(torch.accelerator.current_stream(tensor.device))
            with copier:
                self._target.copy_(tensor, non_blocking=True)
            tensor.record_stream(copier)
            self._arrival = copier.record_event()
        else:
            self._target.copy_(tensor)

    def array(self) -> np.ndarray:
        """Wait for the copy. The array is the pinned buffer itself, which PyTorch reuses once it has been dropped."""
        if self._arrival:
            self._arrival.synchronize()
        array = self._target.numpy()
        if _lent.admit(array):
            return array
        own = np.empty_like(array)  # NumPy asks for huge pages, and torch copies on every core.
        torch.from_numpy(own).copy_(self._target)
        return own


class _Lent:
    """The arrays in pinned memory that callers still hold."""

    def __init__(self) -> None:
        self._sizes: dict[int, int] = {}

    def admit(self, array: np.ndarray) -> bool:
        """Count an array until it is dropped, unless too much would then be pinned."""
        if array.nbytes < LEAST_LENT or sum(self._sizes.copy().values()) + array.nbytes > MOST_LENT:
            return False
        self._sizes[id(array)] = array.nbytes
        weakref.finalize(array, self._sizes.pop, id(array))
        return True


_lent = _Lent()


def to_host(tensor: Tensor) -> np.ndarray:
    """A copy of a tensor, as an array."""
    if LEAST_LENT <= tensor.nbytes <= MOST_LENT:
        return Download(tensor).array()
    return tensor.to("cpu", copy=True).numpy() if tensor.nbytes < LEAST_LENT else _in_pieces(tensor)


def _in_pieces(tensor: Tensor) -> np.ndarray:
    """Through a buffer of bounded size, since pinning memory takes longer than filling it."""
    array, rows = np.empty(tensor.shape, tensor[:0].cpu().numpy().dtype), len(tensor) * MOST_LENT // 8 // tensor.nbytes
    for target, source in zip(torch.from_numpy(array).split(rows + 1), tensor.split(rows + 1), strict=True):
        copy_to_host(target, source)
    return array
