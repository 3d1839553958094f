"""A warning that a listing is too large for any disk. Counting cliques is far quicker than listing them."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from gpm.errors import GpmError, warn
from gpm.graph.graph import Graph
from gpm.mining.engine import pipeline
from gpm.mining.engine.placement import Needs
from gpm.mining.engine.prepared import PreparedGraph
from gpm.runtime.context import Context
from gpm.runtime.plan import Plan
from gpm.runtime.trace import Trace

TOO_MANY = 10**13  # Ids in a listing. They would take 80 TB.
AFTER = 1 << 22  # Cliques that are listed before the rest are counted, so that a short listing pays nothing.
SECONDS = 1.0  # Then the count is given up.
LONGEST_ROUND = 0.1  # A longer wait is for the compiler, and is not held against the count.

Profile = Callable[[Plan, PreparedGraph, Context], dict[int, int]]
"""A job that counts the listing's cliques of each size."""


def with_warning(batches: Iterator[Any], graph: Graph, asked: Plan, profile: Profile, needs: Needs) -> Iterator[Any]:
    """The same batches. The count comes first if a checkpoint would store them all, or if it must share a budget."""
    context = Context.begin(graph.device, asked.memory)
    check = partial(_check, graph, Plan(memory=asked.memory), profile, needs, context.unshared())

    def generate() -> Iterator[Any]:
        if early := bool(asked.memory or context.checkpoint):
            check()
        listed = 0
        for batch in batches:
            yield batch
            if not early and listed < AFTER <= (listed := listed + len(batch)):
                check()

    return generate()


def _check(graph: Graph, plan: Plan, profile: Profile, needs: Needs, context: Context) -> None:
    spent, last = 0.0, time.perf_counter()

    def give_up(_: float) -> None:
        nonlocal spent, last
        spent, last = spent + min(time.perf_counter() - last, LONGEST_ROUND), time.perf_counter()
        if spent > SECONDS:
            raise GpmError

    with suppress(GpmError):
        context = context._replace(trace=Trace(progress=give_up))
        counts = pipeline.Call(graph, plan, context, partial(profile, plan), needs).result()
        if sum(size * cliques for size, cliques in counts.items()) >= TOO_MANY:
            warn(
                f"this listing has {sum(counts.values()):,} cliques, which no disk could hold; "
                "set a limit, ask for larger cliques, or count them instead"
            )
