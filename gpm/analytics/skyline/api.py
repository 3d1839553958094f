"""Skylines of a table. See docs/skylines.md."""

from typing import Any

import numpy as np
from torch import Tensor

from gpm.analytics.skyline.query import Query, Ranking
from gpm.errors import InputError, warn, whole_number
from gpm.runtime.device import launching_on
from gpm.runtime.memory import as_budget_error
from gpm.runtime.plan import PlanLike


class SkylineNote(UserWarning):
    """Something about a right answer that a mask cannot say."""


def skyline(
    table: Any,
    k: int | None = None,
    sense: Any = None,
    *,
    weights: Any = None,
    threshold: float | None = None,
    at_least: int | None = None,
    top: int | None = None,
    by: Any = None,
    missing: Any = None,
    plan: PlanLike = None,
) -> Tensor | np.ndarray:
    """Which rows no other row k-dominates: is no worse than in k columns, and better than in one. k defaults to all.

    `sense` says "min" or "max" for each column to compare; an array without it is minimised. Instead of k, give
    `weights` and their `threshold`; or `at_least` for the smallest k with that many rows; or `top` for exactly that
    many. With `by`, rows compete only within their groups. `missing` says whether an empty cell is the "worst" or the
    "best" value, or a reason to "drop" its row. The mask is a tensor for a tensor, and else an array.

    >>> import gpm
    >>> gpm.skyline([[1, 4], [2, 2], [3, 3]]).tolist()
    [True, True, False]
    >>> gpm.skyline([["a", 1], ["a", None], ["b", 3]], by=0, missing="worst").tolist()
    [True, False, True]
    """
    _check_choice(threshold, k=k, weights=weights, at_least=at_least, top=top)
    query = Query(table, sense, by, missing, plan)
    with as_budget_error(), launching_on(query.table.device):
        if top is not None:
            rows, _, _, tied = query.best(whole_number("top", top, 1))
            if len(tied):
                warn(f"{len(tied):,} more rows rank equal to the last one kept; skyline_top lists them", SkylineNote)
        elif at_least is not None:
            rows = query.at_least(whole_number("at_least", at_least, 1))
        else:
            rule = query.rule(k, weights, threshold)
            survives = query.undominated(rule, query.table.rows, query.table.rows, 1.0)
            if not (rule.transitive and len(survives)):  # Otherwise some row survives, and the host need not wait.
                _note_if_empty(query, survives.nonzero()[:, 0])
            return query.for_each_row(survives, False)
        return query.for_each_row(query.mask(rows), False)


def skyline_levels(
    table: Any, sense: Any = None, *, by: Any = None, missing: Any = None, plan: PlanLike = None
) -> Tensor | np.ndarray:
    """For each row, the smallest k at which it survives: one more than the columns, if it never does.

    >>> import gpm
    >>> gpm.skyline_levels([[1, 2, 3], [2, 3, 1], [3, 1, 2], [3, 3, 3]]).tolist()
    [3, 3, 3, 4]
    """
    query = Query(table, sense, by, missing, plan)
    with as_budget_error(), launching_on(query.table.device):
        return query.for_each_row(query.levels(), query.width + 1)


def skyline_top(
    table: Any, top: int, sense: Any = None, *, by: Any = None, missing: Any = None, plan: PlanLike = None
) -> Ranking:
    """The `top` best rows: by the smallest k at which they survive, then by fewest dominators, then as they stand.

    >>> import gpm
    >>> gpm.skyline_top([[3, 3], [2, 2], [1, 1]], 2).rows.tolist()
    [2, 1]
    """
    query = Query(table, sense, by, missing, plan)
    with as_budget_error(), launching_on(query.table.device):
        return query.ranking(whole_number("top", top, 1))


def dominated_by(
    table: Any,
    k: int | None = None,
    sense: Any = None,
    *,
    weights: Any = None,
    threshold: float | None = None,
    by: Any = None,
    missing: Any = None,
    plan: PlanLike = None,
) -> Tensor | np.ndarray:
    """For each row, the position of a row of the ordinary skyline that dominates it, or -1 if no row does.

    The arguments are those of `skyline`.

    >>> import gpm
    >>> gpm.dominated_by([[1, 4], [2, 2], [3, 3]]).tolist()
    [-1, -1, 1]
    """
    _check_choice(threshold, k=k, weights=weights)
    query = Query(table, sense, by, missing, plan)
    with as_budget_error(), launching_on(query.table.device):
        return query.for_each_row(query.dominated_by(query.rule(k, weights, threshold)), -1)


def _check_choice(threshold: float | None, **choices: Any) -> None:
    if (choices["weights"] is None) != (threshold is None):
        raise InputError("weights= and threshold= go together")
    if sum(choice is not None for choice in choices.values()) > 1:
        *others, last = (f"{name}=" for name in choices)
        raise InputError(f"give only one of {', '.join(others)} and {last}")


def _note_if_empty(query: Query, rows: Tensor) -> None:
    """Dominance in fewer than all columns can run in a circle, and leave a table or a group without a row."""
    if not len(rows) and len(query.table.rows):
        sizes = (f"{len(found):,} at k={query.width - less}" for less, found in enumerate(query.skylines()))
        warn(f"no row survives; the skylines have {', '.join(sizes)}", SkylineNote)
    elif not len(rows) and query.size:
        warn("no row survives, since each has a missing value and was dropped", SkylineNote)
    elif query.num_groups > 1 and (empty := int((query.per_group(rows) == 0).sum())):
        warn(f"no row survives in {empty:,} of {query.num_groups:,} groups", SkylineNote)
