import igraph
import pytest
import reference
from reference import INTERSECTIONS, SUBWARPS, every_plan, load, over, pairwise_plans

import gpm
from gpm.graph import adjacency
from gpm.kernels.graph import edges
from gpm.kernels.mining import cuckoo, tips
from gpm.mining import neighbourhoods

CHOICES = {"parallel": ("vertex", "edge"), "intersect": INTERSECTIONS, "hub_matrix": (True, False)}


@pytest.fixture(autouse=True)
def _few_hubs(monkeypatch):
    """Small graphs would have nothing but hubs, and no call would mix the two ways to look a key up."""
    monkeypatch.setattr(adjacency, "HUB_BITS", 100**2)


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


def test_rows_in_blocks(monkeypatch):
    monkeypatch.setattr(neighbourhoods, "LONG_LIST", 1)
    for name, value in {"HOT_HEADS": 64, "BLOCK_ITEMS": 500}.items():
        monkeypatch.setattr(edges, name, value)
    check(reference.zoo(2))


@pytest.mark.parametrize("words", [8, 64])
def test_tips(words, monkeypatch):
    """Eight words are the last 256 ranks or fewer, so lists have keys on both sides; 64 are more than the graph."""
    for name, value in {"WORDS": words, "EDGE_COST": 12, "WORTHWHILE": 1, "MAX_LISTS": 400}.items():
        monkeypatch.setattr(tips, name, value)
    graph = reference.shuffled([reference.zoo(2), reference.random_graph(300, 0.2, 0)], 0)
    loaded = load(graph)
    assert gpm.count_triangles(loaded) == len(graph.list_triangles())
    assert 0 < neighbourhoods.of_graph(loaded, "degree").tips.first < graph.vcount()


def test_failed_hash_tables_get_new_seeds(monkeypatch):
    monkeypatch.setattr(cuckoo, "SLOTS_PER_KEY", 2)
    graph = reference.random_graph(200, 0.1, 0)
    loaded = load(graph)
    assert gpm.count_triangles(loaded, plan={"hub_matrix": False}) == len(graph.list_triangles())
    assert (cuckoo.build_tables(neighbourhoods.of_graph(loaded, "degree").lists)[0] & 0x1FE0).any()


def test_results_line_up_with_the_users_ids():
    graph = gpm.load([("d", "a"), ("b", "d"), ("a", "b"), ("c", "a")])
    assert dict(zip(graph.ids, gpm.count_triangles(graph, "vertex").tolist(), strict=True)) == {
        "a": 1,
        "b": 1,
        "c": 0,
        "d": 1,
    }


def test_refusals():
    with pytest.raises(gpm.InputError, match="undirected"):
        gpm.count_triangles(gpm.load([(0, 1)], directed=True))
    with pytest.raises(gpm.InputError, match=r"gpm\.load"):
        gpm.count_triangles([(0, 1)])
    with pytest.raises(gpm.InputError, match="per must be"):
        gpm.count_triangles(gpm.load([(0, 1)]), per="node")
