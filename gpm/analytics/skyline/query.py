"""One call on a table: its rows as values to minimise, and the answers that are built from counts of dominators."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from gpm.analytics.skyline.dominance import Dominance
from gpm.analytics.skyline.groups import GroupedTable
from gpm.analytics.skyline.scans import Scans, SkylinePlan
from gpm.analytics.skyline.streaming import Table
from gpm.errors import InputError, whole_number
from gpm.inputs.containers import familiar, is_a
from gpm.io.tables import columns, groups, load
from gpm.kernels.lanes import expect
from gpm.runtime.context import Context
from gpm.runtime.download import to_host
from gpm.runtime.memory import as_budget_error
from gpm.runtime.plan import PlanLike
from gpm.runtime.trace import phase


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


class Query:
    """Its rows are numbered without those that `missing` drops, and `places` gives their places in the user's table."""

    def __init__(self, source: Any, sense: Any, by: Any, missing: Any, plan: PlanLike) -> None:
        asked, self.source = SkylinePlan.of(plan), source
        with phase("read"), as_budget_error():
            table = columns.as_table(load.load_table(source))
            keys, grouping = ([], []) if by is None else groups.keys_of(table, by)
            values, self.names, self.kept = columns.to_minimise(table, sense, missing, grouping)
        self.size, self.index = len(table), None if isinstance(table, Tensor) else table.index
        expect(f"a skyline of {values.shape[1]} columns of {values.dtype}")
        self.context = context = Context.begin(values.device, asked.memory)
        self.plan, self.width = asked.completed(context), values.shape[1]
        with as_budget_error():
            self.table: Table | GroupedTable = Table(values, context.device, context.budget)
            self.num_groups, device = 1, self.table.rows.device
            self.kept = None if self.kept is None else self.kept.to(device)
            if keys:
                kept = slice(None) if self.kept is None else self.kept
                self.groups, self.num_groups = groups.numbered([key.to(device)[kept] for key in keys])
                self.table = GroupedTable(self.table, self.groups, self.num_groups)

    @cached_property
    def groups(self) -> Tensor:
        """The group of each row. Without `by`, all are in one."""
        return self.table.rows.new_zeros(1).expand(len(self.table.rows))

    def per_group(self, rows: Tensor) -> Tensor:
        """How many of these rows each group has."""
        if self.num_groups == 1:
            return rows.new_full((1,), len(rows))
        return torch.bincount(self.groups[rows], minlength=self.num_groups)

    def mask(self, rows: Tensor) -> Tensor:
        return torch.zeros_like(self.table.rows, dtype=torch.bool).index_fill_(0, rows, True)

    def places(self, rows: Tensor) -> Tensor:
        return rows if self.kept is None else self.kept[rows]

    def for_each_row(self, result: Tensor, dropped: int) -> Tensor | np.ndarray:
        """A result in line with the user's table, as a tensor if that is one. A dropped row gets `dropped`."""
        if self.kept is not None:
            result = result.new_full((self.size,), dropped).index_copy_(0, self.kept, result)
        return result.to(self.source.device) if isinstance(self.source, Tensor) else to_host(result)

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

    def undominated(self, rule: Dominance, rows: Tensor, pruners: Tensor, share: float) -> Tensor:
        return self.table.dominators(Scans(rule, 1, self.plan, self.context), rows, pruners, share) == 0

    def survivors(self, rule: Dominance, rows: Tensor, pruners: Tensor, share: float) -> Tensor:
        return rows[self.undominated(rule, rows, pruners, share)]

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

    def at_least(self, size: int) -> Tensor:
        """Each group's smallest skyline of at least this size, or else its ordinary one."""
        skylines, size = self.skylines(), min(size, self.size + 1)
        chosen = self.mask(next(skylines))
        for rows in skylines:
            if not (enough := self.per_group(rows) >= size).any():
                break
            chosen = torch.where(enough[self.groups], self.mask(rows), chosen)
        return chosen.nonzero()[:, 0]

    def dominated_by(self, rule: Dominance) -> Tensor:
        """For each row, the place of its first dominator among the ordinary skyline's rows in Z-order, or -1."""
        everyone = self.table.rows
        skyline = self.survivors(Dominance.in_columns(self.width, self.width), everyone, everyone, 0.5)
        rows = (~self.mask(skyline)).nonzero()[:, 0] if rule.transitive else everyone
        pruners = skyline[z_order(self.table.values, skyline)]
        found = self.table.first_dominators(Scans(rule, 1, self.plan, self.context), rows, pruners, 0.5)
        return torch.full_like(everyone, -1).index_copy_(0, rows, torch.where(found < 0, -1, self.places(found)))

    def best(self, top: int) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """The fields of a `Ranking` of each group's `top` rows. The groups follow each other as their first rows do."""
        levels, everyone, top = self.levels(), self.table.rows, min(top, self.size + 1)
        dominators, chosen = torch.zeros_like(levels), everyone[:0]
        for level in levels.unique().tolist():
            if not (wanted := (top - self.per_group(chosen)).clamp(min=0)).any():
                break
            rows = ((levels == level) & (wanted > 0)[self.groups]).nonzero()[:, 0]
            if level > 1 and len(rows):
                rows, counts = self._least_dominated(rows, level - 1, wanted.minimum(self.per_group(rows)))
                dominators[rows] = counts.long()
            chosen = torch.cat((chosen, rows[dominators[rows].argsort(stable=True)]))
        group, order = self.groups[chosen].sort(stable=True)
        chosen, cut = chosen[order], torch.searchsorted(group, group) + top
        inside = torch.arange(len(chosen), device=chosen.device) < cut
        kept, rest, last = chosen[inside], chosen[~inside], chosen[cut[~inside] - 1]
        return kept, levels[kept], dominators[kept], rest[dominators[rest] == dominators[last]]

    def _least_dominated(self, rows: Tensor, k: int, wanted: Tensor) -> tuple[Tensor, Tensor]:
        """At least the `wanted` number of each group's rows that have the fewest dominators, and how many they have.

        Counting stops at a cap, which grows until enough rows stay under it.
        """
        scans = Scans(Dominance.in_columns(k, self.width), 16, self.plan, self.context)
        while True:
            counts = self.table.dominators(scans, rows, self.table.rows, 0.0)
            under = counts < scans.cap
            if (self.per_group(rows[under]) >= wanted).all():
                return rows[under], counts[under]
            scans = scans._replace(cap=8 * scans.cap)

    def ranking(self, top: int) -> Ranking:
        rows, levels, dominators, tied = self.best(top)
        ranking = Ranking(*(each.cpu().numpy() for each in (self.places(rows), levels, dominators, self.places(tied))))
        ranking.labels, ranking.tied_labels = (
            places.copy() if self.index is None else self.index[places] for places in (ranking.rows, ranking.tied)
        )
        return ranking


def z_order(values: Tensor, rows: Tensor) -> Tensor:
    """An order of some rows that keeps similar ones together, and depends only on how their values compare.

    A row's key interleaves the highest bits of its rank in each column.
    """
    width, keys = min(values.shape[1], 62), torch.zeros_like(rows)
    bits = min(62 // width, len(rows).bit_length())
    for place in range(width if len(rows) else 0):
        column = values[:, place][rows]
        grades = (torch.searchsorted(column.sort().values, column) << bits) // len(rows)
        for bit in range(bits):
            keys |= ((grades >> bit) & 1) << (bit * width + place)
    return keys.argsort(stable=True)
