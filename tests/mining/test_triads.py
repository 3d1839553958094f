"""The triad census, against NetworkX."""

from unittest.mock import patch

import networkx as nx
import pytest

import gpm
from gpm.mining.subgraphs import searching
from gpm.patterns import names
from gpm.runtime import sharing

DENSE = nx.gnp_random_graph(12, 0.4, seed=4, directed=True)


def census(source):
    return {name: count for name, count in nx.triadic_census(source).items() if name not in ("003", "012", "102")}


def test_the_names_are_those_of_networkx():
    assert list(names.TRIADS) == list(census(DENSE))
    for name, triad in names.triads().items():
        assert nx.is_isomorphic(nx.DiGraph(triad.edges), nx.triad_graph(name))
        assert gpm.pattern(name, directed=True) == triad


@pytest.mark.parametrize("plan", [None, {"memory": 12_000}])
def test_every_triad(plan):
    assert all(census(DENSE).values())
    with gpm.trace() as run:
        assert gpm.count_motifs(gpm.load(DENSE), 3, plan=plan) == census(DENSE)
    assert run.plan["blocks"] == bool(plan)


@pytest.mark.parametrize(
    ("source", "searches"),
    [
        (nx.tournament.random_tournament(7, seed=1), 1),
        (nx.DiGraph([(0, 1), (1, 0), (1, 2), (3, 1), (3, 3)]), 0),
        (nx.empty_graph(3, nx.DiGraph), 0),
        (nx.DiGraph(), 0),
    ],
)
def test_a_search_that_cannot_find_anything_is_skipped(source, searches):
    with patch.object(searching, "embeddings", wraps=searching.embeddings) as search:
        assert gpm.count_motifs(gpm.load(source), 3) == census(source)
    assert search.call_count == searches


@pytest.mark.gpu
@pytest.mark.parametrize("plan", [None, {"memory": 2_000_000}])
def test_a_larger_graph(plan, tmp_path):
    source = nx.compose(nx.DiGraph(nx.scale_free_graph(600, seed=1)), nx.gnp_random_graph(250, 0.3, 2, directed=True))
    source.remove_edges_from(list(nx.selfloop_edges(source)))
    with patch.object(sharing, "GROWTH", 2000), gpm.checkpoint(tmp_path, 1e9):
        assert gpm.count_motifs(gpm.load(source), 3, plan=plan) == census(source)


def test_what_is_refused():
    with pytest.raises(gpm.InputError, match="directed motifs have 3 vertices"):
        gpm.count_motifs(gpm.load(DENSE), 4)
    with pytest.raises(gpm.InputError, match="030T is directed"):
        gpm.count_subgraphs(gpm.load([(0, 1)]), "030T")
