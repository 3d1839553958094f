"""Checks that a user's intersection or order keeps its contract."""

import torch

from gpm.errors import InputError
from gpm.graph.graph import Graph
from gpm.graph.order import users_keys
from gpm.kernels.lanes import INTERPRETED
from gpm.kernels.mining.entries import Entries
from gpm.kernels.mining.intersections import Intersection
from gpm.mining.engine import frontier
from gpm.mining.engine.frontier import Intersector
from gpm.mining.engine.prepared import resident_graph
from gpm.runtime.context import Context
from gpm.runtime.device import pick_device
from gpm.runtime.hooks import VertexOrder
from gpm.runtime.plan import Plan

LENGTHS = (0, 1, 2, 3, 4, 5, 31, 32, 33, 63, 64, 65, 130)  # Around the edges of a load, a block and a word.


def check_intersection(intersection: Intersection) -> None:
    """Run an intersection on lists of awkward lengths, at each sub-warp size, and compare with a matrix product.

    Raises InputError at the first wrong count, with the two lists that gave it.

    >>> import gpm
    >>> from gpm.kernels.mining.intersections import INTERSECTIONS
    >>> gpm.check_intersection(INTERSECTIONS["binary"])
    """
    size, device = 160, pick_device()
    draws = torch.rand(size, size, generator=torch.Generator().manual_seed(0))
    adjacent = draws < 0.15
    adjacent[: len(LENGTHS)], adjacent[:, : len(LENGTHS)] = False, False
    for vertex, length in enumerate(LENGTHS):
        adjacent[vertex, len(LENGTHS) + draws[vertex, len(LENGTHS) :].argsort()[:length]] = True
    graph = Graph.from_pairs(adjacent.nonzero().to(device), torch.arange(size, device=device))
    context = Context.begin(device)
    batch = next(frontier.roots(resident_graph(graph, context), context, oriented=False))
    _, heads, owners = batch.frontier.sets.with_owner()
    assert owners is not None
    matrix = torch.zeros(size, size, device=device)
    matrix[owners, heads] = 1
    expected = (matrix @ matrix)[owners, heads].int()
    for subwarp in (1, 8) if INTERPRETED else (1, 2, 4, 8, 16, 32):  # Interpreted, only the block's width matters.
        prepared = resident_graph(graph, context, Plan(intersect=intersection, subwarp=subwarp))
        counts = Intersector(prepared, oriented=False).hits(batch, Entries(len(heads)), "whole")
        for row in (counts != expected).nonzero()[:1, 0].tolist():
            keys, items = (matrix[ends[row]].nonzero()[:, 0].tolist() for ends in (owners, heads))
            raise InputError(
                f"the intersection {intersection.name!r} with subwarp={subwarp} found {int(counts[row])} of the keys "
                f"{keys} in the list {items}, which holds {int(expected[row])} of them"
            )


def check_order(order: VertexOrder) -> None:
    """Ask an order for the keys of a small graph twice. Raises InputError if they are no keys, or if they differ.

    Any keys give the right answers. But workers and checkpoints need the same keys each time.

    >>> import gpm
    >>> gpm.check_order(gpm.VertexOrder("falling", lambda graph: -graph.degrees))
    """
    pairs = torch.randint(40, (120, 2), generator=torch.Generator().manual_seed(0)).to(pick_device())
    graph = Graph.from_pairs(pairs, torch.arange(41, device=pairs.device))
    if not torch.equal(users_keys(graph, order), users_keys(graph, order)):
        raise InputError(f"the order {order.name!r} gave two sets of keys for one graph; seed its random numbers")
