"""Runs a matching program on lists. Its frontiers are expanded in the same way as those of cliques.

A partial match is a row of *slots*, which the program's operations fill in turn: with the vertex that extends the
match, or with the number of a candidate set that is stored for later operations.
"""

from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import NamedTuple

import torch
from torch import Tensor

from gpm.errors import BudgetError
from gpm.graph.graph import checksum
from gpm.graph.partition import Partition
from gpm.kernels.graph.csr import CSR, MAX_INT32_ITEMS, owners
from gpm.kernels.mining import levels, sinks
from gpm.kernels.mining import match as kernel
from gpm.kernels.mining.match import DataGraph, Matches, Query, Source
from gpm.kernels.mining.scan import Adjacency, Lanes, Sink
from gpm.mining.engine import frontier
from gpm.mining.subgraphs import data_graph
from gpm.mining.subgraphs.forecast import Forecast
from gpm.mining.subgraphs.planning import Planned
from gpm.mining.subgraphs.rules import EDGE, Reads, encode
from gpm.patterns.program import Positions, Rule
from gpm.runtime import sharing
from gpm.runtime.context import Context
from gpm.runtime.device import to_device
from gpm.runtime.exact import Ring, Values, exactly
from gpm.runtime.memory import require
from gpm.runtime.shards import Shard

ITEM_BYTES = 8  # A vertex of a set, and the match that it belongs to.
RIVAL_BYTES = 24  # For each vertex of a match, while it is held against its rivals.
MAX_ROWS = 1 << 26  # In one launch, which then stays under a second or so.
LEVEL_ROOM = 1 << 21  # A level with more partial matches takes longer than the host's wait for it. An estimate.
SUBWARP = 4
TYPICAL_KEYS = 32  # The look-ups that one partial match is reckoned to make, for deciding when an index pays.


class MatchBatch(NamedTuple):
    """Partial matches that have been through some of the operations, with the sets that are stored for them."""

    done: int
    matches: Matches
    rows: range
    stored: dict[Positions, Source]
    context: Context


class Enumerator:
    """With `parts`, it finds only the matches whose first edge is their lowest cut edge."""

    def __init__(self, search: Planned, context: Context, parts: Partition | None = None) -> None:
        self.prepared, self.program, self.candidates, self.selection = prepared, program, candidates, _ = search
        self.forecast = Forecast(context.share * (not context.nested))
        self.context, self.parts, self.most_rows = context, parts, MAX_ROWS
        self.breadth_first, self.most = prepared.plan.traversal == "breadth", data_graph.most_degree(prepared)
        # Slots are numbered as the operations fill them: by position for a vertex, by its positions for a set.
        self.slots: dict[int | Positions, int] = {0: 0}
        for rule, store in program.operations:
            key = rule.demands.linked if store else sum(isinstance(key, int) for key in self.slots)
            self.slots[key] = len(self.slots)
        self.slot_of = {vertex: self.slots[position] for position, vertex in enumerate(program.order.core)}
        self.has_rivals = bool(self.selection and self.selection.rivals)
        self.row_bytes = 64 + (12 + RIVAL_BYTES * self.has_rivals) * len(self.slots) + 12 * len(program.tail)

        self.places: dict[Rule, tuple[int, Reads]] = {}
        words = [0]  # The rules start with a zero, so that they can stand in for what the query does not read.
        for rule in (*(operation.rule for operation in program.operations), *program.tail, *[EDGE] * program.shares):
            encoded, reads = encode(prepared.source, rule, self.slots, across=parts is not None)
            self.places[rule] = len(words), reads
            words += encoded
        rules = to_device(words, torch.int32, context.device)
        by_vertex = {"candidate_of": candidates and candidates.candidate_of, "parts": parts and parts.by_rank}
        held = {name: each.to(context.device) for name, each in by_vertex.items() if isinstance(each, Tensor)}
        data = DataGraph(*[rules] * len(DataGraph._fields))._replace(**held)
        lanes = Lanes(prepared.plan.subwarp or SUBWARP, prepared.plan.warps or 1)
        self.query = Query(data, rules, lanes, context.counting, general=parts is not None)
        pattern, self.table = program.pattern, None
        typed = pattern.directed or pattern.edge_labels
        self.arc_labels = data_graph.arc_labels(prepared, bool(pattern.edge_labels)) if typed else None

        # Each operation holds its partial matches and the sets that it makes, and each of those gets an equal share.
        budget = context.budget - sum(each.nbytes for each in held.values()) * (not prepared.resident)
        shares = 2 * len(program.operations) + 1
        if program.shares and prepared.graph.num_edges:
            require(
                ITEM_BYTES * self.most + self.row_bytes, budget // 2 // shares, "reuse=prefixes, unlike reuse=path,"
            )
            self.table, budget = self._tabulate(budget // 2), budget // 2
        self.allowance = budget if self.breadth_first else budget // shares

    def embeddings(self) -> int:
        """The embeddings that the matches of all shards stand for."""
        found = sharing.total(self.prepared.source, ("embeddings", *self.identity), self._count_shard, self.context)
        return self.program.factor * found

    def occurrences(self, at_once: int) -> Iterator[Tensor]:
        """The matches of all shards, if there is no tail, as places in `ids` with a column for each pattern vertex."""
        self.most_rows = min(max(at_once, 1 << 20), MAX_ROWS)
        columns = [self.slot_of[vertex] for vertex in range(self.program.pattern.size)]

        def find(own: Context) -> Iterator[tuple[Tensor]]:
            for batch in self.cores(own):
                for first in range(0, len(batch.rows), at_once):
                    part = batch._replace(rows=batch.rows[first : first + at_once])
                    ranks, kept = self._flatten(part)[:, columns], self._kept(part)
                    yield (self.prepared.places_of(ranks if kept is None else ranks[kept]).int(),)
                batch.context.advance()

        found = sharing.listed(self.prepared.source, ("matches", *self.identity), find, self.context)
        return (places for (places,) in found)

    def cores(self, context: Context) -> Iterator[MatchBatch]:
        """The matches of the pattern's core in a shard."""
        return self._complete(self._roots(0, context))

    def ways(self, batch: MatchBatch, ring: Ring) -> Values:
        """The ways to complete each of some matches of the core."""
        if not self.program.tail and not self.has_rivals:
            return Values(batch.matches.newest.new_ones(len(batch.rows), dtype=torch.int64), 1)
        return self._ways(self._tail_sizes(batch), self._kept(batch), ring)

    def matched(self, batch: MatchBatch, vertex: int) -> Tensor:
        """The rank that each of some matches has for a vertex of the pattern's core."""
        return _slot(batch.matches, batch.rows, self.slot_of[vertex])

    def count_at_large_roots(self, first_root: int, context: Context) -> int:
        """The matches whose first vertex has at least this rank. Those are few, so shards go by the second vertex."""
        shard = context.shard
        if shard.whole or not self.program.operations:
            return self._count(self._roots(first_root, context))

        def own(batch: MatchBatch) -> MatchBatch:
            earlier, owner, newest = batch.matches
            kept = shard.holds_early(newest[batch.rows.start : batch.rows.stop]).nonzero()[:, 0] + batch.rows.start
            return batch._replace(matches=Matches(earlier, owner[kept], newest[kept]), rows=range(len(kept)))

        roots = self._roots(first_root, context._replace(shard=Shard())) if shard.early else iter(())
        return self._count(batch for batch in map(own, chain.from_iterable(map(self._operate, roots))) if batch.rows)

    def _count_shard(self, context: Context) -> int:
        return self._count(self._roots(0, context))

    def _count(self, batches: Iterator[MatchBatch]) -> int:
        return sum(map(self._count_tail, self._complete(batches)))

    @property
    def identity(self) -> tuple:
        """All that decides which shard finds which match."""
        cut = self.parts is not None and not self.context.alone and checksum(self.parts.by_rank)
        return *self.program.identity, cut

    def _roots(self, first_root: int, context: Context) -> Iterator[MatchBatch]:
        """Batches of first vertices."""
        graph, first = self.prepared.graph, self.program.order.core[0]
        if self.candidates and context.shard.whole:
            roots = self.candidates.of(first)
        else:
            roots = context.shard.roots(graph.num_vertices, graph.device, first_root)
            if self.candidates:
                roots = roots[self.candidates.candidate_of[roots] >> first & 1 != 0]
        if self.parts:
            roots = roots[self.parts.on_border.to(roots.device)[roots]]

        def on_device(batch: MatchBatch) -> MatchBatch:
            own = roots[batch.rows.start : batch.rows.stop].to(context.device, copy=batch.rows.start > 0)
            matches = Matches(own.new_empty((1, 0)), torch.zeros_like(own), own)
            return batch._replace(matches=matches, rows=range(len(own)))

        everything = MatchBatch(0, Matches(roots, roots, roots), range(len(roots) * bool(self.most)), {}, context)
        return map(on_device, self._cut(everything))

    def _complete(self, batches: Iterator[MatchBatch]) -> Iterator[MatchBatch]:
        """Take batches through every operation."""
        last = len(self.program.operations)
        batches = chain.from_iterable(map(self._without_waits, batches))
        return frontier.descend(batches, lambda batch: None if batch.done == last else self._operate(batch))

    def _without_waits(self, batch: MatchBatch) -> Iterator[MatchBatch]:
        """Take roots through as many levels as fit a fixed room. Candidates often keep every level that small."""
        operations, context = self.program.operations, batch.context
        room = min(self.allowance // levels.row_bytes(len(operations)), LEVEL_ROOM) // 4 * 4
        suits = (
            self.candidates and self.prepared.resident and not (self.parts or self.breadth_first or context.counting)
        )
        plain = len(operations) > 1 and not any(store or rule.shared for rule, store in operations)
        if not (suits and plain and batch.done == 0 and len(batch.rows) <= room):
            return iter([batch])
        ((_, page),) = self.prepared.lists_for(batch.rows, None, self.arc_labels)
        ((adjacency, _),) = self.prepared.lookups(False, None, batch.rows, TYPICAL_KEYS * len(batch.rows), None)
        assert isinstance(adjacency, Adjacency)
        with context.phase("expand"):
            rules = [self.places[rule][0] for rule, _ in operations]
            matches, done = levels.extend(self.query.on_page(*page), batch.matches.newest, rules, adjacency, room)
        return self._cut(MatchBatch(done, matches, range(len(matches.newest)), {}, context))

    def _cut(self, batch: MatchBatch) -> Iterator[MatchBatch]:
        """Cut a batch into runs whose scratch fits."""
        rows = batch.rows
        if not rows:
            batch.context.advance()
            self.forecast.note(batch.context.share)
        elif self.breadth_first:
            require(
                len(rows) * self.row_bytes, self.allowance, f"a breadth-first level of {len(rows):,} partial matches"
            )
            yield batch
        else:
            require(self.row_bytes, self.allowance, "one partial match")
            at_once = min(self.allowance // self.row_bytes, self.most_rows)
            for run in (rows[first : first + at_once] for first in range(0, len(rows), at_once)):
                yield batch._replace(rows=run, context=batch.context.part(len(run) / len(rows)))

    def _operate(self, batch: MatchBatch) -> Iterator[MatchBatch]:
        """The batches that the next operation makes of one."""
        (rule, store), context = self.program.operations[batch.done], batch.context
        with context.phase("expand"):
            sizes = self._sizes(batch, rule)
        context.add_totals(
            saved=len(batch.rows) * ((0 if store else len(rule.demands.linked) - 1) - rule.intersections)
        )
        if self.breadth_first:
            size = int(sizes.sum()) + len(sizes)
            require(size * ITEM_BYTES, min(self.allowance, 2**33), f"a breadth-first level of {size:,} partial matches")
        most = 2**30 if self.breadth_first else self.most_rows
        for run, sets, share in self._sets(batch, rule, sizes, self.allowance, most):
            part = MatchBatch(
                batch.done + 1, batch.matches, batch.rows[run.start : run.stop], batch.stored, context.part(share)
            )
            if store:
                source = Source(sets.ptr, sets.items, part.rows.start)
                yield part._replace(stored=batch.stored | {rule.demands.linked: source})
            else:
                assert sets.owner is not None
                with context.phase("expand"):
                    matches = Matches(self._flatten(part._replace(done=batch.done)), sets.owner, sets.items)
                yield from self._cut(part._replace(matches=matches, rows=range(len(sets.items))))

    def _flatten(self, batch: MatchBatch) -> Tensor:
        """A row of slots for each match."""
        (earlier, owner, newest), rows = batch.matches, slice(batch.rows.start, batch.rows.stop)
        columns = [earlier.index_select(0, owner[rows]), newest[rows, None]]
        for key in list(self.slots)[earlier.shape[1] + 1 : 1 + batch.done]:
            assert isinstance(key, frozenset)
            first = rows.start - batch.stored[key].first
            numbers = torch.arange(first, first + len(batch.rows), dtype=torch.int32, device=newest.device)
            columns.append(numbers[:, None])
        return torch.cat(columns, dim=1)

    def _count_tail(self, batch: MatchBatch) -> int:
        """The ways to complete some matches."""
        found = len(batch.rows)
        if self.program.tail or self.has_rivals:
            with batch.context.phase("count"):
                sizes, bound = self._tail_sizes(batch), found * self.most ** len(self.program.order.tail)
                kept = self._kept(batch)
                found = exactly(lambda ring: ring.total(self._ways(sizes, kept, ring)), bound)
        batch.context.advance()
        self.forecast.note(batch.context.share)
        return found

    def _tail_sizes(self, batch: MatchBatch) -> list[Tensor]:
        """The sizes of the candidate sets of the pattern's last vertices."""
        batch.context.add_totals(saved=len(batch.rows) * sum(len(rule.source) - 1 for rule in self.program.tail))
        return [self._sizes(batch, rule) for rule in self.program.tail]

    def _kept(self, batch: MatchBatch) -> Tensor | None:
        """Which matches stand for their occurrences, if not all do."""
        if not (self.selection and self.has_rivals):
            return None
        matched, candidate_of = partial(self.matched, batch), self.query.data.candidate_of
        return self.selection.kept(matched, self.program.pattern, candidate_of, self.prepared)

    def _ways(self, sizes: list[Tensor], kept: Tensor | None, ring: Ring) -> Values:
        values = [ring.values(each, self.most) for each in sizes]
        sums = [
            ring.combination([(times, ring.product(*(values[i] for i in term))) for term, times in terms.items()])
            for terms in self.program.polynomials
        ]
        return ring.product(*sums, *([] if kept is None else [ring.values(kept, 1)]))

    def _tabulate(self, allowance: int) -> Source:
        """The common neighbours of every edge, for all the partial matches that hold it."""
        edges, context = self.prepared.ranked(oriented=True).csr, self.context
        size, most = 3 * len(edges.items), min(allowance // ITEM_BYTES, MAX_INT32_ITEMS // 2)
        with context.phase("table"):
            if size <= most:
                vertices = torch.arange(edges.num_lists, dtype=torch.int32, device=context.device)
                matches = Matches(vertices[:, None], owners(edges.ptr, len(edges.items)).int(), edges.items)
                batch = MatchBatch(0, matches, range(len(edges.items)), {}, context)
                sizes = self._sizes(batch, EDGE)
                size += int(sizes.sum())
            if size > most:
                raise BudgetError("the table of plan.reuse=prefixes does not fit; raise plan.memory, or use reuse=path")
            table = next(self._sets(batch, EDGE, sizes, allowance, most))[1]
        context.add_totals(saved=-len(batch.rows))
        self.query = self.query._replace(data=self.query.data._replace(edge_ptr=edges.ptr, edge_items=edges.items))
        return Source(table.ptr, table.items)

    def _sizes(self, batch: MatchBatch, rule: Rule) -> Tensor:
        """The size of each match's candidate set."""
        sizes, demands = self.query.rules.new_empty(len(batch.rows)), rule.demands
        scanned = rule.intersections or demands.unlinked or demands.arcs or demands.query_vertices or self.parts
        self._launch(batch, rule, sinks.count_sink(sizes), unscanned=not scanned)
        return sizes

    def _sets(
        self, batch: MatchBatch, rule: Rule, sizes: Tensor, allowance: int, most: int
    ) -> Iterator[tuple[range, CSR, float]]:
        def fill(run: range, sink: Sink) -> None:
            self._launch(batch._replace(rows=batch.rows[run.start : run.stop]), rule, sink)

        return frontier.candidate_sets(sizes, fill, ITEM_BYTES, allowance, most, batch.context)

    def _launch(self, batch: MatchBatch, rule: Rule, sink: Sink, unscanned: bool = False) -> None:
        """Send the candidates of a batch to a sink. The matches are numbered from zero."""
        (at, reads), matches, rows = self.places[rule], batch.matches, batch.rows

        def slot(number: int, run: range) -> Tensor:
            return _slot(matches, rows[run.start : run.stop], number)

        def vertices(run: range) -> Tensor:
            return torch.cat([slot(number, run).unique() for number in reads.lists]).unique()

        for run, page in self.prepared.lists_for(range(len(rows)), vertices if reads.lists else None, self.arc_labels):
            query = self.query.on_page(*page)
            source = self.table if rule.shared else batch.stored.get(rule.source, Source(*page.lists[:2]))
            heads = None if reads.head is None else partial(slot, reads.head, run)
            for adjacency, visit in self.prepared.lookups(
                False, heads, run, TYPICAL_KEYS * len(run) * bool(heads), None
            ):
                assert source is not None and isinstance(adjacency, Adjacency)
                work = kernel.match(query, matches, rows, at, source, adjacency, sink, unscanned, visit)
                frontier.note_launch(work, query.lanes, batch.context)


def _slot(matches: Matches, rows: range, number: int) -> Tensor:
    """One slot of some matches."""
    if number == matches.earlier.shape[1]:
        return matches.newest[rows.start : rows.stop]
    return matches.earlier[:, number].index_select(0, matches.owner[rows.start : rows.stop])
