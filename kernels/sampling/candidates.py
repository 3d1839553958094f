"""The candidate graph, which the samples walk on.

For each query vertex and each vertex of the graph, it lists the neighbours that are candidates for that query vertex.
It is built from the result of candidate filtering, in which bit q of candidate_of[v] says that v is a candidate for the
query vertex q. A lane group of 8 lanes takes one list, STEP neighbours at a time.
"""

from typing import NamedTuple

from torch import Tensor

from gpm.kernels.graph.csr import CSR
from gpm.kernels.lanes import add, ceil_div, groups_per_program, jit, largest, popcount, row_sum, tile, tl
from gpm.kernels.mining.candidates import ADJACENT
from gpm.kernels.mining.sinks import packed

STEP = 32


class CandidateGraph(NamedTuple):
    spans: Tensor
    """[query vertices, vertices] int64: where a list begins in `items`, and in the high half its size.

    A span is set only if its vertex is a candidate for a neighbour of its query vertex.
    """
    items: Tensor
    weights: Tensor
    """[query vertices, vertices] float64, for the guided estimator: roughly how many matches extend each candidate."""


@jit
def _block(items, candidate_of, query_vertex, entry, end):
    """Some neighbours, and which of them are candidates for the query vertex."""
    neighbours = tl.load(items + entry, entry < end, 0)
    return neighbours, (tl.load(candidate_of + neighbours, entry < end, 0) >> query_vertex) & 1 != 0


@jit(do_not_specialize=["count"])
def _gather(ptr, items, candidate_of, table, used, graph, count, GROUPS: tl.constexpr, STEP: tl.constexpr):
    """A lane group counts the entries of one list, reserves room for them in `graph.items`, and writes them."""
    group, column = tile(GROUPS, STEP, 8)
    vertex, query_vertex = tl.program_id(0) * GROUPS + group, tl.program_id(1)
    live = tl.load(candidate_of + vertex, vertex < count, 0) & tl.load(table + ADJACENT + query_vertex) != 0
    begin, end = tl.load(ptr + vertex, live, 0), tl.load(ptr + vertex + 1, live, 0)
    longest = largest(end - begin)
    size = vertex * 0
    done = 0
    while done < longest:
        size += row_sum(_block(items, candidate_of, query_vertex, begin + done + column, end)[1].to(tl.int32))
        done += STEP
    place = add(used, size, live)
    tl.store(graph.spans + query_vertex.to(tl.int64) * count + vertex, (size.to(tl.int64) << 32) | place, live)
    done = 0
    while done < longest:
        neighbours, hit = _block(items, candidate_of, query_vertex, begin + done + column, end)
        hits = packed(hit, column)
        tl.store(graph.items + place + popcount(hits & ((1 << column) - 1)), neighbours, hit)
        place += popcount(hits)
        done += STEP


def gather(lists: CSR, candidate_of: Tensor, table: Tensor, used: Tensor, graph: CandidateGraph) -> None:
    """Fill the spans and the items. `table` is the candidate filter's, and `used` a zero that counts the items."""
    count = len(candidate_of)
    groups = groups_per_program(4, STEP, count)
    grid = (ceil_div(count, groups), len(graph.spans))
    _gather[grid](lists.ptr, lists.items, candidate_of, table, used, graph, count, groups, STEP, num_warps=1)


@jit(do_not_specialize=["count", "query_vertex", "parents"])
def _weigh(graph, candidate_of, count, query_vertex, parents, GROUPS: tl.constexpr, STEP: tl.constexpr):
    group, column = tile(GROUPS, STEP, 8)
    vertex = tl.program_id(0) * GROUPS + group
    as_parents = tl.load(candidate_of + vertex, vertex < count, 0) & parents
    span = tl.load(graph.spans + query_vertex.to(tl.int64) * count + vertex, as_parents != 0, 0)
    begin, size = span.to(tl.int32), (span >> 32).to(tl.int32)
    sums = ((vertex + column) * 0).to(tl.float64)
    longest = largest(size)
    done = 0
    while done < longest:
        live = done + column < size
        neighbours = tl.load(graph.items + begin + done + column, live, 0)
        sums += tl.load(graph.weights + query_vertex.to(tl.int64) * count + neighbours, live, 0.0)
        done += STEP
    found = row_sum(sums)
    factor = tl.where(found > 0, tl.exp(tl.log(tl.where(found > 0, found, 1.0)) / popcount(parents + vertex * 0)), 0.0)
    # From here on, a column stands for a query vertex.
    weights = graph.weights + column.to(tl.int64) * count + vertex
    is_parent = (as_parents >> column) & 1 != 0
    tl.store(weights, tl.load(weights, is_parent, 0.0) * factor, is_parent)


def weigh(graph: CandidateGraph, candidate_of: Tensor, query_vertex: int, parents: int) -> None:
    """Multiply each candidate's weight for the `parents` by the total weight of its list for `query_vertex`.

    `parents` is a bit set of query vertices. If the pattern is a tree, doing this from the leaves up counts each
    candidate's matches. Where there are p parents, each is multiplied by the p-th root of that total.
    """
    count = len(candidate_of)
    groups = groups_per_program(4, STEP, count)
    _weigh[(ceil_div(count, groups),)](graph, candidate_of, count, query_vertex, parents, groups, STEP, num_warps=1)
