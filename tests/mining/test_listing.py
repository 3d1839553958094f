from functools import partial

import igraph
import numpy as np
import pytest
import reference
import torch
from reference import every_plan, load, over, sorted_sets

import gpm
from gpm.mining.cliques import listing_size
from gpm.runtime import download


def listed(batches, batch_size):
    batches = list(batches)
    assert all(0 < len(batch) <= batch_size for batch in batches)
    return sorted(tuple(clique.tolist()) for batch in batches for clique in batch)


@pytest.mark.parametrize(
    ("k", "plan"),
    [
        (1, {}),
        (2, {}),
        (3, {}),
        (3, {"local_matrices": True}),
        (4, {"parallel": "vertex"}),
        (5, {"levels": 2}),
        (4, {"local_matrices": False}),
        (9, {}),
    ],
)
def test_cliques_through_a_small_buffer(k, plan):
    graph = reference.small(k)
    assert listed(gpm.list_cliques(load(graph), k, batch_size=40, plan=plan), 40) == reference.cliques(graph, k)


@over([{}, {"parallel": "vertex", "matrix": "p"}, {"rebalance": False, "blocks": False, "memory": 300_000}])
def test_maximal_cliques_through_a_small_buffer(plan):
    graph = reference.small(7)
    with gpm.trace(counters=True) as run:
        found = listed(gpm.list_maximal_cliques(load(graph), batch_size=5, plan=plan), 5)
    assert found == sorted_sets(graph.maximal_cliques())
    assert run.counters["rounds"] >= 4


@pytest.mark.gpu
@over(every_plan(subwarp=(None, 4, 32), parallel=("vertex", "edge")))
def test_large_lists(plan):
    graph = reference.shuffled([reference.zoo(0), reference.random_graph(80, 0.6, 1)], 1)
    for batch_size in 1000, 1 << 20:
        batches = gpm.list_cliques(load(graph), 5, batch_size=batch_size, plan=plan)
        assert listed(batches, batch_size) == reference.cliques(graph, 5)
        batches = gpm.list_maximal_cliques(load(graph), batch_size=batch_size, plan=plan)
        assert listed(batches, batch_size) == sorted_sets(graph.maximal_cliques())


@pytest.mark.parametrize("limit", [0, 1, 70])
def test_a_limit_stops_a_search_that_would_never_end(limit):
    found = listed(gpm.list_cliques(load(igraph.Graph.Full(60)), 8, limit, batch_size=50), 50)
    assert len(set(found)) == len(found) == limit
    assert all(len(set(clique)) == 8 for clique in found)


def test_cliques_come_in_the_users_ids():
    for names in ["kim", "ada", "zoë", "bo"], [10**18, -4, 2**62, 7]:
        a, b, c, d = names
        graph = gpm.load([(a, b), (b, c), (a, c), (c, d)])
        assert listed(gpm.list_cliques(graph, 3), 1) == sorted_sets([(a, b, c)])
        assert listed(gpm.list_maximal_cliques(graph), 2) == sorted_sets([(a, b, c), (c, d)])


def test_bad_arguments_are_refused_at_the_call():
    graph = gpm.load([(0, 1)])
    with pytest.raises(gpm.InputError, match="batch_size"):
        gpm.list_cliques(graph, 3, batch_size=0)
    with pytest.raises(gpm.InputError, match="limit"):
        gpm.list_maximal_cliques(graph, limit=-1)
    with pytest.raises(gpm.InputError, match="on_device"):
        gpm.list_subgraphs(graph, "triangle", on_device="cuda")


@pytest.mark.parametrize("name", [str, lambda number: 7 * number - 9])
def test_batches_on_the_device_hold_places(name):
    graph = gpm.load([(name(u), name(v)) for u, v in reference.random_graph(12, 0.5, 0).get_edgelist()])
    for listing in (
        partial(gpm.list_cliques, graph, 1),
        partial(gpm.list_cliques, graph, 3),
        partial(gpm.list_maximal_cliques, graph),
        partial(gpm.list_subgraphs, graph, "triangle"),
    ):
        rows = [row for batch in list(listing(batch_size=7, on_device=True)) for row in batch]
        assert all(row.device == graph.device and row.dtype == torch.int32 for row in rows)
        assert sorted(tuple(graph.ids[row.tolist()].tolist()) for row in rows) == listed(listing(batch_size=7), 7)
        assert sum(map(len, listing(limit=3, on_device=True))) == 3


def test_kept_batches_stay_valid_while_copies_overlap_the_search(monkeypatch):
    monkeypatch.setattr("gpm.mining.engine.listing.OVERLAP_FROM", 4)
    monkeypatch.setattr(download, "LEAST_LENT", 1)
    monkeypatch.setattr(download, "MOST_LENT", 400)
    monkeypatch.setattr(download, "_lent", download._Lent())
    graph = reference.random_graph(14, 0.6, 0)
    batches = list(gpm.list_cliques(load(graph), 3, batch_size=6))
    assert listed(batches, 6) == reference.cliques(graph, 3)
    assert [batch.flags.owndata for batch in batches[:4]] == [False, False, True, True]
    view = batches[0][1:]
    del batches
    assert list(download._lent._sizes.values()) == [view.base.nbytes]
    large = torch.arange(999, device=load(graph).device).view(-1, 3)
    assert download.to_host(large).tolist() == large.tolist()


def test_colouring_ends_searches_that_cannot_reach_the_size():
    """Seven triples make 2,187 maximal cliques, and none is large enough."""
    graph = load(igraph.Graph(21, [(u, v) for u in range(21) for v in range(u) if u // 3 != v // 3]))
    with gpm.trace(counters=True) as run:
        assert not [*gpm.list_maximal_cliques(graph, 12), *gpm.list_cliques(graph, 12)]
    assert run.counters["nodes"] < 500
    graph = reference.join(reference.random_graph(12, 0.7, 0), igraph.Graph.Full(7))
    maximal = [clique for batch in gpm.list_maximal_cliques(load(graph), 12) for clique in batch]
    assert reference.sorted_sets(maximal) == reference.sorted_sets(graph.maximal_cliques(12)) != []
    assert reference.sorted_sets(np.concatenate([*gpm.list_cliques(load(graph), 12)])) == reference.cliques(graph, 12)


@pytest.mark.parametrize("plan", [{}, {"memory": 1 << 26}])
def test_a_listing_beyond_any_disk_says_so(plan, monkeypatch):
    for name, value in {"TOO_MANY": 100, "AFTER": 1, "SECONDS": 60}.items():
        monkeypatch.setattr(listing_size, name, value)
    graph = load(igraph.Graph(9, [(u, v) for u in range(9) for v in range(u) if u // 2 != v // 2]))
    with pytest.warns(UserWarning, match="56 cliques"):
        assert sum(map(len, gpm.list_cliques(graph, 3, plan=plan))) == 56
    assert sum(map(len, gpm.list_maximal_cliques(graph, plan=plan))) == 16  # These have only 80 vertices.
    monkeypatch.setattr(listing_size, "TOO_MANY", 80)
    with pytest.warns(UserWarning, match="16 cliques"):
        list(gpm.list_maximal_cliques(graph, plan=plan))
