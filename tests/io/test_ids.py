"""One id is one vertex, whatever container it comes in, and nothing that the user holds is shared with a graph."""

from contextlib import suppress
from decimal import Decimal

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import torch

import gpm


def two_columns(pairs):
    return dict(zip(("source", "target"), map(list, zip(*pairs, strict=True)), strict=True))


CONTAINERS = {
    "list": list,
    "generator": lambda pairs: (list(pair) for pair in pairs),
    "array": lambda pairs: np.array(pairs, dtype=object),
    "pandas": lambda pairs: pd.DataFrame(two_columns(pairs)),
    "pandas objects": lambda pairs: pd.DataFrame(two_columns(pairs), dtype=object),
    "categories": lambda pairs: pd.DataFrame(two_columns(pairs), dtype="category"),
    "records": lambda pairs: pd.DataFrame(two_columns(pairs)).to_records(index=False),
    "polars": lambda pairs: pl.DataFrame(two_columns(pairs)),
    "lazy polars": lambda pairs: pl.LazyFrame(two_columns(pairs)),
    "arrow": lambda pairs: pa.table(two_columns(pairs)),
}
TRIANGLES = [
    ([(1, "2"), (2, "3"), (3, " 1")], [1, 2, 3]),
    ([(1.0, 2), (2.0, 3), (3.0, 1)], [1, 2, 3]),
    ([(Decimal(1), 2), (Decimal(2), 3), (Decimal(3), 1)], [1, 2, 3]),
    ([("al ", "Zoë"), ("Zoe\u0308", "\xa0bo b"), ("bo\xa0b", "\ufeffal")], ["Zoë", "al", "bo b"]),
    ([("7", "007"), ("007", "x"), ("x", "7 ")], ["007", "7", "x"]),
]


@pytest.mark.parametrize("kind", CONTAINERS)
def test_spellings_of_an_id_are_one_vertex(kind):
    for pairs, ids in TRIANGLES:
        graph = gpm.load(CONTAINERS[kind](pairs))
        assert (graph.ids.tolist(), graph.edges.tolist()) == (ids, [[0, 1], [0, 2], [1, 2]])


@pytest.mark.parametrize("kind", CONTAINERS)
def test_a_table_of_two_edges_is_read_by_rows(kind, edges_of):
    options = {"columns": (0, 1)} if kind == "array" else {}
    assert edges_of(gpm.load(CONTAINERS[kind]([(0, 2), (1, 3)]), **options)) == {(0, 2), (1, 3)}


@pytest.mark.parametrize(
    "source",
    [
        *([("a", "b"), ("b", missing)] for missing in (None, float("nan"), pd.NA, pd.NaT, np.ma.masked, "", " ")),
        np.ma.masked_equal([[0, 1], [1, 2], [2, -1]], -1),
        [np.ma.masked_equal([[0, 1], [2, -1]], -1)],
        list(np.ma.masked_equal([[0, 1], [2, -1]], -1)),
        pl.DataFrame({"source": [0, 1], "target": [1, None]}),
        pd.DataFrame({"source": ["a", "b"], "target": ["b", " "]}),
        nx.Graph([(0, float("nan"))]),
    ],
)
def test_a_missing_id_is_no_vertex(source):
    with pytest.raises(gpm.InputError, match="missing"):
        gpm.load(source)


def test_declared_vertices_are_not_joined_in_silence():
    for source in nx.Graph([(1, 2), ("1", 3)]), igraph.Graph.TupleList([("a", "b"), ("a ", "c")]):
        with pytest.raises(gpm.InputError, match="which are one id"):
            gpm.load(source)


def test_a_square_of_four_ids_needs_its_layout(edges_of):
    square = torch.tensor([[0, 1], [2, 3]])
    with pytest.raises(gpm.InputError, match=r"columns=\(0, 1\)"):
        gpm.load(square)
    with pytest.warns(UserWarning, match="read by rows"):
        assert edges_of(gpm.load(square.numpy())) == {(0, 1), (2, 3)}
    assert edges_of(gpm.load(square.T, columns=(0, 1))) == {(0, 2), (1, 3)}
    assert edges_of(gpm.load([square])) == {(0, 1), (2, 3)}
    assert edges_of(gpm.load(torch.tensor([[0, 1], [1, 2]]))) == {(0, 1), (1, 2)}


@pytest.mark.parametrize(
    ("buffer", "handed"),
    [
        ([0, 0], lambda pair: pair),
        (np.zeros(2, int), lambda pair: pair),
        (np.zeros(2, int), lambda pair: pair[None]),
        (torch.zeros(2, dtype=torch.int64), lambda pair: pair),
        (torch.zeros(2, dtype=torch.int64), lambda pair: pair[None]),
        (torch.zeros(2, dtype=torch.int64), tuple),
        (torch.zeros(2, dtype=torch.int64), list),
        (np.zeros(2, int), memoryview),
    ],
)
def test_a_reused_buffer_loses_no_edge(buffer, handed, edges_of):
    def pairs():
        for first in range(3):
            buffer[0], buffer[1] = first, first + 1
            yield handed(buffer)

    path = ((0, 1), (1, 2), (2, 3))
    assert edges_of(gpm.load(pairs())) == edges_of(gpm.load(pairs(), num_vertices=4)) == set(path)
    assert gpm.pattern(pairs()).edges == path


@pytest.mark.parametrize("ids", [[0, 1, 2], ["a", "b", "c"]])
def test_writing_to_what_a_graph_hands_out_changes_nothing(ids):
    def load():
        return gpm.load([ids[:2], ids[1:]], labels=dict(zip(ids, "xyx", strict=True)), edge_labels=["p", "q"])

    graph = load()
    for tensor in graph.edges, graph.degrees, graph.labels.codes, graph.edge_labels.codes:
        tensor += 1
    graph.labels.code_of.clear()
    for array in graph.ids, graph.names:
        with suppress(ValueError):
            array[0] = array[1]
    assert (graph.fingerprint, graph.degrees.tolist()) == (load().fingerprint, [1, 2, 1])


def test_a_graph_does_not_share_its_source():
    pairs = torch.tensor([[0, 1], [0, 2], [1, 2]], dtype=torch.int32)
    graph = gpm.load(pairs, num_vertices=3)
    pairs.zero_()
    assert graph.edges.tolist() == [[0, 1], [0, 2], [1, 2]]


def test_drop_indexes_may_keep_the_orders():
    graph, inner = gpm.load([(0, 1)]), gpm.load([(0, 1)])
    for each in graph, inner:
        for key in "order", ("order", "degree"), ("hubs", "order"):
            each.index(key, list)
    graph.index(("order", "inner"), lambda: inner)
    graph.drop_indexes(keep_order=True)
    assert list(graph._indexes) == [("order", "degree"), ("order", "inner")]
    assert list(inner._indexes) == [("order", "degree")]


def test_a_directed_source_keeps_its_direction(edges_of):
    for source in nx.DiGraph([(1, 0), (1, 2)]), igraph.Graph([(1, 0), (1, 2)], directed=True):
        assert edges_of(gpm.load(source)) == {(1, 0), (1, 2)}
        assert edges_of(gpm.load(source, directed=False)) == {(0, 1), (1, 2)}


def labels_of(labels):
    return [list(labels.code_of)[code] for code in labels.codes]


@pytest.mark.parametrize(
    "labels",
    [
        {"1": "a", 2.0: "b ", " 3": "a", "other": "c"},
        pd.Series(["a", "b", "a"], index=["3", "2", "1"]),
        pl.DataFrame({"id": [3, 2, 1], "kind": ["a", "b", "a"]}),
        pl.Series(["a", "b", "a"]),
        pa.array(["a", "b", "a"]),
    ],
)
def test_labels_find_their_vertices(labels):
    assert labels_of(gpm.load([(1, 2), (2, 3)], labels=labels).labels) == ["a", "b", "a"]


def test_labels_that_are_missing_or_could_have_two_orders_are_refused():
    for source, labels, message in [
        ([(0, 1)], np.ma.masked_equal([5, -1], -1), "vertex 1 has no label"),
        ([(0, 1)], ["a", pd.NA], "vertex 1 has no label"),
        ([(0, 1)], {"a", "b"}, "in an order"),
        ([(0, 1)], {0: "a", "0": "b", 1: "b"}, "two labels"),
        ([("payer", "bank")], ["person", "firm"], "map each id"),
        (nx.Graph([(1, 0)]), ["person", "firm"], "map each id"),
    ]:
        with pytest.raises(gpm.InputError, match=message):
            gpm.load(source, labels=labels)


def test_a_series_of_edge_labels_is_aligned_with_its_frame():
    frame = pd.DataFrame({"source": [0, 1], "target": [1, 2], "via": ["card", "cash"]})
    assert labels_of(gpm.load(frame[::-1], edge_labels=frame.via).edge_labels) == ["card", "cash"]
    assert labels_of(gpm.load(pl.from_pandas(frame), edge_labels="via").edge_labels) == ["card", "cash"]
    with pytest.raises(gpm.InputError, match="to_numpy"):
        gpm.load([(0, 1), (1, 2)], edge_labels=frame.set_index(["target", "source"]).via)


def test_fingerprints_are_those_that_stored_checkpoints_hold():
    labelled = gpm.load(
        [("b", "a"), ("a", "a"), ("c", "b")], labels={"a": "x", "b": "y", "c": "x"}, edge_labels=[1, 2, 3]
    )
    assert labelled.fingerprint == "f10b77066581976009151796b7decb38"
    assert gpm.load([(5, 1), (2, 2)], directed=True).fingerprint == "839675539a5a4a22bbe5204619b2538a"
