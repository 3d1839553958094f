from itertools import count

import igraph
import networkx as nx
import pytest
import reference
from reference import load

import gpm
from gpm.kernels.graph import peel


def expected(graph):
    numbers, truss = {}, nx.Graph(graph.get_edgelist())
    for k in count(2):
        if not (truss := nx.k_truss(truss, k)).number_of_edges():
            return [numbers[edge] for edge in sorted(numbers)]
        numbers |= {tuple(sorted(edge)): k for edge in truss.edges}


@pytest.mark.parametrize(("groups", "programs"), [(128, 1), (8, 3)])
def test_small_and_large_waves_agree_with_networkx(groups, programs, monkeypatch):
    for name, value in {"GROUPS": groups, "WARPS": min(groups, 32)}.items():
        monkeypatch.setattr(peel, name, value)
    monkeypatch.setattr(peel, "processors", lambda _: programs)
    graph = reference.shuffled([igraph.Graph.Full(5), igraph.Graph.Star(4), reference.random_graph(18, 0.5, groups)], 0)
    assert gpm.truss_numbers(load(graph), plan={"memory": 100_000}).tolist() == expected(graph)


def test_arcs_get_the_numbers_of_their_edges():
    assert gpm.truss_numbers(gpm.load([(0, 1), (1, 0), (1, 2), (2, 0), (3, 2)], directed=True)).tolist() == [3] * 4 + [
        2
    ]
    assert gpm.truss_numbers(load(igraph.Graph(3))).tolist() == []


def test_a_graph_that_does_not_fit_is_refused():
    with pytest.raises(gpm.BudgetError, match="peeling"):
        gpm.truss_numbers(load(igraph.Graph.Full(30)), plan={"memory": 20_000})
    with pytest.raises(gpm.PlanError, match="blocks"):
        gpm.truss_numbers(load(igraph.Graph.Full(3)), plan={"blocks": True})


@pytest.mark.gpu
def test_a_large_graph():
    graph = reference.shuffled([reference.large(), igraph.Graph(gpm.load("kron-11").edges.tolist())], 0)
    assert gpm.truss_numbers(load(graph)).tolist() == expected(graph)
