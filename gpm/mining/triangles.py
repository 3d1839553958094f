"""Triangles: each is an edge inside the neighbourhood of its lowest vertex."""

from typing import Any, Literal, overload

import torch
from torch import Tensor

from gpm.errors import InputError
from gpm.graph.graph import Graph
from gpm.graph.labels import pair_keys
from gpm.graph.order import check_undirected, order_by, ranked_edges
from gpm.kernels import sinks
from gpm.mining.neighbourhoods import Batch, Prober, of_graph
from gpm.runtime.device import launching_on
from gpm.runtime.plan import Plan, PlanLike
from gpm.runtime.trace import phase

DEFAULTS: dict[str, Any] = {
    "parallel": "edge",
    "subwarp": None,
    "warps": 1,
    "order": "degree",
    "intersect": "hash",
    "hub_matrix": True,
}


@overload
def count_triangles(graph: Graph, per: None = None, *, plan: PlanLike = None) -> int: ...
@overload
def count_triangles(graph: Graph, per: Literal["vertex", "edge"], *, plan: PlanLike = None) -> Tensor: ...
def count_triangles(graph: Graph, per: str | None = None, *, plan: PlanLike = None) -> int | Tensor:
    """The number of triangles; with `per`, an int64 tensor that lines up with `graph.ids` or `graph.edges`.

    >>> import gpm
    >>> diamond = gpm.load([(0, 1), (0, 2), (1, 2), (1, 3), (2, 3)])
    >>> gpm.count_triangles(diamond)
    2
    >>> gpm.count_triangles(diamond, per="vertex").tolist()
    [1, 2, 2, 1]
    """
    check_undirected(graph, "triangles")
    if per not in (None, "vertex", "edge"):
        raise InputError(f"per must be 'vertex', 'edge' or None, not {per!r}")
    plan = Plan.of(plan).complete("triangles", **DEFAULTS)
    order = str(plan.order)
    with launching_on(graph.device):
        hoods = of_graph(graph, order)
        prober = Prober.of(graph, plan, share_root=plan.parallel == "vertex")
        if per is None:
            return prober.count_edges(Batch(hoods, 0, 1.0))
        lists, rows = hoods.lists, prober.rows(hoods)
        with phase("intersect"):
            counts = torch.zeros_like(lists.items)
            prober.run(hoods, rows, sinks.edge_sink(counts, lists, closing=per == "edge"))
            counts = counts.long()
            if per == "edge":
                low, high = ranked_edges(graph, order)
                return counts[torch.searchsorted(pair_keys(lists.owner, lists.items), pair_keys(low, high))]
            # A triangle stands at two edges of its lowest vertex, and so once at each of the others.
            ranks = counts.new_zeros(graph.num_vertices).index_add_(0, lists.owner, counts) // 2
            return ranks.index_add_(0, lists.items, counts)[order_by(graph, order).ranks]
