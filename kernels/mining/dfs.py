"""One bounded round of many depth-first searches over local bit matrices. A `Step` says what is searched for.

Each lane group runs a search of its own. A *node* is a few bit sets and integer tags. A *frame* is a node with the
set of vertices that it has still to branch on. In every turn a group with no node takes one: the next child of its
frame, of a frame on its stack, or else a task from a queue. Then the groups scan their nodes, a matrix row a visit,
until most are through. A finished node that has children becomes the group's frame.

A round ends after a fixed number of turns, or soon after the queues run dry. Stacks outlive it. If the queues are
dry, their frames are first spilled as the next round's tasks, which is all the load balancing there is.
Programs never wait for each other.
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
from gpm.kernels.mining.nodes import load_node, pop, push, select, select_node, store_node
from gpm.kernels.mining.steps.step import Context, matrix_row

# The places in `Buffers.status`. They grow from round to round, until the tasks change or the leaves are taken.
FOUND, PENDING, BUSY, CLAIMED, SPILLED, LISTED = map(tl.constexpr, range(6))
CURSORS = tl.constexpr(16)  # The queues' cursors follow, each in a cache line of its own.

QUEUES_TRIED = tl.constexpr(3)  # A group whose queue is dry helps with others, as they do not drain together.
PEEK_EVERY = tl.constexpr(1 if INTERPRETED else 8)  # Turns between a busy group's looks at whether its queue is dry.
SCAN_SHARE = tl.constexpr(3)  # A scan goes on while more than this many eighths of the groups are in it.


class Buffers(NamedTuple):
    """The memory of a search."""

    stacks: Tensor
    """[depth, groups, record]"""
    marks: Tensor
    """[2, groups]: each stack's height, and how many queues its group has found dry."""
    tasks: Tensor
    spill: Tensor
    """[capacity, record]: this round's tasks, unless they are the roots, and the next round's."""
    status: Tensor
    leaves: Tensor
    """[room + 2 * groups, record], to list the results in. A full one ends the round."""


@jit
def _next_child(step, at, frame, todo, live):
    vertex = tl.where(live, lowest(todo, at.word), -1)
    bit = only(vertex, at.word)
    frame, child = step.branch(frame, vertex, bit, matrix_row(at, frame, vertex, vertex >= 0))
    return frame, todo ^ bit, child


@jit
def _queue(me, tried, queues, starts, TEAM: tl.constexpr):
    """A group's queue after it has found `tried` of them dry, and whether there is one."""
    if starts is None:
        return (me // TEAM + tried * (1 + me % TEAM)) % queues, tried < QUEUES_TRIED
    else:
        queue = me // TEAM + tried * (tl.num_programs(0) * (me.shape[0] // TEAM))
        return queue, queue < queues


@jit
def _claim(cursors, queue, queues, num_tasks, first, starts, asking, idle):
    """Give idle groups a task, and tell the asking ones whether their queue holds any.

    With `starts`, each root's tasks are a queue. Otherwise the queues take turns at runs of 32 tasks.
    """
    if starts is None:
        place = add(cursors + queue * CURSORS, idle.to(tl.int32), asking).to(tl.int32)
        task = ((place >> 5) * queues + queue) * 32 + (place & 31)
        return first + task, task < num_tasks
    else:
        place = add(cursors + queue, idle.to(tl.int32), asking).to(tl.int32)
        task = tl.load(starts + first + queue, asking, 0) + place
        return task, task < tl.load(starts + first + queue + 1, asking, 0)


@jit
def _scan(step, at, node, memo, scan, scanning, VISITS: tl.constexpr):
    """Visit members until few groups have any left. Returns the number of passes too."""
    enough = scanning * SCAN_SHARE // 8
    passes = 0
    while scanning > enough:
        for _ in tl.static_range(VISITS):
            vertex = highest(scan, at.word)
            bit = only(vertex, at.word)
            memo, scan = step.visit(at, node, memo, scan ^ bit, vertex, bit, matrix_row(at, node, vertex, vertex >= 0))
        scanning = total(nonempty(scan).to(tl.int32))
        passes += 1
    return memo, scan, passes


@jit
def _spill(step, at, buffers, capacity, stack, top, frame, RECORD: tl.constexpr):
    """Turn frames into tasks, a child each. Those that find no room stay on the stack."""
    todo = frame[0][0] * 0
    spilling = top > 0
    while any_of(spilling):
        top, frame, todo = pop(stack, top, at.word, spilling, frame, todo)
        children = tl.where(spilling, size_of(todo), 0)
        slot = add(buffers.status + SPILLED, children, spilling)
        end = tl.where(spilling, tl.minimum(slot + children, capacity), 0)
        slot = tl.where(spilling, slot, 0)
        while any_of(slot < end):
            frame, todo, child = _next_child(step, at, frame, todo, slot < end)
            store_node(buffers.spill + slot * RECORD, at.word, slot < end, child)
            slot += 1
        stuck = spilling & nonempty(todo)
        top = push(stack, top, at.word, stuck, frame, todo)
        spilling &= ~stuck & (top > 0)
    return top


@jit
def _round(
    step, at, me, buffers, capacity, room, turns, patience, num_tasks, first, starts, queues, pool, fresh, work,
    TEAM: tl.constexpr, RECORD: tl.constexpr, VISITS: tl.constexpr, LISTING: tl.constexpr,
):  # fmt: skip
    word = at.word
    groups = tl.num_programs(0) * me.shape[0]
    stack = (buffers.stacks + me.to(tl.int64) * RECORD, groups.to(tl.int64) * RECORD)
    nobody = me < 0
    top = tl.load(buffers.marks + me, ~nobody & ((pool > 0) | (fresh == 0)), 0)
    tried = tl.load(buffers.marks + groups + me, ~nobody & (fresh == 0), 0)
    queue, pending = _queue(me, tried, queues, starts, TEAM)
    claiming = any_of(pending)

    node = step.root(at, me, nobody)
    frame = node
    memo = step.open(at, node)[1]
    todo = (me + word) * 0
    scan = todo
    has_node = nobody
    has_frame = nobody
    found = (me * 0).to(tl.int64)
    claimed = me * 0
    turn = 0
    working = 0
    while (turns > 0) | (working > 0):
        ready = ~has_node & (turns > 0)
        popping = ready & ~has_frame & (top > 0)
        top, frame, todo = pop(stack, top, word, popping, frame, todo)
        branching = popping | (ready & has_frame)
        frame, todo, child = _next_child(step, at, frame, todo, branching)
        has_frame = (has_frame | popping) & step.fertile(frame, todo)
        node = select_node(branching, child, node)
        begun = branching

        if claiming:
            idle = ready & ~branching
            asking = pending & (idle | (turn % PEEK_EVERY == PEEK_EVERY - 1))
            if any_of(asking):
                task, exists = _claim(buffers.status + CURSORS, queue, queues, num_tasks, first, starts, asking, idle)
                got = asking & idle & exists
                if pool == 0:
                    node = select_node(got, step.root(at, task, got), node)
                else:
                    node = load_node(buffers.tasks + task.to(tl.int64) * RECORD, word, got, node)
                begun |= got
                claimed += got.to(tl.int32)
                if any_of(asking & ~exists):
                    tried += (asking & ~exists).to(tl.int32)
                    queue, pending = _queue(me, tried, queues, starts, TEAM)
                    claiming = any_of(pending)
        elif patience > 0:
            turns = tl.minimum(turns, patience)

        members, blank = step.open(at, node)
        scan = tl.where(begun, members, scan)
        memo = select(begun, blank, memo)
        has_node |= begun
        census = total(nonempty(scan).to(tl.int32) + (has_node.to(tl.int32) << 16))
        if work is not None:
            visits = total(size_of(scan).to(tl.int64))
        memo, scan, passes = _scan(step, at, node, memo, scan, census & 0xFFFF, VISITS)
        if work is not None:
            visits -= total(size_of(scan).to(tl.int64))
            nodes = total(begun.to(tl.int64))
            note_work(
                work, nodes, visits + total(branching.to(tl.int64)), visits + nodes, (passes * VISITS + 1) * me.shape[0]
            )

        done = has_node & ~nonempty(scan)
        closed, children, results = step.close(at, node, memo, done)
        found += tl.where(done, results, 0)
        if LISTING:
            leaf = done & (results > 0)
            if any_of(leaf):
                slot = add(buffers.status + LISTED, 1, leaf)
                store_node(buffers.leaves + slot * RECORD, word, leaf, closed)
                turns = tl.where(any_of(leaf & (slot >= room - 1)), 0, turns)
        descending = done & nonempty(children)
        top = push(stack, top, word, descending & has_frame, frame, todo)
        frame = select_node(descending, closed, frame)
        todo = tl.where(descending, children, todo)
        has_frame |= descending
        has_node &= ~done

        working = census >> 16
        turns = tl.where((working > 0) | claiming, turns - 1 - passes, 0)
        turn += 1

    top = push(stack, top, word, has_frame, frame, todo)
    if ~claiming & (patience > 0):
        top = _spill(step, at, buffers, capacity, stack, top, frame, RECORD)
    tl.store(buffers.marks + me, top)
    tl.store(buffers.marks + groups + me, tried)
    _report(buffers.status + FOUND, total(found))
    _report(buffers.status + PENDING, claiming.to(tl.int64))
    _report(buffers.status + BUSY, any_of(top > 0).to(tl.int64))
    _report(buffers.status + CLAIMED, total(claimed).to(tl.int64))


@jit
def _report(counter, amount):
    add(counter, amount, amount != 0)


@jit(do_not_specialize=[*range(2, 7), *range(8, 14), *range(15, 18)])  # Every integer.
def search_round(
    step, bits, first_row, low, high, most, copies, buffers, capacity, room, turns, patience,
    num_tasks, first, starts, queues, pool, fresh, work,
    GROUPS: tl.constexpr, TEAM: tl.constexpr, SUBWARP: tl.constexpr, WORDS: tl.constexpr, RECORD: tl.constexpr,
    VISITS: tl.constexpr, LISTING: tl.constexpr,
):  # fmt: skip
    """Tasks, or with `starts` their roots, are numbered from `first`.

    `pool` counts the lists of tasks before this one, and `fresh` says that no round has drawn from it yet.
    `patience` is the turns that a round goes on for once the queues are dry. At zero it neither ends early nor spills.
    """
    group, word = tile(GROUPS, WORDS, SUBWARP)
    bits -= first_row.to(tl.int64) * WORDS
    # The context is never assigned to a name, which would turn its constant into a tensor.
    _round(
        step, Context(bits, word, low, high, most, tl.program_id(0) % copies, step.data, step.plan),
        tl.program_id(0) * GROUPS + group, buffers, capacity, room, turns, patience,
        num_tasks, first, starts, queues, pool, fresh, work, TEAM, RECORD, VISITS, LISTING,
    )  # fmt: skip
