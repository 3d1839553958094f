"""A launch of each pass of label propagation, over both forms of lists and every kind of table."""

import torch

import gpm
from gpm.analytics import labels
from gpm.kernels.lanes import jit


@jit
def doubled(state, vertex, neighbour, weight):
    return 2 * weight


def launch():
    edges, ids = torch.tensor([(0, leaf) for leaf in range(1, 600)], dtype=torch.int32), torch.arange(600)
    graph, arcs = gpm.Graph(edges, ids), gpm.Graph(edges, ids, directed=True)
    assert gpm.propagate_labels(graph, 2, plan={"skip": True}).modularity == 0
    gpm.propagate_labels(arcs, 1, weights=[1] * 599, fixed=[0], plan={"compressed": True, "sketch": True})
    for weights in None, [1] * 599:
        gpm.propagate_labels(arcs, 1, weights=weights, fixed={1: "seed"})
    labels.layered(arcs, 0.5, 1, plan={"compressed": True, "fused": False})
    labels.speaker_listener(arcs, 1)
    gpm.propagate_labels(arcs, 1, rule=labels.Rule(weigh=doubled))
