"""Plans in words."""

from collections.abc import Iterable

from gpm.patterns.program import Polynomial, Program, Rule
from gpm.patterns.tables import ONE, VERTEX, Table, terms_of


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


def of_table(table: Table) -> list[str]:
    """A line for each table that a formula computes, in the words of `tables.py`."""
    names: dict[Table, str] = {}
    lines = []

    def at(table: Table, *vertices: str) -> str:
        """A table's value at some vertices. Those that only rearrange or multiply others need no line."""
        operands = table.operands
        match table.operation:
            case "one":
                return "1"
            case "label":
                return f"[{vertices[0]} is {table.detail!r}]"
            case "arc":
                return f"[{vertices[0]} -> {vertices[1]}{'' if table.detail is None else f' is {table.detail!r}'}]"
            case "product":
                return times(*(at(each, *vertices) for each in operands))
            case "tail":
                return at(operands[0], vertices[0])
            case "flip":
                return at(operands[0], *vertices[::-1])
            case "scale":
                return times(at(operands[0], *vertices), at(operands[1], vertices[1]))
            case "start":
                return times(f"[{vertices[0]} - {vertices[1]}]", at(operands[0], *vertices))
            case "arcs" | "hashed":
                return at(operands[0], *vertices)
        if table not in names:
            definition = define(table)
            names[table] = f"t{len(names) + 1}"
            lines.append(f"{names[table]}({'u' if table.kind == VERTEX else 'u, v'}) = {definition}")
        return f"{names[table]}({', '.join(vertices)})"

    def times(*factors: str) -> str:
        return " ".join(factor for factor in factors if factor != "1") or "1"

    def define(table: Table) -> str:
        first, second, third = (*table.operands, ONE, ONE, ONE)[:3]
        match table.operation:
            case "handle":
                return "the walks of three steps from u to v"
            case "leaf":
                return f"sum over v in N(u) of {at(first, 'u', 'v')}"
            case "rows":
                return f"sum over v of {at(first, 'u', 'v')}"
            case "ear":
                return f"sum over x in N(u, v) of {times(at(first, 'u', 'x'), at(second, 'v', 'x'))}"
            case "push":
                return f"sum over x in N(v) of {times(at(first, 'u', 'x'), at(second, 'x', 'v'))}"
            case "cross":
                ends = "ux", "uy", "xy", "xv", "yv"
                summed = times(*(at(each, *pair) for each, pair in zip(table.operands, ends, strict=True)))
                return f"sum over the triangles v, x, y of {summed}"
            case "pull":
                summed = times(at(second, "u", "x"), at(third, "v", "x"))
                return f"{at(first, 'u', 'v')} * sum over x in N(v) of {summed}"
        bag = next(each for each, _ in terms_of(table)).detail.pattern
        return f"the homomorphisms of the edges {' '.join(f'{u}-{v}' for u, v in bag.edges)}, by a search"

    (summed,) = table.operands
    whole = f"u of {at(summed, 'u')}" if summed.kind == VERTEX else f"arcs (u, v) of {at(summed, 'u', 'v')}"
    return [*lines, f"the homomorphisms are the sum over all {whole}"]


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
