"""A maximum clique by branch and bound, in symmetric matrices. Each matrix is a task.

All searches share the size of the best clique so far. A node's scan colours its candidates greedily, highest first,
with as many colours as its clique lacks to equal that one. A better clique must hold a vertex that is left without a
colour, so the node branches on those alone (Tomita and Seki; San Segundo's BBMC).

The same scan reduces the set. A candidate with too few neighbours is dropped. One that is adjacent to all others, or
all but one, joins the clique, since some largest clique holds it.

With a `min_size` of zero the search is greedy: a node has one child, for its candidate of the highest degree.
"""

from typing import Any, NamedTuple

from torch import Tensor

from gpm.kernels.lanes import any_of, below, highest, jit, largest, nonempty, only, size_of, tl
from gpm.kernels.mining.steps.step import Step, any_branch_left


class Node(NamedTuple):
    candidates: Any
    clique: Any
    origin: Any
    size: Any
    matrix: Any


class Summary(NamedTuple):
    candidates: Any
    clique: Any
    size: Any
    best: Any
    """The size to beat, as it was when the scan began."""
    colours: Any
    same_colour: Any
    """The vertices that can still take the last colour. They are visited first."""
    waiting: Any
    """All that have not been visited."""
    uncoloured: Any
    greedy_key: Any
    """The largest (degree << 16 | vertex) of a candidate that stayed one."""


class Data(NamedTuple):
    starts: Tensor
    """Matrix i has the rows from starts[i] up to starts[i + 1]."""
    best: Tensor
    """One int32: the size to beat, counting only vertices of the local graph."""


@jit
def _root(search, task, live):
    origin = tl.load(search.data.starts + task, live, 0)
    candidates = below(tl.load(search.data.starts + task + 1, live, 0) - origin, search.word)
    return Node(candidates, candidates * 0, origin, origin * 0, task)


@jit
def _start_scan(search, node):
    best, zero, empty = tl.load(search.data.best, volatile=True) + node.size * 0, node.size * 0, node.clique * 0
    candidates = tl.where(node.size + size_of(node.candidates) > best, node.candidates, 0)
    first = only(highest(candidates, search.word), search.word)
    return first, Summary(candidates, node.clique, node.size, best, zero, empty, candidates, empty, zero)


@jit
def _visit(search, node, summary, unvisited, vertex, bit, row):
    others = summary.candidates & ~bit
    degree, missed = size_of(others & row), size_of(others & ~row)
    dropped = (vertex >= 0) & (summary.size + 1 + degree <= summary.best)
    joins = (vertex >= 0) & ~dropped & (missed <= 1)
    stays = (vertex >= 0) & ~dropped & ~joins
    candidates = tl.where(joins, others & row, tl.where(dropped, others, summary.candidates))
    size, waiting = summary.size + joins.to(tl.int32), summary.waiting & candidates & ~bit
    has_colour = nonempty(summary.same_colour)
    fresh = stays & ~has_colour & (size + summary.colours < summary.best)
    same_colour = tl.where(fresh, waiting, summary.same_colour & waiting) & tl.where(stays, ~row, -1)
    following = highest(tl.where(nonempty(same_colour), same_colour, waiting), search.word)
    return Summary(
        candidates,
        summary.clique | tl.where(joins, bit, 0),
        size,
        summary.best,
        summary.colours + fresh.to(tl.int32),
        same_colour,
        waiting,
        summary.uncoloured | tl.where(stays & ~has_colour & ~fresh, bit, 0),
        tl.where(stays, tl.maximum(summary.greedy_key, (degree << 16) | vertex), summary.greedy_key),
    ), only(following, search.word)


@jit
def _finish(search, node, summary, done):
    """A clique that no candidate extends is listed if it is the best so far."""
    count, best = size_of(summary.candidates), tl.load(search.data.best, volatile=True)
    better = done & (count == 0) & (summary.size > best)
    if any_of(better):
        tl.atomic_max(search.data.best, largest(tl.where(better, summary.size, 0)), sem="relaxed")
    # If vertices joined the clique after the colours were given out, there are too many colours to prove anything.
    spoiled = summary.size + summary.colours > summary.best
    branches = tl.where(spoiled, summary.candidates, summary.uncoloured & summary.candidates)
    if search.min_size == 0:
        branches = only(summary.greedy_key & 0xFFFF, search.word) & summary.candidates
        branches = tl.where(nonempty(branches), branches, only(highest(summary.candidates, search.word), search.word))
    final = Node(summary.candidates, summary.clique, node.origin, summary.size, node.matrix)
    return final, tl.where(summary.size + count > best, branches, 0), better.to(tl.int32)


@jit
def _branch(search, node, vertex, bit, row):
    after = Node(node.candidates ^ bit, node.clique, node.origin, node.size, node.matrix)
    return after, Node(node.candidates & row, node.clique | bit, node.origin, node.size + 1, node.matrix)


def bounding(starts: Tensor, best: Tensor) -> Step:
    """List cliques that beat the best so far, up to a maximum one. `Data` describes the tensors."""
    functions = (_root, _start_scan, _visit, _finish, _branch, any_branch_left)
    return Step.of(*functions, node=Node, sets=2, summary=Summary, data=Data(starts, best))
