"""Cliques of every size by pivoting (Jain and Seshadhri's Pivoter), in symmetric matrices. Each matrix is a task.

A node stands for all cliques that consist of its *held* vertices, any subset of its *pivots*, and a clique among its
candidates. The scan finds each candidate's degree within the candidate set. The *universal* candidates, which are
adjacent to all the others, become pivots at once, and those with too few neighbours for `min_size` are pruned. The
node then branches on the candidate of the highest degree, which becomes a pivot, and on each candidate that is not
adjacent to that one, which is held.

A leaf with h held vertices and p pivots stands for C(p, k - h) cliques of size k. The device only counts the leaves by
(h, p), and the host multiplies, so that no count on the device can overflow. The only results are the dense
nodes, as the `query` says; see `dense.py`.
"""

from typing import Any, NamedTuple

from torch import Tensor

from gpm.kernels.lanes import add, any_of, below, highest, jit, nonempty, only, size_of, tl
from gpm.kernels.mining.steps.dense import is_dense, set_aside
from gpm.kernels.mining.steps.step import Step, any_branch_left, matrix_row

COPIES = 32  # The programs spread their atomics over this many copies of the histogram, if it is small.


class Node(NamedTuple):
    candidates: Any
    origin: Any
    held: Any
    pivots: Any
    """These two are numbers of vertices."""
    pivot: Any
    """The vertex that the finished node chose as its pivot."""


class PerVertexNode(NamedTuple):
    """A node that also knows which vertices are held and which are pivots."""

    candidates: Any
    held_set: Any
    pivot_set: Any
    origin: Any
    held: Any
    pivots: Any
    pivot: Any


class Summary(NamedTuple):
    universal: Any
    pruned: Any
    pivot_key: Any
    """The largest (degree << 16 | vertex) among the candidates that are not universal."""
    degree_sum: Any
    """The sum of the degrees of those candidates."""
    size: Any
    """The number of all candidates."""


class Data(NamedTuple):
    starts: Tensor
    """Matrix i has the rows from starts[i] up to starts[i + 1]."""
    histogram: Tensor
    """[copy, held, pivots]: the number of leaves of each kind."""


class PerVertexData(NamedTuple):
    starts: Tensor
    histogram: Tensor
    binomials: Tensor
    """binomials[n, r] is C(n, r), for r up to `max_size`."""
    cliques: Tensor
    """For each row, the number of cliques that hold its vertex."""


@jit
def _root(search, task, live):
    origin = tl.load(search.data.starts + task, live, 0)
    zero = origin * 0
    candidates = below(tl.load(search.data.starts + task + 1, live, 0) - origin, search.word)
    return Node(candidates, origin, held=zero, pivots=zero, pivot=zero)


@jit
def _start_scan(search, node):
    """A node needs no scan if it has one candidate at most, cannot reach `min_size`, or has room for only one more."""
    size = size_of(node.candidates)
    missing = search.min_size - node.held - node.pivots
    unvisited = tl.where((size > 1) & (size >= missing) & (node.held < search.max_size - 1), node.candidates, 0)
    universal = tl.where(size == 1, node.candidates, 0)
    return unvisited, Summary(universal, pruned=node.candidates * 0, pivot_key=size * 0, degree_sum=size * 0, size=size)


@jit
def _visit(search, node, summary, unvisited, vertex, bit, row):
    degree = size_of(node.candidates & row)
    is_universal = degree == summary.size - 1
    universal = summary.universal | tl.where(is_universal, bit, 0)
    pruned = summary.pruned | tl.where(degree < search.min_size - node.held - node.pivots - 1, bit, 0)
    degree = tl.where(is_universal, 0, degree)
    pivot_key = tl.maximum(summary.pivot_key, (degree << 16) | vertex)
    return Summary(universal, pruned, pivot_key, summary.degree_sum + degree, summary.size), unvisited


@jit
def _count_leaves(search, held, pivots, amount, live):
    live &= (amount > 0) & (held <= search.max_size) & (held + pivots >= search.min_size)
    place = (search.copy * (search.max_size + 1) + held).to(tl.int64) * (search.max_columns + 1) + pivots
    add(search.data.histogram + place, amount, live)


@jit
def _choose_pivot(search, node, summary, live):
    """Returns the candidates that remain, the pivot, and the vertices to branch on."""
    candidates = node.candidates & ~summary.universal & ~summary.pruned
    pivot = summary.pivot_key & 0xFFFF
    return candidates, pivot, tl.where(live, candidates & ~matrix_row(search, node, pivot, live), 0)


@jit
def _is_dense(search, summary, branches):
    remaining = summary.size - size_of(summary.universal)
    return is_dense(search, remaining, remaining * (summary.size - 1) - summary.degree_sum, nonempty(branches))


@jit
def _finish(search, node, summary, done):
    """The search ends early if no remaining candidate has two neighbours, or the clique has room for only two more.

    The cliques that matter among those candidates are then the empty one, their vertices and their edges.
    """
    joined = size_of(summary.universal)
    pivots = node.pivots + joined
    remaining = summary.size - joined
    ends = ((summary.pivot_key >> 16) - joined <= 1) | (node.held >= search.max_size - 2)
    leaf = done & ends & (node.held + pivots + remaining >= search.min_size)
    _count_leaves(search, node.held, pivots, remaining * 0 + 1, leaf)
    _count_leaves(search, node.held + 1, pivots, remaining, leaf)
    _count_leaves(search, node.held + 2, pivots, (summary.degree_sum - joined * remaining) >> 1, leaf)
    candidates, pivot, branches = _choose_pivot(search, node, summary, done & ~ends)
    final = Node(candidates, node.origin, node.held, pivots, pivot)
    return set_aside(search, final, branches, _is_dense(search, summary, branches))


@jit
def _branch(search, node, vertex, bit, row):
    is_pivot = (vertex == node.pivot).to(tl.int32)
    after = Node(node.candidates ^ bit, node.origin, node.held, node.pivots, node.pivot)
    return after, Node(node.candidates & row, node.origin, node.held + 1 - is_pivot, node.pivots + is_pivot, node.pivot)


def table_shape(max_columns: int, max_size: int, budget: int) -> tuple[int, int, int]:
    """The shape of the int64 histogram, [copy, held, pivots]."""
    copies = COPIES if 8 * COPIES * (max_size + 1) * (max_columns + 1) <= min(budget, 1 << 22) else 1
    return copies, max_size + 1, max_columns + 1


def counting(starts: Tensor, histogram: Tensor, query: str = "") -> Step:
    """Count the leaves that stand for cliques of `min_size` to `max_size` vertices. `Data` describes the tensors."""
    functions = (_root, _start_scan, _visit, _finish, _branch, any_branch_left)
    return Step.of(*functions, node=Node, sets=1, summary=Summary, data=Data(starts, histogram), query=query)


@jit
def _with_sets(node, held_set, pivot_set):
    return PerVertexNode(node.candidates, held_set, pivot_set, node.origin, node.held, node.pivots, node.pivot)


@jit
def _per_vertex_root(search, task, live):
    node = _root(search, task, live)
    return _with_sets(node, node.candidates * 0, node.candidates * 0)


@jit
def _add_to_each(search, origin, members, amount):
    """Add an amount to the clique count of each member of a set."""
    members = tl.where(amount > 0, members, 0)
    vertex = highest(members, search.word)
    while any_of(vertex >= 0):
        add(search.data.cliques + origin + vertex, amount, vertex >= 0)
        members ^= only(vertex, search.word)
        vertex = highest(members, search.word)


@jit
def _per_vertex_finish(search, node, summary, done):
    """A node is a leaf once all its candidates have become pivots. If it needs one vertex at most, they all do.

    Of the C(pivots, needed) cliques of a leaf, a held vertex is in all, and a pivot in C(pivots - 1, needed - 1).
    """
    last = node.held >= search.max_size - 1
    joining = tl.where(last, node.candidates, summary.universal)
    joined = size_of(joining)
    pivot_set = node.pivot_set | joining
    pivots = node.pivots + joined
    needed = search.max_size - node.held
    leaf = done & (joined == summary.size) & (pivots >= needed)
    _count_leaves(search, node.held, pivots, node.held * 0 + 1, leaf)
    binomial = search.data.binomials + pivots.to(tl.int64) * (search.max_size + 1) + needed
    _add_to_each(search, node.origin, node.held_set, tl.load(binomial, leaf, 0))
    _add_to_each(search, node.origin, pivot_set, tl.load(binomial - (search.max_size + 2), leaf & (needed > 0), 0))
    branching = done & ~last & (summary.pivot_key > 0) & (joined < summary.size)
    candidates, pivot, branches = _choose_pivot(search, node, summary, branching)
    final = PerVertexNode(candidates, node.held_set, pivot_set, node.origin, node.held, pivots, pivot)
    return set_aside(search, final, branches, _is_dense(search, summary, branches))


@jit
def _per_vertex_branch(search, node, vertex, bit, row):
    after, child = _branch(search, node, vertex, bit, row)
    as_pivot = tl.where(vertex == node.pivot, bit, 0)
    held_set, pivot_set = node.held_set | (bit ^ as_pivot), node.pivot_set | as_pivot
    return _with_sets(after, node.held_set, node.pivot_set), _with_sets(child, held_set, pivot_set)


def crediting(starts: Tensor, histogram: Tensor, binomials: Tensor, cliques: Tensor, query: str = "") -> Step:
    """As `counting` for a single size, and also count the cliques at each vertex. See `PerVertexData`."""
    functions = (_per_vertex_root, _start_scan, _visit, _per_vertex_finish, _per_vertex_branch, any_branch_left)
    data = PerVertexData(starts, histogram, binomials, cliques)
    return Step.of(*functions, node=PerVertexNode, sets=3, summary=Summary, data=data, query=query)
