"""One bounded round of many depth-first searches in local graphs. `steps/step.py` defines what is searched for.

Each lane group runs a search of its own, with a stack in global memory. In registers it holds the node that it is
scanning, and its top *frame*: a finished node with the vertices that it has still to branch on. The groups of a program
go through the same loop together, and each iteration has three phases:

1. A group without a node takes the next child of its frame or of one on its stack, or else a task from a work queue.
2. The groups scan their nodes, one matrix row at a time, until most of them are through.
3. A group whose scan is complete adds up the node's results. If the node has children, it becomes the group's frame.

A round ends after a fixed number of iterations, so that the host can report progress and be interrupted, and the next
round resumes from the stacks. It also ends soon after the queues are empty. The groups that are still busy then *spill*
their stacks: each branch that is left becomes a task of the next *generation*, which all groups share again. That is
how the load is balanced. Programs never wait for each other, so the interpreter can run them one after another.
"""

from typing import NamedTuple

from torch import Tensor

from gpm.kernels.lanes import (
    INTERPRETED,
    add,
    any_of,
    highest,
    jit,
    lowest,
    nonempty,
    note_work,
    only,
    size_of,
    tile,
    tl,
    total,
)
from gpm.kernels.mining.nodes import Stack, load_node, pop, push, select, select_node, store_node
from gpm.kernels.mining.steps.step import SearchParameters, matrix_row
from gpm.kernels.mining.work_queues import CURSOR_STRIDE, WorkQueues, claim_task, next_queue

# The counters in `Buffers.status`. Each round adds to them, and only the host resets them. They count the results, the
# programs whose queues may still hold tasks, the programs with frames left on a stack, the tasks that were taken, the
# tasks that were spilled, and the results in `Buffers.leaves`.
FOUND, PENDING, BUSY, CLAIMED, SPILLED, LISTED = map(tl.constexpr, range(6))
CURSORS = CURSOR_STRIDE  # The cursors of the work queues follow, from the next cache line on.

POLL_EVERY = tl.constexpr(1 if INTERPRETED else 8)  # A busy group checks this often whether its queue is empty.
SCAN_EIGHTHS = tl.constexpr(3)  # The scan phase goes on while more than this many eighths of its groups are not done.


class Buffers(NamedTuple):
    """The memory of a search. `nodes.py` describes a record."""

    stacks: Tensor
    """[depth, groups, record]"""
    marks: Tensor
    """[2, groups]: each group's stack height and the number of queues that it found empty, for the next round."""
    tasks: Tensor
    """[capacity, record]: the tasks of this generation. Those of the first come from `Step.root` instead."""
    spill: Tensor
    """[capacity, record]: the tasks of the next generation."""
    status: Tensor
    leaves: Tensor
    """[max_leaves + 2 * groups, record]: the listed results. The round ends once there are `max_leaves` of them."""


@jit
def _next_child(step, search, frame, branches, live):
    """Branch on the lowest vertex that is left. Returns the frame, its remaining branches and the child."""
    vertex = tl.where(live, lowest(branches, search.word), -1)
    bit = only(vertex, search.word)
    frame, child = step.branch(search, frame, vertex, bit, matrix_row(search, frame, vertex, vertex >= 0))
    return frame, branches ^ bit, child


@jit
def _scan(step, search, node, summary, unvisited, scanning, VISITS: tl.constexpr):
    """Visit VISITS vertices a pass, until few of the `scanning` groups have any left. Also returns the passes made."""
    few = scanning * SCAN_EIGHTHS // 8
    passes = 0
    while scanning > few:
        for _ in tl.static_range(VISITS):
            vertex = highest(unvisited, search.word)
            bit = only(vertex, search.word)
            unvisited ^= bit
            row = matrix_row(search, node, vertex, vertex >= 0)
            summary, unvisited = step.visit(search, node, summary, unvisited, vertex, bit, row)
        scanning = total(nonempty(unvisited).to(tl.int32))
        passes += 1
    return summary, unvisited, passes


@jit
def _spill(step, search, buffers, capacity, stack, height, frame, RECORD: tl.constexpr):
    """Turn every branch on the stacks into a task. Those that exceed the capacity stay, so this returns the heights."""
    branches = (height + search.word) * 0
    spilling = height > 0
    while any_of(spilling):
        height, frame, branches = pop(search, stack, height, spilling, frame, branches)
        children = tl.where(spilling, size_of(branches), 0)
        slot = add(buffers.status + SPILLED, children, spilling)
        end = tl.where(spilling, tl.minimum(slot + children, capacity), 0)
        slot = tl.where(spilling, slot, 0)
        while any_of(slot < end):
            frame, branches, child = _next_child(step, search, frame, branches, slot < end)
            store_node(search, buffers.spill + slot * RECORD, slot < end, child)
            slot += 1
        no_room = spilling & nonempty(branches)
        height = push(search, stack, height, no_room, frame, branches)
        spilling &= ~no_room & (height > 0)
    return height


@jit
def _round(
    step, search, queues, group, buffers, capacity, max_leaves, iterations, spill_after, generation, first_round, work,
    TEAM: tl.constexpr, RECORD: tl.constexpr, VISITS: tl.constexpr, LISTING: tl.constexpr,
):  # fmt: skip
    groups = tl.num_programs(0) * group.shape[0]
    stack = Stack(buffers.stacks + group.to(tl.int64) * RECORD, groups.to(tl.int64) * RECORD)
    no_group = group < 0
    height = tl.load(buffers.marks + group, ~no_group & ((generation > 0) | (first_round == 0)), 0)
    emptied = tl.load(buffers.marks + groups + group, ~no_group & (first_round == 0), 0)
    queue, has_queue = next_queue(queues, group, emptied, TEAM)
    tasks_remain = any_of(has_queue)

    # No group has a node or a frame yet. These values only give the variables of the loop their types.
    node = step.root(search, group, no_group)
    frame = node
    _, summary = step.start_scan(search, node)
    branches = (group + search.word) * 0
    unvisited = branches
    has_node = no_group
    has_frame = no_group
    found = (group * 0).to(tl.int64)
    claimed = group * 0
    iteration = 0
    working = 0
    while (iterations > 0) | (working > 0):  # When the iterations run out, the nodes under way are still finished.
        # Phase 1: a group without a node takes the next child of its top frame.
        ready = ~has_node & (iterations > 0)
        popping = ready & ~has_frame & (height > 0)
        height, frame, branches = pop(search, stack, height, popping, frame, branches)
        branching = popping | (ready & has_frame)
        frame, branches, child = _next_child(step, search, frame, branches, branching)
        has_frame = (has_frame | popping) & step.can_branch(frame, branches)
        node = select_node(search, branching, child, node)
        begun = branching

        # If it has no frame, it takes a task. Busy groups poll their queues, to learn when it is time to spill.
        if tasks_remain:
            idle = ready & ~branching
            asking = has_queue & (idle | (iteration % POLL_EVERY == POLL_EVERY - 1))
            if any_of(asking):
                task, exists = claim_task(queues, buffers.status + CURSORS, queue, asking, idle)
                taken = asking & idle & exists
                if generation == 0:
                    node = select_node(search, taken, step.root(search, task, taken), node)
                else:
                    node = load_node(search, buffers.tasks + task.to(tl.int64) * RECORD, taken, node)
                begun |= taken
                claimed += taken.to(tl.int32)
                if any_of(asking & ~exists):
                    emptied += (asking & ~exists).to(tl.int32)
                    queue, has_queue = next_queue(queues, group, emptied, TEAM)
                    tasks_remain = any_of(has_queue)
        elif spill_after > 0:
            iterations = tl.minimum(iterations, spill_after)

        # Phase 2: scan. One reduction counts the groups that scan in its low half, and those with a node in its high.
        to_visit, new_summary = step.start_scan(search, node)
        unvisited = tl.where(begun, to_visit, unvisited)
        summary = step.Summary(*select(begun, new_summary, summary))
        has_node |= begun
        counts = total(nonempty(unvisited).to(tl.int32) + (has_node.to(tl.int32) << 16))
        if work is not None:
            visits = total(size_of(unvisited).to(tl.int64))
        summary, unvisited, passes = _scan(step, search, node, summary, unvisited, counts & 0xFFFF, VISITS)
        if work is not None:
            visits -= total(size_of(unvisited).to(tl.int64))
            nodes = total(begun.to(tl.int64))
            intersections = visits + total(branching.to(tl.int64))
            note_work(work, nodes, intersections, visits + nodes, (passes * VISITS + 1) * group.shape[0])

        # Phase 3: finish the nodes whose scans are complete, and descend into those that have children.
        done = has_node & ~nonempty(unvisited)
        finished, children, results = step.finish(search, node, summary, done)
        found += tl.where(done, results, 0)
        if LISTING:
            leaf = done & (results > 0)
            if any_of(leaf):
                slot = add(buffers.status + LISTED, 1, leaf)
                store_node(search, buffers.leaves + slot * RECORD, leaf, finished)
                iterations = tl.where(any_of(leaf & (slot >= max_leaves - 1)), 0, iterations)
        descending = done & nonempty(children)
        height = push(search, stack, height, descending & has_frame, frame, branches)
        frame = select_node(search, descending, finished, frame)
        branches = tl.where(descending, children, branches)
        has_frame |= descending
        has_node &= ~done

        working = counts >> 16
        iterations = tl.where((working > 0) | tasks_remain, iterations - 1 - passes, 0)
        iteration += 1

    height = push(search, stack, height, has_frame, frame, branches)
    if ~tasks_remain & (spill_after > 0):
        height = _spill(step, search, buffers, capacity, stack, height, frame, RECORD)
    tl.store(buffers.marks + group, height)
    tl.store(buffers.marks + groups + group, emptied)
    _report(buffers.status + FOUND, total(found))
    _report(buffers.status + PENDING, tasks_remain.to(tl.int64))
    _report(buffers.status + BUSY, any_of(height > 0).to(tl.int64))
    _report(buffers.status + CLAIMED, total(claimed).to(tl.int64))


@jit
def _report(counter, amount):
    add(counter, amount, amount != 0)


@jit(do_not_specialize=[*range(2, 7), *range(8, 14), *range(15, 18)])  # These are all of the integer arguments.
def search_round(
    step, bits, first_row, min_size, max_size, max_columns, copies, buffers, capacity, max_leaves, iterations,
    spill_after, num_tasks, first, starts, num_queues, generation, first_round, work,
    GROUPS: tl.constexpr, TEAM: tl.constexpr, SUBWARP: tl.constexpr, WORDS: tl.constexpr, RECORD: tl.constexpr,
    VISITS: tl.constexpr, LISTING: tl.constexpr,
):  # fmt: skip
    """Run one round. `SearchParameters`, `Buffers` and `WorkQueues` describe the arguments that go into them.

    `bits` holds the rows of the matrices from `first_row` on, each of WORDS words. A program has GROUPS lane groups of
    SUBWARP lanes, and a record has RECORD words. The step's counters have `copies` copies.

    The round lasts for `iterations`, where a pass of a scan counts as one too. Once the queues are empty it lasts for
    `spill_after` more at most. If that is zero, the round neither ends early nor spills. `first_round` says that no
    round has run in this `generation` yet. `work` is None, or the counters of `note_work`.
    """
    group, word = tile(GROUPS, WORDS, SUBWARP)
    bits -= first_row.to(tl.int64) * WORDS
    copy = tl.program_id(0) % copies
    # The two tuples are passed at once, since assigning one to a name would turn its constants into tensors.
    _round(
        step,
        SearchParameters(
            bits, word, min_size, max_size, max_columns, copy, step.data, step.query, step.Node, step.sets
        ),
        WorkQueues(num_queues, num_tasks, first, starts),
        tl.program_id(0) * GROUPS + group, buffers, capacity, max_leaves, iterations, spill_after, generation,
        first_round, work, TEAM, RECORD, VISITS, LISTING,
    )  # fmt: skip
