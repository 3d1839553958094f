"""`gpm --compile`: fill Triton's cache with every kernel that the tasks' default plans can launch."""

import torch
from tqdm import tqdm
from triton import knobs
from triton.runtime import driver

from gpm.errors import GpmError, InputError
from gpm.kernels.front import variants
from gpm.kernels.front.compilers import Compilers, cores
from gpm.kernels.front.support import OLDEST_CAPABILITY
from gpm.runtime.device import INTERPRETED

BIT_PRODUCT_FROM = 80  # Older GPUs cannot compile the kernels for tensor cores, and no plan launches those there.


def compile_all(named: list[float]) -> None:
    """For the compute capabilities that are named, such as 9.0, or else for those of this machine's GPUs."""
    numbers = range(len(variants.recorded().variants))
    for capability in _capabilities(named):
        compilers, title = Compilers(capability, cores(), answers=True), f"compute capability {capability / 10}"
        assert compilers.process.stdout
        try:
            compilers.request(numbers)
            answers = [compilers.process.stdout.readline() for _ in tqdm(numbers, title, leave=False, disable=None)]
        finally:
            compilers.stop()
        if not all(answers):
            raise GpmError("the compiling processes ended early")
        errors = [answer.decode().strip() for answer in answers if answer.strip()]
        if errors and (capability >= BIT_PRODUCT_FROM or len(errors) == len(numbers)):
            raise GpmError(f"{len(errors):,} of {len(numbers):,} kernels did not compile for {title}; {errors[0]}")
        print(f"{len(numbers) - len(errors):,} kernels for {title} are in {knobs.cache.dir}")


def _capabilities(named: list[float]) -> list[int]:
    if not all(OLDEST_CAPABILITY[0] <= number < 20 for number in named):
        raise InputError(f"--compile takes compute capabilities from {OLDEST_CAPABILITY[0]}.0 on, such as 9.0")
    if INTERPRETED and not named:
        raise InputError("there is no GPU to compile for; name its compute capability, as in `gpm --compile 9.0`")
    if not INTERPRETED:
        driver.active.get_current_target()  # This builds Triton's own module for the driver.
    found = map(torch.cuda.get_device_capability, range(torch.cuda.device_count()))
    return sorted({round(10 * number) for number in named} or {10 * major + minor for major, minor in found})
