"""A bound on the cliques of a candidate set by greedy colouring: a clique has one vertex of each colour at most."""

from gpm.kernels.lanes import any_of, highest, jit, lowest, nonempty, only, tl
from gpm.kernels.mining.steps.step import matrix_row

WORTHWHILE = tl.constexpr(8)  # A search for a smaller clique than this fails about as soon as a colouring would end.


@jit
def cannot_hold(search, node, size, live, SYMMETRIC: tl.constexpr):
    """Whether a colouring shows that the node's candidates hold no clique of this size.

    The highest ranks go first, which takes the fewest colours. With triangular matrices the lowest must.
    """
    live &= size >= WORTHWHILE
    uncoloured = tl.where(live, node.candidates, 0)
    same_colour = uncoloured * 0  # The vertices that can still take the current colour.
    colours = size * 0
    going = nonempty(uncoloured)
    while any_of(going):
        fresh = going & ~nonempty(same_colour)
        colours += fresh.to(tl.int32)
        same_colour = tl.where(fresh, uncoloured, same_colour)
        vertex = highest(same_colour, search.word) if SYMMETRIC else lowest(same_colour, search.word)
        uncoloured &= ~only(vertex, search.word)
        same_colour &= uncoloured & ~matrix_row(search, node, vertex, vertex >= 0)
        going = nonempty(uncoloured) & (colours < size)
    return live & (colours < size)
