"""Inserting or deleting arcs, and restoring the invariant of `state.py`, with no locks.

A lane takes one arc. If it changes the table, it adds its own terms to the residuals of its ends, for every root,
and puts them in the frontier. Estimates stand still, so the terms commute. An arc costs a few atomics for each root.
"""

from torch import Tensor

from gpm.kernels.lanes import add, jit, tl, total
from gpm.kernels.ppr.state import State, claim, frontier_of
from gpm.kernels.ppr.tables import (
    ADDED,
    DELETED,
    EMPTY,
    FULL,
    LOOPS_ADDED,
    LOOPS_REMOVED,
    REMOVED,
    Side,
    Tables,
    arc_grid,
    my_arc,
    swap,
)


@jit
def _edit(tables, owner, item, tally, SIGN: tl.constexpr):
    """Whether each lane's arc changed its table."""
    live = (owner >= 0) & (item >= 0)
    start, blocks = tl.load(tables.start + owner, live, 0), tl.load(tables.blocks + owner, live, 0)
    if SIGN > 0:
        changed = swap(tables.slots, start, blocks, item, EMPTY, item, live)
        add(tables.used + owner, -1, live & ~changed)
    else:
        changed = swap(tables.slots, start, blocks, item, item, DELETED, live)
    tl.atomic_add(tally + (ADDED if SIGN > 0 else REMOVED), total(changed.to(tl.int32)), sem="relaxed")
    add(tally + (LOOPS_ADDED if SIGN > 0 else LOOPS_REMOVED), 1, changed & (owner == item))
    return changed


@jit(do_not_specialize=["vertices", "cells", "first", "arcs"])
def _repair(
    tables, state, vertices, cells, pairs, first, arcs, tally,
    WIDTH: tl.constexpr, SIDE: tl.constexpr, SIGN: tl.constexpr, FORWARD: tl.constexpr,
):  # fmt: skip
    if tl.load(tally + FULL) == 0:
        owner, item = my_arc(pairs, first, arcs, WIDTH, SIDE)
        changed = _edit(tables, owner, item, tally, SIGN)
        tail = owner if FORWARD else item
        degree = add(state.degree + tail, SIGN, changed)
        growth = tl.maximum(degree + SIGN, 1) - tl.maximum(degree, 1)
        alpha, frontier = tl.load(state.parameters), frontier_of(state, cells, 0)
        base = 0 * cells
        while base < cells:
            sent = SIGN * (1 - alpha) * tl.load(state.estimate + base + owner, changed, 0) / alpha
            kept = -tl.load(state.estimate + base + tail, changed, 0) / alpha
            if FORWARD:
                add(state.residual + base + owner, growth * kept, changed)
                claim(frontier, base + owner, changed)
            else:
                sent += growth * (kept + (tail == tl.load(state.roots + base // vertices)).to(tl.float64))
            add(state.residual + base + item, sent, changed)
            claim(frontier, base + item, changed)
            base += vertices


def repair(
    tables: Tables, state: State, pairs: Tensor, rows: range, side: Side, sign: int, forward: bool, tally: Tensor
) -> None:
    """Insert (`sign` 1) or delete (-1) the arcs of some rows of `pairs`. A negative end is no vertex."""
    arcs, programs, width = arc_grid(len(rows), side)
    if arcs:
        _repair[(programs,)](
            tables, state, len(state.degree), state.residual.numel(), pairs, rows.start, arcs, tally,
            width, side, sign, forward, num_warps=1,
        )  # fmt: skip
