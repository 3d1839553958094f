"""Other programs as solvers, which the files in conf/solver/ name.

A baseline is a class. Its constructor takes the data and the job and converts the data, outside the timer. The method
that is named after the task is timed.
"""

from gpm.experiments.baselines.external import Command
from gpm.experiments.baselines.graphs import Igraph, Networkit, Networkx, TorchSparse

__all__ = ["Command", "Igraph", "Networkit", "Networkx", "TorchSparse"]
