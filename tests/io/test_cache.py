import os

import numpy as np
import pytest

import gpm
from gpm.io import cache
from gpm.io.readers import files


@pytest.fixture(autouse=True)
def reads(monkeypatch):
    """Cache files of any size, and list the names of those that are parsed."""
    monkeypatch.setattr(cache, "SMALLEST", 0)
    names, read = [], files.read
    monkeypatch.setattr(files, "read", lambda path, *options: names.append(path.name) or read(path, *options))
    return names


@pytest.mark.parametrize("contents", ["5 2\n2 5\n7 7\n", "Zoë 007\n007 Zoë\nx x\n", f"1 {2**70}\n", "from,to\n"])
def test_a_second_load_is_the_same_without_parsing(contents, write, reads, cache_dir):
    path = write(contents)
    first, second = gpm.load(path), gpm.load(path)
    assert len(reads) == 1
    assert (second.edges.tolist(), second.ids.tolist()) == (first.edges.tolist(), first.ids.tolist())
    assert (second.dropped, second.device, second.ids.dtype) == (first.dropped, first.device, first.ids.dtype)
    assert [entry.stat().st_mode & 0o077 for entry in cache_dir.glob("graphs/*")] == [0]


def test_options_have_their_own_entries(write, edges_of):
    path = write("2 1 3\n")
    for _ in range(2):
        assert edges_of(gpm.load(path)) == {(1, 2)}
        assert edges_of(gpm.load(path, directed=True)) == {(2, 1)}
        assert edges_of(gpm.load(path, columns=(1, 2))) == {(1, 3)}
        assert gpm.load(path, num_vertices=9).num_vertices == 9


def test_a_change_that_keeps_size_and_time_is_noticed(write, edges_of):
    before = (path := write("1 2\n")).stat()
    gpm.load(path)
    while path.stat().st_ctime_ns == before.st_ctime_ns:
        os.utime(write("1 3\n"), ns=(before.st_atime_ns, before.st_mtime_ns))
    assert edges_of(gpm.load(path)) == {(1, 3)}


def test_an_edit_through_a_memory_map_is_noticed(tmp_path, edges_of):
    pairs = np.lib.format.open_memmap(path := tmp_path / "pairs.npy", "w+", np.int64, (3, 2))
    pairs[:] = 0, 1
    assert edges_of(gpm.load(path)) == {(0, 1)}
    pairs[0] = 1, 2  # The page is dirty already, so the file's times stay as they are.
    assert edges_of(gpm.load(path)) == {(0, 1), (1, 2)}


def test_a_file_that_changes_while_it_is_read_is_not_cached(write, cache_dir, monkeypatch):
    path, read = write("1 2\n"), files.read
    monkeypatch.setattr(files, "read", lambda *arguments: (read(*arguments), write("1 3\n"))[0])
    gpm.load(path)
    assert not cache_dir.exists()


def test_encodings_and_networks_have_their_own_entries(write, edges_of):
    text, several = write(b"from,to\n\xe9,a\n"), write("A_\nBw\n", "g.g6")
    for _ in range(2):
        assert edges_of(gpm.load(text, encoding="cp1252")) == {("a", "é")}
        assert edges_of(gpm.load(text, encoding="cp1251")) == {("a", "й")}
        assert [gpm.load(several, network=place).num_edges for place in (0, 1)] == [1, 3]


@pytest.mark.parametrize("fault", ["cut", "flipped", "old version"])
def test_a_bad_entry_is_rebuilt(fault, write, reads, cache_dir, monkeypatch, edges_of):
    path = write("".join(f"0 {v}\n" for v in range(1, 1000)))
    expected = edges_of(gpm.load(path))
    (entry,) = cache_dir.glob("graphs/*")
    data = bytearray(entry.read_bytes())
    if fault == "old version":
        monkeypatch.setattr(cache, "VERSION", cache.VERSION + 1)
    else:
        data[-2000] ^= 1
        entry.write_bytes(data[:100] if fault == "cut" else data)
    assert edges_of(gpm.load(path)) == edges_of(gpm.load(path)) == expected
    assert len(reads) == 2


def test_the_entry_used_longest_ago_makes_room(write, reads, cache_dir, monkeypatch):
    a, b, c = (write("1 2\n", name) for name in "abc")
    gpm.load(a)
    (entry,) = cache_dir.glob("graphs/*")
    monkeypatch.setenv("GPM_CACHE_GB", str(2.5 * entry.stat().st_size / 1e9))
    gpm.load(b)
    for entry in cache_dir.glob("graphs/*"):
        os.utime(entry, (0, 0))
    for path in (a, c, a, c, b):
        gpm.load(path)
    assert reads == ["a", "b", "c", "b"]


def test_loading_works_without_a_cache(write, cache_dir, monkeypatch):
    monkeypatch.setenv("GPM_CACHE_GB", "0")
    assert gpm.load(write("1 2\n")).num_edges == 1
    assert not cache_dir.exists()
    monkeypatch.delenv("GPM_CACHE_GB")
    cache_dir.write_text("a file where the folder should be")
    assert gpm.load(write("1 2\n")).num_edges == 1
