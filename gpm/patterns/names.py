"""Patterns by name, and the motifs. docs/patterns.md has their pictures."""

import re
from collections.abc import Callable, Iterable
from functools import cache
from itertools import combinations, pairwise

from gpm.errors import InputError
from gpm.patterns.pattern import Pattern, check_size

Edges = Iterable[tuple[int, int]]

FIXED = {
    "triangle": "01 02 12",
    "tailed_triangle": "01 02 03 12",
    "diamond": "01 02 03 12 23",
    "fork": "01 02 03 34",
    "cricket": "01 02 03 04 12",
    "bull": "01 02 12 13 24",
    "tadpole": "01 02 03 12 34",
    "banner": "01 03 04 12 23",
    "dart": "01 02 03 04 12 23",
    "kite": "01 02 03 12 23 34",
    "bowtie": "01 02 03 04 12 34",
    "k23": "02 03 04 12 13 14",
    "house": "01 02 12 13 24 34",
    "book3": "01 02 03 04 12 13 14",
    "tailed_k4": "01 02 03 04 12 13 23",
    "fan3": "01 02 03 04 12 23 34",
    "braced_k23": "02 03 04 12 13 14 23",
    "eared_k4": "01 02 03 04 12 13 14 23",
    "k5e": "01 02 03 04 12 13 14 23 24",
    "k6e": "01 02 03 04 05 12 13 14 15 23 24 25 34 35",
    "sun3": "01 02 03 05 12 13 14 24 25",
    "prism": "01 12 02 34 45 35 03 14 25",
}


def _cycle(vertices: range) -> Edges:
    return pairwise([*vertices, vertices[0]])


def _star(spokes: int) -> Edges:
    return ((0, end) for end in range(1, spokes + 1))


# The least N, the vertices besides N, and the edges.
FAMILIES: dict[str, tuple[int, int, Callable[[int], Edges]]] = {
    "clique": (2, 0, lambda size: combinations(range(size), 2)),
    "cycle": (3, 0, lambda size: _cycle(range(size))),
    "path": (2, 0, lambda size: pairwise(range(size))),
    "star": (1, 1, _star),
    "wheel": (3, 1, lambda spokes: [*_star(spokes), *_cycle(range(1, spokes + 1))]),
}
KNOWN = ", ".join([*(f"{family}N" for family in FAMILIES), *FIXED])

MOTIFS = {
    3: "path3 triangle",
    4: "star3 path4 tailed_triangle cycle4 diamond clique4",
    5: "star4 fork path5 cricket bull tadpole banner cycle5 dart kite bowtie k23 house book3 tailed_k4 fan3 "
    "braced_k23 eared_k4 wheel4 k5e clique5",
}
# The arcs of the connected triads, in NetworkX's order. A name counts the mutual, asymmetric and null pairs.
TRIADS = {
    "021D": "10 12",
    "021U": "01 21",
    "021C": "01 12",
    "111D": "01 10 21",
    "111U": "01 10 12",
    "030T": "01 02 12",
    "030C": "01 12 20",
    "201": "01 10 12 21",
    "120D": "02 10 12 20",
    "120U": "01 02 20 21",
    "120C": "01 02 12 20",
    "210": "01 02 12 20 21",
    "300": "01 02 10 12 20 21",
}


def _pairs(digits: str) -> tuple[tuple[int, int], ...]:
    return tuple((int(u), int(v)) for u, v in map(list, digits.split()))


@cache
def edges_of(name: str, directed: bool = False, labelled: bool = False) -> tuple[tuple[int, int], ...] | None:
    """The edges of the pattern of this name, if there is one. Only triads, cycles and paths can be directed."""
    if name in TRIADS:
        if not directed:
            raise InputError(f"the triad {name} is directed; give the graph, and gpm.pattern, directed=True")
        return _pairs(TRIADS[name])
    family, edges = None, None
    if name in FIXED:
        edges = _pairs(FIXED[name])
    elif (match := re.fullmatch(r"([a-z]+)([0-9]{1,18})", name)) and (family := match[1]) in FAMILIES:
        least, extra, make = FAMILIES[family]
        if (number := int(match[2])) < least:
            raise InputError(f"there is no {name}; the smallest is {family}{least}")
        check_size(number + extra, labelled)
        edges = tuple(make(number))
    if edges and directed and family not in ("cycle", "path"):
        raise InputError(
            f"{name} has no direction, and the graph has; "
            "use cycleN, pathN or a triad such as 030T, list the pattern's arcs, or load the graph with directed=False"
        )
    return edges


@cache
def named(name: str) -> Pattern:
    """The plain pattern of a name that is known to be one."""
    return Pattern.plain_of(edges_of(name) or ())


def motifs(size: int) -> dict[str, Pattern]:
    """Every connected pattern of this many vertices, sparsest first."""
    if size not in MOTIFS:
        raise InputError(f"motifs have 3, 4 or 5 vertices, not {size}")
    return {name: named(name) for name in MOTIFS[size].split()}


@cache
def triads() -> dict[str, Pattern]:
    """Every connected directed pattern of three vertices."""
    return {name: Pattern((0, 1, 2), _pairs(arcs), directed=True) for name, arcs in TRIADS.items()}
