"""The rounds of label propagation.

There are two rows of labels, and each round overwrites those of two rounds ago. If a rule looks only at neighbours, a
vertex can be skipped while fewer of them have changed than it would take to overturn its last winner: its label is in
place already, even if it oscillates. Once a round changes nothing in the row that it writes, all later rounds would
repeat the last two, so their launches return at once.
"""

from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor

from gpm.analytics.labels.counting import VoteCounter
from gpm.analytics.labels.plan import LabelPlan
from gpm.analytics.labels.rule import CLASSIC, Rule
from gpm.analytics.labels.schedule import Schedule
from gpm.analytics.labels.seeds import Start
from gpm.analytics.labels.sweeps import ALWAYS, Sweeps
from gpm.analytics.replay import Replay
from gpm.graph.compressed import CompressedGraph
from gpm.graph.graph import Graph
from gpm.kernels.labels.chunks import CHUNK
from gpm.kernels.labels.passes import ACTIVATE, FOLLOW_FIRST, MEASURE
from gpm.kernels.labels.scoring import announce
from gpm.kernels.labels.sweep import BLOCK, Votes
from gpm.kernels.lanes import ceil_div, relauncher
from gpm.runtime.context import Context
from gpm.runtime.device import to_device

# If the last round's changes touch more than one edge in this many, few vertices could be skipped, so all are counted.
SKIP_SHARE = 4
# Tables of up to this many bytes stay with the graph. With larger ones, the set-up is a small part of a call.
KEPT_TABLES = 2**26


class Outcome(NamedTuple):
    codes: Tensor
    converged: bool
    oscillates: bool
    rounds: int
    fallbacks: int = 0
    scratch: int = 0
    transferred: int = 0


def propagate(
    graph: Graph | CompressedGraph,
    schedule: Schedule,
    start: Start,
    weights: Tensor | None,
    rounds: int,
    rule: Rule,
    plan: LabelPlan,
    context: Context,
) -> Outcome:
    """Run the rounds.

    Binding the launches takes longer than all the rounds of a small graph, so a plain call leaves them for the next.
    That call takes them away from the graph while it runs, so two threads never share them.
    """
    idle: dict[LabelPlan, _Run] = graph.index("label launches", dict)
    plain = rule is CLASSIC and start.fixed is None and start.unlabelled is None and weights is None
    # Where all labels differ and each neighbour votes once, the first round goes to the smallest neighbour.
    by_first = rule is CLASSIC and not graph.directed and start.names is None and weights is None
    run = idle.pop(plan, None) if plain else None
    idle.clear()
    run = run or _Run(schedule, start, weights, rule, plan)
    outcome = run(start.codes, rounds, by_first, context)
    if plain and not (plan.sketch or plan.fused is False or schedule.streamed) and outcome.scratch <= KEPT_TABLES:
        idle[plan] = run
    return outcome


class _Run:
    """The buffers and launches of a call."""

    def __init__(self, schedule: Schedule, start: Start, weights: Tensor | None, rule: Rule, plan: LabelPlan) -> None:
        n, new, self.rule = len(start.codes), start.codes.new_empty, rule
        self.fresh = to_device([ALWAYS] + [int(rule.depends == "anything")] * BLOCK, torch.int64, schedule.device)
        changed, announced = start.codes.new_zeros(n, dtype=torch.int8), None if rule.announce is None else new(n)
        labels, margin, changes = new((2, n)), new((2, n)), torch.empty_like(self.fresh)
        unlabelled = None if start.unlabelled is None else to_device([start.unlabelled], torch.int32, schedule.device)
        votes = Votes(labels, changes, changed, margin, announced, start.fixed, weights, unlabelled)
        self.spreading = start.spreading
        self.sweeps = Sweeps(
            schedule, votes, schedule.num_entries // SKIP_SHARE if plan.skip else 0, plan.fused is not False
        )
        self.counter = VoteCounter(self.sweeps, rule, plan.shrink)
        self.follow_first = self.sweeps.bind(FOLLOW_FIRST)
        self.activate = self.sweeps.bind(ACTIVATE, most=self.sweeps.skip_limit, sparse=True) if plan.skip else None
        self.speak = relauncher(announce, ceil_div(n, CHUNK), n, votes, rule.hooks, rule.state, CHUNK, num_warps=1)
        self.replays: dict[tuple[int, bool], Replay] = {}
        """The launches of the first block of rounds, recorded for the arguments of the last call."""

    def __call__(self, codes: Tensor, rounds: int, by_first: bool, context: Context) -> Outcome:
        votes, schedule = self.sweeps.votes, self.sweeps.schedule
        if (rounds, by_first) not in self.replays:
            self.replays = {(rounds, by_first): Replay(schedule.device)}
        votes.labels.copy_(codes)
        done, settled = 0, False
        while done < rounds and not settled:
            # The host checks for convergence after each block. An idle round would still copy lists that stream.
            block = range(done, min(done + (1 if schedule.streamed else BLOCK), rounds))
            if done:
                self._launch(block, by_first)
            else:
                self.replays[rounds, by_first](partial(self._launch, block, by_first))
            done, changes = block.stop, votes.changes[1 : block[-1] % BLOCK + 2].tolist()
            if settled := 0 in changes:
                done -= len(changes) - 1 - changes.index(0)
            elif done % BLOCK == 0:
                votes.changes.copy_(self.fresh)[0] = changes[-1]
            context.advance(len(block) / rounds)

        codes = votes.labels[rounds % 2].clone()
        converged = rounds > 0 and torch.equal(*votes.labels)
        costs = (self.counter.fallbacks, self.counter.nbytes, self.sweeps.moved)
        return Outcome(codes, converged, settled and not converged, done, *costs)

    def _launch(self, block: range, by_first: bool) -> None:
        votes = self.sweeps.votes
        if block.start == 0:
            votes.changes.copy_(self.fresh)
            votes.margin.fill_(1)
            for counts in self.sweeps.counts:
                counts.zero_()
        for number in block:
            if self.spreading:
                self._fix_the_labelled(number)
            if self.rule.prepare:
                self.rule.prepare(votes.labels[number % 2], number)
            if self.rule.announce is not None:
                self.speak(number, 0)
            if self.activate and number:
                self.activate(number)
            (self.follow_first if by_first and not number else self.counter.count)(number)

    def _fix_the_labelled(self, round: int) -> None:
        """Make every vertex that has a label keep it. A round writes only what it changes, so it starts from a copy."""
        votes = self.sweeps.votes
        assert votes.fixed is not None and votes.unlabelled is not None
        torch.ne(votes.labels[round % 2], votes.unlabelled, out=votes.fixed.view(torch.bool))
        votes.labels[1 - round % 2].copy_(votes.labels[round % 2])


def modularity(schedule: Schedule, codes: Tensor, weights: Tensor | None) -> float:
    """Newman's modularity, with every arc taken as an undirected edge. It is 0 without edges."""
    votes = Votes(codes[None], schedule.tasks.items.new_ones(2), codes[:0], codes[:0], weights=weights)
    inside, strength = (schedule.tasks.items.new_zeros(len(codes)) for _ in range(2))
    Sweeps(schedule, votes, 0).bind(MEASURE, state=(inside, strength))(0)
    volumes = torch.bincount(codes, strength.double())
    total = volumes.sum()
    return float(inside.double().sum() / total - (volumes / total).square().sum()) if total else 0.0
