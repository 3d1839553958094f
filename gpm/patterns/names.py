"""Patterns by name, and the motifs. docs/patterns.md has their pictures."""

import re
from collections.abc import Callable, Iterable
from functools import cache
from itertools import combinations, pairwise

from gpm.errors import InputError
from gpm.patterns.pattern import Pattern, check_size
from gpm.patterns.symmetry import canonical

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
KNOWN = ", ".join([*(f"{family}N" for family in FAMILIES), *FIXED, "and GN for number N of the graph atlas"])
ATLAS_SIZE = 1253  # An Atlas of Graphs, by Read and Wilson, numbers all the graphs of up to seven vertices.

MOTIFS = {
    3: "path3 triangle",
    4: "star3 path4 tailed_triangle cycle4 diamond clique4",
    5: "star4 fork path5 cricket bull tadpole banner cycle5 dart kite bowtie k23 house book3 tailed_k4 fan3 "
    "braced_k23 eared_k4 wheel4 k5e clique5",
    6: "star5 path6 cycle6 sun3 prism wheel5 k6e clique6",  # The others go by their numbers in the atlas.
}
SIX_VERTICES = range(53, 209)  # In the atlas.
# A vertex of each orbit of each graphlet, in the order of Pržulj's numbers, which ORCA uses too.
ORBITS = (
    "path2 0, path3 01, triangle 0, path4 01, star3 10, cycle4 0, tailed_triangle 310, diamond 10, clique4 0, "
    "path5 012, fork 4130, star4 10, bull 301, tadpole 4310, cricket 310, cycle5 0, banner 4210, dart 4120, "
    "bowtie 10, kite 4130, k23 20, house 301, book3 20, tailed_k4 410, fan3 120, braced_k23 402, eared_k4 420, "
    "wheel4 10, k5e 30, clique5 0"
)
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
    elif match := re.fullmatch(r"G([0-9]{1,18})", name):
        if not (edges := _from_atlas(int(match[1]))):
            raise InputError(f"a pattern must be connected and have an edge, unlike {name} of the graph atlas")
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


def _from_atlas(number: int) -> tuple[tuple[int, int], ...]:
    """The edges of a graph of the atlas, or none if it is not connected."""
    import igraph

    if number >= ATLAS_SIZE:
        raise InputError(f"there is no G{number}; the graph atlas ends at G{ATLAS_SIZE - 1}")
    graph = igraph.Graph.Atlas(number)
    return tuple(graph.get_edgelist()) if graph.is_connected() else ()


@cache
def named(name: str) -> Pattern:
    """The plain pattern of a name that is known to be one."""
    return Pattern.plain_of(edges_of(name) or ())


@cache
def motifs(size: int) -> dict[str, Pattern]:
    """Every connected pattern of this many vertices, sparsest first."""
    if size not in MOTIFS:
        raise InputError(f"motifs have 3 to 6 vertices, not {size}")
    found = {name: named(name) for name in MOTIFS[size].split()}
    if size < 6:
        return found
    name_of = {canonical(motif): name for name, motif in found.items()}
    numbered = (f"G{number}" for number in SIX_VERTICES if _from_atlas(number))
    return {name: named(name) for name in (name_of.get(canonical(named(each)), each) for each in numbered)}


def graphlet_orbits(size: int) -> list[tuple[Pattern, int]]:
    """A pattern and one of its vertices for each orbit of the graphlets of up to this many vertices."""
    if size not in (4, 5):
        raise InputError(f"orbits are counted for graphlets of up to 4 or 5 vertices, not {size}")
    graphlets = ((named(name), vertices) for name, vertices in map(str.split, ORBITS.split(", ")))
    return [(graphlet, int(vertex)) for graphlet, vertices in graphlets if graphlet.size <= size for vertex in vertices]


@cache
def triads() -> dict[str, Pattern]:
    """Every connected directed pattern of three vertices."""
    return {name: Pattern((0, 1, 2), _pairs(arcs), directed=True) for name, arcs in TRIADS.items()}
