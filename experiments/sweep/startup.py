"""Starting a worker quickly.

Importing torch, starting the GPU's driver and hashing Triton's files take about a second each, so they overlap.
"""

import ctypes
import gc
import os
import sys
from contextlib import suppress
from importlib import import_module
from threading import RLock, Thread

# Triton hashes its files a megabyte at a time and needs the GIL after each, so threads must switch often.
SWITCH_SECONDS = 1e-4


def warm_up() -> None:
    """Import the harness, while threads do the set-up that seldom needs the GIL."""
    gc.disable()  # The imports make a million objects and almost no garbage.
    usual = sys.getswitchinterval()
    sys.setswitchinterval(SWITCH_SECONDS)
    threads = _prepare_gpu()
    import_module("gpm.runtime.device")
    import_module("gpm.experiments.measure.harness")
    import_module("tqdm").tqdm.set_lock(RLock())  # tqdm's own lock is a semaphore, which a kill would leak.
    for thread in threads:
        thread.join()
    sys.setswitchinterval(usual)
    gc.freeze()
    gc.enable()


def _prepare_gpu() -> list[Thread]:
    """Start what the first launch would otherwise wait for, if this machine has NVIDIA's driver."""
    threads = []
    if os.environ.get("CUDA_VISIBLE_DEVICES") != "":
        with suppress(OSError, ImportError):
            os.environ.setdefault("CUDA_MODULE_LOADING", "LAZY")  # torch sets this too before it starts the driver.
            driver = ctypes.CDLL("libcuda.so.1")
            from triton.runtime.cache import triton_key

            threads = [Thread(target=driver.cuInit, args=(0,), daemon=True), Thread(target=triton_key, daemon=True)]
    for thread in threads:
        thread.start()
    return threads
