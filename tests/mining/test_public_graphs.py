"""Public graphs against answers from other programs: all of them on a GPU, and the small ones anywhere."""

import pytest
from reference import numbered, public

import gpm


@pytest.mark.parametrize("most_edges", [22_000, pytest.param(None, marks=pytest.mark.gpu)])
def test_triangles_4_cliques_and_degeneracy(data_dir, answers, most_edges):
    for name, graph, known in public(data_dir, answers, most_edges):
        counts = numbered(known.get("clique_counts") or known["clique_counts_partial"])
        assert gpm.count_triangles(graph) == known["triangles"], name
        assert gpm.count_cliques(graph, 4) == counts[4], name
        assert int(gpm.core_numbers(graph).max()) == known["degeneracy"], name


@pytest.mark.parametrize("most_edges", [750, pytest.param(None, marks=pytest.mark.gpu)])
def test_profiles_and_maximal_cliques(data_dir, answers, most_edges):
    for name, graph, known in public(data_dir, answers, most_edges):
        profile, maximal = gpm.clique_profile(graph), gpm.maximal_clique_profile(graph)
        if "clique_counts" in known:
            assert profile == numbered(known["clique_counts"]), name
        else:
            assert profile.items() >= numbered(known["clique_counts_partial"]).items(), name
        assert sum(maximal.values()) == known["maximal_cliques"], name
        if "maximal_cliques_by_size" in known:
            assert maximal == numbered(known["maximal_cliques_by_size"]), name
        assert len(gpm.maximum_clique(graph)) == max(profile) == max(maximal), name
