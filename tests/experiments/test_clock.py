"""Compilation apart and turns on the device, with a stand-in for the compiler, which the interpreter never calls."""

import fcntl
import tempfile
import time

import pytest
from triton.runtime import JITFunction

import gpm
from gpm.experiments.clock import Clock, TimeLimit
from gpm.runtime.trace import phase


def test_compiling_is_outside_the_phases_the_limit_and_the_turn(monkeypatch, tmp_path):
    def device_is_free():
        with next(tmp_path.glob("*.lock")).open() as other:
            try:
                fcntl.flock(other, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return False
            return True

    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(JITFunction, "_do_compile", lambda: time.sleep(0.6) or device_is_free())
    clock = Clock(0.5)
    with clock.turn("test"), clock.compiling_apart(), gpm.trace() as run, clock.limited(), phase("search"):
        assert JITFunction._do_compile()
        assert not device_is_free()
    assert run.phases["search"] < 0.5 < run.phases["compile"]
    assert device_is_free()


def test_a_call_that_overruns_is_refused():
    with pytest.raises(TimeLimit), Clock(0.01).limited():
        time.sleep(0.02)


@pytest.mark.gpu
def test_a_gpu_job_has_compilation_and_memory(run):
    (record,) = run("task=triangles", "data=kron-10", "plan.warps=8", "plan.subwarp=16", "repeats=2").records
    assert record.compile > 0
    assert record.memory["peak"] > record.memory["scratch"] > 0
