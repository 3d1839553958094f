"""Skylines against the definition, applied to every pair of rows."""

from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import torch
from reference import SUBWARPS, every_plan, over

import gpm
from gpm.analytics.skyline import scans

pytestmark = pytest.mark.filterwarnings("ignore::gpm.analytics.skyline.api.SkylineNote")
METHODS = ("all-pairs", "two-scan", "partitioned")


def dominators(table, threshold, weights=None):
    """How many rows dominate each."""
    no_worse = table[:, None] <= table[None]
    share = no_worse.sum(2) if weights is None else no_worse @ np.array(weights)
    return ((share >= threshold) & (table[:, None] < table[None]).any(2)).sum(0)


def awkward(seed, rows=300, columns=5):
    """Ties, duplicates, infinities and both zeros, in columns that pull against each other."""
    rng = np.random.default_rng(seed)
    table = rng.dirichlet(np.ones(columns), rows).round(1 + seed % 3) - 0.2
    table[rng.integers(rows, size=20)] = table[rng.integers(rows, size=20)]
    table[rng.integers(rows, size=6), rng.integers(columns, size=6)] = [np.inf, -np.inf, -0.0] * 2
    return table


@pytest.fixture(autouse=True)
def _always_index(monkeypatch):
    """The default plan would compare all the pairs of tables this small."""
    monkeypatch.setattr(scans, "FEW_ROWS", 0)


@pytest.fixture
def small_filters(monkeypatch):
    monkeypatch.setattr(scans, "FILTERS", (4, 16))


@over([*every_plan(method=METHODS, early_exit=(True, False)), {"compact": False}, {"subwarp": 1}, {"memory": 60_000}])
def test_plans_agree_with_the_definition(plan, small_filters):
    table = awkward(len(str(plan)), rows=200)
    for k in 5, 4:
        assert gpm.skyline(table, k, plan=plan).tolist() == (dominators(table, k) == 0).tolist()


@pytest.mark.gpu
@over([*every_plan(method=METHODS, subwarp=SUBWARPS), *every_plan(tile=(128, 512, 4096)), {"memory": 500_000}])
def test_every_plan(plan):
    table = awkward(2, rows=5000, columns=9)
    for k in 9, 8, 6:
        assert gpm.skyline(table, k, plan=plan).tolist() == (dominators(table, k) == 0).tolist()


def test_all_pairs_finish_what_a_filter_leaves(monkeypatch, small_filters):
    monkeypatch.setattr(scans, "FEW_ROWS", 199)
    table = awkward(1, rows=200)
    assert gpm.skyline(table).tolist() == (dominators(table, 5) == 0).tolist()


@over([{}, {"memory": 20_000}, {"subwarp": 1}])
def test_two_columns(plan):
    """By the staircase, whole and in blocks; and by tiles whose corners are compared exactly."""
    table = awkward(2, rows=400, columns=2).clip(-0.2)
    table[::3] += 0.001
    assert gpm.skyline(table, plan=plan).tolist() == (dominators(table, 2) == 0).tolist()


@pytest.mark.gpu
@pytest.mark.parametrize(("columns", "k"), [(2, 2), (3, 3), (4, 4), (4, 3), (5, 5)])
def test_large_fronts(columns, k):
    table = np.random.default_rng(0).dirichlet(np.ones(columns), 200_000).round(4)
    expected = gpm.skyline(table, k, plan={"method": "all-pairs"})
    for plan in {}, {"method": "partitioned"}:
        assert (gpm.skyline(table, k, plan=plan) == expected).all()


@pytest.mark.parametrize("plan", [{}, {"memory": 40_000}])
def test_levels_and_ranks(plan):
    table = np.random.default_rng(0).integers(0, 9, (90, 4))
    counts = np.stack([dominators(table, k) for k in range(1, 5)])
    levels = 1 + (counts > 0).sum(0)
    assert gpm.skyline_levels(table, plan=plan).tolist() == levels.tolist()
    before = np.where(levels > 1, counts[levels - 2, np.arange(90)], 0)
    order = np.lexsort((before, levels))
    best = gpm.skyline_top(table, 20, plan=plan)
    assert best.rows.tolist() == order[:20].tolist()
    assert (best.levels.tolist(), best.dominators.tolist()) == (
        levels[order[:20]].tolist(),
        before[order[:20]].tolist(),
    )
    assert best.tied.tolist() == [
        row for row in order[20:] if (levels[row], before[row]) == (best.levels[-1], best.dominators[-1])
    ]


def test_top_and_at_least():
    table = np.array([[1, 1, 1], [2, 2, 2], [2, 2, 2], [0, 5, 5], [9, 9, 9]])
    with pytest.warns(gpm.SkylineNote, match="1 more rows rank equal"):
        assert gpm.skyline(table, top=3).tolist() == [True, True, False, True, False]
    assert gpm.skyline(table, top=9).all()
    assert gpm.skyline(table, at_least=1).nonzero()[0].tolist() == [0]
    assert gpm.skyline(table, at_least=4).nonzero()[0].tolist() == [0, 3]


def test_a_cycle_leaves_nothing_and_says_what_would():
    with pytest.warns(gpm.SkylineNote, match="3 at k=3, 0 at k=2"):
        assert not gpm.skyline([[1, 2, 3], [2, 3, 1], [3, 1, 2]], k=2).any()


@pytest.mark.parametrize(
    ("weights", "threshold"), [((1, 2, 3, 4, 5), 12), ((1000, 1, 700, 301, 5), 1600), ((3, 3, 3, 3, 4), 14)]
)
def test_weights(weights, threshold):
    table = awkward(1, rows=120)
    mask = gpm.skyline(table, weights=[weight / 10 for weight in weights], threshold=threshold / 10)
    assert mask.tolist() == (dominators(table, threshold, weights) == 0).tolist()


def test_one_row_none_and_equal_ones():
    assert gpm.skyline(np.zeros((0, 3))).tolist() == []
    assert gpm.skyline([[1.5]], k=1).tolist() == [True]
    assert gpm.skyline(torch.ones(500, 3), k=1).all()
    assert gpm.skyline_top(np.zeros((0, 3)), 5).rows.tolist() == []


def test_64_columns_and_no_more():
    table = np.random.default_rng(0).random((30, 64))
    assert gpm.skyline(table, k=42).tolist() == (dominators(table, 42) == 0).tolist()
    with pytest.raises(gpm.InputError, match="1 to 64 columns"):
        gpm.skyline(np.zeros((2, 65)))


@pytest.mark.parametrize(
    ("low", "high", "dtype"),
    [
        (2**62, 2**62 + 1, np.int64),
        (-(2**63), 0, np.int64),
        (1, 2**64 - 1, np.uint64),
        (1, 1 + 2**-52, np.float64),
        (0, 1, bool),
    ],
)
def test_comparisons_are_exact(low, high, dtype):
    table = np.array([[low], [high]], dtype=dtype)
    assert gpm.skyline(table).tolist() == [True, False]
    assert gpm.skyline(table, sense="max").tolist() == [False, True]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [({"k": 3}, "more than the 2"), ({"k": 1, "top": 2}, "only one"), ({"weights": [1, 1]}, "together"),
     ({"weights": [1, -1], "threshold": 1}, "positive"), ({"weights": [1], "threshold": 1}, "each compared"),
     ({"sense": ["min"]}, "as many senses"), ({"sense": "best"}, "'min' or 'max'")],
)  # fmt: skip
def test_bad_arguments(arguments, message):
    with pytest.raises(gpm.InputError, match=message):
        gpm.skyline(np.zeros((2, 2)), **arguments)


@pytest.mark.parametrize("ks", [(7,), pytest.param((8, 7, 6, 5), marks=pytest.mark.gpu)])
def test_the_nba_table(data_dir, ks):
    table = gpm.load_table(data_dir / "skyline" / "nba-U-8-17264.csv.gz")
    assert [gpm.skyline(table, k).sum() for k in ks] == [{8: 1796, 7: 132, 6: 9, 5: 0}[k] for k in ks]


# The sum of a table's values times 2**24, and the size of its k-dominant skyline by k, from another program.
GENERATED = [
    ("indep-100000-15", 12572228262617, {9: 0, 10: 5, 11: 63, 12: 998, 13: 8109, 14: 33819, 15: 75429}),
    ("anti-100000-15", 12576036152460, {9: 0, 10: 0, 11: 34, 12: 3194, 13: 28117, 14: 68125, 15: 95566}),
    ("corr-1000000-12", 100614174894372, {6: 0, 7: 1, 8: 4, 9: 15, 10: 37, 11: 132, 12: 1653}),
    ("indep-1000000-12", 100659174918478, {6: 0, 7: 0, 8: 0, 9: 55, 10: 1382, 11: 25817, 12: 231872}),
    ("anti-1000000-12", 100660723980852, {6: 0, 7: 0, 8: 0, 9: 3, 10: 4390, 11: 188076, 12: 708412}),
]


@pytest.mark.parametrize(
    ("name", "checksum"),
    [
        *(case[:2] for case in GENERATED[:2]),
        *(pytest.param(*case[:2], marks=pytest.mark.gpu) for case in GENERATED[2:]),
        pytest.param("indep-8000000-8", 536884305426824, marks=pytest.mark.gpu),
    ],
)
def test_generators_make_the_same_table_everywhere(name, checksum):
    assert int((gpm.load_table(name) * 2**24).long().sum()) == checksum


@pytest.mark.gpu
@pytest.mark.parametrize(("name", "sizes"), [(name, sizes) for name, _, sizes in GENERATED])
def test_generated_tables(name, sizes):
    levels = gpm.skyline_levels(gpm.load_table(name))
    assert {k: int((levels <= k).sum()) for k in sizes} == sizes


@pytest.mark.gpu
def test_ten_million_rows_in_256_mb():
    table = gpm.load_table("indep-10000000-12")
    expected, table = [gpm.skyline(table, k).cpu() for k in (12, 10)], table.cpu()
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    for k, mask in zip((12, 10), expected, strict=True):
        assert torch.equal(gpm.skyline(table, k, plan={"memory": 256_000_000}), mask)
    assert torch.cuda.max_memory_allocated() - before <= 256_000_000


HOTELS = {"price": [90, 95, 80], "rating": [3, 2, 1]}


@pytest.mark.parametrize(
    "kind", [pd.DataFrame, pl.DataFrame, pl.LazyFrame, pa.table, lambda data: pd.DataFrame(data).to_records(False)]
)
def test_every_kind_of_frame_keeps_the_names_of_its_columns(kind):
    assert gpm.skyline(kind(HOTELS), sense={"price": "min", "rating": "max"}).tolist() == [True, False, True]
    with pytest.raises(gpm.InputError, match="say which columns"):
        gpm.skyline(kind(HOTELS))


def test_the_top_rows_have_the_labels_of_their_frame():
    top = gpm.skyline_top(pd.DataFrame({"price": [200, 90, 90]}, index=["Ritz", "Lodge", "Inn"]), 1, sense="min")
    rows, _, _, tied = top
    assert [each.tolist() for each in (rows, top.labels, tied, top.tied_labels)] == [[1], ["Lodge"], [2], ["Inn"]]


def test_numbers_that_no_float_tells_apart_do_not_tie():
    digits = ["90071992547409.93", "90071992547409.94", "90071992547409.930"]
    decimals = list(map(Decimal, digits))
    for table in [
        pd.DataFrame({"amount": decimals}),
        pd.DataFrame({"amount": digits}),
        pl.DataFrame({"amount": decimals}),
        pa.table({"amount": decimals}).to_pandas(types_mapper=pd.ArrowDtype),
        [[Fraction(each)] for each in decimals],
        [[2**60], [2**60 + 1], [2.0**60]],
        [[2**80], [2**80 + 1], [Decimal(2**80)]],
    ]:
        assert gpm.skyline(table, sense="min").tolist() == [True, False, True]


def test_masked_cells_are_missing_and_a_reused_row_is_copied():
    def rows(buffer):
        for buffer[:] in [1, 1], [2, 2]:
            yield buffer

    assert gpm.skyline(rows([0, 0])).tolist() == gpm.skyline(list(torch.tensor([[1], [2]]))).tolist() == [True, False]
    with pytest.raises(gpm.InputError, match="row 1, column 0: the value is missing"):
        gpm.skyline(np.ma.masked_equal([[1, 1], [-1, 2]], -1))
