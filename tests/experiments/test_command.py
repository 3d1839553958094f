"""Single jobs: what is printed, written and refused."""

import csv
import subprocess
import sys
from itertools import combinations
from pathlib import Path

import networkx as nx
import pyarrow.parquet as pq
import pytest
import torch

import gpm
from gpm.errors import GpmError
from gpm.experiments.cli import command

CONF = Path(gpm.__file__).parent / "conf"
NAMES = ["=A1", "Ana María", 'say "hi"', "x,y", "zed"]
EDGES = [*combinations(NAMES[:4], 2), ("x,y", "zed")]


@pytest.fixture
def named():
    with Path("named.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("source", "target"), *EDGES])
    return "data=named.csv"


def rows(path, separator):
    with Path(path).open(newline="") as file:
        return list(csv.reader(file, delimiter=separator))


def test_help_lists_tasks_and_presets_without_torch():
    code = (
        "import sys, gpm.experiments.command as c; c.main(['--help']); assert not {'torch', 'hydra'} & {*sys.modules}"
    )
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    for path in [*CONF.glob("task/*.yaml"), *CONF.glob("experiment/*.yaml")]:
        assert any(line.split()[:1] == [path.stem] and len(line.split()) > 2 for line in printed.splitlines())


def test_the_bare_command_counts_cliques_and_says_where():
    done = subprocess.run([sys.executable, "-m", "gpm"], capture_output=True, text=True, check=True)
    graph = nx.Graph(gpm.load("kron-7").edges.tolist())
    fours = {four for clique in nx.find_cliques(graph) for four in combinations(sorted(clique), 4)}
    assert f"answer    {len(fours):,}" in done.stdout
    assert ("interpreting" in done.stderr) != torch.cuda.is_available()
    assert len(done.stderr.splitlines()) == 1
    assert len(list(Path("results/runs/wandb").glob("offline-run-*"))) == 1


def test_a_job_prints_its_input_plan_and_phases_and_stores_no_path(run, tmp_path):
    path = tmp_path / "é, a ${b} (1).txt"
    path.write_text("1 2\n2 3\n1 3\n3 3\n1 2\n3 2\n")
    done = run("task=triangles", f"data={path}", "plan.order=degeneracy", f"results={tmp_path}/results")
    assert "1 loops, 1 repeats, 1 reversed" in done.out
    assert "order=degeneracy" in done.out
    (record,) = done.records
    assert (record.answer, record.plan["order"], record.settings["data"]) == (1, "degeneracy", path.name)
    assert {"read", "order"} <= record.phases.keys()
    assert str(tmp_path) not in record.to_json()


def test_a_sweep_tells_commas_in_a_name_from_commas_between_names(run):
    Path("a, b.txt").write_text("1 2\n")
    done = run("-m", "task=triangles", "data=kron-4,a, b.txt", "repeats=0")
    assert [record.settings["data"] for record in done.records] == ["kron-4", "a, b.txt"]


def test_a_plain_job_is_computed_once_each_time(run, tricks):
    for calls in (1, 2):
        assert run(*tricks[1:-1]).succeeded
        assert len(Path("calls.txt").read_text().splitlines()) == calls


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("task=clique", "there is no task 'clique'; choose from"),
        ("experiment=nothing", "there is no experiment 'nothing'"),
        ("experiment=order size=huge", "size must be one of"),
        ("experiment=suite jobs=[skies]", "the suite has no job 'skies'"),
        ("task=triangles task.k=3", "there is no setting 'task.k'"),
        ("task.k=3,4", "add -m"),
        ("task.k=0", "k must be a whole number"),
        ("graph.txt", "write KEY=VALUE"),
        ("data=absent.txt", "absent.txt"),
        ("plan.subwarp=3", "plan.subwarp must be one of"),
        ("task=core-numbers plan.order=degree", "plan.order has no effect"),
        ("solver=igraph plan.order=degree", "plan.order has no effect"),
        ("solver=torch-sparse", "cannot do cliques"),
        ("solver=command", "solver.run"),
        ("--experimental-rerun=config.pickle", "would unpickle"),
        ("repeats=-1", "repeats must be"),
        ("output=out.xls", "output must end in"),
        ("-m report.figure=pie", "report.figure takes"),
        ("checkpoint_seconds=0", "checkpoint_seconds must be"),
        ("task=core-numbers checkpoint=kept", "task=core-numbers cannot keep a checkpoint"),
        ("task=list-cliques task.limit=1 checkpoint=kept", "with a limit"),
        ("-m task.k=3,4 checkpoint=kept", "two jobs would write kept"),
        ("size=smoke", "name one with experiment"),
        ("report.figure=bars", "only a sweep has a report"),
        ("overwrite=1", "overwrite must be true or false"),
        ("read.directed=no", "directed must be true or false"),
        ("task=skyline read.directed=true", "read settings do not fit the task skyline"),
        ("task=labels read.labels=kinds.csv", "unexpected keyword argument 'labels'"),
        ("task=skyline task.sense={Größe:max,price}", "write {COLUMN:VALUE"),
        ("task=motifs task.size=2 solver=igraph", "3 to 6 vertices"),
        ("task=ppr task.batches=3", "it belongs to task=ppr-replay or ppr-window"),
        ("task=estimate task.pattern=triangle task.dense=false", "task.dense has no effect"),
        ("solver=igraph counters=true", "counters has no effect on solver=igraph"),
        ("-m solver=igraph plan.subwarp=1,2", "plan.subwarp has no effect on solver=igraph"),
        ("task=ppr-window total=true", "total has no effect on task=ppr-window"),
        ("-m retry=true,false", "retry is the same for all jobs"),
        ("-m name=a,b", "name is the same for all jobs"),
        ("-m experiment=order size=smoke graphs=kron-3,kron-4", "sweeping graphs has no effect"),
        ("+repeat=5", "repeat is no setting of gpm"),
        ("hydra.job.chdir=true", "hydra.job.chdir has no effect"),
        ("logger=offline +logger.id=mine", "logger.id cannot be set"),
        ("gpus=2", "torchrun spreads one job"),
        ("-m gpus=[0,1]", "gpus must be all or how many"),
        ("gpus=all hydra/launcher=slurm", "choose one of"),
    ],
)
def test_a_mistake_gets_one_line(run, arguments, message):
    with pytest.raises(GpmError, match=message.replace(".", r"\.")) as error:
        run(*arguments.split())
    assert "\n" not in str(error.value)
    assert not list(Path().glob("results/*/records/*"))


def test_a_new_setting_may_feed_another(run):
    (record,) = run("+shape=3", "task.k=${shape}", "data=kron-4").records
    assert record.settings["task.k"] == 3


def test_a_presets_settings_can_be_shown(run):
    assert "hub_matrix: false" in run("-m", "experiment=intersect", "--cfg", "job").out


def test_a_mistake_exits_with_its_message():
    with pytest.raises(SystemExit, match="gpm: there is no task 'nothing'"):
        command.main(["task=nothing"])


def test_an_unexpected_answer_fails(run):
    done = run("task=triangles", "data=kron-4", "expect=1")
    assert not done.succeeded
    assert "the expected answer is 1" in done.out


def test_a_catalogue_graph_is_held_against_its_published_count(run):
    Path("com-amazon").write_text("1 2\n2 3\n1 3\n")
    assert "the published answer is 667129" in run("task=triangles", "data=com-amazon").out


def test_values_are_written_in_the_users_ids(run, named):
    assert "top:" in run("task=triangles", "task.per=vertex", named, "output=vertex.tsv").out
    header, *lines = rows("vertex.tsv", "\t")
    assert header == ["vertex", "triangles"]
    assert {name: int(count) for name, count in lines} == nx.triangles(nx.Graph(EDGES))

    run("task=triangles", "task.per=edge", named, "output=edge.parquet")
    written = {(row["source"], row["target"]): row["triangles"] for row in pq.read_table("edge.parquet").to_pylist()}
    assert written == dict.fromkeys(EDGES, 2) | {("x,y", "zed"): 0}

    run("task=orbits", named, "output=orbits.csv")
    header, *lines = rows("orbits.csv", ",")
    assert header[::15] == ["vertex", "orbits_14"]
    assert {line[0]: int(line[4]) for line in lines[1:]}.items() <= nx.triangles(nx.Graph(EDGES)).items()

    run("task=truss-numbers", named, "output=truss.parquet")
    written = {
        (row["source"], row["target"]): row["truss_numbers"] for row in pq.read_table("truss.parquet").to_pylist()
    }
    assert written == dict.fromkeys(EDGES, 4) | {("x,y", "zed"): 2}

    run("task=core-numbers", named, "output=cores.csv")
    assert rows("cores.csv", ",")[1:] == [["'=A1", "3"], *([name, "3"] for name in NAMES[1:4]), ["zed", "1"]]


def test_anchors_choices_of_labels_and_many_graphs(run):
    Path("two.txt").write_text("1 2\n2 3\n1 3\n4 5\n5 6\n")
    Path("kinds.txt").write_text("1 a\n2 a\n3 a\n4 b\n5 b\n6 b\n")
    data = "data=two.txt", "read.labels=kinds.txt"
    narrowed = "task.labels=[[a,b],'*']", "task.anchors={0:[1,2,4]}"
    run("task=list-subgraphs", "task.pattern=path2", *narrowed, *data, "output=edges.txt")
    assert sorted(map(sorted, rows("edges.txt", " "))) == [["1", "2"], ["1", "3"], ["2", "3"], ["4", "5"]]

    run("task=motifs-by-graph", "task.size=3", *data, "output=motifs.csv")
    assert rows("motifs.csv", ",") == [["graph", "path3", "triangle"], ["a", "0", "1"], ["b", "1", "0"]]


def test_cliques_are_listed_as_text_and_parquet(run, named):
    run("task=list-cliques", "task.k=3", named, "output=three.txt")
    assert sorted(map(tuple, rows("three.txt", " "))) == list(combinations(NAMES[:4], 3))

    run("task=list-maximal-cliques", named, "output=maximal.parquet")
    assert sorted(pq.read_table("maximal.parquet")["vertices"].to_pylist()) == [NAMES[:4], NAMES[3:]]

    run("task=list-cliques", "task.k=5", named, "output=none.parquet")
    assert len(pq.read_table("none.parquet")) == 0

    assert "answer    7" in run("task=list-cliques", "task.k=3", "task.limit=7", "data=kron-4", "output=seven.csv").out
    assert [len(line) for line in rows("seven.csv", ",")] == [3] * 8


def test_profiles_and_the_maximum_clique(run, named):
    run("task=clique-profile", named, "output=profile.csv")
    assert Path("profile.csv").read_text() == "size,count\n1,5\n2,7\n3,4\n4,1\n"
    assert run("task=maximal-clique-profile", named).records[-1].answer == {"2": 1, "4": 1}
    assert "vertices: " + " ".join(NAMES[:4]) in run("task=maximum-clique", named).out


def test_no_file_is_replaced_unasked(run, named):
    Path("kept.txt").write_text("mine")
    with pytest.raises(GpmError, match="add overwrite=true"):
        run("task=core-numbers", named, "output=kept.txt")
    with pytest.raises(GpmError, match="is the input"):
        run("task=core-numbers", named, "output=named.csv", "overwrite=true")
    with pytest.raises(GpmError, match="is the input"):
        run("task=list-subgraphs", named, "read.labels=kept.txt", "output=kept.txt", "overwrite=true")
    with pytest.raises(GpmError, match="k must be"):
        run("task=list-cliques", "task.k=0", named, "output=kept.txt", "overwrite=true")
    assert Path("kept.txt").read_text() == "mine"
    run("task=core-numbers", named, "output=kept.txt", "overwrite=true")
    assert Path("kept.txt").read_text().startswith("vertex core_numbers\n")


@pytest.mark.parametrize(("root", "start"), [("task.source=ann", "ann"), ("task.source=9", "9")])
def test_ppr_scores_the_whole_graph(run, root, start):
    graph = nx.Graph([*combinations(["ann", "bo", "cy"], 2), ("cy", "9"), ("9", "dee")])
    Path("graph.csv").write_text("source,target\n" + "".join(f"{u},{v}\n" for u, v in graph.edges))
    run("task=ppr", "data=graph.csv", root, "task.alpha=0.5", "task.eps=1e-4", "output=scores.csv")
    scores = {name: float(score) for name, score in rows("scores.csv", ",")[1:]}
    assert scores == pytest.approx(nx.pagerank(graph, 0.5, {start: 1}), abs=1e-3)


def test_warnings_are_printed_and_stored_for_every_job(run):
    Path("edge.txt").write_text("1 2\n")
    done = run("task=labels", "data=edge.txt")
    assert "warning   some labels oscillate" in done.out
    swept = run("-m", "task=labels", "data=edge.txt", "plan.pack=true,false", "repeats=1", "report.figure=none")
    assert [len(record.warnings) for record in swept.records] == [1, 1, 1]
    assert swept.out.count("warning: some labels oscillate") == 2


@pytest.mark.parametrize("code", ["\x1b[2J", "\x9b2J", "\u202e"])
@pytest.mark.parametrize("mode", [[], ["-m", "repeats=0", "report.figure=none"]], ids=["job", "sweep"])
def test_control_characters_do_not_reach_the_terminal(run, code, mode):
    Path(f"{code}graph.csv").write_text(f"source,target\n{code}ann,bo\n")
    done = run(*mode, "task=maximum-clique", f"data={code}graph.csv")
    assert done.succeeded and code not in done.out + done.err
    assert f"{ascii(code)[1:-1]}graph.csv" in done.out


def test_control_characters_in_an_error_are_spelt_out(monkeypatch):
    monkeypatch.setattr(command, "run", lambda *_: gpm.load("\x1b[2J.txt"))
    with pytest.raises(SystemExit, match=r"^gpm: \\x1b\[2J.txt"):
        command.main([])


def test_folders_named_like_settings_are_no_config_groups(run):
    for name in ("data", "results", "output", "jobs"):
        Path(name).mkdir()
    Path("data/notes.yaml").write_text("about: my graphs\n")
    Path("data/k4.txt").write_text("".join(f"{u} {v}\n" for u, v in combinations(range(4), 2)))
    assert run("--config-dir", ".", "data=data/k4.txt", "results=results", "output=output/a.csv", "expect=1").succeeded
    assert run("--config-dir", ".", "experiment=suite", "jobs=skyline", "fetch=true").succeeded


def test_a_skyline_prints_and_writes_whole_rows(run):
    Path("hotels.csv").write_text('"name, full";price;rating\n=Ritz;200,5;5\nInn;90;3\nDump;-1e2;1\nPit;95;2\n')
    done = run("task=skyline", "data=hotels.csv", "task.sense={price:min,rating:max}", "output=best.csv")
    assert "3 rows" in done.out and "Inn" in done.out and "Pit" not in done.out
    assert Path("best.csv").read_text() == '"name, full",price,rating\n\'=Ritz,"200,5",5\nInn,90,3\nDump,-1e2,1\n'
    assert (
        "the skylines have 3 at k=2"
        in run("task=skyline", "data=hotels.csv", "task.sense={price:min,rating:max}", "task.k=1").out
    )
    assert "skyline_dominators" in run("task=skyline", "data=anti-50-3", "task.top=4").out
    assert "rows by level" in run("task=skyline-levels", "data=anti-50-3").out


def test_losers_are_written_beside_their_dominators(run):
    Path("flats.csv").write_text("name,city,Größe\nA,x,5\nB,x,\nC,y,1\nD,y,2\n")
    asked = "data=flats.csv", "task.sense={Größe:max}", "task.missing={Größe:worst}", "task.by=city"
    run("task=dominated-by", *asked, "output=lost.csv")
    assert Path("lost.csv").read_text().splitlines()[1:] == ['B,x,"",A,x,5', "C,y,1,D,y,2"]
    assert "2 rows" in run("task=skyline", *asked).out


def test_a_core_is_written_as_an_edge_list(run):
    Path("paid.csv").write_text("from,to\na,b\nb,c\nc,a\nc,d\n")
    run("task=k-core", "data=paid.csv", "read.directed=true", "output=core.csv")
    assert Path("core.csv").read_text() == "source,target\na,b\nb,c\nc,a\n"
    assert "answer    0 edges" in run("task=k-core", "task.k=3", "data=paid.csv").out


def test_columns_with_accents_and_brackets_can_be_named(run):
    Path("flats.csv").write_text("name,Größe,price (EUR)\na,50,900\nb,60,800\nc,70,850\n")
    assert "2 rows" in run("task=skyline", "data=flats.csv", "task.sense={Größe:max, 'price (EUR)':min}").out
    weighted = ["task.sense={Größe:max,price (EUR):min}", "task.weights={Größe:2,price (EUR):0.5}", "task.threshold=2"]
    assert "1 rows" in run("task=skyline", "data=flats.csv", *weighted).out
    Path("paid.csv").write_text("Zahler,Empfänger,Betrag\na,b,1\nb,c,2\nc,a,3\n")
    assert "answer    1" in run("task=triangles", "data=paid.csv", "read.columns=[Zahler,Empfänger]").out
    assert "answer    1" in run("task=triangles", "data=paid.csv", "read.columns=[Zahler,'Empfänger']").out


def test_communities_have_the_users_names_also_from_a_compressed_file(run):
    gpm.load([*combinations(["ann", "bo", "cy"], 2), *combinations("wxyz", 2)]).compress().save("graph.npz")
    done = run("task=labels", "data=graph.npz", "output=labels.csv")
    assert "2 communities; the largest: w (4), ann (3)" in done.out
    assert [label for _, label in rows("labels.csv", ",")[1:]] == ["ann"] * 3 + ["w"] * 4
    assert "raise task.room" in run("task=labels-streamed", "data=graph.npz", "task.room=0.0001").out
    with pytest.raises(GpmError, match="serves only label propagation"):
        run("task=triangles", "data=graph.npz")
    with pytest.raises(GpmError, match="igraph cannot read a compressed graph"):
        run("task=modularity", "data=graph.npz", "solver=igraph")
