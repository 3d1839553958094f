"""The device that this process computes on: a GPU that can run the kernels, or else the CPU in Triton's interpreter."""

from contextlib import AbstractContextManager, nullcontext
from functools import cache

import torch

from gpm.errors import InputError
from gpm.kernels.front.support import why_too_old
from gpm.kernels.lanes import INTERPRETED as INTERPRETED

UPLOADING, DOWNLOADING, RECORDING = -1, -2, -3  # The numbers of side streams. Searches number theirs from zero.


def pick_device(device: str | torch.device | None = None) -> torch.device:
    """The device that a caller named, or the default. Kernels are built for one kind of device per process."""
    kind = "cpu" if INTERPRETED else "cuda"
    try:
        chosen = torch.device(kind if device is None else device)
    except RuntimeError as error:
        raise InputError(f"{device!r} is not a device; try {kind!r}") from error
    if chosen.type != kind:
        cause = "no GPU is in use" if INTERPRETED else "this process uses the GPU (CUDA_VISIBLE_DEVICES='' hides it)"
        raise InputError(f"cannot compute on {chosen}: {cause}")
    if INTERPRETED:
        return chosen
    return _usable_gpu(torch.cuda.current_device() if chosen.index is None else chosen.index)


@cache
def _usable_gpu(index: int) -> torch.device:
    """The GPU with this index. A machine may have an old GPU beside those that the kernels can run on."""
    device = torch.device("cuda", index)
    if index >= torch.cuda.device_count():
        raise InputError(f"cannot compute on {device}: there are {torch.cuda.device_count()} GPUs")
    if reason := why_too_old(torch.cuda.get_device_capability(index)):
        raise InputError(
            f"cannot compute on {device}: {reason}. Name another GPU in CUDA_VISIBLE_DEVICES, "
            "or set it to '' to compute on the CPU"
        )
    return device


def working_device(device: torch.device) -> torch.device:
    """The device that computes on data that lies here."""
    return device if INTERPRETED or device.type == "cuda" else pick_device()


def launching_on(device: torch.device) -> AbstractContextManager:
    """Make this the current device, which is where Triton launches."""
    if not INTERPRETED and device.type != "cuda":
        raise InputError("this job needs the whole graph on the GPU, and it is on the host; see docs/scale.md")
    return nullcontext() if INTERPRETED else torch.cuda.device(device.index)


@cache
def side_stream(device: torch.device, number: int) -> torch.Stream | None:
    """A stream on which a kernel runs beside others. The interpreter has none."""
    return None if INTERPRETED else torch.Stream(device)


def synchronize() -> None:
    """Wait for the work that has been launched."""
    if not INTERPRETED:
        torch.cuda.synchronize()


def to_device(values: list, dtype: torch.dtype, device: torch.device) -> torch.Tensor:
    """A few numbers on the device, without waiting for the work before them."""
    return torch.tensor(values, dtype=dtype).to(device, non_blocking=True)
