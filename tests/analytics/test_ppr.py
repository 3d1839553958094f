"""DynamicPPR against a direct solve of the same graph, kept as a Python set."""

import itertools
import random
from concurrent.futures import ThreadPoolExecutor

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse as sparse
import torch
from scipy.sparse.linalg import spsolve

import gpm
from gpm.analytics.ppr import api, solver
from gpm.io.readers.timed import read_stream
from gpm.kernels.ppr import push

GPU = torch.cuda.is_available()
# A round takes the interpreter tens of milliseconds, so there walks are short and the bound is loose.
RULE = {"alpha": 0.15, "eps": 1e-9} if GPU else {"alpha": 0.7, "eps": 1e-5}
ROUNDING = 1e-12


def solve(ids, arcs, roots, forward, alpha):
    """[roots, vertices]: the exact scores."""
    place, size = {vertex: at for at, vertex in enumerate(ids)}, len(ids)
    tails, heads = np.array([(place[u], place[v]) for u, v in arcs], dtype=int).reshape(-1, 2).T
    walk = sparse.csc_array((1 / np.bincount(tails, minlength=size)[tails], (tails, heads)), shape=(size, size))
    system = sparse.eye_array(size) - (1 - alpha) * (walk.T if forward else walk)
    starts = np.zeros((size, len(roots)))
    starts[[place[root] for root in roots], range(len(roots))] = alpha
    exact = spsolve(system.tocsc(), starts, permc_spec="MMD_AT_PLUS_A").reshape(size, -1).T
    return exact / exact.sum(1, keepdims=True) if forward else exact


class Mirror:
    """A DynamicPPR beside the sets that it should hold."""

    def __init__(self, edges, roots, directed, forward, plan=None, **rule):
        source = nx.DiGraph(edges)
        source.add_nodes_from(roots)
        graph = gpm.load(source, directed=directed)
        self.roots, self.directed, self.forward, self.rule = roots, directed, forward, RULE | rule
        self.ids, self.edges = set(graph.ids.tolist()), self.proper(edges)
        self.ppr = gpm.DynamicPPR(graph, **{"source" if forward else "target": roots}, **self.rule, plan=plan)

    def proper(self, edges):
        return {(u, v) if self.directed else (min(u, v), max(u, v)) for u, v in edges}

    def update(self, insert=(), delete=()):
        deleted = self.edges & self.proper(delete)
        self.edges -= deleted
        inserted, new = self.proper(insert) - self.edges, set(itertools.chain(*insert)) - self.ids
        self.edges |= inserted
        self.ids |= new
        loops = sum(u == v for u, v in inserted)
        assert self.ppr.update(insert, delete)._asdict() == {
            "inserted": len(inserted),
            "deleted": len(deleted),
            "present": len(insert) - len(inserted),
            "absent": len(delete) - len(deleted),
            "loops": loops,
            "new_vertices": len(new),
        }

    def check(self):
        ppr, ids = self.ppr, sorted(self.ids)
        assert (ppr.ids.tolist(), ppr.num_vertices, ppr.num_edges) == (ids, len(ids), len(self.edges))
        arcs = self.edges if self.directed else self.edges | {(v, u) for u, v in self.edges}
        error = abs(ppr.scores.cpu().numpy() - solve(ids, arcs, self.roots, self.forward, self.rule["alpha"]))
        assert (error.sum(1) if self.forward else error).max() <= ppr.bound + ROUNDING
        assert ppr.bound <= self.rule["eps"] * (4 * len(ids) / self.rule["alpha"] if self.forward else 1)


def skewed(rng, count, vertices):
    """Pairs with hubs, repeats and loops."""
    return [tuple(int(vertices * rng.random() ** 3) for _ in "uv") for _ in range(count)]


def follow_a_stream(directed, forward, plan, vertices, batches, roots=(0, 5)):
    rng = random.Random(vertices + batches)
    mirror = Mirror(skewed(rng, 4 * vertices, vertices), list(roots), directed, forward, plan)
    mirror.check()
    for step in range(batches):
        delete = rng.sample(sorted(mirror.edges), vertices // 2) + skewed(rng, vertices // 8, 2 * vertices)
        mirror.update(skewed(rng, vertices, vertices + 20 * step) + delete[:3], delete + delete[:2])
        mirror.check()


@pytest.mark.parametrize(
    ("directed", "forward", "eager", "duplicate_free", "scan"),
    [(0, 0, 1, 1, 1), (0, 1, 1, 1, 0), (1, 0, 0, 1, 0), (1, 1, 0, 0, 1), (1, 0, 1, 0, 0)],
)
def test_random_streams(directed, forward, eager, duplicate_free, scan):
    plan = {"eager": bool(eager), "duplicate_free": bool(duplicate_free), "scan": bool(scan)}
    follow_a_stream(bool(directed), bool(forward), plan, vertices=60, batches=2)


@pytest.mark.gpu
@pytest.mark.parametrize("switches", list(itertools.product([False, True], repeat=5)), ids=str)
def test_every_plan_on_large_streams(switches):
    directed, forward, *fields = switches
    plan = dict(zip(("eager", "duplicate_free", "scan"), fields, strict=True))
    follow_a_stream(directed, forward, plan, vertices=1000, batches=4, roots=(0, 5, 700))


@pytest.mark.gpu
@pytest.mark.parametrize("forward", [False, True])
@pytest.mark.parametrize("scan", [False, True])
def test_a_giant_hub(forward, scan):
    """A star has a closed form. Its leaves pool what they give the hub, whose list is cut into long pieces."""
    leaves, alpha = 200_000, 0.15
    star = gpm.load(np.stack((np.zeros(leaves, int), np.arange(1, leaves + 1)), 1))
    ppr = gpm.DynamicPPR(star, **{"source" if forward else "target": [0, 0]}, eps=1e-12, plan={"scan": scan})
    exact = np.full(leaves + 1, (1 - alpha) / (2 - alpha) / (leaves if forward else 1))
    exact[0] = 1 / (2 - alpha)
    error = abs(ppr.scores.cpu().numpy() - exact)
    assert (error.sum(1) if forward else error).max() <= ppr.bound + 1e-9


def test_lanes_warps_and_pieces_all_spread_as_rounds_scan_and_queue(monkeypatch):
    if not GPU:
        monkeypatch.setattr(push, "SHAPE", push.LaneShape(32, 8, 32, 32, 64))
    monkeypatch.setattr(solver, "HOT_LISTS", 0)
    monkeypatch.setattr(api, "sparse_limit", lambda cells, scan: cells // 8)
    follow_a_stream(False, False, None, vertices=1000 if GPU else 90, batches=1, roots=[40])


@pytest.mark.parametrize("forward", [False, True])
def test_vertices_lose_their_last_edge_and_regain_it(forward):
    edges = [(0, 1), (1, 2), (2, 0), (2, 3)]
    mirror = Mirror(edges, [0], directed=True, forward=forward)
    for insert, delete in [((), [(2, 0), (2, 3)]), ((), edges), (edges, ())]:
        mirror.update(insert, delete)
        mirror.check()


def test_tables_move_in_place_until_the_pool_runs_out():
    mirror = Mirror([(v, v + 1) for v in range(40)], [0], directed=True, forward=True, alpha=0.9, eps=1e-3)
    first = mirror.ppr._solver
    mirror.update([(0, v) for v in range(2, 30)], [(0, 1)])
    assert mirror.ppr._solver is first
    mirror.check()
    mirror.update(list(itertools.product(range(40), repeat=2)), [(0, 2)])
    assert mirror.ppr._solver is not first
    mirror.check()


def test_scores_from_a_source_are_networkx_s_at_dead_ends():
    graph = nx.gn_graph(12, seed=1)
    ppr = gpm.DynamicPPR(gpm.load(graph, directed=True), source=11, **RULE)
    expected = nx.pagerank(graph, 1 - RULE["alpha"], {11: 1}, tol=1e-14, max_iter=1000)
    assert abs(ppr.scores.cpu().numpy() - [expected[v] for v in range(12)]).sum() <= ppr.bound + 1e-11


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph])
@pytest.mark.parametrize("chunks", [False, True])
def test_loops_count_as_in_networkx(kind, chunks):
    def check():
        expected = nx.pagerank(graph, 1 - RULE["alpha"], {5: 1}, tol=1e-14, max_iter=1000)
        assert abs(ppr.scores.cpu().numpy() - [expected[v] for v in ppr.ids]).sum() <= ppr.bound + 1e-11
        assert ppr.num_edges == graph.number_of_edges()

    graph = kind([(5, 5), (5, 7), (7, 5), (7, 9), (9, 9)])
    ppr = gpm.DynamicPPR(gpm.load([np.array(graph.edges)] if chunks else graph, graph.is_directed()), 5, **RULE)
    check()
    assert ppr.update([(7, 7), (7, 7), (9, 9)], [(5, 5)]) == (1, 1, 2, 0, 1, 0)
    graph.add_edge(7, 7)
    graph.remove_edge(5, 5)
    check()


def test_a_mask_picks_the_roots():
    graph = gpm.load([(3, 4), (4, 5)])
    for mask in graph.ids == 5, torch.tensor([False, False, True]), pd.Series({5: True, 3: False}), pl.Series(["5"]):
        assert gpm.DynamicPPR(graph, mask, alpha=0.9, eps=0.01).top(1).ids.tolist() == [[5]]
    with pytest.raises(gpm.InputError, match="a 0 or a 1 for each vertex"):
        gpm.DynamicPPR(gpm.load([(0, 1), (1, 2)]), [0.0, 0.0, 1.0])


@pytest.mark.parametrize(("roots", "error"), [(50_000, gpm.InputError), (30_000, gpm.BudgetError)])
def test_too_many_roots_are_refused_before_their_memory_is_taken(roots, error, monkeypatch):
    monkeypatch.setattr("gpm.runtime.context.free_memory", lambda *_: 2**30)
    with pytest.raises(error, match="fewer roots"):
        gpm.DynamicPPR(gpm.load([(0, 1)], num_vertices=50_000), range(roots))


def test_a_batch_finds_vertices_in_any_spelling():
    named = gpm.DynamicPPR(gpm.load([("1", "2"), ("2", "x")]), source=1, alpha=0.9, eps=0.01)
    assert named.update([(1, " x"), (1, 4)], [(2, 1)]) == (2, 1, 0, 0, 0, 1)
    assert named.update([("4", "5")]).new_vertices == 1
    assert named.update([(5, 2)]).new_vertices == 0
    numbered = gpm.DynamicPPR(gpm.load([(1, 2)]), source="1", alpha=0.9, eps=0.01)
    numbered.update([("2", "3 ")])
    assert numbered.ids.tolist() == [1, 2, 3]
    with pytest.raises(ValueError, match="read-only"):
        numbered.ids[0] = 7


@pytest.mark.parametrize("transposed", [False, True])
def test_a_batch_of_two_edges_has_the_layout_of_its_stream(transposed):
    ppr = gpm.DynamicPPR(gpm.load([(0, 1)]), source=0, alpha=0.9, eps=0.01)
    first, second = (torch.tensor(pairs) for pairs in ([[1, 2]], [[0, 3], [4, 5]]))
    with pytest.raises(gpm.InputError, match="edge_index"):
        ppr.update(second)
    for batch in first, second:
        ppr.update(batch.T if transposed else batch)
    assert ppr.update(delete=[(1, 2), (0, 3), (4, 5)]).deleted == 3


def test_a_reused_buffer_loses_no_edge():
    def chunks(buffer):
        for buffer[0] in (1, 2), (2, 3):
            yield buffer

    assert (
        gpm.DynamicPPR(gpm.load([(0, 1)]), 0, alpha=0.9, eps=0.01).update(chunks(np.zeros((1, 2), int))).inserted == 2
    )


def test_threads_that_share_one_object_take_turns():
    mirror = Mirror([(0, 1)], [0], directed=False, forward=True, alpha=0.9, eps=1e-3)
    batches = [[(0, v), (v, v + 10)] for v in range(2, 8)]
    with ThreadPoolExecutor(3) as pool:
        assert [changes.new_vertices for changes in pool.map(mirror.ppr.update, batches)] == [2] * 6
    mirror.edges.update(*batches)
    mirror.ids.update(*mirror.edges)
    mirror.check()


def test_names_and_the_top():
    mirror = Mirror([("bo", "cy"), ("cy", "di")], ["cy", "di"], directed=False, forward=True)
    mirror.update([("al", "di"), ("ed", "di")], [("cy", "zoe")])
    mirror.check()
    top, scores = mirror.ppr.top(2), mirror.ppr.scores.cpu().numpy()
    assert top.ids.tolist() == [["cy", "di"], ["di", "cy"]]
    assert top.scores.tolist() == [[scores[0, 2], scores[0, 3]], [scores[1, 3], scores[1, 2]]]
    assert mirror.ppr.top(99).ids.shape == (2, 5)


def test_a_tuple_that_is_a_vertex_is_one_root():
    ppr = gpm.DynamicPPR(gpm.load(nx.grid_2d_graph(2, 2)), source=(1, 0), alpha=0.9, eps=0.01)
    assert ppr.update([((1, 0), (0, 5))]).new_vertices == 1
    assert ppr.ids.tolist() == [(0, 0), (0, 1), (0, 5), (1, 0), (1, 1)]
    assert ppr.top(1).ids.tolist() == [(1, 0)]


def test_batches_in_every_form():
    ppr = gpm.DynamicPPR(gpm.load([(10, 2**40)], directed=True), target=2**40, alpha=0.9, eps=0.1)
    batches = [
        np.array([[-5, 10]], dtype=np.int32),
        torch.tensor([[10, 10, 10], [1, 2, 3]]),
        pd.DataFrame({"source": [7], "target": [-5]}),
        nx.Graph([(7, 1)]),
        [torch.tensor([[1, 2], [2, 3]]), np.array([[3, 7]])],
        gpm.load([(2, 10)]),
    ]
    assert [ppr.update(batch).inserted for batch in batches] == [1, 3, 1, 2, 3, 1]
    assert ppr.ids.tolist() == [-5, 1, 2, 3, 7, 10, 2**40]
    assert ppr.top(1).ids.tolist() == [2**40]
    assert ppr.update() == (0,) * 6


def test_a_malformed_batch_changes_nothing():
    mirror = Mirror([(0, 1), (1, 2)], [0], directed=False, forward=False)
    before = mirror.ppr.scores
    for bad in [[(1, 2, 3)], [(0, None)], [(0, "a")], [(0, 0.5)], [(0, 2**70)], np.ones((3, 3)), (0, 1), "ab", 7]:
        for batch in [{"insert": bad, "delete": [(0, 1)]}, {"insert": [(0, 9)], "delete": bad}]:
            with pytest.raises(gpm.InputError):
                mirror.ppr.update(**batch)
    assert torch.equal(mirror.ppr.scores, before)
    mirror.check()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "either source"),
        ({"source": 0, "target": 1}, "either source"),
        ({"source": [0, 9]}, "9, which is not a vertex"),
        ({"target": "a"}, "'a', which is not a vertex"),
        ({"source": True}, "True, which is not a vertex"),
        ({"source": [True]}, "mask in source= needs 2 entries"),
        ({"source": pd.Series({1: 1})}, "as its keys or as its values"),
        ({"source": {1: 1.0}}, "as its keys or as its values"),
        ({"source": {0, 1}}, "in an order"),
        ({"source": np.ma.masked_equal([0, 1], 1)}, "None, which is not a vertex"),
        ({"target": []}, "at least one"),
        ({"source": 0, "alpha": 1}, "alpha must"),
        ({"source": 0, "eps": float("nan")}, "eps must"),
        ({"source": 0, "plan": {"subwarp": 4}}, "no field"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(gpm.GpmError, match=message):
        gpm.DynamicPPR(gpm.load([(0, 1)]), **arguments)


def test_an_interrupted_batch_is_finished_later(monkeypatch):
    def stop(share):
        raise KeyboardInterrupt

    monkeypatch.setattr(solver, "ROUNDS", 2)
    mirror = Mirror([(0, 1), (1, 2)], [0], directed=False, forward=False)
    with pytest.raises(KeyboardInterrupt), gpm.trace(progress=stop):
        mirror.ppr.update([(0, 2)])
    mirror.edges.add((0, 2))
    mirror.check()


def test_new_vertices_are_whole_wherever_an_interrupt_lands(monkeypatch):
    def add_some(vertices, new):
        add(vertices, new[:1])
        raise KeyboardInterrupt

    add, mirror = api.VertexIds.add, Mirror([(0, 1), (1, 2)], [0], directed=True, forward=True)
    mirror.check()
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(api.VertexIds, "add", add_some)
        mirror.ppr.update([(0, 9), (0, 8)])
    mirror.ids.add(9)
    mirror.update([(0, 9), (0, 8), (0, 77)])
    mirror.check()


def test_counters_show_what_each_optimisation_saves(monkeypatch):
    def counters(**plan):
        with gpm.trace(counters=True) as run:
            gpm.DynamicPPR(graph, target=int(graph.ids[0]), **RULE, plan={"scan": False} | plan)
        return run.counters

    # Eagerness needs a frontier that is not taken all at once.
    vertices = 2**19 if GPU else 100
    graph = gpm.load(np.random.default_rng(0).integers(vertices, size=(3 * vertices, 2)))
    monkeypatch.setattr(push, "groups_per_program", lambda on_gpu, width, wanted: on_gpu if GPU else 32)
    both, lazy, duplicates = counters(), counters(eager=False), counters(duplicate_free=False)
    assert both["additions"] < lazy["additions"]
    assert 2 * both["claims"] < duplicates["claims"] <= duplicates["additions"]


def test_college_messages(data_dir):
    stream = read_stream(data_dir / "graphs/CollegeMsg.txt.gz")
    events = list(map(tuple, stream.ids[stream.events.cpu()].tolist()))
    window, batch = 6000, 2000
    for directed, forward in [(True, True), (False, False)][: 1 + GPU]:
        mirror = Mirror(events[:window], [9], directed, forward)
        for start in range(batch, len(events) - window + batch if GPU else 2 * batch + 1, batch):
            now = mirror.proper(events[start : start + window])
            mirror.update(sorted(now - mirror.edges), sorted(mirror.edges - now))
            mirror.check()


@pytest.mark.gpu
@pytest.mark.parametrize("forward", [False, True])
def test_ten_thousand_batches(forward):
    rng = random.Random(0)
    mirror = Mirror(skewed(rng, 200, 100), [0, 50], directed=forward, forward=forward, alpha=0.3)
    for step in range(10_000):
        mirror.update(skewed(rng, 4, 100 + step // 100), rng.sample(sorted(mirror.edges), len(mirror.edges) // 40))
        if step % 100 == 99:
            mirror.check()
