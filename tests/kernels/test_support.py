"""Which machines use their GPU. PyTorch and NVIDIA's driver are mocked."""

import os
import subprocess
import sys
from types import SimpleNamespace

import pytest
import torch

import gpm
from gpm.kernels.front import support
from gpm.runtime import device


def python(script, **environment):
    done = subprocess.run([sys.executable, "-c", script], env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-2000:]
    return done


@pytest.fixture
def machine(monkeypatch):
    def install(capabilities, built_for=("sm_50", "sm_90a", "compute_120"), started=True):
        def count(out):
            if started:
                out[0] = len(capabilities)

        driver = SimpleNamespace(
            cuDeviceGetCount=count,
            cuDeviceGet=lambda out, ordinal: out.__setitem__(0, ordinal),
            cuDeviceGetAttribute=lambda out, number, gpu: out.__setitem__(0, capabilities[gpu][number - 75]),
        )
        monkeypatch.setattr(support.ctypes, "CDLL", lambda _: driver)
        monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
        monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: list(built_for))
        monkeypatch.setattr(torch.cuda, "device_count", lambda: len(capabilities))
        monkeypatch.setattr(torch.cuda, "get_device_capability", capabilities.__getitem__)
        monkeypatch.setattr(device, "INTERPRETED", False)

    device._usable_gpu.cache_clear()
    yield install
    device._usable_gpu.cache_clear()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("capability", [(7, 0), (7, 5), (9, 0), (12, 0)])
def test_a_recent_gpu_is_used(machine, capability):
    machine([capability])
    assert support.has_usable_gpu()
    assert device.pick_device("cuda:0") == torch.device("cuda:0")


@pytest.mark.parametrize(
    ("capability", "built_for", "message"),
    [((6, 1), ["sm_50"], "6.1, and the kernels need 7.0"), ((7, 0), ["sm_100", "sm_75"], "PyTorch needs 7.5")],
)
def test_an_old_gpu_is_passed_over_with_a_warning(machine, capability, built_for, message):
    machine([capability], built_for)
    with pytest.warns(RuntimeWarning, match=message):
        assert not support.has_usable_gpu()


@pytest.mark.parametrize(("capabilities", "started"), [([(6, 1), (8, 6)], True), ([(6, 1)], False)])
def test_an_old_gpu_that_the_import_did_not_rule_out_is_refused(machine, capabilities, started):
    machine(capabilities, started=started)
    assert support.has_usable_gpu()
    with pytest.raises(gpm.InputError, match=r"6\.1.*CUDA_VISIBLE_DEVICES"):
        device.pick_device("cuda:0")


def test_a_rocm_build_counts_on_the_cpu_after_one_warning():
    script = """
import torch
torch.version.hip, torch.cuda.is_available = "6.4", lambda: True
import gpm
print(gpm.count_triangles(gpm.load([(0, 1), (1, 2), (0, 2)])), gpm.load("kron-3").device)
"""
    done = python(script)
    assert done.stdout.split() == ["1", "cpu"]
    assert done.stderr.count("ROCm build") == 1


def test_only_a_native_bit_product_is_fast():
    script = """
from types import SimpleNamespace
from gpm.kernels.front import gpu
gpu._properties = lambda major: SimpleNamespace(major=major)
for has in gpu.has_bit_product, gpu.has_fast_bit_product:
    print(list(filter(has, [7, 8, 9, 10, 12])))
"""
    assert python(script).stdout.splitlines() == ["[8, 9, 10, 12]", "[8, 9]"]


@pytest.mark.gpu
def test_importing_reads_the_capability_without_initialising_cuda():
    script = """
import gpm, torch
from gpm.kernels.front import support
gpm.count_cliques
assert not torch.cuda.is_initialized()
assert support._capabilities()[0] == torch.cuda.get_device_capability(0)
"""
    python(script)


def test_threads_can_make_their_first_calls_at_once():
    script = """
from concurrent.futures import ThreadPoolExecutor
import gpm

pairs = [(u, v) for u in range(7) for v in range(u)]
jobs = [
    lambda: gpm.count_cliques(gpm.load(pairs), 5),
    lambda: gpm.count_triangles(gpm.load(pairs)),
    lambda: gpm.count_maximal_cliques(gpm.load(pairs)),
    lambda: gpm.count_subgraphs(gpm.load(pairs), "cycle4"),
    lambda: gpm.skyline([[1, 2], [2, 1], [3, 3]]).sum(),
    lambda: len(set(gpm.propagate_labels(gpm.load(pairs)).labels.tolist())),
]
with ThreadPoolExecutor(len(jobs)) as pool:
    print(*pool.map(lambda job: job(), 3 * jobs))
"""
    assert python(script).stdout.split() == 3 * ["21", "35", "1", "105", "2", "1"]
