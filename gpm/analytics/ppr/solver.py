"""The graph and the scores on the device, by place: building them, applying a batch, and pushing to the end."""

from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor

from gpm.analytics.replay import Replay
from gpm.errors import BudgetError, InputError
from gpm.graph.cleaning import MAX_SIZE, check_size
from gpm.kernels.ppr import push, tables
from gpm.kernels.ppr.repair import repair
from gpm.kernels.ppr.state import MARKS, SCAN, SIZE, State
from gpm.kernels.ppr.tables import BLOCK, Side
from gpm.runtime.device import INTERPRETED
from gpm.runtime.memory import budget_for
from gpm.runtime.trace import add_counts, advance, counting, phase

ROUNDS = 2 if INTERPRETED else 16  # Between two looks by the host. With more, a batch ends in many idle rounds.
FREE_SCAN = 1 << 20  # Up to this many cells, a scan is short beside the chain of atomics that keeps a queue.
SCANNED_PER_PUSH = 128  # Past that, a queue is kept for under one cell in this many: its counter serves one at a time.
HUB_SHARE = 64  # Atomics on one cell run about this many times slower than scattered ones.
HUB_LISTS = 1 << 12  # Fewer than this take less time than a launch.
MAX_CELLS = MAX_SIZE - 2**20  # The programs of a launch step past the last cell together.
CELL_BYTES = 45  # A cell has an estimate, a residual, a share, and two places each in the queues and the flags.


class Arcs(NamedTuple):
    """A number of arcs, and of the loops among them."""

    count: int
    loops: int

    def edges(self, directed: bool) -> int:
        """An undirected edge is two arcs, but its loop is one."""
        return self.count if directed else (self.count + self.loops) // 2


def check_cells(roots: int, vertices: int, device: torch.device) -> None:
    """Refuse more scores than the kernels can address or the device can hold, before any memory is taken for them."""
    what, needed = f"{roots:,} roots with room for {vertices:,} vertices", CELL_BYTES * roots * vertices
    if roots * vertices > MAX_CELLS:
        raise InputError(f"{what} pass the limit of {MAX_CELLS:,} scores; take fewer roots at a time")
    if needed > (free := budget_for(needed, None, device)):
        raise BudgetError(f"{what} need {needed:,} bytes, and {free:,} are free; take fewer roots at a time")


class Solver:
    """Holds a fixed number of vertices and slots. Past either, a new one is built from this one's arcs and estimates.

    Building computes the residuals afresh, which also clears the rounding errors of the batches before.
    """

    def __init__(
        self, arcs: Tensor, coming: Tensor, roots: Tensor, estimate: Tensor, rule: Tensor, options: push.Options
    ) -> None:
        """`arcs` are distinct (owner, item) pairs, and `coming` the owners of more that must fit."""
        vertices, cells = estimate.shape[1], estimate.numel()
        used = torch.bincount(arcs[:, 0], minlength=vertices).int()
        blocks = (used + torch.bincount(coming, minlength=vertices).int() + 1) // 2
        needed = int(blocks.sum())
        check_size("slots for arcs", BLOCK.value * needed)
        # With as much again to spare, the batches that exhaust the pool have paid for building the next one.
        self.tables = tables.new_tables(used, blocks, min(2 * needed + vertices, MAX_SIZE // BLOCK.value))
        queues, marks = used.new_empty((2, cells)), used.new_zeros((ROUNDS + 1, MARKS.value))
        residual, degree = -estimate / rule[0], torch.zeros_like(used)
        residual[torch.arange(len(roots), device=roots.device), roots] += 1
        held, hub = torch.bincount(arcs[:, 1], minlength=1).max(0)
        pooled = hub.int() if held > max(len(arcs) // HUB_SHARE, HUB_LISTS) else None
        self.state = State(rule, roots, pooled, degree, estimate, residual, queues, torch.zeros_like(queues), marks)
        most = len(roots) * push.most_pieces(self.tables)
        check_size("pieces of lists", most)
        self.pieces = push.new_pieces(self.state, most)
        self.options, tally = options, self._new_tally()
        self.sound = False
        """Whether the last call ran to its end. If not, only the arcs and the estimates can be trusted."""
        self._replay = Replay(arcs.device)
        repair(self.tables, self.state, arcs, range(len(arcs)), 0, 1, options.forward, tally)
        self._push_all()
        self.arcs = Arcs(len(arcs), int(tally[tables.LOOPS_ADDED.value]))

    @property
    def weights(self) -> Tensor:
        return self.state.degree.clamp(min=1)

    def apply(self, pairs: Tensor, deletions: int, side: Side) -> tuple[Arcs, Arcs] | None:
        """Delete the first pairs, insert the rest, and push. Returns the arcs that were added and removed.

        None says that the pool is exhausted and nothing has changed.
        """
        self.sound, tally = False, self._new_tally()
        with phase("update"):
            if deletions < len(pairs):
                tables.make_room(self.tables, pairs, deletions, side, tally)
            for sign, rows in (-1, range(deletions)), (1, range(deletions, len(pairs))):
                repair(self.tables, self.state, pairs, rows, side, sign, self.options.forward, tally)
        self._push()
        counts = tally.tolist()
        if counts[tables.FULL]:
            return None
        added = Arcs(counts[tables.ADDED], counts[tables.LOOPS_ADDED])
        removed = Arcs(counts[tables.REMOVED], counts[tables.LOOPS_REMOVED])
        self.arcs = Arcs(self.arcs.count + added.count - removed.count, self.arcs.loops + added.loops - removed.loops)
        self.sound = True
        return added, removed

    def restart(self) -> None:
        """Forget the estimates, and push from the roots."""
        self.sound, state = False, self.state
        start = 1.0 if self.options.forward else self.weights[state.roots, None].double()
        state.estimate.zero_()
        state.residual.zero_().scatter_(1, state.roots[:, None], start)
        self._push_all()

    def _new_tally(self) -> Tensor:
        return self.state.degree.new_zeros(tables.TALLY_SIZE)

    def _push_all(self) -> None:
        self.state.flags.zero_()
        self.state.marks[0, [SIZE.value, SCAN.value]] = 1
        self._push()
        self.sound = True

    def _push(self) -> None:
        work = self.state.roots.new_zeros(len(push.COUNTERS)) if counting() else None
        with phase("push"):
            self._launch(work)
            while any(self.state.marks[0, : SCAN.value + 1].tolist()):
                advance(0)
                self._launch(work)
        if work is not None:
            add_counts(**dict(zip(push.COUNTERS, work.tolist(), strict=True)))

    def _launch(self, work: Tensor | None) -> None:
        launch = partial(push.push, self.tables, self.state, self.pieces, self.options, work)
        if work is None:
            self._replay(launch)
        else:
            launch()


def sparse_limit(cells: int, scan: bool) -> int:
    """The largest frontier whose round keeps a queue."""
    return max(cells - FREE_SCAN, 0) // SCANNED_PER_PUSH if scan else cells
