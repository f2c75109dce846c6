import pytest

from aissert.stats.noise import floor, percentile


@pytest.mark.parametrize(
    ("iterations", "risk", "expected"), [(5, 0.05, 0.607877), (1, 0.1, 0.588386)]
)
def test_the_floor_is_a_prediction_bound_from_sample_variances(iterations, risk, expected):
    # Each variance is 0.01. With scipy's t for 4 degrees of freedom, the bound is
    # 0.75 - t * sqrt((0.02 + 0.2 ** 2 / 3) * (1 / iterations + 1 / 3)) / 2.
    history = [[0.8, 0.9, 1.0], [0.5, 0.7, 0.6]]
    assert floor(history, 0.2, iterations, risk) == pytest.approx(expected, abs=1e-6)


def test_the_floor_is_never_negative():
    assert floor([[0.0, 1.0]], 0.5, 1, 0.05) == 0


@pytest.mark.parametrize(("share", "rank"), [(0, 1), (0.01, 1), (0.07, 7), (0.501, 51), (1, 100)])
def test_percentiles_are_by_nearest_rank(share, rank):
    """As floats, 0.07 * 100 is just over 7."""
    assert percentile(range(100, 0, -1), share) == rank
