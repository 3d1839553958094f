"""The backend's functions against NetworkX's own, on a graph with odd nodes."""

import pickle
from unittest.mock import patch

import networkx as nx
import pytest

import gpm
from gpm.networkx import FUNCTIONS, backend

GRAPH = nx.relabel_nodes(nx.gnp_random_graph(14, 0.4, seed=1), {0: "zero", 1: (1, 2), 2: frozenset([3]), 3: 2.5})
GRAPH.add_node("alone")


@pytest.mark.parametrize("name", FUNCTIONS)
def test_results_are_equal(name):
    ours, theirs = getattr(backend, name)(backend.convert_from_nx(GRAPH)), getattr(nx, name)(GRAPH)
    if name == "find_cliques":
        ours, theirs = (sorted(sorted(map(str, clique)) for clique in each) for each in (ours, theirs))
    elif name == "enumerate_all_cliques":
        ours, theirs = list(ours), list(theirs)
    assert ours == theirs


def test_what_is_declined():
    for name, arguments in (
        ("clustering", (nx.DiGraph(),)),
        ("clustering", (GRAPH, None, "weight")),
        ("find_cliques", (GRAPH, [4])),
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
