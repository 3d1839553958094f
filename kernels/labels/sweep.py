"""One pass over the chunks of a graph, or of the part of it that is on the device.

Chunks are sorted into classes. A vertex of one chunk is *packed*: it gets a row of the narrowest of WIDTHS that holds
it, so a warp takes from 1 to 32 vertices at once. A *long* one gets a warp, which reads its chunks in turn. The
largest are *hubs*, whose chunks (*pieces*) get a warp each. Tiles are numbered through all the classes and dealt to
the programs in turn, so a pass is one launch however skewed the degrees are. A `Pass` says which rows it wants and
what to do with their neighbours. If it wants few, `select` first gathers them, so that their tiles are full.
"""

from typing import Any, NamedTuple

from torch import Tensor

from gpm.kernels.front.shared import new_room
from gpm.kernels.labels.chunks import CHUNK, read
from gpm.kernels.lanes import INTERPRETED, any_of, constant, jit, row_scan, tile, tl, total

WIDTHS = (CHUNK, 32, 8) if INTERPRETED else (CHUNK, 128, 64, 32, 16, 8)  # The interpreter pays by the class.
HUBS, LONG, PACKED = map(tl.constexpr, range(3))  # The classes; the last is the first of one for each width.
CLASSES = PACKED.value + len(WIDTHS)
SLOTS = tl.constexpr(2)  # Of shared memory, for each column of a tile.
BLOCK = 32  # Rounds between two looks by the host at whether anything still changes.
_CLASSES, _CHUNK, _BLOCK = tl.constexpr(CLASSES), tl.constexpr(CHUNK), tl.constexpr(BLOCK)


class Pass(NamedTuple):
    wanted: Any
    """(votes, now, vertex, live) -> the rows to read."""
    visit: Any
    """(row, lists, hubs, votes, rule, state, now, HUB) -> the edges at vertices whose label it changed."""
    whole: Any = None
    """The same for a long list, given its first chunk. Without it, each chunk gets a `visit`."""


class Tasks(NamedTuple):
    items: Tensor
    """chunk << 32 | vertex, or for a hub, chunk << 32 | piece."""
    spans: Tensor
    """[3, CLASSES]: where each class starts, and how many items it has in even and in odd rounds."""
    degrees: Tensor
    """By vertex."""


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
    unlabelled: Tensor | None = None
    """One int32: the label that stands for having none, and gets no votes."""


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
    degree: Any
    """The vertex's, or 0 if the chunk is not its first."""
    size: Any
    neighbour: Any
    column: Any
    origin: Any
    room: Any
    """The program's shared memory."""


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


@jit
def striped(column, SUBWARP: tl.constexpr):
    """The columns renumbered, so that one instruction of a lane group reaches consecutive ones, not every fourth."""
    return column & (-4 * SUBWARP) | (column & 3) * SUBWARP | (column >> 2) & (SUBWARP - 1)


@jit
def later_chunk(row, lists, step):
    """The chunk that is `step` after the first of a long list."""
    chunk, live = row.chunk + step, step * _CHUNK < row.degree
    neighbour, size = read(lists, row.origin, chunk, row.vertex, live, row.column, 32)
    return Row(row.vertex, chunk, row.hub, row.piece, size * 0, size, neighbour, row.column, row.origin, row.room)


@constant
def room_words(columns: int, weighted: bool) -> int:
    """A slot is a key and two counters, of 16 bits each or with weights of 64."""
    return SLOTS.value * columns * (5 if weighted else 2)


@constant
def width_of(kind: int) -> int:
    return WIDTHS[max(kind - PACKED.value, 0)]


@jit
def _open(task, live, hubs, job, votes, now, HUB: tl.constexpr):
    """Each task's vertex and hub, and whether the pass wants it."""
    vertex = task.to(tl.int32)
    hub = vertex
    if HUB:
        hub = tl.load(hubs.owner + vertex, live, 0)
        vertex = tl.load(hubs.vertex + hub, live, 0)
        live = in_batch(hubs, now, hub, live)
    return vertex, hub, job.wanted(votes, now, vertex, live)


@jit
def _visit(row, lists, hubs, job, votes, rule, state, now, KIND: tl.constexpr):
    if KIND != LONG:
        return job.visit(row, lists, hubs, votes, rule, state, now, KIND == HUBS)
    elif job.whole is not None:
        return job.whole(row, lists, hubs, votes, rule, state, now, False)
    else:
        step = tl.program_id(0) * 0
        while any_of(step * _CHUNK < row.degree):
            job.visit(later_chunk(row, lists, step), lists, hubs, votes, rule, state, now, False)
            step += 1
        return 0


@jit
def _one_class(
    turn, tasks, origin, room, lists, hubs, job, votes, rule, state, now, TILE: tl.constexpr, KIND: tl.constexpr
):
    """Take a class's tile `turn`, and one for each round of the programs. Returns the next turn, and what changed."""
    WIDTH: tl.constexpr = width_of(KIND)
    GROUPS: tl.constexpr = TILE // WIDTH
    group, column = tile(GROUPS, WIDTH, WIDTH // 8)
    if lists.pages is None:  # Decoding scans the columns in their own order.
        column = striped(column, WIDTH // 8)
    items = tasks.items + tl.load(tasks.spans + KIND)
    count, edges = tl.load(tasks.spans + (1 + (now.round & 1)) * _CLASSES + KIND), turn * 0
    tiles = (count + GROUPS - 1) // GROUPS
    coming = tl.load(items + turn * GROUPS + group, turn * GROUPS + group < count, 0)
    while turn < tiles:
        task, live = coming, turn * GROUPS + group < count
        turn += tl.num_programs(0)
        coming = tl.load(items + turn * GROUPS + group, turn * GROUPS + group < count, 0)  # arrives during the work
        vertex, hub, live = _open(task, live, hubs, job, votes, now, KIND == HUBS)
        if any_of(live):
            chunk, piece = (task >> 32).to(tl.int32), task.to(tl.int32)
            neighbour, size = read(lists, origin, chunk, vertex, live, column, WIDTH // 8)
            if KIND == HUBS:
                live &= tl.load(hubs.first + hub, live, 0) == piece
            degree = size if KIND >= PACKED else tl.load(tasks.degrees + vertex, live, 0)
            row = Row(vertex, chunk, hub, piece, degree, size, neighbour, column, origin, room)
            edges += _visit(row, lists, hubs, job, votes, rule, state, now, KIND)
    return turn - tiles, edges


@jit(do_not_specialize=["round", "batch", "n", "crowd", "most", "origin"])
def sweep(round, batch, n, crowd, most, origin, tasks, lists, hubs, job, votes, rule, state, TILE: tl.constexpr):
    """Run `job` if the last round changed something, and at most `most`."""
    now = now_of(votes, round, batch, n, crowd)
    if (now.before > 0) & (now.before <= most):
        room = new_room(room_words(TILE, votes.weights is not None or rule.weigh is not None))
        turn, edges = _one_class(
            tl.program_id(0), tasks, origin, room, lists, hubs, job, votes, rule, state, now, TILE, HUBS
        )
        if batch == 0:
            for kind in tl.static_range(LONG, _CLASSES):
                turn, more = _one_class(
                    turn, tasks, origin, room, lists, hubs, job, votes, rule, state, now, TILE, kind
                )
                edges += more
        note_changes(votes, now, edges)


@jit(do_not_specialize=["round", "batch", "n", "crowd", "most"])
def select(round, batch, n, crowd, most, tasks, chosen, hubs, job, votes, TILE: tl.constexpr):
    """Copy the tasks that `job` wants to `chosen`, under the same condition. A program looks at TILE of them."""
    now = now_of(votes, round, batch, n, crowd)
    _, column = tile(1, TILE, 32)
    first = tl.load(tasks.spans) + tl.program_id(0) * TILE
    for kind in tl.static_range(_CLASSES):
        tl.store(chosen.spans + (2 - (round & 1)) * _CLASSES + kind, 0, tl.program_id(0) == 0)  # for the next round
        start = tl.load(tasks.spans + kind)
        end = start + tl.load(tasks.spans + _CLASSES + kind)
        if (now.before > 0) & (now.before <= most) & (first < end) & (first + TILE > start):
            live = (first + column >= start) & (first + column < end)
            task = tl.load(tasks.items + first + column, live, 0)
            live = _open(task, live, hubs, job, votes, now, kind == HUBS)[2]
            size = chosen.spans + (1 + (round & 1)) * _CLASSES + kind
            start += tl.atomic_add(size, total(live.to(tl.int32)), sem="relaxed")
            tl.store(chosen.items + start + row_scan(live.to(tl.int32), 32) - 1, task, live)
