from itertools import count

import pytest

from aissert.stats.bootstrap import calibration_error, intervals, rate


@pytest.mark.parametrize(
    ("hits", "tries", "expected"),
    [
        ([1, 0, 1], [1, 1, 1], 1 / 3),
        ([2, 1, 0], [3, 2, 1], 4 / 7),
        ([2, 0, 2], [2, 2, 2], 2 / 6),
        ([1, 2, 1], [2, 2, 3], 5 / 6),
        ([0, 0, 1], [0, 0, 1], None),
    ],
)
def test_a_rate_counts_each_case_as_often_as_it_was_drawn(hits, tries, expected):
    assert rate(hits, tries)([1, 2, 0]) == expected


def test_calibration_error_counts_each_case_as_often_as_it_was_drawn():
    statistic = calibration_error([[(0.9, True), (0.6, False)], [(0.8, False)], []])
    assert statistic([1, 1, 1]) == pytest.approx((0.1 + 0.6 + 0.8) / 3)
    assert statistic([2, 1, 0]) == pytest.approx((0.2 + 1.2 + 0.8) / 5)
    assert statistic([0, 0, 3]) is None


def test_a_bins_edge_may_fall_among_the_copies_of_one_forecast():
    # Ten bins of two: four wrong at 0.6, one mixed with a gap of 0.6 - 0.1, and five right at 0.9.
    statistic = calibration_error([[(0.6, False)], [(0.9, True)]])
    assert statistic([9, 11]) == pytest.approx((8 * 0.6 + 0.5 + 10 * 0.1) / 20)


def test_one_forecast_is_enough():
    assert calibration_error([[(0.75, True)]])([1]) == 0.25


def test_the_interval_of_a_rate_is_about_the_binomials():
    """scipy.stats.binom.ppf gives 0.635 and 0.76 for 200 tries at 0.7."""
    statistics = [rate([1] * 140 + [0] * 60, [1] * 200)]
    found = intervals(statistics, 200, 1000)
    assert found == [pytest.approx((0.635, 0.76), abs=0.011)]
    assert intervals(statistics, 200, 1000) == found


def test_the_interval_leaves_out_one_draw_in_forty_at_each_end():
    numbers = count(1)
    assert intervals([lambda _: next(numbers)], 1, 200) == [(5, 195)]


def test_a_resample_is_as_large_as_the_sample():
    assert intervals([sum], 7, 50) == [(7, 7)]


def test_there_is_no_interval_without_a_value():
    assert intervals([sum], 0, 10) == intervals([sum], 3, 0) == [None]
    assert intervals([lambda _: None, lambda _: 0], 3, 10) == [None, (0, 0)]
