"""Trawling: the device samples short prefixes of matches, and the host's threads enumerate their completions.

It finds the matches that few whole samples reach. An enumeration has a budget of branches. Where that runs short it
follows a random few of a node's children and scales up their count, so an unfinished prefix is still unbiased.
"""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numba
import numpy as np
import torch

from gpm.mining.sampling.sampler import Sampler

BRANCHES = 256  # Followed to their end, at most, for one prefix.
SHORTEST = 3  # A prefix has this many positions, or with half the chance each time, one more.
BATCHES = 8  # Each has a depth of its own, and is drawn while the one before is enumerated.


def trawl(sampler: Sampler, seed: int, warps: range) -> torch.Tensor:
    """For each warp, an estimate of the sum of 32 samples' weights, and whether it found a match."""
    spans, items = sampler.graph.spans.cpu().numpy(), sampler.graph.items.cpu().numpy()
    fields, threads = np.array(sampler.fields), len(os.sched_getaffinity(0))
    with ThreadPoolExecutor(threads) as pool:
        jobs = [
            pool.submit(_complete, spans, items, fields, prefixes, weights, seeds, BRANCHES)
            for batch in _prefixes(sampler, seed, warps)
            for prefixes, weights, seeds in zip(*(np.array_split(part, threads) for part in batch), strict=True)
        ]
        totals = torch.from_numpy(np.concatenate([job.result() for job in jobs]))
    return torch.stack((totals, (totals > 0).double()))


def _prefixes(sampler: Sampler, seed: int, warps: range) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """One prefix of each warp, drawn in proportion to the weights, with the warp's whole weight and a seed."""
    random = np.random.default_rng([seed % 2**32, warps.start])
    for first, end in pairwise(np.linspace(0, len(warps), min(BATCHES, len(warps)) + 1, dtype=int).tolist()):
        depth = min(SHORTEST + int(random.geometric(0.5)) - 1, len(sampler.fields) - 1)
        draws, count = sampler.draw(seed, warps[first:end], depth, keep=True), end - first
        running = draws.weights[:count].cpu().numpy().cumsum(1)
        lanes = (running <= random.random(count)[:, None] * running[:, -1:]).sum(1).clip(max=31)
        prefixes = draws.matches[torch.arange(count), :, torch.from_numpy(lanes)]
        yield np.ascontiguousarray(prefixes.cpu().numpy()), running[:, -1].copy(), random.integers(2**32, size=count)


@numba.njit(nogil=True, cache=True)
def _children(spans: np.ndarray, items: np.ndarray, field: np.ndarray, match: np.ndarray, depth: int) -> np.ndarray:
    """The vertices that extend a match."""
    query_vertex, linked, alike = field
    found, fresh = items[:0], True
    for position in range(depth):
        if linked >> position & 1:
            span = spans[query_vertex, match[position]]
            own = items[span & 0xFFFFFFFF :][: span >> 32]
            if not fresh and len(own):
                own = found[own[np.minimum(np.searchsorted(own, found), len(own) - 1)] == found]
            found, fresh = own, False
    keep = np.ones(len(found), np.bool_)
    for position in range(depth):
        if alike >> position & 1:
            keep &= found != match[position]
    return found[keep]


@numba.njit(nogil=True, cache=True)
def _complete(
    spans: np.ndarray,
    items: np.ndarray,
    fields: np.ndarray,
    prefixes: np.ndarray,
    weights: np.ndarray,
    seeds: np.ndarray,
    branches: int,
) -> np.ndarray:
    size, start = len(fields), prefixes.shape[1]
    totals, match = np.zeros(len(prefixes)), np.zeros(size, np.int32)
    stack = [items[:0] for _ in range(size)]
    # For each depth: its children's weight, and the count of finished branches at which its budget ends.
    scale, until = np.zeros(size), np.zeros(size, np.int64)
    for number in np.flatnonzero(weights):
        np.random.seed(seeds[number])
        match[:start] = prefixes[number]
        depth, weight, budget, spent = start, weights[number], branches, 0
        while True:
            children = _children(spans, items, fields[depth], match, depth)
            if depth == size - 1 or not len(children):
                totals[number] += weight * len(children)
                spent += 1
                depth -= 1
            else:
                np.random.shuffle(children)
                stack[depth], until[depth] = children[:budget], spent + budget
                scale[depth] = weight * len(children) / len(stack[depth])
            while depth >= start and not len(stack[depth]):
                depth -= 1
            if depth < start:
                break
            # What earlier siblings left of the budget is known before this child is searched, so it biases nothing.
            weight, budget = scale[depth], int(until[depth] - spent) // len(stack[depth])
            match[depth], stack[depth] = stack[depth][0], stack[depth][1:]
            depth += 1
    return totals
