"""Cliques of every size by pivoting, in symmetric matrices (Jain and Seshadhri's Pivoter).

A node stands for the cliques made of its *held* vertices, any of its *pivots*, and a clique among its candidates.
A scan finds each candidate's degree. Those adjacent to all the others become pivots at once, and those with too
few neighbours are dropped. The node then branches on the one of highest degree, as a pivot, and on each that is
not adjacent to it, as held. Leaves are tallied by (held, pivots), so that no count on the device can overflow.
"""

from torch import Tensor

from gpm.kernels.lanes import add, any_of, below, highest, jit, only, size_of, tl
from gpm.kernels.mining.steps.step import Step, has_members, matrix_row

COPIES = 32  # Of a small table of tallies.


@jit
def _root(at, task, live):
    starts = at.data[0]
    origin = tl.load(starts + task, live, 0)
    zero = origin * 0
    return (below(tl.load(starts + task + 1, live, 0) - origin, at.word),), (origin, zero, zero, zero)


@jit
def _open(at, node):
    candidates = node[0][0]
    _, held, pivots, _ = node[1]
    size = size_of(candidates)
    missing = at.low - held - pivots
    scan = tl.where((size > 1) & (size >= missing) & (held < at.high - 1), candidates, 0)
    universal = tl.where(size == 1, candidates, 0)
    return scan, (universal, candidates * 0, size * 0, size * 0, size)


@jit
def _visit(at, node, memo, scan, vertex, bit, row):
    universal, weak, best, degrees, size = memo
    _, held, pivots, _ = node[1]
    degree = size_of(node[0][0] & row)
    full = degree == size - 1
    universal |= tl.where(full, bit, 0)
    weak |= tl.where(degree < at.low - held - pivots - 1, bit, 0)
    degree = tl.where(full, 0, degree)
    return (universal, weak, tl.maximum(best, (degree << 16) | vertex), degrees + degree, size), scan


@jit
def _tally(at, held, pivots, amount, live):
    live &= (amount > 0) & (held <= at.high) & (held + pivots >= at.low)
    place = (at.copy * (at.high + 1) + held).to(tl.int64) * (at.most + 1) + pivots
    add(at.data[1] + place, amount, live)


@jit
def _branches(at, node, memo, live):
    """The candidates that are left, the pivot, and the vertices to branch on."""
    universal, weak, best, _, _ = memo
    candidates = node[0][0] & ~universal & ~weak
    pivot = best & 0xFFFF
    return candidates, pivot, tl.where(live, candidates & ~matrix_row(at, node, pivot, live), 0)


@jit
def _close(at, node, memo, done):
    """Candidates with no triangle that matters end the search: their cliques are their vertices and edges."""
    universal, _, best, degrees, size = memo
    origin, held, pivots, _ = node[1]
    joined = size_of(universal)
    pivots += joined
    size -= joined
    flat = ((best >> 16) - joined <= 1) | (held >= at.high - 2)
    leaf = done & flat & (held + pivots + size >= at.low)
    _tally(at, held, pivots, size * 0 + 1, leaf)
    _tally(at, held + 1, pivots, size, leaf)
    _tally(at, held + 2, pivots, (degrees - joined * size) >> 1, leaf)
    candidates, pivot, children = _branches(at, node, memo, done & ~flat)
    return ((candidates,), (origin, held, pivots, pivot)), children, size * 0


@jit
def _branch(node, vertex, bit, row):
    candidates = node[0][0]
    origin, held, pivots, pivot = node[1]
    free = (vertex == pivot).to(tl.int32)
    return ((candidates ^ bit,), node[1]), ((candidates & row,), (origin, held + 1 - free, pivots + free, pivot))


def table_shape(most: int, high: int, budget: int) -> tuple[int, int, int]:
    """The int64 tallies: [copy, held, pivots]."""
    return COPIES if 8 * COPIES * (high + 1) * (most + 1) <= min(budget, 1 << 22) else 1, high + 1, most + 1


def counting(starts: Tensor, table: Tensor) -> Step:
    """Tally the leaves that hold cliques of `low` to `high` vertices."""
    return Step(_root, _open, _visit, _close, _branch, has_members, tl.constexpr(1), tl.constexpr(4), (starts, table))


@jit
def _crediting_root(at, task, live):
    sets, tags = _root(at, task, live)
    return (sets[0], sets[0] * 0, sets[0] * 0), tags


@jit
def _credit(at, origin, members, amount):
    members = tl.where(amount > 0, members, 0)
    vertex = highest(members, at.word)
    while any_of(vertex >= 0):
        add(at.data[3] + origin + vertex, amount, vertex >= 0)
        members ^= only(vertex, at.word)
        vertex = highest(members, at.word)


@jit
def _crediting_close(at, node, memo, done):
    """A leaf has no candidates, or needs one vertex at most; then its candidates are as good as pivots."""
    candidates, held_set, pivot_set = node[0]
    origin, held, pivots, _ = node[1]
    last = held >= at.high - 1
    joining = tl.where(last, candidates, memo[0])
    joined = size_of(joining)
    pivot_set |= joining
    pivots += joined
    need = at.high - held
    leaf = done & (joined == memo[4]) & (pivots >= need)
    _tally(at, held, pivots, held * 0 + 1, leaf)
    choose = at.data[2] + pivots.to(tl.int64) * (at.high + 1) + need
    cliques = tl.load(choose, leaf, 0)
    _credit(at, origin, held_set, cliques)
    _credit(at, origin, pivot_set, tl.load(choose - (at.high + 2), leaf & (need > 0), 0))
    candidates, pivot, children = _branches(at, node, memo, done & ~last & (memo[2] > 0) & (joined < memo[4]))
    return ((candidates, held_set, pivot_set), (origin, held, pivots, pivot)), children, held * 0


@jit
def _crediting_branch(node, vertex, bit, row):
    _, held_set, pivot_set = node[0]
    after, child = _branch(node, vertex, bit, row)
    free = tl.where(vertex == node[1][3], bit, 0)
    sets = (child[0][0], held_set | (bit ^ free), pivot_set | free)
    return ((after[0][0], held_set, pivot_set), after[1]), (sets, child[1])


def crediting(starts: Tensor, table: Tensor, binomials: Tensor, credits: Tensor) -> Step:
    """As `counting` with low = high, and add to credits[row] the cliques that hold the row's vertex.

    binomials[n, r] is n choose r, for r up to `high`.
    """
    data = (starts, table, binomials, credits)
    functions = (_crediting_root, _open, _visit, _crediting_close, _crediting_branch, has_members)
    return Step(*functions, tl.constexpr(3), tl.constexpr(4), data)
