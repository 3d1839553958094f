"""The `gpm` command: it starts a worker, gets the jobs from Hydra, and runs them. Nothing here imports torch."""

import argparse
import gc
import io
import os
import sys
import time
from collections.abc import Sequence
from contextlib import closing
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING

from gpm.errors import GpmError
from gpm.experiments.text import printable

if TYPE_CHECKING:
    from gpm.experiments.sweep.worker import Worker

# Under torchrun, rank 0 prints an error that all ranks have, and torchrun then ends the others. A rank that is still
# alive after this long has an error of its own, and prints it.
DEFER_SECONDS = 5

HELP = """\
gpm: exact graph pattern mining on GPUs

  gpm                                             4-cliques of a small generated graph
  gpm task=cliques task.k=5 data=graph.txt.gz     one job on a file, a generator (kron-20) or a name (com-orkut)
  gpm task=triangles task.per=vertex data=graph.csv output=triangles.csv
  gpm -m task.k=4,5 data=kron-18 plan.parallel=vertex,edge plan.subwarp=1,4,32     a sweep
  gpm -m task=triangles data=graphs/ plan.order=degree,degeneracy                  the same, over a folder or a glob
  gpm -m experiment=subwarp size=smoke            a preset; size is smoke, default or paper
  torchrun --nproc-per-node 8 -m gpm task.k=7 data=com-orkut                       one job on eight GPUs
  gpm -m experiment=tune task.k=6 data=kron-18    find the fastest plan, and save it for plan=FILE
  gpm-report results/subwarp                      its tables and figures

Tasks (task=NAME, task.ARGUMENT=VALUE):
{tasks}

Presets (-m experiment=NAME):
{presets}

Settings:
  plan.FIELD=VALUE   fix a choice, such as plan.order=degeneracy; the answer stays the same
  read.format, read.encoding, read.network, read.columns=[from,to], read.directed, read.num_vertices   how to read data
  output=FILE        write the full result as .txt, .tsv, .csv or .parquet
  solver=NAME        a baseline: igraph, networkit, networkx, torch-sparse or command
  repeats=N, time_limit=SECONDS, counters=true, expect=COUNT, check=true   how to measure and check
  checkpoint=DIR     where a long count or listing keeps its progress; by default with the records, and false is nowhere
  gpus=all           a sweep's jobs side by side, one on each GPU; hydra/launcher=slurm sends them to a cluster
  logger=MODE        W&B: offline (the default), online or none
  results=DIR        where records go (results)

Options:
  --config-dir DIR   a folder with your own tasks, presets, orders, intersections and rules
  --compile [9.0]    compile the default plans' kernels ahead of time, for this GPU or a compute capability
  --cfg job          print every setting and stop
  --hydra-help       Hydra's other options
"""


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command. Exits with 1 if a job failed, and with a message after a mistake."""
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):  # In a notebook it is not.
        sys.stdout.reconfigure(errors="backslashreplace")
    parser = argparse.ArgumentParser("gpm", add_help=False, allow_abbrev=False)
    parser.add_argument("-h", "--help", action="store_true")
    parser.add_argument("-cd", "--config-dir", type=Path)
    parser.add_argument("--compile", type=float, nargs="*")
    options, _ = parser.parse_known_args(arguments)
    if options.help:
        tasks, presets = (_list(group, options.config_dir) for group in ("task", "experiment"))
        print(printable(HELP.format(tasks=tasks, presets=presets)))
        return

    from gpm.experiments.sweep.worker import Worker

    try:
        if options.compile is not None:
            from gpm.experiments.cli.compile import compile_all

            return compile_all(options.compile)
        with closing(Worker()) as worker:
            worker.start()  # It imports torch while this process imports Hydra and W&B.
            succeeded = run(arguments, worker)
    except (GpmError, OSError) as error:
        from gpm.experiments.measure.teams import RANK

        if RANK:
            time.sleep(DEFER_SECONDS)
        sys.exit(f"gpm{f' (worker {RANK})' * bool(RANK)}: {printable(error)}")
    except KeyboardInterrupt:
        print("gpm: stopped; the same command goes on from the last finished job or checkpoint", file=sys.stderr)
        sys.exit(130)
    gc.freeze()  # The garbage collections at exit would take a quarter of a second.
    if not succeeded:
        sys.exit(1)


def run(arguments: list[str], worker: "Worker") -> bool:
    """Run each preset that the arguments name, or their one job or sweep. Returns whether every job succeeded."""
    from gpm.experiments.cli import config
    from gpm.experiments.cli.arguments import invocations
    from gpm.experiments.sweep.session import Session

    os.environ["HYDRA_FULL_ERROR"] = "1"  # Hydra then raises its errors, and `main` shows them in one line.
    succeeded = True
    for typed in invocations(arguments):
        session = Session(worker)
        if invocation := config.compose(typed, session.try_job):
            session.run(invocation)
        succeeded &= session.finish()
    return succeeded


def _list(group: str, config_dir: Path | None) -> str:
    """The options of a config group, each with the comment that opens its file."""
    folders = [Path(str(files("gpm.conf"))), *filter(None, [config_dir])]
    lines = []
    for path in sorted((path for folder in folders for path in folder.glob(f"{group}/*.yaml")), key=lambda p: p.stem):
        comments = [line[1:].strip() for line in path.read_text().splitlines()[:2] if line.startswith("#")]
        lines.append(f"  {path.stem:24}{next((text for text in comments if '@package' not in text), '')}")
    return "\n".join(lines)
