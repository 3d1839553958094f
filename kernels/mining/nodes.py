"""Moving the nodes of a search between registers, stacks and lists of tasks.

In memory a node is a *record* of int32 words: its bit sets, then one more set for the branches that it has left while
it is on a stack, and then its tags. These functions work for any step, so they go through a node's fields in order.
"""

from typing import Any, NamedTuple

from gpm.kernels.lanes import jit, sync_warp, tl


class Stack(NamedTuple):
    bottom: Any
    """The address of each group's first record."""
    stride: Any
    """The words from one record to the next. The records of all groups at one depth lie together."""


@jit
def select(flag, new, old):
    """The fields of `new` for the groups whose flag is set, and those of `old` for the others."""
    fields = ()
    for i in tl.static_range(len(old)):
        fields += (tl.where(flag, new[i], old[i]),)
    return fields


@jit
def select_node(search, flag, new, old):
    return search.Node(*select(flag, new, old))


@jit
def _address(search, record, FIELD: tl.constexpr):
    """Where a field of a node lies in its record."""
    words: tl.constexpr = search.word.shape[1]
    if search.sets > FIELD:
        return record + FIELD * words + search.word
    else:
        return record + (search.sets + 1) * words + (FIELD - search.sets)


@jit
def _address_of_branches(search, record):
    return record + search.sets * search.word.shape[1] + search.word


@jit
def load_node(search, record, live, old):
    """The node in a record. The groups that are not `live` keep their `old` node."""
    fields = ()
    for i in tl.static_range(len(old)):
        fields += (tl.load(_address(search, record, i), live, old[i]),)
    return search.Node(*fields)


@jit
def store_node(search, record, live, node):
    for i in tl.static_range(len(node)):
        tl.store(_address(search, record, i), node[i], live)


@jit
def push(search, stack, height, live, node, branches):
    """Put a node and the branches that it has left on the stack of each live group. Returns the new heights."""
    record = stack.bottom + height * stack.stride
    store_node(search, record, live, node)
    tl.store(_address_of_branches(search, record), branches, live)
    return height + live.to(tl.int32)


@jit
def pop(search, stack, height, live, node, branches):
    """Returns the new heights, and the top node and its branches. The groups that are not `live` keep those given."""
    sync_warp()  # One lane of a group stored the tags that all of its lanes will load.
    height -= live.to(tl.int32)
    record = stack.bottom + height * stack.stride
    branches = tl.load(_address_of_branches(search, record), live, branches)
    return height, load_node(search, record, live, node), branches
