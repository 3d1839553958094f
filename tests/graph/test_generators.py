import igraph
import pytest
import torch

import gpm
from gpm.graph import generators
from gpm.graph.generators import generate, random32
from gpm.runtime.device import pick_device


@pytest.mark.parametrize(
    ("name", "size", "checksum"), [("kron-12", 48588, 104685584471280), ("social-14", 392804, 843081467479577)]
)
def test_generators_make_the_same_graph_everywhere(name, size, checksum):
    edges = generate(name, pick_device()).long()
    assert (len(edges), int(random32((edges[:, 0] << 32) | edges[:, 1], 0).sum())) == (size, checksum)


def test_generators_have_their_shapes():
    road, bipartite, hub, dense = (
        igraph.Graph(gpm.load(f"{kind}-8").edges.tolist()) for kind in ("road", "bipartite", "hub", "dense")
    )
    assert road.maxdegree() <= 6 and road.diameter() > 20 and road.clique_number() == 3
    assert bipartite.is_bipartite() and bipartite.ecount() > 1500
    assert sorted(hub.degree())[-1] == 255 > 10 * sorted(hub.degree())[-2]
    assert dense.density() == pytest.approx(0.5, abs=0.02)


def test_a_seed_gives_another_graph():
    assert gpm.load("kron-6").fingerprint == gpm.load("kron-6-0").fingerprint != gpm.load("kron-6-7").fingerprint


@pytest.mark.parametrize("name", ["kron-28", "social-27", "kron-999999"])
def test_a_generator_past_the_limit_is_refused(name):
    with pytest.raises(gpm.InputError, match="limit"):
        gpm.load(name)


@pytest.mark.parametrize("name", ["kron-7", "social-1", "road-9", "bipartite-7", "hub-9", "dense-6"])
@pytest.mark.parametrize("room", [0, 4000, 10**9])
def test_parts_and_their_place_do_not_change_the_graph(name, room, monkeypatch):
    whole = generate(name, pick_device())
    part = 4001 if name.startswith("social") else 101
    scratch = generators.DRAW_BYTES * part + (generators.ID_BYTES << int(name.split("-")[1]))
    monkeypatch.setattr(generators, "PART", part)
    monkeypatch.setattr(generators, "free_memory", lambda _: scratch + 2 * room)
    graph = gpm.load(name)
    assert graph.ids[graph.edges.cpu()].tolist() == whole.tolist()


@pytest.mark.parametrize("name", ["kron-8", "road-6", "kron-0", "bipartite-0"])
@pytest.mark.parametrize("options", [{}, {"directed": True}, {"memory": 50_000}, {"num_vertices": 300}])
def test_a_generated_graph_is_what_its_edges_load_as(name, options):
    graph, cleaned = gpm.load(name, **options), gpm.load(generate(name).numpy(), **options)
    assert (graph.fingerprint, graph.device, graph.dropped) == (cleaned.fingerprint, cleaned.device, cleaned.dropped)
    assert torch.equal(graph.degrees, cleaned.degrees)


@pytest.mark.gpu
@pytest.mark.parametrize("memory", [10**8, 23 * 10**8])
def test_a_generator_keeps_to_its_memory(memory):
    before = torch.cuda.memory_allocated()
    torch.cuda.reset_peak_memory_stats()
    edges = generate("social-21", pick_device(), memory).long()
    assert torch.cuda.max_memory_allocated() - before <= memory
    assert int(random32((edges[:, 0] << 32) | edges[:, 1], 0).sum()) == 110494946702964577
