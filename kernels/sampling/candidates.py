"""The candidate graph: for each role, every vertex's neighbours that could play it, and how promising each is."""

from typing import NamedTuple

from torch import Tensor

from gpm.kernels.graph.csr import Lists
from gpm.kernels.lanes import add, ceil_div, groups_per_program, jit, largest, popcount, row_sum, tile, tl
from gpm.kernels.mining.candidates import ADJACENT
from gpm.kernels.mining.sinks import packed

STEP = 32


class CandidateGraph(NamedTuple):
    spans: Tensor
    """[roles, vertices] int64: where a list begins in `items`, and in the high half its size.

    Set only for the vertices that could play a role next to this one.
    """
    items: Tensor
    weights: Tensor
    """[roles, vertices] float64, for the guided estimator: about how many matches lie below each candidate."""


@jit
def _block(items, roles, role, at, end):
    keys = tl.load(items + at, at < end, 0)
    return keys, (tl.load(roles + keys, at < end, 0) >> role) & 1 != 0


@jit(do_not_specialize=["count"])
def _gather(ptr, items, roles, table, used, graph, count, GROUPS: tl.constexpr, STEP: tl.constexpr):
    """A lane group counts one list, claims room for it, and writes it."""
    group, column = tile(GROUPS, STEP, 8)
    vertex, role = tl.program_id(0) * GROUPS + group, tl.program_id(1)
    live = tl.load(roles + vertex, vertex < count, 0) & tl.load(table + ADJACENT + role) != 0
    begin, end = tl.load(ptr + vertex, live, 0), tl.load(ptr + vertex + 1, live, 0)
    longest = largest(end - begin)
    size = vertex * 0
    done = 0
    while done < longest:
        size += row_sum(_block(items, roles, role, begin + done + column, end)[1].to(tl.int32))
        done += STEP
    place = add(used, size, live)
    tl.store(graph.spans + role.to(tl.int64) * count + vertex, (size.to(tl.int64) << 32) | place, live)
    done = 0
    while done < longest:
        keys, hit = _block(items, roles, role, begin + done + column, end)
        hits = packed(hit, column)
        tl.store(graph.items + place + popcount(hits & ((1 << column) - 1)), keys, hit)
        place += popcount(hits)
        done += STEP


def gather(lists: Lists, roles: Tensor, table: Tensor, used: Tensor, graph: CandidateGraph) -> None:
    """Fill the spans and the items. `table` is that of the filter, and `used` a zero that counts the items."""
    count = len(roles)
    groups = groups_per_program(4, STEP, count)
    grid = (ceil_div(count, groups), len(graph.spans))
    _gather[grid](lists.ptr, lists.items, roles, table, used, graph, count, groups, STEP, num_warps=1)


@jit(do_not_specialize=["count", "role", "parents"])
def _weigh(graph, roles, count, role, parents, GROUPS: tl.constexpr, STEP: tl.constexpr):
    group, column = tile(GROUPS, STEP, 8)
    vertex = tl.program_id(0) * GROUPS + group
    own = tl.load(roles + vertex, vertex < count, 0) & parents
    span = tl.load(graph.spans + role.to(tl.int64) * count + vertex, own != 0, 0)
    begin, size = span.to(tl.int32), (span >> 32).to(tl.int32)
    below = ((vertex + column) * 0).to(tl.float64)
    longest = largest(size)
    done = 0
    while done < longest:
        live = done + column < size
        keys = tl.load(graph.items + begin + done + column, live, 0)
        below += tl.load(graph.weights + role.to(tl.int64) * count + keys, live, 0.0)
        done += STEP
    found = row_sum(below)
    factor = tl.where(found > 0, tl.exp(tl.log(tl.where(found > 0, found, 1.0)) / popcount(parents + vertex * 0)), 0.0)
    weights = graph.weights + column.to(tl.int64) * count + vertex
    mine = (own >> column) & 1 != 0
    tl.store(weights, tl.load(weights, mine, 0.0) * factor, mine)


def weigh(graph: CandidateGraph, roles: Tensor, role: int, parents: int) -> None:
    """Multiply the weights of the `parents`, a set of roles, by the total weight of their neighbours in `role`.

    On a tree, that counts each candidate's matches. Several parents take an equal root of it each.
    """
    count = len(roles)
    groups = groups_per_program(4, STEP, count)
    _weigh[(ceil_div(count, groups),)](graph, roles, count, role, parents, groups, STEP, num_warps=1)
