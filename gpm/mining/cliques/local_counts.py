"""The k-cliques at each vertex, or at each edge.

Either method *credits* each member of a candidate set with the cliques of that set that hold it. The set's root is in
them all. For vertices, the sets are those of the total.

For edges, a root is a vertex r with a later neighbour v, and its candidates are all common neighbours that are later
than r. So a clique is found once for each vertex but its lowest. It is then credited to the edge from r to v, and to
the edges from v to higher vertices.
"""

from collections.abc import Iterator
from itertools import chain

import torch
from torch import Tensor

from gpm.errors import InputError
from gpm.graph.labels import pair_keys
from gpm.kernels.graph.csr import owners, starts_of
from gpm.mining.cliques import orientation, pivoting
from gpm.mining.cliques.pivoting import INT64_MAX
from gpm.mining.engine import frontier
from gpm.mining.engine.frontier import Batch, Intersector
from gpm.mining.engine.local_graphs import Credits
from gpm.mining.engine.prepared import PreparedGraph
from gpm.runtime import sharing
from gpm.runtime.context import Context


def count(prepared: PreparedGraph, k: int, per: str, context: Context) -> Tensor:
    """The counts, lined up with the graph's ids or edges. For edges k must be at least 4, and otherwise 3."""
    graph, repeats = prepared.graph, k - 1 if per == "edge" else 1
    method = pivoting if prepared.plan.method == "pivot" else orientation

    def check(found: int) -> int:
        if k * found > repeats * INT64_MAX:
            raise InputError(f"the {k}-cliques of all vertices add up past 2**63 - 1, the limit of a tensor of counts")
        return found

    def of_shard(own: Context) -> Tensor:
        """The counts, and then the number of cliques that were found in two halves, whose sums cannot wrap."""
        tally, found = (_AtEdges if per == "edge" else _AtVertices)(prepared), 0
        for credits in method.credits(prepared, _roots(prepared, k, per, own), k):
            found = check(found + credits.cliques)
            with own.phase("credit"):
                at_roots = starts_of(credits.counts, torch.int64)[credits.ptr].diff() // (k - credits.roots.shape[1])
                tally.add(credits, at_roots)
        tally.counts[-2], tally.counts[-1] = divmod(found, 2**32)
        return tally.counts

    counts = sharing.total(graph, (f"cliques per {per}", k, prepared.order_name), of_shard, context)
    high, low = counts[-2:].tolist()
    check(high * 2**32 + low)
    return counts[:-2] if per == "edge" else counts[prepared.order.ranks]


def _roots(prepared: PreparedGraph, k: int, per: str, context: Context) -> Iterator[Batch]:
    batches, both_ways = frontier.roots(prepared, context), Intersector(prepared, oriented=False)
    return batches if per == "vertex" else chain.from_iterable(both_ways.expand(each, k - 2) for each in batches)


class _AtVertices:
    """Counts by rank."""

    def __init__(self, prepared: PreparedGraph) -> None:
        self.counts = torch.zeros(prepared.graph.num_vertices + 2, dtype=torch.int64, device=prepared.graph.device)

    def add(self, credits: Credits, at_roots: Tensor) -> None:
        for vertices, counts in (credits.members, credits.counts), *((each, at_roots) for each in credits.roots.T):
            self.counts.index_add_(0, vertices.to(self.counts.device), counts.to(self.counts))


class _AtEdges:
    """Counts in the order of the graph's edges."""

    def __init__(self, prepared: PreparedGraph) -> None:
        self.prepared, self.keys = prepared, pair_keys(*prepared.graph._edges.T)
        self.counts = self.keys.new_zeros(len(self.keys) + 2)

    def add(self, credits: Credits, at_roots: Tensor) -> None:
        lowest, own, *others = credits.roots.T
        self._add(lowest, own, at_roots)
        for other in others:
            self._add(own, other, at_roots)
        self._add(own[owners(credits.ptr, len(credits.members))], credits.members, credits.counts)

    def _add(self, lower: Tensor, higher: Tensor, counts: Tensor) -> None:
        """Pairs that are not in that order are left out."""
        chosen = ((lower < higher) & (counts > 0)).nonzero()[:, 0]
        u, v = (self.prepared.places_of(ranks[chosen].to(self.keys.device)) for ranks in (lower, higher))
        edges = torch.searchsorted(self.keys, pair_keys(u.minimum(v), u.maximum(v)))
        self.counts.index_add_(0, edges, counts[chosen].to(self.counts))
