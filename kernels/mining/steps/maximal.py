"""Maximal cliques by Bron and Kerbosch's search with Tomita's pivot, in symmetric matrices. Each matrix is a task.

A node has the candidate set P and the excluded set X. The scan visits both to find the pivot, which is the vertex that
is adjacent to the most candidates. It also finds the *universal* vertices, which are adjacent to all other candidates.
A universal candidate joins the clique at once. A universal excluded vertex would extend every clique below the node,
so it ends the node. Otherwise the node branches on the candidates that are not adjacent to the pivot.

Some excluded vertices may have a row but no column, which keeps the size of a matrix linear in X. Their rows lie before
the origin. They cannot be members of a bit set, so they are checked only when a clique is found. That needs the
clique's vertices, which a `TrackingNode` keeps; so does listing.

The results of a count are its dense nodes, as the `query` says; see `dense.py`.
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor

from gpm.kernels.lanes import add, any_of, below, highest, jit, nonempty, only, size_of, tl
from gpm.kernels.mining.steps.colouring import cannot_hold
from gpm.kernels.mining.steps.dense import proves_dense, set_aside, sets_aside
from gpm.kernels.mining.steps.step import Step, any_branch_left, matrix_row

NO_PIVOT = tl.constexpr(-1)
COPIES = 64  # The programs spread their atomics over this many copies of the histogram.


class Node(NamedTuple):
    candidates: Any
    excluded: Any
    origin: Any
    size: Any
    """The number of vertices of the local graph that are in the clique."""


class TrackingNode(NamedTuple):
    candidates: Any
    excluded: Any
    clique: Any
    origin: Any
    size: Any
    matrix: Any
    """The number of the node's matrix."""


class Summary(NamedTuple):
    universal: Any
    excluded: Any
    """The excluded vertices that are adjacent to every universal vertex so far."""
    pivot_key: Any
    """The best pivot so far, as the complement of (the candidates that it is not adjacent to << 16 | the vertex)."""


class Data(NamedTuple):
    starts: Tensor
    """Matrix i has the rows from starts[i] up to starts[i + 1]."""
    columns: Tensor
    """The last columns[i] of those rows have a column too."""
    candidates: Tensor
    """The last candidates[i] of them are the root's candidates, and the others are excluded."""
    histogram: Tensor
    """[copy, size]: the number of maximal cliques of each size."""


@jit
def _root(search, task, live):
    end = tl.load(search.data.starts + task + 1, live, 0)
    columns = tl.load(search.data.columns + task, live, 0)
    excluded = below(columns - tl.load(search.data.candidates + task, live, 0), search.word)
    return Node(below(columns, search.word) ^ excluded, excluded, origin=end - columns, size=end * 0)


@jit
def _start_scan(search, node):
    count = size_of(node.candidates)
    unvisited = tl.where((count > 0) & (node.size + count >= search.min_size), node.candidates | node.excluded, 0)
    return unvisited, Summary(node.candidates * 0, node.excluded, count * 0 + NO_PIVOT)


@jit
def _visit(search, node, summary, unvisited, vertex, bit, row):
    """A tie goes to the lower vertex. Excluded vertices are the lowest, and unlike a candidate they add no branch."""
    missed = size_of(node.candidates & ~row & ~bit)
    universal = (missed == 0) & (vertex >= 0)
    kept = tl.where(universal, row, -1)
    key = tl.where(universal, summary.pivot_key, tl.maximum(summary.pivot_key, ((missed << 16) | vertex) ^ 0x7FFFFFFF))
    return Summary(summary.universal | tl.where(universal, bit, 0), summary.excluded & kept, key), unvisited & kept


@jit
def _absorb_universal(search, node, summary, done):
    """Move the universal candidates to the clique. Returns the node, whether it survives, and whether it is maximal."""
    alive = done & ~nonempty(summary.universal & node.excluded)
    candidates = node.candidates & ~summary.universal
    size = node.size + size_of(summary.universal)
    maximal = alive & ~nonempty(candidates | summary.excluded) & (size >= search.min_size)
    return Node(candidates, summary.excluded, node.origin, size), alive, maximal


@jit
def _count_clique(search, node, maximal):
    add(search.data.histogram + search.copy * (search.max_columns + 1) + node.size, 1, maximal)


@jit
def _branches(search, node, summary, alive):
    """The candidates that are not adjacent to the pivot."""
    pivot = (summary.pivot_key & 0xFFFF) ^ 0xFFFF
    # A universal vertex that was found later may have removed the pivot from X. Then any candidate will do.
    remains = nonempty(only(pivot, search.word) & (node.candidates | node.excluded))
    pivot = tl.where(remains, pivot, highest(node.candidates, search.word))
    branching = alive & (summary.pivot_key >= 0) & (pivot >= 0)
    return tl.where(branching, node.candidates & ~matrix_row(search, node, pivot, branching), 0)


@jit
def _finish(search, node, summary, done):
    final, alive, maximal = _absorb_universal(search, node, summary, done)
    _count_clique(search, final, maximal)
    branches = _branches(search, final, summary, alive)
    return set_aside(search, final, branches, proves_dense(search, final, branches))


@jit
def _branch(search, node, vertex, bit, row):
    """The vertex joins the child's clique, and is excluded for the later siblings."""
    after = Node(node.candidates ^ bit, node.excluded | bit, node.origin, node.size)
    return after, Node(node.candidates & row, node.excluded & row, node.origin, node.size + 1)


@jit
def _with_clique(node, clique, matrix):
    return TrackingNode(node.candidates, node.excluded, clique, node.origin, node.size, matrix)


@jit
def _tracking_root(search, task, live):
    node = _root(search, task, live)
    return _with_clique(node, node.candidates * 0, task)


@jit
def _can_be_extended(search, node, clique, live):
    """Whether one of the excluded vertices without a column is adjacent to the whole clique."""
    vertex = tl.load(search.data.starts + node.matrix, live, 0) - node.origin  # Their numbers are negative.
    extended = live & ~live
    live &= vertex < 0
    while any_of(live):
        for _ in tl.static_range(4):
            checking = live & (vertex < 0)
            extended |= checking & ~nonempty(clique & ~matrix_row(search, node, vertex, checking))
            vertex += 1
        live &= ~extended & (vertex < 0)
    return extended


@jit
def _tracking_finish(search, node, summary, done):
    """A node is not set aside while an excluded vertex without a column may still extend its cliques."""
    final, alive, maximal = _absorb_universal(search, node, summary, done)
    clique, branches = node.clique | summary.universal, _branches(search, final, summary, alive)
    dense = proves_dense(search, final, branches)
    safe = ~_can_be_extended(search, node, clique, maximal | dense if sets_aside(search.query) else maximal)
    _count_clique(search, final, maximal & safe)
    return set_aside(search, _with_clique(final, clique, node.matrix), branches, dense & safe)


@jit
def _listing_finish(search, node, summary, done):
    final, alive, maximal = _absorb_universal(search, node, summary, done)
    clique = node.clique | summary.universal
    maximal &= ~_can_be_extended(search, node, clique, maximal)
    alive &= ~cannot_hold(search, final, search.min_size - final.size, alive & (summary.pivot_key >= 0), True)
    return _with_clique(final, clique, node.matrix), _branches(search, final, summary, alive), maximal.to(tl.int32)


@jit
def _tracking_branch(search, node, vertex, bit, row):
    after, child = _branch(search, node, vertex, bit, row)
    return _with_clique(after, node.clique, node.matrix), _with_clique(child, node.clique | bit, node.matrix)


def new_table(max_columns: int, device: torch.device) -> Tensor:
    """Room for a histogram, [copy, size]."""
    return torch.empty((COPIES, max_columns + 1), dtype=torch.int64, device=device)


def counting(data: Data, tracking: bool, query: str = "") -> Step:
    """Count the maximal cliques of at least `min_size` vertices by their size.

    With `tracking`, the nodes are `TrackingNode`s. It must be set if any row has no column.
    """
    if tracking:
        functions = (_tracking_root, _start_scan, _visit, _tracking_finish, _tracking_branch, any_branch_left)
        return Step.of(*functions, node=TrackingNode, sets=3, summary=Summary, data=data, query=query)
    functions = (_root, _start_scan, _visit, _finish, _branch, any_branch_left)
    return Step.of(*functions, node=Node, sets=2, summary=Summary, data=data, query=query)


def listing(data: Data) -> Step:
    """List them, as `TrackingNode`s. The histogram stays empty."""
    functions = (_tracking_root, _start_scan, _visit, _listing_finish, _tracking_branch, any_branch_left)
    return Step.of(*functions, node=TrackingNode, sets=3, summary=Summary, data=data)
