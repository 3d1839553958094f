"""A launch of each kernel for triangles, cliques and patterns."""

from unittest.mock import patch

import torch

from gpm.kernels.graph import edges, peel, rows
from gpm.kernels.graph.csr import CSR
from gpm.kernels.mining import (
    candidates,
    dense_columns,
    levels,
    local_graphs,
    match,
    pairs,
    products,
    sinks,
    terms,
    triangles,
    wedges,
)
from gpm.kernels.mining.entries import Entries, excluded_ends, group_by_head
from gpm.kernels.mining.hub_matrix import build_hub_matrix
from gpm.kernels.mining.intersections import INTERSECTIONS
from gpm.kernels.mining.probe import Until, Window, probe
from gpm.kernels.mining.scan import Adjacency, Lanes, PageWork, every_key_hits
from gpm.kernels.mining.shared_tables import SharedTables
from gpm.kernels.mining.steps import maximal, maximum, orient, pattern, pivot, split
from gpm.mining.engine import dfs
from gpm.runtime.context import Context
from gpm.runtime.trace import Trace


def ints(*values):
    return torch.tensor(values, dtype=torch.int32)


LISTS = CSR(ints(0, 2, 3, 3), ints(1, 2, 2), ints(0, 0, 1))
HUGE = CSR(LISTS.ptr.long(), LISTS.items)  # A graph with int64 offsets.
SUMS = sinks.new_sums(LISTS.ptr)


def compile_graph_passes():
    edges.arc_keys(ints(0, 1)[None], ints(0, 1), oriented=True)
    edges.degrees_if_clean(ints(0, 1)[None], 2, directed=False)
    edges.values_by_edge(ints(0, 1)[None], ints(0, 1), LISTS, LISTS.items)
    rows.sort_rows(LISTS.ptr[None].long())
    excluded_ends(LISTS, None)
    group_by_head(LISTS._replace(owner=None), Entries(3), 3)
    candidates.refine(HUGE, LISTS.ptr, LISTS.owner, first=True, last=True)
    for graph in LISTS, HUGE:
        with patch("torch.Tensor.tolist", return_value=[3, 0]):
            peel.peel(graph)
    with patch("torch.Tensor.tolist", return_value=[3, 0]):
        peel.peel_edges(LISTS, LISTS.ptr, LISTS.items, LISTS.owner)


def compile_probes():
    everything, listed = Entries(3), Entries.of(LISTS.owner, LISTS.owner)
    hubs, total = build_hub_matrix(HUGE, 2, oriented=True), sinks.total_sink(SUMS)
    indexes = {name: Adjacency(method.lookup(LISTS), hubs) for name, method in INTERSECTIONS.items()}
    for index, lanes in zip(indexes.values(), [Lanes(1, 1), Lanes(32, 8), Lanes(4, 2), Lanes(2, 4, True)], strict=True):
        probe(LISTS, everything, "after", index, total, lanes, lanes.share_root)
    storage, tables = local_graphs.MatrixStorage(LISTS.owner, SUMS, SUMS), SharedTables(HUGE, 3, oriented=True)
    for sink, span, index, lanes in [
        (sinks.count_sink(LISTS.owner), "whole", tables, Lanes(8, 8)),
        (sinks.list_sink(LISTS), "after", Adjacency(INTERSECTIONS["binary"].lookup(HUGE)), Lanes(4, 1)),
        (total, Until(LISTS.ptr), indexes["hash"], Lanes(4, 2)),
        (sinks.bits_sink(storage), Window(LISTS.ptr, LISTS.ptr), tables, Lanes(2, 1)),
        (sinks.corner_sink(LISTS.owner), "after", indexes["hash"], Lanes(4, 2)),
        (sinks.edge_sink(LISTS.owner, LISTS), "after", indexes["hash"], Lanes(4, 2)),
    ]:
        probe(LISTS, listed, span, index, sink, lanes, False)
    slots = wedges.WedgeTables(SUMS, SUMS, SUMS)
    for sink in (
        *(make(slots, SUMS) for make in (wedges.filling_sink, wedges.crediting_sink, wedges.summing_sink)),
        wedges.ear_sink(SUMS, SUMS, SUMS, LISTS),
    ):
        probe(LISTS, listed._replace(heads=LISTS.items), "before", every_key_hits(LISTS.ptr), sink, Lanes(8, 1), False)

    of_roots, weights = pairs.Slots(SUMS, SUMS, SUMS), pairs.Weights(SUMS, SUMS)
    for sink in (
        *(make(of_roots, SUMS, weights, SUMS) for make in (pairs.push_sink, pairs.pull_sink)),
        pairs.crossing_sink(of_roots, SUMS, weights, SUMS, of_roots, SUMS, LISTS.items),
    ):
        probe(
            LISTS,
            listed._replace(heads=LISTS.items),
            Until(LISTS.ptr),
            every_key_hits(LISTS.ptr),
            sink,
            Lanes(8, 1),
            False,
        )

    visit, counts = PageWork(LISTS.owner, LISTS.owner, range(1)), sinks.count_sink(LISTS.owner)
    probe(LISTS._replace(owner=None), everything, "after", tables, total, Lanes(2, 1), False, visit)
    query = match.Query(match.DataGraph(*[LISTS.ptr] * 8), LISTS.ptr, Lanes(4, 1), True, False)
    matches, source = match.Matches(LISTS.ptr[None], LISTS.owner, LISTS.items), match.Source(*HUGE[:2])
    for sink, sizes in (counts, True), (sinks.list_sink(LISTS), False):
        match.match(query.on_page(None, HUGE, None), matches, range(1), 0, source, indexes["hash"], sink, sizes)
    for index in indexes["hash"], Adjacency(INTERSECTIONS["binary"].lookup(HUGE)):
        levels.extend(query.on_page(None, HUGE, None), LISTS.items, [0], index, 4)
    paged, source = query.on_page(LISTS.owner, LISTS, None), match.Source(*LISTS[:2])
    match.match(paged, matches, range(1), 0, source, indexes["binary"], counts, False, visit)
    local_graphs.mirror(storage, SUMS, LISTS.ptr, 1)


def compile_triangles():
    products.add_triangles(ints(0)[None], LISTS.ptr, range(1), SUMS)
    products.add_triangles(ints(0)[None], LISTS.ptr, range(1), LISTS.owner, by_row=True)
    triangles.add_triangles(HUGE, LISTS, sinks.total_sink(SUMS), Lanes(4, 1), False)
    with patch("torch.Tensor.tolist", return_value=[2**40, 1, 0]):
        dense = dense_columns.dense_columns(LISTS, 1 << 20)
    dense_columns.add_triangles(LISTS, dense, SUMS)


def compile_searches():
    some, wide = ints(0, 1), torch.zeros(1, 1, 1, dtype=torch.int64)
    terms.add_values(wide, terms.Bases(some, some), wide.new_zeros(1, 128))
    sets = maximal.Data(some, some, some, wide)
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
        (pivot.counting(some, wide, "count 32+2"), 4, Lanes(1, 1), None, 9, False),
        (pivot.crediting(some, wide, wide, wide), 8, Lanes(2, 1), None, 0, False),
        (maximal.counting(sets, False, "aside 32+4"), 4, Lanes(1, 1), None, 9, False),
        (maximal.counting(sets, True, "count 32+4"), 16, Lanes(4, 2), None, 9, False),
        (maximal.listing(sets), 1, Lanes(1, 1), None, 9, False),
        (split.splitting(split.Data(some, some, some, wide, wide), True), 8, Lanes(2, 1), None, 9, False),
        (maximum.bounding(some, some), 8, Lanes(2, 1), None, 9, False),
    ]:
        job = dfs.Search(step, some.new_zeros(1, words), 0, (3, 3, 3, 1), 1, range(1), lanes, True, 1.0, teams)
        list(dfs.leaves([job], Context(some.device, 1 << 20, Trace(counting=counters)), room))


def launch():
    compile_graph_passes()
    compile_probes()
    compile_triangles()
    compile_searches()
