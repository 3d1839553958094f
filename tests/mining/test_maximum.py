import igraph
import pytest
import reference
from reference import load, over, pairwise_plans, random_graph

import gpm
from gpm.mining.cliques import maximum


def is_maximum(found, graph):
    return len(found) == graph.clique_number() and graph.is_clique(found.tolist()) and list(found) == sorted(found)


@over(pairwise_plans(parallel=("vertex", "edge"), order=("degree", "degeneracy"), blocks=(False,)))
def test_plans_agree_with_igraph(plan):
    graph = random_graph(24, 0.65, 1)
    assert is_maximum(gpm.maximum_clique(load(graph), plan=plan), graph)


@pytest.mark.parametrize("seed", range(4))
def test_the_bounds_alone_find_it(seed, monkeypatch):
    """A bipartite graph is the innermost core, so the greedy search finds only an edge."""
    monkeypatch.setattr(maximum, "GREEDY_ROOTS", 0)
    graph = reference.shuffled([igraph.Graph.Full_Bipartite(20, 20), random_graph(22, 0.55 + seed / 15, seed)], seed)
    assert is_maximum(gpm.maximum_clique(load(graph)), graph)


def test_a_graph_on_the_host():
    graph = reference.small(4)
    assert is_maximum(gpm.maximum_clique(load(graph), plan={"blocks": True, "memory": 200_000}), graph)


def test_graphs_without_triangles():
    graphs = igraph.Graph(0), igraph.Graph(3), igraph.Graph.Ring(5)
    assert [len(gpm.maximum_clique(load(graph))) for graph in graphs] == [0, 1, 2]


def test_a_stopped_search_is_not_taken_for_a_proof():
    graph = random_graph(30, 0.6, 0)

    def interrupt(_):
        raise KeyboardInterrupt

    with pytest.raises(gpm.GpmError, match="not proven") as limited:
        gpm.maximum_clique(load(graph), seconds=1e-6)
    with pytest.raises(KeyboardInterrupt) as interrupted, gpm.trace(progress=interrupt):
        gpm.maximum_clique(load(graph))
    for stopped in limited.value, interrupted.value:
        assert isinstance(stopped, gpm.Unproven) and graph.is_clique(stopped.clique.tolist())
        assert 2 <= len(stopped.clique) <= graph.clique_number() <= stopped.upper_bound < 30
    with pytest.raises(gpm.InputError, match="seconds"):
        gpm.maximum_clique(load(graph), seconds=0)


@pytest.mark.gpu
@over(pairwise_plans(subwarp=(None, 2, 32), parallel=("vertex", "edge"), rebalance=(True, False)))
def test_large_graphs(plan):
    for graph in reference.large(), random_graph(300, 0.4, 1):
        assert is_maximum(gpm.maximum_clique(load(graph), plan=plan), graph)
