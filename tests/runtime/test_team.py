"""Workers that start again on a store that has outlived them, as under torchrun on several hosts."""

import os
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
import torch.distributed as dist

from gpm.errors import GpmError
from gpm.runtime.team import _fresh_prefix

WORKER = "import gpm\nwith gpm.team() as team:\n    print(team.gather(team.rank))"


@pytest.fixture
def port():
    """That of a store on the loopback interface, which stands for the one that torchrun's agent keeps."""
    listener = socket.create_server(("127.0.0.1", 0))
    port = listener.getsockname()[1]
    store = dist.TCPStore("127.0.0.1", port, is_master=True, master_listen_fd=listener.detach())
    yield store.port


def connect(port, seconds=60):
    return dist.TCPStore("127.0.0.1", port, timeout=timedelta(seconds=seconds))


def test_each_start_agrees_on_a_new_prefix(port):
    def start(ranks):
        with ThreadPoolExecutor(3) as pool:
            return set(pool.map(lambda rank: _fresh_prefix(connect(port), rank, len(ranks)), ranks))

    starts = [start(ranks) for ranks in ([0, 1, 2], [2, 1, 0], [0, 1], [1, 0, 2])]
    assert [len(prefixes) for prefixes in starts] == [1] * 4
    assert len(set.union(*starts)) == 4
    with pytest.raises(GpmError, match="not all of the 3 workers"):  # What the dead workers posted does not count.
        _fresh_prefix(connect(port, 1), 0, 3)


def test_hosts_that_have_counted_different_restarts_find_each_other(port):
    shared = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(port), "WORLD_SIZE": "2", "GLOO_SOCKET_IFNAME": "lo"}
    shared |= {"TORCHELASTIC_USE_AGENT_STORE": "True", "PYTHONPATH": os.pathsep.join(sys.path)}

    def worker(rank, restarts):
        environment = os.environ | shared | {"RANK": str(rank), "TORCHELASTIC_RESTART_COUNT": str(restarts)}
        return subprocess.run([sys.executable, "-c", WORKER], env=environment, capture_output=True, timeout=90).stdout

    with ThreadPoolExecutor(2) as pool:
        for restarts in (0, 0), (1, 0):
            assert list(pool.map(worker, (0, 1), restarts)) == [b"[0, 1]\n"] * 2
