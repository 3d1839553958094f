"""Where a mining job keeps the graph: whole on the device, or on the host, from where blocks of it are streamed."""

from contextlib import AbstractContextManager
from typing import Any

from gpm.errors import BudgetError, InputError, PlanError
from gpm.graph.footprint import fits, footprint
from gpm.graph.graph import Graph
from gpm.runtime import shards, team
from gpm.runtime.device import launching_on, pick_device, working_device
from gpm.runtime.memory import budget_of
from gpm.runtime.plan import Plan

# These need the whole graph on the device.
WHOLE_ONLY: dict[str, Any] = {
    "order": "degeneracy",
    "hub_matrix": True,
    "shortcuts": "decompose",
    "reuse": "prefixes",
    "peel": True,
}
HASH_FROM = 1 << 31  # With this budget, a page is visited by enough rows to repay building its hash tables.


def call(graph: Graph, query: str, stored: bool = True) -> AbstractContextManager:
    """Begin a public call: hold it against the checkpoint if it can be `stored`, and launch on the right device."""
    if team.current.get().size > 1 and working_device(graph.device) != pick_device():
        raise InputError(
            f"the graph is on {graph.device}, not this worker's {pick_device()}; load it inside gpm.team()"
        )
    if stored:
        shards.declare(graph, query)
    return launching_on(working_device(graph.device))


def settle(graph: Graph, asked: Plan, oriented: bool, **whole_only: Any) -> tuple[Graph, Plan]:
    """The graph where the job needs it, and the plan with what follows from that.

    In the result, `memory` is what the indexes leave. An `oriented` job needs each edge in one list, and not two.
    """
    whole_only |= WHOLE_ONLY
    pinned = [
        f"plan.{name}={str(value).lower()}" for name, value in whole_only.items() if getattr(asked, name) == value
    ]
    if asked.blocks and pinned:
        raise PlanError(f"{pinned[0]} needs the whole graph on the device, unlike plan.blocks=true")
    if asked.blocks is False or (pinned and not asked.memory):
        return graph.on_device(), asked
    for hubs in () if asked.blocks else (True, False):
        if asked.hub_matrix in (None, hubs) and fits(graph, oriented, asked.memory, hubs):
            scratch = asked.memory and asked.memory - footprint(graph, oriented, hubs)
            return graph.on_device(), asked if hubs and not scratch else asked.but(
                memory=scratch, hub_matrix=hubs, blocks=False
            )
    if pinned:
        raise BudgetError(
            f"{pinned[0]} needs the whole graph on the device, which plan.memory cannot hold; "
            "with plan.blocks=false, the budget leaves the graph out"
        )
    return graph.on_host(), asked.but(blocks=True, memory=budget_of(asked.memory))


def common(asked: Plan) -> dict[str, Any]:
    """The defaults that all mining jobs share. `subwarp` is chosen for each kernel, and `memory` at the call."""
    brief = asked.blocks and (asked.memory or 0) < HASH_FROM
    lookups = {"intersect": "binary" if brief else "hash", "hub_matrix": not asked.blocks}
    return {"subwarp": None, "warps": 1, **lookups, "memory": None, "blocks": False}
