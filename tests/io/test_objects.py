from types import SimpleNamespace
from unittest.mock import patch

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import torch

import gpm
from gpm.runtime.device import pick_device

PAIRS = [(0, 1), (2, 1), (0, 2), (2, 5)]
EDGES = {(0, 1), (1, 2), (0, 2), (2, 5)}
U, V = map(list, zip(*PAIRS, strict=True))


class Foreign:
    """Another library's array, which like CuPy's is known only through DLPack."""

    def __init__(self, tensor):
        self.__dlpack__, self.__dlpack_device__ = tensor.__dlpack__, tensor.__dlpack_device__


SOURCES = {
    "list": lambda: PAIRS,
    "iterator": lambda: zip(U, V, strict=True),
    "list of tensors": lambda: list(torch.tensor(PAIRS)),
    "uint8": lambda: np.array(PAIRS, dtype=np.uint8),
    "uint64": lambda: np.array(PAIRS, dtype=np.uint64),
    "big-endian": lambda: np.array(PAIRS, dtype=">i4"),
    "floats": lambda: np.array(PAIRS, dtype=float),
    "backwards": lambda: np.array(PAIRS)[::-1],
    "read-only": lambda: np.broadcast_to(np.array(PAIRS), (4, 2)),
    "tensor": lambda: torch.tensor(PAIRS),
    "edge_index": lambda: torch.tensor([U, V], device=pick_device()),
    "pyg": lambda: SimpleNamespace(edge_index=torch.tensor([U, V]), num_nodes=6),
    "dlpack": lambda: Foreign(torch.tensor(PAIRS, device=pick_device())),
    "frame": lambda: pd.DataFrame(PAIRS),
    "named frame": lambda: pd.DataFrame({"txn_id": range(4), "to": V, "from": U}),
    "nullable frame": lambda: pd.DataFrame({"x": U, "y": V}, dtype="Int64"),
    "scipy": lambda: scipy.sparse.csr_matrix(([1, 1, 1, 1, 0], ([*U, 3], [*V, 4])), shape=(6, 6)),
    "sparse tensor": lambda: torch.zeros(6, 6).index_put((torch.tensor(U), torch.tensor(V)), torch.ones(4)).to_sparse(),
    "networkx": lambda: nx.MultiDiGraph(PAIRS),
}


@pytest.mark.parametrize("kind", SOURCES)
def test_every_source_gives_the_same_edges(kind, edges_of):
    assert edges_of(gpm.load(SOURCES[kind](), directed=False)) == EDGES
    assert gpm.load(SOURCES[kind]()).directed == (kind == "networkx")
    assert edges_of(gpm.load(SOURCES[kind](), directed=True)) == set(PAIRS)


@pytest.mark.parametrize("shape", ["pairs", "edge_index", "dlpack"])
def test_a_tensor_on_the_device_is_cleaned_without_a_copy(shape):
    tensor = torch.tensor([U, V] if shape == "edge_index" else PAIRS, device=pick_device())
    with patch.object(gpm.Graph, "from_pairs", wraps=gpm.Graph.from_pairs) as cleaned:
        gpm.load(Foreign(tensor) if shape == "dlpack" else tensor)
    assert cleaned.call_args.args[0].data_ptr() == tensor.data_ptr()


def test_an_undirected_source_gives_both_arcs_and_keeps_isolated_vertices(edges_of):
    source = nx.Graph([("b", "a"), ("a", "a")])
    source.add_node("c")
    graph = gpm.load(source, directed=True)
    assert (graph.ids.tolist(), edges_of(graph), graph.dropped) == (list("abc"), {("a", "b"), ("b", "a")}, (1, 0, 0))


def test_igraph(edges_of):
    source = pytest.importorskip("igraph").Graph(n=3, edges=[(0, 2)])
    assert gpm.load(source).ids.tolist() == [0, 1, 2]
    source.vs["name"] = ["z", "y", "x"]
    assert edges_of(gpm.load(source)) == {("x", "z")}


@pytest.mark.parametrize(
    "ids", [[1, 2**63, 2**70], ["007", "7", "NA"], [(0, 0), (0, 1), (1, 0)], ["2", (1,), 1], [-(2**63), 0, 2**63 - 1]]
)
def test_ids_stay_the_users_own(ids):
    pairs = [(ids[2], ids[1]), (ids[1], ids[0])]
    for source in (pairs, nx.Graph(pairs)):
        graph = gpm.load(source)
        assert (graph.ids.tolist(), graph.edges.tolist()) == (ids, [[0, 1], [1, 2]])


def test_num_vertices_adds_isolated_ones():
    assert gpm.load(PAIRS, num_vertices=8).degrees.tolist() == [2, 2, 3, 0, 0, 1, 0, 0]
    assert gpm.load([], num_vertices=3).ids.tolist() == [0, 1, 2]


def test_columns_choose_the_ends(edges_of):
    frame = pd.DataFrame({"row": range(4), "payer": U, "payee": V})
    assert edges_of(gpm.load(frame, columns=["payer", "payee"])) == EDGES
    assert edges_of(gpm.load(frame.to_numpy(), columns=(1, 2))) == EDGES


def test_a_graph_is_returned_as_it_is():
    graph = gpm.load(PAIRS)
    assert gpm.load(graph) is graph
    with pytest.raises(gpm.InputError, match="already loaded"):
        gpm.load(graph, directed=True)


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (np.zeros((4, 3), dtype=int), {}, "shape"),
        ([(0, 1, 5), (1, 2, 7)], {}, "3 values"),
        (["ab", "bc"], {}, "pair of ids"),
        ({0: [1, 2]}, {}, "from a dict"),
        (np.array([[0.5, 1.0]]), {}, "whole numbers"),
        (np.array([[2**24, 1]], dtype=np.float32), {}, "below 16,777,216"),
        ([("a", None)], {}, "missing"),
        (pd.DataFrame({"from": ["a", None], "to": ["b", "c"]}), {}, "column 'from', row 1"),
        (pd.DataFrame({"row": [0], "payer": [1], "payee": [2]}), {}, "cannot tell which"),
        (scipy.sparse.coo_array((2, 3)), {}, "square"),
        (scipy.sparse.coo_array((2**40, 2**40)), {}, "limit"),
        (PAIRS, {"num_vertices": 5}, "the id 5"),
        (PAIRS, {"num_vertices": 10**18}, "limit"),
        ([("a", "b")], {"num_vertices": 5}, "2 vertices of its own"),
        (PAIRS, {"format": "metis"}, "only to files"),
        (PAIRS, {"columns": "ab"}, "two names"),
    ],
)
def test_refusals(source, options, message):
    with pytest.raises(gpm.InputError, match=message):
        gpm.load(source, **options)


@pytest.mark.parametrize("kind", [object, "string[python]", "string[pyarrow]", "category"])
def test_every_kind_of_text_column(kind):
    pairs = [("b", "a\0x"), ("a\0y", "b"), ("007", "7"), ("b", "7")]
    frame = pd.concat(pd.DataFrame(half).astype(kind) for half in (pairs[:2], pairs[2:]))
    graph = gpm.load(frame, directed=True)
    assert list(map(tuple, graph.ids[graph.edges.cpu()].tolist())) == sorted(pairs)
    assert gpm.load(frame[:0]).num_vertices == 0
