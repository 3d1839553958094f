"""The plan of a pattern job: its fields, and the program that they lead to."""

from functools import lru_cache
from typing import Any, NamedTuple

from gpm.errors import PlanError, warn
from gpm.mining.engine.placement import Needs
from gpm.mining.engine.prepared import PreparedGraph
from gpm.mining.subgraphs import data_graph
from gpm.mining.subgraphs.candidates import Candidates, filter_candidates
from gpm.mining.subgraphs.selection import Selection
from gpm.patterns.costs import rounded
from gpm.patterns.decomposition import is_clique
from gpm.patterns.ordering import Shape, best_order, given_order
from gpm.patterns.pattern import MAX_LABELLED, Pattern
from gpm.patterns.program import Program, write_program
from gpm.runtime.context import Context
from gpm.runtime.plan import Plan

SEARCH_ONLY = ("local_matrices", "parallel", "rebalance", "reuse", "traversal", "peel", "matching_order")
LISTS_ONLY = ("reuse", "traversal", "matching_order")
MOST_TAIL = {None: 0, "none": 1, "pair": 2, "tail": MAX_LABELLED}
PER_EDGE_BYTES = 64  # A count for each arc, the keys that place it, and the sum of the earlier shards.
ANY_GRAPH = Shape(128.0)  # For choices between kinds of plan, which the graph's density hardly moves.


class Planned(NamedTuple):
    """All that a search needs."""

    prepared: PreparedGraph
    program: Program
    candidates: Candidates | None
    selection: Selection | None = None


def needs(pattern: Pattern, asked: Plan, listing: bool = False, per: str | None = None) -> Needs:
    """What a pattern's job needs of the graph. A clique goes to the k-clique count, which needs less than a search."""
    as_clique = pattern.size > 2 and is_clique(pattern) and not listing and not per
    if as_clique and not must_search(asked) and not asked.partitions:
        return Needs()
    labelling = data_graph.LABELLING_BYTES * bool(pattern.directed or pattern.edge_labels)
    return Needs(symmetric=True, edge_bytes=labelling + PER_EDGE_BYTES * (per == "edge"))


def must_search(asked: Plan) -> bool:
    if asked.shortcuts is not None:
        return asked.shortcuts != "decompose"
    return any(getattr(asked, name) is not None for name in SEARCH_ONLY)


def check_lookups(pattern: Pattern, induced: bool, asked: Plan) -> None:
    """A tree is matched without any intersection. Presets pin one for all their patterns, so this is no error."""
    if pins_lookups(asked) and pattern.is_tree and not induced:
        warn("plan.intersect and plan.hub_matrix have no effect on a pattern without a cycle")


def pins_lookups(asked: Plan) -> bool:
    return asked.intersect is not None or bool(asked.hub_matrix)


def for_decomposition(prepared: PreparedGraph, asked: Plan, context: Context, folding: bool) -> PreparedGraph:
    if asked.shortcuts not in (None, "decompose"):
        raise PlanError(
            f"plan.shortcuts={asked.shortcuts} has no effect on motifs and orbits; count each as an induced pattern"
        )
    return prepared.plan_for("a decomposed pattern", asked, context, shortcuts="decompose" if folding else None)


def for_search(
    pattern: Pattern, induced: bool, asked: Plan, prepared: PreparedGraph, context: Context,
    listing: bool = False, table: bool = True, core: tuple[int, ...] = (), selection: Selection | None = None,
    shape: Shape | None = None,
) -> Planned:  # fmt: skip
    """A search in local graphs or on lists. Without `table`, the default does not tabulate the edges' neighbours.

    A search that credits its matches to some vertices of the pattern must have those in its `core`. A caller that
    has measured more of the graph than its degrees gives its `shape`.
    """
    core = (*core, *selection.core) if selection else core
    fields: dict[str, Any] = {"peel": False} if pattern.plain and not core else {}
    shortcuts = None
    if not listing:
        if induced and asked.shortcuts not in (None, "none"):
            raise PlanError(f"plan.shortcuts={asked.shortcuts} cannot count an induced pattern; use none")
        if asked.shortcuts == "decompose":
            raise PlanError("plan.shortcuts=decompose cannot take anchors, or labels that leave a choice; use tail")
        fields["shortcuts"] = shortcuts = asked.shortcuts or ("none" if induced else "tail")
    possible = pattern.plain and pattern.size > 3 and bool(pattern.centres) and not listing and not core
    if asked.local_matrices and not possible:
        raise PlanError(
            "plan.local_matrices counts undirected, unlabelled patterns of four or more vertices, "
            "of which one is adjacent to all the others, and only in all"
        )
    matrices = asked.local_matrices
    if matrices is None:
        matrices = possible and all(getattr(asked, name) is None for name in LISTS_ONLY)
        if asked.parallel is None and asked.rebalance is None:
            matrices = matrices and _matrices_pay(pattern, MOST_TAIL[shortcuts])
    if matrices:
        job, fields = "patterns in matrices", fields | {"parallel": "edge", "rebalance": True}
    else:
        job = "listing patterns" if listing else "patterns without local matrices"
        fields |= {"reuse": _reuse(pattern, tabulated=table and prepared.resident), "traversal": "hybrid"}
        fields["matching_order"] = None
        refuse_shared_tables(job, asked, context)
    prepared = prepared.plan_for(job, asked, context, **fields, local_matrices=bool(matrices))
    if prepared.plan.peel:
        prepared = data_graph.core(prepared, min(map(len, pattern.neighbours)))
    surveyed, candidates = _survey(prepared, pattern, selection)
    shape = shape._replace(selectivity=surveyed.selectivity) if shape else surveyed
    most_tail, reuse = MOST_TAIL[shortcuts], prepared.plan.reuse or "path"
    if asked.matching_order:
        sizes = list(candidates.sizes) if candidates else [prepared.graph.num_vertices] * pattern.size
        order = given_order(pattern, asked.matching_order.vertices(pattern, sizes), most_tail, core)
        program = write_program(pattern, order, induced, reuse, rooted=bool(core))
    else:
        starts = tuple(pattern.centres) if matrices else ()
        if selection and selection.anchors:
            starts = (min(selection.anchors, key=lambda anchors: anchors.size).vertex,)
        program = _program(pattern, induced, shape, min(most_tail, 2) if matrices else most_tail, starts, reuse, core)
    return Planned(prepared, program, candidates, selection)


def refuse_shared_tables(job: str, asked: Plan, context: Context) -> None:
    """Partial matches are not sorted by head, so the kernel for patterns on lists has no tables in shared memory."""
    if asked.intersect == "shared" and not context.nested:
        raise PlanError(f"plan.intersect=shared has no effect on {job}; choose another intersection")


def across_parts(
    pattern: Pattern, induced: bool, prepared: PreparedGraph, arc: tuple[int, ...], listing: bool
) -> Planned:
    """The search that starts by laying an arc of the pattern on a cut edge."""
    shape, candidates = _survey(prepared, pattern)
    order = best_order(pattern, shape, MOST_TAIL[None if listing else "none" if induced else "tail"], [arc])
    program = write_program(pattern, order, induced, _reuse(pattern, tabulated=False), ascending=True)
    return Planned(prepared, program, candidates)


def _reuse(pattern: Pattern, tabulated: bool) -> str:
    """Labels thin a list out before it is intersected."""
    return "none" if pattern.labels else "prefixes" if tabulated else "path"


def _survey(
    prepared: PreparedGraph, pattern: Pattern, selection: Selection | None = None
) -> tuple[Shape, Candidates | None]:
    """What the choice of a matching order needs to know of the graph, and the candidates of a labelled pattern."""
    degree = data_graph.typical_degree(prepared)
    if pattern.labels is None:
        return _shape(degree), None
    candidates = (selection.candidates if selection and selection.anchors else filter_candidates)(prepared, pattern)
    return Shape(degree, selectivity(candidates, prepared)), candidates


def selectivity(candidates: Candidates | None, prepared: PreparedGraph) -> tuple[float, ...] | None:
    return candidates and tuple(size / max(prepared.graph.num_vertices, 1) for size in candidates.sizes)


def for_large_roots(search: Planned, induced: bool) -> Planned:
    """The search on lists for the roots that are too large for a matrix. It too starts at the pattern's centre."""
    shape, most_tail = _shape(data_graph.most_degree(search.prepared)), MOST_TAIL[search.prepared.plan.shortcuts]
    pattern = search.program.pattern
    return search._replace(program=_program(pattern, induced, shape, min(most_tail, 2), tuple(pattern.centres), "path"))


def _shape(degree: float) -> Shape:
    """Rounded, so that graphs share their programs."""
    return Shape(rounded(max(degree, 2.0)))


@lru_cache(maxsize=1024)
def _matrices_pay(pattern: Pattern, most_tail: int) -> bool:
    """Matrices take time to build, and count two vertices without enumerating them where lists can count more."""
    order = best_order(pattern, ANY_GRAPH, most_tail)
    return len(order.core) > 2 and len(order.tail) <= 2


@lru_cache(maxsize=1024)
def _program(
    pattern: Pattern, induced: bool, shape: Shape, most_tail: int, starts: tuple[int, ...], reuse: str,
    core: tuple[int, ...] = (),
) -> Program:  # fmt: skip
    order = best_order(pattern, shape, most_tail, [(vertex,) for vertex in starts], core)
    return write_program(pattern, order, induced, reuse, rooted=bool(core))
