"""The default estimator, against igraph and NetworkX. Seeds are fixed, and a test fails past four standard errors."""

import math
import random
import tarfile
from statistics import fmean, stdev

import igraph
import networkx as nx
import pytest
from reference import load
from test_labelled import decorated, maps, walk
from test_sampling import workload

import gpm
from gpm.kernels.lanes import INTERPRETED
from gpm.mining.sampling import population


def standard_errors(estimate, truth):
    error = math.log(estimate.high / estimate.value) / population.REACH
    assert not estimate.exact and error < 0.1
    return abs(math.log(estimate.value / truth)) / error


@pytest.mark.parametrize("seed", [*range(8), *(pytest.param(seed, marks=pytest.mark.gpu) for seed in range(8, 96))])
def test_what_fits_is_counted_exactly(seed):
    rng, directed, induced = random.Random(seed), seed % 2 == 1, seed % 3 == 0
    labels, marks = [("ab", "x"), ("a", "xy"), ("ab", "xy"), ("a", "x")][seed // 2 % 4]
    graph = decorated(nx.gnp_random_graph(13, 0.25 if directed else 0.4, seed, directed), rng, labels, marks)
    pattern = walk(graph, 5, rng, induced)
    attributes = {"labels": "kind" if len(labels) > 1 else None, "edge_labels": "way" if len(marks) > 1 else None}
    estimate = gpm.estimate_embeddings(gpm.load(graph, directed, **attributes), pattern, 8192, induced=induced)
    count = len(maps(graph, pattern, induced))
    assert estimate.exact and estimate[:3] == (count,) * 3 and str(estimate) == f"exactly {count:,} embeddings"


def test_labels_that_overlap_never_share_a_vertex():
    graph = decorated(nx.gnp_random_graph(12, 0.4, 0), random.Random(0), "abc", "x")
    edges, wanted = [(0, 1), (0, 2), (0, 3)], ["abc", "ab", "bc", "a"]
    found = nx.isomorphism.GraphMatcher(graph, nx.Graph(edges)).subgraph_monomorphisms_iter()
    count = sum(all(graph.nodes[theirs]["kind"] in wanted[ours] for theirs, ours in each.items()) for each in found)
    pattern = gpm.pattern(edges, labels=[gpm.ANY, gpm.one_of("a", "b"), gpm.one_of("b", "c"), "a"])
    assert gpm.estimate_embeddings(gpm.load(graph, labels="kind"), pattern, 2048).value == count > 0


def test_leaves_are_counted_and_a_count_past_floats_is_not_called_exact():
    star = load(igraph.Graph.Star(301))
    assert gpm.estimate_embeddings(star, igraph.Graph.Star(7).get_edgelist(), 64).value == math.perm(300, 6)
    huge = gpm.estimate_embeddings(star, igraph.Graph.Star(10).get_edgelist(), 64)
    assert not huge.exact and huge.low < math.perm(300, 9) < huge.high < 1.000001 * huge.low


def test_a_pattern_may_use_every_bit_of_a_word():
    labels = [vertex % 32 for vertex in range(64)]
    edges = [(vertex, (vertex + 1) % 64) for vertex in range(64)]
    pattern = gpm.pattern(edges[:31], labels=range(32))
    assert gpm.estimate_embeddings(gpm.load(edges, labels=labels), pattern, 64).value == 2


def test_an_impossible_pattern_has_exactly_none():
    for graph in igraph.Graph.Ring(9), igraph.Graph.Star(5), igraph.Graph(0):
        estimate = gpm.estimate_embeddings(load(graph), "triangle", 100)
        assert estimate.exact and estimate.value == 0


def test_a_small_plain_pattern_is_counted_with_no_samples():
    graph = igraph.Graph.Famous("Zachary")
    assert gpm.estimate_embeddings(load(graph), "triangle") == (*[6 * len(graph.list_triangles())] * 3, 0, 0)


def test_thinning_is_unbiased_and_one_seed_gives_one_result():
    graph, pattern, truth = workload()
    first, again, other = (gpm.estimate_embeddings(graph, pattern, 8000, seed) for seed in (1, 1, 2))
    assert first == again != other and first.samples == 8000
    assert standard_errors(first, truth) < 4 and standard_errors(other, truth) < 4


def test_thinning_is_unbiased_for_an_induced_directed_pattern():
    graph = nx.gnp_random_graph(50, 0.2, 0, directed=True)
    pattern = nx.DiGraph([(0, 1), (1, 2), (3, 1)])
    truth = igraph.Graph.from_networkx(graph).get_subisomorphisms_lad(igraph.Graph.from_networkx(pattern), induced=True)
    assert standard_errors(gpm.estimate_embeddings(gpm.load(graph), pattern, 2000, induced=True), len(truth)) < 4


def test_the_smallest_populations_are_unbiased_and_pool(monkeypatch):
    """There are more roots than room, and a hub is so heavy that several slots land on it."""
    graph = igraph.Graph.Star(70) + [(1, 2), (2, 3), (3, 4), (5, 6)]  # noqa: RUF005
    truth, runs = graph.count_subisomorphisms_vf2(igraph.Graph.Ring(4, circular=False)), 12 if INTERPRETED else 3000
    monkeypatch.setattr(population, "MOST_ROOM", 96)
    kept, run = [], population._run
    monkeypatch.setattr(population, "_run", lambda *arguments: kept.append(run(*arguments)) or kept[-1])
    estimate = gpm.estimate_embeddings(load(graph), "path4", 96 * runs - 64)
    values = [each.value for each in kept]
    assert len(values) == runs and estimate.value == fmean(values) and estimate.samples == 96 * runs - 64
    assert abs(estimate.value - truth) < 4 * stdev(values) / math.sqrt(runs)


def test_it_spends_more_until_the_replicates_agree(monkeypatch):
    monkeypatch.setattr(population, "FIRST_ROOM", 512)
    graph, pattern, _ = workload()
    precise = gpm.estimate_embeddings(graph, pattern, error=0.1)
    assert precise.samples > 512 and precise.high <= 1.1 * precise.value
    assert gpm.estimate_embeddings(graph, pattern, seconds=1e-6).samples == 512
    monkeypatch.setattr(population, "MOST_SLOTS", 6 * 2000)
    assert 512 < gpm.estimate_embeddings(graph, pattern).samples <= 2000


def test_the_room_fits_the_free_memory(monkeypatch):
    monkeypatch.setattr("gpm.runtime.context.free_memory", lambda device: 100_000)
    rooms, run = [], population._run
    monkeypatch.setattr(population, "_run", lambda space, room, seed: rooms.append(room) or run(space, room, seed))
    assert gpm.estimate_embeddings(gpm.load("kron-5"), "triangle", 1000).samples == 1024 and rooms == [512, 512]


def test_a_few_lucky_replicates_give_a_lower_bound_and_no_interval():
    graph = load(igraph.Graph.Ring(200) + igraph.Graph.Full(3))
    estimates = [gpm.estimate_embeddings(graph, "triangle", 128, seed) for seed in range(3)]
    found = [estimate for estimate in estimates if estimate.value]
    assert found and all(estimate.high is None for estimate in estimates)
    assert all(1 <= estimate.low <= 6 and str(estimate).startswith("at least") for estimate in found)


@pytest.mark.gpu
@pytest.mark.parametrize("name", ["yeast", "hprd", "wordnet"])
def test_public_queries(name, data_dir, tmp_path):
    with tarfile.open(data_dir / "labelled" / f"{name}.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    folder = tmp_path / name
    graph, covered, errors = gpm.load(folder / f"{name}.graph"), [], []
    for query, count in map(str.split, (folder / "expected.tsv").read_text().splitlines()[::4]):
        estimate = gpm.estimate_embeddings(graph, gpm.pattern(folder / "queries" / query))
        covered.append(estimate.high is not None and estimate.low <= int(count) <= estimate.high)
        errors.append(max(estimate.value / int(count), int(count) / estimate.value))
    assert fmean(covered) >= 0.93 and sorted(errors)[int(0.95 * len(errors))] <= 1.3 and max(errors) <= 10
