"""The default plan of a clique job, chosen from k and from a few statistics of the graph."""

from math import comb
from typing import NamedTuple

from gpm.errors import PlanError
from gpm.graph.graph import Graph
from gpm.graph.order import ranked_lists
from gpm.graph.pages import host_lists
from gpm.kernels.lanes import has_bit_product
from gpm.mining.residence import common
from gpm.runtime.device import working_device
from gpm.runtime.memory import budget_of
from gpm.runtime.plan import Plan

ORIENT_ONLY = ("local_matrices", "levels", "tensor_cores")

# Measured on an H100.
PEEL_FROM = 7  # Below this k, peeling takes several times as long as the search, and saves a tenth of it.
PIVOT_FROM = 8  # From this k on, pivoting wins on real graphs.
# Pivoting skips the cliques inside a nearly complete subgraph. It wins at any k if orientation would visit this
# many of them, which takes it a millisecond.
NEARLY_COMPLETE, MANY_VISITS = 0.85, 3e8
WIDE = 256  # Where some neighbourhood is this large, tensor cores repay the building of a deeper level.


class _Top(NamedTuple):
    """The last vertices of an order, one more of them than the longest list: where the largest cliques tend to be."""

    size: int
    density: float


def for_count(graph: Graph, k: int, asked: Plan) -> Plan:
    """The plan for counting k-cliques, for k of at least 3."""
    order = asked.order or (_peeling(asked) if k >= PEEL_FROM else "degree")
    if surely_pivots(k, asked) or (_is_open(asked) and k > 3 and _pivoting_pays(_top(graph, order, asked), k)):
        return for_pivoting(asked, f"{k}-cliques by pivoting")
    return _for_orientation(graph, k, asked, order)


def surely_pivots(k: int, asked: Plan) -> bool:
    """Whether a count pivots whatever the graph is."""
    return asked.method == "pivot" or (k >= PIVOT_FROM and _is_open(asked))


def _is_open(asked: Plan) -> bool:
    return asked.method is None and all(getattr(asked, name) is None for name in ORIENT_ONLY)


def for_pivoting(asked: Plan, job: str) -> Plan:
    if asked.method == "orient":
        raise PlanError(f"{job} need plan.method=pivot")
    return asked.complete(
        job, method="pivot", parallel="vertex", order=_peeling(asked), rebalance=True, **common(asked)
    )


def for_listing(k: int, asked: Plan) -> Plan:
    if asked.method == "pivot":
        raise PlanError("listing k-cliques needs plan.method=orient")
    fields = {"method": "orient", "parallel": "edge", "order": "degree", **common(asked)}
    if k == 2:  # The lists are the edges, so nothing is looked up.
        return asked.but(hub_matrix=asked.hub_matrix or None).complete(
            "listing edges", order="degree", memory=None, blocks=False
        )
    if asked.local_matrices is False:
        return asked.complete(f"listing {k}-cliques without local matrices", **fields, local_matrices=False)
    _check_levels(asked, k - 2, f"listing {k}-cliques")
    return asked.complete(f"listing {k}-cliques", **fields, local_matrices=True, levels=1, rebalance=True)


def for_maximal(asked: Plan) -> Plan:
    return asked.complete(
        "maximal cliques", parallel="edge", order=_peeling(asked), matrix="px", rebalance=True, **common(asked)
    )


def _peeling(asked: Plan) -> str:
    """Peeling needs the whole graph on the device."""
    return "degree" if asked.blocks else "degeneracy"


def _top(graph: Graph, order: str, asked: Plan) -> _Top:
    def measure() -> _Top:
        ptr = (
            host_lists(graph, True, budget_of(asked.memory)) if asked.blocks else ranked_lists(graph, order, True)
        ).ptr
        if not graph.num_edges:
            return _Top(0, 0.0)
        size = int(ptr.diff().max()) + 1
        return _Top(size, (graph.num_edges - int(ptr[-1 - size])) / comb(size, 2))

    return graph.index(("top", order), measure)


def _pivoting_pays(top: _Top, k: int) -> bool:
    if top.density < NEARLY_COMPLETE:
        return False
    return comb(top.size, k - 1) * top.density ** comb(k - 1, 2) > MANY_VISITS


def _for_orientation(graph: Graph, k: int, asked: Plan, order: str) -> Plan:
    fields = {"method": "orient", "parallel": "edge", "order": order, **common(asked)}
    if k == 3 or asked.local_matrices is False:
        job = "3-cliques, which need no matrices" if k == 3 else f"{k}-cliques without local matrices"
        for name in ("local_matrices", "tensor_cores"):
            if getattr(asked, name):
                raise PlanError(f"plan.{name} has no effect on {job}; leave it unset")
        return asked.complete(job, **fields, local_matrices=False, tensor_cores=False)
    _check_levels(asked, k - 3, f"{k}-cliques")
    fields["local_matrices"] = True
    tensor_cores = asked.tensor_cores
    if tensor_cores is None:
        possible = (
            has_bit_product(working_device(graph.device)) and asked.rebalance is None and asked.levels in (None, k - 3)
        )
        tensor_cores = possible and (k == 4 or _top(graph, order, asked).size >= WIDE)
    if not tensor_cores:
        return asked.complete(f"{k}-cliques", **fields, levels=1, tensor_cores=False, rebalance=True)
    if not has_bit_product(working_device(graph.device)):
        raise PlanError("plan.tensor_cores needs a GPU of compute capability 8.0 or later")
    if asked.levels not in (None, k - 3):
        raise PlanError(f"tensor cores count the last three levels, so for {k}-cliques plan.levels must be {k - 3}")
    return asked.complete(f"{k}-cliques on tensor cores", **fields, levels=k - 3, tensor_cores=True)


def _check_levels(asked: Plan, most: int, job: str) -> None:
    if (asked.levels or 1) > most:
        raise PlanError(f"plan.levels can be at most {most} for {job}")
