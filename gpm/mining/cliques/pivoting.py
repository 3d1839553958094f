"""Cliques by pivoting (Jain and Seshadhri's Pivoter).

Each leaf of the search stands for the cliques made of its *held* vertices and any subset of its *pivots*. The device
counts the leaves by those two numbers, and Python's integers turn them into counts of any size. Dense candidate
sets are left to `splitting.py`.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from math import comb, prod

import numpy as np
import torch
from torch import Tensor

from gpm.kernels.mining.steps import pivot
from gpm.kernels.mining.steps.step import Step
from gpm.mining.cliques import splitting
from gpm.mining.cliques.splitting import Nodes, Splitter
from gpm.mining.engine import dfs, frontier
from gpm.mining.engine.frontier import Batch, Intersector
from gpm.mining.engine.local_graphs import Builder, Credits, LocalGraphs, unpack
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


def credits(prepared: PreparedGraph, batches: Iterator[Batch], k: int) -> Iterator[Credits]:
    """The k-cliques of some roots, at each member of their candidate sets."""
    return map(partial(_credits, k=k), local_graphs(prepared, batches, k))


def _credits(local: LocalGraphs, k: int) -> Credits:
    starts, need = local.layout.starts, k - local.frontier.level
    counts = starts.new_zeros(local.frontier.size, dtype=torch.int64)

    def make_step(table: Tensor, query: str) -> Step:
        binomials = _binomials(local.layout.most_columns, need, starts.device)
        return pivot.crediting(starts, table, binomials, counts.zero_(), query)

    def split(splitter: Splitter, found: dfs.Leaves) -> Iterable[tuple[int, int]]:
        parts = zip(*(each.split(_credited_at_once(splitter)) for each in found), strict=True)
        return [(need, _credit_dense(splitter, sets, tags, counts)) for sets, tags in parts]

    cliques = _cliques(_search(local, make_step, split, splitting.DENSE_FOR_CREDITS, k), k)
    return local.credits(counts, cliques)


def _credited_at_once(splitter: Splitter) -> int:
    """A node becomes a task for each candidate. Making one takes a few copies of a set."""
    words = splitter.job.bits.shape[1]
    return max(splitter.context.budget // 4 // (32 * words * (16 * words + 64)), 1)


def _credit_dense(splitter: Splitter, sets: Tensor, tags: Tensor, counts: Tensor) -> int:
    """Credit the cliques below some nodes that were set aside, and return how many they are.

    The cliques with a given pivot or candidate are those of the node in which that vertex is held.
    """
    (candidates, held_set, pivot_set), (origin, held, pivots) = sets.unbind(1), tags.unbind(1)[:3]
    node, column = unpack(candidates)
    rows, job = origin[node] + column, splitter.job
    candidates = torch.cat((candidates, candidates, candidates[node] & job.bits[rows - job.first_row]))
    tasks = Nodes(
        candidates,
        torch.zeros_like(candidates),
        torch.cat((origin, origin, origin[node])),
        torch.cat((held, held + 1, held[node] + 1)),
        torch.cat((pivots, (pivots - 1).clamp(min=0), pivots[node])),
    )
    exact = splitter._replace(context=splitter.context.part(budget=splitter.context.budget * 3 // 4)).each(tasks)
    found = torch.from_numpy(exact.clip(max=INT64_MAX).astype(np.int64)).to(counts.device)
    of_held, of_pivot, of_candidate = found.split([len(origin), len(origin), len(rows)])
    counts.index_add_(0, rows, of_candidate)
    for members, amounts in (held_set, of_held), (pivot_set, of_pivot):
        node, column = unpack(members)
        counts.index_add_(0, origin[node] + column, amounts[node])
    return sum(exact[: len(origin)])


def local_graphs(prepared: PreparedGraph, batches: Iterator[Batch], k: int | None) -> Iterator[LocalGraphs]:
    """The symmetric local graph of each root, or with `plan.parallel=edge` of each root with each candidate."""
    intersector = Intersector(prepared)
    if prepared.plan.parallel == "edge":
        batches = chain.from_iterable(
            intersector.expand(batch, k - batch.frontier.level - 1 if k else 0) for batch in batches
        )
    return Builder(intersector, symmetric=True).of(batches)


def _leaves(prepared: PreparedGraph, k: int | None, context: Context) -> Tallies:
    def split(splitter: Splitter, found: dfs.Leaves) -> Iterable[tuple[int, int]]:
        candidates = found.sets[:, 0]
        return splitter.total(Nodes(candidates, torch.zeros_like(candidates), *found.tags.unbind(1)[:3]), maximal=False)

    def search(local: LocalGraphs) -> Tallies:
        return _search(local, partial(pivot.counting, local.layout.starts), split, splitting.DENSE, k)

    return chain.from_iterable(map(search, local_graphs(prepared, frontier.roots(prepared, context), k)))


def _search(
    local: LocalGraphs,
    make_step: Callable[[Tensor, str], Step],
    split: Callable[[Splitter, dfs.Leaves], Iterable[tuple[int, int]]],
    dense: splitting.Dense,
    k: int | None,
) -> Tallies:
    """The leaves that hold k-cliques, or with no k every leaf. `split` counts the cliques of dense nodes by size."""
    context, level, most = local.context, local.frontier.level, local.layout.most_columns
    low, high = (k - level,) * 2 if k else (0, most)
    if low > most:
        context.advance()
        return ()
    shape = pivot.table_shape(most, high, context.budget // 4)
    require(8 * prod(shape), context.budget // 4, "the table of leaves")
    table = local.layout.starts.new_empty(shape, dtype=torch.int64)

    def start(query: str) -> list[dfs.Search]:
        step = make_step(table.zero_(), query)
        return [local.search(step, *bucket, low, high, len(table)) for bucket in local.buckets]

    aside = splitting.run(local, start, dense, context.part(budget=context.budget * 3 // 4))
    of_dense = [(size + level, 0, cliques) for each in aside for size, cliques in split(*each)]
    tally = table.sum(0).cpu().numpy()
    held, pivots = tally.nonzero()
    return chain(of_dense, zip((held + level).tolist(), pivots.tolist(), tally[held, pivots].tolist(), strict=True))


def _cliques(leaves: Tallies, k: int) -> int:
    return sum(number * comb(pivots, k - held) for held, pivots, number in leaves)


def _binomials(most: int, need: int, device: torch.device) -> Tensor:
    """n choose r up to these bounds. Those past int64 are cut short: a leaf that used one would pass the limit too."""
    return torch.tensor([[min(comb(n, r), INT64_MAX) for r in range(need + 1)] for n in range(most + 1)], device=device)
