"""A launch of each pass of label propagation, over both forms of lists and every kind of table."""

import gpm
from gpm.analytics import labels


def launch():
    graph = gpm.load([(0, leaf) for leaf in range(1, 300)])
    assert gpm.propagate_labels(graph, 2, plan={"skip": True}).modularity == 0  # nothing runs
    gpm.propagate_labels(graph, 1, weights=[1] * 299, fixed=[0], plan={"compressed": True, "sketch": True})
    labels.layered(graph, 0.5, 1, plan={"compressed": True, "fused": False})
    labels.speaker_listener(graph, 1)
