"""One pass of candidate filtering: a vertex keeps a role only if its neighbours can play all the roles next to it.

A role is a pattern vertex, and a vertex's roles are the bits of one word. A lane group takes a vertex: its 32 columns
first read the neighbours, and then stand for the roles.
"""

from torch import Tensor

from gpm.kernels.graph.csr import Lists
from gpm.kernels.lanes import add, ceil_div, groups_per_program, jit, largest, row_or, tile, tl
from gpm.kernels.mining.sinks import packed

# The parts of the table: each role's neighbours; its candidates, to be counted; the roles that each degree allows,
# up to 31; and those that each label allows.
ADJACENT, SIZES, BY_DEGREE, BY_LABEL = map(tl.constexpr, range(0, 128, 32))


@jit
def _roles(table, roles, vertex, live, first):
    known = tl.load(roles + vertex, live, 0)
    return tl.load(table + BY_LABEL + known, live & (first != 0), known)


@jit(do_not_specialize=["count", "first", "last"])
def _refine(ptr, items, table, roles, kept, count, first, last, GROUPS: tl.constexpr):
    group, column = tile(GROUPS, 32, 8)
    vertex = tl.program_id(0) * GROUPS + group
    at, end = tl.load(ptr + vertex, vertex < count, 0), tl.load(ptr + vertex + 1, vertex < count, 0)
    own = _roles(table, roles, vertex, vertex < count, first) & tl.load(table + BY_DEGREE + tl.minimum(end - at, 31))
    end = tl.where(own != 0, end, 0)
    seen = (vertex + column) * 0
    left = largest(end - at)
    while left > 0:
        seen |= _roles(table, roles, tl.load(items + at + column, at + column < end, 0), at + column < end, first)
        at += 32
        left -= 32
    needed = tl.load(table + ADJACENT + column)
    own &= packed(row_or(seen) & needed == needed, column)
    tl.store(kept + vertex, own, vertex < count)
    add(table + SIZES + column, 1, ((own >> column) & last) != 0)


def refine(graph: Lists, table: Tensor, roles: Tensor, first: bool, last: bool) -> Tensor:
    """The roles that remain. The `first` pass is given each vertex's label, and the `last` counts the candidates."""
    kept, count = roles.new_empty(len(roles)), len(roles)
    groups = groups_per_program(4, 32, count)
    _refine[(ceil_div(count, groups),)](
        graph.ptr, graph.items, table, roles, kept, count, int(first), int(last), groups, num_warps=1
    )
    return kept
