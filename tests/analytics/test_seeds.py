"""Labels that spread from seeds, and the ways to give weights, against a reference that counts in dictionaries."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
import torch

import gpm
from gpm.analytics.labels import layered, rounds


def spread(source, seeds, steps, keep):
    """The labels after some rounds in which only labelled vertices vote. With `keep`, none changes its label."""
    reach = Counter()
    for vertex in sorted(seeds):
        reach[seeds[vertex]] += source.degree(vertex)
    labels = dict(seeds)
    for _ in range(steps):
        old = dict(labels)
        for vertex in source.nodes - (old if keep else ()):
            votes = Counter()
            for _, other, weight in source.edges(vertex, "weight", default=1):
                votes[old.get(other)] += weight
            if candidates := [label for label in sorted(reach, key=reach.get) if votes[label]]:
                labels[vertex] = max(candidates, key=votes.get)
    return [labels.get(vertex) for vertex in sorted(source)]


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("keep", [False, True])
@pytest.mark.parametrize(
    "plan", [{"skip": True}, {"hub_degree": 260, "sketch": True, "shrink": 64, "compressed": True}], ids=str
)
def test_only_labelled_vertices_vote(weighted, keep, plan, monkeypatch):
    monkeypatch.setattr(rounds, "SKIP_SHARE", 1)
    source = nx.gnm_random_graph(330, 400, seed=1)
    source.add_edges_from((330, leaf) for leaf in range(40, 330))
    for number, (_, _, data) in enumerate(source.edges(data=True) if weighted else ()):
        data["weight"] = number % 4
    seeds = {vertex: "cab"[vertex % 3] for vertex in range(0, 60, 7)}
    options = {"fixed" if keep else "initial": seeds, "weights": source.edges(data="weight") if weighted else None}
    found = gpm.propagate_labels(gpm.load(source), 4, **options, plan=plan)
    assert found.labels.tolist() == spread(source, seeds, 4, keep)


def test_seeds_reach_their_whole_component_and_no_other():
    source = nx.union(nx.path_graph(40), nx.path_graph([50, 51]))
    found = gpm.propagate_labels(gpm.load(source), fixed={0: 50})
    assert (found.labels.tolist(), found.converged) == ([50] * 40 + [None] * 2, True)
    assert gpm.propagate_labels(gpm.load(source), fixed={}).labels.tolist() == [None] * 42
    assert found.names[found.codes.cpu()].tolist() == found.labels.tolist()
    assert found.modularity == pytest.approx(nx.community.modularity(source, [range(40), [50], [51]]))


@pytest.mark.parametrize("run", [gpm.propagate_labels, lambda graph, **seeds: layered(graph, 0.1, **seeds)])
def test_no_tie_depends_on_how_labels_are_spelled(run):
    graph = gpm.load([("ann", "bo"), ("bo", "cy")])
    for first, second in ("a", "b"), ("b", "a"), ("bo", 1), ((2,), -1):
        assert run(graph, fixed={"cy": second, "ann": first}).labels.tolist() == [first, first, second]


def test_every_way_to_give_seeds():
    graph, seeds = gpm.load([(1, 2), (2, 3), (3, 4)]), pd.DataFrame({"id": [4, 1], "kind": [8, 7]})
    for options in [
        {"fixed": {"1": 7, 4.0: 8, 2: None}},
        {"fixed": seeds},
        {"fixed": pl.from_pandas(seeds)},
        {"fixed": seeds.set_index("id").kind},
        {"fixed": {1, 4}, "initial": np.ma.masked_equal([7, 0, 0, 8], 0)},
        {"fixed": np.isin(graph.ids, [1, 4]), "initial": pl.Series([7, None, None, 8])},
    ]:
        assert gpm.propagate_labels(graph, **options).labels.tolist() == [7, 7, 8, 8]


def test_a_tenth_of_the_departments_finds_half_of_the_rest(data_dir):
    graph = gpm.load(data_dir / "graphs/email-Eu-core.txt.gz")
    truth = pd.read_csv(data_dir / "graphs/email-Eu-core-department-labels.txt.gz", sep=" ", header=None, index_col=0)[
        1
    ]
    seeds = truth.iloc[::10]
    found = graph.series(gpm.propagate_labels(graph, fixed=seeds.to_dict()).labels)
    assert (found == truth).drop(seeds.index).mean() > 0.53


def test_labels_that_do_not_converge_come_with_a_warning():
    with pytest.warns(gpm.ConvergenceWarning, match="oscillate"):
        assert gpm.propagate_labels(gpm.load([(1, 2)])).oscillates
    with pytest.warns(gpm.ConvergenceWarning, match="did not converge in 20 rounds"):
        assert not gpm.propagate_labels(gpm.load(nx.path_graph(30))).converged


def middle(source, **options):
    """Which end of the path 0, 1, 2 wins the vertex between them. A tie goes to 0."""
    return gpm.propagate_labels(gpm.load(source), fixed={0: 0, 2: 2}, **options).labels[1]


PAYMENTS = pd.DataFrame({"amount": [9, 1], "source": [1, 0], "target": [2, 1]})
UNSORTED = [(1, 2), (0, 1)]


@pytest.mark.parametrize(
    ("source", "options"),
    [
        (UNSORTED, {"weights": [9, 1], "weight_order": "input"}),
        (UNSORTED, {"weights": torch.tensor([1, 9]), "weight_order": "graph"}),
        (UNSORTED[::-1], {"weights": [1, 9]}),
        ([(1, 2), (0, 1), (2, 1), (1, 1)], {"weights": np.array([2, 3, 2, 9], dtype=np.uint16)}),
        ([(1, 2), (0, 1), (2, 1)], {"weights": [1, 9]}),
        (UNSORTED[::-1], {"weights": np.ma.masked_equal([999, 1], 999)}),
        (PAYMENTS, {"weights": PAYMENTS.amount}),
        (PAYMENTS[["source", "target"]], {"weights": PAYMENTS.amount * 2}),
        (PAYMENTS[::-1], {"weights": PAYMENTS.amount}),
        (pl.from_pandas(PAYMENTS), {"weights": pl.from_pandas(PAYMENTS)["amount"]}),
        (UNSORTED, {"weights": PAYMENTS}),
        (UNSORTED, {"weights": pl.from_pandas(PAYMENTS)}),
        (UNSORTED, {"weights": PAYMENTS.groupby(["source", "target"]).amount.sum()}),
        (UNSORTED, {"weights": {("2", "1"): 9, (0, 1): 1}}),
        (UNSORTED, {"weights": np.array([[2, 1, 0.5], [0, 1, 0.25]])}),
    ],
)
def test_each_weight_finds_its_edge(source, options):
    assert middle(source, **options) == 2


def test_decimal_weights_add_up_exactly():
    assert middle(UNSORTED, weights=[(0, 1, Decimal("0.3")), (1, 2, Decimal("0.1")), (2, 1, Decimal("0.2"))]) == 0


def test_weights_that_could_be_in_either_order_are_refused():
    for weights in [9, 1], np.array([9, 1]), torch.tensor([9, 1]), PAYMENTS.amount:
        with pytest.raises(gpm.InputError, match=r'weight_order="input".*weight_order="graph"'):
            middle(UNSORTED, weights=weights)
    assert middle(UNSORTED, weights=[4, 4]) == 0
    with pytest.raises(gpm.InputError, match="does not keep the order"):
        middle([np.array(UNSORTED)], weights=[9, 1], weight_order="input")


def test_threads_may_propagate_on_one_graph_with_different_plans():
    source = nx.gnm_random_graph(30, 60, seed=2)
    graph, seeds = gpm.load(source), {0: "a", 1: "b"}

    def run(turn):
        gpm.propagate_labels(graph, 1, plan={"hub_degree": 256 + turn % 2})
        return gpm.propagate_labels(graph, 3, fixed=seeds, plan={"pack": bool(turn % 2)}).labels.tolist()

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(run, range(6))) == [spread(source, seeds, 3, keep=True)] * 6
