"""Cliques, or maximal cliques, of dense candidate sets: by splitting them where their non-edges fall apart.

A *part* is a connected component of the non-edges. A clique of the set is any clique of each part together, so the
polynomials that count the parts' cliques by size multiply. The scan goes along the non-edges, and so finds the parts
with no more rows than any scan reads. Then:

- A part of up to four candidates has one of a few *shapes*, whose polynomials are known. The node only counts it.
- If the parts that are left form two large halves, the node is listed as a *product*. The host searches each half.
- Otherwise it branches two ways, with and without the vertex that has the most non-edges. That splits the set soonest.

A leaf is a *term*: x^held times the polynomials of its single vertices and shapes. Terms are added up in a table, by
the *owner* whose polynomial they belong to. One that finds no room there is listed too. `../terms.py` has the rest.

For maximal cliques, an excluded vertex belongs to the part of the candidates that it is not adjacent to, and such a
part has no shape. The `query` is then "maximal".
"""

from typing import Any, NamedTuple

from torch import Tensor

from gpm.kernels.lanes import add, any_of, constant, highest, jit, lowest, nonempty, only, size_of, tl
from gpm.kernels.mining.steps.step import Step, any_branch_left, matrix_row
from gpm.kernels.mining.terms import SHAPE_BITS, SHAPE_MASK, add_term, shape_number

PRODUCT = tl.constexpr(-1)  # A listed node with this many `vertices` is a product.
FEW_MISSED = tl.constexpr(2)  # An excluded vertex that misses no more candidates than this chooses the branch.


class Node(NamedTuple):
    candidates: Any
    excluded: Any
    divider: Any
    """What a finished node is divided by: the vertex that it branches on, or the first half of a product."""
    origin: Any
    owner: Any
    sizes: Any
    """held << 16 | singles, where the singles are the parts of one vertex."""
    shapes_low: Any
    shapes_high: Any
    """How many parts of each shape there were, in fields of SHAPE_BITS bits."""
    vertices: Any
    edges: Any
    """Of a leaf: those among its candidates. It has any only if its cliques have room for two more vertices at most."""


class Summary(NamedTuple):
    candidates: Any
    excluded: Any
    """Without the parts that have been counted."""
    unreached: Any
    half: Any
    balance: Any
    """The open parts go to `half` and to the rest in turn, and this is how many candidates `half` is ahead."""
    singles: Any
    shapes: Any
    missed: Any
    branch_key: Any
    """Over the candidates of the open parts: the sum of their non-edges, and the largest (non-edges << 16 | vertex)."""
    excluded_key: Any
    """The least such key of an excluded vertex. One with no non-edge extends every clique, and so ends the node."""
    part: Any
    part_size: Any
    part_missed: Any
    part_key: Any
    part_is_plain: Any
    """These describe the part that is being scanned. It is plain if it has no excluded vertex."""


class Data(NamedTuple):
    candidates: Tensor
    excluded: Tensor
    tags: Tensor
    """[tasks, 3]: with the two sets, the origin, owner and sizes of each task."""
    table: Tensor
    limits: Tensor
    """The table's last slot, how many more products may be listed, and the least product of their halves' sizes."""


@constant
def _is_maximal(query):
    return query == "maximal"


@jit
def _root(search, task, live):
    place = task.to(tl.int64) * search.word.shape[1] + search.word
    candidates, excluded = (
        tl.load(search.data.candidates + place, live, 0),
        tl.load(search.data.excluded + place, live, 0),
    )
    tags, zero = search.data.tags + 3 * task, task * 0
    origin, owner, sizes = tl.load(tags, live, 0), tl.load(tags + 1, live, 0), tl.load(tags + 2, live, 0)
    return Node(candidates, excluded, candidates * 0, origin, owner, sizes, zero, zero, zero, zero)


@jit
def _shapes_of(node):
    return (node.shapes_high.to(tl.int64) << 32) | (node.shapes_low.to(tl.int64) & 0xFFFFFFFF)


@jit
def _start_scan(search, node):
    members = node.candidates | node.excluded
    first, empty, zero = only(highest(members, search.word), search.word), members * 0, node.origin * 0
    return first, Summary(
        node.candidates, node.excluded, members ^ first, empty, zero, zero, _shapes_of(node), zero, zero,
        zero + 0x7FFFFFFF, empty, zero, zero, zero, zero == 0,
    )  # fmt: skip


@jit
def _visit(search, node, summary, unvisited, vertex, bit, row):
    missed = size_of(node.candidates & ~row & ~bit)
    key = (missed << 16) | vertex
    is_candidate, excluded, excluded_key = vertex >= 0, summary.excluded, summary.excluded_key
    if _is_maximal(search.query):
        is_candidate = nonempty(bit & node.candidates)
    is_excluded = (vertex >= 0) & ~is_candidate
    single = is_candidate & (missed == 0)
    candidates = tl.where(single, summary.candidates ^ bit, summary.candidates)
    reached = tl.where(vertex >= 0, summary.unreached & ~row, 0)
    members = candidates
    if _is_maximal(search.query):  # A single candidate is in every maximal clique, so it removes excluded vertices.
        excluded = tl.where(single, excluded & row, excluded)
        excluded_key = tl.where(is_excluded, tl.minimum(excluded_key, key), excluded_key)
        reached = tl.where(is_excluded, reached & candidates, reached)
        members = tl.where(excluded_key >> 16 == 0, 0, candidates | excluded)
    unvisited, unreached = (unvisited | reached) & members, (summary.unreached ^ reached) & members
    counted = is_candidate & ~single
    part, size = summary.part | bit, summary.part_size + counted.to(tl.int32)
    part_missed = summary.part_missed + tl.where(counted, missed, 0)
    part_key = tl.where(counted, tl.maximum(summary.part_key, key), summary.part_key)
    is_plain = summary.part_is_plain & ~is_excluded

    # If the part is complete, it is either counted or left open, and the next one starts.
    complete = (vertex >= 0) & ~nonempty(unvisited)
    small = complete & is_plain & (size > 0) & (size <= 4)
    field = tl.where(small, shape_number(size, part_missed >> 1, part_key >> 16) * SHAPE_BITS, 0).to(tl.int64)
    closed = small & ((summary.shapes >> field) & SHAPE_MASK < SHAPE_MASK)
    opened = complete & ~closed
    to_half = opened & (summary.balance <= 0)
    first = only(tl.where(complete, highest(unreached, search.word), -1), search.word)
    return Summary(
        tl.where(closed, candidates & ~part, candidates),
        excluded,
        unreached ^ first,
        tl.where(to_half, summary.half | part, summary.half),
        summary.balance + tl.where(to_half, size, tl.where(opened, -size, 0)),
        summary.singles + single.to(tl.int32),
        summary.shapes + (closed.to(tl.int64) << field),
        summary.missed + tl.where(opened, part_missed, 0),
        tl.where(opened, tl.maximum(summary.branch_key, part_key), summary.branch_key),
        excluded_key,
        tl.where(complete, 0, part),
        tl.where(complete, 0, size),
        tl.where(complete, 0, part_missed),
        tl.where(complete, 0, part_key),
        complete | is_plain,
    ), unvisited | first


@jit
def _branch_vertex(search, node, summary, live):
    vertex = summary.branch_key & 0xFFFF
    if _is_maximal(search.query):  # Few branches then rule out the excluded vertex, or show that it extends the clique.
        pivot = summary.excluded_key & 0xFFFF
        live &= (summary.excluded_key >> 16 <= FEW_MISSED) & nonempty(only(pivot, search.word) & summary.excluded)
        vertex = tl.where(
            live, lowest(summary.candidates & ~matrix_row(search, node, pivot, live), search.word), vertex
        )
    return vertex


@jit
def _finish(search, node, summary, done):
    """Any other candidate stands for the branch without the vertex."""
    limits, size = search.data.limits, size_of(summary.candidates)
    alive = done & (summary.excluded_key >> 16 > 0)
    leaf = alive & ((size == 0) | (node.sizes >> 16 >= search.max_size - 2))
    sizes, edges = node.sizes + summary.singles, (size * (size - 1) - summary.missed) >> 1
    refused = add_term(search.data.table, tl.load(limits), node.owner, sizes, summary.shapes, size, edges, leaf)
    in_half = (size + summary.balance) >> 1
    product = alive & ~leaf & (in_half * (size - in_half) >= tl.load(limits + 2))
    if any_of(product):
        product &= add(limits + 1, -1, product) > 0
    branching = alive & ~leaf & ~product
    bit = only(_branch_vertex(search, node, summary, branching), search.word)
    branches = tl.where(branching, bit | only(highest(summary.candidates & ~bit, search.word), search.word), 0)
    final = Node(
        summary.candidates, summary.excluded, tl.where(product, summary.half, bit), node.origin, node.owner, sizes,
        summary.shapes.to(tl.int32), (summary.shapes >> 32).to(tl.int32), tl.where(product, PRODUCT, size), edges,
    )  # fmt: skip
    return final, branches, (refused | product).to(tl.int32)


@jit
def _branch(search, node, vertex, bit, row):
    taken = nonempty(bit & node.divider)
    excluded = node.excluded
    if _is_maximal(search.query):
        excluded = tl.where(taken, excluded & row, excluded | node.divider)
    candidates = node.candidates & tl.where(taken, row, ~node.divider)
    return node, Node(
        candidates, excluded, candidates * 0, node.origin, node.owner, node.sizes + (taken.to(tl.int32) << 16),
        node.shapes_low, node.shapes_high, node.origin * 0, node.origin * 0,
    )  # fmt: skip


def splitting(data: Data, maximal: bool) -> Step:
    """Add up the terms of some tasks. The polynomials that they give are right up to the degree `max_size`."""
    functions = (_root, _start_scan, _visit, _finish, _branch, any_branch_left)
    return Step.of(*functions, node=Node, sets=3, summary=Summary, data=data, query="maximal" * maximal)
