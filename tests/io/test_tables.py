"""Tables as people have them."""

import re

import numpy as np
import pandas as pd
import pytest

import gpm
from gpm.io.tables.columns import to_minimise

CLEAN = "name,price,rating,opened\nNA,80.5,4,2020-01-31\nZoë,1200,5,2021-06-01\n007,80.25,3,2019-12-01\n"
SENSE = {"price": "min", "rating": "max", "opened": "max"}
RANKS = [[1, 1, 1], [2, 0, 0], [0, 2, 2]]


def ranks(table, sense=SENSE):
    return to_minimise(gpm.load_table(table), sense)[0].numpy().argsort(0).argsort(0).tolist()


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace("-", "/"),
        re.sub(r"(\d{4})-(..)-(..)", r"\2/\3/\1", CLEAN),
        re.sub(r"(\d{4})-(..)-(..)", r"\3.\2.\1", CLEAN),
        CLEAN.replace(",", "   "),
        CLEAN.replace(",", " , "),
        CLEAN.replace("1200", '"1,200"'),
        CLEAN.replace("\n", ",\n"),
        "Hotels by price\n\n" + CLEAN.replace("\n", "\n\n") + ",,,\n",
        f"```csv\n{CLEAN}```\n",
        CLEAN.replace("opened\n", "opened\n,$,stars,\n"),
        CLEAN.replace("80.", "$80.").replace("1200", '"$1,200"'),
        CLEAN.replace(",4,", ",(1),").replace(",3,", ",2-,").replace("1200", "\uff11200"),
        re.sub(r",(\d),", r",\1 stars,", CLEAN),
        re.sub(r"2020-01-31", "31.01.2020 1:05 PM", CLEAN)
        .replace("2021-06-01", "01.06.2021")
        .replace("2019-12-01", "31.01.2020 09:30"),
        "Hotels,,,\n" + CLEAN.replace("price", "Price"),
    ],
)
def test_text_as_people_save_it(tmp_path, text):
    (path := tmp_path / "hotels.csv").write_bytes(text.encode())
    assert ranks(path) == RANKS
    assert gpm.load_table(path)["name"].tolist() == ["NA", "Zoë", "007"]


def test_parquet_excel_and_frames(tmp_path):
    frame = pd.DataFrame(
        {
            "price": [80.5, 1200, 80.25],
            "rating": [4, 5, 3],
            "opened": pd.to_datetime(["2020-01-31", "2021-06-01", "2019-12-01"]),
        }
    )
    frame.to_parquet(tmp_path / "hotels.parquet")
    assert ranks(frame) == ranks(frame.convert_dtypes()) == ranks(tmp_path / "hotels.parquet") == RANKS
    assert frame[gpm.skyline(frame, sense={"price": "min"})].index.tolist() == [2]
    pytest.importorskip("openpyxl")
    frame.to_excel(tmp_path / "hotels.xlsx", startrow=2, index=False)
    assert ranks(tmp_path / "hotels.xlsx") == RANKS
    with pd.ExcelWriter(tmp_path / "notes.xlsx") as book:
        pd.DataFrame({"About": ["Hotels by price"]}).to_excel(book, sheet_name="Read me", index=False)
        frame.assign(price=[80.5, "1,200.00", 80.25]).to_excel(book, sheet_name="Hotels", index=False)
    assert ranks(tmp_path / "notes.xlsx") == RANKS


def test_nothing_is_rounded():
    instant = pd.Timestamp("2027-01-01", tz="UTC")
    frame = pd.DataFrame(
        {"id": [2**62 + 1, 2**62], "x": [1 + 2**-52, 1.0], "at": [instant + pd.Timedelta(1, "ns"), instant]}
    )
    assert ranks(frame, "min") == ranks(frame.astype(str), "min") == [[1, 1, 1], [0, 0, 0]]
    assert gpm.skyline(pd.DataFrame({"x": [0.0, -0.0]}), sense="min").all()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("1200", ""), "row 3, column 'price': the value is missing"),
        (CLEAN.replace("1200", "n/a"), "row 3, column 'price': 'n/a' is not a number"),
        (CLEAN.replace("2021-06-01", "01/06/2021"), "row 3, column 'opened'"),
        (CLEAN.replace("80.", "$80.").replace("1200", "€1200"), "row 2, column 'price': .* is not a number"),
        (CLEAN.replace("1200", "1.2k"), "row 3, column 'price': '1.2k' is not a number"),
        (CLEAN.replace("80.5,4", "n/a,n/a"), "row 2, column 'price': 'n/a' is not a number"),
        (CLEAN.replace("1200", "1,200"), "row 3 has more values"),
        ("price;rating;opened\n1.200;1;1\n900;1;1\n", "row 2, column 'price': is the mark in '1.200' a decimal one"),
        (CLEAN.replace("name", "price"), "exactly one column 'price'"),
        ("price,rating,opened\n1,1,01/02/2020\n1,1,02/01/2020\n", "day or its month first"),
        (CLEAN + "Total,1360.75,12,\n", "row 5, 'Total', seems to sum up"),
        ("", "empty"),
    ],
)
def test_faults_are_named(tmp_path, text, message):
    (path := tmp_path / "hotels.csv").write_text(text)
    with pytest.raises(gpm.InputError, match=message):
        gpm.skyline(path, sense=SENSE)


def test_named_columns_need_a_sense_and_arrays_need_values():
    with pytest.raises(gpm.InputError, match="say which columns"):
        gpm.skyline(pd.DataFrame({"points": [1, 2]}))
    with pytest.raises(gpm.InputError, match="row 1, column 0: the value is missing"):
        gpm.skyline(np.array([[1.0], [np.nan]]))


def test_no_row_is_lost_and_no_number_is_read_twice(tmp_path):
    (path := tmp_path / "rows.csv").write_text("# made up\n# of rooms,p\n# 1 Burger,1\nb,2\n")
    assert gpm.skyline(path, sense={"p": "min"}).tolist() == [True, False]
    path.write_text("# x y\n1 1\n2 2\n")
    assert gpm.skyline(path).tolist() == [True, False]
    path.write_text("1,n/a\n2,2\n")
    with pytest.raises(gpm.InputError, match="row 1, column 1"):
        gpm.skyline(path)
    path.write_text("2020-01-01,1\n2021-01-01,3\n")
    assert gpm.skyline(path).tolist() == [True, False]
    assert gpm.skyline(pd.DataFrame({"p": [1.234, "5.5", 7]}), sense="min").tolist() == [True, False, False]
    with pytest.raises(gpm.InputError, match="'5,5' is text"):
        gpm.skyline(pd.DataFrame({"p": [1.234, "5,5", 7]}), sense="min")


def test_weights_follow_their_names():
    frame, weights = pd.DataFrame({"a": [1, 2], "b": [2, 1]}), pd.Series({"b": 3, "a": 1})
    assert gpm.skyline(frame, sense="min", weights=weights, threshold=3).tolist() == [False, True]


def test_the_decimal_mark_reaches_the_text_of_any_table(tmp_path):
    frame = pd.DataFrame({"a": ["1,200", "950"]})
    frame.to_parquet(tmp_path / "a.parquet")
    for source in frame, tmp_path / "a.parquet":
        masks = [gpm.skyline(gpm.load_table(source, decimal=mark), sense="min").tolist() for mark in ".,"]
        assert masks == [[False, True], [True, False]]
    assert not frame.attrs
    with pytest.raises(gpm.InputError, match="decimal= applies"):
        gpm.load_table(np.ones((2, 2)), decimal=",")


def test_a_short_first_row_is_no_title_and_long_doubles_are_not_rounded(tmp_path):
    (path := tmp_path / "rows.csv").write_text("1,1,,,\n" + "2,2,2,2,2\n" * 3)
    with pytest.raises(gpm.InputError, match="row 1 has fewer values"):
        gpm.skyline(path)
    path.write_text("3 5\n" + "2 2 2 2 2\n" * 3)
    assert gpm.skyline(path).tolist() == [True] * 3
    with pytest.raises(gpm.InputError, match="cannot be compared"):
        gpm.skyline(np.ones((2, 2), dtype=np.longdouble))
