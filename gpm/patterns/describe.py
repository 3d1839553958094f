"""Plans in words."""

from collections.abc import Iterable

from gpm.patterns.decomposition import Fold
from gpm.patterns.pattern import Pattern
from gpm.patterns.program import Polynomial, Program, Rule


def of_program(program: Program) -> list[str]:
    """A line for each set that a program computes, in the pattern's own names."""
    names = [str(program.pattern.names[vertex]) for vertex in (*program.order.core, *program.order.tail)]
    lines = [f"for {names[0]} in the graph"]
    position = 1
    for rule, store in program.operations:
        subject = f"keep {_common(names, rule.demands.linked)} =" if store else f"for {names[position]} in"
        lines.append(f"{'  ' * position}{subject} {_rule(names, rule)}")
        position += not store
    indent = "  " * position
    lines += [f"{indent}s{place} = size of {_rule(names, rule)}" for place, rule in enumerate(program.tail)]
    if program.tail:
        ways = " * ".join(f"({_polynomial(polynomial)})" for polynomial in program.polynomials)
        lines.append(f"{indent}count {ways} ways to match {', '.join(names[position:])}")
    return [*lines, f"each counts as {program.factor:,} embeddings"] if program.factor > 1 else lines


def of_folds(pattern: Pattern, folds: Iterable[Fold]) -> list[str]:
    def listed(vertices: Iterable[int]) -> str:
        return "-".join(str(pattern.names[vertex]) for vertex in vertices)

    return [f"fold the {kind} {listed(piece)} into a weight on {listed(onto)}" for kind, piece, onto in folds]


def _common(names: list[str], positions: Iterable[int]) -> str:
    return f"N({', '.join(names[position] for position in sorted(positions))})"


def _rule(names: list[str], rule: Rule) -> str:
    demands = rule.demands
    source = _common(names, rule.source) + (" [from the table]" if rule.shared else " [kept]" * (len(rule.source) > 1))
    text = " & ".join([source, *(_common(names, [position]) for position in sorted(demands.linked - rule.source))])
    text += "".join(f" - {_common(names, [position])}" for position in sorted(demands.unlinked))
    clauses = {"above": demands.above, "not": demands.distinct}
    clauses["arcs as in the pattern with"] = frozenset(arc.position for arc in demands.arcs)
    for words, positions in clauses.items():
        if positions:
            text += f", {words} {' and '.join(names[position] for position in sorted(positions))}"
    return text + ", of the right label" * bool(demands.query_vertices)


def _polynomial(polynomial: Polynomial) -> str:
    terms = [
        "*".join([str(abs(times))] * (abs(times) > 1) + [f"s{place}" for place in product]).join(
            ("- " if times < 0 else "+ ", "")
        )
        for product, times in polynomial.items()
    ]
    return " ".join(terms).removeprefix("+ ")
