import igraph
import networkx as nx
import pytest
import reference
from reference import load

import gpm
from gpm.graph.order import peeled, ranked_csr
from gpm.kernels.graph import peel
from gpm.runtime.context import Context

GRAPHS = {
    "empty": lambda: igraph.Graph(0),
    "isolated": lambda: igraph.Graph(3),
    "path": lambda: igraph.Graph.Ring(200, circular=False),
    "hub": lambda: reference.join(igraph.Graph(2), reference.random_graph(600, 0.01, 0)),
    "zoo": lambda: reference.zoo(0),
}


@pytest.mark.parametrize("name", GRAPHS)
def test_core_numbers_agree_with_igraph(name):
    graph = GRAPHS[name]()
    assert gpm.core_numbers(load(graph)).tolist() == graph.coreness()


@pytest.mark.parametrize(("groups", "programs"), [(128, 1), (2, 1), (4, 3)])
def test_small_and_large_steps_make_the_same_waves(groups, programs, monkeypatch):
    """Tiles of few groups make most scans and waves large. Idle launches follow the last step."""
    for name, value in {"GROUPS": groups, "WARPS": min(groups, 32), "LAUNCHES": 3}.items():
        monkeypatch.setattr(peel, name, value)
    monkeypatch.setattr(peel, "processors", lambda _: programs)
    sparse = nx.gnm_random_graph(1100, 600, seed=1)
    sparse.add_edges_from((0, leaf) for leaf in range(500, 1100))
    expected = nx.disjoint_union_all([sparse, nx.complete_graph(9), nx.complete_bipartite_graph(3, 20)])
    graph = gpm.load(expected)
    cores, waves = peeled(graph, Context.begin(graph.device))
    assert dict(enumerate(cores.tolist())) == nx.core_number(expected)
    assert dict(enumerate((waves + 1).tolist())) == nx.onion_layers(expected)


def test_no_list_is_longer_than_the_degeneracy():
    graph = gpm.load("kron-9")
    degeneracy = max(igraph.Graph(graph.edges.tolist()).coreness())
    assert ranked_csr(graph, "degeneracy", True, Context.begin(graph.device)).longest == degeneracy


@pytest.mark.gpu
def test_core_numbers_of_a_large_graph():
    graph = gpm.load("kron-16")
    assert gpm.core_numbers(graph).tolist() == igraph.Graph(graph.edges.tolist()).coreness()
