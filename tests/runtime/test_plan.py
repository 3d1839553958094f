from dataclasses import replace

import igraph
import pytest
import reference
from reference import load

import gpm
from gpm.kernels.mining.intersections import INTERSECTIONS


@pytest.mark.parametrize(
    ("plan", "message"),
    [
        ({"subwarps": 4}, "no field 'subwarps'"),
        ({"subwarp": 3}, "one of 1, 2, 4"),
        ({"subwarp": True}, "one of 1, 2, 4"),
        ({"rebalance": 1}, "one of True, False"),
        ({"intersect": "gallop"}, "one of merge"),
        ({"memory": "1GB"}, "positive whole number"),
        ("edge", "mapping"),
        ({"matrix": "p"}, "no effect"),
        ({"method": "pivot", "levels": 1}, "no effect"),
        ({"tensor_cores": True, "rebalance": True}, "no effect"),
        ({"local_matrices": False, "tensor_cores": True}, "no effect"),
        ({"tensor_cores": True, "levels": 1}, "must be 2"),
        ({"levels": 3}, "at most 2"),
    ],
)
def test_a_bad_plan_is_refused(plan, message):
    with pytest.raises(gpm.PlanError, match=message):
        gpm.count_cliques(gpm.load([(0, 1)]), 5, plan=plan)


def test_the_recorded_plan_runs_again():
    graph = load(igraph.Graph.Full(10))
    for k in 3, 4, 5, 9:
        with gpm.trace() as first:
            count = gpm.count_cliques(graph, k, plan=gpm.Plan(order="degree"))
        with gpm.trace() as second:
            assert gpm.count_cliques(graph, k, plan=first.plan) == count
        assert first.plan == second.plan and first.plan["order"] == "degree"


def test_a_recorded_plan_keeps_the_users_intersection():
    graph, mine = load(igraph.Graph.Full(6)), replace(INTERSECTIONS["binary"], name="mine")
    with gpm.trace() as run:
        gpm.count_triangles(graph, plan={"intersect": mine})
    assert run.plan["intersect"] is mine and gpm.count_triangles(graph, plan=run.plan) == 20


def test_defaults_may_be_pinned_and_any_k_is_answered():
    graph = load(igraph.Graph.Full(9))
    assert gpm.count_cliques(graph, 8, plan={"blocks": True, "parallel": "vertex"}) == 9
    assert gpm.count_cliques(graph, 10**8, plan={"local_matrices": False}) == 0
    with pytest.raises(gpm.PlanError, match="no effect on motifs"):
        gpm.count_motifs(graph, 4, plan={"shortcuts": "tail"})


def test_each_option_changes_the_work():
    graph = gpm.load("kron-6")
    base = {"method": "orient", "parallel": "edge", "subwarp": 4, "order": "degree", "tensor_cores": False}
    changes = [
        {},
        {"method": "pivot", "tensor_cores": None},
        {"parallel": "vertex"},
        {"subwarp": 32},
        {"order": "degeneracy"},
        {"tensor_cores": True},
        {"local_matrices": False},
        {"levels": 2},
    ]
    seen = set()
    for change in changes:
        with gpm.trace(counters=True) as run:
            gpm.count_cliques(graph, 6, plan=base | change)
        seen.add(tuple(run.counters.values()))
    assert len(seen) == len(changes)


def test_counters_count_what_they_say():
    graph = reference.random_graph(30, 0.5, 0)
    with gpm.trace(counters=True) as run:
        gpm.count_cliques(load(graph), 4, plan={"tensor_cores": False})
    # Each edge is a node and one list intersection; each triangle is one AND of two bit sets.
    assert run.counters["nodes"] == graph.ecount()
    assert run.counters["intersections"] == graph.ecount() + len(graph.list_triangles())
    assert 0 < run.counters["lane_use"] < 1 <= run.counters["imbalance"]
    assert {"order", "matrices", "search"} <= run.phases.keys()


def test_lanes_that_hold_padding_are_not_in_use():
    graph = load(reference.random_graph(30, 0.5, 0))  # Every row fits one word, which is one lane's.
    for subwarp in 1, 8:
        with gpm.trace(counters=True) as run:
            gpm.count_maximal_cliques(graph, plan={"subwarp": subwarp})
        assert run.counters["padding"] == 1 - 1 / subwarp
        assert 0 < run.counters["group_use"] <= 1


def test_progress_can_stop_a_call():
    def stop(share):
        raise KeyboardInterrupt

    graph = load(igraph.Graph.Full(12))
    with pytest.raises(KeyboardInterrupt), gpm.trace(progress=stop):
        gpm.count_cliques(graph, 6)
    assert gpm.count_cliques(graph, 10) == 66
