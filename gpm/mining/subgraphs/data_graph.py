"""The data graph as a pattern search sees it: the symmetric CSR by degree, with directions and labels beside it.

Symmetry is broken towards higher ranks, so that a search starts from short lists.
"""

from collections.abc import Hashable

import torch
from torch import Tensor

from gpm.errors import InputError
from gpm.graph.graph import Graph
from gpm.graph.labels import pair_keys
from gpm.graph.order import order_by, peeled
from gpm.kernels.graph.csr import owners
from gpm.kernels.mining import support
from gpm.mining.cliques import counting as cliques
from gpm.mining.engine.prepared import PreparedGraph
from gpm.patterns.costs import Scale
from gpm.patterns.labels import accepted_codes
from gpm.runtime.device import to_device
from gpm.runtime.plan import Plan
from gpm.runtime.trace import uncounted

CODE_BITS = support.CODE_BITS.value  # Of each of the two codes in an item's arc labels. The code 0 is no arc.
LABELLING_BYTES = 80  # For an edge: its copy in the underlying graph, and the peak of making `arc_labels`.


def core(prepared: PreparedGraph, degree: int) -> PreparedGraph:
    """The graph with only the edges of its `degree`-core, outside which no pattern of that least degree matches."""
    graph = prepared.graph

    def build() -> Graph:
        return Graph(graph._edges[(peeled(graph, prepared.context)[0] >= degree)[graph._edges].all(1)], graph._names)

    return prepared.of_subgraph(graph.index(("core", degree), build))


def most_degree(prepared: PreparedGraph) -> int:
    return prepared.ranked(oriented=False).longest


def typical_degree(prepared: PreparedGraph) -> float:
    """The mean degree of the vertex at the end of a random edge."""
    graph = prepared.graph

    def measure() -> float:
        order_by(graph, "degree", prepared.context)  # For a graph on the host, this counts the degrees on the device.
        return int(graph._degrees.long().square().sum()) / max(2 * graph.num_edges, 1)

    return graph.index("typical degree", measure)


def scale_of(prepared: PreparedGraph, roughly: bool = False) -> Scale:
    """The graph's size and typical degree; unless `roughly` or on the host, also its hubs and its triangles."""
    graph, degree = prepared.graph, typical_degree(prepared)

    def measure() -> tuple[float, int]:
        ptr, items, _ = prepared.ranked(oriented=False).csr
        degrees, last = ptr.diff(), torch.arange(1, 3, dtype=ptr.dtype, device=ptr.device)[:, None]
        largest = degrees[items[(ptr[1:] - last).clamp(min=0)]] * (degrees >= last)
        with uncounted():
            triangles = cliques.count(3, Plan(), prepared, prepared.context.unshared().subtask())
        return max(degree - int(largest.sum()) / len(items), 1.0), triangles

    if roughly or not (graph.num_edges and prepared.resident):
        return Scale.of(graph.num_vertices, graph.num_edges, degree)
    return Scale.of(graph.num_vertices, graph.num_edges, degree, *graph.index("hubs and triangles", measure))


def most_at_a_vertex(prepared: PreparedGraph, size: int) -> int:
    """A bound on the embeddings of a pattern of this size that hold one vertex."""
    return size * most_degree(prepared) ** (size - 1)


class ArcNumbers:
    """Finds arcs in a flat table that has two values for each oriented edge: from its lower rank, and back."""

    def __init__(self, prepared: PreparedGraph) -> None:
        ptr, items, _ = prepared.ranked(oriented=True).csr
        self.keys = pair_keys(owners(ptr, len(items)), items)

    def of(self, u: Tensor, v: Tensor) -> Tensor:
        return 2 * torch.searchsorted(self.keys, pair_keys(u.minimum(v), u.maximum(v))) + (u > v)


def with_label(prepared: PreparedGraph, demand: Hashable) -> Tensor:
    """Whether the label of each rank meets a demand."""
    labels = prepared.source._labels
    assert labels is not None
    codes = labels.codes[prepared.order.vertices]
    return torch.isin(codes, to_device(accepted_codes(demand, labels.code_of), codes.dtype, codes.device))


def arc_codes(graph: Graph, demand: Hashable) -> list[int]:
    """The codes of the arcs whose labels meet a demand."""
    if demand is None or graph._edge_labels is None:
        return [1]
    return [1 + code for code in accepted_codes(demand, graph._edge_labels.code_of)]


def meets(graph: Graph, codes: Tensor, demand: Hashable) -> Tensor:
    """Whether some arcs, given by their codes, meet a demand."""
    return torch.isin(codes, to_device(arc_codes(graph, demand), codes.dtype, codes.device))


def codes_between(prepared: PreparedGraph, u: Tensor, v: Tensor) -> Tensor:
    """The codes of some arcs of a graph with edge labels, given by the ranks of their ends."""
    graph = prepared.source
    assert graph._edge_labels is not None
    first, second = (prepared.places_of(ranks.to(graph.device)) for ranks in (u, v))
    keys = pair_keys(*((first, second) if graph.directed else (first.minimum(second), first.maximum(second))))
    edges = torch.searchsorted(graph.index("edge keys", lambda: pair_keys(*graph._edges.T)), keys)
    return (graph._edge_labels.codes[edges] + 1).to(u.device)


def arc_labels(prepared: PreparedGraph, labelled: bool) -> Tensor:
    """For each item of the symmetric CSR, the codes of the arcs to it and from it, where the graph lies."""
    graph, base = prepared.source, prepared.graph

    def build() -> Tensor:
        codes = torch.ones_like(graph._edges[:, 0])
        if labelled and graph._edge_labels is not None:
            if len(graph._edge_labels.code_of) > (most := 2**CODE_BITS - 2):
                raise InputError(
                    f"{len(graph._edge_labels.code_of):,} different edge labels are past the limit of {most:,}"
                )
            codes = graph._edge_labels.codes + 1
        ranks = prepared.order.ranks
        ends, (u, v) = ranks[base._edges], ranks[graph._edges].T
        keys = torch.unique(pair_keys(ends.view(-1), ends.flip(1).view(-1)))
        both = codes | codes << CODE_BITS
        result = codes.new_zeros(len(keys))
        result.index_add_(0, torch.searchsorted(keys, pair_keys(u, v)), codes if graph.directed else both)
        return result.index_add_(
            0, torch.searchsorted(keys, pair_keys(v, u)), codes << CODE_BITS if graph.directed else both
        )

    with prepared.context.phase("index"):
        return graph.index(("arc labels", labelled), build)
