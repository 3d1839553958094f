"""The time limit, turns on the device, and compilation apart.

The interpreter never compiles, so a script compiles a real kernel for an H100, with a stand-in for the driver.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from gpm.experiments.measure.clock import Clock
from gpm.experiments.solvers import TimeLimit

COMPILE = """
import fcntl, json, time
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import triton
from triton.backends.compiler import GPUTarget

with patch("torch.cuda.is_available", return_value=True):
    import gpm
    from gpm.experiments.measure.clock import Clock
    from gpm.kernels.lanes import jit, tl
    from gpm.runtime import device
    from gpm.runtime.trace import phase

def device_is_free():
    with next(Path().glob("*.lock")).open() as other:
        try:
            fcntl.flock(other, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True

def load_binary(*_):
    free.append(device_is_free())
    time.sleep(1)
    return 1, 1, 0, 0, 1024

@jit
def double(x):
    return 2 * x

@jit
def apply(x, function: tl.constexpr):
    function(x)

free, device.INTERPRETED = [], True
triton.runtime.driver.set_active(SimpleNamespace(
    get_current_device=lambda: 0,
    get_current_stream=lambda _: 0,
    get_current_target=lambda: GPUTarget("cuda", 90, 32),
    launcher_cls=lambda *_: lambda *_: None,
    utils=SimpleNamespace(
        load_binary=load_binary, unload_module=lambda _: None, get_device_properties=lambda _: {"max_shared_mem": 2**16}
    ),
))
apply.warmup(2**40, double, grid=(1,))  # Triton imports its compiler on first use.
clock = Clock(0.5)
with clock.turn("test"), gpm.trace() as run, clock.compiling_apart(run.phases), clock.limited(), phase("search"):
    apply[(1,)](3, double)
    free.append(device_is_free())
with clock.compiling_apart() as warm:
    apply[(1,)](3, double)
print(json.dumps([run.phases, warm, [*free, device_is_free()], triton.knobs.compilation.listener]))
"""


def test_compiling_is_outside_the_phases_the_limit_and_the_turn(tmp_path):
    Path("script.py").write_text(COMPILE)
    environment = os.environ | {"TMPDIR": str(tmp_path), "TRITON_CACHE_DIR": str(tmp_path)}
    done = subprocess.run([sys.executable, "script.py"], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    phases, warm, free, listener = json.loads(done.stdout)
    assert phases["search"] < 0.5 and phases["compile"] > 1
    assert (warm, free, listener) == ({}, [True, False, True], None)


def test_a_call_that_overruns_is_refused():
    with pytest.raises(TimeLimit), Clock(0.01).limited():
        time.sleep(0.02)


@pytest.mark.gpu
def test_a_gpu_job_has_compilation_and_memory(run):
    (record,) = run("task=triangles", "data=kron-10", "plan.warps=8", "plan.subwarp=16", "repeats=2").records
    assert record.compile > 0
    assert (len(record.search), len(record.repeat)) == (2, 2)
    assert record.memory["peak"] > record.memory["scratch"] > 0
