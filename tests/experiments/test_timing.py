"""What is inside each of the three times, and which cases the suite runs."""

import json
from pathlib import Path

import pytest

from gpm.errors import GpmError
from gpm.experiments import rivals
from gpm.experiments.cli import config
from gpm.experiments.cli.arguments import invocations


def suite(*settings):
    (arguments,) = invocations(["experiment=suite", *settings])
    return config.compose(arguments).jobs


def test_search_keeps_the_order_repeat_keeps_all_and_total_keeps_nothing(run, own_task):
    task = own_task("""
        import json, gpm

        def task(graph):
            built = []
            for key in ("order", "test"), "hash table":
                graph.index(key, lambda: built.append(key[0]))
            print(json.dumps(built), file=open("built.txt", "a"), flush=True)
            return 0
    """)
    (record,) = run(*task, "data=kron-3", "repeats=2", "total=true").records
    built = [len(json.loads(line)) for line in Path("built.txt").read_text().splitlines()]
    assert built == [2, 1, 1, 0, 0, 2, 2]  # The first call, then two each of search, repeat and total.
    assert [len(times) for times in (record.search, record.repeat, record.total)] == [2, 2, 2]


def test_a_call_that_compiles_and_a_deferred_answer_are_in_no_sample(run, own_task):
    task = own_task("""
        import time
        from triton import knobs
        from gpm.experiments.solvers import Deferred

        calls = []

        def task(graph):
            calls.append(graph)
            if len(calls) == 2:
                knobs.runtime.kernel_load_start_hook(None, None, "kernel", {}, "")
                time.sleep(0.3)
                knobs.runtime.kernel_load_end_hook(None, None, "kernel", {}, "")
            return Deferred(lambda: time.sleep(0.3) or 7)
    """)
    (record,) = run(*task, "data=kron-3", "repeats=1").records
    assert record.answer == 7
    assert max(record.search + record.repeat) < 0.3


def test_a_patterns_file_is_found_by_name_and_read_before_the_calls(run, own_task, monkeypatch):
    Path("queries").mkdir()
    Path("queries/wedge.txt").write_text("0 1\n1 2\n")
    monkeypatch.setenv("GPM_DATA", "queries")
    preparing = "_prepare_: gpm.experiments.tasks.patterns.read_pattern\npattern: wedge.txt"
    task = own_task("def task(graph, pattern):\n    return str(pattern.edges)", preparing)
    (record,) = run(*task, "data=kron-3").records
    assert (record.answer, record.settings["task.pattern"]) == ("((0, 1), (1, 2))", "wedge.txt")


def test_a_case_that_does_not_finish_has_a_short_limit():
    limits = {job.task.name: job.timing.time_limit for job in suite("only=reactome", "jobs=[cliques,maximum-clique]")}
    assert limits == {"cliques": 60, "maximum-clique": 2}
    assert [job.timing.time_limit for job in suite("only=cycle6", "time_limit=9")] == [9]


def test_cases_are_chosen_by_graph_and_pattern():
    jobs = suite("jobs=subgraphs", "only=[loc-gowalla]", "skip=[wheel4,wheel5]")
    assert [(job.data, job.task.arguments["pattern"]) for job in jobs] == [
        ("loc-gowalla", pattern) for pattern in ("house", "cycle5")
    ]
    with pytest.raises(GpmError, match="called 'gowalla'"):
        suite("only=gowalla")


def test_each_job_of_the_suite_finds_its_own_case():
    firsts = {case.job: case for case in reversed(rivals.cases())}
    graphs = ",".join({case.settings["data"] for case in firsts.values()} - {"loc-gowalla"})
    for job in suite(f"only=[{graphs}]", "skip=[fb100-Cornell5,facebook_combined]") + suite("jobs=[ppr,labels]"):
        assert rivals.find(job.settings), job.settings
