"""Finding the nodes of a clique search that are worth splitting, and setting them aside for `split.py`.

Splitting makes a node cost about twice as much, so the searches by pivoting do not split themselves. They list a node
whose candidates are nearly a complete graph as a result, and do not branch on it. A sparse graph has no such node.

The step's `query` says which nodes are set aside. If it is empty, none is. If it is "a+b", a node needs at least
a + b d candidates, where d is the mean number of non-edges of a candidate.
"""

from gpm.kernels.lanes import any_of, constant, highest, jit, only, popcount, row_sum, size_of, tl
from gpm.kernels.mining.steps.step import matrix_row


@constant
def _term(query, place):
    return int((query or "-1+0").split("+")[place])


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

    Few nodes need them counted, since no candidate has fewer than the pivot, whose non-edges are the branches.
    """
    size, count = size_of(node.candidates), size_of(branches)
    dense = is_dense(search, size, size * (count - 1), count > 0)
    if any_of(dense):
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
def set_aside(node, branches, dense):
    """What `finish` returns: a dense node is a result, and has no branches."""
    return node, tl.where(dense, 0, branches), dense.to(tl.int32)
