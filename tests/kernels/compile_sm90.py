"""Compile every kernel for an H100, which needs no GPU. The interpreter accepts some kernels that do not compile.

Run as a script: the GPU front end must be chosen before gpm is imported. Launches compile and do not run, so
the files in launches/ call each launcher on small tensors of the right types. Arguments choose among those files;
without any, it fails if some `jit` function was never compiled.
"""

import importlib
import pkgutil
import re
import runpy
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import triton
from triton.backends.compiler import GPUTarget
from triton.runtime.jit import JITFunction

with patch("torch.cuda.is_available", return_value=True):
    import gpm.kernels
    from gpm.kernels.front import gpu
    from gpm.runtime import device

compiled = []


def compile_only(function, grid):
    return lambda *args, **options: compiled.append(function.run(*args, grid=grid, warmup=True, **options))


def jit_functions():
    for found in pkgutil.walk_packages(gpm.kernels.__path__, "gpm.kernels."):
        if not found.name.endswith("interpreter"):
            module = importlib.import_module(found.name)
            yield from (value for value in vars(module).values() if isinstance(value, JITFunction))


def pretend():
    """From now on, a launch compiles for an H100 and does not run."""
    h100 = SimpleNamespace(
        get_current_device=lambda: 0,
        get_current_stream=lambda _: 0,
        get_current_target=lambda: GPUTarget("cuda", 90, 32),
    )
    triton.runtime.driver.set_active(h100)
    JITFunction.__getitem__ = compile_only
    gpu._properties = lambda _: SimpleNamespace(multi_processor_count=132, major=9)
    device.INTERPRETED = True


def main():
    pretend()
    for path in sys.argv[1:] or sorted(Path(__file__).parent.glob("launches/*.py")):
        runpy.run_path(str(path))["launch"]()
    assert all(kernel.asm["cubin"] for kernel in compiled)
    sources = "".join(kernel.asm["source"] for kernel in compiled)
    missed = {
        f"{function.module}.{function.__name__}"
        for function in jit_functions()
        if not re.search(rf'@"?({function.module}\.{function.__name__}__|{function.__name__}\()', sources)
    }
    assert sys.argv[1:] or not missed, f"never compiled: {sorted(missed)}"
    print(f"compiled {len({kernel.hash for kernel in compiled})} kernels for sm_90")


if __name__ == "__main__":
    main()
