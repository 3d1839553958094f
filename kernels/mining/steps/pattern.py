"""A pattern with a *centre*, a query vertex that is adjacent to all others, in symmetric matrices (PARSEC's search).

The query vertices are numbered by their *position* in the matching order. The centre is position 0, and the local graph
is that of its match's neighbours. Each row of each matrix is a task, which matches position 1 to that row's vertex.

The last one or two positions are the *tail*, and are not adjacent to each other. The others are the *core*. A node
holds the vertices that are matched so far, and computes its candidate sets from their rows. It branches on each
position of the core but the last. That one is scanned, and each visit counts the ways to match the tail from the sizes
of its candidate sets. The kernel is compiled for its pattern.
"""

from collections import namedtuple
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

from torch import Tensor

from gpm.kernels.lanes import below, constant, jit, only, size_of, tl
from gpm.kernels.mining.steps.step import Step, any_branch_left, matrix_row

# A position's match may have to be adjacent to an earlier one's, not adjacent to it, or higher in rank. In the step's
# `query`, a digit holds these flags for one earlier position. Each position's digits end in a comma, but for those of
# the last of the core, which end in a slash, and the last of all.
LINKED, UNLINKED, ABOVE = map(tl.constexpr, (1, 2, 4))

NODE_FIELDS = (
    "allowed",  # The vertices that the next position may take: at a root only the task's vertex, and later all.
    "origin",
    "size",  # The number of vertices of the local graph.
    "position",  # The position that is matched next.
    "below_centre",  # The number of vertices of the local graph that rank below the centre's match.
)
FIRST_MATCH = tl.constexpr(len(NODE_FIELDS))


@cache
def _node_type(last: int) -> type:
    """A node has these fields, and then the match of each position from 1 to the one before the core's `last`."""
    return namedtuple("Node", [*NODE_FIELDS, *(f"match_{position}" for position in range(1, last))])


class Summary(NamedTuple):
    matches: Any
    candidates: Any
    """The candidate set of the position that is matched next."""
    first_tail: Any
    second_tail: Any
    """The tail's candidate sets before the last position of the core is matched. A tail of one ignores the second."""


class Data(NamedTuple):
    matrices: Tensor
    """For each row, the number of its matrix."""
    starts: Tensor
    """Matrix i has the rows from starts[i] up to starts[i + 1]."""
    below_centre: Tensor
    """For each matrix, the number of its vertices that rank below the centre's match."""


@constant
def _requires(query, later, earlier, relation):
    return bool(int(query.replace("/", ",").split(",")[later][earlier]) & relation)


@constant
def _last_of_core(query):
    return query.split("/")[0].count(",")


@constant
def _tail_has_two(query):
    return "," in query.split("/")[1]


@jit
def _match_of(node, POSITION: tl.constexpr):
    return node[FIRST_MATCH + POSITION - 1]


@jit
def _narrow(search, candidates, LATER: tl.constexpr, EARLIER: tl.constexpr, vertex, row):
    """The candidates of a later position that remain once an earlier position is matched to `vertex`."""
    if _requires(search.query, LATER, EARLIER, LINKED):
        candidates &= row
    if _requires(search.query, LATER, EARLIER, UNLINKED):
        candidates &= ~row
    if _requires(search.query, LATER, EARLIER, ABOVE):
        candidates &= ~below(vertex + 1, search.word)
    elif not _requires(search.query, LATER, EARLIER, LINKED):
        candidates &= ~only(vertex, search.word)
    return candidates


@jit
def _candidates(search, node, rows, POSITION: tl.constexpr, MATCHED: tl.constexpr):
    """A position's candidate set when the first MATCHED positions are matched. `rows` are theirs, from position 1."""
    candidates = below(node.size, search.word)
    if _requires(search.query, POSITION, 0, ABOVE):
        candidates &= ~below(node.below_centre, search.word)
    for earlier in tl.static_range(1, MATCHED):
        candidates = _narrow(search, candidates, POSITION, earlier, _match_of(node, earlier), rows[earlier - 1])
    return candidates


@jit
def _root(search, task, live):
    matrix = tl.load(search.data.matrices + task, live, 0)
    origin = tl.load(search.data.starts + matrix, live, 0)
    size = tl.load(search.data.starts + matrix + 1, live, 0) - origin
    position = origin * 0 + 1
    below_centre = tl.load(search.data.below_centre + matrix, live, 0)
    matches = ()
    for _ in tl.static_range(1, _last_of_core(search.query)):
        matches += (origin * 0,)
    return search.Node(only(task - origin, search.word), origin, size, position, below_centre, *matches)


@jit
def _start_scan(search, node):
    """The groups of a program are at different positions, so each picks its own from the candidate sets of all."""
    last: tl.constexpr = _last_of_core(search.query)
    rows = ()
    candidates = _candidates(search, node, rows, 1, 1)
    for earlier in tl.static_range(1, last):
        rows += (matrix_row(search, node, _match_of(node, earlier), earlier < node.position),)
        is_next = node.position == earlier + 1
        candidates = tl.where(is_next, _candidates(search, node, rows, earlier + 1, earlier + 1), candidates)
    candidates &= node.allowed
    matches = (node.position * 0).to(tl.int64)
    first = _candidates(search, node, rows, last + 1, last)
    second = _candidates(search, node, rows, last + 2, last) if _tail_has_two(search.query) else first
    return tl.where(node.position == last, candidates, 0), Summary(matches, candidates, first, second)


@jit
def _visit(search, node, summary, unvisited, vertex, bit, row):
    last: tl.constexpr = _last_of_core(search.query)
    first = _narrow(search, summary.first_tail, last + 1, last, vertex, row)
    ways = size_of(first)
    if _tail_has_two(search.query):
        second = _narrow(search, summary.second_tail, last + 2, last, vertex, row)
        ways = ways * size_of(second) - size_of(first & second)  # The two must not take the same vertex.
    matches = summary.matches + tl.where(vertex >= 0, ways, 0)
    return Summary(matches, summary.candidates, summary.first_tail, summary.second_tail), unvisited


@jit
def _finish(search, node, summary, done):
    return node, tl.where(node.position < _last_of_core(search.query), summary.candidates, 0), summary.matches


@jit
def _branch(search, node, vertex, bit, row):
    position = node.position + 1
    matches = ()
    for each in tl.static_range(1, _last_of_core(search.query)):
        matches += (tl.where(node.position == each, vertex, _match_of(node, each)),)
    every_vertex = bit | -1
    return node, search.Node(every_vertex, node.origin, node.size, position, node.below_centre, *matches)


def counting(
    relations: Sequence[Sequence[int]], tail: int, matrices: Tensor, starts: Tensor, below_centre: Tensor
) -> Step:
    """Count the matches of a pattern whose last `tail` positions are its tail. `Data` describes the tensors.

    relations[i][j] holds the flags of what position i requires of the earlier position j.
    """
    last = len(relations) - 1 - tail
    digits = ["".join(map(str, row)) for row in relations]
    query = f"{','.join(digits[: last + 1])}/{','.join(digits[last + 1 :])}"
    functions = (_root, _start_scan, _visit, _finish, _branch, any_branch_left)
    data = Data(matrices, starts, below_centre)
    return Step.of(*functions, node=_node_type(last), sets=1, summary=Summary, data=data, query=query)
