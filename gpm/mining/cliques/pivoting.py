"""Cliques by pivoting (Jain and Seshadhri's Pivoter).

Each leaf of the search stands for the cliques made of its *held* vertices and any subset of its *pivots*. The device
counts the leaves by those two numbers, and Python's integers turn them into counts of any size.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from math import comb, prod

import torch
from torch import Tensor

from gpm.errors import InputError
from gpm.kernels.mining.steps import pivot
from gpm.kernels.mining.steps.step import Step
from gpm.mining.engine import dfs, frontier
from gpm.mining.engine.frontier import Intersector
from gpm.mining.engine.local_graphs import Builder, LocalGraphs
from gpm.mining.engine.prepared import PreparedGraph
from gpm.runtime import sharing
from gpm.runtime.context import Context
from gpm.runtime.memory import require

Tallies = Iterable[tuple[int, int, int]]
"""Numbers of held vertices and of pivots, each with a number of leaves that have them."""

INT64_MAX = 2**63 - 1


def count(prepared: PreparedGraph, k: int, context: Context) -> int:
    """The number of k-cliques, for k of at least 3."""
    about = ("cliques", k, prepared.order_name)
    return sharing.total(prepared.graph, about, lambda own: _cliques(_leaves(prepared, k, own), k), context)


def profile(prepared: PreparedGraph, context: Context) -> dict[int, int]:
    """The number of cliques of each size."""
    about = ("profile", prepared.order_name)
    counts = sharing.total(prepared.graph, about, lambda own: _sizes(_leaves(prepared, None, own)), context)
    counts[1] = prepared.graph.num_vertices
    return dict(sorted((+counts).items()))


def _sizes(found: Tallies) -> Counter[int]:
    """The coefficients of the sum of x^held (1 + x)^pivots, by Horner's rule. Single vertices are left out."""
    by_pivots: dict[int, list[tuple[int, int]]] = {}
    for held, pivots, leaves in found:
        by_pivots.setdefault(pivots, []).append((held, leaves))
    counts: list[int] = []
    for pivots in range(max(by_pivots, default=-1), -1, -1):
        counts = [own + lower for own, lower in zip([*counts, 0], [0, *counts], strict=True)]
        for held, leaves in by_pivots.get(pivots, ()):
            counts += [0] * (held + 1 - len(counts))
            counts[held] += leaves
    return Counter(dict(enumerate(counts[2:], start=2)))


def count_per_vertex(prepared: PreparedGraph, k: int, context: Context) -> Tensor:
    """The number of k-cliques at each vertex, for k of at least 3."""
    graph = prepared.graph

    def check(cliques: int) -> int:
        if k * cliques > INT64_MAX:
            raise InputError(f"the {k}-cliques of all vertices add up past 2**63 - 1, the limit of a tensor of counts")
        return cliques

    def of_shard(own: Context) -> Tensor:
        """The counts by rank, and then the number of cliques in two halves, whose sums cannot wrap."""
        ranks, cliques = torch.zeros(graph.num_vertices + 2, dtype=torch.int64, device=graph.device), 0
        for more in map(partial(_credit, k=k, ranks=ranks), _local_graphs(prepared, k, own)):
            cliques = check(cliques + more)
        ranks[-2], ranks[-1] = divmod(cliques, 2**32)
        return ranks

    ranks = sharing.total(graph, ("cliques per vertex", k, prepared.order_name), of_shard, context)
    check(int(ranks[-2]) * 2**32 + int(ranks[-1]))
    return ranks[prepared.order.ranks]


def _credit(local: LocalGraphs, k: int, ranks: Tensor) -> int:
    """Add a batch's cliques to their vertices, and return how many they are."""
    sets, layout = local.frontier, local.layout
    need, credits = k - sets.level, layout.starts.new_zeros(sets.size, dtype=torch.int64)
    device, home = credits.device, ranks.device

    def make_step(starts: Tensor, table: Tensor) -> Step:
        return pivot.crediting(starts, table, _binomials(layout.most_columns, need, device), credits)

    leaves = _search(local, make_step, k)
    matrix = local.repeat(torch.arange(len(layout.roots), device=device))
    ranks.index_add_(0, local.vertices(matrix, torch.arange(len(credits), device=device)).to(home), credits.to(home))
    at_roots = credits.new_zeros(len(layout.roots)).index_add_(0, matrix, credits) // need
    for vertices in sets.roots()[layout.roots].T:
        ranks.index_add_(0, vertices.to(home), at_roots.to(home))
    return _cliques(leaves, k)


def _local_graphs(prepared: PreparedGraph, k: int | None, context: Context) -> Iterator[LocalGraphs]:
    """The local graph of each vertex, or with edge roots of each edge."""
    intersector, batches = Intersector(prepared), frontier.roots(prepared, context)
    if prepared.plan.parallel == "edge":
        batches = chain.from_iterable(intersector.expand(batch, k - 2 if k else 0) for batch in batches)
    return Builder(intersector, symmetric=True).of(batches)


def _leaves(prepared: PreparedGraph, k: int | None, context: Context) -> Tallies:
    search = partial(_search, make_step=pivot.counting, k=k)
    return chain.from_iterable(map(search, _local_graphs(prepared, k, context)))


def _search(local: LocalGraphs, make_step: Callable[[Tensor, Tensor], Step], k: int | None) -> Tallies:
    """The leaves that hold k-cliques, or with no k every leaf."""
    context, level, most = local.context, local.frontier.level, local.layout.most_columns
    low, high = (k - level,) * 2 if k else (0, most)
    if low > most:
        context.advance()
        return ()
    shape = pivot.table_shape(most, high, context.budget // 4)
    require(8 * prod(shape), context.budget // 4, "the table of leaves")
    table = local.layout.starts.new_zeros(shape, dtype=torch.int64)
    step = make_step(local.layout.starts, table)
    jobs = [local.search(step, *bucket, low, high, len(table)) for bucket in local.buckets]
    dfs.count(jobs, context.part(budget=context.budget * 3 // 4))
    tally = table.sum(0).cpu().numpy()
    held, pivots = tally.nonzero()
    return zip((held + level).tolist(), pivots.tolist(), tally[held, pivots].tolist(), strict=True)


def _cliques(leaves: Tallies, k: int) -> int:
    return sum(number * comb(pivots, k - held) for held, pivots, number in leaves)


def _binomials(most: int, need: int, device: torch.device) -> Tensor:
    """n choose r up to these bounds. Those past int64 are cut short: a leaf that used one would pass the limit too."""
    return torch.tensor([[min(comb(n, r), INT64_MAX) for r in range(need + 1)] for n in range(most + 1)], device=device)
