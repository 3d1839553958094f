"""NetworkX's functions, with NetworkX's results. See docs/networkx.md.

NetworkX imports this module to ask `should_run`, so PyTorch is imported only when a graph is worth it.
"""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sized
from functools import cache
from inspect import Signature, signature
from itertools import accumulate, count, islice
from math import comb
from typing import Any

import networkx as nx
import numpy as np

import gpm
from gpm.networkx import FUNCTIONS
from gpm.networkx.converted import Converted

Cores = Mapping[Hashable, int]

FEWEST_EDGES = 100_000  # NetworkX is done with a smaller graph before PyTorch has been imported.
FEWEST_NODES = 0.1  # NetworkX reads only the surroundings of the nodes that it is asked about, and gpm the whole graph.
UNSUPPORTED = {
    "clustering": "weight",
    "average_clustering": "weight",
    "find_cliques": "nodes",
    "all_triangles": "nbunch",
}


def convert_from_nx(graph: nx.Graph, **_: Any) -> Converted:
    return Converted(graph)


def convert_to_nx(result: Any, *, name: str | None = None) -> Any:
    return result.source if isinstance(result, Converted) else result


def can_run(name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool | str:
    """True, or the reason to decline."""
    if name not in FUNCTIONS:
        return False
    try:
        given = _signature(name).bind(*args, **kwargs).arguments
    except TypeError as error:
        return f"gpm's {name} does not take these arguments: {error}"
    if name == "pagerank":
        return True
    directed = name == "triadic_census"
    if given["G"].is_directed() != directed or given["G"].is_multigraph():
        return f"gpm's {name} takes only simple, {'directed' if directed else 'undirected'} graphs"
    if name in UNSUPPORTED and given.get(UNSUPPORTED[name]) is not None:
        return f"gpm's {name} does not take {UNSUPPORTED[name]}="
    return True


def should_run(name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool | str:
    """True, or why NetworkX would be faster. It is not asked about a call that names the backend."""
    given = _signature(name).bind_partial(*args, **kwargs).arguments
    graph, nodes = convert_to_nx(given["G"]), given.get("nodes", given.get("nodelist"))
    if given.get("core_number") is not None:
        return "the core numbers are known already"
    if nodes is not None and (nodes in graph or (isinstance(nodes, Sized) and len(nodes) < FEWEST_NODES * len(graph))):
        return "the call is about few of the graph's nodes"
    # Counting all the edges would walk all the nodes of a large graph.
    if not any(ends >= 2 * FEWEST_EDGES for ends in accumulate(degree for _, degree in graph.degree)):
        return f"the graph has fewer than {FEWEST_EDGES:,} edges"
    from gpm.runtime import device

    return "there is no GPU that gpm can use" if device.INTERPRETED else True


@cache
def _signature(name: str) -> Signature:
    return signature(globals()[name])


def triangles(G: Converted, nodes: Any = None) -> Any:
    G = G.current()
    return G.at(G.triangles, nodes)


def clustering(G: Converted, nodes: Any = None, weight: None = None) -> Any:
    G = G.current()
    return G.at(G.clustering, nodes)


def average_clustering(G: Converted, nodes: Any = None, weight: None = None, count_zeros: bool = True) -> float:
    shares = [share for share in clustering(G, nodes).values() if count_zeros or share]
    return float(sum(shares) / len(shares))


def square_clustering(G: Converted, nodes: Any = None) -> Any:
    G = G.current()
    return G.at(G.square_clustering, nodes)


def transitivity(G: Converted) -> float:
    G = G.current()
    closed, degrees = gpm.count_triangles(G.graph), G.graph.degrees.long()
    return 6 * closed / int((degrees * (degrees - 1)).sum()) if closed else 0


def all_triangles(G: Converted, nbunch: None = None) -> Iterator[tuple[Hashable, ...]]:
    G = G.current()
    for batch in gpm.list_cliques(G.graph, 3):
        yield from map(tuple, G.nodes[batch].tolist())


def generalized_degree(G: Converted, nodes: Any = None) -> Any:
    G = G.current()
    counts, size = gpm.count_triangles(G.graph, per="edge"), len(G.source)
    keys, edges = (G.graph._edges.long() * size + counts[:, None]).unique(return_counts=True)
    degrees: list[Counter[int]] = [Counter() for _ in range(size)]
    for key, number in zip(keys.tolist(), edges.tolist(), strict=True):
        degrees[key // size][key % size] = number
    return G.at(degrees, nodes)


def triadic_census(G: Converted, nodelist: Any = None) -> dict[str, int]:
    """The triads that hold a node of `nodelist` are all but those among the other nodes."""
    G = G.current()
    if nodelist is None:
        return _census(G.graph)
    if len(listed := set(G.source.nbunch_iter(nodelist))) != len(nodelist):
        raise ValueError("nodelist includes duplicate nodes or nodes not in G")
    others = _census(G.graph.subgraph(np.array([node not in listed for node in G.source], dtype=bool)))
    return {name: number - others[name] for name, number in _census(G.graph).items()}


def _census(graph: "gpm.Graph") -> dict[str, int]:
    """All 16 triads. A tied pair makes one with each other vertex, and a triad's name begins with its tied pairs."""
    connected, size = gpm.count_motifs(graph, 3), graph.num_vertices
    mutual = graph.num_edges - graph.underlying().num_edges
    counts = {
        name: pairs * (size - 2) - sum(int(triad[digit]) * number for triad, number in connected.items())
        for name, digit, pairs in (("012", 1, graph.num_edges - 2 * mutual), ("102", 0, mutual))
    } | connected
    return {"003": comb(size, 3) - sum(counts.values())} | counts


def core_number(G: Converted) -> dict[Hashable, int]:
    G = G.current()
    return dict(G.at(gpm.core_numbers(G.without_loops()).tolist(), None))


def k_core(G: Converted, k: int | None = None, core_number: Cores | None = None) -> nx.Graph:
    cores = _cores(G, core_number)
    k = max(cores.values()) if k is None else k
    return G.source.subgraph(node for node in cores if cores[node] >= k).copy()


def k_shell(G: Converted, k: int | None = None, core_number: Cores | None = None) -> nx.Graph:
    cores = _cores(G, core_number)
    k = max(cores.values()) if k is None else k
    return G.source.subgraph(node for node in cores if cores[node] == k).copy()


def k_crust(G: Converted, k: int | None = None, core_number: Cores | None = None) -> nx.Graph:
    cores = _cores(G, core_number)
    k = max(cores.values()) - 1 if k is None else k
    return G.source.subgraph(node for node in cores if cores[node] <= k).copy()


def k_corona(G: Converted, k: int | None, core_number: Cores | None = None) -> nx.Graph:
    cores, source = _cores(G, core_number), G.source
    k = max(cores.values()) if k is None else k
    shell = (node for node in cores if cores[node] == k)
    return source.subgraph(node for node in shell if sum(cores[other] >= k for other in source[node]) == k).copy()


def _cores(G: Converted, given: Cores | None) -> Cores:
    return core_number(G) if given is None else given


def k_truss(G: Converted, k: int) -> nx.Graph:
    """The k-truss lies within the (k - 1)-core."""
    G = G.current()
    graph = G.without_loops()
    graph = graph.subgraph(gpm.core_numbers(graph) >= max(k - 1, 1))
    graph = graph.edge_subgraph(gpm.truss_numbers(graph) >= k)
    nodes = G.nodes[graph.ids]
    truss = G.source.subgraph(nodes.tolist()).copy()
    edges = {frozenset(ends) for ends in nodes[graph._edges.cpu().numpy()].tolist()}
    truss.remove_edges_from([edge for edge in truss.edges if frozenset(edge) not in edges])
    return truss


def onion_layers(G: Converted) -> dict[Hashable, int]:
    """The layers are the waves in which the peeling for core numbers removes the vertices."""
    from gpm.graph.order import peeled
    from gpm.runtime.context import Context
    from gpm.runtime.device import launching_on

    G = G.current()
    graph = G.without_loops("contains self loops").on_device()
    with launching_on(graph.device):
        waves = peeled(graph, Context.begin(graph.device))[1]
    return dict(G.at((waves.unique(return_inverse=True)[1] + 1).tolist(), None))


def find_cliques(G: Converted, nodes: None = None) -> Iterator[list[Hashable]]:
    G = G.current()
    for batch in gpm.list_maximal_cliques(G.graph):
        yield from (clique.tolist() for clique in gpm.Cliques(batch.offsets, G.nodes[batch.vertices]))


def enumerate_all_cliques(G: Converted) -> Iterator[list[Hashable]]:
    """In NetworkX's order: by size, and then by the order of the nodes."""
    G = G.current()
    for size in count(1):
        if not (batches := list(gpm.list_cliques(G.graph, size))):
            return
        cliques = np.concatenate(batches)
        yield from map(np.ndarray.tolist, G.nodes[cliques[np.lexsort(cliques.T[::-1])]])


def pagerank(
    G: Converted,
    alpha: float = 0.85,
    personalization: Mapping[Hashable, float] | None = None,
    max_iter: int = 100,
    tol: float = 1e-6,
    nstart: Mapping[Hashable, float] | None = None,
    weight: Hashable = "weight",
    dangling: Mapping[Hashable, float] | None = None,
) -> dict[Hashable, float]:
    """It stops by NetworkX's rule, and so after the same iteration."""
    import torch

    from gpm.analytics.ppr.pagerank import Walk

    G = G.current()
    if not len(G.source):
        return {}

    def shares(by_node: Mapping[Hashable, float] | None) -> torch.Tensor:
        values = [1 if by_node is None else by_node.get(node, 0) for node in G.source]
        if not (total := sum(values)):
            raise ZeroDivisionError("the values of the nodes add up to zero")
        return torch.tensor(values, dtype=torch.float64, device=G.graph.device) / total

    # An attribute can change without NetworkX dropping the conversion, so the weights are read in each call.
    edges = ((*edge, 1) for edge in G.source.edges()) if weight is None else G.source.edges(data=weight, default=1)
    weights = np.fromiter((value for _, _, value in edges), dtype=np.float64)
    if (weights < 0).any():
        raise NotImplementedError("gpm's pagerank takes no negative weights")
    walk = Walk(G.graph, np.column_stack((G.ends, weights)))
    jump = shares(personalization)
    steps = walk.iterate(shares(nstart), jump, jump if dangling is None else shares(dangling), alpha)
    for before, scores in islice(steps, max(max_iter, 0)):
        if torch.dist(before, scores, 1) < len(G.source) * tol:
            return dict(zip(G.source, scores.tolist(), strict=True))
    raise nx.PowerIterationFailedConvergence(max_iter)
