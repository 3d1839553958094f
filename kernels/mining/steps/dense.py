"""Finding the nodes of a clique search that are worth splitting, and setting them aside for `split.py`.

Splitting makes a node cost about twice as much, so the searches by pivoting do not split themselves. They list a node
whose candidates are nearly a complete graph as a result, and do not branch on it. A sparse graph has no such node.

The step's `query` says which nodes are set aside: none if it is empty, all if it is "0", and otherwise those with more
candidates than that number plus four times the mean non-edges of a candidate.
"""

from gpm.kernels.lanes import any_of, constant, highest, jit, only, popcount, row_sum, size_of, tl
from gpm.kernels.mining.steps.step import matrix_row


@constant
def _threshold(query):
    return int(query or -1)


@jit
def is_dense(search, node, branches):
    """Whether to set a finished node aside. Its branches are its pivot's non-edges, and no candidate has fewer."""
    count = size_of(branches)
    if _threshold(search.query) < 0:
        return count < 0
    elif _threshold(search.query) == 0:
        return count > 0
    else:
        size = size_of(node.candidates)
        spare = size - _threshold(search.query)
        dense = (count > 0) & (4 * (count - 1) <= spare)
        if any_of(dense):
            unvisited = tl.where(dense, node.candidates, 0)
            missed = unvisited * 0
            vertex = highest(unvisited, search.word)
            while any_of(vertex >= 0):
                missed += popcount(node.candidates & ~matrix_row(search, node, vertex, vertex >= 0)) * (vertex >= 0)
                unvisited ^= only(vertex, search.word)
                vertex = highest(unvisited, search.word)
            dense &= row_sum(missed) - size <= size * spare // 4
        return dense


@jit
def set_aside(node, branches, dense):
    """What `finish` returns: a dense node is a result, and has no branches."""
    return node, tl.where(dense, 0, branches), dense.to(tl.int32)
