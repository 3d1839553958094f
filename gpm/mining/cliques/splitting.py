"""Counting the cliques of dense candidate sets by splitting them, and multiplying the counts of their parts.

A search by pivoting sets its dense nodes aside (`kernels/mining/steps/dense.py`). They become the tasks of a second
search (`steps/split.py`), which adds up terms, and lists the nodes that fall into two large halves. Those halves are
the tasks of a third search, and so on. `polynomials.py` turns the terms into counts.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from math import inf
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from gpm.kernels.lanes import INTERPRETED, power_of_two
from gpm.kernels.mining import terms
from gpm.kernels.mining.steps import split
from gpm.mining.cliques import polynomials
from gpm.mining.cliques.polynomials import Points
from gpm.mining.engine import dfs
from gpm.mining.engine.local_graphs import LocalGraphs, sizes_of
from gpm.runtime.context import Context
from gpm.runtime.device import to_device
from gpm.runtime.memory import require


class Dense(NamedTuple):
    """Which nodes are dense, as `steps/dense.py` reads it, and how many of them are a reason to split."""

    rule: str
    enough: int


# On an H100, splitting added 3 to 17 ms to searches that did not need it. These limits are estimates, from the dense
# nodes that searches of social, web, protein and DIMACS graphs meet.
DENSE = Dense("32+2", 10_000)
DENSE_FOR_MAXIMAL = Dense("32+4", 100_000)  # Excluded vertices hold the parts together.
DENSE_FOR_CREDITS = Dense("48+2", 100_000)  # Crediting a dense node takes a search for each of its candidates.
SHALLOW = 6  # A search for cliques of so few vertices of a local graph ends soon without splitting.
LEAST_PRODUCT = 800  # Of the sizes of two halves. Smaller ones are too many, and branching on them costs little.
SLOTS = 1 << (12 if INTERPRETED else 22)  # Of the table of terms. A search of a billion leaves has about a million.
MOST_LISTED = 1 << 18  # Nodes in one round, which is enough for every lane group of a GPU to search.
MOST_VALUE_BYTES = 1 << 30  # Of the polynomials that one search works out.


class Nodes(NamedTuple):
    """Nodes of one bucket, each with its two [n, words] sets. They stand for cliques as the nodes of pivoting do."""

    candidates: Tensor
    excluded: Tensor
    origin: Tensor
    held: Tensor
    pivots: Tensor

    def part(self, first: int, end: int) -> "Nodes":
        return Nodes(*(field[first:end] for field in self))


def _least_bytes(local: LocalGraphs) -> int:
    """What one program of a splitting search and one polynomial take. Every such search gets four times as much."""
    most = local.layout.most_columns
    stacks = [
        dfs.program_bytes(local.lanes(words), words, 3, len(split.Node._fields) - 3, min(most, 32 * words), True)
        for (words, *_), _ in local.buckets
    ]
    return max(stacks, default=0) + polynomials.least_bytes(most)


def run(
    local: LocalGraphs, start: Callable[[str], list[dfs.Search]], dense: Dense, context: Context
) -> Iterator[tuple["Splitter", dfs.Leaves]]:
    """Run searches to their end. Yields the nodes that they set aside, in few batches, each with its splitter.

    start(query) clears what the searches add to, and returns them. By default they first run without setting anything
    aside, and start again only if they meet many dense nodes and the budget has room to split those.
    """
    if local.plan.split is False:
        dfs.count(start(""), context)
    elif local.plan.split:
        require(16 * _least_bytes(local), context.budget, "plan.split")
        yield from _setting_aside(local, start("aside 0+0"), context)
    elif _is_abandoned(local, start(f"count {dense.rule}"), dense.enough, context):
        yield from _setting_aside(local, start(f"aside {dense.rule}"), context)


def _is_abandoned(local: LocalGraphs, jobs: list[dfs.Search], enough: float, context: Context) -> bool:
    if not jobs or jobs[0].sizes.max_size <= SHALLOW or 16 * _least_bytes(local) > context.budget:
        enough = inf
    return dfs.count(jobs, context, enough) >= enough


def _setting_aside(
    local: LocalGraphs, jobs: list[dfs.Search], context: Context
) -> Iterator[tuple["Splitter", dfs.Leaves]]:
    at_once, waiting = _at_once(jobs, context.budget), defaultdict[int, list[dfs.Leaves]](list)  # By width.

    def batches(share: float) -> Iterator[tuple[Splitter, dfs.Leaves]]:
        own = context.part(0.0, context.budget * 3 // 8)
        for job in jobs:
            if found := waiting.pop(job.bits.shape[1], None):
                nodes = dfs.Leaves(*map(torch.cat, zip(*found, strict=True)))
                context.add_counts(dense_nodes=len(nodes.tags))
                yield Splitter(job, _least_bytes(local), own), nodes
        context.advance(share)

    with context.phase("search"):
        for sets, tags in dfs.leaves(jobs, context.part(0.9, context.budget // 2), at_once):
            waiting[sets.shape[2]].append(dfs.Leaves(sets.clone(), tags.clone()))
            if sum(len(each.tags) for found in waiting.values() for each in found) >= at_once:
                yield from batches(0.0)
    yield from batches(0.1)


def _at_once(jobs: Sequence[dfs.Search], budget: int) -> int:
    """How many nodes to list at a time. A round may list three times as many, and they are copied twice."""
    return max(min(budget // (64 * 4 * max((job.record for job in jobs), default=1)), MOST_LISTED), 1)


class Splitter(NamedTuple):
    """Counts the cliques below the nodes that a search has set aside."""

    job: dfs.Search
    least_bytes: int
    context: Context

    def total(self, nodes: Nodes, maximal: bool) -> Iterator[tuple[int, int]]:
        """Each size that the search wanted, and the cliques of that size below all the nodes."""
        with self.context.phase("split"):
            points, budget = self._points(nodes, maximal), self.context.budget
            values = self._polynomials(
                nodes, False, points, maximal, budget - polynomials.COLUMN_BYTES * points.columns
            )
            sizes = range(max(self.job.sizes.min_size, 0), min(self.job.sizes.max_size + 1, points.order))
            counts = points.coefficients(values, sizes, min(budget // 2, MOST_VALUE_BYTES))[0] if sizes else []
        return zip(sizes, counts, strict=True)

    def each(self, nodes: Nodes) -> np.ndarray:
        """The cliques of `max_size` vertices below each node, as Python's integers."""
        size, budget, counts = self.job.sizes.max_size, self.context.budget, []
        with self.context.phase("split"):
            points = self._points(nodes, maximal=False, degree=size)
            at_once = _owners_at_once(points, budget)
            for first in range(0, len(nodes.origin), at_once):
                values = self._polynomials(nodes.part(first, first + at_once), True, points, False, budget * 3 // 4)
                counts.append(points.coefficients(values, range(size, size + 1), budget // 2)[:, 0])
        return np.concatenate(counts)

    def _points(self, nodes: Nodes, maximal: bool, degree: int = 0) -> Points:
        free = nodes.pivots + sizes_of(nodes.candidates)
        bits, largest = torch.stack((free.max(), (free + nodes.held).max())).tolist()
        return Points(max(largest, degree), bits + len(free).bit_length(), maximal, self.context.device)

    def _polynomials(self, nodes: Nodes, apart: bool, points: Points, maximal: bool, budget: int) -> Tensor:
        """The reduced values of the sum of the nodes' polynomials, or if `apart`, of each."""
        values = points.zeros(len(nodes.origin) if apart else 1)
        if products := self._search(nodes, apart, points, maximal, values, budget):
            sets, tags = (torch.cat(each) for each in zip(*products, strict=True))
            products.clear()
            self.context.add_counts(products=len(tags))
            at_once = max(_owners_at_once(points, budget) // 2, 1)
            for own_sets, own_tags in zip(sets.split(at_once), tags.split(at_once), strict=True):
                left = budget - sets.nbytes - tags.nbytes - 3 * len(own_tags) * values[0].nbytes
                first, second = self._polynomials(_halves(own_sets, own_tags), True, points, maximal, left).chunk(2)
                terms.add_values(_terms(own_tags), points.bases, values, points.reduce(first * second))
        return points.reduce(values)

    def _search(
        self, nodes: Nodes, apart: bool, points: Points, maximal: bool, values: Tensor, budget: int
    ) -> list[tuple[Tensor, Tensor]]:
        """Add the values of the nodes' terms. Returns the sets and tags of the products that are still to be added."""
        tasks, device = len(nodes.origin), self.context.device
        owner = torch.arange(tasks, dtype=torch.int32, device=device) * apart
        tags = torch.stack((nodes.origin, owner, nodes.held << 16 | nodes.pivots), dim=1)
        slots = min(power_of_two(budget // (16 * 8 * terms.WORDS.value)), SLOTS)
        table, limits = values.new_zeros((slots, terms.WORDS.value)), values.new_empty(3)
        candidates, excluded = (each.clone(memory_format=torch.contiguous_format) for each in nodes[:2])
        step = split.splitting(split.Data(candidates, excluded, tags, table, limits), maximal)
        most = self.job.sizes.max_size
        sizes = self.job.sizes._replace(max_size=most + 3 * maximal, copies=1)  # A maximal clique is never cut short.
        job = self.job._replace(step=step, sizes=sizes, tasks=range(tasks), share=1.0)
        at_once = _at_once([job], 2 * budget)
        room = at_once if budget >= 8 * self.least_bytes else 0
        limits.copy_(to_device([slots - 1, room, LEAST_PRODUCT], torch.int64, device))

        def add(found: Tensor) -> None:
            self.context.add_counts(terms=len(found))
            terms.add_values(found, points.bases, values)
            points.reduce(values)

        products = []
        for listed, listed_tags in dfs.leaves([job], self.context.part(budget=budget // 2), at_once):
            is_product = listed_tags[:, split.Node._fields.index("vertices") - 3] == split.PRODUCT.value
            if len(chosen := is_product.nonzero()[:, 0]):
                products.append((listed[chosen], listed_tags[chosen]))
            if len(chosen) < len(listed):  # The table is full.
                add(_terms(listed_tags[~is_product]))
                add(table[table[:, 0] != 0])
                table.zero_()
        add(table[table[:, 0] != 0])
        return products


def _owners_at_once(points: Points, budget: int) -> int:
    return max(min(budget // 8, MOST_VALUE_BYTES) // (8 * points.columns), 1)


def _terms(tags: Tensor) -> Tensor:
    """The terms of listed nodes. That of a product leaves out its halves."""
    _, owner, sizes, low, high, vertices, edges = tags.long().unbind(1)[:7]
    key = (owner + 1) << 32 | sizes, ~(high << 32 | low & 0xFFFFFFFF)
    return torch.stack((*key, torch.ones_like(owner), vertices.clamp(min=0), edges * (vertices > 0)), dim=1)


def _halves(sets: Tensor, tags: Tensor) -> Nodes:
    """The first half of each product, and then the second of each."""
    candidates, excluded = torch.cat((sets[:, :2] & sets[:, 2:], sets[:, :2] & ~sets[:, 2:])).unbind(1)
    origin = tags[:, 0].repeat(2)
    return Nodes(candidates, excluded, origin, torch.zeros_like(origin), torch.zeros_like(origin))
