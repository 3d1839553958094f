"""The package as users get it: built as a wheel from a git URL, and run from outside the checkout."""

import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import igraph
import pytest

import gpm

ROOT = Path(__file__).parents[1]
SHIPPED = (".py", ".pyi", ".yaml", ".json", ".typed")
PIP = [sys.executable, "-m", "pip", "--quiet"]
OFFLINE = ["--no-deps", "--no-index"]
NETWORKX_TESTS = {
    "test_cluster": "TestTriangles or TestClustering or TestTransitivity or TestAverageClustering"
    " or TestGeneralizedDegree or TestSquareClustering or all_triangles",
    "test_pagerank": "TestPageRank",
    "test_core": "TestCore",
    "test_triads": "test_triadic_census and not random and not nodelist",
    "test_clique": "test_find_cliques or test_selfloops or test_directed or TestEnumerateAllCliques",
}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """A folder with `source`, its wheel, and `site`, where that is installed."""
    folder = tmp_path_factory.mktemp("built")
    source = folder / "source"
    shutil.copytree(ROOT, source, symlinks=True, ignore=shutil.ignore_patterns(".*", "build", "results", "*.egg-info"))
    for command in "init -q", "add .", "-c user.name=test -c user.email=test@example.org commit -qm test":
        subprocess.run(["git", *command.split()], cwd=source, check=True)
    subprocess.run(
        [*PIP, "wheel", *OFFLINE, "--no-build-isolation", "-w", folder, f"git+{source.as_uri()}"], check=True
    )
    subprocess.run([*PIP, "install", *OFFLINE, "--target", folder / "site", *folder.glob("gpm-*.whl")], check=True)
    return folder


def run(built, *command, **variables):
    environment = os.environ | {"PYTHONPATH": str(built / "site")} | variables
    done = subprocess.run(command, cwd=built, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout


def test_the_wheel_holds_the_whole_package_and_nothing_else(built):
    source, (wheel,) = built / "source", built.glob("gpm-*.whl")
    expected = {
        str(prefix / path.relative_to(source))
        for folder, prefix in [("gpm", Path()), *((name, Path("gpm")) for name in ("kernels", "conf", "experiments"))]
        for path in (source / folder).rglob("*")
        if path.suffix in SHIPPED
    }
    assert {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name} == expected


def test_the_main_job_runs(built):
    assert run(built, sys.executable, "-c", "import gpm; print(gpm.__file__)").startswith(str(built / "site"))
    cliques = len(igraph.Graph(gpm.load("kron-7").edges.tolist()).cliques(4, 4))
    assert re.search(rf"answer +{cliques:,}\n", run(built, built / "site" / "bin" / "gpm"))


def test_importing_networkx_does_not_import_torch(built):
    """Neither does a call on a small graph, although the backend has priority."""
    code = "import networkx as nx, sys; nx.triangles(nx.path_graph(3)); "
    code += "print('gpm' in nx.triangles.backends, 'gpm.networkx.backend' in sys.modules, 'torch' in sys.modules)"
    assert run(built, sys.executable, "-c", code, NETWORKX_BACKEND_PRIORITY="gpm") == "True True False\n"


def test_the_backend_passes_the_tests_of_networkx(built):
    """With no fallback, a call that the backend declines is an expected failure, and any other must be right."""
    modules = [
        f"networkx.algorithms{'.link_analysis' * (name == 'test_pagerank')}.tests.{name}" for name in NETWORKX_TESTS
    ]
    command = [sys.executable, "-m", "pytest", "-q", "--pyargs", *modules, "-k", " or ".join(NETWORKX_TESTS.values())]
    out = run(
        built, *command, NETWORKX_TEST_BACKEND="gpm", NETWORKX_FALLBACK_TO_NX="false", NETWORKX_BACKEND_PRIORITY=""
    )
    assert int(re.search(r"(\d+) passed", out)[1]) >= 20
