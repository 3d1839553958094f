"""One call of a mining function, from its checks to what it does when memory runs out.

Every job then runs the same stages, and says only how deep to expand and which `Step` to search with:

    roots (frontier.py) → expansion (frontier.py) → local graphs (local_graphs.py) → depth-first search (dfs.py)
"""

from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import Any, Generic, TypeVar

from gpm.errors import BudgetError, InputError
from gpm.graph.footprint import most_kept
from gpm.graph.graph import Graph
from gpm.mining.engine.prepared import PreparedGraph, pinned_to_device, prepare
from gpm.runtime import sharing
from gpm.runtime.context import Context
from gpm.runtime.device import launching_on, pick_device
from gpm.runtime.memory import free_memory, ran_out_of_memory, release_memory
from gpm.runtime.plan import Plan

T = TypeVar("T")
Job = Callable[[PreparedGraph, Context], T]


def begin(graph: Graph, query: str, asked: Plan, shared: bool = True) -> Context:
    """The context of a call. If the call can be `shared` among workers and stored, it takes the checkpoint."""
    context = Context.begin(graph.device, asked.memory)
    if context.team.size > 1 and context.device != pick_device():
        raise InputError(
            f"the graph is on {graph.device}, not this worker's {pick_device()}; load it inside gpm.team()"
        )
    if shared:
        sharing.declare(graph, query, context)
    return context


def run(graph: Graph, query: str, asked: Plan, job: Job[T], oriented: bool, **resident_only: Any) -> T:
    """Run a job that returns its result. `prepare` describes the last two arguments."""
    return Call(graph, asked, begin(graph, query, asked), job, oriented, **resident_only).result()


class Call(Generic[T]):
    """A job on a graph. If it runs out of memory, it starts again in a leaner way, as long as there is one.

    First the graph's indexes are dropped and the budget is measured afresh. Then the graph is paged.
    """

    def __init__(
        self, graph: Graph, asked: Plan, context: Context, job: Job[T], oriented: bool, **resident_only: Any
    ) -> None:
        self.graph, self.asked, self.context, self.job = graph, asked, context, job
        self.placing = {"oriented": oriented, **resident_only}
        self.may_page = asked.blocks is None and not pinned_to_device(asked, traversal="breadth", **resident_only)
        self.dropped = self.paged = False

    def result(self) -> T:
        """Run the job."""
        return self._retrying(self._start)

    def batches(self: "Call[Iterator[Any]]") -> Iterator[Any]:
        """Start a job that yields. Its plan is checked now. Once it has yielded, it cannot start again."""
        started = [self.result()]

        def first_batch() -> Iterator[Any]:
            found = started.pop() if started else self._start()
            return chain(list(islice(found, 1)), found)

        def generate() -> Iterator[Any]:
            found = self._retrying(first_batch)
            self.dropped, self.may_page = True, False
            while (batch := self._retrying(lambda: next(found, None))) is not None:
                yield batch

        return generate()

    def _start(self) -> T:
        prepared, context = prepare(self.graph, self.asked, self.context, paged=self.paged, **self.placing)
        self.may_page &= prepared.resident
        return self.job(prepared, context)

    def _retrying(self, work: Callable[[], Any]) -> Any:
        device, known = self.context.device, len(self.graph._indexes)
        while True:
            try:
                with launching_on(device):
                    return work()
            except (BudgetError, RuntimeError) as error:
                if not (isinstance(error, BudgetError) or ran_out_of_memory(error)):
                    raise
                if not self._make_leaner(error):
                    if isinstance(error, BudgetError):
                        raise
                    raise BudgetError(f"{device} has too little free memory for this job") from error
            finally:
                if len(self.graph._indexes) != known or self.graph.directed:
                    self.graph.trim_indexes(most_kept(self.graph), device)
            release_memory(device)  # Outside the handler, whose traceback holds the failed attempt's tensors.
            free = free_memory(device)
            self.context = self.context.part(budget=min(self.asked.memory or free, free))

    def _make_leaner(self, error: Exception) -> bool:
        """Choose how to try again, if there is a way. Workers cannot, since the others have stopped."""
        if self.context.team.size > 1:
            return False
        if (
            not self.dropped
            and (ran_out_of_memory(error) or not self.asked.memory)
            and self.asked.traversal != "breadth"
        ):
            self.dropped = True
        elif self.may_page:
            self.paged, self.may_page = True, False
        else:
            return False
        self.graph.drop_indexes()
        return True
