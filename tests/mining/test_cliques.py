from functools import cache
from math import comb

import igraph
import pytest
import reference
import torch
from reference import INTERSECTIONS, SUBWARPS, every_plan, load, over, pairwise_plans

import gpm
from gpm.mining.cliques import planning
from gpm.mining.engine import adjacency, dfs, local_graphs
from gpm.mining.engine.prepared import resident_graph
from gpm.runtime.context import Context

ORDERS, SCHEMES = ("degree", "degeneracy"), ("vertex", "edge")
PATHS = {
    "search": {"tensor_cores": False, "levels": 1},
    "deeper": {"tensor_cores": False, "levels": 2},
    "unbalanced": {"rebalance": False, "levels": 1},
    "products": {"tensor_cores": True},
    "lists": {"local_matrices": False},
    "pivot": {"method": "pivot"},
}


def on_paths(plans):
    return over([PATHS[plan.pop("path")] | plan for plan in plans])


@cache
def expected(graph_name, k, *arguments):
    return len(getattr(reference, graph_name)(*arguments).cliques(k, k))


@on_paths(pairwise_plans(path=PATHS, parallel=SCHEMES, order=ORDERS, hub_matrix=(True, False)))
def test_plans_agree_with_igraph(plan):
    assert gpm.count_cliques(load(reference.small(1)), 6, plan=plan) == expected("small", 6, 1)


@pytest.mark.parametrize("path", ["search", "products", "pivot"])
def test_word_boundaries(path, monkeypatch):
    monkeypatch.setattr(local_graphs, "MERGE_BYTES", 0)
    monkeypatch.setattr(adjacency, "MOST_HUB_BYTES", 100**2 // 8)
    assert gpm.count_cliques(load(reference.zoo(2)), 5, plan=PATHS[path] | {"hub_matrix": True}) == expected(
        "zoo", 5, 2
    )


def test_a_wide_subwarp_between_merged_and_unmerged_buckets(monkeypatch):
    """Matrices of two words join those of four, while those of one get two words of their own."""
    sizes = [65, 33, 31, 31, 31]
    graph = reference.shuffled([reference.neighbourhoods_of(size, 0) for size in sizes], 0)
    monkeypatch.setattr(local_graphs, "MERGE_BYTES", 16 * 2000)
    assert gpm.count_cliques(load(graph), 4, plan={"subwarp": 2}) == len(graph.cliques(4, 4))


@pytest.mark.gpu
@on_paths(every_plan(subwarp=SUBWARPS, warps=(1, 4), parallel=SCHEMES, path=PATHS))
def test_every_plan(plan):
    graph = load(reference.large())
    for order in ORDERS:
        assert gpm.count_cliques(graph, 6, plan=plan | {"order": order}) == expected("large", 6)


@pytest.mark.parametrize("intersect", INTERSECTIONS)
def test_intersections_build_every_level(intersect):
    plan = {"intersect": intersect, "hub_matrix": False, "tensor_cores": True}
    assert gpm.count_cliques(load(reference.small(3)), 5, plan=plan) == expected("small", 5, 3)


@pytest.mark.parametrize("k", [1, 2, 3, 4, 5, 7, 8, 9, 100, 10**20])
def test_any_k(k):
    assert gpm.count_cliques(load(reference.small(4)), k) == expected("small", min(k, 100), 4)


@pytest.mark.parametrize("path", PATHS)
def test_graphs_without_cliques(path):
    for graph in igraph.Graph(0), igraph.Graph(3), igraph.Graph.Star(70):
        assert gpm.count_cliques(load(graph), 5, plan=PATHS[path]) == 0


def test_products_over_several_blocks_of_bits():
    graph = reference.join(igraph.Graph(1), reference.random_graph(270, 0.12, 0))
    loaded = load(graph)
    loaded._degrees[0] = 0  # The hub comes first, so its matrix has 270 columns.
    assert gpm.count_cliques(loaded, 4, plan={"tensor_cores": True}) == len(graph.cliques(4, 4))


@pytest.mark.parametrize("path", ["search", "products", "lists", "pivot"])
def test_a_small_budget_cuts_the_work(path):
    calls = []
    with gpm.trace(progress=calls.append):
        count = gpm.count_cliques(load(reference.small(5)), 5, plan=PATHS[path] | {"blocks": False, "memory": 30_000})
    assert count == expected("small", 5, 5)
    assert len(calls) > 1 and calls == sorted(calls) and calls[-1] == pytest.approx(1)


def test_a_neighbourhood_too_wide_for_a_matrix_goes_down_by_lists(monkeypatch):
    monkeypatch.setattr(local_graphs, "MAX_COLUMNS", 7)
    graph = reference.random_graph(13, 0.85, 0)
    for path in "search", "products":
        assert gpm.count_cliques(load(graph), 5, plan=PATHS[path]) == len(graph.cliques(5, 5))
    with pytest.raises(gpm.InputError, match="limit of 7"):
        gpm.count_cliques(load(graph), 5, plan=PATHS["pivot"])


def test_isolated_vertices_cost_the_budget_little():
    graph = load(igraph.disjoint_union([igraph.Graph.Full(40), igraph.Graph(2960)]))
    assert gpm.count_cliques(graph, 4, plan={"blocks": False, "memory": 440_000}) == comb(40, 4)


def test_a_hopeless_budget_is_named():
    with pytest.raises(gpm.BudgetError, match=r"plan\.memory"):
        gpm.count_cliques(load(igraph.Graph.Full(30)), 5, plan={"blocks": False, "memory": 1000})


@over(every_plan(parallel=SCHEMES, rebalance=(True, False)))
def test_short_rounds_and_a_full_spill_lose_nothing(plan, monkeypatch):
    for name, value in {"ITERATIONS": 3, "SPILL_AFTER": 1, "TASKS_PER_GROUP": 1}.items():
        monkeypatch.setattr(dfs, name, value)
    with gpm.trace(counters=True) as run:
        count = gpm.count_cliques(
            load(igraph.Graph.Full(11)), 6, plan=plan | {"levels": 1, "blocks": False, "memory": 24_000}
        )
    assert count == comb(11, 6)
    assert run.counters["rounds"] > 3


@pytest.mark.parametrize("parallel", SCHEMES)
def test_profile(parallel):
    graph = reference.small(6)
    assert gpm.clique_profile(load(graph), plan={"parallel": parallel}) == reference.by_size(graph.cliques())
    assert gpm.clique_profile(load(igraph.Graph(2)), plan={"parallel": parallel}) == {1: 2}
    assert gpm.clique_profile(load(igraph.Graph(0)), plan={"parallel": parallel}) == {}


def test_counts_past_64_bits():
    graph = load(igraph.Graph.Full(70))
    assert gpm.clique_profile(graph) == {k: comb(70, k) for k in range(1, 71)}
    assert gpm.count_cliques(graph, 35) == comb(70, 35) > 2**64
    with pytest.raises(gpm.InputError, match=r"2\*\*63"):
        gpm.count_cliques(graph, 35, per="vertex")


LOCAL_PLANS = [{}, {"tensor_cores": False}, {"parallel": "vertex"}, {"parallel": "edge"}]


@pytest.mark.parametrize(
    ("k", "plan"),
    [
        (1, {}),
        (2, {}),
        (3, {}),
        (4, {"tensor_cores": False}),
        (5, {}),
        (6, {"method": "orient"}),
        (6, {}),
        *((5, plan) for plan in LOCAL_PLANS[1:]),
    ],
)
def test_per_vertex_and_per_edge(k, plan):
    graph = reference.shuffled([igraph.Graph(1), igraph.Graph.Star(4), reference.random_graph(14, 0.75, k)], k)
    assert gpm.count_cliques(load(graph), k, "vertex", plan=plan).tolist() == reference.per_vertex(graph, k)
    assert gpm.count_cliques(load(graph), k, "edge", plan=plan).tolist() == reference.per_edge(graph, k)


def test_per_edge_of_a_directed_graph_on_the_host():
    arcs = [(v, u) for u in range(5) for v in range(u)] + [(1, 0), (4, 9)]
    graph = gpm.load(arcs, directed=True)
    counts = gpm.count_cliques(graph, 4, "edge", plan={"blocks": True, "memory": 100_000})
    assert counts.tolist() == [0 if 9 in arc else 3 for arc in sorted(arcs)]


@pytest.mark.gpu
@over([plan | {"subwarp": subwarp} for plan in [*LOCAL_PLANS, {"split": True}] for subwarp in (None, 2, 32)])
def test_per_vertex_and_per_edge_on_a_large_graph(plan):
    graph = reference.large()
    assert gpm.count_cliques(load(graph), 5, "vertex", plan=plan).tolist() == reference.per_vertex(graph, 5)
    assert gpm.count_cliques(load(graph), 5, "edge", plan=plan).tolist() == reference.per_edge(graph, 5)


@pytest.mark.gpu
@pytest.mark.parametrize("path", ["search", "products", "lists", "pivot"])
def test_the_peak_stays_within_the_budget(path):
    graph, budget = gpm.load("kron-14"), 32 << 20
    count = gpm.count_cliques(graph, 5, plan=PATHS[path])
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    assert gpm.count_cliques(graph, 5, plan=PATHS[path] | {"blocks": False, "memory": budget}) == count
    assert torch.cuda.max_memory_allocated() - before <= budget


@pytest.mark.gpu
def test_neighbourhoods_of_thousands():
    graph = gpm.load(torch.combinations(torch.arange(4200)))
    assert gpm.count_cliques(graph, 4, plan={"tensor_cores": True}) == comb(4200, 4)
    assert gpm.count_cliques(graph, 4, plan={"tensor_cores": False}) == comb(4200, 4)
    assert gpm.count_cliques(graph, 4, "vertex", plan={"method": "orient"}).tolist() == [comb(4199, 3)] * 4200
    assert gpm.count_cliques(graph, 2100) == comb(4200, 2100)


def test_the_default_method_follows_the_graph():
    def method(graph, k):
        context = Context.begin(graph.device)
        return planning.for_count(resident_graph(graph, context), k, gpm.Plan(), context).plan.method

    sparse, complete = gpm.load("kron-8"), load(igraph.Graph.Full(200))
    assert [method(sparse, 6), method(sparse, 9), method(complete, 4), method(complete, 6)] == ["orient", "pivot"] * 2


def test_bad_arguments():
    graph = gpm.load([(0, 1)])
    for k in 0, -1, 2.5, "4", True:
        with pytest.raises(gpm.InputError, match="k must be"):
            gpm.count_cliques(graph, k)
    with pytest.raises(gpm.InputError, match="per must be"):
        gpm.count_cliques(graph, 4, per="clique")
