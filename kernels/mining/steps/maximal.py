"""Maximal cliques by Bron and Kerbosch's search with Tomita's pivot, in symmetric matrices.

A node has candidates P and excluded vertices X. A scan of both finds the vertex that misses the fewest candidates.
Candidates that miss none join the clique at once, and an excluded vertex that misses none ends the node.

A matrix may have rows before its origin: excluded vertices without a column, which keeps its size linear in X.
They are checked when a clique is found, so a search that meets them keeps the clique as a third set.
"""

import torch
from torch import Tensor

from gpm.kernels.lanes import add, any_of, below, highest, jit, nonempty, only, size_of, tl
from gpm.kernels.mining.steps.step import Step, has_members, matrix_row

NO_PIVOT = tl.constexpr(-1)
COPIES = 64  # Of the tallies.


@jit
def _root(at, task, live):
    starts, columns, candidates, _ = at.data
    end = tl.load(starts + task + 1, live, 0)
    width = tl.load(columns + task, live, 0)
    excluded = below(width - tl.load(candidates + task, live, 0), at.word)
    return (below(width, at.word) ^ excluded, excluded), (end - width, end * 0)


@jit
def _tracking_root(at, task, live):
    sets, tags = _root(at, task, live)
    return (sets[0], sets[1], sets[0] * 0), (tags[0], tags[1], task)


@jit
def _open(at, node):
    candidates, excluded = node[0][0], node[0][1]
    size = size_of(candidates)
    scan = tl.where((size > 0) & (node[1][1] + size >= at.low), candidates | excluded, 0)
    return scan, (candidates * 0, excluded, size * 0 + NO_PIVOT)


@jit
def _visit(at, node, memo, scan, vertex, bit, row):
    """`best` prefers fewer missed, then the lower vertex: excluded ones come first, and do not branch on themselves."""
    covering, excluded, best = memo
    missed = size_of(node[0][0] & ~row & ~bit)
    covers = (missed == 0) & (vertex >= 0)
    kept = tl.where(covers, row, -1)
    best = tl.where(covers, best, tl.maximum(best, ((missed << 16) | vertex) ^ 0x7FFFFFFF))
    return (covering | tl.where(covers, bit, 0), excluded & kept, best), scan & kept


@jit
def _extends(at, node, clique, live):
    """Whether one of the rows before the origin is adjacent to the whole clique."""
    vertex = tl.load(at.data[0] + node[1][2], live, 0) - node[1][0]
    extended = live & ~live
    live &= vertex < 0
    while any_of(live):
        for _ in tl.static_range(4):
            extended |= live & (vertex < 0) & ~nonempty(clique & ~matrix_row(at, node, vertex, live & (vertex < 0)))
            vertex += 1
        live &= ~extended & (vertex < 0)
    return extended


@jit
def _close(at, node, memo, done):
    covering, excluded, best = memo
    alive = done & ~nonempty(covering & node[0][1])
    candidates = node[0][0] & ~covering
    size = node[1][1] + size_of(covering)
    maximal = alive & ~nonempty(candidates | excluded) & (size >= at.low)
    if len(node[0]) == 3:
        clique = node[0][2] | covering
        maximal &= ~_extends(at, node, clique, maximal)
        closed = (candidates, excluded, clique), (node[1][0], size, node[1][2])
    else:
        closed = (candidates, excluded), (node[1][0], size)
    add(at.data[3] + at.copy * (at.most + 1) + size, 1, maximal)

    # A vertex that joined may have ruled out the pivot since it was chosen; then any candidate will do.
    pivot = (best & 0xFFFF) ^ 0xFFFF
    pivot = tl.where(nonempty(only(pivot, at.word) & (candidates | excluded)), pivot, highest(candidates, at.word))
    branching = alive & (best >= 0) & (pivot >= 0)
    children = tl.where(branching, candidates & ~matrix_row(at, node, pivot, branching), 0)
    return closed, children, maximal.to(tl.int32)


@jit
def _branch(node, vertex, bit, row):
    candidates, excluded = node[0][0], node[0][1]
    after = (candidates ^ bit, excluded | bit)
    child = (candidates & row, excluded & row)
    tags = (node[1][0], node[1][1] + 1)
    if len(node[0]) == 3:
        after += (node[0][2],)
        child += (node[0][2] | bit,)
        tags += (node[1][2],)
    return (after, node[1]), (child, tags)


def new_table(most: int, device: torch.device) -> Tensor:
    """Zeroed tallies, [copy, size]."""
    return torch.zeros((COPIES, most + 1), dtype=torch.int64, device=device)


def searching(starts: Tensor, columns: Tensor, candidates: Tensor, table: Tensor, tracking: bool) -> Step:
    """Tally the maximal cliques of at least `low` vertices.

    Matrix i has the rows starts[i] to starts[i + 1]. The last columns[i] of them have a column, and the last
    candidates[i] are P. A tracking search has the clique as its third set and i as its third tag.
    """
    data = (starts, columns, candidates, table)
    root, each = (_tracking_root, tl.constexpr(3)) if tracking else (_root, tl.constexpr(2))
    return Step(root, _open, _visit, _close, _branch, has_members, each, each, data)
