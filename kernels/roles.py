"""One pass of candidate filtering: a vertex keeps a role only if its neighbours can play all the roles next to it.

A role is a pattern vertex, and a vertex's roles are the bits of one word. It is a sink for `probe` over whole lists,
with blocks of 32 columns, one for each role.
"""

from torch import Tensor

from gpm.kernels.lanes import jit, row_or, tl
from gpm.kernels.probe import Sink
from gpm.kernels.sinks import packed

SUBWARP = 8


@jit
def _start(data, row, live, column):
    return (row.head + column) * 0, column


@jit
def _gather(data, state, at, column, keys, hit):
    return state[0] | tl.load(data[0] + keys, hit, 0), column


@jit
def _finish(data, state, row, live, at):
    roles, kept, adjacent = data
    seen, role = state
    needed = tl.load(adjacent + role)
    possible = packed(row_or(seen) & needed == needed, role)
    tl.store(kept + row.owner, tl.load(roles + row.owner, live, 0) & possible, live)


def refining_sink(roles: Tensor, kept: Tensor, adjacent: Tensor) -> Sink:
    """Write each owner's remaining roles to `kept`. adjacent[role] is the set of roles next to it, for all 32."""
    return Sink(_start, _gather, _finish, (roles, kept, adjacent))
