"""Cliques by pivoting: the device tallies leaves, and Python's integers turn them into counts of any size."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from itertools import chain
from math import comb, prod

import torch
from torch import Tensor

from gpm.errors import InputError
from gpm.graph.graph import Graph
from gpm.graph.order import order_by
from gpm.kernels.mining.steps import pivot
from gpm.kernels.mining.steps.step import Step
from gpm.mining.engine import dfs as rounds
from gpm.mining.matrices import Builder, Matrices
from gpm.mining.neighbourhoods import Prober, tops
from gpm.runtime import shards
from gpm.runtime.memory import budget_of, require
from gpm.runtime.plan import Plan
from gpm.runtime.shards import Shard
from gpm.runtime.trace import advance

Tallies = Iterable[tuple[int, int, int]]
"""Numbers of held vertices and of pivots, each with a number of leaves that have them."""

INT64_MAX = 2**63 - 1


def count(graph: Graph, k: int, plan: Plan) -> int:
    """The number of k-cliques, for k of at least 3."""
    return shards.total(graph, ("cliques", k, plan.order), lambda shard: _cliques(_leaves(graph, plan, shard, k), k))


def profile(graph: Graph, plan: Plan) -> dict[int, int]:
    """The number of cliques of each size."""
    counts = shards.total(graph, ("profile", plan.order), lambda shard: _sizes(_leaves(graph, plan, shard, None)))
    counts[1] = graph.num_vertices
    return dict(sorted((+counts).items()))


def _sizes(found: Tallies) -> Counter[int]:
    """The coefficients of the sum of x^held (1 + x)^pivots, by Horner's rule. Edge roots see no single vertices."""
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


def count_per_vertex(graph: Graph, k: int, plan: Plan) -> Tensor:
    """The number of k-cliques at each vertex, for k of at least 3."""

    def check(cliques: int) -> int:
        if k * cliques > INT64_MAX:
            raise InputError(f"the {k}-cliques of all vertices add up past 2**63 - 1, the limit of a tensor of counts")
        return cliques

    def of_shard(shard: Shard) -> Tensor:
        """The counts by rank, and then the number of cliques in two halves, whose sums cannot wrap."""
        ranks, cliques = torch.zeros(graph.num_vertices + 2, dtype=torch.int64, device=graph.device), 0
        for more in map(partial(_credit, k=k, ranks=ranks), _matrices(graph, plan, shard, k)):
            cliques = check(cliques + more)
        ranks[-2], ranks[-1] = divmod(cliques, 2**32)
        return ranks

    ranks = shards.total(graph, ("cliques per vertex", k, plan.order), of_shard)
    check(int(ranks[-2]) * 2**32 + int(ranks[-1]))
    return ranks[order_by(graph, str(plan.order)).ranks]


def _credit(matrices: Matrices, k: int, ranks: Tensor) -> int:
    """Add a batch's cliques to their vertices, and return how many they are."""
    hoods, layout = matrices.batch.hoods, matrices.layout
    need, credits = k - hoods.level, layout.starts.new_zeros(hoods.num_rows, dtype=torch.int64)
    device, home = credits.device, ranks.device

    def make_step(starts: Tensor, table: Tensor) -> Step:
        return pivot.crediting(starts, table, _binomials(layout.most_columns, need, device), credits)

    leaves = _search(matrices, make_step, k)
    matrix = matrices.repeat(torch.arange(len(layout.roots), device=device))
    ranks.index_add_(0, matrices.vertices(matrix, torch.arange(len(credits), device=device)).to(home), credits.to(home))
    at_roots = credits.new_zeros(len(layout.roots)).index_add_(0, matrix, credits) // need
    for vertices in hoods.roots()[layout.roots].T:
        ranks.index_add_(0, vertices.to(home), at_roots.to(home))
    return _cliques(leaves, k)


def _matrices(graph: Graph, plan: Plan, shard: Shard, k: int | None) -> Iterator[Matrices]:
    builder = Builder(Prober.of(graph, plan), plan, symmetric=True)
    for top in tops(graph, plan, shard, budget_of(plan.memory)):
        for batch in builder.prober.deepen(top, k - 2 if k else 0) if plan.parallel == "edge" else [top]:
            yield from map(builder.build, builder.parts(batch))


def _leaves(graph: Graph, plan: Plan, shard: Shard, k: int | None) -> Tallies:
    return chain.from_iterable(map(partial(_search, make_step=pivot.counting, k=k), _matrices(graph, plan, shard, k)))


def _search(matrices: Matrices, make_step: Callable[[Tensor, Tensor], Step], k: int | None) -> Tallies:
    """The leaves that hold k-cliques, or with no k every leaf."""
    batch, most = matrices.batch, matrices.layout.most_columns
    low, high = (k - batch.hoods.level,) * 2 if k else (0, most)
    if low > most:
        advance(batch.share)
        return ()
    shape = pivot.table_shape(most, high, batch.budget // 8)
    require(8 * prod(shape), batch.budget // 2, "the table of leaves")
    table = matrices.layout.starts.new_zeros(shape, dtype=torch.int64)
    step = make_step(matrices.layout.starts, table)
    jobs = [matrices.search(step, *bucket, low, high, len(table)) for bucket in matrices.buckets]
    rounds.count(jobs, bool(matrices.plan.rebalance), batch.budget - table.nbytes)
    tally = table.sum(0).cpu().numpy()
    held, pivots = tally.nonzero()
    return zip((held + batch.hoods.level).tolist(), pivots.tolist(), tally[held, pivots].tolist(), strict=True)


def _cliques(leaves: Tallies, k: int) -> int:
    return sum(number * comb(pivots, k - held) for held, pivots, number in leaves)


@lru_cache(maxsize=4)
def _binomials(most: int, need: int, device: torch.device) -> Tensor:
    """Those past int64 are cut short: a leaf that used one would put the total past the limit too."""
    return torch.tensor([[min(comb(n, r), INT64_MAX) for r in range(need + 1)] for n in range(most + 1)], device=device)
