"""The plan of a pattern job: its fields, and the program that they lead to."""

from functools import lru_cache
from math import log2
from typing import Any, NamedTuple

from gpm.errors import PlanError
from gpm.graph.graph import Graph
from gpm.graph.pages import host_lists
from gpm.mining import residence
from gpm.mining.subgraphs import view
from gpm.mining.subgraphs.candidates import Candidates, filter_candidates
from gpm.patterns import decomposition
from gpm.patterns.ordering import Shape, best_order
from gpm.patterns.pattern import MAX_LABELLED, Pattern
from gpm.patterns.program import Program, write_program
from gpm.runtime.memory import budget_for, budget_of
from gpm.runtime.plan import Plan

SEARCH_ONLY = ("local_matrices", "parallel", "rebalance", "reuse", "traversal", "peel")
LISTS_ONLY = ("reuse", "traversal")
MOST_TAIL = {None: 0, "none": 1, "pair": 2, "tail": MAX_LABELLED}
FOLD_BYTES = 192  # An edge's share of the shared counts, and of the weights and products of one pattern.
ANY_GRAPH = Shape(128.0)  # For choices between kinds of plan, which the graph's density hardly moves.


class Planned(NamedTuple):
    """All that a search needs."""

    graph: Graph
    plan: Plan
    program: Program
    candidates: Candidates | None


def is_clique(pattern: Pattern) -> bool:
    return len(pattern.hubs) == pattern.size


def is_short_cycle(pattern: Pattern) -> bool:
    return pattern.size in (4, 5) and all(len(others) == 2 for others in pattern.neighbours)


@lru_cache(maxsize=1024)
def decomposes(pattern: Pattern, induced: bool, pays: bool = False) -> bool:
    """Whether a pattern can be counted from smaller counts; with `pays`, whether that beats a search too."""
    if not pattern.plain:
        return False
    if is_clique(pattern):
        return True
    if induced:
        return pattern.size <= decomposition.MAX_INDUCED
    if decomposition.folds(pattern) is None:
        return is_short_cycle(pattern)
    return not pays or pattern.size <= 4 or len(best_order(pattern, ANY_GRAPH, MAX_LABELLED).core) > 2


def settle(graph: Graph, pattern: Pattern, asked: Plan) -> tuple[Graph, Plan]:
    """`residence.settle` for counting a pattern. A clique that is not searched for needs only oriented lists."""
    as_clique = pattern.plain and pattern.size > 2 and is_clique(pattern) and not _must_search(asked)
    return residence.settle(graph, asked, oriented=as_clique)


def _must_search(asked: Plan) -> bool:
    if asked.shortcuts is not None:
        return asked.shortcuts != "decompose"
    return any(getattr(asked, name) is not None for name in SEARCH_ONLY)


def wants_decomposition(graph: Graph, pattern: Pattern, induced: bool, asked: Plan) -> bool:
    if asked.shortcuts == "decompose":
        if not decomposes(pattern, induced):
            raise PlanError("plan.shortcuts=decompose cannot take this pattern apart; use tail")
        return True
    if _must_search(asked) or not decomposes(pattern, induced, pays=True):
        return False
    return is_clique(pattern) or can_fold(graph, asked)


def can_fold(graph: Graph, plan: Plan) -> bool:
    """Whether the weights leave half of the budget to the wedges and the searches that they need."""
    return not plan.blocks and 2 * folding_bytes(graph) <= budget_for_folding(graph, plan)


def folding_bytes(graph: Graph) -> int:
    """The weights of a decomposition stand on all edges at once, so this much of its scratch cannot be cut."""
    return FOLD_BYTES * graph.num_edges + FOLD_BYTES // 4 * graph.num_vertices


def budget_for_folding(graph: Graph, plan: Plan) -> int:
    return budget_for(2 * folding_bytes(graph), plan.memory, graph.device)


def for_decomposition(asked: Plan, folding: bool = True) -> Plan:
    if asked.shortcuts not in (None, "decompose"):
        raise PlanError(f"plan.shortcuts={asked.shortcuts} has no effect on motifs; count each as an induced pattern")
    return asked.complete("a decomposed pattern", shortcuts="decompose" if folding else None, **residence.common(asked))


def for_search(graph: Graph, pattern: Pattern, induced: bool, asked: Plan, listing: bool = False) -> Planned:
    fields: dict[str, Any] = residence.common(asked) | ({"peel": False} if pattern.plain else {})
    shortcuts = None
    if not listing:
        if induced and asked.shortcuts not in (None, "none"):
            raise PlanError(f"plan.shortcuts={asked.shortcuts} cannot count an induced pattern; use none")
        fields["shortcuts"] = shortcuts = asked.shortcuts or ("none" if induced else "tail")
    possible = pattern.plain and pattern.size > 3 and bool(pattern.hubs) and not listing
    if asked.local_matrices and not possible:
        raise PlanError(
            "plan.local_matrices counts undirected, unlabelled patterns of four or more vertices with a hub"
        )
    matrices = asked.local_matrices
    if matrices is None:
        matrices = possible and all(getattr(asked, name) is None for name in LISTS_ONLY)
        if asked.parallel is None and asked.rebalance is None:
            matrices = matrices and _matrices_pay(pattern, MOST_TAIL[shortcuts])
    if matrices:
        plan = asked.complete("patterns in matrices", **fields, local_matrices=True, parallel="edge", rebalance=True)
    else:
        reuse = _reuse(pattern, tabulated=not asked.blocks)
        job = "listing patterns" if listing else "patterns without local matrices"
        plan = asked.complete(job, **fields, local_matrices=False, reuse=reuse, traversal="hybrid")

    if plan.peel:
        graph = view.peeled(graph, min(map(len, pattern.neighbours)))
    shape, candidates = _survey(graph, pattern, plan)
    program = _program(pattern, induced, shape, MOST_TAIL[shortcuts], bool(matrices), plan.reuse or "path")
    return Planned(graph, plan, program, candidates)


def across_parts(
    graph: Graph, pattern: Pattern, induced: bool, plan: Plan, arc: tuple[int, int], listing: bool
) -> tuple[Program, Candidates | None]:
    """The program that starts by laying an arc of the pattern on a cut edge."""
    shape, candidates = _survey(graph, pattern, plan)
    order = best_order(pattern, shape, MOST_TAIL[None if listing else "none" if induced else "tail"], [arc])
    return write_program(pattern, order, induced, _reuse(pattern, tabulated=False), anchored=True), candidates


def _reuse(pattern: Pattern, tabulated: bool) -> str:
    """Labels thin a list out before it is intersected."""
    return "none" if pattern.labels else "prefixes" if tabulated else "path"


def _survey(graph: Graph, pattern: Pattern, plan: Plan) -> tuple[Shape, Candidates | None]:
    base = view.undirected(graph)
    if plan.blocks:
        host_lists(base, False, budget_of(plan.memory))  # Which counts the degrees on the device.
    degree = view.typical_degree(base)
    if pattern.labels is None:
        return _shape(degree), None
    candidates = filter_candidates(graph, pattern, bool(plan.blocks))
    return Shape(degree, tuple(size / max(graph.num_vertices, 1) for size in candidates.sizes)), candidates


def for_large_roots(search: Planned, induced: bool) -> Program:
    """The program for the hubs that are too large for a matrix. Any that starts at a hub splits the roots alike."""
    shape, most_tail = _shape(view.most_degree(search.graph)), MOST_TAIL[search.plan.shortcuts]
    return _program(search.program.pattern, induced, shape, most_tail, True, "path")


def _shape(degree: float) -> Shape:
    """Rounded, so that graphs share their programs."""
    return Shape(2.0 ** round(log2(max(degree, 2.0))))


@lru_cache(maxsize=1024)
def _matrices_pay(pattern: Pattern, most_tail: int) -> bool:
    """Matrices take time to build, and count two vertices without enumerating them where lists can count more."""
    order = best_order(pattern, ANY_GRAPH, most_tail)
    return len(order.core) > 2 and len(order.tail) <= 2


@lru_cache(maxsize=1024)
def _program(pattern: Pattern, induced: bool, shape: Shape, most_tail: int, matrices: bool, reuse: str) -> Program:
    order = (
        best_order(pattern, shape, min(most_tail, 2), [(hub,) for hub in pattern.hubs])
        if matrices
        else best_order(pattern, shape, most_tail)
    )
    return write_program(pattern, order, induced, reuse)
