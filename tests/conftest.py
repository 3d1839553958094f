"""Fixtures for the whole suite. Tests marked `gpu` are skipped without one."""

import json
import os
from pathlib import Path

import pytest
import torch


def pytest_collection_modifyitems(items):
    for item in items:
        if "gpu" in item.keywords and not torch.cuda.is_available():
            item.add_marker(pytest.mark.skip(reason="needs a GPU"))


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    """No test touches the user's cache of graphs."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GPM_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(autouse=True)
def _share_the_gpu():
    """PyTorch keeps what a test has freed, and a dozen of pytest's workers would so fill the device."""
    yield
    if torch.cuda.memory_reserved() > 2**29:
        torch.cuda.empty_cache()


@pytest.fixture(scope="session")
def data_dir():
    """A folder of public graphs with independent answers, which the project does not ship."""
    if "GPM_TEST_DATA" not in os.environ:
        pytest.skip("GPM_TEST_DATA is not set")
    return Path(os.environ["GPM_TEST_DATA"])


@pytest.fixture(scope="session")
def answers(data_dir):
    return json.loads((data_dir / "answers.json").read_text())
