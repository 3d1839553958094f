"""The orders and estimators that a user can supply in a plan. docs/extending.md has an example of each."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class VertexOrder:
    """An order of a graph's vertices. Give one as `plan.order`, and test it with `gpm.check_order`."""

    name: str
    keys: Callable[[Any], Any]
    """keys(graph) returns a number for each vertex, in line with `graph.ids`. Edges point at the larger key.

    Ties go by degree and then by id, and isolated vertices always come first.
    """


@dataclass(frozen=True)
class MatchingOrder:
    """An order in which to match a pattern's vertices. Give one as `plan.matching_order`."""

    name: str
    vertices: Callable[[Any, list[int]], Sequence[int]]
    """vertices(pattern, candidates) returns 0 to pattern.size - 1, each but the first after one of its neighbours.

    pattern.neighbours[v] is the set of v's neighbours, and candidates[v] how many vertices of the graph could be v.
    """


@dataclass(frozen=True)
class Estimator:
    """A way to sample a pattern's matches. Give one as `plan.estimator`, and test it with `gpm.check_estimator`."""

    name: str
    draw: Callable[[Any, int, Any], Any]
    """draw(space, samples, generator) returns a tensor with a weight for each sample, whose mean is unbiased.

    `space` is a `gpm.SampleSpace`, and all randomness comes from the `torch.Generator`. A sample that fails weighs
    zero. The samples come in runs of 32, and only those of one run may depend on each other.
    """
