"""Moving a search's nodes between registers, stacks and lists of tasks.

A node is (sets, tags). In memory it is a *record*: its sets, then the `todo` of a frame, then its tags. A stack is the
address of a group's first record, and the distance to its next.
"""

from gpm.kernels.lanes import jit, sync_warp, tl


@jit
def select(flag, new, old):
    chosen = ()
    for i in tl.static_range(len(old)):
        chosen += (tl.where(flag, new[i], old[i]),)
    return chosen


@jit
def select_node(flag, new, old):
    return select(flag, new[0], old[0]), select(flag, new[1], old[1])


@jit
def load_node(record, word, live, old):
    words: tl.constexpr = word.shape[1]
    sets = ()
    tags = ()
    for i in tl.static_range(len(old[0])):
        sets += (tl.load(record + i * words + word, live, old[0][i]),)
    for i in tl.static_range(len(old[1])):
        tags += (tl.load(record + (len(old[0]) + 1) * words + i, live, old[1][i]),)
    return sets, tags


@jit
def store_node(record, word, live, node):
    words: tl.constexpr = word.shape[1]
    for i in tl.static_range(len(node[0])):
        tl.store(record + i * words + word, node[0][i], live)
    for i in tl.static_range(len(node[1])):
        tl.store(record + (len(node[0]) + 1) * words + i, node[1][i], live)


@jit
def push(stack, top, word, live, frame, todo):
    record = stack[0] + top * stack[1]
    store_node(record, word, live, frame)
    tl.store(record + len(frame[0]) * word.shape[1] + word, todo, live)
    return top + live.to(tl.int32)


@jit
def pop(stack, top, word, live, frame, todo):
    sync_warp()  # One lane stored the tags that all will load.
    top -= live.to(tl.int32)
    record = stack[0] + top * stack[1]
    todo = tl.load(record + len(frame[0]) * word.shape[1] + word, live, todo)
    return top, load_node(record, word, live, frame), todo
