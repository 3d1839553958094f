"""Reading neighbour lists, plain or compressed, a chunk at a time.

Every list is cut into chunks of at most CHUNK neighbours, and an empty list is one empty chunk. A lane group reads a
chunk into one row of a tile. A compressed chunk holds the gaps between its neighbours, each in one of up to four
widths: first a selector for every gap, then the gaps. One scan over the widths tells each lane where its gap starts,
and a second turns the gaps into vertices, so no lane waits for another's decoding. docs/labels.md gives the format.
"""

from typing import NamedTuple

from torch import Tensor

from gpm.kernels.lanes import jit, one_bit, row_scan, tl

CHUNK = 256  # Eight neighbours a lane, which is what a warp counts in its registers.
PAGE = 16  # Chunks under one 64-bit offset; the 15 bits that a header has left reach all their bytes.
SIZE_BITS, CODE_BITS = 9, 8  # A header is a size, a place in the codebook and a byte's place in the page.
WIDTH_BITS = 6  # A code is four widths, then the width of a selector in two bits, then the least gap.
_CHUNK, _PAGE = tl.constexpr(CHUNK), tl.constexpr(PAGE)
_SIZE_BITS, _CODE_BITS, _WIDTH_BITS = tl.constexpr(SIZE_BITS), tl.constexpr(CODE_BITS), tl.constexpr(WIDTH_BITS)
_SIZE_MASK, _CODE_MASK, _WIDTH_MASK = (tl.constexpr(2**bits - 1) for bits in (SIZE_BITS, CODE_BITS, WIDTH_BITS))


class Chunks(NamedTuple):
    words: Tensor
    """Neighbours, or compressed pages, from some `origin` on."""
    starts: Tensor | None
    """The number of neighbours before each chunk. Compressed lists need it only to find weights."""
    pages: Tensor | None = None
    """The word at which each page starts, if the lists are compressed."""
    codebook: Tensor | None = None


@jit
def _bits(page, at, width):
    """The `width` bits, at most 32, that start at bit `at`."""
    low = tl.load(page + (at >> 5), width > 0, 0).to(tl.uint32).to(tl.int64)
    high = tl.load(page + (at >> 5) + 1, (at & 31) + width > 32, 0).to(tl.int64)
    return ((high << 32 | low) >> (at & 31)).to(tl.int32) & (one_bit(width) - 1)


@jit
def _decode(lists, origin, chunk, vertex, live, column, SUBWARP: tl.constexpr):
    page = lists.words + (tl.load(lists.pages + chunk // _PAGE, live, 0) - origin)
    header = tl.load(page + chunk % _PAGE, live, 0)
    size = tl.minimum(header & _SIZE_MASK, _CHUNK)
    code = tl.load(lists.codebook + ((header >> _SIZE_BITS) & _CODE_MASK))
    first = (header.to(tl.uint32) >> (_SIZE_BITS + _CODE_BITS)).to(tl.int32) * 8
    selector_bits, least = (code >> 4 * _WIDTH_BITS) & 3, code >> (4 * _WIDTH_BITS + 2)

    at = first + column * selector_bits
    selector = (tl.load(page + (at >> 5), column < size, 0) >> (at & 31)) & ((1 << selector_bits) - 1)
    width = tl.where(column < size, (code >> selector * _WIDTH_BITS) & _WIDTH_MASK, 0)
    gap = _bits(page, first + size * selector_bits + row_scan(width, SUBWARP) - width, width)
    signed = (gap.to(tl.uint32) >> 1).to(tl.int32) ^ -(gap & 1)
    neighbour = row_scan(tl.where(column == 0, vertex + signed, gap + least), SUBWARP)
    return tl.where(column < size, neighbour, vertex), size


@jit
def read(lists, origin, chunk, vertex, live, column, SUBWARP: tl.constexpr):
    """Each row's neighbours, and how many there are. Columns past that hold the vertex, and so need no mask."""
    if lists.pages is None:
        start = tl.load(lists.starts + chunk, live, 0)
        size = tl.load(lists.starts + chunk + 1, live, 0) - start
        return tl.load(lists.words + (start - origin) + column, column < size, vertex), size
    else:
        return _decode(lists, origin, chunk, vertex, live, column, SUBWARP)
