"""Libraries that find skylines on the host."""

from typing import Any

import pandas as pd

import gpm
from gpm.experiments.job import Job
from gpm.experiments.solvers import Unavailable
from gpm.io.tables.columns import to_minimise


class _Library:
    """These libraries compare in float64, so integers are replaced by their ranks, outside the timer."""

    def __init__(self, table: Any, job: Job) -> None:
        if isinstance(table, gpm.Graph):
            raise Unavailable(f"{job.solver.name} only finds skylines")
        values = to_minimise(table, job.task.arguments.get("sense"))[0].cpu().numpy()
        self.values = values.astype(float) if values.dtype.kind == "f" else pd.DataFrame(values).rank().to_numpy()


class Moocore(_Library):
    def skyline(self, sense: Any = None) -> int:
        import moocore

        return int(moocore.is_nondominated(self.values, keep_weakly=True).sum())


class Paretoset(_Library):
    def skyline(self, sense: Any = None) -> int:
        from paretoset import paretoset

        return int(paretoset(self.values, distinct=False).sum())
