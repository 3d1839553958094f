"""What the matching kernel reads of a graph: all of it, or pages."""

from typing import NamedTuple

from torch import Tensor

from gpm.graph.adjacency import adjacency, idle_lookup
from gpm.graph.graph import Graph
from gpm.graph.order import ranked_lists
from gpm.graph.pages import host_lists
from gpm.kernels.mining.match import Data, Query
from gpm.kernels.mining.probe import Adjacency, Lanes
from gpm.mining.subgraphs import view
from gpm.mining.subgraphs.paging import Pager
from gpm.patterns.program import Program
from gpm.runtime.memory import budget_of
from gpm.runtime.plan import Plan
from gpm.runtime.trace import counting

SUBWARP = 4


class Access(NamedTuple):
    query: Query
    pager: Pager | None
    budget: int
    """What is left for the search."""


def access(
    graph: Graph, program: Program, plan: Plan, rules: Tensor, roles: Tensor | None, parts: Tensor | None, budget: int
) -> Access:
    """`rules` start with a zero, and stand in for whatever `Data` the query does not read."""
    base, pattern = view.undirected(graph), program.pattern
    kinds = view.kinds(graph, bool(pattern.edge_labels)) if pattern.directed or pattern.edge_labels else None
    by_vertex = {name: each.to(rules.device) for name, each in (("roles", roles), ("parts", parts)) if each is not None}
    data = Data(*[rules] * len(Data._fields))._replace(**by_vertex)
    lanes = Lanes(plan.subwarp or SUBWARP, plan.warps or 1)
    if plan.blocks:
        budget -= sum(each.nbytes for each in by_vertex.values())
        pager = Pager(host_lists(base, False, budget_of(plan.memory))._replace(kinds=kinds), plan.intersection, budget)
        index = Adjacency(idle_lookup(plan.intersection, rules.device), None, 0, 0)
        return Access(Query(data, index, rules, lanes, counting(), general=True), pager, budget - pager.nbytes)
    lists = ranked_lists(base, view.ORDER, oriented=False)
    edges = ranked_lists(base, view.ORDER, oriented=True) if program.shares else lists
    data = data._replace(ptr=lists.ptr, items=lists.items, edge_ptr=edges.ptr, edge_items=edges.items)
    data = data if kinds is None else data._replace(kinds=kinds)
    index = adjacency(base, view.ORDER, False, plan.intersection, bool(plan.hub_matrix))
    return Access(Query(data, index, rules, lanes, counting(), general=parts is not None), None, budget)
