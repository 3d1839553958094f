from dataclasses import replace

import pytest

import gpm
from gpm.kernels.lanes import jit, tl
from gpm.kernels.mining.intersections import INTERSECTIONS


@pytest.mark.parametrize("name", INTERSECTIONS)
def test_our_intersections_conform(name):
    assert gpm.check_intersection(INTERSECTIONS[name]) is None


@jit
def _only_the_first_item(cursor, keys, live):
    items, begin, end = cursor
    return keys == tl.load(items + begin, begin < end, -1), cursor


def test_a_wrong_intersection_is_shown_its_lists():
    with pytest.raises(gpm.InputError, match=r"'wrong' with subwarp=1 found \d+ of the keys \["):
        gpm.check_intersection(replace(INTERSECTIONS["binary"], name="wrong", contains=_only_the_first_item))
