"""From a program's rules to the integers that the matching kernel reads."""

from collections.abc import Mapping
from typing import NamedTuple

from gpm.graph.graph import Graph
from gpm.kernels.mining import match as kernel
from gpm.kernels.mining.match import NONE
from gpm.mining.subgraphs.data_graph import CODE_BITS, arc_codes
from gpm.patterns.program import Demands, Positions, Rule

EDGE = Rule(Demands(frozenset((0, 1))), frozenset([0]))  # What the table of edges holds.


class Reads(NamedTuple):
    """The slots of a partial match whose vertices' lists a rule needs."""

    lists: tuple[int, ...]
    """Those that are scanned or searched."""
    head: int | None
    """The one in which the keys are looked up."""


def encode(graph: Graph, rule: Rule, slots: Mapping[int | Positions, int], across: bool) -> tuple[list[int], Reads]:
    """A rule's integers, and the lists that it reads. `across` parts, the first edge must stay the lowest cut edge."""
    demands = rule.demands
    if rule is EDGE:
        slots = {0: 0, 1: 1}
    ends = [slots[position] for position in sorted(rule.source)]
    own = len(ends) == 1
    source, partner = ends if rule.shared else (ends[0] if own else slots[rule.source], NONE)
    *others, head = [NONE, *(slots[position] for position in sorted(demands.linked - rule.source))]
    typed = bool(demands.arcs)
    checks = [(slots[position], -1, [0]) for position in sorted(demands.unlinked)]
    checks += [(slot, 1, [1]) for slot in others[1:] if not typed]
    for arc in demands.arcs:
        shift, codes = CODE_BITS * arc.inward, arc_codes(graph, arc.label) if arc.present else [0]
        if graph.directed or not arc.inward:
            checks.append((slots[arc.position], (2**CODE_BITS - 1) << shift, [code << shift for code in codes]))
    bounds = demands.above, demands.distinct, demands.linked if across else ()
    lists = [[slots[position] for position in each] for each in bounds]
    words = kernel.encode(
        source,
        partner,
        head,
        own,
        demands.spared,
        sum(1 << each for each in demands.query_vertices),
        typed,
        lists,
        checks,
    )
    return words, Reads(tuple({*[source] * own, *(slot for slot, _, _ in checks)}), None if head == NONE else head)
