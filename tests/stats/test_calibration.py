"""Expected values are worked out by hand."""

from fractions import Fraction

import pytest

from aissert.stats.calibration import (
    Bin,
    Share,
    Thresholds,
    bin_edges,
    bins,
    brier,
    calibration_error,
)

FORECASTS = [(0.9, True), (0.6, False), (0.8, True), (0.8, False), (0.7, True)]


def test_there_are_at_most_ten_bins_of_near_equal_size():
    assert bin_edges(3) == [0, 1, 2, 3]
    assert bin_edges(25) == [0, 2, 5, 7, 10, 12, 15, 17, 20, 22, 25]
    assert bin_edges(0) == []


def test_a_bin_holds_neighbours_and_their_means():
    found = bins([(1.0, True)] * 18 + [(0.75, True), (0.5, False)])
    assert found == [Bin(2, 0.625, 0.5), *[Bin(2, 1, 1)] * 9]


def test_calibration_error_weighs_each_gap_by_its_bin_and_none_cancels():
    assert calibration_error([Bin(3, 0.9, 0.7), Bin(1, 0.6, 1)]) == pytest.approx((0.6 + 0.4) / 4)


def test_brier_is_the_mean_squared_error():
    assert brier(FORECASTS) == pytest.approx((0.01 + 0.36 + 0.04 + 0.64 + 0.09) / 5)


def test_without_forecasts_nothing_is_known():
    share = Thresholds([]).at(0.5)
    assert (calibration_error([]), brier([]), share.coverage, share.precision) == (None,) * 4


def test_a_threshold_accepts_the_decisions_at_it_and_above():
    thresholds = Thresholds(FORECASTS)
    assert thresholds.distinct() == [0.6, 0.7, 0.8, 0.9]
    assert [thresholds.at(p) for p in (0, 0.8, 1)] == [
        Share(5, 5, 3),
        Share(5, 3, 2),
        Share(5, 0, 0),
    ]
    share = thresholds.at(0.8)
    assert (share.coverage, share.precision) == (Fraction(3, 5), Fraction(2, 3))


@pytest.mark.parametrize(
    ("precision", "least", "expected"),
    [("0.5", 1, 0.6), ("0.75", 4, 0.7), ("0.76", 1, 0.9), ("0.76", 2, None)],
)
def test_the_widest_threshold_is_the_lowest_that_is_precise_enough(precision, least, expected):
    assert (
        Thresholds(FORECASTS).widest([0.6, 0.7, 0.8, 0.9], Fraction(precision), least) == expected
    )


def test_a_threshold_must_accept_a_decision_and_one_is_enough():
    thresholds = Thresholds(FORECASTS)
    assert [thresholds.widest([p], Fraction(1)) for p in (0.9, 0.95)] == [0.9, None]
