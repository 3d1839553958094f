"""Where a mining job keeps the graph: whole on the device, or on the host, from where blocks of it are streamed."""

from contextlib import AbstractContextManager
from typing import Any

from gpm.errors import PlanError
from gpm.graph.footprint import fits, footprint
from gpm.graph.graph import Graph
from gpm.runtime import shards
from gpm.runtime.device import launching_on, working_device
from gpm.runtime.memory import budget_of
from gpm.runtime.plan import Plan

# These need the whole graph on the device, so a plan that pins one keeps it there.
WHOLE_ONLY: dict[str, Any] = {
    "order": "degeneracy",
    "hub_matrix": True,
    "shortcuts": "decompose",
    "reuse": "prefixes",
    "peel": True,
}
HASH_FROM = 1 << 31  # With this budget, a page is visited by enough rows to repay building its hash tables.


def call(graph: Graph, query: str) -> AbstractContextManager:
    """Begin a public call: hold it against the checkpoint, and launch on the right device."""
    shards.declare(graph, query)
    return launching_on(working_device(graph.device))


def settle(graph: Graph, asked: Plan, oriented: bool, **whole_only: Any) -> tuple[Graph, Plan]:
    """The graph where the job needs it, and the plan with what follows from that.

    In the result, `memory` is what the indexes leave. An `oriented` job needs each edge in one list, and not two.
    """
    whole_only |= WHOLE_ONLY
    pinned = [name for name, value in whole_only.items() if getattr(asked, name) == value]
    if asked.blocks and pinned:
        value = str(whole_only[pinned[0]]).lower()
        raise PlanError(f"plan.{pinned[0]}={value} needs the whole graph on the device, unlike plan.blocks=true")
    if pinned or asked.blocks is False:
        return graph.on_device(), asked
    for hubs in () if asked.blocks else (asked.hub_matrix is None, False):
        if fits(graph, oriented, asked.memory, hubs):
            scratch = asked.memory and asked.memory - footprint(graph, oriented, hubs)
            return graph.on_device(), asked if hubs and not scratch else asked.but(
                memory=scratch, hub_matrix=hubs, blocks=False
            )
    return graph.on_host(), asked.but(blocks=True, memory=budget_of(asked.memory))


def common(asked: Plan) -> dict[str, Any]:
    """The defaults that all mining jobs share. `subwarp` is chosen for each kernel, and `memory` at the call."""
    brief = asked.blocks and (asked.memory or 0) < HASH_FROM
    lookups = {"intersect": "binary" if brief else "hash", "hub_matrix": not asked.blocks}
    return {"subwarp": None, "warps": 1, **lookups, "memory": None, "blocks": False}
