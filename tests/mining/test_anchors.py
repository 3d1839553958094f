"""Anchors, choices of labels and many graphs at once, against a search through all maps."""

import random
from collections import Counter
from functools import cache
from types import SimpleNamespace

import igraph
import networkx as nx
import numpy as np
import pytest
import reference
import torch

import gpm
from gpm.mining.subgraphs import enumeration
from gpm.patterns import names
from gpm.patterns.labels import accepted

AB, BC = gpm.one_of("a", "b"), gpm.one_of("b", "c")


@cache
def host(directed):
    rng = random.Random(1)
    arcs = [(u, v) for u in range(10) for v in range(10) if (u < v or (directed and u > v)) and rng.random() < 0.55]
    labels, edge_labels = rng.choices("abc", k=10), rng.choices("abc", k=len(arcs))
    graph = gpm.load([(u + 100, v + 100) for u, v in arcs], directed, labels=labels, edge_labels=edge_labels)
    return graph, igraph.Graph(arcs, directed, vertex_attrs={"label": labels}, edge_attrs={"label": edge_labels})


def embeddings(pattern, anchors, induced):
    """Each as its ids and the set of its edges."""
    source = host(pattern.directed)[1]
    for row in source.get_subisomorphisms_lad(igraph.Graph(pattern.edges, pattern.directed), induced=induced):
        edges = [source.es[source.get_eid(row[u], row[v])] for u, v in pattern.edges]
        wanted = [
            *zip(pattern.labels or (), (source.vs[vertex]["label"] for vertex in row), strict=False),
            *zip(pattern.edge_labels or (), (edge["label"] for edge in edges), strict=False),
        ]
        labelled = all(label in (accepted(demand) or "abc") for demand, label in wanted)
        if labelled and all(row[vertex] + 100 in ids for vertex, ids in anchors.items()):
            yield tuple(vertex + 100 for vertex in row), frozenset(edge.tuple for edge in edges)


def check(pattern, anchors, induced=False, plan=None, per="vertex"):
    graph, found = host(pattern.directed)[0], dict(embeddings(pattern, anchors, induced))
    options, once = {"anchors": anchors, "plan": plan}, set(found.values())
    assert gpm.count_embeddings(graph, pattern, induced, **options) == len(found)
    assert gpm.count_subgraphs(graph, pattern, induced, **options) == len(once)
    listed = [row for batch in gpm.list_subgraphs(graph, pattern, induced, **options) for row in batch.tolist()]
    assert Counter(found[tuple(row)] for row in listed) == Counter(once)
    if per == "vertex":
        held = Counter(vertex for edges in once for vertex in {end for edge in edges for end in edge})
        expected = [held[vertex] for vertex in range(10)]
    else:
        expected = [sum(tuple(edge) in edges for edges in once) for edge in graph.edges.tolist()]
    assert gpm.count_subgraphs(graph, pattern, induced, per=per, **options).tolist() == expected
    return len(once)


@pytest.mark.parametrize(
    ("pattern", "anchors", "options"),
    [
        (gpm.pattern("cycle4", directed=True), {0: [101, 104, 105]}, {"per": "edge"}),
        (gpm.pattern("star3"), {0: [102, 103]}, {}),
        (gpm.pattern("triangle"), {0: [103], 1: [100, 103, 104, 107]}, {"plan": {"blocks": True}}),
        (gpm.pattern("path3", labels=[BC, gpm.ANY, AB]), {2: range(100, 108)}, {"induced": True}),
        (gpm.pattern("star3", labels=[gpm.ANY, AB, BC, "b"]), {}, {}),
        (gpm.pattern("triangle", edge_labels=[AB, gpm.ANY, "a"]), {}, {"per": "edge"}),
        (gpm.pattern([(0, 1), (1, 0), (1, 2)], True, edge_labels=[AB, BC, gpm.ANY]), {}, {}),
    ],
)
def test_each_occurrence_counts_once(pattern, anchors, options):
    assert check(pattern, anchors, **options)


@pytest.mark.parametrize("room", [4, 16, 64])
def test_a_level_that_overflows_its_room_is_expanded_again(room, monkeypatch):
    monkeypatch.setattr(enumeration, "LEVEL_ROOM", room)
    pattern, anchors = gpm.pattern("cycle5"), {0: [101, 104]}
    expected = len(list(embeddings(pattern, anchors, False)))
    assert gpm.count_embeddings(host(False)[0], pattern, anchors=anchors) == expected > room


def test_a_decomposition_takes_a_choice_of_labels():
    pattern = gpm.pattern("cycle4", labels=[AB, gpm.ANY, BC, gpm.ANY], edge_labels=[AB, BC, gpm.ANY, AB])
    expected = len(list(embeddings(pattern, {}, False)))
    assert gpm.count_embeddings(host(False)[0], pattern, plan={"shortcuts": "decompose"}) == expected > 0


def test_the_forms_of_anchors():
    graph, pattern = gpm.load([("ann", "bo"), ("bo", "cy"), ("cy", "di")]), [("payer", "payee")]
    for ids, expected in ("bo", 2), ({"ann", "di"}, 2), (graph.degrees > 1, 3), ([], 0):
        assert gpm.count_subgraphs(graph, pattern, anchors={"payee": ids}) == expected


def test_a_tuple_is_one_anchor_if_it_is_a_vertex():
    grid = gpm.load(nx.grid_2d_graph(3, 3))
    for ids, expected in ((1, 1), 4), (((0, 0), (2, 2)), 2):
        assert gpm.count_subgraphs(grid, "cycle4", anchors={0: ids}) == expected


def test_a_checkpoint_knows_its_anchors(tmp_path):
    graph = gpm.load([(0, 1), (1, 2)])
    with gpm.checkpoint(tmp_path, 1e9):
        assert gpm.count_subgraphs(graph, "path2", anchors={0: 1}) == 2
        with pytest.raises(gpm.InputError, match="another query"):
            gpm.count_subgraphs(graph, "path2", anchors={0: 2})


SMALL = [reference.random_graph(7, 0.6, seed) for seed in range(3)] + [igraph.Graph(2), igraph.Graph.Full(4)]


def as_batch(graphs):
    pairs = torch.tensor(igraph.disjoint_union(graphs).get_edgelist())
    members = torch.arange(len(graphs)).repeat_interleave(torch.tensor([graph.vcount() for graph in graphs]))
    return SimpleNamespace(edge_index=torch.cat((pairs, pairs.flip(1))).T, batch=members, num_graphs=len(graphs))


@pytest.mark.parametrize(
    "convert",
    [
        lambda graphs: list(map(reference.load, graphs)),
        lambda graphs: [np.array(graph.get_edgelist(), dtype=np.int64).reshape(-1, 2) * -(2**40) for graph in graphs],
        as_batch,
    ],
)
def test_the_motifs_of_many_graphs(convert):
    for name, counts in gpm.count_motifs(convert(SMALL), 4).items():
        shape = igraph.Graph(names.named(name).edges).isoclass()
        assert counts.tolist() == [graph.motifs_randesu(4)[shape] for graph in SMALL]


def test_the_triads_of_many_graphs():
    graphs = [nx.gnp_random_graph(6, 0.5, seed, directed=True) for seed in range(2)]
    for name, counts in gpm.count_motifs(graphs, 3).items():
        assert counts.tolist() == [nx.triadic_census(graph)[name] for graph in graphs]


def test_a_pattern_in_many_labelled_graphs():
    molecules = [gpm.load([(0, 1), (1, 2)], labels=list(atoms)) for atoms in ("HOH", "OCO", "HOC")]
    bond = gpm.pattern("path2", labels=["O", gpm.ANY])
    assert gpm.count_subgraphs(molecules, gpm.pattern("path3", labels=list("HOH"))).tolist() == [1, 0, 0]
    assert gpm.count_embeddings(molecules, "path3").tolist() == [2, 2, 2]
    assert gpm.count_subgraphs([*molecules, gpm.load([(0, 1)], labels=["O", "O"])], bond).tolist() == [2, 2, 2, 1]
    assert gpm.count_subgraphs([], "triangle").tolist() == []


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda graph: gpm.count_subgraphs(graph, "path3", anchors=[100]), "maps vertices"),
        (lambda graph: gpm.count_subgraphs(graph, "path3", anchors={3: [100]}), "vertices are"),
        (lambda graph: gpm.count_subgraphs(graph, "path3", anchors={0: [7]}), "anchors"),
        (lambda graph: gpm.count_subgraphs(graph, "path3", anchors={0: 100}, plan={"partitions": 2}), "no effect"),
        (lambda graph: gpm.count_subgraphs(graph, "path3", anchors={0: 100}, plan={"shortcuts": "decompose"}), "tail"),
        (lambda graph: gpm.count_subgraphs(graph, "clique9", anchors={v: [100, 101] for v in range(6)}), "too many"),
        (lambda graph: gpm.one_of(["a", "b"]), "one or more labels"),
        (lambda graph: gpm.count_subgraphs([graph], "path3", per="vertex"), "for one graph"),
        (lambda graph: gpm.count_subgraphs([graph, host(True)[0]], "path3"), "some are not"),
        (lambda graph: gpm.count_motifs([graph, nx.path_graph(3)], 3), "mixes"),
        (lambda graph: gpm.count_motifs([(0, 1), (1, 2)], 3), "gpm.load"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(gpm.GpmError, match=message):
        call(host(False)[0])
