"""Finding the nodes of a clique search that are worth splitting, and setting them aside for `split.py`.

A node is *dense* if it has at least a + b d candidates, where d is the mean number of non-edges of a candidate. Such a
node is a result of the search. The step's `query` gives a and b, and says what else becomes of it:

| Query       | A dense node                                          |
| ----------- | ----------------------------------------------------- |
| "count a+b" | is searched like any other                            |
| "aside a+b" | is not searched, so that the host can have it split   |
| ""          | is no result either                                   |
"""

from gpm.kernels.lanes import any_of, constant, highest, jit, only, popcount, row_sum, size_of, tl
from gpm.kernels.mining.steps.step import matrix_row


@constant
def _term(query, place):
    return int((query or " -1+0").split(" ")[1].split("+")[place])


@constant
def sets_aside(query):
    return query.startswith("aside")


@jit
def is_dense(search, size, missed, live):
    """Whether to set aside a node with so many candidates, which have `missed` non-edges together."""
    if _term(search.query, 0) < 0:
        return live & ~live
    else:
        return live & (missed.to(tl.int64) * _term(search.query, 1) <= size * (size - _term(search.query, 0)))


@jit
def proves_dense(search, node, branches):
    """The same for a step that does not know the non-edges.

    No candidate has fewer than the pivot, whose non-edges are the branches. That bound is good enough for a count, and
    leaves few nodes whose non-edges must be added up before they are set aside.
    """
    size, count = size_of(node.candidates), size_of(branches)
    dense = is_dense(search, size, size * (count - 1), count > 0)
    if sets_aside(search.query):
        unvisited = tl.where(dense, node.candidates, 0)
        missed = unvisited * 0
        vertex = highest(unvisited, search.word)
        while any_of(vertex >= 0):
            missed += popcount(node.candidates & ~matrix_row(search, node, vertex, vertex >= 0)) * (vertex >= 0)
            unvisited ^= only(vertex, search.word)
            vertex = highest(unvisited, search.word)
        dense = is_dense(search, size, row_sum(missed) - size, dense)
    return dense


@jit
def set_aside(search, node, branches, dense):
    """What `finish` returns."""
    return node, tl.where(dense, 0, branches) if sets_aside(search.query) else branches, dense.to(tl.int32)
