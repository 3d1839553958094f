"""Exact sums of products of int64 tensors.

Each tensor carries a bound on its values. While the bounds fit int64 the arithmetic is plain. When one does not,
the whole computation is repeated modulo small primes, and the Chinese remainder theorem gives the result.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from math import isqrt, prod

import torch
from torch import Tensor

from gpm.errors import InputError
from gpm.runtime.device import to_device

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


class Overflow(Exception):
    """A value may not fit int64, so the computation must go on in residues."""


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
            raise Overflow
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

    def combinations(self, terms: Iterable[Values], coefficients: Sequence[Sequence[int]]) -> Values:
        """Several sums of the same terms, along a new last axis. Each term has a coefficient for each sum."""
        rows = [[times % self.modulus if self.modulus else times for times in row] for row in coefficients]
        total, bound, factors = None, 0, None
        for place, values in enumerate(terms):
            bound += self.bound(len(rows) * max(map(abs, rows[place])), values)
            factors = to_device(rows, torch.int64, values.tensor.device) if factors is None else factors
            column = values.tensor[..., None]
            total = column * factors[0] if total is None else torch.addcmul(total, column, factors[place])
        assert total is not None
        return self.values(total, bound // len(rows))

    def quotient(self, values: Values, divisors: Sequence[int]) -> Values:
        """Divide without a remainder, by one number or by one for each place of the last axis."""
        if set(divisors) == {1}:
            return values
        if max(divisors) >= LIMIT and not self.modulus:
            raise Overflow
        numbers = [pow(each, -1, self.modulus) for each in divisors] if self.modulus else divisors
        by = numbers[0] if len(numbers) == 1 else to_device(list(numbers), torch.int64, values.tensor.device)
        return self.values(values.tensor * by if self.modulus else values.tensor // by, values.bound)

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
    except Overflow:
        result, modulus, primes = 0, 1, _primes()
    while modulus <= bound:
        prime = next(primes)
        result += modulus * ((compute(Ring(prime)) - result) * pow(modulus, -1, prime) % prime)
        modulus *= prime
    return result


def exact_counts(compute: Callable[[Ring], Tensor], bound: Callable[[], int]) -> Tensor:
    """The same for a tensor. Its terms may pass int64, but a result that does is refused."""
    try:
        return compute(Ring())
    except Overflow:
        primes, most = _primes(), bound()
    modulus = next(primes)
    result = compute(Ring(modulus))
    while modulus <= most:
        prime = next(primes)
        digit = (compute(Ring(prime)) - result % prime) * pow(modulus, -1, prime) % prime
        if (digit > ((LIMIT - 1 - result) // modulus if modulus < LIMIT else 0)).any():
            raise InputError("a count is past 2**63 - 1, the limit of a tensor of counts")
        result, modulus = result + digit * (modulus if modulus < LIMIT else 0), modulus * prime
    return result


def _primes() -> Iterator[int]:
    return (n for n in range(PRIMES_BELOW - 1, 2, -2) if all(n % d for d in range(3, isqrt(n) + 1, 2)))
