"""Checkpoints and teams, against igraph."""

import errno
import json
import os
import shutil
import subprocess
import sys
from itertools import pairwise
from pathlib import Path
from unittest.mock import patch

import igraph
import pytest
import reference
from reference import by_size, load, sorted_sets

import gpm
from gpm.patterns import names
from gpm.runtime import shards, sharing
from gpm.runtime.checkpoint import Checkpoint
from gpm.runtime.device import pick_device

GRAPH = reference.shuffled([igraph.Graph(1), reference.random_graph(20, 0.5, 2)], 2)


def rows(batches):
    return sorted(tuple(sorted(row.tolist())) for batch in batches for row in batch)


def embeddings(name):
    return GRAPH.count_subisomorphisms_vf2(igraph.Graph(names.named(name).edges))


JOBS = {
    "triangles per vertex": (lambda g: gpm.count_triangles(g, "vertex").tolist(), reference.per_vertex(GRAPH, 3)),
    "triangles per edge": (lambda g: int(gpm.count_triangles(g, "edge").sum()), 3 * len(GRAPH.cliques(3, 3))),
    "cliques": (lambda g: gpm.count_cliques(g, 4), len(GRAPH.cliques(4, 4))),
    "in blocks": (lambda g: gpm.count_cliques(g, 4, plan={"blocks": True}), len(GRAPH.cliques(4, 4))),
    "cliques per vertex": (lambda g: gpm.count_cliques(g, 4, "vertex").tolist(), reference.per_vertex(GRAPH, 4)),
    "profile": (gpm.clique_profile, by_size(GRAPH.cliques())),
    "maximal": (gpm.maximal_clique_profile, by_size(GRAPH.maximal_cliques())),
    "maximal list": (lambda g: rows(gpm.list_maximal_cliques(g)), sorted_sets(GRAPH.maximal_cliques())),
    "matches": (lambda g: rows(gpm.list_subgraphs(g, "triangle")), reference.cliques(GRAPH, 3)),
    "partitioned": (lambda g: gpm.count_embeddings(g, "triangle", plan={"partitions": 2}), embeddings("triangle")),
    **{
        name: (lambda g, n=name: gpm.count_embeddings(g, n), embeddings(name)) for name in ("house", "cycle5", "wheel4")
    },
}


def stopping_at(write, error):
    """Fail in the middle of writing a worker's progress for the `write`-th time."""
    original, calls = Checkpoint.write, []

    def failing(self, progress):
        calls.append(progress)
        with patch("os.fsync", side_effect=error if len(calls) == write else None):
            original(self, progress)

    return patch.object(Checkpoint, "write", failing)


@pytest.fixture
def few_shards():
    """Of one unit, of about half, and of the rest."""
    with patch.object(sharing, "GROWTH", 2000):
        yield


@pytest.mark.parametrize("size", [0, 5, 4096, 10_000])
def test_shards_share_out_the_roots(size):
    cuts = [0, 1, 17, 2000, 3100, shards.UNITS]
    roots = [shards.Shard(*ends).roots(size, pick_device(), min(size, 3)).tolist() for ends in pairwise(cuts)]
    assert all(each == sorted(each) for each in roots)
    assert sorted(root for each in roots for root in each) == list(range(3, size))


@pytest.mark.parametrize("job", JOBS)
def test_a_stopped_job_resumes(job, tmp_path, few_shards):
    call, expected = JOBS[job]
    with stopping_at(3, KeyboardInterrupt), pytest.raises(KeyboardInterrupt), gpm.checkpoint(tmp_path, 1e9):
        call(load(GRAPH))
    with gpm.checkpoint(tmp_path, 1e9) as saved:
        assert call(load(GRAPH)) == expected
    assert saved.resumed


@pytest.mark.parametrize("name", ["fan3", "star4"])
def test_the_edges_of_large_hubs_are_shared_out(name, tmp_path):
    plan = {"local_matrices": True}
    with (
        patch("gpm.mining.subgraphs.centres.MAX_NEIGHBOURS", 8),
        patch.object(sharing, "GROWTH", 2000),
        gpm.checkpoint(tmp_path, 1e9),
    ):
        assert gpm.count_embeddings(load(GRAPH), name, plan=plan) == embeddings(name)


def test_a_full_disk_leaves_the_last_checkpoint(tmp_path, few_shards):
    graph, full = load(GRAPH), OSError(errno.ENOSPC, "No space left on device")
    with stopping_at(3, full), pytest.raises(gpm.CheckpointError, match="No space left"), gpm.checkpoint(tmp_path, 1e9):
        gpm.count_triangles(graph)
    (stored,) = tmp_path.glob("*.np*")
    shutil.copy(stored, stored.with_stem(stored.stem + "0"))  # As from a second process, which must not count twice.
    with (
        patch.object(shards.Shard, "roots", autospec=True, side_effect=shards.Shard.roots) as roots,
        gpm.checkpoint(tmp_path, 1e9),
    ):
        assert gpm.count_triangles(graph) == len(GRAPH.cliques(3, 3))
    assert min(call.args[0].first for call in roots.call_args_list) == 2001


def test_other_jobs_and_damage_are_refused(tmp_path, few_shards):
    graph = load(GRAPH)
    with gpm.checkpoint(tmp_path, 1e9):
        gpm.count_triangles(graph)
        with pytest.raises(gpm.InputError, match="another query, 3-cliques"):
            gpm.count_cliques(graph, 4)
        with pytest.raises(gpm.InputError, match="another graph"):
            gpm.count_triangles(load(reference.shuffled([GRAPH], 5)))
        (stored,) = tmp_path.glob("*.npz")
        for plan in {"order": "degeneracy"}, {"partitions": 2}:
            with pytest.warns(UserWarning, match="starts again"):
                assert gpm.count_triangles(graph, plan=plan) == len(GRAPH.cliques(3, 3))
        stored.write_bytes(stored.read_bytes()[:-40])
        with pytest.raises(gpm.CheckpointError, match="damaged"):
            gpm.count_triangles(graph)


def test_a_checkpoint_of_format_1_resumes(tmp_path):
    """It holds half of the 4-cliques of kron-5. If this fails, stored checkpoints need a migration."""
    shutil.copytree(Path(__file__).parent / "checkpoint-1", tmp_path / "saved")
    graph = gpm.load("kron-5")
    with patch.object(sharing, "GROWTH", 4096), gpm.checkpoint(tmp_path / "saved", 1e9) as saved:
        assert gpm.count_cliques(graph, 4) == len(igraph.Graph(graph.edges.tolist()).cliques(4, 4))
    assert saved.resumed


WORKER = """
import json, sys, time, gpm
from gpm.runtime import sharing
from gpm.runtime.context import Context
sharing.SMALLEST_STAGE = 0.5
with gpm.team() as team:
    graph, own = gpm.load(json.loads(sys.argv[1])), {}
    total = lambda count: sharing.total(graph, (), count, Context.begin(graph.device))
    own["huge"] = total(lambda part: (part.shard.end - part.shard.first) * 3**12_000) == 4096 * 3**12_000
    own["vertices"] = gpm.count_triangles(graph, "vertex").tolist()
    own["listed"] = [row for batch in gpm.list_subgraphs(graph, "triangle") for row in batch.tolist()]
    own["limited"] = sum(map(len, gpm.list_subgraphs(graph, "triangle", limit=5)))
    for cause, call in {
        "differ": lambda: gpm.count_triangles(graph, plan={"order": ["degree", "degeneracy"][team.rank]}),
        "failed": lambda: total(lambda part: time.sleep(team.rank) or 1 // team.rank),
    }.items():
        try:
            team.gather(None), call()
        except Exception as error:
            own[cause] = str(error)
    everyone = team.gather(own)
    if team.rank == 0:
        print(json.dumps(everyone))
"""


def test_a_team_in_the_library(tmp_path):
    (tmp_path / "worker.py").write_text(WORKER)
    source = reference.random_graph(20, 0.5, 2)
    launch = ["-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1", "--nproc-per-node=2"]
    done = subprocess.run(
        [sys.executable, *launch, tmp_path / "worker.py", json.dumps(source.get_edgelist())],
        env=os.environ | {"GLOO_SOCKET_IFNAME": "lo", "PYTHONPATH": os.pathsep.join(sys.path)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    workers = json.loads(done.stdout.splitlines()[-1])
    assert sorted_sets(row for worker in workers for row in worker["listed"]) == reference.cliques(source, 3)
    assert [worker["limited"] for worker in workers] == [5, 0]
    for worker in workers:
        assert worker["huge"] and worker["vertices"] == reference.per_vertex(source, 3)
        assert "workers differ" in worker["differ"] and "by zero" in worker["failed"]


def test_a_listing_with_a_limit_leaves_the_folder_alone(tmp_path):
    with gpm.checkpoint(tmp_path):
        assert sum(map(len, gpm.list_cliques(load(GRAPH), 3, limit=1))) == 1
    assert not list(tmp_path.iterdir())
