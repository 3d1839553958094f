"""The `gpm` command: starts a worker, gets its jobs from Hydra, and runs a session. Nothing here imports torch."""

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

if TYPE_CHECKING:
    from gpm.experiments.worker import Worker

# Under torchrun, the first process explains an error that all have. Another that is still alive after this long has
# one of its own.
DEFER_SECONDS = 5

HELP = """\
gpm: exact graph pattern mining on GPUs

  gpm                                             4-cliques of a small generated graph
  gpm task=cliques task.k=5 data=graph.txt.gz     one job on a file, a generator (kron-20) or a name (com-orkut)
  gpm task=triangles task.per=vertex data=graph.csv output=triangles.csv
  gpm -m task.k=4,5 data=kron-18 plan.parallel=vertex,edge plan.subwarp=1,4,32     a sweep
  gpm -m experiment=subwarp size=smoke            a preset; size is smoke, default or paper
  torchrun --nproc-per-node 8 -m gpm task.k=7 data=com-orkut                       one job on eight GPUs
  gpm-report results/subwarp                      its tables and figures

Tasks (task=NAME, task.ARGUMENT=VALUE):
{tasks}

Presets (-m experiment=NAME):
{presets}

Settings:
  plan.FIELD=VALUE   fix a choice, such as plan.order=degeneracy; the answer stays the same
  read.format, read.encoding, read.columns=[from,to], read.directed, read.num_vertices   how to read data
  output=FILE        write the full result as .txt, .tsv, .csv or .parquet
  solver=NAME        a baseline: igraph, networkit, networkx, torch-sparse or command
  repeats=N, time_limit=SECONDS, counters=true, expect=COUNT   how to measure and check
  checkpoint=DIR     where a long count or listing keeps its progress; by default with the records, and false is nowhere
  gpus=all           a sweep's jobs side by side, one on each GPU; hydra/launcher=slurm sends them to a cluster
  logger=MODE        W&B: offline (the default), online or none
  results=DIR        where records go (results)

Options:
  --config-dir DIR   a folder with your own tasks, presets and intersections
  --cfg job          print every setting and stop
  --hydra-help       Hydra's other options
"""


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command. Exits with 1 if a job failed, and with a message after a mistake."""
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):  # A notebook's is not.
        sys.stdout.reconfigure(errors="backslashreplace")
    parser = argparse.ArgumentParser("gpm", add_help=False, allow_abbrev=False)
    parser.add_argument("-h", "--help", action="store_true")
    parser.add_argument("-cd", "--config-dir", type=Path)
    options, _ = parser.parse_known_args(arguments)
    if options.help:
        print(HELP.format(tasks=_list("task", options.config_dir), presets=_list("experiment", options.config_dir)))
        return

    from gpm.experiments.worker import Worker

    try:
        with closing(Worker()) as worker:
            worker.start()  # it imports torch while this process imports Hydra and W&B
            succeeded = run(arguments, worker)
    except (GpmError, OSError) as error:
        from gpm.experiments.teams import RANK

        if RANK:
            time.sleep(DEFER_SECONDS)
        sys.exit(f"gpm{f' (worker {RANK})' * bool(RANK)}: {error}")
    except KeyboardInterrupt:
        print("gpm: stopped; the same command goes on from the last finished job or checkpoint", file=sys.stderr)
        sys.exit(130)
    gc.freeze()  # the collections at exit would take a quarter of a second
    if not succeeded:
        sys.exit(1)


def run(arguments: list[str], worker: "Worker") -> bool:
    """Run each preset that the arguments name, or their one job or sweep. Returns whether every job succeeded."""
    from gpm.experiments import config, session
    from gpm.experiments.arguments import invocations

    os.environ["HYDRA_FULL_ERROR"] = "1"  # so that errors come here, to be shown briefly
    succeeded = True
    for typed in invocations(arguments):
        if invocation := config.compose(typed):
            succeeded &= session.run(invocation, worker)
    return succeeded


def _list(group: str, config_dir: Path | None) -> str:
    """The options of a config group, each with the comment that opens its file."""
    folders = [Path(str(files("gpm.conf"))), *filter(None, [config_dir])]
    lines = []
    for path in sorted((path for folder in folders for path in folder.glob(f"{group}/*.yaml")), key=lambda p: p.stem):
        comments = [line[1:].strip() for line in path.read_text().splitlines()[:2] if line.startswith("#")]
        lines.append(f"  {path.stem:24}{next((text for text in comments if '@package' not in text), '')}")
    return "\n".join(lines)
