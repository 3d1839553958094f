"""What `kernels/search.py` needs to know of a search."""

from typing import Any, NamedTuple

from torch import Tensor

from gpm.kernels.lanes import jit, nonempty, tl

NO_PLAN = tl.constexpr("")


class Step(NamedTuple):
    """A search, as `jit` functions. A node is (sets, tags), and its first tag is the row of its matrix's origin."""

    root: Any
    """root(at, task, live) -> node"""
    open: Any
    """open(at, node) -> (the vertices to visit, memo)"""
    visit: Any
    """visit(at, node, memo, scan, vertex, bit, row) -> (memo, scan). With nothing to visit, vertex is -1."""
    close: Any
    """close(at, node, memo, done) -> (node, the vertices to branch on, how many results). Acts only where done."""
    branch: Any
    """branch(node, vertex, bit, row) -> (the node afterwards, the child). An empty `bit` leaves the node as it is."""
    fertile: Any
    """fertile(node, todo) -> whether branching on the rest of `todo` can find anything"""
    sets: tl.constexpr
    tags: tl.constexpr
    """How many of each a node has."""
    data: tuple[Tensor, ...]
    plan: tl.constexpr = NO_PLAN
    """Text that the step is compiled for, and reads with `constant` functions."""


class Context(NamedTuple):
    """What the steps know as `at`."""

    bits: Any
    """Where row zero would be."""
    word: Any
    low: Any
    high: Any
    """The sizes of clique that are wanted, beyond the vertices of the root."""
    most: Any
    """The most columns of any matrix."""
    copy: Any
    """Which copy of the step's tallies this program adds to, since atomics on one address take turns."""
    data: Any
    plan: Any


@jit
def matrix_row(at, node, vertex, live):
    """A vertex's row in the node's matrix, or nothing."""
    words: tl.constexpr = at.word.shape[1]
    return tl.load(at.bits + (node[1][0] + vertex).to(tl.int64) * words + at.word, live, 0)


@jit
def has_members(node, todo):
    return nonempty(todo)
