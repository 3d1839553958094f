"""Truss numbers: count the triangles at each edge, and peel the edges that are in the fewest."""

import torch
from torch import Tensor

from gpm.errors import PlanError
from gpm.graph.graph import Graph, lined_up, without_direction
from gpm.kernels.graph.edges import arc_keys
from gpm.kernels.graph.peel import peel_edges
from gpm.mining import triangles
from gpm.mining.engine import pipeline
from gpm.mining.engine.placement import Needs
from gpm.mining.engine.prepared import PreparedGraph
from gpm.runtime.context import Context
from gpm.runtime.memory import require
from gpm.runtime.plan import Plan, PlanLike

EDGE_BYTES = 100  # The graph, and the peak of sorting both arcs of each edge.


def truss_numbers(graph: Graph, *, plan: PlanLike = None) -> Tensor:
    """For each of `graph.edges`, the largest k for which it is in a subgraph whose edges are all in k - 2 triangles.

    >>> import gpm
    >>> gpm.truss_numbers(gpm.load([(0, 1), (1, 2), (0, 2), (2, 3)])).tolist()
    [3, 3, 3, 2]
    """
    asked = Plan.of(plan)
    plain = without_direction(graph, "trusses", asked.memory)
    if asked.blocks:
        raise PlanError("trusses need the whole graph on the device, unlike plan.blocks=true")

    def job(prepared: PreparedGraph, context: Context) -> Tensor:
        require(EDGE_BYTES * plain.num_edges, context.budget, "peeling the edges")
        prepared = prepared.plan_for("trusses", asked, context, parallel="edge", order="degree")
        support = triangles.per_edge(prepared, context).int()
        with context.phase("peel"):
            edges, ranks = prepared.graph._edges, prepared.order.ranks
            edge_of = (arc_keys(edges, ranks, oriented=False).argsort() % max(len(edges), 1)).int()
            u, v = ranks[edges].T
            ends = torch.stack((u.minimum(v), u.maximum(v)), dim=1)
            numbers = peel_edges(prepared.ranked(oriented=False).csr, ends, edge_of, support).long() + 2
        return lined_up(numbers, "edge", graph, plain)

    context = pipeline.begin(plain, "trusses", asked, shared=False).unshared()
    return pipeline.Call(plain, asked.replace(blocks=False), context, job, Needs(symmetric=True)).result()
