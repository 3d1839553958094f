"""A pass over the tables of pairs (root, vertex), a block of roots at a time.

These are sparse matrix products, row by row as in Gustavson's algorithm. A table of depth k has room for the vertices
that a walk of k steps from each root can reach, so the work follows the walks and not the square of the graph's size.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial, reduce
from itertools import combinations
from math import prod
from typing import NamedTuple

import torch
from torch import Tensor

from gpm.kernels.graph.csr import CSR, new_items, owners, starts_of
from gpm.kernels.mining import pairs as kernel
from gpm.kernels.mining.entries import Entries
from gpm.kernels.mining.pairs import Slots, Weights
from gpm.kernels.mining.probe import Until
from gpm.kernels.mining.scan import Sink
from gpm.mining.subgraphs.cycles import scan_spans
from gpm.mining.subgraphs.data_graph import ArcNumbers
from gpm.mining.subgraphs.local_counts import TRIANGLE_BYTES, LocalCounts
from gpm.patterns.tables import ARC, ONE, PAIR, Table
from gpm.runtime import sharing
from gpm.runtime.context import Context
from gpm.runtime.device import to_device
from gpm.runtime.exact import Ring, Values
from gpm.runtime.memory import cut, require
from gpm.runtime.shards import UNITS

# The constants are estimates.
DIRECT = 4  # A root that may reach one vertex in so many has a slot for each, which saves hashing.
BLOCK_BYTES = 1 << 32  # A block of this size takes some milliseconds, which hide its launches.
LONGEST_SPAN, BUSY_SPANS = 128, 1 << 18  # The spans of lists that lane groups take, and how many keep a device busy.
NONZERO_BYTES, LISTING_BYTES = 32, 128  # For a pair of a table whose pairs are listed, and more while they are read.


def steps_of(outputs: Sequence[Table]) -> dict[Table, None]:
    """The tables of pairs that a pass computes for some outputs, each after its operands."""
    steps: dict[Table, None] = {}
    for table in (each for output in outputs for each in output.operands if each.kind == PAIR):
        steps |= steps_of([table]) | {table: None}
    return steps


def inputs_of(outputs: Sequence[Table]) -> dict[Table, None]:
    """The tables of vertices and arcs that such a pass reads."""
    return {each: None for step in steps_of(outputs) for each in step.operands if each.kind != PAIR and each != ONE}


def bound_of(output: Table, inputs: Mapping[Table, Values], local: LocalCounts) -> int:
    """A bound on an output's values. Only these must fit int64, since what wraps on the way is right modulo 2**64."""
    most, arcs = local.most, 2 * local.graph.num_edges

    def bounds(table: Table) -> tuple[int, int]:
        """On a value, and on the sum of a root's values."""
        operands = table.operands
        weight = prod(inputs[each].measured for each in operands if each in inputs)
        if table.operation == "start":
            return weight, weight * most
        factors = [bounds(each) for each in operands if each.kind == PAIR]
        value, row = factors.pop()
        if table.operation == "cross":
            value *= (first := factors.pop())[0] * arcs  # No vertex has more triangles than the graph has edges.
            row = min(first[1] * row * most, value * local.graph.num_vertices)
        if table.operation in ("push", "pull"):
            value, row = min(row, value * most), min(row * most, value * arcs)
        for other_value, other_row in factors:
            value, row = value * other_value, min(row * other_value, value * other_row)
        return value * weight, row * weight

    return bounds(output.operands[0])[output.operation == "rows"]


class Pass:
    """Computes some tables of vertices and arcs that come from tables of pairs."""

    def __init__(
        self, outputs: Sequence[Table], inputs: Mapping[Table, Values], ring: Ring, local: LocalCounts
    ) -> None:
        self.outputs, self.ring, self.local, self.steps = outputs, ring, local, steps_of(outputs)
        self.csr = csr = local.prepared.ranked(oriented=False).csr
        self.given = inputs
        self.inputs = {
            table: local.by_item(each.tensor) if table.kind == ARC else each.tensor for table, each in inputs.items()
        }
        """In line with the vertices, or with the items of the lists that a step reads."""
        self.slot_starts = dict(_slot_starts(csr, max(step.depth for step in self.steps)))
        """For each depth, where each root's slots start."""
        self.num_vertices, self.no, self.yes = (
            to_device([value], torch.int64, csr.ptr.device) for value in (csr.num_lists, 0, 1)
        )

    def run(self, context: Context) -> list[Tensor]:
        if crossings := [step for step in self.steps if step.operation == "cross"]:
            context = self._list_triangles(crossings, context)
        sizes = [len(self.csr.items) if table.kind == ARC else self.csr.num_lists for table in self.outputs]

        def of_shard(own: Context) -> Tensor:
            sums = self.csr.ptr.new_zeros(sum(sizes), dtype=torch.int64)
            for first, end, share in self._blocks(own):
                with own.phase("pairs"):
                    _Block(self, first, end, own).store(sums.split(sizes))
                own.advance(share)
            return sums

        about = "pairs", [table.name for table in self.outputs], self.ring.modulus
        found = sharing.total(self.local.prepared.source, about, of_shard, context).split(sizes)
        return [
            self.local.by_edge(each) if table.kind == ARC else each
            for table, each in zip(self.outputs, found, strict=True)
        ]

    def weights(self, table: Table) -> Weights:
        """Those of a table of arcs, or of the triangles that a step crosses."""
        return Weights(self.inputs[table], self.yes) if table in self.inputs else Weights(self.no, self.no)

    def _list_triangles(self, crossings: Sequence[Table], context: Context) -> Context:
        """Make the lists that some steps read, and a weight for each triangle. Returns what is left of the context."""
        weighted = [step for step in crossings if set(step.operands[2:]) != {ONE}]
        room = context.budget // 2 * TRIANGLE_BYTES // (TRIANGLE_BYTES + 8 * len(weighted))
        with context.phase("index"):
            self.triangles, self.thirds = lists, thirds = self.local.triangle_lists(room)
            self.inputs |= {step: torch.ones_like(thirds, dtype=torch.int64) for step in weighted}
            numbers, firsts = ArcNumbers(self.local.prepared), lists.owner
            assert firsts is not None
            for place, ends in enumerate(combinations((firsts, lists.items, thirds), 2), start=2):
                steps = [step for step in weighted if step.operands[place] != ONE]
                arcs = numbers.of(*ends) if steps else None
                for step in steps:
                    weight = self.given[step.operands[place]].tensor.expand(-1, 2).flatten()[arcs]
                    self.inputs[step] = self.ring.values(self.inputs[step] * weight, 0).tensor
        return context.part(budget=context.budget - len(thirds) * (12 + 8 * len(weighted)))

    def _blocks(self, context: Context) -> Iterator[tuple[int, int, float]]:
        """Runs of the shard's roots whose tables fit the budget, each with its share of them."""
        slot_bytes = Counter[int](dict.fromkeys(self.slot_starts, 16))  # Its key, and one table's scratch.
        listed = {step.operands[0] for step in self.steps if step.operation not in ("start", "product")}
        for step in self.steps:
            slot_bytes[step.depth] += 8 + NONZERO_BYTES * (step in listed)
        slot_bytes.update({step.depth: LISTING_BYTES for step in listed})
        costs = reduce(torch.add, (starts * slot_bytes[depth] for depth, starts in self.slot_starts.items()))
        low, high = 0, self.csr.num_lists
        if not context.shard.whole:  # Each unit has consecutive roots with about as many slots.
            slots = reduce(torch.add, self.slot_starts.values())
            marks = (slots[-1] // UNITS + 1) * to_device(list(context.shard), torch.int64, slots.device)
            low, high = torch.searchsorted(slots, marks).clamp(max=high).tolist()
        costs = costs[low : high + 1] - costs[low]
        total = int(costs[-1])
        for first, end, size in cut(costs, min(context.budget, BLOCK_BYTES), total):
            require(size, context.budget, "the walks from one vertex")
            yield low + first, low + end, size / total


def _slot_starts(csr: CSR, deepest: int) -> Iterator[tuple[int, Tensor]]:
    """The pairs of depth 1 are the arcs. Beyond, a hash table has twice as many slots as it has walks.

    At depth 2 there is room for the root's neighbours too, since the walks that return to the root share one key.
    """
    size, reach = csr.num_lists, csr.ptr.diff()
    yield 1, csr.ptr.long()
    for depth in range(2, deepest + 1):
        reach = starts_of(reach[csr.items], torch.int64)[csr.ptr].diff().clamp(max=size)
        yield depth, starts_of(torch.where(DIRECT * reach >= size, size, 2 * reach + 1), torch.int64)


class _Nonzero(NamedTuple):
    """The pairs of a table whose values are not zero."""

    places: Tensor
    values: Tensor
    entries: Entries
    """Their owners are the pairs' vertices, and their heads the roots, numbered within the block."""


class _Block:
    """The tables of the roots from `first` to `end`. Each is a tensor with a value for each slot of its depth."""

    def __init__(self, job: Pass, first: int, end: int, context: Context) -> None:
        self.job, self.roots, self.context = job, slice(first, end), context
        bounds = torch.stack([starts[first : end + 1 : end - first] for starts in job.slot_starts.values()]).tolist()
        self.arcs = slice(*bounds[0])
        self.slots = {
            depth: Slots(starts[first : end + 1] - low, starts.new_zeros(high - low), job.num_vertices)
            for (depth, starts), (low, high) in zip(job.slot_starts.items(), bounds, strict=True)
        }
        self.tables: dict[Table, Tensor] = {}
        self.listed: dict[Table, _Nonzero] = {}

    def store(self, outputs: Sequence[Tensor]) -> None:
        """Write the block's part of each output."""
        for step in self.job.steps:
            self.tables[step] = self._reduced(self._compute(step))
        for table, output in zip(self.job.outputs, outputs, strict=True):
            (pairs,) = table.operands
            if table.kind == ARC:
                output[self.arcs] = self.tables[pairs]
            else:
                sums = self.tables[pairs].cumsum(0)[self.slots[pairs.depth].starts[1:] - 1]
                output[self.roots] = sums.diff(prepend=self.job.no)

    def _reduced(self, values: Tensor) -> Tensor:
        return self.job.ring.values(values, 0).tensor

    def _compute(self, table: Table) -> Tensor:
        job, operands, slots = self.job, table.operands, self.slots[table.depth]
        if table.operation == "start":
            return torch.ones_like(slots.keys) if operands[0] == ONE else job.inputs[operands[0]][self.arcs]
        if table.operation == "product":
            return reduce(lambda a, b: self._reduced(a * b), (self.tables[each] for each in operands))
        places, values, entries = self._nonzero(operands[0])
        result = torch.zeros_like(slots.keys)
        match table.operation:
            case "push":
                self._scan(job.csr, entries, values, partial(kernel.push_sink, slots, result, job.weights(operands[1])))
            case "hashed":  # A push along a loop at each vertex.
                ptr = torch.arange(job.csr.num_lists + 1, dtype=torch.int32, device=result.device)
                loops = CSR(ptr, new_items(len(ptr), result.device).copy_(ptr))
                self._scan(loops, entries, values, partial(kernel.push_sink, slots, result, job.weights(ONE)))
            case "cross":
                other = self.slots[operands[1].depth], self.tables[operands[1]], job.thirds
                sink = partial(kernel.crossing_sink, slots, result, job.weights(table))
                self._scan(job.triangles, entries, values, lambda values: sink(values, *other))
            case "pull":
                sink = partial(kernel.pull_sink, self.slots[operands[1].depth], self.tables[operands[1]])
                pairs, sums = self._scan(job.csr, entries, values, partial(sink, job.weights(operands[2])))
                result.index_add_(0, places[pairs], self._reduced(values[pairs] * self._reduced(sums)))
            case _:
                result.index_copy_(0, places, values * job.inputs[operands[1]][entries.owners(job.csr)])
        return result

    def _scan(
        self, lists: CSR, entries: Entries, values: Tensor, sink: Callable[[Tensor], Sink]
    ) -> tuple[Tensor, Tensor]:
        """Send each pair's list to a sink. Long lists are cut into spans, or a few lane groups would be left with them.

        The sink gets the value of each span's pair. Returns those pairs, and what the sink has left of those values.
        """
        vertices = entries.owners(lists)
        begins, ends = lists.ptr[vertices], lists.ptr[1:][vertices]
        sizes = ends - begins
        # No span is cut shorter than the mean, unless there are few. So the spans are at most twice the pairs.
        few = max(min(BUSY_SPANS, self.context.budget // 1024), len(sizes), 1)
        longest = (sizes.sum() // few + 1).clamp(min=LONGEST_SPAN).int()
        starts = starts_of(-(-sizes // longest))
        pairs = owners(starts, size := int(starts[-1]))
        numbers = torch.arange(size, dtype=torch.int32, device=sizes.device)
        begins = begins[pairs] + (numbers - starts[pairs]) * longest
        ends = begins + (ends[pairs] - begins).minimum(longest)
        spans, own = Entries.of(numbers, begins - 1, entries.heads_in(lists)[pairs]), values[pairs]
        scan_spans(CSR(ends, lists.items), spans, sink(own), Until(ends), self.job.local.prepared.plan, self.context)
        return pairs, own

    def _nonzero(self, table: Table) -> _Nonzero:
        if table not in self.listed:
            (starts, keys, _), csr = self.slots[table.depth], self.job.csr
            places = self.tables[table].nonzero()[:, 0]
            roots = torch.searchsorted(starts, places, right=True, out_int32=True) - 1
            if table.depth == 1:
                vertices = csr.items[self.arcs][places]
            else:  # A slot that is addressed directly has no key.
                held = keys[places]
                vertices = torch.where(held == 0, places - starts[roots], held - 1).int()
            self.listed[table] = _Nonzero(places, self.tables[table][places], Entries.of(vertices, vertices, roots))
        return self.listed[table]
