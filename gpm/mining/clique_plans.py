"""The default plan of a clique job, chosen from k and from a few statistics of the graph."""

from typing import Any

from gpm.errors import PlanError
from gpm.graph.graph import Graph
from gpm.kernels.lanes import has_bit_product
from gpm.runtime.plan import Plan

# `subwarp` and `warps` are chosen for each kernel and width, and `memory` from what is free at the call.
COMMON: dict[str, Any] = {"subwarp": None, "warps": None, "intersect": "hash", "hub_matrix": True, "memory": None}
ORIENT_ONLY = ("local_matrices", "levels", "tensor_cores")


def for_count(graph: Graph, k: int, asked: Plan) -> Plan:
    """The plan for counting k-cliques, for k of at least 3."""
    method = asked.method
    if method is None:
        method = "orient" if any(getattr(asked, name) is not None for name in ORIENT_ONLY) or k < 9 else "pivot"
    return for_pivoting(graph, asked, f"{k}-cliques by pivoting") if method == "pivot" else _orient(graph, k, asked)


def for_pivoting(graph: Graph, asked: Plan, job: str) -> Plan:
    if asked.method == "orient":
        raise PlanError(f"{job} need plan.method=pivot")
    return asked.complete(job, method="pivot", parallel="vertex", order="degeneracy", rebalance=True, **COMMON)


def for_listing(k: int, asked: Plan) -> Plan:
    if asked.method == "pivot":
        raise PlanError("listing k-cliques needs plan.method=orient")
    fields = {"method": "orient", "parallel": "edge", "order": "degree", **COMMON}
    if k == 2 or asked.local_matrices is False:
        return asked.complete(f"listing {k}-cliques without local matrices", **fields, local_matrices=False)
    _check_levels(asked, k - 2, f"listing {k}-cliques")
    return asked.complete(f"listing {k}-cliques", **fields, local_matrices=True, levels=1, rebalance=True)


def for_maximal(graph: Graph, asked: Plan) -> Plan:
    return asked.complete("maximal cliques", parallel="edge", order="degeneracy", matrix="px", rebalance=True, **COMMON)


def _orient(graph: Graph, k: int, asked: Plan) -> Plan:
    fields = {"method": "orient", "parallel": "edge", "order": "degree" if k < 6 else "degeneracy", **COMMON}
    if k == 3 or asked.local_matrices is False:
        job = f"{k}-cliques without local matrices"
        for name in ("local_matrices", "tensor_cores"):
            if getattr(asked, name):
                raise PlanError(f"plan.{name} has no effect on {job}; leave it unset")
        return asked.complete(job, **fields, local_matrices=False, tensor_cores=False)
    _check_levels(asked, k - 3, f"{k}-cliques")
    fields["local_matrices"] = True
    tensor_cores = asked.tensor_cores
    if tensor_cores is None:
        tensor_cores = (
            k <= 5 and has_bit_product(graph.device) and asked.rebalance is None and asked.levels in (None, k - 3)
        )
    if not tensor_cores:
        return asked.complete(f"{k}-cliques", **fields, levels=1, tensor_cores=False, rebalance=True)
    if not has_bit_product(graph.device):
        raise PlanError("plan.tensor_cores needs a GPU of compute capability 8.0 or later")
    if asked.levels not in (None, k - 3):
        raise PlanError(f"tensor cores count the last three levels, so for {k}-cliques plan.levels must be {k - 3}")
    return asked.complete(f"{k}-cliques on tensor cores", **fields, levels=k - 3, tensor_cores=True)


def _check_levels(asked: Plan, most: int, job: str) -> None:
    if (asked.levels or 1) > most:
        raise PlanError(f"plan.levels can be at most {most} for {job}")
