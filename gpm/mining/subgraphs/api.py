"""Counting and listing the matches of a pattern, and counting motifs. See docs/patterns.md."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, Literal, overload

from torch import Tensor

from gpm.errors import InputError, whole_number
from gpm.graph.frames import Listing
from gpm.graph.graph import Graph, check_graph, check_undirected
from gpm.graph.union import Union, union_of
from gpm.mining.engine import listing, pipeline
from gpm.mining.engine.listing import Request
from gpm.mining.engine.placement import Needs
from gpm.mining.engine.prepared import PreparedGraph
from gpm.mining.subgraphs import choice, counting, partitioned, planning, rooted, triads
from gpm.mining.subgraphs.arguments import Query, pattern_for
from gpm.mining.subgraphs.evaluation import Evaluation
from gpm.patterns import decomposition, describe, names, quotients
from gpm.patterns.pattern import Pattern
from gpm.patterns.read import by_name
from gpm.patterns.symmetry import automorphisms, canonical
from gpm.patterns.tables import Count, terms_of
from gpm.runtime.context import Context
from gpm.runtime.plan import Plan, PlanLike

ORBIT_BYTES = 32  # For a vertex and an orbit: its table, its sum twice over, and the result in the order of the ids.

Graphs = Sequence[Any]
"""Many small graphs: a list of graphs or of sources that `gpm.load` takes from memory, or a PyG `Batch`."""


@overload
def count_embeddings(
    graph: Graph, pattern: Any, induced: bool = False, *, anchors: Any = None, plan: PlanLike = None
) -> int: ...
@overload
def count_embeddings(graph: Graphs, pattern: Any, induced: bool = False, *, plan: PlanLike = None) -> Tensor: ...
def count_embeddings(
    graph: Graph | Graphs, pattern: Any, induced: bool = False, *, anchors: Any = None, plan: PlanLike = None
) -> int | Tensor:
    """The ways to map a pattern's vertices to distinct vertices of the graph, keeping its edges and labels.

    With `induced`, the graph may have no other edge among them. `anchors` maps some of the pattern's vertices to the
    ids that they may take. Many graphs get a tensor, with a count for each.

    >>> import gpm
    >>> tailed = gpm.load([(0, 1), (1, 2), (0, 2), (2, 3)])
    >>> gpm.count_embeddings(tailed, "path3"), gpm.count_embeddings(tailed, "path3", anchors={0: [3]})
    (10, 2)
    """
    if not isinstance(graph, Graph):
        return _for_each_graph(graph, pattern, induced, anchors, plan, once=False)
    return _total(graph, Query.of(graph, pattern, induced, anchors, plan, once=False))


@overload
def count_subgraphs(
    graph: Graph, pattern: Any, induced: bool = False, *, per: None = None, anchors: Any = None, plan: PlanLike = None
) -> int: ...
@overload
def count_subgraphs(
    graph: Graph, pattern: Any, induced: bool = False, *, per: Literal["vertex", "edge"], anchors: Any = None,
    plan: PlanLike = None,
) -> Tensor: ...  # fmt: skip
@overload
def count_subgraphs(graph: Graphs, pattern: Any, induced: bool = False, *, plan: PlanLike = None) -> Tensor: ...
def count_subgraphs(
    graph: Graph | Graphs, pattern: Any, induced: bool = False, *, per: str | None = None, anchors: Any = None,
    plan: PlanLike = None,
) -> int | Tensor:  # fmt: skip
    """The occurrences of a pattern, each once, however many embeddings it has. See `count_embeddings`.

    With `per`, it is those that hold each vertex or edge, as an int64 tensor in line with `graph.ids` or `graph.edges`.

    >>> import gpm
    >>> tailed = gpm.load([(0, 1), (1, 2), (0, 2), (2, 3)])
    >>> gpm.count_subgraphs(tailed, "path3"), gpm.count_subgraphs(tailed, "path3", induced=True)
    (5, 2)
    >>> gpm.count_subgraphs(tailed, "path3", per="vertex").tolist()
    [4, 4, 5, 2]
    """
    if per not in (None, "vertex", "edge"):
        raise InputError(f"per must be 'vertex', 'edge' or None, not {per!r}")
    if not isinstance(graph, Graph):
        return _for_each_graph(graph, pattern, induced, per or anchors, plan, once=True)
    query = Query.of(graph, pattern, induced, anchors, plan, once=True)
    if per is None:
        return _total(graph, query) // automorphisms(query.pattern)
    job = query.job(rooted.per_vertex if per == "vertex" else rooted.per_edge)
    return _run(graph, query, f"subgraphs per {per}", job, per)


def count_queries(graph: Graph, patterns: Iterable[Any], induced: bool = False, *, plan: PlanLike = None) -> list[int]:
    """`count_embeddings` for each of many patterns, in one call that shares its work on the graph among them.

    >>> import gpm
    >>> gpm.count_queries(gpm.load([(0, 1), (1, 2), (0, 2), (2, 3)]), ["path3", "triangle", "path4"])
    [10, 6, 4]
    """
    check_graph(graph, "patterns")
    if isinstance(patterns, str) or not isinstance(patterns, Iterable):
        raise InputError(f"patterns must be a list of patterns, not {patterns!r}; count one with count_embeddings")
    if isinstance(patterns, Mapping):
        raise InputError("a mapping could hold the patterns as its keys or as its values; give a list of them")
    queries, asked = [Query.of(graph, each, induced, None, plan, once=False) for each in patterns], Plan.of(plan)
    if not (distinct := {query.pattern: query for query in queries}):
        return []
    needs = Needs(True, max(planning.needs(pattern, asked).edge_bytes for pattern in distinct))
    name, job = "; ".join(query.name("embeddings") for query in distinct.values()), counting.of_many
    counts = pipeline.run(graph, name, asked, partial(job, list(distinct), induced, asked), needs)
    count_of = dict(zip(distinct, counts, strict=True))
    return [count_of[query.pattern] for query in queries]


def _total(graph: Graph, query: Query) -> int:
    name, needs = query.name("embeddings"), planning.needs(query.pattern, query.asked)
    return pipeline.run(graph, name, query.asked, query.job(counting.embeddings), needs)


def _run(graph: Graph, query: Query, name: str, job: pipeline.Job[Tensor], per: str) -> Tensor:
    needs = planning.needs(query.pattern, query.asked, per=per)
    return pipeline.run(graph, query.name(name), query.asked, job, needs).to(graph.device)


def _for_each_graph(graphs: Graphs, pattern: Any, induced: bool, other: Any, plan: PlanLike, once: bool) -> Tensor:
    """The matches in a graph are those that put one chosen vertex of the pattern in it."""
    union = _union(graphs, "patterns")
    if other is not None:
        raise InputError("per= and anchors= are for one graph, not for many")
    query = Query.of(union.graph, pattern, induced, None, plan, once)
    job = partial(query.job(rooted.at_one_vertex), once=once)
    counts = _run(union.graph, query, f"{'subgraphs' if once else 'embeddings'} of each graph", job, "vertex")
    return union.sums(counts) // (rooted.central_orbit(query.pattern)[1] if once else 1)


def _union(graphs: Any, job: str) -> Union:
    if (union := union_of(graphs)) is None:
        check_graph(graphs, job)
    assert union is not None
    return union


def count_orbits(graph: Graph, size: int, *, plan: PlanLike = None) -> Tensor:
    """Graphlet degree vectors: how often each vertex stands in each orbit of the induced subgraphs of up to 4 or 5.

    The int64 result has a row for each of `graph.ids`, and 15 or 73 columns in ORCA's numbering.

    >>> import gpm
    >>> gpm.count_orbits(gpm.load([(0, 1), (1, 2), (0, 2), (2, 3)]), 4)[2].tolist()
    [3, 0, 2, 1, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0]
    """
    check_undirected(graph, "orbits")
    size, asked = whole_number("size", size, 1), Plan.of(plan)
    return _at_orbits(graph, f"orbits of {size} vertices", names.graphlet_orbits(size), asked)


def _at_orbits(graph: Graph, name: str, orbits: list[tuple[Pattern, int]], asked: Plan) -> Tensor:
    """If the result does not fit the budget beside the graph, both stay on the host."""
    needs, result_bytes = (
        planning.needs(orbits[0][0], asked, per="vertex"),
        ORBIT_BYTES * len(orbits) * graph.num_vertices,
    )
    needs = needs._replace(edge_bytes=needs.edge_bytes + result_bytes // max(graph.num_edges, 1))
    return pipeline.run(graph, name, asked, partial(rooted.at_orbits, orbits, asked), needs).to(graph.device)


@overload
def count_motifs(graph: Graph, size: int, *, plan: PlanLike = None) -> dict[str, int]: ...
@overload
def count_motifs(graph: Graphs, size: int, *, plan: PlanLike = None) -> dict[str, Tensor]: ...
def count_motifs(graph: Graph | Graphs, size: int, *, plan: PlanLike = None) -> dict[str, int] | dict[str, Tensor]:
    """The induced subgraphs of each connected shape of 3 to 6 vertices, by name.

    On a directed graph the size is 3, and the shapes are the 13 connected triads under NetworkX's names. Many
    graphs get a tensor for each shape, with a count for each graph.

    >>> import gpm
    >>> gpm.count_motifs(gpm.load([(0, 1), (1, 2), (0, 2), (2, 3)]), 3)
    {'path3': 2, 'triangle': 1}
    """
    size, asked = whole_number("size", size, 1), Plan.of(plan)
    if not isinstance(graph, Graph):
        return _motifs_of_each_graph(_union(graph, "motifs"), size, asked)
    motifs = _motifs(graph, size)
    if graph.directed:
        needs = planning.needs(motifs["030C"], asked)
        return pipeline.run(graph, "the triad census", asked, partial(triads.census, asked), needs)
    job = partial(counting.together, [Count(motif, True) for motif in motifs.values()], Evaluation.totals, asked)
    counts = pipeline.run(graph, f"{size}-motifs", asked, job, Needs(symmetric=True))
    return {name: count // automorphisms(motif) for (name, motif), count in zip(motifs.items(), counts, strict=True)}


def _motifs(graph: Graph, size: int) -> dict[str, Pattern]:
    if graph.directed and size != 3:
        raise InputError(f"directed motifs have 3 vertices, not {size}; load the graph with directed=False")
    return names.triads() if graph.directed else names.motifs(size)


def _motifs_of_each_graph(union: Union, size: int, asked: Plan) -> dict[str, Tensor]:
    graph, motifs = union.graph, _motifs(union.graph, size)
    roots, orbit_sizes = zip(*map(rooted.central_orbit, motifs.values()), strict=True)
    orbits = list(zip(motifs.values(), roots, strict=True))
    counts = union.sums(_at_orbits(graph, f"{size}-motifs of each graph", orbits, asked))
    return {name: column // times for name, column, times in zip(motifs, counts.T, orbit_sizes, strict=True)}


def list_subgraphs(
    graph: Graph,
    pattern: Any,
    induced: bool = False,
    limit: int | None = None,
    batch_size: int = listing.BATCH_SIZE,
    *,
    anchors: Any = None,
    on_device: bool = False,
    plan: PlanLike = None,
) -> Listing:
    """Yield each occurrence once, in arrays of ids with a column for each pattern vertex, as in `Pattern.names`.

    `anchors` is as for `count_embeddings`. With `on_device`, a batch is an int32 tensor of places in `graph.ids`, on
    the device.

    >>> import gpm
    >>> payments = gpm.load([("a", "b"), ("b", "c"), ("a", "c")], directed=True)
    >>> [batch.tolist() for batch in gpm.list_subgraphs(payments, "path3")]
    [[['a', 'b', 'c']]]
    """
    query = Query.of(graph, pattern, induced, anchors, plan, once=True)
    request, (pattern, _, selection, asked, columns) = Request.checked(limit, batch_size, on_device), query

    def job(prepared: PreparedGraph, context: Context) -> Iterator[Tensor]:
        found = counting.occurrences(pattern, induced, request.at_once, asked, prepared, context, selection)
        return found if columns == sorted(columns) else (places[:, columns] for places in found)

    needs, header = planning.needs(pattern, asked, listing=True), [pattern.names[column] for column in columns]
    return Listing(request.run(graph, query.name("matches"), asked, job, needs), header)


def explain(graph: Graph, pattern: Any, induced: bool = False, *, plan: PlanLike = None) -> str:
    """How `count_embeddings` would count a pattern. N(a, b) is the common neighbours of the matches of a and b.

    >>> import gpm
    >>> print(gpm.explain(gpm.load("kron-5"), "diamond", plan={"shortcuts": "tail"}))
    for 0 in the graph
      for 2 in N(0), above 0
        s0 = size of N(0) & N(2)
        count (s0*s0 - s0) ways to match 1, 3
    each counts as 2 embeddings
    """
    pattern, asked = by_name(pattern_for(graph, pattern, induced))[0], Plan.of(plan)
    context, job = pipeline.begin(graph, "", asked, shared=False), partial(_explanation, pattern, induced, asked)
    return "\n".join(pipeline.Call(graph, asked, context, job, planning.needs(pattern, asked)).result())


def _explanation(pattern: Pattern, induced: bool, asked: Plan, prepared: PreparedGraph, context: Context) -> list[str]:
    if parts := partitioned.chosen(pattern, asked, prepared, context):
        return partitioned.Search(pattern, induced, asked, prepared, context, parts).describe()
    formula, reason, search = choice.choose(Count(pattern, induced), asked, prepared, context)
    because = [f"chosen because {reason}"] * bool(reason)
    if not formula:
        search = search or planning.for_search(pattern, induced, asked, prepared, context)
        lines = ["in a bit matrix of each first vertex's neighbours:"] * bool(search.prepared.plan.local_matrices)
        lines += describe.of_program(search.program)
        if search.program.shares and asked.reuse is None:
            lines.append("if the table does not fit the budget, as with reuse=path instead")
        return lines + because
    planning.for_decomposition(prepared, asked, context, folding=prepared.resident)
    if decomposition.is_clique(pattern):
        return [f"count the {pattern.size}-cliques"]
    if induced:
        terms = len(quotients.induced_terms(canonical(pattern), 0))
        return [f"add and subtract the counts of {terms} patterns that need not be induced", *because]
    if decomposition.is_short_cycle(pattern):
        return ["count the wedges between each vertex and the lower ones, and join them into cycles", *because]
    merged = len(quotients.merged(canonical(pattern), 0))
    summed = next(table for table, _ in terms_of(formula))
    if summed.operation == "search":
        return ["search for the whole pattern, which on this graph is cheaper than any of its pieces", *because]
    return [*describe.of_table(summed), f"subtract {merged} patterns with merged vertices", *because]
