"""From the user's weights to an integer for each entry of the graph's neighbour lists."""

import math
from typing import Any

import torch
from torch import Tensor

from gpm.analytics.weights import as_reals, edge_weights
from gpm.errors import InputError
from gpm.graph.graph import Graph
from gpm.graph.labels import pair_keys

SUM_BITS = 61  # The weights at a vertex sum to less than this power of two, which leaves a score room in int64.


def entry_weights(graph: Graph, weights: Any, order: str | None) -> Tensor:
    """An int64 weight for each neighbour in the lists. `order` is the `weight_order` of `propagate_labels`."""
    by_edge = edge_weights(graph, weights, order, _integers).edges

    def edge_of_each_entry() -> Tensor:
        both_ways = torch.cat((graph._edges, graph._edges.flip(1)), 1).view(-1, 2)
        return pair_keys(*both_ways.T).argsort().int() // 2

    return by_edge[graph.index("edge of each entry", edge_of_each_entry)]


def _integers(values: Tensor, ends: Tensor) -> Tensor:
    """The weights of these pairs of places as int64. Sums of floats would depend on their order, so they are scaled."""
    if not len(values):
        return values.long()
    real = as_reals(values)
    sum_bits = math.frexp(float(real.max()))[1] + int(torch.bincount(ends.reshape(-1)).max()).bit_length()
    if values.is_floating_point():
        half = (SUM_BITS - sum_bits) // 2  # It takes two steps, since the whole factor may be past a float's range.
        return (real * 2.0**half * 2.0 ** (SUM_BITS - sum_bits - half)).ceil().long()
    if sum_bits > SUM_BITS:
        raise InputError(f"the weights at a vertex could pass the limit of 2**{SUM_BITS}; give them as floats")
    return values.long()
