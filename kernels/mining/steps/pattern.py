"""A pattern with a hub, in the symmetric matrix of the hub's neighbours (PARSEC's search).

The hub is position 0, and each row of each matrix is a task: a match for position 1. A node holds the vertices
chosen so far, from whose rows it computes its sets. The last position of the core is scanned, and at each visit the
tail's one or two positions are counted from the sizes of their sets. The step is compiled for its pattern.
"""

from collections.abc import Sequence

from torch import Tensor

from gpm.kernels.lanes import below, constant, jit, only, size_of, tl
from gpm.kernels.mining.steps.step import Step, has_members, matrix_row

# How a position stands to an earlier one. The plan is a digit for each, a word for each position, and a
# slash before the tail.
LINKED, UNLINKED, ABOVE = map(tl.constexpr, (1, 2, 4))
CHOSEN = tl.constexpr(3)  # Position i is tag CHOSEN + i, after the origin, the size, the level and the hub's place.


@constant
def _stands(plan, later, earlier, relation):
    return bool(int(plan.replace("/", ",").split(",")[later][earlier]) & relation)


@constant
def _last_of_core(plan):
    return plan.split("/")[0].count(",")


@constant
def _positions(plan):
    return plan.count(",") + 2


@jit
def _narrow(at, members, LATER: tl.constexpr, EARLIER: tl.constexpr, vertex, row):
    """What is left of one position's candidates once an earlier one has its vertex."""
    if _stands(at.plan, LATER, EARLIER, LINKED):
        members &= row
    if _stands(at.plan, LATER, EARLIER, UNLINKED):
        members &= ~row
    if _stands(at.plan, LATER, EARLIER, ABOVE):
        members &= ~below(vertex + 1, at.word)
    elif not _stands(at.plan, LATER, EARLIER, LINKED):
        members &= ~only(vertex, at.word)
    return members


@jit
def _candidates(at, node, rows, POSITION: tl.constexpr, KNOWN: tl.constexpr):
    """Of a position, given the first KNOWN."""
    members = below(node[1][1], at.word)
    if _stands(at.plan, POSITION, 0, ABOVE):
        members &= ~below(node[1][CHOSEN], at.word)
    for earlier in tl.static_range(1, KNOWN):
        members = _narrow(at, members, POSITION, earlier, node[1][CHOSEN + earlier], rows[earlier - 1])
    return members


@jit
def _root(at, task, live):
    matrices, starts, splits = at.data
    matrix = tl.load(matrices + task, live, 0)
    origin = tl.load(starts + matrix, live, 0)
    tags = (origin, tl.load(starts + matrix + 1, live, 0) - origin, origin * 0 + 1, tl.load(splits + matrix, live, 0))
    for _ in tl.static_range(1, _last_of_core(at.plan)):
        tags += (origin * 0,)
    return (only(task - origin, at.word),), tags


@jit
def _open(at, node):
    last: tl.constexpr = _last_of_core(at.plan)
    level = node[1][2]
    rows = ()
    members = _candidates(at, node, rows, 1, 1)
    for position in tl.static_range(1, last):
        rows += (matrix_row(at, node, node[1][CHOSEN + position], position < level),)
        members = tl.where(level == position + 1, _candidates(at, node, rows, position + 1, position + 1), members)
    members &= node[0][0]
    memo = ((level * 0).to(tl.int64), members)
    for position in tl.static_range(last + 1, _positions(at.plan)):
        memo += (_candidates(at, node, rows, position, last),)
    return tl.where(level == last, members, 0), memo


@jit
def _visit(at, node, memo, scan, vertex, bit, row):
    last: tl.constexpr = _last_of_core(at.plan)
    first = _narrow(at, memo[2], last + 1, last, vertex, row)
    ways = size_of(first)
    if len(memo) == 4:
        second = _narrow(at, memo[3], last + 2, last, vertex, row)
        ways = ways * size_of(second) - size_of(first & second)
        return (memo[0] + tl.where(vertex >= 0, ways, 0), memo[1], memo[2], memo[3]), scan
    else:
        return (memo[0] + tl.where(vertex >= 0, ways, 0), memo[1], memo[2]), scan


@jit
def _close(at, node, memo, done):
    return node, tl.where(node[1][2] < _last_of_core(at.plan), memo[1], 0), memo[0]


@jit
def _branch(node, vertex, bit, row):
    level = node[1][2]
    tags = (node[1][0], node[1][1], level + 1, node[1][CHOSEN])
    for position in tl.static_range(1, len(node[1]) - CHOSEN):
        tags += (tl.where(level == position, vertex, node[1][CHOSEN + position]),)
    return node, ((bit | -1,), tags)


def counting(relations: Sequence[Sequence[int]], tail: int, matrices: Tensor, starts: Tensor, splits: Tensor) -> Step:
    """Count matches. relations[i][j] is how position i stands to the earlier j, and the last `tail` are not adjacent.

    matrices[row] is the matrix of a row, and splits[matrix] how many of its vertices rank below the hub.
    """
    last = len(relations) - 1 - tail
    words = ["".join(map(str, row)) for row in relations]
    plan = f"{','.join(words[: last + 1])}/{','.join(words[last + 1 :])}"
    shape = tl.constexpr(1), tl.constexpr(CHOSEN.value + last)
    return Step(
        _root, _open, _visit, _close, _branch, has_members, *shape, (matrices, starts, splits), tl.constexpr(plan)
    )
