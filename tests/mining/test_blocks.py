"""Graphs that stay on the host, streamed in blocks or partitioned, against igraph and NetworkX."""

import random
from collections import Counter
from itertools import combinations
from unittest.mock import patch

import igraph
import networkx as nx
import pytest
import reference
import torch
from reference import by_size, load, over, sorted_sets
from test_labelled import decorated, maps, walk

import gpm
from gpm.graph.footprint import footprint
from gpm.mining.engine import pages
from gpm.patterns import names

GRAPH = reference.shuffled([igraph.Graph(2), igraph.Graph.Star(6), reference.random_graph(22, 0.45, 1)], 1)
BLOCKS = {"blocks": True, "memory": 1 << 22}


@pytest.fixture(autouse=True)
def small_pages():
    """A few pages, without the tiny budget that would cut the interpreted searches small too."""
    with patch.object(pages, "MAX_ITEMS", 100):
        yield


def rows(batches):
    return sorted(tuple(row.tolist()) for batch in batches for row in batch)


def embeddings(name, induced=False, graph=GRAPH):
    return len(graph.get_subisomorphisms_lad(igraph.Graph(names.named(name).edges), induced=induced))


@over([BLOCKS | {"intersect": method} for method in reference.INTERSECTIONS])
@pytest.mark.parametrize("gather_cost", [0, 32])
def test_triangles(plan, gather_cost):
    with patch.object(pages, "GATHER_COST", gather_cost):
        assert gpm.count_triangles(load(GRAPH), plan=plan) == len(GRAPH.cliques(3, 3))


def test_local_counts():
    graph = load(GRAPH)
    on_edges = Counter(edge for triangle in reference.cliques(GRAPH, 3) for edge in combinations(triangle, 2))
    assert gpm.count_triangles(graph, "edge", plan=BLOCKS).tolist() == [on_edges[u, v] for u, v in graph.edges.tolist()]
    assert gpm.count_triangles(graph, "vertex", plan=BLOCKS).tolist() == reference.per_vertex(GRAPH, 3)
    assert gpm.count_cliques(graph, 4, "vertex", plan=BLOCKS).tolist() == reference.per_vertex(GRAPH, 4)


@over([{"tensor_cores": True}, {"tensor_cores": False}, {"local_matrices": False}, {"method": "pivot"}])
def test_cliques(plan):
    assert gpm.count_cliques(load(GRAPH), 5, plan=BLOCKS | plan) == len(GRAPH.cliques(5, 5)) > 0


@over([{"parallel": "edge"}, {"parallel": "vertex"}])
def test_maximal_cliques(plan):
    found = rows(gpm.list_maximal_cliques(load(GRAPH), plan=BLOCKS | plan))
    assert found == sorted_sets(GRAPH.maximal_cliques())


@pytest.mark.parametrize(
    ("name", "induced"), [("diamond", False), ("wheel4", False), ("cycle4", True), ("house", False)]
)
def test_patterns(name, induced):
    assert gpm.count_embeddings(load(GRAPH), name, induced, plan=BLOCKS) == embeddings(name, induced)


def test_motifs():
    counts = GRAPH.motifs_randesu(3)
    assert gpm.count_motifs(load(GRAPH), 3, plan=BLOCKS) == {"path3": counts[2], "triangle": counts[3]}


@pytest.mark.parametrize("memory", [50_000, 60_000, 75_000, 120_000])
def test_budgets_around_the_size_of_the_graph(memory):
    with patch.object(pages, "MAX_ITEMS", 1 << 28):
        assert gpm.count_motifs(load(GRAPH), 3, plan={"memory": memory})["path3"] == GRAPH.motifs_randesu(3)[2]


def test_explaining_and_pinning():
    assert gpm.explain(load(GRAPH), "cycle4", plan={"partitions": 2}).count("add 8 times") == 1
    with pytest.raises(gpm.BudgetError, match="order=degeneracy"):
        gpm.count_triangles(load(GRAPH), plan={"memory": 8000, "order": "degeneracy"})


def test_a_small_budget_streams_and_moves_more():
    graph, moved = load(reference.random_graph(60, 0.5, 0)), []
    for memory in (1 << 22, 30_000, 12_000):
        with patch.object(pages, "MAX_ITEMS", 1 << 28), gpm.trace(counters=True) as run:
            assert gpm.count_triangles(graph, plan={"memory": memory}) == len(
                reference.random_graph(60, 0.5, 0).cliques(3, 3)
            )
        assert run.plan["blocks"] == (memory < 1 << 22)
        moved.append(run.counters.get("bytes_moved", 0))
    assert 0 == moved[0] < moved[1] < moved[2]


@pytest.mark.parametrize(
    ("call", "plan", "message"),
    [
        (gpm.count_triangles, {"blocks": True, "order": "degeneracy"}, "needs the whole graph"),
        (gpm.count_triangles, {"shared_execution": False}, "no effect"),
        (gpm.count_maximal_cliques, {"partitions": 2}, "no effect"),
        (lambda graph, plan: gpm.count_cliques(graph, 11, plan=plan), {"partitions": 2}, "up to 10"),
    ],
)
def test_refusals(call, plan, message):
    with pytest.raises(gpm.PlanError, match=message):
        call(load(GRAPH), plan=plan)


@pytest.mark.parametrize(
    ("name", "induced", "plan", "saved"),
    [
        ("cycle4", False, {"partitions": 4}, 7),
        ("house", False, {"partitions": 2}, 6),
        ("path3", True, {"partitions": 3, "shared_execution": False}, 0),
        ("diamond", False, {"partitions": 2} | BLOCKS, 7),
        ("path2", False, {"partitions": 99}, 1),
    ],
)
def test_partitioned_patterns(name, induced, plan, saved):
    with gpm.trace(counters=True) as run:
        assert gpm.count_embeddings(load(GRAPH), name, induced, plan=plan) == embeddings(name, induced)
    assert (run.counters["searches_saved"], run.plan["partitions"]) == (saved, plan["partitions"])


def test_a_partitioned_listing_reports_its_progress_in_parts():
    shares = []
    with gpm.trace(progress=shares.append):
        listed = sum(map(len, gpm.list_subgraphs(load(GRAPH), "cycle4", plan={"partitions": 2})))
    assert 8 * listed == embeddings("cycle4", False)
    assert shares == sorted(shares) and 0.25 in shares and shares[-1] == pytest.approx(1)


def test_a_clique_that_is_searched_for_is_reckoned_with_both_lists():
    graph = load(reference.random_graph(100, 0.2, 1))
    memory = 2 * footprint(graph, symmetric=False)
    for shortcuts, streams in ("decompose", False), ("tail", True):
        with gpm.trace() as run:
            gpm.explain(graph, "clique4", plan={"shortcuts": shortcuts, "memory": memory})
        assert run.plan["blocks"] == streams


@pytest.mark.parametrize(("source", "partitioned"), [(igraph.Graph.Ring(900), True), (GRAPH, False)])
def test_the_default_partitions_only_what_falls_apart(source, partitioned):
    memory = 200_000 if partitioned else 9_000
    with (
        patch.object(pages, "MAX_ITEMS", 1 << 28),
        gpm.trace() as run,
    ):
        count = gpm.count_embeddings(load(source), "path5", plan={"memory": memory})
    assert count == source.count_subisomorphisms_vf2(igraph.Graph.Ring(5, circular=False))
    assert run.plan["blocks"] and ("partitions" in run.plan) == partitioned


def test_partitioned_cliques():
    graph = load(GRAPH)
    assert gpm.count_triangles(graph, plan={"partitions": 3}) == len(GRAPH.cliques(3, 3))
    assert rows(gpm.list_cliques(graph, 4, plan={"partitions": 3})) == reference.cliques(GRAPH, 4)


@pytest.mark.parametrize("seed", [*range(4), *(pytest.param(seed, marks=pytest.mark.gpu) for seed in range(4, 48))])
def test_labels_and_directions(seed):
    rng, directed, induced = random.Random(seed), seed % 2 == 1, seed % 3 == 0
    graph = decorated(nx.gnp_random_graph(16, 0.4, seed, directed), rng, "ab", "xy")
    pattern = walk(graph, 4, rng, induced)
    loaded, expected = gpm.load(graph, directed, labels="kind", edge_labels="way"), maps(graph, pattern, induced)
    plan = [BLOCKS, {"partitions": 2}, BLOCKS | {"partitions": 3}, BLOCKS][seed % 4]
    assert gpm.count_embeddings(loaded, pattern, induced, plan=plan) == len(expected)
    found = rows(gpm.list_subgraphs(loaded, pattern, induced, plan=plan))
    assert set(found) <= {tuple(match[node] for node in sorted(pattern)) for match in expected}
    assert len(set(found)) == len(found) == gpm.count_subgraphs(loaded, pattern, induced)


@over([BLOCKS, {"partitions": 2}])
@pytest.mark.parametrize("size", [0, 3])
def test_no_edges(plan, size):
    graph = load(igraph.Graph(size))
    assert gpm.count_cliques(graph, 4, plan=plan) == gpm.count_subgraphs(graph, "cycle4", plan=plan) == 0
    assert gpm.count_maximal_cliques(graph, plan=BLOCKS) == size


@pytest.mark.gpu
@pytest.mark.parametrize("memory", [4_000_000, 20_000_000])
@pytest.mark.parametrize("job", ["triangles", "cliques", "profile", "maximal", "diamonds", "partitioned", "listing"])
def test_the_peak_stays_under_the_budget(job, memory):
    call = {
        "triangles": lambda graph, **plan: gpm.count_triangles(graph, "vertex", **plan).tolist(),
        "cliques": lambda graph, **plan: gpm.count_cliques(graph, 5, **plan),
        "profile": gpm.clique_profile,
        "maximal": gpm.maximal_clique_profile,
        "diamonds": lambda graph, **plan: gpm.count_subgraphs(graph, "diamond", **plan),
        "partitioned": lambda graph, plan=None: gpm.count_cliques(graph, 4, plan=plan and plan | {"partitions": 8}),
        "listing": lambda graph, **plan: sum(int(batch.sum()) for batch in gpm.list_cliques(graph, 4, **plan)),
    }[job]
    source = reference.shuffled([reference.large(), igraph.Graph.Lattice([300, 300], nei=2)], 0)
    expected, edges = call(load(source)), source.get_edgelist()
    if job == "maximal":
        assert expected == by_size(source.maximal_cliques())
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    with patch.object(pages, "MAX_ITEMS", 1 << 28):
        assert call(gpm.load(edges, num_vertices=source.vcount(), memory=memory), plan={"memory": memory}) == expected
    assert torch.cuda.max_memory_allocated() - before <= memory
