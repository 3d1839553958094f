"""The plan of label propagation, and the schedule that it leads to."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from gpm.analytics.labels.rule import Rule
from gpm.analytics.labels.schedule import Schedule
from gpm.errors import PlanError
from gpm.graph.compress import ChunkedLists, plain_lists
from gpm.graph.compressed import CompressedGraph
from gpm.graph.graph import Graph
from gpm.kernels.labels.chunks import CHUNK
from gpm.kernels.labels.shared_table import LONGEST
from gpm.kernels.lanes import power_of_two
from gpm.runtime.context import Context
from gpm.runtime.plan import BasePlan

# If the hubs have more neighbours than this in all, full tables would take over 1 GiB, so a sketch is the default.
SKETCH_FROM = 2**26
# With fewer list entries than this, a round is shorter than the launch that finds the vertices to skip.
SKIP_FROM = 2**22
# A list is too long for one warp if it holds more than one in this many of all entries, since the others would wait.
LONG_SHARE = 2**15
SHRINK = 8  # A compact table and its sketch then take under a fifth of a full table.


@dataclass(frozen=True)
class LabelPlan(BasePlan):
    """How to propagate labels. Fields left at None are chosen from the graph; see docs/labels.md."""

    pack: bool | None = None
    hub_degree: int | None = None
    sketch: bool | None = None
    shrink: int | None = None
    skip: bool | None = None
    compressed: bool | None = None
    fused: bool | None = None
    memory: int | None = None
    resident: bool | None = None


def arrange(
    graph: Graph | CompressedGraph, rule: Rule, plan: LabelPlan, context: Context
) -> tuple[LabelPlan, Schedule]:
    """Complete a plan, and schedule the graph's lists for it. The graph keeps the last schedule."""
    lists, budget = _lists(graph, plan, context)
    streams, compressed = budget is not None and lists.nbytes > budget, lists.codebook is not None
    hub_degree = 0 if plan.pack is False else plan.hub_degree or _hub_degree(2 * graph.num_edges, graph.num_vertices)
    if hub_degree > LONGEST:
        raise PlanError(f"plan.hub_degree is at most {LONGEST:,}, not {hub_degree:,}")
    key = (compressed, budget if streams else None, plan.resident is not False, hub_degree)
    kept: dict[tuple, Schedule] = graph.index("label schedule", dict)
    if (schedule := kept.get(key)) is None:
        kept.clear()
        schedule = kept[key] = Schedule(graph, lists, *key[1:])

    defaults: dict[str, Any] = {"pack": True, "compressed": compressed, "memory": None, "sketch": False, "skip": False}
    if rule.score is None or rule.ceiling is not None:
        # Lists that stream get no sketch, since counting a hub again would stream them again.
        defaults["sketch"] = schedule.hub_entries > SKETCH_FROM and not streams
    elif plan.sketch:
        raise PlanError("plan.sketch needs a rule whose score has a ceiling")
    if rule.depends == "neighbours":
        defaults["skip"] = schedule.num_entries > SKIP_FROM and not streams
    elif plan.skip:
        raise PlanError(f"plan.skip needs a rule that depends only on neighbours; this one depends on {rule.depends}")
    sketch = defaults["sketch"] if plan.sketch is None else plan.sketch
    optional = {"shrink": sketch and SHRINK, "fused": compressed, "resident": streams, "hub_degree": hub_degree}
    defaults |= {name: value for name, value in optional.items() if value}
    job = f"{'compressed' if compressed else 'plain'} lists that {'stream' if streams else 'fit the device'}"
    job += f", {'with' if sketch else 'without'} a sketch" + ", unpacked" * (not hub_degree)
    return plan.complete(f"labels on {job}", context, **defaults), schedule


def _hub_degree(entries: int, vertices: int) -> int:
    """The default `hub_degree`. It is well above the mean degree, since lists of equal length need no splitting."""
    long = max(entries // LONG_SHARE, 3 * entries // max(2 * vertices, 1))
    return min(max(power_of_two(long), 2 * CHUNK), LONGEST)


def _lists(graph: Graph | CompressedGraph, plan: LabelPlan, context: Context) -> tuple[ChunkedLists, int | None]:
    """The lists to read, and the bytes that they may take on the device."""
    if isinstance(graph, CompressedGraph):
        if plan.compressed is False:
            raise PlanError("plan.compressed=false needs the plain graph")
        # The other half is for the labels, the tasks and the tables.
        return graph.lists, plan.memory or graph.index("label room", lambda: context.budget // 2)
    tight = plan.memory is not None and plan.memory < 4 * (2 * graph.num_edges + graph.num_vertices + 1)
    if tight if plan.compressed is None else plan.compressed:
        return graph.index("compressed", graph.compress).lists, plan.memory
    csr = partial(plain_lists, graph._edges, graph._degrees, graph.directed)
    if plan.memory is None:
        return graph.index(("order", "ids", "chunks"), csr), None
    return graph.index("chunks on the host", lambda: csr().on_host()), plan.memory
