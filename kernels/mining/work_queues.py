"""The work queues from which the lane groups of a depth-first search take their tasks.

Tasks are numbered, so a queue is only a cursor that groups advance atomically. There are two ways to divide them:

- Without `starts`, a few queues share them, in alternating runs of 32 tasks. One queue would be a point of contention.
  A group begins at its team's queue, and tries a few others when that is empty.
- With `starts`, the tasks of each root are one queue, so that the groups of a team search the same local graph. The
  teams go through the roots with a fixed stride.

A *team* is the TEAM lane groups of one GPU program. A program of the interpreter holds many teams.
"""

from typing import Any, NamedTuple

from gpm.kernels.lanes import add, jit, tl

CURSOR_STRIDE = tl.constexpr(16)  # The cursor of each shared queue has a cache line to itself.
QUEUES_TRIED = tl.constexpr(3)  # The shared queues do not run out together, so a group tries this many.


class WorkQueues(NamedTuple):
    count: Any
    """The number of queues."""
    num_tasks: Any
    first: Any
    """The number of the first task, or with `starts` that of the first root."""
    starts: Any
    """None, or the address of the number of each root's first task."""


@jit
def next_queue(queues, group, emptied, TEAM: tl.constexpr):
    """The queue that a group turns to after it has found `emptied` of them empty, and whether there is such a queue."""
    if queues.starts is None:
        return (group // TEAM + emptied * (1 + group % TEAM)) % queues.count, emptied < QUEUES_TRIED
    else:
        queue = group // TEAM + emptied * (tl.num_programs(0) * (group.shape[0] // TEAM))
        return queue, queue < queues.count


@jit
def claim_task(queues, cursors, queue, asking, idle):
    """The next task of each asking group's queue, and whether it exists. Only an idle group takes it off the queue."""
    if queues.starts is None:
        place = add(cursors + queue * CURSOR_STRIDE, idle.to(tl.int32), asking).to(tl.int32)
        task = ((place >> 5) * queues.count + queue) * 32 + (place & 31)
        return queues.first + task, task < queues.num_tasks
    else:
        place = add(cursors + queue, idle.to(tl.int32), asking).to(tl.int32)
        task = tl.load(queues.starts + queues.first + queue, asking, 0) + place
        return task, task < tl.load(queues.starts + queues.first + queue + 1, asking, 0)
