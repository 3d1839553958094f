"""The skyline tasks, whose results are rows of the user's table."""

import warnings
from typing import Any

import numpy as np
from torch import Tensor

import gpm
from gpm.experiments.solvers import Deferred
from gpm.experiments.tasks.rows import Rows


def skyline(
    table: Any,
    k: int | None = None,
    sense: Any = None,
    weights: Any = None,
    threshold: float | None = None,
    at_least: int | None = None,
    top: int | None = None,
    by: Any = None,
    missing: Any = None,
    plan: Any = None,
) -> Rows:
    shared = {"by": by, "missing": missing, "plan": plan}
    if top is not None and all(other is None for other in (k, weights, threshold, at_least)):
        best = gpm.skyline_top(table, top, sense, **shared)
        notes = [f"{len(best.tied):,} more rows rank equal to the last, and stand later in the table"] * bool(
            len(best.tied)
        )
        return Rows(table, best.rows, {"skyline_level": best.levels, "skyline_dominators": best.dominators}, notes)
    with warnings.catch_warnings(record=True, action="always", category=gpm.SkylineNote) as caught:
        mask = gpm.skyline(table, k, sense, weights=weights, threshold=threshold, at_least=at_least, top=top, **shared)
    places = mask.nonzero()[:, 0] if isinstance(mask, Tensor) else np.flatnonzero(mask)
    return Rows(table, places, {}, [str(note.message) for note in caught or () if note.category is gpm.SkylineNote])


def levels(table: Any, sense: Any = None, by: Any = None, missing: Any = None, plan: Any = None) -> Rows:
    """Every row, with the smallest k at which it survives."""
    found = gpm.skyline_levels(table, sense, by=by, missing=missing, plan=plan)
    ks, sizes = np.unique(np.asarray(found.cpu() if isinstance(found, Tensor) else found), return_counts=True)
    notes = ["rows by level: " + ", ".join(f"{size:,} at {k}" for k, size in zip(ks, sizes, strict=True))]
    return Rows(table, np.arange(len(found)), {"skyline_level": found}, notes)


def dominated_by(table: Any, plan: Any = None, **arguments: Any) -> Deferred:
    """The rows that lost, each followed by the cells of a row that dominates it."""
    found = gpm.dominated_by(table, plan=plan, **arguments)

    def rows() -> Rows:
        places = np.asarray(found.cpu() if isinstance(found, Tensor) else found)
        lost = np.flatnonzero(places >= 0)
        winners = Rows(table, places[lost], {}, []).frame()
        return Rows(table, lost, {f"dominator_{name}": cells for name, cells in winners.items()}, [])

    return Deferred(rows)
