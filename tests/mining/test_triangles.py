from unittest.mock import patch

import igraph
import pytest
import reference
import torch
from reference import INTERSECTIONS, SUBWARPS, every_plan, load, over, pairwise_plans

import gpm
from gpm.graph.order import ranked_csr
from gpm.kernels.mining import cuckoo, dense_columns, shared_tables
from gpm.mining import triangles
from gpm.mining.engine import adjacency, frontier
from gpm.runtime.context import Context

CHOICES = {"parallel": ("vertex", "edge"), "intersect": INTERSECTIONS, "hub_matrix": (True, False)}


@pytest.fixture(autouse=True)
def _few_hubs(monkeypatch):
    """Small graphs would have nothing but hubs, and no call would mix the two ways to look a key up."""
    monkeypatch.setattr(adjacency, "MOST_HUB_BYTES", 100**2 // 8)


def check(graph, plan=None):
    loaded = load(graph)
    neighbours = [set(others) for others in graph.get_adjlist()]
    per_edge = [len(neighbours[u] & neighbours[v]) for u, v in loaded.edges.tolist()]
    assert gpm.count_triangles(loaded, plan=plan) == len(graph.list_triangles())
    assert gpm.count_triangles(loaded, per="vertex", plan=plan).tolist() == reference.per_vertex(graph, 3)
    assert gpm.count_triangles(loaded, per="edge", plan=plan).tolist() == per_edge


@over(pairwise_plans(**CHOICES, order=("degree", "degeneracy"), subwarp=(4, 32)))
def test_plans_agree_with_igraph(plan):
    check(reference.zoo(1), plan)


@pytest.mark.gpu
@over(every_plan(**CHOICES, subwarp=SUBWARPS, warps=(1, 4)))
def test_every_plan(plan):
    graph = reference.large()
    assert gpm.count_triangles(load(graph), plan=plan) == len(graph.list_triangles())


@pytest.mark.parametrize("graph", [igraph.Graph(0), igraph.Graph(3), igraph.Graph.Star(70), igraph.Graph.Full(34)])
@pytest.mark.parametrize("intersect", INTERSECTIONS)
def test_degenerate_graphs(graph, intersect):
    check(graph, {"intersect": intersect, "hub_matrix": intersect == "hash"})


@pytest.mark.parametrize("words", [128, 256, 1 << 14])
@pytest.mark.parametrize("short_lists", [0, 256])
def test_tables_in_shared_memory(words, short_lists, monkeypatch):
    """The smallest table is a bitmap for few heads and too small for the longest lists; the largest holds them all."""
    monkeypatch.setattr(shared_tables, "WORDS_PER_WARP", min(words, 4096) if torch.cuda.is_available() else words)
    monkeypatch.setattr(triangles, "SHORT_LISTS", short_lists)
    isolated = igraph.Graph(3000)
    parts = [reference.neighbourhoods_of(57, 0), reference.random_graph(25, 0.5, 0), igraph.Graph.Full(2), isolated]
    check(reference.shuffled(parts, 0), {"intersect": "shared", "warps": 1})


@pytest.mark.parametrize("evictions", [0, 32])
@pytest.mark.parametrize("short_lists", [0, 256])
def test_cuckoo_tables_in_shared_memory_and_their_failure(evictions, short_lists, monkeypatch):
    """Thousands of higher ranks keep the low ones from a bitmap. With no evictions allowed, every seed fails."""
    monkeypatch.setattr(shared_tables, "WORDS_PER_WARP", 128)
    monkeypatch.setattr(triangles, "SHORT_LISTS", short_lists)
    if not torch.cuda.is_available():  # A compiled kernel has its constants built in.
        monkeypatch.setattr(shared_tables, "EVICTIONS", evictions)
    graph = reference.random_graph(14, 0.6, 0) + igraph.Graph(4200)
    loaded = load(graph)
    loaded._degrees[14:] = 99
    assert gpm.count_triangles(loaded, plan={"intersect": "shared", "warps": 1}) == len(graph.list_triangles())


@pytest.mark.parametrize("words", [8, 64])
def test_dense_columns(words, monkeypatch):
    """Eight words are the last 256 ranks or fewer, so lists have keys on both sides; 64 are more than the graph."""
    for name, value in {"WORDS": words, "EDGE_COST": 12, "WORTHWHILE": 1}.items():
        monkeypatch.setattr(dense_columns, name, value)
    monkeypatch.setattr(triangles, "SHORT_LISTS", 0)
    monkeypatch.setattr(frontier, "GROUPING_COST", words**5)  # With 64 words, the edges are not sorted.
    graph = reference.shuffled([reference.zoo(2), reference.random_graph(300, 0.2, 0)], 0)
    with patch.object(dense_columns, "add_triangles", wraps=dense_columns.add_triangles) as anded:
        assert gpm.count_triangles(load(graph)) == len(graph.list_triangles())
    assert 0 < anded.call_args.args[1].first_list < graph.vcount()


def test_failed_hash_tables_get_new_seeds(monkeypatch):
    monkeypatch.setattr(cuckoo, "SLOTS_PER_KEY", 2)
    graph = reference.random_graph(200, 0.1, 0)
    loaded = load(graph)
    assert gpm.count_triangles(loaded, plan={"intersect": "hash"}) == len(graph.list_triangles())
    csr = ranked_csr(loaded, "degree", True, Context.begin(loaded.device)).csr
    assert (cuckoo.build_tables(csr.with_owner())[0] & 0x1FE0).any()


def test_a_directed_graph_has_the_triangles_and_cliques_of_its_underlying_graph():
    graph = gpm.load([(0, 1), (1, 0), (2, 1), (0, 2), (3, 2)], directed=True)
    assert (gpm.count_triangles(graph), gpm.count_cliques(graph, 2), gpm.count_maximal_cliques(graph)) == (1, 4, 2)
    assert gpm.core_numbers(graph).tolist() == [2, 2, 2, 1]
    at_arcs = dict(zip(map(tuple, graph.edges.tolist()), gpm.count_triangles(graph, "edge").tolist(), strict=True))
    assert at_arcs == {(0, 1): 1, (1, 0): 1, (2, 1): 1, (0, 2): 1, (3, 2): 0}


def test_results_line_up_with_the_users_ids():
    graph = gpm.load([("d", "a"), ("b", "d"), ("a", "b"), ("c", "a")])
    assert dict(zip(graph.ids, gpm.count_triangles(graph, "vertex").tolist(), strict=True)) == {
        "a": 1,
        "b": 1,
        "c": 0,
        "d": 1,
    }


def test_refusals():
    with pytest.raises(gpm.InputError, match=r"gpm\.load"):
        gpm.count_triangles([(0, 1)])
    with pytest.raises(gpm.InputError, match="per must be"):
        gpm.count_triangles(gpm.load([(0, 1)]), per="node")
