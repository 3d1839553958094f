"""A launch of each sampling kernel."""

import torch

from gpm.kernels.graph.csr import CSR
from gpm.kernels.mining import support
from gpm.kernels.mining.hub_matrix import HubMatrix
from gpm.kernels.mining.intersections import INTERSECTIONS
from gpm.kernels.mining.scan import Adjacency, Lookup
from gpm.kernels.sampling import candidates, population, space, walks


def launch():
    ints, wide, reals = (torch.zeros(2, 2, dtype=dtype) for dtype in (torch.int32, torch.int64, torch.float64))
    graph, method = candidates.CandidateGraph(wide, ints, reals), INTERSECTIONS["hash"]
    lists, weighed = CSR(ints, ints, ints), graph._replace(ends=reals)
    for tests in None, support.ArcTests(ints, ints.to(torch.int8), ints):
        support.refine(lists, support.mark_triangles(lists), support.Support(*[ints] * 5), tests, ints, last=True)
        candidates.gather(lists, candidates.Owners(ints, ints), tests, ints, ints, weighed)
    candidates.gather(lists, candidates.Owners(ints), None, ints, ints, graph)
    candidates.weigh(graph, candidates.Owners(ints), 0, 0, 0, 1)
    candidates.weigh(weighed, candidates.Owners(ints, ints), 0, 0, 0, 1)
    tensors = space.Space(*weighed, ints, ints, ints)
    space.shortest_spans(tensors, ints)
    space.last_fits(tensors, ints)
    population.grow(tensors, 1, 1, 64, 0)
    adjacency = Adjacency(Lookup(method.open, method.contains, (wide, ints)), HubMatrix(ints, 1, 0))
    for switches in (True, True, True, True), (True, False, True, False), (False, False, False, False):
        draws = walks.Draws(reals, ints[None], reals)
        walks.draw(graph, walks.Roots(ints, wide), ints, adjacency, draws, 1, 0, 0, walks.Switches(*switches))
