"""The tasks of personalized PageRank: the scores of a graph, and scores that follow a sliding window of edges."""

import time
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor

import gpm
from gpm.errors import InputError, switch, whole_number
from gpm.experiments.solvers import SelfTimed, Workload
from gpm.graph.generators import random32
from gpm.io.readers.timed import Stream
from gpm.runtime.context import Context
from gpm.runtime.device import synchronize
from gpm.runtime.plan import PlanLike
from gpm.runtime.trace import uncounted

METHODS = ("batch", "single", "recompute")
SHUFFLE = 999  # The seed of the random order in which a graph's edges enter the window.


def choose_root(
    graph: "gpm.Graph", source: Any = None, target: Any = None, rank: int | None = None, **others: Any
) -> Workload:
    """Prepare `scores`: find its source or its target among the graph's ids."""
    place = _root(graph.ids, graph._edges, source, target, rank)
    return Workload(graph, others | {"target" if source is None else "source": graph.ids[[place]].tolist()[0]})


def scores(
    graph: "gpm.Graph",
    source: Any = None,
    target: Any = None,
    alpha: float = 0.15,
    eps: float = 1e-9,
    plan: PlanLike = None,
) -> Tensor:
    """Every vertex's score on the whole graph, from a source or towards a target."""
    return gpm.DynamicPPR(graph, source, target, alpha, eps, plan).scores


def slide(
    data: "gpm.Graph | Stream",
    window: int | None = None,
    batch: int | None = None,
    batches: int | None = None,
    source: Any = None,
    target: Any = None,
    rank: int | None = None,
    alpha: float = 0.15,
    eps: float = 1e-9,
    sink: bool = False,
    method: str = "batch",
    plan: PlanLike = None,
) -> SelfTimed:
    """The scores of the last window, and the time of all batches without the first window's. See docs/ppr.md."""
    stream = data if isinstance(data, Stream) else _shuffled(data)
    if method not in METHODS:
        raise InputError(f"method must be one of {', '.join(METHODS)}, not {method!r}")
    sink = switch("sink", sink)
    events, size = stream.events, len(stream.ids)
    window = whole_number("window", max(len(events) // 10, 1) if window is None else window, 1)
    batch = whole_number("batch", max(window // 100, 1) if batch is None else batch, 1)
    if not batch <= window <= len(events):
        raise InputError(f"the window of {window:,} must hold a batch of {batch:,}, and fit in {len(events):,} edges")
    if batches is not None:
        events = events[: window + batch * whole_number("batches", batches, 0)]

    first, steps = events[:window], list(_steps(events, window, batch, stream.directed))
    root = _root(stream.ids, first, source, target, rank)
    if method == "single":
        steps = [step for steps_of_batch in map(_singly, steps) for step in steps_of_batch]
    if sink and not stream.directed:
        first, steps = _both_ways(first), [(_both_ways(insert), _both_ways(delete)) for insert, delete in steps]
    if sink:
        vertices = torch.arange(size, device=first.device)
        first = torch.cat((first, torch.stack((vertices, torch.full_like(vertices, size)), dim=1)))
    with uncounted():
        graph = gpm.Graph.from_pairs(first, torch.arange(size + sink, device=first.device), stream.directed or sink)
        source, target = (None, root) if source is None else (root, None)
        ppr = gpm.DynamicPPR(graph, source, target, alpha, eps, plan)
        ppr.update(first[:1], first[:1])  # This puts back the edge that it deletes, and compiles the update's kernels.
    seconds, start = _time(ppr, steps, method == "recompute"), time.perf_counter()
    last = ppr.scores[:size]
    synchronize()
    return SelfTimed(last, seconds + time.perf_counter() - start)


def _time(ppr: "gpm.DynamicPPR", steps: list[tuple[Tensor, Tensor]], recompute: bool) -> float:
    seconds = 0.0
    for insert, delete in steps:
        if recompute:
            with uncounted():
                ppr.update(insert, delete, columns=(0, 1))
        synchronize()
        start = time.perf_counter()
        ppr.recompute() if recompute else ppr.update(insert, delete, columns=(0, 1))  # Both synchronise.
        seconds += time.perf_counter() - start
        Context.begin(insert.device).advance(1 / len(steps))
    return seconds


def _shuffled(graph: "gpm.Graph") -> Stream:
    order = random32(torch.arange(graph.num_edges, device=graph.device), SHUFFLE).argsort(stable=True)
    return Stream(graph._edges[order].long(), graph.ids, graph.directed)


def _steps(events: Tensor, window: int, batch: int, directed: bool) -> Iterator[tuple[Tensor, Tensor]]:
    """The insertions and deletions of each slide. An edge is deleted when its last event leaves the window."""
    u, v = (events if directed else events.sort(dim=1).values).unbind(1)
    keys, order = ((u << 32) | v).sort(stable=True)
    again = torch.full_like(order, len(events))  # For each event, the place of its edge's next one.
    again[order[:-1]] = torch.where(keys[:-1] == keys[1:], order[1:], len(events))
    for start in range(window, len(events), batch):
        end = min(start + batch, len(events))
        old = slice(start - window, end - window)
        yield events[start:end], events[old][again[old] >= end]


def _singly(step: tuple[Tensor, Tensor]) -> list[tuple[Tensor, Tensor]]:
    insert, delete = step
    return [(insert[:0], edge) for edge in delete[:, None]] + [(edge, delete[:0]) for edge in insert[:, None]]


def _both_ways(edges: Tensor) -> Tensor:
    return torch.cat((edges, edges.flip(1)))


def _root(ids: np.ndarray, edges: Tensor, source: Any, target: Any, rank: int | None) -> int:
    """The place in `ids` of the source or the target, or else of the vertex with this rank by degree in `edges`."""
    if sum(root is not None for root in (source, target, rank)) > 1:
        raise InputError("give only one of source, target and rank")
    if (vertex := target if source is None else source) is None:
        rank = whole_number("rank", 1 if rank is None else rank, 1)
        if rank > len(ids):
            raise InputError(f"rank is {rank:,}, but there are {len(ids):,} vertices")
        degrees = torch.bincount(edges.ravel(), minlength=len(ids))
        return int(degrees.argsort(descending=True, stable=True)[rank - 1])
    if not isinstance(vertex, int | str):
        raise InputError(f"the command follows one source or target, not {vertex!r}")
    # The command line cannot tell the id 9 from the id "9", and a graph has only one of them.
    places = np.flatnonzero(ids == (vertex if ids.dtype.kind in "iu" else str(vertex)))
    if not len(places):
        raise InputError(f"{vertex!r} is not a vertex of the graph")
    return int(places[0])
