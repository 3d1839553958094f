"""A launch of each kernel for personalized PageRank."""

import torch

from gpm.kernels.ppr import push, tables
from gpm.kernels.ppr.repair import repair
from gpm.kernels.ppr.state import MARKS, State


def launch():
    ints, reals, longs = (torch.ones(4, dtype=kind) for kind in (torch.int32, torch.float64, torch.int64))
    lists, pairs = tables.new_tables(ints, ints, 8), ints.view(2, 2)
    state = State(reals, longs, ints, ints, reals, reals, ints, ints, ints.new_zeros((2, MARKS.value)))
    tables.make_room(lists, pairs, 0, None, ints)
    for forward in (False, True):
        repair(lists, state, pairs, range(2), 0 if forward else None, 1 if forward else -1, forward, ints)
        options = push.Options(forward, eager=not forward, crossing=not forward, sparse=1)
        push.push(lists, state, push.new_pieces(state, 4), options, longs if forward else None)
