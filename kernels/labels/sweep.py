"""One pass over the chunks of a graph, or of the part of it that is on the device.

Chunks are sorted into classes by the degree of their vertex. A list of one chunk is packed: it gets a row of the
narrowest of WIDTHS that holds it, so a warp takes from 1 to 32 vertices at once. A long list gets a warp, which reads
its chunks in turn. The longest lists are those of the hubs, and each of their chunks, called a piece, gets a warp of
its own. The tiles of all classes are dealt to the programs in turn, so a pass is one launch however skewed the degrees
are.

A `Pass` says which vertices it wants and what to do with their neighbours. If it wants few, `select` first gathers
them, so that their tiles are full.
"""

from typing import Any, NamedTuple

from torch import Tensor

from gpm.kernels.front.shared import new_room
from gpm.kernels.labels.chunks import CHUNK, read
from gpm.kernels.lanes import INTERPRETED, any_of, constant, jit, row_scan, tile, tl, total

# The interpreter gets fewer widths, since each class costs it time.
WIDTHS = (CHUNK, 32, 8) if INTERPRETED else (CHUNK, 128, 64, 32, 16, 8)
# These are the classes. There is one packed class for each width, numbered from PACKED on.
HUBS, LONG, PACKED = map(tl.constexpr, range(3))
CLASSES = PACKED.value + len(WIDTHS)
SLOTS = tl.constexpr(2)  # The table in shared memory has this many slots for each column of a tile.
BLOCK = 32  # The host checks whether anything still changes after this many rounds.
_CLASSES, _CHUNK, _BLOCK = tl.constexpr(CLASSES), tl.constexpr(CHUNK), tl.constexpr(BLOCK)


class Pass(NamedTuple):
    wanted: Any
    """(votes, now, vertex, live) -> the rows to read."""
    visit: Any
    """(row, lists, hubs, votes, rule, state, now, HUB) -> the edges at vertices whose label it changed."""
    whole: Any = None
    """A function like `visit` for a whole long list, given its first chunk. Without it, each chunk gets a `visit`."""


class Tasks(NamedTuple):
    items: Tensor
    """chunk << 32 | vertex, or for a hub, chunk << 32 | piece."""
    spans: Tensor
    """[3, CLASSES]: where each class starts, and how many items it has in even and in odd rounds."""
    degrees: Tensor
    """The degree of each vertex."""


class Votes(NamedTuple):
    labels: Tensor
    """[2, n] int32. Round r reads row r % 2 and overwrites the other, which holds the labels of the round before."""
    changes: Tensor
    """Entry r % BLOCK sums the degrees of the vertices that round r - 1 changed, compared with two rounds before."""
    changed: Tensor
    """For each vertex that round r - 1 changed, the low byte of r. A stale byte that matches only costs a visit."""
    margin: Tensor
    """[2, n] int32. Row r % 2 says how many more neighbours must change before a vertex has to be counted again."""
    announced: Tensor | None = None
    fixed: Tensor | None = None
    weights: Tensor | None = None
    """One int64 for each neighbour in the lists."""
    unlabelled: Tensor | None = None
    """One int32: the label that stands for having none, and gets no votes."""


class RoundState(NamedTuple):
    round: Any
    batch: Any
    """Zero, or the batch of hubs that are being counted again."""
    old: Any
    new: Any
    margin: Any
    before: Any
    """The entry of `Votes.changes` that the last round left."""
    everyone: Any
    """Whether the last round changed so much that this one counts every vertex."""


class LoadedChunk(NamedTuple):
    vertex: Any
    chunk: Any
    hub: Any
    piece: Any
    """For a hub's chunk, its place among those of all hubs."""
    degree: Any
    """The vertex's degree, or 0 if the chunk is not its first."""
    size: Any
    neighbour: Any
    column: Any
    origin: Any
    room: Any
    """The program's shared memory."""


@jit
def round_state(votes, round, batch, n, skip_limit):
    before = tl.load(votes.changes + round % _BLOCK)
    odd = (round & 1).to(tl.int64)
    old, new = votes.labels + odd * n, votes.labels + (1 - odd) * n
    return RoundState(round, batch, old, new, votes.margin + odd * n, before, before > skip_limit)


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
    """Renumber the columns so that the lanes of a group load consecutive words, and not every fourth."""
    return column & (-4 * SUBWARP) | (column & 3) * SUBWARP | (column >> 2) & (SUBWARP - 1)


@jit
def later_chunk(row, lists, step):
    """The chunk that is `step` after the first of a long list."""
    chunk, live = row.chunk + step, step * _CHUNK < row.degree
    neighbour, size = read(lists, row.origin, chunk, row.vertex, live, row.column, 32)
    return LoadedChunk(
        row.vertex, chunk, row.hub, row.piece, size * 0, size, neighbour, row.column, row.origin, row.room
    )


@constant
def room_words(columns: int, weighted: bool) -> int:
    """The words of shared memory that a tile needs. A slot is a key and two counters, of 16 bits or with weights 64."""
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
    """Visit this program's tiles of one class, from tile `turn` on. Returns its first in the next class, and the
    changes.
    """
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
        # The next task is loaded now, so that it arrives during the work on this one.
        coming = tl.load(items + turn * GROUPS + group, turn * GROUPS + group < count, 0)
        vertex, hub, live = _open(task, live, hubs, job, votes, now, KIND == HUBS)
        if any_of(live):
            chunk, piece = (task >> 32).to(tl.int32), task.to(tl.int32)
            neighbour, size = read(lists, origin, chunk, vertex, live, column, WIDTH // 8)
            if KIND == HUBS:
                live &= tl.load(hubs.first + hub, live, 0) == piece
            degree = size if KIND >= PACKED else tl.load(tasks.degrees + vertex, live, 0)
            row = LoadedChunk(vertex, chunk, hub, piece, degree, size, neighbour, column, origin, room)
            edges += _visit(row, lists, hubs, job, votes, rule, state, now, KIND)
    return turn - tiles, edges


@jit(do_not_specialize=["round", "batch", "n", "skip_limit", "most", "origin"])
def sweep(round, batch, n, skip_limit, most, origin, tasks, lists, hubs, job, votes, rule, state, TILE: tl.constexpr):
    """Run the pass `job`, if the last round made at least one change and at most `most`."""
    now = round_state(votes, round, batch, n, skip_limit)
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


@jit(do_not_specialize=["round", "batch", "n", "skip_limit", "most"])
def select(round, batch, n, skip_limit, most, tasks, chosen, hubs, job, votes, TILE: tl.constexpr):
    """Copy the tasks that `job` wants to `chosen`, if `sweep` will run. Each program looks at TILE tasks."""
    now = round_state(votes, round, batch, n, skip_limit)
    _, column = tile(1, TILE, 32)
    first = tl.load(tasks.spans) + tl.program_id(0) * TILE
    for kind in tl.static_range(_CLASSES):
        # Clear the count that the next round will use.
        tl.store(chosen.spans + (2 - (round & 1)) * _CLASSES + kind, 0, tl.program_id(0) == 0)
        start = tl.load(tasks.spans + kind)
        end = start + tl.load(tasks.spans + _CLASSES + kind)
        if (now.before > 0) & (now.before <= most) & (first < end) & (first + TILE > start):
            live = (first + column >= start) & (first + column < end)
            task = tl.load(tasks.items + first + column, live, 0)
            live = _open(task, live, hubs, job, votes, now, kind == HUBS)[2]
            size = chosen.spans + (1 + (round & 1)) * _CLASSES + kind
            start += tl.atomic_add(size, total(live.to(tl.int32)), sem="relaxed")
            tl.store(chosen.items + start + row_scan(live.to(tl.int32), 32) - 1, task, live)
