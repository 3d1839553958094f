"""One pass over the chunks of a graph, or of the part of it that is on the device.

Chunks are sorted into classes. A vertex of one chunk is *packed*: it gets a row of the narrowest of WIDTHS that holds
it, so a warp takes from 1 to 32 vertices at once. Any other vertex is a *hub*, whose chunks (*pieces*) get a warp
each. Tiles are numbered through all the classes, so a pass is one launch however skewed the degrees are. A program
takes consecutive tiles: then the programs on a multiprocessor are in one class, and share its instruction cache.
A `Pass` says which rows it wants and what to do with their neighbours.
"""

from typing import Any, NamedTuple

from torch import Tensor

from gpm.kernels.labels.chunks import CHUNK, read
from gpm.kernels.lanes import INTERPRETED, any_of, constant, jit, tile, tl

WIDTHS = (CHUNK, 32, 8) if INTERPRETED else (CHUNK, 128, 64, 32, 16, 8)  # The interpreter pays by the class.
PROGRAMS = 512  # For each multiprocessor. With 128 the last ones ran alone, and 2,048 took too long to start.
BLOCK = 32  # Rounds between two looks by the host at whether anything still changes.
_CLASSES, _CHUNK, _BLOCK = tl.constexpr(len(WIDTHS)), tl.constexpr(CHUNK), tl.constexpr(BLOCK)


class Pass(NamedTuple):
    wanted: Any
    """(votes, now, vertex, live) -> the rows to read."""
    visit: Any
    """(row, lists, hubs, votes, rule, state, now, HUB) -> the edges at vertices whose label it changed."""


class Votes(NamedTuple):
    labels: Tensor
    """[2, n] int32. Round r reads row r % 2 and overwrites the other, which holds the labels of the round before."""
    changes: Tensor
    """At r % BLOCK, the edges at vertices whose label is not what it was two rounds before round r."""
    changed: Tensor
    """For each such vertex, r as a byte. A stale byte that matches only costs a visit."""
    slack: Tensor
    """[2, n] int32. In row r % 2, how many more such neighbours it takes to put the vertex's next label in doubt."""
    announced: Tensor | None = None
    fixed: Tensor | None = None
    weights: Tensor | None = None
    """One int64 for each neighbour in the lists."""


class Now(NamedTuple):
    round: Any
    batch: Any
    """Zero, or the batch of hubs that are being counted again."""
    old: Any
    new: Any
    slack: Any
    before: Any
    """What the last round changed."""
    everyone: Any
    """Whether that was too much for the slack to be worth keeping."""


class Row(NamedTuple):
    vertex: Any
    chunk: Any
    hub: Any
    piece: Any
    """For a hub's chunk, its place among those of all hubs."""
    size: Any
    neighbour: Any
    column: Any


@jit
def now_of(votes, round, batch, n, crowd):
    before = tl.load(votes.changes + round % _BLOCK)
    odd = (round & 1).to(tl.int64)
    old, new = votes.labels + odd * n, votes.labels + (1 - odd) * n
    return Now(round, batch, old, new, votes.slack + odd * n, before, before > crowd)


@jit
def note_changes(votes, now, edges):
    if edges > 0:
        tl.atomic_add(votes.changes + now.round % _BLOCK + 1, edges.to(tl.int64), sem="relaxed")


@jit
def in_batch(hubs, now, hub, live):
    """The hubs that this launch counts: all of them, or in a batch those that failed."""
    if hubs.failed is not None:
        live &= tl.load(hubs.failed + hub, live & (now.batch > 0), 0) == now.batch
    return live


@constant
def _width(kind: int) -> int:
    return WIDTHS[kind]


@jit
def _one_class(
    turn, run, bounds, tasks, origin, lists, hubs, job, votes, rule, state, now,
    GROUPS: tl.constexpr, WIDTH: tl.constexpr, HUB: tl.constexpr,
):  # fmt: skip
    """Take what a class has of `run` tiles from `turn`. Returns that turn in the next class, and what changed."""
    group, column = tile(GROUPS, WIDTH, WIDTH // 8)
    first, end = tl.load(bounds), tl.load(bounds + 1)
    tiles, edges = (end - first + GROUPS - 1) // GROUPS, turn * 0
    at, stop = tl.maximum(turn, 0), tl.minimum(turn + run, tiles)
    place = first + at * GROUPS + group
    task = tl.load(tasks + place, (at < stop) & (place < end), 0)
    while at < stop:
        chunk, piece, live = (task >> 32).to(tl.int32), task.to(tl.int32), place < end
        place += GROUPS
        task = tl.load(tasks + place, place < end, 0)  # the next one arrives during this one's work
        vertex, hub = piece, piece
        if HUB:
            hub = tl.load(hubs.owner + piece, live, 0)
            vertex = tl.load(hubs.vertex + hub, live, 0)
            live = in_batch(hubs, now, hub, live)
        live = job.wanted(votes, now, vertex, live)
        if any_of(live):
            neighbour, size = read(lists, origin, chunk, vertex, live, column, WIDTH // 8)
            row = Row(vertex, chunk, hub, piece, size, neighbour, column)
            edges += job.visit(row, lists, hubs, votes, rule, state, now, HUB)
        at += 1
    return turn - tiles, edges


@jit(do_not_specialize=["round", "batch", "n", "crowd", "most", "origin", "run"])
def sweep(
    round, batch, n, crowd, most, origin, run, bounds, tasks, lists, hubs, job, votes, rule, state, TILE: tl.constexpr
):
    """Run `job` if the last round changed something, and at most `most`.

    `tasks` are (chunk << 32 | piece or vertex), and `bounds` cuts them into the hubs' pieces and then the classes.
    """
    now = now_of(votes, round, batch, n, crowd)
    if (now.before > 0) & (now.before <= most):
        turn, edges = _one_class(
            tl.program_id(0) * run, run, bounds, tasks, origin, lists, hubs, job, votes, rule, state, now,
            TILE // _CHUNK, _CHUNK, True,
        )  # fmt: skip
        if batch == 0:
            for kind in tl.static_range(_CLASSES):
                turn, more = _one_class(
                    turn, run, bounds + 1 + kind, tasks, origin, lists, hubs, job, votes, rule, state, now,
                    TILE // _width(kind), _width(kind), False,
                )  # fmt: skip
                edges += more
        note_changes(votes, now, edges)
