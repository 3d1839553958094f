"""PageRank against a linear solve of NetworkX's Google matrix."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import gpm


def solved(graph, damping=0.85, **arguments):
    steps = nx.google_matrix(graph, damping, nodelist=sorted(graph), **arguments)
    return np.linalg.solve(np.eye(len(graph)) - steps.T + 1, np.ones(len(graph)))


def error(scores, expected):
    return np.abs(scores.cpu().numpy() - expected).sum()


def weighted(directed):
    """It has a loop, dead ends, a vertex whose only edge weighs nothing, and weights of very different sizes."""
    graph, random = nx.gnm_random_graph(30, 50, seed=3, directed=directed), np.random.default_rng(0)
    nx.set_edge_attributes(graph, {edge: 10 ** random.uniform(-30, 30) for edge in graph.edges}, "weight")
    graph.add_weighted_edges_from([(40, 40, 2.0), (40, 1, 1.0), (41, 2, 0.0), (3, 42, 1.0)])
    return graph


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("damping", [0, 0.85, 0.99])
def test_scores(directed, damping):
    theirs, seeds = weighted(directed), {40: 3, 7: 0.5, 9: 0}
    graph, table = gpm.load(theirs), list(theirs.edges(data="weight"))
    assert error(gpm.pagerank(graph, damping=damping), solved(theirs, damping, weight=None)) < 1e-10
    scores = gpm.pagerank(graph, pd.Series(seeds), table, damping)
    assert error(scores, solved(theirs, damping, personalization=seeds)) < 1e-10


def test_a_column_of_weights_follows_the_rows_that_were_loaded():
    rows = pd.DataFrame(
        [("b", "a", 1), ("a", "a", 2), ("a", "c", 3), ("a", "c", 3)], columns=["source", "target", "sum"]
    )
    theirs = nx.from_pandas_edgelist(rows, edge_attr="sum", create_using=nx.MultiDiGraph)
    assert error(gpm.pagerank(gpm.load(rows, directed=True), weights=rows["sum"]), solved(theirs, weight="sum")) < 1e-10


def test_graphs_without_edges():
    assert gpm.pagerank(gpm.load([])).tolist() == []
    assert gpm.pagerank(gpm.load([], num_vertices=4)).tolist() == pytest.approx([0.25] * 4)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"damping": 1}, "damping"),
        ({"personalization": [0, 1]}, "maps ids"),
        ({"personalization": {5: 1}}, "not a vertex"),
        ({"personalization": {}}, "above zero"),
        ({"personalization": {0: -1}}, "not negative"),
        ({"weights": {(0, 0): 1}}, "not an edge"),
        ({"weights": [float("nan")]}, "weight"),
        ({"weight_order": "graph"}, "there are none"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(gpm.InputError, match=message):
        gpm.pagerank(gpm.load([(0, 1)]), **arguments)


def test_weighted_seeds_follow_a_changing_graph():
    theirs, seeds = nx.gnm_random_graph(8, 12, seed=1, directed=True), {0: 3, 5: 1}
    ppr = gpm.DynamicPPR(gpm.load(theirs), personalization=seeds, alpha=0.7, eps=1e-6)
    leaving, coming = list(theirs.edges)[:2], [(5, 20), (20, 21), (21, 22)]
    ppr.update(coming, leaving)
    theirs.remove_edges_from(leaving)
    theirs.add_edges_from(coming)
    for _ in range(2):
        assert error(ppr.scores, solved(theirs, 0.3, personalization=seeds)) <= ppr.bound + 1e-12 < 1e-4
        ppr.recompute()
