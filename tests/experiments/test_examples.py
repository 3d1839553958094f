"""Every Python and shell block of the README and the manual, and the notebooks.

A page is followed from top to bottom in a folder of its own. A block that comes after "`NAME.py`:" or "`NAME.yaml`:" is
saved under that name. Large and downloaded data give way to small, and presets run at their smoke size. A shell line
whose comment says "on a GPU" is run only on one.
"""

import gzip
import os
import re
import shlex
import shutil
import subprocess
import sys
from itertools import combinations
from pathlib import Path

import nbformat
import networkx as nx
import pytest
import torch
from nbclient import NotebookClient

import gpm
from gpm.experiments import records
from gpm.experiments.report import command as report
from gpm.graph.catalogue import CATALOGUE

ROOT = Path(__file__).parents[2]
PAGES = [page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if "```" in page.read_text()]
BLOCK = re.compile(r"(?:`(\S+\.(?:py|yaml))`:\n\n)?^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
SMALLER = {
    r"\b(kron|social)-\d\d\b": r"\1-4",
    r"\b(indep|corr|anti)-\d{4,}-\d+": r"\1-100-4",
    rf"\b({'|'.join(CATALOGUE)})(?![\w.])": "kron-4",
    r"--nproc-per-node[ =]\S+": "--nproc-per-node 2",
}
# These install or test gpm itself, which test_installed.py and .ci/run do.
SET_UP = re.compile(r"python3 -m venv |\. |pip install |.*\bpytest\b")

EDGES = [*combinations(range(6), 2), (5, 6), (6, 7), (7, 0)]
ROWS = "".join(f"{u},{v},1\n" for u, v in EDGES)
FILES = {
    "payments.csv": "from,to,amount\n" + ROWS,
    "payments.csv.gz": "payer,payee,amount\n" + ROWS,
    "hotels.csv": "name,price,rating\nRitz,200,5\nInn,90,3\nPit,95,2\n",
    "CollegeMsg.txt.gz": "".join(f"{time % 10} {time % 7} {time}\n" for time in range(6500)),
    "yeast.graph": "t 3 3\nv 0 0 2\nv 1 1 2\nv 2 1 2\ne 0 1\ne 1 2\ne 0 2\n",
    "query.graph": "t 2 1\nv 0 0 1\nv 1 1 1\ne 0 1\n",
    "count-cliques": '#!/bin/sh\necho "cliques: $(wc -l < "$1")"; echo search: 1.0 ms\n',
}
REPORTS = {"subwarp": ("results", "a100", "h100"), "suite": ("before", "after")}


def make_inputs(code):
    """What the code names. Any other text file that it loads is a small edge list."""
    plain = re.findall(r"""(?:data=|load\(")([\w-]+\.txt(?:\.gz)?)""", code)
    for name, text in (dict.fromkeys(plain, "".join(f"{u} {v}\n" for u, v in EDGES)) | FILES).items():
        if name in code:
            Path(name).write_bytes(gzip.compress(text.encode()) if name.endswith(".gz") else text.encode())
            Path(name).chmod(0o755)
    for name, folders in REPORTS.items():
        for folder in (f"{folder}/{name}" for folder in folders if f"{folder}/{name}" in code):
            shutil.copytree(ROOT / "docs" / "results" / name, folder)


def commands(block):
    for line in block.replace("\\\n", "").splitlines():
        if torch.cuda.is_available() or "on a GPU" not in line.partition(" #")[2]:
            parts = map(str.strip, line.partition(" #")[0].split("&&"))
            yield from (shlex.split(part) for part in parts if part and not SET_UP.match(part))


def execute(run, program, *arguments):
    if program == "gpm":
        given = {argument.partition("=")[0] for argument in arguments}
        brief = ["repeats=0", *["report.figure=none"] * ("-m" in given), *["size=smoke"] * ("experiment" in given)]
        brief = [setting for setting in brief if setting.partition("=")[0] not in given]
        no_cluster = ["--cfg", "hydra"] * ("hydra/launcher=slurm" in arguments)  # test_launchers.py goes further
        done = run(*arguments, *brief, *no_cluster)
        assert done.succeeded, done.out
    elif program == "gpm-report":
        report.main(arguments)
    else:
        torchrun = [sys.executable, "-m", "torch.distributed.run", "--local-addr", "127.0.0.1"]
        start = {"python": [sys.executable], "torchrun": torchrun}.get(program, ["env", program])
        subprocess.run([*start, *arguments], env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"}, check=True)


def follow(page, run):
    text = page.read_text()
    for pattern, smaller in SMALLER.items():
        text = re.sub(pattern, smaller, text)
    blocks, names = BLOCK.findall(text), {"gpm": gpm, "__name__": "__main__"}
    make_inputs("".join(code for _, _, code in blocks))
    for number, (name, language, code) in enumerate(blocks):
        if name and language != "sh":
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(code)
        elif language == "python":
            script = Path(f"block{number}.py").absolute()  # Triton compiles a kernel from its file.
            script.write_text(code)
            exec(compile(code, script, "exec"), names)
        elif language == "sh":
            for command in commands(code):
                execute(run, *command)
        else:
            assert language == "text", f"{page.name} has a block that is neither run nor saved:\n{code}"


@pytest.mark.parametrize("page", [page for page in PAGES if page.stem != "extending"], ids=lambda page: page.stem)
def test_page(page, run):
    if page.stem == "networkx" and "gpm" not in nx.triangles.backends:
        pytest.skip("NetworkX finds the backend only if gpm is installed")
    follow(page, run)


def test_extending(run):
    follow(ROOT / "docs" / "extending.md", run)
    stored = [record for folder in Path("results").iterdir() for record in records.read(folder)]
    scanned = [record for record in stored if record.plan.get("intersect") == "scan"]
    assert sorted(record.settings["task"] for record in scanned) == ["cliques", "triangles", "triangles"]
    assert [record.status for record in stored if record.settings["task"] == "heaviest"] == ["ok", "ok"]
    (share,) = (record.answer for record in stored if record.settings["task"] == "transitivity")
    assert share == pytest.approx(100 * nx.transitivity(nx.Graph(gpm.load("kron-5").edges.tolist())))


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda path: path.stem)
def test_notebook(path):
    notebook = NotebookClient(nbformat.read(path, as_version=4), timeout=900).execute()
    assert all(cell.outputs for cell in notebook.cells if cell.cell_type == "code")
