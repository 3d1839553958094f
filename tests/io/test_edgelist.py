import csv
import io
import random

import pytest

import gpm
from gpm.io.readers import text

TRIANGLE = {(1, 2), (2, 3), (1, 3)}
NAMED = {("a", "b"), ("b", "c"), ("a", "c")}


@pytest.mark.parametrize(
    "contents",
    [
        "1 2\n2 3\n3 1",
        "\ufeff1\t2\r\n\r\n2\t3\r\n  \r\n3 1\r\n",
        "  1   2 \r 2\t 3\r3 1\r",
        "# a remark\n%another\n1 2 # why\n#4 5\n2 3\n3 1\n",
        "1;2;0,5\n2;3;1,5\n3;1;2,5\n;;\n",
        "1 2 0,5\n2 3 1,5\n3 1 2,5\n",
        "1 2 {}\n2 3 {'weight': 1, 'day': 2}\n3 1 {}\n",
        "1,2,\n2,3,n/a\n3,1,4\n",
        "1.0, 2.0\n2.0, 3\n3.000000000000000000e+00, 1e+00\n",
        '"1"|"2"\n"2"|"3"\n"3"|"1"\n',
        "person,friend\n1,2\n2,3\n3,1\n",
        "Friends of the club\n\nperson friend\n1 2\n2 3\n3 1\n",
        "My graph of 2024\n1 2\n2 3\n3 1\n",
        "sep=;\nRows;3\nSource ;Target\n1;2\n2;3\n3;1\n",
        ",left,right,weight\n0,1,2,9\n1,2,3,9\n2,3,1,9\n",
        ",0,1\n0,1,2\n1,2,3\n2,3,1\n",
        "from,to\n1,2,\n2,3,\n3,1,\n",
        "txn_id,date,from,to,amount\n7,2024-01-05,1,2,3.5\n8,2024-01-05,2,3,1\n9,2024-01-06,3,1,2\n",
        "# txn_id,from,to\n7,1,2\n8,2,3\n9,3,1\n",
        "```csv\nsource,target\n1,2\n2,3\n3,1\n```\n",
        "source,target,weight\n-,-,kg\n1,2,5\n2,3,5\n3,1,5\nTotal,,15\n",
        "payer,payee,amount,Remarks\n\uff11,2,5,\n2,3,5,late\n3,1,5,\n",
        "# Nodes: 3 Edges: 3\n1 2\n2 1\n2 3\n3 2\n3 1\n1 3\n",
    ],
)
def test_numbers_as_people_save_them(contents, write, edges_of):
    assert edges_of(gpm.load(write(contents))) == TRIANGLE


@pytest.mark.parametrize(
    "contents",
    [
        "a b\nb c\nc a\n",
        "# two words\na b {'w': 1, 'x': 2}\nb c {'w': 1, 'x': 2}\nc a {'w': 1, 'x': 2}\n",
        'Title,,\n,,\nnote,node_2,node_1\n"one,\ntwo",b,a\n5" disk, c , b\n,"a", "c"\n',
        "person,friend,weight\na,b,1\nb,c,2\nc,a,3\n",
    ],
)
def test_names_as_people_save_them(contents, write, edges_of):
    assert edges_of(gpm.load(write(contents))) == NAMED


@pytest.mark.parametrize(
    ("contents", "ids"),
    [
        ("007 7\n7 8\n", ["007", "7", "8"]),
        ("from,to\n007,7\n7,NA\nNA,007\n", ["007", "7", "NA"]),
        ("from,to\nZoë,C#\nZoe\u0308,null\n", ["C#", "Zoë", "null"]),
        ("Ann Lee,Bo Wu\nBo Wu,Cy Ng\n", ["Ann Lee", "Bo Wu", "Cy Ng"]),
        ("0x10 0x11\n0x11 16\n16 0x10\n", ["0x10", "0x11", "16"]),
        ("v1 v2\nv3 v4\n", ["v1", "v2", "v3", "v4"]),
        ("a1,b,\na2,c,3\nc,d,4\n", ["a1", "a2", "b", "c", "d"]),
        ("NA,007\n007,7\n7,NA\n", ["007", "7", "NA"]),
        ("1,apple\n2,apple\n", ["1", "2", "apple"]),
        (f"-5 {10**18}\n10 -5\n", [-5, 10, 10**18]),
        (f"9 {2**64}\n10 9\n", [9, 10, 2**64]),
        ("source,target\n", []),
        ('from,to\n"1,000",999\n999,2\xa0500\n', [999, 1000, 2500]),
        ("u v\nv w\nw u\n", ["u", "v", "w"]),
        ("node1,node2\nnode2,node3\nnode1,node3\n", ["node1", "node2", "node3"]),
        ("a b\nu v\nv a\nu b\n", ["a", "b", "u", "v"]),
        ("a b n/a\nb c 1\nc a 2\n", ["a", "b", "c"]),
        ("source,target,weight\nsource,a,1\na,target,2\n", ["a", "source", "target"]),
        ("juniper kapok\nelm fir\nfir oak\n", ["elm", "fir", "juniper", "kapok", "oak"]),
        ("juniper,kapok,3\nelm,fir,1\n", ["elm", "fir", "juniper", "kapok"]),
        ("% bip unweighted\n% 2 2 1\n1 1\n2 1\n", [-1, 1, 2]),
    ],
)
def test_ids(contents, ids, write):
    assert gpm.load(write(contents)).ids.tolist() == ids


@pytest.mark.parametrize(
    ("contents", "options", "edges"),
    [
        ("row,payer,payee\n1,a,b\n2,b,c\n3,c,a\n", {"columns": ("payer", "payee")}, NAMED),
        ("Title\nperson,friend\na,b\nb,c\nc,a\n", {"columns": ("Person", "Friend")}, NAMED),
        ("1 -> 2\n2 -> 3\n3 -> 1\n", {"columns": (0, 2)}, TRIANGLE),
        ("a b\nc d\n", {"columns": (0, 1)}, {("a", "b"), ("c", "d")}),
        ("u v\nv w\n", {"columns": (0, 1)}, {("u", "v"), ("v", "w")}),
        ("from to\na b\nb c\nc a\n", {"columns": (0, 1)}, NAMED),
        ("# Nodes: 3 Edges: 2\n1 2\n2 3\n3 1\n", {"format": "unchecked"}, TRIANGLE),
        ("1 2\n2 x\n", {"format": "names"}, {("1", "2"), ("2", "x")}),
        ("# tags\n#ai,#ml\n#ml,#go\n", {"format": "names"}, {("#ai", "#ml"), ("#go", "#ml")}),
    ],
)
def test_options_settle_what_is_ambiguous(contents, options, edges, write, edges_of):
    assert edges_of(gpm.load(write(contents), **options)) == edges


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ("0 1\n1 2\nfoo bar\n2 0\n", "line 3: the id 'foo' stands among numbers"),
        ("0 1\n1 x\n", "line 2: the id 'x'"),
        ("x 1\n1 2\n2 3\n", "line 1: the id 'x'"),
        ("# remark\n0 1\n\n1 2\n3", "line 5: expected 2 values"),
        ("1 2 3 4\n2 3\n3 4\n", "line 1: expected 2 values"),
        ("New York Boston\nBoston Reno\nReno Boston\n", "line 1: expected 2 values"),
        ("Ann Lee,Bo Wu\nBo Wu,Cy Ng\nAnn Lee Cy\n", "line 3: expected 2 values"),
        ("from,to\n1,2\n,3\n", "line 3: an id is missing"),
        ("from,to\n1,2\n#N/A,3\n2,3\n", "line 3: the id '#N/A'"),
        ("from,to\n1,2\n2,3\nfrom,to\n3,4\n", "line 4: the id 'from'"),
        ("from,to\n1,2\n1.23457E+11,3\n", "line 3: .* has been rounded"),
        ("1 0.5\n2 0.25\n", "line 1: .* not a whole number"),
        ('from,to,note\n1,2,"open\n2,3,x\n', "line 2: a quoted value"),
        ("1 2\n2 3\n\0\0\0", "line 3: a zero byte"),
        ("id,payer,payee\n1,2,3\n", "line 1: cannot tell which"),
        ("user,friend,date_from,date_to\n1,2,3,4\n", "line 1: cannot tell which"),
        ("from to\n1 5 6\n2 6 7\n", "line 2: expected 2 values"),
        ("0 1 2 3 4 5 6\n1 2 3 4 5 6 7\n", "line 1: .*edge_index"),
        ("a b c d\nb c\nc d e\n", 'line 2: .*format="adjlist"'),
        ("person,friend\na,b\nb,c\n", "line 1: .* headings or ids"),
        ("user1,friend1\na,b\nb,c\n", "line 1: .* headings or ids"),
        ("Zahler,Empfänger\nAnn,Bo\nBo,Cy\n", "line 1: .* headings or ids"),
        ("Zahler Empfänger\nann bo\nbo cy\n", "line 1: .* headings or ids"),
        ("mentor mentee\nann bo\nbo cy\n", "line 1: .* headings or ids"),
        ("person\tfriend\nann\tbo\nbo\tcy\n", "line 1: .* headings or ids"),
        ("source,target\nfoo,bar\n1,2\n2,3\n", "line 2: the id 'foo'"),
        ("u v\nv w\n", "line 1: .* like the ids"),
        ("node1 node2\nnode3 node4\n", "line 1: .* like the ids"),
        ("from,to\na,b\nfrom,to\nb,c\n", "line 1: .* stands again"),
        ("from,to\n#ai,ml\nml,go\n", "line 2: is this a remark"),
        ("order,from,to\n#1,1,2\n2,2,3\n", "line 2: is this a remark"),
        ("#ai,#ml\n", "all blank or remarks"),
        ("4 4\n0 1\n1 2\n2 3\n3 0\n", "line 1: .* counts of vertices and edges"),
        ("0,1,1\n1,0,1\n1,1,0\n", "adjacency matrix"),
        ("a -> b\nb -> c\n", r"line 1: .*columns=\(0, 2\)"),
        ("(0, 1)\n(1, 2)\n", "line 1: .* without brackets"),
        ("# Nodes: 3 Edges: 3\n1 2\n2 3\n", 'declares 3 edges, but 2 follow.*format="unchecked"'),
        ("% sym unweighted\n% 1 3 3\n1 2\n2 3\n", "declares 1 edges, but 2 follow"),
        ("# Nodes: 3 Edges: 99999999999\n1 2\n", "limit"),
        ("1 2\n".encode("utf-16"), "not UTF-8"),
        ("", "empty"),
    ],
)
def test_refusals_name_the_file_and_the_cause(contents, message, write):
    with pytest.raises(gpm.InputError, match=rf"graph\.txt.*{message}"):
        gpm.load(write(contents))


@pytest.mark.parametrize("seed", range(60))
def test_random_tables(seed, write, edges_of, monkeypatch):
    """Any dialect, cut into blocks anywhere, gives back its pairs; and a short row is found on its own line."""
    rng = random.Random(seed)
    monkeypatch.setattr(text, "BLOCK", rng.choice([1, 50, 2**20]))
    ids = rng.choice(
        [range(9), [3, -7, 2**31, 10**18], ["1", "2", "3", "4", "04"], ["Ann Lee", 'O"B', "a,b;c", "Zoë", "NA", "007"]]
    )
    pairs = [(rng.choice(ids), rng.choice(ids)) for _ in range(40)]
    header = ["source", "target", *rng.sample(["weight", "note", "day"], rng.randrange(4))]
    rng.shuffle(header)
    saved = io.StringIO(newline="")
    end = rng.choice(["\n", "\r\n", "\r"])
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    table = csv.DictWriter(
        saved, header, extrasaction="ignore", delimiter=rng.choice("\t;|, "), lineterminator=end, quoting=quoting
    )
    table.writeheader()
    for u, v in pairs:
        note = rng.choice(["x", "one, two", f"two{end}lines"])
        table.writerow({"source": u, "target": v, "weight": rng.random(), "note": note, "day": "2024-01-05"})
        saved.write(rng.choice(["", "", "", end, f"# remark{end}"]))

    graph = gpm.load(write(saved.getvalue()), directed=True)
    assert edges_of(graph) == {(u, v) for u, v in pairs if u != v}
    assert graph.num_edges + sum(graph.dropped) == len(pairs)
    with pytest.raises(gpm.InputError, match=f"line {saved.getvalue().count(end) + 1}: expected"):
        gpm.load(write(saved.getvalue() + "1"))


@pytest.mark.parametrize("gap", ["", " "])  # Arrow splits the first, and the csv module the second.
def test_what_stands_in_quotes_stays(tmp_path, gap):
    (path := tmp_path / "names.csv").write_text(f'source,target\nab,{gap}"d, ""e"""\n"a\nb",c\n')
    assert gpm.load(path).ids.tolist() == ["a\nb", "ab", "c", 'd, "e"']
