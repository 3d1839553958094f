"""Keep these tests away from the user's cache, data folders and network."""

import socket

import pytest


@pytest.fixture(autouse=True)
def cache_dir(tmp_path, monkeypatch):
    monkeypatch.setenv("GPM_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("GPM_CACHE_GB", raising=False)
    monkeypatch.delenv("GPM_DATA", raising=False)
    with socket.socket() as closed:  # bound and not listening, so it refuses
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("GPM_MIRROR", f"http://127.0.0.1:{closed.getsockname()[1]}")
        yield tmp_path / "cache"


@pytest.fixture
def write(tmp_path):
    """Save text or bytes, exactly as given, and return the path."""

    def write(contents, name="graph.txt"):
        path = tmp_path / name
        path.write_bytes(contents if isinstance(contents, bytes) else contents.encode())
        return path

    return write


@pytest.fixture
def edges_of():
    """A graph's edges in the user's ids, as a set."""
    return lambda graph: set(map(tuple, graph.ids[graph.edges.cpu().numpy()].tolist()))
