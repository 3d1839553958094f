"""The candidate graph, which the samples walk on.

For each query vertex and each vertex of the graph, it lists the neighbours that are candidates for that query vertex.
If the pattern has directions or edge labels, a query vertex has such lists for each *kind* of arc that leads to it.
It is built from the result of candidate filtering, in which bit q of candidate_of[v] says that v is a candidate for the
query vertex q. A lane group of 8 lanes takes one list, STEP neighbours at a time.
"""

from typing import NamedTuple

from torch import Tensor

from gpm.kernels.graph.csr import CSR
from gpm.kernels.lanes import (
    add,
    ceil_div,
    groups_per_program,
    jit,
    largest,
    popcount,
    row_scan,
    row_sum,
    tile,
    tl,
)
from gpm.kernels.mining.sinks import packed
from gpm.kernels.mining.support import ArcTests, lowest_bit, passes

STEP = 32
# The table of kinds has a row for each: the query vertex that its lists lead to, and the bit set of its *parents*,
# which are the query vertices that they lead from.
TARGET, PARENTS, KIND_FIELDS = map(tl.constexpr, range(3))


class CandidateGraph(NamedTuple):
    spans: Tensor
    """[kinds, vertices] int64: where a list begins in `items`, and in the high half its size.

    A span is set only if its vertex is a candidate for a parent of its kind.
    """
    items: Tensor
    weights: Tensor
    """[query vertices, vertices] float64: a guess at how many matches extend each candidate, or at a power of that."""
    ends: Tensor | None = None
    """float64: for each item, the total weight of its list up to and including it."""


class Owners(NamedTuple):
    """The vertices whose lists a launch works on."""

    candidate_of: Tensor
    vertices: Tensor | None = None
    """Those that could have a list, or None for all."""

    @property
    def number(self) -> int:
        return len(self.candidate_of if self.vertices is None else self.vertices)


@jit
def _owner(owners, place, number):
    """A lane group's vertex, and the query vertices for which it is a candidate."""
    vertex = place if owners.vertices is None else tl.load(owners.vertices + place, place < number, 0)
    return vertex, tl.load(owners.candidate_of + vertex, place < number, 0)


@jit
def _block(items, candidate_of, tests, parents, target, entry, end):
    """Some neighbours, and which of them are candidates for the target along an arc of the right kind."""
    neighbours = tl.load(items + entry, entry < end, 0)
    hit = (tl.load(candidate_of + neighbours, entry < end, 0) >> target) & 1 != 0
    return neighbours, passes(tests, entry, lowest_bit(parents), target, hit)


@jit(do_not_specialize=["count", "number"])
def _gather(ptr, items, owners, tests, kinds, used, graph, count, number, GROUPS: tl.constexpr, STEP: tl.constexpr):
    """A lane group counts the entries of one list, reserves room for them in `graph.items`, and writes them."""
    group, column = tile(GROUPS, STEP, 8)
    vertex, word = _owner(owners, tl.program_id(0) * GROUPS + group, number)
    kind = tl.program_id(1)
    target, parents = tl.load(kinds + kind * KIND_FIELDS + TARGET), tl.load(kinds + kind * KIND_FIELDS + PARENTS)
    live = word & parents != 0
    begin, end = tl.load(ptr + vertex, live, 0), tl.load(ptr + vertex + 1, live, 0)
    longest = largest(end - begin)
    size = word * 0
    done = 0
    while done < longest:
        hit = _block(items, owners.candidate_of, tests, parents, target, begin + done + column, end)[1]
        size += row_sum(hit.to(tl.int32))
        done += STEP
    place = add(used, size, live)
    tl.store(graph.spans + kind.to(tl.int64) * count + vertex, (size.to(tl.int64) << 32) | place, live)
    done = 0
    while done < longest:
        neighbours, hit = _block(items, owners.candidate_of, tests, parents, target, begin + done + column, end)
        hits = packed(hit, column)
        tl.store(graph.items + place + popcount(hits & ((1 << column) - 1)), neighbours, hit)
        place += popcount(hits)
        done += STEP


def gather(
    lists: CSR, owners: Owners, tests: ArcTests | None, kinds: Tensor, used: Tensor, graph: CandidateGraph
) -> None:
    """Fill the spans and the items. `used` counts the items that are taken."""
    groups, count = groups_per_program(4, STEP, owners.number), len(owners.candidate_of)
    _gather[(ceil_div(owners.number, groups), len(graph.spans))](
        lists.ptr, lists.items, owners, tests, kinds, used, graph, count, owners.number, groups, STEP, num_warps=1
    )


@jit
def log_factor(found, size, links, DAMPED: tl.constexpr):
    """The logarithm of what a list adds to its owner's weight. It has `size` items, whose weights add up to `found`.

    The factor is that total, or if the list's query vertex has several earlier neighbours, its root of that order.
    This overrates hubs, whose walks often come back to a matched vertex or fail to close a cycle. So if DAMPED, the
    list counts with only the square root of its size, or with the fourth root if it has to close a cycle.
    """
    factor = tl.log(tl.where(found > 0, found, 1.0))
    if DAMPED:
        factor -= (tl.where(links > 1, 0.75, 0.5) * tl.log(tl.maximum(size, 1).to(tl.float32))).to(tl.float64)
    return factor / links.to(tl.float64)


@jit(do_not_specialize=range(2, 8))  # These are all of the integer arguments.
def _weigh(graph, owners, count, number, kind, target, parents, links, GROUPS: tl.constexpr, STEP: tl.constexpr):
    group, column = tile(GROUPS, STEP, 8)
    vertex, word = _owner(owners, tl.program_id(0) * GROUPS + group, number)
    as_parents = word & parents
    span = tl.load(graph.spans + kind.to(tl.int64) * count + vertex, as_parents != 0, 0)
    begin, size = span.to(tl.int32), (span >> 32).to(tl.int32)
    sums = ((word + column) * 0).to(tl.float64)
    longest = largest(size)
    done = 0
    while done < longest:
        live = done + column < size
        neighbours = tl.load(graph.items + begin + done + column, live, 0)
        block = tl.load(graph.weights + target.to(tl.int64) * count + neighbours, live, 0.0)
        if graph.ends is not None:
            tl.store(graph.ends + begin + done + column, row_sum(sums) + row_scan(block, 8), live)
        sums += block
        done += STEP
    found = row_sum(sums)
    factor = tl.where(found > 0, tl.exp(log_factor(found, size, links, graph.ends is not None)), 0.0)
    # From here on, a column stands for a query vertex.
    weights = graph.weights + column.to(tl.int64) * count + vertex
    is_parent = (as_parents >> column) & 1 != 0
    tl.store(weights, tl.load(weights, is_parent, 0.0) * factor, is_parent)


def weigh(graph: CandidateGraph, owners: Owners, kind: int, target: int, parents: int, links: int) -> None:
    """Multiply each candidate's weight for the `parents` by the factor of its list of one kind.

    `parents` is a bit set of query vertices, and the target has `links` earlier neighbours. If the pattern is a tree,
    doing this from the leaves up counts each candidate's homomorphisms. A graph that has `ends` gets those filled, and
    gets damped factors.
    """
    groups = groups_per_program(4, STEP, owners.number)
    _weigh[(ceil_div(owners.number, groups),)](
        graph, owners, len(owners.candidate_of), owners.number, kind, target, parents, links, groups, STEP, num_warps=1
    )
