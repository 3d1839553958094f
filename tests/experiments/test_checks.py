"""What vouches for a sweep's answers, the user's extensions, and the combinations that a sweep skips."""

import re
from pathlib import Path

import networkx as nx
import pytest

import gpm
from gpm.analytics.labels import Rule, check_rule
from gpm.errors import GpmError
from gpm.experiments.cli import config
from gpm.experiments.cli.arguments import invocations
from gpm.kernels.lanes import jit, tl

QUICK = ["-m", "data=kron-4", "repeats=0", "report.figure=none"]
EDGES = """
    import time

    def task(graph, bug, plan=None):
        print(plan, file=open("calls.txt", "a"), flush=True)
        time.sleep(1 if bug == "slow" and not plan else 0)
        return graph.num_edges + (bug == "always" or (bug == "plans" and bool(plan)))

    def plain(graph):
        return len(graph.edges)
"""


def statuses(done):
    return [record.status for record in done.records]


@pytest.fixture
def module(request):
    """Save a module in mine/ under a name of its own, which stands for NAME in its source."""

    def save(source):
        name = re.sub(r"\W", "_", request.node.name)
        Path("mine").mkdir(exist_ok=True)
        Path(f"mine/{name}.py").write_text(source.replace("NAME", name))
        return name

    return save


def test_plans_and_the_default_plan_confirm_each_other(run):
    done = run(*QUICK, "task=triangles", "plan.order=degree,degeneracy")
    assert [record.checked for record in done.records] == [["plan.order=degeneracy"], ["the default plan"]]
    assert "2 jobs: 2 ok" in done.out


def test_the_default_plan_does_not_confirm_itself(run):
    done = run(*QUICK, "task=triangles")
    assert done.succeeded
    assert "1 jobs: 1 unchecked" in done.out and "Unchecked, 1 of 1 jobs" in done.out


@pytest.mark.parametrize(("bug", "status"), [("plans", "wrong"), ("always", "unchecked"), ("slow", "unchecked")])
def test_plans_that_share_a_bug_are_not_ok(run, own_task, bug, status):
    done = run(
        *QUICK, *own_task(EDGES, f"bug: {bug}"), "plan.subwarp=1,2", "time_limit=0.5", "output=${plan.subwarp}.txt"
    )
    assert statuses(done) == [status] * 2
    assert Path("calls.txt").read_text().count("None") == 1
    assert Path("1.txt").exists() == (status != "wrong")
    assert ("time limit" in done.out) == (bug == "slow")


def test_a_reference_vouches_for_a_task_or_stops_it(run, own_task):
    task = own_task(EDGES, "bug: none\n_reference_: test_a_reference_vouches_for_a_task_or_stops_it.plain")
    right, wrong = run(*QUICK, *task, "task.bug=none,always").records
    assert (right.status, wrong.status, wrong.answer) == ("ok", "wrong", None)
    assert f"but {gpm.load('kron-5').num_edges} with" in wrong.message


def test_an_order_has_parameters_and_counters(run, module):
    name = module(
        "import gpm\n"
        "def NAME(modulus=2):\n"
        "    def keys(graph):\n"
        "        gpm.add_counters(classes=modulus, degrees=graph.degrees)\n"
        "        return graph.degrees % modulus\n"
        "    return gpm.VertexOrder('NAME', keys)\n"
    )
    sweep = [*QUICK, "--config-dir", "mine", "task=triangles", f"plan.order={name},degree", "counters=true"]
    done = run(*sweep, "plan.order.modulus=3,5")
    graph = nx.Graph(gpm.load("kron-4").edges.tolist())
    assert statuses(done) == ["ok"] * 3
    assert {record.answer for record in done.records} == {sum(nx.triangles(graph).values()) // 3}
    assert [record.counters.get("classes") for record in done.records] == [3, 5, None]
    assert re.search(r": classes\n.*\nkron-4 +3 +5 ", done.out)
    assert done.records[0].counters["degrees"] == 2 * graph.number_of_edges()
    assert "plan.order.modulus=5 ->" in done.out
    sharing = run(
        *QUICK, "--config-dir", "mine", "task=triangles", f"plan.order={name}", "plan.warps=1,2", "check=false"
    )
    assert "2 jobs: 2 unchecked" in sharing.out
    assert "has no parameter 'modulo'; it has modulus" in run(*sweep, "plan.order.modulo=3").out
    with pytest.raises(GpmError, match="has no effect unless"):
        run(*QUICK, "plan.order.modulus=3")


def test_a_biased_estimator_is_caught_before_its_job_runs(run, module):
    name = module(
        "import torch\nimport gpm\n"
        "def NAME(guess=1):\n"
        "    return gpm.Estimator('NAME', lambda space, samples, generator: torch.full((samples,), guess))\n"
    )
    job = ["task=estimate", "task.pattern=triangle", "task.samples=64"]
    done = run(*QUICK, "--config-dir", "mine", *job, f"plan.estimator={name},alley", "plan.estimator.guess=7")
    assert statuses(done) == ["invalid", "unchecked"]
    assert "is biased" in done.out and "about 7 embeddings" in done.out


def test_estimates_are_measured_against_a_file_of_counts(run):
    Path("k4.graph").write_text("t 4 6\nv 0 0 3\nv 1 0 3\nv 2 0 3\nv 3 1 3\ne 0 1\ne 0 2\ne 0 3\ne 1 2\ne 1 3\ne 2 3\n")
    for name in "edge_right", "edge_wrong":
        Path(f"{name}.graph").write_text("t 2 1\nv 0 0 1\nv 1 1 1\ne 0 1\n")
    Path("counts.tsv").write_text("edge_right.graph\t3\nedge_wrong.graph\t12\n\nabsent.graph\t1\n")
    job = [*QUICK, "data=k4.graph", "task=q-error", "task.counts=counts.tsv", "task.samples=64", "counters=true"]
    job.remove("data=kron-4")
    edges, none = run(*job, "task.kind=edge,star", "task.error=0.1").records
    assert edges.answer == 2.5 and "lists no query with 'star'" in none.message
    assert [edges.counters[name] for name in ("coverage", "reached", "q_error_worst")] == [50, 50, 4]


def test_a_rule_with_a_parameter_is_held_to_its_contract(run, module):
    name = module(
        "import torch\nfrom gpm.analytics.labels import Rule\nfrom gpm.kernels.lanes import jit, tl\n"
        "@jit\ndef score(state, vertex, label, weight):\n    return weight * tl.load(state[0])\n"
        "def NAME(graph, sign=1):\n"
        "    return Rule(score=score, state=(torch.tensor([sign], device=graph.device),))\n"
    )
    done = run(
        *QUICK, "--config-dir", "mine", "task=labels", "task.rounds=1", f"task.rule={name}", "task.rule.sign=1,-1"
    )
    assert statuses(done) == ["unchecked", "invalid"]
    assert "must not fall" in done.out and not done.succeeded


@jit
def biased(state, vertex, label, weight):
    return 4 * weight + label % 7


@jit
def too_low(state, weight):
    return 4 * weight


@jit
def forgetful(state, vertex, label, round):
    return tl.where(round >= 5, vertex + 1 - 2 * (vertex % 2), label)


@pytest.mark.parametrize(
    ("rule", "promise"),
    [(Rule(score=biased, ceiling=too_low), "ceiling"), (Rule(announce=forgetful, depends="labels"), "only on labels")],
)
def test_a_rule_that_breaks_a_promise_is_refused(rule, promise):
    with pytest.raises(GpmError, match=promise):
        check_rule(lambda graph: rule)


def test_refused_combinations_are_skipped_but_mistakes_fail(run):
    sweep = [*QUICK, "task=triangles", "plan.intersect=shared"]
    done = run(*sweep, "plan.parallel=vertex,edge")
    assert done.succeeded and statuses(done) == ["skipped", "ok"]
    assert "vertex: skipped (plan.intersect=shared needs plan.parallel=edge)" in done.out
    assert not run(*sweep, "plan.parallel=vertex").succeeded
    assert "INVALID" in run(*sweep, "plan.parallel=vertx").out


def test_folders_and_globs_stand_for_their_files():
    def swept(*settings):
        (arguments,) = invocations(["-m", *settings])
        return [(job.data, job.task.arguments.get("pattern")) for job in config.compose(arguments).jobs]

    for name in "g 10.txt", "g 9.txt", "é,1.csv", ".hidden", "README.md", "deep/h.txt":
        Path("graphs", name).parent.mkdir(exist_ok=True)
        Path("graphs", name).touch()
    Path("kron-4").mkdir()
    Path("house").mkdir()
    names = ["graphs/g 9.txt", "graphs/g 10.txt", "graphs/é,1.csv"]
    assert [data for data, _ in swept("data=graphs,kron-4")] == [*names, "kron-4"]
    assert [data for data, _ in swept("data=**/*.txt")] == ["graphs/deep/h.txt", *names[:2]]
    assert [data for data, _ in swept("experiment=tune", "graphs=graphs/")] == names
    assert [found for _, found in swept("task=subgraphs", "task.pattern=house,graphs/*.csv")] == ["house", names[2]]
    with pytest.raises(GpmError, match="no file"):
        swept("data=graphs/*.mtx")
