"""What it takes to dominate: k columns, or columns of enough weight."""

from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache
from math import lcm
from typing import Any, NamedTuple

import torch

from gpm.errors import InputError
from gpm.io.tables.columns import MAX_COLUMNS
from gpm.kernels.skyline.dominance import ColumnWeights
from gpm.runtime.device import to_device

COARSE_SLACK = 63  # Six bit planes hold any count of columns, and follow weights closely enough.


class Dominance(NamedTuple):
    """A row dominates another if it is better in some column, and worse only in columns that weigh at most `slack`."""

    weights: tuple[int, ...]
    slack: int

    @classmethod
    def in_columns(cls, k: int, columns: int) -> "Dominance":
        return cls((1,) * columns, columns - k)

    @classmethod
    def by_weight(cls, weights: Sequence[Any], threshold: Any) -> "Dominance":
        """Numbers count as the decimals that they print as, so that 0.1 and 0.2 reach 0.3."""
        try:
            *shares, least = (Fraction(str(number)) for number in (*weights, threshold))
        except ValueError as error:
            raise InputError(f"weights and the threshold must be finite numbers: {error}") from None
        if min(shares) <= 0 or not 0 < least <= sum(shares):
            raise InputError(
                "weights must be positive, and the threshold above zero and at most their sum as decimals; "
                "whole numbers are safest"
            )
        scale = lcm(*(share.denominator for share in shares))
        if sum(shares) * scale >= 2**63:
            raise InputError("the weights have too many digits to add up exactly; round them")
        return cls(tuple(int(share * scale) for share in shares), int((sum(shares) - least) * scale))

    @property
    def transitive(self) -> bool:
        """Whether this is ordinary dominance, which is transitive. A dominated row can then be dropped as a pruner."""
        return self.slack < min(self.weights)

    @lru_cache(maxsize=64)  # noqa: B019 (a rule is a few numbers)
    def on(self, device: torch.device) -> tuple[ColumnWeights, int]:
        """The weights as the kernels read them, and the number of bits in their coarse slack."""
        unit = self.slack // (COARSE_SLACK + 1) + 1
        slack = 0 if self.transitive else self.slack // unit
        planes = slack.bit_length()
        coarse = [1 << planes if weight > self.slack else weight // unit for weight in self.weights]
        padding = [0] * (MAX_COLUMNS - len(self.weights))
        exact = to_device([*self.weights, *padding, self.slack], torch.int64, device)
        return ColumnWeights(exact, to_device([*coarse, *padding, slack], torch.int32, device)), planes
