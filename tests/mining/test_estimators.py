"""A user's estimator: the space that it draws from, and the check of its contract."""

import igraph
import pytest
import torch
from reference import load

import gpm


def wander_join(space, samples, generator, scale=1.0, validate=True):
    matches, weights = space.items.new_empty((samples, 0)), torch.full((samples,), scale, device=space.device)
    for _ in space.order:
        begin, size = space.choices(matches)
        vertices = space.items[begin + (size * torch.rand(samples, generator=generator, device=space.device)).long()]
        weights = weights * size * (space.extends(matches, vertices) if validate else 1)
        matches = torch.cat((matches, vertices[:, None]), dim=1)
    return weights


def estimate(draw, graph, pattern, **arguments):
    return gpm.estimate_embeddings(graph, pattern, 64, plan={"estimator": gpm.Estimator("mine", draw)}, **arguments)


def test_the_space_holds_every_embedding_and_no_other_match():
    def try_all(space, samples, generator):
        matches = space.items.new_empty((1, 0))
        vertices = torch.arange(-1, 35, device=space.device)  # The first and the last are not in the graph.
        for _ in space.order:
            begin, size = space.choices(matches)
            valid = space.extends(matches.repeat_interleave(36, 0), vertices.repeat(len(matches))).view(-1, 36)
            for first, count, own in zip(begin.tolist(), size.tolist(), valid, strict=True):
                assert set(vertices[own].tolist()) <= set(space.items[first : first + count].tolist())
            rows, columns = valid.nonzero().T
            matches = torch.cat((matches[rows], vertices[columns, None].int()), dim=1)
        return torch.full((samples,), len(matches))

    graph = igraph.Graph.Famous("Zachary")
    for induced in False, True:
        count = len(graph.get_subisomorphisms_lad(igraph.Graph.Ring(4), induced=induced))
        assert estimate(try_all, load(graph), "cycle4", induced=induced).value == count


def test_a_right_estimator_passes_the_check():
    assert gpm.check_estimator(gpm.Estimator("mine", wander_join)) is None


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda *arguments: wander_join(*arguments, scale=1.15), "is biased"),
        (lambda *arguments: wander_join(*arguments, validate=False), "is biased"),
        (lambda space, samples, _: torch.rand(samples), "two results for one seed"),
        (lambda space, samples, _: torch.zeros(samples), "too noisy"),
    ],
)
def test_a_wrong_estimator_fails_the_check(draw, message):
    with pytest.raises(gpm.InputError, match=message):
        gpm.check_estimator(gpm.Estimator("mine", draw))


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda space, samples, _: [1.0] * samples, "not a list"),
        (lambda space, samples, _: torch.ones(3), r"not the shape \(3,\)"),
        (lambda space, samples, _: -torch.ones(samples), "negative"),
        (lambda space, samples, _: space.choices(torch.zeros(samples, 3)), "fewer than 3 columns"),
        (lambda space, samples, _: space.extends(torch.zeros(samples, 1), torch.zeros(2)), "a vertex for each"),
    ],
)
def test_a_broken_contract_is_explained(draw, message):
    with pytest.raises(gpm.InputError, match=message):
        estimate(draw, gpm.load("kron-4"), "triangle")
