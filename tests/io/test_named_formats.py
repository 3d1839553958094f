"""Formats that list vertices and edges, files that hold several graphs, archives and encodings."""

import bz2
import io
import json
import lzma
import random
import zipfile

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse

import gpm
from gpm.io.readers import text
from gpm.io.readers.timed import read_stream

NAMES = ["alder", "birch", "chêne", "dogwood", "elm", "fir", "ginkgo", "hazel"]


def lines(*parts):
    return "".join(f"{part}\n" for part in parts)


def spaced(*words):
    return " ".join(map(str, words))


def ligra(graph, weighted=False):
    offsets = np.cumsum([0, *(len(graph[u]) for u in graph)])
    targets = [v for u in graph for v in graph[u]]
    weights = [0.5] * len(targets) * weighted
    return lines("Weighted" * weighted + "AdjacencyGraph", len(graph), len(targets), *offsets[:-1], *targets, *weights)


def saved_by(writer):
    def save(graph):
        writer(graph, saved := io.BytesIO())
        return saved.getvalue()

    return save


# For each file name: the ids that the format takes, and how to write a NetworkX graph in it.
WRITERS = {
    "g.sif": (NAMES, lambda g: lines(*g, *(spaced(u, "pp", v) for u, v in g.edges))),
    "fan.sif": (NAMES, lambda g: lines(*("\t".join([u, "binds to", *g[u]]) if g[u] else u for u in g))),
    "g.adjlist": (NAMES, saved_by(nx.write_adjlist)),
    "commas.adjlist": (NAMES, lambda g: lines(*nx.generate_adjlist(g, ","))),
    "colons.adjlist": (range(8), lambda g: lines(*(f"{u}: {', '.join(map(str, g[u]))} # remark" for u in g))),
    "g.gexf": (NAMES, saved_by(nx.write_gexf)),
    "gexf.xml": (NAMES, saved_by(nx.write_gexf)),
    "g.graphml": (NAMES, saved_by(nx.write_graphml)),
    "g.json": (NAMES, lambda g: json.dumps(nx.node_link_data(g, edges="edges"))),
    "links.json": (range(8), lambda g: json.dumps(nx.node_link_data(g, edges="links"))),
    "g.cyjs": (NAMES, lambda g: json.dumps(nx.cytoscape_data(g))),
    "g.dot": (NAMES, lambda g: lines("graph {", *g, *(f'"{u}" -- {v} [weight=2];' for u, v in g.edges), "}")),
    "g.gdf": (
        NAMES,
        lambda g: lines(
            "nodedef>name VARCHAR,label VARCHAR",
            *(f"{u},'a, b'" for u in g),
            "edgedef>node1 VARCHAR,node2 VARCHAR",
            *(f"'{u}',\"{v}\"" for u, v in g.edges),
        ),
    ),
    "g.g6": (range(8), nx.to_graph6_bytes),
    "g.s6": (range(8), nx.to_sparse6_bytes),
    "g.lad": (range(8), lambda g: lines(len(g), *(spaced(len(g[u]), *g[u]) for u in g))),
    "g.adj": (range(8), ligra),
    "weighted.adj": (range(8), lambda g: ligra(g, weighted=True)),
    "g.gr": (range(1, 9), lambda g: lines("c remark", spaced("p tw", 8, g.size()), *(spaced(*e) for e in g.edges))),
    "g.lg": (
        range(1, 9),
        lambda g: lines("t # 0", *(f"v {u} 2" for u in g), *(spaced("e", *e, 1) for e in g.edges), "t # -1"),
    ),
    "g.mgraph": (range(1, 9), lambda g: lines(f"8 {g.size()} 010 2", *(spaced(4, 5, *g[u]) for u in g))),
    "g.mtx": (range(1, 9), lambda g: lines(f"8 8 {g.size()}", *(spaced(*e) for e in g.edges))),
    "weighted.mtx": (range(1, 9), lambda g: lines("% a", f"8 8 {g.size()}", *(spaced(*e, 0.5) for e in g.edges))),
}


@pytest.mark.parametrize("name", WRITERS)
def test_random_graphs_come_back(name, write, edges_of, monkeypatch):
    ids, writer = WRITERS[name]
    for seed in range(8):
        monkeypatch.setattr(text, "BLOCK", [1, 30, 2**20][seed % 3])
        source = nx.relabel_nodes(nx.gnp_random_graph(8, seed / 7, seed), dict(enumerate(ids)))
        graph = gpm.load(write(writer(source), name))
        assert (graph.ids.tolist(), edges_of(graph), graph.directed) == (list(ids), set(source.edges), False), seed


GRAPHML = (
    '<graphml><graph edgedefault="{}"><node id="b"/><node id="a"/><edge source="b" target="a"/>{}</graph></graphml>'
)
GEXF = '<gexf><graph defaultedgetype="directed"><edges><edge source="b" target="a"/>{}</edges></graph></gexf>'
ARC, MIXED = {("b", "a")}, {("b", "a"), ("b", "c"), ("c", "b")}


@pytest.mark.parametrize(
    ("name", "contents", "arcs"),
    [
        ("g.graphml", GRAPHML.format("directed", ""), ARC),
        ("g.graphml", GRAPHML.format("directed", '<edge source="b" target="c" directed="false"/>'), MIXED),
        ("g.gexf", GEXF.format(""), ARC),
        ("g.gexf", GEXF.format('<edge source="b" target="c" type="mutual"/>'), MIXED),
        ("g.gml", 'graph [directed 1 node [id 0 label "b"] node [id 1 label "a"] edge [source 0 target 1]]', ARC),
        ("g.dot", "digraph { b -> a }", ARC),
        ("g.json", '{"directed": true, "edges": [{"source": "b", "target": "a"}]}', ARC),
        ("g.gdf", "nodedef>name\nedgedef>node1,node2,directed BOOLEAN\nb,a,true\nb,c,false\n", MIXED),
        ("g.net", '*Vertices 3\n1 "a"\n2 "b"\n3 "c"\n*Arcs :1 "x"\n2 1\n*Edges :2 "y"\n2 3\n', MIXED),
        ("g.net", "*Vertices 3\n*Arcs\n1: 2 1 1\n*Arcslist\n3 1 2\n", {(2, 1), (3, 1), (3, 2)}),
        ("g.gr", "p sp 2 1\na 2 1 7\n", {(2, 1)}),
    ],
)
def test_a_format_that_says_it_is_directed_stays_so(name, contents, arcs, write, edges_of):
    graph = gpm.load(path := write(contents, name))
    assert (graph.directed, edges_of(graph)) == (True, arcs)
    assert edges_of(gpm.load(path, directed=False)) == {tuple(sorted(arc)) for arc in arcs}


@pytest.mark.parametrize("remark", ["# Directed graph", "% asym unweighted"])
def test_a_remark_does_not_make_an_edge_list_directed(remark, write):
    assert not gpm.load(write(f"{remark}\n2 1\n")).directed


def test_nested_graphml_keeps_every_node_and_edge(write, edges_of):
    inner = '<node id="c"><graph><node id="d"/><node id="e"/><edge source="d" target="e"/></graph></node>'
    other = '<edge source="c" target="d"><data key="k"><node id="drawing"/></data></edge>'
    graph = gpm.load(write(GRAPHML.format("undirected", inner + other), "g.graphml"))
    assert (graph.ids.tolist(), edges_of(graph)) == (list("abcde"), {("a", "b"), ("c", "d"), ("d", "e")})


def test_the_whole_grammar_of_dot(write, edges_of):
    contents = r"""/* a -> z */ strict digraph "G" {
        rankdir=LR; node [shape=box, label="a -> z]"]; edge [label=<<b>x</b>>]  // a -> z
        a:p:n -> b -> {c; d -> e} [w=1][v=2]
        subgraph s { f g } "no" + "de" -> subgraph s; "q\"" -> -1.5, h
        lone
    }"""
    graph = gpm.load(write(contents))
    fanned = {("b", "c"), ("b", "d"), ("b", "e"), ("node", "f"), ("node", "g"), ('q"', "-1.5"), ('q"', "h")}
    assert edges_of(graph) == {("a", "b"), ("d", "e")} | fanned
    assert set(graph.ids) - {end for edge in edges_of(graph) for end in edge} == {"lone"}


def test_d3_links_are_places_among_named_nodes(write, edges_of):
    data = {"nodes": [{"name": "b"}, {"name": "a"}, {"name": "c"}], "links": [{"source": 0, "target": 2}]}
    assert edges_of(gpm.load(write(json.dumps(data), "g.json"))) == {("b", "c")}


@pytest.mark.parametrize(
    ("contents", "edges"),
    [
        ("Ann Lee\tBo Wu\tCy\nCy\n", {("Ann Lee", "Bo Wu"), ("Ann Lee", "Cy")}),
        ("ann\tbo cy\n", {("ann", "bo"), ("ann", "cy")}),
        ("ann\tbo,cy\n", {("ann", "bo"), ("ann", "cy")}),
        ("ann: bo, cy\n", {("ann", "bo"), ("ann", "cy")}),
        ("Ann Lee, Bo Wu, Cy\n", {("Ann Lee", "Bo Wu"), ("Ann Lee", "Cy")}),
    ],
)
def test_separators_of_adjacency_lists(contents, edges, write, edges_of):
    assert edges_of(gpm.load(write(contents, "g.adjlist"))) == edges


def zipped(**members):
    with zipfile.ZipFile(saved := io.BytesIO(), "w") as archive:
        for name, contents in members.items():
            archive.writestr(name.replace("_", "."), contents)
    return saved.getvalue()


def matlab(**variables):
    scipy.io.savemat(saved := io.BytesIO(), variables)
    return saved.getvalue()


ONE, THREE = (scipy.sparse.csr_array(np.triu(np.ones((n, n)), 1)) for n in (2, 3))
PARTITION = "*Partition kinds\n*Vertices 3\n1\n2\n1\n\n"
SPRING, AUTUMN = "*Network spring\n*Vertices 2\n*Edges\n1 2\n", "*Network autumn\n*Vertices 3\n*Edgeslist\n1 2 3\n2 3\n"


@pytest.mark.parametrize(
    ("name", "contents", "second"),
    [
        ("g.paj", SPRING + PARTITION + AUTUMN, "autumn"),
        ("g.g6", "A_\nBw\n", 1),
        ("g.dot", "graph { 1 -- 2 } graph b { 1 -- 2 -- 3 -- 1 }", "b"),
        ("g.lg", "t # 0\ne 0 1\nt # 7\ne 0 1\ne 1 2\ne 0 2\n", "7"),
        ("g.mat", matlab(early=ONE, late=THREE), "late"),
        ("g.zip", zipped(a_txt="1 2\n", b_g6="Bw\n"), "b.g6"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 8 else "",
)
def test_network_chooses_among_several_graphs(name, contents, second, write):
    path = write(contents, name)
    with pytest.raises(gpm.InputError, match=r"holds 2 graphs.*network=0"):
        gpm.load(path)
    assert [gpm.load(path, network=choice).num_edges for choice in (0, 1, second)] == [1, 3, 3]
    with pytest.raises(gpm.InputError, match="there is no graph 2"):
        gpm.load(path, network=2)


@pytest.mark.parametrize(
    ("name", "contents"),
    [
        ("g.paj", PARTITION + AUTUMN + "*Vector sizes\n*Vertices 3\n0.5\n1\n2\n"),
        ("g.txt", PARTITION + AUTUMN),
        ("g.mat", matlab(network=THREE, group=scipy.sparse.csr_array(np.ones((3, 2))))),
        ("g.mat", matlab(Problem={"A": THREE, "name": "three"})),
        ("g.mat", matlab(adjacency=THREE.toarray(), size=3)),
        ("g.zip", zipped(wood_g6="Bw\n", wood_txt="The file says which trees touch.\nEach is a vertex.\n")),
        ("g.zip", zipped(about_txt="Name: wood\nVertices: 3\n", edges_txt="1 2\n2 3\n1 3\n", LICENSE="x")),
        ("g.zip", zipped(wood_txt="Small test graph\n3 nodes, 3 edges\n", edges_txt="a b\nb c\na c\n")),
    ],
    ids=lambda value: value if len(value) < 8 else "",
)
def test_what_stands_beside_the_only_graph_is_passed_over(name, contents, write):
    graph = gpm.load(write(contents, name))
    assert (graph.num_vertices, graph.num_edges) == (3, 3)


def test_a_matlab_file_on_which_scipy_crashes_is_refused(write):
    damaged = bytearray(matlab(A=THREE))
    damaged[damaged.index(b"A\0\0\0", 128) + 4] = 0  # This is the type of the matrix's row numbers.
    with pytest.raises(gpm.InputError, match="'A' cannot be read"):
        gpm.load(write(bytes(damaged), "g.mat"))


@pytest.mark.parametrize(("ending", "compress"), [("bz2", bz2.compress), ("xz", lzma.compress)])
def test_every_stream_is_read_and_damage_in_a_later_one_is_refused(ending, compress, write):
    first, second = compress(b"1 2\n"), compress(b"2 3\n3 1\n")
    assert gpm.load(write(first + second + bytes(4), f"g.txt.{ending}")).num_edges == 3
    for place in range(14):
        damaged = second[:place] + bytes([second[place] ^ 0x55]) + second[place + 1 :]
        with pytest.raises(gpm.InputError, match=r"damaged|cut off"):
            gpm.load(write(first + damaged, f"g.txt.{ending}"))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
@pytest.mark.parametrize(
    ("name", "contents"),
    [
        ("g.csv", "source,target\r\ncœur,chêne\r\n"),
        ("g.gml", 'graph [ node [ id 0 label "cœur" ] node [ id 1 label "chêne" ] edge [ source 0 target 1 ] ]'),
        ("g.net", '*Vertices 2\n1 "cœur"\n2 chêne\n*Edges\n1 2\n'),
        ("g.dot", "graph { cœur -- chêne }"),
    ],
)
def test_an_encoding_is_asked_for_and_then_used(name, contents, encoding, write, edges_of):
    path = write(contents.encode(encoding), name)
    with pytest.raises(gpm.InputError, match=f'encoding="{encoding}"'):
        gpm.load(path)
    assert edges_of(gpm.load(path, encoding=encoding)) == {("chêne", "cœur")}


def test_xml_may_declare_its_encoding(write):
    xml = GRAPHML.format("undirected", '<node id="é"/>')
    declared = write(f'<?xml version="1.0" encoding="ISO-8859-1"?>{xml}'.encode("latin-1"), "declared.graphml")
    with pytest.raises(gpm.InputError, match="encoding="):
        gpm.load(bare := write(xml.encode("latin-1"), "bare.graphml"))
    assert gpm.load(declared).ids.tolist() == gpm.load(bare, encoding="latin-1").ids.tolist() == ["a", "b", "é"]


def test_the_encoding_reaches_labels_patterns_tables_and_streams(write):
    path = write("from,to,time\né,b,2\nb,c,1\n".encode("cp1252"), "g.csv")
    labels = write("é,grün\nb,rot\nc,rot\n".encode("cp1252"), "labels.csv")
    assert set(gpm.load(path, labels=labels, encoding="cp1252").labels.code_of) == {"grün", "rot"}
    assert set(gpm.pattern(path, encoding="cp1252").names) == {"b", "c", "é"}
    assert gpm.load_table(path, encoding="cp1252")["from"].tolist() == ["é", "b"]
    stream = read_stream(str(path), encoding="cp1252")
    assert stream.ids[stream.events.cpu().numpy()].tolist() == [["b", "c"], ["é", "b"]]
    with pytest.raises(gpm.InputError, match="encoding= takes a name"):
        gpm.load(path, encoding="windows")


def test_stray_spaces_make_no_difference_in_any_container(tmp_path, write):
    frame = pd.DataFrame({"source": ["elm\xa0grove", " fir", "Zoe\u0308"], "target": ["fir\xa0", "Zoë", "elm grove"]})
    frame.to_parquet(tmp_path / "g.parquet")
    links = json.dumps({"links": frame.to_dict("records")})
    for path in tmp_path / "g.parquet", write(frame.to_csv(index=False), "g.csv"), write(links, "g.json"):
        graph = gpm.load(path)
        assert (graph.ids.tolist(), graph.num_edges) == (["Zoë", "elm grove", "fir"], 3)


def test_an_array_that_declares_more_than_it_holds_is_refused(write):
    np.lib.format.write_array_header_1_0(
        saved := io.BytesIO(), {"descr": "<i8", "fortran_order": False, "shape": (10**14, 2)}
    )
    for path in write(saved.getvalue(), "g.npy"), write(zipped(edges_npy=saved.getvalue()), "g.npz"):
        with pytest.raises(gpm.InputError, match=rf"{path.name}.*cut off"):
            gpm.load(path)


@pytest.mark.parametrize(
    ("name", "contents", "message"),
    [
        ("g.sif", "a b\n", 'line 1: .*format="edgelist"'),
        ("g.dot", "graph {\na -- b\n", "line 3: .*the end of the file"),
        ("g.dot", "graph {\na -> b }", "line 2: expected an id"),
        ("g.json", '{"a": ["b"]}', "expected node-link JSON"),
        ("g.json", '{"nodes": [{"id": "a"}], "links": [{"source": "a", "target": "z"}]}', "'z'.*not among"),
        ("g.graphml", GRAPHML.format("directed", "<hyperedge/>"), "hyperedge"),
        ("g.gexf", GEXF.format("")[:-9], "not whole XML"),
        ("g.gdf", "a,b\n", "line 1: expected 'nodedef>'"),
        ("g.lad", "3\n1 1\n1 0\n", "3 vertices, but 2 lines"),
        ("g.lad", "2\n2 1\n1 0\n", "line 2: expected a degree"),
        ("g.adj", "AdjacencyGraph\n2\n2\n0\n1\n1\n", "do not fit"),
        ("g.adj", "AdjacencyGraph\n2\n1\n0\n1\n2\n", "targets must lie"),
        ("g.adjlist", "node friends\n1 2 3\n2 3\n", "line 1: 'node'"),
        ("g.gr", "p tw 3 2\n1 2\n", "declares 2 edges"),
        ("g.s6", ":~~~~~~~~\n", "limit"),
        ("g.mtx", "1 2\n2 3\n", 'format="edgelist"'),
        ("g.mtx", "3 3 2\n1 2\n1 4\n", "Line 3"),
        ("g.mtx", "3 3 2000000000\n1 2\n", "cut off"),
        ("g.net", "*Vertices 2\n*Links\n1 2\n", "line 2: .* not a section"),
        ("g.net", PARTITION + "*Vertices 2\n*Edges\n1 x\n", "line 9"),
    ],
)
def test_bad_files(name, contents, message, write):
    with pytest.raises(gpm.InputError, match=f"{name}.*{message}"):
        gpm.load(write(contents, name))


@pytest.mark.parametrize("seed", range(6))
def test_a_dynamic_konect_network_is_its_final_state(seed, write, edges_of):
    rng, kind = random.Random(seed), ["sym", "asym"][seed % 2]
    state, rows = nx.Graph() if kind == "sym" else nx.DiGraph(), []
    for time in range(30):
        u, v = rng.sample(range(1, 7), 2)
        rows.append(spaced(u, v, "-1" if state.has_edge(u, v) else "+1", time))
        state.remove_edge(u, v) if state.has_edge(u, v) else state.add_edge(u, v)
    rng.shuffle(rows)
    graph = gpm.load(path := write(lines(f"% {kind} dynamic", *rows), "out.g"), directed=True)
    assert (graph.ids.tolist(), edges_of(graph)) == (sorted(state), set(state.to_directed().edges))
    with pytest.raises(gpm.InputError, match="removes edges"):
        read_stream(str(path))
    assert gpm.load(write("% sym signed\n1 2 -1\n")).num_edges == 1
