"""Compressed graphs: the format as docs/labels.md gives it, its size, and its file."""

import json
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
import torch

import gpm
from gpm.analytics.labels import CompressedGraph
from gpm.graph import compress

STORED = Path(__file__).parent / "stored"


def decode(lists):
    """Each vertex's neighbours, read a bit at a time."""
    words, codes, found, vertex = lists.words.cpu().numpy(), lists.codebook.tolist(), {}, 0
    for chunk in range(len(lists.marks)):
        start, end = lists.offsets[chunk // 16 :][:2].tolist()
        page = int.from_bytes(words[start:end].tobytes(), "little")
        header = page >> 32 * (chunk % 16) & 2**32 - 1
        mark, code, selectors = header & 511, codes[header >> 9 & 255], page >> 8 * (header >> 17)
        size, step, least = min(mark, 256), code >> 24 & 3, code >> 26
        gaps, items = selectors >> size * step, found.setdefault(vertex, [])
        for column in range(size):
            width = code >> 6 * (selectors >> column * step & 2**step - 1) & 63
            gap, gaps = gaps & 2**width - 1, gaps >> width
            items.append(items[-1] + gap + least if column else vertex + (-(gap + 1) // 2 if gap % 2 else gap // 2))
        vertex += mark != 257
    return found


@pytest.mark.parametrize("directed", [False, True])
def test_the_format(directed, monkeypatch):
    monkeypatch.setattr(compress, "BATCH", 1000)
    random = np.random.default_rng(0)
    stars = [(hub, 300 + leaf * step) for hub, step in enumerate((1, 1, 1, 3)) for leaf in range(255 + hub**4)]
    graph = gpm.load(np.concatenate((stars, random.integers(0, 60, (900, 2)) ** 2 // 3 + 9)), directed, 1500)
    expected = {vertex: [] for vertex in range(1500)}
    for u, v in graph.edges.tolist():
        expected[u].append(v)
        expected[v].append(u)
    assert decode(graph.compress().lists) == {vertex: sorted(items) for vertex, items in expected.items()}


def test_gaps_of_32_bits():
    items, device = [2**31 - 9, 2**31 - 2, 0, 2**31 - 2], gpm.load([(0, 1)]).device
    plain = (torch.tensor(values, device=device).int() for values in (items, [0, 2, 4], [2, 2]))
    assert decode(compress.compress(compress.ChunkedLists(*plain), False)) == {0: items[:2], 1: items[2:]}


@pytest.mark.gpu
def test_a_web_graph_shrinks_fivefold(data_dir):
    graph = gpm.load(data_dir / "arrays" / "web-cnr-2000.npz")
    packed, plain_bytes = graph.compress(), 8 * graph.num_edges
    assert packed.nbytes <= plain_bytes / 5
    found = gpm.propagate_labels(packed, 5, plan={"memory": packed.nbytes // 2})
    assert found.transferred / 5 <= plain_bytes / 10
    assert torch.equal(found.codes, gpm.propagate_labels(graph, 5).codes)


@pytest.mark.parametrize("ids", [(3, 10**15, 7), ("ann", "bo", "cy"), ((0, 1), (1, 0), (2, (3, "x")))])
def test_save_and_load(tmp_path, ids):
    a, b, c = ids
    graph = gpm.load([(a, b), (b, a), (c, a)], directed=True)
    graph.compress().save(tmp_path / "graph.npz")
    loaded = CompressedGraph.load(tmp_path / "graph.npz")
    assert (loaded.ids.tolist(), loaded.directed, loaded.num_edges) == (sorted(ids), True, 3)
    assert loaded.series(gpm.propagate_labels(loaded, 1).labels).to_dict() == {a: b, b: a, c: a}


def test_files_that_are_refused(tmp_path):
    path = tmp_path / "graph.npz"
    gpm.load("kron-5").compress().save(path)
    sound, arrays = path.read_bytes(), dict(np.load(path))
    newer = json.dumps(json.loads(arrays["about"].tobytes()) | {"version": 2}).encode()
    for change, message in [
        ({"about": np.frombuffer(newer, dtype=np.uint8)}, "format version 2"),
        ({"words": arrays["words"][:-1]}, "offsets do not match"),
        ({"ids": arrays["ids"][1:]}, "vertices and edges"),
        ({"ids": arrays["ids"].astype(object)}, "allow_pickle"),
    ]:
        np.savez(path, **arrays | change)
        with pytest.raises(gpm.InputError, match=message):
            CompressedGraph.load(path)
    flipped = sound.replace(arrays["words"].tobytes(), (arrays["words"] ^ 2**20).tobytes())
    for damaged in b"", b"1 2\n", sound[:-40], flipped:
        path.write_bytes(damaged)
        with pytest.raises(gpm.InputError, match="cannot load"):
            CompressedGraph.load(path)


def test_damage_to_an_arrays_header_is_found(tmp_path):
    path = tmp_path / "graph.npz"
    graph = gpm.load([(0, 1)], num_vertices=3000)
    graph.compress().save(path)
    sound = path.read_bytes()
    start = sound.index(b"\x93NUMPY", sound.index(b"ids.npy"))
    for place in range(start, start + 80):
        path.write_bytes(sound[:place] + bytes([sound[place] ^ 4]) + sound[place + 1 :])
        with pytest.raises(gpm.InputError, match="cannot load"):
            CompressedGraph.load(path)


def test_files_of_the_first_release_still_open():
    numbers, names = (CompressedGraph.load(STORED / f"{kind}-0.1.0.npz") for kind in ("numbers", "names"))
    source = nx.Graph([(0, leaf) for leaf in range(1, 300)] + [(v, v * 7 % 300) for v in range(1, 300)])
    assert numbers.ids.tolist() == list(range(0, 1500, 5))
    assert decode(numbers.lists) == {vertex: sorted(source[vertex].keys() - {vertex}) for vertex in source}
    assert (names.ids.tolist(), names.directed, names.num_edges) == (["ann", "bo", "cy"], True, 3)
    assert gpm.propagate_labels(names, 1).labels.tolist() == ["bo", "ann", "ann"]
