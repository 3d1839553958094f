"""The orders in which samples match a pattern's vertices, and what each position demands of the earlier ones."""

from collections import Counter

from gpm.patterns.pattern import Pattern


def for_walks(pattern: Pattern, sizes: list[int]) -> list[int]:
    """Close cycles as early as possible, since that is where samples fail, and leave the trees until last."""
    core = _two_core(pattern)
    merit = {
        v: [0, v in core, len(others & core), len(others) / sizes[v], -v] for v, others in enumerate(pattern.neighbours)
    }
    order = []
    while merit:
        order.append(vertex := max(merit, key=merit.__getitem__))
        del merit[vertex]
        for other in pattern.neighbours[vertex] & merit.keys():
            merit[other][0] += 1
    return order


def for_population(pattern: Pattern, sizes: list[int]) -> list[int]:
    """The cycles, then the trees, and the leaves last. Where no cycle can be closed, it opens the shortest one."""
    core, neighbours = _two_core(pattern), pattern.neighbours
    stage = [(vertex in core) + (len(others) > 1) for vertex, others in enumerate(neighbours)]
    rarity = [
        (len(others & core) * len(others) / sizes[v], len(others) / sizes[v], -v) for v, others in enumerate(neighbours)
    ]
    order = [max(range(pattern.size), key=lambda vertex: (stage[vertex], rarity[vertex]))]
    links = dict.fromkeys(neighbours[order[0]], 1)  # Of each vertex that could be next, to those in the order.
    unplaced = set(range(pattern.size)) - {order[0]}

    def steps_to_close(start: int) -> int:
        """The length of the shortest path from one vertex that could be next to another."""
        seen, frontier, steps = {start}, {start}, 0
        while frontier := set().union(*(neighbours[vertex] for vertex in frontier)) & unplaced - seen:
            if not frontier.isdisjoint(links):
                return steps
            seen, steps = seen | frontier, steps + 1
        return pattern.size

    while links:
        best = max((stage[vertex], count) for vertex, count in links.items())
        tied = [vertex for vertex, count in links.items() if (stage[vertex], count) == best]
        opens = len(tied) > 1 and tied[0] in core and links[tied[0]] == 1
        order.append(chosen := max(tied, key=lambda vertex: (opens and -steps_to_close(vertex), rarity[vertex])))
        unplaced.remove(chosen)
        del links[chosen]
        for other in neighbours[chosen] & unplaced:
            links[other] = links.get(other, 0) + 1
    return order


def counted_leaves(pattern: Pattern, order: list[int]) -> list[int]:
    """Leaves whose matches can be counted once all else is matched: any two are twins, or cannot share a vertex."""
    leaves = [vertex for vertex in order[1:] if len(pattern.neighbours[vertex]) == 1]
    chosen: dict[int, int] = {}  # For each class of labels, the first of its largest set of twins.
    for twin, _ in Counter(pattern.first_twins[leaf] for leaf in leaves).most_common():
        chosen.setdefault(pattern.label_classes[twin], twin)
    return [leaf for leaf in leaves if pattern.first_twins[leaf] in chosen.values()]


def demands(pattern: Pattern, order: list[int]) -> list[tuple[int, int, int]]:
    """Each position's query vertex, and bit sets of the earlier positions that it is adjacent to or could repeat."""
    place_of, by_class, rows = {vertex: place for place, vertex in enumerate(order)}, [0] * pattern.size, []
    for place, vertex in enumerate(order):
        linked = sum(1 << place_of[other] for other in pattern.neighbours[vertex]) & ((1 << place) - 1)
        rows.append((vertex, linked, by_class[pattern.label_classes[vertex]] & ~linked))
        by_class[pattern.label_classes[vertex]] |= 1 << place
    return rows


def _two_core(pattern: Pattern) -> set[int]:
    core = set(range(pattern.size))
    while thin := {vertex for vertex in core if len(pattern.neighbours[vertex] & core) < 2}:
        core -= thin
    return core
