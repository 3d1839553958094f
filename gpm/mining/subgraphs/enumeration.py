"""Runs a matching program on lists: breadth first within a batch of partial matches, depth first over the batches."""

from collections.abc import Iterator
from itertools import chain
from math import prod
from typing import NamedTuple

import torch
from torch import Tensor

from gpm.errors import BudgetError
from gpm.graph.graph import Graph, checksum
from gpm.graph.order import ranked_lists
from gpm.graph.partition import Partition
from gpm.kernels.graph.csr import Lists, new_items, starts_of
from gpm.kernels.mining import match as kernel
from gpm.kernels.mining import sinks
from gpm.kernels.mining.match import Matches, Source
from gpm.kernels.mining.probe import Sink
from gpm.mining.listing import places_of
from gpm.mining.neighbourhoods import note_launch
from gpm.mining.subgraphs import view
from gpm.mining.subgraphs.access import access
from gpm.mining.subgraphs.candidates import Candidates
from gpm.mining.subgraphs.paging import Reads
from gpm.mining.subgraphs.rules import EDGE, encode
from gpm.patterns.program import Positions, Program, Rule
from gpm.runtime import shards
from gpm.runtime.device import pick_device, to_device
from gpm.runtime.exact import Ring, exactly
from gpm.runtime.memory import cut, require
from gpm.runtime.plan import Plan
from gpm.runtime.shards import Shard, Sharing
from gpm.runtime.trace import advance, note_saved, phase

ITEM_BYTES = 8  # A vertex of a set, and the match that it belongs to.
MAX_ROWS = 1 << 26  # In one launch, which then stays under a second or so.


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
    """With `parts`, it finds only the matches whose first edge is their lowest cut edge."""

    def __init__(
        self, graph: Graph, program: Program, plan: Plan, candidates: Candidates | None, budget: int,
        parts: Partition | None = None,
    ) -> None:  # fmt: skip
        self.graph, self.program, self.candidates = graph, program, candidates
        self.breadth_first, self.parts, self.device = plan.traversal == "breadth", parts, pick_device()
        self.most = view.most_degree(view.undirected(graph))
        # Slots are numbered as the operations fill them: by position for a vertex, by its positions for a set.
        self.slots: dict[int | Positions, int] = {0: 0}
        for rule, store in program.operations:
            key = rule.demands.linked if store else sum(isinstance(key, int) for key in self.slots)
            self.slots[key] = len(self.slots)
        self.row_bytes = 64 + 12 * len(self.slots) + 12 * len(program.tail)

        self.places: dict[Rule, tuple[int, Reads]] = {}
        rules = [0]
        for rule in (*(operation.rule for operation in program.operations), *program.tail, *[EDGE] * program.shares):
            words, reads = encode(graph, rule, self.slots, across=parts is not None)
            self.places[rule] = len(rules), reads
            rules += words
        on_device = to_device(rules, torch.int32, self.device)
        self.query, self.pager, self.budget = access(
            graph,
            program,
            plan,
            on_device,
            candidates.roles if candidates else None,
            parts.by_rank if parts else None,
            budget,
        )
        self.table = None
        if program.shares and graph.num_edges:
            self.table = self._tabulate(ranked_lists(view.undirected(graph), view.ORDER, oriented=True))

    def embeddings(self) -> int:
        """What the matches of all shards stand for."""
        return self.program.factor * shards.total(self.graph, self._about("embeddings"), self.count)

    def occurrences(self, at_once: int) -> Iterator[Tensor]:
        """The matches of all shards, if there is no tail, as places in `ids` with a column for each pattern vertex."""
        core, base = self.program.order.core, view.undirected(self.graph)
        columns = [self.slots[core.index(vertex)] for vertex in range(len(core))]

        def find(shard: Shard) -> Iterator[tuple[Tensor]]:
            for frame in self._cores(self._starts(shard, 0, at_once)):
                for first in range(0, len(frame.rows), at_once):
                    ranks = self._flatten(frame._replace(rows=frame.rows[first : first + at_once]))[:, columns]
                    yield (places_of(base, view.ORDER, ranks).int(),)
                advance(frame.share)

        return (places for (places,) in shards.listed(self.graph, self._about("matches"), find))

    def count(self, shard: Shard) -> int:
        """The matches whose first vertex is in the shard."""
        return sum(map(self._count_tail, self._cores(self._starts(shard, 0))))

    def count_at_hubs(self, shard: Shard, first_hub: int) -> int:
        """The matches whose first vertex has at least this rank. Such hubs are large, so shards go by the second."""
        if shard.whole or not self.program.operations:
            return sum(map(self._count_tail, self._cores(self._starts(shard, first_hub))))

        def own(frame: Frame) -> Frame:
            earlier, owner, newest = frame.matches
            kept = shard.holds_early(newest[frame.rows.start : frame.rows.stop]).nonzero()[:, 0] + frame.rows.start
            return frame._replace(matches=Matches(earlier, owner[kept], newest[kept]), rows=range(len(kept)))

        edges = chain.from_iterable(map(self._operate, self._starts(Shard(), first_hub) if shard.early else ()))
        return sum(map(self._count_tail, self._cores(frame for frame in map(own, edges) if frame.rows)))

    def _about(self, job: str) -> tuple:
        cut = self.parts is not None and not Sharing.now().alone and checksum(self.parts.by_rank)
        return job, *self.program.identity, cut

    def _starts(self, shard: Shard, first_root: int, most_rows: int = MAX_ROWS) -> Iterator[Frame]:
        """Batches of first vertices."""
        if self.candidates and shard.whole:
            roots = self.candidates.of(self.program.order.core[0])
        else:
            roots = shard.roots(self.graph.num_vertices, self.graph.device, first_root)
            if self.candidates:
                roots = roots[self.candidates.roles[roots] >> self.program.order.core[0] & 1 != 0]
        if self.parts:
            roots = roots[self.parts.on_border.to(roots.device)[roots]]
        self.most_rows = min(max(most_rows, 1 << 20), MAX_ROWS)

        def start(frame: Frame) -> Frame:
            own = roots[frame.rows.start : frame.rows.stop].to(self.device, copy=frame.rows.start > 0)
            return frame._replace(
                matches=Matches(own.new_empty((1, 0)), torch.zeros_like(own), own), rows=range(len(own))
            )

        everything = Frame(0, Matches(roots, roots, roots), range(len(roots) * bool(self.most)), {}, self.budget, 1.0)
        return map(start, self._pieces(everything))

    def _cores(self, frames: Iterator[Frame]) -> Iterator[Frame]:
        """Take batches through every operation."""
        path = [frames]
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
        if not tail:
            advance(frame.share)
            return len(frame.rows)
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
        sizes, demands = self.query.rules.new_empty(len(frame.rows)), rule.demands
        scanned = rule.intersections or demands.unlinked or demands.arcs or demands.roles or self.parts is not None
        self._run(frame, rule, sinks.count_sink(sizes), sizes=not scanned)
        return sizes

    def _lists(self, frame: Frame, rule: Rule, sizes: Tensor, total: int) -> Lists:
        lists = Lists(starts_of(sizes), new_items(total, sizes.device), sizes.new_empty(total))
        if total:
            self._run(frame, rule, sinks.list_sink(lists))
        return lists

    def _run(self, frame: Frame, rule: Rule, sink: Sink, sizes: bool = False) -> None:
        (at, reads), matches = self.places[rule], frame.matches
        launches = self.pager.launches(self.query, matches, frame.rows, reads) if self.pager else [(self.query, None)]
        for query, visit in launches:
            source = self.table if rule.shared else frame.stored.get(rule.source, Source(*query.data[:2]))
            assert source is not None
            note_launch(kernel.match(query, matches, frame.rows, at, source, sink, sizes, visit), query.lanes)
