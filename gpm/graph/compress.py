"""Cutting a graph's neighbour lists into chunks, and compressing them. `kernels/labels/chunks.py` reads both forms."""

from functools import cache
from typing import NamedTuple

import torch
from torch import Tensor

from gpm.kernels.graph.csr import starts_of
from gpm.kernels.labels.chunks import CHUNK, CODE_BITS, PAGE, SIZE_BITS, WIDTH_BITS
from gpm.runtime.device import INTERPRETED
from gpm.runtime.limits import check_size
from gpm.runtime.memory import cut

CONTINUED = CHUNK + 1  # The mark of a full chunk whose list goes on. Any other chunk's mark is its size.
BATCH = 2**23  # Neighbours encoded at once; each takes about 100 bytes of temporaries.
LENGTHS = 33  # A gap has from 0 to 32 bits.


class ChunkedLists(NamedTuple):
    """The neighbours of each vertex, ascending. In a directed graph, a neighbour in both directions stands twice."""

    words: Tensor
    """The neighbours or the compressed pages, as int32. They may be on the host."""
    offsets: Tensor
    """The word at which each chunk or compressed page starts, and then the end. They are on the device."""
    marks: Tensor
    """For each chunk, its size or CONTINUED, as int16. The headers of compressed pages hold a copy."""
    codebook: Tensor | None = None

    @property
    def page(self) -> int:
        """How many chunks share one offset."""
        return 1 if self.codebook is None else PAGE

    @property
    def nbytes(self) -> int:
        return self.words.nbytes + self.offsets.nbytes

    def on_host(self) -> "ChunkedLists":
        """The same lists with their words in pinned host memory, from which they can stream."""
        words = torch.empty(len(self.words), dtype=torch.int32, pin_memory=not INTERPRETED).copy_(self.words)
        return self._replace(words=words, marks=self.marks.cpu())


def plain_lists(edges: Tensor, degrees: Tensor, directed: bool) -> ChunkedLists:
    """The CSR of a graph's edges in both directions, with each list cut into chunks."""
    check_size("edge ends", edges.numel())
    keys = torch.cat((edges, edges.flip(1))).view(torch.int64).view(-1)
    # Without a reciprocal pair of arcs, all keys differ, and `unique` sorts them without carrying indices along.
    items = (keys.sort().values if directed else keys.unique()).int()
    chunks = ((degrees + CHUNK - 1) // CHUNK).clamp(min=1)
    ends = chunks.cumsum(0)
    marks = torch.full((int(chunks.sum()),), CONTINUED, dtype=torch.int16, device=edges.device)
    marks[ends - 1] = (degrees - (chunks - 1) * CHUNK).short()
    return ChunkedLists(items, starts_of(marks.clamp(max=CHUNK)), marks)


def owners(marks: Tensor) -> Tensor:
    """The vertex of each chunk."""
    return starts_of(marks != CONTINUED, torch.int64)[:-1]


def marks_in(words: Tensor, pages: Tensor) -> Tensor:
    """The marks in the headers of compressed pages, with those that pad the last page."""
    return (words[pages[:-1, None] + torch.arange(PAGE)].view(-1) & (2**SIZE_BITS - 1)).short()


class _Codes(NamedTuple):
    widths: Tensor
    """[codes, 4], ascending; a code of fewer widths repeats its last."""
    selector_bits: Tensor
    selectors: Tensor
    """[codes, LENGTHS]: the narrowest width that holds a gap of each length."""
    costs: Tensor
    """[LENGTHS, codes], in bits."""


@cache
def _codes(device: torch.device) -> _Codes:
    """Eight sets of widths for each longest gap. A width of 0 makes a run of consecutive ids cost only selectors."""
    codes = [
        [max(width, 0) for width in (*lesser, top)]
        for top in range(1, LENGTHS)
        for lesser in (
            (),  # even gaps
            (0,),  # runs
            (top - 3,),
            (0, top // 3, 2 * top // 3),  # runs, and gaps of every scale
            (top // 4, top // 2, 3 * top // 4),
            (top - 9, top - 7, top - 5),  # scattered ids: the first is far from the vertex, and the others closer
            (top - 11, top - 9, top - 7),
            (top - 13, top - 10, top - 7),
        )
    ]
    widths = torch.tensor([(code + code[-1:] * 3)[:4] for code in codes], device=device)
    selector_bits = torch.tensor([len(code) // 2 for code in codes], device=device)
    lengths = torch.arange(LENGTHS, device=device)
    selectors = (widths[:, None] < lengths[:, None]).sum(2).clamp(max=3)
    held = widths.gather(1, selectors)
    costs = torch.where(held < lengths, 64 * CHUNK, held + selector_bits[:, None])  # No chunk needs so many.
    return _Codes(widths, selector_bits, selectors, costs.T.double())


def codebook(directed: bool, device: torch.device) -> Tensor:
    """The codes as the kernels read them."""
    codes = _codes(device)
    widths = (codes.widths << WIDTH_BITS * torch.arange(4, device=device)).sum(1)
    return (widths | (codes.selector_bits | (not directed) << 2) << 4 * WIDTH_BITS).int()


def compress(plain: ChunkedLists, directed: bool) -> ChunkedLists:
    """Encode plain lists on their device, a batch of pages at a time."""
    padding = -len(plain.marks) % PAGE
    marks, vertices = (torch.nn.functional.pad(each, (0, padding)) for each in (plain.marks, owners(plain.marks)))
    starts = starts_of(marks.clamp(max=CHUNK), torch.int64)
    # Besides its gaps, a chunk takes about as much memory to encode as eight more.
    effort = starts[::PAGE] + 8 * PAGE * torch.arange(len(marks) // PAGE + 1, device=marks.device)
    words, sizes = [plain.words[:0]], [starts[:0]]
    for first, end, _ in cut(effort, BATCH, int(effort[-1])):
        chunks = slice(first * PAGE, end * PAGE)
        items = plain.words[int(starts[chunks.start]) : int(starts[chunks.stop])]
        encoded, page_sizes = _encode(items.long(), marks[chunks].long(), vertices[chunks], int(not directed))
        words.append(encoded)
        sizes.append(page_sizes)
    pages = starts_of(torch.cat(sizes), torch.int64)
    return ChunkedLists(torch.cat(words), pages, plain.marks, codebook(directed, marks.device))


def _encode(items: Tensor, marks: Tensor, vertices: Tensor, least_gap: int) -> tuple[Tensor, Tensor]:
    """The words of whole pages, and how many each page has."""
    codes, sizes = _codes(items.device), marks.clamp(max=CHUNK)
    chunk = torch.repeat_interleave(sizes, output_size=len(items))
    starts = starts_of(sizes, torch.int64)
    column = torch.arange(len(items), device=items.device) - starts[chunk]
    away = items - vertices[chunk]
    gaps = torch.where(column == 0, (away << 1) ^ (away >> 63), items - items.roll(1) - least_gap)
    lengths = torch.frexp(gaps.double()).exponent

    tally = torch.bincount(chunk * LENGTHS + lengths, minlength=len(marks) * LENGTHS).view(-1, LENGTHS)
    bits, code = (tally.double() @ codes.costs).min(1)
    chunk_bytes = (bits.long().view(-1, PAGE) + 7) // 8
    ends = 4 * PAGE + chunk_bytes.cumsum(1)
    page_sizes, in_page = (ends[:, -1] + 3) // 4, ends - chunk_bytes
    pages = starts_of(page_sizes, torch.int64)

    first_bit, selector_bits = (32 * pages[:-1, None] + 8 * in_page).view(-1), codes.selector_bits[code]
    selectors = codes.selectors[code[chunk], lengths]
    before = starts_of(codes.widths[code[chunk], selectors], torch.int64)
    first_gap = first_bit + sizes * selector_bits - before[starts[:-1]]

    words = items.new_zeros(int(pages[-1]) + 2)
    _put(words, first_bit[chunk] + column * selector_bits[chunk], selectors)
    _put(words, first_gap[chunk] + before[:-1], gaps)
    headers = marks | code << SIZE_BITS | in_page.view(-1) << SIZE_BITS + CODE_BITS
    words[(pages[:-1, None] + torch.arange(PAGE, device=items.device)).view(-1)] = headers
    return words[:-2].int(), page_sizes


def _put(words: Tensor, bit: Tensor, values: Tensor) -> None:
    """Write values of up to 32 bits. Only the low half of each word counts."""
    shifted = values << (bit & 31)
    words.index_add_(0, bit >> 5, shifted).index_add_(0, (bit >> 5) + 1, shifted >> 32)
