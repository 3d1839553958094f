"""A user's own search and orders, against igraph. The search is the manual's."""

import importlib.util
import re
from pathlib import Path
from unittest.mock import patch

import igraph
import numpy as np
import pytest
import reference
import torch
from reference import by_size, load, over

import gpm
from gpm.graph.order import order_by
from gpm.patterns import names
from gpm.runtime import sharing
from gpm.runtime.context import Context

GRAPH = reference.shuffled([igraph.Graph(2), igraph.Graph.Star(5), reference.random_graph(14, 0.65, 1)], 1)


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    page = (Path(__file__).parents[2] / "docs" / "extending.md").read_text()
    path = tmp_path_factory.mktemp("mine") / "heaviest.py"
    path.write_text(re.search(r"`mine/heaviest.py`:\n\n```python\n(.*?)```", page, re.DOTALL)[1])
    spec = importlib.util.spec_from_file_location("heaviest", path)
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    return module


def heaviest(graph, k):
    return max((sum(graph.degree(clique)) for clique in graph.cliques(k, k)), default=0)


@over([{}, {"blocks": True}, {"parallel": "vertex", "subwarp": 2}, {"memory": 30_000, "blocks": False}])
def test_the_manuals_search(example, plan):
    assert example.heaviest(load(GRAPH), 4, plan) == heaviest(GRAPH, 4) > 0


@pytest.mark.gpu
@over([{}, {"subwarp": 4, "warps": 2}])
def test_the_manuals_search_on_a_large_graph(example, plan):
    assert example.heaviest(load(reference.large()), 5, plan) == heaviest(reference.large(), 5)


def test_a_search_has_counters_and_a_checkpoint_that_knows_its_arguments(example, tmp_path):
    graph = load(GRAPH)
    with patch.object(sharing, "GROWTH", 4096), gpm.trace(counters=True) as run, gpm.checkpoint(tmp_path, 1e9) as saved:
        assert example.heaviest(graph, 3) == example.heaviest(graph, 3) == heaviest(GRAPH, 3)
        for weights, k in (graph.degrees, 4), (graph.degrees + 1, 3):
            with pytest.raises(gpm.InputError, match="another query"):
                gpm.search(graph, example.in_batch, weights, k)
    assert saved.resumed and run.counters["nodes"] == GRAPH.ecount()


def test_a_search_must_return_a_histogram(example):
    assert example.heaviest(load(igraph.Graph(3)), 3) == 0
    for wrong in 7, {"a": 1}, {1: -1}:
        with pytest.raises(gpm.InputError, match="search"):
            gpm.search(load(GRAPH), lambda batch, result: result, wrong)


@pytest.mark.parametrize("keys", [lambda graph: -graph.degrees, lambda graph: np.sin(graph.ids)])
def test_a_vertex_order(keys):
    graph, order = load(GRAPH), gpm.VertexOrder("mine", keys)
    assert gpm.maximal_clique_profile(graph, plan={"order": order}) == by_size(GRAPH.maximal_cliques())
    assert gpm.count_triangles(graph, "vertex", plan={"order": order}).tolist() == reference.per_vertex(GRAPH, 3)
    ordered = torch.as_tensor(keys(graph)).cpu()[order_by(graph, order, Context.begin(graph.device)).vertices.cpu()]
    assert (ordered[2:].diff() >= 0).all()


def test_a_checkpoint_does_not_mix_two_orders_of_one_name(tmp_path):
    graph = load(GRAPH)
    with patch.object(sharing, "GROWTH", 4096), gpm.checkpoint(tmp_path, 1e9):
        gpm.count_triangles(graph, plan={"order": gpm.VertexOrder("mine", lambda graph: graph.ids)})
        with pytest.warns(UserWarning, match="starts again"):
            gpm.count_triangles(graph, plan={"order": gpm.VertexOrder("mine", lambda graph: -graph.ids)})


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (lambda graph: [1, 2], "41 numbers"),
        (lambda graph: graph.degrees / 0, "NaN"),
        (lambda graph: torch.rand(graph.num_vertices), "seed"),
    ],
)
def test_a_bad_vertex_order(keys, message):
    with pytest.raises(gpm.InputError, match=message):
        gpm.check_order(gpm.VertexOrder("bad", keys))


@pytest.mark.parametrize("vertices", [(0, 1, 2, 3), (3, 2, 1, 0), (1, 2, 0, 3)])
def test_a_matching_order(vertices):
    plan = {"matching_order": gpm.MatchingOrder("mine", lambda pattern, candidates: vertices)}
    expected = GRAPH.count_subisomorphisms_vf2(igraph.Graph(names.named("cycle4").edges))
    assert gpm.count_embeddings(load(GRAPH), "cycle4", plan=plan) == expected
    assert gpm.explain(load(GRAPH), "cycle4", plan=plan).startswith(
        f"for {vertices[0]} in the graph\n  for {vertices[1]} "
    )


@pytest.mark.parametrize(("vertices", "message"), [((0, 1, 1, 2), "each of 0 to 3"), ((0, 2, 1, 3), "before all")])
def test_a_bad_matching_order(vertices, message):
    with pytest.raises(gpm.InputError, match=message):
        gpm.count_subgraphs(
            load(GRAPH), "cycle4", plan={"matching_order": gpm.MatchingOrder("bad", lambda *_: vertices)}
        )
