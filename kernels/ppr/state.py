"""The estimates, the residuals and the frontier, which the repair and the push share.

A *cell* is one vertex for one root (a source or a target): cell = root's number * vertices + vertex. With the weight
W = max(out-degree, 1), every cell keeps the invariant

    W(v) y(v) + alpha R(v) = alpha b(v) + (1 - alpha) * the sum of y(u) over the lists u that hold v.

Towards a target, lists hold in-neighbours, b is W at the target, the score is y and the textbook's residual is R / W.
From a source, lists hold out-neighbours, b is 1 at the source, the score is W y and the residual is R. In this form
a changed arc adds terms to R, in any order, and both directions push alike.
"""

from typing import NamedTuple

from torch import Tensor

from gpm.kernels.lanes import add, jit, tl

# Each round has a row of marks: its frontier's size, whether to scan for it, and how many pieces the last round cut.
SIZE, SCAN, PIECES = map(tl.constexpr, range(3))
MARKS = tl.constexpr(32)  # A row fills a cache line, so that reading one does not wait for the atomics on the next.


class State(NamedTuple):
    parameters: Tensor
    """The two numbers alpha and eps. They are a tensor, since Triton would round arguments to float32."""
    roots: Tensor
    hot_vertex: Tensor | None
    """A vertex that was in so many lists, when they were built, that the atomics on its residual would hold up a round.
    """
    degree: Tensor
    estimate: Tensor
    residual: Tensor
    """[roots, vertices] float64: y and R."""
    queues: Tensor
    flags: Tensor
    """[2, cells], for even and odd rounds: the frontier, and which cells are in it."""
    marks: Tensor
    """[rounds + 1, MARKS]"""


@jit
def frontier_of(state, cells, round):
    half = (round & 1) * cells
    return state.queues + half, state.flags + half, state.marks + round * MARKS + SIZE


@jit
def claim(frontier, cell, live):
    """Put cells in a frontier, unless their flags say that they are there."""
    queue, flags, size = frontier
    first = live & (add(flags + cell, 1, live) == 0)
    tl.store(queue + add(size, 1, first), cell, first)
