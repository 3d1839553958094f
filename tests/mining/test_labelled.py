"""Patterns with labels and directions, against NetworkX's matcher."""

import random
import tarfile
from contextlib import nullcontext
from math import comb

import igraph
import networkx as nx
import pandas as pd
import pytest
from networkx.algorithms import isomorphism

import gpm


def decorated(graph, rng, labels, marks):
    nx.set_node_attributes(graph, {node: rng.choice(labels) for node in graph}, "kind")
    nx.set_edge_attributes(graph, {edge: rng.choice(marks) for edge in graph.edges}, "way")
    return graph


def walk(graph, size, rng, induced):
    """A connected piece of the graph, so that there is at least one match."""
    plain = graph.to_undirected()
    nodes = [rng.choice(list(plain.edges))[0]]
    while len(nodes) < size:
        nodes.append(rng.choice(sorted(nx.node_boundary(plain, nodes))))
    piece = graph.subgraph(nodes).copy()
    for edge in list(piece.edges):
        fewer = nx.restricted_view(piece, [], [edge])
        if not induced and rng.random() < 0.4 and nx.is_connected(fewer.to_undirected()):
            piece.remove_edge(*edge)
    return piece


def maps(graph, pattern, induced):
    matcher = (isomorphism.DiGraphMatcher if graph.is_directed() else isomorphism.GraphMatcher)(
        graph,
        pattern,
        isomorphism.categorical_node_match("kind", None),
        isomorphism.categorical_edge_match("way", None),
    )
    found = matcher.subgraph_isomorphisms_iter() if induced else matcher.subgraph_monomorphisms_iter()
    return [{ours: theirs for theirs, ours in each.items()} for each in found]


@pytest.mark.parametrize("seed", [*range(24), *(pytest.param(seed, marks=pytest.mark.gpu) for seed in range(24, 120))])
def test_random_queries(seed):
    rng = random.Random(seed)
    directed, induced = seed % 2 == 1, seed % 3 == 0
    labels, marks = [("ab", "x"), ("a", "xy"), ("ab", "xy"), ("a", "x")][seed // 2 % 4]
    graph = decorated(nx.gnp_random_graph(16, 0.3 if directed else 0.45, seed, directed), rng, labels, marks)
    pattern = walk(graph, rng.randint(3, 5 if len(labels + marks) == 2 else 6), rng, induced)
    attributes = {"labels": "kind" if len(labels) > 1 else None, "edge_labels": "way" if len(marks) > 1 else None}
    loaded, expected = gpm.load(graph, directed, **attributes), maps(graph, pattern, induced)
    for plan in {}, {"reuse": rng.choice(["none", "path", "prefixes"]), "shortcuts": "none"}:
        assert gpm.count_embeddings(loaded, pattern, induced, plan=plan) == len(expected)

    def image(match):
        return frozenset(
            (match[u], match[v]) if directed else frozenset((match[u], match[v])) for u, v in pattern.edges
        )

    rows = [
        dict(zip(sorted(pattern), row, strict=True))
        for batch in gpm.list_subgraphs(loaded, pattern, induced)
        for row in batch.tolist()
    ]
    assert {frozenset(row.items()) for row in rows} <= {frozenset(match.items()) for match in expected}
    assert len(rows) == len(set(map(image, rows))) == len(set(map(image, expected)))
    assert gpm.count_subgraphs(loaded, pattern, induced) == len(rows)


def test_a_ring_of_payments_is_not_a_triangle():
    graph = gpm.load([("a", "b"), ("b", "c"), ("c", "a"), ("x", "y"), ("y", "z"), ("x", "z")], directed=True)
    assert gpm.count_subgraphs(graph, "cycle3") == gpm.count_subgraphs(graph, [(0, 1), (1, 2), (0, 2)]) == 1
    assert [sorted(row) for batch in gpm.list_subgraphs(graph, "cycle3") for row in batch] == [["a", "b", "c"]]
    for pattern in "triangle", nx.cycle_graph(3), gpm.pattern("cycle3"):
        with pytest.raises(gpm.InputError, match="direct"):
            gpm.count_subgraphs(graph, pattern)
    with pytest.raises(gpm.InputError, match="graph is undirected"):
        gpm.count_subgraphs(gpm.load([(0, 1)]), nx.DiGraph([(0, 1)]))


def test_a_pattern_of_32_vertices():
    graph = decorated(nx.path_graph(40), random.Random(0), "abc", "x")
    pattern = graph.subgraph(range(5, 37))
    assert gpm.count_embeddings(gpm.load(graph, labels="kind"), pattern) == len(maps(graph, pattern, False))


def test_every_way_to_give_labels(tmp_path):
    edges, kinds = [(7, 8), (8, 9), (9, 10)], {7: "a", 8: "b", 9: "a", 10: "c"}
    (tmp_path / "labels.txt").write_text("".join(f"{vertex} {kind}\n" for vertex, kind in kinds.items()))
    (tmp_path / "labels.csv").write_text(
        "id,label\r\n" + "".join(f"{vertex},{kind}\r\n" for vertex, kind in kinds.items())
    )
    pattern = gpm.pattern("path2", labels=["a", "b"])
    for labels in kinds, list("abac"), pd.Series(kinds)[::-1], tmp_path / "labels.txt", str(tmp_path / "labels.csv"):
        assert gpm.count_subgraphs(gpm.load(edges, labels=labels), pattern) == 2
    other = igraph.Graph([(0, 1), (1, 2)], vertex_attrs={"kind": list("aba")})
    assert gpm.count_subgraphs(gpm.load(other, labels="kind"), pattern) == 2
    assert gpm.count_subgraphs(gpm.load(edges, labels=kinds), "path2") == 3
    table = pd.DataFrame({"from": [1, 2, 2, 3], "to": [2, 1, 3, 3], "via": ["card", "card", "cash", "cash"]})
    assert (
        gpm.count_subgraphs(gpm.load(table, edge_labels="via"), gpm.pattern("path3", edge_labels=["card", "cash"])) == 1
    )


@pytest.mark.parametrize(
    "text",
    [
        "ann,bank\nbo,shop\nZoë,shop\n",
        "id,label\nann,bank\nbo,shop\nZoe\u0308,shop\nstranger,1\n",
        "sep=;\nKinds, as of May, 2027\n\naccount;type\nbo;shop\nann;bank\nZoë;shop\n",
        ",name,kind\n0,ann,bank\n1,bo,shop\n2,Zoë,shop\n",
        "# id kind\nann  bank\nbo shop\nZoë shop\n",
    ],
)
def test_files_and_frames_of_labels_for_named_vertices(tmp_path, text):
    (tmp_path / "kinds.csv").write_text(text)
    frame = pd.DataFrame({"id": ["bo", "ann", "Zoë"], "kind": ["shop", "bank", "shop"]})
    frame.to_parquet(tmp_path / "kinds.parquet")
    for labels in tmp_path / "kinds.csv", tmp_path / "kinds.parquet", frame, frame.set_index("id"):
        found = gpm.load([("ann", "bo"), ("bo", "Zoë")], labels=labels).labels
        assert [list(found.code_of)[code] for code in found.codes] == ["shop", "bank", "shop"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("id,label\n0,a;b\n1,\tc|d,\n", ["a;b", "c|d"]),
        ('% x, y\n0 bank # closed\n1\t"coffee shop"\n', ["bank", "coffee shop"]),
        ("0 bank\n1 coffee shop\n", "line 2: expected an id and one label"),
        ("id,age,kind\n0,30,\n1,50,shop\n", "line 3: expected an id and one label"),
        ("0,a\n1,\n", "the vertex 1 has no label"),
    ],
)
def test_no_label_is_cut_short(tmp_path, text, expected):
    (path := tmp_path / "kinds.txt").write_text(text)
    with pytest.raises(gpm.InputError, match=expected) if isinstance(expected, str) else nullcontext():
        assert list(gpm.load([(0, 1)], labels=path).labels.code_of) == expected


def test_a_header_leaves_integer_labels_integers(tmp_path):
    (path := tmp_path / "kinds.csv").write_text("id,label\n0,5\n1,6\n")
    assert list(gpm.load([(0, 1)], labels=path).labels.code_of) == [5, 6]
    with pytest.raises(gpm.InputError, match=r"kinds\.csv: the vertex 2 has no label"):
        gpm.load([(0, 2)], labels=path)
    with pytest.raises(gpm.InputError, match="no row has a vertex's id, such as 5"):
        gpm.load([(5, 6)], labels=path)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"directed": "no"}, "directed must be true or false"),
        ({"labels": {0: "a", 1: "b"}}, "vertex 2 has no label"),
        ({"labels": ["a", "b"]}, "3 vertices need"),
        ({"labels": [1.0, float("nan"), 2.0]}, "vertex 1 has no label"),
        ({"labels": "colour"}, "neither a file nor an attribute"),
        ({"edge_labels": ["x", "y", "z"]}, "two labels"),
        ({"edge_labels": ["x"]}, "3 pairs need"),
        ({"edge_labels": "via"}, "no edge attribute"),
    ],
)
def test_bad_labels(arguments, message):
    with pytest.raises(gpm.InputError, match=message):
        gpm.load([(0, 1), (1, 2), (1, 0)], **arguments)


def test_a_graph_without_edges_lacks_no_edge_attribute():
    sources = nx.Graph([(0, 1, {"bond": "double"})]), nx.empty_graph(1), igraph.Graph(1)
    molecules = [gpm.load(source, edge_labels="bond") for source in sources]
    assert gpm.count_subgraphs(molecules, gpm.pattern("path2", edge_labels=["double"])).tolist() == [1, 0, 0]
    for source in nx.path_graph(2), igraph.Graph([(0, 1)]):
        with pytest.raises(gpm.InputError, match="no edge attribute"):
            gpm.load(source, edge_labels="bond")


def test_labels_that_cannot_be_meant():
    pattern = gpm.pattern("path2", labels=["1", "2"])
    with pytest.raises(gpm.InputError, match="labels="):
        gpm.count_subgraphs(gpm.load([(0, 1)]), pattern)
    with pytest.raises(gpm.InputError, match="text in one"):
        gpm.count_subgraphs(gpm.load([(0, 1)], labels=[1, 2]), pattern)


def test_tve_files_carry_both_kinds_of_label(tmp_path):
    (data := tmp_path / "data.graph").write_text(
        "t 4 3\nv 0 5 1\nv 1 6 3\nv 2 5 1\nv 3 5 1\ne 0 1 1\ne 1 2 2\ne 1 3 2\n"
    )
    (query := tmp_path / "query.graph").write_text("t 0 2\nv 0 6\nv 1 5\ne 0 1 2\n")
    assert gpm.count_embeddings(gpm.load(data), query) == 2


@pytest.mark.parametrize(
    ("name", "chosen"),
    [
        ("hprd", "query_dense_16_2."),
        ("yeast", "query_dense_4_1."),
        pytest.param("hprd", "", marks=pytest.mark.gpu),
        *(pytest.param("yeast", size, marks=pytest.mark.gpu) for size in ("dense_4_", "dense_8_", "sparse_8_")),
    ],
)
def test_published_queries(data_dir, tmp_path, name, chosen):
    with tarfile.open(data_dir / "labelled" / f"{name}.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    graph = gpm.load(tmp_path / name / f"{name}.graph")
    queries = [line.split() for line in (tmp_path / name / "expected.tsv").read_text().splitlines() if chosen in line]
    assert queries
    for query, answer in queries:
        assert gpm.count_embeddings(graph, tmp_path / name / "queries" / query) == int(answer), query


def test_edge_labels_of_zero(tmp_path):
    vertices = "v 0 5\nv 1 5\n"
    (query := tmp_path / "query.graph").write_text(f"t 2 1\n{vertices}e 0 1 0\n")
    for edges, matches in ("e 0 1 0\ne 1 2 1\n", 1), ("e 0 1\ne 1 2\n", 2), ("e 0 1 0\ne 1 2 0\n", 2):
        (data := tmp_path / "data.graph").write_text(f"t 3 2\n{vertices}v 2 5\n{edges}")
        assert gpm.count_subgraphs(gpm.load(data), query) == matches


def test_many_leaves_with_one_label():
    graph = gpm.load(nx.star_graph(20), labels=[1] + [0] * 20)
    assert gpm.count_subgraphs(graph, gpm.pattern("star11", labels=[1] + [0] * 11)) == comb(20, 11)


def test_attributes_are_not_ignored_in_silence():
    pattern = nx.path_graph(2)
    nx.set_node_attributes(pattern, "a", "club")
    with pytest.raises(gpm.InputError, match="attribute 'club' its labels"):
        gpm.count_subgraphs(gpm.load([(0, 1)], labels=["a", "b"]), pattern)


def test_a_star_of_distinct_edge_labels_has_few_sets_to_count():
    edges, marks = [(0, leaf) for leaf in range(1, 10)], list(range(9))
    graph, star = gpm.load(edges, edge_labels=marks), gpm.pattern(edges, edge_labels=marks)
    assert gpm.explain(graph, star).count("size of") < 16 and gpm.count_subgraphs(graph, star) == 1
