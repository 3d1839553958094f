"""The hub matrix: a row of adjacency bits for each of the last vertices of the order, which have the most edges."""

from typing import NamedTuple

from torch import Tensor

from gpm.kernels.graph.csr import CSR, last_at_most
from gpm.kernels.graph.flat import elements, launch
from gpm.kernels.lanes import add, ceil_div, jit, tl


class HubMatrix(NamedTuple):
    bits: Tensor
    """[hubs, words]"""
    first_hub: int
    first_word: int
    """The word of a whole row at which the stored rows begin."""


@jit(do_not_specialize=["count", "start", "hubs", "first_word", "words"], do_not_specialize_on_alignment=["ptr"])
def _set_bits(count, start, ptr, items, bits, hubs, first_word, words, GROUPS: tl.constexpr):
    place, live = elements(count, GROUPS)
    row = last_at_most((ptr, hubs * 0, hubs), start + place, live)
    item = tl.load(items + start + place, live, 0)
    add(bits + row.to(tl.int64) * words + ((item >> 5) - first_word), 1 << (item & 31), live)


def build_hub_matrix(graph: CSR, hubs: int, oriented: bool) -> HubMatrix:
    """Rows for the last `hubs` vertices. In an oriented graph these point only at each other, so rows are short."""
    first_hub = graph.num_lists - hubs
    first_word, start = first_hub // 32 * oriented, int(graph.ptr[first_hub])
    bits = graph.items.new_zeros((hubs, ceil_div(graph.num_lists, 32) - first_word))
    shape = hubs, first_word, bits.shape[1]
    launch(_set_bits, len(graph.items) - start, start, graph.ptr[first_hub:], graph.items, bits, *shape)
    return HubMatrix(bits, first_hub, first_word)


@jit
def hub_open(index, vertex, live):
    bits, first_hub, first_word, words = index
    return (bits + ((vertex - first_hub).to(tl.int64) * words - first_word),)


@jit
def hub_contains(cursor, keys, live):
    return tl.load(cursor[0] + (keys >> 5), live) & (1 << (keys & 31)) != 0, cursor
