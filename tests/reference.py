"""Test graphs, answers for them from igraph, and sets of plans."""

import itertools
import random
from collections import Counter
from functools import cache

import igraph
import pytest
import torch

import gpm
from gpm.runtime.device import pick_device

SUBWARPS = (1, 2, 4, 8, 16, 32)
INTERSECTIONS = ("merge", "binary", "hash", "bitmap")


def load(graph):
    """An igraph graph as a gpm graph with the same vertices."""
    pairs = torch.tensor(graph.get_edgelist(), dtype=torch.int64, device=pick_device()).view(-1, 2)
    return gpm.Graph.from_pairs(pairs, torch.arange(graph.vcount(), device=pairs.device))


def random_graph(size, density, seed):
    rng = random.Random(seed)
    return igraph.Graph(size, [pair for pair in itertools.combinations(range(size), 2) if rng.random() < density])


def join(first, second):
    """Both graphs, with every edge between them."""
    return igraph.disjoint_union([first.complementer(False), second.complementer(False)]).complementer(False)


def neighbourhoods_of(size, seed):
    """Vertices whose later neighbours number exactly `size` in either order, with cliques at both ends of them."""
    inner = random_graph(size, 0.04, seed) | igraph.Graph.Ring(size)
    inner.add_edges(itertools.combinations((0, 1, size // 2, size - 2, size - 1), 2))
    return join(igraph.Graph(size), inner.simplify())


def shuffled(parts, seed):
    """One graph of many, since each interpreted call has a fixed cost, with ids that say nothing."""
    graph = igraph.disjoint_union(parts)
    return graph.permute_vertices(random.Random(seed).sample(range(graph.vcount()), graph.vcount()))


@cache
def small(seed):
    """Isolated vertices, an edge, a star, a path, a complete graph and random graphs."""
    shapes = [igraph.Graph(2), igraph.Graph.Full(2), igraph.Graph.Star(9), igraph.Graph.Ring(7, circular=False)]
    randoms = [random_graph(size, density, seed) for size, density in ((12, 0.8), (16, 0.6), (24, 0.3))]
    return shuffled([*shapes, igraph.Graph.Full(8), *randoms], seed)


@cache
def zoo(seed):
    """`small`, and neighbourhoods on each side of one word and of two."""
    return shuffled([small(seed), *(neighbourhoods_of(size, seed) for size in (31, 32, 33, 64, 65))], seed)


@cache
def large():
    """`zoo`, and enough work for every lane and several rounds of a GPU."""
    return shuffled([zoo(0), random_graph(90, 0.6, 0), random_graph(700, 0.2, 0), neighbourhoods_of(140, 0)], 0)


def sorted_sets(cliques):
    return sorted(tuple(sorted(clique)) for clique in cliques)


def cliques(graph, k):
    return sorted_sets(graph.cliques(k, k))


def per_vertex(graph, k):
    counts = Counter(itertools.chain.from_iterable(graph.cliques(k, k)))
    return [counts[vertex] for vertex in range(graph.vcount())]


def per_edge(graph, k):
    counts = Counter(edge for clique in cliques(graph, k) for edge in itertools.combinations(clique, 2))
    return [counts[edge] for edge in sorted(graph.get_edgelist())]


def by_size(sets):
    return dict(sorted(Counter(map(len, sets)).items()))


def every_plan(**choices):
    return [dict(zip(choices, values, strict=True)) for values in itertools.product(*choices.values())]


def pairwise_plans(**choices):
    """A few plans in which every two values of different fields meet, picked greedily."""

    def pairs(plan):
        return set(itertools.combinations(plan.items(), 2))

    plans, picked = every_plan(**choices), []
    missing = set().union(*map(pairs, plans))
    while missing:
        picked.append(max(plans, key=lambda plan: len(pairs(plan) & missing)))
        missing -= pairs(picked[-1])
    return picked


def over(plans):
    """Run a test for each plan."""
    return pytest.mark.parametrize("plan", plans, ids=lambda plan: "-".join(f"{k}={v}" for k, v in plan.items()))


def public(data_dir, answers, most_edges=None):
    """The public graphs and their answers."""
    for name, known in answers.items():
        if most_edges is None or known["edges"] <= most_edges:
            yield name, gpm.load(data_dir / (known.get("file") or known["array"])), known


def numbered(counts):
    return {int(size): int(count) for size, count in counts.items()}
