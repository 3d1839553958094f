"""A pattern's vertices, its labels and a listing's columns are in the user's order."""

import json

import networkx as nx
import pytest

import gpm

KINDS = {"ann": "person", "bo": "shop", "cy": "firm"}
CHAIN = [("payer", "till"), ("till", "bank")]


def rows_of(graph, pattern):
    return [row for batch in gpm.list_subgraphs(graph, pattern) for row in batch.tolist()]


@pytest.fixture(scope="module")
def payments():
    return gpm.load([("ann", "bo"), ("bo", "cy")], directed=True, labels=KINDS, edge_labels=["card", "wire"])


def test_named_vertices_stand_as_the_user_wrote_them(payments):
    pattern = gpm.pattern(CHAIN, True, labels=["person", "shop", "firm"], edge_labels=["card", "wire"])
    assert pattern.names == ("payer", "till", "bank")
    assert rows_of(payments, pattern) == rows_of(payments, CHAIN) == [["ann", "bo", "cy"]]
    assert gpm.count_subgraphs(payments, pattern) == 1


def test_a_graph_of_another_library_gives_the_order_of_its_nodes(payments):
    pattern = nx.DiGraph()
    pattern.add_nodes_from(["till", "payer", "bank"])
    pattern.add_edges_from(CHAIN)
    assert rows_of(payments, pattern) == [["bo", "ann", "cy"]]


def test_an_integer_vertex_is_its_own_column(payments):
    assert rows_of(payments, [(2, 0), (0, 1)]) == [["bo", "cy", "ann"]]


def test_a_checkpoint_does_not_depend_on_the_order_of_the_edges(payments, tmp_path):
    for edges, row in (CHAIN, ["ann", "bo", "cy"]), (CHAIN[::-1], ["bo", "cy", "ann"]):
        with gpm.checkpoint(tmp_path) as saved:
            assert rows_of(payments, edges) == [row]
    assert saved.resumed
    # The query is spelled as version 0.1.0 spelled it, with the vertices numbered bank, payer, till.
    assert json.loads((tmp_path / "job.json").read_text())["query"] == "matches of the edges ((1, 2), (2, 0))"


@pytest.mark.parametrize("source", [[(0, 1), (0, 1)], nx.MultiGraph([(0, 1), (1, 0)]), nx.MultiDiGraph([(0, 1)] * 2)])
def test_parallel_edges_are_refused(source):
    with pytest.raises(gpm.InputError, match="twice"):
        gpm.pattern(source)


def test_an_edge_in_both_directions_is_one_undirected_edge():
    assert gpm.pattern([(0, 1), (1, 0)]).edges == ((0, 1),)


def test_a_label_that_the_graph_lacks_is_named(payments):
    with pytest.warns(UserWarning, match="'shpo' is not among the graph's labels; did you mean 'shop'") as caught:
        assert gpm.count_subgraphs(payments, gpm.pattern("path2", True, labels=["person", "shpo"])) == 0
    assert caught[0].filename == __file__
