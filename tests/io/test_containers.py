"""Frames, Series and views whose ends or ids are not simply in their first columns."""

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest

import gpm

EDGES = {(0, 1), (1, 2), (2, 5)}


@pytest.mark.parametrize("index", ["source", ["source", "target"]])
def test_the_ends_may_stand_in_a_frames_index(index, edges_of):
    frame = pd.DataFrame(sorted(EDGES), columns=["source", "target"]).assign(total=7, mean=8).set_index(index)
    assert edges_of(gpm.load(frame)) == edges_of(gpm.load(frame, columns=("source", "target"))) == EDGES


@pytest.mark.parametrize("names", [[0, 1, 2], ["u", "v"], ["node1", "node2", "node3", "node4"], list("uvwxy")])
def test_an_adjacency_matrix_in_a_frame_is_no_list_of_edges(names, tmp_path):
    frame = nx.to_pandas_adjacency(nx.path_graph(names))
    frame.rename(index=str, columns=str).to_parquet(path := tmp_path / "matrix.parquet")
    for source in frame, frame.reset_index(), path:
        with pytest.raises(gpm.InputError, match="from_pandas_adjacency"):
            gpm.load(source)
    assert gpm.load(nx.from_pandas_adjacency(frame)).num_edges == len(names) - 1


def test_three_weighted_edges_are_no_matrix(edges_of):
    assert edges_of(gpm.load(pd.DataFrame([(*edge, 1) for edge in sorted(EDGES)]))) == EDGES
    hollow = pd.DataFrame({"source": [0, 1, 2], "target": [1, 0, 0], "weight": [2, 0, 0]})
    assert edges_of(gpm.load(hollow)) == {(0, 1), (0, 2)}


def test_a_polars_column_of_pairs(edges_of):
    assert edges_of(gpm.load(pl.Series(sorted(EDGES)))) == EDGES


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph])
def test_a_view_of_edges_keeps_its_direction(kind, edges_of):
    graph = gpm.load((source := kind(sorted(EDGES))).edges)
    assert (edges_of(graph), graph.directed) == (EDGES, source.is_directed())


def test_masked_records_and_booleans_are_no_ids():
    records = np.ma.array([(0, 1), (1, -1)], dtype=[("u", int), ("v", int)], mask=[(0, 0), (0, 1)])
    with pytest.raises(gpm.InputError, match="missing"):
        gpm.load(records)
    with pytest.raises(gpm.InputError, match="bool"):
        gpm.load(np.ones((3, 2), dtype=bool))


@pytest.mark.parametrize("dtype", [object, "category"])
def test_a_series_of_roots_is_judged_by_its_values(dtype):
    graph = gpm.load(EDGES)
    with pytest.raises(gpm.InputError, match="keys or as its values"):
        gpm.DynamicPPR(graph, source=pd.Series({2: 1}, dtype=dtype))
    ppr = gpm.DynamicPPR(graph, source=pd.Series({2: True, 5: False}, dtype=dtype), alpha=0.9, eps=0.01)
    assert np.ravel(ppr.top(1).ids).tolist() == [2]


def test_a_frame_may_have_its_labels_before_its_ids():
    frame = pd.DataFrame({"label": [1, 2, 0], "node_id": [0, 1, 2]})
    graph = gpm.load([(0, 1), (1, 2)], labels=frame)
    assert [list(graph.labels.code_of)[code] for code in graph.labels.codes.tolist()] == [1, 2, 0]
    assert gpm.propagate_labels(graph, fixed=frame).labels.tolist() == [1, 2, 0]


def test_bytes_lose_their_padding_unless_they_are_binary():
    assert gpm.load(np.array([("a ", "b"), (" b", "c"), ("c", "a")], dtype="S")).ids.tolist() == [b"a", b"b", b"c"]
    assert gpm.load([(b"a ", b"a"), (b"a", b"\xff ")]).num_vertices == 3
