"""Whether a job's graph is resident or paged, and how the memory is divided between the graph and the search."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import torch

from gpm.errors import BudgetError, PlanError
from gpm.graph.footprint import footprint
from gpm.graph.graph import Graph
from gpm.graph.vertices import bytes_on
from gpm.kernels.graph.csr import offset_type
from gpm.mining.engine import adjacency
from gpm.mining.engine.prepared import PagedGraph, PreparedGraph, ResidentGraph
from gpm.runtime.context import Context
from gpm.runtime.plan import Plan

# These plan values need the whole graph on the device, whatever the job.
UNPAGEABLE = {"order": "degeneracy", "hub_matrix": True, "shortcuts": "decompose", "reuse": "prefixes", "peel": True}
LEAST_SEARCH = 8  # Without a user's budget, a resident graph must leave one part in so many of the memory free.
PAGES = 4  # Of a graph on the host, this many may be on the device at once: of each CSR, and while the next arrives.


class Needs(NamedTuple):
    """What a job needs of its graph."""

    symmetric: bool = False
    """Whether it reads the symmetric CSR as well as the oriented one."""
    edge_bytes: int = 0
    """What it holds for every edge, besides the CSRs."""
    unpageable: Mapping[str, Any] = {}
    """More plan values with which this job needs the whole graph on the device."""


class _Division(NamedTuple):
    fits: bool
    """Whether the graph can be resident."""
    search: int
    indexes: int
    """The bytes that the search and the indexes may then take."""


def prepare(
    graph: Graph, asked: Plan, context: Context, needs: Needs, paged: bool = False
) -> tuple[PreparedGraph, Context]:
    """Place a graph for a job, and return it with the context of the job's search."""
    pinned, size = (
        pinned_to_device(asked, needs),
        footprint(graph, needs.symmetric) + needs.edge_bytes * graph.num_edges,
    )
    if asked.blocks and pinned:
        raise PlanError(f"{pinned} needs the whole graph on the device, unlike plan.blocks=true")
    if asked.memory is None:
        fits, search, indexes = _divide_free_memory(graph, size, needs, context)
    elif asked.blocks is False:  # The budget leaves the graph out.
        fits, search, indexes = True, context.budget, Context.begin(context.device).budget // 2
    else:  # The search gets half either way, so a larger budget never leaves it less.
        fits, search, indexes = size <= context.budget // 2, context.budget // 2, context.budget // 2 - size
        context.add_counts(bytes_moved=0)
    if pinned and asked.memory and not fits:
        raise BudgetError(
            f"{pinned} needs the whole graph on the device, which plan.memory cannot hold; "
            "with plan.blocks=false, the budget leaves the graph out"
        )
    fits = fits and _pinned_index_fits(graph, asked, needs, indexes if asked.memory else search)
    if not (paged or asked.blocks) and (fits or pinned or asked.blocks is False):
        rooms = adjacency.Indexes(indexes, needs.symmetric)
        return ResidentGraph(graph.on_device(), asked, context.part(budget=search), rooms), context.part(budget=search)
    half = context.part(budget=context.budget // 2)
    return PagedGraph(graph.on_host(), asked, half, half.budget // PAGES), half


def pinned_to_device(asked: Plan, needs: Needs) -> str | None:
    """The field of a plan, if any, that keeps a graph from being paged."""
    pinned = (name for name, value in (UNPAGEABLE | dict(needs.unpageable)).items() if getattr(asked, name) == value)
    return next((f"plan.{name}={str(getattr(asked, name)).lower()}" for name in pinned), None)


def _divide_free_memory(graph: Graph, size: int, needs: Needs, context: Context) -> _Division:
    """The graph comes first. The indexes get what they can use of half the rest, and the search the remainder."""
    available, tight = context.budget, 2 * LEAST_SEARCH * size > context.budget
    if tight:  # What the graph holds already is not free, but it serves this job or can be dropped.
        available += bytes_on(context.device, graph)
    spare = max(available - size, context.budget // LEAST_SEARCH)
    indexes = adjacency.useful_bytes(graph, needs.symmetric, spare // 2)
    if tight:
        graph.trim_indexes(size + indexes, context.device)
    return _Division(size <= available - available // LEAST_SEARCH, spare - indexes, indexes)


def _pinned_index_fits(graph: Graph, asked: Plan, needs: Needs, room: int) -> bool:
    """An intersection that the plan pins builds its index whatever it costs, and for int32 offsets only."""
    if not (asked.intersection and asked.intersection.needs_index):
        return True
    items = graph.num_edges * (1 + needs.symmetric)
    return adjacency.HASH_BYTES * items <= room and offset_type(items) == torch.int32
