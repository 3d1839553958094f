import itertools

import igraph
import networkx as nx
import pytest

import gpm
from gpm.patterns import names
from gpm.patterns.symmetry import automorphisms, break_symmetry, canonical


@pytest.mark.parametrize(
    ("name", "graph"),
    [
        ("clique6", nx.complete_graph(6)),
        ("cycle7", nx.cycle_graph(7)),
        ("path10", nx.path_graph(10)),
        ("star4", nx.star_graph(4)),
        ("wheel5", nx.wheel_graph(6)),
        ("house", nx.house_graph()),
        ("bull", nx.bull_graph()),
        ("diamond", nx.diamond_graph()),
        ("k23", nx.complete_bipartite_graph(2, 3)),
        ("prism", nx.circular_ladder_graph(3)),
        ("tadpole", nx.tadpole_graph(3, 2)),
        ("k6e", nx.complete_multipartite_graph(1, 1, 1, 1, 2)),
    ],
)
def test_names(name, graph):
    assert nx.is_isomorphic(nx.Graph(gpm.pattern(name).edges), graph)


@pytest.mark.parametrize(("size", "shapes"), [(3, 2), (4, 6), (5, 21), (6, 112)])
def test_the_motifs_are_all_the_shapes(size, shapes):
    motifs = names.motifs(size).values()
    assert len(motifs) == len(set(map(canonical, motifs))) == shapes and {motif.size for motif in motifs} == {size}


@pytest.mark.parametrize("name", ["prism", "sun3", "wheel5", "k23", "cycle6", "house"])
def test_symmetry_breaking_lets_one_embedding_through(name):
    pattern = gpm.pattern(name)
    less, factor = break_symmetry(pattern, range(pattern.size))
    images = igraph.Graph(pattern.edges).get_automorphisms_vf2()
    assert factor == automorphisms(pattern) == len(images)
    for ranks in itertools.islice(itertools.permutations(range(pattern.size)), 0, None, 7):
        assert sum(all(ranks[image[u]] < ranks[image[v]] for u, v in less) for image in images) == 1


def test_a_pattern_from_a_file(tmp_path):
    (path := tmp_path / "my pattern.txt").write_text("# a tailed triangle\n1 2\n2 3\n1 3\n3 4\n")
    assert canonical(gpm.pattern(path)) == canonical(gpm.pattern("tailed_triangle"))


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("clique11", "limit of 10"),
        ("star10", "limit of 10"),
        ("clique999999999999", "limit of 10"),
        (nx.path_graph(11), "limit of 10"),
        ("cycle2", "smallest is cycle3"),
        ("hose", "the names are"),
        ("0-1,1-2", "list of pairs"),
        ([(0, 1), (2, 3)], "connected"),
        ([(0, 1), (1, 1)], "loop"),
        ([], "at least one edge"),
    ],
)
def test_refusals(source, message):
    with pytest.raises(gpm.InputError, match=message):
        gpm.pattern(source)


def test_labels_raise_the_limit():
    assert gpm.pattern(nx.path_graph(32), labels=range(32)).size == 32
    with pytest.raises(gpm.InputError, match="32 with vertex labels"):
        gpm.pattern(nx.path_graph(33), labels=range(33))


def test_a_plan_says_what_it_reuses():
    graph = gpm.load("kron-6")
    assert "[kept]" in gpm.explain(graph, "k6e", plan={"reuse": "path"})
    assert "[from the table]" in gpm.explain(graph, "prism")
    assert "the walks of three steps" in gpm.explain(graph, "house")
    assert gpm.explain(graph, "wheel4").startswith("in a bit matrix")
