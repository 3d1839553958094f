"""k-cliques by orientation. The matrices are upper triangular: a row holds only the later neighbours of its vertex.

A node stands for a clique. It holds the candidate set, which is the later neighbours that all vertices of the clique
share, and the number of vertices that the clique still needs. Each child adds one candidate, and intersects the
candidate set with its row. Each row of each matrix is a task, which starts a clique with that row's vertex.

Counting stops when two vertices are needed, since each edge among the candidates then completes one clique. Take the
5-cliques of a root u, whose local graph is that of its later neighbours, so that `max_size` is 4. The task of a vertex
v has the clique {u, v} and needs three more. Its child for a candidate w needs two, and so counts the edges among its
own candidates by scanning their rows. Listing goes on until no vertex is needed, and keeps the clique in the node.
"""

from typing import Any, NamedTuple

from torch import Tensor

from gpm.kernels.lanes import jit, only, popcount, row_sum, size_of, tl
from gpm.kernels.mining.steps.colouring import cannot_hold
from gpm.kernels.mining.steps.step import Step, task_row


class Node(NamedTuple):
    candidates: Any
    origin: Any
    needed: Any


class ListingNode(NamedTuple):
    candidates: Any
    clique: Any
    origin: Any
    needed: Any


class Summary(NamedTuple):
    edges: Any
    """The edges among the candidates so far. Each word has its own count, so that a visit needs no sum over lanes."""


class Data(NamedTuple):
    origins: Tensor
    """For each row, the origin of its matrix."""


@jit
def _root(search, task, live):
    candidates = task_row(search, task, live)
    return Node(candidates, tl.load(search.data.origins + task, live, 0), needed=task * 0 + search.max_size - 1)


@jit
def _start_scan(search, node):
    return tl.where(node.needed == 2, node.candidates, 0), Summary(edges=node.candidates * 0)


@jit
def _visit(search, node, summary, unvisited, vertex, bit, row):
    return Summary(summary.edges + popcount(node.candidates & row)), unvisited


@jit
def _can_branch(node, branches):
    """Branches are taken in ascending order, so the whole rest of a clique must lie among those that are left."""
    return size_of(branches) >= node.needed


@jit
def _finish(search, node, summary, done):
    branches = tl.where((node.needed > 2) & _can_branch(node, node.candidates), node.candidates, 0)
    return node, branches, row_sum(summary.edges)


@jit
def _branch(search, node, vertex, bit, row):
    return node, Node(node.candidates & row, node.origin, node.needed - 1)


def counting(origins: Tensor) -> Step:
    """Count the cliques of `max_size` vertices, which must be at least three."""
    functions = (_root, _start_scan, _visit, _finish, _branch, _can_branch)
    return Step.of(*functions, node=Node, sets=1, summary=Summary, data=Data(origins))


@jit
def _listing_root(search, task, live):
    node = _root(search, task, live)
    return ListingNode(node.candidates, only(task - node.origin, search.word), node.origin, node.needed)


@jit
def _no_scan(search, node):
    return node.candidates * 0, Summary(edges=node.candidates * 0)


@jit
def _listing_finish(search, node, summary, done):
    branching = done & (node.needed > 0) & _can_branch(node, node.candidates)
    branching &= ~cannot_hold(search, node, node.needed, branching, False)
    return node, tl.where(branching, node.candidates, 0), (node.needed == 0).to(tl.int32)


@jit
def _listing_branch(search, node, vertex, bit, row):
    return node, ListingNode(node.candidates & row, node.clique | bit, node.origin, node.needed - 1)


def listing(origins: Tensor) -> Step:
    """List the cliques of `max_size` vertices, which must be at least one. Each result is a `ListingNode`."""
    functions = (_listing_root, _no_scan, _visit, _listing_finish, _listing_branch, _can_branch)
    return Step.of(*functions, node=ListingNode, sets=2, summary=Summary, data=Data(origins))
