"""A launch of each kernel for triangles, cliques and patterns."""

from unittest.mock import patch

import torch

from gpm.kernels.graph import edges, peel
from gpm.kernels.graph.csr import Lists
from gpm.kernels.mining import candidates as roles
from gpm.kernels.mining import cuckoo, match, products, sinks, tips, walks
from gpm.kernels.mining import local_graphs as matrices
from gpm.kernels.mining.intersections import INTERSECTIONS
from gpm.kernels.mining.probe import Adjacency, Lanes, Lookup, Rows, Until, Visit, Window, no_adjacency, probe
from gpm.kernels.mining.steps import maximal, orient, pattern, pivot
from gpm.mining.engine import dfs as rounds
from gpm.runtime import trace


def ints(*values):
    return torch.tensor(values, dtype=torch.int32)


def compile_probes():
    lists = Lists(ints(0, 2, 3, 3), ints(1, 2, 2), ints(0, 0, 1))
    sums = sinks.new_sums(torch.zeros(1))
    rows, window = Rows(lists.owner, lists.items, lists.owner), Window(lists.ptr, lists.ptr)
    storage = matrices.Storage(lists.owner, sums, sums)
    indexes = {
        name: Adjacency(Lookup(method.open, method.contains, method.build(lists)), ints(0)[None], 2, 0)
        for name, method in INTERSECTIONS.items()
    }
    for index, lanes in zip(indexes.values(), [Lanes(1, 1), Lanes(32, 8), Lanes(4, 2), Lanes(2, 4, True)], strict=True):
        probe(lists, rows._replace(place=None), "after", index, sinks.total_sink(sums), lanes, lanes.share_root)
    for sink, span in [
        (sinks.count_sink(lists.owner), "whole"),
        (sinks.list_sink(lists), "after"),
        (sinks.total_sink(sums), Until(lists.ptr)),
        (sinks.bits_sink(storage), window),
        (sinks.corner_sink(lists.owner), "after"),
        (sinks.edge_sink(lists.owner, lists), "after"),
    ]:
        probe(lists, rows, span, indexes["hash"], sink, Lanes(4, 2), False)
    tables = walks.Tables(sums, sums, sums)
    for sink in (
        *(make(tables, sums) for make in (walks.filling_sink, walks.crediting_sink, walks.summing_sink)),
        walks.ear_sink(sums, sums, sums, lists),
    ):
        probe(lists, rows, "before", no_adjacency(lists), sink, Lanes(8, 1), False)
    query = match.Query(match.Data(*[lists.ptr] * 8), indexes["hash"], lists.ptr, Lanes(4, 1), True, False)
    matches, source = match.Matches(lists.ptr[None], lists.owner, lists.items), match.Source(lists.ptr, lists.items)
    for sink, sizes in (sinks.count_sink(lists.owner), True), (sinks.list_sink(lists), False):
        match.match(query, matches, range(1), 0, source, sink, sizes)
    visit = Visit(lists.owner, lists.owner, range(1))
    match.match(query._replace(general=True), matches, range(1), 0, source, sinks.count_sink(lists.owner), False, visit)
    probe(lists, rows, "after", indexes["binary"], sinks.total_sink(sums), Lanes(2, 1), False, visit)
    roles.refine(lists, lists.ptr, lists.owner, first=True, last=True)
    matrices.mirror(storage, sums, lists.ptr, 1)
    products.add_triangles(ints(0)[None], lists.ptr, range(1), sums)
    edges.lists_of(ints(0, 1)[None], ints(0, 1), oriented=True)
    edges.hub_bits(lists, 0, 0)
    edges.degrees_if_clean(ints(0, 1)[None], 2, directed=False)
    edges.rows_by_head(lists.owner, lists.items, in_blocks=True)
    with patch.object(tips, "WORTHWHILE", -(10**9)):
        bitmaps = tips.tips_of(lists)
    tips.add_triangles(lists, bitmaps._replace(first_item=0), sums)
    assert cuckoo.build_tables(lists)
    with patch("torch.Tensor.tolist", return_value=[3, 0]):
        peel.peel(lists)


def compile_searches():
    some, wide = ints(0, 1), torch.zeros(1, 1, 1, dtype=torch.int64)
    for step, words, lanes, teams, room, counters in [
        (orient.counting(some), 1, Lanes(1, 1), None, 0, False),
        (orient.counting(some), 32, Lanes(32, 4), (some, range(1)), 0, True),
        (orient.listing(some), 2, Lanes(1, 1), None, 9, False),
        (
            pattern.counting([[], [5], [1, 5], [1, 2, 4], [1, 1, 0, 0]], 2, some, some, some),
            8,
            Lanes(2, 1),
            None,
            0,
            False,
        ),
        (pivot.counting(some, wide), 4, Lanes(1, 1), None, 0, False),
        (pivot.crediting(some, wide, wide, wide), 8, Lanes(2, 1), None, 0, False),
        (maximal.searching(some, some, some, wide, False), 4, Lanes(1, 1), None, 0, False),
        (maximal.searching(some, some, some, wide, True), 16, Lanes(4, 2), None, 9, False),
    ]:
        job = rounds.Search(step, some.new_zeros(1, words), 0, (3, 3, 3, 1), 1, range(1), lanes, 1.0, teams)
        with trace.trace(counters=counters):
            list(rounds.leaves([job], True, 1 << 20, room))


def launch():
    compile_probes()
    compile_searches()
