"""Other programs, as solvers. The constructor converts the graph, untimed; a method named after a task is timed."""

import re
import subprocess
import tempfile
import warnings
from collections import Counter
from collections.abc import Iterator
from itertools import chain, takewhile
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

import gpm
from gpm.errors import InputError
from gpm.experiments.clock import TimeLimit
from gpm.experiments.job import Job
from gpm.experiments.sampling import labelled_queries
from gpm.experiments.solvers import SelfTimed, Unavailable
from gpm.graph.graph import Graph
from gpm.patterns import names
from gpm.patterns.pattern import Pattern

UNITS = {"s": 1.0, "ms": 1e-3, "us": 1e-6}


class Igraph:
    def __init__(self, graph: Graph, job: Job) -> None:
        import igraph

        self.source, self.graph = graph, igraph.Graph(n=graph.num_vertices, edges=_edges(graph))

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
        graph, drawn = labelled_queries(self.source, walk, labels, queries)
        assert graph.labels
        colours, code_of = graph.labels.codes.tolist(), graph.labels.code_of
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
        """Its propagation has no limit on rounds: it runs until no vertex would change."""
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
        sizes = map(len, self.package.enumerate_all_cliques(self.graph))  # these ascend
        return Counter(takewhile(lambda size: size <= k, sizes))[k]

    def maximal_cliques(self, min_size: int) -> int:
        return sum(len(clique) >= min_size for clique in self.package.find_cliques(self.graph))

    def core_numbers(self) -> Tensor:
        return torch.tensor(list(self.package.core_number(self.graph).values()), dtype=torch.long)


class TorchSparse:
    """The sum of (L @ L) * L, where L holds each edge once, pointing to the end of higher degree."""

    def __init__(self, graph: Graph, job: Job) -> None:
        _check_undirected(graph)
        rank = graph.degrees.argsort(stable=True).argsort()
        ends = rank[graph.edges.long()].sort(dim=1).values.T
        ones = torch.ones(graph.num_edges, dtype=torch.float64, device=graph.device)
        with torch.sparse.check_sparse_tensor_invariants():
            self.lower = torch.sparse_coo_tensor(ends, ones, (graph.num_vertices,) * 2).coalesce()

    def triangles(self) -> int:
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # "sparse support is in beta"
            return int((torch.sparse.mm(self.lower, self.lower) * self.lower).sum())


class Command:
    """An external program, whose answer and time are read from what it prints."""

    def __init__(self, graph: Graph, job: Job, run: list[str], answer: str, unit: str, time: str | None = None) -> None:
        if not isinstance(run, list) or not run or unit not in UNITS:
            raise InputError(f"solver.run must be a list of arguments, and solver.unit one of {', '.join(UNITS)}")
        self.run, self.unit, self.limit = run, UNITS[unit], job.timing.time_limit
        self.answer, self.time = _pattern(answer), time and _pattern(time)
        self.folder = tempfile.TemporaryDirectory(prefix="gpm-")
        edges = Path(self.folder.name, "edges.txt")
        self.fields = {"edges": edges, "data": job.data, "vertices": graph.num_vertices, "task": job.task.name}
        if any("{edges}" in str(word) for word in run):
            np.savetxt(edges, graph.edges.cpu().numpy(), fmt="%d")

    def __enter__(self) -> None:
        pass

    def __exit__(self, *error: object) -> None:
        self.folder.cleanup()

    def __call__(self, **arguments: Any) -> SelfTimed:
        fields = self.fields | arguments
        words = [re.sub(r"\{(\w+)\}", lambda key: str(fields.get(key[1], key[0])), str(word)) for word in self.run]
        try:
            done = subprocess.run(words, capture_output=True, text=True, errors="replace", timeout=self.limit)
        except subprocess.TimeoutExpired as error:
            raise TimeLimit(self.limit) from error
        except FileNotFoundError as error:
            raise Unavailable(f"{words[0]} is not installed") from error
        printed = done.stdout + done.stderr
        if done.returncode:
            raise InputError(f"{words[0]} exited with {done.returncode}: {printed.strip().rpartition(chr(10))[2]}")
        seconds = _find(self.time, printed, float) * self.unit if self.time else None
        return SelfTimed(_find(self.answer, printed, int), seconds)


def _pattern(text: str) -> re.Pattern[str]:
    try:
        pattern = re.compile(text, re.MULTILINE)
    except re.error as error:
        raise InputError(f"{text!r} is not a regular expression: {error}") from error
    if pattern.groups != 1:
        raise InputError(f"{text!r} needs one group in parentheses, around the number")
    return pattern


def _find(pattern: re.Pattern[str], printed: str, kind: type) -> Any:
    try:
        return kind(pattern.findall(printed)[-1].replace(",", ""))
    except (IndexError, ValueError) as error:
        raise InputError(f"the program printed no number that matches {pattern.pattern!r}") from error


def _edges(graph: Graph) -> np.ndarray:
    _check_undirected(graph)
    return graph.edges.cpu().numpy()


def _check_undirected(graph: Graph) -> None:
    if graph.directed:
        raise Unavailable("this baseline takes undirected graphs")
