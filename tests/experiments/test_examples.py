"""The examples of docs/extending.md, and the notebooks, run as they stand."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import nbformat
import networkx as nx
import pytest
from nbclient import NotebookClient

import gpm

ROOT = Path(__file__).parents[2]


def test_extending(run):
    page = (ROOT / "docs" / "extending.md").read_text()
    for name, text in re.findall(r"`(mine/\S+)`:\n\n```\w+\n(.*?)```", page, re.DOTALL):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    lines = [line for block in re.findall(r"```sh\n(.*?)```", page, re.DOTALL) for line in block.splitlines()]
    for program, *arguments in map(shlex.split, lines):
        if program == "python":
            subprocess.run([sys.executable, *arguments], check=True)
        else:
            done = run(*arguments)
            assert done.succeeded, done.out

    scanned = [record for record in done.records if record.plan["intersect"] == "scan"]
    assert sorted(record.settings["task"] for record in scanned) == ["cliques", "triangles", "triangles"]
    (share,) = (record.answer for record in done.records if record.settings["task"] == "transitivity")
    assert share == pytest.approx(100 * nx.transitivity(nx.Graph(gpm.load("kron-5").edges.tolist())))


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda path: path.stem)
def test_notebook(path):
    notebook = NotebookClient(nbformat.read(path, as_version=4), timeout=900).execute()
    assert all(cell.outputs for cell in notebook.cells if cell.cell_type == "code")
