"""Running a matching rule when the graph is on the host.

The lists that the rule reads are gathered for a run of partial matches, and then the pages of its heads pass by.
"""

from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor

from gpm.graph.pages import MAX_ITEMS, PAGE_SHARE, Heads, Shelf, costs_of, take
from gpm.kernels.mining.intersections import Intersection
from gpm.kernels.mining.match import Matches, Query
from gpm.kernels.mining.probe import Visit
from gpm.runtime.memory import require

ITEM_BYTES = 8  # An item and its kind, or a list's start and its vertex.


class Reads(NamedTuple):
    """The slots of a partial match whose vertices' lists a rule needs."""

    lists: tuple[int, ...]
    head: int | None


class Pager:
    def __init__(self, shelf: Shelf, intersection: Intersection, budget: int) -> None:
        self.shelf, self.budget = shelf, budget // PAGE_SHARE
        self.heads = Heads(shelf, intersection, self.budget)
        self.nbytes = 3 * self.budget

    def launches(self, query: Query, matches: Matches, rows: range, reads: Reads) -> Iterator[tuple[Query, Visit]]:
        """Queries with enough of the graph for some of the rows, until all have had their turn."""
        runs = [rows]
        while runs:
            run = runs.pop()
            if reads.lists:
                vertices = torch.cat([_column(matches, run, slot).unique() for slot in reads.lists]).unique().cpu()
                cost = int(costs_of(self.shelf, vertices)[-1])
                if (pieces := -(-cost // min(self.budget // ITEM_BYTES, MAX_ITEMS))) > 1 and len(run) > 1:
                    size = -(-len(run) // pieces)
                    runs += [run[first : first + size] for first in range(0, len(run), size)]
                    continue
                require(cost * ITEM_BYTES, self.budget, f"reading {cost:,} neighbours for one partial match")
                page = take(self.shelf, vertices, cost - len(vertices))
                known = torch.cat((page.vertices.new_full((1,), len(vertices)), page.vertices))
                kinds = page.ptr if page.kinds is None else page.kinds
                paged = query._replace(
                    data=query.data._replace(ptr=page.ptr, items=page.items, kinds=kinds, known=known)
                )
            else:
                paged = query
            first = run.start - rows.start
            if reads.head is None:
                tasks = torch.arange(first, first + len(run), dtype=torch.int32, device=matches.newest.device)
                yield paged, Visit(tasks, tasks, range(len(run)))
            else:
                for adjacency, visit in self.heads.visits(_column(matches, run, reads.head), first):
                    yield paged._replace(adjacency=adjacency), visit


def _column(matches: Matches, rows: range, slot: int) -> Tensor:
    if slot == matches.earlier.shape[1]:
        return matches.newest[rows.start : rows.stop]
    return matches.earlier[:, slot].index_select(0, matches.owner[rows.start : rows.stop])
