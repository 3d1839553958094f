"""Synthetic tables by name: `indep-100000-8`, `corr-…`, `anti-…`, or with a seed, `anti-100000-8-7`.

These are the three standard skyline distributions. Values are 24-bit integers scaled into [0, 1), made with integer
arithmetic on a counter, so they are exact in float32 and the same on every device.
"""

import re
from itertools import count

import torch
from torch import Tensor

from gpm.errors import InputError
from gpm.graph.generators import random32
from gpm.runtime.limits import MAX_SIZE

NAME = re.compile(r"(indep|corr|anti)-([0-9]{1,18})-([0-9]{1,18})(?:-([0-9]{1,9}))?")
ONE = 1 << 24
ROWS_AT_ONCE = 1 << 20


def generate(name: str, device: torch.device) -> Tensor:
    """The first draws that fall inside the unit cube."""
    parts = NAME.fullmatch(name)
    assert parts
    kind, size, columns, stream = parts[1], int(parts[2]), int(parts[3]), 256 * int(parts[4] or 0)
    if not 0 < columns <= 64 or size > MAX_SIZE:
        raise InputError(f"{name} is past the limits of {MAX_SIZE:,} rows and 1 to 64 columns")
    table, filled = torch.empty((size, columns), device=device), 0
    at_once = min(size + 1024, ROWS_AT_ONCE)
    for first in count(0, at_once):
        if filled == size:
            break
        rows = _draw(kind, torch.arange(first, first + at_once, device=device), columns, stream)
        rows = rows[((rows >= 0) & (rows < ONE)).all(dim=1)][: size - filled]
        table[filled : filled + len(rows)] = rows.float() / ONE
        filled += len(rows)
    return table


def _bell(counter: Tensor, stream: int, terms: int) -> Tensor:
    """The mean of so many uniform values below ONE."""
    total = torch.zeros_like(counter)
    for term in range(terms):
        total += random32(counter, stream + term) >> 8
    return total // terms


def _draw(kind: str, row: Tensor, columns: int, stream: int) -> Tensor:
    cell = row[:, None] * columns + torch.arange(columns, device=row.device)
    if kind == "indep":
        return _bell(cell, stream, 1)
    if kind == "corr":
        centre, unit = _bell(row, stream + 16, columns), _bell(cell, stream, 12)
    else:
        centre, unit = ONE // 4 + _bell(row, stream + 16, 12) // 2, _bell(cell, stream, 1)
    shift = torch.minimum(centre, ONE - centre)[:, None] * (2 * unit - ONE) // ONE
    return centre[:, None] + shift - shift.roll(1, dims=1)
