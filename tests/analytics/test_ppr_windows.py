"""Timestamped files, and the window that slides over them."""

import pytest
from test_ppr import RULE, solve

import gpm
from gpm.experiments import rivals
from gpm.experiments.tasks.ppr import slide
from gpm.io.readers.timed import read_stream

# Out of order, with a tie, a loop, and an edge that comes again in the other direction.
MESSAGES = "# u v time\n3 4 50\n1 2 10\n2 3 20\n2 1 30\n4 4 30\n1 3 60\n"


def stream_of(tmp_path, text, **options):
    path = tmp_path / "events.txt"
    path.write_text(text)
    return read_stream(str(path), **options)


@pytest.mark.parametrize(
    ("text", "options", "events"),
    [
        (MESSAGES, {}, [[1, 2], [2, 3], [2, 1], [4, 4], [3, 4], [1, 3]]),
        ("date,from,to\n2024-05-02,al,bo\n2024-05-01 09:00,bo,cy\n", {}, [["bo", "cy"], ["al", "bo"]]),
        ("1  2 10.5 1\n2\t3 9 1\n", {"time": 2}, [[2, 3], [1, 2]]),
        ("1 2 2024-05-17 09:30:00\n2 3 2024-05-17 09:10:00\n", {}, [[2, 3], [1, 2]]),
        ("1 2 2024-05-17 09:30:00\n2 3 2024-05-17 09:10:00\n", {"time": 2}, [[2, 3], [1, 2]]),
        ("u,v,date,time\n1,2,2024-05-18,08:00\n2,3,2024-05-17,09:10\n", {}, [[2, 3], [1, 2]]),
        ("u,v,date,duration\n1,2,2024-05-17,10:00\n2,3,2024-05-17,09:00\n", {}, [[1, 2], [2, 3]]),
        ("u;v;date\n1;2;01.02.2027\n2;3;31.01.2027\n", {}, [[2, 3], [1, 2]]),
        ("src,dst,sent,size\n1,2,8,1\n2,3,7,2\n", {"time": "sent"}, [[2, 3], [1, 2]]),
    ],
)
def test_events_come_in_the_order_of_their_times(tmp_path, text, options, events):
    stream = stream_of(tmp_path, text, **options)
    assert stream.ids[stream.events.cpu()].tolist() == events


@pytest.mark.parametrize(
    ("text", "message"),
    [("1 2\n2 3\n", "which column"), ("1 2 5\n2 3 nan\n", "row 2.*'nan'"), ("1 2 5\n2 3\n3 4 6\n", "line 2")],
)
def test_files_without_times_are_refused(tmp_path, text, message):
    with pytest.raises(gpm.InputError, match=message):
        stream_of(tmp_path, text)


@pytest.mark.parametrize(
    ("options", "edges"),
    [
        ({"batches": 1}, [(1, 2), (2, 3), (3, 4)]),
        ({"method": "single"}, [(1, 2), (3, 4), (1, 3)]),
        ({"batch": 3, "method": "recompute"}, [(1, 2), (3, 4), (1, 3)]),
        ({"batch": 2, "sink": True}, [(1, 2), (3, 4), (1, 3)]),
    ],
)
def test_an_edge_stays_while_any_of_its_events_is_in_the_window(tmp_path, options, edges):
    scores, seconds = slide(stream_of(tmp_path, MESSAGES), window=4, target=2, **RULE, **options)
    arcs = [(4, 4), *edges] + [(v, u) for u, v in edges] + [(v, 5) for v in range(1, 5) if "sink" in options]
    expected = solve(range(1, 6), arcs, [2], False, RULE["alpha"])[0, :4]
    assert scores.tolist() == pytest.approx(expected, abs=RULE["eps"])
    assert seconds > 0


@pytest.mark.parametrize(
    "options", [{"window": 7}, {"batch": 2}, {"target": 9}, {"rank": 5}, {"source": 1, "rank": 1}, {"method": "x"}]
)
def test_windows_that_do_not_fit_are_refused(tmp_path, options):
    with pytest.raises(gpm.InputError):
        slide(stream_of(tmp_path, MESSAGES), **options)


@pytest.mark.gpu
def test_a_recorded_sum(data_dir):
    case = next(case for case in rivals.cases() if case.job == "ppr")
    graph = gpm.load(data_dir / f"arrays/{case.settings['data']}.npz")
    arguments = {key.removeprefix("task."): value for key, value in case.settings.items() if key.startswith("task.")}
    assert slide(graph, **arguments).result.sum().item() == case.answer


def test_a_recorded_sum_has_a_tolerance():
    answer = next(case.answer for case in rivals.cases() if case.job == "ppr")
    assert [answer + error != answer for error in (-0.01, -1e-4, 1e-4, 0.01)] == [True, False, False, True]


def test_a_time_of_day_keeps_its_half_of_the_day(tmp_path):
    with pytest.raises(gpm.InputError, match="'AM' would be lost"):
        stream_of(tmp_path, "2 3 2024-05-17 10:10 AM\n1 2 2024-05-17 09:30 PM\n", time=2)
