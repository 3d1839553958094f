"""The contract between the depth-first search in `kernels/mining/dfs.py` and the problem that it solves.

The search runs on *local graphs*. A local graph is the subgraph that some candidate vertices induce, such as the
neighbours of one root. Its vertices are numbered from zero, and it is stored as a bit matrix with a row for each. The
matrices of one launch have the same width and lie end to end. A matrix's *origin* is the row of its vertex zero.

A `Step` describes the search tree. With it, each lane group does the work of this recursion, starting from
`explore(step.root(task))` for each task that it takes:

    def explore(node):
        unvisited, summary = step.start_scan(node)
        while unvisited:                                     # The scan reads the row of each vertex, highest first.
            vertex = unvisited.pop_highest()
            summary, unvisited = step.visit(node, summary, unvisited, vertex, {vertex}, row[vertex])
        node, branches, results = step.finish(node, summary)
        found += results
        while branches:                                      # Each vertex gives one child, lowest first.
            vertex = branches.pop_lowest()
            node, child = step.branch(node, vertex, {vertex}, row[vertex])
            explore(child)
            if not step.can_branch(node, branches):
                break

To write a step, declare the named tuples of its node, its summary and its data, write the six functions, and give them
to `Step`; `orient.py` is the shortest example. `gpm.search` runs it on a graph. Three rules apply:

- A function runs for all groups of a program at once. It chooses with `tl.where` and not with `if`, and it is also
  called for groups that are idle, whose results are discarded. So it must mask each load and each atomic.
- A bit set is an int32 tile of the shape [groups, words], and any other value has the shape [groups, 1]. A field must
  keep its shape and type from call to call, which is why a zero is written as `candidates * 0`.
- The rest of a node's branches may be handed to other groups, so a child must not rely on what its siblings found.
"""

from typing import Any, NamedTuple

from torch import Tensor

from gpm.kernels.lanes import jit, nonempty, tl


class Step(NamedTuple):
    """A search tree, as `jit` functions. Their argument `search` is a `SearchParameters`. Make one with `Step.of`."""

    root: Any
    """root(search, task, live) returns the node of the task with that number, for the groups that are `live`."""
    start_scan: Any
    """start_scan(search, node) returns the set of vertices whose rows are to be read, and the initial summary."""
    visit: Any
    """visit(search, node, summary, unvisited, vertex, bit, row) returns the new summary and unvisited set.

    `bit` is the set that holds only `vertex`. A group with nothing to visit gets the vertex -1 and an empty `bit` and
    `row`, and its summary must stay as it is.
    """
    finish: Any
    """finish(search, node, summary, done) returns the final node, the vertices to branch on, and a number of results.

    It may write to memory only for the groups that are `done`. A listing stores the final node if it has any result.
    """
    branch: Any
    """branch(search, node, vertex, bit, row) returns the node that the later siblings start from, and the child.

    With an empty `bit`, the first must be the node as it was.
    """
    can_branch: Any
    """can_branch(node, branches) returns whether the branches that are left can still lead to a result."""
    Node: tl.constexpr
    """The named tuple of a node. Its fields are bit sets and then int32 *tags*, of which one is called `origin`."""
    Summary: tl.constexpr
    """The named tuple in which a scan gathers what it learns about a node."""
    sets: tl.constexpr
    tags: tl.constexpr
    """The numbers of bit sets and of tags in a node."""
    data: tuple[Tensor, ...]
    """A named tuple of the tensors that the functions read and write."""
    query: tl.constexpr
    """Any text that the kernel is to be compiled for. The functions read it through `constant` functions."""

    @classmethod
    def of(cls, *functions: Any, node: Any, sets: int, summary: Any, data: tuple, query: str = "") -> "Step":
        """A step from its six functions, in the order above. The first `sets` fields of its node are bit sets."""
        constants = map(tl.constexpr, (node, summary, sets, len(node._fields) - sets))
        return cls._make((*functions, *constants, data, tl.constexpr(query)))


class SearchParameters(NamedTuple):
    """The values that stay the same throughout a launch."""

    bits: Any
    """The address of row zero of the bit matrices."""
    word: Any
    """The column index of a bit set's tile, which the set operations of `kernels/lanes.py` take."""
    min_size: Any
    max_size: Any
    """The sizes of the cliques that are wanted, counting only their vertices in the local graph."""
    max_columns: Any
    """The largest number of columns of any matrix."""
    copy: Any
    """Which copy of the step's counters this program adds to. Atomics on a single copy would wait for each other."""
    data: Any
    query: Any
    Node: Any
    sets: Any
    """The last four are the step's own fields."""


@jit
def matrix_row(search, node, vertex, live):
    """The neighbours of a vertex in the node's local graph. For a group that is not `live`, the set is empty."""
    words: tl.constexpr = search.word.shape[1]
    return tl.load(search.bits + (node.origin + vertex).to(tl.int64) * words + search.word, live, 0)


@jit
def task_row(search, task, live):
    """In a search that has a task for each row, that row: the neighbours of the task's vertex."""
    words: tl.constexpr = search.word.shape[1]
    return tl.load(search.bits + task.to(tl.int64) * words + search.word, live, 0)


@jit
def any_branch_left(node, branches):
    """The `can_branch` of a step that has no bound to prune with."""
    return nonempty(branches)
