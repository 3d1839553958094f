import bz2
import gzip
import io
import json
import lzma
import random
import subprocess
import sys
import zipfile
from importlib.util import find_spec

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse

import gpm
from gpm.io.load import locate
from gpm.io.readers import text

needs_igraph = pytest.mark.skipif(not find_spec("igraph"), reason="needs igraph")


def zipped(contents):
    with zipfile.ZipFile(saved := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("graph.txt", contents)
        archive.writestr("readme.html", "about")
    return saved.getvalue()


PACKERS = {".gz": gzip.compress, ".bz2": bz2.compress, ".xz": lzma.compress, ".zip": zipped}


def counts(graph):
    """Vertices, edges and triangles, by SciPy."""
    upper = scipy.sparse.csr_array((np.ones(graph.num_edges), graph.edges.cpu().numpy().T), (graph.num_vertices,) * 2)
    return graph.num_vertices, graph.num_edges, int((upper @ upper * upper).sum())


def test_public_samples_of_each_format(data_dir):
    for name, known in json.loads((data_dir / "formats/expected.json").read_text())["files"].items():
        if find_spec("igraph") or known["format"] not in ("gml", "graphml", "pajek"):
            graph = gpm.load(data_dir / "formats" / name, directed=False)
            assert counts(graph) == (known["vertices"], known["edges"], known["triangles"]), name
            assert graph.dropped.loops == known["self_loop_records"], name


def test_public_graphs(data_dir, answers):
    for name, known in answers.items():
        if "file" in known:
            graph = gpm.load(data_dir / known["file"])
            assert counts(graph) == (known["vertices"], known["edges"], known["triangles"]), name
            assert graph.num_edges + sum(graph.dropped) == known["records_in_file"], name
        if "array" in known:
            graph = gpm.load(data_dir / known["array"])
            assert (graph.num_vertices, graph.num_edges) == (known["vertices"], known["edges"]), name


def metis(graph, rng):
    size, weights, edge_weights = rng.randrange(2), rng.randrange(3), rng.randrange(2)
    yield f"{len(graph)} {graph.size()} {size}{min(weights, 1)}{edge_weights} {weights or ''}"
    for u in graph:
        yield " ".join(["9"] * (size + weights) + [f"{v}{' 2.5' * edge_weights}" for v in graph[u]])
        yield from ["% remark"] * rng.randrange(2)


def dimacs(graph, rng):
    yield from ("c remark", f"p {rng.choice(['edge', 'col'])} {len(graph)} {graph.size()}", "", "n 1 5")
    yield from (f"e {u}\t{v}{rng.choice(['', ' 7'])}" for u, v in graph.edges)


def tve(graph, rng):
    yield f"t {len(graph)} {graph.size()}"
    yield from (f"v {u} {rng.randrange(3)} {degree}" for u, degree in graph.degree)
    yield from (f"e {u} {v}" for u, v in graph.edges)


def adjlist(graph, rng):
    yield from ("# remark", "")
    yield from (" ".join(map(str, [u, *graph[u]])) for u in rng.sample(list(graph), len(graph)))


@pytest.mark.parametrize("writer", [metis, dimacs, tve, adjlist])
def test_our_readers_on_random_graphs(writer, write, edges_of, monkeypatch):
    for seed in range(25):
        rng = random.Random(seed)
        monkeypatch.setattr(text, "BLOCK", rng.choice([1, 30, 2**20]))
        source = nx.gnp_random_graph(rng.randrange(1, 15), rng.choice([0, 0.1, 0.5, 1]), seed)
        source = nx.convert_node_labels_to_integers(source, first_label=int(writer is not tve))
        end = rng.choice(["\n", "\r\n"])
        path = write(end.join(writer(source, rng)) + end, "g.adjlist" if writer is adjlist else "g.graph")
        graph = gpm.load(path, directed=True)
        assert (graph.ids.tolist(), edges_of(graph)) == (list(source), set(source.to_directed().edges)), seed


WRITERS = {
    "mtx": lambda graph, path: scipy.io.mmwrite(path, nx.to_scipy_sparse_array(graph), symmetry="symmetric"),
    "mat": lambda graph, path: scipy.io.savemat(path, {"A": nx.to_scipy_sparse_array(graph), "local_info": [1]}),
    "npz": lambda graph, path: np.savez(path, edges=np.array(graph.edges), n=len(graph)),
    "sparse.npz": lambda graph, path: scipy.sparse.save_npz(path, nx.to_scipy_sparse_array(graph)),
    "npy": lambda graph, path: np.save(path, np.array(graph.edges)),
    "parquet": lambda graph, path: nx.to_pandas_edgelist(graph).iloc[:, ::-1].to_parquet(path),
    "graphml": nx.write_graphml,
    "gml": nx.write_gml,
    "net": nx.write_pajek,
}
LIBRARY_FORMATS = [
    pytest.param(name, marks=needs_igraph) if name in ("graphml", "gml", "net") else name for name in WRITERS
]


@pytest.mark.parametrize("ending", LIBRARY_FORMATS)
def test_files_that_libraries_write(ending, tmp_path, write):
    source, path = nx.karate_club_graph(), tmp_path / f"g.{ending}"
    WRITERS[ending](source, path)
    whole = path.read_bytes()
    for saved in (path, write(gzip.compress(whole), f"G.{ending.upper()}.GZ")):
        assert gpm.load(saved).edges.tolist() == sorted(map(list, source.edges))
    if ending != "net":  # Pajek does not say how many edges it has
        with pytest.raises(gpm.InputError, match=f"cut.{ending}"):
            gpm.load(write(whole[: len(whole) // 2], f"cut.{ending}"))


@needs_igraph
def test_pajek_keeps_arcs_and_edges_apart_and_reads_past_blank_lines(write, edges_of):
    path = write('*Vertices 3\n1 "a"\n\n2 "b"\n3 "c"\n*Arcs\n\n2 1\n*Edges\n2 3\n', "g.net")
    assert edges_of(gpm.load(path, directed=True)) == {("b", "a"), ("b", "c"), ("c", "b")}


@needs_igraph
def test_gml_gives_back_the_names_that_networkx_wrote(tmp_path):
    nx.write_gml(nx.Graph([("Zoë", "007"), ("007", "7")]), tmp_path / "g.gml")
    assert gpm.load(tmp_path / "g.gml").ids.tolist() == ["007", "7", "Zoë"]


@pytest.mark.parametrize("ending", PACKERS)
def test_archives_are_read_and_cut_ones_refused(ending, write):
    packed = PACKERS[ending]("".join(f"{u} {u + 1}\n" for u in range(20_000)).encode())
    assert gpm.load(write(packed, f"a, é b.txt{ending}")).num_edges == 20_000
    with pytest.raises(gpm.InputError, match=f"cut.txt{ending}"):
        gpm.load(write(packed[:-6], f"cut.txt{ending}"))


MTX = "%%MatrixMarket matrix coordinate pattern general\n"


@pytest.mark.parametrize(
    ("name", "contents", "message"),
    [
        ("g.graph", "3 2\n2\n1 3\n", "3 vertices, but 2 lines"),
        ("g.graph", "2 1\n2\n1\n1\n", "line 4: .* only 2 vertices"),
        ("g.graph", "2 2\n2\n1\n", "declares 2 edges"),
        ("g.graph", "3 1\n2\n3\n\n", "both of its ends"),
        ("g.graph", "2 1\n% remark\n2\nx\n", "line 4: 'x'"),
        ("g.graph", "2 1 1\n2 5\n1\n", "line 3: a weight"),
        ("g.graph", "a b\n", "line 1: .*format="),
        ("g.graph", "99999999999 1\n", "limit"),
        ("g.clq", "p edge 3 2\ne 1 2\n", "declares 2 edges"),
        ("g.clq", "p edge 3 2\ne 1 2\ne 2 4\n", "line 3: .* outside the 1 to 3"),
        ("g.clq", "p edge 3 2\ne 1 2\ne 2", "line 3: expected 'e'"),
        ("g.clq", "p edge 3 99999999999\n", "limit"),
        ("g.mtx", MTX + "3 3 2\n1 2\n", "Truncated"),
        ("g.mtx", MTX + "3 3 2\n1 2\n1 4\n", "Line 4"),
        ("g.mtx", MTX + "3 4 1\n1 2\n", "square"),
        ("g.mtx", MTX + "3 3 99999999999\n", "limit"),
        ("g.net", "*Vertices 99999999999\n", "limit"),
        ("g.xlsx", "PK", "as CSV"),
        ("g.gpickle", "x", "can run code"),
    ],
)
def test_bad_files(name, contents, message, write):
    with pytest.raises(gpm.InputError, match=f"{name}.*{message}"):
        gpm.load(write(contents, name))


def test_pickled_arrays_are_refused(tmp_path):
    np.savez(tmp_path / "g.npz", edges=np.array([[0, 1]], dtype=object))
    with pytest.raises(gpm.InputError, match="allow_pickle"):
        gpm.load(tmp_path / "g.npz")


def test_format_and_columns_override(write, tmp_path, edges_of):
    assert edges_of(gpm.load(write("2 1\n2\n1\n"), format="metis")) == {(1, 2)}
    assert edges_of(gpm.load(write("5 6\n", "g.graph"), format="edgelist")) == {(5, 6)}
    pd.DataFrame({"row": [0], "payer": ["a"], "payee": ["b"]}).to_parquet(tmp_path / "g.parquet")
    assert edges_of(gpm.load(tmp_path / "g.parquet", directed=True, columns=("payee", "payer"))) == {("b", "a")}
    with pytest.raises(gpm.InputError, match="the formats are"):
        gpm.load(write("1 2\n"), format="other")
    with pytest.raises(gpm.InputError, match="does not apply"):
        gpm.load(write("2 1\n2\n1\n"), format="metis", columns=(0, 1))


def test_names_are_looked_up_in_the_data_folders(write, tmp_path, monkeypatch):
    monkeypatch.setenv("GPM_DATA", f"{tmp_path / 'absent'}:{tmp_path}")
    path = write("1 2\n", "mine.txt")
    assert (locate("mine"), locate("kron-5")) == (path, None)
    write("1,2\n", "mine.csv")
    for source, message in [("mine", "could be"), ("com-orkt", "did you mean com-orkut"), (tmp_path, "a folder")]:
        with pytest.raises(gpm.InputError, match=message):
            gpm.load(source)


def test_plain_sources_import_no_heavy_library(write):
    path = write("# Nodes: 2 Edges: 1\n0\t1\n")
    script = f"import gpm, sys; gpm.load('kron-4'); gpm.load({str(path)!r}); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"pandas", "scipy", "networkx", "igraph"}.intersection(modules)
