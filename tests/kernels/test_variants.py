"""A new graph, or a new k, must not compile a kernel again.

Triton compiles a variant for each combination of constants, of pointers' types and alignments, and of whether each
integer is 1 or a multiple of 16. A GPU tells which one it ran. The interpreter compiles nothing, but it sees the same
arguments.
"""

import inspect

import numpy as np
import pytest
import torch
from triton.runtime import JITFunction

import gpm
from gpm.kernels import lanes

HEIGHTS = {"GROUPS", "ROWS", "TILE", "WIDTH"}  # Only the interpreter sizes its tiles to the work.


def follow_a_batch(graph, size):
    gpm.DynamicPPR(graph, source=0, alpha=0.9, eps=0.01).update(insert=graph.edges[:size] + 1)


JOBS = {
    "triangles": lambda graph, _: gpm.count_triangles(graph, per="vertex"),
    "orient": lambda graph, size: gpm.count_cliques(graph, size, plan={"order": "degree"}),
    "pivot": lambda graph, size: gpm.count_cliques(graph, size + 3),
    "listing": lambda graph, size: list(gpm.list_cliques(graph, size - 1)),
    "maximal": lambda graph, size: gpm.count_maximal_cliques(graph, size - 4),
    "patterns": lambda graph, size: list(gpm.list_subgraphs(graph, f"cycle{size - 1}", limit=size)),
    "motifs": lambda graph, _: gpm.count_motifs(graph, 4),
    "walks": lambda graph, size: gpm.estimate_embeddings(graph, "diamond", 16 * size, size, plan={"inherit": True}),
    "population": lambda graph, size: gpm.estimate_embeddings(graph, f"path{size - 2}", 16 * size, size),
    "labels": lambda graph, size: gpm.propagate_labels(graph, size - 3),
    "ppr": follow_a_batch,
}


def kind(value, plain=False):
    """What of an argument is compiled in. Nothing of a `plain` one is but its type."""
    if isinstance(value, torch.Tensor):
        return value.dtype, plain or value.data_ptr() % 16 == 0
    if isinstance(value, tuple):
        return tuple(map(kind, value))
    if isinstance(value, int) and not isinstance(value, bool):
        return abs(value) < 2**31, plain or (value == 1, value % 16 == 0)
    return type(value) if isinstance(value, bool | float) else value


def variant(kernel, arguments, options):
    """What Triton would compile a launch of the interpreter's for."""
    parameters, plain = inspect.signature(kernel.fn).parameters, kernel.kwargs.get("do_not_specialize", ())
    given = dict(zip(parameters, arguments, strict=False)) | options
    return [
        (name, given.get(name) if name.isupper() else kind(given.get(name), name in plain or place in plain))
        for place, name in enumerate(parameters)
        if name not in HEIGHTS
    ]


@pytest.fixture
def variants(monkeypatch):
    function = lanes.front._Function if lanes.INTERPRETED else JITFunction
    seen, run = set(), function.run

    def note(kernel, *arguments, **options):
        compiled = run(kernel, *arguments, **options)
        seen.add(repr((kernel.fn.__name__, compiled.hash if compiled else variant(kernel, arguments, options))))
        return compiled

    monkeypatch.setattr(function, "run", note)
    return seen


@pytest.mark.parametrize("job", JOBS)
def test_other_sizes_need_no_new_variant(job, variants):
    def graph(vertices):
        pairs = np.random.default_rng(0).integers(vertices, size=(2 * vertices, 2))
        return gpm.load([*pairs.tolist(), *((u, v) for u in range(9) for v in range(u))], num_vertices=vertices)

    JOBS[job](graph(21), 5)
    first = set(variants)
    JOBS[job](graph(32), 6)
    assert first and variants == first
