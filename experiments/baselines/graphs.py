"""Graph libraries as solvers: igraph, NetworKit, NetworkX and PyTorch's sparse matrices."""

import warnings
from collections import Counter
from collections.abc import Iterator
from itertools import chain, takewhile
from typing import Any

import numpy as np
import torch
from torch import Tensor

import gpm
from gpm.experiments.job import Job
from gpm.experiments.solvers import Unavailable
from gpm.experiments.tasks.sampling import draw_queries
from gpm.graph.graph import Graph
from gpm.patterns import names
from gpm.patterns.pattern import Pattern


class Igraph:
    def __init__(self, graph: Graph, job: Job) -> None:
        import igraph

        self.source, self.graph = graph, igraph.Graph(n=graph.num_vertices, edges=_edges(graph))
        if job.task.name == "queries":
            self.workload = draw_queries(graph, **job.task.arguments)

    def triangles(self, per: str | None = None) -> int | Tensor:
        if per not in (None, "vertex"):
            raise Unavailable("igraph counts triangles in all or per vertex")
        # Local transitivity counts the triangles at each vertex without listing them.
        degrees = np.array(self.graph.degree(), dtype=float)
        closed = np.array(self.graph.transitivity_local_undirected(mode="zero")) * degrees * (degrees - 1) / 2
        return torch.from_numpy(closed.round()).long() if per else int(closed.round().sum()) // 3

    def cliques(self, k: int) -> int:
        return len(self.graph.cliques(k, k))

    def maximal_cliques(self, min_size: int) -> int:
        return len(self.graph.maximal_cliques(min_size))

    def list_maximal_cliques(self, min_size: int) -> Iterator["gpm.Cliques"]:
        cliques = self.graph.maximal_cliques(min_size)
        places = np.fromiter(chain.from_iterable(map(sorted, cliques)), dtype=np.int64)
        yield gpm.Cliques(np.cumsum([0, *map(len, cliques)]), self.source.ids[places])

    def subgraphs(self, pattern: Any) -> int:
        if not (pattern := gpm.pattern(pattern)).plain:
            raise Unavailable("this baseline takes patterns without labels")
        shape = self._of(pattern)
        return self.graph.count_subisomorphisms_vf2(shape) // shape.count_automorphisms()

    def motifs(self, size: int) -> dict[str, int]:
        motifs, counts = names.motifs(size), self.graph.motifs_randesu(size)
        return {name: int(counts[self._of(motif).isoclass()]) for name, motif in motifs.items()}

    def queries(self, walk: int, labels: int, queries: int) -> int:
        graph, drawn = self.workload.data, self.workload.arguments["queries"]
        assert graph._labels
        colours, code_of = graph._labels.codes.tolist(), graph._labels.code_of
        return sum(
            self.graph.count_subisomorphisms_vf2(self._of(query), colours, [code_of[x] for x in query.labels or ()])
            for query in drawn
        )

    def _of(self, pattern: Pattern) -> Any:
        return type(self.graph)(list(pattern.edges))

    def maximum_clique(self) -> int:
        return self.graph.clique_number()

    def core_numbers(self) -> Tensor:
        return torch.tensor(self.graph.coreness(), dtype=torch.long)

    def modularity(self, rounds: int) -> float:
        """igraph's label propagation has no limit on rounds: it runs until no vertex would change."""
        return self.graph.community_label_propagation().modularity


class Networkit:
    def __init__(self, graph: Graph, job: Job) -> None:
        import networkit

        self.package = networkit
        self.graph = networkit.Graph(graph.num_vertices)
        self.graph.addEdges(tuple(np.ascontiguousarray(_edges(graph).T, dtype=np.uint64)))
        self.graph.indexEdges()

    def triangles(self) -> int:
        return int(sum(self.package.sparsification.TriangleEdgeScore(self.graph).run().scores())) // 3

    def maximal_cliques(self, min_size: int) -> int:
        cliques = self.package.clique.MaximalCliques(self.graph).run().getCliques()
        return sum(len(clique) >= min_size for clique in cliques)

    def core_numbers(self) -> Tensor:
        return torch.tensor(self.package.centrality.CoreDecomposition(self.graph).run().scores()).long()

    def modularity(self, rounds: int) -> float:
        found = self.package.community.PLP(self.graph, maxIterations=rounds).run().getPartition()
        return self.package.community.Modularity().getQuality(found, self.graph)


class Networkx:
    def __init__(self, graph: Graph, job: Job) -> None:
        import networkx

        self.package = networkx
        self.graph = networkx.empty_graph(graph.num_vertices)
        self.graph.add_edges_from(_edges(graph).tolist())

    def triangles(self) -> int:
        return sum(self.package.triangles(self.graph).values()) // 3

    def cliques(self, k: int) -> int:
        sizes = map(len, self.package.enumerate_all_cliques(self.graph))  # They come smallest first.
        return Counter(takewhile(lambda size: size <= k, sizes))[k]

    def maximal_cliques(self, min_size: int) -> int:
        return sum(len(clique) >= min_size for clique in self.package.find_cliques(self.graph))

    def core_numbers(self) -> Tensor:
        return torch.tensor(list(self.package.core_number(self.graph).values()), dtype=torch.long)


class TorchSparse:
    """The sum of (L @ L) * L, where L holds each edge once, pointing to the end of higher degree."""

    def __init__(self, graph: Graph, job: Job) -> None:
        _check_undirected(graph)
        rank = graph._degrees.argsort(stable=True).argsort()
        ends = rank[graph._edges.long()].sort(dim=1).values.T
        ones = torch.ones(graph.num_edges, dtype=torch.float64, device=graph.device)
        with torch.sparse.check_sparse_tensor_invariants():
            self.lower = torch.sparse_coo_tensor(ends, ones, (graph.num_vertices,) * 2).coalesce()

    def triangles(self) -> int:
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # It warns that sparse support is in beta.
            return int((torch.sparse.mm(self.lower, self.lower) * self.lower).sum())


def _edges(graph: Graph) -> np.ndarray:
    _check_undirected(graph)
    return graph._edges.cpu().numpy()


def _check_undirected(graph: Graph) -> None:
    if graph.directed:
        raise Unavailable("this baseline takes undirected graphs")
