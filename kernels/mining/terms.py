"""The terms that a splitting search finds: the table that adds up equal ones, and their values modulo primes.

A term is five int64 words:

    (owner + 1) << 32 | held << 16 | singles,    ~shapes,    leaves,    vertices,    edges

The first two are its key, and neither is zero. It adds to its owner's polynomial

    (leaves + vertices x + edges x²) · x^held · (a single vertex's polynomial)^singles · Π (a shape's polynomial)^count

Coefficients have any size, so no polynomial is ever multiplied out. Each is held as its values at some points modulo
some primes, and the host interpolates.
"""

from typing import NamedTuple

from torch import Tensor

from gpm.kernels.lanes import add, any_of, ceil_div, groups_per_program, jit, swap_if_zero, tile, tl

# The non-edges of each connected part of two to four vertices, in the order of `shape_number`.
SHAPES = (
    "01", "01 12", "01 12 02", "01 12 23", "01 12 23 03", "01 12 23 03 02", "01 12 23 03 02 13", "01 02 03",
    "01 02 03 12",
)  # fmt: skip
SHAPE_BITS, SHAPE_MASK = tl.constexpr(7), tl.constexpr(127)  # The counts of all shapes fill one word.
WORDS = tl.constexpr(5)
PROBES = tl.constexpr(16)  # A term looks at this many slots before it is refused.
BLOCK = tl.constexpr(128)  # The points that a warp works on. A prime has a multiple of this many.
RUN = tl.constexpr(8)  # The terms that a warp adds up before it adds to memory.


class Bases(NamedTuple):
    """A *column* is one point modulo one prime below 2**31."""

    polynomials: Tensor
    """[2 + shapes, columns]: x, a single vertex's polynomial and each shape's, times 2**32 (Montgomery's form)."""
    moduli: Tensor
    """[columns / BLOCK, 2]: the prime of each block of columns, and its inverse modulo 2**32."""


@jit
def shape_number(size, non_edges, most):
    """The place in SHAPES of a part with so many vertices and non-edges, of which one vertex has the `most`."""
    return tl.where(size < 4, non_edges - 1, tl.where((most == 3) & (non_edges <= 4), non_edges + 4, non_edges))


@jit
def _claim(word, key, live):
    """Whether the word holds the key, after putting it there if it was free."""
    found = tl.load(word, live, 0)
    free = live & (found == 0)
    found = tl.where(free, swap_if_zero(word, key, free), found)
    return live & ((found == 0) | (found == key))


@jit
def add_term(table, last_slot, owner, sizes, shapes, vertices, edges, live):
    """Add a leaf to a hash table of terms. Returns whether it was refused for lack of room."""
    first, second = ((owner.to(tl.int64) + 1) << 32) | sizes, ~shapes
    mixed = (first * 0x2545F4914F6CDD1D) ^ shapes
    slot = ((mixed ^ (mixed >> 29)) * 0x2545F4914F6CDD1D) >> 36
    probes = 0
    while any_of(live) & (probes < PROBES):
        term = table + ((slot + probes) & last_slot) * WORDS
        placed = _claim(term + 1, second, _claim(term, first, live))
        add(term + 2, 1, placed)
        add(term + 3, vertices.to(tl.int64), placed & (vertices > 0))
        add(term + 4, edges.to(tl.int64), placed & (edges > 0))
        live &= ~placed
        probes += 1
    return live


@jit
def _times(a, b, prime, inverse):
    """a b / 2**32 modulo the prime (Montgomery's product). All three lie between minus the prime and the prime."""
    product = a.to(tl.int64) * b.to(tl.int64)
    return ((product - (product.to(tl.int32) * inverse).to(tl.int64) * prime.to(tl.int64)) >> 32).to(tl.int32)


@jit
def _times_power(value, base, exponent, prime, inverse):
    while any_of(exponent > 0):
        value = tl.where(exponent & 1 != 0, _times(value, base, prime, inverse), value)
        base = _times(base, base, prime, inverse)
        exponent >>= 1
    return value


@jit
def _value_of(term, live, bases, columns, prime, inverse):
    """`bases` is the address of each column's x."""
    x = tl.load(bases)
    value = x * 0
    for word in tl.static_range(4, 1, -1):  # Horner's rule. The prime is taken off so that the sum fits.
        value = _times(value, x, prime, inverse)
        value = tl.where(value > 0, value - prime, value) + (tl.load(term + word, live, 0) % prime).to(tl.int32)
    sizes, shapes = tl.load(term, live, 0).to(tl.int32), ~tl.load(term + 1, live, -1)
    value = _times_power(value, x, sizes >> 16, prime, inverse)
    value = _times_power(value, tl.load(bases + columns), sizes & 0xFFFF, prime, inverse)
    bases += columns
    while any_of(shapes != 0):
        bases += columns
        value = _times_power(value, tl.load(bases), (shapes & SHAPE_MASK).to(tl.int32), prime, inverse)
        shapes >>= SHAPE_BITS
    return value


@jit(do_not_specialize=["count", "columns", "scaled"])
def _add_values(terms, count, bases, columns, factors, scaled, values, GROUPS: tl.constexpr):
    group, column = tile(GROUPS, BLOCK, 32)
    blocks = columns // BLOCK
    block = tl.program_id(0) % blocks
    column += block * BLOCK + group * 0
    prime, inverse = tl.load(bases.moduli + 2 * block), tl.load(bases.moduli + 2 * block + 1)
    number = (tl.program_id(0) // blocks * RUN * GROUPS + group).to(tl.int64)
    total = (column * 0).to(tl.int64)
    left = tl.minimum((count - tl.program_id(0) // blocks * RUN * GROUPS + GROUPS - 1) // GROUPS, RUN)
    while left > 0:
        term, live = terms + number * WORDS, number < count
        value = _value_of(term, live, bases.polynomials + column, columns, prime, inverse).to(tl.int64)
        if scaled != 0:
            value = value * tl.load(factors + number * columns + column, live, 0) % prime
        total += value
        number += GROUPS
        left -= 1
        owner = (tl.load(term, live, 0) >> 32) - 1
        follows = (tl.load(term + GROUPS * WORDS, (number < count) & (left > 0), 0) >> 32) - 1 == owner
        add(values + owner * columns + column, total, live & ~follows & (column >= 0))
        total = tl.where(follows, total, 0)


def add_values(terms: Tensor, bases: Bases, values: Tensor, factors: Tensor | None = None) -> None:
    """Add each term to its owner's row of the int64 [owners, columns] `values`, times its row of `factors` if given."""
    columns, groups = values.shape[1], groups_per_program(1, BLOCK.value, len(terms))
    if programs := ceil_div(len(terms), RUN.value * groups) * (columns // BLOCK.value):
        scale = (values, 0) if factors is None else (factors, 1)
        _add_values[(programs,)](terms, len(terms), bases, columns, *scale, values, groups, num_warps=1)
