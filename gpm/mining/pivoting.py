"""Cliques by pivoting: the device tallies leaves, and Python's integers turn them into counts of any size."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from itertools import accumulate
from math import comb, prod

import torch
from torch import Tensor

from gpm.errors import InputError
from gpm.graph.graph import Graph
from gpm.graph.order import order_by
from gpm.kernels.steps import pivot
from gpm.kernels.steps.step import Step
from gpm.mining.matrices import Builder, Matrices
from gpm.mining.neighbourhoods import Batch, Prober, of_graph
from gpm.runtime import rounds
from gpm.runtime.memory import free_memory, require
from gpm.runtime.plan import Plan
from gpm.runtime.trace import advance

Leaves = Counter[tuple[int, int]]
"""How many leaves have each number of held vertices and of pivots."""

INT64_MAX = 2**63 - 1


def count(graph: Graph, k: int, plan: Plan) -> int:
    """The number of k-cliques, for k of at least 3."""
    return _cliques(_leaves(graph, plan, k), k)


def profile(graph: Graph, plan: Plan) -> dict[int, int]:
    """The number of cliques of each size: the coefficients of the sum of x^held (1 + x)^pivots, by Horner's rule."""
    by_pivots: dict[int, list[tuple[int, int]]] = {}
    for (held, pivots), leaves in _leaves(graph, plan, None).items():
        by_pivots.setdefault(pivots, []).append((held, leaves))
    counts: list[int] = []
    for pivots in range(max(by_pivots, default=-1), -1, -1):
        counts = [own + lower for own, lower in zip([*counts, 0], [0, *counts], strict=True)]
        for held, leaves in by_pivots.get(pivots, ()):
            counts += [0] * (held + 1 - len(counts))
            counts[held] += leaves
    counts[:2] = 0, graph.num_vertices  # Edge roots do not see single vertices.
    return {size: cliques for size, cliques in enumerate(counts) if cliques}


def count_per_vertex(graph: Graph, k: int, plan: Plan) -> Tensor:
    """The number of k-cliques at each vertex, for k of at least 3."""
    ranks = torch.zeros(graph.num_vertices, dtype=torch.int64, device=graph.device)

    def credit(matrices: Matrices) -> int:
        hoods, layout = matrices.batch.hoods, matrices.layout
        need, credits = k - hoods.level, ranks.new_zeros(hoods.num_rows)

        def make_step(starts: Tensor, table: Tensor) -> Step:
            return pivot.crediting(starts, table, _binomials(layout.most_columns, need, graph.device), credits)

        leaves = _search(matrices, make_step, k)
        matrix = matrices.repeat(torch.arange(len(layout.roots), device=graph.device))
        ranks.index_add_(0, matrices.vertices(matrix, torch.arange(len(credits), device=graph.device)), credits)
        at_roots = ranks.new_zeros(len(layout.roots)).index_add_(0, matrix, credits) // need
        for vertices in hoods.roots()[layout.roots].T:
            ranks.index_add_(0, vertices, at_roots)
        return _cliques(leaves, k)

    if any(k * cliques > INT64_MAX for cliques in accumulate(map(credit, _matrices(graph, plan, k)))):
        raise InputError(f"the {k}-cliques of all vertices add up past 2**63 - 1, the limit of a tensor of counts")
    return ranks[order_by(graph, str(plan.order)).ranks]


def _matrices(graph: Graph, plan: Plan, k: int | None) -> Iterator[Matrices]:
    builder = Builder(Prober.of(graph, plan), plan, symmetric=True)
    top = Batch(of_graph(graph, str(plan.order)), plan.memory or free_memory(graph.device), 1.0)
    for batch in builder.prober.deepen(top, k - 2 if k else 0) if plan.parallel == "edge" else [top]:
        yield from map(builder.build, builder.parts(batch))


def _leaves(graph: Graph, plan: Plan, k: int | None) -> Leaves:
    return sum(map(partial(_search, make_step=pivot.counting, k=k), _matrices(graph, plan, k)), Leaves())


def _search(matrices: Matrices, make_step: Callable[[Tensor, Tensor], Step], k: int | None) -> Leaves:
    """The leaves that hold k-cliques, or with no k every leaf."""
    batch, most = matrices.batch, matrices.layout.most_columns
    low, high = (k - batch.hoods.level,) * 2 if k else (0, most)
    if low > most:
        advance(batch.share)
        return Leaves()
    shape = pivot.table_shape(most, high, batch.budget // 8)
    require(8 * prod(shape), batch.budget // 2, "the table of leaves")
    table = matrices.layout.starts.new_zeros(shape, dtype=torch.int64)
    step = make_step(matrices.layout.starts, table)
    jobs = [matrices.search(step, *bucket, low, high, len(table)) for bucket in matrices.buckets]
    rounds.count(jobs, bool(matrices.plan.rebalance), batch.budget - table.nbytes)
    tally = table.sum(0).cpu().numpy()
    held, pivots = tally.nonzero()
    keys = zip((held + batch.hoods.level).tolist(), pivots.tolist(), strict=True)
    return Leaves(dict(zip(keys, tally[held, pivots].tolist(), strict=True)))


def _cliques(leaves: Leaves, k: int) -> int:
    return sum(number * comb(pivots, k - held) for (held, pivots), number in leaves.items())


@lru_cache(maxsize=4)
def _binomials(most: int, need: int, device: torch.device) -> Tensor:
    """Those past int64 are cut short: a leaf that used one would put the total past the limit too."""
    return torch.tensor([[min(comb(n, r), INT64_MAX) for r in range(need + 1)] for n in range(most + 1)], device=device)
