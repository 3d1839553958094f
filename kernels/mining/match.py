"""The candidate set of each partial match of a pattern. The same kernel serves every pattern and every level.

It is `probe` with the choices made at run time. A *rule*, a few integers, says which list to read, within which
bounds, whose neighbours the keys must be, and what else they must pass. A lane group takes a partial match, and
sends its candidates to a sink.

A partial match is a row of *slots*: vertices, and numbers of stored lists. Matches that differ only in their newest
vertex share the earlier slots, so the largest level costs eight bytes a match.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from gpm.kernels.graph.csr import CSR, find, last_at_most, lower_bound, open_list
from gpm.kernels.lanes import as_int32, groups_per_program, jit, tile, tl
from gpm.kernels.mining.scan import (
    TILES,
    Adjacency,
    Entry,
    Lanes,
    PageWork,
    Sink,
    contains_all,
    grid,
    new_counters,
    open_all,
    scan,
    scan_adjacency,
    with_int32_offsets,
)
from gpm.kernels.mining.support import CODE_BITS, CODE_MASK

# A rule's header. The slots of the four lists follow it, and each check has a mask and a value after its slot.
# A negative value says how far after the check its flags are, which start with their number.
SOURCE, PARTNER, HEAD, OWN, SPARED, QUERY_VERTICES, TYPED = map(tl.constexpr, range(7))
ABOVE, DISTINCT, CUTS, CHECKS, HEADER = map(tl.constexpr, range(7, 12))
NONE = -1


class Matches(NamedTuple):
    """Match i has the slots earlier[owner[i]], and then newest[i]. Any later slot is a list stored for the match."""

    earlier: Tensor
    owner: Tensor
    newest: Tensor


class DataGraph(NamedTuple):
    """The graph that is searched, in ranks. What a query does not use may be any tensor."""

    ptr: Tensor
    items: Tensor
    """All neighbours, in either direction."""
    arc_labels: Tensor
    """For each item, the labels of the arcs to it and from it."""
    candidate_of: Tensor
    """For each vertex, a bit for each pattern vertex of which it is a candidate."""
    edge_ptr: Tensor
    edge_items: Tensor
    """Each edge once, from its lower end, which numbers the lists of a table of edges."""
    parts: Tensor
    """For each vertex, its part of a partition."""
    page: Tensor
    """If `ptr` and `items` are a page: how many lists it has, and then their vertices. Else it starts with zero."""


class Match(NamedTuple):
    """Inside the kernel, each lane group's partial match."""

    earlier: Any
    width: Any
    """How many earlier slots there are."""
    newest: Any
    stored: Any
    """The number of the lists that are stored for it."""
    live: Any


def encode(
    source: int,
    partner: int,
    head: int,
    own: bool,
    spared: int,
    query_vertices: int,
    typed: bool,
    lists: Sequence[Sequence[int]],
    checks: Sequence[tuple[int, int, Sequence[int]]],
) -> list[int]:
    """A rule.

    The list to read is number slot[source], or with a `partner`, that of the edge between the two slots. Keys must be
    neighbours of slot[head], if there is one. If the list is the graph's `own`, source and head may trade places.
    The last `spared` items of the list are not read.
    `lists` are the slots to lie above and to differ from, and those whose edge to the key, if it is cut, must
    come after that of the first two slots, which must be cut. A check (slot, mask, values) passes if the kind of
    the arc from the slot to the key, masked, is among the values. No arc has the kind 0, and unless `typed` any other
    has 1. Several values become a row of flags after the rule, with one for each code up to the largest.
    """
    words, flags = [number for part in lists for number in part], list[int]()
    for place, (slot, mask, values) in enumerate(checks):
        if len(values) == 1:
            words += [slot, mask, values[0]]
            continue
        codes = {(value | value >> CODE_BITS.value) & CODE_MASK.value for value in values}
        size = max(codes, default=-1) + 1
        words += [slot, mask, -(3 * (len(checks) - place) + len(flags))]
        flags += [size, *(code in codes for code in range(size))]
    header = [source, partner, head, own, spared, as_int32(query_vertices), typed, *map(len, lists), len(checks)]
    return [*header, *words, *flags]


@jit
def slot_of(match, slot):
    later = tl.where(slot == match.width, match.newest, match.stored)
    return tl.load(match.earlier + slot, match.live & (slot < match.width), later)


@jit
def _list_of(data, vertex, live):
    count = tl.load(data.page)
    if count > 0:
        vertex = last_at_most((data.page + 1, vertex * 0, vertex * 0 + count), vertex, live)
    return vertex


@jit
def span_of(match, rule, data, ptr, items, PAGED: tl.constexpr):
    """The keys to read, and the head. Lists are ascending, so a bound cuts them short."""
    live = match.live
    source = slot_of(match, tl.load(rule + SOURCE))
    head = slot_of(match, tl.maximum(tl.load(rule + HEAD), 0))
    if tl.load(rule + PARTNER) >= 0:
        partner = slot_of(match, tl.load(rule + PARTNER))
        edges = open_list((data.edge_ptr, data.edge_items), tl.minimum(source, partner), live)
        source = last_at_most(edges, tl.maximum(source, partner), live).to(tl.int32)
    own = tl.load(rule + OWN) != 0
    if PAGED and own:
        source = _list_of(data, source, live)
    _, begin, end = open_list((ptr, items), source, live)
    if not PAGED and own & (tl.load(rule + HEAD) >= 0):
        _, other_begin, other_end = open_list((ptr, items), head, live)
        swap = other_end - other_begin < end - begin
        begin, end, head = (
            tl.where(swap, other_begin, begin),
            tl.where(swap, other_end, end),
            tl.where(swap, source, head),
        )
    above = tl.load(rule + ABOVE)
    if above > 0:
        begin = lower_bound((items, begin, end), _highest(match, rule + HEADER, above) + 1, live)
    return begin, tl.maximum(end - tl.load(rule + SPARED), begin), head


@jit
def _highest(match, slots, count):
    best = slot_of(match, tl.load(slots))
    while count > 1:
        count -= 1
        best = tl.maximum(best, slot_of(match, tl.load(slots + count)))
    return best


@jit
def _keeps_lowest_cut(match, parts, vertex, keys, live):
    """Whether the match's first edge is still its lowest cut edge, with one from the vertex to the key."""
    inside = tl.load(parts + keys, live, 0) == tl.load(parts + vertex, match.live, 0)
    first, low = slot_of(match, match.width * 0), tl.minimum(keys, vertex)
    later = (low > first) | ((low == first) & (tl.maximum(keys, vertex) > slot_of(match, match.width * 0 + 1)))
    return tl.where(match.width == 0, ~inside, inside | later)


@jit
def _filter(filters, keys, hit, GENERAL: tl.constexpr):
    match, data, query_vertices, typed, slots, distinct, cuts, checks = filters
    if query_vertices != 0:
        hit &= tl.load(data.candidate_of + keys, hit, 0) & query_vertices == query_vertices
    while distinct > 0:
        hit &= keys != slot_of(match, tl.load(slots))
        slots += 1
        distinct -= 1
    if GENERAL:
        while cuts > 0:
            hit &= _keeps_lowest_cut(match, data.parts, slot_of(match, tl.load(slots)), keys, hit)
            slots += 1
            cuts -= 1
    while checks > 0:
        vertex = slot_of(match, tl.load(slots))
        neighbours = open_list(
            (data.ptr, data.items), _list_of(data, vertex, match.live) if GENERAL else vertex, match.live
        )
        found, place = find(neighbours, keys, hit)
        kind = tl.load(data.arc_labels + place, found & (typed != 0), found.to(tl.int32))
        kind, value = kind & tl.load(slots + 1), tl.load(slots + 2)
        if value >= 0:
            hit &= kind == value
        else:
            code = (kind | (kind >> CODE_BITS)) & CODE_MASK
            hit &= tl.load(slots - value + 1 + code, hit & (code < tl.load(slots - value)), 0) != 0
        slots += 3
        checks -= 1
    return hit


@jit
def keep(filters, keys, hit):
    return _filter(filters, keys, hit, False)


@jit
def _keep_general(filters, keys, hit):
    return _filter(filters, keys, hit, True)


@jit
def _size(match, rule, items, begin, end):
    """The size of a span less the match's own vertices, which takes no scan."""
    slots, distinct = rule + HEADER + tl.load(rule + ABOVE), tl.load(rule + DISTINCT)
    size = (end - begin).to(tl.int32)
    while distinct > 0:
        distinct -= 1
        vertex = slot_of(match, tl.load(slots + distinct))
        size -= find((items, begin, end), vertex, match.live)[0].to(tl.int32)
    return size


@jit
def send_candidates(match, rule, data, span, entry, sink, lookup, hubs, hub_shape, column, work, KEEP: tl.constexpr):
    """Send the keys of a span that pass a rule to a sink."""
    items, begin, end = with_int32_offsets(span[0], span[1], span[2])
    slots, live = rule + HEADER + tl.load(rule + ABOVE), match.live
    distinct, cuts, checks = tl.load(rule + DISTINCT), tl.load(rule + CUTS), tl.load(rule + CHECKS)
    filters = (match, data, tl.load(rule + QUERY_VERTICES), tl.load(rule + TYPED), slots, distinct, cuts, checks)
    if tl.load(rule + HEAD) >= 0:
        scan_adjacency(lookup, hubs, hub_shape, KEEP, filters, sink, items, entry, begin, end, live, column, work)
    else:
        scan(open_all, contains_all, entry.head, KEEP, filters, sink, items, entry, begin, end, live, column, None)


@jit(do_not_specialize=[*range(1, 6), 8, *range(15, 19)])  # Every integer.
def _match(
    matches, width, first, place, end_place, first_stored, visit, rules, at, data, ptr, items, sink,
    lookup, hubs, first_hub, first_word, hub_words, tiles, work,
    GROUPS: tl.constexpr, SUBWARP: tl.constexpr, STEP: tl.constexpr, SIZES: tl.constexpr, KEEP: tl.constexpr,
):  # fmt: skip
    group, column = tile(GROUPS, STEP, SUBWARP)
    rule = rules + at
    turn = place + tl.program_id(0) * tiles * GROUPS + group
    while tiles > 0:
        live = turn < end_place
        task = turn if visit is None else tl.load(visit[0] + turn, live, 0)
        earlier = matches.earlier + tl.load(matches.owner + first + task, live, 0).to(tl.int64) * width
        match = Match(
            earlier, width, tl.load(matches.newest + first + task, live, 0), first + task - first_stored, live
        )
        begin, end, head = span_of(match, rule, data, ptr, items, visit is not None)
        if visit is not None:
            head = tl.load(visit[1] + turn, live, 0)
        if SIZES:
            tl.store(sink.data[0] + task, _size(match, rule, items, begin, end), live)
        else:
            entry, hub_shape = Entry(task, task, head, task, task), (first_hub, first_word, hub_words)
            send_candidates(
                match, rule, data, (items, begin, end), entry, sink, lookup, hubs, hub_shape, column, work, KEEP
            )
        turn += GROUPS
        tiles -= 1


class Query(NamedTuple):
    """What all the launches of one query share."""

    data: DataGraph
    rules: Tensor
    lanes: Lanes
    counting: bool
    general: bool
    """Whether it has pages or cuts. Code for them would slow other queries by a tenth."""

    def on_page(self, vertices: Tensor | None, lists: CSR, arc_labels: Tensor | None) -> "Query":
        """The query on the lists of some vertices, or with None, on the whole graph."""
        data = self.data._replace(ptr=lists.ptr, items=lists.items)
        data = data if arc_labels is None else data._replace(arc_labels=arc_labels)
        if vertices is None:
            return self._replace(data=data)
        page = torch.cat((vertices.new_full((1,), len(vertices)), vertices))
        return self._replace(data=data._replace(page=page), general=True)


class Source(NamedTuple):
    """The lists that a rule reads. If they are stored for the matches at hand, list 0 is for the match `first`."""

    ptr: Tensor
    items: Tensor
    first: int = 0


def match(
    query: Query, matches: Matches, rows: range, at: int, source: Source, adjacency: Adjacency, sink: Sink,
    sizes: bool, visit: PageWork | None = None,
) -> Tensor | None:  # fmt: skip
    """Run the rule at rules[at] for some matches. Returns the counters of each program, if the query is counting.

    `sizes` is for a sink that counts, under a rule with no head, label, cut or check: a lane then takes a whole match.
    """
    lanes = Lanes(1, query.lanes.warps) if sizes else query.lanes
    step = 1 if sizes else lanes.block
    places = visit.span if visit else range(len(rows))
    groups = groups_per_program(lanes.team, step, len(places))
    programs, tiles = grid(len(places), groups, TILES)
    work = new_counters(query.rules, programs, query.counting and not sizes)
    _match[(programs,)](
        matches, matches.earlier.shape[1], rows.start, places.start, places.stop, source.first, visit and visit[:2],
        query.rules, at, query.data, source.ptr, source.items, sink, *adjacency.arguments, tiles, work,
        groups, lanes.subwarp, step, sizes, _keep_general if query.general else keep, num_warps=lanes.warps,
    )  # fmt: skip
    return work
