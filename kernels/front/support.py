"""Whether the kernels can run on this machine's GPUs.

Nothing here initialises PyTorch's CUDA state, so a process may still fork its workers after importing gpm.
"""

import ctypes
import re
import warnings

import torch

# The kernels' relaxed atomics need Volta. A build of PyTorch may need a later GPU.
OLDEST_CAPABILITY = (7, 0)
MAJOR, MINOR = 75, 76  # These are the driver's CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR and _MINOR.


def has_usable_gpu() -> bool:
    """Whether some GPU can run the kernels. If there are GPUs and none can, a warning says why."""
    if not torch.cuda.is_available():
        return False
    if torch.version.hip:
        reason = "this is a ROCm build of PyTorch, and the kernels are written for NVIDIA's GPUs"
    else:
        capabilities = _capabilities()
        if not capabilities or not (reason := why_too_old(max(capabilities))):
            return True
    warnings.warn(
        f"gpm cannot use the GPU: {reason}. It computes on the CPU instead, with the same answers but far more slowly.",
        RuntimeWarning,
        stacklevel=2,
    )
    return False


def why_too_old(capability: tuple[int, int]) -> str:
    """Why a GPU of this compute capability cannot be used, or nothing if it can."""
    built_for = [divmod(int(number), 10) for number in re.findall(r"\d+", " ".join(torch.cuda.get_arch_list()))]
    needed = max(OLDEST_CAPABILITY, min(built_for, default=OLDEST_CAPABILITY))
    if capability >= needed:
        return ""
    who = "the kernels need" if needed == OLDEST_CAPABILITY else "this build of PyTorch needs"
    return f"its compute capability is {capability[0]}.{capability[1]}, and {who} {needed[0]}.{needed[1]} or later"


def _capabilities() -> list[tuple[int, int]]:
    """The compute capabilities of the visible GPUs, from the driver that `torch.cuda.is_available` has started.

    With PYTORCH_NVML_BASED_CUDA_CHECK=1 it has not, and the list is empty. `pick_device` then checks the GPU later.
    """
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return []
    count, device, value = (ctypes.pointer(ctypes.c_int()) for _ in range(3))

    def attribute(ordinal: int, number: int) -> int:
        driver.cuDeviceGet(device, ordinal)
        driver.cuDeviceGetAttribute(value, number, device[0])
        return value[0]

    driver.cuDeviceGetCount(count)  # A driver that has not been started leaves the count at zero.
    return [(attribute(ordinal, MAJOR), attribute(ordinal, MINOR)) for ordinal in range(count[0])]
