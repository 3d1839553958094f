"""Compiling side by side and ahead of time. The scripts compile for an H100 into an empty cache, and launch nothing."""

import os
import pty
import subprocess
import sys
from pathlib import Path

import pytest

from gpm.experiments.command import main
from gpm.kernels.front import variants

HERE = Path(__file__).parent
PRELUDE = """
import sys, time, torch
from triton import knobs
import compile_sm90
compile_sm90.pretend()
from gpm.kernels.front import compiling, variants
from gpm.kernels.graph.edges import arc_keys, degrees_if_clean
from gpm.kernels.lanes import expect

hits = []
knobs.compilation.listener = lambda cache_hit, **_: hits.append(cache_hit)
pairs = torch.tensor([[0, 1]], dtype=torch.int32)
"""


def python(script, folder, stderr=subprocess.PIPE):
    paths = os.pathsep.join([str(HERE.parents[1]), str(HERE), os.environ.get("PYTHONPATH", "")])
    environment = os.environ | {"PYTHONPATH": paths, "TRITON_CACHE_DIR": str(folder), "GPM_COMPILERS": "2"}
    done = subprocess.run(
        [sys.executable, "-c", PRELUDE + script], env=environment, stdout=subprocess.PIPE, stderr=stderr, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_default_plans_launch_only_recorded_variants():
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(HERE.parents[1]), os.environ.get("PYTHONPATH", "")])}
    done = subprocess.run(
        [sys.executable, HERE / "record_variants.py", "--check"], env=environment, capture_output=True
    )
    assert done.returncode == 0, done.stderr.decode()[-2000:]


def test_a_job_that_was_not_recorded_is_taken_for_the_last_of_its_kind():
    assert variants.likely("40-cliques") == variants.likely("12-cliques") != variants.likely("5-cliques")
    assert variants.likely("cliques(k=40)") and not variants.likely("a search of the user's own")


def test_a_miss_has_the_rest_of_the_job_compiled_by_other_processes(tmp_path):
    script = """
import os, pathlib
from unittest.mock import patch
from gpm.kernels.graph.csr import CSR
from gpm.kernels.graph.peel import peel
from gpm.kernels.ppr.repair import _repair
from gpm.kernels.ppr.push import _push_cells

if not os.fork():  # A key must not depend on what was hashed before it.
    _push_cells.cache_key
    print(_repair.cache_key, flush=True)
    os._exit(0)
os.wait()
print(_repair.cache_key)

degrees_if_clean(pairs, 2, False)
expect("core-numbers()")
assert not compiling._servers
arc_keys(pairs, pairs[0], True)
deadline = time.monotonic() + 100
while not list(pathlib.Path(knobs.cache.dir).glob("*/__grp___peel.json")) and time.monotonic() < deadline:
    time.sleep(0.05)
server = compiling._servers[90].process
compiling.stop()
assert server.poll() is not None
with patch("torch.Tensor.tolist", return_value=[1, 0]):
    peel(CSR(pairs[0], pairs[0, :1]))
print(hits)
"""
    key, other_key, hits = python(script, tmp_path).splitlines()
    assert key == other_key
    assert hits == "[False, False, True]"


def test_kernels_compile_whatever_becomes_of_the_other_processes(tmp_path):
    """The server cannot start; a process dies with the variant in hand; one never lets go of it."""
    script = """
import os
sys.executable, claim, compiling.QUIET_SECONDS = "/nowhere", compiling._claim, 0

def held_by_another(seconds):
    def held(variant):
        reader, writer = os.pipe()
        if not os.fork():
            with claim(variant):
                os.write(writer, b".")
                time.sleep(seconds)
                os._exit(1)
        os.read(reader, 1)
        return claim(variant)
    return held

expect("labels")
degrees_if_clean(pairs, 2, False)
compiling._claim, start = held_by_another(0.5), time.monotonic()
arc_keys(pairs, None, True)
assert time.monotonic() - start > 0.5
compiling._claim, compiling.LONGEST_WAIT = held_by_another(1), 0.1
arc_keys(pairs, pairs[0], True)
print(hits, len(compiling._servers))
"""
    screen, terminal = pty.openpty()
    assert python(script, tmp_path, terminal) == "[False, False, False] 0\n"
    assert b"compiling kernel 3" in os.read(screen, 4096)
    os.close(screen), os.close(terminal)


def test_the_command_fills_the_cache(tmp_path):
    script = """
from gpm.experiments.cli import compile
torch.cuda.get_device_capability = lambda: (8, 6)
expect("loading")
assert list(compiling._servers) == [86]  # An empty cache starts them before any launch.
compiling.stop()

numbers = variants.likely("loading")
compile.range = lambda count: numbers if count else ()
compile.compile_all([9.0])
compiling.start_early("loading")
for kind in torch.int32, torch.int64:
    degrees_if_clean(pairs.to(kind), 2, False)
print(hits, len(compiling._servers))
compiling.start_early("labels(rounds=20)")
print(hits, len(compiling._servers))
"""
    lines = python(script, tmp_path).splitlines()
    assert lines == [f"2 kernels for compute capability 9.0 are in {tmp_path}", "[True, True] 0", "[True, True] 1"]


def test_the_command_refuses_what_is_no_compute_capability():
    with pytest.raises(SystemExit, match=r"such as 9\.0"):
        main(["--compile", "90"])
