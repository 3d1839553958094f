"""Seeded labels and queries, so that any graph can be a workload for labelled matching."""

import random
from dataclasses import replace

import torch

from gpm.errors import InputError, whole_number
from gpm.graph.generators import random32
from gpm.graph.graph import Graph, check_graph, check_undirected
from gpm.graph.labels import Labels
from gpm.graph.order import order_by, ranked_csr
from gpm.patterns.pattern import Pattern, check_size
from gpm.runtime.context import Context

WALKS, STEPS_PER_VERTEX = 100, 100  # A walk that starts in a small component is given up.


def with_random_labels(graph: Graph, count: int, seed: int = 0) -> Graph:
    """The graph, with each vertex given one of the labels 0 to count - 1."""
    check_graph(graph, "labels")
    count, places = whole_number("count", count, 1), torch.arange(graph.num_vertices, device=graph.device)
    codes = (random32(places, whole_number("seed", seed, 0)) % count).int()
    return replace(graph, _labels=Labels(codes, {code: code for code in range(count)}), _indexes={})


def random_query(graph: Graph, size: int, seed: int = 0, dense: bool = True) -> Pattern:
    """The first `size` vertices of a random walk, with their labels, so that there is at least one match.

    A dense query has all the edges among them, and a sparse one only those that the walk took.
    """
    check_undirected(graph, "random queries")
    check_size(size := whole_number("size", size, 2), labelled=graph._labels is not None)
    context = Context.begin(graph.device)
    lists, rng = ranked_csr(graph, "degree", False, context).csr, random.Random(whole_number("seed", seed, 0))

    def neighbours(rank: int) -> torch.Tensor:
        return lists.items[slice(*lists.ptr[rank : rank + 2].tolist())]

    for _ in range(WALKS * bool(graph.num_edges)):
        at = int(torch.searchsorted(lists.ptr, rng.randrange(len(lists.items)), right=True)) - 1
        places, edges = {at: 0}, set()
        for _ in range(STEPS_PER_VERTEX * size):
            others = neighbours(at)
            at, before = int(others[rng.randrange(len(others))]), at
            edges.add((places[before], places.setdefault(at, len(places))))
            if len(places) == size:
                if dense:
                    edges = {(places[u], places[v]) for u in places for v in neighbours(u).tolist() if v in places}
                return _labelled(graph, order_by(graph, "degree", context).vertices[list(places)], edges)
    raise InputError(f"no random walk reached {size} vertices; the graph's components may be smaller than that")


def _labelled(graph: Graph, vertices: torch.Tensor, edges: set[tuple[int, int]]) -> Pattern:
    labels = None
    if graph._labels is not None:
        values = list(graph._labels.code_of)
        labels = tuple(values[code] for code in graph._labels.codes[vertices].tolist())
    return Pattern(
        tuple(range(len(vertices))), tuple(sorted({(min(edge), max(edge)) for edge in edges})), labels=labels
    )
