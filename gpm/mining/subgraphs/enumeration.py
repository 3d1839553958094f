"""Runs a matching program on lists: breadth first within a batch of partial matches, depth first over the batches."""

from collections.abc import Iterator
from math import prod
from typing import NamedTuple

import torch
from torch import Tensor

from gpm.errors import BudgetError
from gpm.graph.adjacency import adjacency
from gpm.graph.graph import Graph
from gpm.graph.order import ranked_lists
from gpm.kernels import match as kernel
from gpm.kernels import sinks
from gpm.kernels.lanes import processors
from gpm.kernels.lists import Lists, new_items, starts_of
from gpm.kernels.match import NONE, Data, Matches, Query, Source
from gpm.kernels.probe import Lanes, Sink
from gpm.mining.subgraphs import view
from gpm.mining.subgraphs.candidates import Candidates
from gpm.patterns.program import Demands, Positions, Program, Rule
from gpm.runtime.device import to_device
from gpm.runtime.exact import Ring, exactly
from gpm.runtime.memory import cut, require
from gpm.runtime.plan import Plan
from gpm.runtime.trace import advance, counting, note_saved, note_work, phase

SUBWARP = 4
ITEM_BYTES = 8  # A vertex of a set, and the match that it belongs to.
MAX_ROWS = 1 << 26  # In one launch, which then stays under a second or so.
EDGE = Rule(Demands(frozenset((0, 1))), frozenset([0]))  # What the table of edges holds.


class TableTooLarge(BudgetError):
    """The common neighbours of all edges do not fit."""


class Frame(NamedTuple):
    """Partial matches that have been through some of the operations, with the sets stored for them."""

    done: int
    matches: Matches
    rows: range
    stored: dict[Positions, Source]
    budget: int
    share: float


class Enumerator:
    def __init__(self, graph: Graph, program: Program, plan: Plan, candidates: Candidates | None, budget: int) -> None:
        base, pattern = view.undirected(graph), program.pattern
        self.graph, self.program, self.candidates, self.budget = graph, program, candidates, budget
        self.breadth_first = plan.traversal == "breadth"
        self.lists = lists = ranked_lists(base, view.ORDER, oriented=False)
        self.most = view.most_degree(base)
        # Slots are numbered as the operations fill them: by position for a vertex, by its positions for a set.
        self.slots: dict[int | Positions, int] = {0: 0}
        for rule, store in program.operations:
            key = rule.demands.linked if store else sum(isinstance(key, int) for key in self.slots)
            self.slots[key] = len(self.slots)
        self.row_bytes = 64 + 12 * len(self.slots) + 12 * len(program.tail)

        self.places, rules = {}, list[int]()
        for rule in (*(operation.rule for operation in program.operations), *program.tail, *[EDGE] * program.shares):
            self.places[rule] = len(rules)
            rules += self._encode(rule)
        edges = ranked_lists(base, view.ORDER, oriented=True) if program.shares else lists
        kinds = view.kinds(graph, bool(pattern.edge_labels)) if pattern.directed or pattern.edge_labels else lists.ptr
        self.query = Query(
            Data(lists.ptr, lists.items, kinds, candidates.roles if candidates else lists.ptr, edges.ptr, edges.items),
            adjacency(base, view.ORDER, False, plan.intersection, bool(plan.hub_matrix)),
            to_device(rules, torch.int32, graph.device),
            Lanes(plan.subwarp or SUBWARP, plan.warps or 1),
            counting(),
        )
        self.table = self._tabulate(edges) if program.shares and len(edges.items) else None

    def count(self, first_root: int = 0, share: float = 1.0) -> int:
        """The matches whose first vertex has at least this rank."""
        return sum(map(self._count_tail, self._cores(first_root, share)))

    def find(self, at_once: int) -> Iterator[Tensor]:
        """The matches of a program with no tail, as ranks, with a column for each pattern vertex."""
        core = self.program.order.core
        columns = [self.slots[core.index(vertex)] for vertex in range(len(core))]
        for frame in self._cores(0, 1.0, at_once):
            for first in range(frame.rows.start, frame.rows.stop, at_once):
                yield self._flatten(frame._replace(rows=range(first, min(first + at_once, frame.rows.stop))))[
                    :, columns
                ]
            advance(frame.share)

    def _cores(self, first_root: int, share: float, most_rows: int = MAX_ROWS) -> Iterator[Frame]:
        """Batches that have been through every operation."""
        if self.candidates:
            roots = self.candidates.of(self.program.order.core[0])
        else:
            roots = torch.arange(first_root, self.lists.num_lists, dtype=torch.int32, device=self.graph.device)
        self.most_rows = min(max(most_rows, 1 << 20), MAX_ROWS)
        matches = Matches(roots.new_empty((1, 0)), torch.zeros_like(roots), roots)
        path = [self._pieces(Frame(0, matches, range(len(roots) * bool(self.most)), {}, self.budget, share))]
        while path:
            frame = next(path[-1], None)
            if frame is None:
                path.pop()
            elif frame.done == len(self.program.operations):
                yield frame
            else:
                path.append(self._operate(frame))

    def _allowance(self, frame: Frame) -> int:
        """The bytes that each of a frame's operations may hold: twice, for its rows and for the sets that it makes."""
        return frame.budget // (2 * (len(self.program.operations) - frame.done) + 1)

    def _pieces(self, frame: Frame) -> Iterator[Frame]:
        """Cut a frame into runs whose scratch fits."""
        rows, allowance = frame.rows, self._allowance(frame)
        if not rows:
            advance(frame.share)
            return
        if self.breadth_first:
            require(len(rows) * self.row_bytes, self.budget, f"a breadth-first level of {len(rows):,} partial matches")
            yield frame
            return
        require(self.row_bytes, allowance, "one partial match")
        at_once = min(allowance // self.row_bytes, self.most_rows)
        for first in range(0, len(rows), at_once):
            run = rows[first : first + at_once]
            budget = frame.budget - len(run) * self.row_bytes
            yield frame._replace(rows=run, budget=budget, share=frame.share * len(run) / len(rows))

    def _operate(self, frame: Frame) -> Iterator[Frame]:
        rule, store = self.program.operations[frame.done]
        with phase("expand"):
            sizes = self._sizes(frame, rule)
            costs = starts_of(sizes + 1, torch.int64)
            total = int(costs[-1])
        note_saved(len(frame.rows) * ((0 if store else len(rule.demands.linked) - 1) - rule.intersections))
        allowance = self.budget if self.breadth_first else self._allowance(frame)
        limit = total if self.breadth_first else min(allowance // ITEM_BYTES, self.most_rows)
        for first, end, cost in cut(costs, limit, total):
            require(cost * ITEM_BYTES, min(allowance, 2**33), f"a list of {cost - end + first:,} partial matches")
            part = frame._replace(rows=frame.rows[first:end], share=frame.share * cost / total)
            part = part._replace(done=frame.done + 1, budget=frame.budget - cost * ITEM_BYTES)
            with phase("expand"):
                lists = self._lists(part, rule, sizes[first:end], cost - (end - first))
                if store:
                    source = Source(lists.ptr, lists.items, part.rows.start)
                    part = part._replace(stored=frame.stored | {rule.demands.linked: source})
                else:
                    part = part._replace(matches=Matches(self._flatten(part, frame.done), lists.owner, lists.items))
                    part = part._replace(rows=range(len(lists.items)))
            yield from [part] if store else self._pieces(part)

    def _flatten(self, frame: Frame, done: int | None = None) -> Tensor:
        """A row of slots for each match, as they stand after `done` operations."""
        (earlier, owner, newest), rows = frame.matches, slice(frame.rows.start, frame.rows.stop)
        columns = [earlier.index_select(0, owner[rows]), newest[rows, None]]
        for key in list(self.slots)[earlier.shape[1] + 1 : 1 + (frame.done if done is None else done)]:
            assert isinstance(key, frozenset)
            first = rows.start - frame.stored[key].first
            columns.append(
                torch.arange(first, first + len(frame.rows), dtype=torch.int32, device=newest.device)[:, None]
            )
        return torch.cat(columns, dim=1)

    def _count_tail(self, frame: Frame) -> int:
        tail, polynomials = self.program.tail, self.program.polynomials
        note_saved(len(frame.rows) * sum(len(rule.source) - 1 for rule in tail))

        def compute(ring: Ring) -> int:
            values = [ring.values(each, self.most) for each in sizes]
            sums = [
                ring.combination([(times, ring.product(*(values[i] for i in term))) for term, times in terms.items()])
                for terms in polynomials
            ]
            return ring.total(ring.product(*sums))

        with phase("count"):
            sizes = [self._sizes(frame, rule) for rule in tail]
            found = exactly(compute, len(frame.rows) * prod(self.most for _ in self.program.order.tail))
        advance(frame.share)
        return found

    def _tabulate(self, edges: Lists) -> Source:
        """The common neighbours of every edge, for all the partial matches that hold it."""
        vertices = torch.arange(edges.num_lists, dtype=torch.int32, device=self.graph.device)
        frame = Frame(0, Matches(vertices[:, None], edges.owner, edges.items), range(len(edges.items)), {}, 0, 0.0)
        with phase("table"):
            size, room = 3 * len(frame.rows), min(self.budget // 2 // ITEM_BYTES, 2**31 - 2**16)
            if size <= room:
                sizes = self._sizes(frame, EDGE)
                size += (items := int(sizes.sum()))
            if size > room:
                raise TableTooLarge(
                    "the table of plan.reuse=prefixes does not fit; raise plan.memory, or use reuse=path"
                )
            table = self._lists(frame, EDGE, sizes, items)
        note_saved(-len(frame.rows))
        self.budget -= size * ITEM_BYTES
        return Source(table.ptr, table.items)

    def _sizes(self, frame: Frame, rule: Rule) -> Tensor:
        sizes, demands = self.lists.ptr.new_empty(len(frame.rows)), rule.demands
        scanned = rule.intersections or demands.unlinked or demands.arcs or demands.roles
        self._run(frame, rule, sinks.count_sink(sizes), sizes=not scanned)
        return sizes

    def _lists(self, frame: Frame, rule: Rule, sizes: Tensor, total: int) -> Lists:
        lists = Lists(starts_of(sizes), new_items(total, sizes.device), sizes.new_empty(total))
        if total:
            self._run(frame, rule, sinks.list_sink(lists))
        return lists

    def _run(self, frame: Frame, rule: Rule, sink: Sink, sizes: bool = False) -> None:
        source = self.table if rule.shared else frame.stored.get(rule.source, Source(self.lists.ptr, self.lists.items))
        assert source is not None
        work = kernel.match(self.query, frame.matches, frame.rows, self.places[rule], source, sink, sizes)
        if work is not None:
            note_work(work, processors(work.device) * min(32, 64 // self.query.lanes.warps))

    def _encode(self, rule: Rule) -> list[int]:
        demands, slots = rule.demands, self.slots
        if rule is EDGE:
            slots = {0: 0, 1: 1}
        ends = [slots[position] for position in sorted(rule.source)]
        source, partner = ends if rule.shared else (ends[0] if len(ends) == 1 else slots[rule.source], NONE)
        *others, head = [NONE, *(slots[position] for position in sorted(demands.linked - rule.source))]
        typed = bool(demands.arcs)
        checks = [(slots[position], -1, 0) for position in sorted(demands.unlinked)]
        checks += [(slot, 1, 1) for slot in others[1:] if not typed]
        for arc in demands.arcs:
            shift, code = view.KIND_BITS * arc.inward, view.arc_code(self.graph, arc.label) * arc.present
            if self.graph.directed or not arc.inward:
                checks.append((slots[arc.position], (2**view.KIND_BITS - 1) << shift, code << shift))
        lists = [[slots[position] for position in each] for each in (demands.above, demands.below, demands.distinct)]
        swap, roles = len(ends) == 1 and head != NONE, sum(1 << role for role in demands.roles)
        return kernel.encode(source, partner, head, swap, roles, typed, (lists[0], lists[1], lists[2]), checks)
