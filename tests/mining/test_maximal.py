from functools import cache

import igraph
import pytest
import reference
import torch
from reference import SUBWARPS, by_size, every_plan, load, over, pairwise_plans

import gpm
from gpm.mining.cliques import maximal
from gpm.mining.engine import local_graphs

CHOICES = {"parallel": ("vertex", "edge"), "matrix": ("p", "px"), "rebalance": (True, False)}


@over(pairwise_plans(**CHOICES, order=("degree", "degeneracy"), hub_matrix=(True, False)))
def test_plans_agree_with_igraph(plan):
    graph = reference.small(1)
    assert gpm.maximal_clique_profile(load(graph), plan=plan) == by_size(graph.maximal_cliques())


@cache
def large_profile():
    return by_size(reference.large().maximal_cliques())


@pytest.mark.gpu
@over(every_plan(subwarp=SUBWARPS, warps=(1, 4), **CHOICES))
def test_every_plan(plan):
    assert gpm.maximal_clique_profile(load(reference.large()), plan=plan) == large_profile()


def test_word_boundaries(monkeypatch):
    monkeypatch.setattr(local_graphs, "MERGE_BYTES", 0)
    graph = reference.shuffled([reference.neighbourhoods_of(size, 0) for size in (30, 33)], 0)
    assert gpm.maximal_clique_profile(load(graph)) == by_size(graph.maximal_cliques())


@pytest.mark.parametrize("parallel", ["vertex", "edge"])
def test_excluded_vertices_with_and_without_a_column(parallel, monkeypatch):
    for module in local_graphs, maximal:
        monkeypatch.setattr(module, "EXCLUDED_COLUMNS", 2)
    graph = reference.small(2)
    plan = {"parallel": parallel, "blocks": False, "memory": 200_000}
    assert gpm.maximal_clique_profile(load(graph), plan=plan) == by_size(graph.maximal_cliques())


def test_a_budget_that_cuts_the_graphs_own_lists():
    graph = reference.small(8)
    assert gpm.maximal_clique_profile(load(graph), plan={"blocks": False, "memory": 60_000}) == by_size(
        graph.maximal_cliques()
    )


@pytest.mark.parametrize("min_size", [2, 3, 5, 9, 10**20])
def test_min_size(min_size):
    graph = reference.small(3)
    assert gpm.count_maximal_cliques(load(graph), min_size) == sum(len(c) >= min_size for c in graph.maximal_cliques())


@over(every_plan(parallel=CHOICES["parallel"], matrix=CHOICES["matrix"]))
def test_graphs_without_edges(plan):
    assert gpm.maximal_clique_profile(load(igraph.Graph(0)), plan=plan) == {}
    assert gpm.maximal_clique_profile(load(igraph.Graph(3)), plan=plan) == {1: 3}


@pytest.mark.parametrize("size", [15, pytest.param(54, marks=pytest.mark.gpu)])
def test_moon_moser_graphs(size):
    graph = gpm.load([(u, v) for u in range(size) for v in range(u) if u // 3 != v // 3])
    assert gpm.maximal_clique_profile(graph) == {size // 3: 3 ** (size // 3)}


@pytest.mark.gpu
def test_a_planted_clique_of_1500_is_found():
    generator = torch.Generator().manual_seed(0)
    planted = torch.randperm(20_000, generator=generator)[:1500]
    graph = gpm.load(torch.cat((torch.randint(20_000, (200_000, 2), generator=generator), torch.combinations(planted))))
    assert gpm.maximum_clique(graph).tolist() == sorted(planted.tolist())
    assert gpm.maximal_clique_profile(graph, min_size=100) == {1500: 1}


@pytest.mark.gpu
@pytest.mark.parametrize("parallel", ["vertex", "edge"])
def test_two_hubs_with_a_million_common_neighbours(parallel):
    common = torch.arange(2, 1_000_002)
    spokes = [torch.stack((torch.full_like(common, hub), common), dim=1) for hub in (0, 1)]
    graph = gpm.load(torch.cat((*spokes, torch.tensor([[0, 1]]))))
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    assert gpm.maximal_clique_profile(graph, plan={"parallel": parallel, "blocks": False, "memory": 1 << 30}) == {
        3: 1_000_000
    }
    assert torch.cuda.max_memory_allocated() - before < 2 << 30  # A square matrix would take 125 GB.
