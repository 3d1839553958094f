import igraph
import pytest
import reference
from reference import load

import gpm
from gpm.graph.order import ranked_csr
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


def test_no_list_is_longer_than_the_degeneracy():
    graph = gpm.load("kron-9")
    degeneracy = max(igraph.Graph(graph.edges.tolist()).coreness())
    assert ranked_csr(graph, "degeneracy", True, Context.begin(graph.device)).longest == degeneracy


@pytest.mark.gpu
def test_core_numbers_of_a_large_graph():
    graph = gpm.load("kron-16")
    assert gpm.core_numbers(graph).tolist() == igraph.Graph(graph.edges.tolist()).coreness()
