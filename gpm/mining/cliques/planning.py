"""The plan of a clique job: what the user asked for, and defaults chosen from k and from the graph's densest part."""

from math import comb
from typing import Any, NamedTuple

from gpm.errors import PlanError
from gpm.kernels.lanes import has_bit_product, has_fast_bit_product
from gpm.mining.engine.prepared import PreparedGraph
from gpm.runtime.context import Context
from gpm.runtime.plan import Plan

ORIENT_ONLY = ("local_matrices", "levels", "tensor_cores")

# Measured on an H100.
PEEL_FROM = 7  # Below this k, peeling takes several times as long as the search, and saves a tenth of it.
PIVOT_FROM = 8  # From this k on, pivoting wins on real graphs.
# Pivoting skips the cliques inside a nearly complete subgraph. It wins at any k if orientation would visit this
# many of them, which takes it a millisecond.
NEARLY_COMPLETE, MANY_VISITS = 0.85, 3e8
WIDE = 256  # Where some neighbourhood is this large, tensor cores repay the building of a deeper level.
MOST_EXPANDED = 5  # An estimate: in smaller neighbourhoods, counts per vertex or edge of larger cliques pivot.


class _Densest(NamedTuple):
    """The last d + 1 ranks, where d is the length of the longest list. The largest cliques tend to lie among them."""

    size: int
    density: float


def for_count(prepared: PreparedGraph, k: int, asked: Plan, context: Context) -> PreparedGraph:
    """The graph under the plan for counting k-cliques, for k of at least 3."""
    order = asked.order or (prepared.best_order if k >= PEEL_FROM else "degree")
    ordered = prepared.with_plan(asked.replace(order=order))
    if surely_pivots(k, asked) or (_method_is_unset(asked) and k > 3 and _pivoting_pays(_densest(ordered), k)):
        return for_pivoting(prepared, f"{k}-cliques by pivoting", asked, context)
    fields = {"method": "orient", "parallel": "edge", "order": order}
    if k == 3 or asked.local_matrices is False:
        job = "3-cliques, which need no matrices" if k == 3 else f"{k}-cliques without local matrices"
        for name in ("local_matrices", "tensor_cores"):
            if getattr(asked, name):
                raise PlanError(f"plan.{name} has no effect on {job}; leave it unset")
        return prepared.plan_for(job, asked, context, **fields, local_matrices=False, tensor_cores=False)
    _check_levels(asked, k - 3, f"{k}-cliques")
    if not _uses_tensor_cores(ordered, k, asked, context):
        search = {"local_matrices": True, "levels": 1, "tensor_cores": False, "rebalance": True}
        return prepared.plan_for(f"{k}-cliques", asked, context, **fields, **search)
    products = {"local_matrices": True, "levels": k - 3, "tensor_cores": True}
    return prepared.plan_for(f"{k}-cliques on tensor cores", asked, context, **fields, **products)


def surely_pivots(k: int, asked: Plan) -> bool:
    """Whether a count pivots whatever the graph is."""
    return asked.method == "pivot" or ((k >= PIVOT_FROM or asked.split is not None) and _method_is_unset(asked))


def for_pivoting(prepared: PreparedGraph, job: str, asked: Plan, context: Context) -> PreparedGraph:
    if asked.method == "orient":
        raise PlanError(f"{job} need plan.method=pivot")
    fields = {"method": "pivot", "parallel": "vertex", "order": prepared.best_order, "rebalance": True}
    return prepared.plan_for(job, asked, context, **fields, split=None)


def for_local_counts(prepared: PreparedGraph, k: int, per: str, asked: Plan, context: Context) -> PreparedGraph:
    """Orientation credits the last candidate sets, so it expands that far, and makes no depth-first search."""
    job, order = f"{k}-cliques per {per}", asked.order or prepared.best_order
    if surely_pivots(k, asked):
        return for_pivoting(prepared, f"{job} by pivoting", asked, context)
    if _method_is_unset(asked):
        densest = _densest(prepared.with_plan(asked.replace(order=order)))
        deep = k > MOST_EXPANDED and densest.size < WIDE
        if deep or asked.parallel or asked.rebalance is not None or (k > 3 and _pivoting_pays(densest, k)):
            return for_pivoting(prepared, f"{job} by pivoting", asked, context)
    fields: dict[str, Any] = {"method": "orient", "order": order}
    if k > 3 + (per == "edge"):
        products = has_fast_bit_product(context.device) if asked.tensor_cores is None else asked.tensor_cores
        _check_tensor_cores(k, asked.replace(tensor_cores=products), context)
        fields |= {"tensor_cores": products} | ({"levels": k - 3} if products else {})
    elif not asked.tensor_cores:  # Lists are all that so small a clique needs.
        fields["tensor_cores"] = False
    return prepared.plan_for(f"{job} by orientation", asked, context, **fields)


def for_maximum(prepared: PreparedGraph, asked: Plan, context: Context) -> PreparedGraph:
    fields = {"parallel": "vertex", "order": prepared.best_order, "rebalance": True}
    return prepared.plan_for("a maximum clique", asked, context, **fields)


def for_listing(prepared: PreparedGraph, k: int, asked: Plan, context: Context) -> PreparedGraph:
    if asked.method == "pivot":
        raise PlanError("listing k-cliques needs plan.method=orient")
    if k == 2:  # The lists are the edges, so nothing is looked up.
        unused = asked.replace(hub_matrix=asked.hub_matrix or None)
        blocks = not prepared.resident
        return prepared.with_plan(unused.complete("listing edges", context, order="degree", memory=None, blocks=blocks))
    job, fields = f"listing {k}-cliques", {"method": "orient", "parallel": "edge", "order": "degree"}
    # The candidate sets of the edges are the triangles already, so those need no search.
    wants_search = any(field is not None for field in (asked.local_matrices, asked.levels, asked.rebalance))
    if asked.local_matrices is False or (k == 3 and not wants_search):
        return prepared.plan_for(f"{job} without local matrices", asked, context, **fields, local_matrices=False)
    _check_levels(asked, k - 2, job)
    return prepared.plan_for(job, asked, context, **fields, local_matrices=True, levels=1, rebalance=True)


def for_maximal(prepared: PreparedGraph, asked: Plan, context: Context, listing: bool) -> PreparedGraph:
    fields = {"parallel": "edge", "order": prepared.best_order, "matrix": "px", "rebalance": True}
    if listing:
        return prepared.plan_for("listing maximal cliques", asked, context, **fields)
    return prepared.plan_for("maximal cliques", asked, context, **fields, split=None)


def _method_is_unset(asked: Plan) -> bool:
    return asked.method is None and all(getattr(asked, name) is None for name in ORIENT_ONLY)


def _densest(ordered: PreparedGraph) -> _Densest:
    csr, longest = ordered.ranked(oriented=True)
    if not longest:
        return _Densest(0, 0.0)
    size = longest + 1
    edges = len(csr.items) - int(csr.ptr[csr.num_lists - size])
    return _Densest(size, edges / comb(size, 2))


def _pivoting_pays(densest: _Densest, k: int) -> bool:
    size, density = densest
    return density >= NEARLY_COMPLETE and comb(size, k - 1) * density ** comb(k - 1, 2) > MANY_VISITS


def _uses_tensor_cores(ordered: PreparedGraph, k: int, asked: Plan, context: Context) -> bool:
    if asked.tensor_cores is None:
        possible = has_fast_bit_product(context.device) and asked.rebalance is None and asked.levels in (None, k - 3)
        return possible and (k == 4 or ordered.ranked(oriented=True).longest + 1 >= WIDE)
    _check_tensor_cores(k, asked, context)
    return asked.tensor_cores


def _check_tensor_cores(k: int, asked: Plan, context: Context) -> None:
    if asked.tensor_cores and not has_bit_product(context.device):
        raise PlanError("plan.tensor_cores needs a GPU of compute capability 8.0 or later")
    if asked.tensor_cores and asked.levels not in (None, k - 3):
        raise PlanError(f"tensor cores count the last three levels, so for {k}-cliques plan.levels must be {k - 3}")


def _check_levels(asked: Plan, most: int, job: str) -> None:
    if (asked.levels or 1) > most:
        raise PlanError(f"plan.levels can be at most {most} for {job}")
