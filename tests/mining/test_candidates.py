"""The stronger candidate filter, against the vertices that NetworkX's matches use."""

import random

import networkx as nx
import pytest
from test_labelled import decorated, maps, walk

import gpm
from gpm.mining.engine.prepared import resident_graph
from gpm.mining.subgraphs import candidates
from gpm.mining.subgraphs.arguments import pattern_for
from gpm.runtime.context import Context


def both_filters(graph, source, induced=False):
    """For each filter, the ids that are candidates for each of the pattern's names."""
    prepared, pattern = resident_graph(graph, Context.begin(graph.device)), pattern_for(graph, source, induced)
    weak = candidates.by_neighbours(prepared, pattern)
    found = []
    for kept in weak, candidates.by_support(prepared, pattern, weak, induced):
        ids = [graph.ids[prepared.places_of(kept.of(vertex)).tolist()].tolist() for vertex in range(pattern.size)]
        assert kept.sizes == list(map(len, ids))
        found.append(dict(zip(pattern.names, map(set, ids), strict=True)))
    return found


@pytest.mark.parametrize("seed", range(6))
def test_no_match_is_lost(seed, monkeypatch):
    rng, directed, induced = random.Random(seed), seed % 2 == 1, seed % 3 == 0
    graph = decorated(nx.gnp_random_graph(18, 0.2 if directed else 0.3, seed, directed), rng, "ab", "xy")
    pattern = walk(graph, 6, rng, induced)
    loaded, matches = gpm.load(graph, directed, labels="kind", edge_labels="way"), maps(graph, pattern, induced)
    weak, strong = both_filters(loaded, pattern, induced)
    assert strong != weak
    for name in pattern:
        assert {match[name] for match in matches} <= strong[name] <= weak[name]
    monkeypatch.setattr(candidates, "HARD_CANDIDATES", 0)
    monkeypatch.setattr(candidates, "HARD_SIZE", 0)
    assert gpm.count_embeddings(loaded, pattern, induced) == len(matches)


def test_a_vertex_needs_its_triangles():
    graph = gpm.load(nx.disjoint_union(nx.complete_graph(3), nx.cycle_graph(6)))
    weak, strong = both_filters(graph, "triangle")
    assert weak[0] == set(range(9)) and strong[0] == {0, 1, 2}


def test_a_vertex_needs_enough_neighbours_of_each_label():
    graph = gpm.load([(0, 1), (0, 2), (3, 4), (3, 5)], labels=list("abbabc"))
    weak, strong = both_filters(graph, gpm.pattern([(0, 1), (0, 2)], labels=list("abb")))
    assert weak[0] == {0, 3} and strong[0] == {0}


def test_an_arc_between_long_lists_passes_unread():
    graph = nx.complete_bipartite_graph(34, 34)
    graph.add_edge(0, 1)
    assert both_filters(gpm.load(graph), "triangle")[1][0] == set(graph)
