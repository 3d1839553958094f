import gzip
import io
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import gpm
from gpm.graph.catalogue import CATALOGUE, Entry, fetch, stand_ins

TRIANGLE = gzip.compress(b"1 2\n2 3\n3 1\n")


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        status, body, length = self.server.reply
        self.send_response(status)
        if length is not None:
            self.send_header("Content-Length", str(length))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def tiny(monkeypatch):
    monkeypatch.setitem(CATALOGUE, "tiny", Entry("small/tiny.txt.gz", {"edges": 3}))


@pytest.fixture
def server(monkeypatch, cache_dir):
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.reply = [], (200, TRIANGLE, len(TRIANGLE))
        monkeypatch.setenv("GPM_MIRROR", f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_a_graph_is_downloaded_once(server, cache_dir):
    assert gpm.load("tiny").num_edges == 3
    assert fetch("tiny") == cache_dir / "downloads/tiny.txt.gz"
    assert server.asked == ["/small/tiny.txt.gz"]


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ((200, TRIANGLE[:20], len(TRIANGLE)), "cut off after 20 bytes"),
        ((200, TRIANGLE[:20], None), "ended before"),
        ((200, b"", None), "cut off"),
        ((200, TRIANGLE[:-8] + bytes(8), None), "CRC"),
        ((200, b"<html>Sign in</html>", None), "Not a gzipped file"),
        ((404, b"", 0), "404"),
    ],
)
def test_a_bad_download_leaves_nothing_and_the_next_succeeds(reply, message, server, cache_dir):
    good, server.reply = server.reply, reply
    with pytest.raises(gpm.InputError, match=message):
        fetch("tiny")
    assert not list(cache_dir.glob("downloads/*"))
    server.reply = good
    assert gpm.load("tiny").num_edges == 3


def test_another_graph_under_the_name_is_refused(server):
    server.reply = (200, gzip.compress(b"1 2\n"), None)
    with pytest.raises(gpm.InputError, match="has 1 edges, but tiny has 3"):
        gpm.load("tiny")


def test_without_a_network_the_message_says_where_the_file_goes(cache_dir):
    path = cache_dir / "downloads/tiny.txt.gz"
    with pytest.raises(gpm.InputError, match=f"small/tiny.txt.gz and save it as {path}"):
        gpm.load("tiny")
    path.write_bytes(TRIANGLE)
    assert gpm.load("tiny").num_edges == 3


def test_counts_agree_with_independent_answers(answers):
    shared = answers.keys() & CATALOGUE.keys()
    assert shared
    for name in shared:
        known = {key.replace("_", "-"): value for key, value in answers[name].items()}
        cliques = known.get("clique-counts", known.get("clique-counts-partial", {}))
        known |= {f"cliques-{k}": count for k, count in cliques.items()}
        known |= {"cycle4": known["four-cycles"], "diamond": known["diamonds"]}
        counts = {key: count for key, count in CATALOGUE[name].counts.items() if key not in ("braced_k23", "eared_k4")}
        assert counts == {key: known[key] for key in counts}


def test_a_zip_archive_is_checked_and_its_graph_found(server, monkeypatch, cache_dir):
    monkeypatch.setitem(CATALOGUE, "tiny", Entry("soc/tiny.zip", {"edges": 3}, "networkrepository"))
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("tiny.mtx", "%MatrixMarket matrix coordinate pattern symmetric\n3 3 3\n2 1\n3 1\n3 2\n")
        archive.writestr("readme.html", "<html>Please cite us.</html>")
    for damaged in packed.getvalue().replace(b"3 1\n", b"3 3\n"), packed.getvalue()[:-30]:
        server.reply = (200, damaged, None)
        with pytest.raises(gpm.InputError, match="cannot download"):
            fetch("tiny")
        assert not list(cache_dir.glob("downloads/*"))
    server.reply = (200, packed.getvalue(), None)
    assert gpm.load("tiny").num_edges == 3


def test_a_stand_in_has_as_many_edges_as_its_graph():
    assert stand_ins("ca-GrQc,kron-20") == "like-ca-GrQc,kron-20"
    assert gpm.load("like-ca-GrQc").num_edges == 14_484
