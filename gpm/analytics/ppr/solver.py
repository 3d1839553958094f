"""The graph and the scores on the device: building them, applying a batch, and pushing until all residuals are small.

Vertices are numbered from zero here. A cell is the score of one vertex for one root; see kernels/ppr/state.py.
"""

from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor

from gpm.analytics.replay import Replay
from gpm.errors import BudgetError, InputError
from gpm.kernels.ppr import push, tables
from gpm.kernels.ppr.repair import repair
from gpm.kernels.ppr.state import MARKS, SCAN, SIZE, State
from gpm.kernels.ppr.tables import BLOCK, Side
from gpm.runtime.context import Context
from gpm.runtime.device import INTERPRETED
from gpm.runtime.limits import MAX_SIZE, check_size

# The host checks for an empty frontier after this many rounds. With more, a batch would end in many idle rounds.
ROUNDS = 2 if INTERPRETED else 16
MOST_UNSEEN = 8  # A batch takes about as many rounds as the last, so up to this many checks are left out.
FREE_SCAN = 1 << 20  # Up to this many cells, scanning them all is quicker than the chain of atomics that keeps a queue.
# With more cells, a queue is kept while under one in this many is active, since all appends share one counter.
SCANNED_PER_PUSH = 128
# Atomics on one cell are about this many times slower, so a vertex that is in a larger share of the arcs is hot.
HOT_SHARE = 64
HOT_LISTS = 1 << 12  # A vertex in fewer lists than this is never hot, since its atomics take less time than a launch.
# The margin lets all programs of a launch step past the last cell without overflowing int32.
MAX_CELLS = MAX_SIZE - 2**20
CELL_BYTES = 45  # A cell has an estimate, a residual, a share, and two places each in the queues and the flags.


class Arcs(NamedTuple):
    """A number of arcs, and of the loops among them."""

    total: int
    loops: int

    def edges(self, directed: bool) -> int:
        """An undirected edge is two arcs, but its loop is one."""
        return self.total if directed else (self.total + self.loops) // 2


class Seeds(NamedTuple):
    """[roots, seeds]: the vertices that make up each root, and their weights. A target is one vertex."""

    vertices: Tensor
    weights: Tensor


def check_cells(roots: int, vertices: int, free: int) -> None:
    """Refuse more scores than the kernels can address or the device can hold, before any memory is taken for them."""
    what, needed = f"{roots:,} roots with room for {vertices:,} vertices", CELL_BYTES * roots * vertices
    if roots * vertices > MAX_CELLS:
        raise InputError(f"{what} pass the limit of {MAX_CELLS:,} scores; take fewer roots at a time")
    if needed > free:
        raise BudgetError(f"{what} need {needed:,} bytes, and {free:,} are free; take fewer roots at a time")


class Solver:
    """Holds a fixed number of vertices and slots. Past either, a new one is built from this one's arcs and estimates.

    Building computes the residuals afresh, which also clears the rounding errors of the batches before.
    """

    def __init__(
        self,
        arcs: Tensor,
        coming: Tensor,
        seeds: Seeds,
        estimate: Tensor,
        parameters: Tensor,
        options: push.Options,
        context: Context,
    ) -> None:
        """`arcs` are distinct (owner, item) pairs. Room is made for more arcs, whose owners are `coming`."""
        vertices, cells = estimate.shape[1], estimate.numel()
        self.seeds, roots = seeds, seeds.vertices[:, 0].contiguous()
        used = torch.bincount(arcs[:, 0], minlength=vertices).int()
        blocks = (used + torch.bincount(coming, minlength=vertices).int() + 1) // 2
        needed = int(blocks.sum())
        check_size("slots for arcs", BLOCK.value * needed)
        # The pool is twice what is needed, so the batches that exhaust it have paid for building the next one.
        self.tables = tables.new_tables(used, blocks, min(2 * needed + vertices, MAX_SIZE // BLOCK.value))
        queues, marks = used.new_empty((2, cells)), used.new_zeros((ROUNDS + 1, MARKS.value))
        residual, degree = -estimate / parameters[0], torch.zeros_like(used)
        residual.scatter_add_(1, *seeds)
        held, hot_vertex = torch.bincount(arcs[:, 1], minlength=1).max(0)
        pooled = hot_vertex.int() if held > max(len(arcs) // HOT_SHARE, HOT_LISTS) else None
        self.state = State(
            parameters, roots, pooled, degree, estimate, residual, queues, torch.zeros_like(queues), marks
        )
        most = len(roots) * push.most_pieces(self.tables)
        check_size("pieces of lists", most)
        self.pieces = push.new_pieces(self.state, most)
        self.options, tally = options, self._new_tally()
        self.consistent = False
        """Whether the last call ran to its end. If not, only the arcs and the estimates can be trusted."""
        self._replay, self._unseen = Replay(arcs.device), 1
        repair(self.tables, self.state, arcs, range(len(arcs)), 0, 1, options.forward, tally)
        self._push_all(context)
        self.arcs = Arcs(len(arcs), int(tally[tables.LOOPS_ADDED.value]))

    @property
    def weights(self) -> Tensor:
        return self.state.degree.clamp(min=1)

    def apply(self, pairs: Tensor, deletions: int, side: Side, context: Context) -> tuple[Arcs, Arcs] | None:
        """Delete the first pairs, insert the rest, and push. Returns the arcs that were added and removed.

        None says that the pool is exhausted and nothing has changed.
        """
        self.consistent, tally = False, self._new_tally()
        with context.phase("update"):
            if deletions < len(pairs):
                tables.make_room(self.tables, pairs, deletions, side, tally)
            for sign, rows in (-1, range(deletions)), (1, range(deletions, len(pairs))):
                repair(self.tables, self.state, pairs, rows, side, sign, self.options.forward, tally)
        self._push(context)
        counts = tally.tolist()
        if counts[tables.FULL]:
            return None
        added = Arcs(counts[tables.ADDED], counts[tables.LOOPS_ADDED])
        removed = Arcs(counts[tables.REMOVED], counts[tables.LOOPS_REMOVED])
        self.arcs = Arcs(self.arcs.total + added.total - removed.total, self.arcs.loops + added.loops - removed.loops)
        self.consistent = True
        return added, removed

    def restart(self, context: Context) -> None:
        """Forget the estimates, and push from the roots."""
        self.consistent, state = False, self.state
        start = self.seeds.weights if self.options.forward else self.weights[self.seeds.vertices].double()
        state.estimate.zero_()
        state.residual.zero_().scatter_add_(1, self.seeds.vertices, start)
        self._push_all(context)

    def _new_tally(self) -> Tensor:
        return self.state.degree.new_zeros(tables.TALLY_SIZE)

    def _push_all(self, context: Context) -> None:
        self.state.flags.zero_()
        self.state.marks[0, [SIZE.value, SCAN.value]] = 1
        self._push(context)
        self.consistent, self._unseen = True, 1

    def _push(self, context: Context) -> None:
        work = self.state.roots.new_zeros(len(push.COUNTERS)) if context.counting else None
        with context.phase("push"):
            blocks = 0
            while blocks < self._unseen or any(self.state.marks[0, : SCAN.value + 1].tolist()):
                context.advance(0)
                self._launch(work)
                blocks += 1
            self._unseen = min(max(blocks - 1, 1), MOST_UNSEEN)
        if work is not None:
            context.add_counts(**dict(zip(push.COUNTERS, work.tolist(), strict=True)))

    def _launch(self, work: Tensor | None) -> None:
        launch = partial(push.push, self.tables, self.state, self.pieces, self.options, work)
        if work is None:
            self._replay(launch)
        else:
            launch()


def sparse_limit(cells: int, scan: bool) -> int:
    """The largest frontier whose round keeps a queue."""
    return max(cells - FREE_SCAN, 0) // SCANNED_PER_PUSH if scan else cells
