"""The index that answers whether two ranks are adjacent: a bit matrix for the hubs, an intersection for the rest."""

from torch import Tensor

from gpm.graph.graph import Graph
from gpm.graph.order import ranked_lists
from gpm.kernels.edges import hub_bits
from gpm.kernels.intersections import Intersection
from gpm.kernels.lists import Lists
from gpm.kernels.probe import Adjacency, Lookup
from gpm.runtime.trace import phase

# The hub matrix takes up to 512 MB, which is 65,536 hubs of an oriented graph: most look-ups of a skewed one.
HUB_BITS = 1 << 32


def adjacency(graph: Graph, order: str, oriented: bool, intersection: Intersection, hub_matrix: bool) -> Adjacency:
    """The index over `ranked_lists`."""

    def build() -> Adjacency:
        lists = ranked_lists(graph, order, oriented)
        hubs, first_hub, first_column = None, lists.num_lists, 0
        if hub_matrix and lists.num_lists:
            hubs, first_hub, first_column = graph.index(("hubs", order, oriented), lambda: _hubs(lists, oriented))
        if not first_hub:
            return Adjacency(None, hubs, first_hub, first_column)
        index = tuple(intersection.build(lists.part(0, first_hub)))
        return Adjacency(Lookup(intersection.open, intersection.contains, index), hubs, first_hub, first_column)

    with phase("index"):
        return graph.index(("adjacency", order, oriented, intersection, hub_matrix), build)


def _hubs(lists: Lists, oriented: bool) -> tuple[Tensor, int, int]:
    """Rows for the last ranks. In an oriented graph these point only at each other, and are only asked about them."""
    size = lists.num_lists
    first_hub = max(size - max(int(HUB_BITS**0.5) if oriented else HUB_BITS // size, 1), 0)
    first_column = first_hub // 32 * 32 if oriented else 0
    return hub_bits(lists, first_hub, first_column), first_hub, first_column
