"""The rounds of label propagation.

A round overwrites the labels of two rounds ago. Under a rule that looks only at neighbours, a vertex whose
neighbourhood has since changed by less than its winner's lead already has its answer in place, so it is skipped, even
while it oscillates. Once a round overwrites nothing, the two rows are the rest of the run, and launches return at once.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from gpm.analytics.labels.inputs import Start
from gpm.analytics.labels.layout import Layout
from gpm.analytics.labels.plan import LabelPlan
from gpm.analytics.labels.rule import Rule
from gpm.analytics.labels.sweeps import ALWAYS, Sweeps
from gpm.analytics.labels.tables import Ballots
from gpm.kernels.labels.ballot import announce
from gpm.kernels.labels.chunks import CHUNK
from gpm.kernels.labels.launch import Repeated
from gpm.kernels.labels.passes import FOLLOW_FIRST, MEASURE, WAKE
from gpm.kernels.labels.sweep import BLOCK, Votes
from gpm.kernels.lanes import ceil_div
from gpm.runtime.device import to_device
from gpm.runtime.trace import advance

CROWD = 4  # If changes touch more than one edge in this many, few leads survive, and waking is wasted.


class Outcome(NamedTuple):
    codes: Tensor
    converged: bool
    oscillates: bool
    rounds: int
    fallbacks: int = 0
    scratch: int = 0
    transferred: int = 0


def propagate(layout: Layout, start: Start, rounds: int, rule: Rule, plan: LabelPlan, by_first: bool) -> Outcome:
    """Run the rounds. `by_first` says that the first one goes to each vertex's smallest neighbour."""
    n, repeats = len(start.codes), rule.depends != "anything"
    fresh = to_device([ALWAYS] + [int(not repeats)] * BLOCK, torch.int64, layout.device)
    changed, slack = start.codes.new_zeros(n, dtype=torch.int8), start.codes.new_ones((2, n))
    announced = None if rule.announce is None else torch.empty_like(start.codes)
    votes = Votes(start.codes.repeat(2, 1), fresh, changed, slack, announced, start.fixed, start.weights)
    sweeps = Sweeps(layout, votes, layout.num_entries // CROWD if plan.skip else 0, plan.fused is not False)
    ballots = Ballots(sweeps, rule, plan.shrink)
    wake = sweeps.bind(WAKE, most=sweeps.crowd) if plan.skip else None
    speak = Repeated(announce, ceil_div(n, CHUNK), n, votes, rule.hooks, rule.state, CHUNK)

    done, settled = 0, False
    while done < rounds and not settled:
        if rule.prepare:
            rule.prepare(votes.labels[done % 2], done)
        if rule.announce is not None:
            speak(done)
        if wake and done:
            wake(done)
        (sweeps.bind(FOLLOW_FIRST) if by_first and not done else ballots.count)(done)
        done += 1
        if done % BLOCK == 0 or done == rounds or layout.streamed:  # an idle round would still copy its parts
            changes = votes.changes[1 : (done - 1) % BLOCK + 2].tolist()
            if settled := 0 in changes:
                done -= len(changes) - 1 - changes.index(0)
            elif done % BLOCK == 0:
                votes.changes.fill_(int(not repeats))[0] = changes[-1]
        advance(1 / rounds)

    converged = rounds > 0 and torch.equal(*votes.labels)
    costs = (ballots.fallbacks, ballots.nbytes, sweeps.moved)
    return Outcome(votes.labels[rounds % 2], converged, settled and not converged, done, *costs)


def modularity(layout: Layout, codes: Tensor, weights: Tensor | None) -> float:
    """Newman's modularity, with every arc taken as an undirected edge. It is 0 without edges."""
    votes = Votes(codes[None], layout.tasks.new_ones(2), codes[:0], codes[:0], weights=weights)
    inside, strength = (layout.tasks.new_zeros(len(codes)) for _ in range(2))
    Sweeps(layout, votes, 0).bind(MEASURE, state=(inside, strength))(0)
    volumes = torch.bincount(codes, strength.double())
    total = volumes.sum()
    return float(inside.double().sum() / total - (volumes / total).square().sum()) if total else 0.0
