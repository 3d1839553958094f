"""Delimited text that could be taken for something else: matrices, triples, contact lists and label files."""

import random

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import gpm
from gpm.io.readers.timed import read_stream

WORDS = ["alder", "birch", "cedar", "dogwood", "elm", "fir", "ginkgo", "hazel"]
IDS = [list(range(8)), list(range(1, 9)), [1100 + 37 * u for u in range(8)], [f"node{u}" for u in range(1, 9)], WORDS]


def random_edges(seed):
    """The ids of 8 vertices, and 16 edges among them that run from the lower id to the higher."""
    ids = IDS[seed % len(IDS)]
    return ids, [(ids[u], ids[v]) for u, v in nx.gnm_random_graph(8, 16, seed).edges]


def delimited(rows, seed):
    return "".join(" \t,"[seed % 3].join(map(str, row)) + "\n" for row in rows)


@pytest.mark.parametrize("seed", range(60))
def test_later_columns_do_not_change_an_edge_list(seed, write, edges_of):
    rng, (ids, edges) = random.Random(seed), random_edges(seed)
    if seed % 4 == 0:
        edges = [(u, v) for u, v in edges if u in ids[:4] and v in ids[4:]]  # A bipartite graph.
    kinds = [
        lambda row: rng.randint(1, 8),
        lambda row: rng.randint(0, 1),
        lambda row: rng.random(),
        lambda row: row,
        lambda row: 10**9 + 20 * row,
        lambda row: rng.choice(["pp", "pd"]),
        lambda row: f"2024-01-{row + 1:02}",
    ]
    later = rng.choices(kinds, k=rng.randint(1, 4))
    rows = [(*edge, *(cell(row) for cell in later)) for row, edge in enumerate(edges)]
    assert edges_of(gpm.load(write(delimited(rows, seed)))) == set(edges)


@pytest.mark.parametrize("seed", range(15))
def test_triples_and_contacts_ask_for_their_columns(seed, write, edges_of):
    rng, (_, edges) = random.Random(seed), random_edges(seed)
    triples = [(u, rng.choice(["shades", "outlives"]), v) for u, v in edges]
    contacts = [(28_800 + 20 * (row // 2), *edge) for row, edge in enumerate(edges + rng.choices(edges, k=20))]
    for rows, columns in (triples, (0, 2)), (contacts, (1, 2)):
        with pytest.raises(gpm.InputError) as refusal:
            gpm.load(path := write(delimited(rows, seed)))
        assert f"columns={columns}" in str(refusal.value)
        assert edges_of(gpm.load(path, columns=columns)) == set(edges)
    assert edges_of(gpm.load(write(delimited([("head", "relation", "tail"), *triples], seed)))) == set(edges)


DENSE = list(nx.gnm_random_graph(12, 40, 3).to_directed().edges)


@pytest.mark.parametrize(
    ("rows", "columns"),
    [
        ([("ann", "met", "bo"), ("bo", "saw", "cy")], (0, 2)),
        ([("ann", "born_in", "oslo"), ("bo", "born_in", "lima"), ("cy", "livesIn", "oslo")], (0, 2)),
        ([("<e:a>", "<e:p>", "<e:b>", "."), ("<e:c>", "<e:p>", "<e:d>", ".")], (0, 2)),
        ([(1814, 0, 1102), (1102, 1, 1891), (1891, 0, 1814)], (0, 2)),
        ([(u, row % 3, v) for row, (u, v) in enumerate(DENSE)], (0, 2)),
        ([(140, 1, 2), (140, 2, 3), (160, 3, 1)], (1, 2)),
        ([(1385982021, 1, 2), (1385982021, 2, 3), (1385982028, 3, 1)], (1, 2)),
        ([(0.5, "ann", "bo"), (1.5, "bo", "cy")], (1, 2)),
        ([(row, *edge) for row, edge in enumerate(DENSE)], (1, 2)),
    ],
)
def test_short_or_numbered_triples_and_contacts(rows, columns, write, edges_of):
    with pytest.raises(gpm.InputError) as refusal:
        gpm.load(path := write(delimited(rows, 0)))
    assert f"columns={columns}" in str(refusal.value)
    assert edges_of(gpm.load(path, columns=columns, directed=True)) == {
        tuple(row[at] for at in columns) for row in rows
    }


@pytest.mark.parametrize(
    "contents",
    [
        '"from" "to"\n"1" "ABL1" "CDK2"\n"2" "EGF4" "FOS3"\n',
        "| source | target |\n|---|:---:|\n| ABL1 | CDK2 |\n| EGF4 | FOS3 |\n",
        "ABL1,CDK2,{'weight': 2, 'kind': 'a b'}\nEGF4,FOS3,{}\n",
        "ABL1,CDK2\nEGF4,FOS3\n",
        "ABL1 CDK2 binds_to\nEGF4 FOS3 binds_to\n",
    ],
)
def test_edge_lists_that_other_programs_write(contents, write, edges_of):
    assert edges_of(gpm.load(write(contents))) == {("ABL1", "CDK2"), ("EGF4", "FOS3")}


def test_pandas_numbers_above_large_ids_are_no_edge(write, edges_of):
    edges = [(1102, 1814), (1102, 1891), (1814, 1891)]
    with pytest.raises(gpm.InputError, match=r'columns=\("0", "1"\)'):
        gpm.load(path := write(pd.DataFrame(edges).to_csv(index=False)))
    assert edges_of(gpm.load(path, columns=("0", "1"))) == set(edges)
    assert edges_of(gpm.load(path, columns=(0, 1))) == {(0, 1), *edges}


def test_a_sorted_matching_with_numbered_rows_is_no_contact_list(write, edges_of):
    rows = [(2 * row, 2 * row + 1, row) for row in range(30)]
    assert edges_of(gpm.load(write(delimited(rows, 0)))) == {row[:2] for row in rows}


@pytest.mark.parametrize("title", ["Trees that touch,\n,\n", "Trees that touch\nSpring\n\n"])
def test_a_title_above_names_without_a_header(title, write, edges_of):
    _, edges = random_edges(4)
    assert edges_of(gpm.load(write(title + delimited(edges, 2)))) == set(edges)


@pytest.mark.parametrize("rows", [["bk", "qj", "il", "ij"], ["ai", "ar", "ij", "rq"]])
def test_an_edge_that_is_named_like_a_header_stays_an_edge(rows, write, edges_of):
    assert edges_of(gpm.load(write(delimited(rows, 0)))) == {tuple(sorted(row)) for row in rows}


def test_a_matrix_whose_vertices_are_named_like_a_header(write, edges_of):
    graph = gpm.load(write("h,i,j,k\n0,1,0,1\n1,0,1,0\n0,1,0,0\n1,0,0,0\n"))
    assert edges_of(graph) == {("h", "i"), ("h", "k"), ("i", "j")}


def test_a_stream_may_begin_each_row_with_its_time(write):
    stream = read_stream(str(write("40 1 2\n20 2 3\n")), columns=(1, 2))
    assert stream.ids[stream.events.cpu().numpy()].tolist() == [[2, 3], [1, 2]]


def test_a_header_behind_a_remark_mark_is_not_passed_over(write, edges_of):
    path = write("#Row\tEntrez A\tEntrez B\tSymbol A\tSymbol B\n7\t1\t2\ta\tb\n8\t2\t3\tb\tc\n9\t4\t5\td\te\n")
    with pytest.raises(gpm.InputError, match=r"columns=\('Entrez A', 'Entrez B'\)"):
        gpm.load(path)
    assert edges_of(gpm.load(path, columns=("Entrez A", "Entrez B"))) == {(1, 2), (2, 3), (4, 5)}
    assert edges_of(gpm.load(path, columns=(3, 4))) == {("a", "b"), ("b", "c"), ("d", "e")}
    assert edges_of(gpm.load(write("#Interactor A\tInteractor B\tMethod\nx\ty\tpull down\n"))) == {("x", "y")}


@pytest.mark.parametrize("index", [True, False])
@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("seed", range(15))
def test_adjacency_matrices_that_pandas_saves(seed, header, index, write, edges_of):
    rng, ids = random.Random(seed), IDS[seed % len(IDS)]
    source = nx.gnp_random_graph(8, 0.4, seed, directed=seed % 2)
    values = nx.to_numpy_array(source) * rng.choice([1, 3])
    frame = pd.DataFrame(values.astype(rng.choice([int, float, bool])), ids, ids)
    saved = frame.to_csv(sep=rng.choice(",;\t "), header=header, index=index, index_label=rng.choice(["", "id", False]))
    graph, names = gpm.load(write(saved), directed=True), ids if header or index else range(8)
    assert graph.ids.tolist() == list(names)
    assert edges_of(graph) == {(names[u], names[v]) for u, v in source.to_directed().edges}


def test_a_matrix_that_is_larger_than_the_sample(write):
    source = nx.gnp_random_graph(230, 0.05, 1)
    graph = gpm.load(write(nx.to_pandas_adjacency(source, dtype=int).to_csv()))
    assert np.array_equal(graph.edges.cpu(), source.edges)


@pytest.mark.parametrize(
    ("contents", "edges"),
    [
        ("0,1,1\n1,0,0\n1,0,0\n", {(0, 1), (0, 2)}),
        (",x,y,z\na,1,0,1\nb,0,1,0\nc,0,0,1\n", {("a", "x"), ("a", "z"), ("b", "y"), ("c", "z")}),
    ],
)
def test_format_settles_what_may_be_a_matrix(contents, edges, write, edges_of):
    with pytest.raises(gpm.InputError, match='format="matrix"'):
        gpm.load(path := write(contents))
    assert edges_of(gpm.load(path, format="matrix")) == edges


@pytest.mark.parametrize("index", [True, False])
def test_a_matrix_that_is_cut_off_is_refused(index, write):
    frame = pd.DataFrame(nx.to_numpy_array(nx.cycle_graph(8), dtype=int), IDS[3], IDS[3])
    with pytest.raises(gpm.InputError, match="cut off"):
        gpm.load(write(frame[:5].to_csv(index=index)))


@pytest.mark.parametrize(
    "contents",
    [
        "1001,red\n1002,blue\n1003,red\n",
        'Kinds,\n\nid,label\n1001.0, red\n1.002e+03,blue\n"1,003",red\n9,green\n',
        "label;id\nred;1001\nblue;1002\nred;1003\n",
        "red 1001\nblue 1002\nred 1003\n",
        "node,colour,Remarks\n1001,red,new\n1002,blue,\n1003,red,\n",
        "id,age,class\n1001,3,red\n1002,4,blue\n1003,5,red\n",
        ",id,kind\n0,1001,red\n1,1002,blue\n2,1003,red\n",
        ",0,1\n0,1001,red\n1,1002,blue\n2,1003,red\n",
        ",0\n1001,red\n1002,blue\n1003,red\n",
        "% node label list\n1001 red\n1002 blue\n1003 red\n",
        "The label of each node\n1001 red\n1002 blue\n1003 red\n",
        "# id\tlabel\n1001\tred\n1002\tblue\n1003\tred\n",
    ],
)
def test_label_files_as_people_save_them(contents, write):
    assert labels_of([(1001, 1002), (1002, 1003)], write(contents)) == ["red", "blue", "red"]


@pytest.mark.parametrize(
    "contents",
    ["0 2\n1 0\n2 1\n", "label,id\n2,0\n0,1\n1,2\n", ",id,label\n0,2,1\n1,1,0\n2,0,2.0\n", ",0\n0,2\n1,0\n2,1\n"],
)
def test_labels_that_look_like_ids(contents, write):
    assert labels_of([(0, 1), (1, 2)], write(contents)) == [2, 0, 1]


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ("id,age,town\n1,3,x\n2,4,y\n", "which of the columns"),
        ("1,red,dark\n2,blue\n", "line 1: expected an id and one label"),
        ("1,red\n3,blue\n", "2 has no label"),
        ("1,5\n2,#N/A\n", "2 has '#N/A' where the others have numbers"),
        ("7 1\n8 2\n", "no row has a vertex's id"),
        ("2 1\n3 2\n", "1 has no label"),
        ("7,red\n", "no row has a vertex's id"),
    ],
)
def test_bad_label_files(contents, message, write):
    with pytest.raises(gpm.InputError, match=message):
        labels_of([(1, 2)], write(contents))


def labels_of(edges, path):
    labels = gpm.load(edges, labels=path).labels
    return [list(labels.code_of)[code] for code in labels.codes.tolist()]
