"""The walks against exact counts from igraph. Seeds are fixed, and a test fails past four standard errors."""

import math
from functools import cache

import igraph
import pytest
import reference
from reference import every_plan, load, over

import gpm
from gpm.kernels.lanes import INTERPRETED, jit, tl
from gpm.kernels.sampling import walks
from gpm.mining.sampling import batches

SAMPLES = 6_000 if INTERPRETED else 2_000_000
GUIDED = {"estimator": "guided"}
SWITCHES = {"inherit": (True, False), "trawl": (False, True)}
PLANS = every_plan(estimator=["wanderjoin"], **SWITCHES) + every_plan(
    estimator=("alley", "guided"), **SWITCHES, stream=(True, False)
)


@cache
def workload():
    """Many samples fail, and a hub makes some lists long enough to stream."""
    graph = reference.join(igraph.Graph(1), reference.random_graph(44, 0.17, 0))
    labels = [int(vertex % 5 == 4) for vertex in range(45)]
    edges, kinds = gpm.pattern("prism").edges, [0, 0, 0, 0, 0, 1]
    truth = graph.count_subisomorphisms_vf2(igraph.Graph(edges), color1=labels, color2=kinds)
    return gpm.load(graph, labels=labels), gpm.pattern(edges, labels=kinds), truth


def standard_errors(plan):
    graph, pattern, truth = workload()
    estimate = gpm.estimate_embeddings(
        graph, pattern, SAMPLES // (1 if INTERPRETED or not plan.get("trawl") else 20), plan=plan
    )
    error = math.log(estimate.high / estimate.value) / batches.Z
    assert error < 0.2
    return abs(math.log(estimate.value / truth)) / error


@over(PLANS)
def test_every_plan_is_unbiased(plan, monkeypatch):
    if plan["trawl"]:  # Too few branches to finish most prefixes.
        monkeypatch.setattr("gpm.mining.sampling.trawling.BRANCHES", 3)
        monkeypatch.setattr("gpm.mining.sampling.trawling.BATCHES", 1)
    assert standard_errors(plan) < 4


@pytest.mark.parametrize(("most", "estimator"), [(3, "alley"), (3, "guided"), (33, "guided")])
def test_reading_part_of_a_list_is_unbiased(most, estimator, monkeypatch):
    monkeypatch.setattr(walks, "MOST_KEYS", most)
    assert standard_errors({"estimator": estimator}) < 4


@jit
def _undivided(weight, family):
    return weight


@jit
def _multiplied(weight, family):
    return weight * family.to(tl.float64)


@pytest.mark.skipif(not INTERPRETED, reason="a compiled kernel keeps the function that it was compiled with")
@pytest.mark.parametrize("wrong", [_undivided, _multiplied], ids=["removed", "reversed"])
def test_that_test_fails_without_the_inheritance_correction(wrong, monkeypatch):
    monkeypatch.setattr(walks, "divide", wrong)
    with pytest.raises(AssertionError):
        test_every_plan_is_unbiased({"estimator": "wanderjoin", "inherit": True, "trawl": False}, monkeypatch)


def test_one_seed_gives_one_result():
    graph, pattern, _ = workload()
    first, again, other = (gpm.estimate_embeddings(graph, pattern, 500, seed, plan=GUIDED) for seed in (1, 1, 2))
    assert first == again != other and first.samples == 512


def test_a_tree_with_distinct_labels_is_counted_exactly():
    graph = gpm.with_random_labels(gpm.load("kron-6"), 5)
    pattern = gpm.pattern("fork", labels=range(5))
    estimate, truth = gpm.estimate_embeddings(graph, pattern, 64, plan=GUIDED), gpm.count_embeddings(graph, pattern)
    assert estimate.value == pytest.approx(truth, rel=1e-5) and estimate.low < truth < estimate.high


def test_no_success_is_no_estimate():
    estimate = gpm.estimate_embeddings(load(igraph.Graph.Ring(9)), "triangle", 100, plan=GUIDED)
    assert estimate[:3] == (None, None, None) and "no estimate" in str(estimate)


def test_a_few_lucky_warps_give_no_interval():
    graph = igraph.Graph.Ring(900) + igraph.Graph.Full(3)
    estimate = gpm.estimate_embeddings(load(graph), "triangle", 1000, plan={"estimator": "alley"})
    assert estimate.value > 0 and estimate[1:3] == (1, None)


def test_a_switch_alone_means_the_guided_walk_and_walks_refuse_what_they_cannot_test():
    graph = gpm.load("kron-5")
    with gpm.trace() as run:
        gpm.estimate_embeddings(graph, "diamond", 64, plan={"inherit": False})
    assert run.plan["estimator"] == "guided"
    for arguments in {"plan": GUIDED, "induced": True}, {"plan": {"estimator": "population", "trawl": True}}:
        with pytest.raises(gpm.PlanError):
            gpm.estimate_embeddings(graph, "diamond", 64, **arguments)


def test_stopping_rules(monkeypatch):
    monkeypatch.setattr(batches, "BATCH", 64)
    graph = gpm.load("kron-5")
    precise = gpm.estimate_embeddings(graph, "triangle", error=0.02, plan=GUIDED)
    assert precise.high <= 1.02 * precise.value and precise.samples < 50_000
    assert gpm.estimate_embeddings(graph, "triangle", seconds=1e-6, plan=GUIDED).samples == 64 * 32
    for arguments in {"samples": 0}, {"seconds": 0}, {"error": -1}, {"seed": 0.5}:
        with pytest.raises(gpm.InputError):
            gpm.estimate_embeddings(graph, "triangle", **arguments)


@pytest.mark.parametrize("dense", [True, False])
def test_a_random_query_is_in_its_graph(dense):
    graph = gpm.with_random_labels(gpm.load("kron-6"), 8, seed=3)
    query = gpm.random_query(graph, 6, seed=1, dense=dense)
    assert query == gpm.random_query(graph, 6, seed=1, dense=dense) and query.size == 6
    other = igraph.Graph(graph.edges.tolist())
    assert other.subisomorphic_vf2(
        igraph.Graph(query.edges), color1=graph.labels.codes.tolist(), color2=list(query.labels)
    )
    with pytest.raises(gpm.InputError, match="no random walk"):
        gpm.random_query(gpm.load([(0, 1)]), 3)
