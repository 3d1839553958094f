"""The backend's functions against NetworkX's own, on a graph with odd nodes."""

import pickle
from collections import Counter
from unittest.mock import patch

import networkx as nx
import pytest

import gpm
from gpm.networkx import FUNCTIONS, backend
from gpm.runtime import device

GRAPH = nx.relabel_nodes(nx.gnp_random_graph(14, 0.4, seed=1), {0: "zero", 1: (1, 2), 2: frozenset([3]), 3: 2.5})
GRAPH.add_node("alone")
nx.set_edge_attributes(GRAPH, "red", "colour")
DIRECTED = nx.relabel_nodes(nx.gnp_random_graph(9, 0.3, seed=1, directed=True), {0: "zero"})


def comparable(name, result):
    if isinstance(result, nx.Graph):
        return result.graph, dict(result.nodes(data=True)), nx.to_dict_of_dicts(result)
    if name == "find_cliques":
        return sorted(sorted(map(str, clique)) for clique in result)
    return {"all_triangles": Counter, "enumerate_all_cliques": list}.get(name, lambda same: same)(result)


def assert_equal(name, graph, *arguments):
    ours, theirs = (
        getattr(backend, name)(backend.convert_from_nx(graph), *arguments),
        getattr(nx, name)(graph, *arguments),
    )
    assert comparable(name, ours) == comparable(name, theirs)


@pytest.mark.parametrize("name", [name for name in FUNCTIONS if hasattr(nx, name) and name != "pagerank"])
def test_results_are_equal(name):
    calls = [(2,), (3,), (4,)] * name.startswith("k_") + [()] * (name not in ("k_corona", "k_truss"))
    for arguments in calls:
        assert_equal(name, DIRECTED if name == "triadic_census" else GRAPH, *arguments)


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph])
def test_pagerank(kind):
    graph = kind(DIRECTED)
    graph.add_weighted_edges_from([(1, 1, 3), (1, 2, 0.5), (1, 2, 4), (2, "end", 2), (3, "zero", 0)])
    seeds = {"zero": 2, 4: 1, "no node": 5}
    for arguments in (
        {},
        {"weight": None, "nstart": seeds},
        {"personalization": seeds, "dangling": {5: 1}, "alpha": 0.6},
    ):
        ours = backend.pagerank(backend.convert_from_nx(graph), **arguments)
        assert ours == pytest.approx(nx.pagerank(graph, **arguments), abs=1e-13)
    with pytest.raises(nx.PowerIterationFailedConvergence):
        backend.pagerank(backend.convert_from_nx(graph), max_iter=2)


def test_the_triads_around_some_nodes():
    assert_equal("triadic_census", DIRECTED, ["zero", 3, 7])


@pytest.mark.parametrize("size", [60, pytest.param(20_000, marks=pytest.mark.gpu)])
def test_peeling_in_many_rounds(size):
    graph = nx.disjoint_union(nx.powerlaw_cluster_graph(size, 4, 0.7, seed=2), nx.path_graph(9))
    assert_equal("onion_layers", graph)
    assert_equal("k_truss", graph, 4)


def test_what_is_left_to_networkx(monkeypatch):
    assert "fewer than" in backend.should_run("triangles", (GRAPH,), {})
    monkeypatch.setattr(backend, "FEWEST_EDGES", GRAPH.number_of_edges())
    monkeypatch.setattr(device, "INTERPRETED", True)
    assert "no GPU" in backend.should_run("triangles", (GRAPH,), {})
    monkeypatch.setattr(device, "INTERPRETED", False)
    assert backend.should_run("triangles", (GRAPH, list(GRAPH)), {}) is True
    assert backend.should_run("k_core", (), {"G": GRAPH, "k": 2}) is True
    for name, arguments in ("triangles", (GRAPH, 4)), ("clustering", (GRAPH, [4])), ("k_core", (GRAPH, 2, {})):
        assert isinstance(backend.should_run(name, arguments, {}), str)


def test_what_is_declined():
    for name, arguments in (
        ("clustering", (nx.DiGraph(),)),
        ("clustering", (GRAPH, None, "weight")),
        ("find_cliques", (GRAPH, [4])),
        ("triadic_census", (GRAPH,)),
        ("k_core", (DIRECTED,)),
    ):
        assert isinstance(backend.can_run(name, arguments, {}), str)
    assert backend.can_run("triangles", (GRAPH,), {"nodes": [4]}) is True


def test_a_converted_graph_can_be_pickled():
    """NetworkX keeps it inside the user's graph."""
    converted = backend.convert_from_nx(GRAPH)
    before = backend.triangles(converted)
    assert backend.triangles(pickle.loads(pickle.dumps(converted))) == before


def test_asking_node_by_node_counts_once():
    converted = backend.convert_from_nx(GRAPH)
    with patch.object(gpm, "count_triangles", wraps=gpm.count_triangles) as counted:
        found = {node: (backend.triangles(converted, node), backend.clustering(converted, node)) for node in GRAPH}
    assert found == {node: (nx.triangles(GRAPH, node), nx.clustering(GRAPH, node)) for node in GRAPH}
    assert counted.call_count == 1


def test_a_view_follows_the_graph_behind_it():
    base = nx.complete_graph(3)
    converted = backend.convert_from_nx(base.subgraph([0, 1, 2]))
    assert backend.triangles(converted) == {0: 1, 1: 1, 2: 1}
    base.remove_edge(0, 1)
    assert (backend.triangles(converted), backend.transitivity(converted)) == ({0: 0, 1: 0, 2: 0}, 0)
    assert backend.core_number(converted) == {0: 1, 1: 1, 2: 1}
