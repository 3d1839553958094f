"""Skylines of a table. See docs/skylines.md."""

import warnings
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from gpm.analytics.skyline.dominance import Dominance
from gpm.analytics.skyline.scans import Scans, SkylinePlan
from gpm.analytics.skyline.streaming import Table
from gpm.errors import InputError, whole_number
from gpm.io.containers import familiar, is_a
from gpm.io.tables import columns, load
from gpm.runtime.context import Context
from gpm.runtime.device import launching_on
from gpm.runtime.memory import as_budget_error
from gpm.runtime.plan import PlanLike
from gpm.runtime.trace import phase


class SkylineNote(UserWarning):
    """Something about a right answer that a mask cannot say."""


class _Ranks(NamedTuple):
    rows: np.ndarray
    """Their places in the table."""
    levels: np.ndarray
    """The smallest k at which each survives."""
    dominators: np.ndarray
    """The rows that dominate each at the k before that."""
    tied: np.ndarray
    """Rows that rank equal to the last, and were left out because they stand later in the table."""


class Ranking(_Ranks):
    """The best rows of a table, best first. It unpacks as `rows`, `levels`, `dominators` and `tied`."""

    labels: Any
    """What a DataFrame's index calls each of `rows`, for `frame.loc`. For any other table it is `rows`."""
    tied_labels: Any
    """The same for `tied`."""


def skyline(
    table: Any,
    k: int | None = None,
    sense: Any = None,
    *,
    weights: Any = None,
    threshold: float | None = None,
    at_least: int | None = None,
    top: int | None = None,
    plan: PlanLike = None,
) -> Tensor | np.ndarray:
    """Which rows no other row k-dominates: is no worse than in k columns, and better than in one. k defaults to all.

    `sense` says "min" or "max" for each column to compare; an array without it is minimised. Instead of k, give
    `weights` and their `threshold`; or `at_least` for the smallest k with that many rows; or `top` for exactly that
    many. The mask is a tensor for a tensor, and else an array.

    >>> import gpm
    >>> gpm.skyline([[1, 4], [2, 2], [3, 3]]).tolist()
    [True, True, False]
    """
    if (weights is None) != (threshold is None):
        raise InputError("weights= and threshold= go together")
    if sum(argument is not None for argument in (k, weights, at_least, top)) > 1:
        raise InputError("give only one of k=, weights=, at_least= and top=")
    query = _Query(table, sense, plan)
    with as_budget_error(), launching_on(query.table.device):
        if top is not None:
            ranking = query.rank(whole_number("top", top, 1))
            rows = torch.from_numpy(ranking.rows)
            if len(ranking.tied):
                message = f"{len(ranking.tied):,} more rows rank equal to the last one kept; skyline_top lists them"
                warnings.warn(message, SkylineNote, stacklevel=2)
        elif at_least is not None:
            at_least, found = whole_number("at_least", at_least, 1), list(query.skylines())
            rows = next((rows for rows in reversed(found) if len(rows) >= at_least), found[0])
        else:
            rows = query.survivors(query.rule(k, weights, threshold), query.table.rows, query.table.rows, 1.0)
            if not len(rows) and len(query.table.rows):
                sizes = ", ".join(
                    f"{len(rows):,} at k={query.width - less}" for less, rows in enumerate(query.skylines())
                )
                warnings.warn(f"no row survives; the skylines have {sizes}", SkylineNote, stacklevel=2)
    mask = torch.zeros_like(query.table.rows, dtype=torch.bool)
    mask[rows] = True
    return query.like_the_input(mask)


def skyline_levels(table: Any, sense: Any = None, *, plan: PlanLike = None) -> Tensor | np.ndarray:
    """For each row, the smallest k at which it survives: one more than the columns, if it never does.

    >>> import gpm
    >>> gpm.skyline_levels([[1, 2, 3], [2, 3, 1], [3, 1, 2], [3, 3, 3]]).tolist()
    [3, 3, 3, 4]
    """
    query = _Query(table, sense, plan)
    with as_budget_error(), launching_on(query.table.device):
        return query.like_the_input(query.levels())


def skyline_top(table: Any, top: int, sense: Any = None, *, plan: PlanLike = None) -> Ranking:
    """The `top` best rows: by the smallest k at which they survive, then by fewest dominators, then as they stand.

    >>> import gpm
    >>> gpm.skyline_top([[3, 3], [2, 2], [1, 1]], 2).rows.tolist()
    [2, 1]
    """
    query = _Query(table, sense, plan)
    with as_budget_error(), launching_on(query.table.device):
        return query.rank(whole_number("top", top, 1))


class _Query:
    def __init__(self, source: Any, sense: Any, plan: PlanLike) -> None:
        asked, self.source = SkylinePlan.of(plan), source
        with phase("read"):
            table = familiar(load.load_table(source))
            values, self.names = columns.to_minimise(table, sense)
        self.index = table.index if is_a(table, "pandas", "DataFrame") or is_a(table, "pandas", "Series") else None
        self.context = context = Context.begin(values.device, asked.memory)
        self.plan, self.width = asked.completed(context), values.shape[1]
        with as_budget_error():
            self.table = Table(values, context.device, context.budget)

    def like_the_input(self, result: Tensor) -> Tensor | np.ndarray:
        return result.to(self.source.device) if isinstance(self.source, Tensor) else result.cpu().numpy()

    def rule(self, k: int | None, weights: Any, threshold: float | None) -> Dominance:
        if weights is None:
            if (k := self.width if k is None else whole_number("k", k, 1)) > self.width:
                raise InputError(f"k={k} is more than the {self.width} columns that are compared")
            return Dominance.in_columns(k, self.width)
        weights = weights.to_dict() if is_a(weights, "pandas", "Series") else familiar(weights)
        if isinstance(weights, Mapping) and weights.keys() == set(self.names):
            weights = [weights[name] for name in self.names]
        weights = weights.tolist() if hasattr(weights, "tolist") else weights
        if not isinstance(weights, list | tuple) or len(weights) != self.width:
            raise InputError(f"weights= needs a number for each compared column: {', '.join(map(repr, self.names))}")
        return Dominance.by_weight(weights, threshold)

    def survivors(self, rule: Dominance, rows: Tensor, pruners: Tensor, share: float) -> Tensor:
        return rows[self.table.dominators(Scans(rule, 1, self.plan, self.context), rows, pruners, share) == 0]

    def skylines(self) -> Iterator[Tensor]:
        """For k from all the columns down, until none is left. Whatever is dominated is so by a skyline row."""
        rows = pruners = self.table.rows
        for k in range(self.width, 0, -1):
            rows = self.survivors(Dominance.in_columns(k, self.width), rows, pruners, 0.5 ** (self.width - k + 1))
            yield rows
            pruners = rows if k == self.width else pruners
            if not len(rows):
                return

    def levels(self) -> Tensor:
        levels = torch.full_like(self.table.rows, self.width + 1)
        for rows in self.skylines():
            levels[rows] -= 1
        return levels

    def rank(self, top: int) -> Ranking:
        levels, everyone = self.levels(), self.table.rows
        dominators, chosen = torch.zeros_like(levels), everyone[:0]
        for level in levels.unique().tolist():
            if (wanted := top - len(chosen)) <= 0:
                break
            rows = (levels == level).nonzero()[:, 0]
            # Counting stops at a cap, which grows until enough rows stay under it.
            cap = 16
            while level > 1:
                scans = Scans(Dominance.in_columns(level - 1, self.width), cap, self.plan, self.context)
                counts = self.table.dominators(scans, rows, everyone, 0.0)
                if int((counts < cap).sum()) >= min(wanted, len(rows)):
                    dominators[rows] = counts.long()
                    rows = rows[counts < cap]
                    break
                cap *= 8
            chosen = torch.cat((chosen, rows[dominators[rows].argsort(stable=True)]))
        kept, rest = chosen[:top], chosen[top:]
        tied = rest[dominators[rest] == dominators[kept[-1:]]] if len(rest) else rest
        ranking = Ranking(*(each.cpu().numpy() for each in (kept, levels[kept], dominators[kept], tied)))
        ranking.labels, ranking.tied_labels = (
            rows.copy() if self.index is None else self.index[rows] for rows in (ranking.rows, ranking.tied)
        )
        return ranking
