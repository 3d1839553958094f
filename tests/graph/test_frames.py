"""Results as DataFrames, against NetworkX."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import torch

import gpm

NUMBERED = nx.relabel_nodes(nx.gnm_random_graph(12, 30, seed=3), lambda node: 100 - 7 * node)
SOURCES = pytest.mark.parametrize(
    "source", [NUMBERED, nx.relabel_nodes(NUMBERED, "{:04}".format), nx.relabel_nodes(NUMBERED, lambda node: (node, 1))]
)


@SOURCES
def test_values_stand_at_their_vertices_and_edges(source):
    kinds = {node: "ab"[source.degree[node] % 2] for node in source}
    graph = gpm.load(source, labels=kinds)
    frame = graph.frame({"core": gpm.core_numbers(graph), "kind": graph.labels, "degree": graph.series(graph.degrees)})
    assert frame.to_dict() == {"core": nx.core_number(source), "kind": kinds, "degree": dict(source.degree)}
    frame = graph.frame(gpm.count_triangles(graph, per="edge"), columns="triangles").reset_index()
    assert list(frame) == ["source", "target", "triangles"] and len(frame) == 30
    assert all(count == len(set(source[u]) & set(source[v])) for u, v, count in frame.to_numpy())


@SOURCES
def test_listings(source):
    graph = gpm.load(source)
    frame = graph.frame(gpm.list_subgraphs(graph, [("to", "via"), ("via", "from")], induced=True, batch_size=7))
    assert list(frame) == ["to", "via", "from"]
    assert frame["via"].value_counts().to_dict() == {
        node: wedges
        for node, degree in source.degree
        if (wedges := degree * (degree - 1) // 2 - nx.triangles(source, node))
    }
    frame = graph.frame(gpm.list_cliques(graph, 3, batch_size=4))
    assert list(frame) == ["vertex_1", "vertex_2", "vertex_3"]
    assert sorted(frame.to_numpy().tolist()) == sorted(
        sorted(c) for c in nx.enumerate_all_cliques(source) if len(c) == 3
    )
    frame = graph.frame(gpm.list_maximal_cliques(graph, batch_size=4))
    assert sorted(frame.groupby("clique")["vertex"].agg(list)) == sorted(map(sorted, nx.find_cliques(source)))
    assert frame["size"].tolist() == frame.groupby("clique")["vertex"].transform("size").tolist()


@SOURCES
def test_listings_on_the_device_come_out_in_ids(source):
    graph = gpm.load(source)
    triangles = sorted(sorted(c) for c in nx.enumerate_all_cliques(source) if len(c) == 3)
    for gather in iter, list:
        frame = graph.frame(gather(gpm.list_cliques(graph, 3, batch_size=4, on_device=True)))
        assert sorted(frame.to_numpy().tolist()) == triangles
    frame = graph.frame(gpm.list_maximal_cliques(graph, batch_size=4, on_device=True))
    assert sorted(frame.groupby("clique")["vertex"].agg(list)) == sorted(map(sorted, nx.find_cliques(source)))


def test_an_empty_listing_has_its_columns():
    graph = gpm.load([(0, 1)])
    for listing, columns in (
        (gpm.list_cliques(graph, 3), ["vertex_1", "vertex_2", "vertex_3"]),
        (gpm.list_subgraphs(graph, [("b", "a"), ("a", "c")]), ["b", "a", "c"]),
        (gpm.list_maximal_cliques(graph, 3), ["clique", "size", "vertex"]),
    ):
        frame = graph.frame(listing)
        assert (list(frame), len(frame)) == (columns, 0)
    assert list(graph.frame([], columns=("x", "y"))) == ["x", "y"]


def test_nothing_is_guessed():
    graph = gpm.load([(0, 1), (1, 2), (0, 2), (2, 3)])
    for result, arguments, message in (
        (graph.degrees, {}, "both the vertices and the edges"),
        (np.zeros((4, 2)), {}, "batch of a listing"),
        ({"a": graph.degrees, "b": [1, 2]}, {"per": "edge"}, "'b' has 2"),
        (pd.Series(range(4), index=[3, 2, 1, 0]), {"per": "vertex"}, "index of the Series"),
        (graph.degrees, {"per": "vertex", "columns": ["a", "b"]}, "each of 1 columns"),
        (graph.degrees, {"per": "node"}, "per must be"),
        ({"triangle": 1}, {}, "has the type int"),
        (torch.zeros(2, 4), {}, "give its .T"),
        (iter([1, 2, 3, 4]), {}, "one listing"),
    ):
        with pytest.raises(gpm.InputError, match=message):
            graph.frame(result, **arguments)
    assert graph.frame(graph.degrees, per="edge").index.tolist() == [(0, 1), (0, 2), (1, 2), (2, 3)]
    assert graph.frame({"orbit": torch.eye(4)[:, :2]}, per="vertex").loc[1].to_dict() == {"orbit_0": 0, "orbit_1": 1}
    assert graph.compress().frame(graph.degrees)["value"].tolist() == [2, 2, 3, 1]
