"""A pass of the stronger candidate filter, which tests each arc of the graph against each arc of the pattern.

An arc from v to w *supports* the pattern's arc from u to x if v and w are candidates for u and x, if it has the right
direction and label, and if v and w have common neighbours that could complete each triangle on that arc. v stays a
candidate for u only if all of u's arcs have support, and if each *group* of u's neighbours, which are those with one
label, has support from as many arcs as it has members.

One kernel gives each lane an arc, and the next gives each lane a vertex.
"""

from typing import Any, NamedTuple

from torch import Tensor

from gpm.kernels.graph.csr import CSR, find, open_list
from gpm.kernels.graph.flat import elements, launch
from gpm.kernels.lanes import add, any_of, ceil_div, groups_per_program, jit, largest, popcount, tl, total
from gpm.kernels.mining.candidates import ADJACENT

ARCS = 64  # For each program, which is one warp, so that its loops end with its own lists.
# An arc between two longer lists passes the test of triangles unread, so that an arc's marks fit one word.
LONGEST_READ, UNREAD = tl.constexpr(31), tl.constexpr(-1)
CODE_BITS = tl.constexpr(15)  # An item's arc labels are the code of the arc to it, and above that, of the arc back.
CODE_MASK = tl.constexpr(2**CODE_BITS.value - 1)
# The parts of the table of groups: where each query vertex's groups start and the last one's end, and their members.
FIRST_GROUP, MEMBERS = tl.constexpr(0), tl.constexpr(33)


class ArcTests(NamedTuple):
    """Which arcs of the graph have the direction and the label of each arc of the pattern."""

    labels: Tensor
    """For each item of the symmetric CSR, the codes of the arcs to it and from it."""
    accepted: Tensor
    """Rows of flags, one for each code."""
    rows: Tensor
    """[32, 32]: where the row starts that tests the arc from one query vertex to another."""


class Support(NamedTuple):
    """The state of the filter. `arcs` and `counts` are zero between two passes."""

    table: Tensor
    """The pattern, as `candidates.py` reads it."""
    groups: Tensor
    candidate_of: Tensor
    arcs: Tensor
    """[query vertices, vertices]: the bit set of the query vertex's arcs that have support."""
    counts: Tensor
    """[groups, vertices]: how many arcs support some member of the group."""


@jit
def lowest_bit(bits):
    """The place of the lowest bit that is set in a word."""
    return popcount((bits & -bits) - 1)


@jit
def passes(tests, item, source, target, live):
    """Whether each item of the CSR has the directions and the labels that two query vertices have between them."""
    if tests is not None:
        codes = tl.load(tests.labels + item, live, 0)
        forward, back = tl.load(tests.rows + source * 32 + target), tl.load(tests.rows + target * 32 + source)
        live &= tl.load(tests.accepted + forward + (codes & CODE_MASK), live, 0) != 0
        live &= tl.load(tests.accepted + back + (codes >> CODE_BITS), live, 0) != 0
    return live


@jit(do_not_specialize=["count"])
def _mark_triangles(count, graph, marks, GROUPS: tl.constexpr):
    item, live = elements(count, GROUPS)
    owner, head = tl.load(graph.owner + item, live, 0), tl.load(graph.items + item, live, 0)
    # Ranks go by degree, so the lower rank has the shorter list.
    items, begin, end = open_list(graph, tl.minimum(owner, head), live)
    longer = open_list(graph, tl.maximum(owner, head), live)
    found = tl.where(end - begin > LONGEST_READ, UNREAD, 0)
    size = tl.where(found == 0, end - begin, 0).to(tl.int32)
    place = largest(size)
    while place > 0:
        place -= 1
        found |= find(longer, tl.load(items + begin + place, place < size, 0), place < size)[0].to(tl.int32) << place
    tl.store(marks + item, found, live)


def mark_triangles(graph: CSR) -> Tensor:
    """For each arc, a bit for each item of its ends' shorter list that is in the other list too, or else UNREAD."""
    marks = graph.items.new_empty(len(graph.items))
    _launch_on_arcs(_mark_triangles, graph, marks)
    return marks


@jit
def _common_neighbours(graph, candidate_of, shorter, marks):
    """The query vertices that have a candidate among the marked neighbours, and how many of those are candidates."""
    seen, count = tl.where(marks == UNREAD, -1, 0), tl.where(marks == UNREAD, 32, 0)
    marks = tl.maximum(marks, 0)
    items = graph.items + tl.load(graph.ptr + shorter, marks != 0, 0)
    while any_of(marks != 0):
        word = tl.load(candidate_of + tl.load(items + lowest_bit(marks), marks != 0, 0), marks != 0, 0)
        seen |= word
        count += (word != 0).to(tl.int32)
        marks &= marks - 1
    return seen, count


@jit(do_not_specialize=["count", "vertices", "size"])
def _test_arcs(count, graph, triangles, support, tests, vertices, size, GROUPS: tl.constexpr):
    item, live = elements(count, GROUPS)
    owner, head = tl.load(graph.owner + item, live, 0), tl.load(graph.items + item, live, 0)
    ours, theirs = tl.load(support.candidate_of + owner, live, 0), tl.load(support.candidate_of + head, live, 0)
    marks = tl.load(triangles + item, (ours != 0) & (theirs != 0), 0)
    seen, common = _common_neighbours(graph, support.candidate_of, tl.minimum(owner, head), marks)
    source = size * 0
    while source < size:
        adjacent = tl.load(support.table + ADJACENT + source)
        supported = tl.where((ours >> source) & 1 != 0, theirs & adjacent, 0)
        if any_of(supported != 0):
            targets = adjacent
            while targets != 0:
                target = lowest_bit(targets)
                thirds = adjacent & tl.load(support.table + ADJACENT + target)
                kept = ((supported >> target) & 1 != 0) & (seen & thirds == thirds) & (common >= popcount(thirds))
                supported &= tl.where(passes(tests, item, source, target, kept), -1, ~(targets & -targets))
                targets &= targets - 1
            arcs = support.arcs + source.to(tl.int64) * vertices + owner
            tl.atomic_or(arcs, supported, supported != 0, sem="relaxed")
            group = tl.load(support.groups + FIRST_GROUP + source)
            while group < tl.load(support.groups + FIRST_GROUP + source + 1):
                members = tl.load(support.groups + MEMBERS + group)
                add(support.counts + group.to(tl.int64) * vertices + owner, 1, supported & members != 0)
                group += 1
        source += 1


@jit
def _take(counter, live):
    """What a counter holds. It is left at zero."""
    found = tl.load(counter, live, 0)
    tl.store(counter, found * 0, live)
    return found


@jit(do_not_specialize=["count", "size", "last"])
def _drop_unsupported(count, support, sizes, size, last, GROUPS: tl.constexpr):
    vertex, live = elements(count, GROUPS)
    word = tl.load(support.candidate_of + vertex, live, 0)
    kept = word * 0
    source = size * 0
    while source < size:
        own = (word >> source) & 1 != 0
        arcs = _take(support.arcs + source.to(tl.int64) * count + vertex, own)
        supported = own & (arcs == tl.load(support.table + ADJACENT + source))
        group = tl.load(support.groups + FIRST_GROUP + source)
        while group < tl.load(support.groups + FIRST_GROUP + source + 1):
            found = _take(support.counts + group.to(tl.int64) * count + vertex, own)
            supported &= found >= popcount(tl.load(support.groups + MEMBERS + group))
            group += 1
        kept |= supported.to(tl.int32) << source
        if last != 0:
            tl.atomic_add(sizes + source, total(supported.to(tl.int32)), sem="relaxed")
        source += 1
    tl.store(support.candidate_of + vertex, kept, live)


def refine(graph: CSR, triangles: Tensor, support: Support, tests: ArcTests | None, sizes: Tensor, last: bool) -> None:
    """Clear bits of `support.candidate_of`. The `last` pass adds each query vertex's candidates to `sizes`."""
    _launch_on_arcs(_test_arcs, graph, triangles, support, tests, graph.num_lists, len(sizes))
    launch(_drop_unsupported, graph.num_lists, support, sizes, len(sizes), int(last))


def _launch_on_arcs(kernel: Any, graph: CSR, *arguments: Any) -> None:
    """The graph must have its `owner`."""
    groups = groups_per_program(ARCS, 1, count := len(graph.items))
    kernel[(ceil_div(count, groups),)](count, graph, *arguments, groups, num_warps=1)
