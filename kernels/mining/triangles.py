"""Triangles straight from the CSR, by hashing each vertex's later neighbours (the method of TRUST).

For an edge (u, v), a lane group reads the later neighbours of v and looks them up among those of u, which lie in
shared memory. The edges are taken in the CSR's own order, so nothing is built first. That reads more keys than
`probe`, which reads only what follows v in the list of u, but must sort the edges by v. So it wins on short lists.
"""

from torch import Tensor

from gpm.kernels.front.shared import new_room
from gpm.kernels.graph.csr import CSR, last_at_most, open_list
from gpm.kernels.lanes import groups_per_program, jit, tile, tl, total
from gpm.kernels.mining import shared_tables
from gpm.kernels.mining.probe import IN_FLIGHT
from gpm.kernels.mining.scan import Entry, Lanes, Sink, grid, new_counters, with_int32_offsets
from gpm.kernels.mining.shared_tables import SharedTables, build_table, scan_table


@jit
def _list_at(ptr, first, end, place, THREADS: tl.constexpr):
    """Which of the lists from `first` to `end` holds a place. Each thread tries one, so few loads wait for another."""
    thread = tile(THREADS, 1, 1)[0]
    while end - first > 1:
        step = (end - first - 1) // THREADS + 1
        inside = thread * step < end - first
        passed = inside & (tl.load(ptr + first + thread * step, inside, 0) <= place)
        first += (total(passed.to(tl.int32)) - 1) * step
        end = first + tl.minimum(step, end - first)
    return first


@jit(do_not_specialize=["num_lists", "size", "tiles", "num_vertices", "oriented"])
def _triangles(
    graph, num_lists, size, tiles, sink, work, roots, num_vertices, oriented, WORDS: tl.constexpr,
    THREADS: tl.constexpr, GROUPS: tl.constexpr, SUBWARP: tl.constexpr, BLOCK: tl.constexpr,
):  # fmt: skip
    group, column = tile(GROUPS, BLOCK, SUBWARP)
    words, ptr, items = new_room(WORDS), roots[0], roots[1]
    turn = tl.program_id(0) * tiles * GROUPS
    end = turn + tl.minimum(size - turn, tiles * GROUPS)
    root = _list_at(ptr, turn * 0, num_lists, turn, THREADS)
    last_root = _list_at(ptr, root, num_lists, end - 1, THREADS)
    while turn < end:
        root = _list_at(ptr, root, last_root + 1, turn, THREADS)
        table = build_table(words, roots, root, last_root, num_vertices, oriented, WORDS, THREADS)
        stop = tl.minimum(tl.load(ptr + root + table.heads), end)
        while turn < stop:
            place = turn + group
            live = place < stop
            neighbours, begin, span_end = open_list(graph, tl.load(items + place, live, 0), live)
            span = with_int32_offsets(neighbours, begin, span_end)
            owner = last_at_most((ptr, root, root + table.heads), place, live)
            entry = Entry(place, owner, owner, place, place)
            scan_table(table, sink, span[0], entry, span[1], span[2], live, column, work)
            turn += GROUPS
        turn = stop
        root += table.heads


def add_triangles(graph: CSR, roots: CSR, sink: Sink, lanes: Lanes, counting: bool) -> Tensor | None:
    """Send the third vertices of the triangles at some roots to a sink. `roots` are lists of the oriented graph.

    With `counting`, return the counters of each program.
    """
    size = len(roots.items)
    groups = groups_per_program(lanes.team * IN_FLIGHT, lanes.block, size)
    programs, tiles = grid(size, groups, shared_tables.TILES)
    work, tables = new_counters(roots.ptr, programs, counting), SharedTables(roots, graph.num_lists, oriented=True)
    if size:
        _triangles[(programs,)](
            graph[:2], roots.num_lists, size, tiles, sink, work, *tables.arguments(lanes.warps),
            groups, lanes.subwarp, lanes.block, num_warps=lanes.warps, maxnreg=lanes.registers,
        )  # fmt: skip
    return work
