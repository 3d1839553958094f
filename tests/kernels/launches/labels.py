"""A launch of each pass of label propagation, over both forms of lists and every kind of table."""

from unittest.mock import patch

import torch

import gpm
from gpm.analytics import labels
from gpm.kernels.labels.sweep import CLASSES
from gpm.kernels.labels.tasks import sort_tasks
from gpm.kernels.lanes import jit


@jit
def doubled(state, vertex, neighbour, weight):
    return 2 * weight


def launch():
    # No kernel runs, so the host reads made-up numbers: one hub of three pieces, and no other task.
    with patch("gpm.analytics.labels.schedule.sort_tasks", made_up):
        propagate()


def made_up(marks, size, part_starts, hub_degree):
    with patch("torch.Tensor.tolist", return_value=[3 << 32 | 1, 599, 0, *[3] * CLASSES]):
        tasks = sort_tasks(marks, size, part_starts, hub_degree)
    tasks.degrees.fill_(1), tasks.hubs.degree.fill_(599)
    return tasks


def propagate():
    edges, ids = torch.tensor([(0, leaf) for leaf in range(1, 600)], dtype=torch.int32), torch.arange(600)
    graph, arcs = gpm.Graph(edges, ids), gpm.Graph(edges, ids, directed=True)
    assert gpm.propagate_labels(graph, 2, plan={"skip": True}).modularity == 0
    gpm.propagate_labels(arcs, 1, weights=[1] * 599, fixed=[0], plan={"compressed": True, "sketch": True})
    for weights in None, [1] * 599:
        gpm.propagate_labels(arcs, 1, weights=weights, fixed={1: "seed"})
    labels.layered(arcs, 0.5, 1, plan={"compressed": True, "fused": False})
    labels.speaker_listener(arcs, 1)
    gpm.propagate_labels(arcs, 1, rule=labels.Rule(weigh=doubled))
