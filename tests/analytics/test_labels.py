"""Label propagation against LDBC's cases and a reference that counts in dictionaries."""

import itertools
import traceback
from collections import Counter, defaultdict
from fractions import Fraction

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import torch

import gpm
from gpm.analytics import labels
from gpm.analytics.labels import rounds as engine
from gpm.experiments.tasks.labels import label_sum
from gpm.graph.generators import random32
from gpm.kernels.lanes import jit, tl

pytestmark = pytest.mark.filterwarnings("ignore::gpm.ConvergenceWarning")
gpu = pytest.mark.gpu
FEW = [vertex // 8 % 29 for vertex in range(800)]  # first labels; the interpreter pays for each distinct one


def voters_of(graph, weights=None):
    voters = defaultdict(list)
    for (u, v), weight in zip(graph.edges.tolist(), [1] * graph.num_edges if weights is None else weights, strict=True):
        if weight:
            voters[u].append((v, weight))
            voters[v].append((u, weight))
    return voters


def one_round(voters, old, spoken=None, score=lambda label, weight: weight, fixed=()):
    new, spoken = list(old), spoken or old
    for vertex in voters.keys() - set(fixed):
        sums = Counter()
        for neighbour, weight in voters[vertex]:
            sums[spoken[neighbour]] += weight
        new[vertex] = min(sums, key=lambda label: (-score(label, sums[label]), label))
    return new


def reference(graph, rounds, weights=None, initial=None, fixed=()):
    voters, found = voters_of(graph, weights), list(graph.ids.tolist() if initial is None else initial)
    for _ in range(rounds):
        found = one_round(voters, found, fixed=fixed)
    return found


def mixed(directed=False, degrees=(7, 8, 9, 16, 17, 33, 64, 65, 129, 255, 256, 257, 512, 513, 700), n=800):
    """Small communities, runs of consecutive ids, isolated vertices, and stars of every class's boundary widths."""
    random = np.random.default_rng(1)
    tails = random.integers(0, n - 40, 3 * n)
    pairs = [np.stack((tails, tails // 8 * 8 + random.integers(0, 8, 3 * n)), 1), [(n - 2, n - 1)]]
    for centre, degree in enumerate(degrees, n - 35):
        ends = random.choice(n - 40, degree, replace=False) if centre % 2 else np.arange(degree) + centre % 7
        pairs.append([(centre, end) for end in ends])
    return gpm.load(np.concatenate(pairs), directed, n)


@pytest.fixture(scope="module")
def graph():
    return mixed()


@pytest.fixture(scope="module")
def arcs():
    return mixed(directed=True)


@pytest.fixture(autouse=True)
def _always_skip(monkeypatch):
    """Small graphs change too much a round for skipping to be tried."""
    monkeypatch.setattr(engine, "SKIP_SHARE", 1)


@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize(
    ("name", "answer", "directed", "rounds"),
    [
        ("cdlp-dir", "output", True, 5),
        ("cdlp-undir", "output", False, 5),
        ("example-directed", "CDLP", True, 2),
        ("example-undirected", "CDLP", False, 2),
    ],
)
def test_ldbc(data_dir, name, answer, directed, rounds, compressed):
    rows, expected = (
        [
            list(map(int, line.split()))
            for line in (data_dir / "graphalytics" / f"{name}-{end}").read_text().splitlines()
        ]
        for end in ("input", answer)
    )
    graph = gpm.load([(row[0], other) for row in rows for other in row[1:]], directed)
    found = gpm.propagate_labels(graph.compress() if compressed else graph, rounds)
    assert dict(zip(graph.ids.tolist(), found.labels.tolist(), strict=True)) == dict(expected)


PLANS = [
    {},
    {"skip": True, "sketch": True, "shrink": 300, "hub_degree": 512},
    {"pack": False, "sketch": True, "shrink": 2, "compressed": True},
    {"pack": False, "skip": True},
    {"compressed": True, "fused": False, "sketch": True, "shrink": 64, "skip": True, "hub_degree": 300},
    {"compressed": False, "memory": 30_000, "resident": False, "sketch": True, "shrink": 300},
    {"memory": 7_000, "resident": False, "fused": False, "hub_degree": 8192},
]
LISTS = [
    {},
    {"compressed": False, "memory": 20_000},
    {"compressed": True},
    {"compressed": True, "fused": False},
    {"memory": 7_000},
    {"memory": 7_000, "resident": False, "fused": False},
]
COUNTING = [
    {"skip": skip} | warps | tables
    for warps, skip in itertools.product([{"pack": False}, {}, {"hub_degree": 600}], [True, False])
    for tables in [{"sketch": False}, *({"sketch": True, "shrink": shrink} for shrink in (1, 8, 300))]
]


@pytest.mark.parametrize("plan", PLANS, ids=str)
def test_plans(graph, plan):
    rounds = 5 if plan.get("skip") and "fused" not in plan else 2
    found = gpm.propagate_labels(graph, rounds, plan=plan)
    assert found.labels.tolist() == reference(graph, rounds)
    assert bool(found.fallbacks) == bool(plan.get("sketch"))
    assert bool(found.transferred) == ("memory" in plan)


@gpu
@pytest.mark.parametrize("lists", LISTS, ids=str)
def test_every_plan(graph, arcs, lists):
    for each in graph, arcs:
        expected = reference(each, 9)
        for plan in COUNTING:
            assert gpm.propagate_labels(each, 9, plan=plan | lists).labels.tolist() == expected, plan


@gpu
@pytest.mark.parametrize("name", ["kron-13", "social-13"])
def test_many_warps(name):
    graph = gpm.load(name)
    expected = reference(graph, 8)
    for plan, lists in itertools.product(COUNTING, LISTS):
        plan = plan | lists | ({"memory": lists["memory"] * 15} if "memory" in lists else {})
        assert gpm.propagate_labels(graph, 8, plan=plan).labels.tolist() == expected, plan


def test_directed_and_streamed_beside_resident_lists(arcs):
    packed = arcs.compress()
    found = gpm.propagate_labels(packed, 1, initial=FEW, plan={"memory": packed.nbytes - 1})
    assert found.labels.tolist() == reference(arcs, 1, initial=FEW)
    assert 0 < found.transferred < packed.nbytes / 2


def test_a_sketch_decides_clear_winners_in_a_quarter_of_the_memory():
    graph = gpm.load([(hub, leaf) for hub in range(12) for leaf in range(12, 612)])
    initial = np.where(np.arange(612) % 3, 0, np.arange(612))
    compact, full = (gpm.propagate_labels(graph, 1, initial=initial, plan={"sketch": on}) for on in (True, False))
    assert compact.labels.tolist() == full.labels.tolist() == reference(graph, 1, initial=initial)
    assert compact.fallbacks == 0
    assert compact.scratch <= full.scratch / 4


@pytest.mark.parametrize(
    "plan", [{"hub_degree": 600}, {"compressed": True, "sketch": True, "shrink": 100, "skip": True}], ids=str
)
def test_weights_first_labels_and_seeds(arcs, plan):
    random = np.random.default_rng(2)
    weights = random.integers(0, 4, arcs.num_edges) * 2**40
    initial, fixed = random.integers(-15, 15, arcs.num_vertices), [3, 90, 778, 779]
    found = gpm.propagate_labels(arcs, 3, weights=weights, initial=initial, fixed=fixed, plan=plan)
    assert found.labels.tolist() == reference(arcs, 3, weights.tolist(), initial, fixed)

    multigraph = nx.MultiGraph()
    multigraph.add_nodes_from(range(arcs.num_vertices))
    multigraph.add_weighted_edges_from((u, v, float(w)) for (u, v), w in zip(arcs.edges.tolist(), weights, strict=True))
    parts = [np.flatnonzero(found.labels == label) for label in set(found.labels)]
    assert found.modularity == pytest.approx(nx.community.modularity(multigraph, parts))


def test_a_table_of_payments_and_named_labels():
    rows = [("a", "x", 0.25), ("x", "a", 0.5), ("b", "x", 0.7), ("b", "y", 1e-300), ("y", "y", 9.0)]
    payments = pd.DataFrame(rows, columns=["from", "to", "amount"])
    graph = gpm.load(payments[["from", "to"]])
    found = gpm.propagate_labels(graph, 2, weights=payments, fixed={"a": "good", "b": "bad"})
    assert found.labels.tolist() == ["good", "bad", "good", "bad"]
    for table in rows, np.array(rows, dtype=object):
        assert gpm.propagate_labels(graph, 1, weights=table).labels.tolist() == ["x", "x", "a", "b"]


@pytest.mark.parametrize("skip", [False, True])
def test_convergence_and_oscillation(skip):
    triangle, edge = gpm.load([(5, 6), (6, 7), (5, 7)]), gpm.load([(1, 2)])
    for graph, rounds, expected in [
        (triangle, 0, ([5, 6, 7], False, False, 0)),
        (triangle, 2, ([5, 5, 5], False, False, 2)),
        (triangle, 3, ([5, 5, 5], True, False, 3)),
        (triangle, 10**12, ([5, 5, 5], True, False, 4)),
        (edge, 41, ([2, 1], False, True, 2)),
        (edge, 4, ([1, 2], False, True, 2)),
    ]:
        found = gpm.propagate_labels(graph, rounds, plan={"skip": skip})
        assert (found.labels.tolist(), found.converged, found.oscillates, found.rounds) == expected


def test_a_lead_is_worn_down():
    """A wave along a path turns the votes at a small vertex and at a hub, one a round, after both were skipped."""
    steps = [*((v, v + 1) for v in range(3, 13)), *((ally, v) for ally in (2, 14) for v in range(4, 14))]
    ballast = [(1, leaf) for leaf in range(14, 314)]
    graph = gpm.load([*steps, *ballast, *((watcher, v) for watcher in (0, 1) for v in range(4, 14))])
    initial = [9, 9, 0, 0, *[9] * 10, *[0, 9] * 150]
    fixed = [2, 3, *range(14, 314)]
    found = gpm.propagate_labels(graph, 7, initial=initial, fixed=fixed, plan={"skip": True})
    assert found.labels.tolist() == reference(graph, 7, None, initial, fixed)
    assert found.labels[:2].tolist() == [0, 0]


def test_a_second_call_reuses_the_launches_and_leaves_the_first_answer():
    graph = mixed(degrees=(9, 300), n=400)
    first, second = (gpm.propagate_labels(graph, 2, initial=each, plan={"skip": True}) for each in (None, FEW[:400]))
    assert (first.labels.tolist(), second.labels.tolist()) == (
        reference(graph, 2),
        reference(graph, 2, None, FEW[:400]),
    )


@gpu
@pytest.mark.parametrize("skip", [False, True])
def test_replayed_calls(graph, skip):
    for rounds, initial in [(5, None)] * 3 + [(40, FEW), (40, FEW[::-1]), (40, FEW), (0, None)]:
        found = gpm.propagate_labels(graph, rounds, initial=initial, plan={"skip": skip})
        assert found.labels.tolist() == reference(graph, rounds, initial=initial)


def test_a_list_of_distinct_labels_takes_many_turns():
    star = gpm.load([(3000, leaf) for leaf in range(3000)])
    initial = np.random.default_rng(0).permutation(3001)
    for labelled in initial, np.where(initial == 2998, 2999, initial):
        found = gpm.propagate_labels(star, 1, initial=labelled, plan={"hub_degree": 3000})
        assert found.labels.tolist() == reference(star, 1, initial=labelled)


def test_a_long_run():
    path = gpm.load([(v, v + 1) for v in range(40)])
    found = gpm.propagate_labels(path, 35, plan={"skip": True})
    assert (found.labels.tolist(), found.rounds) == (reference(path, 35), 35)


def test_the_suites_sum_counts_missing_ids():
    pairs = [(2, 3), (3, 7), (2, 7), (7, 9)]
    assert label_sum(gpm.load(pairs), 2).answer() == sum(reference(gpm.load(pairs, num_vertices=10), 2))


@pytest.mark.parametrize("size", [0, 3])
def test_no_edges(size):
    graph = gpm.load(np.empty((0, 2), dtype=int), num_vertices=size)
    for each in graph, graph.compress():
        found = gpm.propagate_labels(each)
        assert (found.labels.tolist(), found.converged, found.modularity) == (list(range(size)), True, 0)


@pytest.mark.parametrize(
    ("gamma", "plan"), [(Fraction(1, 10), {"hub_degree": 600}), (2, {"sketch": True, "compressed": True})], ids=str
)
def test_layered(arcs, gamma, plan):
    voters, expected = voters_of(arcs), FEW
    for _ in range(2):
        sizes = Counter(expected)
        expected = one_round(voters, expected, score=lambda label, c, sizes=sizes: c - gamma * (sizes[label] - c))
    found = labels.layered(arcs, float(gamma), 2, initial=FEW, plan=plan)
    assert found.labels.tolist() == expected != reference(arcs, 2, initial=FEW)


def test_speaker_listener():
    graph = mixed(degrees=(9, 40, 300))
    voters, n = voters_of(graph), graph.num_vertices
    history = [list(range(n))]
    for round in range(3):
        draws = (random32(torch.arange(n) + (round << 32), 7) % (round + 1)).tolist()
        history.append(one_round(voters, history[-1], [history[draw][v] for v, draw in enumerate(draws)]))
    memories = [sorted(Counter(memory).items()) for memory in zip(*history, strict=True)]
    expected = [(v, label, times / 4) for v in range(n) for label, times in memories[v] if times >= 2]
    found = labels.speaker_listener(graph, 3, threshold=0.5, seed=7)
    assert list(found.itertuples(index=False, name=None)) == expected
    assert found.vertex.duplicated().any()


@jit
def trusted(state, vertex, neighbour, weight):
    return weight * tl.load(state[0] + neighbour)


@jit
def prefer_odd(state, vertex, label, weight):
    return weight + 3 * (label & 1) - 100


@jit
def only_down(state, vertex, label, winner, round, live):
    return tl.minimum(label, winner)


@jit
def halved(state, vertex, neighbour, weight):
    return weight * 0.5


def test_hooks_that_do_not_fit_are_refused():
    with pytest.raises(Exception) as error:
        gpm.propagate_labels(gpm.load([(0, 1)]), rule=labels.Rule(weigh=halved))
    assert "weight must be an integer" in "".join(traceback.format_exception(error.value))
    with pytest.raises(gpm.InputError, match="update must take 6 arguments"):
        labels.Rule(update=halved)


def test_own_rule():
    graph = mixed(degrees=(9, 40, 300))
    trust = torch.arange(graph.num_vertices, device=graph.device) % 3
    rule = labels.Rule(weigh=trusted, score=prefer_odd, update=only_down, state=(trust,), depends="neighbours")
    voters = {v: kept for v, ends in voters_of(graph).items() if (kept := [(u, u % 3) for u, _ in ends if u % 3])}
    expected = list(range(graph.num_vertices))
    for _ in range(3):
        expected = list(map(min, expected, one_round(voters, expected, score=lambda label, w: w + 3 * (label & 1))))
    assert gpm.propagate_labels(graph, 3, rule=rule, plan={"skip": True}).labels.tolist() == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rounds": -1}, "rounds must be"),
        ({"weights": [1]}, "one number for each"),
        ({"weights": [1, -1]}, "not negative"),
        ({"weights": [1, float("inf")]}, "finite"),
        ({"weights": ["a", "b"]}, "numbers"),
        ({"weights": [1, 2**62]}, "limit"),
        ({"weights": np.array([[0, 2, 1]])}, "not an edge"),
        ({"weights": pd.Series([1, 2], index=["a", "b"])}, "to_numpy"),
        ({"weights": [1, None]}, "a weight is missing"),
        ({"weight_order": "graph"}, "there are none"),
        ({"weights": [1j, 2]}, "real numbers"),
        ({"weights": pd.DataFrame([(0, pd.NA, 1)])}, "an id is missing"),
        ({"fixed": pd.Series([1])}, "ids or their labels"),
        ({"fixed": [[1], [2]]}, "not a vertex"),
        ({"initial": [1]}, "a label for each"),
        ({"initial": [1, "bad", 2]}, "must compare"),
        ({"fixed": {0: "a", "0": "b"}}, "two labels"),
        ({"fixed": [9]}, "9, which is not a vertex"),
        ({"rule": "classic"}, "rule must be"),
        ({"rule": labels.Rule(state=(1,))}, "tuple of tensors"),
        ({"rule": labels.Rule(), "plan": {"skip": True}}, "only on neighbours"),
        ({"rule": labels.Rule(score=prefer_odd), "plan": {"sketch": True}}, "ceiling"),
        ({"plan": {"hub_degree": 8193}}, "at most 8,192"),
        ({"plan": {"hub_degree": 300, "pack": False}}, "hub_degree has no effect"),
        ({"plan": {"shrink": 4}}, "shrink has no effect"),
        ({"plan": {"fused": True}}, "fused has no effect"),
        ({"plan": {"resident": True}}, "resident has no effect"),
        ({"plan": {"memory": 8}}, "raise plan.memory"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(gpm.GpmError, match=message):
        gpm.propagate_labels(gpm.load([(0, 1), (1, 2)]), **options)
