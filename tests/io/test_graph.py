from unittest.mock import patch

import numpy as np
import pytest
import torch

import gpm
from gpm.graph import cleaning
from gpm.runtime.device import pick_device


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("chunk", [1, 7, 1000])
@pytest.mark.parametrize("spread", [1, -3, 10**16])
def test_cleaning_matches_sets(directed, chunk, spread, monkeypatch, edges_of):
    monkeypatch.setitem(cleaning.CHUNK, pick_device().type, chunk)
    rng = np.random.default_rng(chunk)
    for size in (0, 1, 7, 8, 120):
        pairs = rng.integers(0, 14, (size, 2)) * spread
        proper = [(u, v) for u, v in pairs.tolist() if u != v]
        simple = set(proper) if directed else {(min(pair), max(pair)) for pair in proper}
        before = pairs.copy()
        graph = gpm.load(pairs, directed=directed)
        assert edges_of(graph) == simple
        assert graph.edges.tolist() == sorted(graph.edges.tolist())
        assert graph.edges.is_contiguous()
        assert graph.ids.tolist() == sorted(set(pairs.flat))
        assert graph.dropped == (size - len(proper), len(proper) - len(set(proper)), len(set(proper)) - len(simple))
        assert np.array_equal(pairs, before)


def test_series_is_indexed_by_ids():
    graph = gpm.load([("b", "a"), ("b", "c")])
    assert graph.series(graph.degrees).to_dict() == {"a": 1, "b": 2, "c": 1}
    with pytest.raises(gpm.InputError, match="3 vertices"):
        graph.series(torch.zeros(2))
    with pytest.raises(gpm.InputError, match="index of its own"):
        graph.series(graph.series([1, 2, 3]).reset_index(drop=True))


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("flaw", [None, "repeat", "loop", "order", "reversed"])
@pytest.mark.parametrize("declared", [None, 70])
def test_sorted_pairs_need_no_sort(directed, flaw, declared, monkeypatch):
    monkeypatch.setattr(cleaning, "SAMPLE", 4)
    pairs = [(2 * u, 2 * v) for u in range(30) for v in range(u + 1, 32) if u * v % 5 < 2]
    pairs += {None: [], "repeat": pairs[-1:], "loop": [(64, 64)], "order": [(1, 3)], "reversed": [(64, 2)]}[flaw]
    expected = {pair if directed else tuple(sorted(pair)) for pair in pairs if pair[0] != pair[1]}
    with patch.object(cleaning, "_simplify", wraps=cleaning._simplify) as sort:
        graph = gpm.load(torch.tensor(pairs).T.contiguous(), directed, declared)
    assert sort.called == (flaw is not None and (flaw, directed) != ("reversed", True))
    assert list(map(tuple, graph.ids[graph.edges.cpu()].tolist())) == sorted(expected)
    assert graph.degrees.tolist() == [sum(vertex in pair for pair in expected) for vertex in graph.ids]
