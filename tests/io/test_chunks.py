"""Loading in chunks and within a budget, against Python's sets."""

import errno
from unittest.mock import patch

import igraph
import numpy as np
import pandas as pd
import pytest
import torch

import gpm
from gpm.runtime import host

PAIRS = np.random.default_rng(0).integers(0, 40, (900, 2))


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize(("scale", "declared"), [(1, None), (1, 50), (-(2**40), None)])
@pytest.mark.parametrize("memory", [None, 10_000])
def test_chunks_give_the_whole_graph(directed, scale, declared, memory):
    pairs = PAIRS * scale
    chunks = [pairs[:2], pairs[2:2], torch.from_numpy(pairs[2:500]), pd.DataFrame(pairs[500:])]
    graph = gpm.load(iter(chunks), directed, declared, memory=memory)
    expected = {(u, v) if directed else (min(u, v), max(u, v)) for u, v in pairs.tolist() if u != v}
    assert list(map(tuple, graph.ids[graph.edges.cpu()].tolist())) == sorted(expected)
    whole = gpm.load(pairs, directed, declared)
    assert (graph.dropped, graph.fingerprint) == (whole.dropped, whole.fingerprint)


def test_an_iterator_of_pairs_is_still_read():
    assert gpm.load(iter([(0, 1), (1, 2)])).num_edges == 2
    assert gpm.load(iter([PAIRS[:0]])).num_vertices == gpm.load(iter([])).num_vertices == 0


@pytest.mark.parametrize(
    ("chunks", "options", "message"),
    [
        ([PAIRS, PAIRS.T], {}, "shape"),
        ([PAIRS.astype(str)], {}, "integers"),
        ([PAIRS], {"num_vertices": 5}, "an edge has the id"),
        ([PAIRS], {"labels": "kind"}, "no labels"),
        ([PAIRS], {"memory": 0}, "memory"),
    ],
)
def test_refusals(chunks, options, message):
    with pytest.raises(gpm.InputError, match=message):
        gpm.load(iter(chunks), **options)


def test_large_arrays_go_to_disk():
    with patch.object(host, "ON_DISK", 100), patch.object(host, "PINNED", 0):
        with patch("torch.from_file", wraps=torch.from_file) as mapped:
            count = gpm.count_triangles(gpm.load(PAIRS, memory=50_000), plan={"memory": 50_000})
        assert mapped.called and count == len(igraph.Graph(PAIRS.tolist()).simplify().cliques(3, 3))
        with (
            patch("os.posix_fallocate", side_effect=OSError(errno.ENOSPC, "No space left on device")),
            pytest.raises(gpm.BudgetError, match="No space left"),
        ):
            gpm.load(PAIRS, memory=50_000)


@pytest.mark.gpu
def test_loading_many_edges_among_few_ids_keeps_to_the_budget():
    chunks = (torch.randint(300, (100_000, 2)) for _ in range(50))
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    assert gpm.load(chunks, memory=10_000_000).num_edges == 300 * 299 // 2
    assert torch.cuda.max_memory_allocated() - before <= 10_000_000


@pytest.mark.gpu
def test_other_jobs_refuse_a_graph_on_the_host():
    graph = gpm.load(PAIRS, memory=10_000)
    assert graph.device.type == "cpu"
    for job in (
        gpm.core_numbers,
        gpm.Graph.compress,
        gpm.propagate_labels,
        lambda g: gpm.estimate_embeddings(g, "path3"),
    ):
        with pytest.raises(gpm.InputError, match="on the host"):
            job(graph)
    with pytest.raises(gpm.InputError, match="on the host"):
        gpm.DynamicPPR(graph, source=0)
