"""The values of formulas on a graph. `gpm/patterns/tables.py` says what each operation means."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from math import factorial

import torch
from torch import Tensor

from gpm.mining.cliques import counting as cliques
from gpm.mining.cliques import local_counts as clique_counts
from gpm.mining.cliques import planning as clique_planning
from gpm.mining.engine.prepared import PreparedGraph
from gpm.mining.subgraphs import crediting, data_graph, pairs, planning, searching
from gpm.mining.subgraphs.data_graph import ArcNumbers
from gpm.mining.subgraphs.local_counts import LocalCounts
from gpm.patterns import costs, tables
from gpm.patterns.decomposition import is_clique
from gpm.patterns.tables import ARC, ONE, TOTAL, TRIANGLES, VERTEX, Count, Table
from gpm.runtime.context import Context
from gpm.runtime.exact import LIMIT, Overflow, Ring, Values, exact_counts, exactly
from gpm.runtime.memory import require
from gpm.runtime.plan import Plan

# For each edge and vertex: the counts that all formulas share, and the products of one operation.
EDGE_BYTES, VERTEX_BYTES = 192, 48
CHEAP = ("one", "tail", "flip", "product", "sum")  # Tables of arcs that are computed again, and not kept.


def held_bytes(formulas: Sequence[Table], prepared: PreparedGraph) -> int:
    """Tables stand on all edges or vertices at once, so this much of an evaluation's memory cannot be cut."""
    steps, graph = tables.steps_of(formulas), prepared.graph
    if not folds(formulas):
        return 0
    outputs = [step for step in steps if step.from_pairs]
    kept = [step for step in steps if step.operation not in CHEAP and step not in (TRIANGLES, tables.HANDLE)]
    of_arcs = sum(step.kind == ARC for step in (*kept, *outputs, *pairs.inputs_of(outputs)))
    of_vertices = sum(step.kind == VERTEX for step in steps)
    edge_bytes = EDGE_BYTES + 16 * max(of_arcs - 1, 0)
    return edge_bytes * graph.num_edges + max(VERTEX_BYTES, 8 * of_vertices) * graph.num_vertices


def folds(formulas: Sequence[Table]) -> bool:
    """Whether some formulas do more than add up searches."""
    return any(step.operation not in ("search", "sum") for step in tables.steps_of(formulas))


class Evaluation:
    """Computes each table of some formulas once. `size` is the most vertices that any of their patterns has."""

    def __init__(
        self, formulas: Sequence[Table], size: int, asked: Plan, prepared: PreparedGraph, context: Context
    ) -> None:
        self.formulas, self.size, self.asked, self.prepared = formulas, size, asked, prepared
        self.steps = tables.steps_of(formulas)
        if held := held_bytes(formulas, prepared):
            require(held, context.budget * prepared.is_one_page(oriented=False), "a decomposition")
        self.context = context.part(budget=context.budget - held)
        self.known: dict[Table, Values] = {}
        self.too_large: set[Table] = set()
        """The tables that may not fit int64. Only these are computed again for each prime."""
        self.residues: tuple[Ring, dict[Table, Values]] = Ring(), {}
        self.unfinished = dict.fromkeys(self.steps)
        """The tables whose share of the progress has not been handed out."""

    @cached_property
    def local(self) -> LocalCounts:
        return LocalCounts(self.prepared, self.context.subtask())

    def totals(self) -> list[int]:
        """The values of formulas that are one number each."""
        found: dict[Table, int] = {}
        if not self.prepared.graph.num_edges:
            self.context.advance()
            return [0] * len(self.formulas)
        # Triangles and 4-cycles are summed from their tables, if the others have left those.
        for step in sorted(
            (step for step in self.steps if step.kind == TOTAL), key=lambda step: step.operation != "total"
        ):
            if step.operation == "sum":
                found[step] = sum(times * found[each] for each, times in tables.terms_of(step))
            else:
                found[step] = self._total(step)
                self._share([step]).advance()
        self._share(list(self.steps)).advance()
        return [found[formula] for formula in self.formulas]

    def counts(self, divisors: Sequence[int]) -> Tensor:
        """The values of formulas for each rank or oriented edge, along a last axis, each over its divisor."""
        if not (graph := self.prepared.graph).num_edges:
            self.context.advance()
            shape = (0, 2) if self.formulas[0].kind == ARC else (graph.num_vertices,)
            return graph._edges.new_zeros((*shape, len(divisors)), dtype=torch.int64)
        terms = [dict(tables.terms_of(formula)) for formula in self.formulas]
        parts = list(dict.fromkeys(table for each in terms for table in each))

        def compute(ring: Ring) -> Tensor:
            coefficients = [[each.get(table, 0) for each in terms] for table in parts]
            sums = ring.combinations((self._values(table, ring) for table in parts), coefficients)
            return ring.quotient(sums, divisors).tensor

        found = exact_counts(compute, lambda: data_graph.most_at_a_vertex(self.prepared, self.size))
        self._share(list(self.steps)).advance()
        return found

    def _share(self, steps: Sequence[Table]) -> Context:
        """The context of some steps, with their share of the progress by estimated cost, if that is still due."""
        due = [step for step in steps if self.unfinished.pop(step, 0) is None]
        if not (self.context.trace and self.context.trace.progress):
            return self.context.subtask()
        scale = data_graph.scale_of(self.prepared, roughly=True)
        return self.context.subtask(
            sum(costs.of_step(step, scale) for step in due) / costs.of_tables(self.formulas, scale)
        )

    def _total(self, table: Table) -> int:
        if table.operation == "search":
            return self._search(table.detail, self._share([table]))
        local = self.local
        if table.operation == "cycle4":
            return 8 * local.wedges.squares()
        if table.operation == "cycle5":
            return 10 * local.pentagons()
        (operand,), arcs = table.operands, 2 * local.graph.num_edges
        if operand == ONE:
            return arcs

        def compute(ring: Ring) -> int:
            values = self._values(operand, ring)
            return ring.total(values) * (2 // values.tensor.shape[1] if operand.kind == ARC else 1)

        with self.context.phase("fold"):
            return exactly(compute, arcs * local.most ** (self.size - 2))

    def _search(self, count: Count, context: Context) -> int:
        pattern = count.pattern
        if pattern.size == 3 and is_clique(pattern) and TRIANGLES in self.known:
            context.advance()
            return 2 * Ring().total(self.known[TRIANGLES])
        if pattern.size > 2 and is_clique(pattern):
            return cliques.count(pattern.size, self.asked, self.prepared, context) * factorial(pattern.size)
        shape = None if pattern.centres else data_graph.scale_of(self.prepared).shape
        search = planning.for_search(pattern, False, self.asked, self.prepared, context, shape=shape)
        return searching.embeddings(pattern, False, self.asked, self.prepared, context, search)

    def _rooted_search(self, count: Count, ring: Ring, context: Context) -> Values:
        """Each clique at a vertex or an edge has an embedding for every order of its other vertices."""
        k, prepared = count.pattern.size, self.prepared
        if k < 4 or not is_clique(count.pattern):
            return crediting.rooted(count, ring, self.asked, prepared, context)
        per = "edge" if count.kind == ARC else "vertex"
        planned = clique_planning.for_local_counts(prepared, k, per, self.asked, context)
        found = clique_counts.count(planned, k, per, context)
        if count.kind == ARC:
            edges = ArcNumbers(prepared).of(*prepared.order.ranks[prepared.graph._edges].T) // 2
            found = torch.empty_like(found).index_copy_(0, edges, found)[:, None]
        else:
            found = found[prepared.order.vertices]
        bound = min(data_graph.most_degree(prepared) ** (k - count.kind), LIMIT - 1)
        return ring.combination([(factorial(k - count.kind), ring.values(found, bound))])

    def _values(self, table: Table, ring: Ring) -> Values:
        if table not in self.too_large:
            try:
                values = self._kept(table, Ring(), self.known)
                return ring.values(values.tensor, values.bound) if ring.modulus else values
            except Overflow:
                self.too_large.add(table)
        if not ring.modulus:
            raise Overflow
        if self.residues[0] != ring:
            self.residues = ring, {}
        return self._kept(table, ring, self.residues[1])

    def _kept(self, table: Table, ring: Ring, known: dict[Table, Values]) -> Values:
        if table in known:
            return known[table]
        if table.from_pairs:
            known |= self._pass(table, ring, known)
            return known[table]
        values = self._compute(table, ring, lambda operand: self._values(operand, ring))
        if table.kind == VERTEX or table.operation not in CHEAP:
            known[table] = values
        return values

    def _compute(self, table: Table, ring: Ring, values: Callable[[Table], Values]) -> Values:
        operands = table.operands
        match table.operation:
            case "product":
                return ring.product(*map(values, operands))
            case "sum":
                return ring.combination([(times, values(each)) for each, times in tables.terms_of(table)])
            case "search":
                return self._rooted_search(table.detail, ring, self._share([table]))
            case "one":
                return Values(self.local.degrees.new_ones(()).expand(self.local.graph.num_edges, 1), 1)
            case "label":
                return ring.values(data_graph.with_label(self.prepared, table.detail), 1)
            case "arc":
                return ring.values(self.local.with_arc(table.detail), 1)
            case "handle":
                return ring.values(self.local.three_walks[:, None], self.local.most**2)
            case "tail":
                return Values((inner := values(operands[0])).tensor[self.local.ends], inner.bound)
            case "flip":
                return Values((inner := values(operands[0])).tensor.flip(1), inner.bound)
            case "leaf":
                return self.local.leaf(None if operands[0] == ONE else values(operands[0]), ring)
        if table == TRIANGLES:
            return ring.values(self.local.triangles[:, None], self.local.most)
        return self.local.ear(values(operands[0]), values(operands[1]), ring)

    def _pass(self, table: Table, ring: Ring, known: dict[Table, Values]) -> dict[Table, Values]:
        """A table that comes from pairs, and with it all the others whose inputs are ready at the same time."""
        inputs: dict[Table, Values] = {}
        bounds: dict[Table, int] = {}
        for each in self.steps:
            due = each not in known and (each in self.too_large) == bool(ring.modulus)
            if each.from_pairs and each.passes == table.passes and due:
                self.too_large.add(each)
                with suppress(Overflow):
                    own = {operand: self._values(operand, ring) for operand in pairs.inputs_of([each])}
                    bounds[each] = ring.modulus or ring.bound(pairs.bound_of(each, own, self.local))
                    inputs |= own
        if not ring.modulus:
            self.too_large -= bounds.keys()
        if table not in bounds:
            raise Overflow
        job = pairs.Pass(list(bounds), inputs, ring, self.local)
        found = zip(bounds, job.run(self._share(list(job.steps))), strict=True)
        return {each: ring.values(tensor, bounds[each]) for each, tensor in found}
