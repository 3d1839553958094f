"""One call of a mining function: it places the graph, runs the job, and starts it again if memory runs out.

A job then goes through these stages, and says only how deep to expand and which `Step` to search with. Triangles and
patterns on lists end with the expansion.

    roots (frontier.py) → expansion (frontier.py) → local graphs (local_graphs.py) → depth-first search (dfs.py)
"""

from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import Any, Generic, TypeVar

from gpm.errors import BudgetError, InputError
from gpm.graph.footprint import most_kept
from gpm.graph.graph import Graph
from gpm.kernels.lanes import expect
from gpm.mining.engine.placement import Needs, pinned_to_device, prepare
from gpm.mining.engine.prepared import PreparedGraph
from gpm.runtime import sharing
from gpm.runtime.context import Context
from gpm.runtime.device import launching_on, pick_device
from gpm.runtime.memory import as_budget_error, free_memory, release_memory
from gpm.runtime.plan import Plan

T = TypeVar("T")
Job = Callable[[PreparedGraph, Context], T]


def run(graph: Graph, query: str, asked: Plan, job: Job[T], needs: Needs) -> T:
    """Run a job that returns its result. `query` names it for a checkpoint, and `asked` is the user's plan."""
    return Call(graph, asked, begin(graph, query, asked), job, needs).result()


def begin(graph: Graph, query: str, asked: Plan, shared: bool = True) -> Context:
    """The context of a call. If the call can be `shared` among workers and stored, it takes the checkpoint."""
    expect(query)
    context = Context.begin(graph.device, asked.memory)
    if context.team.size > 1 and context.device != pick_device():
        raise InputError(
            f"the graph is on {graph.device}, not this worker's {pick_device()}; load it inside gpm.team()"
        )
    if shared:
        with as_budget_error():
            sharing.declare(graph, query, context)
    return context


class Call(Generic[T]):
    """A job on a graph. If it runs out of memory, it starts again in a leaner way, as long as there is one.

    First the graph's indexes are dropped and the budget is measured afresh. Then the graph is paged.
    """

    def __init__(self, graph: Graph, asked: Plan, context: Context, job: Job[T], needs: Needs) -> None:
        self.graph, self.asked, self.context, self.job, self.needs = graph, asked, context, job, needs
        # A worker cannot start again, since the others have stopped. A breadth-first search is meant to run out.
        retries = context.team.size == 1 and asked.traversal != "breadth"
        self.may_drop_indexes = retries
        self.may_page = retries and asked.blocks is None and not pinned_to_device(asked, needs)
        self.paged = False

    def result(self) -> T:
        """Run the job."""
        try:
            return self._retrying(self._start)
        finally:
            self._trim()

    def batches(self: "Call[Iterator[Any]]") -> Iterator[Any]:
        """Start a job that yields. Its plan is checked now. Once it has yielded, it cannot start again."""
        started = [self._retrying(self._start)]

        def first_batch() -> Iterator[Any]:
            found = started.pop() if started else self._start()
            return chain(list(islice(found, 1)), found)

        def generate() -> Iterator[Any]:
            try:
                found = self._retrying(first_batch)
                self.may_drop_indexes = self.may_page = False
                while (batch := self._retrying(lambda: next(found, None))) is not None:
                    yield batch
            finally:
                self._trim()

        return generate()

    def _start(self) -> T:
        prepared, context = prepare(self.graph, self.asked, self.context, self.needs, self.paged)
        self.may_page &= prepared.resident
        return self.job(prepared, context)

    def _retrying(self, work: Callable[[], Any]) -> Any:
        while True:
            try:
                with as_budget_error(), launching_on(self.context.device):
                    return work()
            except BudgetError as error:
                # If the user's own budget is too small, memory that is freed elsewhere does not help.
                if self.may_drop_indexes and (error.__cause__ or not self.asked.memory):
                    self.may_drop_indexes = False
                elif self.may_page:
                    self.paged, self.may_page = True, False
                else:
                    raise
            self.graph.drop_indexes()
            release_memory()  # Outside the handler, whose traceback holds the attempt's tensors.
            free = free_memory(self.context.device)
            self.context = self.context.part(budget=min(self.asked.memory or free, free))

    def _trim(self) -> None:
        self.graph.trim_indexes(most_kept(self.graph), self.context.device)
