import random
from collections import Counter
from functools import reduce
from math import comb

import igraph
import numpy as np
import pytest
import reference
from reference import by_size, every_plan, join, load, over, random_graph

import gpm
from gpm.kernels.mining.terms import SHAPES
from gpm.mining.cliques import maximal, polynomials, splitting
from gpm.mining.engine import local_graphs

ALWAYS = {"split": True}


def joined(parts):
    """The join of some graphs, and the counts by size of its cliques and maximal cliques: products of the parts'."""

    def product(profiles):
        factors = [np.array([each.get(size, 0) for size in range(max(each) + 1)], object) for each in profiles]
        return {size: count for size, count in enumerate(reduce(np.convolve, factors)) if size and count}

    cliques = product([by_size(part.cliques()) | {0: 1} for part in parts])
    maximal = product([by_size(part.maximal_cliques()) for part in parts])
    return load(reference.shuffled([reduce(join, parts)], 0)), cliques, maximal


def of_shape(shape):
    return igraph.Graph([tuple(map(int, pair)) for pair in shape.split()]).complementer(False)


@over(every_plan(parallel=("vertex", "edge"), split=(True, False)))
def test_plans_agree_with_igraph(plan):
    graph = random_graph(15, 0.8, 1)
    assert gpm.clique_profile(load(graph), plan=plan) == by_size(graph.cliques())
    assert gpm.maximal_clique_profile(load(graph), plan=plan) == by_size(graph.maximal_cliques())


def test_sizes_cut_the_search_short():
    graph = random_graph(16, 0.8, 2)
    assert gpm.count_cliques(load(graph), 5, plan=ALWAYS) == len(graph.cliques(5, 5))
    assert gpm.maximal_clique_profile(load(graph), 6, plan=ALWAYS) == by_size(graph.maximal_cliques(6))


def test_every_shape_where_it_is_dense_and_past_64_bits(monkeypatch):
    monkeypatch.setattr(splitting, "DENSE", splitting.Dense("20+2", 1))
    graph, cliques, _ = joined([*map(of_shape, SHAPES), *[igraph.Graph(1)] * 55])
    with gpm.trace(counters=True) as run:
        assert gpm.clique_profile(graph) == cliques
    assert run.counters["dense_nodes"] and max(cliques.values()) > 2**64


def test_every_shape_of_maximal_cliques():
    graph, _, maximal = joined(list(map(of_shape, SHAPES)))
    assert gpm.maximal_clique_profile(graph, plan=ALWAYS | {"parallel": "vertex"}) == maximal


def test_maximal_cliques_are_split_where_they_are_dense(monkeypatch):
    monkeypatch.setattr(splitting, "DENSE_FOR_MAXIMAL", splitting.Dense("2+1", 1))
    graph = random_graph(18, 0.8, 6)
    with gpm.trace(counters=True) as run:
        assert gpm.maximal_clique_profile(load(graph)) == by_size(graph.maximal_cliques())
    assert run.counters["dense_nodes"]


def test_a_sparse_graph_is_not_split():
    with gpm.trace(counters=True) as run:
        gpm.clique_profile(load(random_graph(40, 0.2, 0)))
    assert "dense_nodes" not in run.counters


def test_products_inside_products(monkeypatch):
    monkeypatch.setattr(splitting, "LEAST_PRODUCT", 1)
    graph, cliques, maximal = joined([igraph.Graph.Ring(5), igraph.Graph(6), random_graph(6, 0.4, 0), igraph.Graph(5)])
    with gpm.trace(counters=True) as run:
        assert gpm.clique_profile(graph, plan=ALWAYS) == cliques
        assert gpm.maximal_clique_profile(graph, plan=ALWAYS | {"parallel": "vertex"}) == maximal
    assert run.counters["products"]


def test_a_full_table_and_few_listed_nodes_lose_nothing(monkeypatch):
    for name, value in {"SLOTS": 2, "MOST_LISTED": 4, "LEAST_PRODUCT": 1, "MOST_VALUE_BYTES": 1}.items():
        monkeypatch.setattr(splitting, name, value)
    graph = join(random_graph(7, 0.5, 3), igraph.Graph.Ring(5))
    assert gpm.clique_profile(load(graph), plan=ALWAYS) == by_size(graph.cliques())


def test_excluded_vertices_without_a_column(monkeypatch):
    for module in local_graphs, maximal:
        monkeypatch.setattr(module, "EXCLUDED_COLUMNS", 2)
    graph = random_graph(15, 0.75, 4)
    assert gpm.maximal_clique_profile(load(graph), plan=ALWAYS | {"matrix": "p"}) == by_size(graph.maximal_cliques())


@pytest.mark.parametrize("plan", [ALWAYS, {"method": "pivot"}])
def test_counts_per_vertex(plan, monkeypatch):
    monkeypatch.setattr(splitting, "DENSE_FOR_CREDITS", splitting.Dense("5+1", 1))
    monkeypatch.setattr(splitting, "SHALLOW", 0)
    graph = join(random_graph(13, 0.75, 5), igraph.Graph.Full(2))
    assert gpm.count_cliques(load(graph), 6, "vertex", plan=plan).tolist() == reference.per_vertex(graph, 6)


def test_a_small_budget_refuses_only_a_split_that_is_asked_for():
    graph, plan = random_graph(12, 0.8, 0), {"memory": 100_000, "blocks": False}
    assert gpm.clique_profile(load(graph), plan=plan) == by_size(graph.cliques())
    with pytest.raises(gpm.BudgetError, match=r"plan\.split"):
        gpm.clique_profile(load(graph), plan=plan | ALWAYS)


def test_the_largest_local_graph_has_primes_enough():
    order = polynomials._order(local_graphs.MAX_COLUMNS)
    assert sum(prime.bit_length() - 1 for prime in polynomials._primes(order)) > local_graphs.MAX_COLUMNS + 32
    assert [n for n in range(9, 3000, 2) if polynomials._is_prime(n)] == [
        n for n in range(9, 3000, 2) if all(n % d for d in range(2, n))
    ]


@pytest.mark.gpu
@over(every_plan(subwarp=(None, 4, 32), parallel=("vertex", "edge"), split=(None, True)))
def test_large_joins(plan):
    rng = random.Random(0)
    parts = [random_graph(rng.randrange(5, 11), 0.5, seed) for seed in range(12)]
    graph, cliques, maximal = joined([*parts, *map(igraph.Graph, (2, 3, 10, 10, 10))])
    assert gpm.clique_profile(graph, plan=plan) == cliques
    assert gpm.maximal_clique_profile(graph, plan=plan) == maximal
    assert gpm.count_cliques(graph, 10, "vertex", plan=plan).sum() == 10 * cliques[10]


@pytest.mark.gpu
def test_more_parts_of_one_shape_than_a_term_holds():
    graph = gpm.load([(u, v) for u in range(600) for v in range(u) if u // 2 != v // 2])
    assert gpm.clique_profile(graph) == {k: comb(300, k) * 2**k for k in range(1, 301)}
    assert Counter(gpm.maximal_clique_profile(graph, plan={"parallel": "vertex"})) == {300: 2**300}
