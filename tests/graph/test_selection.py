"""Subgraphs, against NetworkX's."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import torch

import gpm
from gpm.graph import cleaning


def labelled(seed, directed, name):
    source = nx.relabel_nodes(nx.gnm_random_graph(14, 32, seed=seed, directed=directed), name)
    rng = np.random.default_rng(seed)
    nx.set_node_attributes(source, {node: int(rng.integers(3)) for node in source}, "kind")
    nx.set_edge_attributes(source, {edge: int(rng.integers(3)) for edge in source.edges}, "way")
    return source


def assert_same(graph, source):
    assert graph.directed == source.is_directed() and graph.edges.tolist() == sorted(graph.edges.tolist())
    assert graph.frame(graph.labels, "vertex")["value"].to_dict() == dict(source.nodes(data="kind"))
    ways = graph.frame(graph.edge_labels, "edge")["value"]
    assert len(ways) == source.number_of_edges() and all(source.edges[edge]["way"] == way for edge, way in ways.items())
    assert graph.series(graph.degrees).to_dict() == dict(source.degree)


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("name", [lambda node: 50 - 9 * node, "v{}".format])
def test_every_way_to_name_a_part(directed, name, monkeypatch):
    source = labelled(directed + 1, directed, name)
    graph, rng = gpm.load(source, labels="kind", edge_labels="way"), np.random.default_rng(0)
    monkeypatch.setitem(cleaning.CHUNK, graph.device.type, 5)
    for share in 0, 0.6, 1:
        mask = rng.random(14) < share
        ids = graph.ids[mask].tolist()
        tensors = [torch.tensor(ids, dtype=torch.int64, device=graph.device)] if graph.ids.dtype != object else []
        for vertices in (
            mask,
            torch.tensor(mask),
            graph.series(mask).astype("boolean").where(mask)[::-1],
            ids[::-1] * 2,
            set(ids),
            *tensors,
        ):
            assert_same(graph.subgraph(vertices), source.subgraph(ids))
        mask = torch.tensor(rng.random(32) < share, device=graph.device)
        frame = graph.frame(mask, columns="kept")
        pairs = frame.index[frame["kept"]].tolist()
        either_way = pairs if directed else [(v, u) for u, v in pairs]
        for edges in mask, frame["kept"][::-1], frame[frame["kept"]], frame[frame["kept"]].reset_index(), either_way:
            assert_same(graph.edge_subgraph(edges), source.edge_subgraph(pairs))


@pytest.mark.parametrize("memory", [None, 60_000])
def test_a_core_is_mined_again(memory):
    source = nx.gnm_random_graph(40, 130, seed=2)
    graph, expected = gpm.load(np.array(source.edges), memory=memory), nx.k_core(source, 4)
    core = graph.subgraph(gpm.core_numbers(graph) >= 4)
    assert core.device == graph.device and 0 < len(expected) < 40
    found = gpm.count_triangles(core, per="vertex", plan={"memory": memory})
    assert core.series(found).to_dict() == nx.triangles(expected)


def test_loops_stay_for_pagerank():
    pairs = [(1, 1), (1, 2), (2, 3), (3, 3), (3, 4), (4, 2)]
    graph = gpm.load(pairs, directed=True)
    for part in graph.subgraph([2, 3, 4]), graph.edge_subgraph(pairs[2:]):
        assert part.num_edges == 3 and part.ids[part._loops.cpu().numpy()].tolist() == [3]


def test_what_is_refused():
    payments = pd.DataFrame({"payer": [9, 5, 7], "payee": [7, 9, 1], "amount": [10, 200, 30]})
    graph, large = gpm.load(payments, columns=("payer", "payee"), directed=True), payments["amount"] > 100
    for call, argument, message in (
        (graph.subgraph, [5, 6], "6, which is not a vertex"),
        (graph.subgraph, torch.tensor([5, 10]), "10, which is not a vertex"),
        (graph.subgraph, torch.tensor([True]), "each of 4 vertices"),
        (graph.subgraph, torch.tensor([0, 1, 1, 1]), "a 0 or a 1"),
        (graph.subgraph, pd.Series([False, True, False, False]), "index of the mask"),
        (graph.edge_subgraph, [(7, 9)], r"\(7, 9\), which is not an edge"),
        (graph.edge_subgraph, [(7, 7)], "not an edge"),
        (graph.edge_subgraph, large, "does not name edges"),
        (graph.edge_subgraph, large.to_numpy(), "could follow the pairs"),
    ):
        with pytest.raises(gpm.InputError, match=message):
            call(argument)
    assert graph.edge_subgraph(payments[large], columns=("payer", "payee")).ids.tolist() == [5, 9]
    assert gpm.load([(1, 2), (3, 2)]).edge_subgraph([False, True]).ids.tolist() == [2, 3]
