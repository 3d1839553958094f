"""One pass of candidate filtering: the neighbour test of subgraph matching.

A vertex stays a candidate for a query vertex only if each neighbour of that query vertex has a candidate among its
own neighbours. The query vertices for which a vertex is a candidate are the bits of one word. A lane group takes a
vertex: its 32 columns first read the neighbours, and then stand for the query vertices.
"""

from torch import Tensor

from gpm.kernels.graph.csr import CSR
from gpm.kernels.lanes import add, ceil_div, groups_per_program, jit, largest, row_or, tile, tl
from gpm.kernels.mining.sinks import packed

# The parts of the table: each query vertex's neighbours; its candidates, to be counted; the query vertices that
# each degree allows, up to 31; and those that each label allows.
ADJACENT, SIZES, BY_DEGREE, BY_LABEL = map(tl.constexpr, range(0, 128, 32))


@jit
def _word_of(table, candidate_of, vertex, live, first):
    known = tl.load(candidate_of + vertex, live, 0)
    return tl.load(table + BY_LABEL + known, live & (first != 0), known)


@jit(do_not_specialize=["count", "first", "last"])
def _refine(ptr, items, table, candidate_of, kept, count, first, last, GROUPS: tl.constexpr):
    group, column = tile(GROUPS, 32, 8)
    vertex = tl.program_id(0) * GROUPS + group
    at, end = tl.load(ptr + vertex, vertex < count, 0), tl.load(ptr + vertex + 1, vertex < count, 0)
    own = _word_of(table, candidate_of, vertex, vertex < count, first) & tl.load(
        table + BY_DEGREE + tl.minimum(end - at, 31)
    )
    end = tl.where(own != 0, end, 0)
    seen = (vertex + column) * 0
    left = largest(end - at)
    while left > 0:
        seen |= _word_of(
            table, candidate_of, tl.load(items + at + column, at + column < end, 0), at + column < end, first
        )
        at += 32
        left -= 32
    needed = tl.load(table + ADJACENT + column)
    own &= packed(row_or(seen) & needed == needed, column)
    tl.store(kept + vertex, own, vertex < count)
    add(table + SIZES + column, 1, ((own >> column) & last) != 0)


def refine(graph: CSR, table: Tensor, candidate_of: Tensor, first: bool, last: bool) -> Tensor:
    """The words that remain. The `first` pass is given each vertex's label, and the `last` counts the candidates."""
    kept, count = candidate_of.new_empty(len(candidate_of)), len(candidate_of)
    groups = groups_per_program(4, 32, count)
    _refine[(ceil_div(count, groups),)](
        graph.ptr, graph.items, table, candidate_of, kept, count, int(first), int(last), groups, num_warps=1
    )
    return kept
