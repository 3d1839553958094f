"""What an empty cell of a table means: the worst value of its column, the best, or that its row is left out."""

from collections.abc import Sequence

import torch
from torch import Tensor

MEANINGS = ("worst", "best", "drop")
HINT = "; say what that means with missing='worst', 'best' or 'drop'"
REFUSAL = "the value is missing" + HINT


def settle(values: Tensor, absent: Tensor, meanings: Sequence[str | None]) -> tuple[Tensor, Tensor | None]:
    """Values to minimise in which no cell is absent, and the places of the rows that are kept, unless all are.

    The worst and the best value lie beyond all others, even the infinite ones. So floats become integers that sort as
    they do, which leaves room at both ends.
    """
    gaps = [(place, meanings[place]) for place in absent.any(0).nonzero()[:, 0].tolist()]
    if values.is_floating_point():
        bits = (values + 0.0).view(torch.int32 if values.dtype == torch.float32 else torch.int64)  # -0.0 becomes 0.0.
        values = torch.where(bits < 0, bits ^ torch.iinfo(bits.dtype).max, bits)
    else:
        values = values.clone()
    limits, dropped = torch.iinfo(values.dtype), torch.zeros_like(absent[:, 0])
    for place, meaning in gaps:
        column, empty, limit = values[:, place], absent[:, place], limits.max if meaning == "worst" else limits.min
        if meaning == "drop":
            dropped |= empty
            continue
        if ((column == limit) & ~empty).any():  # The limit is taken, so the values give way to their ranks.
            column.copy_(column.unique(return_inverse=True)[1])
        column.masked_fill_(empty, limit)
    if not dropped.any():
        return values, None
    kept = (~dropped).nonzero()[:, 0]
    return values[kept], kept
