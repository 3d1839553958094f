"""k-cliques by orientation, in upper-triangular matrices.

A node is the set of vertices that extend a clique, and how many more it needs. Its children add one of them each.
Each row of each matrix is a task. Counting stops where two are needed, since the set's edges are the cliques;
listing goes on to the end, and keeps the clique as a second set.
"""

from torch import Tensor

from gpm.kernels.lanes import jit, only, popcount, row_sum, size_of, tl
from gpm.kernels.mining.steps.step import Step


@jit
def _root(at, task, live):
    words: tl.constexpr = at.word.shape[1]
    candidates = tl.load(at.bits + task.to(tl.int64) * words + at.word, live, 0)
    return (candidates,), (tl.load(at.data[0] + task, live, 0), task * 0 + at.high - 1)


@jit
def _open(at, node):
    candidates = node[0][0]
    return tl.where(node[1][1] == 2, candidates, 0), (candidates * 0,)


@jit
def _visit(at, node, memo, scan, vertex, bit, row):
    return (memo[0] + popcount(node[0][0] & row),), scan


@jit
def _fertile(node, todo):
    """Branches take the lowest vertex first, so the rest of the clique lies in `todo` too."""
    return size_of(todo) >= node[1][1]


@jit
def _close(at, node, memo, done):
    candidates = node[0][0]
    return node, tl.where((node[1][1] > 2) & _fertile(node, candidates), candidates, 0), row_sum(memo[0])


@jit
def _branch(node, vertex, bit, row):
    origin, need = node[1]
    return node, ((node[0][0] & row,), (origin, need - 1))


def counting(origins: Tensor) -> Step:
    """Count the cliques of `high` vertices, at least three. origins[row] is the first row of its matrix."""
    return Step(_root, _open, _visit, _close, _branch, _fertile, tl.constexpr(1), tl.constexpr(2), (origins,))


@jit
def _listing_root(at, task, live):
    sets, tags = _root(at, task, live)
    return (sets[0], only(task - tags[0], at.word)), tags


@jit
def _listing_open(at, node):
    return node[0][0] * 0, (node[0][0] * 0,)


@jit
def _listing_close(at, node, memo, done):
    candidates, need = node[0][0], node[1][1]
    return node, tl.where((need > 0) & _fertile(node, candidates), candidates, 0), (need == 0).to(tl.int32)


@jit
def _listing_branch(node, vertex, bit, row):
    candidates, clique = node[0]
    origin, need = node[1]
    return node, ((candidates & row, clique | bit), (origin, need - 1))


def listing(origins: Tensor) -> Step:
    """List the cliques of `high` vertices, at least one."""
    functions = (_listing_root, _listing_open, _visit, _listing_close, _listing_branch, _fertile)
    return Step(*functions, tl.constexpr(2), tl.constexpr(2), (origins,))
