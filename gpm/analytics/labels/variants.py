"""Layered and speaker-listener propagation, as rules. Their hooks are in `kernels/labels/rules.py`."""

from fractions import Fraction
from numbers import Real
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor

from gpm.analytics.labels.api import Communities, check_lists, propagate_labels
from gpm.analytics.labels.rule import Rule
from gpm.errors import InputError, whole_number
from gpm.graph.compressed import CompressedGraph
from gpm.graph.generators import random32
from gpm.graph.graph import Graph
from gpm.kernels.labels import rules
from gpm.runtime.device import to_device
from gpm.runtime.plan import PlanLike

if TYPE_CHECKING:
    import pandas as pd

FINEST = 2**20  # Gamma becomes a fraction with at most this denominator, so that scores are exact integers.
LARGEST_GAMMA = 2**9  # Times FINEST and any volume, it fits a score.


def layered(graph: Graph | CompressedGraph, gamma: float, rounds: int | None = None, **options: Any) -> Communities:
    """Propagate with the score c - gamma * (volume - c), which holds back large communities.

    c counts a label's votes, and its volume all the vertices that have it. `options` are `initial`, `fixed` and
    `plan`, and the result is that of `gpm.propagate_labels`.
    """
    check_lists(graph)
    if not isinstance(gamma, Real) or not (gamma == 0 or 1 / FINEST <= gamma <= LARGEST_GAMMA):
        raise InputError(f"gamma must be 0, or a number from 1/{FINEST:,} to {LARGEST_GAMMA}, not {gamma!r}")
    if stray := options.keys() - {"initial", "fixed", "plan"}:
        raise InputError(f"layered propagation takes initial, fixed and plan, not {min(stray)}")
    ratio = Fraction(float(gamma)).limit_denominator(FINEST).as_integer_ratio()
    volume = torch.empty(graph.num_vertices, dtype=torch.int32, device=graph.device)
    ones = volume.new_ones(1).expand(len(volume))
    rule = Rule(
        score=rules.layered_score,
        ceiling=rules.layered_ceiling,
        state=(volume, *(to_device([part], torch.int64, graph.device) for part in ratio)),
        prepare=lambda labels, _: volume.zero_().index_add_(0, labels, ones),
        depends="labels",
    )
    return propagate_labels(graph, rounds, rule=rule, **options)


def speaker_listener(
    graph: Graph | CompressedGraph, rounds: int = 20, threshold: float = 0.1, seed: int = 0, plan: PlanLike = None
) -> "pd.DataFrame":
    """Overlapping communities: rows of (vertex, label, share), for the labels that fill `threshold` of a memory.

    Each vertex remembers its own id. In a round it announces a random one of its memories, and then remembers the
    commonest label that it heard. The draws are a hash of the seed, the round and the vertex.
    """
    import pandas as pd

    check_lists(graph)
    length, seed = whole_number("rounds", rounds, 0) + 1, whole_number("seed", seed, 0)
    if not isinstance(threshold, Real) or not 0 <= threshold <= 1:
        raise InputError(f"threshold must be a share from 0 to 1, not {threshold!r}")
    vertices = torch.arange(graph.num_vertices, device=graph.device)
    memory, draws = vertices.int()[:, None].repeat(1, length), torch.empty_like(vertices)

    def draw(labels: Tensor, round: int) -> None:
        draws.copy_(random32(vertices + (round << 32), seed))

    state = (memory, draws, to_device([length], torch.int64, graph.device))
    rule = Rule(announce=rules.speak, update=rules.listen, state=state, prepare=draw)
    propagate_labels(graph, rounds, rule=rule, plan=plan)

    pairs, counts = torch.unique(vertices[:, None] << 32 | memory, return_counts=True)
    kept = counts.double() / length >= threshold
    found, shares = pairs[kept].cpu().numpy(), counts[kept].cpu().numpy() / length
    return pd.DataFrame({"vertex": graph.ids[found >> 32], "label": graph.ids[found & (2**32 - 1)], "share": shares})
