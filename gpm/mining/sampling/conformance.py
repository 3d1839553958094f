"""A check that a user's estimator keeps its contract."""

import math
import random
from collections.abc import Iterator
from itertools import combinations, permutations

from gpm.errors import InputError
from gpm.graph.graph import Graph
from gpm.io.load import load
from gpm.mining.sampling import batches
from gpm.mining.sampling.api import estimate_embeddings
from gpm.patterns import read
from gpm.patterns.pattern import Pattern
from gpm.runtime.hooks import Estimator

VERTICES, SAMPLES = 12, 1 << 15
STANDARD_ERRORS = 5  # An unbiased estimator all but never misses by so many.
MOST_ERROR = 0.1  # With a larger standard error, too large a bias would pass.
# Cycles must be closed, the path's ends can land on its other vertices, and the last two need the finer tests of edges.
PATTERNS = {
    "diamond": [(0, 1), (1, 2), (2, 3), (3, 0), (0, 2)],
    "labelled path": [(0, 1), (1, 2), (2, 3)],
    "induced cycle": [(0, 1), (1, 2), (2, 3), (3, 0)],
    "directed tailed triangle": [(0, 1), (1, 2), (2, 0), (3, 0)],
}


def check_estimator(estimator: Estimator) -> None:
    """Run an estimator on small graphs with known counts. Raises InputError if it is biased, or ignores its generator.

    docs/extending.md has an estimator that passes.
    """
    if not isinstance(estimator, Estimator):
        raise InputError(f"check_estimator takes a gpm.Estimator, not {estimator!r}")
    subject, plan = f"the estimator {estimator.name!r}", {"estimator": estimator}
    for name, graph, pattern, count in _cases():
        first, again, other = (
            estimate_embeddings(graph, pattern, SAMPLES, seed, induced="induced" in name, plan=plan)
            for seed in (0, 0, 1)
        )
        if first != again:
            raise InputError(f"{subject} gave two results for one seed; take all random numbers from its generator")
        for found in first, other:
            about = f"the {count:,} embeddings of a small graph's {name}"
            error = math.log(found.high / found.value) / batches.Z if found.value and found.high else math.inf
            if not found.value or error > MOST_ERROR:
                raise InputError(f"{subject} is too noisy to check. For {about}, it gave: {found}")
            if abs(math.log(found.value / count)) > STANDARD_ERRORS * error:
                raise InputError(f"{subject} is biased. For {about}, it gave: {found}")


def _cases() -> Iterator[tuple[str, Graph, Pattern, int]]:
    """Random graphs with a hub, each with a pattern and its embeddings, which are counted by trying every mapping."""
    rng = random.Random(0)
    for name, edges in PATTERNS.items():
        directed, labelled = "directed" in name, "labelled" in name
        pairs = (permutations if directed else combinations)(range(VERTICES), 2)
        arcs = {pair for pair in pairs if rng.random() < (0.9 if 0 in pair else 0.4)}
        arcs |= set() if directed else {(v, u) for u, v in arcs}
        absent = [(0, 2), (1, 3)] if "induced" in name else []
        labels, wanted = [labelled and vertex % 3 == 2 for vertex in range(VERTICES)], [False, False, False, labelled]
        count = sum(
            all((image[u], image[v]) in arcs for u, v in edges)
            and not any((image[u], image[v]) in arcs for u, v in absent)
            and [labels[vertex] for vertex in image] == wanted
            for image in permutations(range(VERTICES), len(wanted))
        )
        graph = load(sorted(arcs), directed, labels=dict(enumerate(map(int, labels))))
        yield name, graph, read.pattern(edges, directed, list(map(int, wanted)) if labelled else None), count
