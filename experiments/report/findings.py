"""Whether a paper's finding holds here. One rule is applied to the paper's figures and to ours, on the same rows."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import geometric_mean

from gpm.experiments.report.formats import NOTHING, Best
from gpm.experiments.report.grid import Key
from gpm.experiments.report.ratios import MIN_CHANGE
from gpm.experiments.report.tables import times

Costs = dict[Key, dict[str, float]]
"""For each row, the time of each column that has one. It is infinite for a job that ran out of time or memory."""
Gains = dict[Key, float]
"""For each row, how many times faster one column is than another."""

HOLDS, FAILS, UNTESTED = "holds", Best("does not hold"), "not tested"
# A gain that is less than the paper's by this factor is called smaller.
SHORTFALL = 1.5
RULES = (
    f"A column wins a row if it is better by over {MIN_CHANGE - 1:.0%}, or if only the other runs out of time or "
    "memory. A finding holds if its column wins more rows than it loses; a ratio is the geometric mean of the rows in "
    "which both finished. It is not tested if our jobs lack the rows in which the paper shows it."
)


@dataclass(frozen=True)
class Finding:
    """That one column of a table is better than another."""

    claim: str
    better: str
    than: str
    where: list[int] | None = None
    """The claim is only about the rows with these values of k."""
    crossover: bool = False
    """The claim is that on each graph it wins from some k on."""
    mixed: bool = False
    """The claim is that each column wins some rows."""
    ratio: float | None = None
    """The gain, if the paper states it and its table does not show it."""

    def lines(self, theirs: Costs, ours: Costs) -> Iterator[list[str]]:
        """The claim, what the paper has, what we have, and the verdict. A crossover gets a line for each graph."""
        here, paper = self._gains(ours), self._gains(theirs)
        if not self.ratio:
            here = {row: gain for row, gain in here.items() if row in paper}
        if not here:
            yield [self.claim, times(self.ratio), NOTHING, UNTESTED]
        elif self.crossover:
            for graph in dict.fromkeys(row[0] for row in here):
                rows = [row for row in here if row[0] == graph]
                yield [
                    f"{self.claim}: {graph}",
                    *_crossovers(*({r: gains[r] for r in rows} for gains in (paper, here))),
                ]
        else:
            paper = {(): self.ratio} if self.ratio else {row: paper[row] for row in here}
            yield [
                self.claim,
                times(self.ratio) if self.ratio else _tally(paper),
                _tally(here),
                self._verdict(paper, here),
            ]

    def _gains(self, costs: Costs) -> Gains:
        pairs = {row: (found.get(self.better), found.get(self.than)) for row, found in costs.items()}
        return {
            row: slow / fast
            for row, (fast, slow) in pairs.items()
            if fast and slow and min(fast, slow) < math.inf and (self.where is None or row[-1] in self.where)
        }

    def _verdict(self, paper: Gains, here: Gains) -> str:
        def shown(gains: Gains) -> bool:
            wins, losses = _score(gains)
            return bool(wins and losses) if self.mixed else wins > losses

        if not shown(paper):
            return UNTESTED
        if not shown(here):
            return FAILS
        smaller = not self.mixed and (_mean(here) or math.inf) * SHORTFALL < (_mean(paper) or 0)
        return f"{HOLDS}, with a smaller gain" if smaller else HOLDS


def _crossovers(paper: Gains, here: Gains) -> list[str]:
    """From which k on the column wins every row, in the paper and here, and the verdict."""
    last = max(k for _, k in here)
    starts = []
    for gains in paper, here:
        lost = max((k for (_, k), gain in gains.items() if gain <= MIN_CHANGE), default=-1)
        starts.append(min((k for _, k in gains if k > lost), default=None))
    theirs, ours = starts
    verdict = UNTESTED if not theirs else FAILS if not ours else HOLDS if theirs == ours else f"{HOLDS}, from another k"
    return [*(f"from k={k}" if k else f"not by k={last}" for k in starts), verdict]


def _score(gains: Gains) -> tuple[int, int]:
    """The rows won and the rows lost."""
    return sum(gain > MIN_CHANGE for gain in gains.values()), sum(gain < 1 / MIN_CHANGE for gain in gains.values())


def _mean(gains: Gains) -> float | None:
    finite = [gain for gain in gains.values() if 0 < gain < math.inf]
    return geometric_mean(finite) if finite else None


def _tally(gains: Gains) -> str:
    wins, losses = _score(gains)
    return f"wins {wins} and loses {losses} of {len(gains)}" + (f"; {times(mean)}" if (mean := _mean(gains)) else "")
