"""Decompositions, and counts for each vertex and edge, against the matches that igraph lists."""

import json
import random
from collections import Counter
from functools import cache
from math import comb
from unittest.mock import patch

import igraph
import numpy as np
import pytest
import reference
import torch
from reference import load

import gpm
from gpm.mining import triangles
from gpm.mining.engine.prepared import resident_graph
from gpm.mining.subgraphs import data_graph, forecast, local_counts, pairs
from gpm.patterns import costs, decomposition, names, tables
from gpm.patterns.ordering import best_order
from gpm.patterns.symmetry import orbits
from gpm.runtime import exact, sharing
from gpm.runtime.context import Context

DECOMPOSE = {"shortcuts": "decompose"}
WIKI_VOTE = costs.Scale.of(7115, 100_762, 145)
# The isolated vertices make the tables of pairs hash tables, but for the roots that reach most of the dense part.
HOST = reference.shuffled([reference.random_graph(9, 0.7, 1), reference.random_graph(12, 0.3, 2), igraph.Graph(99)], 0)
SIX = list(names.motifs(6))
SEVEN = [f"G{number}" for number in range(209, 1253) if igraph.Graph.Atlas(number).is_connected()]


@pytest.fixture(autouse=True)
def plans_of_a_large_graph(monkeypatch):
    """On graphs as small as these, every search would be the cheaper way."""
    monkeypatch.setattr(data_graph, "scale_of", lambda *_, **__: WIKI_VOTE)


@cache
def marked(directed, labelled):
    """A random graph for gpm, and the same with colours for igraph."""
    rng = random.Random(3)
    arcs = [(u, v) for u in range(11) for v in range(11) if (u < v or (directed and u > v)) and rng.random() < 0.5]
    colours = [rng.randrange(1 + labelled) for _ in range(11)], [rng.randrange(1 + labelled) for _ in arcs]
    labels = {"labels": colours[0], "edge_labels": colours[1]} if labelled else {}
    return gpm.load(arcs, directed=directed, **labels), igraph.Graph(arcs, directed=directed), colours


def occurrences(host, pattern, induced=False, colours=None):
    """The edges of each occurrence."""
    found = host.get_subisomorphisms_lad(igraph.Graph(pattern.edges, directed=pattern.directed), induced=induced)
    if pattern.labels:
        found = [row for row in found if tuple(colours[0][vertex] for vertex in row) == pattern.labels]
    matched = [[host.get_eid(row[u], row[v]) for u, v in pattern.edges] for row in found]
    if pattern.edge_labels:
        matched = [edges for edges in matched if tuple(colours[1][edge] for edge in edges) == pattern.edge_labels]
    return [[host.es[edge].tuple for edge in edges] for edges in set(map(frozenset, matched))]


def check(graph, pattern, found, induced=False, plan=None, kinds=(None, "vertex", "edge")):
    at_vertex = Counter(vertex for edges in found for vertex in {end for edge in edges for end in edge})
    at_edge = Counter(edge for edges in found for edge in edges)
    expected = {
        None: len(found),
        "vertex": [at_vertex[vertex] for vertex in range(graph.num_vertices)],
        "edge": [at_edge[tuple(edge)] for edge in graph.edges.tolist()],
    }
    for per in kinds:
        counts = gpm.count_subgraphs(graph, pattern, induced, per=per, plan=plan)
        assert (counts.tolist() if per else counts) == expected[per], (pattern, per)


def check_plain(name, induced=False, **options):
    check(load(HOST), name, occurrences(HOST, names.named(name), induced), induced, **options)


def test_the_motifs_of_six_vertices():
    host = reference.shuffled([reference.random_graph(8, 0.85, 1), reference.random_graph(12, 0.5, 5)], 0)
    by_class = host.motifs_randesu(6)
    expected = {name: by_class[igraph.Graph(motif.edges).isoclass()] for name, motif in names.motifs(6).items()}
    assert gpm.count_motifs(load(host), 6) == expected and sum(map(bool, expected.values())) >= 90


@pytest.mark.parametrize("name", ["cycle6", "cycle7", "path7", "k23", "G142"])
def test_totals(name):
    check_plain(name, plan=DECOMPOSE, kinds=[None])


@pytest.mark.parametrize("name", ["path2", "triangle", "clique4", "cycle5", "house", "wheel4", "tailed_k4"])
def test_counts_for_each_vertex_and_edge(name):
    check_plain(name)


@pytest.mark.parametrize(("name", "induced"), [("star3", False), ("banner", False), ("cycle4", True)])
def test_searches_for_each_vertex_and_edge(name, induced):
    check_plain(name, induced, plan={"reuse": "path"}, kinds=["vertex", "edge"])


def test_induced_counts_from_those_of_denser_patterns():
    check_plain("path4", induced=True)
    check_plain("k6e", induced=True, plan=DECOMPOSE, kinds=[None])


@pytest.mark.gpu
@pytest.mark.parametrize("name", [*names.motifs(5), *SIX, *"cycle8", *random.Random(0).sample(SEVEN, 40)])
def test_every_way_for_many_patterns(name):
    check_plain(name)
    check_plain(name, induced=True)


def random_marks(name, directed, labelled, seed):
    rng, plain = random.Random(seed), names.named(name)
    arcs = [edge[:: rng.choice((1, -1))] if directed else edge for edge in plain.edges]
    arcs += [arcs[0][::-1]] * (directed and seed % 2)
    labels = [rng.randrange(2) for _ in plain.names] if labelled else None
    return gpm.pattern(arcs, directed, labels, [rng.randrange(2) for _ in arcs] if labelled and seed % 3 else None)


@pytest.mark.parametrize(
    ("name", "directed", "labelled", "seed", "per"),
    [
        ("cycle6", True, False, 0, None),
        ("tadpole", True, False, 1, "edge"),
        ("cycle5", False, True, 3, "vertex"),
        ("path4", True, True, 2, "vertex"),
        ("braced_k23", True, False, 2, None),
    ],
)
def test_directed_and_labelled_patterns(name, directed, labelled, seed, per):
    (graph, host, colours), pattern = marked(directed, labelled), random_marks(name, directed, labelled, seed)
    found = occurrences(host, pattern, colours=colours)
    assert found
    check(graph, pattern, found, plan=DECOMPOSE, kinds=[per])
    if pattern.size == 4:
        check(graph, pattern, found, plan={"shortcuts": "tail"}, kinds=["vertex", "edge"])


def expected_orbits(host, size):
    expected = np.zeros((host.vcount(), len(wanted := names.graphlet_orbits(size))), dtype=np.int64)
    for column, (graphlet, vertex) in enumerate(wanted):
        maps = host.get_subisomorphisms_lad(igraph.Graph(graphlet.edges), induced=True)
        for root, _ in {(row[vertex], frozenset(row)) for row in maps}:
            expected[root, column] += 1
    return expected.tolist()


@pytest.mark.parametrize(("size", "plan"), [(4, {}), (5, {}), (4, {"blocks": True})])
def test_orbits(size, plan):
    assert gpm.count_orbits(load(HOST), size, plan=plan).tolist() == expected_orbits(HOST, size)


def test_orbits_are_numbered_as_in_orca(data_dir):
    """Each orbit stands once, and the sums of a graphlet's orbits are in the ratio of their sizes."""
    sums = json.loads((data_dir / "orbit_sums.json").read_text())["email-Eu-core"]
    found = {}
    for (graphlet, vertex), total in zip(names.graphlet_orbits(5), sums, strict=True):
        orbit = orbits(graphlet, [(vertex,)])[0]
        found.setdefault(graphlet, []).append((orbit, total / len(orbit)))
    for graphlet, own in found.items():
        assert sorted(vertex for orbit, _ in own for (vertex,) in orbit) == list(graphlet.names)
        assert len({occurrences for _, occurrences in own}) == 1


@pytest.mark.gpu
@pytest.mark.parametrize("name", ["ca-GrQc", "email-Eu-core", "wiki-Vote"])
def test_the_orbits_of_public_graphs(data_dir, name):
    sums = json.loads((data_dir / "orbit_sums.json").read_text())[name]
    assert gpm.count_orbits(gpm.load(data_dir / f"graphs/{name}.txt.gz"), 5).sum(0).tolist() == sums


def test_blocks_of_roots_and_a_graph_on_the_host(monkeypatch):
    monkeypatch.setattr(pairs, "BLOCK_BYTES", 100_000)
    monkeypatch.setattr(pairs, "LONGEST_SPAN", 2)
    check_plain("braced_k23", plan=DECOMPOSE, kinds=[None])
    check_plain("cycle5", plan=DECOMPOSE, kinds=["edge"])
    check_plain("cycle4", plan={"blocks": True, "memory": 200_000}, kinds=["vertex", "edge"])


def test_motifs_do_without_a_list_of_triangles_that_does_not_fit(monkeypatch):
    monkeypatch.setattr(local_counts, "TRIANGLE_BYTES", 1 << 40)
    by_class = HOST.motifs_randesu(5)
    expected = {name: by_class[igraph.Graph(motif.edges).isoclass()] for name, motif in names.motifs(5).items()}
    with gpm.trace() as run:
        assert gpm.count_motifs(load(HOST), 5) == expected
    assert run.plan["shortcuts"] == "decompose"


def test_tables_that_do_not_fit_give_way_to_a_search():
    graph, plan = load(HOST), {"blocks": False, "memory": 30_000}
    assert "do not fit the budget" in gpm.explain(graph, "cycle6", plan=plan)
    check_plain("k23", plan=plan, kinds=[None, "vertex"])
    with pytest.raises(gpm.BudgetError):
        gpm.count_subgraphs(graph, "cycle6", plan=plan | DECOMPOSE | {"memory": 10_000})


def test_counts_for_each_vertex_at_the_limit_of_int64():
    star = load(igraph.Graph.Star(501))
    assert gpm.count_subgraphs(star, "star9", per="vertex").tolist() == [comb(500, 9), *[comb(499, 8)] * 500]
    with pytest.raises(gpm.InputError, match=r"past 2\*\*63"):
        exact.exact_counts(
            lambda ring: ring.product(*[ring.values(torch.tensor([2**21]), 2**21)] * 3).tensor, lambda: 2**70
        )


def test_residues_give_the_same_tables(monkeypatch):
    original = exact.Ring.bound

    def overflowing(ring, terms, *factors):
        return original(ring, terms if ring.modulus else 2**63, *factors)

    monkeypatch.setattr(exact.Ring, "bound", overflowing)
    check_plain("banner", plan=DECOMPOSE, kinds=["vertex"])


@pytest.mark.parametrize(("name", "per"), [("k23", None), ("wheel4", "edge")])
def test_a_checkpoint_holds_the_tables(name, per, tmp_path):
    for resumed in False, True:
        with patch.object(sharing, "GROWTH", 2000), gpm.checkpoint(tmp_path, 1e9) as saved:
            check_plain(name, kinds=[per])
        assert saved.resumed == resumed


@pytest.mark.parametrize("graph", [igraph.Graph(0), igraph.Graph(3), igraph.Graph.Full(2)])
def test_graphs_too_small_for_the_pattern(graph):
    for name in "cycle5", "wheel4":
        check(load(graph), name, [])
    assert gpm.count_orbits(load(graph), 4).tolist() == expected_orbits(graph, 4)


def test_explain_gives_the_tables_and_the_reason():
    assert gpm.explain(load(HOST), "cycle6").splitlines()[-2:] == [
        "subtract 9 patterns with merged vertices",
        "chosen because a decomposition takes about 5e+09 look-ups, and a search 7e+12",
    ]
    assert gpm.explain(load(HOST), "prism").endswith("no decomposition takes this pattern apart")


@pytest.mark.parametrize("name", ["cycle6", "cycle7", "path7"])
def test_long_cycles_and_paths_need_one_pass_and_no_search(name):
    formula = decomposition.decompose(tables.Count(names.named(name)), WIKI_VOTE)
    searched = [step.detail.pattern.size for step in formula.steps if step.operation == "search"]
    assert formula.passes == 1 and searched == [3] and max(step.depth for step in formula.steps) == 3


def test_many_queries_share_their_tables():
    queries = ["house", "wheel4", "diamond", "house", "clique4"]
    with patch.object(triangles, "at_oriented_edges", wraps=triangles.at_oriented_edges) as counted:
        found = gpm.count_queries(load(HOST), queries)
    assert found == [HOST.count_subisomorphisms_vf2(igraph.Graph(names.named(name).edges)) for name in queries]
    assert counted.call_count == 1 and gpm.count_queries(load(HOST), []) == []
    with pytest.raises(gpm.InputError, match="keys or as its values"):
        gpm.count_queries(load(HOST), {"house": "cycle5"})


def test_a_search_of_hours_mentions_estimates(monkeypatch):
    monkeypatch.setattr(forecast, "SETTLED_SECONDS", 0)
    monkeypatch.setattr(forecast, "LONG_SECONDS", 0)
    with pytest.warns(UserWarning, match="estimate_embeddings") as warned:
        check_plain("path4", plan={"blocks": False, "memory": 40_000, "shortcuts": "tail"}, kinds=[None])
    assert len(warned) == 1


def test_a_search_spares_the_hubs_that_symmetry_rules_out():
    wheel = reference.join(igraph.Graph(1), igraph.Graph.Ring(60) | igraph.Graph([(0, 2), (2, 4)]))
    with gpm.trace(counters=True) as run:
        found = gpm.count_subgraphs(load(wheel), "k23", plan={"shortcuts": "tail"})
    assert found == len(occurrences(wheel, names.named("k23"))) > 0
    assert run.counters["intersections"] < 60 * 59 // 4


def test_the_planner_measures_hubs_and_triangles(monkeypatch):
    monkeypatch.undo()
    star = load(reference.join(igraph.Graph(1), igraph.Graph(2000, [(0, 1)])))
    shape = data_graph.scale_of(resident_graph(star, Context.begin(star.device))).shape
    assert (shape.degree, shape.lesser_degree) == (1024, 1) and shape.near < 1e-3
    assert best_order(names.named("k23"), shape, 2).core in {(0, 2, 1), (1, 2, 0)}


def test_progress_ends_at_one():
    seen = []
    with gpm.trace(progress=seen.append):
        gpm.count_subgraphs(load(HOST), "cycle6")
    assert seen == sorted(seen) and seen[-1] == pytest.approx(1)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda graph: gpm.count_subgraphs(graph, "house", per="face"), "per must be"),
        (lambda graph: gpm.count_subgraphs(graph, "wheel4", per="edge", plan={"local_matrices": True}), "only in all"),
        (lambda graph: gpm.count_subgraphs(graph, "house", per="edge", plan={"partitions": 2}), "no effect"),
        (lambda graph: gpm.count_subgraphs(graph, "G5"), "connected"),
        (lambda graph: gpm.count_subgraphs(graph, "G1253"), "ends at"),
        (lambda graph: gpm.count_orbits(graph, 6), "4 or 5"),
        (lambda graph: gpm.count_orbits(gpm.load([(0, 1)], directed=True), 4), "undirected"),
        (lambda graph: gpm.count_motifs(graph, 7), "3 to 6"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(gpm.GpmError, match=message):
        call(gpm.load([(0, 1)]))
