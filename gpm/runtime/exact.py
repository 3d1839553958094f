"""Exact sums of products of int64 tensors.

Each tensor carries a bound on its values. While the bounds fit int64 the arithmetic is plain. When one does not,
the whole computation is repeated modulo small primes, and the Chinese remainder theorem gives the result.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, reduce
from math import isqrt, prod

import torch
from torch import Tensor

LIMIT = 1 << 63
PRIMES_BELOW = 1 << 16  # So that 2**31 products of two residues fit int64.


@dataclass
class Values:
    tensor: Tensor
    bound: int
    """On the absolute values."""

    @cached_property
    def measured(self) -> int:
        """The least such bound, which costs a wait for the device."""
        return int(self.tensor.abs().max()) if self.tensor.numel() else 0


class _Overflow(Exception):
    pass


@dataclass(frozen=True)
class Ring:
    """The integers, or their residues."""

    modulus: int | None = None

    def values(self, tensor: Tensor, bound: int) -> Values:
        """Take in a tensor that has not overflowed."""
        return (
            Values(tensor.long(), bound) if self.modulus is None else Values(tensor.long() % self.modulus, self.modulus)
        )

    def bound(self, terms: int, *factors: Values) -> int:
        """A bound on a sum of so many products of these factors, which is sure to fit int64."""
        bound = terms * prod(factor.bound for factor in factors)
        if bound >= LIMIT and (bound := terms * prod(factor.measured for factor in factors)) >= LIMIT:
            raise _Overflow
        return bound

    def product(self, *factors: Values) -> Values:
        return reduce(lambda a, b: self.values(a.tensor * b.tensor, self.bound(1, a, b)), factors)

    def combination(self, terms: list[tuple[int, Values]]) -> Values:
        """The sum of each coefficient times its values."""
        terms = [(times % self.modulus if self.modulus else times, values) for times, values in terms]
        bound = sum(self.bound(len(terms) * abs(times), values) for times, values in terms) // len(terms)
        total = terms[0][1].tensor if terms[0][0] == 1 else terms[0][0] * terms[0][1].tensor
        for times, values in terms[1:]:
            total = torch.add(total, values.tensor, alpha=times)
        return self.values(total, bound)

    def total(self, values: Values) -> int:
        """The sum of up to 2**31 values."""
        if values.bound * values.tensor.numel() < LIMIT:
            return int(values.tensor.sum())
        high, low = torch.stack(((values.tensor >> 31).sum(), (values.tensor & (2**31 - 1)).sum())).tolist()
        return (high << 31) + low


def exactly(compute: Callable[[Ring], int], bound: int) -> int:
    """The result of a computation, which is known to lie from 0 to `bound`."""
    try:
        return compute(Ring())
    except _Overflow:
        result, modulus, primes = 0, 1, _primes()
    while modulus <= bound:
        prime = next(primes)
        result += modulus * ((compute(Ring(prime)) - result) * pow(modulus, -1, prime) % prime)
        modulus *= prime
    return result


def _primes() -> Iterator[int]:
    return (n for n in range(PRIMES_BELOW - 1, 2, -2) if all(n % d for d in range(3, isqrt(n) + 1, 2)))
