"""Missing values, groups and a loser's dominator, against the definition applied to every pair of rows."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import torch
from reference import over

import gpm
from gpm.analytics.skyline import groups as grouped
from gpm.runtime.device import pick_device

pytestmark = pytest.mark.filterwarnings("ignore::gpm.analytics.skyline.api.SkylineNote")


def beats(table, threshold, groups=None, weights=None):
    """[i, j] says whether row i dominates row j."""
    share = (table[:, None] <= table[None]) @ np.array(weights or [1] * table.shape[1])
    found = (share >= threshold) & (table[:, None] < table[None]).any(2)
    return found if groups is None else found & (groups[:, None] == groups[None])


def random_table(seed, rows, columns):
    """A table with ties, and groups of very different sizes."""
    rng = np.random.default_rng(seed)
    return rng.dirichlet(np.ones(columns), rows).round(1 + seed % 2), 7 - rng.zipf(1.5, rows)


def assert_dominators(found, table, threshold, groups=None, weights=None):
    beaten, lost = beats(table, threshold, groups, weights), np.flatnonzero(found >= 0)
    assert (found >= 0).tolist() == beaten.any(0).tolist() and beaten[found[lost], lost].all()
    assert not beats(table, table.shape[1], groups).any(0)[found[lost]].any()


@pytest.mark.parametrize("missing", ["worst", "best", "drop", {0: "drop", 1: "best", 2: "worst"}])
def test_missing_values(missing):
    rng, sense = np.random.default_rng(5), ["min", "max", "max"]
    table = rng.choice([-np.inf, -1, -0.0, 0, 2, 3, np.inf, np.nan], (60, 3))
    groups, gaps = rng.integers(12, size=60), np.isnan(table)
    words = np.array([missing if isinstance(missing, str) else missing[column] for column in range(3)])
    plain = np.where(gaps, np.where(words == "worst", 99, -99), table.clip(-9, 9) * [1, -1, -1])
    kept = ~(gaps & (words == "drop")).any(1)
    expected = kept & ~beats(plain, 3, groups)[kept].any(0)
    text = pd.DataFrame(table).map(lambda cell: rng.choice(["", " N/A", "-"]) if np.isnan(cell) else str(cell))
    tensor = torch.tensor(table, dtype=torch.float32, device=pick_device())
    for source in table, tensor, np.ma.array(np.where(gaps, 1, table), mask=gaps), pd.DataFrame(table), text:
        assert gpm.skyline(source, sense=sense, by=groups, missing=missing).tolist() == expected.tolist()
    assert np.array_equal(np.isnan(table), gaps)
    asked = {"sense": sense, "by": groups, "missing": missing}
    assert (gpm.skyline_levels(table, **asked) <= 3).tolist() == expected.tolist()
    assert sorted(gpm.skyline_top(table, 99, **asked).rows) == np.flatnonzero(kept).tolist()
    found = gpm.dominated_by(table, **asked)
    assert (found >= 0).tolist() == (kept & ~expected).tolist()
    assert beats(plain, 3, groups)[found[found >= 0], found >= 0].all() and kept[found[found >= 0]].all()


@pytest.mark.parametrize(
    "column",
    [
        pd.array([2**63 - 1, None, 2**63 - 2], "Int64"),
        pd.arrays.ArrowExtensionArray(pa.array([2.0, np.nan, 1.0])),
        pd.to_datetime(["2027-02-01", None, "2027-01-01"]),
        pd.Categorical(["high", None, "none"], ["none", "high"], ordered=True),
        ["$1,200.50", "#N/A", "$900"],
        [2**70 + 1, None, 2**70],
    ],
)
def test_every_kind_of_column_may_have_gaps(column):
    frame = pd.DataFrame({"x": column, "empty": None})
    assert gpm.skyline_top(frame, 3, "min", missing="worst").rows.tolist() == [2, 0, 1]
    assert gpm.skyline_top(frame, 3, "max", missing="best").rows.tolist() == [1, 0, 2]


def test_a_gap_does_not_round_the_integers_beside_it(tmp_path):
    frame = pl.DataFrame({"x": [2**60 + 1, None, 2**60]})
    frame.write_parquet(tmp_path / "x.parquet")
    for source in frame, frame.lazy(), pa.table(frame), tmp_path / "x.parquet":
        assert gpm.skyline(source, sense="min", missing="worst").tolist() == [False, False, True]


@over([{}, {"memory": 40_000}])
def test_groups(plan, monkeypatch):
    monkeypatch.setattr(grouped, "SMALL", 32)
    table, groups = random_table(1, 150, 4)
    for k in 4, 3:
        assert gpm.skyline(table, k, by=groups, plan=plan).tolist() == (~beats(table, k, groups).any(0)).tolist()
    for weights, threshold in ([3, 1, 1, 2], 5), ([300, 100, 100, 201], 501):
        found = gpm.skyline(table, weights=weights, threshold=threshold, by=groups, plan=plan)
        assert found.tolist() == (~beats(table, threshold, groups, weights).any(0)).tolist()


def test_each_group_has_its_own_levels_and_top():
    table, groups = random_table(2, 150, 4)
    counts = np.array([beats(table, k, groups).sum(0) for k in range(5)])
    levels = 1 + (counts[1:] > 0).sum(0)
    assert gpm.skyline_levels(table, by=groups).tolist() == levels.tolist()
    rank = {row: (levels[row], counts[levels[row] - 1, row] * (levels[row] > 1)) for row in range(150)}
    members = [sorted(np.flatnonzero(groups == group), key=rank.get) for group in dict.fromkeys(groups)]
    best = gpm.skyline_top(table, 3, by=groups)
    assert best.rows.tolist() == [row for rows in members for row in rows[:3]]
    assert best.tied.tolist() == [row for rows in members for row in rows[3:] if rank[row] == rank[rows[2]]]
    smallest = [min(levels[rows[1:2]].max(initial=0) or 4, 4) for rows in members]
    expected = [row for rows, k in zip(members, smallest, strict=True) for row in rows if levels[row] <= k]
    assert np.flatnonzero(gpm.skyline(table, at_least=2, by=groups)).tolist() == sorted(expected)


def test_ways_to_give_groups():
    frame = pd.DataFrame({"city": ["a", "a", None, "", "b"], "kind": [1, 2, 1, 1, 1], "x": [1, 2, 3, 4, 5]})
    for table, by, expected in (
        (frame, "City", [0, 2, 4]),
        (frame, ["city", "kind"], [0, 1, 2, 4]),
        (frame.set_index("city"), "city", [0, 2, 4]),
        (frame, frame["kind"][::-1], [0, 1]),
        (frame, list("aabbb"), [0, 2]),
        (frame, torch.tensor([0, 0, np.nan, np.nan, 1]), [0, 2, 4]),
        (frame[:0], "city", []),
    ):
        assert np.flatnonzero(gpm.skyline(table, sense={"x": "min"}, by=by)).tolist() == expected
    assert gpm.skyline(torch.tensor([[1, 5], [2, 4], [2, 3]]), 1, "max", by=0).tolist() == [True, True, False]
    with pytest.warns(gpm.SkylineNote, match="in 1 of 2 groups"):
        gpm.skyline([[1, 2], [2, 1], [3, 3]], 1, by=[0, 0, 1])


@pytest.mark.parametrize(("rows", "columns"), [(80, 2), (60, 5), pytest.param(3000, 3, marks=pytest.mark.gpu)])
def test_a_loser_gets_the_same_dominator_under_every_plan(rows, columns):
    table, groups = random_table(3, rows, columns)
    table += np.random.default_rng(0).integers(2, size=(rows, 1)) / 8
    for k, by in (columns, None), (columns - 1, None), (columns, groups):
        found = gpm.dominated_by(table, k, by=by)
        assert_dominators(found, table, k, by)
        assert (
            gpm.dominated_by(pd.DataFrame(table), k, by=by, plan={"memory": 50 * rows * (columns + 1)}).tolist()
            == found.tolist()
        )
    weights = list(range(2, columns + 2))
    found = gpm.dominated_by(table, weights=weights, threshold=sum(weights) - 2)
    assert_dominators(found, table, sum(weights) - 2, weights=weights)


def test_dominators_in_many_tiles():
    """Each loser has just one dominator, among more skyline rows than one tile holds."""
    x = np.random.default_rng(0).permutation(1100) * 2
    winners = np.stack([x, -x], 1)
    assert gpm.dominated_by(np.concatenate([winners, winners[::50] + 1]))[1100:].tolist() == list(range(0, 1100, 50))


def test_what_is_refused():
    frame = pd.DataFrame({"x": [1, None, 2], "y": [None, 1, 2], "z": "a"})
    for arguments, message in (
        ({}, "row 1, column 'x'.*missing='worst'"),
        ({"missing": {"x": "drop"}}, "row 0, column 'y'"),
        ({"missing": 0}, "cannot be 0"),
        ({"missing": {"z": "drop"}}, "not compared"),
        ({"by": "town"}, "one column 'town'"),
        ({"by": np.zeros(2)}, "each of 3 rows"),
    ):
        with pytest.raises(gpm.InputError, match=message):
            gpm.skyline(frame, sense={"x": "min", "y": "min"}, **arguments)
    with pytest.raises(gpm.InputError, match="row 0, column 1"):
        gpm.skyline(frame[["x", "y"]].to_numpy(), missing={0: "best"})
    with pytest.warns(gpm.SkylineNote, match="was dropped"):
        assert not gpm.skyline(frame[:2], sense={"x": "min", "y": "min"}, by="z", missing="drop").any()
    assert gpm.dominated_by(frame[:2], sense={"x": "min", "y": "min"}, missing="drop").tolist() == [-1, -1]
