"""Unlabelled, undirected patterns against igraph's matchers."""

import random
from functools import cache
from math import comb

import igraph
import networkx as nx
import pytest
import reference
import torch
from reference import INTERSECTIONS, SUBWARPS, every_plan, load, over, public

import gpm
from gpm.mining.engine import adjacency, local_graphs
from gpm.mining.subgraphs import centres
from gpm.patterns import names
from gpm.runtime import exact

CONNECTED = [tuple(graph.edges) for graph in nx.graph_atlas_g()[2:] if nx.is_connected(graph)]
UP_TO_FIVE, LARGER = CONNECTED[:30], CONNECTED[30:]
LISTS = [{"shortcuts": "none", "reuse": "none"}, {"shortcuts": "pair", "reuse": "path"}, {"reuse": "prefixes"}]
INDUCED = [{"reuse": "none"}, {"reuse": "path", "peel": True}, {"reuse": "prefixes", "traversal": "breadth"}]


@cache
def host(name="small"):
    if name == "large":
        return reference.shuffled([host(), reference.join(igraph.Graph(1), reference.random_graph(150, 0.04, 0))], 0)
    if name == "wide":
        return reference.shuffled(
            [reference.join(igraph.Graph(1), reference.random_graph(n, 0.1, n)) for n in (32, 33, 65)], 0
        )
    return reference.shuffled(
        [reference.random_graph(11, 0.65, 1), reference.random_graph(14, 0.25, 2), igraph.Graph(1)], 0
    )


@cache
def embeddings(edges, induced=False, name="small"):
    if induced:
        return len(host(name).get_subisomorphisms_lad(igraph.Graph(edges), induced=True))
    return host(name).count_subisomorphisms_vf2(igraph.Graph(edges))


def check(edges, plans, induced, name="small"):
    graph = load(host(name))
    for plan in plans:
        assert gpm.count_embeddings(graph, edges, induced, plan=plan) == embeddings(edges, induced, name), plan


def check_across_plans(edges, turn=None):
    """With a `turn`, each pattern gets one plan of each kind."""
    in_matrices = [{"local_matrices": True, "parallel": scheme} for scheme in ("vertex", "edge")]
    pattern = gpm.pattern(edges)
    for induced, plans in (False, LISTS), (True, INDUCED):
        kinds = [[{}], plans, *[in_matrices] * (pattern.size > 3 and bool(pattern.centres))]
        check(edges, [plan for kind in kinds for plan in (kind if turn is None else [kind[turn % len(kind)]])], induced)


@pytest.mark.parametrize("number", range(len(UP_TO_FIVE)))
def test_every_pattern_of_up_to_five_vertices(number):
    check_across_plans(UP_TO_FIVE[number], number)


@pytest.mark.parametrize("number", random.Random(0).sample(range(len(LARGER)), 6))
def test_a_sample_of_six_and_seven_vertices(number):
    check_across_plans(LARGER[number], number)


@pytest.mark.gpu
@pytest.mark.parametrize(
    "edges", UP_TO_FIVE + random.Random(1).sample(LARGER[:112], 25) + random.Random(1).sample(LARGER[112:], 25)
)
def test_patterns_in_every_kind_of_plan(edges):
    check_across_plans(edges)


@pytest.mark.parametrize("name", ["sun3", "prism", "path6", "cycle6", "k6e", "path7"])
def test_larger_patterns_by_default_and_with_reuse(name):
    check(names.named(name).edges, [{}, {"reuse": "prefixes"}], induced=False)


@pytest.mark.parametrize("intersect", INTERSECTIONS)
def test_intersections(intersect, monkeypatch):
    monkeypatch.setattr(adjacency, "MOST_HUB_BYTES", 26)
    check(
        names.named("house").edges, [{"intersect": intersect, "hub_matrix": True, "shortcuts": "tail"}], induced=False
    )


def test_word_boundaries_and_roots_too_large_for_a_matrix(monkeypatch):
    monkeypatch.setattr(local_graphs, "MERGE_BYTES", 0)
    monkeypatch.setattr(centres, "MAX_NEIGHBOURS", 64)
    check(names.named("wheel4").edges, [{}], induced=False, name="wide")


@pytest.mark.gpu
@over(every_plan(subwarp=SUBWARPS, warps=(1, 4)))
def test_every_sub_warp(plan):
    kinds = [{}, {"reuse": "prefixes"}, {"shortcuts": "none", "reuse": "none"}]
    for name in "house", "cycle5", "sun3":
        check(names.named(name).edges, [plan | kind for kind in kinds], induced=False, name="large")
    kinds = [{"parallel": "vertex"}, {"parallel": "edge", "rebalance": False}]
    check(names.named("wheel5").edges, [plan | kind for kind in kinds], induced=False, name="large")


@pytest.mark.parametrize("size", [3, 4, 5])
def test_motifs(size):
    by_class = host().motifs_randesu(size)
    expected = {name: by_class[igraph.Graph(motif.edges).isoclass()] for name, motif in names.motifs(size).items()}
    assert gpm.count_motifs(load(host()), size) == expected


@pytest.mark.parametrize("graph", [igraph.Graph(0), igraph.Graph(3), igraph.Graph.Full(2)])
def test_graphs_too_small_for_the_pattern(graph):
    for plan in {}, {"reuse": "prefixes"}, {"local_matrices": True}:
        assert gpm.count_subgraphs(load(graph), "fan3", plan=plan) == 0
    assert set(gpm.count_motifs(load(graph), 4).values()) == {0}
    assert gpm.count_subgraphs(load(graph), "cycle5") == 0
    assert list(gpm.list_subgraphs(load(graph), "path3")) == []


def test_counts_past_64_bits():
    assert gpm.count_subgraphs(load(igraph.Graph.Star(601)), "star9") == comb(600, 9) > 2**64


def test_residues_give_the_same_counts(monkeypatch):
    original = exact.Ring.bound

    def overflowing(ring, terms, *factors):
        return original(ring, terms if ring.modulus else 2**63, *factors)

    monkeypatch.setattr(exact.Ring, "bound", overflowing)
    for name in "sun3", "cycle5", "banner":
        check(names.named(name).edges, [{}, {"shortcuts": "tail"}], induced=False)


@pytest.mark.gpu
def test_the_stars_of_a_large_graph():
    graph = gpm.load("kron-22")
    degrees, vertices = (each.tolist() for each in torch.unique(graph.degrees, return_counts=True))
    assert (
        gpm.count_subgraphs(graph, "star4")
        == sum(n * comb(d, 4) for d, n in zip(degrees, vertices, strict=True))
        > 2**64
    )


@pytest.mark.parametrize(("name", "plan"), [("prism", {}), ("cycle5", {}), ("house", {}), ("wheel4", {})])
def test_a_small_budget(name, plan):
    check(
        names.named(name).edges,
        [plan | {"blocks": False, "memory": 19_000 if name in ("cycle5", "house") else 150_000}],
        induced=False,
    )


def test_breadth_first_exhausts_a_budget_that_the_hybrid_search_fits():
    graph, plan = load(host()), {"blocks": False, "memory": 80_000, "shortcuts": "none"}
    with pytest.raises(gpm.BudgetError, match="breadth-first"):
        gpm.count_embeddings(graph, "path5", plan=plan | {"traversal": "breadth"})
    assert gpm.count_embeddings(graph, "path5", plan=plan) == embeddings(names.named("path5").edges)


def test_the_default_does_without_a_table_that_does_not_fit():
    graph, plan = load(igraph.Graph.Full(16)), {"blocks": False, "memory": 30_000, "shortcuts": "tail"}
    with pytest.raises(gpm.BudgetError, match="reuse=path"):
        gpm.count_embeddings(graph, "sun3", plan=plan | {"reuse": "prefixes"})
    with gpm.trace() as run:
        assert gpm.count_embeddings(graph, "sun3", plan=plan) == 16 * 15 * 14 * 13 * 12 * 11
    assert run.plan["reuse"] == "path"


def test_reuse_saves_the_intersections_that_it_says():
    graph, counters = load(host()), []
    for reuse in "none", "path", "prefixes":
        with gpm.trace(counters=True) as run:
            gpm.count_embeddings(graph, "sun3", plan={"reuse": reuse, "shortcuts": "none"})
        counters.append(run.counters)
    assert 0 == counters[0]["saved"] < counters[1]["saved"] < counters[2]["saved"]


@pytest.mark.gpu
def test_a_huge_degree_needs_little_memory():
    rim = torch.arange(1, 1_000_001)
    graph = gpm.load(torch.cat((torch.stack((rim * 0, rim), 1), torch.stack((rim, rim.roll(1)), 1))))
    plan = {"blocks": False, "memory": 256 << 20, "shortcuts": "pair"}
    assert gpm.count_subgraphs(graph, "wheel4", plan=plan) == 0
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    assert gpm.count_subgraphs(graph, "fan3", plan=plan) == 1_000_000
    assert torch.cuda.max_memory_allocated() - before <= plan["memory"]


@pytest.mark.parametrize(("name", "induced"), [("path2", False), ("house", False), ("cycle4", True), ("fan3", False)])
def test_listing(name, induced):
    edges = names.named(name).edges
    batches = list(gpm.list_subgraphs(load(host()), name, induced, batch_size=50))
    found = [frozenset(frozenset((row[u], row[v])) for u, v in edges) for batch in batches for row in batch.tolist()]
    maps = host().get_subisomorphisms_lad(igraph.Graph(edges), induced=induced)
    assert set(found) == {frozenset(frozenset((row[u], row[v])) for u, v in edges) for row in maps}
    assert len(found) == len(set(found)) and max(map(len, batches)) <= 50
    assert sum(map(len, gpm.list_subgraphs(load(host()), name, induced, limit=7, batch_size=3))) == 7


@pytest.mark.parametrize("most_edges", [1000, pytest.param(None, marks=pytest.mark.gpu)])
def test_public_graphs(data_dir, answers, most_edges):
    for name, graph, known in public(data_dir, answers, most_edges):
        for pattern, key in ("cycle4", "four_cycles"), ("diamond", "diamonds"), ("tailed_triangle", "tailed_triangles"):
            assert gpm.count_subgraphs(graph, pattern) == known[key], (name, pattern)
        if "induced_4_motifs" in known:
            counts = {motif.rstrip("34"): count for motif, count in gpm.count_motifs(graph, 4).items()}
            assert counts == known["induced_4_motifs"], name


@pytest.mark.parametrize(
    ("pattern", "induced", "plan", "message"),
    [
        ("house", False, {"local_matrices": True}, "adjacent to all"),
        ("house", False, {"parallel": "vertex"}, "no effect"),
        ("wheel4", False, {"local_matrices": True, "reuse": "none"}, "no effect"),
        ("wheel4", False, {"shortcuts": "decompose"}, "cannot take"),
        ("house", False, {"shortcuts": "decompose", "reuse": "path"}, "no effect"),
        ("house", True, {"shortcuts": "tail"}, "induced"),
        ("house", False, {"order": "degeneracy"}, "no effect"),
    ],
)
def test_a_plan_that_does_not_apply(pattern, induced, plan, message):
    with pytest.raises(gpm.PlanError, match=message):
        gpm.count_subgraphs(gpm.load([(0, 1)]), pattern, induced, plan=plan)
