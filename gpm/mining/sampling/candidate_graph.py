"""Building the candidate graph of `kernels/sampling/candidates.py`, with the weights that guide the samples."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import torch
from torch import Tensor

from gpm.errors import InputError
from gpm.kernels.sampling import candidates as kernel
from gpm.kernels.sampling.candidates import CandidateGraph, Owners
from gpm.mining.engine.prepared import ResidentGraph
from gpm.mining.subgraphs.candidates import bit_set, ranked_codes
from gpm.patterns.labels import accepted_codes
from gpm.patterns.pattern import Pattern
from gpm.runtime.limits import MAX_SIZE

CHANCES = 2.0**30  # The likeliest root's chance, as an integer, so that their running total is the same on every run.


class Kind(NamedTuple):
    """The lists that lead to one query vertex, from others that have the same arcs to it."""

    target: int
    parents: tuple[int, ...]


def kind_table(kinds: Iterable[Kind]) -> list[int]:
    return [field for target, parents in kinds for field in (target, bit_set(parents))]


def most_items(prepared: ResidentGraph, pattern: Pattern, targets: Iterable[int], roots: int = 0) -> int:
    """A bound on the size of some roots and lists. Those of one kind hold at most the arcs to their target's label."""
    codes, code_of = ranked_codes(prepared, pattern)

    def arcs_by_code() -> list[int]:
        degrees = prepared.ranked(oriented=False).csr.ptr.diff().long()
        return degrees.new_zeros(len(code_of)).index_add_(0, codes, degrees).tolist()

    arcs = prepared.source.index(("arcs by label", bool(pattern.labels)), arcs_by_code)
    items = roots + sum(arcs[code] for vertex in targets for code in accepted_codes(pattern.label(vertex), code_of))
    if items > MAX_SIZE:
        raise InputError(f"the candidate graph could have {items:,} arcs, which is past the limit of {MAX_SIZE:,}")
    return items


def weigh(graph: CandidateGraph, owners: Owners, kinds: Iterable[tuple[int, Kind]]) -> None:
    """Fill the weights. The kinds come with their numbers, and in the matching order."""
    numbered, links = list(kinds), Counter[int]()
    for _, kind in numbered:
        links[kind.target] += len(kind.parents)
    for number, (target, parents) in reversed(numbered):
        kernel.weigh(graph, owners, number, target, bit_set(parents), links[target])


def running_chances(weights: Tensor) -> Tensor:
    """The running total, as int64, of chances that are in proportion to some weights."""
    return (weights / weights.max().clamp(min=1e-300) * CHANCES).ceil().long().cumsum(0, dtype=torch.int64)
