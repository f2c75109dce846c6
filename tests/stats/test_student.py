"""Expected values are scipy.stats.t.ppf's."""

import pytest

from aissert.stats.student import quantile


@pytest.mark.parametrize(
    ("share", "freedom", "expected"),
    [
        (0.975, 1, 12.706205),
        (0.975, 2, 4.302653),
        (0.975, 3, 3.182446),
        (0.975, 4, 2.776445),
        (0.9, 5, 1.475884),
        (0.99, 12, 2.680998),
        (0.95, 31, 1.695519),
        (0.975, 500, 1.96472),
        (0.5, 7, 0),
    ],
)
def test_quantiles(share, freedom, expected):
    assert quantile(share, freedom) == pytest.approx(expected, abs=1e-6)


def test_many_degrees_of_freedom_are_close_enough():
    assert quantile(0.975, 5000) == pytest.approx(1.960439, abs=0.002)
