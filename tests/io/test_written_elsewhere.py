"""Files that list each vertex before its neighbours or edges, as NetworkX, igraph and yEd write them."""

import json

import igraph
import networkx as nx
import pytest

import gpm


def write_json(graph, path):
    path.write_text(json.dumps(nx.adjacency_data(graph)))


def write_lgl(graph, path):
    igraph.Graph.from_networkx(graph, vertex_attr_hashable="name").write_lgl(str(path))


def write_tgf(graph, path):
    path.write_text("\n".join([*(f"{u} a tree" for u in graph), "#", *(f"{u} {v} near" for u, v in graph.edges)]))


@pytest.mark.parametrize(
    ("ending", "save"),
    [("adjlist", nx.write_multiline_adjlist), ("json", write_json), ("lgl", write_lgl), ("tgf", write_tgf)],
)
def test_the_graph_is_that_which_was_saved(ending, save, tmp_path, edges_of):
    source = nx.relabel_nodes(nx.gnm_random_graph(8, 12, 1), "n{}".format)
    source.add_node("n9")
    nx.set_edge_attributes(source, 3, "weight")
    save(source, path := tmp_path / f"graph.{ending}")
    graph = gpm.load(path)
    assert (graph.ids.tolist(), edges_of(graph)) == (list(source), set(source.edges))
