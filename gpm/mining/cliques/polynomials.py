"""Polynomials that count cliques by size, held as their values at roots of unity modulo primes.

Sums and products are then one operation for each value, however large the coefficients are. A Fourier transform and
the Chinese remainder theorem give the coefficients back, exactly.
"""

from collections.abc import Iterator
from functools import cache
from itertools import combinations, count
from math import prod

import numpy as np
import torch
from torch import Tensor

from gpm.kernels.lanes import power_of_two
from gpm.kernels.mining.terms import BLOCK, SHAPES, Bases

COLUMN_BYTES = 128  # The bases, one polynomial, and the scratch of working out one coefficient.
PRIME_BITS = 24  # No prime that is needed has fewer, even for the largest local graph.


class Points:
    """The points and primes that suffice for polynomials of this degree, whose coefficients have so many bits."""

    def __init__(self, degree: int, bits: int, maximal: bool, device: torch.device) -> None:
        self.order, self.primes = _order(degree), list[int]()
        for prime in _primes(self.order):
            self.primes.append(prime)
            if prod(self.primes) >> bits:
                break
        self.columns = len(self.primes) * self.order
        primes = np.array(self.primes)[:, None]
        x, root = np.ones_like(primes), np.array([[_root_of_unity(prime, self.order)] for prime in self.primes])
        while x.shape[1] < self.order:
            x, root = np.hstack((x, x * root % primes)), root * root % primes
        powers = [np.full_like(x, 2**32) % primes]
        for _ in range(4):
            powers.append(powers[-1] * x % primes)
        bases = np.tensordot(_base_polynomials(maximal), np.stack(powers), 1) % primes
        moduli = np.array([(prime, pow(prime, -1, 2**32)) for prime in self.primes]).repeat(
            self.order // BLOCK.value, 0
        )
        self.bases = Bases(*(torch.from_numpy(each.astype(np.int32)).to(device) for each in (bases, moduli)))
        self.x, self.moduli = torch.from_numpy(x).to(device), torch.from_numpy(primes).to(device)

    def zeros(self, polynomials: int) -> Tensor:
        return self.x.new_zeros((polynomials, self.columns))

    def reduce(self, values: Tensor) -> Tensor:
        """Take the values modulo their primes, in place."""
        values.view(-1, *self.x.shape).remainder_(self.moduli)
        return values

    def coefficients(self, values: Tensor, degrees: range, budget: int) -> np.ndarray:
        """[polynomials, degrees] of Python's integers, from reduced values."""
        places, residues = torch.arange(self.order, device=values.device), []
        for some in torch.arange(degrees.start, degrees.stop, device=values.device).split(
            max(budget // (3 * values.nbytes), 1)
        ):
            inverses = self.x[:, -some[:, None] * places % self.order].transpose(0, 1)
            terms = (values.view(-1, 1, *self.x.shape) * inverses).remainder_(self.moduli)
            residues.append(terms.sum(3).cpu().numpy())
        modulus = prod(self.primes)
        weights = [modulus // prime * pow(modulus // prime * self.order, -1, prime) for prime in self.primes]
        return np.hstack(residues).astype(object) @ np.array(weights, object) % modulus


def least_bytes(columns: int) -> int:
    """The budget that one polynomial of a local graph with so many columns may need."""
    return COLUMN_BYTES * _order(columns) * ((columns + 32) // PRIME_BITS + 1)


def _order(degree: int) -> int:
    return max(power_of_two(degree + 1), BLOCK.value)


def _primes(order: int) -> Iterator[int]:
    """The primes below 2**31 that have roots of unity of this order, from the largest down."""
    return filter(_is_prime, range(2**31 - order + 1, 1 << PRIME_BITS, -order))


def _is_prime(number: int) -> bool:
    """Miller and Rabin's test. These four bases make no mistake below 3 billion."""
    twos = ((number - 1) & (1 - number)).bit_length() - 1
    powers = (pow(base, number >> twos, number) for base in (2, 3, 5, 7))
    return all(x == 1 or any(pow(x, 1 << n, number) == number - 1 for n in range(twos)) for x in powers)


def _root_of_unity(prime: int, order: int) -> int:
    """A primitive one. The order is a power of two, so a number that is no square has it among its powers."""
    no_square = next(number for number in count(2) if pow(number, prime // 2, prime) != 1)
    return pow(no_square, prime // order, prime)


@cache
def _base_polynomials(maximal: bool) -> np.ndarray:
    """The coefficients of x, and of the polynomials of a single vertex and of each shape."""
    rows = [[0, 1, 0, 0, 0]]
    for shape in ("", *SHAPES):
        vertices, non_edges = sorted({"0", *shape} - {" "}), [set(pair) for pair in shape.split()]
        subsets = (set(each) for size in range(5) for each in combinations(vertices, size))
        cliques = [each for each in subsets if not any(pair <= each for pair in non_edges)]
        sizes = [len(each) for each in cliques if not (maximal and any(each < other for other in cliques))]
        rows.append([sizes.count(size) for size in range(5)])
    return np.array(rows)
