"""What the engine builds and gives up: int64 offsets, indexes that repay their cost, and memory that runs out."""

from functools import cache
from unittest.mock import patch

import igraph
import pytest
import reference
import torch
from reference import by_size, load

import gpm
from gpm.graph import footprint, order
from gpm.graph.vertices import bytes_on
from gpm.kernels.graph import csr
from gpm.kernels.lanes import jit
from gpm.mining.engine import adjacency, frontier, local_graphs
from gpm.patterns import names
from gpm.runtime import host
from gpm.runtime.context import Context

GRAPH = reference.shuffled([igraph.Graph(2), igraph.Graph.Star(5), reference.random_graph(15, 0.7, 3)], 3)


@cache
def embeddings(name):
    return GRAPH.count_subisomorphisms_vf2(igraph.Graph(names.named(name).edges))


def pattern(name, **fields):
    return lambda graph, plan=None: gpm.count_embeddings(graph, name, plan=(plan or {}) | fields), embeddings(name)


JOBS = {
    "triangles": (gpm.count_triangles, len(GRAPH.cliques(3, 3))),
    "per edge": (
        lambda graph, **plan: int(gpm.count_triangles(graph, "edge", **plan).sum()),
        3 * len(GRAPH.cliques(3, 3)),
    ),
    "cliques": (lambda graph, **plan: gpm.count_cliques(graph, 5, **plan), len(GRAPH.cliques(5, 5))),
    "profile": (gpm.clique_profile, by_size(GRAPH.cliques())),
    "maximal": (gpm.maximal_clique_profile, by_size(GRAPH.maximal_cliques())),
    "listing": (lambda graph, **plan: sum(map(len, gpm.list_cliques(graph, 4, **plan))), len(GRAPH.cliques(4, 4))),
    "cycle4": pattern("cycle4"),
    "wheel4": pattern("wheel4"),
    "house": pattern("house", shortcuts="tail"),
}


def kinds_of_index(graph):
    return {key[0] if isinstance(key, tuple) else key for key in graph._indexes}


@pytest.mark.parametrize("job", JOBS)
def test_int64_offsets_and_a_csr_sorted_in_runs(job, monkeypatch):
    monkeypatch.setattr(csr, "MAX_INT32_ITEMS", 10)
    monkeypatch.setattr(order, "MAX_KEYS", 32)
    monkeypatch.setattr(frontier, "GROUPING_COST", 0)
    graph, (call, expected) = load(GRAPH), JOBS[job]
    assert call(graph) == expected
    assert order.ranked_csr(graph, "degree", True, Context.begin(graph.device)).csr.ptr.dtype == torch.int64


def test_runs_that_wait_on_the_device_and_on_the_host_are_merged():
    keys = torch.randint(500, (6, 100), generator=torch.Generator().manual_seed(0))
    blocks = host.sorted_blocks(keys, 64, load(GRAPH).device, room=2000)
    assert torch.cat(list(blocks)).tolist() == sorted(set(keys.view(-1).tolist()))


@pytest.mark.parametrize("job", ["cliques", "profile", "maximal", "listing", "wheel4"])
@pytest.mark.parametrize("blocks", [False, True])
def test_tables_in_shared_memory_serve_every_level(job, blocks):
    call, expected = JOBS[job]
    assert call(load(GRAPH), plan={"intersect": "shared", "blocks": blocks}) == expected


def test_a_short_job_builds_only_the_order_and_the_csr():
    graph = load(GRAPH)
    assert gpm.count_triangles(graph) and gpm.count_cliques(graph, 5)
    assert kinds_of_index(graph) == {"order"}


@pytest.mark.parametrize("job", ["cliques", "maximal", "house"])
@pytest.mark.parametrize("hub_bytes", [8, 1 << 20])
def test_a_long_job_builds_indexes_and_the_order_outlives_them(job, hub_bytes, monkeypatch):
    """The index is built in the middle of the job, once its first launches have used up the cost."""
    for name, value in {"HUB_MATRIX_COST": 100, "HASH_COST": 0, "ITEM_COST": 0, "MOST_HUB_BYTES": hub_bytes}.items():
        monkeypatch.setattr(adjacency, name, value)
    graph, (call, expected) = load(GRAPH), JOBS[job]
    assert call(graph) == expected
    assert {"hubs", "lookup"} <= kinds_of_index(graph)
    graph.drop_indexes(keep_order=True)
    assert kinds_of_index(graph) == {"order"}
    with patch.object(order, "_sort_arcs", side_effect=AssertionError):
        assert call(graph) == expected


def test_a_graph_keeps_a_bounded_number_of_bytes_for_each_edge(monkeypatch):
    monkeypatch.setattr(footprint, "ALWAYS_KEPT", 0)
    source = reference.random_graph(60, 0.5, 0)
    graph = load(source)
    for plan in {"intersect": "hash"}, {"order": "degeneracy", "hub_matrix": True}, {"intersect": "bitmap"}:
        assert gpm.count_triangles(graph, plan=plan) == len(source.list_triangles())
        assert bytes_on(graph.device, graph) <= 32 * graph.num_edges
    assert ("order", "degree", True) in graph._indexes


def out_of_memory(times):
    """Make the first builds of local graphs fail, as they would beside a large tensor of the user's."""
    build, errors = local_graphs.Builder.build, [torch.OutOfMemoryError("CUDA out of memory")] * times

    def failing(*arguments):
        if errors:
            raise errors.pop()
        return build(*arguments)

    return patch.object(local_graphs.Builder, "build", failing)


@pytest.mark.parametrize("job", ["maximal", "listing"])
def test_a_job_that_runs_out_of_memory_drops_indexes_then_pages_then_says_so(job):
    graph, (call, expected) = load(GRAPH), JOBS[job]
    for failures in 1, 2:
        graph.index("something large", lambda: torch.zeros(9))
        with out_of_memory(failures), gpm.trace() as run:
            assert call(graph) == expected
        assert "something large" not in graph._indexes and run.plan["blocks"] == (failures == 2)
    with out_of_memory(3), pytest.raises(gpm.BudgetError, match="too little free memory"):
        call(graph)


@pytest.mark.parametrize("job", ["triangles", "cliques", "maximal", "cycle4"])
@pytest.mark.parametrize("blocks", [None, False])
def test_a_larger_budget_never_fails_where_a_smaller_one_worked(job, blocks):
    source = igraph.Graph.Full(5) + igraph.Graph.Ring(4)
    expected = {"triangles": 10, "cliques": 1, "maximal": {2: 4, 5: 1}, "cycle4": 8 * 16}[job]
    worked = []
    for memory in (int(300 * 1.7**power) for power in range(11)):
        try:
            worked.append(JOBS[job][0](load(source), plan={"memory": memory, "blocks": blocks}) == expected)
        except gpm.BudgetError:
            assert not worked, memory
    assert worked and all(worked)


@pytest.mark.gpu
@pytest.mark.parametrize("job", ["maximal", "cycle4"])
def test_a_job_fits_itself_to_what_is_free(job, monkeypatch):
    """PyTorch is held to 900 MB more than it has, which the job only learns by running out."""
    graph, call = gpm.load("social-17"), JOBS[job][0]
    expected, total = call(graph), torch.cuda.mem_get_info()[1]
    torch.cuda.empty_cache()
    limit = torch.cuda.memory_reserved() + (900 << 20)
    torch.cuda.set_per_process_memory_fraction(limit / total)
    try:
        assert call(graph) == expected
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)


@jit
def _finds_nothing(cursor, keys, live):
    return live & ~live, cursor


BLIND = gpm.Intersection("blind", lambda lists: (lists.ptr, lists.items), csr.open_list, _finds_nothing)


@pytest.mark.parametrize("job", ["triangles", "cliques", "maximal", "cycle4", "wheel4"])
@pytest.mark.parametrize("hub_matrix", [None, True])
def test_a_pinned_intersection_is_used(job, hub_matrix):
    call, expected = JOBS[job]
    assert call(load(GRAPH), plan={"intersect": BLIND, "hub_matrix": hub_matrix}) != expected


@pytest.mark.parametrize(
    ("name", "plan"),
    [
        ("cycle4", {"intersect": "hash", "shortcuts": "decompose"}),
        ("house", {"intersect": "shared", "shortcuts": "tail"}),
        ("diamond", {"intersect": "shared", "hub_matrix": True}),
        ("clique4", {"intersect": "shared", "shortcuts": "decompose", "parallel": "vertex"}),
    ],
)
def test_a_way_to_look_up_that_would_be_passed_over_is_refused(name, plan):
    with pytest.raises(gpm.PlanError, match="no effect"):
        gpm.count_subgraphs(load(GRAPH), name, plan=plan)


def test_a_tree_needs_no_intersection_and_says_so():
    with pytest.warns(UserWarning, match="no effect on a pattern without a cycle"):
        assert gpm.count_embeddings(load(GRAPH), "path3", plan={"intersect": BLIND}) == embeddings("path3")


def test_a_listing_keeps_its_indexes_until_it_ends(monkeypatch):
    monkeypatch.setattr(footprint, "ALWAYS_KEPT", 0)
    graph = load(GRAPH)
    with patch.object(adjacency, "_lookup", wraps=adjacency._lookup) as built:
        batches = list(gpm.list_subgraphs(graph, "triangle", plan={"intersect": "hash", "memory": 30_000}))
    assert len(batches) > 1 and built.call_count == 1 and "lookup" not in kinds_of_index(graph)


def test_the_indexes_of_a_graph_within_a_graph_are_dropped_before_it():
    graph = gpm.load(GRAPH.get_edgelist(), directed=True)
    plain = graph.underlying()
    assert gpm.count_triangles(graph, plan={"intersect": "hash"}) == len(GRAPH.cliques(3, 3))
    graph.trim_indexes(bytes_on(graph.device, plain) - 1, graph.device)
    assert graph.underlying() is plain and kinds_of_index(plain) == {"order"}


def test_a_directed_graph_loses_its_direction_within_the_budget():
    graph = gpm.load([*GRAPH.get_edgelist(), *((v, u) for u, v in GRAPH.get_edgelist()[::2])], directed=True)
    with patch.object(gpm.Graph, "from_pairs", side_effect=AssertionError):
        assert gpm.count_triangles(graph, plan={"memory": 4000}) == len(GRAPH.cliques(3, 3))


def test_other_functions_of_a_graph_drop_its_indexes_too():
    graph, full = load(GRAPH), torch.OutOfMemoryError("CUDA out of memory")
    cores = order.peeled(graph, Context.begin(graph.device))
    with patch.object(order, "peeled", side_effect=[full, cores, full, full]):
        assert gpm.core_numbers(graph).tolist() == GRAPH.coreness() and not graph._indexes
        with pytest.raises(gpm.BudgetError):
            gpm.core_numbers(graph)


def test_an_index_of_int32_offsets_is_not_built_over_int64_ones(monkeypatch):
    monkeypatch.setattr(csr, "MAX_INT32_ITEMS", 10)
    assert gpm.count_triangles(load(GRAPH), plan={"intersect": "hash"}) == len(GRAPH.cliques(3, 3))
    with pytest.raises(gpm.PlanError, match="blocks=true"):
        gpm.count_triangles(load(GRAPH), plan={"intersect": "hash", "blocks": False})
